#include "scheduler/nodes/allocation.h"

#include "base/util/memory.h"

void allocation_grow(struct allocation *allocation, size_t max_nodes, size_t max_devices)
{
    if (max_nodes > allocation->nodes.capacity)
        allocation->nodes.capacity = max_nodes;
    if (max_devices > allocation->devices.capacity)
        allocation->devices.capacity = max_devices;

    size_t size = allocation->nodes.capacity * sizeof(struct node_alloc) +
                  allocation->devices.capacity * sizeof(struct device_alloc);
    free(allocation->nodes.items);
    allocation->nodes.items = memory_resize(NULL, size, 1);
    allocation->devices.items = (void *)(allocation->nodes.items + allocation->nodes.capacity);
}

static struct node_alloc *append(struct allocation *allocation)
{
    INVARIANT(allocation->nodes.count < allocation->nodes.capacity);
    allocation->nodes.count++;
    return &array_last(&allocation->nodes);
}

static void count_devices(struct allocation *allocation, const struct node_alloc *added)
{
    allocation->devices.count += added->device_count + added->socket_count;
    INVARIANT(allocation->devices.count <= allocation->devices.capacity);
}

struct node_alloc *allocation_add(struct allocation *allocation, const struct shape *shape,
                                  int64_t tasks, const struct node_avail *allowed,
                                  const struct node_avail *now)
{
    struct device_alloc *devices = allocation->devices.items + allocation->devices.count;
    struct node_alloc *added = append(allocation);
    node_alloc_fill(added, shape, tasks, allowed, now, devices);
    count_devices(allocation, added);
    return added;
}

struct node_alloc *allocation_add_copy(struct allocation *allocation, struct node_alloc alloc)
{
    struct device_alloc *devices = allocation->devices.items + allocation->devices.count;
    for (uint32_t index = 0; index < alloc.device_count + alloc.socket_count; index++)
        devices[index] = alloc.devices[index];

    struct node_alloc *added = append(allocation);
    *added = alloc;
    added->devices = devices;
    count_devices(allocation, added);
    return added;
}

void allocation_from_gang(struct allocation *allocation, const struct shape *shape,
                          const struct gang *gang, const struct avail_view *allowed,
                          const struct node_avail *now)
{
    const struct gang_member *members = gang->members.items;
    size_t count = gang->members.count;

    size_t max_devices = 0;
    for (size_t index = 0; index < count; index++)
        max_devices += devices_max_count(shape, members[index].tasks, &now[members[index].node]);
    allocation_begin(allocation, count, max_devices);

    for (size_t index = 0; index < count; index++) {
        uint32_t node = members[index].node;
        allocation_add(allocation, shape, members[index].tasks, view_node(allowed, node),
                       &now[node]);
    }
}

void allocation_copy(struct allocation *to, const struct allocation *from)
{
    allocation_begin(to, from->nodes.count, from->devices.count);
    for (size_t index = 0; index < from->nodes.count; index++)
        allocation_add_copy(to, from->nodes.items[index]);
}

bool allocation_uses_node(const struct allocation *allocation, uint32_t node)
{
    for (size_t index = 0; index < allocation->nodes.count; index++) {
        if (allocation->nodes.items[index].node == node)
            return true;
    }
    return false;
}

void allocation_free(struct allocation *allocation)
{
    array_free(&allocation->nodes);
}
