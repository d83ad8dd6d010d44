#include "sim/explain/shortages.h"

#include <string.h>

#include "base/util/intern.h"
#include "base/util/memory.h"

// A pool as users see it. Its parts have the same hardware, and differ in partitions or weight.
struct whole_pool {
    ARRAY(const struct pool *) parts;
    struct intern partitions; // the names of those that have any of its nodes
};

static void add_part(struct whole_pool *pool, const struct pool *part)
{
    array_push(&pool->parts, part);
    if (!part->partitions)
        return;

    char *names = memory_text(part->partitions);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, "|")) && *name;)
        intern_name(&pool->partitions, name);
    free(names);
}

static double gpu_hours_of(const struct shortage *shortage)
{
    return shortage->gpu_time / (WHOLE * HOUR);
}

// A bit for each kind of the pool's devices that these jobs could be given.
static uint8_t usable_kinds(const struct whole_pool *pool, const struct shortage *shortage)
{
    uint8_t kinds = 0;
    for (size_t index = 0; shortage->usable && index < pool->parts.count; index++)
        kinds |= shortage->usable[pool->parts.items[index]->number];
    return kinds;
}

// The shortage of the jobs that could use any of these kinds. Each counts once.
static double gpu_hours_for_kinds(const struct whole_pool *pool, const struct usage *usage,
                                  uint8_t kinds)
{
    double hours = 0;
    for (size_t shape = 0; shape < usage->shortage_count; shape++)
        if (usable_kinds(pool, &usage->shortages[shape]) & kinds)
            hours += gpu_hours_of(&usage->shortages[shape]);
    return hours;
}

// A node lists equal MIG slices as so many kinds.
static uint8_t kinds_named(const struct pool *hardware, const char *name)
{
    uint8_t kinds = 0;
    for (int32_t kind = 0; kind < hardware->kind_count; kind++)
        if (hardware->kinds[kind].name && strcmp(hardware->kinds[kind].name, name) == 0)
            kinds |= (uint8_t)(1U << kind);
    return kinds;
}

static void add_devices(json_t *figures, const struct whole_pool *pool, const struct usage *usage)
{
    const struct pool *hardware = pool->parts.items[0];
    json_t *devices = json_put(figures, "devices", json_object());
    for (int32_t index = 0; index < hardware->kind_count; index++) {
        const struct device_kind *kind = &hardware->kinds[index];
        if (!kind->name)
            continue;
        json_t *device =
            json_put(devices, kind->name, json_pack("{sb}", "is_slice", kind->part < 1));
        json_put_number(device, "gpu_hours",
                        gpu_hours_for_kinds(pool, usage, kinds_named(hardware, kind->name)));
    }
}

// Whether these jobs could run on every node of the pool that is in the partition.
static bool can_use_all_of(const struct whole_pool *pool, const struct shortage *shortage,
                           const char *partition)
{
    for (size_t index = 0; index < pool->parts.count; index++) {
        const struct pool *part = pool->parts.items[index];
        if (list_has(part->partitions, partition) && !shortage->usable[part->number])
            return false;
    }
    return true;
}

// Whether `outer` has all of the pool's nodes that `inner` has, and more.
static bool encloses(const struct whole_pool *pool, const char *outer, const char *inner)
{
    bool has_more = false;
    for (size_t index = 0; index < pool->parts.count; index++) {
        bool is_in_outer = list_has(pool->parts.items[index]->partitions, outer);
        bool is_in_inner = list_has(pool->parts.items[index]->partitions, inner);
        if (is_in_inner && !is_in_outer)
            return false;
        has_more |= is_in_outer && !is_in_inner;
    }
    return has_more;
}

// Only the widest partitions count, so that jobs of `main` do not speak for a `debug` within it.
static bool counts_for_partition(const struct whole_pool *pool, const struct shortage *shortage,
                                 const char *partition)
{
    if (!shortage->usable || !can_use_all_of(pool, shortage, partition))
        return false;
    for (size_t index = 0; index < intern_count(&pool->partitions); index++) {
        const char *other = intern_at(&pool->partitions, index);
        if (can_use_all_of(pool, shortage, other) && encloses(pool, other, partition))
            return false;
    }
    return true;
}

static void add_partitions(json_t *figures, const struct whole_pool *pool,
                           const struct usage *usage)
{
    json_t *partitions = json_put(figures, "partitions", json_object());
    for (size_t index = 0; index < intern_count(&pool->partitions); index++) {
        const char *name = intern_at(&pool->partitions, index);
        double hours = 0;
        for (size_t shape = 0; shape < usage->shortage_count; shape++)
            if (counts_for_partition(pool, &usage->shortages[shape], name))
                hours += gpu_hours_of(&usage->shortages[shape]);
        json_put_number(json_put(partitions, name, json_object()), "gpu_hours", hours);
    }
}

static void add_pool(json_t *shortages, const struct whole_pool *pool, const struct usage *usage)
{
    const struct pool *hardware = pool->parts.items[0];
    json_t *figures =
        json_put(shortages, hardware->name, json_pack("{ss?}", "gpu_model", hardware->gpu_model));
    json_put_number(figures, "gpu_hours", gpu_hours_for_kinds(pool, usage, UINT8_MAX));
    if (hardware->kinds)
        add_devices(figures, pool, usage);
    if (intern_count(&pool->partitions) > 1)
        add_partitions(figures, pool, usage);
}

void shortages_add(json_t *figures, const struct replication *run)
{
    const struct cluster *cluster = run->config.cluster;
    struct whole_pool *pools = memory_zeroed(cluster->pools.count, sizeof *pools);
    struct intern names = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (part->gpus > 0 && part->nodes > 0)
            add_part(&pools[intern_name(&names, part->name)], part);
    }

    json_t *shortages = json_put(figures, "shortages", json_object());
    for (size_t index = 0; index < intern_count(&names); index++) {
        add_pool(shortages, &pools[index], &run->schedule.usage);
        array_free(&pools[index].parts);
        intern_free(&pools[index].partitions);
    }
    intern_free(&names);
    free(pools);
}
