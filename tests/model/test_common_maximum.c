// Pools that scale under one maximum for them all, as with the `max_workers` of Ray's launcher.
// The answers are worked by hand.
#include "tests/support/snapshot_site.h"

// Of its four nodes, one is always of `cpu`. So it has at most 3 x 8 GPUs, or 4 x 96 CPUs.
static const char CLUSTER[] =
    "autoscale: {max: 4, boot: 1m}\n"
    "cluster:\n"
    "  cpu: {cpus: 96, price_per_hour: 4, autoscale: {min: 1, max: 4}}\n"
    "  small: {cpus: 8, gpus: 1, price_per_hour: 1, autoscale: {max: 4}}\n"
    "  big: {cpus: 64, gpus: 8, price_per_hour: 20, autoscale: {max: 4}}\n";

// The jobs ask for 32 GPUs all the time.
static void write_scenario(void)
{
    write_file("s.yaml",
               text_of("%sworkload: {w: {for: 1d, arrivals: {every: 15m}, runtime: 1h, limit: 1h, "
                       "gpus: 8}}\n",
                       CLUSTER));
}

TEST(the_totals_are_the_most_that_can_be_up_at_once)
{
    write_scenario();
    const json_t *summary = parsed(shell(0, "headroom show s.yaml --json").out);
    assert_near(json_number_at(summary, "cluster.gpus"), 24, 0);
    assert_near(json_number_at(summary, "cluster.cpus"), 384, 0);
    assert_near(json_number_at(summary, "cluster.price_per_hour"), 64, 0);
    assert_contains(shell(0, "headroom show s.yaml").out, "1 to 4 nodes with up to 24 GPUs");
}

TEST(a_load_beyond_the_common_maximum_is_an_overload)
{
    write_scenario();
    const json_t *summary = parsed(shell(0, "headroom run s.yaml --json").out);
    assert_near(json_number_at(summary, "offered_load_at_max.gpu"), 32.0 / 24, 0.02);
    assert_near(json_number_at(summary, "overloaded"), 1, 0);

    summary = parsed(shell(0, "headroom run s.yaml --json --set autoscale.max=none").out);
    assert_near(json_number_at(summary, "offered_load_at_max.gpu"), 32.0 / 36, 0.02);
    assert_near(json_number_at(summary, "overloaded"), 0, 0);
}

TEST(pack_fills_no_more_nodes_than_the_pools_may_have_together)
{
    write_scenario();
    const json_t *summary = parsed(shell(0, "headroom pack s.yaml --json --to 2").out);
    assert_near(json_number_at(summary, "jobs.placed"), 3, 0);
    assert_near(json_number_at(summary, "allocated"), 1, 0);
}

TEST(a_job_that_is_stranded_by_nodes_that_stay_is_told_so)
{
    write_file("s.yaml", text_of("%sworkload: {w: {runtime: 1h, limit: 1h, jobs: "
                                 "[{tasks: 4, cpus: 96}, {submit: 2h, gpus: 1}]}}\n",
                                 CLUSTER));
    assert_contains(shell(0, "headroom run s.yaml --set autoscale.idle=never").err,
                    "would wait for ever for room under `autoscale.max`");
}

// The first job leaves its nodes at 61m, and they go at 66m. Only then can the second get one.
TEST(a_wait_for_room_under_the_maximum_is_no_wait_for_a_boot)
{
    write_file("s.yaml", text_of("%sworkload: {w: {runtime: 1h, limit: 1h, jobs: "
                                 "[{tasks: 4, cpus: 96}, {id: late, submit: 10m, gpus: 1}]}}\n",
                                 CLUSTER));
    const json_t *summary = parsed(shell(0, "headroom explain s.yaml --json --job late").out);
    assert_near(json_number_at(summary, "causes.full"), 56 * 60, 0);
    assert_near(json_number_at(summary, "causes.boot"), 60, 0);
    assert_contains(shell(0, "headroom explain s.yaml --job late").out, "`autoscale.max`");
}

// The pool `kept` soon loses its node, and has no other for an hour. `other` may not take its
// place.
TEST(room_is_kept_for_a_pool_that_is_below_its_minimum)
{
    write_file("s.yaml", "autoscale: {max: 2, boot: 1m, idle: never}\n"
                         "cluster:\n"
                         "  kept: {cpus: 4, gpus: 1, autoscale: {min: 1, max: 1},\n"
                         "         spot: {mean_lifetime: 2m},\n"
                         "         outages: [{node: 0, at: 0, for: 1h}]}\n"
                         "  other: {cpus: 8, autoscale: {max: 2}}\n"
                         "workload: {w: {runtime: 1h, limit: 1h, jobs: [{cpus: 8, submit: 30m}, "
                         "{cpus: 8, submit: 30m}, {gpus: 1, submit: 2h, runtime: 1}]}}\n");
    static const char *const RULES[] = {"simple", "ray", "kubernetes"};
    for (size_t rule = 0; rule < LENGTH(RULES); rule++) {
        const char *command = "headroom run s.yaml --json --audit --set policy.autoscaler=";
        const json_t *summary = parsed(shell(0, "%s%s", command, RULES[rule]).out);
        assert_near(json_number_at(summary, "pools.other.launches"), 1, 0);
        assert_near(json_number_at(summary, "jobs.completed"), 3, 0);
    }
}

// Ray takes 3.75 GPUs to fit a node of 4.
TEST(a_job_that_is_stranded_by_the_autoscalers_rule_is_told_so)
{
    write_file("s.yaml", "cluster: {gpu: {cpus: 32, gpus: 4, autoscale: {max: 4, boot: 1m}}}\n"
                         "policy: {preset: ray, autoscaler: ray}\n"
                         "workload: {w: {count: 1, runtime: 1h, tasks: 5, gpus: 0.75}}\n");
    assert_contains(shell(0, "headroom run s.yaml --audit").err,
                    "new nodes that the autoscaler `ray` does not launch");
    const char *command = "headroom run s.yaml --json --set cluster.gpu.autoscale.min=2";
    assert_near(json_number_at(parsed(shell(0, "%s", command).out), "jobs.completed"), 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_totals_are_the_most_that_can_be_up_at_once),
        SANDBOXED(a_load_beyond_the_common_maximum_is_an_overload),
        SANDBOXED(pack_fills_no_more_nodes_than_the_pools_may_have_together),
        SANDBOXED(a_job_that_is_stranded_by_nodes_that_stay_is_told_so),
        SANDBOXED(a_wait_for_room_under_the_maximum_is_no_wait_for_a_boot),
        SANDBOXED(room_is_kept_for_a_pool_that_is_below_its_minimum),
        SANDBOXED(a_job_that_is_stranded_by_the_autoscalers_rule_is_told_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
