// `sweep`, `plan` and `compare` on clusters that scale: what a year costs, the frontier, and the
// search for the least cost.
#include "tests/support/sandbox.h"

#define HOURS_PER_YEAR 8760.0

// With no boot and no idle time, a node is paid for exactly as long as its job runs.
#define OWNED_AND_RENTED                                                                           \
    "cluster:\n"                                                                                   \
    "  owned: {nodes: 0, cpus: 1, price_per_hour: 4}\n"                                            \
    "  rented: {cpus: 1, price_per_hour: 10, autoscale: {min: 0, max: 40, boot: 0, idle: 0}}\n"

// Every 10 hours, 5 jobs start together and run for 1, 3, 5, 7 and 9 hours. So a first node is busy
// for 90% of the time, a second for 70%, and so on down to 10%. The longest job is listed first.
static void write_staircase(const char *more)
{
    const char *streams = "";
    for (int hours = 9; hours > 0; hours -= 2)
        streams = text_of("%s  h%d: {count: 40, arrivals: {every: 10h}, runtime: %dh}\n", streams,
                          hours, hours);
    write_file("s.yaml", text_of(OWNED_AND_RENTED "%sworkload:\n%s", more, streams));
}

static json_t *summary_of(const char *command, const char *options)
{
    return parsed(shell(0, "headroom %s s.yaml --json %s", command, options).out);
}

static double best_owned(const json_t *plan)
{
    return json_number_at(plan, "best.cluster.owned.nodes");
}

static double point_figure(const json_t *study, size_t index, const char *name)
{
    return json_number_at(json_array_get(json_object_get(study, "points"), index), name);
}

// The textbook rule: own a node if it would be busy for more than the ratio of the hourly prices.
TEST(a_plan_owns_the_nodes_that_are_busier_than_the_ratio_of_the_prices)
{
    write_staircase("");
    static const struct {
        int price;
        int nodes;
    } CASES[] = {{.price = 2, .nodes = 4},
                 {.price = 4, .nodes = 3},
                 {.price = 6, .nodes = 2},
                 {.price = 8, .nodes = 1},
                 {.price = 11, .nodes = 0}};

    for (size_t index = 0; index < sizeof CASES / sizeof *CASES; index++) {
        json_t *plan = summary_of(
            "plan",
            text_of("--vary cluster.owned.nodes=0..30 --set cluster.owned.price_per_hour=%d",
                    CASES[index].price));
        assert_near(best_owned(plan), CASES[index].nodes, 0);
        assert_near(json_number_at(plan, "answer.ownership.break_even_use"),
                    CASES[index].price / 10.0, 1e-9);
    }
}

// The same rule for random jobs. By Erlang B, the 6th node that jobs try at a load of 6 is busy for
// 57% of the time, the 7th for 48%, the 8th for 38% and the 9th for 28%.
TEST(a_plan_agrees_with_erlang_on_random_jobs)
{
    write_file("s.yaml", OWNED_AND_RENTED
               "replications: 4\n"
               "workload:\n"
               "  w: {for: 20d, arrivals: {poisson: 6/h}, runtime: {exponential: {mean: 1h}}}\n");

    json_t *plan = summary_of(
        "plan", "--vary cluster.owned.nodes=0..20 --set cluster.owned.price_per_hour=4.3");

    assert_near(best_owned(plan), 7, 0);
    double all_rented = json_number_at(plan, "answer.ownership.all_rented.cost_per_year");
    assert_near(all_rented / (6 * 10 * HOURS_PER_YEAR), 1, 0.03);
    assert_in_range(json_number_at(plan, "answer.least_cost.from.cluster.owned.nodes"), 5, 6);
    assert_in_range(json_number_at(plan, "answer.least_cost.to.cluster.owned.nodes"), 8, 9);

    // At a load of 3, the rent of all the work is about what 7 nodes cost to own.
    assert_near(json_number_at(plan, "answer.ownership.work_that_ends_owning.factor"), 0.5, 0.051);
}

TEST(a_plan_says_what_the_extremes_cost_and_what_would_change_its_answer)
{
    write_staircase("");

    // The range leaves out both 0 and the 5 nodes that need no rent.
    json_t *answer =
        json_object_get(summary_of("plan", "--vary cluster.owned.nodes=1..4"), "answer");
    json_t *ownership = json_object_get(answer, "ownership");

    assert_near(json_number_at(answer, "price_per_hour"), 3 * 4 + (0.3 + 0.1) * 10, 0.15);
    assert_near(json_number_at(ownership, "all_rented.cost_per_year") / HOURS_PER_YEAR, 25, 0.7);
    assert_near(json_number_at(ownership, "all_owned.nodes"), 5, 0);
    assert_near(json_number_at(ownership, "all_owned.cost_per_year"), 20 * HOURS_PER_YEAR, 1e-6);

    // The third node is busy for 50% of the time, and a fourth would be for 30%.
    assert_near(json_number_at(ownership, "lower_rent.factor"), 0.4 / 0.5, 0.04);
    assert_near(json_number_at(ownership, "lower_rent.nodes"), 2, 0);
    assert_near(json_number_at(ownership, "higher_rent.factor"), 0.4 / 0.3, 0.04);
    assert_near(json_number_at(ownership, "higher_rent.nodes"), 4, 0);
    assert_near(json_number_at(ownership, "rent_that_ends_owning.factor"), 12 / 21.0, 0.02);
}

TEST(a_least_cost_at_an_end_of_the_range_is_said_to_be)
{
    write_staircase("");

    assert_contains(shell(0, "headroom plan s.yaml --vary cluster.owned.nodes=0..2").out,
                    "high end");
    assert_contains(shell(0, "headroom plan s.yaml --vary cluster.owned.nodes=4..9").out,
                    "low end");
    assert_lacks(shell(0, "headroom plan s.yaml --vary cluster.owned.nodes=0..9").out,
                 "end of the");
}

TEST(owned_nodes_without_a_price_are_pointed_out)
{
    write_staircase("");

    struct said said = shell(0, "headroom plan s.yaml --vary cluster.owned.nodes=0..9 "
                                "--set cluster.owned.price_per_hour=0");

    assert_contains(said.out, "Own 5 nodes and rent none");
    assert_contains(said.out, "count as free");
}

// A job of 10 hours on nodes that last 12 on average takes 15.6 hours, so 36% of them are lost.
TEST(work_that_spot_nodes_lose_is_pointed_out)
{
    write_file("s.yaml",
               "cluster:\n"
               "  owned: {nodes: 0, cpus: 1, gpus: 1, price_per_hour: 40}\n"
               "  rented: {cpus: 1, gpus: 1, price_per_hour: 10,\n"
               "           autoscale: {max: 40, boot: 0}}\n"
               "workload: {w: {count: 200, arrivals: {every: 2h}, runtime: 10h, gpus: 1}}\n"
               "options:\n"
               "  spot: {cluster.rented.spot: {mean_lifetime: 12h},\n"
               "         cluster.rented.price_per_hour: 3}\n");
    const char *plan = "headroom plan s.yaml --vary cluster.owned.nodes=1..2";

    const char *said = shell(0, "%s --set cluster.rented.spot.mean_lifetime=12h", plan).out;

    assert_contains(said, "spot nodes are taken away");
    assert_contains(said, "owned nodes: 40 an hour");
    assert_null(strstr(shell(0, "%s", plan).out, "spot nodes"));
    assert_contains(shell(0, "headroom compare s.yaml --goal 'wait.mean<1m'").out,
                    "spot nodes are taken away");
}

TEST(spot_losses_and_drawn_boots_are_noise_even_with_fixed_jobs)
{
    write_staircase("");
    const char *spot = "--set cluster.rented.spot.mean_lifetime=100h";
    const char *boot = "--set 'cluster.rented.autoscale.boot={uniform: {min: 1m, max: 5m}}'";

    assert_true(json_is_false(json_object_get(summary_of("run", ""), "random")));
    assert_true(json_is_true(json_object_get(summary_of("run", spot), "random")));
    assert_true(json_is_true(json_object_get(summary_of("run", boot), "random")));
}

TEST(a_goal_rules_out_cheaper_values)
{
    write_staircase("");

    // Each job on a rented node waits for its boot, so only one job in five may be.
    json_t *plan = summary_of("plan", "--vary cluster.owned.nodes=0..30 --goal 'wait.mean<3m' "
                                      "--set cluster.rented.autoscale.boot=10m");

    assert_near(best_owned(plan), 4, 0);
    assert_true(json_is_false(json_find(plan, "answer.ownership.all_rented.meets")));
}

TEST(without_a_goal_a_cluster_must_keep_up_with_the_work)
{
    write_staircase("");

    // Owning is dearer than renting, but the one rented node cannot do 2.5 nodes' work.
    json_t *plan =
        summary_of("plan", "--vary cluster.owned.nodes=0..9 --set "
                           "cluster.rented.autoscale.max=1 --set cluster.owned.price_per_hour=30");

    assert_near(best_owned(plan), 2, 0);
}

// A job of 10 minutes comes every half hour. A node that is kept for 20 minutes never boots again.
static void write_regular_jobs(void)
{
    write_file("s.yaml",
               "cluster:\n"
               "  c: {cpus: 1, price_per_hour: 6, autoscale: {min: 0, max: 4, boot: 5m}}\n"
               "workload:\n"
               "  w: {count: 200, arrivals: {every: 30m}, runtime: 10m}\n");
}

TEST(a_plan_searches_the_idle_time)
{
    write_regular_jobs();

    json_t *plan =
        summary_of("plan", "--vary cluster.c.autoscale.idle=0..1h:3m --goal 'wait.mean<1m'");
    assert_string_equal(json_text(plan, "best.cluster.c.autoscale.idle"), "21m");

    plan = summary_of("plan",
                      "--vary cluster.c.autoscale.idle=0,90s,25m,2h,never --goal 'wait.mean<1m'");
    assert_string_equal(json_text(plan, "best.cluster.c.autoscale.idle"), "25m");
}

TEST(a_sweep_marks_the_frontier_and_plots_it)
{
    write_regular_jobs();

    json_t *sweep = summary_of("sweep", "--vary cluster.c.autoscale.idle=0,10m,25m --out out");

    // A node is paid for 15, 25 and 30 minutes of every 30. With 10 minutes it still boots each
    // time.
    assert_near(point_figure(sweep, 0, "cost_per_year") / HOURS_PER_YEAR, 3, 0.05);
    assert_near(point_figure(sweep, 1, "cost_per_year") / HOURS_PER_YEAR, 5, 0.05);
    assert_near(point_figure(sweep, 2, "cost_per_year") / HOURS_PER_YEAR, 6, 0.05);
    assert_near(point_figure(sweep, 0, "frontier"), 1, 0);
    assert_true(isnan(point_figure(sweep, 1, "frontier")));
    assert_near(point_figure(sweep, 2, "frontier"), 2, 0);
    assert_contains(read_file("out/plots/cost-frontier.svg"), "Mean wait against cost");
}

TEST(a_sweep_with_a_goal_takes_the_least_paid_and_not_the_lowest_list_price)
{
    write_staircase("");

    struct said said =
        shell(0, "headroom sweep s.yaml --vary cluster.owned.nodes=0..5 --goal 'wait.mean<1m'");

    assert_contains(said.out, "the cheapest is 3 nodes");
}

// The same 8 hours of rent take one node 8 hours, and 8 nodes one.
TEST(a_cluster_is_no_cheaper_for_taking_longer_over_a_burst)
{
    write_file("s.yaml", OWNED_AND_RENTED "workload: {w: {count: 8, runtime: 1h}}\n");

    json_t *sweep = summary_of("sweep", "--vary cluster.rented.autoscale.max=1,8");

    assert_near(point_figure(sweep, 0, "cost_per_year"), 10 * HOURS_PER_YEAR, 1e-6);
    assert_near(point_figure(sweep, 1, "cost_per_year"), 10 * HOURS_PER_YEAR, 1e-6);
}

TEST(work_that_is_left_when_the_clock_stops_is_no_saving)
{
    write_file("s.yaml", OWNED_AND_RENTED
               "workload: {w: {count: 500, arrivals: {every: 1h}, runtime: 4h}}\n");

    json_t *sweep = summary_of("sweep", "--until 200h --vary cluster.rented.autoscale.max=3,4");

    assert_near(point_figure(sweep, 0, "cost_per_year") / HOURS_PER_YEAR, 4 * 10, 0.5);
    assert_near(point_figure(sweep, 0, "cost_per_year"), point_figure(sweep, 1, "cost_per_year"),
                1e-3);
}

TEST(stopping_the_clock_does_not_make_the_rent_lower)
{
    // Twenty nodes are busy from the 20th hour on, and fewer before.
    write_file("s.yaml", OWNED_AND_RENTED
               "workload: {w: {count: 500, arrivals: {every: 1h}, runtime: 20h}}\n");
    json_t *sweep = summary_of("sweep", "--until 50h --vary cluster.owned.nodes=0");
    assert_near(point_figure(sweep, 0, "cost_per_year") / HOURS_PER_YEAR, 20 * 10, 0.5);

    // A job that outlasts the measured time needs one node, however long it is.
    write_file("s.yaml", OWNED_AND_RENTED "workload: {w: {count: 1, runtime: 300d}}\n");
    sweep = summary_of("sweep", "--until 50h --vary cluster.owned.nodes=0");
    assert_near(point_figure(sweep, 0, "cost_per_year") / HOURS_PER_YEAR, 10, 1e-6);
}

TEST(a_warm_up_does_not_make_the_rent_higher)
{
    // Twenty nodes are busy at all times, and each job lasts a fifth of the time that is measured.
    write_file("s.yaml", OWNED_AND_RENTED
               "warmup: 20h\n"
               "workload: {w: {count: 120, arrivals: {every: 1h}, runtime: 20h}}\n");

    json_t *sweep = summary_of("sweep", "--vary cluster.owned.nodes=0");

    assert_near(point_figure(sweep, 0, "cost_per_year") / HOURS_PER_YEAR, 20 * 10, 0.5);
}

TEST(a_comparison_counts_what_is_paid_however_slow_another_option_is)
{
    write_staircase("options:\n"
                    "  own three: {cluster.owned.nodes: 3}\n"
                    "  starved: {cluster.rented.autoscale.max: 1}\n");

    json_t *comparison = summary_of("compare", "--goal 'wait.mean<1m'");

    assert_string_equal(json_text(comparison, "best"), "own three");
    json_t *as_is = json_find(comparison, "options.as is");
    assert_near(json_number_at(as_is, "cost_per_year") / HOURS_PER_YEAR, 25, 0.7);
    assert_near(json_number_at(as_is, "cost"), 40 * 25 * 10, 1e-6);
    assert_near(json_number_at(as_is, "pools.rented.cost"), 40 * 25 * 10, 1e-6);
}

static double hourly_cost_over_horizon(const json_t *comparison, const char *option)
{
    const char *path = text_of("options.%s.over_horizon.cost_per_year", option);
    return json_number_at(comparison, path) / HOURS_PER_YEAR;
}

// The work keeps 4 nodes busy now, 8 in a year and 16 in two. With 4 owned nodes an hour then costs
// 16, 56 and 136; with 8 it costs 32, 32 and 112.
TEST(a_comparison_ranks_rent_by_its_mean_as_the_work_grows)
{
    write_file("s.yaml",
               OWNED_AND_RENTED "growth: 100%/y\n"
                                "workload: {w: {for: 400h, arrivals: {every: 1h}, runtime: 4h}}\n"
                                "options:\n"
                                "  four: {cluster.owned.nodes: 4}\n"
                                "  eight: {cluster.owned.nodes: 8}\n");
    const char *options = "--goal 'wait.mean<1m' --set cluster.rented.autoscale.max=20";

    json_t *comparison = summary_of("compare", options);

    assert_near(json_number_at(comparison, "horizon"), 2, 0);
    assert_near(hourly_cost_over_horizon(comparison, "as is"), 90, 1);
    assert_near(hourly_cost_over_horizon(comparison, "four"), 66, 1);
    assert_near(hourly_cost_over_horizon(comparison, "eight"), 52, 1);
    assert_string_equal(json_text(comparison, "best"), "eight");
    const char *said = shell(0, "headroom compare s.yaml %s", options).out;
    assert_contains(said, "Choose \"eight\"");
    assert_contains(said, "the mean cost over 2 years decides");

    // Nothing is known of the time after the nodes that are bought wear out.
    comparison = summary_of("compare", text_of("%s --set cluster.owned.purchase_price=1 "
                                               "--set cluster.owned.lifetime=1y",
                                               options));
    assert_near(json_number_at(comparison, "horizon"), 1, 0);

    assert_contains(shell(0, "headroom plan s.yaml --vary cluster.owned.nodes=0..8").out,
                    "leaves `growth` out");
}

TEST(a_slower_rented_pool_costs_more_in_the_speed_margin)
{
    write_staircase("options:\n"
                    "  other cloud:\n"
                    "    cluster.rented.autoscale.max: 0\n"
                    "    cluster.other: {cpus: 1, price_per_hour: 8, speed: 1.01,\n"
                    "                    autoscale: {min: 0, max: 40, boot: 0, idle: 0}}\n");

    json_t *comparison = summary_of("compare", "--goal 'wait.mean<1m'");

    assert_string_equal(json_text(comparison, "best"), "other cloud");
    json_t *margin = json_array_get(json_object_get(comparison, "speed_margins"), 0);
    assert_near(json_number_at(margin, "slower.flips"), 0.75, 0.001);
}

TEST(a_comparison_recommends_nothing_on_a_difference_within_the_noise)
{
    struct said said = shell(
        0, "headroom compare kubernetes --replications 2 --goal 'streams.training.wait.p95<3h'");

    assert_contains(said.out, "too close to call");
    assert_lacks(said.out, "Choose");
}

TEST(the_built_in_scenario_answers_with_a_plot)
{
    struct said said = shell(0, "headroom plan own-or-rent --vary cluster.owned.nodes=0..32 "
                                "--replications 2 --until 7d --out out");

    assert_contains(said.out, "and rent the rest");
    const char *plot = read_file("out/plots/cost-valley.svg");
    assert_contains(plot, "Total");
    assert_contains(plot, "Owned");
    assert_contains(plot, "Rented");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_plan_owns_the_nodes_that_are_busier_than_the_ratio_of_the_prices),
        SANDBOXED(a_plan_agrees_with_erlang_on_random_jobs),
        SANDBOXED(a_plan_says_what_the_extremes_cost_and_what_would_change_its_answer),
        SANDBOXED(a_least_cost_at_an_end_of_the_range_is_said_to_be),
        SANDBOXED(owned_nodes_without_a_price_are_pointed_out),
        SANDBOXED(work_that_spot_nodes_lose_is_pointed_out),
        SANDBOXED(spot_losses_and_drawn_boots_are_noise_even_with_fixed_jobs),
        SANDBOXED(a_goal_rules_out_cheaper_values),
        SANDBOXED(without_a_goal_a_cluster_must_keep_up_with_the_work),
        SANDBOXED(a_plan_searches_the_idle_time),
        SANDBOXED(a_sweep_marks_the_frontier_and_plots_it),
        SANDBOXED(a_sweep_with_a_goal_takes_the_least_paid_and_not_the_lowest_list_price),
        SANDBOXED(a_cluster_is_no_cheaper_for_taking_longer_over_a_burst),
        SANDBOXED(work_that_is_left_when_the_clock_stops_is_no_saving),
        SANDBOXED(stopping_the_clock_does_not_make_the_rent_lower),
        SANDBOXED(a_warm_up_does_not_make_the_rent_higher),
        SANDBOXED(a_comparison_counts_what_is_paid_however_slow_another_option_is),
        SANDBOXED(a_comparison_ranks_rent_by_its_mean_as_the_work_grows),
        SANDBOXED(a_slower_rented_pool_costs_more_in_the_speed_margin),
        SANDBOXED(a_comparison_recommends_nothing_on_a_difference_within_the_noise),
        SANDBOXED(the_built_in_scenario_answers_with_a_plot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
