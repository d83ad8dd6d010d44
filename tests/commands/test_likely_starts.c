// The likely starts of `when`, from a folder with a snapshot and a history.
#include "tests/support/queue_folder.h"

// On each day of February, ann ran three jobs for half of their limits, one after the other.
// `lines` are further records.
static void write_history(const char *lines)
{
    FILE *file = fopen("site/sacct.txt", "w");
    require(file, "cannot write sacct.txt");
    fputs("JobID|User|Partition|State|Submit|Start|End|Timelimit|NNodes|AllocTRES\n", file);
    for (int job = 0; job < 28 * 3; job++) {
        const char *day = text_of("2026-02-%02dT", 1 + job / 3);
        int start = 14 + 2 * (job % 3);
        fprintf(file, "%d|ann|gpu|COMPLETED|%s%d:00:00|%s%d:00:00|%s%d:30:00|03:00:00|1|%s\n",
                100 + job, day, start, day, start, day, start + 1, "cpu=1,gres/gpu=4,node=1");
    }
    fputs(lines, file);
    fclose(file);
}

TEST(jobs_that_end_before_their_limits_bring_the_likely_start_forward)
{
    write_busy_site();
    write_history("");

    // Job 1 has run for an hour of its likely hour and a half. Job 2 is as good as over.
    json_t *summary = when("--request '-N2 --gres=gpu:4 -t 10:00:00'");
    assert_near(json_number_at(job_in(summary, "3"), "start"), 7200, 0);
    assert_near(json_number_at(job_in(summary, "3"), "likely.median"), 1800, 60);
    assert_true(json_is_null(json_object_get(job_in(summary, "1"), "likely")));

    // Bob has no history, so job 3 uses half of its hour as the others' jobs do.
    assert_near(json_number_at(summary, "request.likely.median"), 3600, 60);
    assert_contains(when_says("--job 3"), "09:30");
}

TEST(a_job_that_the_history_has_as_running_is_no_example_of_a_run_time)
{
    write_busy_site();
    const char *lines = "";
    for (int job = 0; job < 10; job++)
        lines = text_of("%s%d|ann|gpu|RUNNING|2026-03-02T07:55:00|2026-03-02T07:55:00|Unknown|"
                        "03:00:00|1|cpu=1,gres/gpu=4,node=1\n",
                        lines, 200 + job);
    write_history(text_of("%s300|bob|gpu|COMPLETED|2026-03-02T08:58:00|2026-03-02T08:58:00|"
                          "2026-03-02T08:59:30|00:03:00|1|cpu=1,node=1\n",
                          lines));

    assert_near(json_number_at(job_in(when(""), "3"), "likely.early"), 1800, 60);
}

TEST(a_range_that_no_past_wait_corrects_is_wide_and_claims_no_coverage)
{
    write_busy_site();
    write_history("");
    shell(0, "sed -i '2,60d' site/sacct.txt");

    const char *said = when_says("--job 3");

    assert_contains(said, "09:10 to 10:30, roughly");
    assert_null(strstr(said, "80%"));
}

TEST(a_held_job_has_no_likely_start_and_one_with_a_dependency_waits_for_it)
{
    write_busy_site();
    write_history("");
    add_job((struct queued_job){.id = "4", .gpus = 1, .limit = "10:00", .reason = "JobHeldUser"});
    add_job((struct queued_job){.id = "5",
                                .gpus = 1,
                                .limit = "10:00",
                                .reason = "Dependency",
                                .dependency = "afterok:3(unfulfilled)"});

    json_t *summary = when("");
    assert_true(json_is_null(json_object_get(job_in(summary, "4"), "likely")));
    assert_near(json_number_at(job_in(summary, "5"), "likely.median"), 3600, 60);
}

TEST(without_a_history_there_is_no_range_and_it_says_so)
{
    write_busy_site();
    assert_true(json_is_null(json_object_get(job_in(when(""), "3"), "likely")));
    assert_contains(when_says(""), "has no history of jobs");
    assert_lacks(when_says(""), "dump of the pods");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(jobs_that_end_before_their_limits_bring_the_likely_start_forward),
        SANDBOXED(a_job_that_the_history_has_as_running_is_no_example_of_a_run_time),
        SANDBOXED(a_range_that_no_past_wait_corrects_is_wide_and_claims_no_coverage),
        SANDBOXED(a_held_job_has_no_likely_start_and_one_with_a_dependency_waits_for_it),
        SANDBOXED(without_a_history_there_is_no_range_and_it_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
