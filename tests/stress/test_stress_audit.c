// `stress` against heads that misbehave: each fault is found, named and cleaned up after.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

static void expect_tidy(void)
{
    assert_int_equal(fake_facts().jobs, 0);
    assert_true(fake_facts().others_job_is_intact);
    assert_string_equal(shell(0, "ls state/headroom").out, "");
}

static json_t *against(enum fault fault, int status, const char *options)
{
    const char *url = fake_start((struct fake_setup){.fault = fault});
    json_t *summary =
        stress(status, BRIEF(20) "--target %s --out out --no-report %s", url, options);
    assert_int_equal(fake_facts().submits, 20);
    assert_near(json_figure(summary, "requests.submit.count"), 20, 0);
    return summary;
}

TEST(a_sound_head_passes)
{
    json_t *summary = against(FAULT_NONE, 0, "");
    assert_string_equal(findings_of(summary), "");
    assert_near(json_figure(summary, "jobs.completed"), 20, 0);
    assert_near(json_figure(summary, "cleanup.deleted"), 20, 0);
    assert_near(json_figure(summary, "peak.stored"), 21, 0);
    assert_int_equal(occurrences(read_file("out/requests.csv"), "\n"),
                     fake_facts().requests); // a header, but no greeting
    expect_tidy();
}

TEST(each_fault_is_found)
{
    static const struct {
        enum fault fault;
        const char *findings, *in_jobs;
    } CASES[] = {{FAULT_LOSES, "lost:4", ",lost,it went before"},
                 {FAULT_DUPLICATES, "duplicated:4", ",completed,,duplicated,"},
                 {FAULT_FAILS, "failed:4", ",failed,\"SUPERVISOR_DIED: a \"\"tricky"},
                 {FAULT_STICKS, "stuck:4", ",running,,stuck,"}};
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        assert_string_equal(findings_of(against(CASES[index].fault, 1, "--patience 1s")),
                            CASES[index].findings);
        assert_int_equal(occurrences(read_file("out/jobs.csv"), CASES[index].in_jobs), 4);
        expect_tidy();
    }
}

// Left to itself, libcurl would send each of these again, and the head would count 24 or more.
TEST(a_submit_on_a_dying_connection_is_not_sent_again)
{
    json_t *summary = against(FAULT_HANGS_UP, 1, "");
    assert_string_equal(findings_of(summary), "unacknowledged:4");
    assert_near(json_figure(summary, "requests.submit.errors"), 4, 0);
    assert_near(json_figure(summary, "jobs.completed"), 20, 0);
    expect_tidy();
}

TEST(a_timeout_stays_in_the_percentiles_and_its_job_is_found_later)
{
    json_t *summary = against(FAULT_ANSWERS_LATE, 1, "--timeout 1s");
    assert_string_equal(findings_of(summary), "unacknowledged:4");
    assert_near(json_figure(summary, "requests.submit.timeouts"), 4, 0);
    assert_true(json_figure(summary, "requests.submit.latency.p95") > 0.95);
    expect_tidy();
}

TEST(errors_are_grouped_and_a_200_is_not_taken_on_trust)
{
    json_t *trouble =
        json_array_get(json_object_get(against(FAULT_PRETENDS, 1, ""), "troubles"), 0);
    assert_near(json_figure(trouble, "count"), 4, 0);
    assert_contains(json_text(trouble, "cause"), "HTTP 200, but");
    assert_string_equal(json_text(trouble, "sample"), "<html> <p>Please log in</html>");
    json_t *summary = against(FAULT_REFUSES, 1, "");
    assert_string_equal(findings_of(summary), "");
    assert_near(json_figure(summary, "jobs.rejected"), 4, 0);
    assert_contains(json_text(json_array_get(json_object_get(summary, "troubles"), 0), "sample"),
                    "=Error: [31m? no");
}

TEST(a_goal_can_allow_a_fault)
{
    against(FAULT_REFUSES, 0, "--goal 'requests.submit.errors<=4'");
    against(FAULT_REFUSES, 1, "--goal 'requests.submit.errors<4'");
    against(FAULT_LOSES, 1, "--goal 'audit.failed<=9'");
    against(FAULT_NONE, 1, "--goal 'requests.logs.latency.p99<1h'"); // not measured
}

TEST(the_load_goes_on_through_a_freeze)
{
    const char *url = fake_start((struct fake_setup){.fault = FAULT_FREEZES});
    json_t *summary = stress(0, BRIEF(60) "--target %s", url);
    // Fifty are planned within the first half of the frozen second.
    assert_true(json_figure(summary, "requests.submit.latency.p50") > 0.45);
    assert_true(json_figure(summary, "peak.in_flight") > 10);
}

TEST(a_generator_that_is_held_back_says_so)
{
    const char *url = fake_start((struct fake_setup){.fault = FAULT_FREEZES});
    struct said said = shell(
        3, "headroom stress " BRIEF(60) "--target %s --max-in-flight 2 --goal 'audit.lost<0'", url);
    assert_contains(said.out, "This run is void");
    assert_contains(said.err, "raise --max-in-flight");
    expect_tidy();
}

TEST(a_job_is_ours_by_its_mark_whatever_its_id)
{
    assert_string_equal(findings_of(against(FAULT_RENAMES, 0, "")), "");
    assert_contains(read_file("out/jobs.csv"), ",2 of/ours\n");
    expect_tidy();
}

TEST(without_lists_jobs_are_followed_and_removed_one_by_one)
{
    json_t *summary = against(FAULT_CUTS_LISTS, 1, "--poll-rate 200/s");
    assert_string_equal(findings_of(summary), "");
    assert_near(json_figure(summary, "jobs.completed"), 20, 0);
    assert_near(json_figure(summary, "requests.list.errors"),
                json_figure(summary, "requests.list.count"), 0);
    expect_tidy();
}

TEST(polling_by_status_keeps_to_its_budget)
{
    json_t *summary = against(FAULT_LOSES, 1, "--follow status --poll-rate 40/s --keep");
    assert_string_equal(findings_of(summary), "lost:4");
    assert_int_equal(fake_facts().lists, 1);
    assert_true(json_figure(summary, "requests.status.count") <=
                40 * json_figure(summary, "duration") + 1);
}

TEST(what_cannot_be_stopped_is_left_behind)
{
    json_t *summary = against(FAULT_UNSTOPPABLE, 1, "--patience 500ms --timeout 1s");
    assert_string_equal(findings_of(summary), "stuck:4 left_behind:4");
    assert_int_equal(fake_facts().jobs, 4);
    assert_contains(read_file("out/warnings.txt"), "--clean headroom-");
    assert_contains(shell(0, "ls state/headroom").out, ".jobs");
}

TEST(a_job_is_not_deleted_while_its_supervisor_may_write)
{
    against(FAULT_REVIVES, 0, "--timeout 2s");
    assert_int_equal(fake_facts().revived, 0);
    expect_tidy();
}

TEST(calls_are_mixed_in_and_owners_cancel)
{
    const char *url = fake_start((struct fake_setup){0});
    json_t *summary = stress(0,
                             STEADY(10) "runtime: 1m, cancel: 1s}}' --target %s --poll 50ms --mix "
                                        "logs=20/s,list=10/s --mix stop=3/s",
                             url);
    assert_near(json_figure(summary, "jobs.cancelled"), 10, 0);
    assert_near(json_figure(summary, "requests.stop.count"), 10, 0);
    assert_true(json_figure(summary, "requests.logs.count") >= 10);
    assert_true(json_figure(summary, "requests.list.count") >=
                json_figure(summary, "polling.whole_lists") + 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(a_sound_head_passes),
        FAKED(each_fault_is_found),
        FAKED(a_submit_on_a_dying_connection_is_not_sent_again),
        FAKED(a_timeout_stays_in_the_percentiles_and_its_job_is_found_later),
        FAKED(errors_are_grouped_and_a_200_is_not_taken_on_trust),
        FAKED(a_goal_can_allow_a_fault),
        FAKED(the_load_goes_on_through_a_freeze),
        FAKED(a_generator_that_is_held_back_says_so),
        FAKED(a_job_is_ours_by_its_mark_whatever_its_id),
        FAKED(without_lists_jobs_are_followed_and_removed_one_by_one),
        FAKED(polling_by_status_keeps_to_its_budget),
        FAKED(what_cannot_be_stopped_is_left_behind),
        FAKED(a_job_is_not_deleted_while_its_supervisor_may_write),
        FAKED(calls_are_mixed_in_and_owners_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
