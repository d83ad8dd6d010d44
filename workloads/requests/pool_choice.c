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
static struct links take_chain(struct request_builder *builder)
{
    size_t count = builder->chain.count;
    builder->chain.count = 0;
    return (struct links){
        arena_copy(&builder->scratch, builder->chain.items, count * sizeof(struct link)), count};
}

// Adds the link for those of its pools that are chosen, if there are any.
static void add_narrowed(struct request_builder *builder, struct link link, const uint8_t *chosen)
{
    size_t count = builder->submit_context.cluster->pools.count;
    uint8_t *pools = arena_zeroed(&builder->scratch, count + 1, 1);
    for (size_t pool = 0; pool < count; pool++)
        pools[pool] = chosen[pool] && (!link.ext.filter.pools || link.ext.filter.pools[pool]);
    if (!memchr(pools, 1, count) || builder->chain.count == MAX_ALTERNATIVES)
        return;
    link.ext.filter.pools = request_builder_keep_pools(builder, pools);
    array_push(&builder->chain, link);
}

static bool has_features(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].features)
            return true;
    return false;
}

bool chain_meet_constraint(struct request_builder *builder, const struct job_spec *spec,
                           struct error *error)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    const char *constraint = job_spec_wanted(spec, FIELD_CONSTRAINT);
    if (!constraint)
        return true;
    for (size_t index = 0; index < builder->chain.count; index++)
        builder->chain.items[index].source.constraint = intern_text(builder->parts, constraint);
    if (cluster->pools.count == 0)
        return true;

    struct links links = take_chain(builder);
    uint8_t *chosen = arena_zeroed(&builder->scratch, cluster->pools.count, 1);
    int64_t ways = min_i64((int64_t)constraint_ways(constraint), MAX_ALTERNATIVES);
    for (size_t index = 0; index < links.count; index++)
        for (size_t way = 0; way < (size_t)ways; way++) {
            for (size_t pool = 0; pool < cluster->pools.count; pool++)
                chosen[pool] = constraint_holds(constraint, way, &cluster->pools.items[pool]);
            add_narrowed(builder, links.items[index], chosen);
        }
    if (builder->chain.count > 0)
        return true;

    const char *flaw = arena_format(&builder->scratch,
                                    "no node that it may use has the features %.200s", constraint);
    if (!spec->is_foreign) {
        chain_add_refusal(builder, links.items[0], flaw);
        return true;
    }
    if (has_features(cluster))
        return fail_at(error, spec->origin,
                       "%s; add them to the cluster, or put `override: {constraint: any}` beside "
                       "`trace`",
                       flaw);
    warn(builder->warnings, "the cluster names no features, so its nodes count as having all that "
                            "the trace's jobs ask for");
    for (size_t index = 0; index < links.count; index++) {
        array_push(&builder->chain, links.items[index]);
        array_last(&builder->chain).source.constraint = NULL;
    }
    return true;
}

static int64_t parts_of_a_gpu(const struct request_builder *builder, const struct pool *pool,
                              enum field field)
{
    if (field == FIELD_SHARDS)
        return pool->shards;
    if (builder->submit_context.slurm_config)
        return pool->mps;
    return pool->gpus > 0 ? USUAL_MPS : 0;
}

// So many shards are a different fraction of a GPU in each pool that cuts its GPUs differently.
static void add_fractions(struct request_builder *builder, struct link link, enum field field,
                          int64_t wanted)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    uint8_t *is_done = arena_zeroed(&builder->scratch, cluster->pools.count, 1);
    uint8_t *chosen = arena_zeroed(&builder->scratch, cluster->pools.count, 1);
    for (size_t first = 0; first < cluster->pools.count; first++) {
        int64_t parts = parts_of_a_gpu(builder, &cluster->pools.items[first], field);
        if (is_done[first] || parts < wanted)
            continue;
        for (size_t pool = 0; pool < cluster->pools.count; pool++) {
            chosen[pool] = parts_of_a_gpu(builder, &cluster->pools.items[pool], field) == parts;
            is_done[pool] |= chosen[pool];
        }
        link.request.gpus = max_i64(WHOLE * wanted / parts, 1);
        link.ext.layout.uses_mps = field == FIELD_MPS;
        add_narrowed(builder, link, chosen);
    }
}

bool chain_take_shards(struct request_builder *builder, const struct job_spec *spec,
                       struct error *error)
{
    enum field field = job_spec_number(spec, FIELD_SHARDS, 0) > 0 ? FIELD_SHARDS : FIELD_MPS;
    int64_t wanted = job_spec_number(spec, field, 0);
    if (wanted <= 0)
        return true;
    for (size_t index = 0; index < builder->chain.count; index++) {
        struct request_source *source = &builder->chain.items[index].source;
        *(field == FIELD_SHARDS ? &source->shards : &source->mps) = wanted;
    }
    const char *name = FIELDS[field].name;
    if (builder->submit_context.cluster->pools.count == 0) {
        warn(builder->warnings, "`%s` counts as no GPU until a cluster says how many make one",
             name);
        return true;
    }

    struct links links = take_chain(builder);
    for (size_t index = 0; index < links.count; index++)
        add_fractions(builder, links.items[index], field, wanted);
    if (builder->chain.count > 0)
        return true;

    struct phrase flaw =
        phrase_of("no GPU that it may use has `%s: %lld`", name, (long long)wanted);
    if (spec->is_foreign)
        return fail_at(error, spec->origin,
                       "%s; give a slurm.conf whose Gres has them as the cluster, or put "
                       "`override: {%s: 0}` beside `trace` to replay such jobs without a GPU",
                       flaw.text, name);
    chain_add_refusal(builder, links.items[0], flaw.text);
    return true;
}

void chain_prefer_recorded_pools(struct request_builder *builder, const struct job_spec *spec)
{
    size_t pools = builder->submit_context.cluster->pools.count;
    int64_t *counts = arena_zeroed(&builder->scratch, pools + 1, sizeof *counts);
    if (request_builder_count_recorded_nodes(builder, spec, counts) == 0 ||
        2 * builder->chain.count > MAX_ALTERNATIVES)
        return;
    uint8_t *chosen = arena_zeroed(&builder->scratch, pools, 1);
    for (size_t pool = 0; pool < pools; pool++)
        chosen[pool] = counts[pool] > 0;

    struct links links = take_chain(builder);
    for (size_t index = 0; index < links.count; index++)
        add_narrowed(builder, links.items[index], chosen);
    for (size_t index = 0; index < links.count; index++)
        array_push(&builder->chain, links.items[index]);
}
