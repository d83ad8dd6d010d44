// What the rule `simple` has planned for the waiting jobs. A job's claim is room that it is
// expected to get, on nodes that are up or booting. A job that has one needs no further node.
//
// A claim binds nobody: the scheduler starts whichever job its policy says, wherever that fits. So
// a claim is dropped as soon as its job leaves the queue or one of its nodes changes, and only
// those jobs are planned again. An event thus costs the same however many jobs wait for a boot.
#pragma once

#include "scheduler/core/state.h"
#include "scheduler/scaling/autoscaler.h"

// For each waiting job.
struct claim {
    const struct shape *part;     // the alternative that it is for; NULL if the job has no claim
    struct allocation allocation; // valid if it has one
    uint32_t position;            // in `claimed`, if it has one

    // If it has none: its neighbours in its class's list; or NO_INDEX.
    uint32_t previous;
    uint32_t next;
};

// The jobs of one class that have no claim. Those that have lost theirs come first, and the others
// in order of arrival.
struct unclaimed_jobs {
    uint32_t first;
    uint32_t last;
    uint32_t count;
    uint32_t position; // in `classes_unclaimed`, while there are any
};

struct claims {
    const struct autoscaler *autoscaler;

    // The nodes as they will be: the booting ones are open, and all claims are taken from them.
    struct nodes unclaimed_room;
    uint64_t as_of; // a position in the log of the scheduler's nodes

    ARRAY(struct claim) by_ticket;
    ARRAY(struct unclaimed_jobs) by_class;
    number_list *by_node;          // the tickets of the claims on it
    bool *is_booting;              // by node: whether it was when it was last taken in
    number_list claimed;           // the tickets that have a claim, in no order
    number_list classes_unclaimed; // those in which some job has none, in no order
    number_list released_nodes;    // those that have lost their last claim; the caller empties it
};

// The autoscaler is borrowed. No job is known at first.
void claims_init(struct claims *claims, const struct autoscaler *autoscaler);
void claims_free(struct claims *claims);

// As `note_job` in struct autoscaler_rule.
void claims_note_job(struct claims *claims, uint32_t ticket, bool has_joined);

// Takes in the changes to the scheduler's nodes, and drops the claims on those.
void claims_catch_up(struct claims *claims);

// Takes in one node, whose phase may have changed although the scheduler sees no difference.
void claims_update_node(struct claims *claims, uint32_t node);

// Drops the claims of the jobs that come after this one in the queue.
void claims_drop_behind(struct claims *claims, uint32_t ticket);

// The first job of the class's list, which must have one. If the class's first job in the queue has
// no claim, it is moved there.
uint32_t claims_first_unclaimed(struct claims *claims, uint32_t job_class);

// Gives a job that has no claim a copy of the allocation, which must fit the unclaimed room.
void claims_add(struct claims *claims, uint32_t ticket, const struct shape *part,
                const struct allocation *allocation);
