#include "scheduler/limits/precedence.h"

static bool is_of_group(const struct limit *limit)
{
    return limit->scope == LIMIT_GROUP || limit->scope == LIMIT_GROUP_MINUTES;
}

static bool counts_jobs(const struct limit *limit)
{
    return limit->tres.kind == TRES_JOBS || limit->tres.kind == TRES_SUBMITTED;
}

static bool hides(const struct applied_limit *earlier, const struct applied_limit *later)
{
    if (!tres_equal(earlier->limit->tres, later->limit->tres))
        return false;
    if (earlier->association && is_of_group(later->limit))
        return false;
    if (earlier->limit->scope == later->limit->scope)
        return true;

    // A QOS's MaxJobsPerAccount stands in for an association's MaxJobs, and likewise for submits.
    return earlier->qos && later->association && counts_jobs(later->limit) &&
           earlier->limit->scope == LIMIT_PER_ACCOUNT && later->limit->scope == LIMIT_PER_USER;
}

// `owner` has the QOS or the association that the limits are of.
static void add_limits(applied_limit_list *list, struct limits limits, struct applied_limit owner)
{
    size_t earlier_count = list->count;
    for (size_t index = 0; index < limits.count; index++) {
        struct applied_limit added = owner;
        added.limit = &limits.items[index];
        added.decides = true;
        if (added.limit->scope == LIMIT_GUARANTEE)
            continue;

        for (size_t earlier = 0; earlier < earlier_count; earlier++) {
            if (hides(&list->items[earlier], &added))
                added.decides = false;
        }
        array_push(list, added);
    }
}

static void drop_unlimited(applied_limit_list *list)
{
    size_t kept = 0;
    for (size_t index = 0; index < list->count; index++) {
        if (list->items[index].limit->amount != UNLIMITED) {
            list->items[kept] = list->items[index];
            kept++;
        }
    }
    list->count = kept;
}

void limits_that_apply(const struct accounts *accounts, const struct job_accounting *job,
                       applied_limit_list *list)
{
    if (accounts->ignores_limits)
        return;

    struct qos_pair qos = accounts_qos_in_order(job);
    if (qos.first)
        add_limits(list, qos.first->limits, (struct applied_limit){.qos = qos.first});
    if (qos.second)
        add_limits(list, qos.second->limits, (struct applied_limit){.qos = qos.second});

    uint32_t number = job->association;
    while (number != NO_INDEX) {
        const struct association *association = &accounts->associations[number];
        add_limits(list, association->limits, (struct applied_limit){.association = association});
        number = association->parent;
    }
    drop_unlimited(list);
}
