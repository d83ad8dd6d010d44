// The rule `kubernetes`, on cases worked by hand from the cluster-autoscaler's rules.
#include "tests/model/instance_transcript.h"

#define SCENARIO(pools, policy, jobs)                                                              \
    "cluster: {" pools "}\npolicy: {preset: kubernetes, autoscaler: kubernetes" policy "}\n"       \
    "workload: {all: " jobs "}\n"
#define JOBS(list) "{jobs: [" list "]}"

#define CPU_POOL "cpu: {cpus: 8, memory: 32GiB, autoscale: {max: 30, boot: 100}}"
#define GPU_POOL_WITH(more) "gpu: {cpus: 64, gpus: 8, autoscale: {max: 3, boot: 100" more "}}"
#define GPU_POOL GPU_POOL_WITH("")

// It keeps the run going, on a node of its own.
#define LAST_JOB "{cpus: 1, labels: {own: node}, submit: 9000, runtime: 1}"
#define OWN_NODE ", own: {nodes: 1, cpus: 1, labels: {own: node}}"

static void expect_only_instances(struct play *play, const char *wanted)
{
    expect_instances(play, wanted);
    play_destroy(play);
}

// Adding.

TEST(a_pod_must_be_two_seconds_old_at_a_scan)
{
    expect_scaling(play_run(SCENARIO(CPU_POOL, "", JOBS("{submit: 8, runtime: 5}"))), "n0 10-",
                   "110-115 n0");
    expect_scaling(play_run(SCENARIO(CPU_POOL, "", JOBS("{submit: 9, runtime: 5}"))), "n0 20-",
                   "120-125 n0");
    expect_scaling(
        play_run(SCENARIO(CPU_POOL, ", scan_interval: 1m", JOBS("{submit: 9, runtime: 5}"))),
        "n0 60-", "160-165 n0");
}

// The first pod fits the booting node, so its age does nothing for the second.
TEST(a_pod_with_gpus_must_be_thirty_seconds_old)
{
    expect_scaling(play_run(SCENARIO(GPU_POOL, "",
                                     JOBS("{gpus: 8, submit: 1, runtime: 500}, "
                                          "{gpus: 8, submit: 60, runtime: 100}"))),
                   "n0 40-, n1 90-", "140-640 n0, 190-290 n1");
}

// The scheduler looks at the pod anew whenever another pool's maintenance comes or goes.
TEST(a_pod_keeps_its_age_while_reservations_come_and_go)
{
    expect_scaling(
        play_run(SCENARIO(GPU_POOL ", other: {cpus: 8, maintenance: [{at: 7, for: 2, every: 25}]}",
                          "", JOBS("{gpus: 8, runtime: 5, limit: 10}"))),
        "n0 30-", "130-135 n0");
}

// The pod without GPUs waits for that too. Then the pool that wastes less of its CPUs goes first.
TEST(one_pool_grows_in_a_scan)
{
    expect_only_instances(
        play_run(SCENARIO("gpu: {cpus: 4, gpus: 1, autoscale: {max: 1}}, "
                          "cpu: {cpus: 8, autoscale: {max: 1}}",
                          "", JOBS("{gpus: 1, cpus: 1, runtime: 5}, {cpus: 8, runtime: 5}"))),
        "n1 30-, n0 40-");
}

// Three small nodes waste 0.25 + 0.625, and one large node 0.25 + 0.25.
TEST(least_waste_counts_neither_gpus_nor_prices)
{
#define SMALL_AND_LARGE                                                                            \
    "small: {cpus: 8, memory: 64GiB, gpus: 1, price_per_hour: 1, autoscale: {max: 3}}, "           \
    "large: {cpus: 24, memory: 96GiB, gpus: 8, price_per_hour: 99, autoscale: {max: 3}}"
#define PODS(count) "{count: " #count ", runtime: 5, gpus: 1, cpus: 6, memory: 24GiB}"
    expect_only_instances(play_run(SCENARIO(SMALL_AND_LARGE, "", PODS(3))), "n3 30-");

    // For two pods the large node wastes 0.5 + 0.5.
    expect_only_instances(play_run(SCENARIO(SMALL_AND_LARGE, "", PODS(2))), "n0 30-, n1 30-");
}

// In the order of the queue, 3 + 3, 5 and 5 would take three nodes.
TEST(the_largest_pods_are_packed_first)
{
    struct play *play = play_run(SCENARIO(CPU_POOL, "",
                                          JOBS("{cpus: 3, runtime: 5}, {cpus: 3, runtime: 5}, "
                                               "{cpus: 5, runtime: 5}, {cpus: 5, runtime: 5}")));
    assert_int_equal(launched_at(play, 10), 2);
    play_destroy(play);
}

TEST(a_pool_grows_by_all_that_it_needs_at_once_up_to_its_maximum)
{
    struct play *play = play_run(SCENARIO(CPU_POOL, "", "{count: 40, runtime: 5, cpus: 8}"));
    assert_int_equal(launched_at(play, 10), 30);
    assert_int_equal(play->run.schedule.instances.count, 30);
    play_destroy(play);
}

TEST(a_job_gets_the_nodes_that_it_states)
{
    expect_only_instances(
        play_run(SCENARIO(CPU_POOL, "", JOBS("{tasks: 5, nodes: 4, cpus: 1, runtime: 5}"))),
        "n0 10-, n1 10-, n2 10-, n3 10-");
}

TEST(a_pod_below_the_priority_cutoff_adds_no_node)
{
    expect_only_instances(play_run(SCENARIO(CPU_POOL, "", JOBS("{priority: -10, runtime: 5}"))),
                          "n0 10-");
    expect_only_instances(play_run(SCENARIO(CPU_POOL, "", JOBS("{priority: -11, runtime: 5}"))),
                          "");
}

// Removing.

// The node is empty from 200 s on. At 800 s that is just the unneeded time, and no more.
TEST(an_empty_node_goes_after_the_unneeded_time)
{
    expect_only_instances(
        play_run(SCENARIO(GPU_POOL OWN_NODE, "", JOBS("{gpus: 8, runtime: 70}, " LAST_JOB))),
        "n0 30-810");
}

TEST(no_node_goes_soon_after_any_pool_has_grown)
{
#define TWO_POOLS GPU_POOL ", cpu: {cpus: 99, autoscale: {max: 1, boot: 0}}" OWN_NODE
#define GROWTH_AT_710 JOBS("{gpus: 8, runtime: 70}, {cpus: 99, submit: 700, runtime: 1d}")
    expect_only_instances(play_run(SCENARIO(TWO_POOLS, "", GROWTH_AT_710)), "n0 30-1310, n3 710-");
    expect_only_instances(play_run(SCENARIO(TWO_POOLS, ", delay_after_add: 0", GROWTH_AT_710)),
                          "n0 30-810, n3 710-");
}

// A job that uses the node for a scan stops its clock. One that falls between two scans does not.
TEST(a_node_must_be_unneeded_without_a_break)
{
#define VISIT(submit)                                                                              \
    JOBS("{gpus: 8, runtime: 70}, {gpus: 8, submit: " #submit ", runtime: 5}, " LAST_JOB)
    expect_only_instances(play_run(SCENARIO(GPU_POOL OWN_NODE, "", VISIT(498))), "n0 30-1120");
    expect_only_instances(play_run(SCENARIO(GPU_POOL OWN_NODE, "", VISIT(501))), "n0 30-810");
}

TEST(ten_nodes_go_in_a_scan_down_to_the_minimum)
{
    struct play *play =
        play_run(SCENARIO("cpu: {cpus: 8, autoscale: {min: 2, max: 25, boot: 90}}" OWN_NODE, "",
                          JOBS("{tasks: 25, cpus: 8, runtime: 100}, " LAST_JOB)));
    assert_int_equal(removed_at(play, 810), 10);
    assert_int_equal(removed_at(play, 820), 10);
    assert_int_equal(removed_at(play, 830), 3);
    assert_int_equal(removed_at(play, 840), 0);
    play_destroy(play);
}

// From 400 s on, node 0 has a job with half its GPUs, and node 1 a job with a quarter.
#define HALF_AND_QUARTER(more)                                                                     \
    JOBS("{gpus: 4, runtime: 2000" more "}, {gpus: 4, runtime: 270}, "                             \
         "{gpus: 2, submit: 140, runtime: 3000" more "}")

TEST(a_node_at_the_threshold_is_drained_and_its_job_starts_again)
{
    expect_scaling(play_run(SCENARIO(GPU_POOL, "", HALF_AND_QUARTER(""))),
                   "n0 30-1010 drained, n1 170-",
                   "130-1010 n0 + 1010-3010 n1, 130-400 n0, 270-3270 n1");
}

// Node 1 could not be drained at 270 s, and is looked at again at 570 s.
TEST(a_node_above_the_threshold_stays)
{
    expect_scaling(
        play_run(SCENARIO(GPU_POOL, ", utilization_threshold: 0.49", HALF_AND_QUARTER(""))),
        "n0 30-, n1 170-1180 drained", "130-2130 n0, 130-400 n0, 270-1180 n1 + 1180-4180 n0");
}

TEST(a_job_that_would_not_start_again_keeps_its_node)
{
    expect_scaling(play_run(SCENARIO(GPU_POOL, "", HALF_AND_QUARTER(", requeue: false"))),
                   "n0 30-2740, n1 170-", "130-2130 n0, 130-400 n0, 270-3270 n1");
}

// All three nodes have a job with one GPU, and from 200 s on nothing else. Two are unneeded.
TEST(one_node_is_drained_in_a_scan)
{
#define BIG "{gpus: 7, runtime: 70}"
#define LONG "{gpus: 1, submit: 140, runtime: 1d}"
    struct play *play =
        play_run(SCENARIO(GPU_POOL, "", JOBS(BIG ", " BIG ", " BIG ", " LONG ", " LONG ", " LONG)));
    assert_int_equal(removed_at(play, 810), 1);
    assert_int_equal(play->run.schedule.instances.items[0].removal, REMOVAL_DRAINED);
    play_destroy(play);
}

// Each has one GPU of eight, but neither has room for the other's CPUs.
#define TWO_THAT_DO_NOT_MEET(runtime)                                                              \
    "{gpus: 1, cpus: 40, runtime: " runtime "}, {gpus: 1, cpus: 40, runtime: " runtime "}"

TEST(a_node_stays_if_its_pods_fit_nowhere_else)
{
    expect_only_instances(play_run(SCENARIO(GPU_POOL, "", JOBS(TWO_THAT_DO_NOT_MEET("1d")))),
                          "n0 30-, n1 30-");
}

// The pod has few CPUs, but three quarters of the node's memory.
TEST(without_gpus_the_larger_of_cpus_and_memory_counts)
{
#define WITH_MEMORY(memory)                                                                        \
    SCENARIO(                                                                                      \
        CPU_POOL ", own: {nodes: 1, cpus: 8, memory: 32GiB}", "",                                  \
        JOBS("{cpus: 8, runtime: 205}, {cpus: 1, memory: " memory ", submit: 1, runtime: 1d}"))
    expect_only_instances(play_run(WITH_MEMORY("24GiB")), "n0 10-");
    expect_only_instances(play_run(WITH_MEMORY("16GiB")), "n0 10-1020 drained");
}

TEST(an_expendable_pod_keeps_no_node)
{
    expect_only_instances(
        play_run(SCENARIO(GPU_POOL, "",
                          JOBS("{gpus: 8, runtime: 70}, {gpus: 8, priority: -11, runtime: 1d}"))),
        "n0 30-810 drained");
}

// Kubernetes takes the bundles one by one, and finds room for all three on one node.
TEST(a_job_that_asks_for_what_kubernetes_lacks_still_gets_its_nodes)
{
    struct play *play = play_run(SCENARIO(
        CPU_POOL, "",
        JOBS("{bundles: [{CPU: 1}, {CPU: 2}, {CPU: 3}], strategy: STRICT_SPREAD, runtime: 5}")));
    assert_int_equal(play->run.schedule.states[0], JOB_COMPLETED);
    expect_only_instances(play, "n0 10-, n1 110-, n2 110-");
}

TEST(a_year_in_which_nothing_happens_has_no_scans)
{
    assert_in_range(
        instants_in(SCENARIO(
            GPU_POOL, "",
            JOBS(TWO_THAT_DO_NOT_MEET("365d") ", "
                                              "{gpus: 1, cpus: 40, submit: 200, runtime: 365d}, "
                                              "{gpus: 1, submit: 800d, runtime: 1}"))),
        1, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_must_be_two_seconds_old_at_a_scan),
        cmocka_unit_test(a_pod_with_gpus_must_be_thirty_seconds_old),
        cmocka_unit_test(a_pod_keeps_its_age_while_reservations_come_and_go),
        cmocka_unit_test(one_pool_grows_in_a_scan),
        cmocka_unit_test(least_waste_counts_neither_gpus_nor_prices),
        cmocka_unit_test(the_largest_pods_are_packed_first),
        cmocka_unit_test(a_pool_grows_by_all_that_it_needs_at_once_up_to_its_maximum),
        cmocka_unit_test(a_job_gets_the_nodes_that_it_states),
        cmocka_unit_test(a_pod_below_the_priority_cutoff_adds_no_node),
        cmocka_unit_test(an_empty_node_goes_after_the_unneeded_time),
        cmocka_unit_test(no_node_goes_soon_after_any_pool_has_grown),
        cmocka_unit_test(a_node_must_be_unneeded_without_a_break),
        cmocka_unit_test(ten_nodes_go_in_a_scan_down_to_the_minimum),
        cmocka_unit_test(a_node_at_the_threshold_is_drained_and_its_job_starts_again),
        cmocka_unit_test(a_node_above_the_threshold_stays),
        cmocka_unit_test(a_job_that_would_not_start_again_keeps_its_node),
        cmocka_unit_test(one_node_is_drained_in_a_scan),
        cmocka_unit_test(a_node_stays_if_its_pods_fit_nowhere_else),
        cmocka_unit_test(without_gpus_the_larger_of_cpus_and_memory_counts),
        cmocka_unit_test(an_expendable_pod_keeps_no_node),
        cmocka_unit_test(a_job_that_asks_for_what_kubernetes_lacks_still_gets_its_nodes),
        cmocka_unit_test(a_year_in_which_nothing_happens_has_no_scans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
