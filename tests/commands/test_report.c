// The report: what its plots hold, and that users' text stays text in them.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

// The first job fills one node until 100 s, and the second takes half the other until 200 s. The
// third waits for the first.
static const char THREE_JOBS[] = "cluster: {n: {nodes: 2, cpus: 4, gpus: 2}}\n"
                                 "workload:\n"
                                 "  w:\n"
                                 "    limit: exact\n"
                                 "    jobs:\n"
                                 "      - {runtime: 100, gpus: 2}\n"
                                 "      - {runtime: 200, gpus: 1}\n"
                                 "      - {runtime: 50, gpus: 2}\n";

// Checks that out/ has just these plots, that the script beside each draws it, and that the page
// embeds them all and refers to no other file.
static void expect_plots(const char *names)
{
    assert_string_equal(shell(0, "cd out/plots; echo *.svg").out, names);
    shell(0, "cd out/plots\n"
             "for svg in *.svg; do\n"
             "    gnuplot -d ${svg%%svg}gp | cmp - $svg >&2 || exit\n"
             "done\n");

    const char *page = read_file("out/report.html");
    size_t plots = occurrences(names, ".svg");
    assert_int_equal(occurrences(page, "src=\"data:image/svg"), plots);
    assert_int_equal(occurrences(page, "src="), plots);
}

TEST(a_runs_plots_hold_its_schedule)
{
    write_file("s.yaml", THREE_JOBS);

    struct said said = shell(0, "headroom run s.yaml --out out");

    assert_string_equal(said.err, "");
    expect_plots("idle.svg nodes.svg queue.svg sizes.svg use.svg waits.svg\n");
    // A row is a node, a span of time, the part of the node that is in use, and any closure.
    assert_contains(read_file("out/plots/nodes.dat"), "\n0 0 150 1 0\n"
                                                      "0 150 200 0 0\n"
                                                      "1 0 200 0.5 0\n");
    // A row is a wait, and the part of the jobs that waited no longer.
    assert_contains(read_file("out/plots/waits.dat"), "\n0 0.666667\n"
                                                      "100 0.666667\n"
                                                      "100 1.000000\n");
    assert_contains(read_file("out/plots/use.dat"), "\n0 0.75\n");
    assert_contains(read_file("out/plots/use.dat"), "\n200 0.25\n");
    assert_contains(read_file("out/report.html"),
                    "<h1>On 4 GPUs that were 63% used, jobs waited 33s on average");
}

TEST(a_studys_plots_hold_its_points)
{
    write_file("s.yaml", THREE_JOBS);

    shell(0, "headroom plan s.yaml --vary cluster.n.nodes=1..6 --goal 'wait.max<1m'"
             " --set cluster.n.price_per_hour=1 --out out");

    expect_plots("cost.svg curve.svg use.svg\n");
    assert_contains(read_file("out/plots/curve.dat"), "\n2 100 100 100 0\n"
                                                      "3 0 0 0 0\n");
    assert_contains(read_file("out/plots/curve.gp"), "\ngoals[1] = 60\n");
    assert_contains(read_file("out/plots/curve.gp"), "\nchosen_x = 3\n");
    assert_contains(read_file("out/report.html"), "<dd>s.yaml, seed 1");
    assert_contains(read_file("out/scenario.yaml"), "nodes: 2");

    // A sweep into the same folder leaves none of the plan's plots behind.
    shell(0, "headroom sweep s.yaml --vary policy=fcfs,easy --vary cluster.n.nodes=2,3 --out out");

    expect_plots("curve-2.svg curve.svg heat.svg use.svg\n");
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
        // The page of the command before must not pass for this one's.
        shell(0, "rm -f out/report.html");
        struct said said = shell(0, "headroom %s --out out", COMMANDS[index]);

        assert_lacks(said.err, "gnuplot");
        assert_contains(read_file("out/report.html"), "</html>");
    }
}

// Names that would be code to gnuplot, a shell, printf, a browser or a spreadsheet. Any that is run
// as a command makes the file `made`.
static const char CODE_AS_NAMES[] =
    "cluster: {\"`touch made`%s\": {cpus: 2}}\n"
    "workload:\n"
    "  <b id=x>&#xZ;]]>: {count: 3, runtime: 5}\n"
    "  \"\\\"'; system('touch made') #\\nsystem 'touch made' `touch made`\":\n"
    "    {count: 3, runtime: 5}\n"
    "  =1+1: {count: 1, runtime: 5}\n";

TEST(names_stay_text_in_a_run)
{
    write_file("s.yaml", CODE_AS_NAMES);

    struct said said = shell(0, "headroom run s.yaml --out out");

    assert_lacks(said.err, "gnuplot");
    assert_string_equal(shell(0, "find . -name made").out, "");
    assert_lacks(read_file("out/report.html"), "<b id");
    assert_lacks(read_file("out/plots/waits.svg"), "<b id");
    assert_lacks(read_file("out/plots/waits.svg"), "&#xZ");
    assert_contains(read_file("out/jobs.csv"), ",'=1+1,");
}

TEST(keys_and_values_stay_text_in_a_sweep)
{
    write_file("s.yaml", CODE_AS_NAMES);

    struct said said = shell(0, "headroom sweep s.yaml --out out"
                                " --vary 'cluster.`touch made`%%s.cpus=1,2'"
                                " --vary 'cluster.`touch made`%%s.gpu_model==2,<b id=x>'");

    assert_lacks(said.err, "gnuplot");
    assert_string_equal(shell(0, "find . -name made").out, "");
    assert_lacks(read_file("out/report.html"), "<b id");
    assert_contains(read_file("out/sweep.csv"), ",'=2,");
}

TEST(without_gnuplot_the_rest_is_written)
{
    struct said said = shell(0, "PATH=/nowhere " PROGRAM " run burst --out out");

    assert_int_equal(occurrences(said.err, "\n"), 1);
    assert_contains(said.err, "`headroom report out`");
    assert_contains(read_file("out/report.html"), "Install gnuplot");

    // The command that it suggests makes the folder what it would have been.
    shell(0, "headroom report out");
    shell(0, "headroom run burst --out fresh");
    shell(0, "diff -r out fresh >&2");
}

TEST(report_spares_a_restyled_plot)
{
    shell(0, "headroom run burst --out out");
    shell(0, "echo '# mine' >> out/plots/use.gp");

    assert_contains(shell(2, "headroom report out").err, "out/plots/use.gp has been changed");

    // Without the plots there is nothing to spare.
    shell(0, "mkdir mailed && cp out/*.* mailed && rm mailed/report.html");
    shell(0, "headroom report mailed");
}

TEST(report_refuses_what_it_cannot_read)
{
    shell(0, "headroom run burst --out out");

    shell(0, "cp -r out cut && echo 1,2 >> cut/jobs.csv");
    assert_contains(shell(2, "headroom report cut").err, "cut/jobs.csv:402: ");

    shell(0, "cp -r out newer");
    write_file("newer/summary.json", "{\"format\": 2}\n");
    assert_contains(shell(2, "headroom report newer").err, "newer Headroom");

    assert_contains(shell(2, "headroom report nowhere").err, "no summary.json");
    assert_false(file_exists("nowhere"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_runs_plots_hold_its_schedule),
        SANDBOXED(a_studys_plots_hold_its_points),
        SANDBOXED(odd_results_get_a_report_too),
        SANDBOXED(names_stay_text_in_a_run),
        SANDBOXED(keys_and_values_stay_text_in_a_sweep),
        SANDBOXED(without_gnuplot_the_rest_is_written),
        SANDBOXED(report_spares_a_restyled_plot),
        SANDBOXED(report_refuses_what_it_cannot_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
