// A job as Slurm prints it. The readers of scontrol's text and of squeue's JSON each only collect
// its values, in scontrol's notation, so what those mean is written once.
//
// Of a waiting job, Slurm's own estimates are never read: StartTime, EndTime and SchedNodeList.
#pragma once

#include "workloads/sbatch/slurm_syntax.h"
#include "workloads/snapshot/snapshot_job.h"

#define SCONTROL_JOBS_COMMAND "scontrol -a -d -o show job"

// In the order in which scontrol prints them.
enum slurm_key {
    KEY_JOB_ID,
    KEY_ARRAY_ID,
    KEY_ARRAY_TASKS,
    KEY_ARRAY_THROTTLE,
    KEY_HET_ID,
    KEY_HET_OFFSET,
    KEY_NAME,
    KEY_USER,
    KEY_PRIORITY,
    KEY_NICE,
    KEY_ACCOUNT,
    KEY_QOS,
    KEY_STATE,
    KEY_REASON,
    KEY_DEPENDENCY,
    KEY_REQUEUE,
    KEY_RUN_TIME,
    KEY_LIMIT,
    KEY_MIN_TIME,
    KEY_SUBMIT_TIME,
    KEY_ELIGIBLE_TIME,
    KEY_ACCRUE_TIME,
    KEY_START_TIME,
    KEY_END_TIME,
    KEY_DEADLINE,
    KEY_SUSPEND_TIME,
    KEY_LAST_EVALUATION,
    KEY_PARTITION,
    KEY_REQUIRED_NODES,
    KEY_EXCLUDED_NODES,
    KEY_NODE_LIST,
    KEY_NODES,
    KEY_CPUS,
    KEY_TASKS,
    KEY_CPUS_PER_TASK,
    KEY_THREADS, // the last of several numbers
    KEY_TRES,    // up to Slurm 22.05: the next for a waiting job, and else the one after
    KEY_REQUESTED_TRES,
    KEY_ALLOCATED_TRES,
    KEY_TASKS_PER_NODE, // the first of several numbers
    KEY_MIN_CPUS,
    KEY_MEMORY_PER_NODE,
    KEY_MEMORY_PER_CPU,
    KEY_FEATURES,
    KEY_PREFER,
    KEY_RESERVATION,
    KEY_OVERSUBSCRIBE,
    KEY_CONTIGUOUS,
    KEY_LICENCES,

    // These come after the job's paths and comments.
    KEY_SWITCHES,
    KEY_BINDING,
    KEY_KILL_ON_INVALID,
    KEY_CPUS_PER_TRES,
    KEY_MEMORY_PER_TRES,
    KEY_TRES_PER_JOB,
    KEY_TRES_PER_NODE,
    KEY_TRES_PER_SOCKET,
    KEY_TRES_PER_TASK,
    KEY_TASKS_PER_TRES,

    SLURM_KEYS,
};

extern const char *const SLURM_KEY_NAMES[SLURM_KEYS];

// What a running job has on each of some nodes, as `scontrol -d` prints it.
struct slurm_node_detail {
    const char *nodes; // a host list
    int64_t cpus;      // or cores: only their proportions count
    int64_t memory;
    const char *gres; // or NULL
};

struct slurm_job {
    struct origin origin;
    const char *values[SLURM_KEYS]; // NULL where there is none; a date may be in Unix time
    ARRAY(struct slurm_node_detail) details;
};

// What one reading of a queue keeps. The caller sets the first two members, and zeroes the rest.
struct slurm_queue {
    struct snapshot *snapshot;
    const struct trace *trace;

    struct slurm_job job; // the one at hand
    struct arena scratch; // for its values
    struct intern ids;    // of the jobs so far
    size_t job_count;     // with each task of an array
};

// Adds the job at hand to the snapshot, and clears it for the next.
bool slurm_queue_add_job(struct slurm_queue *queue, struct error *error);
void slurm_queue_free(struct slurm_queue *queue);

// slurm_values.c. Each of these but the first leaves its result alone if the job lacks the key.

// Sets the error for a value that is not like the example. Always false.
bool slurm_job_fail(const struct slurm_job *job, enum slurm_key key, const char *example,
                    struct error *error);
bool slurm_job_count(const struct slurm_job *job, enum slurm_key key, int64_t *count,
                     struct error *error);
bool slurm_job_date(const struct slurm_job *job, enum slurm_key key, const struct time_zone *zone,
                    int64_t *date, struct error *error);

// Whether the job has just this value.
bool slurm_job_is(const struct slurm_job *job, enum slurm_key key, const char *value);

// The text after "NAME=" in a list of TRES, up to the list's end; or NULL. The list may be NULL.
const char *tres_list_find(const char *list, const char *name);

// The GPUs in a list of generic resources or of TRES, which may be NULL.
struct gpu_list {
    int64_t count;
    const char *type; // NULL if it names none, or several
    bool has_others;  // it also has a generic resource that is no whole GPU
};

struct gpu_list gpu_list_read(const char *list, struct arena *arena);

// slurm_state.c: sets the job's state. One that is not known is inferred, with a warning.
bool slurm_job_read_state(struct slurm_queue *queue, struct snapshot_job *job, struct error *error);

// slurm_options.c: sets the spec's `sbatch` to the options that would ask for the job again.
// `node_count` is that of a job that has nodes, and else 0.
bool slurm_job_write_options(struct slurm_queue *queue, size_t node_count, struct job_spec *spec,
                             struct error *error);

// slurm_holdings.c: sets the nodes of a job that has some, and its holdings if they are known.
bool slurm_job_read_nodes(struct slurm_queue *queue, struct snapshot_job *job, size_t *node_count,
                          struct error *error);
