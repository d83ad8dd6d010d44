// What `plan` and `sweep` make of work that is rejected, fails or is slowed into its limit, and how
// a plan words its answer.
#include "tests/support/sandbox.h"

// A cluster that loses its jobs meets this goal as easily as one that runs them.
#define WAIT_GOAL "--goal 'wait.p95<10m' "

// The commands work on s.yaml.
#define PLAN "headroom plan s.yaml " WAIT_GOAL
#define SWEEP "headroom sweep s.yaml " WAIT_GOAL

// The fewest nodes in pool n that meet the wait goal, and any further goals among the options.
static double planned_nodes(const char *options)
{
    struct said said = shell(0, PLAN "--vary cluster.n.nodes=1..32 --json %s", options);
    return json_number_at(parsed(said.out), "best.cluster.n.nodes");
}

static json_t *run(const char *options)
{
    return parsed(shell(0, "headroom run s.yaml --json %s", options).out);
}

// Two of these ten jobs do not fit the memory of one GPU, so one job fails for each node short of
// ten.
static const char OVERFLOWING[] =
    "cluster: {n: {cpus: 64, gpus: 1, gpu_memory: 16G, sharing: {oversubscribe: 4}}}\n"
    "workload:\n"
    "  w: {count: 10, runtime: 1h, limit: 8h, gpus: 1, gpu_busy: 0.1, gpu_memory: 9G}\n";

// Two of these four jobs on one GPU take over two hours, so both reach their limit.
static const char TIGHT_LIMITS[] =
    "cluster: {n: {cpus: 64, gpus: 1, sharing: {oversubscribe: 4}}}\n"
    "workload: {w: {count: 4, runtime: 1h, limit: 90m, gpus: 1}}\n";

TEST(a_size_at_which_jobs_fail_is_no_answer)
{
    write_file("s.yaml", OVERFLOWING);

    assert_near(planned_nodes(""), 10, 0);
}

TEST(the_table_marks_a_size_that_loses_work)
{
    write_file("s.yaml", OVERFLOWING);

    struct said said = shell(0, PLAN "--vary cluster.n.nodes=9..10");

    assert_contains(said.out, "10%        0s  loses work");
}

TEST(a_size_at_which_jobs_are_slowed_into_their_limits_is_no_answer)
{
    // Two of these jobs on one GPU end within the limit, and three do not.
    write_file("s.yaml", "cluster: {n: {cpus: 64, gpus: 1, sharing: {oversubscribe: 8}}}\n"
                         "workload: {w: {count: 6, runtime: 1h, limit: 150m, gpus: 1}}\n");

    assert_near(planned_nodes(""), 3, 0);
}

TEST(stopping_the_clock_before_the_limits_does_not_shrink_a_plan)
{
    write_file("s.yaml", TIGHT_LIMITS);

    assert_near(planned_nodes("--until 30m"), 4, 0);
    assert_near(planned_nodes("--until 30m --goal 'jobs.timeout<1'"), 4, 0);

    // On three nodes, two of the four jobs share a GPU.
    assert_near(planned_nodes("--until 30m --goal 'lost_work.slowed<=50%'"), 3, 0);
}

TEST(a_stopped_run_foresees_that_running_jobs_will_reach_their_limits)
{
    write_file("s.yaml", TIGHT_LIMITS);

    json_t *summary = run("--until 30m");

    assert_near(json_number_at(summary, "lost_work.foreseen"), 1, 0);
    assert_near(json_number_at(summary, "sharing.cut_short"), 4, 0);
    assert_near(json_number_at(summary, "jobs.running"), 4, 0);
}

TEST(a_job_that_will_be_cancelled_before_its_limit_is_no_loss)
{
    write_file("s.yaml", replaced(TIGHT_LIMITS, "limit: 90m", "limit: 90m, cancel: 80m"));

    json_t *summary = run("--until 30m");

    assert_near(json_number_at(summary, "lost_work.total"), 0, 0);
}

TEST(a_stopped_run_foresees_that_submits_will_time_out)
{
    // The head answers four of the ten submits in time.
    write_file("s.yaml", "cluster: {n: {cpus: 64}}\n"
                         "head: {submit_time: 10, timeout: 45}\n"
                         "workload: {w: {count: 10, runtime: 1h}}\n");

    json_t *whole = run("");
    json_t *stopped = run("--until 15");

    assert_near(json_number_at(whole, "lost_work.failed"), 0.6, 1e-9);
    assert_near(json_number_at(stopped, "lost_work.failed"), 0.6, 1e-9);
}

TEST(jobs_that_outrun_their_limits_anywhere_are_no_loss)
{
    write_file("s.yaml", "cluster: {n: {cpus: 64, gpus: 1, sharing: {oversubscribe: 2}}}\n"
                         "workload: {w: {count: 6, runtime: 2h, limit: 1h, gpus: 1}}\n");

    assert_near(planned_nodes(""), 3, 0);
}

TEST(a_goal_may_allow_a_loss)
{
    write_file("s.yaml", OVERFLOWING);

    assert_near(planned_nodes("--goal 'lost_work.total<25%'"), 8, 0);
    assert_near(planned_nodes("--goal 'jobs.failed<=4'"), 6, 0);
}

TEST(a_goal_that_allows_rejections_does_not_allow_failures)
{
    write_file("s.yaml", OVERFLOWING);

    assert_near(planned_nodes("--goal 'jobs.rejected<=4'"), 10, 0);
}

TEST(a_goal_on_lost_work_that_lacks_its_percent_sign_is_refused)
{
    write_file("s.yaml", OVERFLOWING);

    struct said said = shell(2, "headroom run s.yaml --goal 'lost_work.total<5'");

    assert_contains(said.err, "5%");
}

// The small jobs take 1,000 GPU-hours, and one node runs them all. The giant needs 50 nodes, more
// than any plan here may have. For 12 minutes it is just under 1% of the work, and for 13 it is
// over.
static void write_scenario_with_giant(const char *runtime)
{
    write_file(
        "s.yaml",
        text_of("cluster: {n: {cpus: 8, gpus: 1}}\n"
                "workload:\n"
                "  small:\n"
                "    {count: 100, arrivals: {every: 10h}, runtime: 10h, limit: exact, gpus: 1}\n"
                "  giant:\n"
                "    {count: 1, tasks: 50, gpus: 1, runtime: %s, limit: exact}\n",
                runtime));
}

TEST(a_plan_may_lose_under_one_per_cent_of_the_work)
{
    write_scenario_with_giant("12m");

    assert_near(planned_nodes(""), 1, 0);
}

TEST(a_plan_may_not_lose_more_though_it_is_under_one_per_cent_of_the_jobs)
{
    write_scenario_with_giant("13m");

    struct said said = shell(1, PLAN "--vary cluster.n.nodes=1..32");
    json_t *summary = parsed(shell(1, PLAN "--vary cluster.n.nodes=1..32 --json").out);

    assert_contains(said.out, "With 32 nodes in pool n, 1.1% of the work is rejected");
    assert_true(json_is_null(json_object_get(summary, "best")));
    const json_t *first_point = json_array_get(json_object_get(summary, "points"), 0);
    assert_string_equal(json_text(first_point, "shortfall"), "lost_work");
}

TEST(jobs_without_gpus_are_work_too)
{
    write_file("s.yaml", "cluster: {n: {cpus: 8, gpus: 1}}\n"
                         "workload:\n"
                         "  gpu: {count: 1, runtime: 1h, gpus: 1}\n"
                         "  cpu: {count: 1, runtime: 1h, cpus: 9}\n");

    json_t *summary = run("");

    // The rejected job has 9 of the 10 CPU-hours.
    assert_near(json_number_at(summary, "lost_work.rejected"), 0.9, 1e-9);
}

TEST(a_sweep_names_the_setting_that_does_the_work)
{
    write_file("s.yaml", OVERFLOWING);

    struct said said = shell(0, SWEEP "--vary cluster.n.nodes=8..11");

    assert_contains(said.out, "the first that does 99% of the work is 10 nodes in pool n");
}

TEST(a_sweep_names_no_setting_if_all_that_meet_the_goals_lose_work)
{
    write_file("s.yaml", OVERFLOWING);

    struct said said = shell(1, SWEEP "--vary cluster.n.nodes=7..8");

    assert_contains(said.out, "No setting keeps");
    assert_contains(said.out, "With 8 nodes in pool n, 20% of the work fails");
}

TEST(a_sweep_accepts_a_loss_that_a_goal_allows)
{
    write_file("s.yaml", OVERFLOWING);

    struct said said = shell(0, SWEEP "--vary cluster.n.nodes=7..8 --goal 'lost_work.total<25%%'");

    assert_contains(said.out, "Take 8 nodes in pool n");
}

TEST(sharing_does_not_pay_by_killing_one_large_job)
{
    // Sharing spares the short jobs their wait, but slows the long one into its limit.
    write_file("s.yaml",
               "cluster: {n: {cpus: 64, gpus: 1, sharing: {overhead: 1}}}\n"
               "workload:\n"
               "  long: {count: 1, runtime: 100h, limit: exact, gpus: 1}\n"
               "  short: {count: 2000, arrivals: {every: 2m}, runtime: 10, limit: 1h, gpus: 1}\n");

    struct said said = shell(0, "headroom sweep s.yaml --vary cluster.n.sharing.oversubscribe=1,2");

    assert_contains(said.out, "does not pay");
}

static void expect_headline(const char *pool, const char *headline)
{
    write_file("s.yaml", text_of("cluster: {%s: {cpus: 1, gpus: 1}}\n"
                                 "workload: {w: {count: 1, runtime: 1h, gpus: 1}}\n",
                                 pool));

    struct said said = shell(0, PLAN "--vary cluster.%s.nodes=1..2", pool);

    assert_contains(said.out, headline);
}

TEST(only_a_pool_named_like_a_model_comes_before_the_noun)
{
    expect_headline("h100", "It takes 1 h100 node (1 GPU)");
    expect_headline("a", "It takes 1 node in pool a (1 GPU)");
    expect_headline("2080ti", "It takes 1 node in pool 2080ti (1 GPU)");
}

TEST(a_plan_does_not_call_the_load_on_its_answer_too_low)
{
    write_file("s.yaml",
               "cluster: {n: {cpus: 64, gpus: 8}}\n"
               "workload: {w: {count: 5, arrivals: {every: 10h}, runtime: 1h, gpus: 1}}\n");

    struct said by_run = shell(0, "headroom run s.yaml");
    struct said by_plan = shell(0, PLAN "--vary cluster.n.nodes=1..2");

    assert_contains(by_run.out, "very low");
    assert_contains(by_plan.out, "Offered load");
    assert_lacks(by_plan.out, "compress");
    assert_lacks(by_plan.out, "very low");
}

TEST(the_headline_counts_the_named_nodes_and_the_table_has_their_price)
{
    write_file("s.yaml",
               "cluster:\n"
               "  n: {cpus: 64, gpus: 4, gpu_model: a100, price_per_hour: 10}\n"
               "  other: {nodes: 5, cpus: 64, gpus: 8, gpu_model: h100, price_per_hour: 100}\n"
               "workload:\n"
               "  w: {count: 3, runtime: 7h, limit: exact, gpus: 4, gpu_model: a100}\n");

    struct said said = shell(0, PLAN "--vary cluster.n.nodes=2..3");

    assert_contains(said.out, "It takes 3 nodes in pool n (12 GPUs)");
    assert_contains(said.out, "price/h");
    assert_contains(said.out, " 520 "); // 2 nodes at 10 and 5 at 100
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_size_at_which_jobs_fail_is_no_answer),
        SANDBOXED(the_table_marks_a_size_that_loses_work),
        SANDBOXED(a_size_at_which_jobs_are_slowed_into_their_limits_is_no_answer),
        SANDBOXED(stopping_the_clock_before_the_limits_does_not_shrink_a_plan),
        SANDBOXED(a_stopped_run_foresees_that_running_jobs_will_reach_their_limits),
        SANDBOXED(a_job_that_will_be_cancelled_before_its_limit_is_no_loss),
        SANDBOXED(a_stopped_run_foresees_that_submits_will_time_out),
        SANDBOXED(jobs_that_outrun_their_limits_anywhere_are_no_loss),
        SANDBOXED(a_goal_may_allow_a_loss),
        SANDBOXED(a_goal_that_allows_rejections_does_not_allow_failures),
        SANDBOXED(a_goal_on_lost_work_that_lacks_its_percent_sign_is_refused),
        SANDBOXED(a_plan_may_lose_under_one_per_cent_of_the_work),
        SANDBOXED(a_plan_may_not_lose_more_though_it_is_under_one_per_cent_of_the_jobs),
        SANDBOXED(jobs_without_gpus_are_work_too),
        SANDBOXED(a_sweep_names_the_setting_that_does_the_work),
        SANDBOXED(a_sweep_names_no_setting_if_all_that_meet_the_goals_lose_work),
        SANDBOXED(a_sweep_accepts_a_loss_that_a_goal_allows),
        SANDBOXED(sharing_does_not_pay_by_killing_one_large_job),
        SANDBOXED(only_a_pool_named_like_a_model_comes_before_the_noun),
        SANDBOXED(a_plan_does_not_call_the_load_on_its_answer_too_low),
        SANDBOXED(the_headline_counts_the_named_nodes_and_the_table_has_their_price),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
