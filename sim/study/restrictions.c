#include "sim/study/restrictions.h"

const char *const RESTRICTION_NAMES[RESTRICTIONS] = {
    [RESTRICTION_LIMITS] = "limits",
    [RESTRICTION_LICENCES] = "licences",
    [RESTRICTION_QUOTAS] = "quotas",
    [RESTRICTION_RESERVATIONS] = "reservations",
    [RESTRICTION_DEPENDENCIES] = "dependencies",
};

static bool includes(restriction_set set, enum restriction restriction)
{
    return (set & restriction_bit(restriction)) != 0;
}

static bool any_limit_holds(struct limits limits)
{
    for (size_t index = 0; index < limits.count; index++) {
        const struct limit *limit = &limits.items[index];
        if (limit->scope != LIMIT_GUARANTEE && limit->amount != UNLIMITED)
            return true;
    }
    return false;
}

static bool has_limits(const struct accounts *accounts)
{
    if (accounts->ignores_limits)
        return false;
    if (accounts->has_nominal_quotas)
        return true;

    for (size_t index = 0; index < accounts->association_count; index++) {
        if (any_limit_holds(accounts->associations[index].limits))
            return true;
    }
    for (size_t index = 0; index < accounts->qos_count; index++) {
        if (any_limit_holds(accounts->qos[index].limits))
            return true;
    }
    return false;
}

static restriction_set restrictions_of_request(const struct request *request)
{
    const struct queue_attrs *attrs = &request_ext(request)->queue;
    const struct request_source *source = request_source(request);

    restriction_set set = 0;
    if (attrs->licences)
        set |= restriction_bit(RESTRICTION_LICENCES);
    if (attrs->max_running > 0)
        set |= restriction_bit(RESTRICTION_QUOTAS);
    if (source->after || source->is_held || source->begin_after > 0)
        set |= restriction_bit(RESTRICTION_DEPENDENCIES);
    return set;
}

restriction_set restrictions_of(const struct replication *run)
{
    restriction_set set = 0;
    if (has_limits(&run->config.policy->accounts))
        set |= restriction_bit(RESTRICTION_LIMITS);
    if (run->config.policy->quota_count > 0)
        set |= restriction_bit(RESTRICTION_QUOTAS);
    if (run->config.cluster->reservation_count > 0)
        set |= restriction_bit(RESTRICTION_RESERVATIONS);

    for (size_t index = 0; index < intern_count(&run->workload.requests); index++)
        set |= restrictions_of_request(workload_request(&run->workload, index));
    return set;
}

static void lift_from_request(void *context, struct queue_attrs *attrs,
                              struct request_source *source)
{
    restriction_set lifted = *(const restriction_set *)context;
    if (includes(lifted, RESTRICTION_LICENCES))
        attrs->licences = NULL;
    if (includes(lifted, RESTRICTION_RESERVATIONS))
        attrs->names[QUEUE_NAME_RESERVATION] = NULL;

    if (includes(lifted, RESTRICTION_QUOTAS)) {
        attrs->names[QUEUE_NAME_THROTTLE] = NULL;
        attrs->max_running = 0;
    }

    if (includes(lifted, RESTRICTION_DEPENDENCIES)) {
        source->after = NULL;
        source->is_held = false;
        source->begin_after = 0;
    }
}

void restrictions_lift(struct replication *run, restriction_set lifted, struct arena *arena)
{
    if (lifted == 0)
        return;

    struct policy *policy = arena_copy(arena, run->config.policy, sizeof *policy);
    if (includes(lifted, RESTRICTION_LIMITS))
        policy->accounts.ignores_limits = true;
    if (includes(lifted, RESTRICTION_QUOTAS))
        policy->quota_count = 0;
    run->config.policy = policy;

    struct cluster *cluster = arena_copy(arena, run->config.cluster, sizeof *cluster);
    if (includes(lifted, RESTRICTION_RESERVATIONS))
        cluster->reservation_count = 0;
    run->config.cluster = cluster;

    struct request_editor editor = {.edit = lift_from_request, .context = &lifted};
    workload_edit_requests(&run->workload, editor);
}
