#include "head/state/allocation.h"

#include <math.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"

static json_t *write_socket_cpus(const struct node_alloc *alloc)
{
    json_t *list = json_array();
    for (size_t socket = 0; socket < alloc->socket_count; socket++) {
        int32_t cpus = alloc->devices[alloc->device_count + socket].amount;
        json_array_append_new(list, json_real(in_wholes(cpus)));
    }
    return list;
}

static json_t *write_node_alloc(const struct cluster *cluster, const struct node_alloc *alloc)
{
    json_t *devices = json_object();
    for (size_t index = 0; index < alloc->device_count; index++) {
        struct device_alloc device = alloc->devices[index];
        json_put_number(devices, exact_count(device.device).text, in_wholes(device.amount));
    }

    json_t *object = json_object();
    json_put(object, "node", json_string(cluster->nodes.items[alloc->node].name));
    json_put(object, "tasks", json_integer(alloc->tasks));
    json_put(object, "devices", devices);
    if (alloc->part > 0)
        json_put_number(object, "part", alloc->part);
    if (alloc->socket_count > 0)
        json_put(object, "socket_cpus", write_socket_cpus(alloc));
    return object;
}

char *allocation_write(const struct cluster *cluster, const struct start *start)
{
    json_t *list = json_array();
    for (size_t index = 0; index < start->node_alloc_count; index++)
        json_array_append_new(list, write_node_alloc(cluster, &start->node_allocs[index]));

    char *text = memory_checked(json_dumps(list, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    json_decref(list);
    return text;
}

static int32_t amount_in(const json_t *number)
{
    return (int32_t)lround(json_number_value(number) * WHOLE);
}

// Reads the node's devices, and the CPUs of its sockets, which follow them in the same list.
static void read_devices(const json_t *object, struct arena *arena, struct node_alloc *alloc)
{
    json_t *devices = json_object_get(object, "devices");
    struct device_alloc *list =
        arena_zeroed(arena, json_object_size(devices) + CLUSTER_MAX_SOCKETS, sizeof *list);
    alloc->devices = list;

    const char *number;
    const json_t *amount;
    json_object_foreach (devices, number, amount) {
        list[alloc->device_count] = (struct device_alloc){
            .device = (int32_t)strtol(number, NULL, 10),
            .amount = amount_in(amount),
        };
        alloc->device_count++;
    }

    const json_t *sockets = json_object_get(object, "socket_cpus");
    alloc->socket_count = (uint8_t)min_i64((int64_t)json_array_size(sockets), CLUSTER_MAX_SOCKETS);
    for (int32_t socket = 0; socket < alloc->socket_count; socket++)
        list[alloc->device_count + (size_t)socket] = (struct device_alloc){
            .device = socket, .amount = amount_in(json_array_get(sockets, (size_t)socket))};
}

static bool read_node_allocs(const json_t *list, const struct intern *nodes, struct arena *arena,
                             struct start *start)
{
    size_t count = json_array_size(list);
    if (count == 0)
        return false;

    struct node_alloc *allocs = arena_zeroed(arena, count, sizeof *allocs);
    for (size_t index = 0; index < count; index++) {
        const json_t *object = json_array_get(list, index);
        const char *name = json_text(object, "node");
        struct node_alloc *alloc = &allocs[index];
        alloc->node = intern_find(nodes, name, strlen(name));
        if (alloc->node == NO_INDEX)
            return false;

        alloc->tasks = json_integer_value(json_object_get(object, "tasks"));
        alloc->part = (uint32_t)json_integer_value(json_object_get(object, "part"));
        read_devices(object, arena, alloc);
    }

    *start = (struct start){.node_alloc_count = (uint32_t)count, .node_allocs = allocs};
    return true;
}

bool allocation_read(const char *text, const struct intern *nodes, struct arena *arena,
                     struct start *start)
{
    if (!text)
        return false;

    json_t *list = json_loads(text, 0, NULL);
    bool is_read = read_node_allocs(list, nodes, arena, start);
    json_decref(list);
    return is_read;
}
