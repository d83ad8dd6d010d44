// Grace time: a victim runs on for a while after it has been chosen, and its preemptor waits.
//
// Meanwhile the preemptor is out of the queue, and among the running jobs with `awaits_room` set.
// So it counts in its quota and limits, blocks nobody, and chooses no further victims. Its
// allocation is a promise: that is not taken from the nodes until all of it is free. Until then,
// whatever is free on those nodes is withheld from all other jobs.
//
// Another job that preempts sees the nodes as they will be once all grace times are over. It may so
// share a victim with the first. Each change costs O(victims + preemptors).
#pragma once

#include "base/util/heap.h"
#include "scheduler/nodes/allocation.h"
#include "scheduler/nodes/overlay.h"

struct running_job;
struct scheduler;

// All that was free on one node.
struct withheld_room {
    struct allocation allocation;
    ARRAY(int64_t) resources; // which the allocation points to
    int64_t planned_end;
};

// A zeroed one has no grace time running.
struct grace {
    struct heap victims;        // of tickets, by when each is evicted
    ARRAY(uint32_t) preemptors; // their tickets, in the order of the promises
    bool has_changed;           // since the promises were last looked at

    // The first `withheld_count` are taken from the nodes. The others are kept for reuse.
    ARRAY(struct withheld_room *) withheld;
    size_t withheld_count;
};

void grace_free(struct grace *grace);

// Whether any victim has yet to be evicted, or any preemptor to start.
bool grace_is_running(const struct scheduler *scheduler);

// When the next grace time is over; or NEVER.
int64_t grace_next_time(const struct scheduler *scheduler);

void grace_add_victim(struct scheduler *scheduler, struct running_job *job, int64_t evict_at);

// Makes a job a preemptor that awaits its room. Its allocation must not be taken from the nodes.
void grace_add_preemptor(struct scheduler *scheduler, struct running_job *job);

void grace_note_stop(struct scheduler *scheduler, const struct running_job *job, int64_t now);

// Changes an overlay of what is free now into what will be free once all grace times are over.
void grace_show_future(const struct scheduler *scheduler, struct overlay *overlay);

// Takes a job out of the queue, and promises it a place on the nodes that `view` does not close. It
// must fit there once all grace times are over.
void grace_promise_room(struct scheduler *scheduler, uint32_t ticket,
                        const struct avail_view *view);

// Puts a preemptor back in the queue.
void grace_withdraw_promise(struct scheduler *scheduler, uint32_t ticket);

// Evicts the victims whose time is over, and starts the preemptors whose room is free. Returns
// whether anything had changed.
bool grace_catch_up(struct scheduler *scheduler);

// For the self-check: takes what is withheld from each node of `avail`.
void grace_take_withheld(const struct scheduler *scheduler, struct node_avail *avail);
