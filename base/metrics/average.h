// Turns the figures of several replications into their means and confidence intervals.
#pragma once

#include "base/io/json.h"

// Adds to `summary` the mean of each number over `runs`, which is a list of trees of figures. With
// several runs it also adds `ci95`, a tree of the same shape with [low, high] for each number.
//
// A group of jobs counts only in the runs where it has jobs. One that never has any is left
// out. Whatever is neither a number nor an object is copied from one of the runs. Where the
// runs have `pools`, it names the `bottleneck` by their means.
void average_into(json_t *summary, const json_t *runs);
