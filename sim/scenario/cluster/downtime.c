#include "sim/scenario/cluster/downtime.h"

#include <math.h>
#include <string.h>

#include "base/util/memory.h"
#include "workloads/model/value.h"

#define MAX_FAILURES 1e6

static bool has_all(const struct doc *map, struct names keys, const char *name, const char *example,
                    struct error *error)
{
    if (!doc_expect(map, DOC_MAP, name, example, error) || !doc_check_keys(map, keys, "key", error))
        return false;
    for (size_t key = 0; key < keys.count; key++)
        if (!doc_get(map, names_at(keys, key)))
            return fail_at(error, map->origin, "%s needs `%s`, as in %s", name, names_at(keys, key),
                           example);
    return true;
}

static bool read_failures(struct pool *pool, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"per_1000_node_days", "repair"};
    static const struct value_type REPAIR = {"repair", "4h", .quantity = QUANTITY_DURATION};
    double rate;
    if (!has_all(map, NAMES(KEYS), "`failures`", "{per_1000_node_days: 6.5, repair: 4h}", error) ||
        !number_read(doc_get(map, KEYS[0]), KEYS[0], false, &rate, error) ||
        !value_read_key(&REPAIR, map, &pool->repair, error))
        return false;
    pool->time_to_failure = rate > 0 ? llround(fmin(1000.0 * DAY / rate, 100.0 * DURATION_MAX)) : 0;
    return rate <= MAX_FAILURES ||
           fail_at(error, doc_get(map, KEYS[0])->origin, "%s: at most a million", KEYS[0]);
}

static bool read_outage(struct outage *outage, int64_t nodes, const struct doc *map,
                        struct error *error)
{
    static const struct value_type KEYS[] = {{"node", "0", .quantity = QUANTITY_COUNT},
                                             {"at", "2h", .quantity = QUANTITY_DURATION},
                                             {"for", "30m", .quantity = QUANTITY_DURATION}};
    int64_t values[LENGTH(KEYS)] = {0};
    if (!has_all(map, NAMES(KEYS), "an outage", "{node: 0, at: 2h, for: 30m}", error))
        return false;
    for (size_t key = 0; key < LENGTH(KEYS); key++)
        if (!value_read_key(&KEYS[key], map, &values[key], error))
            return false;
    *outage = (struct outage){(uint32_t)values[0], values[1], values[1] + values[2]};
    return values[0] < nodes ||
           fail_at(error, map->origin, "there is no node %lld, as the pool has %lld; count from 0",
                   (long long)values[0], (long long)nodes);
}

bool downtime_read(struct pool *pool, int64_t nodes, const struct doc *map, struct arena *arena,
                   struct error *error)
{
    const struct doc *failures = doc_get(map, "failures");
    const struct doc *list = doc_get(map, "outages");
    if ((failures && !read_failures(pool, failures, error)) ||
        (list && !doc_expect(list, DOC_LIST, "outages", "[{node: 0, at: 2h, for: 30m}]", error)))
        return false;
    pool->outage_count = list ? list->count : 0;
    struct outage *outages = arena_zeroed(arena, pool->outage_count, sizeof *outages);
    pool->outages = outages;
    for (size_t index = 0; list && index < list->count; index++)
        if (!read_outage(&outages[index], nodes, list->items[index].value, error))
            return false;
    return true;
}

// Where a node of a whole pool is among the nodes of its part.
struct place {
    uint32_t part, node;
};

static void keep_own_outages(struct pool *part, const struct place *places, struct arena *arena)
{
    struct outage *own = arena_zeroed(arena, part->outage_count, sizeof *own);
    size_t count = 0;
    for (size_t index = 0; index < part->outage_count; index++) {
        struct outage outage = part->outages[index];
        struct place place = places[outage.node];
        if (place.part == part->number)
            own[count++] = (struct outage){place.node, outage.from, outage.to};
    }
    part->outages = own;
    part->outage_count = count;
}

void downtime_deal_out(struct cluster *cluster, const char *name, struct arena *arena)
{
    struct names pools = NAMES_OF(cluster->pools.items, cluster->pools.count);
    if (cluster->pools.items[names_find(pools, name)].outage_count == 0)
        return;
    struct place *places = memory_zeroed(cluster->nodes.count, sizeof *places);
    uint32_t *seen = memory_zeroed(cluster->pools.count, sizeof *seen);
    size_t count = 0;
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *part = cluster_pool_of(cluster, node);
        if (strcmp(part->name, name) == 0)
            places[count++] = (struct place){part->number, seen[part->number]++};
    }
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (strcmp(cluster->pools.items[pool].name, name) == 0)
            keep_own_outages(&cluster->pools.items[pool], places, arena);
    free(seen);
    free(places);
}
