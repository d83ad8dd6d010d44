// Decides whether a class of waiting jobs is held by a limit, a licence or a reservation. A held
// class is out of the queue's order, so it blocks nobody, and nothing is reserved for it.
//
// Most limits hold a job wherever it would run. Some depend on the place: see permits.h. Such a
// job is also held while it fits only where they forbid, since it is then not waiting for room.
//
// A class need be looked at again only when one of its counters has changed. So each counter lists
// the waiting classes that watch it.
#pragma once

#include "scheduler/queue/queue.h"

struct scheduler;

// An entry lapses when its class is found empty, which moves the class on to its next round.
struct watcher {
    uint32_t job_class;
    uint32_t round;
};

struct class_watch {
    uint32_t round;
    bool is_watching;
    bool is_listed; // in `to_check`
};

typedef ARRAY(struct watcher) watcher_list;

// A zeroed one is empty.
struct class_holds {
    ARRAY(watcher_list) by_counter;
    ARRAY(struct class_watch) by_class;
    number_list to_check; // the classes whose hold may have changed
    int64_t room_at;      // when some job's minutes will fit its limit; 0 for no such time
};

void class_holds_free(struct class_holds *holds);

// Call it when a job has joined the queue.
void class_holds_note_queued(struct scheduler *scheduler, uint32_t ticket);
