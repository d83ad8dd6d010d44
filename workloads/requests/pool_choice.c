// Narrows the alternatives of a plain job to certain pools: those with its features, those with its
// shards, or those that it was running in.
#include <string.h>

#include "base/util/format.h"
#include "workloads/requests/partitions.h"
#include "workloads/sbatch/constraint.h"

enum { USUAL_MPS = 100 };

struct links {
    const struct link *items;
    size_t count;
};

// Empties the chain. The links last as long as the scratch space.
static struct links take_chain(struct maker *maker)
{
    size_t count = maker->chain.count;
    maker->chain.count = 0;
    return (struct links){
        arena_copy(&maker->scratch, maker->chain.items, count * sizeof(struct link)), count};
}

// Adds the link for those of its pools that are chosen, if there are any.
static void add_narrowed(struct maker *maker, struct link link, const uint8_t *chosen)
{
    size_t count = maker->venue.cluster->pools.count;
    uint8_t *pools = arena_zeroed(&maker->scratch, count + 1, 1);
    for (size_t pool = 0; pool < count; pool++)
        pools[pool] = chosen[pool] && (!link.terms.pools || link.terms.pools[pool]);
    if (!memchr(pools, 1, count) || maker->chain.count == MOST_ALTERNATIVES)
        return;
    link.terms.pools = maker_keep_pools(maker, pools);
    array_push(&maker->chain, link);
}

static bool has_features(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].features)
            return true;
    return false;
}

bool chain_meet_constraint(struct maker *maker, const struct draft *draft, struct error *error)
{
    const struct cluster *cluster = maker->venue.cluster;
    const char *constraint = draft_wanted(draft, FIELD_CONSTRAINT);
    if (!constraint)
        return true;
    for (size_t index = 0; index < maker->chain.count; index++)
        maker->chain.items[index].terms.constraint = intern_text(maker->parts, constraint);
    if (cluster->pools.count == 0)
        return true;

    struct links links = take_chain(maker);
    uint8_t *chosen = arena_zeroed(&maker->scratch, cluster->pools.count, 1);
    int64_t ways = least((int64_t)constraint_ways(constraint), MOST_ALTERNATIVES);
    for (size_t index = 0; index < links.count; index++)
        for (size_t way = 0; way < (size_t)ways; way++) {
            for (size_t pool = 0; pool < cluster->pools.count; pool++)
                chosen[pool] = constraint_holds(constraint, way, &cluster->pools.items[pool]);
            add_narrowed(maker, links.items[index], chosen);
        }
    if (maker->chain.count > 0)
        return true;

    const char *flaw = arena_format(&maker->scratch,
                                    "no node that it may use has the features %.200s", constraint);
    if (!draft->is_foreign) {
        chain_add_refusal(maker, links.items[0], flaw);
        return true;
    }
    if (has_features(cluster))
        return fail_at(error, draft->origin,
                       "%s; add them to the cluster, or put `override: {constraint: any}` beside "
                       "`trace`",
                       flaw);
    warn(maker->warnings, "the cluster names no features, so its nodes count as having all that "
                          "the trace's jobs ask for");
    for (size_t index = 0; index < links.count; index++) {
        array_push(&maker->chain, links.items[index]);
        array_last(&maker->chain).terms.constraint = NULL;
    }
    return true;
}

static int64_t parts_of_a_gpu(const struct maker *maker, const struct pool *pool, enum field field)
{
    if (field == FIELD_SHARDS)
        return pool->shards;
    if (maker->venue.site)
        return pool->mps;
    return pool->gpus > 0 ? USUAL_MPS : 0;
}

// So many shards are a different fraction of a GPU in each pool that cuts its GPUs differently.
static void add_fractions(struct maker *maker, struct link link, enum field field, int64_t wanted)
{
    const struct cluster *cluster = maker->venue.cluster;
    uint8_t *is_done = arena_zeroed(&maker->scratch, cluster->pools.count, 1);
    uint8_t *chosen = arena_zeroed(&maker->scratch, cluster->pools.count, 1);
    for (size_t first = 0; first < cluster->pools.count; first++) {
        int64_t parts = parts_of_a_gpu(maker, &cluster->pools.items[first], field);
        if (is_done[first] || parts < wanted)
            continue;
        for (size_t pool = 0; pool < cluster->pools.count; pool++) {
            chosen[pool] = parts_of_a_gpu(maker, &cluster->pools.items[pool], field) == parts;
            is_done[pool] |= chosen[pool];
        }
        link.request.gpus = most(WHOLE * wanted / parts, 1);
        link.terms.layout.uses_mps = field == FIELD_MPS;
        add_narrowed(maker, link, chosen);
    }
}

bool chain_take_shards(struct maker *maker, const struct draft *draft, struct error *error)
{
    enum field field = draft_number(draft, FIELD_SHARDS, 0) > 0 ? FIELD_SHARDS : FIELD_MPS;
    int64_t wanted = draft_number(draft, field, 0);
    if (wanted <= 0)
        return true;
    for (size_t index = 0; index < maker->chain.count; index++) {
        struct terms *terms = &maker->chain.items[index].terms;
        *(field == FIELD_SHARDS ? &terms->shards : &terms->mps) = wanted;
    }
    const char *name = FIELDS[field].name;
    if (maker->venue.cluster->pools.count == 0) {
        warn(maker->warnings, "`%s` counts as no GPU until a cluster says how many make one", name);
        return true;
    }

    struct links links = take_chain(maker);
    for (size_t index = 0; index < links.count; index++)
        add_fractions(maker, links.items[index], field, wanted);
    if (maker->chain.count > 0)
        return true;

    struct phrase flaw =
        phrase_of("no GPU that it may use has `%s: %lld`", name, (long long)wanted);
    if (draft->is_foreign)
        return fail_at(error, draft->origin,
                       "%s; give a slurm.conf whose Gres has them as the cluster, or put "
                       "`override: {%s: 0}` beside `trace` to replay such jobs without a GPU",
                       flaw.text, name);
    chain_add_refusal(maker, links.items[0], flaw.text);
    return true;
}

void chain_prefer_recorded_pools(struct maker *maker, const struct draft *draft)
{
    size_t pools = maker->venue.cluster->pools.count;
    int64_t *counts = arena_zeroed(&maker->scratch, pools + 1, sizeof *counts);
    if (maker_count_recorded_nodes(maker, draft, counts) == 0 ||
        2 * maker->chain.count > MOST_ALTERNATIVES)
        return;
    uint8_t *chosen = arena_zeroed(&maker->scratch, pools, 1);
    for (size_t pool = 0; pool < pools; pool++)
        chosen[pool] = counts[pool] > 0;

    struct links links = take_chain(maker);
    for (size_t index = 0; index < links.count; index++)
        add_narrowed(maker, links.items[index], chosen);
    for (size_t index = 0; index < links.count; index++)
        array_push(&maker->chain, links.items[index]);
}
