// The engine against queueing theory: first what holds exactly, then what holds on average.
#include "tests/support/play.h"

#include "sim/results/figures.h"

// A first-come, first-served queue with Poisson arrivals, where a server is a node with one CPU.
struct poisson_queue {
    int servers;
    int jobs;
    int arrivals_per_hour;
    const char *runtime;
    const char *until; // a whole line of the scenario, or NULL to run to the end
};

static const char EXPONENTIAL_MINUTE[] = "{exponential: {mean: 1m}}";

static struct play *play_queue(struct poisson_queue queue)
{
    return play_run("cluster: {pool: {nodes: %d, cpus: 1}}\n"
                    "policy: fcfs\n"
                    "workload: {all: {count: %d, arrivals: {poisson: %d/h}, runtime: %s}}\n"
                    "%s",
                    queue.servers, queue.jobs, queue.arrivals_per_hour, queue.runtime,
                    queue.until ? queue.until : "");
}

// Each job starts when it has arrived and the soonest server is free.
static void expect_recurrence(int servers, int arrivals_per_hour)
{
    enum { JOBS = 20000, MAX_SERVERS = 5 };
    struct play *play = play_queue((struct poisson_queue){
        .servers = servers,
        .jobs = JOBS,
        .arrivals_per_hour = arrivals_per_hour,
        .runtime = EXPONENTIAL_MINUTE,
    });

    int64_t free_at[MAX_SERVERS] = {0};
    for (size_t index = 0; index < JOBS; index++) {
        int soonest = 0;
        for (int server = 1; server < servers; server++) {
            if (free_at[server] < free_at[soonest])
                soonest = server;
        }

        const struct job *job = &play->run.workload.jobs.items[index];
        int64_t start = max_i64(job->submit, free_at[soonest]);
        assert_int_equal(play->run.schedule.outcomes[index].start, start);
        free_at[soonest] = start + job->runtime;
    }

    // The recurrence says little unless jobs queue.
    assert_true(play_figure(play, "wait.mean") > 60);
    play_destroy(play);
}

TEST(one_server_follows_lindleys_recurrence)
{
    expect_recurrence(1, 55);
}

TEST(several_servers_follow_kiefer_and_wolfowitzs_recurrence)
{
    expect_recurrence(3, 170);
    expect_recurrence(5, 290);
}

// The area under the queue's length is the sum of the waits.
static void expect_littles_law(const char *until)
{
    enum { SERVERS = 4 };
    struct play *play = play_queue((struct poisson_queue){
        .servers = SERVERS,
        .jobs = 5000,
        .arrivals_per_hour = 260,
        .runtime = EXPONENTIAL_MINUTE,
        .until = until,
    });

    const struct history *history = &play->run.schedule.history;
    double waiting_area = 0;
    double running_area = 0;
    for (size_t next = 1; next < history->moments.count; next++) {
        const struct moment *moment = &history->moments.items[next - 1];
        double seconds = in_seconds(history->moments.items[next].time - moment->time);
        waiting_area += moment->waiting * seconds;
        running_area += moment->running * seconds;
    }

    double jobs = play_figure(play, "jobs.submitted");
    double makespan = play_figure(play, "makespan");
    assert_near(play_figure(play, "wait.mean"), waiting_area / jobs, 1e-6);
    assert_near(play_figure(play, "turnaround.mean"), (waiting_area + running_area) / jobs, 1e-6);
    assert_near(play_figure(play, "utilization.cpu"), running_area / SERVERS / makespan, 1e-9);
    play_destroy(play);
}

TEST(littles_law_is_an_identity_even_if_the_clock_stops_early)
{
    expect_littles_law(NULL);
    expect_littles_law("until: 10h\n");
}

// The chance that a job must wait, by way of the recurrence for Erlang B. The load is in servers.
static double erlang_c(int servers, double load)
{
    double erlang_b = 1;
    for (int count = 1; count <= servers; count++)
        erlang_b = load * erlang_b / (count + load * erlang_b);
    return servers * erlang_b / (servers - load * (1 - erlang_b));
}

TEST(waits_follow_erlang_c)
{
    enum { SERVERS = 8, LOAD = 6 };
    struct play *play = play_queue((struct poisson_queue){
        .servers = SERVERS,
        .jobs = 600000,
        .arrivals_per_hour = LOAD * 60,
        .runtime = EXPONENTIAL_MINUTE,
    });

    // The wait of a job that must wait is exponential.
    double must_wait = erlang_c(SERVERS, LOAD);
    double mean_if_waiting = 60.0 / (SERVERS - LOAD);
    double mean = must_wait * mean_if_waiting;
    double p95 = mean_if_waiting * log(must_wait / 0.05);
    assert_near(play_figure(play, "wait.mean") / mean, 1, 0.05);
    assert_near(play_figure(play, "wait.p95") / p95, 1, 0.05);
    assert_near(play_figure(play, "offered_load.cpu"), 0.75, 0.005);
    play_destroy(play);
}

TEST(waits_follow_pollaczek_khinchine)
{
    const double arrivals_per_second = 0.01;
    const struct {
        const char *runtime;
        double mean;
        double mean_square;
    } CASES[] = {
        {"1m", 60, 3600},
        {"{uniform: {min: 0, max: 2m}}", 60, 4800},
        {"{choice: {20: 4, 220: 1}}", 60, 10000},
        {"{lognormal: {median: 50, sigma: 0.6}}", 50 * exp(0.18), 2500 * exp(0.72)},
    };

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct play *play = play_queue((struct poisson_queue){
            .servers = 1,
            .jobs = 300000,
            .arrivals_per_hour = 36,
            .runtime = CASES[index].runtime,
        });

        double load = arrivals_per_second * CASES[index].mean;
        double wanted = arrivals_per_second * CASES[index].mean_square / (2 * (1 - load));
        assert_near(play_figure(play, "wait.mean") / wanted, 1, 0.04);
        play_destroy(play);
    }
}

// With two run times and exact limits, shortest-first is a queue with two priorities.
TEST(shortest_first_follows_cobham)
{
    struct play *play =
        play_run("cluster: {pool: {cpus: 1}}\n"
                 "policy: {order: sjf}\n"
                 "workload:\n"
                 "  short: {for: 200d, arrivals: {poisson: 36/h}, runtime: 30, limit: exact}\n"
                 "  long: {for: 200d, arrivals: {poisson: 18/h}, runtime: 80, limit: exact}\n");

    // The rates are 0.01 and 0.005 a second, so the loads are 0.3 and 0.4.
    double residual = (0.01 * 30 * 30 + 0.005 * 80 * 80) / 2;
    double short_wait = residual / (1 - 0.3);
    double long_wait = short_wait / (1 - 0.3 - 0.4);
    assert_near(play_figure(play, "streams.short.wait.mean") / short_wait, 1, 0.03);
    assert_near(play_figure(play, "streams.long.wait.mean") / long_wait, 1, 0.05);
    play_destroy(play);
}

// Above a million jobs, the measures are worked out in turn to save memory. Each minute brings a
// job of 20 s, and one of 30 s that waits for it.
TEST(the_figures_of_a_vast_run_are_exact)
{
    struct play *play =
        play_prepare("cluster: {pool: {cpus: 2}}\n"
                     "policy: fcfs\n"
                     "workload:\n"
                     "  first: {count: 530000, arrivals: {every: 1m}, runtime: 20}\n"
                     "  second: {count: 530000, arrivals: {every: 1m}, runtime: 30, tasks: 2}\n");

    struct error error;
    assert_true(replication_run(&play->run, &error));
    json_t *figures = figures_of(&play->run);

    assert_near(json_number_at(figures, "wait.mean"), 10, 0);
    assert_near(json_number_at(figures, "turnaround.p50"), 35, 0);
    assert_near(json_number_at(figures, "streams.first.turnaround.max"), 20, 0);
    assert_near(json_number_at(figures, "streams.second.wait.p50"), 20, 0);
    assert_near(json_number_at(figures, "sizes.2-4.bounded_slowdown.p99"), 50.0 / 30, 1e-12);
    json_decref(figures);
    play_destroy(play);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_server_follows_lindleys_recurrence),
        cmocka_unit_test(several_servers_follow_kiefer_and_wolfowitzs_recurrence),
        cmocka_unit_test(littles_law_is_an_identity_even_if_the_clock_stops_early),
        cmocka_unit_test(waits_follow_erlang_c),
        cmocka_unit_test(waits_follow_pollaczek_khinchine),
        cmocka_unit_test(shortest_first_follows_cobham),
        cmocka_unit_test(the_figures_of_a_vast_run_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
