#include "head/state/allocation.h"

#include <math.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"

char *allocation_write(const struct cluster *cluster, const struct start *start)
{
    json_t *parts = json_array();
    for (const struct holding *holding = start->holdings;
         holding < start->holdings + start->holding_count; holding++) {
        json_t *devices = json_object();
        for (size_t index = 0; index < holding->share_count; index++)
            json_put_number(devices, exact_count(holding->shares[index].device).text,
                            in_wholes(holding->shares[index].amount));
        json_array_append_new(parts, json_pack("{ss sI so}", "node",
                                               cluster->nodes.items[holding->node].name, "tasks",
                                               (json_int_t)holding->tasks, "devices", devices));
        if (holding->part)
            json_put_number(json_array_get(parts, json_array_size(parts) - 1), "part",
                            holding->part);
    }
    char *text = memory_checked(json_dumps(parts, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    json_decref(parts);
    return text;
}

static bool read_holding(const json_t *part, const struct intern *nodes, struct arena *arena,
                         struct holding *holding)
{
    const char *name = json_text(part, "node");
    json_t *devices = json_object_get(part, "devices");
    struct share *shares = arena_zeroed(arena, json_object_size(devices), sizeof *shares);
    *holding = (struct holding){.node = intern_find(nodes, name, strlen(name)),
                                .tasks = json_integer_value(json_object_get(part, "tasks")),
                                .part = (uint32_t)json_integer_value(json_object_get(part, "part")),
                                .shares = shares};
    const char *device;
    const json_t *amount;
    json_object_foreach (devices, device, amount)
        shares[holding->share_count++] = (struct share){
            (int32_t)strtol(device, NULL, 10), (int32_t)lround(json_number_value(amount) * WHOLE)};
    return holding->node != NO_INDEX;
}

bool allocation_read(const char *text, const struct intern *nodes, struct arena *arena,
                     struct start *start)
{
    json_t *parts = json_loads(text ? text : "", 0, NULL);
    struct holding *holdings = arena_zeroed(arena, json_array_size(parts), sizeof *holdings);
    *start =
        (struct start){.holding_count = (uint32_t)json_array_size(parts), .holdings = holdings};
    bool read = start->holding_count > 0;
    for (size_t index = 0; read && index < start->holding_count; index++)
        read = read_holding(json_array_get(parts, index), nodes, arena, &holdings[index]);
    json_decref(parts);
    return read;
}
