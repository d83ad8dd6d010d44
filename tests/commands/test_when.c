// `when` and `when --job`, on queues whose starts were worked out by hand.
#include "tests/support/queue_folder.h"

static double start_of(const json_t *summary, const char *id)
{
    return json_number_at(job_in(summary, id), "start");
}

TEST(a_waiting_job_starts_when_the_limits_of_those_in_its_way_are_over)
{
    write_busy_site();

    json_t *summary = when("");

    assert_string_equal(json_text(summary, "now"), "2026-03-02T09:00:00");
    assert_string_equal(json_text(job_in(summary, "1"), "state"), "running");
    assert_near(start_of(summary, "1"), -3600, 0);
    assert_string_equal(json_text(job_in(summary, "3"), "state"), "pending");
    assert_string_equal(json_text(job_in(summary, "3"), "reason"), "full");
    assert_near(start_of(summary, "3"), 7200, 0);
    assert_contains(when_says(""), "job 3 starts on Mon 02 Mar 11:00, in 2h");
}

TEST(slurms_own_estimate_changes_nothing)
{
    write_busy_site();
    const char *jobs = read_file("site/jobs.txt");
    write_file("site/jobs.txt",
               replaced(jobs, "StartTime=Unknown", "StartTime=2026-03-02T09:30:00"));

    assert_near(start_of(when(""), "3"), 7200, 0);
}

TEST(clock_times_are_those_of_the_site)
{
    write_busy_site();
    write_file("site/date.txt", "2026-03-02T10:00:00+01:00\n");
    write_file("site/jobs.txt", replaced(read_file("site/jobs.txt"), "T08:00:00", "T08:00:00Z"));

    assert_string_equal(json_text(job_in(when(""), "3"), "start_at"), "2026-03-02T12:00:00+01:00");
    assert_contains(when_says(""), "Mon 02 Mar 12:00");
}

TEST(a_running_job_whose_node_is_unknown_gives_a_warning)
{
    write_site("");
    add_job((struct queued_job){.id = "1", .gpus = 4, .limit = "03:00:00", .running_on = "x1"});

    assert_contains(shell(0, "headroom when site").err, "the nodes of 1 job that ran are gone");
}

TEST(run_too_says_who_must_release_a_held_job)
{
    write_site("");
    add_job((struct queued_job){.id = "1", .gpus = 1, .limit = "10:00", .reason = "JobHeldAdmin"});

    assert_contains(shell(0, "headroom run site").err, "an administrator to release it");
}

TEST(a_job_of_several_partitions_is_shown_in_the_one_where_it_starts)
{
    write_busy_site();
    add_job((struct queued_job){.id = "4", .gpus = 4, .limit = "03:00:00"});
    shell(0, "sed -i '$s/Partition=gpu/Partition=gpu,old/' site/jobs.txt");

    assert_string_equal(json_text(job_in(when(""), "4"), "partition"), "old");
}

TEST(the_tasks_of_a_singleton_array_start_together)
{
    write_site("");
    add_job((struct queued_job){.id = "1", .gpus = 1, .limit = "02:00:00", .running_on = "a1"});
    add_job((struct queued_job){.id = "2 ArrayJobId=2 ArrayTaskId=1-3",
                                .gpus = 1,
                                .limit = "01:00:00",
                                .reason = "Dependency",
                                .dependency = "singleton(unfulfilled)"});

    json_t *summary = when("");

    assert_near(json_number_at(job_in(summary, "2_1"), "start"), 3600, 30);
    assert_near(json_number_at(job_in(summary, "2_3"), "start"), 3600, 30);
    shell(0, "headroom run site --audit");
}

TEST(a_held_job_and_those_that_depend_on_it_have_no_start)
{
    write_busy_site();
    add_job((struct queued_job){.id = "4", .gpus = 1, .limit = "10:00", .reason = "JobHeldAdmin"});
    add_job((struct queued_job){.id = "5",
                                .gpus = 1,
                                .limit = "10:00",
                                .reason = "Dependency",
                                .dependency = "afterok:4(unfulfilled)"});

    json_t *summary = when("");

    assert_true(json_is_null(json_object_get(job_in(summary, "4"), "start")));
    assert_contains(json_text(job_in(summary, "4"), "no_start"), "an administrator to release it");
    assert_true(json_is_null(json_object_get(job_in(summary, "5"), "start")));
    assert_string_equal(json_text(job_in(summary, "5"), "reason"), "dependency");
}

TEST(a_job_behind_one_without_a_limit_gets_words_and_no_date)
{
    write_site("");
    add_job((struct queued_job){.id = "1", .gpus = 4, .limit = "UNLIMITED", .running_on = "a1"});
    add_job((struct queued_job){.id = "2", .nodes = 2, .gpus = 4, .limit = "10:00"});

    assert_true(json_is_null(json_object_get(job_in(when(""), "2"), "start")));
    assert_contains(when_says("--job 2"), "it waits for jobs that have no time limit to end");
}

TEST(a_drained_node_is_the_reason_only_for_a_job_that_cannot_do_without_it)
{
    write_site("NodeName=a3 CPUs=16 RealMemory=64000 Gres=gpu:a100:4");
    write_file("site/slurm.conf",
               replaced(read_file("site/slurm.conf"), "Nodes=a[1-2]", "Nodes=a[1-3]"));
    add_job((struct queued_job){
        .id = "1", .nodes = 2, .gpus = 4, .limit = "03:00:00", .running_on = "a[1-2]"});
    add_job((struct queued_job){.id = "2", .gpus = 4, .limit = "10:00"});
    add_job((struct queued_job){.id = "3", .nodes = 3, .gpus = 4, .limit = "10:00"});
    const char *drain = "--set 'node_events=[{node: a3, state: draining, at: 0}]'";

    json_t *summary = when(text_of("--job 2 %s", drain));

    assert_string_equal(json_text(job_in(summary, "2"), "reason"), "full");
    assert_near(json_number_at(summary, "job.causes.full"), 7200, 0);
    assert_contains(json_text(job_in(summary, "3"), "no_start"), "down or drained");
    assert_string_equal(json_text(job_in(summary, "3"), "reason"), "down");
}

TEST(a_clock_that_is_stopped_early_is_named)
{
    write_busy_site();

    assert_contains(json_text(job_in(when("--until 1h"), "3"), "no_start"), "in the 1h");
}

TEST(an_old_snapshot_is_warned_of)
{
    write_site("");
    write_file("site/date.txt", "2020-03-02T09:00:00\n");

    assert_contains(shell(0, "headroom when site").err, "old");
}

TEST(set_changes_the_site)
{
    write_busy_site();
    add_job((struct queued_job){.id = "4", .gpus = 1, .limit = "10:00"});

    assert_near(start_of(when(""), "4"), 0, 30);
    assert_near(start_of(when("--set policy.backfill=none"), "4"), 10800, 0);
}

TEST(a_job_is_told_its_causes_and_the_jobs_in_its_way)
{
    write_busy_site();

    json_t *job = json_object_get(when("--job 3"), "job");

    assert_near(json_number_at(job, "causes.full"), 7200, 0);
    assert_string_equal(json_string_value(json_array_get(json_object_get(job, "blockers"), 0)),
                        "1");
    assert_contains(when_says("--job 3"), "1 ann running 4 Mon 02 Mar 08:00 Mon 02 Mar 11:00");
    assert_contains(when_says("--job 1"), "has been running since Mon 02 Mar 08:00");
}

TEST(an_array_is_found_by_each_id_that_slurm_prints)
{
    write_busy_site();
    add_job((struct queued_job){
        .id = "14 ArrayJobId=14 ArrayTaskId=3-5", .gpus = 4, .limit = "05:00:00"});

    assert_string_equal(json_text(when("--job 14_4"), "job.id"), "14_4");
    assert_string_equal(json_text(when("--job 14"), "job.id"), "14_3");
    assert_string_equal(json_text(when("--job '14_[3-5%2]'"), "job.id"), "14_3");
    assert_contains(shell(2, "headroom when site --job 14_9").err, "no job '14_9'");
}

TEST(a_long_queue_is_cut_short_and_a_user_sees_their_own_jobs)
{
    write_busy_site();
    for (int id = 100; id < 140; id++)
        add_job((struct queued_job){.id = text_of("%d", id), .gpus = 4, .limit = "05:00:00"});
    add_job((struct queued_job){.id = "200", .user = "cy", .gpus = 4, .limit = "05:00:00"});

    assert_contains(when_says(""), "12 more start later");
    assert_lacks(when_says(""), "200 cy");
    assert_contains(when_says("--user cy"), "200 cy");
    assert_lacks(when_says("--user cy"), "100 ann");
}

TEST(a_long_queue_at_a_large_site_names_its_resolution)
{
    write_site("");
    write_file("site/slurm.conf", replaced(read_file("site/slurm.conf"), "a[1-2]", "a[1-400]"));
    add_job((struct queued_job){
        .id = "14 ArrayJobId=14 ArrayTaskId=1-1000", .gpus = 4, .limit = "10:00:00"});

    json_t *summary = when("");

    assert_near(json_number_at(summary, "resolution"), 0.02, 0.001);
    assert_near(start_of(summary, "14_1000"), 20 * 3600, 180);
    assert_contains(when_says(""), "backfill is simulated less often");

    write_busy_site();
    assert_near(json_number_at(when(""), "resolution"), 0, 0);
}

TEST(a_queue_that_the_site_hides_is_named_in_the_answer)
{
    write_site("");
    write_file("site/capture.txt", "HeadroomCapture=1\nUser=ann\nHidden=queue\n");

    assert_contains(when_says(""), "the site hides other users' jobs");
}

TEST(a_folder_without_a_snapshot_says_how_to_make_one)
{
    write_site("");
    shell(0, "rm site/jobs.txt");

    assert_contains(shell(2, "headroom when site").err, "capture");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_waiting_job_starts_when_the_limits_of_those_in_its_way_are_over),
        SANDBOXED(slurms_own_estimate_changes_nothing),
        SANDBOXED(clock_times_are_those_of_the_site),
        SANDBOXED(a_running_job_whose_node_is_unknown_gives_a_warning),
        SANDBOXED(run_too_says_who_must_release_a_held_job),
        SANDBOXED(a_job_of_several_partitions_is_shown_in_the_one_where_it_starts),
        SANDBOXED(the_tasks_of_a_singleton_array_start_together),
        SANDBOXED(a_held_job_and_those_that_depend_on_it_have_no_start),
        SANDBOXED(a_job_behind_one_without_a_limit_gets_words_and_no_date),
        SANDBOXED(a_drained_node_is_the_reason_only_for_a_job_that_cannot_do_without_it),
        SANDBOXED(a_clock_that_is_stopped_early_is_named),
        SANDBOXED(an_old_snapshot_is_warned_of),
        SANDBOXED(set_changes_the_site),
        SANDBOXED(a_job_is_told_its_causes_and_the_jobs_in_its_way),
        SANDBOXED(an_array_is_found_by_each_id_that_slurm_prints),
        SANDBOXED(a_long_queue_is_cut_short_and_a_user_sees_their_own_jobs),
        SANDBOXED(a_long_queue_at_a_large_site_names_its_resolution),
        SANDBOXED(a_queue_that_the_site_hides_is_named_in_the_answer),
        SANDBOXED(a_folder_without_a_snapshot_says_how_to_make_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
