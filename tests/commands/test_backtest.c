// `headroom backtest`, on a log whose recorded waits are those of a simulation.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// The jobs use about a tenth of their limits. `held` is added to each recorded wait.
static void write_log(int64_t held)
{
    struct play *play =
        play_run("cluster: {n: {cpus: 16}}\n"
                 "workload: {all: {count: 250, arrivals: {poisson: 1.3/h}, cpus: 8,\n"
                 "  runtime: {uniform: {min: 10m, max: 110m}}, limit: 10h}}\n");

    FILE *file = fopen("log.swf", "w");
    require(file, "cannot write log.swf");
    fputs("; MaxProcs: 16\n", file);
    for (size_t index = 0; index < play->run.workload.jobs.count; index++) {
        const struct job *job = &play->run.workload.jobs.items[index];
        int64_t submit = job->submit / SECOND;
        int64_t wait = (play->run.schedule.outcomes[index].start + held) / SECOND - submit;
        fprintf(file, "%zu %.0f %.0f %.0f 8 -1 -1 8 36000 -1 1 1 -1 -1 -1 -1 -1 -1\n", index + 1,
                (double)submit, (double)wait, floor(in_seconds(job->runtime)));
    }
    fclose(file);
    play_destroy(play);
}

TEST(likely_starts_beat_limits_and_their_ranges_hold_most_starts)
{
    write_log(0);
    json_t *result = parsed(shell(0, "headroom backtest log.swf --moments 40 --json").out);
    assert_true(json_number_at(result, "submitted.moments") == 40);

    double error = json_number_at(result, "submitted.error.likely");
    assert_true(error < 0.2 * json_number_at(result, "submitted.error.limits"));
    assert_true(error < json_number_at(result, "submitted.error.no_wait"));
    assert_true(json_number_at(result, "submitted.coverage") >= 0.75);
    assert_true(json_number_at(result, "submitted.range_width") < 3600);
}

TEST(the_ranges_widen_by_waits_that_the_simulation_lacks)
{
    write_log(3 * HOUR);
    json_t *result = parsed(shell(0, "headroom backtest log.swf --moments 30 --json").out);
    assert_true(json_number_at(result, "submitted.error.no_wait") >= 3 * 3600);
    assert_true(json_number_at(result, "submitted.error.likely") < 3600);
    assert_true(json_number_at(result, "submitted.coverage") >= 0.7);
    assert_true(json_number_at(result, "waiting.coverage") >= 0.7);
}

TEST(threads_change_nothing)
{
    write_log(0);
    const char *one = shell(0, "headroom backtest log.swf --moments 6 --threads 1").out;
    assert_string_equal(one, shell(0, "headroom backtest log.swf --moments 6 --threads 4").out);
    assert_contains(one, "Started within the range");
}

TEST(too_little_history_for_each_prediction_is_said)
{
    write_log(0);
    const char *said = shell(0, "headroom backtest log.swf --moments 5 --since 1h").out;
    assert_contains(said, "No job had a likely start");
}

TEST(a_workload_without_enough_recorded_waits_is_refused)
{
    assert_contains(shell(2, "headroom backtest burst").err, "the waits that the jobs really had");

    write_log(0);
    assert_contains(shell(2, "head -n 31 log.swf >short.swf; headroom backtest short.swf").err,
                    "short.swf: a backtest needs at least 100 jobs, and this history has 30");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(likely_starts_beat_limits_and_their_ranges_hold_most_starts),
        SANDBOXED(the_ranges_widen_by_waits_that_the_simulation_lacks),
        SANDBOXED(threads_change_nothing),
        SANDBOXED(too_little_history_for_each_prediction_is_said),
        SANDBOXED(a_workload_without_enough_recorded_waits_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
