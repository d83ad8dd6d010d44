// `headroom run`: its figures, its screen and its result folder.
#include "tests/support/sandbox.h"

// Job a runs from 0 to 100 s. Job b waits for it, and runs until its limit kills it at 150 s. Job c
// is cancelled while it waits, and d is rejected because it asks for more GPUs than there are.
static const char FOUR_JOBS[] =
    "cluster: {gpu: {cpus: 8, memory: 8G, gpus: 4, price_per_hour: 36}}\n"
    "policy: fcfs\n"
    "workload:\n"
    "  one:\n"
    "    jobs:\n"
    "      - {id: a, runtime: 100, gpus: 4, cpus: 2, memory: 2G}\n"
    "  two:\n"
    "    jobs:\n"
    "      - {id: b, submit: 10, runtime: 80, limit: 50, gpus: 0.5}\n"
    "      - {id: c, submit: 20, runtime: 5, cancel: 30, gpus: 1}\n"
    "      - {id: d, submit: 20, runtime: 5, gpus: 5}\n";

#define assert_figure(summary, path, wanted)                                                       \
    assert_near(json_number_at(summary, path), wanted, 1e-9)

static struct said run_four_jobs(int status, const char *options)
{
    write_file("s.yaml", FOUR_JOBS);
    return shell(status, "headroom run s.yaml %s", options);
}

static json_t *figures_of_four_jobs(const char *options)
{
    return parsed(run_four_jobs(0, text_of("--json --audit %s", options)).out);
}

TEST(jobs_are_counted_by_outcome)
{
    json_t *summary = figures_of_four_jobs("");

    assert_figure(summary, "jobs.submitted", 4);
    assert_figure(summary, "jobs.timeout", 1);
    assert_figure(summary, "jobs.cancelled", 1);
    assert_figure(summary, "jobs.rejected", 1);
}

TEST(times_match_a_sum_by_hand)
{
    json_t *summary = figures_of_four_jobs("");

    // Jobs a, b and c wait 0, 90 and 10 s. The 95th percentile is nine tenths of the way from 10
    // to 90.
    assert_figure(summary, "wait.mean", 100.0 / 3);
    assert_figure(summary, "wait.p50", 10);
    assert_figure(summary, "wait.p95", 82);
    assert_figure(summary, "turnaround.max", 140);
    assert_figure(summary, "bounded_slowdown.mean", (1 + 2.8 + 1.5) / 3);
    assert_figure(summary, "makespan", 150);
}

TEST(use_and_cost_match_a_sum_by_hand)
{
    json_t *summary = figures_of_four_jobs("");

    // The node is there for 150 s, of which job a runs for 100 and job b for 50.
    double gpu_seconds = 4 * 100 + 0.5 * 50;
    assert_figure(summary, "utilization.gpu", gpu_seconds / (4 * 150));
    assert_figure(summary, "utilization.cpu", (2.0 * 100 + 1 * 50) / (8 * 150));
    assert_figure(summary, "utilization.memory", 2.0 * 100 / (8 * 150));
    assert_figure(summary, "gpu_hours.allocated", gpu_seconds / 3600);
    assert_figure(summary, "cost", 36.0 * 150 / 3600);
}

TEST(figures_are_broken_down_by_stream_and_size)
{
    json_t *summary = figures_of_four_jobs("");

    assert_figure(summary, "streams.two.wait.mean", 50);
    assert_figure(summary, "sizes.fraction.wait.max", 90);
    assert_figure(summary, "sizes.2-4.jobs", 1);
}

TEST(a_stopped_clock_counts_waits_so_far)
{
    json_t *summary = figures_of_four_jobs("--until 15");

    assert_figure(summary, "jobs.submitted", 2);
    assert_figure(summary, "jobs.pending", 1);
    assert_figure(summary, "jobs.running", 1);
    assert_figure(summary, "wait.max", 5);
    assert_figure(summary, "makespan", 15);
    assert_figure(summary, "utilization.gpu", 1);
}

TEST(a_late_stop_does_not_lengthen_the_run)
{
    json_t *summary = figures_of_four_jobs("--until 1h");

    assert_figure(summary, "makespan", 150);
}

TEST(a_warm_up_is_left_out)
{
    json_t *summary = figures_of_four_jobs("--warmup 10");

    // Of the 140 s that are measured, job a runs for 90. That counts as use, though a is left out
    // of the jobs.
    assert_figure(summary, "jobs.submitted", 3);
    assert_figure(summary, "wait.mean", 50);
    assert_figure(summary, "utilization.gpu", (4 * 90 + 0.5 * 50) / (4 * 140));
    assert_figure(summary, "cost", 36.0 * 140 / 3600);
    assert_figure(summary, "makespan", 150);
}

TEST(goals_set_the_exit_status)
{
    run_four_jobs(0, "--goal 'wait.max <= 1m30s' --goal 'utilization.gpu>70%'");

    struct said missed = run_four_jobs(1, "--goal 'wait.max<90'");
    assert_contains(missed.out, "MISSED");
}

TEST(a_goal_about_no_jobs_is_missed)
{
    struct said said = run_four_jobs(1, "--goal 'sizes.513+.wait.max<1h'");
    assert_contains(said.out, "no such jobs");

    // Without GPUs, every job is rejected.
    run_four_jobs(1, "--set cluster.gpu.gpus=0 --goal 'wait.p95<1h'");
}

TEST(stopping_the_clock_does_not_meet_a_makespan_goal)
{
    run_four_jobs(1, "--until 20 --goal 'makespan<1h'");
}

TEST(a_near_miss_is_not_rounded_to_the_goal)
{
    // The utilization is 70.8%.
    struct said said = run_four_jobs(1, "--goal 'utilization.gpu>=71%'");

    assert_contains(said.out, "just under 71%");
}

TEST(result_files_hold_the_schedule)
{
    struct said said = run_four_jobs(0, "--out deep/out --no-report --json");

    assert_string_equal(read_file("deep/out/summary.json"), said.out);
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
    shell(0, "headroom run burst --seed 7 --policy '{placement: random}' --replications 4"
             " --threads 3 --out a --no-report");

    // Only the note of where the scenario came from may differ, and so the folder's manifest.
    shell(0, "headroom run a/scenario.yaml --threads 1 --out b --no-report");
    shell(0, "diff -r -x .headroom -I '^# From' a b >&2");

    shell(0, "headroom run a/scenario.yaml --seed 8 --out b --no-report");
    shell(1, "cmp a/jobs.csv b/jobs.csv");
}

TEST(out_refuses_what_is_not_a_result_folder)
{
    shell(0, "mkdir theirs");
    write_file("theirs/jobs.csv", "mine\n");

    assert_contains(shell(2, "headroom run burst --out theirs").err, "not a result");
    assert_contains(shell(2, "headroom run burst --out theirs/jobs.csv").err, "not a folder");
    assert_string_equal(read_file("theirs/jobs.csv"), "mine\n");
}

TEST(out_does_not_overwrite_a_file_of_the_users)
{
    shell(0, "headroom show burst --out out");
    write_file("out/jobs.csv", "mine\n");

    struct said said = shell(2, "headroom run burst --out out");

    assert_contains(said.err, "not written by Headroom");
    assert_string_equal(read_file("out/jobs.csv"), "mine\n");
}

TEST(out_does_not_remove_an_input_of_the_run)
{
    shell(0, "headroom show burst --out out");

    struct said said = shell(2, "headroom run burst --workload out/workload.csv --out out");

    assert_contains(said.err, "is an input");
    assert_true(file_exists("out/workload.csv"));
}

TEST(out_replaces_only_its_own_files)
{
    shell(0, "headroom show burst --out out");
    assert_true(file_exists("out/workload.csv"));
    write_file("out/notes", "mine\n");
    write_file("out/old.csv", "mine\n");

    shell(0, "headroom run out/scenario.yaml --out out --no-report");

    assert_false(file_exists("out/workload.csv"));
    assert_string_equal(read_file("out/notes"), "mine\n");
    assert_string_equal(read_file("out/old.csv"), "mine\n");
}

TEST(out_removes_the_plots_of_the_earlier_result)
{
    shell(0, "headroom run burst --out out");
    assert_true(file_exists("out/plots"));

    shell(0, "headroom run burst --out out --no-report");

    assert_false(file_exists("out/plots"));
}

TEST(out_does_not_overwrite_a_result_that_was_edited)
{
    shell(0, "headroom run burst --out out --no-report");
    shell(0, "echo '# mine' >> out/scenario.yaml");

    struct said said = shell(2, "headroom run burst --out out");

    assert_contains(said.err, "out/scenario.yaml has been changed");
    assert_contains(read_file("out/scenario.yaml"), "# mine\n");
}

TEST(a_failed_write_leaves_the_earlier_result)
{
    shell(0, "headroom run burst --out out --no-report");
    shell(0, "cp -r out before");

    // The limit on the size of a file is too low for jobs.csv.
    struct said said = shell(3, "ulimit -f 8; headroom run burst --seed 2 --out out");

    assert_contains(said.err, "cannot write out/jobs.csv");
    shell(0, "diff -r out before >&2");
}

TEST(a_failed_write_to_standard_output_is_an_error)
{
    shell(3, "headroom run burst > /dev/full");
}

TEST(it_warns_of_rejections_missing_limits_and_a_stopped_clock)
{
    struct said said = run_four_jobs(0, "--policy easy --until 50");

    assert_contains(said.err, "1 job rejected");
    assert_contains(said.err, "no `limit` on 3 of 4 jobs");
    assert_contains(said.err, "the clock stopped");
}

TEST(it_warns_of_an_overloaded_cluster)
{
    struct said said = shell(0, "headroom run fragmentation --set cluster.h100.nodes=4");

    assert_contains(said.err, "overloaded");
}

TEST(it_warns_of_one_overloaded_pool)
{
    struct said said = shell(0, "headroom run capacity --replications 1"
                                " --set 'cluster.l4={cpus: 64, gpus: 2, gpu_model: l4}'"
                                " --set workload.notebooks.gpu_model=l4");

    assert_contains(said.err, "only on the pool 'l4'");
}

TEST(one_late_job_does_not_hide_an_overload)
{
    struct said said = shell(0, "headroom run fragmentation --set cluster.h100.nodes=2"
                                " --set 'workload.late={submit: 1000d, count: 1, runtime: 1}'");

    assert_contains(said.err, "the stream 'notebooks' alone");
}

TEST(an_ordinary_run_fits_one_screen_and_has_no_warnings)
{
    struct said said = shell(0, "headroom run burst");

    assert_string_equal(said.err, "");
    assert_in_range(occurrences(said.out, "\n"), 12, 24);
}

TEST(an_escape_code_in_a_name_does_not_reach_the_screen)
{
    struct said said =
        shell(0, "headroom run burst --set 'workload.\033[2J={count: 1, runtime: 1}'");

    assert_lacks(said.out, "\033");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_are_counted_by_outcome),
        SANDBOXED(times_match_a_sum_by_hand),
        SANDBOXED(use_and_cost_match_a_sum_by_hand),
        SANDBOXED(figures_are_broken_down_by_stream_and_size),
        SANDBOXED(a_stopped_clock_counts_waits_so_far),
        SANDBOXED(a_late_stop_does_not_lengthen_the_run),
        SANDBOXED(a_warm_up_is_left_out),
        SANDBOXED(goals_set_the_exit_status),
        SANDBOXED(a_goal_about_no_jobs_is_missed),
        SANDBOXED(stopping_the_clock_does_not_meet_a_makespan_goal),
        SANDBOXED(a_near_miss_is_not_rounded_to_the_goal),
        SANDBOXED(result_files_hold_the_schedule),
        SANDBOXED(a_seed_fixes_every_byte),
        SANDBOXED(out_refuses_what_is_not_a_result_folder),
        SANDBOXED(out_does_not_overwrite_a_file_of_the_users),
        SANDBOXED(out_does_not_remove_an_input_of_the_run),
        SANDBOXED(out_replaces_only_its_own_files),
        SANDBOXED(out_removes_the_plots_of_the_earlier_result),
        SANDBOXED(out_does_not_overwrite_a_result_that_was_edited),
        SANDBOXED(a_failed_write_leaves_the_earlier_result),
        SANDBOXED(a_failed_write_to_standard_output_is_an_error),
        SANDBOXED(it_warns_of_rejections_missing_limits_and_a_stopped_clock),
        SANDBOXED(it_warns_of_an_overloaded_cluster),
        SANDBOXED(it_warns_of_one_overloaded_pool),
        SANDBOXED(one_late_job_does_not_hide_an_overload),
        SANDBOXED(an_ordinary_run_fits_one_screen_and_has_no_warnings),
        SANDBOXED(an_escape_code_in_a_name_does_not_reach_the_screen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
