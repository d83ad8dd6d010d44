#include "sim/explain/shortages.h"

#include <string.h>

#include "base/util/intern.h"
#include "base/util/memory.h"

enum { ALL_KINDS = UINT8_MAX };

// A pool as users see it. The cluster may hold it as several pools of one name, which have the same
// hardware and differ in their partitions or weight.
struct named_pool {
    ARRAY(const struct pool *) parts;
    struct intern partitions; // the names of those that have any of its nodes
};

static void add_part(struct named_pool *pool, const struct pool *part)
{
    array_push(&pool->parts, part);
    if (!part->partitions)
        return;

    // The names are separated by bars.
    char *names = memory_text(part->partitions);
    char *rest = names;
    while (rest && *rest != '\0' && *rest != '|') {
        const char *name = strsep(&rest, "|");
        intern_add_text(&pool->partitions, name);
    }
    free(names);
}

static double gpu_hours_of(const struct shortage *shortage)
{
    return shortage->gpu_time / (WHOLE * HOUR);
}

// A bit for each kind of the pool's devices that the jobs of this shortage could be given.
static uint8_t usable_kinds(const struct named_pool *pool, const struct shortage *shortage)
{
    if (!shortage->usable)
        return 0;

    uint8_t kinds = 0;
    for (size_t index = 0; index < pool->parts.count; index++)
        kinds |= shortage->usable[pool->parts.items[index]->number];
    return kinds;
}

// The shortage of the jobs that could use any of these kinds. A job counts once, even if it could
// use several.
static double gpu_hours_for_kinds(const struct named_pool *pool, const struct usage *usage,
                                  uint8_t kinds)
{
    double hours = 0;
    for (size_t shape = 0; shape < usage->shortage_count; shape++) {
        const struct shortage *shortage = &usage->shortages[shape];
        if (usable_kinds(pool, shortage) & kinds)
            hours += gpu_hours_of(shortage);
    }
    return hours;
}

// A bit for each kind of device with this name. There can be several, because a node lists each of
// its equal MIG slices as a kind.
static uint8_t kinds_named(const struct pool *hardware, const char *name)
{
    uint8_t kinds = 0;
    for (int32_t kind = 0; kind < hardware->kind_count; kind++) {
        const char *kind_name = hardware->kinds[kind].name;
        if (kind_name && strcmp(kind_name, name) == 0)
            kinds |= (uint8_t)(1U << kind);
    }
    return kinds;
}

static void add_devices(json_t *figures, const struct named_pool *pool, const struct usage *usage)
{
    const struct pool *hardware = pool->parts.items[0];
    json_t *devices = json_put(figures, "devices", json_object());
    for (int32_t index = 0; index < hardware->kind_count; index++) {
        const struct device_kind *kind = &hardware->kinds[index];
        if (!kind->name)
            continue;

        uint8_t kinds = kinds_named(hardware, kind->name);
        json_t *device = json_put(devices, kind->name, json_object());
        json_put(device, "is_slice", json_boolean(kind->part < 1));
        json_put_number(device, "gpu_hours", gpu_hours_for_kinds(pool, usage, kinds));
    }
}

// Whether the jobs of this shortage could run on every node of the pool that is in the partition.
static bool can_use_all_of(const struct named_pool *pool, const struct shortage *shortage,
                           const char *partition)
{
    for (size_t index = 0; index < pool->parts.count; index++) {
        const struct pool *part = pool->parts.items[index];
        if (list_has(part->partitions, partition) && !shortage->usable[part->number])
            return false;
    }
    return true;
}

// Whether the partition `outer` has all of the pool's nodes that `inner` has, and more.
static bool encloses(const struct named_pool *pool, const char *outer, const char *inner)
{
    bool has_more = false;
    for (size_t index = 0; index < pool->parts.count; index++) {
        const char *partitions = pool->parts.items[index]->partitions;
        bool is_in_outer = list_has(partitions, outer);
        bool is_in_inner = list_has(partitions, inner);
        if (is_in_inner && !is_in_outer)
            return false;
        if (is_in_outer && !is_in_inner)
            has_more = true;
    }
    return has_more;
}

// A shortage counts only for the widest partitions that its jobs can use. Otherwise the jobs of
// `main` would suggest that a small `debug` partition within it needs more GPUs.
static bool counts_for_partition(const struct named_pool *pool, const struct shortage *shortage,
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

static double gpu_hours_for_partition(const struct named_pool *pool, const struct usage *usage,
                                      const char *partition)
{
    double hours = 0;
    for (size_t shape = 0; shape < usage->shortage_count; shape++) {
        const struct shortage *shortage = &usage->shortages[shape];
        if (counts_for_partition(pool, shortage, partition))
            hours += gpu_hours_of(shortage);
    }
    return hours;
}

static void add_partitions(json_t *figures, const struct named_pool *pool,
                           const struct usage *usage)
{
    json_t *partitions = json_put(figures, "partitions", json_object());
    for (size_t index = 0; index < intern_count(&pool->partitions); index++) {
        const char *name = intern_at(&pool->partitions, index);
        json_t *partition = json_put(partitions, name, json_object());
        json_put_number(partition, "gpu_hours", gpu_hours_for_partition(pool, usage, name));
    }
}

static void add_pool(json_t *shortages, const struct named_pool *pool, const struct usage *usage)
{
    const struct pool *hardware = pool->parts.items[0];
    json_t *figures = json_put(shortages, hardware->name, json_object());
    json_put(figures, "gpu_model", hardware->gpu_model ? json_string(hardware->gpu_model) : NULL);
    json_put_number(figures, "gpu_hours", gpu_hours_for_kinds(pool, usage, ALL_KINDS));

    if (hardware->kinds)
        add_devices(figures, pool, usage);
    if (intern_count(&pool->partitions) > 1)
        add_partitions(figures, pool, usage);
}

void shortages_add(json_t *figures, const struct replication *run)
{
    // Gather the pools that have GPUs by their names.
    const struct cluster *cluster = run->config.cluster;
    struct named_pool *pools = memory_zeroed(cluster->pools.count, sizeof *pools);
    struct intern names = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (part->gpus == 0 || part->nodes == 0)
            continue;
        size_t number = intern_add_text(&names, part->name);
        add_part(&pools[number], part);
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
