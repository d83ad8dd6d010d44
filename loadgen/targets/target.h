// A target is the head node under test, with the API that it speaks.
//
// All that differs between APIs is behind `struct target_api`. Nothing outside this folder knows
// which APIs there are. To add one, write a file that defines its table with the help of
// api_support.h, and add the table to APIS in target.c.
#pragma once

#include <jansson.h>

#include "base/io/splitter.h"
#include "base/util/warnings.h"
#include "loadgen/http/kubeconfig.h"
#include "loadgen/targets/pod_api.h"

// How long after the end of its sleep a job's process may take to exit.
#define MAX_EXIT_DELAY (2 * SECOND)

struct credential_renewal {
    int64_t last;    // when the credential was fetched, in microseconds since 1970
    int64_t took;    // how long the last renewal took
    bool has_failed; // the last renewal did
    bool is_refused; // the head has refused the credential since then
};

struct target {
    const struct target_api *api;
    void *state; // the API's own, of `api->state_size` bytes and zeroed at first
    struct arena arena;

    // Set from the user's options.
    struct http_config http;
    const char *token;           // or NULL
    ARRAY(const char *) secrets; // the token and the like, which no output may show
    json_t *extra_fields;        // an object, whose members are added to every submit
    const char *namespace;       // or NULL
    int64_t max_time;            // for which the test may run

    // Zeroed unless the credential comes from there; see credential.h.
    struct kubeconfig kubeconfig;
    struct credential_renewal renewal;

    // Set by the API.
    struct phrase name;    // as in "Ray 2.54.0"
    bool explains_pending; // it gives a reason for each job that waits for resources or a limit
    int64_t pass_interval; // even an idle head may leave a new job pending for this long

    // Where the API has pods: the version of each collection before the run's first job. It is NULL
    // for one that we may not read.
    const char *first_versions[COLLECTIONS];
};

// The options that mean something only to some APIs. Each is NULL unless it was given.
struct api_options {
    const char *user;
    const char *api_version;
    const char *image;
};

struct target_api {
    const char *name;           // as --api spells it
    const char *token_variable; // the environment variable that holds the token
    size_t state_size;

    bool offers[CALL_KINDS]; // every API must offer submit, status, list and stop
    const char *list_key;    // the quoted key of the jobs in a list; NULL if the list is an array
    int64_t time_resolution; // of the times in its records
    bool uses_tags_as_ids;   // so a job can be asked about even if its submit got no answer
    bool purges_finished;    // it forgets finished jobs by itself, which is not losing them
    bool stop_deletes;       // to stop a job is to delete its record

    // NULL unless its jobs run as pods. Such an API has a namespace, and may have a kubeconfig.
    const struct pod_api *pods;

    // Checks the options and the extra fields, and completes `target->http`. It sends nothing.
    bool (*configure)(struct target *target, const struct api_options *options,
                      struct error *error);

    // Finds out what answers at the address, and fails unless that can be tested.
    bool (*identify)(struct target *target, struct http_client *client, struct error *error);

    // Refuses a job that the API cannot express, and warns of whatever it would leave out.
    bool (*check_job)(const struct target *target, const struct sleep_job *job,
                      struct warnings *warnings, struct error *error);

    // Fills in an empty request, for one of the calls that the API offers.
    void (*write_request)(const struct target *target, const struct call_args *args,
                          struct call_request *request);

    // Corrects and completes `result`, which holds what the HTTP status alone suggests.
    void (*read_answer)(enum call_kind kind, int http_status, struct span body,
                        struct call_result *result);

    // Reads a job's record from the values of its `record_keys`, of which there are at most
    // SPLITTER_MAX_WANTED. Returns false if the record has no state.
    const struct names *record_keys;
    bool (*read_status)(const struct span *values, struct job_status *status);

    // Optional. Fails if the answer to a submit shows that the head made another job than the one
    // that was asked for.
    bool (*check_submit_answer)(const struct target *target, struct span answer,
                                struct warnings *warnings, struct error *error);

    // Optional. Whether the head calls such a job running while it still waits for resources.
    bool (*hides_start)(const struct target *target, const struct request *request);

    // Optional. Returns the shell command that gets a token which lasts for so many seconds.
    struct phrase (*token_command)(double lifespan);
};

// The names of the APIs. The first is the default.
size_t target_api_count(void);
const char *target_api_name(size_t index);

// Sets up a target for the API with this name, or for the default one if the name is NULL. Even if
// it fails, the target can be freed.
bool target_init(struct target *target, const char *api_name, struct error *error);
void target_free(struct target *target);

// Overwrites `request` with the HTTP request for a call.
void target_write_request(const struct target *target, const struct call_args *args,
                          struct call_request *request);
void call_request_free(struct call_request *request);

// What the response to a call of this kind means.
struct call_result target_read_response(const struct target *target, enum call_kind kind,
                                        const struct http_response *response);

// Reads the record that a status call returned. Returns false if it has no state.
bool target_read_record(const struct target *target, struct span record, struct job_status *status);

// Turns a result into an error of the head, for a 200 whose body is not the answer to the call.
void call_result_set_unreadable(struct call_result *result, struct span body);

// Whether only the end of such a job tells when it started. The request may be NULL.
bool target_hides_start(const struct target *target, const struct request *request);

static inline bool target_has_pods(const struct target *target)
{
    return target->api->pods != NULL;
}

// Writes that the head refuses access, and where the token comes from.
void target_explain_denial(const struct target *target, const struct call_result *result,
                           struct error *error);
