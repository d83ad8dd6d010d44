#include "sim/study/point_cache.h"

#include "base/util/memory.h"

struct point_cache point_cache_init(struct study *study, struct error *error)
{
    return (struct point_cache){
        .study = study,
        .error = error,
        .runs.replications = study->first.replications,
    };
}

void point_cache_free(struct point_cache *cache)
{
    for (size_t index = 0; index < cache->entries.count; index++)
        json_decref(cache->entries.items[index].summary);
    array_free(&cache->entries);
    points_free(&cache->runs);
}

typedef ARRAY(struct study_run) run_array;

// Adds a point to the cache's runs, and a run to do for each of its replications.
static bool add_runs_of(struct point_cache *cache, struct point_key key, run_array *runs)
{
    json_t *heading = study_point_heading(cache->study, key.point, NULL, cache->error);
    if (!heading)
        return false;
    struct point *point = points_add(&cache->runs, heading);

    size_t count = cache->runs.replications;
    size_t first_replication = key.seeds == FRESH_SEEDS ? count : 0;
    for (size_t index = 0; index < count; index++) {
        struct study_run run = {
            .point = key.point,
            .replication = (uint32_t)(first_replication + index),
            .growth = key.growth,
            .lifted = key.lifted,
            .speed_error = key.speed_error,
            .changes = key.changes,
            .figures = &point->runs[index],
        };
        array_push(runs, run);
    }
    return true;
}

void point_cache_fetch(struct point_cache *cache, const struct point_key *keys, size_t count)
{
    ARRAY(struct cached_point) added = {0};
    run_array runs = {0};
    for (size_t index = 0; index < count && !cache->failed; index++) {
        if (point_cache_find(cache, keys[index]))
            continue;
        struct cached_point entry = {.key = keys[index], .runs_index = cache->runs.list.count};
        array_push(&added, entry);
        cache->failed = !add_runs_of(cache, keys[index], &runs);
    }

    if (runs.count > 0 && !cache->failed)
        cache->failed = !study_simulate(cache->study, runs.items, runs.count, cache->error);

    if (runs.count > 0)
        points_settle_costs(&cache->runs);
    for (size_t index = 0; index < added.count && !cache->failed; index++) {
        struct cached_point entry = added.items[index];
        entry.summary = point_summary(&cache->runs, entry.runs_index, cache->study->goals);
        array_push(&cache->entries, entry);
    }
    array_free(&runs);
    array_free(&added);
}

bool point_keys_are_same(struct point_key key, struct point_key other)
{
    return key.point == other.point && key.seeds == other.seeds && key.growth == other.growth &&
           key.lifted == other.lifted && key.speed_error.pool == other.speed_error.pool &&
           key.speed_error.percent == other.speed_error.percent && key.changes == other.changes;
}

static const struct cached_point *find_entry(const struct point_cache *cache, struct point_key key)
{
    for (size_t index = 0; index < cache->entries.count; index++) {
        const struct cached_point *entry = &cache->entries.items[index];
        if (point_keys_are_same(entry->key, key))
            return entry;
    }
    return NULL;
}

const json_t *point_cache_find(const struct point_cache *cache, struct point_key key)
{
    const struct cached_point *entry = find_entry(cache, key);
    return entry ? entry->summary : NULL;
}

size_t point_cache_runs_index(const struct point_cache *cache, struct point_key key)
{
    const struct cached_point *entry = find_entry(cache, key);
    INVARIANT(entry);
    return entry->runs_index;
}

json_t *point_cache_differences(const struct point_cache *cache, struct point_key key,
                                struct point_key other)
{
    const struct cached_point *entry = find_entry(cache, key);
    const struct cached_point *other_entry = find_entry(cache, other);
    if (!entry || !other_entry)
        return NULL;
    return points_differences(&cache->runs, entry->runs_index, other_entry->runs_index,
                              cache->study->goals);
}

const json_t *point_cache_get(struct point_cache *cache, struct point_key key)
{
    point_cache_fetch(cache, &key, 1);
    return point_cache_find(cache, key);
}
