// `headroom run`: its figures, its screen and its result folder.
#include "tests/support/sandbox.h"

// On 4 GPUs: a runs 0-100, b 100-150 (killed), c is cancelled at 30, d is rejected.
static const char FOUR_JOBS[] =
    "cluster: {gpu: {cpus: 8, memory: 8G, gpus: 4, price_per_hour: 36}}\n"
    "policy: fcfs\n"
    "workload:\n"
    "  one: {jobs: [{id: a, runtime: 100, gpus: 4, cpus: 2, memory: 2G}]}\n"
    "  two: {jobs: [{id: b, submit: 10, runtime: 80, limit: 50, gpus: 0.5},\n"
    "               {id: c, submit: 20, runtime: 5, cancel: 30, gpus: 1},\n"
    "               {id: d, submit: 20, runtime: 5, gpus: 5}]}\n";

struct expected {
    const char *name;
    double value;
};

static void expect_figures(const char *options, const struct expected *figures)
{
    write_file("s.yaml", FOUR_JOBS);
    json_t *run = parsed(shell(0, "headroom run s.yaml --json --audit %s", options).out);
    for (; figures->name; figures++)
        require(fabs(json_number_at(run, figures->name) - figures->value) < 1e-9,
                "%s is %g, not %g", figures->name, json_number_at(run, figures->name),
                figures->value);
}

TEST(figures_match_a_sum_by_hand)
{
    expect_figures("", (struct expected[]){{"jobs.submitted", 4},
                                           {"jobs.timeout", 1},
                                           {"jobs.cancelled", 1},
                                           {"jobs.rejected", 1},
                                           {"wait.mean", 100.0 / 3},
                                           {"wait.p50", 10},
                                           {"wait.p95", 82},
                                           {"turnaround.max", 140},
                                           {"bounded_slowdown.mean", (1 + 2.8 + 1.5) / 3},
                                           {"makespan", 150},
                                           {"utilization.gpu", 425.0 / 600},
                                           {"utilization.cpu", 250.0 / 1200},
                                           {"utilization.memory", 200.0 / 1200},
                                           {"gpu_hours.allocated", 425.0 / 3600},
                                           {"cost", 1.5},
                                           {"streams.two.wait.mean", 50},
                                           {"sizes.fraction.wait.max", 90},
                                           {"sizes.2-4.jobs", 1},
                                           {0}});
}

TEST(a_stopped_clock_counts_waits_so_far)
{
    expect_figures("--until 15", (struct expected[]){{"jobs.submitted", 2},
                                                     {"jobs.pending", 1},
                                                     {"jobs.running", 1},
                                                     {"wait.max", 5},
                                                     {"makespan", 15},
                                                     {"utilization.gpu", 1},
                                                     {0}});
    expect_figures("--until 1h", (struct expected[]){{"makespan", 150}, {0}});
}

TEST(a_warm_up_is_left_out)
{
    expect_figures("--warmup 10", (struct expected[]){{"jobs.submitted", 3},
                                                      {"wait.mean", 50},
                                                      {"utilization.gpu", 385.0 / 560},
                                                      {"cost", 1.4},
                                                      {"makespan", 150},
                                                      {0}});
}

TEST(goals_set_the_exit_status)
{
    write_file("s.yaml", FOUR_JOBS);
    shell(0, "headroom run s.yaml --goal 'wait.max <= 1m30s' --goal 'utilization.gpu>70%%'");
    assert_contains(shell(1, "headroom run s.yaml --goal 'wait.max<90'").out, "MISSED");
    assert_contains(shell(1, "headroom run s.yaml --goal 'sizes.513+.wait.max<1h'").out,
                    "no such jobs");
    shell(1, "headroom run s.yaml --set cluster.gpu.gpus=0 --goal 'wait.p95<1h'");
    shell(1, "headroom run s.yaml --until 20 --goal 'makespan<1h'");
    assert_contains(shell(1, "headroom run s.yaml --goal 'utilization.gpu>=71%%'").out,
                    "just under 71%");
}

TEST(result_files_hold_the_schedule)
{
    write_file("s.yaml", FOUR_JOBS);
    const char *printed = shell(0, "headroom run s.yaml --out deep/out --no-report --json").out;
    assert_string_equal(read_file("deep/out/summary.json"), printed);
    assert_contains(read_file("deep/out/jobs.csv"), "\nb,two,two,10,100,150,timeout,");
    assert_contains(read_file("deep/out/jobs.csv"), "\nc,two,two,20,,30,cancelled,");
    assert_string_equal(read_file("deep/out/allocations.csv"),
                        "job,node,start,end,tasks,cpus,memory_mib,devices\n"
                        "a,gpu-0,0,100,1,2,2048,0:1 1:1 2:1 3:1\n"
                        "b,gpu-0,100,150,1,1,0,0:0.5\n");
    assert_string_equal(
        read_file("deep/out/timeline.csv"),
        "time,waiting,running,cpus,memory_mib,gpus,gpus_booked,gpus_busy,idle_cause,idle_gpus\n"
        "0,0,1,2,2048,4,4,4,no_demand,\n"
        "10,1,1,2,2048,4,4,4,no_demand,\n"
        "20,2,1,2,2048,4,4,4,no_demand,\n"
        "30,1,1,2,2048,4,4,4,no_demand,\n"
        "100,0,1,1,0,0.5,0.5,0.5,no_demand,\n"
        "150,0,0,0,0,0,0,0,no_demand,\n");
}

TEST(a_seed_fixes_every_byte)
{
    shell(0, "headroom run burst --seed 7 --policy '{placement: random}' --replications 4 "
             "--threads 3 --out a --no-report");
    shell(0, "headroom run a/scenario.yaml --threads 1 --out b --no-report && diff -r -x .headroom "
             "-I '^# From' a b");
    shell(1,
          "headroom run a/scenario.yaml --seed 8 --out b --no-report && cmp a/jobs.csv b/jobs.csv");
}

TEST(out_replaces_only_its_own_files)
{
    shell(0, "mkdir theirs; echo mine > theirs/jobs.csv");
    assert_contains(shell(2, "headroom run burst --out theirs").err, "not a result");
    assert_contains(shell(2, "headroom run burst --out theirs/jobs.csv").err, "not a folder");
    shell(0, "headroom show burst --out ours; echo mine > ours/notes; echo mine > ours/jobs.csv");
    assert_contains(shell(2, "headroom run burst --out ours").err, "not written by Headroom");
    assert_contains(shell(2, "headroom run burst --workload ours/workload.csv --out ours").err,
                    "is an input");
    assert_true(file_exists("ours/workload.csv"));
    shell(0,
          "mv ours/jobs.csv ours/old.csv; headroom run ours/scenario.yaml --out ours --no-report");
    assert_false(file_exists("ours/workload.csv"));
    assert_false(file_exists("ours/plots"));
    assert_contains(
        shell(2, "echo '# mine' >> ours/scenario.yaml; headroom run burst --out ours").err,
        "ours/scenario.yaml has been changed");
    assert_string_equal(shell(0, "cat theirs/jobs.csv ours/notes ours/old.csv").out,
                        "mine\nmine\nmine\n");
}

TEST(a_failed_write_leaves_the_earlier_result)
{
    shell(0, "headroom run burst --out out --no-report; cp -r out before");
    assert_contains(shell(3, "ulimit -f 8; headroom run burst --seed 2 --out out").err,
                    "cannot write out/jobs.csv");
    shell(0, "diff -r out before");
    shell(3, "headroom run burst > /dev/full");
}

TEST(the_screen_warns_plainly)
{
    write_file("s.yaml", FOUR_JOBS);
    struct said said = shell(0, "headroom run s.yaml --policy easy --until 50");
    assert_contains(said.err, "1 job rejected");
    assert_contains(said.err, "no `limit` on 3 of 4 jobs");
    assert_contains(said.err, "the clock stopped");
    assert_contains(shell(0, "headroom run fragmentation --set cluster.h100.nodes=4").err,
                    "overloaded");
    said = shell(0, "headroom run capacity --replications 1 --set 'cluster.l4={cpus: 64, gpus: 2, "
                    "gpu_model: l4}' --set workload.notebooks.gpu_model=l4");
    assert_contains(said.err, "only on the pool 'l4'");
    said = shell(0, "headroom run fragmentation --set cluster.h100.nodes=2 --set "
                    "'workload.late={submit: 1000d, count: 1, runtime: 1}'");
    assert_contains(said.err, "the stream 'notebooks' alone");
    said = shell(0, "headroom run burst");
    assert_string_equal(said.err, "");
    assert_in_range(occurrences(said.out, "\n"), 12, 24);
    said = shell(0, "headroom run burst --set 'workload.\033[2J={count: 1, runtime: 1}'");
    assert_lacks(said.out, "\033");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(figures_match_a_sum_by_hand),
        SANDBOXED(a_stopped_clock_counts_waits_so_far),
        SANDBOXED(a_warm_up_is_left_out),
        SANDBOXED(goals_set_the_exit_status),
        SANDBOXED(result_files_hold_the_schedule),
        SANDBOXED(a_seed_fixes_every_byte),
        SANDBOXED(out_replaces_only_its_own_files),
        SANDBOXED(a_failed_write_leaves_the_earlier_result),
        SANDBOXED(the_screen_warns_plainly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
