// The job did run, so some division of it fits. The simplest that does is taken: equal parts, one
// to a node; a task for each GPU or CPU; or unequal parts.
#include "workloads/requests/split.h"

#include "workloads/requests/partitions.h"
#include "workloads/sbatch/constraint.h"

enum { USUAL_GPUS = 8 };

static const enum field AMOUNT_FIELDS[AMOUNTS] = {FIELD_GPUS, FIELD_CPUS, FIELD_MEMORY};

struct division {
    int64_t tasks, nodes;
};

static void add_hosts(struct split *split, const struct pool *pool, int64_t count)
{
    if (count == 0)
        return;
    split->hosts[split->host_count++] = (struct hosts){
        .pool = pool->number,
        .count = count,
        .size = {[GPUS] = pool_devices(pool) * WHOLE, [CPUS] = pool->cpus, [MEMORY] = pool->memory},
    };
}

// Adds none unless the cluster has every node that the trace names.
static void find_recorded_hosts(struct request_builder *builder, const struct job_spec *spec,
                                struct split *split)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    int64_t *counts = arena_zeroed(&builder->scratch, cluster->pools.count + 1, sizeof *counts);
    if (request_builder_count_recorded_nodes(builder, spec, counts) != split->recorded_nodes)
        return;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        add_hosts(split, &cluster->pools.items[pool], counts[pool]);
}

static bool is_in_any(const partition_list *partitions, const struct pool *pool)
{
    for (size_t index = 0; index < partitions->count; index++) {
        const uint8_t *pools = partitions->items[index]->attrs.pools;
        if (!pools || pools[pool->number])
            return true;
    }
    return false;
}

static void find_suitable_hosts(struct request_builder *builder, const struct job_spec *spec,
                                struct split *split)
{
    const struct cluster *cluster = builder->submit_context.cluster;
    const char *constraint = job_spec_wanted(spec, FIELD_CONSTRAINT);
    struct request request = {.gpu_model = job_spec_wanted(spec, FIELD_GPU_MODEL)};
    if (request.gpu_model)
        request.gpu_model = request_builder_spell_models(builder, request.gpu_model);
    partition_list partitions = {0};
    if (spec->given & field_bit(FIELD_PARTITION))
        partitions_find(builder, spec->values[FIELD_PARTITION].text, &partitions);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        bool has_features = !constraint || !pool->features || constraint_can_hold(constraint, pool);
        bool is_open = partitions.count > 0
                           ? is_in_any(&partitions, pool)
                           : !submit_context_restricts_pool(&builder->submit_context, index);
        if (is_open && pool_has_model(pool, &request) && has_features)
            add_hosts(split, pool, pool->nodes);
    }
    array_free(&partitions);
}

// In whole GPUs or CPUs.
static int64_t largest_host(const struct split *split, enum amount amount)
{
    int64_t size = 0;
    for (size_t index = 0; index < split->host_count; index++)
        size = max_i64(size, split->hosts[index].size[amount] / WHOLE * WHOLE);
    if (size > 0)
        return size;
    return amount == GPUS ? USUAL_GPUS * WHOLE : AMOUNT_MAX;
}

static int64_t nodes_to_hold(const struct split *split, enum amount amount)
{
    int64_t size = largest_host(split, amount);
    return (split->totals[amount] + size - 1) / size;
}

static struct division usual_division(const struct split *split)
{
    int64_t total = split->totals[split->main];
    int64_t nodes = split->recorded_nodes;
    // A node that had only CPUs of a job with GPUs cannot be told from the totals.
    if (total > 0)
        nodes = min_i64(nodes, max_i64(total / WHOLE, 1));
    nodes = max_i64(nodes, nodes_to_hold(split, split->main));
    // But they may have been too many for fewer nodes. Those then share the GPUs out, in fractions.
    nodes = max_i64(nodes, min_i64(split->recorded_nodes, nodes_to_hold(split, CPUS)));
    nodes = max_i64(nodes, 1);

    bool is_even = total % (nodes * WHOLE) == 0 || total < nodes * WHOLE || total % WHOLE != 0;
    return (struct division){.tasks = is_even ? nodes : total / WHOLE, .nodes = nodes};
}

static int compare_ranks(const void *a, const void *b)
{
    int64_t first = ((const struct hosts *)a)->rank;
    int64_t second = ((const struct hosts *)b)->rank;
    return compare_i64(second, first);
}

void split_sort_hosts(struct split *split)
{
    qsort(split->hosts, split->host_count, sizeof *split->hosts, compare_ranks);
}

static bool division_fits(struct split *split, struct division division)
{
    int64_t most_on_a_node = division.tasks - division.nodes + 1;
    for (size_t index = 0; index < split->host_count; index++) {
        struct hosts *hosts = &split->hosts[index];
        hosts->rank = most_on_a_node;
        for (enum amount amount = 0; amount < AMOUNTS; amount++) {
            int64_t each = split->totals[amount] / division.tasks;
            if (each > 0)
                hosts->rank = min_i64(hosts->rank, hosts->size[amount] / each);
        }
    }
    split_sort_hosts(split);

    int64_t nodes = 0;
    int64_t tasks = 0;
    for (size_t index = 0; index < split->host_count && split->hosts[index].rank > 0; index++) {
        int64_t taken = min_i64(split->hosts[index].count, division.nodes - nodes);
        nodes += taken;
        tasks += taken * split->hosts[index].rank;
    }
    return nodes == division.nodes && tasks >= division.tasks;
}

// Lowers the memory to all that `nodes` hosts have, if rounding accounts for the difference.
static bool undo_rounding(struct split *split, int64_t nodes)
{
    int64_t each = split->totals[MEMORY] / nodes;
    int64_t nearest = 0;
    for (size_t index = 0; index < split->host_count; index++)
        if (split->hosts[index].size[MEMORY] < each)
            nearest = max_i64(nearest, split->hosts[index].size[MEMORY]);
    if (nearest == 0 || each - nearest > each / MEMORY_ROUNDING)
        return false;
    split->totals[MEMORY] = nearest * nodes;
    return true;
}

static void divide_equally(struct request_builder *builder, const struct split *split,
                           struct division division, struct job_spec *spec)
{
    for (enum amount amount = 0; amount < AMOUNTS; amount++)
        spec->values[AMOUNT_FIELDS[amount]].number = split->totals[amount] / division.tasks;
    if (division.nodes == 1)
        return;

    job_spec_set_number(spec, FIELD_TASKS, division.tasks);
    if (division.tasks == division.nodes)
        job_spec_set_number(spec, FIELD_MAX_PER_NODE, 1);
    else
        job_spec_set_number(spec, FIELD_NODES, division.nodes);
    if (spec->given & field_bit(FIELD_RESOURCES))
        spec->values[FIELD_RESOURCES].resources = request_builder_divide_resources(
            builder, spec->values[FIELD_RESOURCES].resources, division.tasks);
}

static struct split split_of(struct request_builder *builder, const struct job_spec *spec)
{
    size_t pools = builder->submit_context.cluster->pools.count;
    struct split split = {
        .recorded_nodes = job_spec_number(spec, FIELD_NODES, 1),
        .hosts = arena_zeroed(&builder->scratch, pools + 1, sizeof *split.hosts),
    };
    for (enum amount amount = 0; amount < AMOUNTS; amount++)
        split.totals[amount] = job_spec_number(spec, AMOUNT_FIELDS[amount], 0);
    split.main = split.totals[GPUS] > 0 ? GPUS : CPUS;
    return split;
}

// False if no division fits the hosts. The draft is then as it was.
static bool divide_to_fit(struct request_builder *builder, struct split split,
                          struct job_spec *spec)
{
    struct division usual = usual_division(&split);
    struct division finest = {max_i64(split.totals[split.main] / WHOLE, usual.nodes), usual.nodes};
    // Shards are counted for each node, so such a job must have one task on each.
    if (job_spec_number(spec, FIELD_SHARDS, 0) > 0 || job_spec_number(spec, FIELD_MPS, 0) > 0) {
        finest = (struct division){.tasks = split.recorded_nodes, .nodes = split.recorded_nodes};
        divide_equally(builder, &split, finest, spec);
        return true;
    }

    struct split rounded = split;
    if (division_fits(&split, usual))
        divide_equally(builder, &split, usual, spec);
    else if (undo_rounding(&rounded, usual.nodes) && division_fits(&rounded, usual))
        divide_equally(builder, &rounded, usual, spec);
    else if (division_fits(&split, finest))
        divide_equally(builder, &split, finest, spec);
    else
        return !split.needs_tasks && split_unequally(builder, &split, spec);
    return true;
}

void job_spec_split(struct request_builder *builder, struct job_spec *spec, bool needs_tasks)
{
    if (spec->given & field_bit(FIELD_TASKS))
        return;
    struct split split = split_of(builder, spec);
    split.needs_tasks = needs_tasks;
    spec->given &= ~field_bit(FIELD_NODES);

    if (split.recorded_nodes > 1)
        find_recorded_hosts(builder, spec, &split);
    if (split.host_count > 0 && divide_to_fit(builder, split, spec))
        return;

    split.host_count = 0;
    find_suitable_hosts(builder, spec, &split);
    if (!divide_to_fit(builder, split, spec))
        divide_equally(builder, &split, usual_division(&split), spec);
}

bool job_spec_reaches_gpus(struct request_builder *builder, const struct job_spec *spec)
{
    struct split split = split_of(builder, spec);
    find_recorded_hosts(builder, spec, &split);
    if (split.host_count == 0)
        find_suitable_hosts(builder, spec, &split);
    for (size_t index = 0; index < split.host_count; index++)
        if (split.hosts[index].size[GPUS] > 0)
            return true;
    return false;
}
