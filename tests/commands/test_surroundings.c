// Interruptions, closed pipes, locales, and inputs beyond the stated limits.
#include "tests/support/sandbox.h"

#include <signal.h>

#include "base/util/array.h"

// Interrupts a long command once the file `sign` exists, and returns its standard error. It sends
// SIGTERM, because a shell's background jobs ignore SIGINT.
static const char *interrupted(const char *command, const char *sign)
{
    return shell(128 + SIGTERM,
                 "headroom %s --replications 9999 --out out &\n"
                 "until [ -e %s ]; do\n"
                 "    kill -0 $! || { echo 'it ended before it made %s' >&2; exit 1; }\n"
                 "    sleep 0.02\n"
                 "done\n"
                 "kill $!\n"
                 "wait $!",
                 command, sign, sign)
        .err;
}

// What differs goes to standard error, which a failing test prints.
static void expect_same_files(const char *one, const char *other)
{
    shell(0, "diff -r %s %s >&2", one, other);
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
    shell(0, "headroom run burst --out out");
    shell(0, "cp -r out before");

    // The limit on a file's size lets the plots through, but not the page that holds them all.
    assert_contains(shell(3, "ulimit -f 180; headroom report out").err, "report.html");
    expect_same_files("out", "before");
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

// Builds a German locale in the test's folder, and returns the settings that put a command in it,
// and in a time zone with summer time.
static const char *german_surroundings(void)
{
    shell(0, "mkdir locales && localedef -i de_DE -f UTF-8 locales/de_DE.UTF-8");

    // Under LOCPATH, glibc itself leaks its list of folders, so leaks are not looked for.
    const char *settings = "ASAN_OPTIONS=detect_leaks=0 LOCPATH=$PWD/locales LC_ALL=de_DE.UTF-8 "
                           "TZ=CET-1CEST,M3.5.0,M10.5.0/3";

    // A locale or a zone that cannot be loaded is silently ignored, and would prove nothing.
    assert_string_equal(shell(0, "env %s printf %%.1f 1", settings).out, "1,0");
    assert_string_equal(shell(0, "env %s date -d '2026-03-29 03:30' +%%z", settings).out,
                        "+0200\n");
    return settings;
}

TEST(the_locale_and_the_time_zone_change_nothing)
{
    // German clocks skip an hour between these two submits.
    write_file("jobs.csv", "id,submit,runtime\n"
                           "İ,2026-03-29 01:30,1.5\n"
                           "b,2026-03-29 03:30,1200.25\n");
    const char *run = "headroom run jobs.csv --cluster '{n: {cpus: 1}}' --json";
    struct said plain = shell(0, "LC_ALL=C TZ=UTC %s --out plain", run);
    struct said german = shell(0, "%s %s --out german", german_surroundings(), run);

    assert_string_equal(german.out, plain.out);
    assert_string_equal(german.err, plain.err);
    expect_same_files("plain", "german");
    assert_contains(read_file("german/jobs.csv"), "\nb,trace,trace,7200,");
}

TEST(a_file_name_that_is_not_utf8_gives_a_scenario_that_can_be_run_again)
{
    write_file("caf\xe9.yaml", "cluster: {n: {cpus: 1}}\nworkload: {w: {count: 1, runtime: 1}}\n");
    shell(0, "headroom run caf*.yaml --no-report --out out");
    assert_contains(read_file("out/scenario.yaml"), "# From caf?.yaml\n");
    shell(0, "headroom run out/scenario.yaml");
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
}

TEST(yaml_aliases_cannot_expand_without_limit)
{
    const char *aliases = "a0: &a0 [x, x]\n";
    for (int level = 1; level < 40; level++)
        aliases =
            text_of("%sa%d: &a%d [*a%d, *a%d]\n", aliases, level, level, level - 1, level - 1);
    write_file("aliases.yaml", aliases);
    assert_contains(shell(2, "headroom run aliases.yaml").err, "two million");
}

TEST(a_compressed_file_cannot_expand_without_limit)
{
    shell(0, "yes 1 | head -c 10000000 | gzip >part");
    shell(0, "for copy in $(seq 99); do cat part; done >jobs.csv.gz");
    assert_contains(shell(2, "headroom show jobs.csv.gz").err, "200 times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(an_interruption_leaves_nothing_half_written),
        SANDBOXED(a_closed_pipe_is_told),
        SANDBOXED(a_folder_that_cannot_be_written_is_told_before_the_run),
        SANDBOXED(the_locale_and_the_time_zone_change_nothing),
        SANDBOXED(beyond_a_limit_the_refusal_names_it),
        SANDBOXED(yaml_aliases_cannot_expand_without_limit),
        SANDBOXED(a_compressed_file_cannot_expand_without_limit),
        SANDBOXED(a_file_name_that_is_not_utf8_gives_a_scenario_that_can_be_run_again),
        SANDBOXED(a_report_that_fails_leaves_the_last_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
