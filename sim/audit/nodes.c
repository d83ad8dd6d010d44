#include "sim/audit/nodes.h"

#include <string.h>

#include "sim/audit/reference.h"

static size_t count_resources(const struct pool *pool)
{
    size_t count = 0;
    while (pool->resources && pool->resources[count].name)
        count++;
    return count;
}

static struct audit_room empty_room(const struct pool *pool, struct arena *arena)
{
    struct audit_room room = {.cpus = pool->cpus, .memory = pool->memory};
    room.pods = pool->pods > 0 ? pool->pods : INT64_MAX;

    room.devices = arena_zeroed(arena, (size_t)pool_devices(pool), sizeof *room.devices);
    for (int32_t device = 0; device < pool_devices(pool); device++) {
        room.devices[device].free = reference_device_capacity(pool);
        room.gpus += room.devices[device].free;
    }

    size_t resource_count = count_resources(pool);
    room.resources = arena_zeroed(arena, resource_count, sizeof *room.resources);
    for (size_t index = 0; index < resource_count; index++)
        room.resources[index] = pool->resources[index].amount;
    return room;
}

// A tree has the number of its top switch. A node on no switch is a tree by itself.
static uint32_t tree_of(const struct cluster *cluster, uint32_t node)
{
    if (cluster->switch_count == 0)
        return 0;

    uint32_t top = cluster->nodes.items[node].leaf;
    if (top == NO_INDEX)
        return (uint32_t)cluster->switch_count + node;

    while (cluster->switches[top].parent != NO_INDEX)
        top = cluster->switches[top].parent;
    return top;
}

struct audit_nodes *audit_nodes_create(struct auditor *auditor)
{
    const struct cluster *cluster = auditor->config->cluster;
    struct arena *arena = &auditor->arena;
    struct audit_nodes *nodes = arena_zeroed(arena, 1, sizeof *nodes);

    nodes->empty = arena_zeroed(arena, cluster->pools.count, sizeof *nodes->empty);
    nodes->future = arena_zeroed(arena, cluster->pools.count, sizeof *nodes->future);
    for (size_t pool = 0; pool < cluster->pools.count; pool++) {
        nodes->empty[pool] = empty_room(&cluster->pools.items[pool], arena);
        nodes->future[pool] = empty_room(&cluster->pools.items[pool], arena);
    }

    nodes->items = arena_zeroed(arena, cluster->nodes.count, sizeof *nodes->items);
    nodes->numbers = arena_zeroed(arena, cluster->nodes.count, sizeof *nodes->numbers);
    for (uint32_t node = 0; node < cluster->nodes.count; node++) {
        nodes->numbers[node] = node;
        nodes->items[node] = (struct audit_node){
            .room = empty_room(auditor_pool(auditor, node), arena),
            .tree = tree_of(cluster, node),
            .went_down_at = NEVER,
            .needs_boot = auditor_pool(auditor, node)->autoscale.is_on,
        };
        intern_add_text(&nodes->names, cluster->nodes.items[node].name);
    }
    return nodes;
}

void audit_nodes_free(const struct auditor *auditor)
{
    for (size_t node = 0; node < auditor->config->cluster->nodes.count; node++)
        array_free(&auditor_node(auditor, node)->holdings);
    array_free(&auditor->nodes->changes);
    intern_free(&auditor->nodes->names);
}

int64_t *audit_room_resource(const struct audit_room *room, const struct pool *pool,
                             const char *name)
{
    for (size_t index = 0; pool->resources && pool->resources[index].name; index++)
        if (strcmp(pool->resources[index].name, name) == 0)
            return &room->resources[index];
    return NULL;
}

// The functions named add_* add `copies` of a holding to what is in use: 1 to acquire it, and -1 to
// release it. Each returns false if it leaves anything overbooked.

static bool add_devices(const struct auditor *auditor, struct audit_room *room,
                        const struct audit_holding *holding, int64_t copies)
{
    const struct request *part = holding->part;
    int64_t per_task = reference_gpus_per_device(part);
    if (request_ext(part)->layout.takes_node)
        per_task = WHOLE;

    bool fits = true;
    for (size_t index = 0; index < holding->alloc->device_count; index++) {
        struct device_alloc held = auditor_device_alloc(auditor, holding->alloc, index);
        struct audit_device *device = &room->devices[held.device];
        int64_t tasks = held.amount / per_task;

        room->gpus -= copies * held.amount;
        device->free -= copies * held.amount;
        device->busy += copies * tasks * part->gpu_busy;
        device->used_memory += (wide_int)copies * tasks * part->gpu_memory;
        if (device->free < 0)
            fits = false;

        // A job may have several bundles on one device, and counts once.
        if (device->last_attempt != holding->attempt || device->last_copies != copies)
            device->job_count += copies;
        device->last_attempt = holding->attempt;
        device->last_copies = copies;
    }
    return fits;
}

static bool add_resources(const struct pool *pool, const struct audit_room *room,
                          const struct audit_holding *holding, int64_t copies)
{
    bool fits = true;
    for (const struct resource *wanted = holding->part->resources; wanted && wanted->name;
         wanted++) {
        int64_t *available = audit_room_resource(room, pool, wanted->name);
        if (available)
            *available -= copies * holding->alloc->tasks * wanted->amount;
        if (!available || *available < 0)
            fits = false;
    }
    return fits;
}

static bool add_holding(const struct auditor *auditor, struct audit_room *room,
                        const struct audit_holding *holding, int64_t copies)
{
    const struct pool *pool = auditor_pool(auditor, holding->alloc->node);
    struct reference_need need = reference_need(holding->part, pool, holding->alloc->tasks);
    if (need.exceeds_node)
        return false;

    room->cpus -= copies * need.booked_cpus;
    room->memory -= copies * need.memory;
    room->pods -= copies * holding->alloc->tasks;
    bool devices_fit = add_devices(auditor, room, holding, copies);
    bool resources_fit = add_resources(pool, room, holding, copies);

    return room->cpus >= 0 && room->memory >= 0 && room->pods >= 0 && devices_fit && resources_fit;
}

static void insert_holding(struct audit_node *node, const struct audit_holding *holding)
{
    size_t place = node->holdings.count;
    array_push(&node->holdings, *holding);

    struct audit_holding *holdings = node->holdings.items;
    for (; place > 0 && holdings[place - 1].planned_end < holding->planned_end; place--)
        holdings[place] = holdings[place - 1];
    holdings[place] = *holding;
}

static struct audit_holding remove_holding(struct audit_node *node,
                                           const struct attempt_node *alloc)
{
    struct audit_holding *holdings = node->holdings.items;
    size_t place = node->holdings.count - 1;
    while (holdings[place].alloc != alloc)
        place--;

    struct audit_holding removed = holdings[place];
    node->holdings.count--;
    memmove(&holdings[place], &holdings[place + 1],
            (node->holdings.count - place) * sizeof *holdings);
    return removed;
}

bool audit_nodes_acquire(struct auditor *auditor, uint32_t number)
{
    const struct attempt *attempt = auditor_attempt(auditor, number);
    const struct request *request = auditor_request(auditor, attempt->job);

    bool fits = true;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        struct audit_holding holding = {
            .planned_end = auditor_planned_end(auditor, attempt),
            .alloc = alloc,
            .part = request_part(request, alloc->part),
            .attempt = number,
        };

        struct audit_node *node = auditor_node(auditor, alloc->node);
        insert_holding(node, &holding);
        array_push(&auditor->nodes->changes, alloc->node);
        if (!add_holding(auditor, &node->room, &holding, 1))
            fits = false;
    }
    return fits;
}

void audit_nodes_release(struct auditor *auditor, uint32_t number)
{
    const struct attempt *attempt = auditor_attempt(auditor, number);
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        const struct attempt_node *alloc = auditor_node_alloc(auditor, attempt, index);
        struct audit_node *node = auditor_node(auditor, alloc->node);
        struct audit_holding holding = remove_holding(node, alloc);
        array_push(&auditor->nodes->changes, alloc->node);
        add_holding(auditor, &node->room, &holding, -1);
    }
}

const struct audit_room *audit_room_at(const struct auditor *auditor, uint32_t node, int64_t time,
                                       const bool *is_left_out)
{
    const struct pool *pool = auditor_pool(auditor, node);
    const struct audit_room *empty = audit_empty_room(auditor, node);
    struct audit_room *room = &auditor->nodes->future[pool->number];
    room->cpus = empty->cpus;
    room->gpus = empty->gpus;
    room->memory = empty->memory;
    room->pods = empty->pods;
    memcpy(room->devices, empty->devices, (size_t)pool_devices(pool) * sizeof *room->devices);
    memcpy(room->resources, empty->resources, count_resources(pool) * sizeof *room->resources);

    const struct audit_node *record = auditor_node(auditor, node);
    for (size_t index = 0; index < record->holdings.count; index++) {
        const struct audit_holding *holding = &record->holdings.items[index];
        if (holding->planned_end <= time)
            break;
        if (!is_left_out || !is_left_out[holding->attempt])
            add_holding(auditor, room, holding, 1);
    }
    return room;
}

void audit_room_take(const struct auditor *auditor, const struct audit_holding *holding)
{
    const struct pool *pool = auditor_pool(auditor, holding->alloc->node);
    add_holding(auditor, &auditor->nodes->future[pool->number], holding, 1);
}
