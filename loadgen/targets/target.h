// A head node, and the API that it speaks. A new API is one file, and a row in target.c.
#pragma once

#include <jansson.h>

#include "base/util/format.h"
#include "base/util/warnings.h"
#include "loadgen/http/client.h"
#include "scheduler/job_state.h"
#include "scheduler/request.h"

enum call_kind {
    CALL_SUBMIT,
    CALL_STATUS,
    CALL_LIST,
    CALL_STOP,
    CALL_LOGS,
    MEASURED_CALLS,
    CALL_DELETE = MEASURED_CALLS, // only clean-up deletes
    CALL_KINDS,
};

extern const char *const CALL_NAMES[CALL_KINDS];

// A job to submit. Its durations are on the wall clock.
struct order {
    const char *mark, *user;
    const struct request *request;
    int64_t runtime, limit;
};

// What the head says that a job waits for.
enum obstacle {
    OBSTACLE_UNTOLD,
    OBSTACLE_ROOM,  // on the cluster, for it or for a job ahead
    OBSTACLE_LIMIT, // a quota, a hold or another rule of the site
    OBSTACLES
};

// A job's record, as the head gave it.
struct sighting {
    struct span id, mark;
    enum job_state state;
    int64_t submitted, started, ended; // on the head's clock; NEVER where it does not say
    struct span cause, message;        // of its state
    enum obstacle obstacle;            // of a waiting job
    int64_t afterglow;                 // how long after its end the head may still write its record
};

enum result { RESULT_FINE, RESULT_NO_SUCH_JOB, RESULT_ERROR, RESULT_TIMEOUT, RESULT_ABANDONED };

// What an error points to. Only the first can be overload.
enum blame { BLAME_HEAD, BLAME_REQUEST, BLAME_ACCESS, BLAME_GENERATOR, BLAMES };

// What a reply amounts to.
struct ruling {
    enum result result;
    enum blame blame;
    struct phrase cause; // few words, and the same for like errors
    struct span sample;  // the head's own words, as plain text or a JSON string
    struct span detail;  // more of them, if it has any
    struct span value;   // the id of a submit, or the record of a status
};

struct target {
    const struct api *api;
    struct access access;
    const char *user, *token;   // or NULL
    text_array secrets;         // never to be shown
    json_t *fields;             // added to every submit
    int version;                // of the API, where it has several; 0 while unknown
    struct phrase prefix, name; // of every path; as in "Ray 2.54.0"
    bool is_headroom;
    bool tells_obstacles;  // of the jobs that wait for anything but the head
    int64_t pass_interval; // for so long, even an idle head may leave a new job waiting
    struct arena arena;
};

struct route {
    const char *method;         // NULL if the API lacks the call
    const char *before, *after; // the job's id goes between, unless `after` is NULL
};

struct api {
    const char *name;
    const char *token_variable;
    struct route routes[CALL_KINDS];
    const char *list_key; // see struct splitter
    int64_t tick;         // of the times in its records
    bool ids_are_marks, forgets_finished;

    // Checks the user, the token and the fields, and adds the headers that they call for.
    bool (*prepare)(struct target *target, struct error *error);
    // Finds out what answers at the address.
    bool (*greet)(struct target *target, struct client *client, struct error *error);
    // Refuses a job that cannot be asked for, and warns of whatever would be asked for differently.
    bool (*vet)(const struct target *target, const struct order *order, struct warnings *warnings,
                struct error *error);
    // Adds the body of a submit to an empty text.
    void (*write_submit)(const struct target *target, const struct order *order, byte_array *body);
    // For an answer with this HTTP status. `ruling` has what the status alone suggests.
    void (*rule)(enum call_kind kind, int status, struct span body, struct ruling *ruling);
    // Fails if the answer to a submit shows that the jobs are not what was meant; or NULL.
    bool (*check_submit)(const struct target *target, struct span answer, struct warnings *warnings,
                         struct error *error);
    // False if it has no state.
    bool (*read_record)(struct span record, struct sighting *sighting);
    // Whether a record says `running` while the job may still wait for its resources; or NULL.
    bool (*hides_start)(const struct target *target, const struct request *request);
};

extern const struct api RAY_API, SLURM_API;

const struct api *api_named(const char *name, struct error *error);
void target_free(struct target *target);

// How long a driver may take to leave, after its sleep.
#define DRIVER_EXIT_TIME (2 * SECOND)

// Whether only the end of such a job tells when it started.
static inline bool target_hides_start(const struct target *target, const struct request *request)
{
    return target->api->hides_start && request && target->api->hides_start(target, request);
}

// The path of a call, in `buffer`.
const char *target_path(const struct target *target, enum call_kind kind, const char *id,
                        byte_array *buffer);

struct ruling target_rule(const struct target *target, enum call_kind kind,
                          const struct reply *reply);

// The last line of something that the head said, made fit to show: short, UTF-8, and with no
// secret.
struct quote {
    char text[240];
};

struct quote target_quote(const struct target *target, struct span words);

// The same, for all that it said of an error.
struct quote target_quote_error(const struct target *target, const struct ruling *ruling);

// Says that the head refuses access, and where the token comes from.
void target_explain_refusal(const struct target *target, const struct ruling *ruling,
                            struct error *error);

// For APIs: sets `fields` apart from these keys, which it may not have.
bool target_check_fields(const struct target *target, struct names own, struct error *error);

// For APIs: one GET, whose body goes to `body`. Its status; 0, with an error, if there is no answer
// or the head refuses access.
int target_fetch(const struct target *target, struct client *client, const char *path,
                 byte_array *body, struct error *error);

// For APIs: a 200 whose body is not what the call promises.
void ruling_unreadable(struct ruling *ruling, struct span body);
