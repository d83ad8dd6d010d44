#include "sim/audit/range_checks.h"

#include "base/util/memory.h"
#include "sim/audit/reference.h"

struct range_audit {
    struct auditor *auditor;
    int64_t max_delay;
};

struct size_event {
    int64_t time;
    const struct instance *instance;
    int change;
};

struct pool_watch {
    int64_t nodes;
    int64_t short_since; // when it fell below its `min`; or NEVER
    uint32_t node;       // to name in a finding
};

// At one instant, removals come first.
static int compare_size_events(const void *left, const void *right)
{
    const struct size_event *one = left;
    const struct size_event *other = right;
    if (one->time != other->time)
        return compare_i64(one->time, other->time);
    if (one->change != other->change)
        return compare_i64(one->change, other->change);
    return compare_i64(one->instance - other->instance, 0);
}

// Whether something may keep the autoscaler from launching a node that the pool's `min` needs.
static bool may_stay_short(const struct cluster *cluster, const struct pool *pool)
{
    return pool->outage_count > 0 || cluster->node_event_count > 0;
}

static void check_shortfall(const struct range_audit *state, const struct pool_watch *watch,
                            int64_t now)
{
    struct auditor *auditor = state->auditor;
    if (watch->short_since == NEVER || now - watch->short_since <= state->max_delay)
        return;
    if (!may_stay_short(auditor->config->cluster, auditor_pool(auditor, watch->node)))
        auditor_report_node(auditor, watch->node, watch->short_since, AUDIT_UNDER_MIN_NODES);
}

static void apply_size_event(const struct range_audit *state, struct pool_watch *watches,
                             struct size_event event)
{
    const struct pool *pool = auditor_pool(state->auditor, event.instance->node);
    struct pool_watch *watch = &watches[pool->number];
    watch->nodes += event.change;

    if (watch->nodes >= pool->autoscale.min) {
        check_shortfall(state, watch, event.time);
        watch->short_since = NEVER;
    } else if (watch->short_since == NEVER) {
        watch->short_since = event.time;
        watch->node = event.instance->node;
    }
}

// The pool may be short for a moment if the round also launches a node, so this is for after all
// the events of the removal's instant.
static void check_removal_keeps_min(const struct range_audit *state,
                                    const struct pool_watch *watches, struct size_event event)
{
    const struct instance *instance = event.instance;
    const struct pool *pool = auditor_pool(state->auditor, instance->node);
    if (event.change < 0 && audit_is_autoscalers_removal(instance) &&
        watches[pool->number].nodes < pool->autoscale.min)
        auditor_report_node(state->auditor, instance->node, event.time, AUDIT_UNDER_MIN_NODES);
}

static void follow_sizes(const struct range_audit *state, struct pool_watch *watches,
                         const struct size_event *events, size_t count)
{
    int64_t most = state->auditor->config->cluster->max_scaled_nodes;
    int64_t all_nodes = 0;
    for (size_t first = 0, end = 0; first < count && events[first].time != NEVER;) {
        for (; end < count && events[end].time == events[first].time; end++) {
            apply_size_event(state, watches, events[end]);
            all_nodes += events[end].change;
        }

        struct size_event last = events[end - 1];
        if (most > 0 && all_nodes > most && last.change > 0 && !last.instance->is_initial)
            auditor_report_node(state->auditor, last.instance->node, last.time,
                                AUDIT_OVER_MAX_NODES);
        for (; first < end; first++)
            check_removal_keeps_min(state, watches, events[first]);
    }
}

void audit_ranges(struct auditor *auditor, int64_t max_delay)
{
    struct range_audit state = {.auditor = auditor, .max_delay = max_delay};
    size_t count = auditor->schedule->instances.count;
    const struct cluster *cluster = auditor->config->cluster;
    struct pool_watch *watches = memory_zeroed(cluster->pools.count, sizeof *watches);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        watches[pool].short_since = NEVER;
    for (uint32_t node = 0; node < cluster->nodes.count; node++)
        if (auditor_pool(auditor, node)->autoscale.min > 0)
            watches[cluster->nodes.items[node].pool] = (struct pool_watch){.node = node};

    struct size_event *events = memory_zeroed(2 * count, sizeof *events);
    for (size_t index = 0; index < count; index++) {
        const struct instance *instance = &auditor->schedule->instances.items[index];
        events[2 * index] = (struct size_event){instance->launched, instance, .change = 1};
        events[2 * index + 1] = (struct size_event){instance->removed, instance, .change = -1};
    }
    qsort(events, 2 * count, sizeof *events, compare_size_events);

    follow_sizes(&state, watches, events, 2 * count);
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        check_shortfall(&state, &watches[pool], auditor->schedule->makespan);
    free(events);
    free(watches);
}

bool audit_may_exceed_scaled_nodes(const struct auditor *auditor, const struct request *request)
{
    const struct cluster *cluster = auditor->config->cluster;
    if (cluster->max_scaled_nodes == 0)
        return false;

    // The nodes that a pool never gives up may be of no use to the job.
    int64_t room = cluster->max_scaled_nodes;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        room -= pool->autoscale.idle == NEVER ? pool->nodes : pool->autoscale.min;
    }

    for (const struct request *part = request; part; part = request_ext(part)->alternative)
        if (reference_is_bundled(part) || part->tasks > room)
            return true;
    return false;
}
