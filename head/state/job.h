// A job of the live head. Times are microseconds since 1970, and durations are on the wall clock.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum live_state {
    LIVE_PENDING,
    LIVE_RUNNING,
    LIVE_COMPLETED,
    LIVE_TIMEOUT,
    LIVE_CANCELLED,
    LIVE_REJECTED,
    LIVE_STATES,
};

// As in the results of `run`, and as Ray's API has them.
struct state_names {
    const char *own, *ray;
};
extern const struct state_names LIVE_STATE_NAMES[LIVE_STATES];

struct live_job {
    char *id; // first, so that a job and the address of an id compare alike
    uint64_t sequence;
    int64_t submitted, started, ended; // NEVER until they happen; `started` is of the last attempt
    int64_t evicted;                   // when it last was; or NEVER
    int64_t runtime;                   // with the time that its checkpoints take
    int64_t limit, cancel;             // each may be NEVER
    int64_t checkpoint_period;         // from the end of one to the end of the next; 0 for none
    int64_t saved;                     // the part of `runtime` that need not be run again
    enum live_state state;
    uint32_t ticket;      // while it is unfinished
    size_t request_bytes; // the length of its stored request

    char *echo;       // what the client sent and gets back, as the members of a JSON object
    char *allocation; // JSON; NULL until it starts
    char *reason;     // for a rejection

    bool is_unsaved;              // changed since the store last had it
    bool is_arriving, is_leaving; // its submit, or its delete, is not yet committed
};

static inline bool job_is_finished(const struct live_job *job)
{
    return job->state > LIVE_RUNNING;
}

// When it last joined the queue.
int64_t job_waiting_since(const struct live_job *job);

void live_job_destroy(struct live_job *job);
