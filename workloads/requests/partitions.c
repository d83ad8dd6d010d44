#include "workloads/requests/partitions.h"

#include <string.h>

// Stands for a cluster that has no partitions.
static const struct partition WHOLE_CLUSTER = {
    .name = "", .default_time = NEVER, .max_time = NEVER};

static bool has_partitions(const struct request_builder *builder)
{
    const struct slurm_config *config = builder->submit_context.slurm_config;
    return config && config->partition_count > 0;
}

const struct partition *partition_named(const struct request_builder *builder, const char *name)
{
    if (!name || !has_partitions(builder))
        return NULL;

    const struct slurm_config *config = builder->submit_context.slurm_config;
    uint32_t row = names_find(NAMES_OF(config->partitions, config->partition_count), name);
    return row == NO_INDEX ? NULL : &config->partitions[row];
}

// The higher tier goes first, and then the partition in which a job has the higher priority.
static bool goes_before(const struct slurm_config *config, const struct partition *a,
                        const struct partition *b)
{
    if (a->attrs.tier != b->attrs.tier)
        return a->attrs.tier > b->attrs.tier;
    return config->weighs_partitions && a->attrs.factor > b->attrs.factor;
}

static void insert_in_order(const struct slurm_config *config, partition_array *sorted,
                            const struct partition *partition)
{
    size_t place = sorted->count;
    array_push(sorted, NULL);
    while (place > 0 && goes_before(config, partition, sorted->items[place - 1])) {
        sorted->items[place] = sorted->items[place - 1];
        place--;
    }
    sorted->items[place] = partition;
}

const char *partitions_find(struct request_builder *builder, const char *names,
                            partition_array *found)
{
    if (!has_partitions(builder)) {
        array_push(found, &WHOLE_CLUSTER);
        return NULL;
    }

    const struct slurm_config *config = builder->submit_context.slurm_config;
    if (!names) {
        if (!config->default_partition)
            return "it names no partition, and none is the default";
        if (config->default_partition->is_restricted)
            return "it names no partition, and the default is only for root or for reservations";
        names = config->default_partition->name;
    }

    char *rest = arena_text(&builder->scratch, names);
    while (rest && found->count < MAX_ALTERNATIVES) {
        const char *name = strsep(&rest, ",");
        const struct partition *partition = partition_named(builder, name);
        if (!partition)
            return arena_format(&builder->scratch, "there is no partition '%.80s'", name);
        insert_in_order(config, found, partition);
    }
    return NULL;
}

void partition_apply(struct request_builder *builder, const struct partition *partition,
                     struct request_part *part)
{
    const uint8_t *pools = request_builder_intern_pools(builder, partition->attrs.pools);
    part->ext.partition = partition->attrs;
    part->ext.partition.pools = pools;
    if (partition->name)
        part->ext.partition.name = intern_text(builder->parts, partition->name);
    part->ext.filter.pools = pools;

    const struct slurm_config *config = builder->submit_context.slurm_config;
    struct layout *layout = &part->ext.layout;
    layout->takes_node = partition->is_exclusive || (config && config->takes_whole_nodes);
    layout->jobs_per_cpu = 0;
    if (partition->forces_sharing && !layout->takes_node)
        layout->jobs_per_cpu = partition->jobs_per_cpu;
}

const char *partition_why_closed(struct request_builder *builder, const struct partition *partition)
{
    if (!partition->is_closed)
        return NULL;
    return arena_format(&builder->scratch, "the partition %s is not up", partition->name);
}

// Replaces the one alternative by one for each of the partitions that were found for `names`.
static void enter_partitions(struct request_builder *builder, const char *names,
                             const partition_array *partitions)
{
    struct request_part base = array_pop(&builder->alternatives);
    base.source.partition_name = intern_text(builder->parts, names);

    for (size_t index = 0; index < partitions->count; index++) {
        struct request_part part = base;
        partition_apply(builder, partitions->items[index], &part);

        const char *refusal = partition_why_closed(builder, partitions->items[index]);
        if (refusal && !base.source.running_on)
            alternatives_add_refusal(builder, part, refusal);
        else
            array_push(&builder->alternatives, part);
    }
}

// A single job is refused, as Slurm would refuse it. In a workload that would hide a part of the
// demand, so there it is an error.
static bool refuse_partition(struct request_builder *builder, const struct job_spec *spec,
                             const char *refusal, struct error *error)
{
    if (builder->makes_workload)
        return fail_at(error, spec->origin,
                       "%s in the cluster; give the site's slurm.conf that has it, or put "
                       "`override: {partition: NAME}` in the stream, where NAME may be `any`",
                       refusal);

    struct request_part part = array_pop(&builder->alternatives);
    alternatives_add_refusal(builder, part, refusal);
    return true;
}

// `found` is an empty array to work in.
static bool enter_named_partitions(struct request_builder *builder, const struct job_spec *spec,
                                   partition_array *found, struct built_request *built,
                                   struct error *error)
{
    const char *names = spec->values[FIELD_PARTITION].text;
    const char *refusal = partitions_find(builder, names, found);
    bool names_exist = has_partitions(builder) && !refusal && found->count > 0;

    // A partition that is really called `any` wins over the keyword.
    if (!names_exist && strcmp(names, "any") == 0) {
        alternatives_of_any_partition(builder);
        return true;
    }
    if (refusal)
        return refuse_partition(builder, spec, refusal, error);

    if (!names_exist && request_builder_pool_count(builder) > 1)
        warn(builder->warnings,
             "the jobs name partitions and the cluster has none, so each may run in "
             "any pool; a slurm.conf as the cluster keeps them apart");
    enter_partitions(builder, names, found);

    // A row without a limit had its partition's, for which sacct writes Partition_Limit. If the job
    // ran longer than that, it had been granted an exception.
    if (names_exist && spec->is_foreign && built->limit == NEVER)
        built->limit = max_i64(found->items[0]->max_time, spec->values[FIELD_RUNTIME].number);
    return true;
}

bool alternatives_of_partitions(struct request_builder *builder, const struct job_spec *spec,
                                struct built_request *built, struct error *error)
{
    partition_array found = {0};
    bool is_entered = enter_named_partitions(builder, spec, &found, built, error);
    array_free(&found);
    return is_entered;
}

void alternatives_avoid_restricted_pools(struct request_builder *builder)
{
    const struct slurm_config *config = builder->submit_context.slurm_config;
    if (!config || !config->restricted_pools)
        return;

    uint8_t *open = pool_set_create(builder);
    for (size_t pool = 0; pool < request_builder_pool_count(builder); pool++)
        open[pool] = !config->restricted_pools[pool];

    struct request_part part = array_pop(&builder->alternatives);
    part.ext.filter.pools = request_builder_intern_pools(builder, open);
    if (pool_set_is_empty(builder, open))
        alternatives_add_refusal(
            builder, part, "it names no partition, and all are only for root or for reservations");
    else
        array_push(&builder->alternatives, part);
}

void alternatives_of_any_partition(struct request_builder *builder)
{
    alternatives_avoid_restricted_pools(builder);
    const struct submit_context *context = &builder->submit_context;
    if (!context->slurm_config || !context->slurm_config->exclusive_pools)
        return;

    const uint8_t *exclusive = context->slurm_config->exclusive_pools;
    uint8_t *shared = pool_set_create(builder);
    for (size_t pool = 0; pool < request_builder_pool_count(builder); pool++)
        shared[pool] = !exclusive[pool] && !submit_context_restricts_pool(context, pool);

    struct request_part part = array_pop(&builder->alternatives);
    if (!pool_set_is_empty(builder, shared)) {
        part.ext.filter.pools = request_builder_intern_pools(builder, shared);
        array_push(&builder->alternatives, part);
    }

    part.ext.filter.pools = request_builder_intern_pools(builder, exclusive);
    part.ext.layout.takes_node = true;
    array_push(&builder->alternatives, part);
}
