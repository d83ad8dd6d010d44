// The engine against queueing theory: first what holds exactly, then what holds on average.
#include "tests/support/play.h"

#include "sim/results/figures.h"

static struct play *queue_of(int servers, int jobs, const char *rate, const char *runtime,
                             const char *more)
{
    return play_run("{cluster: {pool: {nodes: %d, cpus: 1}}, policy: fcfs, workload: {all: "
                    "{count: %d, arrivals: {poisson: %s}, runtime: %s}}%s}",
                    servers, jobs, rate, runtime, more);
}

// With one server this is Lindley's recurrence, and with more Kiefer and Wolfowitz's.
TEST(fifo_starts_follow_the_recurrences)
{
    for (int servers = 1; servers <= 5; servers += 2) {
        const char *rate = servers == 1 ? "55/h" : servers == 3 ? "170/h" : "290/h";
        struct play *play = queue_of(servers, 20000, rate, "{exponential: {mean: 1m}}", "");
        int64_t free_at[5] = {0};
        for (size_t index = 0; index < 20000; index++) {
            const struct job *job = &play->trial.workload.jobs.items[index];
            int64_t *soonest = free_at;
            for (int server = 1; server < servers; server++)
                soonest = free_at[server] < *soonest ? &free_at[server] : soonest;
            int64_t start = max_i64(job->submit, *soonest);
            assert_int_equal(play->trial.schedule.outcomes[index].start, start);
            *soonest = start + job->runtime;
        }
        assert_true(play_figure(play, "wait.mean") > 60);
        play_destroy(play);
    }
}

// The area under the queue's length is the sum of the waits, even when the clock stops early.
TEST(littles_law_is_an_identity)
{
    const char *const endings[] = {"", ", until: 10h"};
    for (size_t ending = 0; ending < LENGTH(endings); ending++) {
        struct play *play =
            queue_of(4, 5000, "260/h", "{exponential: {mean: 1m}}", endings[ending]);
        const struct history *history = &play->trial.schedule.history;
        double waiting = 0;
        double running = 0;
        for (size_t index = 1; index < history->moments.count; index++) {
            const struct moment *moment = &history->moments.items[index - 1];
            waiting += moment->waiting * in_seconds(moment[1].time - moment->time);
            running += moment->running * in_seconds(moment[1].time - moment->time);
        }
        double jobs = play_figure(play, "jobs.submitted");
        assert_near(play_figure(play, "wait.mean"), waiting / jobs, 1e-6);
        assert_near(play_figure(play, "turnaround.mean"), (waiting + running) / jobs, 1e-6);
        assert_near(play_figure(play, "utilization.cpu"),
                    running / 4 / play_figure(play, "makespan"), 1e-9);
        play_destroy(play);
    }
}

TEST(waits_follow_erlang_c)
{
    const double servers = 8;
    const double load = 6;
    double blocked = 1;
    for (int count = 1; count <= servers; count++)
        blocked = load * blocked / (count + load * blocked);
    double must_wait = servers * blocked / (servers - load * (1 - blocked));
    double mean_if_waiting = 60 / (servers - load);
    struct play *play = queue_of(8, 600000, "360/h", "{exponential: {mean: 1m}}", "");
    assert_near(play_figure(play, "wait.mean") / (must_wait * mean_if_waiting), 1, 0.05);
    assert_near(play_figure(play, "wait.p95") / (mean_if_waiting * log(must_wait / 0.05)), 1, 0.05);
    assert_near(play_figure(play, "offered_load.cpu"), 0.75, 0.005);
    play_destroy(play);
}

TEST(waits_follow_pollaczek_khinchine)
{
    const struct {
        const char *runtime;
        double mean, mean_square;
    } CASES[] = {
        {"1m", 60, 3600},
        {"{uniform: {min: 0, max: 2m}}", 60, 4800},
        {"{choice: {20: 4, 220: 1}}", 60, 10000},
        {"{lognormal: {median: 50, sigma: 0.6}}", 50 * exp(0.18), 2500 * exp(0.72)},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct play *play = queue_of(1, 300000, "36/h", CASES[index].runtime, "");
        double wanted = 0.01 * CASES[index].mean_square / (2 * (1 - 0.01 * CASES[index].mean));
        assert_near(play_figure(play, "wait.mean") / wanted, 1, 0.04);
        play_destroy(play);
    }
}

// With two run times and exact limits, shortest-first is a queue with two priorities.
TEST(shortest_first_follows_cobham)
{
    struct play *play =
        play_run("{cluster: {pool: {cpus: 1}}, policy: {order: sjf}, workload: {"
                 "short: {for: 200d, arrivals: {poisson: 36/h}, runtime: 30, limit: exact},"
                 "long: {for: 200d, arrivals: {poisson: 18/h}, runtime: 80, limit: exact}}}");
    double residual = (0.01 * 30 * 30 + 0.005 * 80 * 80) / 2;
    assert_near(play_figure(play, "streams.short.wait.mean") / (residual / 0.7), 1, 0.03);
    assert_near(play_figure(play, "streams.long.wait.mean") / (residual / 0.7 / 0.3), 1, 0.05);
    play_destroy(play);
}

// Above a million jobs, the measures are worked out in turn to save memory. Each minute brings a
// job of 20 s, and one of 30 s that waits for it.
TEST(the_figures_of_a_vast_run_are_exact)
{
    struct play *play =
        play_prepare("{cluster: {pool: {cpus: 2}}, policy: fcfs, workload: {"
                     "first: {count: 530000, arrivals: {every: 1m}, runtime: 20},"
                     "second: {count: 530000, arrivals: {every: 1m}, runtime: 30, tasks: 2}}}");
    struct error error;
    assert_true(replication_run(&play->trial, &error));
    json_t *figures = figures_of(&play->trial);
    assert_near(json_figure(figures, "wait.mean"), 10, 0);
    assert_near(json_figure(figures, "turnaround.p50"), 35, 0);
    assert_near(json_figure(figures, "streams.first.turnaround.max"), 20, 0);
    assert_near(json_figure(figures, "streams.second.wait.p50"), 20, 0);
    assert_near(json_figure(figures, "sizes.2-4.bounded_slowdown.p99"), 50.0 / 30, 1e-12);
    json_decref(figures);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fifo_starts_follow_the_recurrences),
        cmocka_unit_test(littles_law_is_an_identity),
        cmocka_unit_test(waits_follow_erlang_c),
        cmocka_unit_test(waits_follow_pollaczek_khinchine),
        cmocka_unit_test(shortest_first_follows_cobham),
        cmocka_unit_test(the_figures_of_a_vast_run_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
