// Slurm's --constraint: features joined by & and |, from left to right, with parentheses. In
// [a|b], all of a job's nodes must have the same one.
#pragma once

#include "scheduler/cluster.h"

// How many ways there are to meet it: one for each choice in its brackets, or else 1.
size_t constraint_ways(const char *constraint);

// A pool's GPU model counts as a feature where it has no others.
bool constraint_holds(const char *constraint, size_t way, const struct pool *pool);

// Whether it holds in any of its ways.
bool constraint_can_hold(const char *constraint, const struct pool *pool);
