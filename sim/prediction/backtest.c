#include "sim/prediction/backtest.h"

#include <math.h>

#include "base/metrics/stats.h"
#include "base/util/memory.h"
#include "sim/prediction/bounded_run.h"
#include "sim/prediction/prediction.h"
#include "sim/prediction/sampling.h"

enum {
    MIN_JOBS = 100,
    RECENT_STARTS = 100, // for the recent median
    LEAD_IN_DIVISOR = 4, // the moments begin after this part of the jobs, or after `since`
};

// Recorded times are whole seconds.
#define LOG_RESOLUTION SECOND

static const char *const GROUP_NAMES[BACKTEST_GROUPS] = {
    [BACKTEST_SUBMITTED] = "submitted",
    [BACKTEST_WAITING] = "waiting",
};

static const char *const METHOD_NAMES[BACKTEST_METHODS] = {
    [BACKTEST_LIKELY] = "likely",
    [BACKTEST_LIMITS] = "limits",
    [BACKTEST_RECENT_MEDIAN] = "recent_median",
    [BACKTEST_NO_WAIT] = "no_wait",
};

static int64_t longest_limit(const struct workload *history)
{
    int64_t longest = 0;
    size_t limited = 0;
    for (size_t index = 0; index < history->jobs.count; index++) {
        int64_t limit = history->jobs.items[index].limit;
        if (limit == NEVER)
            continue;
        longest = max_i64(longest, limit);
        limited++;
    }
    return 2 * limited > history->jobs.count ? longest : 0;
}

bool backtest_init(struct backtest *backtest, const struct sim_config *run, int64_t since,
                   size_t moments, struct error *error)
{
    const struct workload *history = run->workload;
    const struct job *jobs = history->jobs.items;
    size_t count = history->jobs.count;
    *backtest = (struct backtest){.run = run, .since = since};
    if (!history->has_recorded_waits || history->keeps_unexplained_waits)
        return fail(error, "a backtest needs the waits that the jobs really had; give a site's "
                           "folder, an SWF log, or a trace with `recorded_wait`");
    if (count < MIN_JOBS)
        return fail(error,
                    "a backtest needs at least %d jobs, and this history has %zu; give a "
                    "longer one",
                    MIN_JOBS, count);

    size_t first = 0;
    while (first < count / LEAD_IN_DIVISOR && jobs[first].submit - jobs[0].submit < since)
        first++;

    backtest->first_job = first;
    backtest->moments = moments < count - first ? moments : count - first;
    backtest->longest_limit = longest_limit(history);
    backtest->scores = memory_zeroed(backtest->moments, sizeof *backtest->scores);
    return true;
}

void backtest_free(struct backtest *backtest)
{
    free(backtest->scores);
}

static int64_t recent_median(const struct queue_state *state)
{
    struct past_list jobs = past_all_jobs(state->past, JOB_EVENT_START, state->moment);
    double waits[RECENT_STARTS];
    size_t count = 0;
    for (; count < jobs.count && count < RECENT_STARTS; count++) {
        const struct past_job *job = past_job_from_end(state->past, jobs, count + 1);
        waits[count] = (double)(job->start - job->submit);
    }
    return (int64_t)stats_of(waits, count).p50;
}

// By job of the state. A job without a limit runs for the longest limit of any. The caller frees
// the result.
static int64_t *starts_by_limits(const struct backtest *backtest, struct queue_state *state)
{
    size_t count = state->jobs.count;
    int64_t *starts = memory_zeroed(count, sizeof *starts);
    if (backtest->longest_limit == 0)
        return starts;

    uint32_t *jobs = memory_zeroed(count, sizeof *jobs);
    for (uint32_t index = 0; index < count; index++) {
        struct job *job = &state->workload.jobs.items[index];
        job->runtime = min_i64(job->runtime, backtest->longest_limit);
        jobs[index] = index;
    }

    struct bounded_run run = {.jobs = jobs, .job_count = count, .starts = starts};
    bounded_run_play(&run, state, INT64_MAX);
    free(jobs);
    return starts;
}

// All times are from the moment.
static void score_job(struct backtest_score *score, int64_t real_start, struct likely_start likely,
                      const int64_t starts[BACKTEST_METHODS])
{
    if (likely.median == NEVER || starts[BACKTEST_LIMITS] >= UNREACHED) {
        score->unpredicted++;
        return;
    }

    score->jobs++;
    for (size_t method = 0; method < BACKTEST_METHODS; method++)
        score->errors[method] += fabs(in_seconds(starts[method] - real_start));
    score->widths += in_seconds(likely.late - likely.early);
    if (real_start < likely.early - LOG_RESOLUTION)
        score->too_early++;
    if (real_start > likely.late + LOG_RESOLUTION)
        score->too_late++;
}

static void score_state(const struct backtest *backtest, struct queue_state *state,
                        struct backtest_score scores[BACKTEST_GROUPS])
{
    struct prediction_input input = {
        .snapshot = &state->config, .history = backtest->run->workload, .since = backtest->since};
    struct prediction prediction = prediction_make(&input);
    int64_t *by_limits = starts_by_limits(backtest, state);
    int64_t usual_wait = recent_median(state);

    for (size_t index = 0; index < state->jobs.count; index++) {
        const struct present_job *job = &state->jobs.items[index];
        const struct job *recorded = state->past->jobs.items[job->past_job].recorded;
        if (!job->is_waiting || recorded->recorded_wait == NEVER)
            continue;

        struct likely_start likely = prediction.starts ? prediction.starts[index] : NO_LIKELY_START;
        const int64_t starts[BACKTEST_METHODS] = {
            [BACKTEST_LIKELY] = likely.median,
            [BACKTEST_LIMITS] = by_limits[index],
            [BACKTEST_RECENT_MEDIAN] = max_i64(usual_wait - job->waited, 0),
            [BACKTEST_NO_WAIT] = 0,
        };
        bool is_new = index == state->jobs.count - 1;
        score_job(&scores[is_new ? BACKTEST_SUBMITTED : BACKTEST_WAITING],
                  recorded->recorded_wait - job->waited, likely, starts);
    }

    free(by_limits);
    prediction_free(&prediction);
}

void backtest_moment(struct backtest *backtest, size_t moment)
{
    const struct workload *history = backtest->run->workload;
    size_t index = sampled_job(moment, backtest->moments, backtest->first_job, history->jobs.count);
    const struct job *job = &history->jobs.items[index];

    struct past past = past_create(history, job->submit, backtest->since);
    size_t last_job = past.jobs.count;
    while (last_job > 0 && past.jobs.items[last_job - 1].recorded != job)
        last_job--;

    if (last_job > 0) {
        struct queue_state state;
        queue_state_of_past(&state, &past, last_job - 1);
        queue_state_add_run(&state, backtest->run, 0);
        score_state(backtest, &state, backtest->scores[moment]);
        queue_state_free(&state);
    }
    past_free(&past);
}

// Each moment counts once, however many jobs waited then, so `jobs` is a count of moments.
static struct backtest_score sum_of_means(const struct backtest *backtest,
                                          enum backtest_group group)
{
    struct backtest_score sum = {0};
    for (size_t moment = 0; moment < backtest->moments; moment++) {
        const struct backtest_score *score = &backtest->scores[moment][group];
        sum.jobs += ratio(score->jobs, score->jobs);
        sum.unpredicted += ratio(score->unpredicted, score->unpredicted + score->jobs);
        sum.too_early += ratio(score->too_early, score->jobs);
        sum.too_late += ratio(score->too_late, score->jobs);
        sum.widths += ratio(score->widths, score->jobs);
        for (size_t method = 0; method < BACKTEST_METHODS; method++)
            sum.errors[method] += ratio(score->errors[method], score->jobs);
    }
    return sum;
}

static json_t *group_figures(const struct backtest *backtest, enum backtest_group group)
{
    struct backtest_score sum = sum_of_means(backtest, group);
    json_t *figures = memory_checked(json_object());
    json_put_number(figures, "moments", sum.jobs);
    json_put_number(figures, "unpredicted", sum.unpredicted / (double)backtest->moments);
    if (sum.jobs == 0)
        return figures;

    json_t *errors = json_put(figures, "error", memory_checked(json_object()));
    for (size_t method = 0; method < BACKTEST_METHODS; method++)
        if (method != BACKTEST_LIMITS || backtest->longest_limit > 0)
            json_put_number(errors, METHOD_NAMES[method], sum.errors[method] / sum.jobs);

    json_put_number(figures, "coverage", 1 - (sum.too_early + sum.too_late) / sum.jobs);
    json_put_number(figures, "before_range", sum.too_early / sum.jobs);
    json_put_number(figures, "after_range", sum.too_late / sum.jobs);
    json_put_number(figures, "range_width", sum.widths / sum.jobs);
    return figures;
}

json_t *backtest_figures(const struct backtest *backtest)
{
    json_t *figures = memory_checked(json_object());
    json_put_number(figures, "moments", (double)backtest->moments);
    json_put_number(figures, "since", in_seconds(backtest->since));
    json_put_number(figures, "claimed_coverage", PREDICTION_COVERAGE / 100.0);
    for (enum backtest_group group = 0; group < BACKTEST_GROUPS; group++)
        json_put(figures, GROUP_NAMES[group], group_figures(backtest, group));
    return figures;
}
