// Turns a job that fits into an allocation: it chooses the alternative, has the placement rule
// choose the nodes, and then chooses the devices. It changes nothing on the nodes.
#pragma once

#include "scheduler/nodes/fit.h"
#include "scheduler/nodes/overlay.h"
#include "scheduler/placement/placement_rule.h"

struct placer {
    const struct placement_rule *rule;
    void *rule_state;
    struct fitter *fitter;
    struct node_search search;
    struct arena arena; // for copies of shapes

    bool prefers_fixed_pools; // the rule does, and the cluster has other pools too
    struct overlay overlay;   // for that
};

struct placement_request {
    struct shape *shape;           // it must fit the view
    const struct avail_view *view; // what the job may use
    uint64_t random_bits;          // as in struct node_search
    bool is_packing;               // as in struct node_search
    bool may_add_tasks;            // an elastic job may get more tasks than it asks for at least
};

// The rule, the scoring and the fitter are borrowed.
void placer_init(struct placer *placer, const struct placement_rule *rule,
                 const struct scoring *scoring, struct fitter *fitter);
void placer_free(struct placer *placer);

// Tells a rule that learns of so many more jobs of this shape. Other rules ignore it.
void placer_learn(struct placer *placer, struct shape *shape, int64_t jobs);

// Tells a rule that has `note_alloc` of all that a job of this shape holds.
void placer_note_allocation(struct placer *placer, const struct shape *shape,
                            const struct allocation *allocation, int32_t sign);

void placer_place(struct placer *placer, const struct placement_request *request,
                  struct allocation *allocation);
