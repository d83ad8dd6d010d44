// `compare` of a scenario's options: its choice, lifespans and speed margins, on cases that can be
// worked by hand.
#include "tests/support/sandbox.h"

// A job of 10 minutes arrives every 10 minutes, so no job waits as long as the factor on the load
// is at most the number of nodes times their speed. As it is, the one node has half that speed.
static const char STEADY[] = "currency: EUR\n"
                             "growth: 100%/y\n"
                             "start: 2026-01-01\n"
                             "cluster:\n"
                             "  old: {cpus: 1, speed: 0.5}\n"
                             "  slow: {nodes: 0, cpus: 1, purchase_price: 1000}\n"
                             "  fast: {nodes: 0, cpus: 1, speed: 2, purchase_price: 5000}\n"
                             "workload:\n"
                             "  w: {for: 1d, arrivals: {every: 10m}, runtime: 10m, limit: 1d}\n"
                             "options:\n"
                             "  three fast: {cluster.old.nodes: 0, cluster.fast.nodes: 3}\n"
                             "  three slow: {cluster.old.nodes: 0, cluster.slow.nodes: 3}\n";

#define NO_WAIT "--goal 'wait.max<1s'"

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

static bool flag_at(const json_t *summary, const char *path)
{
    require(json_is_boolean(json_find(summary, path)), "%s is no flag", path);
    return json_is_true(json_find(summary, path));
}

static const json_t *speed_margin(const json_t *summary, const char *pool)
{
    size_t index;
    const json_t *margin;
    json_array_foreach (json_object_get(summary, "speed_margins"), index, margin)
        if (strcmp(json_text(margin, "pool"), pool) == 0)
            return margin;
    give_up("there is no margin for %s", pool);
}

TEST(the_cheapest_option_that_meets_the_goal_is_best)
{
    json_t *summary = compare(0, STEADY, NO_WAIT);

    assert_string_equal(json_text(summary, "best"), "three slow");
    assert_string_equal(json_text(summary, "runner_up"), "three fast");
    assert_false(flag_at(summary, "options.as is.meets"));
    assert_true(flag_at(summary, "options.three fast.meets"));
    assert_near(json_number_at(summary, "options.as is.purchase"), 0, 0);
    assert_near(json_number_at(summary, "options.three fast.purchase"), 15000, 0);
    assert_near(json_number_at(summary, "options.three fast.cost_per_year"), 15000.0 / 5, 1e-6);

    const char *text = summary_text(0, NO_WAIT);
    assert_contains(text, "Choose \"three slow\", for €3,000");
    assert_contains(text, "until about July 2027");
}

// The load doubles each year, so it reaches 3 after 1.58 years and 6 after 2.58.
TEST(an_option_lasts_until_growth_outruns_it)
{
    json_t *summary = compare(0, STEADY, NO_WAIT);

    assert_near(json_number_at(summary, "options.as is.lasts"), 0, 0);
    assert_near(json_number_at(summary, "options.three slow.lasts"), 1.5, 0);
    assert_near(json_number_at(summary, "options.three fast.lasts"), 2.5, 0);
    assert_string_equal(json_text(summary, "options.three slow.lasts_until"), "2027-07-02");
    assert_false(flag_at(summary, "options.three fast.lasts_is_at_least"));
}

TEST(slow_growth_is_followed_for_ten_years)
{
    json_t *summary = compare(0, STEADY, NO_WAIT " --set growth=0.1%/month");

    assert_near(json_number_at(summary, "growth_per_year"), 0.012066, 1e-6);
    assert_near(json_number_at(summary, "options.three slow.lasts"), 10, 0);
    assert_true(flag_at(summary, "options.three slow.lasts_is_at_least"));
}

// Beyond three times the load the queue grows all day, but a day is too short for it to miss this
// goal.
TEST(a_lifespan_that_rests_on_the_jobs_ending_gets_a_caution)
{
    write_file("s.yaml", STEADY);
    assert_contains(summary_text(0, "--goal 'wait.max<12h'"), "the offered load passes 100%");
    assert_contains(summary_text(0, "--goal 'wait.max<12h'"), "but is overloaded after 1.5 years");
    assert_lacks(summary_text(0, NO_WAIT), "the offered load passes 100%");
}

TEST(without_growth_there_is_no_lifespan)
{
    json_t *summary = compare(0, STEADY, NO_WAIT " --set growth=null");
    assert_true(json_is_null(json_find(summary, "options.three slow.lasts")));
}

TEST(a_goal_may_be_on_the_lifespan_or_the_cost)
{
    json_t *summary = compare(0, STEADY, NO_WAIT " --goal 'lasts>=2'");
    assert_string_equal(json_text(summary, "best"), "three fast");
    assert_false(flag_at(summary, "options.three slow.meets"));
    assert_near(json_number_at(summary, "options.three slow.lasts"), 1.5, 0);
    assert_contains(summary_text(0, NO_WAIT " --goal 'lasts>=2'"),
                    "under 1s, for at least 2 years.");

    summary = compare(1, STEADY, NO_WAIT " --goal 'lasts>=2' --goal 'cost_per_year<2000'");
    assert_true(json_is_null(json_object_get(summary, "best")));

    assert_contains(shell(2, "headroom compare s.yaml --goal 'lasts>2'").err, "say what must last");
}

// The account may run two jobs at a time, which the load reaches after 1.71 years. It reaches the
// three nodes after 2.71.
TEST(it_says_when_a_limit_and_not_the_hardware_ends_an_options_time)
{
    const char *limited = text_of("%spolicy: {accounts: {lab: {max: {jobs: 2}}}}\n",
                                  replaced(STEADY, "limit: 1d", "limit: 1d, account: lab"));
    const char *options = NO_WAIT " --budget 3000 --set growth=50%/y";

    json_t *summary = compare(0, limited, options);
    assert_near(json_number_at(summary, "options.three slow.lasts"), 1.7, 0);
    assert_near(json_number_at(summary, "unrestricted.lasts"), 2.7, 0);
    assert_contains(summary_text(0, options), "Without the limits, it would last 2.7 years");

    options = NO_WAIT " --budget 3000 --set workload.w.load=2.5";
    summary = compare(1, limited, options);
    assert_string_equal(json_text(summary, "nearest"), "three slow");
    assert_true(flag_at(summary, "restrictions.are_to_blame"));
    assert_contains(summary_text(1, options), "The limits hold its jobs back");
}

TEST(the_budget_bounds_the_purchase)
{
    assert_string_equal(json_text(compare(0, STEADY, NO_WAIT " --budget 3k"), "best"),
                        "three slow");

    json_t *summary = compare(1, STEADY, NO_WAIT " --budget 2,999");
    assert_true(json_is_null(json_object_get(summary, "best")));
    assert_true(flag_at(summary, "options.three slow.meets"));
    assert_false(flag_at(summary, "options.three slow.within_budget"));
    assert_contains(summary_text(1, NO_WAIT " --budget 2999"),
                    "budget of €2,999; \"three slow\" would, for €3,000");
}

TEST(a_budget_that_could_be_misread_is_refused)
{
    static const char *const AMOUNTS[] = {"500.000", "1,5M", "-1", "EUR500", "1e6", "nan", "0,500"};

    write_file("s.yaml", STEADY);
    for (size_t index = 0; index < sizeof AMOUNTS / sizeof *AMOUNTS; index++)
        assert_contains(shell(2, "headroom compare s.yaml --budget=%s", AMOUNTS[index]).err,
                        "is not an amount");
}

TEST(without_a_goal_the_least_turnaround_is_best)
{
    json_t *summary = compare(0, STEADY, "");
    assert_string_equal(json_text(summary, "best"), "three fast");
    assert_near(
        json_number_at(summary, "options.three slow.versus_best.differences.turnaround.mean.mean"),
        300, 1e-6);

    assert_string_equal(json_text(compare(0, STEADY, "--budget 10000"), "best"), "three slow");
    assert_contains(summary_text(0, "--budget 1"), "no option within the budget does better");
}

TEST(a_cluster_that_is_enough_needs_no_purchase)
{
    json_t *summary = compare(0, STEADY, NO_WAIT " --set cluster.old.nodes=3");
    assert_string_equal(json_text(summary, "best"), "as is");
    assert_near(json_number_at(summary, "options.as is.lasts"), 0.5, 0);
    assert_contains(summary_text(0, NO_WAIT " --set cluster.old.nodes=3"), "Change nothing yet");
    assert_contains(summary_text(0, NO_WAIT " --set cluster.old.nodes=3"), "within a year");
    assert_lacks(summary_text(0, NO_WAIT), "within a year");
}

// Three slow nodes keep up at 35% of their speed, and not at 30%.
TEST(it_finds_the_speed_at_which_the_choice_flips)
{
    json_t *summary = compare(0, STEADY, NO_WAIT);

    const json_t *slow = speed_margin(summary, "slow");
    assert_near(json_number_at(slow, "slower.holds"), 0.35, 1e-9);
    assert_near(json_number_at(slow, "slower.flips"), 0.30, 1e-9);
    assert_string_equal(json_text(slow, "slower.best"), "three fast");
    assert_true(json_is_null(json_find(slow, "faster.flips")));
    assert_true(json_is_null(json_find(speed_margin(summary, "fast"), "slower.flips")));
    assert_contains(summary_text(0, NO_WAIT), "70% slower, \"three fast\" would be best");

    const char *text = summary_text(0, NO_WAIT);
    assert_true(strstr(text, "slow: against") < strstr(text, "fast: the choice is the same"));
}

// The job runs at 4 on the new GPU, whatever the pool says, and at 2.3 on the other.
TEST(an_error_in_speed_covers_the_jobs_own_speeds)
{
    json_t *summary =
        compare(0,
                "cluster: {old: {nodes: 0, cpus: 1, gpus: 1}}\n"
                "workload: {w: {count: 1, runtime: 1h, limit: 1d, gpus: 1, speed: {x: 4}}}\n"
                "options:\n"
                "  x: {cluster.x: {cpus: 1, gpus: 1, gpu_model: x}}\n"
                "  y: {cluster.y: {cpus: 1, gpus: 1, gpu_model: y, speed: 2.3}}\n",
                "");

    assert_near(json_number_at(speed_margin(summary, "x"), "slower.flips"), 0.55, 1e-9);
    assert_near(json_number_at(speed_margin(summary, "y"), "faster.flips"), 1.75, 1e-9);
    assert_contains(summary_text(0, ""), "assumed speed 1 (4 for w)");
}

// Twice the nodes finish a burst in half the time, but are paid for just as long.
TEST(every_cost_covers_the_same_period)
{
    json_t *summary = compare(0,
                              "cluster: {n: {cpus: 1, price_per_hour: 10}}\n"
                              "workload: {w: {count: 4, runtime: 1h, limit: exact}}\n"
                              "options: {two: {cluster.n.nodes: 2}}\n",
                              "--goal 'cost<60'");

    assert_near(json_number_at(summary, "cost_period"), 4 * 3600, 0);
    assert_near(json_number_at(summary, "options.as is.cost"), 40, 1e-9);
    assert_near(json_number_at(summary, "options.two.cost"), 80, 1e-9);
    assert_near(json_number_at(summary, "options.two.pools.n.cost"), 80, 1e-9);
    assert_false(flag_at(summary, "options.two.meets"));
}

TEST(only_nodes_that_an_option_adds_are_bought)
{
    json_t *summary =
        compare(0,
                "cluster: {n: {nodes: 2, cpus: 1, gpus: 1, gpu_model: x, purchase_price: 100}}\n"
                "workload: {w: {count: 4, runtime: 1h, limit: exact}}\n"
                "options:\n"
                "  more: {cluster.n.nodes: 5}\n"
                "  fewer: {cluster.n.nodes: 1}\n"
                "  other: {cluster.n.gpu_model: y, cluster.n.purchase_price: 700}\n",
                "");

    assert_near(json_number_at(summary, "options.more.purchase"), 300, 0);
    assert_near(json_number_at(summary, "options.fewer.purchase"), 0, 0);
    assert_near(json_number_at(summary, "options.other.purchase"), 1400, 0);
}

static const char RANDOM[] = "replications: 8\n"
                             "cluster: {n: {nodes: 2, cpus: 1, purchase_price: 10}}\n"
                             "workload:\n"
                             "  w:\n"
                             "    for: 100h\n"
                             "    arrivals: {poisson: 1.6/h}\n"
                             "    runtime: {exponential: {mean: 1h}}\n"
                             "    limit: exact\n"
                             "options:\n"
                             "  same pool: {cluster.n.nodes: 3}\n"
                             "  new pool: {cluster.m: {cpus: 1, purchase_price: 10}}\n";

TEST(options_that_do_alike_cannot_be_told_apart)
{
    json_t *summary = compare(0, RANDOM, "--goal 'wait.mean<30m'");

    assert_int_equal(json_array_size(json_object_get(summary, "tied_with_best")), 1);
    assert_contains(summary_text(0, "--goal 'wait.mean<30m'"), "cannot be told apart");
    assert_contains(summary_text(0, ""), "cannot be told apart");

    summary = compare(0, RANDOM, "--set 'options.new pool.cluster.m.speed=2'");
    assert_string_equal(json_text(summary, "best"), "new pool");
    assert_int_equal(json_array_size(json_object_get(summary, "tied_with_best")), 0);
}

TEST(an_option_has_the_figures_of_its_run_and_a_paired_interval)
{
    json_t *option = json_find(compare(0, RANDOM, ""), "options.same pool");
    json_t *run = parsed(shell(0, "headroom run s.yaml --set cluster.n.nodes=3 --json").out);
    assert_true(json_equal(json_object_get(option, "wait"), json_object_get(run, "wait")));

    json_t *sweep = parsed(shell(0, "headroom sweep s.yaml --vary cluster.n.nodes=2,3 --json").out);
    json_t *point = json_array_get(json_object_get(sweep, "points"), 1);
    json_t *difference = json_find(option, "versus.differences.wait.mean");
    assert_true(json_equal(difference, json_find(point, "versus.differences.wait.mean")));
    assert_true(json_number_value(json_array_get(json_object_get(difference, "ci95"), 1)) < 0);
}

TEST(threads_change_nothing)
{
    write_file("s.yaml", RANDOM);
    const char *command =
        "headroom compare s.yaml --set growth=30%/y --goal 'wait.mean<30m' --json";
    assert_string_equal(shell(0, "%s --threads 1", command).out,
                        shell(0, "%s --threads 5", command).out);
}

TEST(a_goal_may_name_a_pool_that_only_an_option_has)
{
    json_t *summary = compare(0, RANDOM, "--goal 'pools.m.utilization.cpu>1%'");
    assert_string_equal(json_text(summary, "best"), "new pool");
}

// The small nodes are cheaper and have no waits, but only because they turn the large job away.
static const char LARGE_JOB[] =
    "cluster: {old: {cpus: 1}}\n"
    "workload:\n"
    "  small: {count: 300, runtime: 1h, limit: exact}\n"
    "  large: {count: 1, runtime: 1m, limit: exact, cpus: 2}\n"
    "options:\n"
    "  small nodes: {cluster.s: {nodes: 300, cpus: 1, purchase_price: 1}}\n"
    "  large nodes: {cluster.l: {nodes: 75, cpus: 2, purchase_price: 9}}\n";

TEST(rejecting_jobs_never_makes_an_option_best)
{
    json_t *summary = compare(0, LARGE_JOB, "");
    assert_string_equal(json_text(summary, "best"), "large nodes");
    assert_string_equal(json_text(summary, "options.small nodes.shortfall"), "rejections");

    summary = compare(0, LARGE_JOB, "--goal 'wait.p95<3h'");
    assert_string_equal(json_text(summary, "best"), "large nodes");
    assert_contains(summary_text(0, ""), "\"small nodes\" cannot run 1 job");

    summary = compare(0, LARGE_JOB, "--goal 'wait.p95<3h' --goal 'jobs.rejected<=1'");
    assert_string_equal(json_text(summary, "best"), "small nodes");
}

TEST(a_rejection_that_no_affordable_option_avoids_is_named)
{
    assert_string_equal(json_text(compare(0, LARGE_JOB, "--budget 300"), "best"), "small nodes");
    assert_contains(summary_text(0, "--budget 300"), "\"small nodes\" cannot run 1 job");
}

// On the slow nodes every job is cut short at its limit, which makes for a short turnaround.
TEST(timing_jobs_out_never_makes_an_option_best)
{
    json_t *summary = compare(0,
                              "cluster: {n: {cpus: 1}}\n"
                              "workload: {w: {count: 4, runtime: 1h, limit: exact}}\n"
                              "options: {slow: {cluster.n.nodes: 4, cluster.n.speed: 0.5}}\n",
                              "");
    assert_string_equal(json_text(summary, "best"), "as is");
    assert_string_equal(json_text(summary, "options.slow.shortfall"), "lost_work");
    assert_contains(summary_text(0, ""), "Options that reject jobs or lose work do not count");
}

TEST(the_page_has_the_decision_and_can_be_drawn_again)
{
    write_file("s.yaml", text_of("title: <Which> nodes?\n%s", STEADY));
    shell(0, "headroom compare s.yaml " NO_WAIT " --out out");
    const char *page = read_file("out/report.html");
    assert_contains(page, "&#60;Which&#62; nodes?");
    assert_contains(page, "for €3,000");
    assert_contains(page, "assumed speed 2");
    assert_true(file_exists("out/plots/options.svg"));
    assert_true(file_exists("out/plots/growth.svg"));
    assert_contains(read_file("out/sweep.csv"), "\nthree slow,0,");

    shell(0, "rm -r out/report.html out/plots && headroom report out");
    assert_contains(read_file("out/report.html"), "for €3,000");
    assert_true(file_exists("out/plots/growth.svg"));
}

TEST(junit_fails_only_if_there_is_no_best)
{
    write_file("s.yaml", STEADY);
    shell(0, "headroom compare s.yaml " NO_WAIT " --junit junit.xml");
    assert_lacks(read_file("junit.xml"), "<failure");

    shell(1, "headroom compare s.yaml " NO_WAIT " --budget 1 --junit junit.xml");
    assert_contains(read_file("junit.xml"), "<failure");
}

TEST(the_built_in_scenario_marks_its_speeds_as_assumptions)
{
    const char *text = shell(0, "headroom compare which-gpus --replications 1 --until 4d").out;
    assert_contains(text, "assumed speed 2 (2.5 for training)");
    assert_contains(text, "assumed speed 0.8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_cheapest_option_that_meets_the_goal_is_best),
        SANDBOXED(an_option_lasts_until_growth_outruns_it),
        SANDBOXED(slow_growth_is_followed_for_ten_years),
        SANDBOXED(a_lifespan_that_rests_on_the_jobs_ending_gets_a_caution),
        SANDBOXED(without_growth_there_is_no_lifespan),
        SANDBOXED(a_goal_may_be_on_the_lifespan_or_the_cost),
        SANDBOXED(it_says_when_a_limit_and_not_the_hardware_ends_an_options_time),
        SANDBOXED(the_budget_bounds_the_purchase),
        SANDBOXED(a_budget_that_could_be_misread_is_refused),
        SANDBOXED(without_a_goal_the_least_turnaround_is_best),
        SANDBOXED(a_cluster_that_is_enough_needs_no_purchase),
        SANDBOXED(it_finds_the_speed_at_which_the_choice_flips),
        SANDBOXED(an_error_in_speed_covers_the_jobs_own_speeds),
        SANDBOXED(every_cost_covers_the_same_period),
        SANDBOXED(only_nodes_that_an_option_adds_are_bought),
        SANDBOXED(options_that_do_alike_cannot_be_told_apart),
        SANDBOXED(an_option_has_the_figures_of_its_run_and_a_paired_interval),
        SANDBOXED(threads_change_nothing),
        SANDBOXED(a_goal_may_name_a_pool_that_only_an_option_has),
        SANDBOXED(rejecting_jobs_never_makes_an_option_best),
        SANDBOXED(a_rejection_that_no_affordable_option_avoids_is_named),
        SANDBOXED(timing_jobs_out_never_makes_an_option_best),
        SANDBOXED(the_page_has_the_decision_and_can_be_drawn_again),
        SANDBOXED(junit_fails_only_if_there_is_no_best),
        SANDBOXED(the_built_in_scenario_marks_its_speeds_as_assumptions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
