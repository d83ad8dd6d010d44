// What every report's page must do, and what those of a plan and a sweep put first.
#include "tests/support/sandbox.h"

#include <string.h>

#include "base/util/array.h"

// Eight jobs of an hour arrive together, and each takes a node of either pool. With N nodes, the
// longest wait is ceil(8 / N) - 1 hours.
static const char EIGHT_JOBS[] = "title: Nodes for <b>the</b> lab\n"
                                 "currency: EUR\n"
                                 "cluster:\n"
                                 "  a100: {nodes: 2, cpus: 1, gpus: 1, price_per_hour: 2}\n"
                                 "  h100: {nodes: 0, cpus: 1, gpus: 1, price_per_hour: 5}\n"
                                 "workload: {w: {count: 8, runtime: 1h, limit: 1h, gpus: 1}}\n";

#define PLAN "headroom plan s.yaml --out out --goal 'wait.max<90m' --vary cluster.a100.nodes=0..9"

// The text from the first `opening` in the page up to the next `closing`.
static const char *page_part(const char *opening, const char *closing)
{
    const char *start = strstr(read_file("out/report.html"), opening);
    require(start, "the page has no %s", opening);
    const char *end = strstr(start, closing);
    require(end, "the page has no %s", closing);
    return text_of("%.*s", (int)(end - start), start);
}

// All but what is folded below.
static const char *printed_part(void)
{
    return page_part("<article", "</article>");
}

static const char *headline(void)
{
    return page_part("<h1>", "</h1>") + strlen("<h1>");
}

static const char *plots_drawn(void)
{
    return shell(0, "cd out/plots; echo *.svg").out;
}

TEST(a_plan_prints_one_table_and_one_plot)
{
    write_file("s.yaml", EIGHT_JOBS);

    shell(0, "SOURCE_DATE_EPOCH=1772409600 " PLAN);

    const char *printed = printed_part();
    assert_string_equal(headline(),
                        "It takes 4 a100 nodes (4 GPUs) to keep the longest wait under 90m.");
    assert_contains(printed, "Nodes for &#60;b&#62;the&#60;/b&#62; lab");
    assert_contains(printed, "2 Mar 2026");
    assert_contains(printed, "<b>€70,080</b><span>€8 an hour");
    assert_contains(printed, "Assumptions");
    assert_int_equal(occurrences(printed, "<table>"), 1);
    assert_int_equal(occurrences(printed, "<figure"), 1);
    assert_lacks(printed, "wait.max");
    assert_contains(page_part("<summary>Details", "</details>"), "wait.max");
    assert_contains(read_file("out/plots/cost.gp"), "\"€10\"");
}

TEST(only_the_page_has_the_date)
{
    write_file("s.yaml", EIGHT_JOBS);
    shell(0, "SOURCE_DATE_EPOCH=0 " PLAN " && mv out before");

    shell(0, PLAN);

    assert_string_equal(shell(0, "diff -rq -x .headroom before out | cut -d' ' -f2").out,
                        "before/report.html\n");
}

TEST(a_plan_of_two_keys_shows_its_frontier)
{
    write_file("s.yaml", EIGHT_JOBS);

    struct said said = shell(0, PLAN " --vary cluster.h100.nodes=0..6");

    // Any four nodes will do, so five and six h100 nodes are not on the frontier.
    const char *printed = printed_part();
    assert_int_equal(occurrences(printed, "<tr"), 1 + 5);
    assert_contains(printed, "<tr class=\"strong\"><td class=\"text\">4</td><td class=\"text\">0<");
    assert_contains(read_file("out/plots/frontier.dat"), "\n0 4 4 4 0\n"
                                                         "1 3 3 3 0\n"
                                                         "2 2 2 2 0\n"
                                                         "3 1 1 1 0\n"
                                                         "4 0 0 0 0\n");
    assert_int_equal(occurrences(printed, "<figure"), 2);
    assert_lacks(said.out, "  missed\n");
    assert_contains(page_part("<summary>Details", "</details>"), "<td>missed</td>");
}

TEST(a_plan_names_the_combinations_that_have_no_answer)
{
    write_file("s.yaml", EIGHT_JOBS);

    struct said said = shell(0, "headroom plan s.yaml --goal 'wait.max<90m'"
                                " --vary cluster.a100.nodes=0..2 --vary cluster.h100.nodes=1,2");

    assert_contains(said.out, "Nothing in the range is enough with 1 h100 node.");
}

TEST(a_plan_shows_who_is_served_worst)
{
    write_file("s.yaml", "cluster: {n: {cpus: 1}}\n"
                         "workload:\n"
                         "  early: {count: 20, runtime: 1m, limit: 1m}\n"
                         "  late: {count: 20, runtime: 1m, limit: 1m}\n");

    struct said said = shell(
        0, "headroom plan s.yaml --out out --vary cluster.n.nodes=1..40 --goal 'wait.mean<31s'");

    assert_contains(headline(), "It takes 20 nodes");
    assert_contains(printed_part(), "<span>Worst served: stream late</span><b>1m</b>");
    assert_contains(said.out, "Worst served  the mean wait of late is 1m");
}

TEST(goals_that_are_too_long_for_the_headline_follow_it)
{
    write_file("s.yaml", EIGHT_JOBS);

    shell(0, PLAN " --goal 'wait.p95<2h' --goal 'turnaround.p99<9h' --goal 'wait.p50<2h'");

    assert_string_equal(headline(), "It takes 4 a100 nodes (4 GPUs) to keep to the goals.");
    assert_contains(printed_part(), "That means the longest wait under 90m, ");
}

TEST(a_sweep_names_the_best_policy_without_yaml)
{
    write_file("s.yaml", "cluster: {n: {cpus: 1, price_per_hour: 1}}\n"
                         "workload: {w: {limit: exact, jobs: [{runtime: 1m},"
                         " {submit: 1, runtime: 1h}, {submit: 1, runtime: 1m}]}}\n");

    shell(0, "headroom sweep s.yaml --out out --vary 'policy={order: fifo},{order: sjf}'");

    assert_string_equal(headline(), "Take policy (order sjf): it has the lowest mean wait, 59s.");

    // Neither the cost nor the use depends on the order.
    assert_string_equal(plots_drawn(), "curve-2.svg curve.svg\n");
}

TEST(a_sweep_names_the_one_setting_that_meets_the_goal)
{
    write_file("s.yaml", EIGHT_JOBS);

    shell(0,
          "headroom sweep s.yaml --out out --vary cluster.a100.nodes=2..4 --goal 'wait.max<90m'");

    assert_string_equal(headline(),
                        "Take 4 a100 nodes: no other setting keeps the longest wait under 90m.");
    assert_contains(printed_part(), "<th>Longest wait</th>");
}

TEST(a_sweep_names_the_size_beyond_which_little_is_gained)
{
    write_file("s.yaml", EIGHT_JOBS);

    shell(0, "headroom sweep s.yaml --out out --vary cluster.a100.nodes=2..12");
    assert_contains(headline(), "Take 8 a100 nodes");

    struct said said = shell(0, "headroom sweep s.yaml --vary cluster.a100.nodes=2..4");
    assert_contains(said.out, "Take 4 a100 nodes");
    assert_contains(said.out, "That is the largest cluster tried");
}

TEST(a_sweep_does_not_choose_a_setting_for_the_jobs_that_it_rejects)
{
    write_file("s.yaml", "cluster: {n: {cpus: 1}}\n"
                         "workload: {w: {limit: exact, jobs: [{runtime: 1m},"
                         " {runtime: 1h, cpus: 2}, {runtime: 1h, cpus: 2}]}}\n");

    struct said said = shell(0, "headroom sweep s.yaml --vary cluster.n.cpus=1,2");

    assert_contains(said.out, "Take n cpus 2");
}

TEST(a_sweep_of_the_load_says_how_much_the_cluster_takes)
{
    write_file("s.yaml",
               "cluster: {n: {cpus: 1}}\n"
               "workload: {w: {count: 50, arrivals: {every: 1h}, runtime: 1m, limit: 9h}}\n");

    struct said said = shell(0, "headroom sweep s.yaml --vary workload.w.runtime=20m..100m:20m");

    assert_contains(said.out, "The cluster takes up to w runtime 60m");
}

TEST(warnings_and_cautions_are_in_one_place)
{
    write_file("s.yaml", replaced(EIGHT_JOBS, " limit: 1h,", ""));

    shell(0, PLAN);

    const char *warnings = page_part("<section class=\"warnings\">", "</section>");
    assert_int_equal(occurrences(read_file("out/report.html"), "class=\"warnings\""), 1);
    assert_contains(warnings, "<li>These jobs are fixed");
    assert_contains(warnings, "<li>No <code>limit</code> on 8 of 8 jobs");
}

TEST(money_has_its_currency)
{
    write_file("s.yaml", EIGHT_JOBS);
    const char *const CASES[][2] = {{"USD", "$8 an hour"}, {"CHF", "CHF 8 an hour"}};

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        struct said said = shell(0, PLAN " --no-report --set currency=%s", CASES[index][0]);

        assert_contains(said.out, CASES[index][1]);
    }
}

TEST(a_dated_run_has_dates_on_its_axes)
{
    // A tick is a label, and a time in seconds from the start.
    const char *const CASES[][2] = {
        {"5h", "(\"1 Mar\" x(7200))"},
        {"5h", "(\"23:00\" x(3600))"},
        {"30d", "(\"2 Mar\" x(93600))"}, // a Monday
        {"400d", "(\"Jan 2027\" x(26445600))"},
    };

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_file("s.yaml", text_of("start: 2026-02-28T22:00:00\n"
                                     "cluster: {n: {cpus: 1}}\n"
                                     "workload: {w: {count: 1, runtime: %s, limit: exact}}\n",
                                     CASES[index][0]));

        shell(0, "headroom run s.yaml --out out");

        assert_contains(read_file("out/plots/use.gp"), CASES[index][1]);
        assert_contains(read_file("out/plots/queue.gp"), "28 Feb 2026 to ");
    }
}

TEST(series_differ_in_dash_as_well_as_colour)
{
    shell(0, "headroom run burst --out out");

    assert_contains(read_file("out/plots/queue.svg"), "stroke-dasharray");
}

TEST(a_run_without_waits_has_no_plots_of_them)
{
    write_file("s.yaml", EIGHT_JOBS);

    shell(0, "headroom run s.yaml --set cluster.a100.nodes=8 --out out");

    assert_string_equal(plots_drawn(), "idle.svg nodes.svg queue.svg use.svg\n");
}

// The summary of a stress test that held, as far as its page reads it.
static const char STRESS_SUMMARY[] =
    "{\"command\": \"stress\", \"format\": 1, \"started_at\": 1772462700, \"held\": true,"
    " \"ending\": \"finished\", \"jobs\": {\"submitted\": 6}, \"plan\": {\"last_submit\": 5},"
    " \"generator\": {\"saturated\": false}}";

static void draw_stress_test(const char *summary)
{
    shell(0, "rm -rf out; mkdir out");
    write_file("out/summary.json", summary);
    write_file("out/jobs.csv", "wait,simulated_wait\n");
    write_file("out/requests.csv", "planned,latency,kind,purpose,result,cause,live,stored\n"
                                   "0,0.01,submit,load,ok,,0,0\n"
                                   "2,0.02,submit,load,ok,,1,2\n"
                                   "4,0.03,submit,load,ok,,1,4\n"
                                   "5,0.01,list,poll,ok,,1,6\n");
    shell(0, "headroom report out");
}

TEST(a_stress_test_opens_with_its_date_and_verdict)
{
    draw_stress_test(STRESS_SUMMARY);
    assert_contains(page_part("<header>", "<h1>"), "2 Mar 2026, 14:45 UTC");
    assert_contains(page_part("<header>", "<h1>"), "Passed");

    draw_stress_test(replaced(STRESS_SUMMARY, "\"held\": true", "\"held\": false"));
    assert_contains(page_part("<header>", "<h1>"), "Failed");

    draw_stress_test(replaced(STRESS_SUMMARY, "\"saturated\": false", "\"saturated\": true"));
    assert_contains(page_part("<header>", "<h1>"), "No verdict");
}

TEST(one_burst_has_no_plot_of_latency_against_jobs)
{
    draw_stress_test(STRESS_SUMMARY);
    assert_contains(plots_drawn(), "stored.svg");

    draw_stress_test(replaced(STRESS_SUMMARY, "\"last_submit\": 5", "\"last_submit\": 0"));
    assert_string_equal(plots_drawn(), "jobs.svg latency.svg percentiles.svg\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_plan_prints_one_table_and_one_plot),
        SANDBOXED(only_the_page_has_the_date),
        SANDBOXED(a_plan_of_two_keys_shows_its_frontier),
        SANDBOXED(a_plan_names_the_combinations_that_have_no_answer),
        SANDBOXED(a_plan_shows_who_is_served_worst),
        SANDBOXED(goals_that_are_too_long_for_the_headline_follow_it),
        SANDBOXED(a_sweep_names_the_best_policy_without_yaml),
        SANDBOXED(a_sweep_names_the_one_setting_that_meets_the_goal),
        SANDBOXED(a_sweep_names_the_size_beyond_which_little_is_gained),
        SANDBOXED(a_sweep_does_not_choose_a_setting_for_the_jobs_that_it_rejects),
        SANDBOXED(a_sweep_of_the_load_says_how_much_the_cluster_takes),
        SANDBOXED(warnings_and_cautions_are_in_one_place),
        SANDBOXED(money_has_its_currency),
        SANDBOXED(a_dated_run_has_dates_on_its_axes),
        SANDBOXED(series_differ_in_dash_as_well_as_colour),
        SANDBOXED(a_run_without_waits_has_no_plots_of_them),
        SANDBOXED(a_stress_test_opens_with_its_date_and_verdict),
        SANDBOXED(one_burst_has_no_plot_of_latency_against_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
