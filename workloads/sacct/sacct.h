// Slurm's accounting records, as the readers of sacct's text and of its JSON collect them.
//
// A record means little alone: a later one may replace it, and the period and the run times of
// waiting jobs follow from all. So all are collected first, and sacct_finish makes them jobs.
#pragma once

#include "workloads/traces/trace.h"

enum sacct_progress {
    SACCT_PENDING,
    SACCT_LEFT_QUEUE, // cancelled, as a rule, without having started
    SACCT_RUNNING,
    SACCT_ENDED,
};

// What a job had, or asked for, on all its nodes together.
struct tres {
    int64_t cpus, memory, gpus, nodes, shards, mps;
    const char *gpu_model;
    const struct resource *others;
};

// What is not known is -1, or NULL. Texts are kept by sacct_keep.
struct sacct_record {
    size_t line;
    const char *id, *cluster, *user, *name, *partition, *constraint, *node_list, *throttle;
    int64_t submit, eligible, start, end;
    int64_t elapsed, suspended, limit;
    struct tres tres;
    enum sacct_progress progress;
    uint32_t dump; // which of the outputs that were joined into the file
    bool was_never_eligible, timed_out;
    bool is_runaway; // it has ended, nobody knows when, and the database was not told
    bool has_bare_elapsed, has_bare_limit; // a number without a unit, in millionths
};

struct sacct {
    struct trace *trace;
    ARRAY(struct sacct_record) records;
    struct intern texts;
    uint32_t dump;
    size_t steps, array_tasks;
    bool has_tres;        // the columns, or the keys, that would show GPUs
    bool has_clock_times; // dates that are readings of a local clock
};

struct sacct_record sacct_blank(const struct sacct *sacct, size_t line);

// NULL for an empty text. Equal texts are kept once, so their pointers can be compared.
const char *sacct_keep(struct sacct *sacct, const char *text);

// An id such as 24_[1-8%2] stands for a record for each task.
bool sacct_add(struct sacct *sacct, const struct sacct_record *record, struct error *error);

bool sacct_finish(struct sacct *sacct, struct error *error);
void sacct_free(struct sacct *sacct);

static inline struct origin sacct_origin(const struct sacct *sacct, size_t line)
{
    return (struct origin){sacct->trace->text->path, line};
}

static inline bool sacct_has_started(const struct sacct_record *record)
{
    return record->progress >= SACCT_RUNNING;
}

// A job that waits for another, or for its begin time, is not yet in the queue.
static inline int64_t sacct_arrival(const struct sacct_record *record)
{
    int64_t eligible =
        record->start >= 0 ? min_i64(record->eligible, record->start) : record->eligible;
    int64_t arrival = max_i64(record->submit, eligible);
    return arrival >= 0 ? arrival : record->start;
}

// The steps of sacct_finish, in order.

// Gives bare numbers their unit, and every job that ran its `elapsed` and `suspended`.
bool sacct_settle_times(struct sacct *sacct, struct error *error);
void sacct_drop_repeats(struct sacct *sacct);

// The last moment that the records tell of.
int64_t sacct_latest_time(const struct sacct *sacct);

// False if the records do not tell.
bool sacct_infer_period(const struct sacct *sacct, struct period *period);

// The longest time between joined outputs in which none has a job; empty if there is none.
struct period sacct_find_gap(const struct sacct *sacct);

// Sets `elapsed` of the jobs that never started, or leaves it -1 if nothing is like them.
void sacct_estimate_runtimes(struct sacct *sacct);
