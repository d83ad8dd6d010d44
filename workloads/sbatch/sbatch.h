// Reads the options of sbatch, from a command line or a job script, into a struct.
//
// The options are listed in sbatch_options.c. What they mean for the job's size is worked out
// later, by sbatch_size.c, because that depends on the defaults of each partition.
#pragma once

#include <string.h>

#include "base/util/warnings.h"
#include "workloads/model/request_source.h"
#include "workloads/sbatch/slurm_syntax.h"

typedef ARRAY(int64_t) number_array;

// Which of --mem, --mem-per-cpu and --mem-per-gpu was given.
enum memory_kind { MEMORY_UNSET, MEMORY_PER_NODE, MEMORY_PER_CPU, MEMORY_PER_GPU };

// A job as its options describe it. A number is 0, and a text NULL, if its option was not given.
struct sbatch {
    const char *refusal; // why sbatch would refuse these options; the rest then means nothing
    const char *text;    // the options on one line, without --array and those that job fields keep

    int64_t tasks;
    int64_t tasks_per_node;
    int64_t tasks_per_gpu;

    int64_t min_nodes;
    int64_t max_nodes;
    number_array node_counts; // in rising order, if --nodes lists the counts that will do

    int64_t cpus_per_task;
    int64_t cpus_per_gpu;
    int64_t min_cpus;

    int64_t gpus; // for the whole job
    int64_t gpus_per_node;
    int64_t gpus_per_task;
    const char *gpu_type;
    struct gres part;          // the GPU fraction for each node: gres/shard or gres/mps
    ARRAY(struct gres) others; // the other generic resources for each node

    enum memory_kind memory_kind;
    int64_t memory; // in bytes, for each node, CPU or GPU

    int64_t limit;
    int64_t nice;
    const char *partitions; // separated by commas
    const char *constraint;
    const char *hosts;
    const char *excluded_hosts;
    bool is_exclusive;
    bool oversubscribes;
    bool skips_threads; // it uses one thread of each core
    enum choice binds_sockets;
    enum choice kill_on_invalid_dependency;

    // Each of these becomes a job field.
    const char *account;
    const char *qos;
    const char *reservation;
    const struct resource *licences;
    const char *dependency; // in the normal form of dependency.h
    const char *name;
    bool is_held;
    int64_t begin_after;
    enum choice requeue;
    int64_t switches;
    int64_t switch_wait;

    number_array indices; // of an array's tasks
    int64_t max_running;  // the most tasks of the array that may run together

    // These are kept as given until the last option is read, and then merged into the above.
    struct gres gres_gpus; // the GPUs in --gres, which win over --gpus-per-node
    const char *tres_per_task;
};

// Fills in `job` from `options`, which may span several lines. It cannot fail: what sbatch would
// refuse sets `job->refusal`, and an option that is not modelled is named in a warning.
// The job's texts live in `arena`, or borrow from `options`. The caller must call sbatch_free.
void sbatch_read(struct sbatch *job, const char *options, struct arena *arena,
                 struct warnings *warnings);
void sbatch_free(struct sbatch *job);

// Whether the value of the field `sbatch` is the path of a script. Options start with a dash.
static inline bool sbatch_is_path(const char *text)
{
    char first = text[strspn(text, " \t\n")];
    return first != '\0' && first != '-';
}

// Returns the options in the #SBATCH lines of a script as one line, which lives in `arena`, or NULL
// with an error. `named_at` is where the user named the script.
const char *sbatch_script_options(const char *path, struct origin named_at, struct arena *arena,
                                  struct error *error);
