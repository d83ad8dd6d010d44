// Priorities, fair share, quotas, evictions and failing nodes, by examples worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

static struct play *play_jobs(const char *pool, const char *policy, const char *jobs)
{
    return play_run("{cluster: {n: {cpus: 64, %s}}, policy: {%s}, workload: {all: {runtime: 100, "
                    "limit: exact, gpus: 1, jobs: [%s]}}}",
                    pool, policy, jobs);
}

static void expect(const char *pool, const char *policy, const char *jobs, const char *wanted)
{
    expect_transcript(play_jobs(pool, policy, jobs), wanted);
}

TEST(ageing_trades_waiting_for_priority)
{
    const char *jobs = "{}, {submit: 1}, {submit: 50, priority: 2}";
    expect("gpus: 1", "order: priority", jobs, "0-100 n0, 200-300 n0, 100-200 n0");
    expect("gpus: 1", "order: priority, ageing: 25", jobs, "0-100 n0, 200-300 n0, 100-200 n0");
    expect("gpus: 1", "order: priority, ageing: 24", jobs, "0-100 n0, 100-200 n0, 200-300 n0");
}

TEST(fair_share_counts_what_is_held_now_and_what_was_used)
{
    const char *burst = "{user: a}, {user: a}, {user: a}, {user: b}, {user: b}";
    expect("gpus: 4", "order: fair-share", burst,
           "0-100 n0, 0-100 n0, 100-200 n0, 0-100 n0, 0-100 n0");
    expect("gpus: 4", "order: fair-share, shares: {a: 3}", burst,
           "0-100 n0, 0-100 n0, 0-100 n0, 0-100 n0, 100-200 n0");
    // At 1000, a has used more, but b more lately.
    const char *past = "{user: a, runtime: 500}, {user: b, submit: 850}, {user: b, submit: 1000}, "
                       "{user: a, submit: 1000}";
    expect("gpus: 1", "order: fair-share", past,
           "0-500 n0, 850-950 n0, 1000-1100 n0, 1100-1200 n0");
    expect("gpus: 1", "order: fair-share, half_life: 100", past,
           "0-500 n0, 850-950 n0, 1100-1200 n0, 1000-1100 n0");
}

TEST(a_job_held_by_its_quota_blocks_nobody)
{
    expect("gpus: 4", "preset: fcfs, quotas: {a: {gpus: 2}, default: {jobs: 1}}",
           "{user: a, gpus: 2}, {user: a}, {user: a, gpus: 3}, {user: b}, {user: b}, {user: c}",
           "0-100 n0, 100-200 n0, (rejected), 0-100 n0, 100-200 n0, 0-100 n0");
}

TEST(the_least_work_is_evicted_and_only_to_some_purpose)
{
    const char *policy = "order: priority, preempt: {min_runtime: 20}";
    expect("gpus: 3", policy, "{gpus: 2}, {}, {submit: 30, runtime: 10, priority: 1}",
           "0-100 n0, 0-30 n0 + 40-140 n0, 30-40 n0");
    expect(
        "gpus: 3", policy,
        "{gpus: 2, checkpoint: {every: 29, cost: 0}}, {}, {submit: 30, runtime: 10, priority: 1}",
        "0-30 n0 + 40-111 n0, 0-100 n0, 30-40 n0");
    expect("gpus: 1", policy, "{}, {submit: 5, runtime: 10, priority: 1}",
           "0-20 n0 + 30-130 n0, 20-30 n0");
    expect("gpus: 2", policy, "{}, {priority: 1}, {submit: 30, gpus: 2, priority: 1}",
           "0-100 n0, 0-100 n0, 100-200 n0");
}

TEST(among_many_jobs_one_node_is_cleared)
{
    struct play *play = play_run(
        "{cluster: {n: {nodes: 6, cpus: 64, gpus: 8}}, policy: {order: priority, preempt: {}}, "
        "workload: {low: {count: 48, arrivals: {every: 1}, runtime: 1h, gpus: 1}, "
        "high: {count: 1, submit: 100, runtime: 10, gpus: 8, priority: 1}}}");
    assert_near(play_figure(play, "interruptions.evictions"), 8, 0);
    assert_near(play_figure(play, "gpu_hours.lost") * 3600, 8 * (100 - 43.5), 1e-6);
    play_destroy(play);
}

TEST(many_small_jobs_go_before_one_old_one)
{
    struct play *play =
        play_run("{cluster: {n: {nodes: 2, cpus: 64, gpus: 8}}, policy: {order: priority, preempt: "
                 "{}}, workload: {"
                 "old: {count: 1, runtime: 200h, gpus: 8}, small: {count: 16, submit: 99h, "
                 "runtime: 9h, gpus: 0.5}, "
                 "high: {count: 1, submit: 100h, runtime: 10, gpus: 8, priority: 1}}}");
    assert_near(play_figure(play, "gpu_hours.lost"), 8, 1e-9);
    play_destroy(play);
}

TEST(a_reservation_goes_when_its_job_is_held)
{
    expect("gpus: 8", "backfill: conservative, quotas: {a: {gpus: 8}}",
           "{gpus: 4}, {user: a, submit: 1, gpus: 8}, {user: a, submit: 2, runtime: 50}, {submit: "
           "2, runtime: 200}",
           "0-100 n0, 202-302 n0, 2-52 n0, 2-202 n0");
}

TEST(jobs_that_get_on_outlast_any_number_of_failures)
{
    struct play *play =
        play_run("{cluster: {n: {nodes: 2, cpus: 1, gpus: 1, failures: {per_1000_node_days: "
                 "500000, repair: 10}}}, workload: "
                 "{all: {count: 2, tasks: 2, runtime: 60d, checkpoint: {every: 1, cost: 0}}}}");
    assert_true(play_figure(play, "interruptions.nodes_down") > 100000);
    assert_near(play_figure(play, "jobs.completed"), 2, 0);
    play_destroy(play);
    play = play_jobs("gpus: 1, outages: [{node: 0, at: 200, for: 50}]", "",
                     "{}, {submit: 999, gpus: 2}");
    assert_near(play_figure(play, "gpu_hours.down"), 0, 0);
    play_destroy(play);
}

TEST(conservative_backfill_protects_as_many_as_its_depth)
{
    const char *jobs = "{gpus: 3}, {gpus: 2}, {gpus: 4}, {runtime: 300}, {runtime: 50}";
    expect("gpus: 4", "backfill: easy", jobs,
           "0-100 n0, 100-200 n0, 300-400 n0, 0-300 n0, 100-150 n0");
    expect("gpus: 4", "backfill: conservative", jobs,
           "0-100 n0, 100-200 n0, 200-300 n0, 300-600 n0, 0-50 n0");
    expect("gpus: 4", "backfill: conservative, depth: 3", jobs,
           "0-100 n0, 100-200 n0, 200-300 n0, 300-600 n0, 100-150 n0");
}

TEST(a_gang_loses_all_its_tasks_back_to_its_checkpoint)
{
    const char *pool = "nodes: 2, gpus: 1, outages: [{node: 1, at: 70, for: 30}]";
    const char *jobs = "{tasks: 2, checkpoint: {every: 30, cost: 2}}, {submit: 80, runtime: 5}";
    expect(pool, "preset: fcfs", jobs, "0-70 n0 n1 + 100-142 n0 n1, 80-85 n0");
    struct play *play = play_jobs(pool, "preset: fcfs", jobs);
    assert_near(play_figure(play, "gpu_hours.lost") * 3600, 2 * 6, 1e-6);
    assert_near(play_figure(play, "gpu_hours.checkpoints") * 3600, 2 * 3 * 2, 1e-6);
    assert_near(play_figure(play, "gpu_hours.down") * 3600, 30, 1e-6);
    play_destroy(play);
}

TEST(policies_and_pools_meet_the_same_failures)
{
    const char *pool = "gpus: 1, failures: {per_1000_node_days: 20000, repair: 1m}";
    const char *job = "{runtime: 1d, checkpoint: {every: 1m, cost: 0}}";
    struct play *few = play_jobs(text_of("nodes: 1, %s", pool), "preset: fcfs", job);
    struct play *many = play_jobs(text_of("nodes: 5, %s", pool), "placement: random", job);
    const struct history *alone = &few->trial.schedule.history;
    const struct history *among = &many->trial.schedule.history;
    size_t matched = 0;
    for (size_t index = 0; index < among->downtimes.count && matched < alone->downtimes.count;
         index++)
        if (among->downtimes.items[index].node == 0)
            assert_int_equal(among->downtimes.items[index].time,
                             alone->downtimes.items[matched++].time);
    assert_in_range(matched, 20, 70);
    play_destroy(few);
    play_destroy(many);
}

TEST(a_job_that_cannot_finish_between_failures_is_given_up)
{
    shell(0, "headroom run --out out --no-report failures --replications 1 --set "
             "workload.training.checkpoint=null "
             "--set cluster.h100.failures.per_1000_node_days=500 --set workload.training.count=1");
    assert_contains(read_file("out/jobs.csv"), ",failed,");
    assert_contains(read_file("out/warnings.txt"), "max_attempts");
}

// With checkpoints every T that cost C, and failures every M, about C / T + T / 2M is wasted.
TEST(waste_is_least_at_youngs_interval)
{
    const double cost = 60, between = 20 * 3600;
    double young = sqrt(2 * cost * between);
    double wasted[3];
    for (int step = 0; step < 3; step++) {
        double every = round(young * pow(2, step - 1));
        struct play *play = play_run("{cluster: {n: {nodes: 10, cpus: 1, gpus: 1, failures: "
                                     "{per_1000_node_days: 120, repair: 1}}}, "
                                     "workload: {all: {count: 1, tasks: 10, gpus: 1, runtime: "
                                     "3000d, checkpoint: {every: %.0f, cost: %.0f}}}}",
                                     every, cost);
        wasted[step] =
            play_figure(play, "gpu_hours.wasted") / play_figure(play, "gpu_hours.allocated");
        double expected = cost / every + every / (2 * between);
        assert_near(wasted[step], expected, 0.06 * expected);
        play_destroy(play);
    }
    assert_true(wasted[1] < wasted[0] && wasted[1] < wasted[2]);
}

TEST(explain_names_quotas_and_nodes_that_are_down)
{
    write_file("s.yaml", "{cluster: {n: {cpus: 8, gpus: 2, outages: [{node: 0, at: 0, for: 30}]}}, "
                         "policy: {quotas: {default: {gpus: 1}}}, workload: {all: {count: 2, "
                         "runtime: 100, gpus: 1}}}");
    json_t *wait = parsed(shell(0, "headroom explain s.yaml --job all-1 --json").out);
    assert_near(json_figure(wait, "causes.down"), 30, 0);
    assert_near(json_figure(wait, "causes.quota"), 100, 0);
}

TEST(settings_without_meaning_are_refused)
{
    const char *const cases[][2] = {{"{ageing: 1h}", "order: priority"},
                                    {"{order: fair-share, preempt: {}}", "order: priority"},
                                    {"{shares: {a: 2}}", "order: fair-share"},
                                    {"{depth: 5}", "backfill: conservative"},
                                    {"conservative", "{backfill: conservative}"},
                                    {"{quotas: {a: 2}}", "quotas.a must be a map"},
                                    {"{quotas: {a: {gpu: 2}}}", "gpus"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_contains(shell(2, "headroom run burst --policy '%s'", cases[index][0]).err,
                        cases[index][1]);
}

TEST(a_team_has_one_colour_as_a_stream_and_as_a_user)
{
    // The other users come first, and outnumber the colours that the streams left.
    write_file("s.yaml", "cluster: {g: {cpus: 64, gpus: 8}}\nworkload:\n"
                         "  batch: {count: 600, runtime: 1h, gpus: 1,\n"
                         "          user: {choice: {a: 1, b: 1, c: 1, d: 1, e: 1}}}\n"
                         "  vision: {count: 25, runtime: 1h, gpus: 1}\n");
    assert_string_equal(
        shell(0, "headroom run s.yaml --out out >/dev/null && cd out/plots && "
                 "for plot in waits shares user-waits; do "
                 "line=$(sed -n 's/^names.\\([0-9]\\).*vision.*/\\1/p' $plot.gp); "
                 "grep \"^set linetype $line linecolor\" $plot.gp | tail -1 | grep -o 'colours.*'; "
                 "done | uniq -c | awk '{ print $1 }'")
            .out,
        "3\n");
}

TEST(the_report_shows_each_user)
{
    shell(0, "headroom run two-teams --replications 1 --until 3d --out out");
    assert_contains(read_file("out/plots/shares.svg"), "speech");
    assert_contains(read_file("out/plots/user-waits.svg"), "vision");
    shell(0, "headroom run failures --replications 1 --until 9d --out out && test -s "
             "out/plots/down.svg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(ageing_trades_waiting_for_priority),
        SANDBOXED(fair_share_counts_what_is_held_now_and_what_was_used),
        SANDBOXED(a_job_held_by_its_quota_blocks_nobody),
        SANDBOXED(the_least_work_is_evicted_and_only_to_some_purpose),
        SANDBOXED(among_many_jobs_one_node_is_cleared),
        SANDBOXED(conservative_backfill_protects_as_many_as_its_depth),
        SANDBOXED(a_gang_loses_all_its_tasks_back_to_its_checkpoint),
        SANDBOXED(policies_and_pools_meet_the_same_failures),
        SANDBOXED(a_job_that_cannot_finish_between_failures_is_given_up),
        SANDBOXED(waste_is_least_at_youngs_interval),
        SANDBOXED(explain_names_quotas_and_nodes_that_are_down),
        SANDBOXED(settings_without_meaning_are_refused),
        SANDBOXED(the_report_shows_each_user),
        SANDBOXED(a_team_has_one_colour_as_a_stream_and_as_a_user),
        SANDBOXED(many_small_jobs_go_before_one_old_one),
        SANDBOXED(a_reservation_goes_when_its_job_is_held),
        SANDBOXED(jobs_that_get_on_outlast_any_number_of_failures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
