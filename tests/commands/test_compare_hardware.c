// What `compare` takes an option's nodes to be: which of them are new, what they cost, and whose
// speed an error is in.
#include "tests/support/sandbox.h"

static json_t *compare(int status, const char *scenario, const char *options)
{
    write_file("s.yaml", scenario);
    return parsed(shell(status, "headroom compare s.yaml --json %s", options).out);
}

// The terminal's summary of the last scenario.
static const char *summary_text(int status, const char *options)
{
    return shell(status, "headroom compare s.yaml %s", options).out;
}

static const char ENLARGED[] = "cluster: {n: {nodes: 6, cpus: 1}}\n"
                               "workload: {w: {count: 8, runtime: 1h, limit: exact}}\n"
                               "options:\n"
                               "  more: {cluster.n.nodes: 8, cluster.n.purchase_price: 1000}\n"
                               "  other: {cluster.m: {nodes: 2, cpus: 1, purchase_price: 1500}}\n"
                               "  rent: {cluster.n.nodes: 8, cluster.n.price_per_hour: 1}\n";

TEST(an_option_that_enlarges_a_pool_does_not_buy_the_old_nodes_again)
{
    json_t *summary = compare(0, ENLARGED, "--goal 'wait.max<1s'");
    assert_string_equal(json_text(summary, "best"), "more");
    assert_near(json_number_at(summary, "options.more.cost_per_year"), 2 * 1000.0 / 5, 1e-6);
    assert_near(json_number_at(summary, "options.rent.cost_per_year"), 2 * 8760, 1e-6);
    assert_near(json_number_at(summary, "options.rent.pools.n.cost"), 2 * 2, 1e-6);

    summary = compare(0, ENLARGED, "--set cluster.n.purchase_price=500");
    assert_near(json_number_at(summary, "options.more.cost_per_year"), (6 * 500.0 + 2 * 1000) / 5,
                1e-6);
}

TEST(a_new_rent_replaces_the_old_one_on_every_node)
{
    json_t *summary = compare(0, ENLARGED, "--set cluster.n.price_per_hour=3");
    assert_near(json_number_at(summary, "options.rent.cost_per_year"), 8 * 8760, 1e-6);
}

TEST(rent_that_the_budget_does_not_bound_gets_a_caution)
{
    write_file("s.yaml", ENLARGED);
    assert_contains(summary_text(0, "--goal 'wait.max<1s' --budget 1"), "not the rent of \"rent\"");
    assert_lacks(summary_text(0, "--goal 'wait.max<1s' --budget 2k"), "not the rent");
}

TEST(other_nodes_under_an_old_name_are_bought)
{
    json_t *summary = compare(0,
                              "cluster: {n: {nodes: 2, cpus: 1}}\n"
                              "workload: {w: {count: 4, runtime: 1h, limit: exact}}\n"
                              "options:\n"
                              "  larger: {cluster.n: {nodes: 2, cpus: 2, purchase_price: 100}}\n"
                              "  faster: {cluster.n.speed: 3, cluster.n.purchase_price: 200}\n",
                              "--budget 300");

    assert_near(json_number_at(summary, "options.larger.purchase"), 200, 0);
    assert_near(json_number_at(summary, "options.faster.purchase"), 400, 0);
    assert_string_equal(json_text(summary, "best"), "larger");
}

// Were both off by the same factor, the faster would always win.
TEST(one_name_for_two_kinds_of_hardware_has_two_speed_margins)
{
    json_t *summary = compare(0,
                              "cluster: {old: {nodes: 0, cpus: 1}}\n"
                              "workload: {w: {count: 1, runtime: 1h, limit: 1d}}\n"
                              "options:\n"
                              "  x: {cluster.new: {cpus: 1, speed: 4}}\n"
                              "  y: {cluster.new: {cpus: 1, speed: 2.3}}\n",
                              "");

    const json_t *margins = json_object_get(summary, "speed_margins");
    assert_near(json_number_at(json_array_get(margins, 0), "slower.flips"), 0.55, 1e-9);
    assert_near(json_number_at(json_array_get(margins, 1), "faster.flips"), 1.75, 1e-9);
    assert_contains(summary_text(0, ""), "new in \"y\": ");
}

// The job took an hour on the old GPU, however fast the new one is.
TEST(an_error_in_the_speed_of_a_replacement_leaves_the_recorded_speed_alone)
{
    write_file("jobs.csv", "submit,runtime,limit,gpus,recorded_gpu_model\n0,1h,1d,1,old\n");
    json_t *summary = compare(0,
                              "cluster: {n: {cpus: 1, gpus: 1, gpu_model: old}}\n"
                              "workload: jobs.csv\n"
                              "options: {new: {cluster.n.gpu_model: new, cluster.n.speed: 1.9}}\n",
                              "");

    const json_t *margin = json_array_get(json_object_get(summary, "speed_margins"), 0);
    assert_near(json_number_at(margin, "slower.flips"), 0.5, 1e-9);
    assert_string_equal(json_text(margin, "slower.best"), "as is");
    assert_contains(summary_text(0, ""), "adds 1 n node of 1 new GPU");
}

TEST(more_memory_rests_on_no_estimate_of_speed)
{
    write_file("jobs.csv", "submit,runtime,limit,gpus,recorded_gpu_model\n0,1h,1d,1,old\n");
    json_t *summary =
        compare(0,
                "cluster: {n: {cpus: 1, memory: 1GiB, gpus: 1, gpu_model: old}}\n"
                "workload: jobs.csv\n"
                "options: {more: {cluster.n.memory: 2GiB, cluster.n.purchase_price: 50}}\n",
                "");

    const json_t *margin = json_array_get(json_object_get(summary, "speed_margins"), 0);
    assert_true(json_is_null(json_find(margin, "faster.flips")));
    assert_near(json_number_at(summary, "options.more.purchase"), 50, 0);
    assert_contains(summary_text(0, ""), "sets cluster.n.memory to 2GiB");
}

TEST(an_option_that_replaces_the_whole_cluster_gets_a_caution)
{
    write_file("jobs.csv", "submit,runtime,limit,gpus,gpu_model\n0,1h,1d,1,a100\n");
    write_file(
        "s.yaml",
        "cluster: {n: {cpus: 1, gpus: 1, gpu_model: a100}}\n"
        "workload: jobs.csv\n"
        "options: {new: {cluster: {m: {cpus: 1, gpus: 1, gpu_model: h100, accepts: a100}}}}\n");
    assert_contains(summary_text(0, ""), "every present node is removed by \"new\"");
    assert_lacks(shell(0, "headroom compare s.yaml").err, "no pool's GPU model");

    write_file("s.yaml", ENLARGED);
    assert_lacks(summary_text(0, ""), "every present node");
}

TEST(a_purchase_price_is_written_as_a_budget_is)
{
    json_t *summary = compare(0, replaced(ENLARGED, "price: 1500", "price: 1.5k"), "");
    assert_near(json_number_at(summary, "options.other.purchase"), 3000, 0);

    write_file("s.yaml", replaced(ENLARGED, "price: 1500", "price: 1.500"));
    assert_contains(shell(2, "headroom compare s.yaml").err, "s.yaml:5: purchase_price: the point");
}

TEST(of_options_that_miss_alike_the_cheaper_is_nearest)
{
    const char *scenario = replaced(ENLARGED, "purchase_price: 1000", "purchase_price: 2000");
    json_t *summary = compare(1, scenario, "--goal 'turnaround.max<1m'");
    assert_string_equal(json_text(summary, "nearest"), "other");
}

TEST(a_plan_states_the_speeds_and_prices_that_it_assumes)
{
    write_file("s.yaml", ENLARGED);
    const char *plan = "headroom plan s.yaml --vary cluster.n.nodes=1..8 --goal 'wait.max<1s'";
    assert_contains(
        shell(0, "%s --set cluster.n.speed=2 --set cluster.n.purchase_price=900", plan).out,
        "n nodes: assumed speed 2, 900 each over 5 years");
    assert_lacks(shell(0, "%s", plan).out, "assumed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_option_that_enlarges_a_pool_does_not_buy_the_old_nodes_again),
        SANDBOXED(a_new_rent_replaces_the_old_one_on_every_node),
        SANDBOXED(rent_that_the_budget_does_not_bound_gets_a_caution),
        SANDBOXED(other_nodes_under_an_old_name_are_bought),
        SANDBOXED(one_name_for_two_kinds_of_hardware_has_two_speed_margins),
        SANDBOXED(an_error_in_the_speed_of_a_replacement_leaves_the_recorded_speed_alone),
        SANDBOXED(more_memory_rests_on_no_estimate_of_speed),
        SANDBOXED(an_option_that_replaces_the_whole_cluster_gets_a_caution),
        SANDBOXED(a_purchase_price_is_written_as_a_budget_is),
        SANDBOXED(of_options_that_miss_alike_the_cheaper_is_nearest),
        SANDBOXED(a_plan_states_the_speeds_and_prices_that_it_assumes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
