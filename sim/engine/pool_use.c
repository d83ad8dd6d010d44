#include "sim/engine/pool_use.h"

// What is held of a pool since its last change.
struct pool_level {
    int64_t since;
    int64_t cpus;
    double memory;
    double gpus; // physical ones, as `allocated` in struct gpu_levels
};

struct pool_use {
    const struct sim_config *config;
    const struct contention *contention;

    // By pool.
    struct pool_level *levels;
    struct pool_usage *totals;
};

struct pool_use *pool_use_create(const struct sim_config *config, struct schedule *schedule,
                                 const struct contention *contention)
{
    size_t count = config->cluster->pools.count;
    if (count < 2)
        return NULL;

    struct pool_use use = {
        .config = config,
        .contention = contention,
        .levels = arena_zeroed(&schedule->arena, count, sizeof *use.levels),
        .totals = arena_zeroed(&schedule->arena, count, sizeof *use.totals),
    };
    schedule->usage.by_pool = use.totals;
    return arena_copy(&schedule->arena, &use, sizeof use);
}

static inline void bring_up_to_date(struct pool_use *use, size_t pool, int64_t now)
{
    struct pool_level *level = &use->levels[pool];
    if (level->since == now)
        return;

    struct pool_usage *usage = &use->totals[pool];
    double span = (double)sim_config_measured_time(use->config, level->since, now);
    usage->cpus += (double)level->cpus * span;
    usage->memory += level->memory * span;
    usage->gpus += level->gpus * span;
    level->since = now;
}

static inline void change_levels(struct pool_use *use, const struct start *start, int64_t now,
                                 int64_t sign)
{
    const struct node *nodes = use->config->cluster->nodes.items;
    for (size_t index = 0; index < start->node_alloc_count; index++) {
        const struct node_alloc *alloc = &start->node_allocs[index];
        uint32_t pool = nodes[alloc->node].pool;
        bring_up_to_date(use, pool, now);

        int64_t gpus = 0;
        for (size_t device = 0; device < alloc->device_count; device++)
            gpus += alloc->devices[device].amount;

        struct pool_level *level = &use->levels[pool];
        level->cpus += sign * alloc->cpus;
        level->memory += (double)(sign * alloc->memory);
        if (use->contention)
            level->gpus = contention_allocated_in(use->contention, pool);
        else
            level->gpus += (double)(sign * gpus);
    }
}

void pool_use_join(struct pool_use *use, const struct start *start, int64_t now)
{
    change_levels(use, start, now, 1);
}

void pool_use_leave(struct pool_use *use, const struct start *start, int64_t now)
{
    change_levels(use, start, now, -1);
}

void pool_use_settle(struct pool_use *use, int64_t now)
{
    for (size_t pool = 0; pool < use->config->cluster->pools.count; pool++)
        bring_up_to_date(use, pool, now);
}
