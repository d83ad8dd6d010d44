#include "sim/engine/instance_use.h"

// A node is nearly empty while its jobs hold at most one part in so many of it.
enum { NEARLY_EMPTY_PARTS = 4 };

struct pool_state {
    int64_t nodes;
    int64_t nearly_empty_nodes;
    int64_t since; // its last change

    // For how long one node would have been kept alive until then, had it been nearly empty all
    // along.
    int64_t kept_alive_each;
};

// What is held of a node since its last change.
struct node_level {
    int64_t since;
    int64_t pool_kept_alive_each; // as of `since`

    int64_t allocations;
    int64_t cpus;
    int64_t gpus;
    double memory;

    // For how long one allocation would have kept the node alive, had it been there all along. A
    // job's own time is what this gains from its start to its end, so no list of jobs is needed.
    int64_t kept_alive_each;
};

struct instance_use {
    const struct sim_config *config;
    struct pool_state *pools;
    struct node_level *levels; // by node
    struct instance_usage totals;
};

struct instance_use *instance_use_create(const struct sim_config *config, struct arena *arena)
{
    const struct cluster *cluster = config->cluster;
    if (!cluster_scales(cluster))
        return NULL;

    size_t jobs = config->workload->jobs.count;
    struct instance_use *use = arena_zeroed(arena, 1, sizeof *use);
    use->config = config;
    use->pools = arena_zeroed(arena, cluster->pools.count, sizeof *use->pools);
    use->levels = arena_zeroed(arena, cluster->nodes.count, sizeof *use->levels);
    use->totals.by_pool = arena_zeroed(arena, cluster->pools.count, sizeof *use->totals.by_pool);
    use->totals.by_job = arena_zeroed(arena, jobs, sizeof *use->totals.by_job);
    return use;
}

const struct instance_usage *instance_use_totals(const struct instance_use *use)
{
    return &use->totals;
}

static struct pool_state *pool_state_at(struct instance_use *use, const struct pool *pool,
                                        int64_t now)
{
    struct pool_state *state = &use->pools[pool->number];
    int64_t span = sim_config_measured_time(use->config, state->since, now);
    int64_t removable = min_i64(state->nodes - pool->autoscale.min, state->nearly_empty_nodes);
    if (removable > 0)
        state->kept_alive_each += (int64_t)((wide_int)span * removable / state->nearly_empty_nodes);

    state->since = now;
    return state;
}

void instance_use_resize(struct instance_use *use, uint32_t node, int change, int64_t now)
{
    const struct pool *pool = cluster_pool_of(use->config->cluster, node);
    pool_state_at(use, pool, now)->nodes += change;
}

static bool is_nearly_empty(const struct node_level *level, const struct pool *pool)
{
    return level->allocations > 0 && level->cpus <= pool->cpus / NEARLY_EMPTY_PARTS &&
           level->gpus <= (int64_t)pool_devices(pool) * WHOLE / NEARLY_EMPTY_PARTS &&
           level->memory <= (double)pool->memory / NEARLY_EMPTY_PARTS;
}

static void bring_up_to_date(struct instance_use *use, struct node_level *level,
                             const struct pool *pool, int64_t now)
{
    struct pool_node_time *time = &use->totals.by_pool[pool->number];
    int64_t pool_kept_alive_each = pool_state_at(use, pool, now)->kept_alive_each;

    if (level->allocations > 0)
        time->busy += (double)sim_config_measured_time(use->config, level->since, now);
    if (is_nearly_empty(level, pool)) {
        int64_t span = pool_kept_alive_each - level->pool_kept_alive_each;
        time->nearly_empty += (double)span;
        level->kept_alive_each += span / level->allocations;
    }

    level->since = now;
    level->pool_kept_alive_each = pool_kept_alive_each;
}

static void change_level(struct node_level *level, const struct node_alloc *alloc, int64_t sign)
{
    level->allocations += sign;
    level->cpus += sign * alloc->cpus;
    level->memory += (double)(sign * alloc->memory);
    for (size_t device = 0; device < alloc->device_count; device++)
        level->gpus += sign * alloc->devices[device].amount;
}

static void change_levels(struct instance_use *use, size_t job, const struct start *start,
                          int64_t now, int64_t sign)
{
    struct kept_alive *kept = &use->totals.by_job[job];
    for (size_t index = 0; index < start->node_alloc_count; index++) {
        const struct node_alloc *alloc = &start->node_allocs[index];
        const struct pool *pool = cluster_pool_of(use->config->cluster, alloc->node);
        struct node_level *level = &use->levels[alloc->node];
        bring_up_to_date(use, level, pool, now);

        struct pool_state *state = &use->pools[pool->number];
        state->nearly_empty_nodes -= is_nearly_empty(level, pool);
        change_level(level, alloc, sign);
        state->nearly_empty_nodes += is_nearly_empty(level, pool);

        int64_t time = -sign * level->kept_alive_each;
        kept->time += time;
        kept->cost += (double)time / HOUR * pool_hourly_price(pool);
    }
}

void instance_use_join(struct instance_use *use, size_t job, const struct start *start, int64_t now)
{
    change_levels(use, job, start, now, 1);
}

void instance_use_leave(struct instance_use *use, size_t job, const struct start *start,
                        int64_t now)
{
    change_levels(use, job, start, now, -1);
}
