// Slurm's accounting records, as the readers of sacct's text and of its JSON collect them.
//
// A record means little alone: a later one may replace it, and the period that the file covers and
// the run times of waiting jobs follow from all of them together. So a reader first collects all
// the records with sacct_add, and then sacct_finish turns them into jobs.
//
// An export is the output of one call of sacct. A file may be several exports joined together.
#pragma once

#include "workloads/traces/trace.h"

// Stands for a time, a duration or a count that is not known. Every known one is 0 or more.
enum { SACCT_UNKNOWN = -1 };

// How far a job had got at the time of the export. A greater value is further on.
enum sacct_progress {
    SACCT_PENDING,
    SACCT_LEFT_QUEUE, // without having started; as a rule it was cancelled
    SACCT_RUNNING,
    SACCT_ENDED,
    SACCT_PROGRESS_COUNT,
};

// A job's trackable resources (TRES): what it had, or asked for, on all its nodes together.
// Counts are plain whole numbers, or SACCT_UNKNOWN.
struct sacct_tres {
    int64_t cpus;
    int64_t memory; // in bytes
    int64_t gpus;
    int64_t nodes;
    int64_t shards;
    int64_t mps;
    const char *gpu_model;         // several are joined by |; NULL if none is named
    const char *given_gpu_model;   // the same, for the GPUs that the job ran on
    const struct resource *others; // licences and other generic resources; or NULL
};

extern const struct sacct_tres UNKNOWN_TRES;

// One run of one job. What is not known is SACCT_UNKNOWN, or NULL. Texts come from sacct_intern.
struct sacct_record {
    size_t line;
    uint32_t export_number; // of the export that it is in, counted from 1
    enum sacct_progress progress;

    const char *id;
    const char *cluster;
    const char *user;
    const char *account;
    const char *qos;
    const char *reservation;
    const char *name;
    const char *partition;
    const char *constraint;
    const char *node_list;
    const char *throttle; // ARRAY%COUNT, for the waiting tasks of an array that has one
    struct sacct_tres tres;

    int64_t submit;
    int64_t eligible;
    int64_t start;
    int64_t end;
    int64_t elapsed; // not counting the time for which it was suspended
    int64_t suspended;
    int64_t limit;

    // A spreadsheet may have left a duration as a bare number, whose unit only the whole file can
    // tell. Such a number waits here, in millionths, for sacct_reconcile_times. Otherwise it is 0.
    int64_t bare_elapsed;
    int64_t bare_limit;

    bool was_never_eligible;
    bool may_have_timed_out; // its state is TIMEOUT, or is not given
    bool has_failed;         // by its own fault
    bool was_evicted;        // if it ran again after that, another record has that run
    bool is_runaway;         // it has ended, nobody knows when, and the database was not told
};

// All that has been read of one file. Zeroed, with `trace` set, it is ready for use.
struct sacct {
    struct trace *trace;
    ARRAY(struct sacct_record) records;
    struct intern texts;
    uint32_t export_count;
    size_t step_count;       // the rows of job steps, which are passed over
    size_t array_task_count; // the records that were made from lists of waiting tasks
    bool has_tres;           // the file has the columns, or the keys, that would show GPUs
    bool lacks_eligible;     // some output has no such column
    bool has_local_times;    // some dates are readings of a local clock, not Unix times
};

// A record of the current export, of which nothing is known yet.
struct sacct_record sacct_record_blank(const struct sacct *sacct, size_t line);

// Returns a copy of the text that lives as long as `sacct`, or NULL if the text is NULL or empty.
// Equal texts get the same copy, so their pointers can be compared.
const char *sacct_intern(struct sacct *sacct, const char *text);

// Notes how the run ended. `state` is as sacct writes it, or NULL if it is not given.
void sacct_record_set_ending(struct sacct_record *record, const char *state);

// Adds a copy of the record. An id such as 24_[1-8%2] gives a record for each task of the array.
bool sacct_add(struct sacct *sacct, const struct sacct_record *record, struct error *error);

// Turns the records into jobs of the trace's stream. Call it once, after the last sacct_add.
bool sacct_finish(struct sacct *sacct, struct error *error);

void sacct_free(struct sacct *sacct);

static inline struct origin sacct_origin(const struct sacct *sacct, size_t line)
{
    return (struct origin){.source = sacct->trace->text->path, .line = line};
}

static inline bool sacct_has_started(const struct sacct_record *record)
{
    return record->progress == SACCT_RUNNING || record->progress == SACCT_ENDED;
}

// When the job entered the queue, or SACCT_UNKNOWN. A job that waits for another job, or for its
// begin time, is not in the queue until it is eligible.
static inline int64_t sacct_arrival(const struct sacct_record *record)
{
    int64_t eligible = record->eligible;
    if (record->start >= 0)
        eligible = min_i64(eligible, record->start);

    int64_t arrival = max_i64(record->submit, eligible);
    return arrival >= 0 ? arrival : record->start;
}

// The steps of sacct_finish, in the order in which it takes them.

// Gives bare numbers their unit, and every job that ran its `elapsed` and `suspended`.
bool sacct_reconcile_times(struct sacct *sacct, struct error *error);

// Keeps one record of each run, where several exports have it.
void sacct_drop_duplicates(struct sacct *sacct);

// The last moment that any record reaches, or SACCT_UNKNOWN.
int64_t sacct_latest_time(const struct sacct *sacct);

// Infers the period that the file covers. Returns false if the records cannot tell.
bool sacct_infer_period(const struct sacct *sacct, struct period *period);

// The longest time between joined exports in which none of them has a job. It may be empty.
struct period sacct_find_gap(const struct sacct *sacct);

// Sets `elapsed` of the jobs that never started. It stays unknown for a job that has no limit, if
// no job has ended at all.
void sacct_estimate_runtimes(struct sacct *sacct);
