// Replications, `sweep`, its shards, and going on after an interruption.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

// Six points of three replications each. The policy varies fastest.
#define SWEEP                                                                                      \
    "headroom sweep burst --vary cluster.a100.nodes=2..4 --vary policy=fcfs,easy "                 \
    "--replications 3 --no-report "

static json_t *point_of(const json_t *summary, size_t index)
{
    return json_array_get(json_object_get(summary, "points"), index);
}

static double number_at(const json_t *array, size_t index)
{
    return json_number_value(json_array_get(array, index));
}

// A column of out/sweep.csv, one cell to a line. No cell may hold a comma.
static const char *column(const char *title)
{
    const char *program = "NR == 1 { for (i = 1; i <= NF; i++) if ($i == title) column = i }\n"
                          "NR > 1 { print $column }\n";
    return shell(0, "awk -F, -v title='%s' '%s' out/sweep.csv", title, program).out;
}

static void expect_same_folders(const char *one, const char *other)
{
    shell(0, "diff -r %s %s >&2", one, other);
}

TEST(intervals_cover_the_truth_as_often_as_they_claim)
{
    const double true_mean = 50;
    write_file("s.yaml", "cluster: {n: {cpus: 1}}\n"
                         "workload: {w: {count: 1, runtime: {uniform: {min: 0, max: 100}}}}\n");

    struct said said = shell(0, "headroom sweep s.yaml --vary seed=1..600 --replications 8 --json");

    json_t *sweep = parsed(said.out);
    int covered = 0;
    for (size_t index = 0; index < 600; index++) {
        const json_t *interval = json_find(point_of(sweep, index), "ci95.makespan");
        if (number_at(interval, 0) < true_mean && true_mean < number_at(interval, 1))
            covered++;
    }
    // 95% of 600 is 570, with a standard deviation of about 5.
    assert_in_range(covered, 555, 582);
}

TEST(a_point_is_the_same_as_its_run)
{
    json_t *sweep = parsed(shell(0, SWEEP "--json").out);
    struct said run = shell(0, "headroom run burst --set cluster.a100.nodes=3 --policy fcfs"
                               " --replications 3 --json");

    json_t *point = point_of(sweep, 2);
    json_t *settings = parsed("{\"cluster.a100.nodes\": 3, \"policy\": \"fcfs\"}");
    assert_true(json_equal(json_object_get(point, "set"), settings));

    // Only a point has these members.
    json_object_del(point, "set");
    json_object_del(point, "loses_work");
    json_object_del(point, "cost_per_year");
    json_object_del(json_object_get(point, "ci95"), "cost_per_year");
    assert_true(json_equal(point, parsed(run.out)));
}

TEST(differences_are_paired)
{
    enum { RUNS = 3 };
    const double t_with_2_degrees = 4.302653;
    json_t *sweep = parsed(shell(0, SWEEP "--json --out out").out);

    // The file has a row for each replication, and begins with those of the first two points.
    char *cells = (char *)column("wait.mean");
    double waits[2 * RUNS];
    for (size_t row = 0; row < LENGTH(waits); row++)
        waits[row] = strtod(cells, &cells);

    double mean = 0;
    for (size_t run = 0; run < RUNS; run++)
        mean += (waits[RUNS + run] - waits[run]) / RUNS;
    double variance = 0;
    for (size_t run = 0; run < RUNS; run++)
        variance += pow(waits[RUNS + run] - waits[run] - mean, 2) / (RUNS - 1);
    double upper_bound = mean + t_with_2_degrees * sqrt(variance / RUNS);

    const json_t *differences = json_find(point_of(sweep, 1), "versus.differences");
    const json_t *change = json_object_get(differences, "wait.mean");
    assert_near(json_number_at(change, "mean"), mean, 1e-6);
    assert_near(number_at(json_object_get(change, "ci95"), 1), upper_bound, 1e-2);
}

TEST(varying_a_key_keeps_what_is_set_under_it)
{
    const char *const FORMS[] = {
        "--vary policy.placement=spread --vary policy=fcfs",
        "--set policy.placement=spread --vary policy=fcfs",
    };

    for (size_t index = 0; index < LENGTH(FORMS); index++) {
        json_t *sweep = parsed(shell(0, "headroom sweep burst --json %s", FORMS[index]).out);

        assert_string_equal(json_text(point_of(sweep, 0), "policy.placement"), "spread");
        assert_string_equal(json_text(point_of(sweep, 0), "policy.backfill"), "none");
    }
}

TEST(setting_a_key_warns_that_it_replaces_what_is_set_under_it)
{
    struct said said = shell(0, "headroom run burst --set policy.order=sjf --policy fcfs");

    assert_contains(said.err, "replaces what");
}

TEST(noise_is_called_noise)
{
    struct said said = shell(0, "headroom sweep fragmentation --replications 3"
                                " --vary policy.placement=best-fit,first-fit");

    assert_contains(said.out, "within noise");
    assert_contains(said.out, "the differences are within the noise");
}

TEST(one_replication_cannot_tell_a_change_from_noise)
{
    struct said said = shell(0, "headroom sweep burst --vary policy=fcfs,easy");

    assert_contains(said.out, "cannot tell a change from noise");
}

static void expect_values(const char *key, const char *values, const char *wanted)
{
    shell(0, "headroom sweep burst --vary '%s=%s' --out out --no-report", key, values);
    assert_string_equal(column(key), wanted);
}

TEST(values_come_as_lists_and_ranges)
{
    expect_values("cluster.a100.nodes", "4..11:3", "4\n7\n10\n");
    expect_values("workload.search.compress", "0.1..0.3:0.1", "0.1\n0.2\n0.3\n");
    expect_values("cluster.a100.memory", "128GiB..256GiB:128GiB", "128GiB\n256GiB\n");
    expect_values("workload.search.limit", "exact, {factor: 2},null", "exact\n{factor: 2}\nnull\n");
}

TEST(a_comma_within_braces_does_not_end_a_value)
{
    struct said said =
        shell(0, "headroom sweep burst --vary 'policy={order: sjf, backfill: none},easy'");

    assert_contains(said.out, "\neasy ");
}

static void expect_mistake(const char *options, const char *message)
{
    struct said said = shell(2, "headroom sweep burst %s", options);
    assert_contains(said.err, message);
}

TEST(mistakes_are_found_before_any_run)
{
    expect_mistake("", "nothing is varied");
    expect_mistake("--vary seed", "KEY=VALUES");
    expect_mistake("--vary seed=9..1", "must rise");
    expect_mistake("--vary seed=1,,2", "missing");
    expect_mistake("--vary seed=1,1", "twice");
    expect_mistake("--vary seed=1 --vary seed=2", "twice");
    expect_mistake("--vary cluster.a100.memory=512GiB..2TiB", "same unit");
    expect_mistake("--vary workload.search.compress=0.5..2", "give a step");
    expect_mistake("--vary policy=easy,esay", "--vary policy: unknown policy 'esay'");
    expect_mistake("--vary replications=1,2", "--replications");
    expect_mistake("--vary seed=1..1000000", "over the limit");
    expect_mistake("--vary seed=1 --shard 2/2", "I from 0");
    expect_mistake("--vary seed=1 --slurm=--time=1", "needs --out");
}

TEST(the_point_that_is_named_rejects_no_job)
{
    struct said said =
        shell(0, "headroom sweep burst --vary cluster.a100.gpus=4,8 --goal 'wait.max<1d'");

    assert_contains(said.out, "that rejects no job is a100 gpus 8");
}

TEST(a_sweep_says_when_the_warmup_left_nothing_to_measure)
{
    struct said said = shell(0, "headroom sweep burst --vary seed=1,2 --warmup 1d");

    assert_contains(said.out, "No wait was measured");
}

TEST(a_goal_that_no_point_meets_exits_with_1)
{
    shell(1, "headroom sweep burst --vary seed=1,2 --goal 'wait.max<1'");
}

// A pipe can be read only once.
TEST(a_trace_is_read_once)
{
    write_file("jobs.csv", "submit,runtime\n"
                           "0,100\n"
                           "60,100\n");

    shell(0, "cat jobs.csv | headroom sweep /dev/stdin --cluster '{n: {cpus: 1}}' --threads 4"
             " --vary workload.trace.compress=1..3 --out out --no-report");

    // The second job arrives at 60, 30 and 20 s, and waits until 100 s.
    assert_string_equal(column("wait.max"), "40\n70\n80\n");
}

TEST(threads_and_shards_change_nothing)
{
    const char *sweep = SWEEP "--goal 'wait.mean<2h'";
    shell(0, "%s --threads 1 --out one", sweep);

    shell(0, "%s --threads 5 --out five", sweep);
    expect_same_folders("one", "five");

    for (int shard = 0; shard < 4; shard++)
        shell(0, "%s --shard %d/4 --out part%d", sweep, shard, shard);
    shell(0, "headroom merge part3 part1 part0 part2 --out whole --no-report");
    expect_same_folders("one", "whole");
}

static void sweep_trace(const char *options)
{
    shell(0, "headroom sweep burst --workload jobs.csv --vary seed=1..4 --no-report %s", options);
}

// Makes the folders a and b, which are the two shards of one sweep.
static void make_two_shards(void)
{
    write_file("jobs.csv", "runtime\n"
                           "100\n");
    sweep_trace("--shard 0/2 --out a");
    sweep_trace("--shard 1/2 --out b");
}

static void expect_merge_refused(const char *folders, const char *message)
{
    struct said said = shell(2, "headroom merge %s --out merged", folders);
    assert_contains(said.err, message);
    assert_false(file_exists("merged"));
}

TEST(merge_needs_each_shard_once)
{
    make_two_shards();
    sweep_trace("--shard 1/3 --out thirds");
    sweep_trace("--out whole");

    expect_merge_refused("a", "missing shards: 1/2");
    expect_merge_refused("a b b", "both shard 1/2");
    expect_merge_refused("a thirds", "one of 3");
    expect_merge_refused("a whole", "not a finished shard");
}

TEST(merge_refuses_shards_of_different_sweeps)
{
    make_two_shards();

    sweep_trace("--shard 1/2 --policy fcfs --out other");
    expect_merge_refused("a other", "different sweeps");

    // The command is the same, but the trace has another job.
    shell(0, "echo 5 >> jobs.csv");
    sweep_trace("--shard 1/2 --out edited");
    expect_merge_refused("a edited", "different sweeps");
}

TEST(merge_refuses_a_damaged_shard)
{
    make_two_shards();
    shell(0, "cp -r b c");

    shell(0, "head -n 2 b/shard.jsonl > c/shard.jsonl");
    expect_merge_refused("a c", "cut short");

    shell(0, "sed '2s/:100,/:101,/' b/shard.jsonl > c/shard.jsonl");
    expect_merge_refused("a c", "damaged");
}

TEST(merge_does_not_write_over_a_shard)
{
    make_two_shards();

    assert_contains(shell(2, "headroom merge a b --out b").err, "one of the shards");
}

TEST(an_interrupted_sweep_goes_on)
{
    // A limit on the size of files stops it in the middle of a line of its journal.
    shell(0, "ulimit -f 30; ! " SWEEP "--out out");
    assert_false(file_exists("out/summary.json"));
    shell(0, "cp -r out other");

    assert_contains(shell(0, SWEEP "--out out").err, "Went on from");
    shell(0, SWEEP "--out whole");
    expect_same_folders("out", "whole");

    // Another sweep has no use for the journal.
    assert_lacks(shell(0, SWEEP "--seed 2 --out other").err, "Went on from");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(intervals_cover_the_truth_as_often_as_they_claim),
        SANDBOXED(a_point_is_the_same_as_its_run),
        SANDBOXED(differences_are_paired),
        SANDBOXED(varying_a_key_keeps_what_is_set_under_it),
        SANDBOXED(setting_a_key_warns_that_it_replaces_what_is_set_under_it),
        SANDBOXED(noise_is_called_noise),
        SANDBOXED(one_replication_cannot_tell_a_change_from_noise),
        SANDBOXED(values_come_as_lists_and_ranges),
        SANDBOXED(a_comma_within_braces_does_not_end_a_value),
        SANDBOXED(mistakes_are_found_before_any_run),
        SANDBOXED(the_point_that_is_named_rejects_no_job),
        SANDBOXED(a_sweep_says_when_the_warmup_left_nothing_to_measure),
        SANDBOXED(a_goal_that_no_point_meets_exits_with_1),
        SANDBOXED(a_trace_is_read_once),
        SANDBOXED(threads_and_shards_change_nothing),
        SANDBOXED(merge_needs_each_shard_once),
        SANDBOXED(merge_refuses_shards_of_different_sweeps),
        SANDBOXED(merge_refuses_a_damaged_shard),
        SANDBOXED(merge_does_not_write_over_a_shard),
        SANDBOXED(an_interrupted_sweep_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
