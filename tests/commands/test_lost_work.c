// What `plan` and `sweep` make of work that is rejected, fails or is slowed into its limit, and how
// a plan tells its answer.
#include "tests/support/sandbox.h"

#define WAIT_GOAL "--goal 'wait.p95<10m' "

static struct said study(int status, const char *command, const char *scenario, const char *options)
{
    write_file("s.yaml", scenario);
    return shell(status, "headroom %s s.yaml %s", command, options);
}

static double planned_nodes(const char *scenario, const char *goals)
{
    const char *options = text_of("--vary cluster.n.nodes=1..32 --json %s", goals);
    return json_number_at(parsed(study(0, "plan", scenario, options).out), "best.cluster.n.nodes");
}

// Two of these jobs do not fit the memory of one GPU.
static const char OVERFLOWING[] =
    "{cluster: {n: {cpus: 64, gpus: 1, gpu_memory: 16G, sharing: {oversubscribe: 4}}}, workload: "
    "{w: {count: 10, runtime: 1h, limit: 8h, gpus: 1, gpu_busy: 0.1, gpu_memory: 9G}}}";

TEST(a_size_at_which_jobs_fail_is_no_answer)
{
    assert_near(planned_nodes(OVERFLOWING, WAIT_GOAL), 10, 0);
    const char *said = study(0, "plan", OVERFLOWING, WAIT_GOAL "--vary cluster.n.nodes=9..10").out;
    assert_contains(said, "10%        0s  loses work");
}

TEST(nor_is_one_at_which_they_are_slowed_into_their_limits)
{
    const char *scenario = "{cluster: {n: {cpus: 64, gpus: 1, sharing: {oversubscribe: 8}}}, "
                           "workload: {w: {count: 6, runtime: 1h, limit: 150m, gpus: 1}}}";
    assert_near(planned_nodes(scenario, WAIT_GOAL), 3, 0);
}

// Two of these jobs on a GPU take over two hours.
static const char *tight_limits(const char *more)
{
    return text_of("{cluster: {n: {cpus: 64, gpus: 1, sharing: {oversubscribe: 4}}}, workload: "
                   "{w: {count: 4, runtime: 1h, limit: 90m, gpus: 1%s}}}",
                   more);
}

TEST(stopping_the_clock_before_the_limits_hides_nothing)
{
    const char *scenario = tight_limits("");
    assert_near(planned_nodes(scenario, WAIT_GOAL "--until 30m"), 4, 0);
    assert_near(planned_nodes(scenario, WAIT_GOAL "--until 30m --goal 'jobs.timeout<1'"), 4, 0);
    assert_near(planned_nodes(scenario, WAIT_GOAL "--until 30m --goal 'lost_work.slowed<=50%'"), 3,
                0);

    json_t *summary = parsed(study(0, "run", scenario, "--until 30m --json").out);
    assert_near(json_number_at(summary, "lost_work.foreseen"), 1, 0);
    assert_near(json_number_at(summary, "sharing.cut_short"), 4, 0);
    assert_near(json_number_at(summary, "jobs.running"), 4, 0);
}

TEST(a_job_that_will_be_cancelled_before_its_limit_is_no_loss)
{
    const char *scenario = tight_limits(", cancel: 80m");
    json_t *summary = parsed(study(0, "run", scenario, "--until 30m --json").out);
    assert_near(json_number_at(summary, "lost_work.total"), 0, 0);
}

// The head answers four of the ten submits in time.
TEST(nor_does_stopping_it_before_submits_time_out)
{
    const char *scenario = "{cluster: {n: {cpus: 64}}, head: {submit_time: 10, timeout: 45}, "
                           "workload: {w: {count: 10, runtime: 1h}}}";
    json_t *whole = parsed(study(0, "run", scenario, "--json").out);
    json_t *stopped = parsed(study(0, "run", scenario, "--until 15 --json").out);
    assert_near(json_number_at(whole, "lost_work.failed"), 0.6, 1e-9);
    assert_near(json_number_at(stopped, "lost_work.failed"), 0.6, 1e-9);
}

TEST(jobs_that_outrun_their_limits_anywhere_are_no_loss)
{
    const char *scenario = "{cluster: {n: {cpus: 64, gpus: 1, sharing: {oversubscribe: 2}}}, "
                           "workload: {w: {count: 6, runtime: 2h, limit: 1h, gpus: 1}}}";
    assert_near(planned_nodes(scenario, WAIT_GOAL), 3, 0);
}

TEST(a_goal_may_allow_a_loss)
{
    assert_near(planned_nodes(OVERFLOWING, WAIT_GOAL "--goal 'lost_work.total<25%'"), 8, 0);
    assert_near(planned_nodes(OVERFLOWING, WAIT_GOAL "--goal 'jobs.failed<=4'"), 6, 0);
    assert_near(planned_nodes(OVERFLOWING, WAIT_GOAL "--goal 'jobs.rejected<=4'"), 10, 0);
    assert_contains(shell(2, "headroom run s.yaml --goal 'lost_work.total<5'").err, "5%");
}

static const char *with_giant(const char *runtime)
{
    return text_of("{cluster: {n: {cpus: 8, gpus: 1}}, workload: {small: {count: 100, arrivals: "
                   "{every: 10h}, runtime: 10h, limit: exact, gpus: 1}, giant: {count: 1, "
                   "tasks: 50, gpus: 1, runtime: %s, limit: exact}}}",
                   runtime);
}

TEST(the_limit_is_one_per_cent_of_the_work_and_not_of_the_jobs)
{
    assert_near(planned_nodes(with_giant("12m"), WAIT_GOAL), 1, 0);

    const char *options = WAIT_GOAL "--vary cluster.n.nodes=1..32";
    const char *said = study(1, "plan", with_giant("13m"), options).out;
    assert_contains(said, "with 32 nodes in pool n, 1.1% of the work is rejected");
    json_t *summary = parsed(shell(1, "headroom plan s.yaml --json %s", options).out);
    assert_true(json_is_null(json_object_get(summary, "best")));
    assert_string_equal(
        json_text(json_array_get(json_object_get(summary, "points"), 0), "shortfall"), "lost_work");
}

TEST(jobs_without_gpus_are_work_too)
{
    const char *scenario = "{cluster: {n: {cpus: 8, gpus: 1}}, workload: {gpu: {count: 1, runtime: "
                           "1h, gpus: 1}, cpu: {count: 1, runtime: 1h, cpus: 9}}}";
    json_t *summary = parsed(study(0, "run", scenario, "--json").out);
    assert_near(json_number_at(summary, "lost_work.rejected"), 0.9, 1e-9);
}

TEST(a_sweep_names_the_setting_that_does_the_work)
{
    const char *said = study(0, "sweep", OVERFLOWING, WAIT_GOAL "--vary cluster.n.nodes=8..11").out;
    assert_contains(said, "the first that does 99% of the work is 10 nodes in pool n");
}

TEST(and_names_none_if_all_that_meet_the_goals_lose_work)
{
    const char *options = WAIT_GOAL "--vary cluster.n.nodes=7..8";
    const char *said = study(1, "sweep", OVERFLOWING, options).out;
    assert_contains(said, "No setting keeps");
    assert_contains(said, "with 8 nodes in pool n, 20% of the work fails");

    said = shell(0, "headroom sweep s.yaml %s --goal 'lost_work.total<25%%'", options).out;
    assert_contains(said, "the first is 8 nodes in pool n");
}

TEST(only_a_pool_named_like_a_model_comes_before_the_noun)
{
    static const char *const CASES[][2] = {{"h100", "It takes 1 h100 node (1 GPU)"},
                                           {"a", "It takes 1 node in pool a (1 GPU)"},
                                           {"2080ti", "It takes 1 node in pool 2080ti (1 GPU)"}};
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        const char *pool = CASES[index][0];
        const char *scenario = text_of("{cluster: {%s: {cpus: 1, gpus: 1}}, workload: {w: {count: "
                                       "1, runtime: 1h, gpus: 1}}}",
                                       pool);
        const char *options = text_of(WAIT_GOAL "--vary cluster.%s.nodes=1..2", pool);
        assert_contains(study(0, "plan", scenario, options).out, CASES[index][1]);
    }
}

TEST(a_plan_does_not_call_the_load_on_its_answer_too_low)
{
    const char *scenario = "{cluster: {n: {cpus: 64, gpus: 8}}, workload: {w: {count: 5, "
                           "arrivals: {every: 10h}, runtime: 1h, gpus: 1}}}";
    assert_contains(study(0, "run", scenario, "").out, "very low");
    const char *said = study(0, "plan", scenario, WAIT_GOAL "--vary cluster.n.nodes=1..2").out;
    assert_contains(said, "Offered load");
    assert_lacks(said, "compress");
}

TEST(sharing_does_not_pay_by_killing_one_large_job)
{
    const char *scenario =
        "{cluster: {n: {cpus: 64, gpus: 1, sharing: {overhead: 1}}}, workload: {long: {count: 1, "
        "runtime: 100h, limit: exact, gpus: 1}, short: {count: 2000, arrivals: {every: 2m}, "
        "runtime: 10, limit: 1h, gpus: 1}}}";
    assert_contains(study(0, "sweep", scenario, "--vary cluster.n.sharing.oversubscribe=1,2").out,
                    "does not pay");
}

TEST(the_headline_counts_the_named_nodes_and_the_table_has_their_price)
{
    const char *scenario =
        "{cluster: {n: {cpus: 64, gpus: 4, gpu_model: a100, price_per_hour: 10}, other: {nodes: 5, "
        "cpus: 64, gpus: 8, gpu_model: h100, price_per_hour: 100}}, workload: {w: {count: 3, "
        "runtime: 7h, limit: exact, gpus: 4, gpu_model: a100}}}";
    const char *said = study(0, "plan", scenario, WAIT_GOAL "--vary cluster.n.nodes=2..3").out;
    assert_contains(said, "It takes 3 nodes in pool n (12 GPUs)");
    assert_contains(said, "price/h");
    assert_contains(said, " 520 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_size_at_which_jobs_fail_is_no_answer),
        SANDBOXED(nor_is_one_at_which_they_are_slowed_into_their_limits),
        SANDBOXED(stopping_the_clock_before_the_limits_hides_nothing),
        SANDBOXED(a_job_that_will_be_cancelled_before_its_limit_is_no_loss),
        SANDBOXED(nor_does_stopping_it_before_submits_time_out),
        SANDBOXED(jobs_that_outrun_their_limits_anywhere_are_no_loss),
        SANDBOXED(a_goal_may_allow_a_loss),
        SANDBOXED(the_limit_is_one_per_cent_of_the_work_and_not_of_the_jobs),
        SANDBOXED(jobs_without_gpus_are_work_too),
        SANDBOXED(a_sweep_names_the_setting_that_does_the_work),
        SANDBOXED(and_names_none_if_all_that_meet_the_goals_lose_work),
        SANDBOXED(only_a_pool_named_like_a_model_comes_before_the_noun),
        SANDBOXED(a_plan_does_not_call_the_load_on_its_answer_too_low),
        SANDBOXED(sharing_does_not_pay_by_killing_one_large_job),
        SANDBOXED(the_headline_counts_the_named_nodes_and_the_table_has_their_price),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
