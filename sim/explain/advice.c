// These changes are tried, in this order:
//
//  1. A shorter time limit, down to the true run time.
//  2. Leaving out a constraint on where the job runs.
//  3. The same resources in all, as more and smaller tasks.
//  4. Less of one resource.
//
// The last three are made in the form in which the job was written; see advice_forms.h.
//
// A run with a changed job stops at the deadline, because a later start would be of no interest.
// Only a change that is about to be advised is run further, to see that the job also ends well.
#include "sim/explain/advice.h"

#include "base/io/json.h"
#include "base/util/format.h"
#include "sim/explain/advice_forms.h"
#include "sim/explain/advice_topology.h"
#include "workloads/model/request_source.h"

// A change must save one part in so many of the wait.
enum { MIN_SAVING_DIVISOR = 10 };

static struct changed_job with_limit(const struct advice_search *search, const void *what,
                                     int64_t limit)
{
    (void)what;
    struct changed_job changed = search->original;
    changed.limit = limit;
    return changed;
}

static void try_shorter_limit(const struct advice_search *search)
{
    // The limit must still cover the job's work, its checkpoints, and the time that it was slowed.
    const struct job *job = &search->run->workload.jobs.items[search->job];
    const struct request *request = &search->original.request;
    int64_t length = length_with_checkpoints(request_ext(request)->queue.checkpoint, job->runtime);
    length += (int64_t)schedule_slowed_by(&search->run->schedule, search->job);

    // Slurm takes only whole minutes.
    bool counts_seconds = job->runtime < 10 * MINUTE && !request_source(request)->sbatch;
    struct lowering lowering = {
        .original = search->original.limit,
        .min_value = max_i64(length, 1),
        .step = counts_seconds ? SECOND : MINUTE,
        .change = with_limit,
    };
    int64_t limit;
    int64_t start;
    if (!advice_lower(search, lowering, &limit, &start))
        return;

    json_t *fields = json_object();
    json_put_number(fields, "limit", in_seconds(limit));
    struct phrase words =
        phrase_of("with a limit of %.40s", human_duration(in_seconds(limit)).text);
    advice_add_change(search, start, words, fields);
}

static void try_other_requests(const struct advice_search *search)
{
    const struct request_source *source = request_source(&search->original.request);
    if (source->bundles)
        advice_try_bundles(search);
    else if (source->sbatch)
        advice_try_sbatch(search);
    else
        advice_try_fields(search);
}

static bool limit_may_matter(const struct replication *run, bool is_rejected)
{
    const struct policy *policy = run->config.policy;
    if (run->config.cluster->reservation_count > 0 || accounts_are_used(&policy->accounts))
        return true;
    return !is_rejected && policy_uses_limits(policy);
}

// A throttle counts the jobs of one request, so in a trial any other request would escape it.
static bool waited_for_throttle(const struct advice_search *search,
                                const struct wait_timeline *timeline)
{
    return request_ext(&search->original.request)->queue.max_running > 0 &&
           wait_timeline_has_cause(timeline, CAUSE_QUOTA);
}

static void try_changes(struct advice_search *search, const struct wait_timeline *timeline)
{
    const struct replication *run = search->run;
    int64_t submit = run->workload.jobs.items[search->job].submit;

    // For a job that was rejected, any start at all is a gain.
    bool is_rejected = run->schedule.states[search->job] == JOB_REJECTED;
    if (is_rejected) {
        search->deadline = min_i64(run->config.until, submit + DURATION_MAX);
    } else {
        int64_t wait = schedule_wait_end(&run->schedule, search->job) - submit;
        if (wait <= 0)
            return;
        search->deadline = submit + wait - (wait + MIN_SAVING_DIVISOR - 1) / MIN_SAVING_DIVISOR;
    }

    if (limit_may_matter(run, is_rejected))
        try_shorter_limit(search);
    if (waited_for_throttle(search, timeline))
        return;

    advice_try_looser_topology(search);
    try_other_requests(search);
}

json_t *advice_for_job(struct replication *run, struct submit_context site,
                       const struct wait_timeline *timeline, struct error *error)
{
    size_t index = timeline->job;
    const struct job *job = &run->workload.jobs.items[index];
    struct trials trials = {.run = run, .job = index, .error = error};
    struct arena arena = {0};
    struct request_builder builder = {
        .submit_context = site,
        .parts = &run->workload.parts,
        .name = intern_at(&run->workload.streams, job->stream),
        .makes_workload = true,
    };
    struct advice_search search = {
        .run = run,
        .job = index,
        .trials = &trials,
        .builder = &builder,
        .arena = &arena,
        .original.request = *workload_request(&run->workload, job->request),
        .original.limit = job->limit,
        .changes = json_array(),
    };

    try_changes(&search, timeline);
    trials_free(&trials);
    request_builder_free(&builder);
    arena_free(&arena);
    if (trials.has_failed) {
        json_decref(search.changes);
        return NULL;
    }
    return search.changes;
}
