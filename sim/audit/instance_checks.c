#include "sim/audit/instance_checks.h"

#include <string.h>

#include "sim/audit/range_checks.h"

// What the auditor knows of the autoscaler's rule.
struct scaling_terms {
    int64_t idle;      // for a pool that states no timeout
    int64_t max_delay; // until it replaces a node that a pool's `min` needs

    // Its timeout may begin while the node still has jobs that could run elsewhere.
    bool drains;
};

struct instance_audit {
    struct auditor *auditor;
    struct scaling_terms terms;
    const struct instance *instances;
    size_t count;

    // The numbers of a node's instances are by_node[first_of[node]] up to before that of the next
    // node, in order of launch.
    size_t *first_of;
    size_t *by_node;

    int64_t *idle_since; // by instance: when it came up, or its last job ended
};

static struct scaling_terms terms_of(const struct policy *policy)
{
    const char *rule = policy_rule_name(policy, POLICY_AUTOSCALER);
    if (strcmp(rule, "kubernetes") == 0)
        return (struct scaling_terms){
            .idle = 10 * MINUTE, .max_delay = policy->scaling.scan_interval, .drains = true};
    if (strcmp(rule, "ray") == 0)
        return (struct scaling_terms){.idle = 5 * MINUTE,
                                      .max_delay = policy->scaling.ray_interval};
    return (struct scaling_terms){.idle = 5 * MINUTE};
}

static void list_by_node(struct instance_audit *state)
{
    struct arena *arena = &state->auditor->arena;
    size_t node_count = state->auditor->config->cluster->nodes.count;
    state->first_of = arena_zeroed(arena, node_count + 1, sizeof *state->first_of);
    state->by_node = arena_zeroed(arena, state->count, sizeof *state->by_node);

    for (size_t index = 0; index < state->count; index++)
        state->first_of[state->instances[index].node]++;
    for (size_t node = 1; node <= node_count; node++)
        state->first_of[node] += state->first_of[node - 1];
    for (size_t index = state->count; index-- > 0;)
        state->by_node[--state->first_of[state->instances[index].node]] = index;
}

// The attempts.

static bool covers(const struct instance *instance, const struct attempt *attempt)
{
    return instance->up <= attempt->start && attempt->end <= instance->removed;
}

// The instance of the node that was up throughout the attempt; or NULL.
static const struct instance *find_instance(const struct instance_audit *state, uint32_t node,
                                            const struct attempt *attempt)
{
    size_t low = state->first_of[node];
    size_t high = state->first_of[node + 1];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (state->instances[state->by_node[middle]].launched <= attempt->start)
            low = middle + 1;
        else
            high = middle;
    }

    // A node may be removed and launched again within one instant.
    for (; low > state->first_of[node]; low--) {
        const struct instance *instance = &state->instances[state->by_node[low - 1]];
        if (covers(instance, attempt))
            return instance;
        if (instance->launched < attempt->start)
            break;
    }
    return NULL;
}

// How much notice an attempt that ended with the instance had of that.
static int64_t notice_given(const struct instance *instance, const struct attempt *attempt)
{
    if (instance->removal != REMOVAL_SPOT || instance->removed != attempt->end ||
        instance->noticed == NEVER || attempt->interruption != INTERRUPTION_NODE)
        return 0;
    return instance->removed - instance->noticed;
}

static enum audit_fault check_attempt(struct instance_audit *state, const struct attempt *attempt)
{
    int64_t notice = 0;
    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        uint32_t node = auditor_node_alloc(state->auditor, attempt, index)->node;
        if (!auditor_pool(state->auditor, node)->autoscale.is_on)
            continue;

        const struct instance *instance = find_instance(state, node, attempt);
        if (!instance)
            return AUDIT_ON_ABSENT_NODE;
        if (attempt->start >= instance->noticed && !auditor_was_under_way(state->auditor, attempt))
            return AUDIT_STARTED_AFTER_NOTICE;

        int64_t *idle_since = &state->idle_since[instance - state->instances];
        *idle_since = max_i64(*idle_since, attempt->end);
        notice = max_i64(notice, notice_given(instance, attempt));
    }
    return attempt->notice == notice ? AUDIT_OK : AUDIT_WRONG_NOTICE_TO_JOB;
}

// The instances, one at a time.

static bool has_booted_rightly(const struct instance_audit *state, const struct instance *instance)
{
    const struct autoscale *autoscale = &auditor_pool(state->auditor, instance->node)->autoscale;
    if (instance->is_initial)
        return instance->up == instance->launched;
    if (instance->up != NEVER && instance->up > instance->removed)
        return false;
    if (autoscale->boot_draws)
        return instance->up >= instance->launched;

    int64_t due = instance->launched + autoscale->boot;
    if (instance->up == NEVER)
        return due >= min_i64(instance->removed, state->auditor->schedule->makespan);
    return instance->up == due;
}

static bool has_right_notice(const struct instance *instance, const struct spot *spot)
{
    if (instance->noticed != NEVER && (spot->notice == 0 || instance->noticed < instance->up))
        return false;
    if (instance->removal != REMOVAL_SPOT)
        return instance->noticed == NEVER || instance->removed == NEVER ||
               instance->removed - instance->noticed <= spot->notice;

    // A node that lives for less than its notice has that as it comes up.
    if (spot->notice == 0 || instance->removed == instance->up)
        return true;
    return instance->noticed == max_i64(instance->removed - spot->notice, instance->up);
}

static bool may_be_removed_so(const struct instance_audit *state, const struct instance *instance)
{
    const struct pool *pool = auditor_pool(state->auditor, instance->node);
    if ((instance->removal == REMOVAL_NONE) != (instance->removed == NEVER))
        return false;
    if (instance->removal == REMOVAL_SPOT)
        return pool->spot.mean_lifetime > 0;
    if (instance->removal == REMOVAL_FAILURE)
        return pool->time_to_failure > 0;
    return instance->removal != REMOVAL_DRAINED || state->terms.drains;
}

static bool has_waited_its_timeout(const struct instance_audit *state, size_t number)
{
    const struct instance *instance = &state->instances[number];
    int64_t timeout = auditor_pool(state->auditor, instance->node)->autoscale.idle;
    if (timeout == IDLE_BY_RULE)
        timeout = state->terms.idle;

    int64_t since = state->terms.drains ? instance->up : state->idle_since[number];
    return since != NEVER && instance->removed - since >= timeout;
}

static enum audit_fault check_instance(const struct instance_audit *state, size_t number)
{
    const struct instance *instance = &state->instances[number];
    if (!has_booted_rightly(state, instance))
        return AUDIT_WRONG_BOOT;
    if (!may_be_removed_so(state, instance))
        return AUDIT_REMOVED_WITHOUT_CAUSE;
    if (!has_right_notice(instance, &auditor_pool(state->auditor, instance->node)->spot))
        return AUDIT_WRONG_NOTICE;
    if (audit_is_autoscalers_removal(instance) && !has_waited_its_timeout(state, number))
        return AUDIT_REMOVED_TOO_SOON;
    return AUDIT_OK;
}

// A pool has as many nodes as its `max`, so it keeps to that if no node has two instances at once.
static void check_launches(const struct instance_audit *state, uint32_t node)
{
    int64_t free_from = auditor_pool(state->auditor, node)->autoscale.is_on ? 0 : NEVER;
    for (size_t place = state->first_of[node]; place < state->first_of[node + 1]; place++) {
        const struct instance *instance = &state->instances[state->by_node[place]];
        if (instance->launched < free_from)
            auditor_report_node(state->auditor, node, instance->launched, AUDIT_OVER_MAX_NODES);
        free_from = instance->removed;
    }
}

static bool has_scaling_pool(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].autoscale.is_on)
            return true;
    return false;
}

void audit_instances(struct auditor *auditor)
{
    const struct schedule *schedule = auditor->schedule;
    if (!has_scaling_pool(auditor->config->cluster))
        return;

    struct instance_audit state = {
        .auditor = auditor,
        .terms = terms_of(auditor->config->policy),
        .instances = schedule->instances.items,
        .count = schedule->instances.count,
        .idle_since = arena_zeroed(&auditor->arena, schedule->instances.count, sizeof(int64_t)),
    };
    list_by_node(&state);
    for (size_t number = 0; number < state.count; number++)
        state.idle_since[number] = state.instances[number].up;

    for (uint32_t node = 0; node < auditor->config->cluster->nodes.count; node++)
        check_launches(&state, node);
    for (size_t index = 0; index < schedule->history.attempts.count; index++) {
        const struct attempt *attempt = auditor_attempt(auditor, index);
        enum audit_fault fault = check_attempt(&state, attempt);
        if (fault != AUDIT_OK)
            auditor_report(auditor, attempt->job, attempt->start, fault);
    }
    for (size_t number = 0; number < state.count; number++) {
        enum audit_fault fault = check_instance(&state, number);
        if (fault != AUDIT_OK)
            auditor_report_node(auditor, state.instances[number].node,
                                state.instances[number].launched, fault);
    }
    audit_ranges(auditor, state.terms.max_delay);
}
