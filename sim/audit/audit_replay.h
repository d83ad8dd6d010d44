// What the parts of the auditor's replay share.
#pragma once

#include "base/util/heap.h"
#include "sim/audit/audit_state.h"

// In their order at one instant. An attempt that ends as it starts is checked, but never booked.
// A turn is when the head may start a job again; a leave is the end of a job that did not complete.
enum event_kind {
    EVENT_TURN,
    EVENT_END,
    EVENT_NODE,
    EVENT_ARRIVAL,
    EVENT_LEAVE,
    EVENT_BLINK,
    EVENT_START
};

struct event {
    int64_t time;
    enum event_kind kind;
    uint32_t job;
    size_t index; // of the attempt, or of the downtime
};

typedef ARRAY(struct event) event_array;

// The events of one time.
struct instant {
    const struct event *from, *to;
};

// The policy's rules, looked up by name once.
struct known_rules {
    bool is_sjf, is_by_priority, is_fair, has_slurm_order;
    bool is_strict, is_greedy, reserves;
    bool keeps_order; // once past the head, a pass goes on in the order that it found
    bool is_instant;
};

struct replay {
    struct books *books;
    const struct job *jobs;
    struct known_rules rules;
    struct heap waiting; // jobs, in queue order where that is fixed
    struct heap running; // attempts, by planned end
    int64_t *tried_at;   // by request: one more than the time of the last try
    event_array released;
    size_t nodes_down;
    int64_t next_start; // the head may start no job before this

    // Only under fair share, where each start is judged alone.
    struct shares *shares;
    int64_t unsure_at; // the last time whose further starts cannot be judged
};

static inline int64_t replay_planned(const struct replay *replay, uint32_t job)
{
    return replay->jobs[job].limit == NEVER ? PLANNED_WITHOUT_LIMIT : replay->jobs[job].limit;
}

// Whether a waiting job is out of the queue for now: by its quota, or by nodes that are down.
static inline bool replay_is_held(const struct replay *replay, uint32_t job)
{
    struct books *books = replay->books;
    return !books_allow(books, job, 1) ||
           (replay->nodes_down > 0 && !books_fit(books, books->blanks, books_request(books, job)));
}

// In audit_shares.c.
struct shares *shares_open(struct books *books);
void shares_close(struct shares *shares);
void shares_apply(struct replay *replay, const struct event *event);
// NO_INDEX if nobody is, or if only the rounding of scores decides it.
uint32_t shares_first_in_line(const struct replay *replay, int64_t now);

// In audit_events.c.
event_array audit_events(const struct books *books);

// In audit_order.c.
struct known_rules replay_rules(const struct policy *policy);
int64_t replay_key(const struct replay *replay, uint32_t job);
void audit_order(struct replay *replay, struct instant instant);
// Around a start under fair share. The first returns the head that it passes, or NO_INDEX.
uint32_t audit_before_start(struct replay *replay, const struct event *start);
void audit_after_passing(struct replay *replay, const struct event *start, uint32_t head);
