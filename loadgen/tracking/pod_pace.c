#include "loadgen/tracking/pod_pace.h"

#include "base/util/sort.h"
#include "loadgen/tracking/pod_ledger.h"

// A pace is taken from at least so many jobs, and so long a time.
enum { MIN_SAMPLE = 15 };
#define MIN_SAMPLE_TIME (2 * SECOND)

// Even an idle Job controller takes a second to complete a Job. One that took longer has queued.
#define USUAL_COMPLETION_TIME (2 * SECOND)

// One job's wait for the control plane.
struct passage {
    int64_t from;
    int64_t to;
};

typedef ARRAY(struct passage) passage_array;

static int compare_ends(const void *left, const void *right)
{
    const struct passage *first = left;
    const struct passage *second = right;
    return compare_i64(first->to, second->to);
}

static void sort_by_end(passage_array *passages)
{
    array_sort(passages, compare_ends);
}

// From a job's acceptance until it ran, or only lacked room. A job that was blocked is left out.
static passage_array collect_starts(const struct ledger *ledger, size_t first_job)
{
    passage_array passages = {0};
    for (size_t index = first_job; index < ledger->jobs.count; index++) {
        const struct job_submit *submit = &ledger->jobs.items[index].submit;
        const struct job_pods *pods = &ledger->pods.of_job.items[index];
        int64_t started = pod_ledger_time_of(ledger, index, POD_RUNNING);
        struct passage passage = {.from = submit->answered,
                                  .to = min_i64(started, pods->unschedulable_since)};

        bool was_blocked = pods->block != BLOCK_NONE || pods->unblocked != LONG_AGO;
        if (submit->state == SUBMIT_ACKNOWLEDGED && passage.to != NEVER && !was_blocked)
            array_push(&passages, passage);
    }
    sort_by_end(&passages);
    return passages;
}

// The controllers let a first burst through at once, and only then keep to their rate. So the pace
// is that of the later half of the jobs. Those have queued if their waits grew by a good part of
// the time that they took to pass.
static int64_t pace_of_later_half(const passage_array *passages)
{
    size_t count = passages->count / 2;
    if (count < MIN_SAMPLE)
        return 0;

    const struct passage *last = &array_last(passages);
    const struct passage *first = last - count;
    int64_t time = last->to - first->to;
    int64_t growth = (last->to - last->from) - (first->to - first->from);
    if (time < MIN_SAMPLE_TIME || growth < time / 5)
        return 0;
    return time / (int64_t)count;
}

int64_t pod_pace_of_starts(const struct ledger *ledger, size_t first_job)
{
    passage_array passages = collect_starts(ledger, first_job);
    int64_t pace = pace_of_later_half(&passages);
    array_free(&passages);
    return pace;
}

// From the end of a job's last pod to the job's completion.
static passage_array collect_completions(const struct ledger *ledger, size_t first_job)
{
    passage_array passages = {0};
    for (size_t index = first_job; index < ledger->jobs.count; index++) {
        const struct job_observation *observed = &ledger->jobs.items[index].observed;
        struct passage passage = {.from = pod_ledger_time_of(ledger, index, POD_SUCCEEDED),
                                  .to = window_middle(observed->end)};
        if (observed->state == JOB_COMPLETED && passage.from != NEVER)
            array_push(&passages, passage);
    }
    sort_by_end(&passages);
    return passages;
}

static int64_t last_pod_creation(const struct ledger *ledger, size_t first_job)
{
    int64_t last = LONG_AGO;
    for (size_t index = first_job; index < ledger->jobs.count; index++) {
        int64_t created = pod_ledger_time_of(ledger, index, POD_CREATED);
        if (created != NEVER)
            last = max_i64(last, created);
    }
    return last;
}

// One controller creates pods and completes Jobs. So only the time after its last pod counts, and
// of that only the gaps between two completions during which the second was already waiting.
int64_t pod_pace_of_completions(const struct ledger *ledger, size_t first_job)
{
    passage_array passages = collect_completions(ledger, first_job);
    int64_t free_from = last_pod_creation(ledger, first_job);

    int64_t count = 0;
    int64_t time = 0;
    for (size_t index = 1; index < passages.count; index++) {
        const struct passage *passage = &passages.items[index];
        int64_t previous = passages.items[index - 1].to;
        if (previous >= free_from && passage->from + USUAL_COMPLETION_TIME < previous) {
            count++;
            time += passage->to - previous;
        }
    }
    array_free(&passages);

    if (count < MIN_SAMPLE || time < MIN_SAMPLE_TIME)
        return 0;
    return time / count;
}
