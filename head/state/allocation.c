#include "head/state/allocation.h"

#include <math.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"

char *allocation_write(const struct cluster *cluster, const struct start *start)
{
    json_t *parts = json_array();
    for (const struct node_alloc *node_alloc = start->node_allocs;
         node_alloc < start->node_allocs + start->node_alloc_count; node_alloc++) {
        json_t *devices = json_object();
        for (size_t index = 0; index < node_alloc->share_count; index++)
            json_put_number(devices, exact_count(node_alloc->shares[index].device).text,
                            in_wholes(node_alloc->shares[index].amount));
        json_array_append_new(parts, json_pack("{ss sI so}", "node",
                                               cluster->nodes.items[node_alloc->node].name, "tasks",
                                               (json_int_t)node_alloc->tasks, "devices", devices));
        if (node_alloc->part)
            json_put_number(json_array_get(parts, json_array_size(parts) - 1), "part",
                            node_alloc->part);
    }
    char *text = memory_checked(json_dumps(parts, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    json_decref(parts);
    return text;
}

static bool read_node_alloc(const json_t *part, const struct intern *nodes, struct arena *arena,
                            struct node_alloc *node_alloc)
{
    const char *name = json_text(part, "node");
    json_t *devices = json_object_get(part, "devices");
    struct device_alloc *shares = arena_zeroed(arena, json_object_size(devices), sizeof *shares);
    *node_alloc =
        (struct node_alloc){.node = intern_find(nodes, name, strlen(name)),
                            .tasks = json_integer_value(json_object_get(part, "tasks")),
                            .part = (uint32_t)json_integer_value(json_object_get(part, "part")),
                            .shares = shares};
    const char *device;
    const json_t *amount;
    json_object_foreach (devices, device, amount)
        shares[node_alloc->share_count++] = (struct device_alloc){
            (int32_t)strtol(device, NULL, 10), (int32_t)lround(json_number_value(amount) * WHOLE)};
    return node_alloc->node != NO_INDEX;
}

bool allocation_read(const char *text, const struct intern *nodes, struct arena *arena,
                     struct start *start)
{
    json_t *parts = json_loads(text ? text : "", 0, NULL);
    struct node_alloc *node_allocs =
        arena_zeroed(arena, json_array_size(parts), sizeof *node_allocs);
    *start = (struct start){.node_alloc_count = (uint32_t)json_array_size(parts),
                            .node_allocs = node_allocs};
    bool read = start->node_alloc_count > 0;
    for (size_t index = 0; read && index < start->node_alloc_count; index++)
        read = read_node_alloc(json_array_get(parts, index), nodes, arena, &node_allocs[index]);
    json_decref(parts);
    return read;
}
