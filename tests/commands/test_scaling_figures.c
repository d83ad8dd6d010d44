// The figures, files, words and plots of a cluster that scales, on cases that are worked by hand.
#include "tests/support/sandbox.h"

#include "base/metrics/figure.h"

// A node costs 0.01 for each second. The first is there from 0 to 1000: `big` runs on it from 100
// to 600, and `small` from 700 to 800. Two more are there from 2000 to the end, at 2200.
static const char CLOUD[] =
    "cluster:\n"
    "  cloud: {cpus: 64, gpus: 8, price_per_hour: 36,\n"
    "          autoscale: {min: 0, max: 10000, boot: 100, idle: 200}}\n"
    "workload: {all: {runtime: 100, limit: exact, jobs: [{id: big, gpus: 8, runtime: 500},\n"
    "  {id: small, gpus: 1, submit: 700}, {id: wide, tasks: 2, gpus: 8, submit: 2000}]}}\n";

static const json_t *summary_of(const char *scenario, const char *options)
{
    write_file("s.yaml", scenario);
    return parsed(shell(0, "headroom run s.yaml --audit --json %s", options).out);
}

static void expect_figure(const json_t *summary, const char *name, double wanted)
{
    double value = figure_get(summary, name);
    require(value > wanted - 1e-9 && value < wanted + 1e-9, "%s is %g, not %g", name, value,
            wanted);
}

TEST(the_bill_and_the_use_follow_the_nodes)
{
    const json_t *summary = summary_of(CLOUD, "");
    expect_figure(summary, "cluster.nodes", 10000);
    expect_figure(summary, "cost", 14);
    expect_figure(summary, "cost_per_hour", 14 * 3600.0 / 2200);
    expect_figure(summary, "gpu_hours.capacity", 8 * 1400 / 3600.0);
    expect_figure(summary, "utilization.gpu", 5700.0 / (8 * 1400));

    // One node is paid for during 1000 of the 2000 seconds in which the jobs arrive.
    expect_figure(summary, "offered_load.gpu", 5700.0 / (8 * 1000));
    expect_figure(summary, "offered_load_at_max.gpu", 5700.0 / (80000 * 2000));

    static const char *const PLACES[] = {"scaling", "pools.cloud"};
    for (size_t index = 0; index < LENGTH(PLACES); index++) {
        const char *place = PLACES[index];
        expect_figure(summary, text_of("%s.launches", place), 3);
        expect_figure(summary, text_of("%s.peak_nodes", place), 2);
        expect_figure(summary, text_of("%s.mean_nodes", place), 1400.0 / 2200);
        expect_figure(summary, text_of("%s.paid_hours.booting", place), 300 / 3600.0);
        expect_figure(summary, text_of("%s.paid_hours.busy", place), 800 / 3600.0);
        expect_figure(summary, text_of("%s.paid_hours.idle", place), 300 / 3600.0);
        expect_figure(summary, text_of("%s.idle_cost", place), 3);
        expect_figure(summary, text_of("%s.nearly_empty.cost", place), 1);
    }
}

TEST(only_the_measured_time_is_paid)
{
    const json_t *summary = summary_of(CLOUD, "--warmup 750 --until 2050");
    expect_figure(summary, "cost", 2.5 + 1);
    expect_figure(summary, "scaling.launches", 2);
    expect_figure(summary, "scaling.paid_hours.booting", 100 / 3600.0);
    expect_figure(summary, "scaling.nearly_empty.cost", 0.5);

    summary = summary_of(CLOUD, "--until 725");
    expect_figure(summary, "scaling.peak_nodes", 1);
    expect_figure(summary, "scaling.paid_hours.busy", 525 / 3600.0);
    expect_figure(summary, "scaling.nearly_empty.cost", 0.25);
}

// The node is over a quarter full from 100 to 200, and the jobs then share it until 400.
static const char SMALL_JOBS[] =
    "cluster: {n: {cpus: 64, gpus: 8, price_per_hour: 36, autoscale: {max: 2, boot: 100}}}\n"
    "workload: {all: {gpus: 1, limit: exact, jobs: [{id: a, runtime: 100},\n"
    "  {id: b, runtime: 300}, {id: '=c', runtime: 1000}]}}\n";

TEST(jobs_share_the_cost_of_a_nearly_empty_node)
{
    const json_t *summary = summary_of(SMALL_JOBS, "--out out --no-report");
    expect_figure(summary, "scaling.nearly_empty.cost", 9);
    assert_string_equal(read_file("out/nearly_empty.csv"),
                        "job,node_seconds,cost\nb,100,1.0000\n'=c,800,8.0000\n");
    assert_non_null(strstr(shell(0, "headroom run s.yaml").out, "above all: =c (8), b (1)"));

    // A node within `min` would be there without them.
    summary = summary_of(SMALL_JOBS, "--set cluster.n.autoscale.min=1");
    expect_figure(summary, "scaling.nearly_empty.cost", 0);
}

// From the first hour on, all 4 nodes are nearly empty.
TEST(only_the_nodes_above_min_are_kept_alive)
{
    const json_t *summary =
        summary_of("cluster: {n: {cpus: 64, gpus: 8, price_per_hour: 10,\n"
                   "  autoscale: {min: 3, max: 4, boot: 0, idle: 0}}}\n"
                   "workload: {all: {tasks: 4, nodes: 4, limit: exact, jobs: [\n"
                   "  {id: large, runtime: 1h, gpus: 7}, {id: small, runtime: 11h, gpus: 1}]}}\n",
                   "--out out --no-report");
    expect_figure(summary, "scaling.nearly_empty.node_hours", 10);
    assert_string_equal(read_file("out/nearly_empty.csv"),
                        "job,node_seconds,cost\nsmall,36000,100.0000\n");
}

TEST(the_files_and_plots_show_only_the_nodes_that_were_there)
{
    assert_true(json_equal(summary_of(CLOUD, ""), summary_of(CLOUD, "--out out")));
    assert_string_equal(read_file("out/instances.csv"),
                        "node,pool,launched,up,noticed,removed,removal,paid,cost\n"
                        "cloud-0,cloud,0,100,,1000,idle,1000,10.0000\n"
                        "cloud-0,cloud,2000,2100,,,,200,2.0000\n"
                        "cloud-1,cloud,2000,2100,,,,200,2.0000\n");
    assert_string_equal(read_file("out/scaling.csv"),
                        "time,pool,booting,busy,idle\n0,cloud,1,0,0\n100,cloud,0,1,0\n"
                        "600,cloud,0,0,1\n700,cloud,0,1,0\n800,cloud,0,0,1\n1000,cloud,0,0,0\n"
                        "2000,cloud,2,0,0\n2100,cloud,0,2,0\n2200,cloud,0,0,2\n");
    assert_non_null(
        strstr(read_file("out/timeline.csv"), "\n2100,0,1,2,0,16,16,16,no_demand,,128,0,16\n"));

    assert_non_null(strstr(read_file("out/plots/nodes.gp"), "\nrows = 2\n"));
    assert_true(file_exists("out/plots/scaling-1.svg"));
    assert_true(file_exists("out/plots/paid-hours.svg"));
    assert_non_null(strstr(read_file("out/report.html"), "max of 10,000 nodes lies above"));
    assert_false(file_exists("out/warnings.txt"));
}

TEST(a_max_that_makes_jobs_wait_is_named)
{
    write_file("s.yaml", replaced(SMALL_JOBS, "gpus: 1,", "gpus: 8,"));
    assert_non_null(
        strstr(shell(0, "headroom run s.yaml").err, "pool n was at its `max` of 2 nodes"));

    // Here they wait only for the boot.
    assert_string_equal(shell(0, "headroom run s.yaml --set cluster.n.autoscale.max=3").err, "");
}

TEST(goals_may_name_the_figures_even_where_no_pool_scales)
{
    write_file("s.yaml", CLOUD);
    shell(0, "headroom run s.yaml --goal 'scaling.launches<=3' --goal 'pools.cloud.at_max<1%%'");
    shell(1, "headroom run s.yaml --goal 'scaling.idle_cost<3'");
    shell(0, "headroom run burst --goal 'scaling.spot_losses<1'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_bill_and_the_use_follow_the_nodes),
        SANDBOXED(only_the_measured_time_is_paid),
        SANDBOXED(jobs_share_the_cost_of_a_nearly_empty_node),
        SANDBOXED(only_the_nodes_above_min_are_kept_alive),
        SANDBOXED(the_files_and_plots_show_only_the_nodes_that_were_there),
        SANDBOXED(a_max_that_makes_jobs_wait_is_named),
        SANDBOXED(goals_may_name_the_figures_even_where_no_pool_scales),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
