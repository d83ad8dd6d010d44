// What the parts of the stand-in head share. fake_head.c is the HTTP server, fake_head_jobs.c keeps
// the jobs and applies the faults, and fake_head_ray.c and fake_head_slurm.c speak the two APIs.
//
// Each connection has a thread, which holds the head's lock while it works out an answer.
#pragma once

#include <microhttpd.h>
#include <pthread.h>

#include "base/util/bytes.h"
#include "base/util/clock.h"
#include "tests/support/fake_head.h"

enum fake_status { FAKE_LIVE, FAKE_SUCCEEDED, FAKE_FAILED, FAKE_STOPPED, FAKE_DELETED };

// Nothing runs: a job is live until the clock passes its `end`, and then has its `ending`.
struct fake_job {
    char id[64];
    char tag[64];
    int64_t start;
    int64_t end;
    enum fake_status ending;
    bool is_others; // it is not the test's
    bool is_unstoppable;
    bool holds_cpu;
    bool never_starts;
};

struct fake_head {
    pthread_mutex_t lock;
    struct fake_config config;
    struct MHD_Daemon *daemon;
    ARRAY(struct fake_job) jobs; // a deleted job stays here
    struct fake_facts facts;     // only the counts of calls and of revived records are kept up
    byte_array last_submit;
    bool has_refused;
};

struct fake_request {
    struct MHD_Connection *connection;
    const char *method;
    const char *path;
    const char *body;
};

struct fake_answer {
    unsigned status;
    char *body; // from malloc; NULL to hang up

    // These may be NULL.
    struct MHD_Response *stream; // in place of a body
    const char *header;
    const char *value; // of that header
};

// An answer with a copy of the text.
struct fake_answer fake_text_answer(unsigned status, const char *text);

// An answer with the tree, which it takes over. Slurm indents its JSON, and Ray does not.
struct fake_answer fake_json_answer(const struct fake_head *head, unsigned status, json_t *tree);

// Counts a list call, and answers it with the tree, which it takes over.
struct fake_answer fake_list_answer(struct fake_head *head, json_t *tree);

struct fake_answer fake_ray_answer(struct fake_head *head, const struct fake_request *request);
struct fake_answer fake_slurm_answer(struct fake_head *head, const struct fake_request *request);
struct fake_answer fake_kubernetes_answer(struct fake_head *head,
                                          const struct fake_request *request);

// Empties the Kubernetes cluster, and sets it up anew if the config is on.
void fake_kubernetes_reset(struct kubernetes_config config);

// The head's lock, for whoever runs outside of an answer.
pthread_mutex_t *fake_lock(void);

enum fake_status fake_job_status(const struct fake_job *job);

// Adds a running job. The pointer is good until the next job is added.
struct fake_job *fake_job_add(struct fake_head *head, const char *tag, int64_t runtime);

// The stored job whose id is at the start of `path`, as in "ID" or "ID/stop"; or NULL.
struct fake_job *fake_job_find(struct fake_head *head, const char *path);

// Has a live job end shortly, unless it is unstoppable.
void fake_job_stop(struct fake_job *job);

// How many of the test's jobs are stored, and how many are live.
int fake_jobs_stored(const struct fake_head *head);
int fake_jobs_live(const struct fake_head *head);

// Counts a submit and keeps its body. Returns the fault that strikes it, if any.
enum fault fake_submit_count(struct fake_head *head, const char *body);

// Decides whether the submit is refused, and remembers a refusal.
bool fake_submit_refuse(struct fake_head *head, enum fault fault);

// Makes the job of a submit that is not refused, as the fault has it. Returns true and sets `job`
// if the API's usual answer is due. Otherwise it sets `answer` to what the fault gives instead.
bool fake_submit_accept(struct fake_head *head, enum fault fault, const char *body,
                        const struct fake_job **job, struct fake_answer *answer);
