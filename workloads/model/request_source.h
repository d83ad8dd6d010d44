// The job fields that a request was made from, where the request itself does not show them. They
// are kept so that the job can be written to a file, or sent to a head, as it was given. The
// scheduler's core never reads them.
#pragma once

#include "scheduler/request.h"

// What a job says of something for which the site has a default.
enum choice { CHOICE_NO = -1, CHOICE_UNSET = 0, CHOICE_YES = 1 };

BEGIN_COMPARED_AS_BYTES

// Each is NULL or 0 where the job did not give it.
struct request_source {
    const char *sbatch;
    const char *bundles;
    const char *strategy;
    const char *partition_name;
    const char *constraint;
    int64_t shards;
    int64_t mps;
    int64_t switches;
    int64_t requeue; // enum choice

    // These make the request's pod.
    const char *tolerations;
    const char *affinity;
    const char *preferred_affinity;
    const char *priority_class;
    int64_t preempts; // enum choice
    const struct label *pod;

    // These are for whoever drives the job's life cycle.
    const char *after;                  // in the normal form of workloads/sbatch/dependency.h
    const char *job_name;               // for the dependency `singleton`
    int64_t kill_on_invalid_dependency; // enum choice
    int64_t is_held;                    // as with --hold; nobody releases it
    int64_t begin_after;                // it is held for so long after its submit, as with --begin
    int64_t fails;                      // it ends as failed once its run time is over
    const char *peers;    // NAME%COUNT: it makes progress only while so many of that name run
    int64_t across_racks; // in millionths: how many times as long it runs if it spans racks
    const struct resource *speeds; // by GPU model, as in scheduler/speed.h
    int64_t recorded_speed;        // in millionths: the speed at which it takes its run time

    // These are for a job of a snapshot, which arrives at the snapshot's moment.
    int64_t prior_wait;          // from its real submit to that moment, or to its start if it runs
    int64_t prior_age;           // the part of that wait which counts towards its priority
    int64_t prior_runtime;       // how long it has run; its run time and limit are what is left
    const char *running_on;      // a host list, with a node for each of its tasks or bundles
    const char *recorded_reason; // why it waits, in the words of the site's scheduler
    int64_t recorded_priority;   // that Slurm's multifactor priority gave it, if it waits
};

END_COMPARED_AS_BYTES

// Never NULL.
static inline const struct request_source *request_source(const struct request *request)
{
    static const struct request_source NONE = {0};
    if (!request->source)
        return &NONE;
    return request->source;
}
