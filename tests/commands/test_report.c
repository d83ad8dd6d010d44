// The report: what its plots hold, and that users' text stays text in them.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

// On two nodes of 2 GPUs: a fills the first until 100, b half the second until 200, c waits for a.
static const char THREE_JOBS[] = "cluster: {n: {nodes: 2, cpus: 4, gpus: 2}}\n"
                                 "workload: {w: {limit: exact, jobs: [{runtime: 100, gpus: 2}, "
                                 "{runtime: 200, gpus: 1}, {runtime: 50, gpus: 2}]}}\n";

static void expect_plots(const char *folder, const char *names)
{
    assert_string_equal(shell(0, "cd %s/plots; echo *.svg", folder).out, names);
    // Each is drawn by the script beside it, and is in the page.
    shell(0,
          "cd %s/plots; for svg in *.svg; do gnuplot -d ${svg%%svg}gp | cmp - $svg || exit; done",
          folder);
    const char *page = read_file(text_of("%s/report.html", folder));
    assert_int_equal(occurrences(page, "src=\"data:image/svg"), occurrences(names, ".svg"));
    assert_int_equal(occurrences(page, "src="), occurrences(names, ".svg"));
}

TEST(a_runs_plots_hold_its_schedule)
{
    write_file("s.yaml", THREE_JOBS);
    assert_string_equal(shell(0, "headroom run s.yaml --out out").err, "");
    expect_plots("out", "idle.svg nodes.svg queue.svg sizes.svg use.svg waits.svg\n");
    assert_contains(read_file("out/plots/nodes.dat"), "\n0 0 150 1\n0 150 200 0\n1 0 200 0.5\n");
    assert_contains(read_file("out/plots/waits.dat"), "\n0 0.666667\n100 0.666667\n100 1.000000\n");
    assert_contains(read_file("out/plots/use.dat"), "\n0 0.75\n");
    assert_contains(read_file("out/plots/use.dat"), "\n200 0.25\n");
    assert_contains(read_file("out/report.html"),
                    "<h1>On 4 GPUs that were 63% used, jobs waited 33s on average");
}

TEST(a_studys_plots_hold_its_points)
{
    write_file("s.yaml", THREE_JOBS);
    shell(0, "headroom plan s.yaml --vary cluster.n.nodes=1..6 --goal 'wait.max<1m' --set "
             "cluster.n.price_per_hour=1 --out out");
    expect_plots("out", "cost.svg curve.svg use.svg\n");
    assert_contains(read_file("out/plots/curve.dat"), "\n2 100 100 100 0\n3 0 0 0 0\n");
    assert_contains(read_file("out/plots/curve.gp"), "\ngoals[1] = 60\n");
    assert_contains(read_file("out/report.html"), "<dd>s.yaml, seed 1");
    assert_contains(read_file("out/scenario.yaml"), "nodes: 2");
    assert_contains(read_file("out/plots/curve.gp"), "\nchosen_x = 3\n");
    shell(0, "headroom sweep s.yaml --vary policy=fcfs,easy --vary cluster.n.nodes=2,3 --out out");
    expect_plots("out", "curve-2.svg curve.svg heat.svg use.svg\n");
    assert_contains(read_file("out/plots/heat.dat"), "\n0 1 33.33333 0.150 33s 0\n");
}

TEST(odd_results_get_a_report_too)
{
    const char *const COMMANDS[] = {
        "run burst --set workload.search.count=0",
        "run burst --set cluster.a100.nodes=0",
        "run burst --set workload.search.runtime=0",
        "run burst --until 1ms",
        "run burst --warmup 1d",
        "run burst --set workload.search.runtime=100d --set workload.search.gpus=0",
        "show burst",
        "show capacity",
        "sweep burst --vary seed=1",
        "sweep burst --vary seed=1 --shard 1/2",
        "sweep burst --vary policy=fcfs,easy --vary policy.order=fifo,sjf --replications 2",
        "sweep burst --vary cluster.a100.nodes=0..8 --vary cluster.a100.gpus=0..8",
    };
    for (size_t index = 0; index < LENGTH(COMMANDS); index++) {
        assert_lacks(shell(0, "headroom %s --out out", COMMANDS[index]).err, "gnuplot");
        assert_contains(read_file("out/report.html"), "</html>");
    }
}

TEST(names_stay_text)
{
    write_file("s.yaml", "cluster: {\"`touch made`%s\": {cpus: 2}}\n"
                         "workload:\n"
                         "  <b id=x>&#xZ;]]>: {count: 3, runtime: 5}\n"
                         "  \"\\\"'; system('touch made') #\\nsystem 'touch made' `touch made`\": "
                         "{count: 3, runtime: 5}\n"
                         "  =1+1: {count: 1, runtime: 5}\n");
    assert_lacks(shell(0, "headroom run s.yaml --out run").err, "gnuplot");
    struct said said =
        shell(0, "headroom sweep s.yaml --vary 'cluster.`touch made`%%s.cpus=1,2' "
                 "--vary 'cluster.`touch made`%%s.gpu_model==2,<b id=x>' --out sweep");
    assert_lacks(said.err, "gnuplot");
    assert_lacks(read_file("sweep/report.html"), "<b id");
    assert_contains(read_file("sweep/sweep.csv"), ",'=2,");
    assert_string_equal(shell(0, "find . -name made").out, "");
    assert_lacks(read_file("run/report.html"), "<b id");
    assert_lacks(read_file("run/plots/waits.svg"), "<b id");
    assert_lacks(read_file("run/plots/waits.svg"), "&#xZ");
    assert_contains(read_file("run/jobs.csv"), ",'=1+1,");
}

TEST(without_gnuplot_the_rest_is_written)
{
    struct said said = shell(0, "PATH=/nowhere " PROGRAM " run burst --out out");
    assert_int_equal(occurrences(said.err, "\n"), 1);
    assert_contains(said.err, "`headroom report out`");
    assert_contains(read_file("out/report.html"), "Install gnuplot");
    shell(0, "headroom report out && headroom run burst --out fresh && diff -r out fresh");
}

TEST(report_spares_a_restyled_plot_and_refuses_what_it_cannot_read)
{
    shell(0, "headroom run burst --out out; cp -r out cut; cp -r out newer; echo '# mine' >> "
             "out/plots/use.gp");
    assert_contains(shell(2, "headroom report out").err, "out/plots/use.gp has been changed");
    assert_contains(shell(2, "echo 1,2 >> cut/jobs.csv; headroom report cut").err,
                    "cut/jobs.csv:402: ");
    assert_contains(
        shell(2, "echo '{\"format\": 2}' > newer/summary.json; headroom report newer").err,
        "newer Headroom");
    assert_contains(shell(2, "headroom report nowhere").err, "no summary.json");
    assert_false(file_exists("nowhere"));
    shell(0, "mkdir mailed; cp out/*.* mailed; rm mailed/report.html; headroom report mailed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_runs_plots_hold_its_schedule),
        SANDBOXED(a_studys_plots_hold_its_points),
        SANDBOXED(odd_results_get_a_report_too),
        SANDBOXED(names_stay_text),
        SANDBOXED(without_gnuplot_the_rest_is_written),
        SANDBOXED(report_spares_a_restyled_plot_and_refuses_what_it_cannot_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
