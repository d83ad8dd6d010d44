// Chooses which running jobs to evict so that another job fits. It only chooses: nothing changes on
// the nodes.
#pragma once

#include "scheduler/nodes/fit.h"
#include "scheduler/nodes/overlay.h"

// A running job that may be evicted.
struct victim {
    uint32_t ticket;
    uint64_t sequence; // of its submit
    int64_t started;
    const struct shape *shape;
    const struct allocation *allocation;
    wide_int work;      // that would be lost
    int64_t importance; // its priority, that of its QOS, or its tier; not for the cheapest
    bool is_chosen;
};

typedef ARRAY(struct victim) victim_list;

// A candidate that runs on a node.
struct victim_on_node {
    uint32_t node;
    uint32_t victim; // an index into the candidates
};

typedef ARRAY(struct victim_on_node) victim_node_list;

// The job that is to start, and what it may choose from.
struct victim_choice {
    const struct shape *shape;
    const struct avail_view *room; // what it has without any victim, which is not enough
    victim_list *candidates;
    struct fitter *fitter;
    struct overlay *overlay; // shows the room as it would be with the chosen victims gone
};

// Each returns false if the shape would not fit even with all the candidates gone. Else it sets
// `is_chosen` on those to evict. It reorders the list, and may drop candidates that are not chosen.

// So that as little work as possible is lost. Among equals, the latest submitted is evicted.
bool victims_choose_cheapest(const struct victim_choice *choice);

// As Slurm does: the least important first, and of those the one on the fewest nodes. The shape
// must have one part, which is not placed by its fit.
bool victims_choose_in_order(const struct victim_choice *choice);

// As Kubernetes does, for one task after another. A job whose tasks cannot be placed one by one
// gets the cheapest victims.
bool victims_choose_by_node(const struct victim_choice *choice);

// victims_overlay.c: the steps that choices are made of.

// Shows the room with no victim chosen.
void victims_begin(const struct victim_choice *choice);

void victims_set_chosen(const struct victim_choice *choice, uint32_t index, bool is_chosen);
void victims_set_all_chosen(const struct victim_choice *choice, bool is_chosen);

static inline bool victims_are_enough(const struct victim_choice *choice)
{
    return fit_scan(choice->fitter, choice->shape, &choice->overlay->view);
}

static inline int64_t victims_slots_on(const struct victim_choice *choice, uint32_t node)
{
    return avail_slots(view_node(&choice->overlay->view, node), choice->shape);
}

// The fewest slots that a node must reach for victims there to be of any use.
int64_t victims_next_useful_slots(const struct victim_choice *choice, uint32_t node);

// Spares each victim without whom the job fits all the same, the last of the list first.
void victims_spare_unneeded(const struct victim_choice *choice);

// The least work first, and then the latest submitted.
void victims_sort_by_work(victim_list *candidates);

// Fills the list in order of node, and then in the order of the candidates.
void victims_list_by_node(const victim_list *candidates, victim_node_list *on_nodes);

// Adds an allocation to what the overlay shows as free if `sign` is 1, and subtracts it if `sign`
// is -1. It leaves closed nodes as they are.
void add_to_open_nodes(struct overlay *overlay, const struct allocation *allocation, int32_t sign);

// Closes the nodes that `view` closes beyond those of its base.
void close_nodes_as_in(struct overlay *overlay, const struct avail_view *view);
