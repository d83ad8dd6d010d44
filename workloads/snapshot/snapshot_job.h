// One description of the jobs in a queue, whichever scheduler had them and however it printed them.
// Its times are dates, counted from 1970. Readers fill it in; snapshot.c makes job specs of it.
#pragma once

#include "workloads/traces/trace.h"

// The most jobs that a snapshot may have, with each task of an array.
enum { SNAPSHOT_MAX_JOBS = 5000000 };

// The `recorded_reason` of a job that is held because its dependency has failed.
#define NEVER_SATISFIED_REASON "DependencyNeverSatisfied"

enum snapshot_state {
    SNAPSHOT_RUNNING,
    SNAPSHOT_SUSPENDED, // it keeps its memory and its GPUs, but not its CPUs
    SNAPSHOT_WAITING,

    // A job that has ended matters only to those that depend on it.
    SNAPSHOT_COMPLETED,
    SNAPSHOT_FAILED,
};

// What a job holds of one node.
struct node_holding {
    const char *node;
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
};

struct snapshot_job {
    enum snapshot_state state;

    // Who it is and what it asked for: its id, user, size, limit, dependency and so on. It has no
    // other time than the limit.
    struct job_spec spec;

    // Other ids by which a dependency may name it. Each may be NULL.
    const char *alias;
    const char *array_id;

    // For the waiting tasks of an array, whose id in the spec is that of the array; else NULL.
    const int64_t *tasks;
    size_t task_count;

    // Jobs that are otherwise equal are served by `place`, then by `submitted`, then by `number`.
    int64_t place;
    int64_t number;

    // All but the first may be NEVER.
    int64_t submitted;
    int64_t ages_from; // since when its wait counts towards its priority
    int64_t begins;    // it may not start before
    int64_t started;
    int64_t ends;    // when a running job meets its limit
    int64_t elapsed; // how long a suspended job has run

    // For a job that has nodes. Without holdings, its request is divided among those nodes.
    const char *nodes; // a host list; NULL if they are not known
    struct node_holding *holdings;
    size_t holding_count;
    const char *gpu_model; // of the GPUs that it holds; or NULL
};

struct snapshot {
    ARRAY(struct snapshot_job) jobs;
    struct arena arena; // for all that the jobs point to

    // A reader that keeps some of that elsewhere sets these, to have it freed with the snapshot.
    void *source;
    void (*free_source)(void *source);

    // The last time at which the output shows the scheduler at work; 0 if it shows none.
    int64_t latest;
    bool latest_is_moment; // the output was made just then, and not at some later time
    bool has_unix_times;   // so they are in UTC, whatever the site's zone
};

// The trace gives the text, the zone and a place for warnings. The reader does not add to it.
typedef bool snapshot_reader(struct snapshot *snapshot, const struct trace *trace,
                             struct error *error);

trace_recogniser scontrol_jobs_recognise;
snapshot_reader scontrol_jobs_read;

// A dump of Kubernetes is a history too, so it is a snapshot only where a stream says so.
snapshot_reader kubernetes_queue_read;

trace_recogniser squeue_json_recognise;
snapshot_reader squeue_json_read;

static inline bool snapshot_job_has_nodes(const struct snapshot_job *job)
{
    return job->state == SNAPSHOT_RUNNING || job->state == SNAPSHOT_SUSPENDED;
}

static inline bool snapshot_job_has_ended(const struct snapshot_job *job)
{
    return job->state == SNAPSHOT_COMPLETED || job->state == SNAPSHOT_FAILED;
}

// holdings.c: gives the spec of a job that has nodes its `running_on`, and its holdings as its
// size.
void snapshot_job_apply_holdings(struct snapshot_job *job, struct arena *arena);

// dependencies.c: leaves in each `after` only what is still to happen at `moment`, under the ids
// that the jobs have. A job whose dependency has failed is held.
bool snapshot_settle_dependencies(struct snapshot *snapshot, int64_t moment, struct error *error);
