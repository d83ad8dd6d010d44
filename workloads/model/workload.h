// A workload is the jobs of a run, in order of submission, whatever they came from. Jobs refer to
// their request, user and stream by number, so each of those is stored once. A zeroed workload is
// empty.
#pragma once

#include "base/util/intern.h"
#include "base/util/numbers.h"
#include "base/util/time_zone.h"
#include "base/util/units.h"
#include "workloads/model/request_source.h"

#ifndef WORKLOAD_MAX_JOBS
#define WORKLOAD_MAX_JOBS 50000000
#endif

enum { WORKLOAD_MAX_STREAMS = 10000 };

// What a job's `id` is.
enum id_kind {
    ID_GENERATED, // the job's place in its stream, which is shown after the stream's name
    ID_NUMBER,    // the id itself
    ID_TEXT,      // an index into the workload's `ids`
};

struct job {
    int64_t submit;
    int64_t runtime;
    int64_t limit;         // NEVER for none
    int64_t cancel;        // NEVER for none; not before `submit`
    int64_t recorded_wait; // NEVER unless a trace gave it
    uint32_t request;      // an index into the workload's `requests`
    uint32_t user;         // an index into the workload's `users`
    uint32_t id;
    uint16_t stream;          // an index into the workload's `streams`
    uint8_t id_kind;          // enum id_kind
    bool own_cancel : 1;      // the row gave `cancel`, so it is on the same clock as its submit
    bool already_running : 1; // it started before `submit`, and has `runtime` left
    bool continues_array : 1; // it is a task of a job array, and not the first
};

_Static_assert(sizeof(struct job) <= 56, "a job is kept small, for there may be tens of millions");

// Where a trace says that a job ran.
struct recorded_place {
    uint64_t job;      // its job_hash
    const char *nodes; // a host list, which lives in the workload's `parts`
};

struct workload {
    ARRAY(struct job) jobs;
    struct intern requests; // of struct request
    struct intern parts;    // the strings, lists and structs that the requests point to
    struct intern streams;  // their names
    struct intern users;    // their names
    struct intern ids;      // those that were given as text
    ARRAY(struct recorded_place) recorded_places;

    // By user: what a snapshot has added to the `priority` of their jobs. It may lack some or all.
    ARRAY(int64_t) priority_offsets;

    bool has_recorded_waits;
    bool keeps_unexplained_waits; // each `recorded_wait` is only that part, and holds its job
    bool lacks_eligible_times;    // Slurm's history has no such column, so its waits include holds
    bool names_users;             // if not, each stream is a user
    size_t skipped;               // rows of traces that were left out
    int64_t epoch;                // the date that time 0 stands for; 0 if there is none
    const struct time_zone *zone; // in which to show dates; or NULL
    int64_t period_end;   // use, load and cost are of the time before this; 0 for the whole run
    int64_t arrivals_end; // when the last period of arrivals is over
};

// Puts the jobs in order of submit time, keeping the order of those that tie.
void workload_sort(struct workload *workload);

// Divides the jobs' times and durations by a factor, which is in millionths.
void workload_scale_time(struct workload *workload, int64_t speed);

struct request_editor {
    void (*edit)(void *context, struct queue_attrs *attrs, struct request_source *source);
    void *context;
};

// Changes each part of each request that has an extension. The requests get new numbers and places.
void workload_edit_requests(struct workload *workload, struct request_editor editor);

// Adds a copy of a request, with each of its parts changed. Returns the copy's number.
uint32_t workload_add_edited_request(struct workload *workload, uint32_t request,
                                     struct request_editor editor);

// Returns the number of a request that is the same but for a `priority` that is so much higher.
uint32_t workload_raise_priority(struct workload *workload, uint32_t request, int64_t offset);

// The request as a further job of this user is to have it, with the user's priority offset.
struct request workload_raised_request(struct workload *workload, struct request request,
                                       uint32_t user);

// Drops the requests that no job has. The others get new numbers and places.
void workload_drop_unused_requests(struct workload *workload);

// Leaves the workload empty.
void workload_free(struct workload *workload);

// The request lives as long as the workload.
static inline const struct request *workload_request(const struct workload *workload, size_t index)
{
    return intern_at(&workload->requests, index);
}

// How long the job runs if nobody cancels it.
static inline int64_t job_duration(const struct job *job)
{
    return min_i64(job->runtime, job->limit);
}
