// The rule `ray`: Ray's autoscaler. ray_round.h chooses the nodes. They are queued, and launched
// no faster than Ray would ask its provider for them.
#include "base/util/memory.h"
#include "scheduler/scaling/last_resort.h"
#include "scheduler/scaling/ray_view.h"
#include "scheduler/scaling/survey.h"

// Of all types together. Each request is taken to be answered before the next round.
enum { MAX_UNANSWERED_LAUNCHES = 10 };

struct ray_autoscaler {
    struct last_resort last_resort;
    int64_t *queued;         // by pool: its nodes that are chosen, and yet to be launched
    number_list queue_order; // the pools that have such nodes, by since when

    // Scratch.
    struct queue_walk walk;
    demand_list demands;
    struct ray_view view;
};

// When the pool's next idle node will have been idle for more than its timeout; or NEVER. It counts
// only times after `after`.
static int64_t next_timeout(const struct scaling_pool *pool, int64_t after)
{
    if (pool->launched <= pool->spec->autoscale.min || pool->idle_timeout == NEVER)
        return NEVER;

    int64_t next = NEVER;
    for (size_t position = 0; position < pool->idle.entries.count; position++) {
        int64_t timeout = pool->idle.entries.items[position].key + pool->idle_timeout + 1;
        if (timeout <= after)
            continue;

        next = min_i64(next, timeout);
        if (position == 0)
            break; // the heap's first entry is its earliest
    }
    return next;
}

static int64_t next_timeout_in_any_pool(const struct autoscaler *autoscaler, int64_t after)
{
    int64_t next = NEVER;
    for (size_t index = 0; index < autoscaler->pools.count; index++)
        next = min_i64(next, next_timeout(&autoscaler->pools.items[index], after));
    return next;
}

// Launching.

static void queue_launches(struct ray_autoscaler *ray, const struct ray_outcome *outcome)
{
    for (uint32_t pool = 0; pool < ray->view.round.type_count; pool++) {
        if (outcome->launches[pool] > 0 && ray->queued[pool] == 0)
            array_push(&ray->queue_order, pool);
        ray->queued[pool] += outcome->launches[pool];
    }
}

// Nodes that are booting are not subtracted.
static int64_t launches_per_round(const struct autoscaler *autoscaler,
                                  const struct scaling_pool *pool)
{
    wide_int running = max_i64(pool->launched - pool->booting, 1);
    wide_int millionths = running * autoscaler->scheduler->policy.scaling.upscaling_speed;
    if (millionths > MAX_UNANSWERED_LAUNCHES * MILLION)
        return MAX_UNANSWERED_LAUNCHES;
    return max_i64(((int64_t)millionths + MILLION - 1) / MILLION, 1);
}

// An outage, or another pool's minimum, may have taken the place of a queued node.
static void launch_one(struct ray_autoscaler *ray, struct autoscaler *autoscaler,
                       const struct scaling_pool *pool)
{
    ray->queued[pool->spec->number]--;
    uint32_t node = autoscaler_next_absent(autoscaler, pool, 0);
    if (node != NO_INDEX && autoscaler_room(autoscaler, pool) > 0)
        autoscaler_launch(autoscaler, node);
}

static void launch_queued_nodes(struct ray_autoscaler *ray, struct autoscaler *autoscaler)
{
    int64_t allowed = MAX_UNANSWERED_LAUNCHES;
    size_t kept = 0;
    for (size_t index = 0; index < ray->queue_order.count; index++) {
        uint32_t number = ray->queue_order.items[index];
        const struct scaling_pool *pool = autoscaler->by_pool[number];
        int64_t count = min_i64(ray->queued[number], launches_per_round(autoscaler, pool));
        for (; count > 0 && allowed > 0; count--, allowed--)
            launch_one(ray, autoscaler, pool);

        if (ray->queued[number] > 0)
            ray->queue_order.items[kept++] = number;
    }

    // The next round sees these nodes as starting, and may then place the requests differently.
    if (ray->queue_order.count > 0)
        autoscaler_ask_for_round(autoscaler, autoscaler->now);
    ray->queue_order.count = kept;
}

// The rule.

// A cluster is above its maximum only if it began so. Its busy nodes are then left alone.
static void remove_idle_nodes(const struct ray_view *view, struct autoscaler *autoscaler,
                              const struct ray_outcome *outcome)
{
    for (size_t index = 0; index < view->running.count; index++) {
        uint32_t node = view->running.items[index];
        const struct scaling_pool *pool = autoscaler_pool_of(autoscaler, node);
        if (outcome->removals[index] == RAY_STAYS ||
            autoscaler_idle_since(autoscaler, node) == NEVER)
            continue;

        // Ray counts queued nodes towards a minimum, but here that holds at every instant.
        if (pool->launched > pool->spec->autoscale.min)
            autoscaler_remove(autoscaler, node);
    }
}

// Returns whether the last resort has taken over.
static bool choose_nodes(struct ray_autoscaler *ray, struct autoscaler *autoscaler)
{
    bool has_timeouts = next_timeout_in_any_pool(autoscaler, INT64_MIN) <= autoscaler->now;
    bool runs_jobs = autoscaler->scheduler->running.count > 0;
    if (!has_timeouts && runs_jobs && !survey_some_pool_has_room(autoscaler))
        return false;

    demand_list_all(autoscaler, &ray->walk, &ray->demands);
    if (!has_timeouts && ray->demands.count == 0)
        return false;

    ray_view_update(&ray->view, autoscaler, &ray->demands, ray->queued);
    struct ray_outcome outcome = ray_decide(&ray->view.round, &ray->view.arena);
    queue_launches(ray, &outcome);

    // A job that real Ray would leave waiting is left so here too.
    bool may_be_our_mistake = ray->demands.count > 0 && !ray->view.is_complete;
    if (may_be_our_mistake && ray->queue_order.count == 0 &&
        last_resort_takes_over(&ray->last_resort, autoscaler, ray->demands.items[0]))
        return true;

    remove_idle_nodes(&ray->view, autoscaler, &outcome);
    return false;
}

static void make_round(struct autoscaler *autoscaler, void *state)
{
    struct ray_autoscaler *ray = state;
    if (last_resort_goes_on(&ray->last_resort, autoscaler) || choose_nodes(ray, autoscaler))
        return;

    launch_queued_nodes(ray, autoscaler);

    // A node that is past its timeout is wanted, and stays so until something changes.
    autoscaler_ask_for_round(autoscaler, next_timeout_in_any_pool(autoscaler, autoscaler->now));
}

static void *create(struct autoscaler *autoscaler)
{
    struct ray_autoscaler *ray = memory_zeroed(1, sizeof *ray);
    ray->queued = memory_zeroed(autoscaler->cluster->pools.count, sizeof *ray->queued);
    return ray;
}

static void destroy(void *state)
{
    struct ray_autoscaler *ray = state;
    last_resort_free(&ray->last_resort);
    free(ray->queued);
    array_free(&ray->queue_order);
    queue_walk_free(&ray->walk);
    array_free(&ray->demands);
    ray_view_free(&ray->view);
    free(ray);
}

static int64_t round_interval(const struct policy *policy)
{
    return policy->scaling.ray_interval;
}

const struct autoscaler_rule AUTOSCALER_RAY = {
    .round = make_round,
    .create = create,
    .destroy = destroy,
    .note_job = last_resort_note_job,
    .change_scheduler = last_resort_change_scheduler,
    .interval = round_interval,
    .idle_timeout = 5 * MINUTE,
    .keys = {"upscaling_speed"},
};
