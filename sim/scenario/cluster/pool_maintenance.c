// Reads a pool's `maintenance`: times that are known ahead, in which its nodes run no job. Each
// becomes a reservation of the pool to which nobody is entitled.
#include <string.h>

#include "sim/scenario/cluster/pool_keys.h"
#include "sim/scenario/cluster/window_keys.h"

#define EXAMPLE "{at: 10d, for: 8h, every: 30d}"

static bool read_times(struct reservation *reservation, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"at", "for", "until", "every"};

    if (!doc_expect(map, DOC_MAP, "a time of maintenance", EXAMPLE, error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of `maintenance`", error))
        return false;
    if (!doc_get(map, "for") && !doc_get(map, "until"))
        return fail_at(error, map->origin, "maintenance needs `for` or `until`, as in " EXAMPLE);
    return window_keys_read_recurring(reservation, map, error);
}

bool pool_read_maintenance(struct pool_reader *reader, const struct doc *list, struct error *error)
{
    if (!doc_expect(list, DOC_LIST, "maintenance", "[" EXAMPLE "]", error))
        return false;

    struct reservation *windows = arena_zeroed(reader->arena, list->count, sizeof *windows);
    const char *name = arena_format(reader->arena, "maintenance of %s", reader->pool->name);
    for (size_t index = 0; index < list->count; index++) {
        windows[index] = (struct reservation){.name = name, .pool = reader->pool->name};
        if (!read_times(&windows[index], list->items[index].value, error))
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
