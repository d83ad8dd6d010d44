// Reads the values of sbatch's options into a job. The table in sbatch_options.c says which of
// these readers goes with which option.
#pragma once

#include "workloads/sbatch/sbatch.h"

// The job whose options are being read.
struct sbatch_context {
    struct sbatch *job;
    struct arena *arena; // for the job's texts
    struct warnings *warnings;
};

// One option's value.
struct sbatch_value {
    const struct sbatch_context *context;
    const char *text; // NULL only for a flag that has no value
    void *member;     // the member of the job that the option's row names
};

// A reader returns false for a value that Slurm would not take. For any other reason to refuse the
// job, it sets the job's `refusal` itself and returns true.
typedef bool sbatch_value_reader(struct sbatch_value value);

// The general readers, which write to the member that the row names.
sbatch_value_reader sbatch_read_count;           // an int64_t above 0
sbatch_value_reader sbatch_read_text;            // a string that is not empty
sbatch_value_reader sbatch_read_flag;            // a bool
sbatch_value_reader sbatch_read_name;            // a string, or NULL for an empty one
sbatch_value_reader sbatch_read_yes_or_no;       // an enum choice
sbatch_value_reader sbatch_read_gpus;            // an int64_t, written as [type:]count
sbatch_value_reader sbatch_read_gpus_per_socket; // as sbatch_read_gpus, with a warning

// The readers of particular options, which know their members themselves.
sbatch_value_reader sbatch_read_nodes;
sbatch_value_reader sbatch_read_gres;
sbatch_value_reader sbatch_read_memory_per_node;
sbatch_value_reader sbatch_read_memory_per_cpu;
sbatch_value_reader sbatch_read_memory_per_gpu;
sbatch_value_reader sbatch_read_limit;
sbatch_value_reader sbatch_read_exclusive;
sbatch_value_reader sbatch_read_threads;
sbatch_value_reader sbatch_read_array;
sbatch_value_reader sbatch_read_nice;
sbatch_value_reader sbatch_read_dependency;
sbatch_value_reader sbatch_read_licences;
sbatch_value_reader sbatch_read_begin;
sbatch_value_reader sbatch_read_switches;
sbatch_value_reader sbatch_read_gres_flags;
sbatch_value_reader sbatch_read_requeue;
sbatch_value_reader sbatch_read_no_requeue;

// Merges --gres and --tres-per-task into the job's counts of CPUs and GPUs. Their meaning depends
// on other options, so this is called after the last option.
void sbatch_merge_gres(const struct sbatch_context *context);
