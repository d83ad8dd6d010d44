// The period that a trace covers, and the calendar.
#include "tests/support/sacct_rows.h"

enum { DAY_MINUTES = 1440 };

// From day 20 to day 30, a job of one GPU runs for the first 5 hours of every 6.
static const char *ten_days(void)
{
    const char *text = SACCT_HEADER;
    for (int job = 0; job < 40; job++) {
        int submit = 20 * DAY_MINUTES + job * 360;
        text = text_of("%s%s", text,
                       sacct_line((struct history_row){text_of("%d", 100 + job), .submit = submit,
                                                       .start = submit, .end = submit + 300}));
    }
    return text;
}

static json_t *run(const char *options)
{
    write_site("NodeName=g1 CPUs=2 Gres=gpu:2\nPartitionName=main Nodes=ALL");
    return on_site("run", text_of("--audit --set cluster.g.price_per_hour=1 %s", options));
}

TEST(jobs_that_reach_beyond_an_export_do_not_stretch_its_period)
{
    const char *early = sacct_line((struct history_row){"1", .end = 21 * DAY_MINUTES});
    const char *late = sacct_line((struct history_row){
        "2", .submit = 29 * DAY_MINUTES, .start = 29 * DAY_MINUTES, .end = 50 * DAY_MINUTES});
    write_file("jobs.txt", text_of("%s%s%s", ten_days(), early, late));
    json_t *summary = run("");
    assert_string_equal(json_text(summary, "start"), "2026-01-25T00:00:00");
    assert_string_equal(json_text(summary, "period.end"), "2026-02-04T00:00:00");
    assert_near(json_number_at(summary, "period.already_running"), 1, 0);
    assert_near(json_number_at(summary, "jobs.completed"), 42, 0);
    assert_near(json_number_at(summary, "cost"), 240, 1e-9);
    assert_near(json_number_at(summary, "gpu_hours.allocated"), 200 + 24 + 24, 1e-9);
    assert_near(json_number_at(summary, "offered_load.gpu"), 248.0 / 480, 1e-9);
    assert_near(json_number_at(summary, "makespan"), 30 * 86400, 0);
}

TEST(a_given_period_counts_whole_and_leaves_out_the_rest)
{
    write_file("jobs.txt", ten_days());
    json_t *summary =
        run("--set 'workload.trace.from=2026-02-03 01:00' --set workload.trace.to=2026-02-06");
    assert_near(json_number_at(summary, "jobs.submitted"), 4, 0);
    assert_near(json_number_at(summary, "gpu_hours.allocated"), 19, 1e-9);
    assert_near(json_number_at(summary, "cost"), 71, 1e-9);
    json_t *explained = on_site(
        "explain", "--set workload.trace.from=2026-02-03 --set workload.trace.to=2026-02-06");
    assert_near(json_number_at(explained, "gpu_hours.idle.no_demand"), 144 - 20, 1e-9);
    assert_contains(refusal_on_site("run", "--set workload.trace.from=2027-01-01"), "period");
    assert_contains(refusal_on_site("run", "--set workload.trace.from=3d"), "has dates");
}

TEST(what_ran_at_the_beginning_goes_before_the_queue)
{
    write_file("jobs.csv", "id,submit,runtime,limit,recorded_wait,priority\n"
                           "urgent,0,10,10,300,9\nran,10,290,400,0,0\nover,0,5,5,0,0\n");
    const char *orders[] = {"fifo", "priority", "sjf", "fair-share"};
    for (size_t order = 0; order < 4; order++) {
        json_t *summary =
            parsed(shell(0,
                         "headroom run jobs.csv --cluster '{n: {cpus: 1}}' --audit --json "
                         "--set workload.trace.from=100 --set policy.order=%s",
                         orders[order])
                       .out);
        assert_near(json_number_at(summary, "jobs.completed"), 2, 0);
        assert_near(json_number_at(summary, "wait.mean"), 200, 0);
        assert_near(json_number_at(summary, "recorded.wait.mean"), 200, 0);
    }
}

static const char *submits(const char *scenario)
{
    write_file("s.yaml", scenario);
    shell(0, "headroom show s.yaml --out shown --no-report");
    return shell(0, "sed 1d shown/workload.csv | cut -d, -f1,4").out;
}

TEST(dated_traces_share_one_calendar)
{
    write_file("a.csv", "id,submit,runtime\na,2026-01-05 01:00,1\n");
    write_file("b.csv", "id,submit,runtime\nb,2026-01-05 00:00,1\n");
    assert_string_equal(submits("workload: {a: a.csv, b: b.csv}"), "b,0\na,3600\n");
    assert_string_equal(submits("workload: {a: {trace: a.csv, delay: 0}, b: b.csv}"), "a,0\nb,0\n");
    assert_string_equal(submits("start: 2026-01-04 23:00\nworkload: {a: a.csv}"), "a,7200\n");
    assert_string_equal(
        submits("workload: {b: b.csv, c: {jobs: [{id: c, submit: 2026-01-05 00:01, runtime: 1}]}}"),
        "b,0\nc,60\n");
}

TEST(with_a_start_any_time_may_be_a_date)
{
    const char *scenario =
        "start: 2026-01-05 09:00\nuntil: 2026-01-05 12:00\n"
        "cluster: {n: {cpus: 1, outages: [{node: 0, at: 2026-01-05 09:30, for: 1h}]}}\n"
        "workload: {a: {count: 1, submit: 2026-01-05 10:00, runtime: 1d}}\n";
    write_file("s.yaml", scenario);
    json_t *summary = parsed(shell(0, "headroom run s.yaml --json --out first --no-report").out);
    assert_near(json_number_at(summary, "wait.mean"), 1800, 0);
    assert_near(json_number_at(summary, "makespan"), 3 * 3600, 0);
    assert_true(
        json_equal(parsed(shell(0, "headroom run first/scenario.yaml --json").out), summary));
    write_file("s.yaml", replaced(scenario, "start: 2026-01-05 09:00\n", ""));
    assert_contains(shell(2, "headroom run s.yaml").err, "needs a `start`");
}

TEST(a_trace_that_sets_the_start_may_be_a_pipe)
{
    write_file("a.csv", "submit,runtime\n2026-01-05 01:00,1d\n");
    const char *said = shell(0, "cat a.csv | headroom run /dev/stdin --cluster '{n: {cpus: 1}}' "
                                "--until '2026-01-05 03:00' --json")
                           .out;
    assert_near(json_number_at(parsed(said), "makespan"), 7200, 0);
}

TEST(a_daily_rhythm_follows_the_calendar)
{
    assert_string_equal(
        submits(
            "start: 2026-01-05 09:00\nworkload: {a: {count: 1, runtime: 1, arrivals: {every: 1d, "
            "daily: [0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0]}}}"),
        "a-0,18000\n");
}

TEST(a_runaway_record_does_not_stretch_the_period)
{
    const char *runaway =
        replaced(sacct_line((struct history_row){"1", .state = "RUNNING", .end = -1, .limit = 60}),
                 "0-00:00:00", "30-00:00:00");
    write_file("jobs.txt", text_of("%s%s", ten_days(), runaway));
    assert_string_equal(json_text(run(""), "start"), "2026-01-25T00:00:00");
}

TEST(running_jobs_go_on_where_they_ran)
{
    write_site("NodeName=a1 CPUs=2 Gres=gpu:a100:1\nNodeName=v1 CPUs=2 "
               "Gres=gpu:v100:1\nPartitionName=main Nodes=ALL");
    const char *typed = "cpu=1,gres/gpu:a100=1,gres/gpu=1";
    write_file("jobs.txt",
               text_of(SACCT_HEADER "%s%s%s",
                       sacct_line((struct history_row){"1", .end = 600, .node_list = "v1"}),
                       sacct_line((struct history_row){"2", .submit = 70, .start = 70, .end = 80,
                                                       .node_list = "a1", .tres = typed}),
                       sacct_line((struct history_row){"3", .partition = "retired", .end = 10})));
    json_t *summary = on_site("run", "--audit --set 'workload.trace.from=2026-01-05 01:00'");
    assert_near(json_number_at(summary, "jobs.completed"), 2, 0);
    assert_near(json_number_at(summary, "wait.max"), 0, 0);
}

TEST(a_job_that_never_started_waits_at_the_beginning)
{
    write_file("jobs.txt",
               text_of(SACCT_HEADER "%s%s",
                       sacct_line((struct history_row){"1", .state = "PENDING", .start = -1,
                                                       .end = -1, .limit = 10}),
                       sacct_line((struct history_row){"2", .state = "PENDING", .submit = 90,
                                                       .start = -1, .end = -1, .limit = 10})));
    json_t *summary = run("--set 'workload.trace.from=2026-01-05 01:00'");
    assert_near(json_number_at(summary, "jobs.completed"), 2, 0);
    assert_near(json_number_at(summary, "period.already_running"), 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_that_reach_beyond_an_export_do_not_stretch_its_period),
        SANDBOXED(a_given_period_counts_whole_and_leaves_out_the_rest),
        SANDBOXED(what_ran_at_the_beginning_goes_before_the_queue),
        SANDBOXED(dated_traces_share_one_calendar),
        SANDBOXED(with_a_start_any_time_may_be_a_date),
        SANDBOXED(a_trace_that_sets_the_start_may_be_a_pipe),
        SANDBOXED(a_daily_rhythm_follows_the_calendar),
        SANDBOXED(a_runaway_record_does_not_stretch_the_period),
        SANDBOXED(running_jobs_go_on_where_they_ran),
        SANDBOXED(a_job_that_never_started_waits_at_the_beginning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
