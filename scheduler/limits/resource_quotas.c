// Turns the resource quotas that cover a shape into checks.
//
// A bare pod counts from its submit, and is refused if there is no room. A job with a controller
// counts from its start, and is held while there is none. Both kinds share each counter.
#include <math.h>

#include "scheduler/limits/limits.h"
#include "scheduler/pod.h"

// No quota is as large, so a job that asks for more is over it all the same.
#define AMOUNT_CAP 4e18

static bool fail_for_missing_value(const struct resource_quota *quota,
                                   const struct quota_bound *bound, struct error *why)
{
    return fail(why, "the resource quota %.80s of %.80s needs a %s %s on every container",
                quota->name, quota->user, bound->limit.tres.kind == TRES_CPUS ? "CPU" : "memory",
                bound->measure == QUOTA_LIMITS ? "limit" : "request");
}

static bool add_bound(struct limit_table *table, const struct shape *part,
                      const struct resource_quota *quota, const struct quota_bound *bound,
                      check_list *checks, struct error *why_not)
{
    struct limit_check check = {
        .limit = &bound->limit,
        .quota = quota,
        .most = bound->limit.amount,
        .amount = llround(fmin(quota_amount(bound, part->request), AMOUNT_CAP)),
        .decides = true,
        .counts_from_submit = request_pod(part->request)->is_bare,
    };

    // A quota that came after a pod does not end it.
    if (!part->attrs.is_known_to_run) {
        if (quota_lacks_value(bound, part->request))
            return fail_for_missing_value(quota, bound, why_not);
        if (check.amount > check.most)
            return limit_fail_for_amount(&check, check.amount, why_not);
    }

    if (check.amount > 0) {
        check.counter = limits_shared_counter(table, check.limit);
        array_push(checks, check);
    }
    return true;
}

bool limits_add_quotas(struct limit_table *table, const struct shape *part, check_list *checks,
                       struct error *why_not)
{
    for (size_t index = 0; index < table->pod_rules->quota_count; index++) {
        const struct resource_quota *quota = &table->pod_rules->quotas[index];
        if (!quota_covers(quota, part->request))
            continue;

        for (size_t bound = 0; bound < quota->bound_count; bound++) {
            if (!add_bound(table, part, quota, &quota->bounds[bound], checks, why_not))
                return false;
        }
    }
    return true;
}
