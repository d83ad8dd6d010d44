#include "loadgen/tracking/stage_times.h"

#include "loadgen/tracking/pod_ledger.h"

// For a stage that the job has not come to, both are NEVER. For one that it is in, `to` is.
struct stage_span {
    int64_t from;
    int64_t to;
    bool is_skipped;
};

// Sets when each stage ended, as far as the ledger knows, and whether the job had no need of it.
static void find_ends(const struct ledger *ledger, size_t job_index, struct stage_span *spans)
{
    const struct tracked_job *job = &ledger->jobs.items[job_index];
    const struct job_pods *pods = &ledger->pods.of_job.items[job_index];
    int64_t created = pod_ledger_time_of(ledger, job_index, POD_CREATED);
    int64_t bound = pod_ledger_time_of(ledger, job_index, POD_BOUND);

    // A watch may show the pod before the submit's answer has come.
    spans[STAGE_ACCEPTED].to = min_i64(job->submit.answered, created);
    spans[STAGE_BLOCKED].to = pods->block == BLOCK_NONE ? pods->unblocked : NEVER;
    spans[STAGE_BLOCKED].is_skipped = spans[STAGE_BLOCKED].to == LONG_AGO;
    spans[STAGE_POD_CREATED].to = created;
    spans[STAGE_BOUND].to = min_i64(bound, pods->unschedulable_since);
    spans[STAGE_UNSCHEDULABLE].to = bound;
    spans[STAGE_UNSCHEDULABLE].is_skipped = pods->unschedulable_since == NEVER;
    spans[STAGE_RUNNING].to = pod_ledger_time_of(ledger, job_index, POD_RUNNING);
    spans[STAGE_COMPLETE].to = window_middle(job->observed.end);
}

static void find_spans(const struct ledger *ledger, size_t job_index,
                       struct stage_span spans[JOB_STAGES])
{
    memset(spans, 0, JOB_STAGES * sizeof *spans);
    find_ends(ledger, job_index, spans);

    int64_t time = ledger->jobs.items[job_index].plan.submit;
    for (size_t stage = 0; stage < JOB_STAGES; stage++) {
        struct stage_span *span = &spans[stage];
        if (span->is_skipped)
            continue;
        if (stage == STAGE_COMPLETE)
            time = max_i64(time, pod_ledger_time_of(ledger, job_index, POD_SUCCEEDED));

        span->from = time;
        span->to = max_i64(span->to, time);
        time = span->to;
    }
}

struct stage_times stage_times_of(const struct ledger *ledger, size_t job_index, int64_t now)
{
    struct stage_times times;
    for (size_t stage = 0; stage < JOB_STAGES; stage++) {
        times.spent[stage] = NEVER;
        times.ended[stage] = NEVER;
    }

    const struct tracked_job *job = &ledger->jobs.items[job_index];
    if (job->record == NO_INDEX || job->problems.is_lost || job->plan.is_ballast)
        return times;

    struct stage_span spans[JOB_STAGES];
    find_spans(ledger, job_index, spans);
    int64_t until = min_i64(min_i64(job->closed, now), window_middle(job->observed.end));

    for (size_t stage = 0; stage < JOB_STAGES; stage++) {
        const struct stage_span *span = &spans[stage];
        if (span->is_skipped || span->from == NEVER)
            continue;

        // A completed job has passed every stage, even if its pods went before we saw them.
        if (span->to == NEVER && job->observed.state == JOB_COMPLETED)
            break;

        int64_t end = span->to == NEVER ? until : span->to;
        if (end != NEVER)
            times.spent[stage] = max_i64(end - span->from, 0);
        times.ended[stage] = span->to;
    }
    return times;
}

void stage_times_count(const struct ledger *ledger, size_t job_index, int64_t now,
                       struct tally *tally)
{
    struct stage_times times = stage_times_of(ledger, job_index, now);
    for (unsigned stage = 0; stage < JOB_STAGES; stage++) {
        if (times.spent[stage] != NEVER)
            histogram_add(&tally->timings[TIMING_STAGES + stage], times.spent[stage]);
        if (times.ended[stage] != NEVER)
            tally_raise_peak(tally, PEAK_STAGE_ENDS + stage, times.ended[stage]);
    }
}

enum job_stage stage_at(const struct ledger *ledger, size_t job_index, int64_t time)
{
    struct stage_span spans[JOB_STAGES];
    find_spans(ledger, job_index, spans);

    for (enum job_stage stage = 0; stage < JOB_STAGES; stage++)
        if (!spans[stage].is_skipped && spans[stage].from <= time && time < spans[stage].to)
            return stage;
    return JOB_STAGES;
}
