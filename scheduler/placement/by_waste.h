// The functions of a placement rule that puts a job where it adds the least waste, as a waste model
// estimates it. Their signatures are those of struct placement_rule.
//
// A node's rank for a shape depends on nothing but that node. So the ranks for recent shapes are
// cached, and catch up from the log of changed nodes. A placement then costs one look at each
// node's rank, and a new estimate only for the nodes that have changed.
#pragma once

#include "scheduler/placement/node_search.h"
#include "scheduler/placement/waste_model.h"

void *by_waste_create(const struct nodes *nodes, const struct waste_model *model);
void by_waste_destroy(void *state);

// Adds to the mix. The model is fitted again whenever the mix has grown by a quarter.
void by_waste_learn(void *state, const struct shape *shape, int64_t jobs);

void by_waste_offer(struct node_search *search, void *state);
