// Interruptions, closed pipes, locales, and inputs beyond the stated limits.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

// Interrupts a long command once `sign` exists. A shell's background jobs ignore SIGINT.
static const char *interrupted(const char *command, const char *sign)
{
    return shell(128 + 15,
                 "headroom %s --replications 9999 --out out & "
                 "while [ ! -e %s ] && kill -0 $!; do sleep 0.02; done; kill $!; wait $!",
                 command, sign)
        .err;
}

TEST(an_interruption_leaves_nothing_half_written)
{
    assert_contains(interrupted("run capacity", "out"), "Interrupted");
    assert_false(file_exists("out"));
    assert_contains(interrupted("sweep capacity --vary policy=easy,fcfs", "out/.headroom-work/*"),
                    "goes on from the finished runs");
    assert_false(file_exists("out/summary.json"));
}

TEST(a_report_that_fails_leaves_the_last_one)
{
    shell(0, "headroom run burst --out out && cp -r out before");
    assert_contains(shell(3, "ulimit -f 180; headroom report out").err, "report.html");
    shell(0, "diff -r out before");
}

TEST(a_closed_pipe_is_told)
{
    // The reader is gone before the program starts.
    assert_contains(
        shell(3, "mkfifo pipe; true <pipe & exec 4>pipe; wait; headroom run burst >&4").err,
        "Broken pipe");
}

TEST(a_folder_that_cannot_be_written_is_told_before_the_run)
{
    assert_contains(shell(3, "headroom run capacity --replications 9999 --out /proc/headroom").err,
                    "cannot write in /proc/headroom");
}

TEST(the_locale_and_the_time_zone_change_nothing)
{
    write_file("jobs.csv",
               "id,submit,runtime\nİ,2026-03-29 01:30,1.5\nb,2026-03-29 03:30,1200.25\n");
    const char *run = "headroom run jobs.csv --cluster '{n: {cpus: 1}}' --json --out";
    shell(0,
          "LC_ALL=C TZ=UTC %s a >a.json && LC_ALL=C.UTF-8 LANG=de_DE.UTF-8 "
          "TZ=CET-1CEST,M3.5.0,M10.5.0/3 %s b >b.json && "
          "diff -r a b && cmp a.json b.json && grep -q ^b,trace,trace,7200, a/jobs.csv",
          run, run);
}

TEST(beyond_a_limit_the_refusal_names_it)
{
    const char *const cases[][2] = {
        {"cluster.a100.nodes=2000000", "1,000,000 nodes"},
        {"cluster.a100.gpus=5000", "4,096 GPUs"},
        {"workload={w: {count: 60000000, runtime: 1}}", "50,000,000 jobs"},
        {"workload={v: {count: 3e7, runtime: 1}, w: {count: 3e7, runtime: 1}}", "50,000,000 jobs"},
        {"workload={w: {for: 1000d, arrivals: {poisson: 9/s}, runtime: 1}}", "50,000,000 jobs"},
        {"workload={w: {count: 1, runtime: 1e300s}}", "1,000 years"},
        {"cluster=[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "32 deep"}};
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_contains(shell(2, "headroom run burst --set '%s'", cases[index][0]).err,
                        cases[index][1]);
    const char *aliases = "a0: &a0 [x, x]\n";
    for (int level = 1; level < 40; level++)
        aliases =
            text_of("%sa%d: &a%d [*a%d, *a%d]\n", aliases, level, level, level - 1, level - 1);
    write_file("aliases.yaml", aliases);
    assert_contains(shell(2, "headroom run aliases.yaml").err, "two million");
    assert_contains(shell(2, "yes 1 | head -c 10000000 | gzip >part; for i in $(seq 99); do cat "
                             "part; done >jobs.csv.gz; "
                             "headroom show jobs.csv.gz")
                        .err,
                    "200 times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_interruption_leaves_nothing_half_written),
        SANDBOXED(a_closed_pipe_is_told),
        SANDBOXED(a_folder_that_cannot_be_written_is_told_before_the_run),
        SANDBOXED(the_locale_and_the_time_zone_change_nothing),
        SANDBOXED(beyond_a_limit_the_refusal_names_it),
        SANDBOXED(a_report_that_fails_leaves_the_last_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
