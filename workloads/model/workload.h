// The jobs of a run, in order of submission, whatever they came from. A zeroed workload is empty.
#pragma once

#include "base/util/intern.h"
#include "base/util/numbers.h"
#include "base/util/time_zone.h"
#include "base/util/units.h"
#include "scheduler/request.h"

#ifndef WORKLOAD_MAX_JOBS
#define WORKLOAD_MAX_JOBS 50000000
#endif

enum { WORKLOAD_MAX_STREAMS = 10000 };

enum id_kind {
    ID_GENERATED, // the stream's name and this number
    ID_NUMBER,
    ID_TEXT, // an index into the workload's `ids`
};

// Kept to 56 bytes, for there may be tens of millions.
struct job {
    int64_t submit;
    int64_t runtime;
    int64_t limit;         // NEVER for none
    int64_t cancel;        // NEVER for none; not before `submit`
    int64_t recorded_wait; // NEVER unless a trace gave it
    uint32_t request;
    uint32_t user;
    uint32_t id;
    uint16_t stream;
    uint8_t id_kind;
    bool own_cancel : 1;      // the row gave it, so it is on the same clock as the row's submit
    bool already_running : 1; // it started before `submit`, and has `runtime` left
};

struct workload {
    ARRAY(struct job) jobs;
    struct intern requests; // of struct request
    struct intern streams, users, ids;
    struct intern parts; // the strings and lists that requests point to

    bool has_recorded_waits;
    bool names_users;             // if not, each stream is a user
    size_t skipped;               // rows of traces that were left out
    int64_t epoch;                // the date that time 0 stands for; 0 if there is none
    const struct time_zone *zone; // in which to show dates; or NULL
    int64_t period_end;   // use, load and cost are of the time before this; 0 for the whole run
    int64_t arrivals_end; // when the last period of arrivals is over
};

// Puts the jobs in order of submit time, keeping the order of those that tie.
void workload_sort(struct workload *workload);
// Divides every time and duration by a factor.
void workload_scale_time(struct workload *workload, int64_t speed);
void workload_free(struct workload *workload);

static inline const struct request *workload_request(const struct workload *workload, size_t index)
{
    return intern_at(&workload->requests, index);
}

// How long the job runs if nobody cancels it.
static inline int64_t job_duration(const struct job *job)
{
    return min_i64(job->runtime, job->limit);
}
