#include "scheduler/lib/callbacks.h"

#include <math.h>

static int64_t in_microseconds(double seconds)
{
    return llround(seconds * SECOND);
}

static struct headroom_waiting_job job_of(const struct job_facts *facts)
{
    return (struct headroom_waiting_job){
        .ticket = facts->ticket,
        .submit = in_microseconds(facts->submit),
        .limit = facts->has_limit ? in_microseconds(facts->limit) : HEADROOM_NEVER,
        .tasks = (int64_t)facts->tasks,
        .cpus = facts->cpus,
        .memory = (int64_t)facts->memory,
        .gpus = facts->gpus,
        .user = facts->user,
        .priority = (int64_t)facts->priority,
        .user_service = facts->user_service,
        .user_gpus = facts->user_gpus,
    };
}

// A callback cannot fail, so NaN counts as the lowest number.
static double without_nan(double number)
{
    return isnan(number) ? -INFINITY : number;
}

static bool call_priority(void *session, const struct job_facts *facts, double now,
                          double *priority, struct error *error)
{
    (void)error;
    const struct headroom_rules *given = session;
    struct headroom_waiting_job job = job_of(facts);
    *priority = without_nan(given->priority(given->context, &job, in_microseconds(now)));
    return true;
}

static bool call_score(void *session, const struct node_facts *node, const struct job_facts *facts,
                       double *score, struct error *error)
{
    (void)error;
    const struct headroom_rules *given = session;
    struct headroom_waiting_job job = job_of(facts);
    struct headroom_free_node free_node = {
        .node = (uint32_t)node->number,
        .gpu_model = node->gpu_model,
        .free_cpus = node->free_cpus,
        .free_memory = isinf(node->free_memory) ? INT64_MAX : (int64_t)node->free_memory,
        .free_gpus = node->free_gpus,
    };
    *score = without_nan(given->score(given->context, &free_node, &job));
    return true;
}

static struct priority_traits traits_of(const void *session)
{
    const struct headroom_rules *given = session;
    if (given->ranks_after_each_start)
        return (struct priority_traits){.change = PRIORITY_CHANGES_WITH_STARTS};
    return (struct priority_traits){.change = PRIORITY_CHANGES_WITH_TIME};
}

// The caller keeps its own state, so the session is just its callbacks.
static void *open_session(const void *definition, uint64_t seed, struct error *error)
{
    (void)seed;
    (void)error;
    return (void *)definition;
}

static void close_session(void *session)
{
    (void)session;
}

void callbacks_attach(struct callbacks *callbacks, const struct headroom_rules *given,
                      struct policy *policy)
{
    callbacks->given = *given;
    callbacks->rule = (struct own_rule){.name = "callback",
                                        .definition = &callbacks->given,
                                        .open = open_session,
                                        .close = close_session,
                                        .priority = call_priority,
                                        .traits = traits_of,
                                        .score = call_score};
    if (given->priority)
        policy->own.order = &callbacks->rule;
    if (given->score)
        policy->own.placement = &callbacks->rule;
}
