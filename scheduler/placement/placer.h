// Turns a job that fits into an allocation: it chooses the alternative, has the placement rule
// choose the nodes, and then chooses the devices. It changes nothing on the nodes.
#pragma once

#include "scheduler/nodes/fit.h"
#include "scheduler/placement/placement_rule.h"

struct placer {
    const struct placement_rule *rule;
    void *rule_state;
    struct fitter *fitter;
    struct node_search search;
    struct arena arena; // for copies of shapes
};

struct placement_request {
    struct shape *shape;           // it must fit the view
    const struct avail_view *view; // what the job may use
    uint64_t random_bits;          // as in struct node_search
    bool is_packing;               // as in struct node_search
    bool may_add_tasks;            // an elastic job may get more tasks than it asks for at least
};

// The rule and the fitter are borrowed.
void placer_init(struct placer *placer, const struct placement_rule *rule, struct fitter *fitter);
void placer_free(struct placer *placer);

// Tells a rule that learns of so many more jobs of this shape. Other rules ignore it.
void placer_learn(struct placer *placer, struct shape *shape, int64_t jobs);

void placer_place(struct placer *placer, const struct placement_request *request,
                  struct allocation *allocation);
