#include "sim/results/node_supply.h"

#include <math.h>

#include "base/util/memory.h"
#include "base/util/sort.h"
#include "sim/engine/instance_use.h"

// How much of the time from `from` to `to` is measured. Either may lie after the end of the run.
static int64_t measured(const struct replication *run, int64_t from, int64_t to)
{
    int64_t end = sim_config_measured_end(&run->config, &run->schedule);
    return sim_config_measured_time(&run->config, from, min_i64(to, end));
}

static bool is_measured(const struct replication *run, int64_t time)
{
    return time >= run->config.warmup &&
           time <= sim_config_measured_end(&run->config, &run->schedule);
}

int64_t node_supply_time(const struct replication *run)
{
    return measured(run, 0, NEVER);
}

// Whether the part's nodes are those of the schedule's instances.
static bool has_instances(const struct replication *run, const struct pool *part)
{
    return part->autoscale.is_on && run->schedule.usage.of_instances && node_supply_time(run) > 0;
}

static struct node_supply supply_without_instances(const struct replication *run,
                                                   const struct pool *part)
{
    struct node_supply supply = {.min_nodes = part->nodes, .max_nodes = part->nodes};
    if (part->autoscale.is_on)
        supply.min_nodes = part->autoscale.min;
    if (!has_instances(run, part))
        supply.mean_nodes = part->nodes;

    const struct instance_usage *usage = run->schedule.usage.of_instances;
    if (usage) {
        supply.busy = usage->by_pool[part->number].busy;
        supply.nearly_empty = usage->by_pool[part->number].nearly_empty;
    }
    return supply;
}

// `paid` gains the time for which the instance is paid.
static void add_instance(struct node_supply *supply, wide_int *paid, const struct replication *run,
                         const struct instance *instance)
{
    *paid += measured(run, instance->launched, instance->removed);
    supply->booting +=
        (double)measured(run, instance->launched, min_i64(instance->up, instance->removed));
    if (!instance->is_initial && is_measured(run, instance->launched))
        supply->launches++;
    if (instance->removal == REMOVAL_SPOT && is_measured(run, instance->removed))
        supply->spot_losses++;
}

struct node_supply *node_supply_by_part(const struct replication *run)
{
    const struct cluster *cluster = run->config.cluster;
    struct node_supply *supplies = memory_zeroed(cluster->pools.count, sizeof *supplies);
    wide_int *paid = memory_zeroed(cluster->pools.count, sizeof *paid);
    for (size_t part = 0; part < cluster->pools.count; part++)
        supplies[part] = supply_without_instances(run, &cluster->pools.items[part]);

    for (size_t index = 0; index < run->schedule.instances.count; index++) {
        const struct instance *instance = &run->schedule.instances.items[index];
        uint32_t part = cluster->nodes.items[instance->node].pool;
        add_instance(&supplies[part], &paid[part], run, instance);
    }

    for (size_t part = 0; part < cluster->pools.count; part++)
        supplies[part].mean_nodes += ratio((double)paid[part], (double)node_supply_time(run));
    free(paid);
    return supplies;
}

static void add_capacity(struct mean_capacity *capacity, const struct pool *part, double nodes)
{
    capacity->cpus += nodes * (double)part->cpus;
    capacity->gpus += nodes * part->gpus * WHOLE;
    capacity->bookable += nodes * (double)pool_bookable(part);
    if (part->memory != MEMORY_UNLIMITED)
        capacity->memory += nodes * (double)part->memory;
}

struct mean_capacity node_supply_capacity(const struct replication *run, int64_t from, int64_t to)
{
    const struct cluster *cluster = run->config.cluster;
    to = min_i64(to, sim_config_measured_end(&run->config, &run->schedule));
    bool follows_instances = run->schedule.usage.of_instances && from < to;

    wide_int *paid = memory_zeroed(cluster->pools.count, sizeof *paid);
    for (size_t index = 0; index < run->schedule.instances.count; index++) {
        const struct instance *instance = &run->schedule.instances.items[index];
        int64_t span = min_i64(instance->removed, to) - max_i64(instance->launched, from);
        paid[cluster->nodes.items[instance->node].pool] += max_i64(span, 0);
    }

    struct mean_capacity capacity = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (part->autoscale.is_on && follows_instances)
            add_capacity(&capacity, part, (double)paid[index] / (double)(to - from));
        else
            add_capacity(&capacity, part, part->nodes);
    }
    free(paid);
    return capacity;
}

struct size_change {
    int64_t time;
    uint32_t group;
    int32_t nodes;
};

typedef ARRAY(struct size_change) size_changes;

static int compare_changes(const void *left, const void *right)
{
    const struct size_change *one = left;
    const struct size_change *other = right;
    return compare_i64(one->time, other->time);
}

// In order of time. The order within an instant does not matter. The caller frees the list.
static size_changes list_changes(const struct replication *run, const uint32_t *group_of)
{
    size_changes changes = {0};
    for (size_t index = 0; index < run->schedule.instances.count; index++) {
        const struct instance *instance = &run->schedule.instances.items[index];
        uint32_t group = group_of[run->config.cluster->nodes.items[instance->node].pool];
        if (group == NO_INDEX)
            continue;

        array_push(&changes, (struct size_change){instance->launched, .group = group, .nodes = 1});
        array_push(&changes, (struct size_change){instance->removed, .group = group, .nodes = -1});
    }
    array_sort(&changes, compare_changes);
    return changes;
}

struct group_level {
    double nodes;
    int64_t since;
};

static void bring_up_to_date(struct group_size *group, struct group_level *level,
                             const struct replication *run, int64_t now)
{
    int64_t span = measured(run, level->since, now);
    if (span > 0)
        group->peak_nodes = fmax(group->peak_nodes, level->nodes);
    if (level->nodes >= group->max_nodes)
        group->time_at_max += (double)span;
    level->since = now;
}

void node_supply_find_peaks(const struct replication *run, const uint32_t *group_of,
                            struct group_size *groups, size_t group_count)
{
    const struct cluster *cluster = run->config.cluster;
    struct group_level *levels = memory_zeroed(group_count, sizeof *levels);
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        if (group_of[index] == NO_INDEX || has_instances(run, part))
            continue;
        levels[group_of[index]].nodes += part->nodes;
        groups[group_of[index]].peak_nodes += part->nodes;
    }

    size_changes changes = list_changes(run, group_of);
    for (size_t index = 0; index < changes.count; index++) {
        struct size_change change = changes.items[index];
        bring_up_to_date(&groups[change.group], &levels[change.group], run, change.time);
        levels[change.group].nodes += change.nodes;
    }
    for (size_t group = 0; group < group_count; group++)
        bring_up_to_date(&groups[group], &levels[group], run, NEVER);

    array_free(&changes);
    free(levels);
}
