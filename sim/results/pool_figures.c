// A slurm.conf can give one named pool several parts. Their amounts are added up by name.
#include "sim/results/pool_figures.h"

#include "base/util/memory.h"

// The nodes that a part of a pool had in the measured time. All that a pool offers and costs
// follows from this, so it is the one place that takes a pool's size to be fixed.
struct node_supply {
    double mean_nodes;
    double peak_nodes;
    double launches;
};

static struct node_supply node_supply_of(const struct pool *part)
{
    return (struct node_supply){.mean_nodes = part->nodes, .peak_nodes = part->nodes};
}

struct pool_totals {
    struct node_supply nodes;
    double price_per_hour;
    struct pool_usage capacity; // at the mean number of nodes, and not multiplied by a time
    struct pool_usage used;
    double waiting;
};

static struct pool_usage usage_of_part(const struct usage *usage, const struct pool *part)
{
    if (usage->by_pool)
        return usage->by_pool[part->number];
    return (struct pool_usage){
        .cpus = (double)usage->cpus, .memory = usage->memory, .gpus = usage->allocated};
}

static void add_part(struct pool_totals *totals, const struct pool *part, const struct usage *usage)
{
    struct node_supply nodes = node_supply_of(part);
    totals->nodes.mean_nodes += nodes.mean_nodes;
    totals->nodes.peak_nodes += nodes.peak_nodes;
    totals->nodes.launches += nodes.launches;
    totals->price_per_hour += nodes.mean_nodes * pool_hourly_price(part);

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

static json_t *figures_of_pool(const struct pool_totals *totals, double time, size_t measured_jobs)
{
    json_t *figures = json_object();
    json_t *utilization = json_put(figures, "utilization", json_object());
    json_put_number(utilization, "cpu", ratio(totals->used.cpus, totals->capacity.cpus * time));
    json_put_number(utilization, "memory",
                    ratio(totals->used.memory, totals->capacity.memory * time));
    json_put_number(utilization, "gpu", ratio(totals->used.gpus, totals->capacity.gpus * time));

    json_t *gpu_hours = json_put(figures, "gpu_hours", json_object());
    json_put_number(gpu_hours, "capacity", totals->capacity.gpus * time / (WHOLE * HOUR));
    json_put_number(gpu_hours, "allocated", totals->used.gpus / (WHOLE * HOUR));

    json_put_number(figures, "cost", totals->price_per_hour * time / HOUR);
    json_put_number(figures, "node_hours", totals->nodes.mean_nodes * time / HOUR);
    json_put_number(figures, "peak_nodes", totals->nodes.peak_nodes);
    json_put_number(figures, "launches", totals->nodes.launches);
    json_put_number(figures, "wait_caused", ratio(totals->waiting, (double)measured_jobs) / SECOND);
    return figures;
}

void pool_figures_add(json_t *figures, const struct replication *run, size_t measured_jobs)
{
    const struct cluster *cluster = run->config.cluster;
    struct pool_totals *totals = memory_zeroed(cluster->pools.count, sizeof *totals);
    struct intern names = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        add_part(&totals[intern_add_text(&names, part->name)], part, &run->schedule.usage);
    }

    int64_t end = sim_config_measured_end(&run->config, &run->schedule);
    double time = (double)sim_config_measured_time(&run->config, 0, end);
    double price_per_hour = 0;
    json_t *pools = json_object();
    for (size_t index = 0; index < intern_count(&names); index++) {
        price_per_hour += totals[index].price_per_hour;
        json_put(pools, intern_at(&names, index),
                 figures_of_pool(&totals[index], time, measured_jobs));
    }

    json_put_number(figures, "cost", price_per_hour * time / HOUR);
    json_put_number(figures, "cost_per_hour", price_per_hour);
    json_put(figures, "pools", pools);
    intern_free(&names);
    free(totals);
}
