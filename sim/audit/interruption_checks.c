#include "sim/audit/interruption_checks.h"

#include "sim/audit/cohorts.h"
#include "sim/audit/limits.h"
#include "sim/audit/nodes.h"
#include "sim/audit/reference.h"
#include "sim/audit/rights.h"

// One eviction that is being judged.
struct eviction_case {
    const struct auditor *auditor;
    const struct accounts *accounts;
    struct replay_instant instant;
    const struct request *victim; // the part of its request that ran
    uint32_t association;         // of the victim

    // Without grace times, the job that evicts starts at once, and the accounts are as it left
    // them.
    bool is_immediate;
    const struct attempt *start; // of that job, if it is immediate
};

// What an account held of a guaranteed resource in the course of the instant, at least and at most.
struct holding_range {
    wide_int least; // with the job that evicts, but without the others that started
    wide_int most;  // before the last of its jobs was evicted
};

static struct holding_range range_held(const struct eviction_case *eviction,
                                       const struct limit *guarantee)
{
    const struct auditor *auditor = eviction->auditor;
    wide_int held = audit_held_towards(auditor, guarantee);
    struct holding_range range = {.least = held, .most = held};

    wide_int all_gone = 0;
    wide_int largest_gone = 0;
    size_t start_count = 0;
    for (const struct replay_event *event = eviction->instant.begin; event < eviction->instant.end;
         event++) {
        if (event->kind != REPLAY_END && !replay_event_is_start(event))
            continue;

        const struct attempt *attempt = auditor_attempt(auditor, event->subject);
        wide_int amount = audit_counted_towards(auditor, attempt, guarantee);
        start_count += replay_event_is_start(event);
        if (event->kind == REPLAY_START && attempt != eviction->start)
            range.least -= amount;
        if (event->kind == REPLAY_ZERO_LENGTH_RUN ||
            (event->kind == REPLAY_END && attempt->interruption == INTERRUPTION_EVICTION)) {
            all_gone += amount;
            largest_gone = amount > largest_gone ? amount : largest_gone;
        }
    }

    // If several jobs started, some of the victims may have been another's.
    range.most += start_count > 1 ? all_gone : largest_gone;
    return range;
}

static bool is_guaranteed(const struct eviction_case *eviction, const struct limit *limit,
                          const struct request *part)
{
    const struct partition_terms *partition =
        accounts_of_request(eviction->accounts, part).partition;
    return limit->scope == LIMIT_GUARANTEE && reference_tres(part, partition, limit->tres) > 0;
}

// Whether the account has a guarantee of something that the job uses, and stays within all such.
static bool has_claim(const struct eviction_case *eviction, uint32_t account,
                      const struct request *part)
{
    struct limits limits = eviction->accounts->associations[account].limits;
    bool has_guarantee = false;
    for (size_t index = 0; index < limits.count; index++) {
        const struct limit *limit = &limits.items[index];
        if (!is_guaranteed(eviction, limit, part))
            continue;
        if (eviction->is_immediate && range_held(eviction, limit).least > limit->amount)
            return false;
        has_guarantee = true;
    }
    return has_guarantee;
}

// Whether the account has a guarantee of something that the victim uses, and was within all of its
// guarantees.
static bool shields_victim(const struct eviction_case *eviction, uint32_t account)
{
    struct limits limits = eviction->accounts->associations[account].limits;
    bool has_guarantee = false;
    for (size_t index = 0; index < limits.count; index++) {
        const struct limit *limit = &limits.items[index];
        if (limit->scope == LIMIT_GUARANTEE && range_held(eviction, limit).most > limit->amount)
            return false;
        has_guarantee |= is_guaranteed(eviction, limit, eviction->victim);
    }
    return has_guarantee;
}

// Whether an account of the victim shields it from a job of this association. Against preemption,
// only accounts that reclaim do so.
static bool is_shielded(const struct eviction_case *eviction, uint32_t association, bool is_reclaim)
{
    const struct association *all = eviction->accounts->associations;
    for (uint32_t account = eviction->association; eviction->is_immediate && account != NO_INDEX;
         account = all[account].parent) {
        if (audit_is_within(eviction->accounts, association, account))
            return false;
        if ((is_reclaim || all[account].reclaims) && shields_victim(eviction, account))
            return true;
    }
    return false;
}

static bool may_evict(const struct eviction_case *eviction, size_t job)
{
    const struct accounts *accounts = eviction->accounts;
    const struct request *part = auditor_request(eviction->auditor, job);
    if (eviction->start)
        part = auditor_part_that_ran(eviction->auditor, eviction->start);

    uint32_t association = accounts_of_request(accounts, part).association;
    if (audit_may_preempt(eviction->auditor, job, eviction->victim) &&
        !is_shielded(eviction, association, false))
        return true;

    for (uint32_t account = audit_reclaimer_from(accounts, association); account != NO_INDEX;
         account = audit_reclaimer_from(accounts, accounts->associations[account].parent)) {
        if (!audit_is_within(accounts, eviction->association, account) &&
            has_claim(eviction, account, part) && !is_shielded(eviction, account, true))
            return true;
    }
    return false;
}

static bool some_start_may_evict(struct eviction_case *eviction)
{
    for (const struct replay_event *event = eviction->instant.begin; event < eviction->instant.end;
         event++) {
        if (!replay_event_is_start(event))
            continue;

        eviction->start = auditor_attempt(eviction->auditor, event->subject);
        if (may_evict(eviction, event->job))
            return true;
    }
    return false;
}

// How many jobs the head had served by this time.
static size_t count_served(const struct auditor *auditor, int64_t time)
{
    size_t low = 0;
    size_t high = auditor->schedule->submitted;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (auditor->submit_served_at[middle] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool may_have_waited(const struct auditor *auditor, size_t job, int64_t time)
{
    const struct attempt *last = auditor->last_attempts[job];
    if (auditor->schedule->states[job] == JOB_REJECTED ||
        auditor->schedule->outcomes[job].end < time)
        return false;
    return !last || last->start >= time || last->interruption;
}

// The search begins with the latest job, since one that may evict seldom waits for long.
static bool some_waiting_job_may_evict(const struct eviction_case *eviction, int64_t time)
{
    for (size_t left = count_served(eviction->auditor, time); left > 0; left--)
        if (may_have_waited(eviction->auditor, left - 1, time) && may_evict(eviction, left - 1))
            return true;
    return false;
}

static enum audit_fault check_eviction(const struct auditor *auditor, struct replay_instant instant,
                                       const struct attempt *attempt)
{
    const struct policy *policy = auditor->config->policy;
    struct eviction_case eviction = {.auditor = auditor,
                                     .accounts = &policy->accounts,
                                     .instant = instant,
                                     .victim = auditor_part_that_ran(auditor, attempt),
                                     .is_immediate = !auditor->has_grace};
    eviction.association = accounts_of_request(&policy->accounts, eviction.victim).association;

    struct victim_terms terms = audit_victim_terms(auditor, eviction.victim);

    // A job that must give up its nominal quota has no grace time, and keeps its place.
    bool is_for_quota =
        attempt->mode == PREEMPT_MODE_RESUME && audit_evicted_for_quota(auditor, instant, attempt);
    int64_t chosen_at = is_for_quota ? attempt->end : attempt->end - terms.grace;
    int64_t time_run = chosen_at - attempt->start;
    if (auditor_was_under_way(auditor, attempt))
        time_run += request_source(eviction.victim)->prior_runtime;
    if (terms.mode == PREEMPT_MODE_OFF || time_run < terms.min_runtime)
        return AUDIT_INTERRUPTED_WITHOUT_CAUSE;
    if (is_for_quota)
        return AUDIT_OK;

    bool has_cause = eviction.is_immediate ? some_start_may_evict(&eviction)
                                           : some_waiting_job_may_evict(&eviction, chosen_at);
    if (!has_cause)
        return AUDIT_INTERRUPTED_WITHOUT_CAUSE;
    return attempt->mode == terms.mode ? AUDIT_OK : AUDIT_WRONG_PREEMPT_MODE;
}

static enum audit_fault check_lost_node(const struct auditor *auditor,
                                        const struct attempt *attempt)
{
    bool may_run_again = !request_ext(auditor_request(auditor, attempt->job))->queue.no_requeue;
    if (may_run_again == (attempt->mode == PREEMPT_MODE_CANCEL))
        return AUDIT_WRONG_PREEMPT_MODE;

    for (size_t index = 0; index < attempt->attempt_node_count; index++) {
        uint32_t node = auditor_node_alloc(auditor, attempt, index)->node;
        if (auditor_node(auditor, node)->went_down_at == attempt->end)
            return AUDIT_OK;
    }
    return AUDIT_INTERRUPTED_WITHOUT_CAUSE;
}

void audit_interruptions(struct auditor *auditor, struct replay_instant instant)
{
    for (const struct replay_event *event = instant.begin; event < instant.end; event++) {
        if (event->kind != REPLAY_END)
            continue;

        const struct attempt *attempt = auditor_attempt(auditor, event->subject);
        enum audit_fault fault = AUDIT_OK;
        if (attempt->interruption == INTERRUPTION_EVICTION)
            fault = check_eviction(auditor, instant, attempt);
        if (attempt->interruption == INTERRUPTION_NODE)
            fault = check_lost_node(auditor, attempt);
        if (fault != AUDIT_OK)
            auditor_report(auditor, event->job, event->time, fault);
    }
}
