// Evaluates Slurm's --constraint against the features of a pool.
//
// Features are joined by & (or a comma) and |, strictly from left to right, and parentheses group
// them. Brackets, as in [a|b], list alternatives: all of a job's nodes must match the same one.
#pragma once

#include "scheduler/cluster.h"

// The number of alternatives in the constraint's brackets, or 1 if it has no brackets.
size_t constraint_alternative_count(const char *constraint);

// Whether the pool meets the constraint, given which alternative is chosen (counted from 0).
// A pool that lists no features has its GPU model as its only feature.
bool constraint_holds(const char *constraint, size_t alternative, const struct pool *pool);

// Whether the pool meets the constraint with any of its alternatives.
bool constraint_can_hold(const char *constraint, const struct pool *pool);
