// A job that ends at the instant of a submit may have ended before it or after, and a job with
// several partitions counts in just one of them. So the jobs are counted twice: wherever they may
// count, to excuse a refusal, and where they surely do, to find a fault.
#include "sim/audit/submit_checks.h"

#include "base/util/heap.h"
#include "base/util/memory.h"
#include "sim/audit/limits.h"

struct submit_count {
    bool is_upper_bound;
    int64_t *held;                              // by counter
    struct heap ends;                           // of the jobs that are counted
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
        count->held[count->charges.items[index]->counter] += copies * WHOLE;
    return count->charges.count > 0;
}

static void take_job(const struct auditor *auditor, struct submit_count *count, size_t job)
{
    if (add_job(auditor, count, job, 1))
        heap_set(&count->ends, (uint32_t)job, auditor->schedule->outcomes[job].end, job);
}

static void end_jobs_by(const struct auditor *auditor, struct submit_count *count, int64_t time)
{
    while (heap_min_key(&count->ends) <= time)
        add_job(auditor, count, heap_pop(&count->ends).item, -1);
}

// Whether so many jobs like this one would be too many.
static bool is_full(const struct auditor *auditor, struct submit_count *count, size_t job,
                    int64_t jobs)
{
    list_charges(auditor, count, job);
    for (size_t index = 0; index < count->charges.count; index++) {
        const struct audit_charge *charge = count->charges.items[index];
        if (count->held[charge->counter] + jobs * WHOLE > charge->most)
            return true;
    }
    return false;
}

static struct submit_count count_create(struct auditor *auditor, bool is_upper_bound)
{
    int64_t *held = arena_zeroed(&auditor->arena, audit_counter_count(auditor), sizeof *held);
    return (struct submit_count){.is_upper_bound = is_upper_bound, .held = held};
}

static void count_free(struct submit_count *count)
{
    heap_free(&count->ends);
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
        end_jobs_by(auditor, &least, now);
        end_jobs_by(auditor, &most, now - 1);

        if (job >= array_end)
            array_end = end_of_array(auditor, job);

        if (schedule->states[job] == JOB_REJECTED) {
            bool follows_refusal =
                auditor_job(auditor, job)->continues_array && may_be_full[job - 1];
            may_be_full[job] =
                follows_refusal || is_full(auditor, &most, job, (int64_t)(array_end - job));
        } else if (schedule->outcomes[job].end >= now) {
            bool was_queued =
                schedule->outcomes[job].end > now && !auditor_job(auditor, job)->already_running;
            if (was_queued && is_full(auditor, &least, job, 1))
                auditor_report(auditor, job, now, AUDIT_OVER_SUBMIT_LIMIT);
            take_job(auditor, &least, job);
            take_job(auditor, &most, job);
        }
    }

    count_free(&least);
    count_free(&most);
    return may_be_full;
}
