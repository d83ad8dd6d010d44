// Finds room for one waiting job, for the rule `simple`: first on the nodes that are up or booting,
// and then on the cheapest nodes that could be launched.
#pragma once

#include "scheduler/scaling/node_worth.h"

// Whether the job must keep off a node, whatever is free there.
struct node_veto {
    bool (*applies)(void *context, uint32_t node);
    void *context;
};

// Where a search has got to in one pool.
struct pool_cursor {
    uint32_t node;   // the next one that it could launch; NO_INDEX if there is none of any use
    uint32_t chosen; // how many it has chosen
};

struct room_search {
    const struct nominations *nominations;
    struct allocation found;

    // The search that is under way.
    uint32_t ticket;
    const struct shape *part;
    struct node_veto veto;
    struct pool_cursor *cursors; // as the autoscaler's `pools`
    uint32_t chosen;             // in all the pools

    // Scratch.
    struct gang gang;
    struct bundle_placer bundle_placer;
    struct overlay overlay;
    struct node_worth worth;
    struct arena arena;
};

// The nominations are borrowed.
void room_search_init(struct room_search *search, const struct nominations *nominations);
void room_search_free(struct room_search *search);

// Returns whether there is room for one alternative of the job. If so, `found` says where, and
// those of its nodes that are ABSENT are the ones to launch. It changes nothing.
bool room_search_run(struct room_search *search, uint32_t ticket, const struct shape *part,
                     struct node_veto veto);
