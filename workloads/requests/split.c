#include "workloads/requests/split.h"

#include <string.h>

#include "workloads/requests/foreign_names.h"
#include "workloads/requests/partitions.h"
#include "workloads/requests/split_state.h"
#include "workloads/sbatch/constraint.h"

// Assumed where the cluster does not say.
enum { DEFAULT_GPUS_PER_NODE = 8 };

static const enum field AMOUNT_FIELDS[SPLIT_AMOUNTS] = {
    [SPLIT_GPUS] = FIELD_GPUS,
    [SPLIT_CPUS] = FIELD_CPUS,
    [SPLIT_MEMORY] = FIELD_MEMORY,
};

// So many equal tasks on exactly so many nodes.
struct equal_split {
    int64_t tasks;
    int64_t nodes;
};

// The job's totals, with no nodes yet.
static struct split split_of(struct request_builder *builder, const struct job_spec *spec)
{
    size_t pool_count = request_builder_pool_count(builder);
    struct split split = {
        .recorded_nodes = job_spec_number(spec, FIELD_NODES, 1),
        .groups = arena_zeroed(&builder->scratch, pool_count + 1, sizeof *split.groups),
    };
    for (enum split_amount amount = 0; amount < SPLIT_AMOUNTS; amount++)
        split.totals[amount] = job_spec_number(spec, AMOUNT_FIELDS[amount], 0);
    split.leading = split.totals[SPLIT_GPUS] > 0 ? SPLIT_GPUS : SPLIT_CPUS;
    return split;
}

static void add_group(struct split *split, const struct pool *pool, int64_t count)
{
    if (count == 0)
        return;

    split->groups[split->group_count] = (struct node_group){
        .pool = pool->number,
        .count = count,
        .size[SPLIT_GPUS] = pool_devices(pool) * WHOLE,
        .size[SPLIT_CPUS] = pool->cpus,
        .size[SPLIT_MEMORY] = pool->memory,
    };
    split->group_count++;
}

// Adds the nodes that the trace names, but only if the cluster has every one of them.
static void add_recorded_nodes(struct request_builder *builder, const struct job_spec *spec,
                               struct split *split)
{
    struct recorded_nodes recorded = foreign_find_recorded_nodes(builder, spec);
    if (recorded.count != split->recorded_nodes)
        return;

    const struct cluster *cluster = request_builder_cluster(builder);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        add_group(split, &cluster->pools.items[pool], recorded.by_pool[pool]);
}

// Whether a job in these partitions may use the pool. There may be none.
static bool is_pool_open(const struct request_builder *builder, const partition_array *partitions,
                         size_t pool)
{
    if (partitions->count == 0)
        return !submit_context_restricts_pool(&builder->submit_context, pool);

    for (size_t index = 0; index < partitions->count; index++)
        if (pool_set_has(partitions->items[index]->attrs.pools, pool))
            return true;
    return false;
}

// Adds the nodes that the job's partition, GPU model and constraint allow.
static void add_suitable_nodes(struct request_builder *builder, const struct job_spec *spec,
                               struct split *split)
{
    const char *constraint = job_spec_wanted(spec, FIELD_CONSTRAINT);
    struct request request = {.gpu_model = job_spec_wanted(spec, FIELD_GPU_MODEL)};
    if (request.gpu_model)
        request.gpu_model = foreign_find_models(builder, request.gpu_model);

    // A partition that does not exist is reported later, when the request is built.
    partition_array partitions = {0};
    if (job_spec_has(spec, FIELD_PARTITION))
        partitions_find(builder, spec->values[FIELD_PARTITION].text, &partitions);

    const struct cluster *cluster = request_builder_cluster(builder);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (constraint && pool->features && !constraint_can_hold(constraint, pool))
            continue;
        if (is_pool_open(builder, &partitions, index) && pool_has_model(pool, &request))
            add_group(split, pool, pool->nodes);
    }
    array_free(&partitions);
}

// The most GPUs or CPUs that any of the nodes has, rounded down to whole ones.
static int64_t largest_node(const struct split *split, enum split_amount amount)
{
    int64_t size = 0;
    for (size_t index = 0; index < split->group_count; index++)
        size = max_i64(size, split->groups[index].size[amount] / WHOLE * WHOLE);

    if (size > 0)
        return size;
    if (amount == SPLIT_GPUS)
        return DEFAULT_GPUS_PER_NODE * WHOLE;
    return AMOUNT_MAX;
}

static int64_t min_nodes_for(const struct split *split, enum split_amount amount)
{
    int64_t size = largest_node(split, amount);
    return (split->totals[amount] + size - 1) / size;
}

// One task on each node if the leading amount divides evenly, and else a task for each GPU or CPU.
static struct equal_split simplest_split(const struct split *split)
{
    int64_t total = split->totals[split->leading];
    int64_t nodes = split->recorded_nodes;

    // A job with GPUs may have had only CPUs on some of its nodes. Equal tasks cannot say that, so
    // those nodes are dropped.
    if (total > 0)
        nodes = min_i64(nodes, max_i64(total / WHOLE, 1));
    nodes = max_i64(nodes, min_nodes_for(split, split->leading));

    // But its CPUs may be too many for the nodes that are left. Then it keeps more nodes, and has a
    // fraction of a GPU on each.
    nodes = max_i64(nodes, min_i64(split->recorded_nodes, min_nodes_for(split, SPLIT_CPUS)));
    nodes = max_i64(nodes, 1);

    bool divides_evenly = total % (nodes * WHOLE) == 0;
    bool has_fractions = total < nodes * WHOLE || total % WHOLE != 0;
    if (divides_evenly || has_fractions)
        return (struct equal_split){.tasks = nodes, .nodes = nodes};
    return (struct equal_split){.tasks = total / WHOLE, .nodes = nodes};
}

static int compare_groups(const void *first, const void *second)
{
    const struct node_group *a = first;
    const struct node_group *b = second;
    return compare_i64(b->sort_key, a->sort_key);
}

void split_sort_groups(struct split *split)
{
    qsort(split->groups, split->group_count, sizeof *split->groups, compare_groups);
}

// How many of the tasks one node of the group can take.
static int64_t tasks_per_node(const struct split *split, const struct node_group *group,
                              struct equal_split equal)
{
    // Every other node must get a task too.
    int64_t tasks = equal.tasks - equal.nodes + 1;
    for (enum split_amount amount = 0; amount < SPLIT_AMOUNTS; amount++) {
        int64_t per_task = split->totals[amount] / equal.tasks;
        if (per_task > 0)
            tasks = min_i64(tasks, group->size[amount] / per_task);
    }
    return tasks;
}

// Whether the nodes that can take the most tasks hold them all. It reorders the groups.
static bool equal_split_fits(struct split *split, struct equal_split equal)
{
    for (size_t index = 0; index < split->group_count; index++)
        split->groups[index].sort_key = tasks_per_node(split, &split->groups[index], equal);
    split_sort_groups(split);

    int64_t nodes = 0;
    int64_t tasks = 0;
    for (size_t index = 0; index < split->group_count; index++) {
        const struct node_group *group = &split->groups[index];
        int64_t tasks_each = group->sort_key;
        if (tasks_each <= 0)
            break;

        int64_t taken = min_i64(group->count, equal.nodes - nodes);
        nodes += taken;
        tasks += taken * tasks_each;
    }
    return nodes == equal.nodes && tasks >= equal.tasks;
}

// Lowers the memory to all that so many nodes have, if rounding explains the difference.
static bool undo_memory_rounding(struct split *split, int64_t nodes)
{
    int64_t per_node = split->totals[SPLIT_MEMORY] / nodes;
    int64_t nearest_below = 0;
    for (size_t index = 0; index < split->group_count; index++) {
        int64_t memory = split->groups[index].size[SPLIT_MEMORY];
        if (memory < per_node)
            nearest_below = max_i64(nearest_below, memory);
    }

    if (nearest_below == 0 || per_node - nearest_below > per_node / MEMORY_ROUNDING)
        return false;
    split->totals[SPLIT_MEMORY] = nearest_below * nodes;
    return true;
}

static void apply_equal_split(struct request_builder *builder, const struct split *split,
                              struct equal_split equal, struct job_spec *spec)
{
    // An amount that the row did not give stays not given.
    for (enum split_amount amount = 0; amount < SPLIT_AMOUNTS; amount++)
        spec->values[AMOUNT_FIELDS[amount]].number = split->totals[amount] / equal.tasks;
    if (equal.nodes == 1)
        return;

    job_spec_set_number(spec, FIELD_TASKS, equal.tasks);
    if (equal.tasks == equal.nodes)
        job_spec_set_number(spec, FIELD_MAX_PER_NODE, 1);
    else
        job_spec_set_number(spec, FIELD_NODES, equal.nodes);

    if (job_spec_has(spec, FIELD_RESOURCES)) {
        union value *value = &spec->values[FIELD_RESOURCES];
        value->resources = foreign_divide_resources(builder, value->resources, equal.tasks);
    }
}

// False, with the spec as it was, if the equal tasks do not fit.
static bool try_equal_split(struct request_builder *builder, struct split *split,
                            struct equal_split equal, struct job_spec *spec)
{
    if (!equal_split_fits(split, equal))
        return false;
    apply_equal_split(builder, split, equal, spec);
    return true;
}

// False, with the spec as it was, if no split fits the nodes.
static bool split_to_fit(struct request_builder *builder, struct split *split,
                         struct job_spec *spec, bool needs_tasks)
{
    // Shards are counted for each node, so such a job must have one task on each.
    if (job_spec_number(spec, FIELD_SHARDS, 0) > 0 || job_spec_number(spec, FIELD_MPS, 0) > 0) {
        struct equal_split one_each = {.tasks = split->recorded_nodes,
                                       .nodes = split->recorded_nodes};
        apply_equal_split(builder, split, one_each, spec);
        return true;
    }

    struct equal_split simplest = simplest_split(split);
    if (try_equal_split(builder, split, simplest, spec))
        return true;

    struct split rounded = *split;
    bool was_rounded = undo_memory_rounding(&rounded, simplest.nodes);
    if (was_rounded && try_equal_split(builder, &rounded, simplest, spec))
        return true;

    int64_t whole_units = split->totals[split->leading] / WHOLE;
    struct equal_split finest = {.tasks = max_i64(whole_units, simplest.nodes),
                                 .nodes = simplest.nodes};
    if (try_equal_split(builder, split, finest, spec))
        return true;

    if (needs_tasks)
        return false;
    return split_unequally(builder, split, spec);
}

static void split_totals(struct request_builder *builder, struct job_spec *spec, bool needs_tasks)
{
    if (job_spec_has(spec, FIELD_TASKS))
        return;
    struct split split = split_of(builder, spec);
    job_spec_unset(spec, FIELD_NODES);

    // The nodes that the job really had are the best guide.
    if (split.recorded_nodes > 1)
        add_recorded_nodes(builder, spec, &split);
    if (split.group_count > 0 && split_to_fit(builder, &split, spec, needs_tasks))
        return;

    split.group_count = 0;
    add_suitable_nodes(builder, spec, &split);
    if (split_to_fit(builder, &split, spec, needs_tasks))
        return;

    // Nothing fits, so the scheduler will reject the job and say why.
    apply_equal_split(builder, &split, simplest_split(&split), spec);
}

static bool reaches_gpus(struct request_builder *builder, const struct job_spec *spec)
{
    struct split split = split_of(builder, spec);
    add_recorded_nodes(builder, spec, &split);
    if (split.group_count == 0)
        add_suitable_nodes(builder, spec, &split);

    for (size_t index = 0; index < split.group_count; index++)
        if (split.groups[index].size[SPLIT_GPUS] > 0)
            return true;
    return false;
}

// Exchanges the builder's cluster for `*other`. A second call undoes the first.
static void exchange_cluster(struct request_builder *builder, struct submit_context *other)
{
    struct submit_context context = builder->submit_context;
    builder->submit_context = *other;
    *other = context;

    struct intern node_names = builder->node_names;
    builder->node_names = builder->split_node_names;
    builder->split_node_names = node_names;
}

// Whether each pool of `before` has the same number in `after`.
static bool keeps_pool_numbers(const struct cluster *before, const struct cluster *after)
{
    if (after->pools.count < before->pools.count)
        return false;
    for (size_t pool = 0; pool < before->pools.count; pool++)
        if (strcmp(before->pools.items[pool].name, after->pools.items[pool].name) != 0)
            return false;
    return true;
}

void job_spec_split_totals(struct request_builder *builder, struct job_spec *spec, bool needs_tasks)
{
    if (!builder->submit_context.split_for) {
        split_totals(builder, spec, needs_tasks);
        return;
    }

    struct submit_context other = *builder->submit_context.split_for;
    exchange_cluster(builder, &other);
    split_totals(builder, spec, needs_tasks);
    exchange_cluster(builder, &other);

    if (builder->bundle_pools &&
        !keeps_pool_numbers(other.cluster, request_builder_cluster(builder)))
        builder->bundle_pools = NULL;
}

bool job_spec_reaches_gpus(struct request_builder *builder, const struct job_spec *spec)
{
    if (!builder->submit_context.split_for)
        return reaches_gpus(builder, spec);

    struct submit_context other = *builder->submit_context.split_for;
    exchange_cluster(builder, &other);
    bool reaches = reaches_gpus(builder, spec);
    exchange_cluster(builder, &other);
    return reaches;
}
