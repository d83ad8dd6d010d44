// Generated workloads have the distributions and arrivals that they were asked for.
#include "tests/support/play.h"

#include "base/metrics/stats.h"
#include "base/util/memory.h"

// Draws the jobs of a workload with one stream, which has these keys. The caller destroys the play.
static struct play *draw_stream(const char *keys)
{
    char *yaml = memory_format("workload: {all: {%s}}", keys);
    struct play *play = play_prepare(yaml);
    free(yaml);
    return play;
}

static size_t job_count(const struct play *play)
{
    return play->run.workload.jobs.count;
}

static const struct job *job_at(const struct play *play, size_t index)
{
    assert_true(index < job_count(play));
    return &play->run.workload.jobs.items[index];
}

// How many jobs arrive at or after `from` and before `to`, where time starts again from 0 after
// each `cycle`. With a cycle of NEVER, it does not.
static size_t arrivals_within(const struct play *play, int64_t from, int64_t to, int64_t cycle)
{
    size_t count = 0;
    for (size_t index = 0; index < job_count(play); index++) {
        int64_t time = job_at(play, index)->submit % cycle;
        if (time >= from && time < to)
            count++;
    }
    return count;
}

// The statistics, in seconds, of many run times that are drawn from the distribution.
static struct stats runtime_stats(const char *distribution)
{
    enum { COUNT = 100000 };
    char *keys = memory_format("count: %d, runtime: %s", COUNT, distribution);
    struct play *play = draw_stream(keys);
    free(keys);

    static double runtimes[COUNT];
    for (size_t index = 0; index < COUNT; index++)
        runtimes[index] = in_seconds(job_at(play, index)->runtime);
    play_destroy(play);
    return stats_of(runtimes, COUNT);
}

TEST(each_distribution_has_its_median_and_tail)
{
    // The values come from each distribution's quantile function. One value in 2 lies above the
    // median, and one in 20 above the 95th percentile.
    const double NORMAL_P95 = 1.644854;
    const struct {
        const char *distribution;
        double p50;
        double p95;
    } CASES[] = {
        {"{exponential: {mean: 1m}}", .p50 = 60 * log(2), .p95 = 60 * log(20)},
        {"{lognormal: {median: 1m, sigma: 0.5}}", .p50 = 60, .p95 = 60 * exp(0.5 * NORMAL_P95)},
        {"{uniform: {min: 10, max: 110}}", .p50 = 60, .p95 = 105},
        {"{weibull: {scale: 1m, shape: 2}}", .p50 = 60 * sqrt(log(2)), .p95 = 60 * sqrt(log(20))},
        {"{pareto: {min: 1m, shape: 3}}", .p50 = 60 * cbrt(2), .p95 = 60 * cbrt(20)},
        {"{choice: {10: 45, 1m: 45, 1h: 10}}", .p50 = 60, .p95 = 3600},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct stats stats = runtime_stats(CASES[index].distribution);

        assert_near(stats.p50 / CASES[index].p50, 1, 0.02);
        assert_near(stats.p95 / CASES[index].p95, 1, 0.02);
    }
}

TEST(a_uniform_count_takes_both_ends_equally)
{
    struct play *play = draw_stream("count: 30000, runtime: 1, tasks: {uniform: {min: 1, max: 3}}");

    int jobs_by_tasks[4] = {0};
    for (size_t index = 0; index < job_count(play); index++) {
        int64_t tasks = workload_request(&play->run.workload, job_at(play, index)->request)->tasks;
        assert_in_range(tasks, 1, 3);
        jobs_by_tasks[tasks]++;
    }

    // Each count has a mean of 10,000 and a standard deviation of 82.
    for (int tasks = 1; tasks <= 3; tasks++)
        assert_in_range(jobs_by_tasks[tasks], 9600, 10400);
    play_destroy(play);
}

TEST(bursts_arrive_within_their_window)
{
    struct play *play = draw_stream("count: 500, runtime: 1, "
                                    "arrivals: {burst: {size: 200, every: 6h, over: 30s}}");

    assert_int_equal(arrivals_within(play, 0, 30 * SECOND + 1, 6 * HOUR), 500);

    // The third burst has the 100 jobs that two full ones leave.
    assert_int_equal(arrivals_within(play, 12 * HOUR, 13 * HOUR, NEVER), 100);

    // About half of the jobs come in the first half of their window.
    assert_in_range(arrivals_within(play, 0, 15 * SECOND, 6 * HOUR), 210, 290);
    play_destroy(play);
}

TEST(a_period_ends_the_arrivals)
{
    struct play *play = draw_stream("for: 1d, runtime: 1, arrivals: {every: 1h}, compress: 2");

    // Jobs arrive at hours 0 to 23, and those times are then halved.
    assert_int_equal(job_count(play), 24);
    assert_int_equal(job_at(play, 23)->submit, 23 * HOUR / 2);
    play_destroy(play);
}

TEST(a_daily_rhythm_keeps_the_mean_rate)
{
    struct play *play = draw_stream("for: 100d, runtime: 1, "
                                    "arrivals: {poisson: 100/h, daily: {peak: 14h, ratio: 4}}");

    double mean_count = 100 * 24 * 100;
    assert_near(job_count(play) / mean_count, 1, 0.01);

    // The trough is twelve hours from the peak.
    double around_peak = (double)arrivals_within(play, 13 * HOUR, 15 * HOUR, DAY);
    double around_trough = (double)arrivals_within(play, HOUR, 3 * HOUR, DAY);
    assert_near(around_peak / around_trough, 4, 0.25);
    play_destroy(play);
}

TEST(another_stream_or_field_changes_no_draw)
{
    enum { A_JOBS = 50, B_JOBS = 9 };
    struct play *alone = play_prepare("workload:\n"
                                      "  a:\n"
                                      "    count: 50\n"
                                      "    arrivals: {poisson: 9/h}\n"
                                      "    runtime: {exponential: {mean: 1h}}\n");
    struct play *beside = play_prepare("workload:\n"
                                       "  b:\n"
                                       "    count: 9\n"
                                       "    runtime: {exponential: {mean: 1h}}\n"
                                       "  a:\n"
                                       "    count: 50\n"
                                       "    arrivals: {poisson: 9/h}\n"
                                       "    runtime: {exponential: {mean: 1h}}\n"
                                       "    gpus: {choice: {1: 1, 2: 1}}\n");

    // The jobs of b all arrive at 0, and so come before those of a.
    for (size_t index = 0; index < A_JOBS; index++) {
        const struct job *before = job_at(alone, index);
        const struct job *after = job_at(beside, B_JOBS + index);
        assert_int_equal(after->submit, before->submit);
        assert_int_equal(after->runtime, before->runtime);
    }

    // The two streams have the same distribution, but not the same draws.
    assert_int_not_equal(job_at(beside, 0)->runtime, job_at(beside, B_JOBS)->runtime);
    play_destroy(alone);
    play_destroy(beside);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_distribution_has_its_median_and_tail),
        cmocka_unit_test(a_uniform_count_takes_both_ends_equally),
        cmocka_unit_test(bursts_arrive_within_their_window),
        cmocka_unit_test(a_period_ends_the_arrivals),
        cmocka_unit_test(a_daily_rhythm_keeps_the_mean_rate),
        cmocka_unit_test(another_stream_or_field_changes_no_draw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
