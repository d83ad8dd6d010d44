#include "workloads/requests/pool_choice.h"

#include "base/util/format.h"
#include "workloads/requests/foreign_names.h"
#include "workloads/sbatch/constraint.h"

// Without a slurm.conf to say otherwise, `mps` is a percentage of a GPU.
enum { DEFAULT_MPS_PER_GPU = 100 };

size_t constraint_ways_tried(const char *constraint)
{
    size_t ways = constraint_alternative_count(constraint);
    return ways < MAX_ALTERNATIVES ? ways : MAX_ALTERNATIVES;
}

uint8_t *pools_meeting_constraint(struct request_builder *builder, const uint8_t *candidates,
                                  const char *constraint, size_t way)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    uint8_t *pools = pool_set_create(builder);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        pools[pool] = pool_set_has(candidates, pool) &&
                      constraint_holds(constraint, way, &cluster->pools.items[pool]);
    return pools;
}

const char *constraint_refusal(struct request_builder *builder, const char *constraint)
{
    return arena_format(&builder->scratch, "no node that it may use has the features %.200s",
                        constraint);
}

static int64_t units_per_gpu(const struct request_builder *builder, size_t pool, enum gpu_unit unit)
{
    const struct pool *pools = request_builder_cluster(builder)->pools.items;
    if (unit == GPU_UNIT_SHARD)
        return pools[pool].shards;
    if (builder->submit_context.slurm_config)
        return pools[pool].mps;
    return DEFAULT_MPS_PER_GPU;
}

struct gpu_fractions gpu_fractions_find(struct request_builder *builder, const uint8_t *candidates,
                                        enum gpu_unit unit, int64_t wanted)
{
    size_t pool_count = request_builder_pool_count(builder);
    struct gpu_fractions found = {
        .items = arena_zeroed(&builder->scratch, pool_count + 1, sizeof *found.items)};
    uint8_t *is_grouped = pool_set_create(builder);

    for (size_t first = 0; first < pool_count; first++) {
        int64_t units = units_per_gpu(builder, first, unit);
        if (!pool_set_has(candidates, first) || is_grouped[first] || units < wanted)
            continue;

        uint8_t *group = pool_set_create(builder);
        for (size_t pool = first; pool < pool_count; pool++) {
            if (pool_set_has(candidates, pool) && units_per_gpu(builder, pool, unit) == units) {
                group[pool] = true;
                is_grouped[pool] = true;
            }
        }

        int64_t gpus = max_i64(WHOLE * wanted / units, 1);
        found.items[found.count] = (struct gpu_fraction){.gpus = gpus, .pools = group};
        found.count++;
    }
    return found;
}

// The alternatives as they were before a step.
struct old_alternatives {
    const struct request_part *items;
    size_t count;
};

// Moves the builder's alternatives to its scratch space, to make way for narrower ones.
static struct old_alternatives take_alternatives(struct request_builder *builder)
{
    request_part_array *alternatives = &builder->alternatives;
    size_t size = alternatives->count * sizeof *alternatives->items;
    struct old_alternatives old = {
        .items = arena_copy(&builder->scratch, alternatives->items, size),
        .count = alternatives->count,
    };
    alternatives->count = 0;
    return old;
}

// Adds the part as an alternative for those of its pools that are chosen, if there are any.
static void add_narrowed(struct request_builder *builder, struct request_part part,
                         const uint8_t *chosen)
{
    uint8_t *pools = pool_set_create(builder);
    for (size_t pool = 0; pool < request_builder_pool_count(builder); pool++)
        pools[pool] = chosen[pool] && pool_set_has(part.ext.filter.pools, pool);
    if (pool_set_is_empty(builder, pools) || builder->alternatives.count == MAX_ALTERNATIVES)
        return;

    part.ext.filter.pools = request_builder_intern_pools(builder, pools);
    array_push(&builder->alternatives, part);
}

// Notes in each alternative that the field took effect. A text must be interned.
static void store_in_sources(struct request_builder *builder, enum field field, union value value)
{
    for (size_t index = 0; index < builder->alternatives.count; index++)
        field_store(field, &builder->alternatives.items[index].source, value);
}

static bool names_any_feature(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].features)
            return true;
    return false;
}

// For a constraint that left no alternative. A job from a foreign trace did run somewhere, so there
// the fault is with the description of the cluster.
static bool handle_unmet_constraint(struct request_builder *builder, const struct job_spec *spec,
                                    struct old_alternatives old, struct error *error)
{
    const char *refusal = constraint_refusal(builder, spec->values[FIELD_CONSTRAINT].text);
    if (!spec->is_foreign) {
        alternatives_add_refusal(builder, old.items[0], refusal);
        return true;
    }
    if (names_any_feature(request_builder_cluster(builder)))
        return fail_at(error, spec->origin,
                       "%s; add them to the cluster, or put `override: {constraint: any}` beside "
                       "`trace`",
                       refusal);

    warn(builder->warnings, "the cluster names no features, so its nodes count as having all that "
                            "the trace's jobs ask for");
    for (size_t index = 0; index < old.count; index++)
        array_push(&builder->alternatives, old.items[index]);
    store_in_sources(builder, FIELD_CONSTRAINT, (union value){.text = NULL});
    return true;
}

bool alternatives_meet_constraint(struct request_builder *builder, const struct job_spec *spec,
                                  struct error *error)
{
    const char *constraint = job_spec_wanted(spec, FIELD_CONSTRAINT);
    if (!constraint)
        return true;

    union value interned = {.text = intern_text(builder->parts, constraint)};
    store_in_sources(builder, FIELD_CONSTRAINT, interned);
    if (request_builder_pool_count(builder) == 0)
        return true;

    struct old_alternatives old = take_alternatives(builder);
    size_t ways = constraint_ways_tried(constraint);
    for (size_t index = 0; index < old.count; index++) {
        for (size_t way = 0; way < ways; way++) {
            const uint8_t *pools = pools_meeting_constraint(builder, NULL, constraint, way);
            add_narrowed(builder, old.items[index], pools);
        }
    }

    if (builder->alternatives.count == 0)
        return handle_unmet_constraint(builder, spec, old, error);
    return true;
}

// Adds, for each of the old alternatives, one for each fraction of a GPU that the units can be.
static void add_fractions(struct request_builder *builder, struct old_alternatives old,
                          enum gpu_unit unit, int64_t wanted)
{
    const struct cluster *cluster = request_builder_cluster(builder);
    uint8_t *gpu_pools = pool_set_create(builder);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        gpu_pools[pool] = cluster->pools.items[pool].gpus > 0;

    struct gpu_fractions fractions = gpu_fractions_find(builder, gpu_pools, unit, wanted);
    for (size_t index = 0; index < old.count; index++) {
        struct request_part part = old.items[index];
        part.ext.layout.uses_mps = unit == GPU_UNIT_MPS;
        for (size_t fraction = 0; fraction < fractions.count; fraction++) {
            part.request.gpus = fractions.items[fraction].gpus;
            add_narrowed(builder, part, fractions.items[fraction].pools);
        }
    }
}

bool alternatives_take_shards(struct request_builder *builder, const struct job_spec *spec,
                              struct error *error)
{
    bool has_shards = job_spec_number(spec, FIELD_SHARDS, 0) > 0;
    enum field field = has_shards ? FIELD_SHARDS : FIELD_MPS;
    int64_t wanted = job_spec_number(spec, field, 0);
    if (wanted <= 0)
        return true;

    const char *name = FIELDS[field].name;
    store_in_sources(builder, field, spec->values[field]);
    if (request_builder_pool_count(builder) == 0) {
        warn(builder->warnings, "`%s` counts as no GPU until a cluster says how many make one",
             name);
        return true;
    }

    struct old_alternatives old = take_alternatives(builder);
    add_fractions(builder, old, has_shards ? GPU_UNIT_SHARD : GPU_UNIT_MPS, wanted);
    if (builder->alternatives.count > 0)
        return true;

    struct phrase refusal =
        phrase_of("no GPU that it may use has `%s: %lld`", name, (long long)wanted);
    if (spec->is_foreign)
        return fail_at(error, spec->origin,
                       "%s; give a slurm.conf whose Gres has them as the cluster, or put "
                       "`override: {%s: 0}` beside `trace` to replay such jobs without a GPU",
                       refusal.text, name);
    alternatives_add_refusal(builder, old.items[0], refusal.text);
    return true;
}

void alternatives_prefer_recorded_pools(struct request_builder *builder,
                                        const struct job_spec *spec)
{
    struct recorded_nodes recorded = foreign_find_recorded_nodes(builder, spec);
    bool can_double = 2 * builder->alternatives.count <= MAX_ALTERNATIVES;
    if (recorded.count == 0 || !can_double)
        return;

    uint8_t *recorded_pools = pool_set_create(builder);
    for (size_t pool = 0; pool < request_builder_pool_count(builder); pool++)
        recorded_pools[pool] = recorded.by_pool[pool] > 0;

    struct old_alternatives old = take_alternatives(builder);
    for (size_t index = 0; index < old.count; index++)
        add_narrowed(builder, old.items[index], recorded_pools);
    for (size_t index = 0; index < old.count; index++)
        array_push(&builder->alternatives, old.items[index]);
}
