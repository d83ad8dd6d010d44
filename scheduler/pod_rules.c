#include "scheduler/pod_rules.h"

#include <string.h>

#include "base/util/names.h"
#include "scheduler/pod.h"
#include "scheduler/selector.h"

const char *const SCORING_STRATEGY_NAMES[SCORING_STRATEGIES] = {
    [SCORING_LEAST_ALLOCATED] = "LeastAllocated",
    [SCORING_MOST_ALLOCATED] = "MostAllocated",
    [SCORING_BY_SHAPE] = "RequestedToCapacityRatio",
};

static const struct scored_resource CPUS_AND_MEMORY[] = {
    {.tres.kind = TRES_CPUS, .weight = 1},
    {.tres.kind = TRES_MEMORY, .weight = 1},
};

const struct scoring DEFAULT_SCORING = {
    .strategy = SCORING_LEAST_ALLOCATED,
    .fit = {CPUS_AND_MEMORY, LENGTH(CPUS_AND_MEMORY)},
    .balanced = {CPUS_AND_MEMORY, LENGTH(CPUS_AND_MEMORY)},
    .weights = {[SCORE_FIT] = 1, [SCORE_BALANCED] = 1, [SCORE_TAINTS] = 3, [SCORE_AFFINITY] = 2},
};

static const struct priority_class SYSTEM_CLASSES[] = {
    {"system-cluster-critical", .value = 2000000000},
    {"system-node-critical", .value = 2000001000},
};

// Of several defaults, Kubernetes takes the lowest.
static const struct priority_class *default_class(const struct pod_rules *rules)
{
    const struct priority_class *lowest = NULL;
    for (size_t index = 0; index < rules->class_count; index++) {
        const struct priority_class *each = &rules->classes[index];
        if (each->is_default && (!lowest || each->value < lowest->value))
            lowest = each;
    }
    return lowest;
}

const struct priority_class *pod_rules_class(const struct pod_rules *rules, const char *name)
{
    if (!name)
        return default_class(rules);

    uint32_t row = names_find(NAMES_OF(rules->classes, rules->class_count), name);
    if (row != NO_INDEX)
        return &rules->classes[row];

    row = names_find(NAMES(SYSTEM_CLASSES), name);
    return row != NO_INDEX ? &SYSTEM_CLASSES[row] : NULL;
}

static bool is_best_effort(const struct request *request)
{
    const struct pod *pod = request_pod(request);
    struct request_totals total = request_total(request);
    return total.cpus == 0 && total.memory == 0 && pod->limits.cpus == 0 && pod->limits.memory == 0;
}

bool quota_covers(const struct resource_quota *quota, const struct request *request)
{
    const char *user = request_ext(request)->queue.names[QUEUE_NAME_USER];
    if (!user || strcmp(user, quota->user) != 0)
        return false;

    const struct pod *pod = request_pod(request);
    struct label labels[4] = {0};
    size_t count = 0;
    if (pod->priority_class)
        labels[count++] = (struct label){"priority_class", pod->priority_class};
    if (is_best_effort(request))
        labels[count++] = (struct label){"best_effort", "true"};
    if (pod->has_deadline)
        labels[count++] = (struct label){"deadline", "true"};
    return selector_holds(quota->scope, (struct selectable){.labels = labels});
}

static int64_t limit_of_pod(const struct quota_bound *bound, const struct pod *pod)
{
    return bound->limit.tres.kind == TRES_CPUS ? pod->limits.cpus : pod->limits.memory;
}

double quota_amount(const struct quota_bound *bound, const struct request *request)
{
    if (bound->measure == QUOTA_REQUESTS)
        return request_tres(request, bound->limit.tres);

    double pods = 0;
    for (const struct request *group = request; group; group = request_ext(group)->next_group)
        pods += (double)group->tasks;
    if (bound->measure == QUOTA_PODS)
        return pods * WHOLE;
    return pods * (double)limit_of_pod(bound, request_pod(request));
}

bool quota_lacks_value(const struct quota_bound *bound, const struct request *request)
{
    const struct pod *pod = request_pod(request);
    if (bound->measure == QUOTA_LIMITS)
        return limit_of_pod(bound, pod) == 0;
    if (bound->limit.tres.kind == TRES_CPUS)
        return pod->omits_cpus;
    return bound->limit.tres.kind == TRES_MEMORY && pod->omits_memory;
}
