// All that one job holds: a node allocation for each of its nodes, and their devices.
// A zeroed allocation is empty. It can be filled again and again, and allocates only to grow.
#pragma once

#include "scheduler/nodes/devices.h"
#include "scheduler/nodes/gang.h"

// Both arrays lie in one block, since a job's devices are read right after its nodes. So only
// allocation_begin may make them grow.
struct allocation {
    ARRAY(struct node_alloc) nodes;
    ARRAY(struct device_alloc) devices; // which `nodes` point into
};

// The part of allocation_begin for one that is too small.
void allocation_grow(struct allocation *allocation, size_t max_nodes, size_t max_devices);

// Empties the allocation. Both arrays are pointed into, so they get their full size here, and must
// not grow afterwards.
static inline void allocation_begin(struct allocation *allocation, size_t max_nodes,
                                    size_t max_devices)
{
    if (max_nodes > allocation->nodes.capacity || max_devices > allocation->devices.capacity)
        allocation_grow(allocation, max_nodes, max_devices);
    allocation->nodes.count = 0;
    allocation->devices.count = 0;
}

// Adds so many tasks on one node, and chooses their devices as devices_choose does.
struct node_alloc *allocation_add(struct allocation *allocation, const struct shape *shape,
                                  int64_t tasks, const struct node_avail *allowed,
                                  const struct node_avail *now);

// Adds a copy of `alloc`, with its devices.
struct node_alloc *allocation_add_copy(struct allocation *allocation, struct node_alloc alloc);

// Fills the allocation from a gang whose tasks have been divided. `allowed` is the view in which
// the gang was collected, and `now` is what each node has free at present.
void allocation_from_gang(struct allocation *allocation, const struct shape *shape,
                          const struct gang *gang, const struct avail_view *allowed,
                          const struct node_avail *now);

void allocation_copy(struct allocation *to, const struct allocation *from);
bool allocation_uses_node(const struct allocation *allocation, uint32_t node);
void allocation_free(struct allocation *allocation);
