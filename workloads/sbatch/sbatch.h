// Reads the options of sbatch, from a command line or a job script.
#pragma once

#include <string.h>

#include "base/util/warnings.h"
#include "workloads/sbatch/slurm_syntax.h"

typedef ARRAY(int64_t) number_array;

enum memory_kind { MEMORY_UNSAID, MEMORY_PER_NODE, MEMORY_PER_CPU, MEMORY_PER_GPU };

// A number is 0, and a text NULL, where nothing was said.
struct sbatch {
    const char *refusal;    // why sbatch would not take these; the rest then means nothing
    const char *unmodelled; // of the last option; or NULL
    const char *text;       // the options again, without --array

    int64_t tasks, tasks_per_node, tasks_per_gpu;
    int64_t min_nodes, max_nodes;
    number_array node_counts; // in rising order, where --nodes lists those that will do
    int64_t cpus_per_task, cpus_per_gpu, min_cpus;
    int64_t gpus, gpus_per_node, gpus_per_task;
    struct gres gres_gpus; // of --gres, which wins over --gpus-per-node
    const char *tres_per_task;
    const char *gpu_type;
    struct gres part;          // shard or mps, for each node
    ARRAY(struct gres) others; // for each node
    enum memory_kind memory_kind;
    int64_t memory;
    int64_t limit, nice;
    const char *partitions, *constraint, *hosts, *excluded_hosts;
    bool is_exclusive, oversubscribes, skips_threads;

    number_array indices; // of an array
    int64_t at_once;
};

// Texts live in `arena`. Options that are not modelled are named in warnings.
void sbatch_read(struct sbatch *job, const char *options, struct arena *arena,
                 struct warnings *warnings);
void sbatch_free(struct sbatch *job);

static inline bool sbatch_is_path(const char *text)
{
    return text[strspn(text, " \t\n")] && text[strspn(text, " \t\n")] != '-';
}

// The options in the #SBATCH lines of a script, on one line; NULL with an error.
const char *sbatch_of_script(const char *path, struct origin named_at, struct arena *arena,
                             struct error *error);
