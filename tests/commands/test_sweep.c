// Replications, `sweep`, its shards, and going on after an interruption.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define SWEEP                                                                                      \
    "headroom sweep burst --vary cluster.a100.nodes=2..4 --vary policy=fcfs,easy --replications "  \
    "3 --no-report "

static json_t *point_of(const json_t *summary, size_t index)
{
    return json_array_get(json_object_get(summary, "points"), index);
}

// The column of a sweep.csv whose cells hold no commas.
static const char *column(const char *path, const char *title)
{
    return shell(0,
                 "awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == \"%s\") c = i; next } { "
                 "print $c }' %s",
                 title, path)
        .out;
}

TEST(intervals_cover_the_truth_as_often_as_they_claim)
{
    write_file("s.yaml", "{cluster: {n: {cpus: 1}}, workload: {w: {count: 1, runtime: {uniform: "
                         "{min: 0, max: 100}}}}}");
    json_t *sweep =
        parsed(shell(0, "headroom sweep s.yaml --vary seed=1..600 --replications 8 --json").out);
    int covered = 0;
    for (size_t index = 0; index < 600; index++) {
        const json_t *interval = json_find(point_of(sweep, index), "ci95.makespan");
        covered += json_number_value(json_array_get(interval, 0)) < 50 &&
                   json_number_value(json_array_get(interval, 1)) > 50;
    }
    assert_in_range(covered, 555, 582);
}

TEST(a_point_is_the_same_as_its_run)
{
    json_t *point = point_of(parsed(shell(0, SWEEP "--json").out), 2);
    assert_true(json_equal(json_object_get(point, "set"),
                           parsed("{\"cluster.a100.nodes\": 3, \"policy\": \"fcfs\"}")));
    json_object_del(point, "set");
    json_object_del(point, "loses_work");
    assert_true(json_equal(point, parsed(shell(0, "headroom run burst --set cluster.a100.nodes=3 "
                                                  "--policy fcfs --replications 3 --json")
                                             .out)));
}

TEST(differences_are_paired)
{
    json_t *sweep = parsed(shell(0, SWEEP "--json --out out").out);
    char *text = (char *)column("out/sweep.csv", "wait.mean");
    double waits[6];
    for (size_t run = 0; run < LENGTH(waits); run++)
        waits[run] = strtod(text, &text);
    double mean = (waits[3] + waits[4] + waits[5] - waits[0] - waits[1] - waits[2]) / 3;
    double squares = 0;
    for (size_t run = 0; run < 3; run++)
        squares += pow(waits[3 + run] - waits[run] - mean, 2);
    const json_t *change =
        json_object_get(json_find(point_of(sweep, 1), "versus.differences"), "wait.mean");
    assert_near(json_figure(change, "mean"), mean, 1e-6);
    assert_near(json_number_value(json_array_get(json_object_get(change, "ci95"), 1)),
                mean + 4.302653 * sqrt(squares / 2 / 3), 1e-2);
}

TEST(varying_a_key_keeps_what_is_set_under_it)
{
    const char *const FORMS[] = {"--vary policy.placement=spread --vary policy=fcfs",
                                 "--set policy.placement=spread --vary policy=fcfs"};
    for (size_t index = 0; index < LENGTH(FORMS); index++) {
        json_t *point =
            point_of(parsed(shell(0, "headroom sweep burst --json %s", FORMS[index]).out), 0);
        assert_string_equal(json_text(point, "policy.placement"), "spread");
        assert_string_equal(json_text(point, "policy.backfill"), "none");
    }
    assert_contains(shell(0, "headroom run burst --set policy.order=sjf --policy fcfs").err,
                    "replaces what");
}

TEST(noise_is_called_noise)
{
    const char *said = shell(0, "headroom sweep fragmentation --vary "
                                "policy.placement=best-fit,first-fit --replications 3")
                           .out;
    assert_contains(said, "within noise");
    assert_contains(said, "the differences are within the noise");
    assert_contains(shell(0, "headroom sweep burst --vary policy=fcfs,easy").out,
                    "cannot tell a change from noise");
}

TEST(values_come_as_lists_and_ranges)
{
    const char *const CASES[][3] = {
        {"cluster.a100.nodes", "4..11:3", "4\n7\n10\n"},
        {"workload.search.compress", "0.1..0.3:0.1", "0.1\n0.2\n0.3\n"},
        {"cluster.a100.memory", "128GiB..256GiB:128GiB", "128GiB\n256GiB\n"},
        {"workload.search.limit", "exact, {factor: 2},null", "exact\n{factor: 2}\nnull\n"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        shell(0, "headroom sweep burst --vary '%s=%s' --out out --no-report", CASES[index][0],
              CASES[index][1]);
        assert_string_equal(column("out/sweep.csv", CASES[index][0]), CASES[index][2]);
    }
    assert_contains(
        shell(0, "headroom sweep burst --vary 'policy={order: sjf, backfill: none},easy'").out,
        "\neasy ");
}

TEST(mistakes_are_found_before_any_run)
{
    const char *const CASES[][2] = {
        {"", "nothing is varied"},
        {"--vary seed", "KEY=VALUES"},
        {"--vary seed=9..1", "must rise"},
        {"--vary seed=1,,2", "missing"},
        {"--vary seed=1,1", "twice"},
        {"--vary seed=1 --vary seed=2", "twice"},
        {"--vary until=30m..2h", "same unit"},
        {"--vary workload.search.compress=0.5..2", "give a step"},
        {"--vary policy=easy,esay", "--vary policy: unknown policy 'esay'"},
        {"--vary replications=1,2", "--replications"},
        {"--vary seed=1..1000000", "over the limit"},
        {"--vary seed=1 --shard 2/2", "I from 0"},
        {"--vary seed=1 --slurm=--time=1", "needs --out"},
    };
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(shell(2, "headroom sweep burst %s", CASES[index][0]).err, CASES[index][1]);
    assert_contains(
        shell(0, "headroom sweep burst --vary cluster.a100.gpus=4,8 --goal 'wait.max<1d'").out,
        "that rejects no job is a100 gpus 8");
    assert_contains(shell(0, "headroom sweep burst --vary seed=1,2 --warmup 1d").out,
                    "No wait was measured");
    shell(1, "headroom sweep burst --vary seed=1,2 --goal 'wait.max<1'");
}

// A pipe can be read only once.
TEST(a_trace_is_read_once)
{
    write_file("jobs.csv", "submit,runtime\n0,100\n60,100\n");
    shell(0, "cat jobs.csv | headroom sweep /dev/stdin --cluster '{n: {cpus: 1}}' --threads 4 "
             "--vary workload.trace.compress=1..3 --out out --no-report");
    assert_string_equal(column("out/sweep.csv", "wait.max"), "40\n70\n80\n");
}

TEST(threads_and_shards_change_nothing)
{
    shell(0, SWEEP "--goal 'wait.mean<2h' --threads 1 --out one && " SWEEP
                   "--goal 'wait.mean<2h' --threads 5 --out five && diff -r one five");
    shell(0, "for i in 0 1 2 3; do " SWEEP
             "--goal 'wait.mean<2h' --shard $i/4 --out part$i || exit; done");
    shell(0, "headroom merge part3 part1 part0 part2 --out whole --no-report && diff -r one whole");
}

TEST(merge_refuses_what_is_not_one_whole_sweep)
{
    write_file("jobs.csv", "runtime\n100\n");
    shell(0, "s() { out=$1; shift; headroom sweep burst --workload jobs.csv --vary seed=1..4 "
             "--no-report --out $out \"$@\"; };"
             "s a --shard 0/2 && s b --shard 1/2 && s thirds --shard 1/3 && s other --shard 1/2 "
             "--policy fcfs && s whole &&"
             "echo 5 >> jobs.csv && s edited --shard 1/2 && cp -r b cut && head -n 2 b/shard.jsonl "
             "> cut/shard.jsonl");
    const char *const CASES[][2] = {{"a", "missing shards: 1/2"},
                                    {"a b b", "both shard 1/2"},
                                    {"a thirds", "one of 3"},
                                    {"a other", "different sweeps"},
                                    {"a edited", "different sweeps"},
                                    {"a whole", "not a finished shard"},
                                    {"a cut", "cut short"}};
    for (size_t index = 0; index < LENGTH(CASES); index++)
        assert_contains(shell(2, "headroom merge %s --out merged", CASES[index][0]).err,
                        CASES[index][1]);
    assert_contains(shell(2, "sed '2s/:100,/:101,/' b/shard.jsonl > cut/shard.jsonl; headroom "
                             "merge a cut --out merged")
                        .err,
                    "damaged");
    assert_false(file_exists("merged"));
    assert_contains(shell(2, "headroom merge a b --out b").err, "one of the shards");
}

// A limit on the size of files stops it in the middle of a line of its journal.
TEST(an_interrupted_sweep_goes_on)
{
    shell(0, SWEEP "--out whole");
    shell(0, "ulimit -f 30; ! " SWEEP "--out out");
    assert_false(file_exists("out/summary.json"));
    shell(0, "cp -r out other");
    assert_contains(shell(0, SWEEP "--out out && diff -r out whole").err, "Went on from");
    assert_lacks(shell(0, SWEEP "--seed 2 --out other").err, "Went on from");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(intervals_cover_the_truth_as_often_as_they_claim),
        SANDBOXED(a_point_is_the_same_as_its_run),
        SANDBOXED(differences_are_paired),
        SANDBOXED(varying_a_key_keeps_what_is_set_under_it),
        SANDBOXED(noise_is_called_noise),
        SANDBOXED(values_come_as_lists_and_ranges),
        SANDBOXED(mistakes_are_found_before_any_run),
        SANDBOXED(a_trace_is_read_once),
        SANDBOXED(threads_and_shards_change_nothing),
        SANDBOXED(merge_refuses_what_is_not_one_whole_sweep),
        SANDBOXED(an_interrupted_sweep_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
