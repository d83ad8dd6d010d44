// The period that a trace covers, and the calendar.
//
// The times of a history_row are minutes since day 0, which is 2026-01-05.
#include "tests/support/sacct_rows.h"

#include "base/util/array.h"

enum { DAY_MINUTES = 1440, HOUR_SECONDS = 3600, DAY_SECONDS = 86400 };

// An export of 40 jobs, which have 200 GPU hours in all. From day 20 (2026-01-25) to day 30
// (2026-02-04), a job of one GPU runs for the first 5 hours of every 6.
static const char *ten_day_export(void)
{
    const char *text = SACCT_HEADER;
    for (int job = 0; job < 40; job++) {
        int submit = 20 * DAY_MINUTES + job * 6 * 60;
        struct history_row row = {
            .id = text_of("%d", 100 + job),
            .submit = submit,
            .start = submit,
            .end = submit + 5 * 60,
        };
        text = text_of("%s%s", text, sacct_line(row));
    }
    return text;
}

static const char TWO_GPU_SITE[] = "NodeName=g1 CPUs=2 Gres=gpu:2\n"
                                   "PartitionName=main Nodes=ALL\n";

// Replays jobs.txt on one node with two GPUs. It costs 1 an hour, so the cost is the length of the
// period in hours.
static json_t *replay(const char *options)
{
    write_site(TWO_GPU_SITE);
    return on_site("run", text_of("--audit --set cluster.g.price_per_hour=1 %s", options));
}

TEST(jobs_that_reach_beyond_an_export_do_not_stretch_its_period)
{
    const char *early = sacct_line((struct history_row){.id = "1", .end = 21 * DAY_MINUTES});
    const char *late = sacct_line((struct history_row){
        .id = "2",
        .submit = 29 * DAY_MINUTES,
        .start = 29 * DAY_MINUTES,
        .end = 50 * DAY_MINUTES,
    });
    write_file("jobs.txt", text_of("%s%s%s", ten_day_export(), early, late));

    json_t *summary = replay("");

    assert_string_equal(json_text(summary, "start"), "2026-01-25T00:00:00");
    assert_string_equal(json_text(summary, "period.end"), "2026-02-04T00:00:00");
    assert_near(json_number_at(summary, "period.already_running"), 1, 0);
    assert_near(json_number_at(summary, "jobs.completed"), 42, 0);

    // The period has 240 hours on two GPUs. The early and the late job each run for 24 of them.
    assert_near(json_number_at(summary, "cost"), 240, 1e-9);
    assert_near(json_number_at(summary, "gpu_hours.allocated"), 200 + 24 + 24, 1e-9);
    assert_near(json_number_at(summary, "offered_load.gpu"), 248.0 / 480, 1e-9);

    // The clock runs on from day 20 until the late job ends, on day 50.
    assert_near(json_number_at(summary, "makespan"), 30 * DAY_SECONDS, 0);
}

TEST(a_runaway_record_does_not_stretch_the_period)
{
    // Slurm believes that a job with a limit of an hour has been running for 30 days.
    const char *running = sacct_line(
        (struct history_row){.id = "1", .state = "RUNNING", .end = TIME_UNKNOWN, .limit = 60});
    const char *runaway = replaced(running, "0-00:00:00", "30-00:00:00");
    write_file("jobs.txt", text_of("%s%s", ten_day_export(), runaway));

    json_t *summary = replay("");

    assert_string_equal(json_text(summary, "start"), "2026-01-25T00:00:00");
}

TEST(a_given_period_counts_whole_and_leaves_out_the_rest)
{
    write_file("jobs.txt", ten_day_export());

    json_t *summary = replay("--set 'workload.trace.from=2026-02-03 01:00' "
                             "--set workload.trace.to=2026-02-06");

    // The period holds the last day's four jobs, less the first hour of one. It lasts for three
    // days less that hour, although its last two days are empty.
    assert_near(json_number_at(summary, "jobs.submitted"), 4, 0);
    assert_near(json_number_at(summary, "gpu_hours.allocated"), 19, 1e-9);
    assert_near(json_number_at(summary, "cost"), 71, 1e-9);
}

TEST(the_empty_end_of_a_given_period_is_idle_for_lack_of_demand)
{
    write_site(TWO_GPU_SITE);
    write_file("jobs.txt", ten_day_export());

    json_t *explained = on_site("explain", "--set workload.trace.from=2026-02-03 "
                                           "--set workload.trace.to=2026-02-06");

    // Two GPUs for three days, less four jobs of five hours.
    assert_near(json_number_at(explained, "gpu_hours.idle.no_demand"), 144 - 20, 1e-9);
}

TEST(a_period_that_does_not_suit_the_trace_is_refused)
{
    write_site(TWO_GPU_SITE);
    write_file("jobs.txt", ten_day_export());

    assert_contains(refusal_on_site("run", "--set workload.trace.from=2027-01-01"), "period");
    assert_contains(refusal_on_site("run", "--set workload.trace.from=3d"), "has dates");
}

TEST(what_ran_at_the_beginning_goes_before_the_queue)
{
    // When the period begins at 100, `over` has ended, and `ran` has 200 seconds left. `urgent`
    // must wait for them, although it is older, shorter and of a higher priority.
    write_file("jobs.csv", "id,submit,runtime,limit,recorded_wait,priority\n"
                           "urgent,0,10,10,300,9\n"
                           "ran,10,290,400,0,0\n"
                           "over,0,5,5,0,0\n");
    const char *const ORDERS[] = {"fifo", "priority", "sjf", "fair-share"};

    for (size_t index = 0; index < LENGTH(ORDERS); index++) {
        struct said said = shell(0,
                                 "headroom run jobs.csv --cluster '{n: {cpus: 1}}' --audit --json "
                                 "--set workload.trace.from=100 --set policy.order=%s",
                                 ORDERS[index]);

        // `ran` does not count towards waits.
        json_t *summary = parsed(said.out);
        assert_near(json_number_at(summary, "jobs.completed"), 2, 0);
        assert_near(json_number_at(summary, "wait.mean"), 200, 0);
        assert_near(json_number_at(summary, "recorded.wait.mean"), 200, 0);
    }
}

TEST(running_jobs_go_on_where_they_ran)
{
    write_site("NodeName=a1 CPUs=2 Gres=gpu:a100:1\n"
               "NodeName=v1 CPUs=2 Gres=gpu:v100:1\n"
               "PartitionName=main Nodes=ALL\n");
    const char *on_v100 =
        sacct_line((struct history_row){.id = "1", .end = 600, .node_list = "v1"});
    const char *needs_a100 = sacct_line((struct history_row){
        .id = "2",
        .submit = 70,
        .start = 70,
        .end = 80,
        .node_list = "a1",
        .tres = "cpu=1,gres/gpu:a100=1,gres/gpu=1",
    });
    // This job is over before the period, so it does not matter that the site lacks its partition.
    const char *over =
        sacct_line((struct history_row){.id = "3", .partition = "retired", .end = 10});
    write_file("jobs.txt", text_of(SACCT_HEADER "%s%s%s", on_v100, needs_a100, over));

    json_t *summary = on_site("run", "--audit --set 'workload.trace.from=2026-01-05 01:00'");

    // Job 1 could use either GPU. Had it moved to a1, job 2 would have waited.
    assert_near(json_number_at(summary, "jobs.completed"), 2, 0);
    assert_near(json_number_at(summary, "wait.max"), 0, 0);
}

static const char *pending_job(const char *id, int submit)
{
    return sacct_line((struct history_row){
        .id = id,
        .state = "PENDING",
        .submit = submit,
        .start = TIME_UNKNOWN,
        .end = TIME_UNKNOWN,
        .limit = 10,
    });
}

TEST(a_job_that_never_started_waits_at_the_beginning)
{
    write_file("jobs.txt", text_of(SACCT_HEADER "%s%s", pending_job("1", 0), pending_job("2", 90)));

    // The period begins between the two submits.
    json_t *summary = replay("--set 'workload.trace.from=2026-01-05 01:00'");

    assert_near(json_number_at(summary, "jobs.completed"), 2, 0);
    assert_near(json_number_at(summary, "period.already_running"), 0, 0);
}

// The scenario's jobs, each as a line of its id and its submit time in seconds.
static const char *submits_of(const char *scenario)
{
    write_file("s.yaml", scenario);
    shell(0, "headroom show s.yaml --out shown --no-report");
    return shell(0, "sed 1d shown/workload.csv | cut -d, -f1,4").out;
}

// Writes b.csv with a job at midnight, and a.csv with a job an hour later.
static void write_dated_traces(void)
{
    write_file("a.csv", "id,submit,runtime\n"
                        "a,2026-01-05 01:00,1\n");
    write_file("b.csv", "id,submit,runtime\n"
                        "b,2026-01-05 00:00,1\n");
}

TEST(dated_traces_share_one_calendar)
{
    write_dated_traces();

    const char *submits = submits_of("workload: {a: a.csv, b: b.csv}\n");

    assert_string_equal(submits, "b,0\n"
                                 "a,3600\n");
}

TEST(a_delay_takes_a_trace_off_the_calendar)
{
    write_dated_traces();

    const char *submits = submits_of("workload: {a: {trace: a.csv, delay: 0}, b: b.csv}\n");

    assert_string_equal(submits, "a,0\n"
                                 "b,0\n");
}

TEST(a_dated_trace_counts_from_the_start_of_the_scenario)
{
    write_dated_traces();

    const char *submits = submits_of("start: 2026-01-04 23:00\n"
                                     "workload: {a: a.csv}\n");

    assert_string_equal(submits, "a,7200\n");
}

TEST(a_listed_job_shares_the_calendar_of_a_trace)
{
    write_dated_traces();

    const char *submits =
        submits_of("workload:\n"
                   "  b: b.csv\n"
                   "  c: {jobs: [{id: c, submit: 2026-01-05 00:01, runtime: 1}]}\n");

    assert_string_equal(submits, "b,0\n"
                                 "c,60\n");
}

TEST(a_daily_rhythm_follows_the_calendar)
{
    // Jobs arrive only in the hour from 14:00, which is five hours after the start.
    const char *submits =
        submits_of("start: 2026-01-05 09:00\n"
                   "workload:\n"
                   "  a:\n"
                   "    count: 1\n"
                   "    runtime: 1\n"
                   "    arrivals:\n"
                   "      every: 1d\n"
                   "      daily: [0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0]\n");

    assert_string_equal(submits, "a-0,18000\n");
}

static const char DATED_SCENARIO[] =
    "start: 2026-01-05 09:00\n"
    "until: 2026-01-05 12:00\n"
    "cluster: {n: {cpus: 1, outages: [{node: 0, at: 2026-01-05 09:30, for: 1h}]}}\n"
    "workload: {a: {count: 1, submit: 2026-01-05 10:00, runtime: 1d}}\n";

TEST(with_a_start_any_time_may_be_a_date)
{
    write_file("s.yaml", DATED_SCENARIO);

    json_t *summary = parsed(shell(0, "headroom run s.yaml --json").out);

    // The job waits from 10:00 until the outage ends at 10:30, and the run stops at 12:00.
    assert_near(json_number_at(summary, "wait.mean"), 1800, 0);
    assert_near(json_number_at(summary, "makespan"), 3 * HOUR_SECONDS, 0);
}

TEST(a_saved_scenario_keeps_its_dates)
{
    write_file("s.yaml", DATED_SCENARIO);

    json_t *first = parsed(shell(0, "headroom run s.yaml --json --out first --no-report").out);
    json_t *again = parsed(shell(0, "headroom run first/scenario.yaml --json").out);

    assert_true(json_equal(again, first));
}

TEST(without_a_start_a_date_is_refused)
{
    write_file("s.yaml", replaced(DATED_SCENARIO, "start: 2026-01-05 09:00\n", ""));

    assert_contains(shell(2, "headroom run s.yaml").err, "needs a `start`");
}

TEST(a_trace_that_sets_the_start_may_be_a_pipe)
{
    write_file("a.csv", "submit,runtime\n"
                        "2026-01-05 01:00,1d\n");

    struct said said = shell(0, "cat a.csv | headroom run /dev/stdin --cluster '{n: {cpus: 1}}' "
                                "--until '2026-01-05 03:00' --json");

    assert_near(json_number_at(parsed(said.out), "makespan"), 2 * HOUR_SECONDS, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_that_reach_beyond_an_export_do_not_stretch_its_period),
        SANDBOXED(a_runaway_record_does_not_stretch_the_period),
        SANDBOXED(a_given_period_counts_whole_and_leaves_out_the_rest),
        SANDBOXED(the_empty_end_of_a_given_period_is_idle_for_lack_of_demand),
        SANDBOXED(a_period_that_does_not_suit_the_trace_is_refused),
        SANDBOXED(what_ran_at_the_beginning_goes_before_the_queue),
        SANDBOXED(running_jobs_go_on_where_they_ran),
        SANDBOXED(a_job_that_never_started_waits_at_the_beginning),
        SANDBOXED(dated_traces_share_one_calendar),
        SANDBOXED(a_delay_takes_a_trace_off_the_calendar),
        SANDBOXED(a_dated_trace_counts_from_the_start_of_the_scenario),
        SANDBOXED(a_listed_job_shares_the_calendar_of_a_trace),
        SANDBOXED(a_daily_rhythm_follows_the_calendar),
        SANDBOXED(with_a_start_any_time_may_be_a_date),
        SANDBOXED(a_saved_scenario_keeps_its_dates),
        SANDBOXED(without_a_start_a_date_is_refused),
        SANDBOXED(a_trace_that_sets_the_start_may_be_a_pipe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
