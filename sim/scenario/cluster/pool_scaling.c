#include "sim/scenario/cluster/pool_scaling.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "workloads/synthetic/distribution.h"

#define AUTOSCALE_EXAMPLE "{min: 0, max: 20, boot: 3m, idle: 5m}"
#define SPOT_EXAMPLE "{mean_lifetime: 12h, notice: 2m}"

static const struct keyword IDLE_WORDS[] = {{"never", NEVER}, {0}};

enum { MIN, MAX, BOOT, IDLE };
static const struct value_type AUTOSCALE_KEYS[] = {
    [MIN] = {"min", .example = "0", .quantity = QUANTITY_COUNT},
    [MAX] = {"max", .example = "20", .quantity = QUANTITY_COUNT},
    [BOOT] = {"boot", .example = "3m", .quantity = QUANTITY_DURATION},
    [IDLE] = {"idle", .example = "5m", .quantity = QUANTITY_DURATION, .keywords = IDLE_WORDS},
};

struct autoscale autoscale_with_min(uint32_t min)
{
    return (struct autoscale){
        .is_on = true, .min = min, .idle = IDLE_BY_RULE, .boot = ASSUMED_BOOT};
}

bool autoscale_read_times(struct autoscale *autoscale, const struct doc *map, struct arena *arena,
                          struct error *error)
{
    if (!value_read_key(&AUTOSCALE_KEYS[IDLE], map, &autoscale->idle, error))
        return false;

    const struct doc *written = doc_get(map, "boot");
    if (!written)
        return true;
    struct distribution *boot = arena_zeroed(arena, 1, sizeof *boot);
    if (!distribution_read(boot, &AUTOSCALE_KEYS[BOOT], written, arena, error))
        return false;

    autoscale->boot = llround(distribution_typical(boot));
    autoscale->boot_draws = distribution_is_random(boot) ? boot : NULL;
    return true;
}

void pool_fix_size(struct pool *pool)
{
    if (pool->spot.mean_lifetime == 0) {
        pool->autoscale = (struct autoscale){0};
        return;
    }

    if (!pool->autoscale.is_on)
        pool->autoscale = autoscale_with_min(0);
    pool->autoscale.min = pool->nodes;
}

bool pool_read_autoscale(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    // pool_set_minimum acts on that, once the pool's size is known.
    if (doc_is_none(value))
        return true;

    if (!doc_expect(value, DOC_MAP, "autoscale", AUTOSCALE_EXAMPLE, error))
        return false;
    if (!doc_check_keys(value, NAMES(AUTOSCALE_KEYS), "key of `autoscale`", error))
        return false;

    struct autoscale *autoscale = &reader->pool->autoscale;
    if (!autoscale->is_on)
        *autoscale = autoscale_with_min(0);
    if (!value_read_key(&AUTOSCALE_KEYS[MIN], value, &reader->min_nodes, error))
        return false;
    if (!value_read_key(&AUTOSCALE_KEYS[MAX], value, &reader->nodes, error))
        return false;
    return autoscale_read_times(autoscale, value, reader->arena, error);
}

bool pool_read_spot(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    enum { MEAN_LIFETIME, NOTICE };
    static const struct value_type KEYS[] = {
        [MEAN_LIFETIME] = {"mean_lifetime", .example = "12h", .quantity = QUANTITY_DURATION,
                           .positive = true},
        [NOTICE] = {"notice", .example = "2m", .quantity = QUANTITY_DURATION},
    };
    struct spot *spot = &reader->pool->spot;
    if (doc_is_none(value)) {
        *spot = (struct spot){0};
        return true;
    }

    if (!doc_expect(value, DOC_MAP, "spot", SPOT_EXAMPLE, error))
        return false;
    if (!doc_check_keys(value, NAMES(KEYS), "key of `spot`", error))
        return false;
    if (!value_read_key(&KEYS[MEAN_LIFETIME], value, &spot->mean_lifetime, error))
        return false;
    if (!value_read_key(&KEYS[NOTICE], value, &spot->notice, error))
        return false;

    if (spot->mean_lifetime == 0)
        return fail_at(error, value->origin, "`spot` needs `mean_lifetime`, as in " SPOT_EXAMPLE);
    if (spot->notice >= spot->mean_lifetime)
        return fail_at(error, value->origin,
                       "spot: the `notice` of %s must be shorter than the `mean_lifetime` of %s; "
                       "write them as in " SPOT_EXAMPLE,
                       human_duration(in_seconds(spot->notice)).text,
                       human_duration(in_seconds(spot->mean_lifetime)).text);
    return true;
}

// Returns the value of `autoscale` or `spot`, or NULL if it is left out or is `none`.
static const struct doc *map_under(const struct doc *pool, const char *key)
{
    const struct doc *value = doc_get(pool, key);
    return value && value->kind == DOC_MAP ? value : NULL;
}

bool pool_check_scaling(const struct doc_item *item, bool is_new, struct error *error)
{
    const struct doc *autoscale = map_under(item->value, "autoscale");
    const struct doc *nodes = doc_get(item->value, "nodes");
    if (autoscale && nodes)
        return fail_at(error, nodes->origin,
                       "the pool %.80s scales, so it has no `nodes`; give its largest size as "
                       "`autoscale.max`, or set `autoscale: none` for a fixed size",
                       item->key);
    if (autoscale && is_new && !doc_get(autoscale, "max"))
        return fail_at(error, autoscale->origin,
                       "`autoscale` needs `max`, the most nodes that the pool may have, as "
                       "in " AUTOSCALE_EXAMPLE);

    const struct doc *purchase = doc_get(item->value, "purchase_price");
    bool is_rented = autoscale || map_under(item->value, "spot");
    if (is_rented && purchase)
        return fail_at(error, purchase->origin,
                       "a pool with `%s` rents its nodes, so it has no `purchase_price`; give it "
                       "`price_per_hour`, and put the nodes that you buy in a pool of their own",
                       autoscale ? "autoscale" : "spot");
    return true;
}

// `nodes` counts, too: it fixes the size of a pool that scales in its cluster file.
static bool has_fixed_size(const struct pool *part, const struct doc *keys)
{
    return !part->autoscale.is_on || doc_is_none(doc_get(keys, "autoscale")) ||
           doc_get(keys, "nodes");
}

// Returns the minimum that the parts of the named pool have together.
static int64_t sum_of_minimums(const struct cluster *cluster, const char *name)
{
    int64_t nodes = 0;
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (strcmp(cluster->pools.items[index].name, name) == 0)
            nodes += cluster->pools.items[index].autoscale.min;
    return nodes;
}

bool pool_set_minimum(struct cluster *cluster, const struct doc_item *item,
                      const struct pool_reader *reader, struct error *error)
{
    const struct doc *min = doc_at(item->value, "autoscale.min");
    const struct doc *max = doc_at(item->value, "autoscale.max");
    int64_t left = min ? reader->min_nodes : sum_of_minimums(cluster, item->key);
    if ((min || max) && left > reader->nodes) {
        // An option, which has no line, is the likelier mistake, as in a sweep that goes too far.
        bool blames_max = !min || (max && max->origin.line == 0);
        return fail_at(error, blames_max ? max->origin : min->origin,
                       "the pool %.80s has a `min` of %lld, which is above its `max` of %lld; "
                       "lower `autoscale.min` or raise `autoscale.max`",
                       item->key, (long long)left, (long long)reader->nodes);
    }

    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *part = &cluster->pools.items[index];
        if (strcmp(part->name, item->key) != 0)
            continue;

        part->autoscale.min = (uint32_t)min_i64(left, part->nodes);
        left -= part->autoscale.min;
        if (has_fixed_size(part, item->value))
            pool_fix_size(part);
    }
    return true;
}
