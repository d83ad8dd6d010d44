// A slurm.conf can give one named pool several parts. Their amounts are added up by name.
#include "sim/results/pool_figures.h"

#include <math.h>

#include "base/util/memory.h"
#include "sim/results/kept_alive.h"
#include "sim/results/node_supply.h"

// A sum over some parts. Times are microseconds of one node.
struct pool_totals {
    struct node_supply nodes;
    double idle;

    double price_per_hour;
    double idle_cost;
    double nearly_empty_cost;

    struct pool_usage capacity; // at the mean number of nodes, and not multiplied by a time
    struct pool_usage used;
    double waiting;
};

// What the figures of all pools are made from.
struct pool_source {
    const struct replication *run;
    const struct node_supply *supplies; // by part
    double time;                        // the measured time
    size_t measured_jobs;
};

static struct pool_usage usage_of_part(const struct usage *usage, const struct pool *part)
{
    if (usage->by_pool)
        return usage->by_pool[part->number];
    return (struct pool_usage){
        .cpus = (double)usage->cpus, .memory = usage->memory, .gpus = usage->allocated};
}

static void add_nodes(struct pool_totals *totals, const struct pool *part, struct node_supply nodes,
                      double time)
{
    totals->nodes.min_nodes += nodes.min_nodes;
    totals->nodes.max_nodes += nodes.max_nodes;
    totals->nodes.mean_nodes += nodes.mean_nodes;
    totals->nodes.launches += nodes.launches;
    totals->nodes.spot_losses += nodes.spot_losses;
    totals->nodes.booting += nodes.booting;
    totals->nodes.busy += nodes.busy;
    totals->nodes.nearly_empty += nodes.nearly_empty;

    // Rounding to microseconds leaves no idle time where there was none.
    double idle = fmax(round(nodes.mean_nodes * time) - nodes.booting - nodes.busy, 0);
    double price = pool_hourly_price(part);
    totals->idle += idle;
    totals->price_per_hour += nodes.mean_nodes * price;
    totals->idle_cost += idle / HOUR * price;
    totals->nearly_empty_cost += nodes.nearly_empty / HOUR * price;
}

static void add_part(struct pool_totals *totals, const struct pool *part,
                     const struct pool_source *source)
{
    struct node_supply nodes = source->supplies[part->number];
    add_nodes(totals, part, nodes, source->time);

    const struct usage *usage = &source->run->schedule.usage;
    struct pool_usage used = usage_of_part(usage, part);
    totals->capacity.cpus += nodes.mean_nodes * (double)part->cpus;
    totals->used.cpus += used.cpus;
    totals->capacity.gpus += nodes.mean_nodes * part->gpus * WHOLE;
    totals->used.gpus += used.gpus;
    if (part->memory != MEMORY_UNLIMITED) {
        totals->capacity.memory += nodes.mean_nodes * (double)part->memory;
        totals->used.memory += used.memory;
    }

    if (usage->waiting_by_pool)
        totals->waiting += usage->waiting_by_pool[part->number];
}

static void put_bill(json_t *figures, const struct pool_totals *totals, struct group_size size,
                     double time)
{
    json_put_number(figures, "cost", totals->price_per_hour * time / HOUR);
    json_put_number(figures, "node_hours", totals->nodes.mean_nodes * time / HOUR);
    json_put_number(figures, "mean_nodes", totals->nodes.mean_nodes);
    json_put_number(figures, "peak_nodes", size.peak_nodes);
    json_put_number(figures, "launches", totals->nodes.launches);
}

// Adds the figures that only a cluster that scales has.
static void put_scaling(json_t *figures, const struct pool_totals *totals, struct group_size size,
                        double time)
{
    json_put_number(figures, "min_nodes", totals->nodes.min_nodes);
    json_put_number(figures, "max_nodes", size.max_nodes);
    json_put_number(figures, "at_max", size.max_nodes > 0 ? ratio(size.time_at_max, time) : 0);
    json_put_number(figures, "spot_losses", totals->nodes.spot_losses);

    json_t *paid = json_put(figures, "paid_hours", json_object());
    json_put_number(paid, "booting", totals->nodes.booting / HOUR);
    json_put_number(paid, "busy", totals->nodes.busy / HOUR);
    json_put_number(paid, "idle", totals->idle / HOUR);
    json_put_number(figures, "idle_cost", totals->idle_cost);

    json_t *nearly_empty = json_put(figures, "nearly_empty", json_object());
    json_put_number(nearly_empty, "node_hours", totals->nodes.nearly_empty / HOUR);
    json_put_number(nearly_empty, "cost", totals->nearly_empty_cost);
}

static json_t *figures_of_pool(const struct pool_totals *totals, struct group_size size,
                               const struct pool_source *source)
{
    double time = source->time;
    json_t *figures = json_object();
    json_t *utilization = json_put(figures, "utilization", json_object());
    json_put_number(utilization, "cpu", ratio(totals->used.cpus, totals->capacity.cpus * time));
    json_put_number(utilization, "memory",
                    ratio(totals->used.memory, totals->capacity.memory * time));
    json_put_number(utilization, "gpu", ratio(totals->used.gpus, totals->capacity.gpus * time));

    json_t *gpu_hours = json_put(figures, "gpu_hours", json_object());
    json_put_number(gpu_hours, "capacity", totals->capacity.gpus * time / (WHOLE * HOUR));
    json_put_number(gpu_hours, "allocated", totals->used.gpus / (WHOLE * HOUR));

    put_bill(figures, totals, size, time);
    json_put_number(figures, "wait_caused",
                    ratio(totals->waiting, (double)source->measured_jobs) / SECOND);
    return figures;
}

static void add_pools(json_t *figures, const struct pool_source *source)
{
    const struct cluster *cluster = source->run->config.cluster;
    struct pool_totals *totals = memory_zeroed(cluster->pools.count, sizeof *totals);
    struct group_size *sizes = memory_zeroed(cluster->pools.count, sizeof *sizes);
    uint32_t *name_of = memory_zeroed(cluster->pools.count, sizeof *name_of);
    struct intern names = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        name_of[index] = intern_add_text(&names, part->name);
        add_part(&totals[name_of[index]], part, source);
        sizes[name_of[index]].max_nodes += part->nodes;
    }
    node_supply_find_peaks(source->run, name_of, sizes, intern_count(&names));

    bool scales = cluster_scales(cluster);
    double price_per_hour = 0;
    json_t *pools = json_object();
    for (size_t index = 0; index < intern_count(&names); index++) {
        price_per_hour += totals[index].price_per_hour;
        json_t *pool = figures_of_pool(&totals[index], sizes[index], source);
        if (scales)
            put_scaling(pool, &totals[index], sizes[index], source->time);
        json_put(pools, intern_at(&names, index), pool);
    }

    json_put_number(figures, "cost", price_per_hour * source->time / HOUR);
    json_put_number(figures, "cost_per_hour", price_per_hour);
    json_put(figures, "pools", pools);
    intern_free(&names);
    free(name_of);
    free(sizes);
    free(totals);
}

// It is there even if no pool scales, so that one goal can judge all the points of a study.
static void add_scaling(json_t *figures, const struct pool_source *source)
{
    const struct cluster *cluster = source->run->config.cluster;
    struct pool_totals totals = {0};
    uint32_t *group_of = memory_zeroed(cluster->pools.count, sizeof *group_of);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (part->autoscale.is_on)
            add_part(&totals, part, source);
        else
            group_of[index] = NO_INDEX;
    }

    struct group_size size = {.max_nodes = totals.nodes.max_nodes};
    if (cluster->max_scaled_nodes > 0)
        size.max_nodes = fmin(size.max_nodes, cluster->max_scaled_nodes);
    node_supply_find_peaks(source->run, group_of, &size, 1);
    free(group_of);

    json_t *scaling = json_put(figures, "scaling", json_object());
    put_bill(scaling, &totals, size, source->time);
    put_scaling(scaling, &totals, size, source->time);
    json_put(json_object_get(scaling, "nearly_empty"), "jobs", kept_alive_costliest(source->run));
}

void pool_figures_add(json_t *figures, const struct replication *run, size_t measured_jobs)
{
    struct node_supply *supplies = node_supply_by_part(run);
    struct pool_source source = {.run = run,
                                 .supplies = supplies,
                                 .time = (double)node_supply_time(run),
                                 .measured_jobs = measured_jobs};
    add_pools(figures, &source);
    add_scaling(figures, &source);
    free(supplies);
}
