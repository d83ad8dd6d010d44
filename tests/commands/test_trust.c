// How far to trust an answer: the agreement of a replay with recorded waits, and the range.
#include "base/util/array.h"
#include "tests/support/sacct_rows.h"
#include "tests/support/site_folder.h"

#define ONE_CPU "cluster: {n: {nodes: 1, cpus: 1}}\n"

static json_t *summary_of(int status, const char *arguments)
{
    return parsed(shell(status, "headroom %s --json", arguments).out);
}

// Each day, two jobs of an hour arrive together. The first really waited for `hold` minutes
// although the one CPU was free, and the second waited until the first had ended.
static void write_pairs(int days, int hold, const char *more_keys)
{
    const char *rows = "id,submit,recorded_wait,runtime\n";
    for (int day = 0; day < days; day++)
        rows = text_of("%sa%d,%dd,%dm,1h\nb%d,%dd,%dm,1h\n", rows, day, day, hold, day, day,
                       hold + 60);
    write_file("jobs.csv", rows);
    write_file("s.yaml", text_of(ONE_CPU "workload: {w: {trace: jobs.csv}}\n%s", more_keys));
}

TEST(the_agreement_goes_by_how_far_the_replay_is_from_the_record)
{
    // The replay's mean wait is 30 minutes, and the recorded one is longer by the hold.
    static const struct {
        int hold;
        const char *agreement;
    } CASES[] = {{0, "good"}, {10, "good"}, {11, "fair"}, {30, "fair"}, {31, "poor"}};

    for (size_t index = 0; index < LENGTH(CASES); index++) {
        int hold = CASES[index].hold;
        write_pairs(3, hold, "");

        json_t *summary = summary_of(0, "run s.yaml");

        assert_string_equal(json_text(summary, "recorded.agreement"), CASES[index].agreement);
        assert_near(json_number_at(summary, "recorded.fit_share"), hold / (hold + 30.0), 1e-9);
    }
}

TEST(a_difference_of_a_minute_is_good)
{
    write_file("s.yaml", ONE_CPU "workload: {w: {count: 1, runtime: 1h, recorded_wait: 60}}");

    assert_string_equal(json_text(summary_of(0, "run s.yaml"), "recorded.agreement"), "good");
}

TEST(without_recorded_waits_nothing_is_said)
{
    assert_null(json_find(summary_of(0, "run burst"), "recorded"));
    assert_lacks(shell(0, "headroom sweep burst --vary policy=fcfs,easy").out, "Agreement");
}

TEST(the_replay_is_of_the_site_without_what_is_being_tried)
{
    static const char *const COMMANDS[] = {
        "run s.yaml --set cluster.n.nodes=5",
        "run s.yaml --set workload.w.load=3",
        "run s.yaml --set workload.w.compress=30",
        "run s.yaml --set workload.w.resample=true --replications 3",
        "run s.yaml --set workload.w.override.runtime=5h",
        "run s.yaml --set 'workload.more={count: 9, runtime: 1d}'",
        "run s.yaml --until 10m",
        "sweep s.yaml --vary cluster.n.nodes=3,4 --set workload.w.load=2",
        "plan s.yaml --vary cluster.n.nodes=2..4 --goal 'wait.max<1m'",
        "compare s.yaml",
    };
    write_pairs(8, 0, "options: {more: {cluster.n.nodes: 4}}\n");

    for (size_t index = 0; index < LENGTH(COMMANDS); index++) {
        json_t *summary = summary_of(0, COMMANDS[index]);

        assert_string_equal(json_text(summary, "recorded.agreement"), "good");
        assert_near(json_number_at(summary, "recorded.replayed_wait.mean"), 1800, 0);
        assert_near(json_number_at(summary, "recorded.site.jobs"), 16, 0);
        assert_null(json_find(summary, "unexplained_kept"));
    }
}

TEST(a_changed_run_keeps_its_own_simulated_waits_and_names_the_change)
{
    write_pairs(3, 0, "");

    json_t *summary = summary_of(0, "run s.yaml --set cluster.n.nodes=2");

    assert_near(json_number_at(summary, "recorded.simulated_wait.mean"), 0, 0);
    assert_true(json_equal(json_find(summary, "recorded.replayed_without"),
                           parsed("[\"cluster.n.nodes\"]")));
}

TEST(the_agreement_is_told_with_the_waits_of_all_the_sites_jobs)
{
    write_pairs(1, 0, "");

    struct said said = shell(0, "headroom run s.yaml --set workload.w.load=0.5");

    assert_contains(said.out, "jobs wait 30m on average, against 30m recorded");
}

TEST(options_that_supply_what_the_scenario_lacks_describe_the_site)
{
    // Only first come, first served makes c wait behind b.
    write_file("jobs.csv", "id,submit,recorded_wait,runtime,limit,cpus\n"
                           "a,0,0,1h,1h,1\nb,0,1h,1h,1h,2\nc,0,2h,1h,1h,1\n");
    static const char *const CLUSTERS[] = {
        "--cluster '{n: {nodes: 1, cpus: 2}}'",
        "--set cluster.n.nodes=1 --set cluster.n.cpus=2",
    };

    for (size_t index = 0; index < LENGTH(CLUSTERS); index++) {
        json_t *summary = summary_of(0, text_of("run jobs.csv --policy fcfs %s", CLUSTERS[index]));

        assert_near(json_number_at(summary, "recorded.replayed_wait.mean"), 3600, 0);
    }
}

TEST(a_run_gives_a_range_where_agreement_is_poor)
{
    write_pairs(3, 120, "");

    json_t *summary = summary_of(0, "run s.yaml --set cluster.n.nodes=2 --goal 'wait.mean<1h'");
    struct said said = shell(0, "headroom run s.yaml --set cluster.n.nodes=2");

    assert_near(json_number_at(summary, "wait.mean"), 0, 0);
    assert_near(json_number_at(summary, "unexplained_kept.wait.mean"), 7200, 0);
    assert_true(json_is_false(json_find(summary, "unexplained_kept.meets")));
    assert_contains(said.out, "0s on average if the site's unexplained waits go, and 2h if");
}

TEST(a_trace_from_a_pipe_gets_its_range_too)
{
    write_pairs(3, 120, "");

    struct said said = shell(0, "cat jobs.csv | headroom run s.yaml --json --set cluster.n.nodes=2 "
                                "--set workload.w.trace=/dev/stdin");

    assert_near(json_number_at(parsed(said.out), "unexplained_kept.wait.mean"), 7200, 0);
}

TEST(added_jobs_are_held_as_their_originals_are)
{
    write_pairs(3, 120, "");

    json_t *summary = summary_of(0, "run s.yaml --set cluster.n.nodes=9 --set workload.w.load=3");

    assert_near(json_number_at(summary, "unexplained_kept.wait.mean"), 7200, 0);
}

TEST(a_plan_gives_both_answers)
{
    const char *plan = "plan s.yaml --vary cluster.n.nodes=1..4 --goal";
    write_pairs(3, 120, "");

    json_t *summary = summary_of(0, text_of("%s 'wait.mean<130m'", plan));
    struct said said = shell(0, "headroom %s 'wait.mean<40m'", plan);

    assert_near(json_number_at(summary, "best.cluster.n.nodes"), 1, 0);
    assert_near(json_number_at(summary, "unexplained_kept.best.cluster.n.nodes"), 2, 0);
    assert_contains(said.out, "If they stay, no value in the range meets the goals.");
}

TEST(a_comparison_gives_both_choices)
{
    write_pairs(3, 120, "options: {two: {cluster.n.nodes: 2}}\n");

    json_t *summary = summary_of(0, "compare s.yaml --goal 'wait.mean<130m'");

    assert_string_equal(json_text(summary, "best"), "as is");
    assert_string_equal(json_text(summary, "unexplained_kept.best"), "two");
    assert_near(json_number_at(summary, "options.as is.unexplained_kept.wait.mean"), 9000, 0);
}

TEST(a_sweep_has_both_ends_at_each_point_also_from_shards)
{
    const char *sweep = "headroom sweep s.yaml --vary cluster.n.nodes=1,2 --goal 'wait.mean<130m'";
    write_pairs(3, 120, "");

    shell(0, "%s --out whole", sweep);
    shell(0, "%s --shard 0/2 --out a && %s --shard 1/2 --out b", sweep, sweep);
    shell(0, "headroom merge a b --out merged");

    assert_string_equal(read_file("merged/summary.json"), read_file("whole/summary.json"));
    const json_t *points = json_object_get(parsed(read_file("whole/summary.json")), "points");
    assert_true(json_is_false(json_find(json_array_get(points, 0), "unexplained_kept.meets")));
    assert_true(json_is_true(json_find(json_array_get(points, 1), "unexplained_kept.meets")));
}

TEST(a_goal_may_be_on_the_verdicts_figures)
{
    write_pairs(3, 30, "");

    shell(0, "headroom run s.yaml --goal 'recorded.fit_share<0.6'");
    shell(1, "headroom run s.yaml --goal 'recorded.fit_share<0.4'");
}

TEST(the_waits_are_plotted_by_week_or_for_a_short_trace_by_day)
{
    write_pairs(35, 30, "");
    shell(0, "headroom run s.yaml --out long");
    write_pairs(3, 30, "");
    shell(0, "headroom sweep s.yaml --vary cluster.n.nodes=1,2 --out short");

    assert_contains(read_file("long/plots/recorded.dat"), "\n302400 1800\n907200 1800\n");
    assert_contains(read_file("long/plots/recorded.dat"), "\n302400 3600\n907200 3600\n");
    assert_contains(read_file("short/plots/recorded.dat"), "\n43200 3600\n129600 3600\n");
}

TEST(a_few_jobs_after_the_last_whole_day_count_in_that_day)
{
    write_file("s.yaml", ONE_CPU "workload: {w: {count: 49, arrivals: {every: 1h}, runtime: 1m,"
                                 " recorded_wait: 0}}");

    const json_t *steps = json_find(summary_of(0, "run s.yaml"), "recorded.steps");

    assert_int_equal(json_array_size(steps), 2);
    assert_near(json_number_at(json_array_get(steps, 1), "jobs"), 25, 0);
}

TEST(an_swf_log_has_the_dates_of_its_header)
{
    write_file("log.swf", "; MaxProcs: 1\n; UnixStartTime: 843480031\n"
                          "; TimeZoneString: Europe/Stockholm\n"
                          "1 86400 0 60 1 -1 -1 1 60 -1 1 1 1 -1 -1 -1 -1 -1\n");

    json_t *summary = summary_of(0, "run log.swf --set workload.trace.from=1d");

    assert_contains(json_text(summary, "start"), "1996-09-24");
    assert_contains(json_text(summary, "recorded.start"), "14:00:31");
}

// The site has four nodes with 4 GPUs each, and a partition of one without. Its many CPU jobs start
// at once. Its one GPU job waits for three hours on empty nodes.
static void write_site_with_held_gpu_job(void)
{
    write_site_conf("NodeName=c1 CPUs=32 RealMemory=64000\nPartitionName=cpu Nodes=c1\n");

    struct history_row row = {
        .id = "1", .partition = "gpu", .start = 180, .end = 240, .node_list = "n1"};
    const char *history = text_of("%s%s", SACCT_HEADER, sacct_line(row));
    for (int job = 0; job < 400; job++) {
        row = (struct history_row){.id = text_of("%d", 2 + job),
                                   .partition = "cpu",
                                   .submit = job,
                                   .start = job,
                                   .end = job + 1,
                                   .node_list = "c1",
                                   .tres = "cpu=1,node=1"};
        history = text_of("%s%s", history, sacct_line(row));
    }
    write_export("history.txt", history);
}

TEST(many_cpu_jobs_that_agree_do_not_hide_a_partition_that_does_not)
{
    write_site_with_held_gpu_job();

    json_t *summary = summary_of(0, "run site --goal 'gpu_jobs.wait.mean<1h'");
    struct said said = shell(0, "headroom run site");

    assert_string_equal(json_text(summary, "recorded.agreement"), "good");
    assert_string_equal(json_text(summary, "recorded.partitions.cpu.agreement"), "good");
    assert_near(json_number_at(summary, "recorded.partitions.gpu.fit_share"), 1, 0);
    assert_true(json_is_false(json_find(summary, "unexplained_kept.meets")));
    assert_contains(said.out, "Agreement     poor for GPU jobs, though good for all jobs together");
    assert_contains(said.out, "GPU jobs wait 0s on average, against 3h recorded");
    assert_contains(said.out, "For 100% of the recorded waiting time");
    assert_contains(said.out, "It is poor for partition gpu");
}

TEST(jobs_that_the_site_ran_and_the_replay_rejects_are_counted)
{
    write_file("jobs.csv", "id,submit,recorded_wait,runtime,gpus\na,0,0,1h,0\nb,0,9h,1h,1\n");
    write_file("s.yaml", ONE_CPU "workload: {w: {trace: jobs.csv}}");
    const char *with_gpu = "run s.yaml --set 'cluster.g={nodes: 1, cpus: 1, gpus: 1}'";

    assert_near(json_number_at(summary_of(0, with_gpu), "recorded.rejected_in_replay"), 1, 0);
    assert_contains(shell(0, "headroom %s", with_gpu).out, "leaves out 1 job that the site ran");
}

TEST(an_answer_says_so_if_the_replay_waits_too_long)
{
    // The site had more CPUs than the scenario has. Job c waited a minute although it had room.
    write_file("jobs.csv", "id,submit,recorded_wait,runtime\na,0,0,1h\nb,0,0,1h\nc,1d,1m,1h\n");
    write_file("s.yaml", ONE_CPU "workload: {w: {trace: jobs.csv}}");

    struct said said =
        shell(0, "headroom plan s.yaml --vary cluster.n.nodes=1..3 --goal 'wait.max<5m'");

    assert_contains(said.out, "The real site did better");
    assert_contains(said.out, "These waits may be too long");
}

TEST(the_cause_goes_by_the_figure_that_disagrees)
{
    // The means are 30 minutes and 29.5. The 95th percentiles are 60 minutes and 118.
    write_file("s.yaml",
               ONE_CPU "workload:\n"
                       "  a: {count: 10, arrivals: {every: 1d}, runtime: 1h, recorded_wait: 0}\n"
                       "  b: {count: 5, arrivals: {every: 1d}, runtime: 1h, recorded_wait: 0}\n"
                       "  c: {count: 5, arrivals: {every: 1d}, delay: 5d, runtime: 1h,"
                       " recorded_wait: 118m}\n");

    struct said said = shell(0, "headroom run s.yaml");

    assert_contains(said.out, "30m on average, against 29m30s recorded");
    assert_contains(said.out, "the job had room");
}

TEST(the_exports_that_would_help_are_those_that_the_folder_lacks)
{
    write_site_with_held_gpu_job();
    struct said without = shell(0, "headroom run site");
    write_export("qos.txt", "Name|Priority|GraceTime|Preempt|UsageFactor|MaxWall\n"
                            "normal|0|00:00:00||1.000000|\n");

    struct said with = shell(0, "headroom run site");

    assert_contains(without.out, "sacctmgr -P show qos");
    assert_lacks(with.out, "sacctmgr -P show qos");
    assert_contains(with.out, "sacctmgr -P show event");
    assert_contains(with.out, "a history with the column Eligible");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_agreement_goes_by_how_far_the_replay_is_from_the_record),
        SANDBOXED(a_difference_of_a_minute_is_good),
        SANDBOXED(without_recorded_waits_nothing_is_said),
        SANDBOXED(the_replay_is_of_the_site_without_what_is_being_tried),
        SANDBOXED(a_changed_run_keeps_its_own_simulated_waits_and_names_the_change),
        SANDBOXED(the_agreement_is_told_with_the_waits_of_all_the_sites_jobs),
        SANDBOXED(options_that_supply_what_the_scenario_lacks_describe_the_site),
        SANDBOXED(a_run_gives_a_range_where_agreement_is_poor),
        SANDBOXED(a_trace_from_a_pipe_gets_its_range_too),
        SANDBOXED(added_jobs_are_held_as_their_originals_are),
        SANDBOXED(a_plan_gives_both_answers),
        SANDBOXED(a_comparison_gives_both_choices),
        SANDBOXED(a_sweep_has_both_ends_at_each_point_also_from_shards),
        SANDBOXED(a_goal_may_be_on_the_verdicts_figures),
        SANDBOXED(the_waits_are_plotted_by_week_or_for_a_short_trace_by_day),
        SANDBOXED(a_few_jobs_after_the_last_whole_day_count_in_that_day),
        SANDBOXED(an_swf_log_has_the_dates_of_its_header),
        SANDBOXED(many_cpu_jobs_that_agree_do_not_hide_a_partition_that_does_not),
        SANDBOXED(jobs_that_the_site_ran_and_the_replay_rejects_are_counted),
        SANDBOXED(an_answer_says_so_if_the_replay_waits_too_long),
        SANDBOXED(the_cause_goes_by_the_figure_that_disagrees),
        SANDBOXED(the_exports_that_would_help_are_those_that_the_folder_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
