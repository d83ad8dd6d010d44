// What the records of an sacct export become: steps, repeats, waiting jobs, units and clocks.
#include "tests/support/sacct_rows.h"

#include "base/util/array.h"
#include "workloads/sacct/sacct_columns.h"

#define ROW(...) sacct_line((struct history_row){__VA_ARGS__})
#define STILL_PENDING .state = "PENDING", .start = TIME_UNKNOWN, .end = TIME_UNKNOWN

// The summary that `show` gives of an export.
static json_t *shown(const char *export)
{
    write_file("jobs.txt", export);
    return parsed(shell(0, "headroom show jobs.txt --json").out);
}

// What `show` says as it refuses an export.
static const char *refusal(const char *export)
{
    write_file("jobs.txt", export);
    return shell(2, "headroom show jobs.txt").err;
}

struct work {
    int jobs;
    int cpu_seconds;
    int gpu_seconds;
};

#define assert_work(export, ...) check_work(export, (struct work){__VA_ARGS__})

static void check_work(const char *export, struct work wanted)
{
    json_t *summary = shown(export);
    assert_near(json_number_at(summary, "workload.jobs"), wanted.jobs, 0);
    assert_near(json_number_at(summary, "workload.cpu_seconds"), wanted.cpu_seconds, 0.5);
    assert_near(json_number_at(summary, "workload.gpu_seconds"), wanted.gpu_seconds, 0);
}

// An hour on two CPUs, by its dates.
static const char *hour_with_elapsed(const char *elapsed)
{
    return text_of("JobID,Submit,Start,End,Elapsed,NCPUS\n"
                   "1,2026-01-05T09:00:00,2026-01-05T09:00:00,2026-01-05T10:00:00,%s,2\n",
                   elapsed);
}

TEST(a_bare_elapsed_takes_the_unit_that_the_dates_confirm)
{
    assert_work(hour_with_elapsed("3600"), .jobs = 1, .cpu_seconds = 7200);      // seconds
    assert_work(hour_with_elapsed("60"), .jobs = 1, .cpu_seconds = 7200);        // minutes
    assert_work(hour_with_elapsed("0.0416667"), .jobs = 1, .cpu_seconds = 7200); // days
}

TEST(a_bare_elapsed_that_no_dates_confirm_is_refused)
{
    const char *without_dates = "JobID,Submit,Elapsed,NCPUS\n"
                                "1,2026-01-05T09:00:00,3600,2\n";

    assert_contains(refusal(hour_with_elapsed("777")), "ElapsedRaw");
    assert_contains(refusal(without_dates), "ElapsedRaw");
}

// In fixed columns, sacct cuts a long id and ends it with a plus. The row without a user is a step.
TEST(cut_ids_are_neither_steps_nor_repeats)
{
    const char *export = "JobID  User              Submit  Elapsed NCPUS\n"
                         "----- ----- ------------------- -------- -----\n"
                         "70_1+   ann 2026-01-05T09:00:00 00:01:00     2\n"
                         "70_1+       2026-01-05T09:00:00 00:01:00     2\n"
                         "70_1+   ann 2026-01-05T09:00:00 00:01:00     2\n";

    assert_work(export, .jobs = 2, .cpu_seconds = 240);
    assert_work(text_of("%s%s", export, export), .jobs = 2, .cpu_seconds = 240);
}

TEST(a_cut_id_without_a_user_column_is_refused)
{
    const char *export = "JobID|Submit|Elapsed|NCPUS\n"
                         "70_1+|2026-01-05T09:00:00|00:01:00|2\n";
    assert_contains(refusal(export), "JobID");
}

TEST(an_export_of_steps_alone_is_refused)
{
    const char *export = "JobID|Submit|Elapsed|NCPUS\n"
                         "7.0|2026-01-05T09:00:00|00:01:00|2\n";
    assert_contains(refusal(export), "step");
}

// Three jobs of 60, 10 and 20 minutes, which make 5400 s.
static const char *three_ended_jobs(void)
{
    const char *job = ROW("1", .end = 60);
    const char *first_task = ROW("2_1", .start = 60, .end = 70);
    const char *second_task = ROW("2_2", .start = 60, .end = 80);
    return text_of(SACCT_HEADER "%s%s%s", job, first_task, second_task);
}

TEST(of_joined_outputs_the_record_that_tells_more_is_kept)
{
    const char *running = ROW("1", .state = "RUNNING", .end = TIME_UNKNOWN);
    const char *pending = ROW("2_[1-2]", STILL_PENDING);
    const char *earlier = text_of(SACCT_HEADER "%s%s", running, pending);
    const char *later = three_ended_jobs();

    struct work of_later = {.jobs = 3, .cpu_seconds = 5400, .gpu_seconds = 5400};
    check_work(text_of("%s%s", earlier, later), of_later);
    check_work(text_of("%s%s", later, earlier), of_later);
}

TEST(joined_outputs_may_have_different_columns)
{
    const char *other = "NCPUS|JobID|Submit|Elapsed|AllocTRES\n"
                        "4|9|2026-01-05T00:00:00|00:01:00|cpu=4\n";
    const char *joined = text_of("%s%s", three_ended_jobs(), other);

    assert_work(joined, .jobs = 4, .cpu_seconds = 5400 + 4 * 60, .gpu_seconds = 5400);
}

// Ann's ended job took half of its limit and Bo's a tenth, 2160 s in all. The array is Ann's.
static const char *export_with_pending_array(const char *id)
{
    const char *anns = ROW("1", .end = 30, .limit = 60);
    const char *bos = ROW("2", .user = "bo", .end = 6, .limit = 60);
    const char *array = ROW(id, STILL_PENDING, .limit = 120);
    return text_of(SACCT_HEADER "%s%s%s", anns, bos, array);
}

TEST(a_pending_job_takes_the_part_of_its_limit_that_like_jobs_took)
{
    // Tasks 1, 3, 5 and 8 take half of two hours each, and run two at a time.
    const char *export = export_with_pending_array("3_[1-5:2,8%2]");
    int seconds = 2160 + 4 * 3600;
    write_site("NodeName=g1 CPUs=8 Gres=gpu:8\n"
               "PartitionName=main Nodes=ALL");

    assert_work(export, .jobs = 6, .cpu_seconds = seconds, .gpu_seconds = seconds);
    assert_contains(shell(0, "headroom show jobs.txt").err, "4 jobs still pending");
    assert_near(json_number_at(on_site("run", "--audit"), "makespan"), 7200, 0);
}

TEST(a_pending_array_that_is_cut_or_huge_is_refused)
{
    assert_contains(refusal(export_with_pending_array("3_[1-5:2,...]")), "SLURM_BITSTR_LEN");
    assert_contains(refusal(export_with_pending_array("3_[1-900000000,8%2]")), "2,000,000");
}

TEST(a_job_that_was_cancelled_while_waiting_holds_its_place_until_then)
{
    write_site("NodeName=g1 CPUs=8 Gres=gpu:2\n"
               "PartitionName=main Nodes=ALL");
    const char *running = ROW("1", .end = 60);
    const char *cancelled = ROW("2", .state = "CANCELLED by 7", .submit = 1, .start = TIME_UNKNOWN,
                                .end = 20, .tres = "cpu=1,gres/gpu=2");
    const char *behind_it = ROW("3", .submit = 2, .start = 20, .end = 30);
    write_file("jobs.txt", text_of(SACCT_HEADER "%s%s%s", running, cancelled, behind_it));

    json_t *run = on_site("run", "--policy '{order: fifo, backfill: none}' --audit");

    assert_near(json_number_at(run, "jobs.cancelled"), 1, 0);
    assert_near(json_number_at(run, "recorded.simulated_wait.max"), (20 - 2) * 60, 0);
}

// It ran for 15 minutes of the hour between its start and its end.
static const char SUSPENDED[] = "JobID|Submit|Start|End|Elapsed|Timelimit|AllocTRES\n"
                                "1|2026-01-05T09:00:00|2026-01-05T09:00:00|2026-01-05T10:00:00|"
                                "00:15:00|00:20:00|cpu=4,gres/gpu=2\n";

TEST(a_suspended_job_keeps_its_gpus_and_not_its_cpus)
{
    assert_work(SUSPENDED, .jobs = 1, .cpu_seconds = 4 * 900, .gpu_seconds = 2 * 3600);
    assert_work(replaced(SUSPENDED, ",gres/gpu=2", ""), .jobs = 1, .cpu_seconds = 4 * 900);
}

TEST(time_suspended_does_not_count_against_the_limit)
{
    write_file("jobs.txt", SUSPENDED);
    struct said run = shell(0, "headroom run jobs.txt --cluster '{g: {cpus: 4, gpus: 2}}' --json");
    assert_near(json_number_at(parsed(run.out), "jobs.completed"), 1, 0);
}

TEST(a_suspended_column_stands_in_for_elapsed)
{
    const char *export =
        "JobID|Submit|Start|End|Suspended|NCPUS\n"
        "1|2026-01-05T09:00:00|2026-01-05T09:00:00|2026-01-05T10:00:00|00:45:00|4\n";
    assert_work(export, .jobs = 1, .cpu_seconds = 4 * 900);
}

TEST(a_runaway_record_ends_at_its_limit)
{
    const char *export =
        "JobID|State|Submit|Start|Elapsed|Timelimit|NCPUS\n"
        "1|RUNNING|2026-01-05T09:00:00|2026-01-05T09:00:00|400-00:00:00|01:00:00|1\n";
    assert_work(export, .jobs = 1, .cpu_seconds = 3600);
}

static void write_job(const char *row)
{
    write_file("jobs.txt", text_of("JobID|Submit|Start|End|Elapsed|NCPUS\n%s", row));
}

static double recorded_wait_in_berlin(void)
{
    struct said run = shell(0, "headroom run jobs.txt --cluster '{n: {cpus: 1}}' --json "
                               "--set workload.trace.timezone=Europe/Berlin");
    return json_number_at(parsed(run.out), "recorded.wait.mean");
}

// Berlin's clocks skip the hour from 02:00 on 29 March, and repeat it on 25 October.
static const char STARTS_BEFORE_ITS_SUBMIT[] =
    "1|2026-10-25T02:50:00|2026-10-25T02:10:00|2026-10-25T02:20:00|00:10:00|1\n";

TEST(a_time_zone_allows_for_summer_time)
{
    write_job("1|2026-03-29T01:59:00|2026-03-29T03:00:00|2026-03-29T03:10:00|00:10:00|1\n");
    assert_near(recorded_wait_in_berlin(), 60, 0);

    // Its end and its elapsed time put the start at the second 02:50.
    write_job("1|2026-10-25T02:10:00|2026-10-25T02:50:00|2026-10-25T03:10:00|00:20:00|1\n");
    assert_near(recorded_wait_in_berlin(), 100 * 60, 0);

    write_job(STARTS_BEFORE_ITS_SUBMIT);
    assert_near(recorded_wait_in_berlin(), 20 * 60, 0);
}

TEST(a_start_before_the_submit_asks_for_a_known_time_zone)
{
    write_job(STARTS_BEFORE_ITS_SUBMIT);

    assert_contains(shell(2, "headroom show jobs.txt").err, "timezone");
    assert_contains(shell(2, "headroom show jobs.txt --set workload.trace.timezone=Mars").err,
                    "no zone 'Mars'");
}

// The mask 0x16 has three tasks, each on two CPUs for ten minutes.
static const char JSON_WITH_WAITING_ARRAY[] =
    "{\"meta\": {}, \"jobs\": [\n"
    "{\"job_id\": 5, \"array\": {\"job_id\": 5, \"task\": \"0x16\"}, "
    "\"time\": {\"submission\": 1772442000, \"limit\": 10}, "
    "\"tres\": {\"allocated\": [], \"requested\": [{\"type\": \"cpu\", \"count\": 2}]}}"
    "], \"errors\": []}\n";

TEST(json_has_waiting_arrays_and_may_be_joined)
{
    const char *export = JSON_WITH_WAITING_ARRAY;
    assert_work(export, .jobs = 3, .cpu_seconds = 3600);
    assert_work(text_of("%s%s", export, export), .jobs = 3, .cpu_seconds = 3600);
}

TEST(json_that_is_cut_short_is_refused)
{
    const char *cut = replaced(JSON_WITH_WAITING_ARRAY, "], \"errors\": []}", "");
    assert_contains(refusal(cut), "is the file whole?");
}

TEST(a_row_that_does_not_match_the_header_is_an_error_unless_it_is_no_job)
{
    const char *first = ROW("1", .end = 1);
    const char *second = ROW("2", .end = 1);

    const char *with_message = text_of(SACCT_HEADER "%ssacct: error: slow\n%s", first, second);
    assert_work(with_message, .jobs = 2, .cpu_seconds = 120, .gpu_seconds = 120);

    const char *with_short_row = text_of(SACCT_HEADER "%s%s", replaced(first, "|ann", ""), second);
    assert_contains(refusal(with_short_row), "jobs.txt:2: this row has 12 cells");
}

TEST(quotes_and_delimiters_in_names_are_just_text)
{
    const char *export = "JobID|JobName|Submit|Elapsed|NCPUS\n"
                         "1|\"a|2026-01-05T09:00:00|00:01:00|1\n"
                         "2|b|c|2026-01-05T09:00:00|00:01:00|1\n"
                         "3|d\"|2026-01-05T09:00:00|00:01:00|1\n";
    const char *const delimiters[] = {"|", "\t", ";", ","};

    for (size_t index = 0; index < LENGTH(delimiters); index++)
        assert_work(replaced(export, "|", delimiters[index]), .jobs = 3, .cpu_seconds = 180);
}

TEST(a_comma_in_an_arrays_id_is_no_delimiter)
{
    const char *export = "JobID,State,Submit,Elapsed,Timelimit,NCPUS\n"
                         "5_[1,3],PENDING,2026-01-05T09:00:00,00:00:00,00:01:00,1\n";
    assert_work(export, .jobs = 2, .cpu_seconds = 120);
}

TEST(the_files_own_dates_tell_whether_the_day_is_first)
{
    json_t *summary = shown("JobID|Submit|Elapsed|NCPUS\n"
                            "1|01/02/2026 09:00:00|00:01:00|1\n"
                            "2|13/02/2026 09:00:00|00:01:00|1\n");
    assert_string_equal(json_text(summary, "start"), "2026-02-01T09:00:00");
}

TEST(a_gap_between_joined_outputs_must_be_confirmed)
{
    enum { ONE_DAY = 1440, TEN_DAYS = 10 * ONE_DAY };
    const char *early = ROW("1", .end = ONE_DAY);
    const char *late = ROW("2", .submit = TEN_DAYS, .start = TEN_DAYS, .end = TEN_DAYS + 1);
    write_file("jobs.txt", text_of(SACCT_HEADER "%s" SACCT_HEADER "%s", late, early));
    write_site("NodeName=g1 CPUs=1 Gres=gpu:1\n"
               "PartitionName=main Nodes=ALL");

    assert_contains(refusal_on_site("run", ""), "no job in the 9d before 2026-01-15");

    json_t *first_day = on_site("run", "--set workload.trace.to=2026-01-06");
    assert_near(json_number_at(first_day, "utilization.gpu"), 1, 0);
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
        SANDBOXED(a_bare_elapsed_that_no_dates_confirm_is_refused),
        SANDBOXED(cut_ids_are_neither_steps_nor_repeats),
        SANDBOXED(a_cut_id_without_a_user_column_is_refused),
        SANDBOXED(an_export_of_steps_alone_is_refused),
        SANDBOXED(of_joined_outputs_the_record_that_tells_more_is_kept),
        SANDBOXED(joined_outputs_may_have_different_columns),
        SANDBOXED(a_pending_job_takes_the_part_of_its_limit_that_like_jobs_took),
        SANDBOXED(a_pending_array_that_is_cut_or_huge_is_refused),
        SANDBOXED(a_job_that_was_cancelled_while_waiting_holds_its_place_until_then),
        SANDBOXED(a_suspended_job_keeps_its_gpus_and_not_its_cpus),
        SANDBOXED(time_suspended_does_not_count_against_the_limit),
        SANDBOXED(a_suspended_column_stands_in_for_elapsed),
        SANDBOXED(a_runaway_record_ends_at_its_limit),
        SANDBOXED(a_time_zone_allows_for_summer_time),
        SANDBOXED(a_start_before_the_submit_asks_for_a_known_time_zone),
        SANDBOXED(json_has_waiting_arrays_and_may_be_joined),
        SANDBOXED(json_that_is_cut_short_is_refused),
        SANDBOXED(a_row_that_does_not_match_the_header_is_an_error_unless_it_is_no_job),
        SANDBOXED(quotes_and_delimiters_in_names_are_just_text),
        SANDBOXED(a_comma_in_an_arrays_id_is_no_delimiter),
        SANDBOXED(the_files_own_dates_tell_whether_the_day_is_first),
        SANDBOXED(a_gap_between_joined_outputs_must_be_confirmed),
        cmocka_unit_test(every_column_has_a_complete_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
