// `plan`: its answer against theory, and the cases in which a plain search would go wrong.
#include "tests/support/sandbox.h"

// Plans the scenario in s.yaml.
static json_t *plan(int status, const char *options)
{
    return parsed(shell(status, "headroom plan s.yaml --json %s", options).out);
}

static double best_nodes(const json_t *summary)
{
    return json_number_at(summary, "best.cluster.n.nodes");
}

static double first_goal_value(const json_t *summary, const char *goals_path)
{
    const json_t *first_goal = json_array_get(json_find(summary, goals_path), 0);
    return json_number_at(first_goal, "value");
}

// By Erlang C, a load of 4 waits 17 s on 6 servers and 2.7 s on 7. On 7 servers the wait reaches
// 5 s at a load of 4.5.
TEST(it_finds_erlangs_answer_and_how_far_the_load_may_grow)
{
    write_file("s.yaml", "cluster: {n: {cpus: 1, price_per_hour: 3}}\n"
                         "policy: fcfs\n"
                         "replications: 6\n"
                         "workload:\n"
                         "  w:\n"
                         "    for: 40h\n"
                         "    arrivals: {poisson: 240/h}\n"
                         "    runtime: {exponential: {mean: 1m}}\n");

    json_t *summary = plan(0, "--vary cluster.n.nodes=1..200 --goal 'wait.mean<5s'");

    assert_near(best_nodes(summary), 7, 0);
    assert_near(json_number_at(summary, "answer.price_per_hour"), 7 * 3, 0);
    assert_near(json_number_at(summary, "answer.growth"), 0.11, 0.03);

    // The search simulates few of the 200 sizes.
    assert_in_range(json_array_size(json_object_get(summary, "points")), 5, 14);

    // The answer is confirmed on seeds that the search did not use.
    double searched_wait = first_goal_value(summary, "answer.goals");
    double fresh_wait = first_goal_value(summary, "answer.fresh_goals");
    assert_true(searched_wait < 5);
    assert_true(fresh_wait < 5);
    assert_true(searched_wait != fresh_wait);
}

TEST(it_reports_a_larger_cluster_that_misses_the_goal)
{
    // These jobs wait 15 s in all on 4 GPUs, and 25 s on 5. The goal allows less than 24 s.
    write_file("s.yaml", "cluster: {n: {cpus: 1, gpus: 1}}\n"
                         "workload:\n"
                         "  w:\n"
                         "    limit: exact\n"
                         "    gpus: 1\n"
                         "    jobs:\n"
                         "      - {runtime: 3}\n"
                         "      - {tasks: 4, runtime: 9}\n"
                         "      - {tasks: 4, runtime: 7}\n"
                         "      - {tasks: 2, runtime: 2}\n");

    json_t *summary = plan(0, "--vary cluster.n.nodes=4..6 --goal 'wait.mean<6s'");

    assert_near(best_nodes(summary), 4, 0);
    assert_int_equal(json_array_size(json_find(summary, "answer.larger_that_fail")), 1);
}

// A node runs one of these jobs at a time, so on 3 nodes the last of them waits for 3 hours.
#define TWELVE_JOBS                                                                                \
    "cluster: {n: {cpus: 1}}\n"                                                                    \
    "policy: fcfs\n"                                                                               \
    "workload:\n"                                                                                  \
    "  w: {count: 12, runtime: 1h}\n"

// A further stream, whose job is rejected by a cluster of fewer than 9 nodes.
#define BIG_JOB "  big: {count: 1, tasks: 9, runtime: 1}\n"

// A further stream, whose job is rejected whatever the number of nodes.
#define IMPOSSIBLE_JOB "  never: {count: 1, cpus: 2, runtime: 1}\n"

TEST(rejecting_jobs_is_no_way_to_meet_a_goal)
{
    write_file("s.yaml", TWELVE_JOBS BIG_JOB IMPOSSIBLE_JOB);

    json_t *summary = plan(0, "--vary cluster.n.nodes=1..20 --goal 'wait.max<=3h'");

    assert_near(best_nodes(summary), 9, 0);
}

TEST(a_goal_may_allow_rejections)
{
    write_file("s.yaml", TWELVE_JOBS BIG_JOB IMPOSSIBLE_JOB);

    json_t *summary =
        plan(0, "--vary cluster.n.nodes=1..20 --goal 'wait.max<=3h' --goal 'jobs.rejected<=2'");

    assert_near(best_nodes(summary), 3, 0);
}

TEST(rejections_are_in_the_answer_and_the_table)
{
    write_file("s.yaml", TWELVE_JOBS BIG_JOB);
    const char *command = "headroom plan s.yaml --goal 'wait.max<=3h'";

    struct said all_too_small = shell(0, "%s --vary cluster.n.nodes=1..8", command);
    assert_contains(all_too_small.out, "But that cluster rejects 1 job");

    struct said some_too_small = shell(0, "%s --vary cluster.n.nodes=1..20", command);
    assert_contains(some_too_small.out, "rejects jobs");
}

TEST(each_workload_has_a_candidate_though_one_has_more_rejections)
{
    write_file("s.yaml", TWELVE_JOBS BIG_JOB);

    json_t *summary =
        plan(0, "--goal 'wait.max<=3h' --vary cluster.n.nodes=1..8 --vary workload.big.count=1,2");

    assert_int_equal(json_array_size(json_object_get(summary, "candidates")), 2);
}

TEST(goals_may_pull_both_ways)
{
    write_file("s.yaml", TWELVE_JOBS);

    // The makespan takes at least 6 nodes, and on 7 the utilization is down to 86%.
    json_t *summary =
        plan(0, "--vary cluster.n.nodes=1..100 --goal 'makespan<=2h' --goal 'utilization.cpu>90%'");

    assert_near(best_nodes(summary), 6, 0);
}

TEST(goals_that_contradict_each_other_have_no_answer)
{
    write_file("s.yaml", TWELVE_JOBS);

    json_t *summary =
        plan(1, "--vary cluster.n.nodes=1..100 --goal 'makespan<=2h' --goal 'cluster.nodes<6'");

    assert_true(json_is_null(json_object_get(summary, "best")));
}

TEST(several_keys_give_the_cheapest_combination)
{
    write_file("s.yaml", "cluster:\n"
                         "  n: {cpus: 1, price_per_hour: 2}\n"
                         "  big: {cpus: 5, price_per_hour: 7}\n"
                         "workload: {w: {count: 12, runtime: 1h, limit: exact}}\n");

    json_t *summary =
        plan(0, "--vary cluster.big.nodes=0..3 --vary cluster.n.nodes=0..20 --goal 'wait.max<1'");

    // It takes 12 CPUs. With 0, 1, 2 or 3 big nodes they cost 24, 21, 18 or 21 an hour.
    assert_near(best_nodes(summary), 2, 0);
    assert_near(json_number_at(summary, "best.cluster.big.nodes"), 2, 0);
    assert_near(json_number_at(summary, "answer.price_per_hour"), 18, 0);
}

static double mean_jobs_submitted(int seed, int replications)
{
    struct said said =
        shell(0, "headroom run s.yaml --json --seed %d --replications %d", seed, replications);
    return json_number_at(parsed(said.out), "jobs.submitted");
}

// For no job to wait, it takes as many nodes as there are jobs, and their number is random. The
// search sees the first replication, and its answer is then tried on the second.
TEST(a_lucky_value_does_not_survive_fresh_seeds)
{
    write_file("s.yaml", "cluster: {n: {cpus: 1}}\n"
                         "policy: fcfs\n"
                         "workload: {w: {count: {uniform: {min: 1, max: 40}}, runtime: 1}}\n");

    int lucky_seeds = 0;
    for (int seed = 1; seed <= 8; seed++) {
        double jobs = mean_jobs_submitted(seed, 1);
        double fresh_jobs = 2 * mean_jobs_submitted(seed, 2) - jobs;
        bool was_lucky = fresh_jobs > jobs;
        if (was_lucky)
            lucky_seeds++;

        const char *options =
            text_of("--vary cluster.n.nodes=1..40 --goal 'wait.max<1' --seed %d", seed);
        json_t *summary = plan(0, options);
        struct said said = shell(0, "headroom plan s.yaml %s", options);

        assert_near(best_nodes(summary), fmax(jobs, fresh_jobs), 0);
        assert_int_equal(json_is_object(json_find(summary, "answer.unconfirmed")), was_lucky);
        if (was_lucky)
            assert_contains(said.out, "missed on fresh");
        else
            assert_lacks(said.out, "missed on fresh");
    }

    // Both outcomes must have been seen.
    assert_in_range(lucky_seeds, 1, 7);
}

// Two of these jobs run at once. If they came 50% faster, the third would arrive just as the first
// ends.
static const char THREE_JOBS[] = "submit,runtime\n"
                                 "0,100\n"
                                 "50,100\n"
                                 "150,100\n";

#define PLAN_TRACE "headroom plan jobs.csv --cluster '{n: {cpus: 1}}' --goal 'wait.max<=0' "

TEST(a_trace_gets_an_answer_and_a_caution)
{
    write_file("jobs.csv", THREE_JOBS);

    struct said said = shell(0, PLAN_TRACE "--vary cluster.n.nodes=1..9");

    assert_contains(said.out, "It takes 2 nodes in pool n");
    assert_contains(said.out, "cannot show");
    assert_contains(said.out, "grow by about 16%");
}

TEST(a_trace_grows_under_a_warm_up_too)
{
    write_file("jobs.csv", THREE_JOBS);

    struct said said = shell(0, PLAN_TRACE "--vary cluster.n.nodes=2..9 --warmup 140");

    assert_contains(said.out, "grow by about 49%");
}

TEST(it_needs_a_goal)
{
    struct said said = shell(2, "headroom plan burst --vary cluster.a100.nodes=1..9");

    assert_contains(said.err, "--goal");
}

TEST(it_needs_numbers_to_search)
{
    struct said said = shell(2, "headroom plan burst --vary policy=fcfs,easy --goal 'cost<9'");

    assert_contains(said.err, "rising numbers");
}

TEST(it_refuses_a_huge_range)
{
    struct said said =
        shell(2, "headroom plan burst --vary cluster.a100.nodes=1..2000000 --goal 'cost<9'");

    assert_contains(said.err, "at most");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(it_finds_erlangs_answer_and_how_far_the_load_may_grow),
        SANDBOXED(it_reports_a_larger_cluster_that_misses_the_goal),
        SANDBOXED(rejecting_jobs_is_no_way_to_meet_a_goal),
        SANDBOXED(a_goal_may_allow_rejections),
        SANDBOXED(rejections_are_in_the_answer_and_the_table),
        SANDBOXED(each_workload_has_a_candidate_though_one_has_more_rejections),
        SANDBOXED(goals_may_pull_both_ways),
        SANDBOXED(goals_that_contradict_each_other_have_no_answer),
        SANDBOXED(several_keys_give_the_cheapest_combination),
        SANDBOXED(a_lucky_value_does_not_survive_fresh_seeds),
        SANDBOXED(a_trace_gets_an_answer_and_a_caution),
        SANDBOXED(a_trace_grows_under_a_warm_up_too),
        SANDBOXED(it_needs_a_goal),
        SANDBOXED(it_needs_numbers_to_search),
        SANDBOXED(it_refuses_a_huge_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
