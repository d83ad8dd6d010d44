// Chooses racks for a job that has a bound on its nodes as well as on its racks. Neither the racks
// with the most slots nor those with the most nodes need be the ones that hold it, so this is a
// knapsack problem. It is solved by a table of the most slots that so many racks and nodes can
// give, at a cost of O(offered nodes x the job's racks x the job's nodes).
#pragma once

#include "scheduler/nodes/gang.h"

typedef ARRAY(struct gang *) gang_list;

// A set of racks, as the last one that was added and the set before it.
struct rack_link {
    struct gang *rack;
    uint32_t before; // an index into the links; NO_INDEX for the empty set
};

struct rack_cell {
    int64_t slots; // negative if no set has just so many racks and nodes
    uint32_t link;
};

// Scratch. A zeroed one is ready.
struct rack_choice {
    ARRAY(struct rack_cell) cells; // by racks, and then by nodes
    ARRAY(struct rack_link) links;
    ARRAY(int64_t) slots; // of one rack's nodes, the most first
};

// Puts in `chosen` some of `racks` whose members could complete the gang; or none, if none could.
// Each rack is the gang of its own nodes.
void rack_choice_make(struct rack_choice *choice, const struct gang *gang, const gang_list *racks,
                      gang_list *chosen);
void rack_choice_free(struct rack_choice *choice);
