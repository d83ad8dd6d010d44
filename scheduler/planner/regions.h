// Divides the pools into regions, so that no job could run in more than one. What is planned in one
// region then makes no difference to any other. At most sites, a region is a partition.
//
// Each pool begins as a region of its own, and a job class that could run in several joins them.
#pragma once

#include "scheduler/nodes/nodes.h"

struct regions {
    const struct nodes *nodes;
    size_t pool_count;
    uint32_t *of_pool;             // by pool; a region has the number of one of its pools
    ARRAY(uint32_t) pool_of_class; // by job class: one of its pools; NO_INDEX until it is added
};

// The nodes are borrowed.
void regions_init(struct regions *regions, const struct nodes *nodes);
void regions_free(struct regions *regions);

// Forgets all classes.
void regions_separate(struct regions *regions);

// Adds the shape's class, and returns whether that has joined any regions.
bool regions_add(struct regions *regions, const struct shape *shape);

// The region of a job class; NO_INDEX if the class has not been added.
static inline uint32_t regions_find(const struct regions *regions, uint32_t job_class)
{
    if (job_class >= regions->pool_of_class.count)
        return NO_INDEX;

    uint32_t pool = regions->pool_of_class.items[job_class];
    return pool == NO_INDEX ? NO_INDEX : regions->of_pool[pool];
}
