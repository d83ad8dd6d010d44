#include "loadgen/tracking/head_estimate.h"

#include "base/io/json.h"
#include "loadgen/tracking/pod_pace.h"

enum { MIN_SAMPLE = 5 };

// The length of the union of intervals, which are added in the order in which they begin.
struct busy_time {
    int64_t total;
    int64_t until; // the latest end so far; LONG_AGO at first
};

static void busy_time_add(struct busy_time *busy, int64_t from, int64_t to)
{
    int64_t uncounted_from = max_i64(from, busy->until);
    busy->total += max_i64(to - uncounted_from, 0);
    busy->until = max_i64(busy->until, to);
}

static int64_t time_per_submit(const struct ledger *ledger, size_t first_job)
{
    struct busy_time busy = {.until = LONG_AGO};
    int64_t submits = 0;
    for (size_t index = first_job; index < ledger->jobs.count; index++) {
        const struct job_submit *submit = &ledger->jobs.items[index].submit;
        if (submit->state == SUBMIT_ACKNOWLEDGED) {
            busy_time_add(&busy, submit->sent, submit->answered);
            submits++;
        }
    }

    if (submits < MIN_SAMPLE)
        return 0;
    return max_i64(busy.total / submits, 1);
}

// When the first of the jobs that ran came to its end; or NEVER.
static int64_t first_end(const struct ledger *ledger, size_t first_job)
{
    int64_t first = NEVER;
    for (size_t index = first_job; index < ledger->jobs.count; index++) {
        const struct job_observation *observed = &ledger->jobs.items[index].observed;
        if (window_has_happened(observed->start))
            first = min_i64(first, window_middle(observed->end));
    }
    return first;
}

// The starts that waited for nothing but the head. A delay runs from a job's acknowledgement to its
// start.
struct start_sample {
    int64_t count;
    struct busy_time busy;
    int64_t total_delay;
    int64_t min_delay;
    int64_t total_error; // by which the starts may be off
};

static struct start_sample sample_starts(const struct ledger *ledger, size_t first_job)
{
    // A job that started after another had ended may have been waiting for its resources.
    int64_t cutoff = first_end(ledger, first_job);

    struct start_sample sample = {.busy = {.until = LONG_AGO}, .min_delay = NEVER};
    for (size_t index = first_job; index < ledger->jobs.count; index++) {
        const struct tracked_job *job = &ledger->jobs.items[index];
        int64_t start = window_middle(job->observed.start);
        if (start >= cutoff || job->submit.state != SUBMIT_ACKNOWLEDGED ||
            job->observed.pending_reason != PENDING_UNEXPLAINED)
            continue;

        int64_t delay = start - job->submit.answered;
        sample.count++;
        busy_time_add(&sample.busy, job->submit.answered, start);
        sample.total_delay += delay;
        sample.min_delay = min_i64(sample.min_delay, delay);
        sample.total_error += window_error(job->observed.start);
    }
    return sample;
}

// Starts show the head's pace only if they queued for it.
static bool shows_queueing(const struct start_sample *sample, int64_t pass_interval)
{
    // A delay that every start has is no queueing, and nor is the wait for a scheduler's next pass.
    int64_t fixed_delay = max_i64(sample->min_delay, 0) + pass_interval;
    int64_t queueing = sample->total_delay - sample->count * fixed_delay;

    bool has_overlapping_waits = sample->total_delay > 2 * sample->busy.total;
    bool exceeds_polling_error = queueing > 3 * sample->total_error;
    return has_overlapping_waits && exceeds_polling_error && queueing > sample->busy.total;
}

static int64_t time_per_start(const struct ledger *ledger, size_t first_job)
{
    struct start_sample sample = sample_starts(ledger, first_job);
    if (sample.count < MIN_SAMPLE || !shows_queueing(&sample, ledger->target->pass_interval))
        return 0;
    return sample.busy.total / sample.count;
}

static void keep_quicker(int64_t *known, int64_t found)
{
    if (found != 0 && (*known == 0 || found < *known))
        *known = found;
}

void head_estimate_update(struct head_estimate *estimate, const struct ledger *ledger,
                          size_t first_job)
{
    keep_quicker(&estimate->submit_time, time_per_submit(ledger, first_job));
    if (target_has_pods(ledger->target)) {
        keep_quicker(&estimate->start_gap, pod_pace_of_starts(ledger, first_job));
        keep_quicker(&estimate->completion_gap, pod_pace_of_completions(ledger, first_job));
    } else {
        keep_quicker(&estimate->start_gap, time_per_start(ledger, first_job));
    }
}

// Three significant digits, but never with an exponent for a large number.
static json_t *rounded(double number, const char *unit)
{
    if (number < 100)
        return json_sprintf("%.3g%s", number, unit);
    return json_sprintf("%.0f%s", number, unit);
}

json_t *head_estimate_to_keys(struct head_estimate estimate, int64_t timeout)
{
    json_t *keys = json_object();
    if (estimate.submit_time)
        json_put(keys, "submit_time", rounded(1000 * in_seconds(estimate.submit_time), "ms"));
    if (estimate.start_gap)
        json_put(keys, "starts", rounded(1 / in_seconds(estimate.start_gap), "/s"));
    if (estimate.completion_gap)
        json_put(keys, "completions", rounded(1 / in_seconds(estimate.completion_gap), "/s"));
    if (json_object_size(keys) > 0)
        json_put(keys, "timeout", json_sprintf("%ss", exact_seconds(timeout).text));
    return keys;
}
