#include "workloads/requests/partitions.h"

#include <string.h>

#include "workloads/sbatch/slurm_syntax.h"

// The highest PriorityTier that Slurm allows.
enum { HIGHEST_TIER = 65533 };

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

static bool has_any_node_of(struct request_builder *builder, const char *list)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    name_array names = {0};
    struct error ignored;
    bool is_found = false;
    if (hostlist_expand(list, &names, &builder->scratch, &ignored))
        for (size_t index = 0; !is_found && index < names.count; index++)
            is_found = names_find(NAMES_OF(cluster->nodes.items, cluster->nodes.count),
                                  names.items[index]) != NO_INDEX;
    array_free(&names);
    return is_found;
}

// A job that runs in a partition that the cluster lacks still holds its nodes. Nothing is known of
// that partition, so it has no limits, and no tier is above it.
static const char *find_for_running_job(struct request_builder *builder, const char *name,
                                        const char *nodes, partition_array *found)
{
    if (!has_any_node_of(builder, nodes)) {
        warn(builder->warnings,
             "the cluster lacks the partition '%.80s' and nodes of it, so the jobs that run on "
             "those are left out",
             name);
        return arena_format(&builder->scratch,
                            "it runs in the partition '%.80s', and the cluster has neither that "
                            "nor its nodes",
                            name);
    }

    warn(
        builder->warnings,
        "the cluster lacks the partition '%.80s', so the jobs that run in it only keep their nodes",
        name);
    struct partition unknown = WHOLE_CLUSTER;
    unknown.name = name;
    unknown.attrs.tier = HIGHEST_TIER;
    array_push(found, arena_copy(&builder->scratch, &unknown, sizeof unknown));
    return NULL;
}

static void find_for_waiting_job(struct request_builder *builder, const char *names,
                                 partition_array *found)
{
    char *rest = arena_text(&builder->scratch, names);
    while (rest && found->count < MAX_ALTERNATIVES) {
        const char *name = strsep(&rest, ",");
        const struct partition *partition = partition_named(builder, name);
        if (partition)
            insert_in_order(builder->submit_context.slurm_config, found, partition);
        else
            warn(builder->warnings,
                 "the cluster lacks the partition '%.80s', so no job that waits for it starts "
                 "there. If it shares nodes with others, their jobs may start later than here; "
                 "`scontrol -a show partition` lists hidden ones too",
                 name);
    }
}

const char *partitions_find_for(struct request_builder *builder,
                                const struct request_source *source, const char *names,
                                partition_array *found)
{
    const char *refusal = partitions_find(builder, names, found);
    bool is_of_snapshot =
        source->running_on || source->prior_wait > 0 || source->recorded_priority > 0;
    if (!refusal || !names || !is_of_snapshot)
        return refusal;

    found->count = 0;
    if (source->running_on)
        return find_for_running_job(builder, names, source->running_on, found);
    find_for_waiting_job(builder, names, found);
    return found->count > 0 ? NULL : refusal;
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
// demand, so there it is an error, unless the job runs on nodes that are no part of the cluster.
static bool refuse_partition(struct request_builder *builder, const struct job_spec *spec,
                             const char *refusal, struct error *error)
{
    if (builder->makes_workload && !job_spec_has(spec, FIELD_RUNNING_ON))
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
    const struct request_source *source = &array_last(&builder->alternatives).source;
    const char *refusal = partitions_find_for(builder, source, names, found);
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
