// What the records of an sacct export become: steps, repeats, waiting jobs, units and clocks.
#include "tests/support/sacct_rows.h"

#include "workloads/sacct/sacct_columns.h"

static json_t *shown(const char *text, const char *options)
{
    write_file("jobs.txt", text);
    return parsed(shell(0, "headroom show jobs.txt --json %s", options).out);
}

static const char *refusal(const char *text)
{
    write_file("jobs.txt", text);
    return shell(2, "headroom show jobs.txt").err;
}

static void assert_work(json_t *summary, double jobs, double cpu_seconds, double gpu_seconds)
{
    assert_near(json_figure(summary, "workload.jobs"), jobs, 0);
    assert_near(json_figure(summary, "workload.cpu_seconds"), cpu_seconds, 0.5);
    assert_near(json_figure(summary, "workload.gpu_seconds"), gpu_seconds, 0);
}

#define NINE "2026-01-05T09:00:00"
#define TEN "2026-01-05T10:00:00"

TEST(a_bare_elapsed_takes_the_unit_that_the_dates_confirm)
{
    const char *text = "JobID,Submit,Start,End,Elapsed,NCPUS\n1," NINE "," NINE "," TEN ",X,2\n";
    assert_work(shown(replaced(text, ",X,", ",3600,"), ""), 1, 7200, 0);
    assert_work(shown(replaced(text, ",X,", ",60,"), ""), 1, 7200, 0);
    assert_work(shown(replaced(text, ",X,", ",0.0416667,"), ""), 1, 7200, 0);
    assert_contains(refusal(replaced(text, ",X,", ",777,")), "ElapsedRaw");
    assert_contains(refusal("JobID,Submit,Elapsed,NCPUS\n1," NINE ",3600,2\n"), "ElapsedRaw");
}

#define FIXED_HEADER                                                                               \
    "JobID  User              Submit  Elapsed NCPUS\n"                                             \
    "----- ----- ------------------- -------- -----\n"
#define FIXED_TASK "70_1+   ann " NINE " 00:01:00     2\n"

TEST(cut_ids_are_neither_steps_nor_repeats)
{
    const char *dump = FIXED_HEADER FIXED_TASK "70_1+       " NINE " 00:01:00     2\n" FIXED_TASK;
    assert_work(shown(dump, ""), 2, 240, 0);
    assert_work(shown(text_of("%s%s", dump, dump), ""), 2, 240, 0);
    assert_contains(refusal("JobID|Submit|Elapsed|NCPUS\n70_1+|" NINE "|00:01:00|2\n"), "JobID");
    assert_contains(refusal("JobID|Submit|Elapsed|NCPUS\n7.0|" NINE "|00:01:00|2\n"), "step");
}

TEST(of_joined_outputs_the_record_that_tells_more_is_kept)
{
    const char *first = text_of(
        SACCT_HEADER "%s%s", sacct_line((struct history_row){"1", .state = "RUNNING", .end = -1}),
        sacct_line((struct history_row){"2_[1-2]", .state = "PENDING", .start = -1, .end = -1}));
    const char *second =
        text_of(SACCT_HEADER "%s%s%s", sacct_line((struct history_row){"1", .end = 60}),
                sacct_line((struct history_row){"2_1", .start = 60, .end = 70}),
                sacct_line((struct history_row){"2_2", .start = 60, .end = 80}));
    assert_work(shown(text_of("%s%s", first, second), ""), 3, 5400, 5400);
    assert_work(shown(text_of("%s%s", second, first), ""), 3, 5400, 5400);
    const char *other_columns =
        "NCPUS|JobID|Submit|Elapsed|AllocTRES\n4|9|2026-01-05T00:00:00|00:01:00|cpu=4\n";
    assert_work(shown(text_of("%s%s", second, other_columns), ""), 4, 5640, 5400);
}

TEST(a_pending_job_takes_the_part_of_its_limit_that_like_jobs_took)
{
    const char *text = text_of(
        SACCT_HEADER "%s%s%s", sacct_line((struct history_row){"1", .end = 30, .limit = 60}),
        sacct_line((struct history_row){"2", .user = "bo", .end = 6, .limit = 60}),
        sacct_line((struct history_row){"3_[1-5:2,8%2]", .state = "PENDING", .start = -1, .end = -1,
                                        .limit = 120}));
    assert_work(shown(text, ""), 6, 2160 + 4 * 3600, 2160 + 4 * 3600);
    assert_contains(shell(0, "headroom show jobs.txt").err, "4 jobs still pending");
    write_site("NodeName=g1 CPUs=8 Gres=gpu:8\nPartitionName=main Nodes=ALL");
    assert_near(json_figure(on_site("run", "--audit"), "makespan"), 7200, 0);
    assert_contains(refusal(replaced(text, ",8%2]", ",...]")), "SLURM_BITSTR_LEN");
    assert_contains(refusal(replaced(text, "1-5:2", "1-900000000")), "2,000,000");
}

TEST(a_job_that_was_cancelled_while_waiting_holds_its_place_until_then)
{
    write_site("NodeName=g1 CPUs=8 Gres=gpu:2\nPartitionName=main Nodes=ALL");
    write_file("jobs.txt",
               text_of(SACCT_HEADER "%s%s%s", sacct_line((struct history_row){"1", .end = 60}),
                       sacct_line((struct history_row){"2", .state = "CANCELLED by 7", .submit = 1,
                                                       .start = -1, .end = 20,
                                                       .tres = "cpu=1,gres/gpu=2"}),
                       sacct_line((struct history_row){"3", .submit = 2, .start = 20, .end = 30})));
    json_t *run = on_site("run", "--policy '{order: fifo, backfill: none}' --audit");
    assert_near(json_figure(run, "jobs.cancelled"), 1, 0);
    assert_near(json_figure(run, "recorded.simulated_wait.max"), 18 * 60, 0);
}

TEST(a_suspended_job_keeps_its_gpus_and_not_its_cpus)
{
    const char *text = "JobID|Submit|Start|End|Elapsed|Timelimit|AllocTRES\n1|" NINE "|" NINE
                       "|" TEN "|00:15:00|00:20:00|cpu=4,gres/gpu=2\n";
    assert_work(shown(text, ""), 1, 3600, 7200);
    json_t *run =
        parsed(shell(0, "headroom run jobs.txt --cluster '{g: {cpus: 4, gpus: 2}}' --json").out);
    assert_near(json_figure(run, "jobs.completed"), 1, 0);
    assert_work(shown(replaced(text, ",gres/gpu=2", ""), ""), 1, 3600, 0);
    assert_work(shown("JobID|Submit|Start|End|Suspended|NCPUS\n1|" NINE "|" NINE "|" TEN
                      "|00:45:00|4\n",
                      ""),
                1, 3600, 0);
}

TEST(a_runaway_record_ends_at_its_limit)
{
    assert_work(shown("JobID|State|Submit|Start|Elapsed|Timelimit|NCPUS\n1|RUNNING|" NINE "|" NINE
                      "|400-00:00:00|01:00:00|1\n",
                      ""),
                1, 3600, 0);
}

static double recorded_wait(const char *times, const char *elapsed)
{
    write_file("jobs.txt",
               text_of("JobID|Submit|Start|End|Elapsed|NCPUS\n1|%s|%s|1\n", times, elapsed));
    json_t *run = parsed(shell(0, "headroom run jobs.txt --cluster '{n: {cpus: 1}}' --json "
                                  "--set workload.trace.timezone=Europe/Berlin")
                             .out);
    return json_figure(run, "recorded.wait.mean");
}

TEST(a_time_zone_allows_for_summer_time)
{
    assert_near(
        recorded_wait("2026-03-29T01:59:00|2026-03-29T03:00:00|2026-03-29T03:10:00", "00:10:00"),
        60, 0);
    assert_near(
        recorded_wait("2026-10-25T02:10:00|2026-10-25T02:50:00|2026-10-25T03:10:00", "00:20:00"),
        6000, 0);
    assert_near(
        recorded_wait("2026-10-25T02:50:00|2026-10-25T02:10:00|2026-10-25T02:20:00", "00:10:00"),
        1200, 0);
    assert_contains(shell(2, "headroom show jobs.txt").err, "timezone");
    assert_contains(shell(2, "headroom show jobs.txt --set workload.trace.timezone=Mars").err,
                    "no zone 'Mars'");
}

TEST(json_has_waiting_arrays_and_may_be_joined)
{
    const char *dump =
        "{\"meta\": {}, \"jobs\": [\n{\"job_id\": 5, \"array\": {\"job_id\": 5, \"task\": "
        "\"0x16\"}, "
        "\"time\": {\"submission\": 1772442000, \"limit\": 10}, \"tres\": {\"allocated\": [], "
        "\"requested\": [{\"type\": \"cpu\", \"count\": 2}]}}], \"errors\": []}\n";
    assert_work(shown(dump, ""), 3, 3600, 0);
    assert_work(shown(text_of("%s%s", dump, dump), ""), 3, 3600, 0);
    assert_contains(refusal(replaced(dump, "], \"errors\": []}", "")), "is the file whole?");
}

TEST(a_row_that_does_not_match_the_header_is_an_error_unless_it_is_no_job)
{
    const char *row = sacct_line((struct history_row){"1", .end = 1});
    const char *next = sacct_line((struct history_row){"2", .end = 1});
    assert_work(shown(text_of(SACCT_HEADER "%ssacct: error: slow\n%s", row, next), ""), 2, 120,
                120);
    assert_contains(refusal(text_of(SACCT_HEADER "%s%s", replaced(row, "|ann", ""), next)),
                    "jobs.txt:2: this row has 12 cells");
}

TEST(quotes_and_delimiters_in_names_are_just_text)
{
    const char *text = "JobID|JobName|Submit|Elapsed|NCPUS\n1|\"a|" NINE "|00:01:00|1\n2|b|c|" NINE
                       "|00:01:00|1\n3|d\"|" NINE "|00:01:00|1\n";
    const char *const delimiters[] = {"|", "\t", ";", ","};
    for (size_t index = 0; index < 4; index++)
        assert_work(shown(replaced(text, "|", delimiters[index]), ""), 3, 180, 0);
    assert_work(shown("JobID,State,Submit,Elapsed,Timelimit,NCPUS\n5_[1,3],PENDING," NINE
                      ",00:00:00,00:01:00,1\n",
                      ""),
                2, 120, 0);
}

TEST(the_files_own_dates_tell_whether_the_day_is_first)
{
    json_t *summary = shown("JobID|Submit|Elapsed|NCPUS\n1|01/02/2026 "
                            "09:00:00|00:01:00|1\n2|13/02/2026 09:00:00|00:01:00|1\n",
                            "");
    assert_string_equal(json_text(summary, "start"), "2026-02-01T09:00:00");
}

TEST(a_gap_between_joined_outputs_must_be_confirmed)
{
    const char *late =
        sacct_line((struct history_row){"2", .submit = 14400, .start = 14400, .end = 14401});
    write_file("jobs.txt", text_of(SACCT_HEADER "%s" SACCT_HEADER "%s", late,
                                   sacct_line((struct history_row){"1", .end = 1440})));
    write_site("NodeName=g1 CPUs=1 Gres=gpu:1\nPartitionName=main Nodes=ALL");
    assert_contains(refusal_on_site("run", ""), "no job in the 9d before 2026-01-15");
    assert_near(
        json_figure(on_site("run", "--set workload.trace.to=2026-01-06"), "utilization.gpu"), 1, 0);
}

TEST(every_column_has_a_complete_row)
{
    for (size_t index = 0; index < SACCT_COLUMN_COUNT; index++) {
        const struct sacct_column_info *column = &SACCT_COLUMNS[index];
        assert_non_null(column->title);
        if (column->is_job_field)
            assert_true(sacct_column_stores_text(column));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_bare_elapsed_takes_the_unit_that_the_dates_confirm),
        SANDBOXED(cut_ids_are_neither_steps_nor_repeats),
        SANDBOXED(of_joined_outputs_the_record_that_tells_more_is_kept),
        SANDBOXED(a_pending_job_takes_the_part_of_its_limit_that_like_jobs_took),
        SANDBOXED(a_job_that_was_cancelled_while_waiting_holds_its_place_until_then),
        SANDBOXED(a_suspended_job_keeps_its_gpus_and_not_its_cpus),
        SANDBOXED(a_runaway_record_ends_at_its_limit),
        SANDBOXED(a_time_zone_allows_for_summer_time),
        SANDBOXED(json_has_waiting_arrays_and_may_be_joined),
        SANDBOXED(a_row_that_does_not_match_the_header_is_an_error_unless_it_is_no_job),
        SANDBOXED(quotes_and_delimiters_in_names_are_just_text),
        SANDBOXED(the_files_own_dates_tell_whether_the_day_is_first),
        SANDBOXED(a_gap_between_joined_outputs_must_be_confirmed),
        cmocka_unit_test(every_column_has_a_complete_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
