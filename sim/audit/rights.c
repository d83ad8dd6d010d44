#include "sim/audit/rights.h"

#include "sim/audit/cohorts.h"
#include "sim/audit/reference.h"

int64_t audit_priority(const struct auditor *auditor, const struct request *part)
{
    const struct accounts *accounts = &auditor->config->policy->accounts;
    struct job_accounting job = accounts_of_request(accounts, part);
    int64_t priority = request_ext(part)->queue.priority;
    if (job.qos)
        priority += job.qos->priority;

    uint32_t level = job.association;
    while (level != NO_INDEX && accounts->associations[level].priority == 0)
        level = accounts->associations[level].parent;
    if (level != NO_INDEX)
        priority += accounts->associations[level].priority;
    return priority;
}

static bool sets_min_runtime(const struct qos *qos)
{
    return qos && qos->as_victim.has_min_runtime;
}

static int64_t min_runtime_of(const struct policy *policy, struct job_accounting job)
{
    if (sets_min_runtime(job.qos) &&
        (job.qos->overrides_partition || !sets_min_runtime(job.partition_qos)))
        return job.qos->as_victim.min_runtime;
    if (sets_min_runtime(job.partition_qos))
        return job.partition_qos->as_victim.min_runtime;
    return policy->min_runtime == NEVER ? 0 : policy->min_runtime;
}

struct victim_terms audit_victim_terms(const struct auditor *auditor, const struct request *part)
{
    const struct policy *policy = auditor->config->policy;
    struct job_accounting job = accounts_of_request(&policy->accounts, part);

    struct victim_terms terms = {0};
    if (policy->preemption.basis == PREEMPT_BY_TIER && job.partition)
        terms = job.partition->as_victim;
    if (policy->preemption.basis != PREEMPT_BY_TIER && job.qos)
        terms = job.qos->as_victim;

    terms.has_min_runtime = true;
    terms.min_runtime = min_runtime_of(policy, job);
    if (terms.grace == 0)
        terms.grace = policy->preemption.grace;
    if (terms.mode == PREEMPT_MODE_UNSET)
        terms.mode = policy->preemption.mode;
    if (terms.mode == PREEMPT_MODE_UNSET)
        terms.mode = PREEMPT_MODE_RESUME;
    if (terms.mode == PREEMPT_MODE_REQUEUE && request_ext(part)->queue.no_requeue)
        terms.mode = PREEMPT_MODE_CANCEL;
    return terms;
}

bool audit_has_grace(const struct policy *policy)
{
    const struct accounts *accounts = &policy->accounts;
    bool evicts = policy->min_runtime != NEVER;
    for (size_t index = 0; index < accounts->association_count; index++)
        evicts |= accounts->associations[index].reclaims;

    bool has_grace = policy->preemption.grace > 0;
    for (size_t index = 0; index < accounts->qos_count; index++)
        has_grace |= accounts->qos[index].as_victim.grace > 0;
    for (size_t index = 0; index < accounts->partition_count; index++)
        has_grace |= accounts->partitions[index].as_victim.grace > 0;
    return evicts && has_grace;
}

static bool outranks(const struct auditor *auditor, const struct request *part,
                     const struct request *victim)
{
    const struct policy *policy = auditor->config->policy;
    if (policy->preemption.basis == PREEMPT_BY_PRIORITY)
        return audit_priority(auditor, part) > audit_priority(auditor, victim);
    if (policy->preemption.basis == PREEMPT_BY_TIER)
        return request_ext(part)->partition.tier > request_ext(victim)->partition.tier;

    const struct qos *qos = accounts_of_request(&policy->accounts, part).qos;
    return qos &&
           reference_is_listed(qos->preempts, request_ext(victim)->queue.names[QUEUE_NAME_QOS]);
}

bool audit_may_preempt(const struct auditor *auditor, size_t job, const struct request *victim)
{
    if (auditor->config->policy->min_runtime == NEVER)
        return false;

    for (const struct request *part = auditor_request(auditor, job); part;
         part = request_ext(part)->alternative) {
        if (!request_ext(part)->queue.never_preempts && outranks(auditor, part, victim))
            return true;
    }
    return false;
}

bool audit_is_within(const struct accounts *accounts, uint32_t association, uint32_t account)
{
    while (association != NO_INDEX && association != account)
        association = accounts->associations[association].parent;
    return association != NO_INDEX;
}

uint32_t audit_reclaimer_from(const struct accounts *accounts, uint32_t association)
{
    while (association != NO_INDEX && !accounts->associations[association].reclaims)
        association = accounts->associations[association].parent;
    return association;
}

bool audit_may_go_ahead(const struct auditor *auditor, size_t job, size_t first)
{
    const struct policy *policy = auditor->config->policy;
    struct job_accounting own =
        accounts_of_request(&policy->accounts, auditor_request(auditor, job));
    if (audit_reclaimer_from(&policy->accounts, own.association) != NO_INDEX ||
        audit_quota_holder(auditor, auditor_request(auditor, job)) != NO_INDEX)
        return true;
    if (policy->preemption.basis == PREEMPT_BY_PRIORITY)
        return false;

    for (const struct request *part = auditor_request(auditor, first); part;
         part = request_ext(part)->alternative) {
        if (audit_may_preempt(auditor, job, part))
            return true;
    }
    return false;
}
