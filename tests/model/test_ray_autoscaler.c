// The rule `ray` over time, on cases worked by hand. tests/recorded has its single rounds.
#include "tests/model/instance_transcript.h"

#define SCENARIO(pools, policy, jobs)                                                              \
    "cluster: {" pools "}\npolicy: {preset: ray, autoscaler: ray" policy "}\n"                     \
    "workload: {all: " jobs "}\n"

#define POOL(name, gpus, more) name ": {cpus: 64, gpus: " #gpus ", " more "}"
#define SMALL POOL("small", 1, "autoscale: {max: 30, boot: 12, idle: 60}")
#define FOUR(more) POOL("four", 4, "autoscale: {max: 3, boot: 100, idle: 60}" more)
#define BURST(count) "{count: " #count ", runtime: 1000, gpus: 1}"

TEST(a_job_waits_for_the_next_round_and_a_boot)
{
    expect_scaling(play_run(SCENARIO(SMALL, "", "{jobs: [{gpus: 1, submit: 1, runtime: 20}]}")),
                   "n0 5-", "17-37 n0");
}

// One node runs from 12 s on, and two from 17 s on.
TEST(a_type_launches_as_many_nodes_a_round_as_it_has_running)
{
    struct play *play = play_run(SCENARIO(SMALL, "", BURST(9)));
    expect_instances(play, "n0 0-, n1 5-, n2 10-, n3 15-, n4 20-, n5 20-, n6 25-, n7 25-, n8 25-");
    play_destroy(play);

    play = play_run(SCENARIO(SMALL, ", upscaling_speed: 1.5", BURST(9)));
    expect_instances(play, "n0 0-, n1 0-, n2 5-, n3 5-, n4 10-, n5 10-, n6 15-, n7 15-, n8 15-");
    play_destroy(play);
}

TEST(no_more_than_ten_nodes_are_launched_in_a_round)
{
    struct play *play = play_run(SCENARIO(SMALL, ", upscaling_speed: 1000", BURST(25)));
    assert_int_equal(launched_at(play, 0), 10);
    assert_int_equal(launched_at(play, 5), 10);
    assert_int_equal(launched_at(play, 10), 5);
    assert_int_equal(play->run.schedule.instances.count, 25);
    play_destroy(play);
}

// The last two nodes are launched for jobs that have been cancelled by then.
TEST(queued_nodes_are_launched_even_if_no_longer_needed)
{
    struct play *play = play_run(SCENARIO(
        SMALL, "",
        "{jobs: [{gpus: 1, runtime: 200}, {gpus: 1, runtime: 9, cancel: 1}, {gpus: 1, runtime: 9, "
        "cancel: 1}]}"));
    expect_instances(play, "n0 0-, n1 5-80, n2 10-85");
    play_destroy(play);
}

// The node is idle from 30 s on. At 90 s that is just its timeout, and no more.
TEST(a_node_goes_in_the_first_round_after_its_timeout)
{
#define TWO_JOBS "{jobs: [{gpus: 1, runtime: 18}, {gpus: 1, submit: 1000, runtime: 8}]}"
    expect_scaling(play_run(SCENARIO(SMALL, "", TWO_JOBS)), "n0 0-95, n0 1000-",
                   "12-30 n0, 1012-1020 n0");
    expect_scaling(
        play_run(SCENARIO(POOL("small", 1, "autoscale: {max: 3, boot: 12}"), "", TWO_JOBS)),
        "n0 0-335, n0 1000-", "12-30 n0, 1012-1020 n0");
    expect_scaling(
        play_run(SCENARIO(POOL("small", 1, "autoscale: {min: 1, max: 3, idle: 0}"), "", TWO_JOBS)),
        "n0 0-", "0-18 n0, 1000-1008 n0");
}

TEST(an_idle_node_stays_for_a_group_that_waits_for_another)
{
    struct play *play = play_run(SCENARIO(
        FOUR(""), "",
        "{jobs: [{gpus: 4, runtime: 10}, {tasks: 2, gpus: 4, submit: 150, runtime: 10}]}"));
    expect_instances(play, "n0 0-, n1 150-");
    play_destroy(play);
}

TEST(a_large_node_wins_whatever_it_costs)
{
    struct play *play =
        play_run(SCENARIO("small: {cpus: 8, gpus: 1, price_per_hour: 1, autoscale: {max: 5}}, "
                          "large: {cpus: 64, gpus: 8, price_per_hour: 99, autoscale: {max: 1}}",
                          "", "{count: 5, runtime: 10, cpus: 8, gpus: 1}"));
    expect_instances(play, "n5 0-");
    play_destroy(play);
}

TEST(types_that_tie_take_turns)
{
    struct play *play = play_run(
        SCENARIO(POOL("a", 1, "autoscale: {max: 4}") ", " POOL("b", 1, "autoscale: {max: 4}"), "",
                 BURST(4)));
    expect_instances(play, "n0 0-, n4 0-, n1 5-, n5 5-");
    play_destroy(play);
}

TEST(labels_and_models_choose_the_type)
{
#define TWO_MODELS                                                                                 \
    "l4: {cpus: 8, gpus: 1, gpu_model: L4, autoscale: {max: 1, boot: 10}}, "                       \
    "a100: {cpus: 64, gpus: 8, gpu_model: A100, labels: {zone: b}, autoscale: {max: 1, boot: 10}}"
    expect_scaling(play_run(SCENARIO(TWO_MODELS, "", "{jobs: [{gpus: 1, runtime: 1}]}")), "n0 0-",
                   "10-11 n0");
    expect_scaling(
        play_run(SCENARIO(TWO_MODELS, "", "{jobs: [{gpus: 1, gpu_model: A100, runtime: 1}]}")),
        "n1 0-", "10-11 n1");
    expect_scaling(
        play_run(SCENARIO(TWO_MODELS, "", "{jobs: [{gpus: 1, labels: {zone: b}, runtime: 1}]}")),
        "n1 0-", "10-11 n1");
}

TEST(a_job_gets_the_nodes_that_it_states)
{
    struct play *play =
        play_run(SCENARIO(FOUR(""), "", "{jobs: [{tasks: 4, nodes: 3, gpus: 1, runtime: 1}]}"));
    expect_instances(play, "n0 0-, n1 5-, n2 10-");
    play_destroy(play);
}

// The fixed node takes one of the three bundles, and is not one of the cluster's two.
TEST(a_fixed_pool_counts_as_room_but_not_towards_the_maximum)
{
    struct play *play = play_prepare(
        SCENARIO("own: {nodes: 1, cpus: 64, gpus: 4}, " FOUR(""), "",
                 "{jobs: [{tasks: 3, gpus: 4, runtime: 10}, {gpus: 4, submit: 120, runtime: 1}, "
                 "{tasks: 3, gpus: 4, submit: 120, runtime: 1}]}"));
    play->scenario.cluster_config.cluster.max_scaled_nodes = 2;

    struct error error;
    require(replication_run(&play->run, &error), "%s", error.text);
    expect_instances(play, "n1 0-, n2 5-");
    assert_int_equal(play->run.schedule.states[2], JOB_COMPLETED);
    play_destroy(play);
}

// Four quarters are left on the node, which Ray takes for room for the fifth.
TEST(fractions_add_up_so_a_task_waits_for_no_node)
{
    expect_scaling(play_run(SCENARIO(FOUR(""), "", "{count: 5, runtime: 50, gpus: 0.75}")), "n0 0-",
                   "100-150 n0, 100-150 n0, 100-150 n0, 100-150 n0, 150-200 n0");
}

#define MISJUDGED_GROUP "{jobs: [{tasks: 5, gpus: 0.75, runtime: 50}]}"

TEST(a_group_that_ray_misjudges_is_left_waiting_and_the_run_ends)
{
    struct play *play = play_run(SCENARIO(FOUR(""), "", MISJUDGED_GROUP));
    expect_instances(play, "n0 0-");
    assert_int_not_equal(play->run.schedule.states[0], JOB_COMPLETED);
    play_destroy(play);

    play = play_run(SCENARIO(FOUR(", spot: {mean_lifetime: 1h}"), "", MISJUDGED_GROUP));
    assert_int_not_equal(play->run.schedule.states[0], JOB_COMPLETED);
    play_destroy(play);
}

// By Ray's numbers both tasks fit on one GPU, but they would overfill its memory.
TEST(a_job_that_asks_for_what_ray_lacks_still_gets_its_nodes)
{
    struct play *play = play_run(SCENARIO(
        POOL("one", 1, "gpu_memory: 40GiB, autoscale: {max: 3, boot: 100, idle: 0}"),
        ", gpu_memory: respect",
        "{jobs: [{tasks: 2, gpus: 0.5, gpu_memory: 30GiB, runtime: 50}, {submit: 901, runtime: "
        "1}]}"));
    expect_instances(play, "n0 0-255, n1 100-255, n0 905-");
    play_destroy(play);
}

TEST(a_year_in_which_nothing_happens_has_no_rounds)
{
    assert_in_range(
        instants_in(SCENARIO(FOUR(""), "",
                             "{jobs: [{gpus: 4, runtime: 365d}, {tasks: 3, gpus: 4, runtime: 1}, "
                             "{gpus: 1, submit: 800d, runtime: 1}]}")),
        1, 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_waits_for_the_next_round_and_a_boot),
        cmocka_unit_test(a_type_launches_as_many_nodes_a_round_as_it_has_running),
        cmocka_unit_test(no_more_than_ten_nodes_are_launched_in_a_round),
        cmocka_unit_test(queued_nodes_are_launched_even_if_no_longer_needed),
        cmocka_unit_test(a_node_goes_in_the_first_round_after_its_timeout),
        cmocka_unit_test(an_idle_node_stays_for_a_group_that_waits_for_another),
        cmocka_unit_test(a_large_node_wins_whatever_it_costs),
        cmocka_unit_test(types_that_tie_take_turns),
        cmocka_unit_test(labels_and_models_choose_the_type),
        cmocka_unit_test(a_job_gets_the_nodes_that_it_states),
        cmocka_unit_test(a_fixed_pool_counts_as_room_but_not_towards_the_maximum),
        cmocka_unit_test(fractions_add_up_so_a_task_waits_for_no_node),
        cmocka_unit_test(a_group_that_ray_misjudges_is_left_waiting_and_the_run_ends),
        cmocka_unit_test(a_job_that_asks_for_what_ray_lacks_still_gets_its_nodes),
        cmocka_unit_test(a_year_in_which_nothing_happens_has_no_rounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
