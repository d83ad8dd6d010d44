// Priorities, fair share, quotas, evictions and failing nodes, by examples worked by hand.
#include "tests/support/play.h"
#include "tests/support/sandbox.h"

// Unless it says otherwise, a job takes one GPU for 100 s, and its limit is its run time.
static struct play *play_jobs(const char *pool, const char *policy, const char *jobs)
{
    return play_run("cluster: {n: {cpus: 64, %s}}\n"
                    "policy: {%s}\n"
                    "workload: {all: {runtime: 100, limit: exact, gpus: 1, jobs: [%s]}}\n",
                    pool, policy, jobs);
}

static void expect(const char *pool, const char *policy, const char *jobs, const char *wanted)
{
    expect_transcript(play_jobs(pool, policy, jobs), wanted);
}

// The last job is two levels higher than the second, and 49 s younger.
TEST(ageing_trades_waiting_for_priority)
{
    const char *jobs = "{}, {submit: 1}, {submit: 50, priority: 2}";
    expect("gpus: 1", "order: priority", jobs, "0-100 n0, 200-300 n0, 100-200 n0");
    expect("gpus: 1", "order: priority, ageing: 25", jobs, "0-100 n0, 200-300 n0, 100-200 n0");
    expect("gpus: 1", "order: priority, ageing: 24", jobs, "0-100 n0, 100-200 n0, 200-300 n0");
}

TEST(fair_share_counts_what_is_held_now)
{
    const char *jobs = "{user: a}, {user: a}, {user: a}, {user: b}, {user: b}";
    expect("gpus: 4", "order: fair-share", jobs,
           "0-100 n0, 0-100 n0, 100-200 n0, 0-100 n0, 0-100 n0");
    expect("gpus: 4", "order: fair-share, shares: {a: 3}", jobs,
           "0-100 n0, 0-100 n0, 0-100 n0, 0-100 n0, 100-200 n0");
}

// At 1000 s, a has used more, but b more lately.
TEST(fair_share_counts_past_use_by_its_half_life)
{
    const char *jobs = "{user: a, runtime: 500}, "
                       "{user: b, submit: 850}, "
                       "{user: b, submit: 1000}, "
                       "{user: a, submit: 1000}";
    expect("gpus: 1", "order: fair-share", jobs,
           "0-500 n0, 850-950 n0, 1000-1100 n0, 1100-1200 n0");
    expect("gpus: 1", "order: fair-share, half_life: 100", jobs,
           "0-500 n0, 850-950 n0, 1100-1200 n0, 1000-1100 n0");
}

TEST(a_job_held_by_its_quota_blocks_nobody)
{
    const char *policy = "preset: fcfs, quotas: {a: {gpus: 2}, default: {jobs: 1}}";
    const char *jobs = "{user: a, gpus: 2}, {user: a}, {user: a, gpus: 3}, "
                       "{user: b}, {user: b}, "
                       "{user: c}";
    expect("gpus: 4", policy, jobs,
           "0-100 n0, 100-200 n0, (rejected), 0-100 n0, 100-200 n0, 0-100 n0");
}

// Once a's small job starts, the quota holds a's large one, so the last job need not wait for it.
TEST(a_reservation_goes_when_its_job_is_held)
{
    const char *jobs = "{gpus: 4}, "
                       "{user: a, submit: 1, gpus: 8}, "
                       "{user: a, submit: 2, runtime: 50}, "
                       "{submit: 2, runtime: 200}";
    expect("gpus: 8", "backfill: conservative, quotas: {a: {gpus: 8}}", jobs,
           "0-100 n0, 202-302 n0, 2-52 n0, 2-202 n0");
}

// The fourth job would delay the third. The fifth delays nobody, but is beyond a depth of 3.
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

static const char PREEMPTING[] = "order: priority, preempt: {min_runtime: 20}";

TEST(the_job_with_the_least_work_is_evicted)
{
    const char *jobs = "{gpus: 2}, {}, {submit: 30, runtime: 10, priority: 1}";
    expect("gpus: 3", PREEMPTING, jobs, "0-100 n0, 0-30 n0 + 40-140 n0, 30-40 n0");
}

// The larger job would lose only 1 s, and goes on with 71 s left.
TEST(work_counts_from_the_last_checkpoint)
{
    const char *jobs = "{gpus: 2, checkpoint: {every: 29, cost: 0}}, "
                       "{}, "
                       "{submit: 30, runtime: 10, priority: 1}";
    expect("gpus: 3", PREEMPTING, jobs, "0-30 n0 + 40-111 n0, 0-100 n0, 30-40 n0");
}

TEST(an_eviction_waits_for_the_min_runtime)
{
    const char *jobs = "{}, {submit: 5, runtime: 10, priority: 1}";
    expect("gpus: 1", PREEMPTING, jobs, "0-20 n0 + 30-130 n0, 20-30 n0");
}

TEST(nobody_is_evicted_if_the_newcomer_would_still_not_fit)
{
    const char *jobs = "{}, {priority: 1}, {submit: 30, gpus: 2, priority: 1}";
    expect("gpus: 2", PREEMPTING, jobs, "0-100 n0, 0-100 n0, 100-200 n0");
}

TEST(among_many_jobs_one_node_is_cleared)
{
    struct play *play =
        play_run("cluster: {n: {nodes: 6, cpus: 64, gpus: 8}}\n"
                 "policy: {order: priority, preempt: {}}\n"
                 "workload:\n"
                 "  low: {count: 48, arrivals: {every: 1}, runtime: 1h, gpus: 1}\n"
                 "  high: {count: 1, submit: 100, runtime: 10, gpus: 8, priority: 1}\n");

    // The last node's jobs started from 40 s to 47 s, which is at 43.5 s on average.
    assert_near(play_figure(play, "interruptions.evictions"), 8, 0);
    assert_near(play_figure(play, "gpu_hours.lost") * 3600, 8 * (100 - 43.5), 1e-6);
    play_destroy(play);
}

TEST(many_small_jobs_go_before_one_old_one)
{
    struct play *play =
        play_run("cluster: {n: {nodes: 2, cpus: 64, gpus: 8}}\n"
                 "policy: {order: priority, preempt: {}}\n"
                 "workload:\n"
                 "  old: {count: 1, runtime: 200h, gpus: 8}\n"
                 "  small: {count: 16, submit: 99h, runtime: 9h, gpus: 0.5}\n"
                 "  high: {count: 1, submit: 100h, runtime: 10, gpus: 8, priority: 1}\n");

    // The small jobs lose an hour on 8 GPUs, where the old one would lose a hundred.
    assert_near(play_figure(play, "gpu_hours.lost"), 8, 1e-9);
    play_destroy(play);
}

// By 70 s the gang has saved 60 s of work, in two checkpoints that were done by 64 s. The other
// 40 s take one more checkpoint.
TEST(a_gang_loses_all_its_tasks_back_to_its_checkpoint)
{
    const char *pool = "nodes: 2, gpus: 1, outages: [{node: 1, at: 70, for: 30}]";
    const char *jobs = "{tasks: 2, checkpoint: {every: 30, cost: 2}}, {submit: 80, runtime: 5}";

    struct play *play = play_jobs(pool, "preset: fcfs", jobs);

    assert_near(play_figure(play, "gpu_hours.lost") * 3600, 2 * 6, 1e-6);
    assert_near(play_figure(play, "gpu_hours.checkpoints") * 3600, 2 * 3 * 2, 1e-6);
    assert_near(play_figure(play, "gpu_hours.down") * 3600, 30, 1e-6);
    expect_transcript(play, "0-70 n0 n1 + 100-142 n0 n1, 80-85 n0");
}

TEST(jobs_that_make_progress_outlast_any_number_of_failures)
{
    struct play *play =
        play_run("cluster:\n"
                 "  n:\n"
                 "    nodes: 2\n"
                 "    cpus: 1\n"
                 "    gpus: 1\n"
                 "    failures: {per_1000_node_days: 500000, repair: 10}\n"
                 "workload:\n"
                 "  all: {count: 2, tasks: 2, runtime: 60d, checkpoint: {every: 1, cost: 0}}\n");

    assert_true(play_figure(play, "interruptions.nodes_down") > 100000);
    assert_near(play_figure(play, "jobs.completed"), 2, 0);
    play_destroy(play);
}

// The second job is rejected, so the last one ends at 100 s.
TEST(an_outage_after_the_last_job_is_not_counted)
{
    const char *pool = "gpus: 1, outages: [{node: 0, at: 200, for: 50}]";

    struct play *play = play_jobs(pool, "", "{}, {submit: 999, gpus: 2}");

    assert_near(play_figure(play, "gpu_hours.down"), 0, 0);
    play_destroy(play);
}

TEST(policies_and_pools_meet_the_same_failures)
{
    const char *pool = "gpus: 1, failures: {per_1000_node_days: 20000, repair: 1m}";
    const char *job = "{runtime: 1d, checkpoint: {every: 1m, cost: 0}}";

    struct play *one_node = play_jobs(text_of("nodes: 1, %s", pool), "preset: fcfs", job);
    struct play *five_nodes = play_jobs(text_of("nodes: 5, %s", pool), "placement: random", job);

    // The first node goes down and comes back at the same times, for as long as both runs last.
    const struct history *alone = &one_node->run.schedule.history;
    const struct history *among = &five_nodes->run.schedule.history;
    size_t matched = 0;
    for (size_t index = 0; index < among->downtimes.count; index++) {
        if (among->downtimes.items[index].node != 0 || matched == alone->downtimes.count)
            continue;
        assert_int_equal(among->downtimes.items[index].time, alone->downtimes.items[matched].time);
        matched++;
    }
    assert_in_range(matched, 20, 70);
    play_destroy(one_node);
    play_destroy(five_nodes);
}

TEST(a_job_that_cannot_finish_between_failures_is_given_up)
{
    shell(0, "headroom run failures --replications 1 --out out --no-report"
             " --set workload.training.count=1"
             " --set workload.training.checkpoint=null"
             " --set cluster.h100.failures.per_1000_node_days=500");

    assert_contains(read_file("out/jobs.csv"), ",failed,");
    assert_contains(read_file("out/warnings.txt"), "max_attempts");
}

// With checkpoints every T that cost C, and failures every M, about C / T + T / 2M is wasted.
// Ten nodes that each fail 0.12 times a day give an M of 20 hours.
static const double CHECKPOINT_COST = 60;
static const double TIME_BETWEEN_FAILURES = 20 * 3600;

// Returns the part of the GPU time that is wasted, having checked it against the formula.
static double checked_waste(double interval)
{
    double every = round(interval);
    struct play *play = play_run("cluster:\n"
                                 "  n:\n"
                                 "    nodes: 10\n"
                                 "    cpus: 1\n"
                                 "    gpus: 1\n"
                                 "    failures: {per_1000_node_days: 120, repair: 1}\n"
                                 "workload:\n"
                                 "  all:\n"
                                 "    count: 1\n"
                                 "    tasks: 10\n"
                                 "    gpus: 1\n"
                                 "    runtime: 3000d\n"
                                 "    checkpoint: {every: %.0f, cost: %.0f}\n",
                                 every, CHECKPOINT_COST);
    double wasted =
        play_figure(play, "gpu_hours.wasted") / play_figure(play, "gpu_hours.allocated");
    play_destroy(play);

    double expected = CHECKPOINT_COST / every + every / (2 * TIME_BETWEEN_FAILURES);
    assert_near(wasted, expected, 0.06 * expected);
    return wasted;
}

TEST(waste_is_least_at_youngs_interval)
{
    double young = sqrt(2 * CHECKPOINT_COST * TIME_BETWEEN_FAILURES);

    double at_half = checked_waste(young / 2);
    double at_young = checked_waste(young);
    double at_double = checked_waste(young * 2);

    assert_true(at_young < at_half);
    assert_true(at_young < at_double);
}

TEST(explain_names_quotas_and_nodes_that_are_down)
{
    write_file("s.yaml", "cluster: {n: {cpus: 8, gpus: 2, outages: [{node: 0, at: 0, for: 30}]}}\n"
                         "policy: {quotas: {default: {gpus: 1}}}\n"
                         "workload: {all: {count: 2, runtime: 100, gpus: 1}}\n");

    json_t *wait = parsed(shell(0, "headroom explain s.yaml --job all-1 --json").out);

    assert_near(json_number_at(wait, "causes.down"), 30, 0);
    assert_near(json_number_at(wait, "causes.quota"), 100, 0);
}

static void expect_refusal(const char *policy, const char *message)
{
    struct said said = shell(2, "headroom run burst --policy '%s'", policy);
    assert_contains(said.err, message);
}

TEST(settings_without_meaning_are_refused)
{
    expect_refusal("{ageing: 1h}", "order: priority");
    expect_refusal("{order: fair-share, preempt: {}}", "order: priority");
    expect_refusal("{shares: {a: 2}}", "order: fair-share");
    expect_refusal("{depth: 5}", "backfill: conservative");
    expect_refusal("conservative", "{backfill: conservative}");
    expect_refusal("{quotas: {a: 2}}", "quotas.a must be a map");
    expect_refusal("{quotas: {a: {gpu: 2}}}", "gpus");
}

// The colour that a plot's script last gives to the line that is named "vision".
static const char *colour_of_vision(const char *plot)
{
    const char *script = text_of("out/plots/%s.gp", plot);
    const char *line = shell(0, "sed -n 's/^names.\\([0-9]\\).*vision.*/\\1/p' %s", script).out;
    require(*line, "%s does not name vision", script);

    const char *setting =
        shell(0, "grep '^set linetype %c linecolor' %s | tail -1", *line, script).out;
    const char *colour = strstr(setting, "colours");
    require(colour, "%s gives vision no colour", script);
    return colour;
}

TEST(a_team_has_one_colour_as_a_stream_and_as_a_user)
{
    // The other users come first, and outnumber the colours that the streams left.
    write_file("s.yaml", "cluster: {g: {cpus: 64, gpus: 8}}\n"
                         "workload:\n"
                         "  batch: {count: 600, runtime: 1h, gpus: 1,\n"
                         "          user: {choice: {a: 1, b: 1, c: 1, d: 1, e: 1}}}\n"
                         "  vision: {count: 25, runtime: 1h, gpus: 1}\n");

    shell(0, "headroom run s.yaml --out out");

    const char *as_stream = colour_of_vision("waits");
    assert_string_equal(colour_of_vision("shares"), as_stream);
    assert_string_equal(colour_of_vision("user-waits"), as_stream);
}

TEST(the_report_shows_each_user)
{
    shell(0, "headroom run two-teams --replications 1 --until 3d --out out");

    assert_contains(read_file("out/plots/shares.svg"), "speech");
    assert_contains(read_file("out/plots/user-waits.svg"), "vision");
}

TEST(the_report_shows_nodes_that_are_down)
{
    shell(0, "headroom run failures --replications 1 --until 9d --out out");

    assert_contains(read_file("out/plots/down.svg"), "<svg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(ageing_trades_waiting_for_priority),
        SANDBOXED(fair_share_counts_what_is_held_now),
        SANDBOXED(fair_share_counts_past_use_by_its_half_life),
        SANDBOXED(a_job_held_by_its_quota_blocks_nobody),
        SANDBOXED(a_reservation_goes_when_its_job_is_held),
        SANDBOXED(conservative_backfill_protects_as_many_as_its_depth),
        SANDBOXED(the_job_with_the_least_work_is_evicted),
        SANDBOXED(work_counts_from_the_last_checkpoint),
        SANDBOXED(an_eviction_waits_for_the_min_runtime),
        SANDBOXED(nobody_is_evicted_if_the_newcomer_would_still_not_fit),
        SANDBOXED(among_many_jobs_one_node_is_cleared),
        SANDBOXED(many_small_jobs_go_before_one_old_one),
        SANDBOXED(a_gang_loses_all_its_tasks_back_to_its_checkpoint),
        SANDBOXED(jobs_that_make_progress_outlast_any_number_of_failures),
        SANDBOXED(an_outage_after_the_last_job_is_not_counted),
        SANDBOXED(policies_and_pools_meet_the_same_failures),
        SANDBOXED(a_job_that_cannot_finish_between_failures_is_given_up),
        SANDBOXED(waste_is_least_at_youngs_interval),
        SANDBOXED(explain_names_quotas_and_nodes_that_are_down),
        SANDBOXED(settings_without_meaning_are_refused),
        SANDBOXED(a_team_has_one_colour_as_a_stream_and_as_a_user),
        SANDBOXED(the_report_shows_each_user),
        SANDBOXED(the_report_shows_nodes_that_are_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
