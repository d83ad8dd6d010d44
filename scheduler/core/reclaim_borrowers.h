// The running jobs that some account might reclaim from, listed once for all the jobs that try
// while nothing changes; and the choice of victims among them.
//
// Whether a job is a borrower depends on which other jobs of its account are evicted. The cheapest
// set of victims is tried first, since it seldom takes too much from one account. If it does,
// victims are gathered node by node, and each is counted off its account as it is chosen.
#pragma once

#include "scheduler/core/guarantees.h"
#include "scheduler/core/victims.h"

// The jobs on one node, the cheapest first.
struct node_borrowers {
    const struct victim_on_node *entries;
    size_t count;
};

// A zeroed one is empty.
struct borrowers {
    victim_list jobs;

    // These are made when a choice first needs them, and `jobs` is then sorted by work.
    bool is_indexed;
    victim_node_list on_nodes;
    ARRAY(struct node_borrowers) nodes; // the one with the cheapest job first
};

void borrowers_free(struct borrowers *borrowers);

// Empties `jobs`, for the caller to fill.
void borrowers_begin(struct borrowers *borrowers);

// Fills the choice's candidates, and sets `is_chosen` on those that the claiming account is to
// evict. If it can, it leaves each account its guarantee. False if it finds no such victims.
bool borrowers_choose(struct borrowers *borrowers, struct guarantees *guarantees,
                      uint32_t claiming_account, const struct victim_choice *choice);
