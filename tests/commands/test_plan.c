// `plan`: its answer against theory, and the traps of a search.
#include "tests/support/sandbox.h"

static json_t *plan(int status, const char *scenario, const char *options)
{
    write_file("s.yaml", scenario);
    return parsed(shell(status, "headroom plan s.yaml --json %s", options).out);
}

static double best_nodes(const json_t *summary)
{
    return json_number_at(summary, "best.cluster.n.nodes");
}

// Erlang C: a load of 4 waits 17 s on 6 servers and 2.7 s on 7; on 7 it reaches 5 s at a load
// of 4.5.
TEST(it_finds_erlangs_answer_and_its_room_to_grow)
{
    json_t *found = plan(
        0,
        "{cluster: {n: {cpus: 1, price_per_hour: 3}}, policy: fcfs, replications: 6, workload: "
        "{w: {for: 40h, arrivals: {poisson: 240/h}, runtime: {exponential: {mean: 1m}}}}}",
        "--vary cluster.n.nodes=1..200 --goal 'wait.mean<5s'");
    assert_near(best_nodes(found), 7, 0);
    assert_near(json_number_at(found, "answer.price_per_hour"), 21, 0);
    assert_near(json_number_at(found, "answer.growth"), 0.11, 0.03);
    assert_in_range(json_array_size(json_object_get(found, "points")), 5, 14);
    double own = json_number_at(json_array_get(json_find(found, "answer.goals"), 0), "value");
    double fresh =
        json_number_at(json_array_get(json_find(found, "answer.fresh_goals"), 0), "value");
    assert_true(own != fresh && fresh < 5);
}

// These wait 15 s in all on 4 GPUs, and 25 s on 5.
TEST(it_looks_at_the_neighbours)
{
    const char *scenario =
        "{cluster: {n: {cpus: 1, gpus: 1}}, workload: {w: {limit: exact, gpus: 1, jobs: [{runtime: "
        "3}, "
        "{tasks: 4, runtime: 9}, {tasks: 4, runtime: 7}, {tasks: 2, runtime: 2}]}}}";
    json_t *found = plan(0, scenario, "--vary cluster.n.nodes=4..6 --goal 'wait.mean<6s'");
    assert_near(best_nodes(found), 4, 0);
    assert_int_equal(json_array_size(json_find(found, "answer.larger_that_fail")), 1);
}

#define BATCH "{cluster: {n: {cpus: 1}}, policy: fcfs, workload: {w: {count: 12, runtime: 1h}"

TEST(rejecting_jobs_is_no_way_to_meet_a_goal)
{
    const char *scenario =
        BATCH ", big: {count: 1, tasks: 9, runtime: 1}, never: {count: 1, cpus: 2, runtime: 1}}}";
    assert_near(best_nodes(plan(0, scenario, "--vary cluster.n.nodes=1..20 --goal 'wait.max<=3h'")),
                9, 0);
    assert_near(
        best_nodes(
            plan(0, scenario,
                 "--vary cluster.n.nodes=1..20 --goal 'wait.max<=3h' --goal 'jobs.rejected<=2'")),
        3, 0);
}

TEST(rejections_are_in_the_answer_and_the_table)
{
    write_file("s.yaml", BATCH ", big: {count: 1, tasks: 9, runtime: 1}}}");
    const char *command = "headroom plan s.yaml --goal 'wait.max<=3h' --vary cluster.n.nodes=";
    assert_contains(shell(0, "%s1..8", command).out, "But that cluster rejects 1 job");
    assert_contains(shell(0, "%s1..20", command).out, "rejects jobs");
    json_t *each = parsed(shell(0, "%s1..8 --vary workload.big.count=1,2 --json", command).out);
    assert_int_equal(json_array_size(json_object_get(each, "candidates")), 2);
}

TEST(goals_may_pull_both_ways)
{
    const char *both = "--vary cluster.n.nodes=1..100 --goal 'makespan<=2h' --goal";
    assert_near(best_nodes(plan(0, BATCH "}}", text_of("%s 'utilization.cpu>90%%'", both))), 6, 0);
    json_t *none = plan(1, BATCH "}}", text_of("%s 'cluster.nodes<6'", both));
    assert_true(json_is_null(json_object_get(none, "best")));
}

TEST(several_keys_give_the_cheapest_combination)
{
    json_t *found =
        plan(0,
             "{cluster: {n: {cpus: 1, price_per_hour: 2}, big: {cpus: 5, price_per_hour: 7}}, "
             "workload: {w: {count: 12, runtime: 1h, limit: exact}}}",
             "--vary cluster.big.nodes=0..3 --vary cluster.n.nodes=0..20 --goal 'wait.max<1'");
    assert_near(best_nodes(found), 2, 0);
    assert_near(json_number_at(found, "best.cluster.big.nodes"), 2, 0);
    assert_near(json_number_at(found, "answer.price_per_hour"), 18, 0);
}

TEST(a_lucky_value_does_not_survive_fresh_seeds)
{
    const char *scenario = "{cluster: {n: {cpus: 1}}, policy: fcfs, workload: {w: {count: "
                           "{uniform: {min: 1, max: 40}}, runtime: 1}}}";
    int overruled = 0;
    for (int seed = 1; seed <= 8; seed++) {
        json_t *found =
            plan(0, scenario,
                 text_of("--vary cluster.n.nodes=1..40 --goal 'wait.max<1' --seed %d", seed));
        const char *first = shell(0, "headroom run s.yaml --json --seed %d", seed).out;
        const char *both =
            shell(0, "headroom run s.yaml --json --seed %d --replications 2", seed).out;
        double jobs = json_number_at(parsed(first), "jobs.submitted");
        double fresh_jobs = 2 * json_number_at(parsed(both), "jobs.submitted") - jobs;
        assert_near(best_nodes(found), fmax(jobs, fresh_jobs), 0);
        assert_int_equal(json_is_object(json_find(found, "answer.unconfirmed")), fresh_jobs > jobs);
        assert_int_equal(occurrences(shell(0,
                                           "headroom plan s.yaml --vary cluster.n.nodes=1..40 "
                                           "--goal 'wait.max<1' --seed %d",
                                           seed)
                                         .out,
                                     "missed on fresh") > 0,
                         fresh_jobs > jobs);
        overruled += fresh_jobs > jobs;
    }
    assert_in_range(overruled, 1, 7);
}

TEST(a_trace_gets_an_answer_and_a_caution)
{
    write_file("jobs.csv", "submit,runtime\n0,100\n50,100\n150,100\n");
    const char *said = shell(0, "headroom plan jobs.csv --cluster '{n: {cpus: 1}}' --vary "
                                "cluster.n.nodes=1..9 --goal 'wait.max<=0'")
                           .out;
    assert_contains(said, "It takes 2 nodes in pool n");
    assert_contains(said, "cannot show");
    assert_contains(said, "grow by about 50%");
    said = shell(0, "headroom plan jobs.csv --cluster '{n: {cpus: 1}}' --vary cluster.n.nodes=2..9 "
                    "--goal 'wait.max<=0' --warmup 140")
               .out;
    assert_contains(said, "grow by about 50%");
}

TEST(it_says_what_it_lacks)
{
    assert_contains(shell(2, "headroom plan burst --vary cluster.a100.nodes=1..9").err, "--goal");
    assert_contains(shell(2, "headroom plan burst --vary policy=fcfs,easy --goal 'cost<9'").err,
                    "rising numbers");
    assert_contains(
        shell(2, "headroom plan burst --vary cluster.a100.nodes=1..2000000 --goal 'cost<9'").err,
        "at most");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(it_finds_erlangs_answer_and_its_room_to_grow),
        SANDBOXED(it_looks_at_the_neighbours),
        SANDBOXED(rejecting_jobs_is_no_way_to_meet_a_goal),
        SANDBOXED(rejections_are_in_the_answer_and_the_table),
        SANDBOXED(goals_may_pull_both_ways),
        SANDBOXED(several_keys_give_the_cheapest_combination),
        SANDBOXED(a_lucky_value_does_not_survive_fresh_seeds),
        SANDBOXED(a_trace_gets_an_answer_and_a_caution),
        SANDBOXED(it_says_what_it_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
