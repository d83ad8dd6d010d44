// A job that ends at the instant of a submit may have ended before it or after. So the jobs are
// counted twice: once with such jobs, to excuse a refusal, and once without, to find a fault.
#include "sim/audit/submit_checks.h"

#include "base/util/heap.h"
#include "base/util/memory.h"
#include "sim/audit/limits.h"

struct submit_count {
    int64_t *held;    // by counter
    struct heap ends; // of the jobs that are counted
};

// A job counts where its first alternative does.
static const struct audit_terms *terms_of(const struct auditor *auditor, size_t job)
{
    return audit_claim_of(auditor, job)->parts[0];
}

// Returns whether the job counts towards any such limit.
static bool add_job(const struct auditor *auditor, struct submit_count *count, size_t job,
                    int64_t copies)
{
    const struct audit_terms *terms = terms_of(auditor, job);
    bool counts = false;
    for (size_t index = 0; index < terms->charge_count; index++) {
        if (terms->charges[index].measure == MEASURE_SUBMITTED) {
            count->held[terms->charges[index].counter] += copies * WHOLE;
            counts = true;
        }
    }
    return counts;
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
static bool is_full(const struct auditor *auditor, const struct submit_count *count, size_t job,
                    int64_t jobs)
{
    const struct audit_terms *terms = terms_of(auditor, job);
    for (size_t index = 0; index < terms->charge_count; index++) {
        const struct audit_charge *charge = &terms->charges[index];
        if (charge->measure == MEASURE_SUBMITTED &&
            count->held[charge->counter] + jobs * WHOLE > charge->most)
            return true;
    }
    return false;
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
    struct arena *arena = &auditor->arena;
    bool *may_be_full = arena_zeroed(arena, schedule->submitted, sizeof *may_be_full);
    struct submit_count least = {
        .held = arena_zeroed(arena, audit_counter_count(auditor), sizeof(int64_t))};
    struct submit_count most = {
        .held = arena_zeroed(arena, audit_counter_count(auditor), sizeof(int64_t))};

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

    heap_free(&least.ends);
    heap_free(&most.ends);
    return may_be_full;
}
