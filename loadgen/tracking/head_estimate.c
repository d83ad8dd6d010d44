#include "loadgen/tracking/head_estimate.h"

#include "base/io/json.h"
#include "loadgen/tracking/pod_ledger.h"

enum { MIN_SAMPLE = 5 };

// The pace of pods is taken from at least so many starts, and so long a time.
enum { MIN_POD_SAMPLE = 15 };
#define MIN_POD_SAMPLE_TIME (2 * SECOND)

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

// A job's way through the control plane, from its acceptance until nothing there held it up.
struct passage {
    int64_t accepted;
    int64_t done;
};

typedef ARRAY(struct passage) passage_array;

static int compare_by_done(const void *left, const void *right)
{
    const struct passage *first = left;
    const struct passage *second = right;
    return (first->done > second->done) - (first->done < second->done);
}

// The passages of the jobs that no rule of the site held back, in order of their ends.
static passage_array collect_passages(const struct ledger *ledger, size_t first_job)
{
    passage_array passages = {0};
    for (size_t index = first_job; index < ledger->jobs.count; index++) {
        const struct job_submit *submit = &ledger->jobs.items[index].submit;
        const struct job_pods *pods = &ledger->pods.of_job.items[index];
        int64_t started = pod_ledger_time_of(ledger, index, POD_RUNNING);
        int64_t done = min_i64(started, pods->unschedulable_since);

        bool was_blocked = pods->block != BLOCK_NONE || pods->unblocked != LONG_AGO;
        if (submit->state == SUBMIT_ACKNOWLEDGED && done != NEVER && !was_blocked)
            array_push(&passages, ((struct passage){.accepted = submit->answered, .done = done}));
    }

    if (passages.count > 0)
        qsort(passages.items, passages.count, sizeof *passages.items, compare_by_done);
    return passages;
}

// The controllers of Kubernetes let a first burst through at once, and only then keep to their
// rate. So the pace is that of the later half of the jobs. It shows only if those had to queue,
// which they did if their waits grew by a good part of the time that they took to pass.
static int64_t steady_gap(const passage_array *passages)
{
    size_t count = passages->count / 2;
    if (count < MIN_POD_SAMPLE)
        return 0;

    const struct passage *last = &array_last(passages);
    const struct passage *first = last - count;
    int64_t time = last->done - first->done;
    int64_t growth = (last->done - last->accepted) - (first->done - first->accepted);
    if (time < MIN_POD_SAMPLE_TIME || growth < time / 5)
        return 0;
    return time / (int64_t)count;
}

static int64_t time_per_pod_start(const struct ledger *ledger, size_t first_job)
{
    passage_array passages = collect_passages(ledger, first_job);
    int64_t gap = steady_gap(&passages);
    array_free(&passages);
    return gap;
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
    if (target_has_pods(ledger->target))
        keep_quicker(&estimate->start_gap, time_per_pod_start(ledger, first_job));
    else
        keep_quicker(&estimate->start_gap, time_per_start(ledger, first_job));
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
    if (json_object_size(keys) > 0)
        json_put(keys, "timeout", json_sprintf("%ss", exact_seconds(timeout).text));
    return keys;
}
