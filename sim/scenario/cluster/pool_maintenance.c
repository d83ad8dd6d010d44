// Reads a pool's `maintenance`: times that are known ahead, in which its nodes run no job. Each
// becomes a reservation of the pool to which nobody is entitled.
#include <string.h>

#include "sim/scenario/cluster/pool_keys.h"
#include "workloads/model/value.h"

#define EXAMPLE "{at: 10d, for: 8h, every: 30d}"

static bool read_window(struct reservation *reservation, const struct doc *map, struct error *error)
{
    enum { AT, FOR, EVERY };
    static const struct value_type KEYS[] = {
        [AT] = {"at", .example = "10d", .quantity = QUANTITY_DURATION, .is_signed = true},
        [FOR] = {"for", .example = "8h", .quantity = QUANTITY_DURATION, .positive = true},
        [EVERY] = {"every", .example = "30d", .quantity = QUANTITY_DURATION, .positive = true},
    };
    if (!doc_expect(map, DOC_MAP, "a time of maintenance", EXAMPLE, error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of `maintenance`", error))
        return false;
    if (!doc_get(map, "at") || !doc_get(map, "for"))
        return fail_at(error, map->origin, "maintenance needs `at` and `for`, as in " EXAMPLE);

    int64_t values[LENGTH(KEYS)] = {0};
    for (size_t key = 0; key < LENGTH(KEYS); key++)
        if (!value_read_key(&KEYS[key], map, &values[key], error))
            return false;
    if (values[EVERY] != 0 && values[EVERY] <= values[FOR])
        return fail_at(error, doc_get(map, "every")->origin,
                       "this maintenance would never end; make `every` longer than `for`");

    reservation->from = values[AT];
    reservation->to = values[AT] + values[FOR];
    reservation->every = values[EVERY];
    return true;
}

bool pool_read_maintenance(struct pool_reader *reader, const struct doc *list, struct error *error)
{
    if (!doc_expect(list, DOC_LIST, "maintenance", "[" EXAMPLE "]", error))
        return false;

    struct reservation *windows = arena_zeroed(reader->arena, list->count, sizeof *windows);
    const char *name = arena_format(reader->arena, "maintenance of %s", reader->pool->name);
    for (size_t index = 0; index < list->count; index++) {
        windows[index] = (struct reservation){.name = name, .pool = reader->pool->name};
        if (!read_window(&windows[index], list->items[index].value, error))
            return false;
    }

    reader->maintenance = windows;
    reader->maintenance_count = list->count;
    return true;
}

void pool_add_maintenance(struct cluster *cluster, const struct pool_reader *reader)
{
    if (reader->maintenance_count == 0)
        return;

    size_t old_count = cluster->reservation_count;
    size_t count = old_count + reader->maintenance_count;
    struct reservation *all = arena_zeroed(reader->arena, count, sizeof *all);
    for (size_t index = 0; index < old_count; index++)
        all[index] = cluster->reservations[index];
    memcpy(all + old_count, reader->maintenance, reader->maintenance_count * sizeof *all);

    cluster->reservations = all;
    cluster->reservation_count = count;
}
