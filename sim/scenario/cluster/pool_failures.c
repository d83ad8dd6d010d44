// Reads when a pool's nodes go down: at random under `failures`, and at set times under `outages`.
#include <math.h>
#include <string.h>

#include "base/util/memory.h"
#include "sim/scenario/cluster/pool_keys.h"
#include "workloads/model/value.h"

// In failures for each 1,000 node-days.
#define MAX_FAILURE_RATE 1e6

// Longer than any run, and still within 64 bits.
#define MAX_TIME_TO_FAILURE (100.0 * DURATION_MAX)

// Fails unless `map` is a map that has all of these keys and no others.
static bool expect_exact_keys(const struct doc *map, struct names keys, const char *name,
                              const char *example, struct error *error)
{
    if (!doc_expect(map, DOC_MAP, name, example, error))
        return false;
    if (!doc_check_keys(map, keys, "key", error))
        return false;

    for (size_t index = 0; index < keys.count; index++) {
        const char *key = names_at(keys, index);
        if (!doc_get(map, key))
            return fail_at(error, map->origin, "%s needs `%s`, as in %s", name, key, example);
    }
    return true;
}

bool pool_read_failures(struct pool_reader *reader, const struct doc *map, struct error *error)
{
    static const char RATE_KEY[] = "per_1000_node_days";
    static const char *const KEYS[] = {RATE_KEY, "repair"};
    static const struct value_type REPAIR = {"repair", .example = "4h",
                                             .quantity = QUANTITY_DURATION};
    const char *example = "{per_1000_node_days: 6.5, repair: 4h}";
    if (!expect_exact_keys(map, NAMES(KEYS), "`failures`", example, error))
        return false;

    struct pool *pool = reader->pool;
    const struct doc *rate_doc = doc_get(map, RATE_KEY);
    double rate;
    if (!number_read(rate_doc, RATE_KEY, false, &rate, error))
        return false;
    if (!value_read_key(&REPAIR, map, &pool->repair, error))
        return false;
    if (rate > MAX_FAILURE_RATE)
        return fail_at(error, rate_doc->origin, "%s: at most a million", RATE_KEY);

    pool->time_to_failure = 0;
    if (rate > 0)
        pool->time_to_failure = llround(fmin(1000.0 * DAY / rate, MAX_TIME_TO_FAILURE));
    return true;
}

static bool read_outage(struct outage *outage, int64_t node_count, const struct doc *map,
                        struct error *error)
{
    enum { NODE, AT, FOR };
    static const struct value_type KEYS[] = {
        [NODE] = {"node", .example = "0", .quantity = QUANTITY_COUNT},
        [AT] = {"at", .example = "2h", .quantity = QUANTITY_DURATION},
        [FOR] = {"for", .example = "30m", .quantity = QUANTITY_DURATION},
    };
    if (!expect_exact_keys(map, NAMES(KEYS), "an outage", "{node: 0, at: 2h, for: 30m}", error))
        return false;

    int64_t values[LENGTH(KEYS)] = {0};
    for (size_t key = 0; key < LENGTH(KEYS); key++)
        if (!value_read_key(&KEYS[key], map, &values[key], error))
            return false;
    if (values[NODE] >= node_count)
        return fail_at(error, map->origin,
                       "there is no node %lld, as the pool has %lld; count from 0",
                       (long long)values[NODE], (long long)node_count);

    *outage = (struct outage){
        .node = (uint32_t)values[NODE],
        .from = values[AT],
        .to = values[AT] + values[FOR],
    };
    return true;
}

bool pool_read_outages(struct pool_reader *reader, const struct doc *list, struct error *error)
{
    if (!doc_expect(list, DOC_LIST, "outages", "[{node: 0, at: 2h, for: 30m}]", error))
        return false;

    struct outage *outages = arena_zeroed(reader->arena, list->count, sizeof *outages);
    for (size_t index = 0; index < list->count; index++)
        if (!read_outage(&outages[index], reader->nodes, list->items[index].value, error))
            return false;

    reader->pool->outages = outages;
    reader->pool->outage_count = list->count;
    return true;
}

// Where one node of a pool is among the pool's parts.
struct part_position {
    uint32_t part; // an index of the cluster's pools
    uint32_t node; // counted within that part
};

// Returns the position of each node of the named pool, in the cluster's order. The caller frees it.
static struct part_position *locate_nodes(const struct cluster *cluster, const char *name)
{
    struct part_position *positions = memory_zeroed(cluster->nodes.count, sizeof *positions);
    uint32_t *seen_in_part = memory_zeroed(cluster->pools.count, sizeof *seen_in_part);
    size_t count = 0;
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *part = cluster_pool_of(cluster, node);
        if (strcmp(part->name, name) != 0)
            continue;

        positions[count].part = part->number;
        positions[count].node = seen_in_part[part->number];
        seen_in_part[part->number]++;
        count++;
    }

    free(seen_in_part);
    return positions;
}

static void keep_own_outages(struct pool *part, const struct part_position *positions,
                             struct arena *arena)
{
    struct outage *own = arena_zeroed(arena, part->outage_count, sizeof *own);
    size_t count = 0;
    for (size_t index = 0; index < part->outage_count; index++) {
        struct outage outage = part->outages[index];
        struct part_position position = positions[outage.node];
        if (position.part != part->number)
            continue;

        outage.node = position.node;
        own[count] = outage;
        count++;
    }

    part->outages = own;
    part->outage_count = count;
}

void pool_split_outages(struct cluster *cluster, const char *name, struct arena *arena)
{
    struct part_position *positions = locate_nodes(cluster, name);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *part = &cluster->pools.items[index];
        if (strcmp(part->name, name) == 0)
            keep_own_outages(part, positions, arena);
    }
    free(positions);
}
