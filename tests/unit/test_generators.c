// Generated workloads have the distributions and arrivals that they were asked for.
#include "tests/support/play.h"

#include "base/metrics/stats.h"
#include "base/util/memory.h"

static struct play *drawn(const char *streams)
{
    char *yaml = memory_format("workload: {%s}", streams);
    struct play *play = play_prepare(yaml);
    free(yaml);
    return play;
}

static size_t arrivals_within(const struct play *play, int64_t from, int64_t to, int64_t cycle)
{
    size_t count = 0;
    for (size_t index = 0; index < play->run.workload.jobs.count; index++) {
        int64_t time = play->run.workload.jobs.items[index].submit % cycle;
        count += time >= from && time < to;
    }
    return count;
}

TEST(each_distribution_has_its_median_and_tail)
{
    enum { COUNT = 100000 };
    const struct {
        const char *runtime;
        double p50, p95;
    } CASES[] = {
        {"{exponential: {mean: 1m}}", 60 * log(2), 60 * log(20)},
        {"{lognormal: {median: 1m, sigma: 0.5}}", 60, 60 * exp(0.5 * 1.644854)},
        {"{uniform: {min: 10, max: 110}}", 60, 105},
        {"{weibull: {scale: 1m, shape: 2}}", 60 * sqrt(log(2)), 60 * sqrt(log(20))},
        {"{pareto: {min: 1m, shape: 3}}", 60 * cbrt(2), 60 * cbrt(20)},
        {"{choice: {10: 45, 1m: 45, 1h: 10}}", 60, 3600},
    };
    static double values[COUNT];
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        char *stream = memory_format("all: {count: %d, runtime: %s}", COUNT, CASES[index].runtime);
        struct play *play = drawn(stream);
        for (size_t job = 0; job < COUNT; job++)
            values[job] = in_seconds(play->run.workload.jobs.items[job].runtime);
        assert_near(stats_of(values, COUNT).p50 / CASES[index].p50, 1, 0.02);
        assert_near(stats_of(values, COUNT).p95 / CASES[index].p95, 1, 0.02);
        play_destroy(play);
        free(stream);
    }
}

TEST(a_uniform_count_takes_both_ends_equally)
{
    struct play *play =
        drawn("all: {count: 30000, runtime: 1, tasks: {uniform: {min: 1, max: 3}}}");
    const struct workload *workload = &play->run.workload;
    int counts[4] = {0};
    for (size_t job = 0; job < workload->jobs.count; job++)
        counts[workload_request(workload, workload->jobs.items[job].request)->tasks]++;
    for (int tasks = 1; tasks <= 3; tasks++)
        assert_in_range(counts[tasks], 9600, 10400);
    play_destroy(play);
}

TEST(bursts_arrive_within_their_window)
{
    struct play *play = drawn(
        "all: {count: 500, runtime: 1, arrivals: {burst: {size: 200, every: 6h, over: 30s}}}");
    assert_int_equal(arrivals_within(play, 0, 30 * SECOND + 1, 6 * HOUR), 500);
    assert_int_equal(arrivals_within(play, 12 * HOUR, 13 * HOUR, NEVER), 100);
    assert_in_range(arrivals_within(play, 0, 15 * SECOND, 6 * HOUR), 210, 290);
    play_destroy(play);
}

TEST(a_period_ends_the_arrivals)
{
    struct play *play = drawn("all: {for: 1d, runtime: 1, arrivals: {every: 1h}, compress: 2}");
    assert_int_equal(play->run.workload.jobs.count, 24);
    assert_int_equal(array_last(&play->run.workload.jobs).submit, 23 * HOUR / 2);
    play_destroy(play);
}

TEST(a_daily_rhythm_keeps_the_mean_rate)
{
    struct play *play = drawn(
        "all: {for: 100d, runtime: 1, arrivals: {poisson: 100/h, daily: {peak: 14h, ratio: 4}}}");
    assert_near(play->run.workload.jobs.count / 240000.0, 1, 0.01);
    assert_near((double)arrivals_within(play, 13 * HOUR, 15 * HOUR, DAY) /
                    (double)arrivals_within(play, HOUR, 3 * HOUR, DAY),
                4, 0.25);
    play_destroy(play);
}

TEST(another_stream_or_field_changes_no_draw)
{
#define STREAM "a: {count: 50, arrivals: {poisson: 9/h}, runtime: {exponential: {mean: 1h}}"
    struct play *alone = drawn(STREAM "}");
    struct play *beside = drawn("b: {count: 9, runtime: {exponential: {mean: 1h}}}, " STREAM
                                ", gpus: {choice: {1: 1, 2: 1}}}");
    for (size_t job = 0; job < 50; job++) {
        const struct job *a = &alone->run.workload.jobs.items[job];
        const struct job *b = &beside->run.workload.jobs.items[9 + job];
        assert_true(a->submit == b->submit && a->runtime == b->runtime);
    }
    assert_int_not_equal(beside->run.workload.jobs.items[0].runtime,
                         beside->run.workload.jobs.items[9].runtime);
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
