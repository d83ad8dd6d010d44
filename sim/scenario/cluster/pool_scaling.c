#include "sim/scenario/cluster/pool_scaling.h"

#include <math.h>
#include <string.h>

#include "sim/scenario/key_values.h"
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

static bool read_boot(struct autoscale *autoscale, const struct doc *value, struct arena *arena,
                      struct error *error)
{
    struct distribution *boot = arena_zeroed(arena, 1, sizeof *boot);
    if (!distribution_read(boot, &AUTOSCALE_KEYS[BOOT], value, arena, error))
        return false;

    autoscale->boot = llround(distribution_typical(boot));
    autoscale->boot_draws = distribution_is_random(boot) ? boot : NULL;
    return true;
}

bool pool_read_autoscale(struct pool_reader *reader, const struct doc *value, struct error *error)
{
    struct autoscale *autoscale = &reader->pool->autoscale;
    if (key_is_none(value)) {
        *autoscale = (struct autoscale){0};
        return true;
    }

    if (!doc_expect(value, DOC_MAP, "autoscale", AUTOSCALE_EXAMPLE, error))
        return false;
    if (!doc_check_keys(value, NAMES(AUTOSCALE_KEYS), "key of `autoscale`", error))
        return false;

    if (!autoscale->is_on)
        *autoscale = autoscale_with_min(0);
    if (!value_read_key(&AUTOSCALE_KEYS[MIN], value, &reader->min_nodes, error))
        return false;
    if (!value_read_key(&AUTOSCALE_KEYS[MAX], value, &reader->nodes, error))
        return false;
    if (!value_read_key(&AUTOSCALE_KEYS[IDLE], value, &autoscale->idle, error))
        return false;

    const struct doc *boot = doc_get(value, "boot");
    return !boot || read_boot(autoscale, boot, reader->arena, error);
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
    if (key_is_none(value)) {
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
                       "spot: `notice` must be shorter than `mean_lifetime`, or a node would take "
                       "no job; write units, as in " SPOT_EXAMPLE);
    return true;
}

// `part` is null past the last one. Start with NULL.
static struct pool *next_part(struct cluster *cluster, const char *name, const struct pool *part)
{
    for (size_t index = part ? part->number + 1 : 0; index < cluster->pools.count; index++)
        if (strcmp(cluster->pools.items[index].name, name) == 0)
            return &cluster->pools.items[index];
    return NULL;
}

bool pool_finish_scaling(struct cluster *cluster, const struct doc_item *item,
                         const struct pool_reader *reader, struct error *error)
{
    const struct doc *min = doc_at(item->value, "autoscale.min");
    if (min && reader->min_nodes > reader->nodes)
        return fail_at(error, min->origin,
                       "autoscale: `min` is %lld, which is above the `max` of %lld; lower the one "
                       "or raise the other",
                       (long long)reader->min_nodes, (long long)reader->nodes);

    int64_t left = reader->min_nodes;
    struct pool *part = NULL;
    while ((part = next_part(cluster, item->key, part))) {
        if (min)
            part->autoscale.min = (uint32_t)min_i64(left, part->nodes);
        part->autoscale.min = (uint32_t)min_i64(part->autoscale.min, part->nodes);
        left -= part->autoscale.min;

        if (part->spot.mean_lifetime > 0 && !part->autoscale.is_on)
            part->autoscale = autoscale_with_min(part->nodes);
    }
    return true;
}
