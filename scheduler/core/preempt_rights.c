#include "scheduler/core/preempt_rights.h"

#include "base/util/memory.h"

int64_t association_priority(const struct accounts *accounts, uint32_t association)
{
    for (; association != NO_INDEX; association = accounts->associations[association].parent) {
        if (accounts->associations[association].priority != 0)
            return accounts->associations[association].priority;
    }
    return 0;
}

int64_t shape_priority(const struct accounts *accounts, const struct shape *shape)
{
    int64_t priority = shape->attrs.priority;
    if (shape->accounting.qos)
        priority += shape->accounting.qos->priority;
    return priority + association_priority(accounts, shape->accounting.association);
}

// By the preemptor's QOS, and then by the victim's: whether the one lists the other.
static bool *read_preempt_lists(const struct accounts *accounts)
{
    size_t count = accounts->qos_count;
    bool *lists = memory_zeroed(count * count, sizeof *lists);
    for (size_t preemptor = 0; preemptor < count; preemptor++) {
        for (size_t victim = 0; victim < count; victim++)
            lists[preemptor * count + victim] =
                list_has(accounts->qos[preemptor].preempts, accounts->qos[victim].name);
    }
    return lists;
}

// Lowers each QOS to beneath those that list it, but no further than `count`. Returns whether any
// has moved.
static bool lower_victims(uint32_t *depths, const bool *lists, size_t count)
{
    bool has_moved = false;
    for (size_t preemptor = 0; preemptor < count; preemptor++) {
        uint32_t beneath = (uint32_t)min_i64(depths[preemptor] + 1, (int64_t)count);
        for (size_t victim = 0; victim < count; victim++) {
            if (lists[preemptor * count + victim] && depths[victim] < beneath) {
                depths[victim] = beneath;
                has_moved = true;
            }
        }
    }
    return has_moved;
}

uint32_t *qos_depths_create(const struct accounts *accounts)
{
    bool *lists = read_preempt_lists(accounts);
    uint32_t *depths = memory_zeroed(accounts->qos_count, sizeof *depths);
    while (lower_victims(depths, lists, accounts->qos_count))
        continue;

    free(lists);
    return depths;
}

// The mode and the grace time are the partition's under preemption by tier, and else the QOS's.
static struct victim_terms own_terms(const struct policy *policy, const struct shape *part)
{
    const struct job_accounting *job = &part->accounting;
    bool is_by_tier = policy->preemption.basis == PREEMPT_BY_TIER;
    if (is_by_tier && job->partition)
        return job->partition->as_victim;
    if (!is_by_tier && job->qos)
        return job->qos->as_victim;
    return (struct victim_terms){0};
}

// Under any basis, the exempt time is that of a QOS, in the order of precedence of limits.
static const struct qos *qos_with_min_runtime(const struct job_accounting *job)
{
    struct qos_pair pair = accounts_qos_in_order(job);
    if (pair.first && pair.first->as_victim.has_min_runtime)
        return pair.first;
    if (pair.second && pair.second->as_victim.has_min_runtime)
        return pair.second;
    return NULL;
}

struct victim_terms victim_terms_of(const struct policy *policy, const struct shape *part)
{
    struct victim_terms terms = own_terms(policy, part);
    if (terms.mode == PREEMPT_MODE_UNSET)
        terms.mode = policy->preemption.mode;
    if (terms.mode == PREEMPT_MODE_UNSET)
        terms.mode = PREEMPT_MODE_RESUME;
    if (terms.mode == PREEMPT_MODE_REQUEUE && part->attrs.no_requeue)
        terms.mode = PREEMPT_MODE_CANCEL;

    if (terms.grace == 0)
        terms.grace = policy->preemption.grace;

    const struct qos *exempting = qos_with_min_runtime(&part->accounting);
    terms.has_min_runtime = true;
    terms.min_runtime = policy_preempts(policy) ? policy->min_runtime : 0;
    if (exempting)
        terms.min_runtime = exempting->as_victim.min_runtime;
    return terms;
}

// Jobs of QOS in a loop would evict each other for ever, so they get no rights.
static void drop_loops(bool *lists, const struct accounts *accounts)
{
    size_t count = accounts->qos_count;
    uint32_t *depths = qos_depths_create(accounts);
    for (size_t preemptor = 0; preemptor < count; preemptor++) {
        for (size_t victim = 0; victim < count; victim++) {
            if (depths[victim] <= depths[preemptor])
                lists[preemptor * count + victim] = false;
        }
    }
    free(depths);
}

void preempt_rights_init(struct preempt_rights *rights, const struct policy *policy)
{
    *rights = (struct preempt_rights){.policy = policy};
    if (!preempts_by(policy, PREEMPT_BY_QOS))
        return;

    size_t count = policy->accounts.qos_count;
    bool *lists = read_preempt_lists(&policy->accounts);
    drop_loops(lists, &policy->accounts);
    rights->qos_preempts = lists;

    rights->qos_alike = memory_zeroed(count, sizeof *rights->qos_alike);
    for (size_t qos = 0; qos < count; qos++) {
        uint32_t alike = 0;
        while (memcmp(&lists[alike * count], &lists[qos * count], count) != 0)
            alike++;
        rights->qos_alike[qos] = alike;
    }
}

void preempt_rights_free(struct preempt_rights *rights)
{
    free(rights->qos_preempts);
    free(rights->qos_alike);
}

int64_t standing_of(const struct preempt_rights *rights, const struct shape *part)
{
    const struct policy *policy = rights->policy;
    if (preempts_by(policy, PREEMPT_BY_PRIORITY))
        return shape_priority(&policy->accounts, part);
    if (preempts_by(policy, PREEMPT_BY_TIER))
        return part->partition.tier;

    const struct qos *qos = part->accounting.qos;
    if (!policy_preempts(policy) || !qos || !qos->preempts)
        return NO_STANDING;
    return rights->qos_alike[qos - policy->accounts.qos];
}

bool standing_is_above(const struct preempt_rights *rights, int64_t standing,
                       const struct shape *victim)
{
    if (standing == NO_STANDING)
        return false;
    if (rights->policy->preemption.basis != PREEMPT_BY_QOS)
        return standing > standing_of(rights, victim);

    const struct accounts *accounts = &rights->policy->accounts;
    const struct qos *qos = victim->accounting.qos;
    const bool *listed = &rights->qos_preempts[(size_t)standing * accounts->qos_count];
    return qos && listed[qos - accounts->qos];
}
