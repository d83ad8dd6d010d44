#include "sim/audit/cohorts.h"

#include "scheduler/pod_rules.h"
#include "sim/audit/reference.h"
#include "sim/audit/rights.h"

// One resource in one flavor, summed over an account and what those beneath it pass up.
struct subtree {
    wide_int quota;
    wide_int used;
    wide_int kept;
    wide_int max_borrowed;
};

struct audit_cohorts {
    wide_int **used;          // by account, and then by its quota: what its own jobs use
    struct subtree *subtrees; // scratch, by account
};

static const struct accounts *accounts_of(const struct auditor *auditor)
{
    return &auditor->config->policy->accounts;
}

static const struct cohort_terms *terms_of(const struct auditor *auditor, uint32_t account)
{
    return &accounts_of(auditor)->associations[account].cohort;
}

// NO_INDEX for an account directly beneath the root.
static uint32_t cohort_above(const struct auditor *auditor, uint32_t account)
{
    uint32_t parent = accounts_of(auditor)->associations[account].parent;
    return parent == 0 ? NO_INDEX : parent;
}

struct audit_cohorts *audit_cohorts_create(struct auditor *auditor)
{
    size_t count = accounts_of(auditor)->association_count;
    struct audit_cohorts *cohorts = arena_zeroed(&auditor->arena, 1, sizeof *cohorts);
    cohorts->subtrees = arena_zeroed(&auditor->arena, count, sizeof *cohorts->subtrees);
    cohorts->used = arena_zeroed(&auditor->arena, count, sizeof *cohorts->used);
    for (uint32_t account = 0; account < count; account++)
        cohorts->used[account] = arena_zeroed(
            &auditor->arena, terms_of(auditor, account)->quota_count, sizeof(wide_int));
    return cohorts;
}

uint32_t audit_quota_holder(const struct auditor *auditor, const struct request *part)
{
    const struct accounts *accounts = accounts_of(auditor);
    if (!accounts->has_nominal_quotas || accounts->ignores_limits)
        return NO_INDEX;

    uint32_t account = accounts_of_request(accounts, part).association;
    while (account != NO_INDEX && terms_of(auditor, account)->quota_count == 0)
        account = accounts->associations[account].parent;
    return account;
}

// Amounts.

static bool are_alike(const struct nominal_quota *a, const struct nominal_quota *b)
{
    return a->tres.kind == b->tres.kind && strcmp(a->flavor, b->flavor) == 0 &&
           (!a->tres.name || strcmp(a->tres.name, b->tres.name) == 0);
}

static wide_int amount_taken(const struct nominal_quota *quota, const struct request *part)
{
    if (!reference_is_listed(request_ext(part)->queue.names[QUEUE_NAME_FLAVORS], quota->flavor))
        return 0;
    if (quota->tres.name && strcmp(quota->tres.name, PODS_RESOURCE) == 0)
        return (wide_int)part->tasks * WHOLE;
    return (wide_int)(request_tres(part, quota->tres) + 0.5);
}

static wide_int excess(wide_int amount, wide_int bound)
{
    return amount > bound ? amount - bound : 0;
}

// Fills the scratch for the resource and the flavor of `like`. A child comes after its parent.
static struct subtree *sum_up(const struct auditor *auditor, const struct nominal_quota *like)
{
    struct subtree *all = auditor->cohorts->subtrees;
    size_t count = accounts_of(auditor)->association_count;
    memset(all, 0, count * sizeof *all);

    for (uint32_t account = (uint32_t)count - 1; account > 0; account--) {
        struct subtree *own = &all[account];
        const struct cohort_terms *terms = terms_of(auditor, account);
        own->max_borrowed = UNLIMITED;
        for (size_t index = 0; index < terms->quota_count; index++) {
            const struct nominal_quota *quota = &terms->quotas[index];
            if (!are_alike(quota, like))
                continue;

            own->quota += quota->amount;
            own->used += auditor->cohorts->used[account][index];
            own->max_borrowed = quota->max_borrowed;
            own->kept = quota->max_lent == UNLIMITED ? 0 : excess(own->quota, quota->max_lent);
        }

        uint32_t cohort = cohort_above(auditor, account);
        if (cohort != NO_INDEX) {
            all[cohort].quota += own->quota - own->kept;
            all[cohort].used += excess(own->used, own->kept);
        }
    }
    return all;
}

// Whether each subtree is within its bounds, as far up as the account draws on them. With `alone`
// above 0, it is as if the account used just so much, and the others nothing.
static bool is_within_bounds(const struct auditor *auditor, uint32_t account,
                             const struct nominal_quota *like, wide_int alone)
{
    const struct subtree *all = sum_up(auditor, like);
    for (;; account = cohort_above(auditor, account)) {
        const struct subtree *own = &all[account];
        wide_int used = alone > 0 ? alone : own->used;
        if (cohort_above(auditor, account) == NO_INDEX)
            return used <= own->quota;
        if (used > own->quota + own->max_borrowed)
            return false;
        if (used <= own->kept)
            return true;
        alone = excess(alone, own->kept);
    }
}

// `is_alone` says whether to judge it on an empty cluster, or else as it is counted.
static bool is_within_quotas(const struct auditor *auditor, const struct request *part,
                             bool is_alone)
{
    uint32_t account = audit_quota_holder(auditor, part);
    for (size_t index = 0; account != NO_INDEX && index < terms_of(auditor, account)->quota_count;
         index++) {
        const struct nominal_quota *quota = &terms_of(auditor, account)->quotas[index];
        wide_int amount = amount_taken(quota, part);
        if (amount > 0 && !is_within_bounds(auditor, account, quota, is_alone ? amount : 0))
            return false;
    }
    return true;
}

bool audit_exceeds_nominal_quota(const struct auditor *auditor, const struct request *part)
{
    uint32_t account = audit_quota_holder(auditor, part);
    if (account == NO_INDEX || terms_of(auditor, account)->is_strict ||
        request_ext(part)->queue.is_known_to_run)
        return false;
    return !is_within_quotas(auditor, part, true);
}

static void count(const struct auditor *auditor, const struct attempt *attempt, int copies)
{
    const struct request *part = auditor_part_that_ran(auditor, attempt);
    uint32_t account = audit_quota_holder(auditor, part);
    for (size_t index = 0; account != NO_INDEX && index < terms_of(auditor, account)->quota_count;
         index++)
        auditor->cohorts->used[account][index] +=
            copies * amount_taken(&terms_of(auditor, account)->quotas[index], part);
}

bool audit_cohorts_acquire(struct auditor *auditor, const struct attempt *attempt)
{
    count(auditor, attempt, 1);
    return auditor_was_under_way(auditor, attempt) ||
           is_within_quotas(auditor, auditor_part_that_ran(auditor, attempt), false);
}

void audit_cohorts_release(struct auditor *auditor, const struct attempt *attempt)
{
    count(auditor, attempt, -1);
}

// Evictions.

static int64_t quota_priority(const struct auditor *auditor, const struct request *part)
{
    const struct qos *qos = accounts_of_request(accounts_of(auditor), part).qos;
    return qos && qos->has_quota_priority ? qos->quota_priority : audit_priority(auditor, part);
}

static uint32_t highest_cohort(const struct auditor *auditor, uint32_t account)
{
    while (cohort_above(auditor, account) != NO_INDEX)
        account = cohort_above(auditor, account);
    return account;
}

// Counts what may have run at some moment of the instant, and is gone at its end.
static void count_departed(const struct auditor *auditor, struct replay_instant instant, int copies)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (event->kind == REPLAY_ZERO_LENGTH_RUN ||
            (event->kind == REPLAY_END &&
             auditor_attempt(auditor, event->subject)->interruption == INTERRUPTION_EVICTION))
            count(auditor, auditor_attempt(auditor, event->subject), copies);
    }
}

// Whether the two use some quota alike, of which the victim's account borrows if `must_borrow`.
static bool compete(const struct auditor *auditor, const struct request *part,
                    const struct request *victim, bool must_borrow)
{
    uint32_t account = audit_quota_holder(auditor, victim);
    const struct cohort_terms *terms = terms_of(auditor, account);
    bool do_compete = false;
    bool borrows = false;
    for (size_t index = 0; index < terms->quota_count; index++) {
        const struct nominal_quota *quota = &terms->quotas[index];
        if (amount_taken(quota, part) == 0)
            continue;

        const struct subtree *own = &sum_up(auditor, quota)[account];
        do_compete |= amount_taken(quota, victim) > 0;
        borrows |= own->used > own->quota;
    }
    return do_compete && (borrows || !must_borrow);
}

static bool may_evict(const struct auditor *auditor, const struct request *part,
                      const struct request *victim)
{
    uint32_t account = audit_quota_holder(auditor, part);
    uint32_t victims_account = audit_quota_holder(auditor, victim);
    if (account == NO_INDEX ||
        highest_cohort(auditor, account) != highest_cohort(auditor, victims_account))
        return false;

    const struct cohort_terms *terms = terms_of(auditor, account);
    bool is_own = account == victims_account;
    enum eviction_right right = is_own ? terms->over_own : terms->over_borrowers;
    int64_t lead = quota_priority(auditor, part) - quota_priority(auditor, victim);
    bool has_right = right == EVICTS_ANY || (right == EVICTS_LOWER && lead > 0) ||
                     (right == EVICTS_LOWER_OR_NEWER && lead >= 0);
    return has_right && compete(auditor, part, victim, !is_own);
}

bool audit_evicted_for_quota(const struct auditor *auditor, struct replay_instant instant,
                             const struct attempt *victim)
{
    const struct request *of_victim = auditor_part_that_ran(auditor, victim);
    if (audit_quota_holder(auditor, of_victim) == NO_INDEX)
        return false;

    bool has_cause = false;
    count_departed(auditor, instant, 1);
    for (const struct replay_event *event = instant.begin; event < instant.end && !has_cause;
         event++) {
        if (!replay_event_is_start(event) || event->job == victim->job)
            continue;

        const struct attempt *start = auditor_attempt(auditor, event->subject);
        has_cause = may_evict(auditor, auditor_part_that_ran(auditor, start), of_victim);
    }
    count_departed(auditor, instant, -1);
    return has_cause;
}
