// What the rule `simple` has planned for the waiting jobs. A job's nomination is room that it is
// expected to get, on nodes that are up or booting. A job that has one needs no further node.
//
// A nomination binds nobody: the scheduler starts whichever job its policy says, wherever that
// fits. So a nomination is dropped as soon as its job leaves the queue or one of its nodes changes,
// and only those jobs are planned again. An event thus costs the same however many jobs wait for a
// boot.
#pragma once

#include "scheduler/core/state.h"
#include "scheduler/scaling/autoscaler.h"

// For each waiting job.
struct node_nomination {
    const struct shape *part; // the alternative that it is for; NULL if the job has no nomination
    struct allocation allocation; // valid if it has one
    uint32_t position;            // in `nominated`, if it has one

    // If it has none: its neighbours in its class's list; or NO_INDEX.
    uint32_t previous;
    uint32_t next;
};

// The jobs of one class that have no nomination. Those that have lost theirs come first, and the
// others in order of arrival.
struct jobs_to_nominate {
    uint32_t first;
    uint32_t last;
    uint32_t count;
    uint32_t position; // in `classes_to_nominate`, while there are any
};

struct nominations {
    const struct autoscaler *autoscaler;

    // The nodes as they will be: the booting ones are open, and all nominations are taken from
    // them.
    struct nodes room_left;
    uint64_t as_of; // a position in the log of the scheduler's nodes

    ARRAY(struct node_nomination) by_ticket;
    ARRAY(struct jobs_to_nominate) by_class;
    number_list *by_node;            // the tickets of the nominations on it
    bool *is_booting;                // by node: whether it was when it was last taken in
    number_list nominated;           // the tickets that have a nomination, in no order
    number_list classes_to_nominate; // those in which some job has none, in no order
    number_list released_nodes; // those that have lost their last nomination; the caller empties it
};

// The autoscaler is borrowed. No job is known at first.
void nominations_init(struct nominations *nominations, const struct autoscaler *autoscaler);
void nominations_free(struct nominations *nominations);

// As `note_job` in struct autoscaler_rule.
void nominations_note_job(struct nominations *nominations, uint32_t ticket, bool has_joined);

// Takes in the changes to the scheduler's nodes, and drops the nominations on those.
void nominations_catch_up(struct nominations *nominations);

// Takes in one node, whose phase may have changed although the scheduler sees no difference.
void nominations_update_node(struct nominations *nominations, uint32_t node);

// Drops the nominations of the jobs that come after this one in the queue.
void nominations_drop_behind(struct nominations *nominations, uint32_t ticket);

// The first job of the class's list, which must have one. If the class's first job in the queue has
// no nomination, it is moved there.
uint32_t nominations_first_to_nominate(struct nominations *nominations, uint32_t job_class);

// Gives a job that has no nomination a copy of the allocation, which must fit the room that is
// left.
void nominations_add(struct nominations *nominations, uint32_t ticket, const struct shape *part,
                     const struct allocation *allocation);
