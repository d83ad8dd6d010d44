// A job that ends at the instant of a submit may have ended before it or after, and a job with
// several partitions counts in just one of them. So the jobs are counted twice: wherever they may
// count, to excuse a refusal, and where they surely do, to find a fault.
//
// A resource quota counts bare pods in the same way, and beside them the attempts of other jobs.
#include "sim/audit/submit_checks.h"

#include "base/util/heap.h"
#include "sim/audit/limits.h"
#include "sim/audit/pods.h"

struct submit_count {
    bool is_upper_bound;
    wide_int *held;      // by counter
    struct heap ends;    // of the jobs that are counted
    size_t next_attempt; // the first that has not been counted yet
    struct heap attempt_ends;
    ARRAY(const struct audit_charge *) charges; // scratch space
};

// How many of the job's first alternatives have this charge.
static size_t count_parts_with(const struct audit_claim *claim, size_t part_count,
                               const struct audit_charge *charge)
{
    size_t count = 0;
    for (size_t part = 0; part < part_count; part++)
        count += audit_terms_have(claim->parts[part], charge);
    return count;
}

// Lists in the count's `charges` the job's limits on submits, each once.
static void list_charges(const struct auditor *auditor, struct submit_count *count, size_t job)
{
    const struct audit_claim *claim = audit_claim_of(auditor, job);
    count->charges.count = 0;
    for (size_t part = 0; part < claim->part_count; part++) {
        for (size_t index = 0; index < claim->parts[part]->charge_count; index++) {
            const struct audit_charge *charge = &claim->parts[part]->charges[index];
            if (charge->measure != MEASURE_SUBMITTED || count_parts_with(claim, part, charge) > 0)
                continue;
            if (count->is_upper_bound ||
                count_parts_with(claim, claim->part_count, charge) == claim->part_count)
                array_push(&count->charges, charge);
        }
    }
}

// Returns whether the job counts towards any such limit.
static bool add_job(const struct auditor *auditor, struct submit_count *count, size_t job,
                    int64_t copies)
{
    list_charges(auditor, count, job);
    for (size_t index = 0; index < count->charges.count; index++)
        count->held[count->charges.items[index]->counter] +=
            copies * count->charges.items[index]->amount;
    return count->charges.count > 0;
}

static void take_job(const struct auditor *auditor, struct submit_count *count, size_t job)
{
    if (add_job(auditor, count, job, 1))
        heap_set(&count->ends, (uint32_t)job, auditor->schedule->outcomes[job].end, job);
}

// Returns whether that leaves a resource quota exceeded.
static bool add_attempt(const struct auditor *auditor, struct submit_count *count, size_t attempt,
                        int64_t copies)
{
    const struct audit_terms *terms =
        audit_terms_of_attempt(auditor, auditor_attempt(auditor, attempt));
    bool is_over = false;
    for (size_t index = 0; index < terms->charge_count; index++) {
        const struct audit_charge *charge = &terms->charges[index];
        if (!charge->counts_with_submits)
            continue;
        count->held[charge->counter] += copies * charge->amount;
        is_over |= count->held[charge->counter] > charge->most;
    }
    return is_over;
}

static void end_jobs_by(const struct auditor *auditor, struct submit_count *count, int64_t time)
{
    while (heap_min_key(&count->ends) <= time)
        add_job(auditor, count, heap_pop(&count->ends).item, -1);
    while (heap_min_key(&count->attempt_ends) <= time)
        add_attempt(auditor, count, heap_pop(&count->attempt_ends).item, -1);
}

// Counts the attempts that start before this time. They are in the order of their starts.
static void start_attempts_before(struct auditor *auditor, struct submit_count *count, int64_t time)
{
    if (auditor->config->policy->pod_rules.quota_count == 0)
        return;

    for (; count->next_attempt < auditor->schedule->history.attempts.count; count->next_attempt++) {
        size_t number = count->next_attempt;
        const struct attempt *attempt = auditor_attempt(auditor, number);
        if (attempt->start >= time)
            return;
        if (!count->is_upper_bound)
            end_jobs_by(auditor, count, attempt->start);

        bool is_over = add_attempt(auditor, count, number, 1);
        heap_set(&count->attempt_ends, (uint32_t)number, attempt->end, number);
        if (is_over && !count->is_upper_bound && !auditor_was_under_way(auditor, attempt))
            auditor_report(auditor, attempt->job, attempt->start, AUDIT_OVER_LIMIT);
    }
}

// Whether so many jobs like this one would be too many.
static bool is_full(const struct auditor *auditor, struct submit_count *count, size_t job,
                    int64_t jobs)
{
    list_charges(auditor, count, job);
    for (size_t index = 0; index < count->charges.count; index++) {
        const struct audit_charge *charge = count->charges.items[index];
        if (count->held[charge->counter] + (wide_int)jobs * charge->amount > charge->most)
            return true;
    }
    return false;
}

static struct submit_count count_create(struct auditor *auditor, bool is_upper_bound)
{
    wide_int *held = arena_zeroed(&auditor->arena, audit_counter_count(auditor), sizeof *held);
    return (struct submit_count){.is_upper_bound = is_upper_bound, .held = held};
}

static void count_free(struct submit_count *count)
{
    heap_free(&count->ends);
    heap_free(&count->attempt_ends);
    array_free(&count->charges);
}

// An array is taken or refused as a whole, unless its tasks differ.
static size_t end_of_array(const struct auditor *auditor, size_t first)
{
    size_t end = first + 1;
    while (end < auditor->config->workload->jobs.count &&
           auditor_job(auditor, end)->continues_array)
        end++;
    return end;
}

// A preemptor counts in its quotas during its victims' grace time, which no attempt shows.
static bool may_meet_preemptor(const struct auditor *auditor, size_t job)
{
    return auditor->has_grace && reference_is_bare(auditor_request(auditor, job)) &&
           audit_has_limits(auditor, job);
}

const bool *audit_submits(struct auditor *auditor)
{
    const struct schedule *schedule = auditor->schedule;
    bool *may_be_full = arena_zeroed(&auditor->arena, schedule->submitted, sizeof *may_be_full);
    struct submit_count least = count_create(auditor, false);
    struct submit_count most = count_create(auditor, true);

    size_t array_end = 0;
    for (size_t job = 0; job < schedule->submitted; job++) {
        int64_t now = auditor->submit_served_at[job];
        if (now > auditor->config->until)
            break;
        start_attempts_before(auditor, &least, now);
        start_attempts_before(auditor, &most, now + 1);
        end_jobs_by(auditor, &least, now);
        end_jobs_by(auditor, &most, now - 1);

        if (job >= array_end)
            array_end = end_of_array(auditor, job);

        if (schedule->states[job] == JOB_REJECTED) {
            bool follows_refusal =
                auditor_job(auditor, job)->continues_array && may_be_full[job - 1];
            may_be_full[job] = follows_refusal || may_meet_preemptor(auditor, job) ||
                               is_full(auditor, &most, job, (int64_t)(array_end - job));
        } else if (schedule->outcomes[job].end >= now) {
            bool was_queued =
                schedule->outcomes[job].end > now && !auditor_job(auditor, job)->already_running;
            if (was_queued && is_full(auditor, &least, job, 1))
                auditor_report(auditor, job, now, AUDIT_OVER_SUBMIT_LIMIT);
            take_job(auditor, &least, job);
            take_job(auditor, &most, job);
        }
    }

    start_attempts_before(auditor, &least, NEVER);
    count_free(&least);
    count_free(&most);
    return may_be_full;
}
