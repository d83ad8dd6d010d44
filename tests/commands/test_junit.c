// --junit, for each command that has goals.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

static void expect_counts(const char *path, const char *counts)
{
    assert_contains(read_file(path), text_of("<testsuites name=\"headroom\" %s>", counts));
}

TEST(each_goal_of_a_run_is_a_test)
{
    shell(1, "headroom run burst --goal 'wait.p95<1s' --goal 'cost>0' --audit --junit j.xml");

    const char *report = read_file("j.xml");
    expect_counts("j.xml", "tests=\"3\" failures=\"1\" errors=\"0\" skipped=\"0\"");
    assert_contains(report,
                    "name=\"wait.p95&#60;1s\">\n      <failure message=\"wait.p95&#60;1s: it is");
    assert_contains(report, "name=\"audit\">\n      <system-out>");
}

TEST(a_command_without_goals_has_its_answer_as_a_test)
{
    shell(0, "headroom run burst --out out --no-report --junit out/j.xml");

    expect_counts("out/j.xml", "tests=\"1\" failures=\"0\" errors=\"0\" skipped=\"0\"");
    shell(0, "headroom run burst --out out --no-report --junit out/j.xml");
}

TEST(the_failures_of_a_study_agree_with_its_exit_status)
{
    const char *study =
        "burst --vary cluster.a100.nodes=1,64 --replications 1 --junit j.xml --goal";

    shell(0, "headroom sweep %s 'wait.p95<1h'", study);
    expect_counts("j.xml", "tests=\"2\" failures=\"0\" errors=\"0\" skipped=\"1\"");
    assert_contains(read_file("j.xml"), "classname=\"64 a100 nodes\"");

    shell(1, "headroom sweep %s 'cost<0'", study);
    expect_counts("j.xml", "tests=\"2\" failures=\"2\" errors=\"0\" skipped=\"0\"");

    shell(0, "headroom plan %s 'wait.p95<1h'", study);
    expect_counts("j.xml", "tests=\"1\" failures=\"0\" errors=\"0\" skipped=\"0\"");

    shell(1, "headroom plan %s 'cost<0'", study);
    assert_contains(read_file("j.xml"), "<failure");
}

TEST(options_that_meet_the_goals_but_not_the_budget_fail)
{
    write_file("s.yaml", "cluster: {n: {nodes: 1, cpus: 1, purchase_price: 100}}\n"
                         "workload: {w: {count: 2, runtime: 1h}}\n"
                         "options: {two: {cluster.n.nodes: 2}}\n");

    shell(0, "headroom compare s.yaml --goal 'wait.max<1m' --junit j.xml");
    expect_counts("j.xml", "tests=\"2\" failures=\"0\" errors=\"0\" skipped=\"1\"");

    shell(1, "headroom compare s.yaml --goal 'wait.max<1d' --goal 'cluster.nodes>1' --budget 1 "
             "--junit j.xml");
    assert_contains(read_file("j.xml"), "<failure");
}

TEST(the_faults_of_a_stress_test_fail)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_FAILS});

    stress(1, "%s --target %s --goal 'jobs.submitted>9' --junit j.xml", brief_load(10), url);

    const char *report = read_file("j.xml");
    assert_contains(report, "failures=\"1\"");
    assert_contains(report, "the number of jobs that failed without reason is 2");
}

TEST(users_text_stays_text)
{
    shell(0, "headroom run burst --out a --no-report && cp -r a \"$(printf "
             "'b]]><&\\042\\001\\377\\357\\277\\277\\nz')\"");

    shell(0, "headroom compare a b* --junit j.xml");

    assert_contains(read_file("j.xml"), "classname=\"b]]&#62;&#60;&#38;&#34;"
                                        "??"
                                        "?&#10;z\"");
}

TEST(a_command_that_fails_leaves_no_earlier_report)
{
    shell(0, "headroom run burst --junit j.xml");

    shell(2, "headroom run missing.yaml --junit j.xml");

    assert_false(file_exists("j.xml"));
}

TEST(a_file_that_cannot_or_must_not_be_written_is_refused)
{
    write_file("mine.yaml", "cluster: {n: {cpus: 1}}\nworkload: {w: {count: 1, runtime: 1}}\n");

    assert_contains(shell(2, "headroom run burst --junit none/j.xml").err, "cannot write");
    assert_contains(shell(2, "headroom run burst --junit .").err, "cannot write");
    assert_contains(shell(2, "headroom run mine.yaml --junit mine.yaml").err, "is not XML");
    assert_contains(read_file("mine.yaml"), "cluster");
    assert_contains(shell(3, "headroom run burst --junit /dev/full").err, "No space");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(each_goal_of_a_run_is_a_test),
        SANDBOXED(a_command_without_goals_has_its_answer_as_a_test),
        SANDBOXED(the_failures_of_a_study_agree_with_its_exit_status),
        SANDBOXED(options_that_meet_the_goals_but_not_the_budget_fail),
        FAKED(the_faults_of_a_stress_test_fail),
        SANDBOXED(users_text_stays_text),
        SANDBOXED(a_command_that_fails_leaves_no_earlier_report),
        SANDBOXED(a_file_that_cannot_or_must_not_be_written_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
