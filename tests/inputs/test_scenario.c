// Scenario files and options: overrides, and what is said of mistakes.
#include "tests/support/sandbox.h"

#include <string.h>

#include "base/util/array.h"

static const char GOOD[] = "cluster:\n"
                           "  a.1:\n"
                           "    nodes: 2\n"
                           "    cpus: 4\n"
                           "policy: fcfs\n"
                           "workload:\n"
                           "  w:\n"
                           "    count: 5\n"
                           "    runtime: 10m\n"
                           "  mine: {jobs: [{runtime: 1}, {runtime: 2}]}\n";

TEST(mistakes_in_a_file_name_the_line_and_the_remedy)
{
    const struct {
        const char *good_text;
        const char *mistake;
        const char *message;
    } cases[] = {
        {"nodes", "ndoes", "s.yaml:3: unknown pool key 'ndoes'; did you mean 'nodes'?"},
        {"policy", "polcy", "s.yaml:5: unknown scenario key 'polcy'; did you mean 'policy'?"},
        {"fcfs", "{placement: bestfit}",
         "s.yaml:5: unknown placement 'bestfit'; did you mean 'best-fit'?"},
        {"    cpus: 4\n", "", "s.yaml:2: pool 'a.1' needs `cpus`"},
        {"cpus: 4", "cpus: 4\n    cpus: 5", "s.yaml:5: "},
        {"cpus: 4", "cpus: 4\n    memory: 64", "s.yaml:5: memory: "},
        {"nodes: 2", "nodes: 2000000", "s.yaml:2: a cluster may have at most 1,000,000 nodes"},
        {"count: 5", "count: 1e9", "s.yaml:8: a run may have at most"},
        {"count: 5", "count: 5\n    arrivals: {burst: {size: 2}}", "s.yaml:9: there are more jobs"},
        {"count: 5", "trace: gone.csv", "s.yaml:8: cannot open gone.csv"},
        {"10m", "{lognormal: {median: 1m}}", "sigma"},
        {"10m", "{uniform: {min: 2, max: 1}}", "s.yaml:9: "},
        {"10m", "[10m", "s.yaml:"},
        {"  w:\n    count: 5\n  ", "  count: 5\n", "s.yaml:7: `count` belongs to a stream"},
        {"policy: fcfs", "version: 2", "s.yaml:5: this scenario has version 2"},
        {"policy: fcfs", "seed: -1", "s.yaml:5: seed"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        write_file("s.yaml", replaced(GOOD, cases[index].good_text, cases[index].mistake));
        assert_contains(shell(2, "headroom run s.yaml").err, cases[index].message);
    }
}

TEST(mistakes_on_the_command_line_name_the_option)
{
    const struct {
        const char *arguments;
        const char *message;
    } cases[] = {
        {"rnu s.yaml", "did you mean 'run'?"},
        {"run", "needs SCENARIO"},
        {"run brust", "did you mean 'burst'?"},
        {"run s.yaml extra", "'extra' is one argument too many"},
        {"run s.yaml --jsno", "did you mean --json?"},
        {"show s.yaml --audit", "`show` has no option --audit"},
        {"run s.yaml --out --json", "--out needs a value"},
        {"run s.yaml --until soon", "--until: "},
        {"run s.yaml --until 1h --warmup 1h", "--warmup: "},
        {"run s.yaml --threads 0", "--threads: "},
        {"run s.yaml --set seed", "KEY=VALUE"},
        {"run s.yaml --set cluster.b.nodes=3", "did you mean the pool a.1?"},
        {"run s.yaml --set workload.w.runtime.mean=3", "single value"},
        {"run s.yaml --set workload.mine.jobs.2.runtime=3", "a list of 2"},
        {"run s.yaml --cluster null", "no cluster"},
        {"run s.yaml --goal wait.p95", "in quotes"},
        {"run s.yaml --goal 'wiat.p95<1h'", "did you mean 'wait'?"},
        {"run s.yaml --goal 'streams.w.wait<1h'", "mean, p50, p95, p99 or max"},
        {"run s.yaml --goal 'utilization.gpu>80'", "80%"},
    };
    write_file("s.yaml", GOOD);
    for (size_t index = 0; index < LENGTH(cases); index++)
        assert_contains(shell(2, "headroom %s", cases[index].arguments).err, cases[index].message);
}

TEST(overrides_apply_in_order)
{
    write_file("s.yaml", GOOD);
    const char *overrides = "--set=cluster.a.1.nodes=9 --set cluster.a.1.nodes=3 "
                            "--set policy.placement=spread "
                            "--set workload.w=null --set workload.mine.jobs.1.runtime=1h";

    json_t *run = parsed(shell(0, "headroom run s.yaml --json %s", overrides).out);

    assert_near(json_number_at(run, "cluster.nodes"), 3, 0);
    assert_near(json_number_at(run, "jobs.submitted"), 2, 0);
    assert_near(json_number_at(run, "makespan"), 3600, 0);
    assert_string_equal(json_string_value(json_find(run, "policy.backfill")), "none");
    assert_string_equal(json_string_value(json_find(run, "policy.placement")), "spread");
}

TEST(an_override_leaves_an_alias_alone)
{
    write_file("s.yaml", "cluster: {a: &like {cpus: 4}, b: *like, c: {<<: *like, nodes: 10}}\n");
    json_t *shown = parsed(shell(0, "headroom show s.yaml --json --set cluster.a.cpus=100").out);
    assert_near(json_number_at(shown, "cluster.cpus"), 100 + 4 + 10 * 4, 0);
}

TEST(paths_are_relative_to_where_they_are_written)
{
    shell(0, "mkdir site");
    write_file("site/jobs.csv", "runtime\n5\n");
    write_file("jobs #2.csv", "runtime\n7\n");
    write_file("site/s.yaml", "cluster: {a: {cpus: 1}}\n"
                              "workload: jobs.csv\n");

    // A goal shows which of the two traces was read.
    shell(0, "headroom run site/s.yaml --out out --no-report --goal 'makespan<=5'");
    shell(0, "cd out; headroom run scenario.yaml --goal 'makespan<=5'");
    shell(0, "headroom run site/s.yaml --workload 'jobs #2.csv' --goal 'makespan>=7'");
}

TEST(the_saved_scenario_has_every_key_and_repeats_the_run)
{
    shell(0, "mkdir lab");
    write_file("lab/slurm.conf", "ClusterName=lab\nNodeName=n1 CPUs=4\n");
    write_file("s.yaml", text_of("%sseed: 7\n"
                                 "replications: 2\n"
                                 "start: 2026-03-01\n"
                                 "until: 2026-03-02\n"
                                 "warmup: 1\n"
                                 "site: lab\n"
                                 "autoscale: none\n"
                                 "licences: {matlab: 1}\n"
                                 "reservations: {r: {at: 1h, for: 1h, nodes: all}}\n"
                                 "node_events: [{node: a.1-0, at: 2h}]\n"
                                 "title: Which nodes?\n"
                                 "currency: EUR\n"
                                 "growth: 30%%/y\n"
                                 "options: {one more: {cluster.b: {cpus: 4}}}\n"
                                 "head: {submit_time: 1}\n",
                                 GOOD));

    const char *first = shell(0, "headroom run s.yaml --json --out out --no-report").out;
    const char *again = shell(0, "headroom run out/scenario.yaml --json").out;
    assert_near(json_number_at(parsed(again), "makespan"),
                json_number_at(parsed(first), "makespan"), 0);

    // The keys are taken from the program's own list, so a new one must be added above.
    const char *saved = text_of("\n%s", read_file("out/scenario.yaml"));
    const char *list = strstr(shell(2, "headroom run s.yaml --set zzzzz=1").err, "; use ");
    assert_non_null(list);
    list = replaced(list + strlen("; use "), " or ", ", ");
    size_t count = 0;
    while (*list) {
        int length = (int)strcspn(list, ",\n");
        assert_contains(saved, text_of("\n%.*s:", length, list));
        list += length;
        list += strspn(list, ", \n");
        count++;
    }
    assert_true(count >= 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(mistakes_in_a_file_name_the_line_and_the_remedy),
        SANDBOXED(mistakes_on_the_command_line_name_the_option),
        SANDBOXED(overrides_apply_in_order),
        SANDBOXED(an_override_leaves_an_alias_alone),
        SANDBOXED(paths_are_relative_to_where_they_are_written),
        SANDBOXED(the_saved_scenario_has_every_key_and_repeats_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
