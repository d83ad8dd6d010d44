#include "workloads/requests/sbatch_partition.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "workloads/requests/admission.h"
#include "workloads/requests/partitions.h"
#include "workloads/requests/pool_choice.h"
#include "workloads/sbatch/constraint.h"
#include "workloads/sbatch/sbatch_size.h"

// A job with one node count, in one partition.
struct job_in_partition {
    struct request_builder *builder;
    const struct sbatch *job;
    const struct partition *partition;
    int64_t limit;
};

static bool is_usable(const uint8_t *pools, const struct pool *pool)
{
    return pool->nodes > 0 && pool_set_has(pools, pool->number);
}

// The first of the part's pools whose nodes could hold one of its tasks; or NULL.
static const struct pool *first_suitable_pool(const struct cluster *cluster,
                                              const struct request_part *part)
{
    const struct request *request = &part->request;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (!is_usable(part->ext.filter.pools, pool) || !pool_has_model(pool, request))
            continue;

        bool has_gpus = pool_devices(pool) * WHOLE >= request->gpus;
        bool has_cpus = pool->cpus >= request->cpus + part->ext.layout.cpus;
        if (has_gpus && has_cpus)
            return pool;
    }
    return NULL;
}

// How many nodes the part would take with its tasks packed in `pool`, which may be NULL.
static int64_t packed_node_count(const struct request_part *part, const struct pool *pool)
{
    const struct request *request = &part->request;
    int64_t tasks_per_node = request->tasks;
    if (request->max_per_node)
        tasks_per_node = min_i64(tasks_per_node, request->max_per_node);
    if (pool && request->cpus)
        tasks_per_node = min_i64(tasks_per_node, pool->cpus / request->cpus);
    if (pool && request->gpus && !part->ext.layout.gpus_are_per_node)
        tasks_per_node = min_i64(tasks_per_node, pool_devices(pool) * WHOLE / request->gpus);

    int64_t nodes = (request->tasks + tasks_per_node - 1) / tasks_per_node;
    return max_i64(nodes, request->nodes);
}

// What the part would hold in all on so many nodes of `pool`, which may be NULL.
static struct request_totals totals_on_nodes(const struct request_part *part,
                                             const struct pool *pool, int64_t nodes)
{
    const struct layout *layout = &part->ext.layout;
    struct request_totals total = request_total(&part->request);

    total.cpus += (double)nodes * (double)layout->cpus;
    if (layout->gpus_are_per_node)
        total.gpus = (double)nodes * (double)part->request.gpus;
    if (pool && layout->takes_node) {
        total.cpus = (double)nodes * (double)pool->cpus;
        total.gpus = (double)(nodes * pool_devices(pool) * WHOLE);
    }

    total.memory += (double)nodes * (double)layout->memory +
                    total.cpus / WHOLE * (double)layout->memory_per_cpu;
    if (pool && layout->takes_memory && pool->memory != MEMORY_UNLIMITED)
        total.memory = (double)nodes * (double)pool->memory;
    return total;
}

// --gres gives an amount for each node, but the scheduler counts custom resources for each task.
static void divide_gres_among_tasks(struct request_builder *builder, struct request *request,
                                    int64_t nodes)
{
    int64_t tasks_per_node = (request->tasks + nodes - 1) / nodes;
    size_t count = resources_count(request->resources);

    struct resource *per_task = arena_zeroed(&builder->scratch, count + 1, sizeof *per_task);
    for (size_t index = 0; index < count; index++) {
        per_task[index].name = request->resources[index].name;
        per_task[index].amount = max_i64(request->resources[index].amount / tasks_per_node, 1);
    }
    request->resources = request_builder_intern_resources(builder, per_task);
}

static bool any_pool_has_threads(const struct cluster *cluster, const uint8_t *pools)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (is_usable(pools, pool) && pool->threads > 1)
            return true;
    }
    return false;
}

static int64_t memory_for_cpus(int64_t memory_per_cpu, int64_t cpus)
{
    return (int64_t)fmin((double)memory_per_cpu * in_wholes(cpus), (double)MEMORY_MAX);
}

// Drops from the layout what makes no difference on the part's pools, because the scheduler is
// quicker with plain requests.
static void simplify_layout(const struct job_in_partition *in, struct request_part *part)
{
    const struct slurm_config *config = in->builder->submit_context.slurm_config;
    struct request *request = &part->request;
    struct layout *layout = &part->ext.layout;

    bool has_threads =
        any_pool_has_threads(request_builder_cluster(in->builder), part->ext.filter.pools);
    layout->takes_cores = has_threads || request->cpus % WHOLE != 0;
    if (!has_threads)
        layout->skips_threads = false;

    // Memory for each CPU is a fixed amount, unless the job may pay for more CPUs than it asks for.
    bool bills_threads = config && config->bills_threads;
    bool pays_for_whole_cores = has_threads && !layout->skips_threads && !bills_threads;
    if (!pays_for_whole_cores && !layout->takes_node) {
        request->memory += memory_for_cpus(layout->memory_per_cpu, request->cpus);
        layout->memory += memory_for_cpus(layout->memory_per_cpu, layout->cpus);
        layout->memory_per_cpu = 0;
    }

    if (config && !config->counts_memory) {
        request->memory = 0;
        layout->memory = 0;
        layout->memory_per_cpu = 0;
        layout->takes_memory = false;
    }

    // Only Slurm gives all of a node's memory to a job that names none.
    if (!config && in->job->memory_kind == MEMORY_UNSET)
        layout->takes_memory = false;
}

// Completes the part for these pools, and adds it.
static void add_alternative(const struct job_in_partition *in, struct request_part part,
                            const uint8_t *pools)
{
    struct request_builder *builder = in->builder;
    part.ext.filter.pools = request_builder_intern_pools(builder, pools);
    simplify_layout(in, &part);

    // What the job holds depends on where it runs. Its totals are those of the first such place.
    const struct pool *pool = first_suitable_pool(request_builder_cluster(builder), &part);
    int64_t nodes = packed_node_count(&part, pool);
    part.ext.total = totals_on_nodes(&part, pool, nodes);
    if (in->job->others.count > 0)
        divide_gres_among_tasks(builder, &part.request, nodes);

    if (builder->alternatives.count < MAX_ALTERNATIVES)
        array_push(&builder->alternatives, part);
}

// For a job that asks for shards or MPS: adds an alternative for each fraction that this can be.
static void add_fractions(const struct job_in_partition *in, const struct request_part *sized,
                          const uint8_t *pools)
{
    struct request_builder *builder = in->builder;
    struct gres gres = in->job->part;
    enum gpu_unit unit = strcmp(gres.name, "shard") == 0 ? GPU_UNIT_SHARD : GPU_UNIT_MPS;
    struct gpu_fractions fractions = gpu_fractions_find(builder, pools, unit, gres.count);

    size_t count_before = builder->alternatives.count;
    for (size_t index = 0; index < fractions.count; index++) {
        struct request_part part = *sized;
        part.request.gpus = fractions.items[index].gpus;
        part.ext.layout.uses_mps = unit == GPU_UNIT_MPS;
        add_alternative(in, part, fractions.items[index].pools);
    }

    if (builder->alternatives.count == count_before) {
        struct phrase refusal =
            phrase_of("no one GPU has %lld of %s", (long long)gres.count, gres.name);
        alternatives_add_refusal(builder, *sized, refusal.text);
    }
}

static void add_for_pools(const struct job_in_partition *in, const struct request_part *sized,
                          const uint8_t *pools)
{
    size_t pool_count = request_builder_pool_count(in->builder);
    if (in->job->part.count && pool_count > 0) {
        add_fractions(in, sized, pools);
        return;
    }

    bool has_every_pool = !memchr(pools, false, pool_count);
    add_alternative(in, *sized, has_every_pool ? NULL : pools);
}

// Adds the alternatives for each way to meet the job's constraint in the partition.
static void add_for_each_way(const struct job_in_partition *in, const struct request_part *sized)
{
    struct request_builder *builder = in->builder;
    const struct cluster *cluster = request_builder_cluster(builder);
    uint8_t *usable = pool_set_create(builder);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        usable[pool] = is_usable(in->partition->attrs.pools, &cluster->pools.items[pool]);

    const char *constraint = in->job->constraint;
    if (!constraint) {
        add_for_pools(in, sized, usable);
        return;
    }

    size_t ways = constraint_ways_tried(constraint);
    if (ways < constraint_alternative_count(constraint))
        warn(builder->warnings, "sbatch: only the first 64 ways to meet a --constraint are tried");
    for (size_t way = 0; way < ways; way++) {
        const uint8_t *pools = pools_meeting_constraint(builder, usable, constraint, way);
        if (cluster->pools.count > 0 && pool_set_is_empty(builder, pools))
            alternatives_add_refusal(builder, *sized, constraint_refusal(builder, constraint));
        else
            add_for_pools(in, sized, pools);
    }
}

static bool exceeds_max_time(const struct job_in_partition *in, const struct queue_attrs *attrs)
{
    if (in->limit <= in->partition->max_time)
        return false;
    const struct qos *qos = admission_accounting(in->builder, attrs, in->partition->name).qos;
    return !qos || !qos->lifts_partition_time;
}

// Returns which of the partition's limits the part breaks, or NULL.
static const char *find_broken_limit(const struct job_in_partition *in,
                                     const struct request_part *part)
{
    const struct request *request = &part->request;
    const struct partition *partition = in->partition;
    struct arena *arena = &in->builder->scratch;
    if (exceeds_max_time(in, &part->ext.queue))
        return arena_format(arena, "its time limit is beyond the %s of the partition %s",
                            human_duration(in_seconds(partition->max_time)).text, partition->name);

    int64_t nodes = request->max_per_node == 1 ? request->tasks : request->nodes;
    if (partition->max_nodes && nodes > partition->max_nodes)
        return arena_format(arena, "it needs more than the %s that the partition %s allows",
                            human_count((double)partition->max_nodes, "node").text,
                            partition->name);
    if (max_i64(nodes, 1) < partition->defaults.min_nodes)
        return arena_format(arena, "it asks for fewer than the %s that the partition %s requires",
                            human_count((double)partition->defaults.min_nodes, "node").text,
                            partition->name);
    return NULL;
}

// Keeps a job whose number of nodes is open within the partition's MaxNodes.
static void cap_node_count(const struct partition *partition, struct request_part *part)
{
    if (!partition->max_nodes)
        return;

    const struct request *request = &part->request;
    struct layout *layout = &part->ext.layout;
    bool may_spread_freely = !request->nodes && request->max_per_node != 1;
    if (layout->max_nodes)
        layout->max_nodes = min_i64(layout->max_nodes, partition->max_nodes);
    else if (may_spread_freely && request->tasks > partition->max_nodes)
        layout->max_nodes = min_i64(partition->max_nodes, COUNT_MAX);
}

// Applies --exclusive and --oversubscribe, on top of the partition's own rules.
static void apply_sharing(const struct job_in_partition *in, struct layout *layout)
{
    if (in->job->is_exclusive)
        layout->takes_node = true;

    if (layout->takes_node)
        layout->jobs_per_cpu = 0;
    else if (in->job->oversubscribes)
        layout->jobs_per_cpu = in->partition->jobs_per_cpu;
}

static void add_sized(const struct job_in_partition *in, struct request_part part)
{
    struct request_builder *builder = in->builder;
    const struct job_defaults *defaults = &in->partition->defaults;
    struct layout *layout = &part.ext.layout;
    partition_apply(builder, in->partition, &part);

    int64_t node_gpus = cluster_max_devices_per_node(request_builder_cluster(builder));
    const char *refusal = sbatch_size(*in->job, defaults, node_gpus, &part.request, layout);

    // The partition's state and limits do not stop a job that runs already.
    bool is_waiting = !part.source.running_on;
    if (!refusal && is_waiting)
        refusal = partition_why_closed(builder, in->partition);
    if (!refusal && is_waiting) {
        refusal = find_broken_limit(in, &part);
        if (refusal && in->job->node_counts.count == 0)
            builder->partition_refusal = refusal;
    }
    if (refusal) {
        alternatives_add_refusal(builder, part, refusal);
        return;
    }

    cap_node_count(in->partition, &part);
    apply_sharing(in, layout);
    if (defaults->max_memory_per_cpu &&
        (layout->takes_memory || in->job->memory_kind == MEMORY_PER_GPU))
        warn(builder->warnings,
             "sbatch: with --mem-per-gpu, or all of a node's memory, MaxMemPerCPU "
             "adds no CPUs here, as it would in Slurm");
    add_for_each_way(in, &part);
}

void alternatives_add_sbatch(struct request_builder *builder, const struct sbatch *job,
                             const struct partition *partition, const struct request_part *base,
                             int64_t limit)
{
    struct sbatch sized_job = *job;
    struct job_in_partition in = {
        .builder = builder, .job = &sized_job, .partition = partition, .limit = limit};
    if (job->node_counts.count == 0) {
        add_sized(&in, *base);
        return;
    }

    // Of the counts that --nodes lists, the job takes the largest that fits. The smallest is always
    // tried, so the larger ones must not use up all the alternatives.
    int64_t cluster_nodes = (int64_t)request_builder_cluster(builder)->nodes.count;
    for (size_t index = job->node_counts.count; index-- > 0;) {
        int64_t nodes = job->node_counts.items[index];
        bool is_worth_trying =
            nodes <= cluster_nodes && builder->alternatives.count < MAX_ALTERNATIVES / 2;
        if (index > 0 && !is_worth_trying)
            continue;

        sized_job.min_nodes = nodes;
        sized_job.max_nodes = nodes;
        add_sized(&in, *base);
    }
}
