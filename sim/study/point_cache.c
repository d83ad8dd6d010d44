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

// Runs every replication of a point. Returns its new summary, or NULL with an error.
static json_t *simulate_point(struct point_cache *cache, struct point_key key)
{
    json_t *heading = study_point_heading(cache->study, key.point, NULL, cache->error);
    if (!heading)
        return NULL;
    struct point *point = points_add(&cache->runs, heading);

    size_t count = cache->runs.replications;
    size_t first_replication = key.seeds == FRESH_SEEDS ? count : 0;
    struct study_run *runs = memory_resize(NULL, count, sizeof *runs);
    for (size_t index = 0; index < count; index++) {
        runs[index] = (struct study_run){
            .point = key.point,
            .replication = (uint32_t)(first_replication + index),
            .growth = key.growth,
            .lifted = key.lifted,
            .figures = &point->runs[index],
        };
    }
    bool succeeded = study_simulate(cache->study, runs, count, cache->error);
    free(runs);

    if (!succeeded)
        return NULL;
    return point_summary(point, count, cache->study->goals);
}

const json_t *point_cache_find(const struct point_cache *cache, struct point_key key)
{
    for (size_t index = 0; index < cache->entries.count; index++) {
        const struct cached_point *entry = &cache->entries.items[index];
        if (entry->key.point == key.point && entry->key.seeds == key.seeds &&
            entry->key.growth == key.growth && entry->key.lifted == key.lifted)
            return entry->summary;
    }
    return NULL;
}

const json_t *point_cache_get(struct point_cache *cache, struct point_key key)
{
    const json_t *known = point_cache_find(cache, key);
    if (known || cache->failed)
        return known;

    struct cached_point entry = {.key = key, .runs_index = cache->runs.list.count};
    entry.summary = simulate_point(cache, key);
    if (!entry.summary) {
        cache->failed = true;
        return NULL;
    }
    array_push(&cache->entries, entry);
    return entry.summary;
}
