// Records what one job's first wait was for, at every moment of a run.
#pragma once

#include "scheduler/query.h"
#include "sim/engine/engine.h"

// The time between two instants of the simulation, through which the job waited for one cause.
struct wait_interval {
    int64_t from;
    int64_t to;
    int64_t blocked_before; // the timeline's `blocked_time` when this interval began
    uint8_t cause;
    uint32_t first_job; // in the queue
};

// What was free for the job during one interval.
struct wait_example {
    int64_t time;
    int64_t length;
    struct supply supply;
    struct vacancy vacancy;
    const char *obstacle; // the limit, licence, reservation or dependency, in words; or NULL
};

// The job counts as "blocked" while it does not fit, or while a quota holds it. It does not while
// it waits for its turn, the head node, a limit, a licence, a reservation, a dependency or a boot.
//
// The intervals are in order and do not overlap. Each has the blocked time before it, so the
// blocked time in any period takes two binary searches.
struct wait_timeline {
    struct observer observer; // first, so that its functions can find the timeline
    size_t job;
    bool passes_over_down_nodes; // the cause is then what the other nodes lack, and never `down`
    ARRAY(struct wait_interval) intervals;
    bool is_open;                // the last interval has yet to end
    struct wait_example current; // of the open interval
    ticket_list rivals;          // scratch
    ARRAY(size_t) rival_jobs;    // those that fill the job's limit, through the open interval
    struct intern obstacles;     // the texts of the examples

    // These cover the intervals that have ended.
    int64_t blocked_time;
    int64_t time_by_cause[CAUSES];
    struct wait_example longest[CAUSES]; // of the longest interval with each cause
    ARRAY(int64_t) time_as_rival; // by job: for how long it filled this one's limit; may be short
};

// Give the timeline's `observer` to a run to fill it in.
struct wait_timeline wait_timeline_init(size_t job);
void wait_timeline_free(struct wait_timeline *timeline);

// Ends the interval that is open. engine_run does so itself, but a run in steps does not.
void wait_timeline_end(struct wait_timeline *timeline, int64_t now);

// Whether the job waited for this cause at all.
bool wait_timeline_has_cause(const struct wait_timeline *timeline, enum cause cause);

// For how long the job was blocked between two times. `to` may be NEVER.
int64_t wait_timeline_blocked_time(const struct wait_timeline *timeline, int64_t from, int64_t to);
