// Turns a schedule into the events that the auditor replays, in their order.
#pragma once

#include "sim/audit/auditor.h"

// The events of one instant are replayed in this order.
enum replay_event_kind {
    REPLAY_START_GAP_OVER,   // the head may start a job again
    REPLAY_END,              // an attempt ends
    REPLAY_NODE_CHANGE,      // a node goes down or comes back
    REPLAY_DRAIN_BEGINS,     // one of the cluster's node events begins, and keeps new jobs away
    REPLAY_DRAIN_ENDS,       // it ends
    REPLAY_INSTANCE_NOTICED, // an instance takes no more jobs
    REPLAY_INSTANCE_REMOVED, // it is gone, though perhaps only after a pass at that instant
    REPLAY_INSTANCE_UP,      // one has booted
    REPLAY_RESUME,           // a job that was interrupted waits again in its old place
    REPLAY_RELEASE,          // a job that was held, or requeued, joins the queue
    REPLAY_ARRIVE,           // a job joins the queue as it is submitted
    REPLAY_LATE_RELEASE,     // as a release, but perhaps only after a pass at that instant
    REPLAY_DEQUEUE,          // a job ends without completing, and leaves the queue if it is in it
    REPLAY_ZERO_LENGTH_RUN,  // an attempt ends as it starts; it is checked, and at once released
    REPLAY_START,            // any other attempt starts
};

struct replay_event {
    int64_t time;
    enum replay_event_kind kind;
    uint32_t job; // NO_INDEX for an event of a node

    // The number of what the event is about: the downtime for a node change, the node for a drain,
    // the instance for one of its own, the job where one joins or leaves the queue, and otherwise
    // the attempt.
    size_t subject;
};

typedef ARRAY(struct replay_event) replay_event_array;

// The events that have one time. Where only a reservation changes, there are none.
struct replay_instant {
    int64_t time;
    const struct replay_event *begin;
    const struct replay_event *end; // just past the last
};

// Returns all events, sorted by time, kind and subject. The caller frees the array.
replay_event_array audit_list_events(const struct auditor *auditor);

// Whether the attempt was interrupted as it started, and its job waited again at once. That happens
// where a node is drained just after a pass. The replay leaves such a job in the queue.
bool audit_never_left_queue(const struct auditor *auditor, const struct attempt *attempt);

// Whether an attempt starts, however long it lasts.
static inline bool replay_event_is_start(const struct replay_event *event)
{
    return event->kind == REPLAY_START || event->kind == REPLAY_ZERO_LENGTH_RUN;
}

static inline bool replay_event_is_of_instance(const struct replay_event *event)
{
    return event->kind >= REPLAY_INSTANCE_NOTICED && event->kind <= REPLAY_INSTANCE_UP;
}
