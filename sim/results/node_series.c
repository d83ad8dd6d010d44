#include "sim/results/node_series.h"

#include "base/io/csv_write.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/sort.h"
#include "workloads/traces/workload_write.h"

// What a node gains at some time; or loses, if it is negative.
struct node_step {
    int64_t time;
    uint32_t node;
    int8_t instances;
    int8_t boots;
    int8_t allocations;
};

typedef ARRAY(struct node_step) node_steps;

// The files end with the last job, or with a stated period if that is later.
static int64_t last_time(const struct replication *run)
{
    return max_i64(run->schedule.makespan, sim_config_measured_end(&run->config, &run->schedule));
}

// Adds the step, and its opposite at `end`.
static void add_span(node_steps *steps, struct node_step step, int64_t end)
{
    if (end == step.time)
        return;

    array_push(steps, step);
    array_push(steps, (struct node_step){.time = end,
                                         .node = step.node,
                                         .instances = (int8_t)-step.instances,
                                         .boots = (int8_t)-step.boots,
                                         .allocations = (int8_t)-step.allocations});
}

static void add_instances(node_steps *steps, const struct schedule *schedule)
{
    for (size_t index = 0; index < schedule->instances.count; index++) {
        const struct instance *each = &schedule->instances.items[index];
        add_span(steps, (struct node_step){each->launched, .node = each->node, .instances = 1},
                 each->removed);
        add_span(steps, (struct node_step){each->launched, .node = each->node, .boots = 1},
                 min_i64(each->up, each->removed));
    }
}

static void add_allocations(node_steps *steps, const struct replication *run)
{
    const struct history *history = &run->schedule.history;
    for (size_t index = 0; index < history->attempt_nodes.count; index++) {
        const struct attempt_node *alloc = &history->attempt_nodes.items[index];
        const struct attempt *attempt = &history->attempts.items[alloc->attempt];
        if (cluster_pool_of(run->config.cluster, alloc->node)->autoscale.is_on)
            add_span(steps,
                     (struct node_step){attempt->start, .node = alloc->node, .allocations = 1},
                     attempt->end);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const struct node_step *one = left;
    const struct node_step *other = right;
    if (one->time != other->time)
        return compare_i64(one->time, other->time);
    return compare_i64(one->node, other->node);
}

// Steps of one node and one time add up alike in any order.
static void sort_steps(node_steps *steps)
{
    array_sort(steps, compare_steps);
}

static void put_time_until(FILE *file, int64_t time, int64_t last)
{
    write_time(time <= last ? time : NEVER, file, ',');
}

static void write_instance(const struct replication *run, const struct instance *instance,
                           FILE *file)
{
    static const char *const REMOVAL_NAMES[REMOVALS] = {
        [REMOVAL_NONE] = "",     [REMOVAL_IDLE] = "idle",       [REMOVAL_DRAINED] = "drained",
        [REMOVAL_SPOT] = "spot", [REMOVAL_FAILURE] = "failure",
    };
    const struct cluster *cluster = run->config.cluster;
    const struct pool *pool = cluster_pool_of(cluster, instance->node);
    int64_t last = last_time(run);

    csv_put_text(file, cluster->nodes.items[instance->node].name, ',');
    csv_put_text(file, pool->name, ',');
    put_time_until(file, instance->launched, last);
    put_time_until(file, instance->up, last);
    put_time_until(file, instance->noticed, last);
    put_time_until(file, instance->removed, last);
    csv_put_plain(file, REMOVAL_NAMES[instance->removed <= last ? instance->removal : REMOVAL_NONE],
                  ',');

    int64_t end = min_i64(instance->removed, sim_config_measured_end(&run->config, &run->schedule));
    int64_t paid = sim_config_measured_time(&run->config, instance->launched, end);
    write_time(paid, file, ',');
    csv_put_plain(file, phrase_of("%.4f", (double)paid / HOUR * pool_hourly_price(pool)).text,
                  '\n');
}

void node_series_write_instances(const struct replication *run, FILE *file)
{
    fputs("node,pool,launched,up,noticed,removed,removal,paid,cost\n", file);
    for (size_t index = 0; index < run->schedule.instances.count; index++)
        if (run->schedule.instances.items[index].launched <= last_time(run))
            write_instance(run, &run->schedule.instances.items[index], file);
}

struct pool_count {
    int64_t nodes;
    int64_t booting;
    int64_t busy;
};

// The pools that scale, by name.
struct pool_series {
    struct intern names;
    uint32_t *name_of; // by part
    struct pool_count *counts;
    struct pool_count *written; // as the file has them so far
    int64_t *allocations;       // by node
};

static void apply_step(struct pool_series *series, const struct pool *part, struct node_step step)
{
    struct pool_count *count = &series->counts[series->name_of[part->number]];
    int64_t *allocations = &series->allocations[step.node];
    count->nodes += step.instances;
    count->booting += step.boots;
    count->busy -= *allocations != 0;
    *allocations += step.allocations;
    count->busy += *allocations != 0;
}

static void write_if_changed(struct pool_series *series, const struct pool *part, int64_t time,
                             FILE *file)
{
    uint32_t pool = series->name_of[part->number];
    struct pool_count count = series->counts[pool];
    struct pool_count *old = &series->written[pool];
    if (count.nodes == old->nodes && count.booting == old->booting && count.busy == old->busy)
        return;
    *old = count;

    write_time(time, file, ',');
    csv_put_text(file, part->name, ',');
    csv_put_plain(file, exact_count(count.booting).text, ',');
    csv_put_plain(file, exact_count(count.busy).text, ',');
    csv_put_plain(file, exact_count(count.nodes - count.booting - count.busy).text, '\n');
}

static void write_steps(struct pool_series *series, const struct replication *run,
                        const node_steps *steps, FILE *file)
{
    const struct cluster *cluster = run->config.cluster;
    size_t first = 0;
    while (first < steps->count && steps->items[first].time <= last_time(run)) {
        int64_t time = steps->items[first].time;
        size_t end = first;
        for (; end < steps->count && steps->items[end].time == time; end++)
            apply_step(series, cluster_pool_of(cluster, steps->items[end].node), steps->items[end]);
        for (; first < end; first++)
            write_if_changed(series, cluster_pool_of(cluster, steps->items[first].node), time,
                             file);
    }
}

void node_series_write_pools(const struct replication *run, FILE *file)
{
    const struct cluster *cluster = run->config.cluster;
    struct arena arena = {0};
    struct pool_series series = {
        .name_of = arena_zeroed(&arena, cluster->pools.count, sizeof *series.name_of),
        .counts = arena_zeroed(&arena, cluster->pools.count, sizeof *series.counts),
        .written = arena_zeroed(&arena, cluster->pools.count, sizeof *series.written),
        .allocations = arena_zeroed(&arena, cluster->nodes.count, sizeof *series.allocations),
    };
    for (size_t part = 0; part < cluster->pools.count; part++)
        series.name_of[part] = intern_add_text(&series.names, cluster->pools.items[part].name);

    node_steps steps = {0};
    add_instances(&steps, &run->schedule);
    add_allocations(&steps, run);
    sort_steps(&steps);

    fputs("time,pool,booting,busy,idle\n", file);
    write_steps(&series, run, &steps, file);
    array_free(&steps);
    intern_free(&series.names);
    arena_free(&arena);
}

struct capacity_series {
    const struct cluster *cluster;
    node_steps steps;
    size_t next_step;
    struct capacity capacity;
};

static void add_nodes(struct capacity *capacity, const struct pool *pool, int64_t nodes)
{
    capacity->cpus += nodes * pool->cpus;
    capacity->gpus += nodes * pool->gpus * WHOLE;
    if (pool->memory != MEMORY_UNLIMITED)
        capacity->memory += (double)nodes * (double)pool->memory;
}

struct capacity_series *capacity_series_create(const struct replication *run)
{
    struct capacity_series *series = memory_zeroed(1, sizeof *series);
    series->cluster = run->config.cluster;
    add_instances(&series->steps, &run->schedule);
    sort_steps(&series->steps);

    for (size_t index = 0; index < series->cluster->pools.count; index++) {
        const struct pool *pool = &series->cluster->pools.items[index];
        if (!pool->autoscale.is_on)
            add_nodes(&series->capacity, pool, pool->nodes);
    }
    return series;
}

void capacity_series_destroy(struct capacity_series *series)
{
    if (!series)
        return;
    array_free(&series->steps);
    free(series);
}

struct capacity capacity_series_at(struct capacity_series *series, int64_t time)
{
    for (; series->next_step < series->steps.count; series->next_step++) {
        struct node_step step = series->steps.items[series->next_step];
        if (step.time > time)
            break;
        add_nodes(&series->capacity, cluster_pool_of(series->cluster, step.node), step.instances);
    }
    return series->capacity;
}
