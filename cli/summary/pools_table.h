// What a run says of its pools. A cluster with nodes in only one pool gets neither part.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Names the pool that jobs waited for most, if they waited for any.
void add_bottleneck_fact(struct sheet *sheet, const json_t *summary);

// Adds a table with the use and the cost of each pool, and the waiting that it caused.
void add_pools_table(struct sheet *sheet, const json_t *summary);
