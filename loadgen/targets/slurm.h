// What the files that speak slurmrestd's API share. slurm.c has the API's table and finds the
// version, slurm_submit.c describes jobs to Slurm, and slurm_answers.c reads what comes back.
#pragma once

#include "loadgen/targets/api_support.h"

// A version is the last number of its name, as 38 is of v0.0.38.
enum {
    SLURM_OLDEST_VERSION = 38,
    SLURM_NEWEST_KNOWN_VERSION = 44,
};

struct slurm_state {
    int version;            // that is spoken; the newest known one until the head has been asked
    bool is_version_chosen; // by --api-version, so that no other is tried
    bool has_user;          // --user was given
};

static inline int slurm_version(const struct target *target)
{
    const struct slurm_state *slurm = target->state;
    return slurm->version;
}

// Returns the body of a submit, which the caller owns.
json_t *slurm_submit_body(const struct target *target, const struct sleep_job *job);

// Whether an item of an answer's `errors` says that the user or the token is not accepted.
bool slurm_error_is_about_access(struct span slurm_error);

// These are the operations of the same names in struct target_api.
bool slurm_check_job(const struct target *target, const struct sleep_job *job,
                     struct warnings *warnings, struct error *error);
bool slurm_check_submit_answer(const struct target *target, struct span answer,
                               struct warnings *warnings, struct error *error);
void slurm_read_answer(enum call_kind kind, int http_status, struct span body,
                       struct call_result *result);
extern const struct names SLURM_RECORD_KEYS;
bool slurm_read_status(const struct span *values, struct job_status *status);
