// `stress` against heads that misbehave: each fault is found, named and cleaned up after.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#include "base/util/array.h"

static void expect_cleaned_up(void)
{
    assert_int_equal(fake_facts().jobs, 0);
    assert_true(fake_facts().others_job_is_intact);
    assert_string_equal(journals(), "");
}

// Sends twenty brief jobs to a new head with the fault, and checks that each is sent just once.
// A fault that strikes every fifth job strikes four of them.
static json_t *stress_with_fault(enum fault fault, int status, const char *options)
{
    const char *url = fake_start((struct fake_config){.fault = fault});

    json_t *summary =
        stress(status, "%s --target %s --out out --no-report %s", brief_load(20), url, options);

    assert_int_equal(fake_facts().submits, 20);
    assert_near(json_number_at(summary, "requests.submit.count"), 20, 0);
    return summary;
}

TEST(a_sound_head_passes)
{
    json_t *summary = stress_with_fault(FAULT_NONE, 0, "");

    assert_string_equal(findings_of(summary), "");
    assert_near(json_number_at(summary, "jobs.completed"), 20, 0);
    assert_near(json_number_at(summary, "cleanup.deleted"), 20, 0);
    assert_near(json_number_at(summary, "peak.stored"), 20 + 1, 0); // one is somebody else's

    // The file has a line for its header, and none for the first call, which asks for the version.
    assert_int_equal(occurrences(read_file("out/requests.csv"), "\n"), fake_facts().requests);
    expect_cleaned_up();
}

TEST(each_fault_is_found)
{
    const struct {
        enum fault fault;
        const char *findings;
        const char *in_jobs_csv;
    } cases[] = {
        {FAULT_LOSES, "lost:4", ",lost,it went before"},
        {FAULT_DUPLICATES, "duplicated:4", ",completed,,duplicated,"},
        {FAULT_FAILS, "failed:4", ",failed,\"SUPERVISOR_DIED: a \"\"tricky"},
        {FAULT_STICKS, "stuck:4", ",running,,stuck,"},
    };

    for (size_t index = 0; index < LENGTH(cases); index++) {
        json_t *summary = stress_with_fault(cases[index].fault, 1, "--patience 1s");

        assert_string_equal(findings_of(summary), cases[index].findings);
        assert_int_equal(occurrences(read_file("out/jobs.csv"), cases[index].in_jobs_csv), 4);
        expect_cleaned_up();
    }
}

// Left to itself, libcurl would send each of these again, and the head would count 24 or more.
TEST(a_submit_on_a_dying_connection_is_not_sent_again)
{
    json_t *summary = stress_with_fault(FAULT_HANGS_UP, 1, "");

    assert_string_equal(findings_of(summary), "unacknowledged:4");
    assert_near(json_number_at(summary, "requests.submit.errors"), 4, 0);
    assert_near(json_number_at(summary, "jobs.completed"), 20, 0);
    expect_cleaned_up();
}

TEST(a_timeout_stays_in_the_percentiles_and_its_job_is_found_later)
{
    json_t *summary = stress_with_fault(FAULT_ANSWERS_LATE, 1, "--timeout 1s");

    assert_string_equal(findings_of(summary), "unacknowledged:4");
    assert_near(json_number_at(summary, "requests.submit.timeouts"), 4, 0);
    assert_true(json_number_at(summary, "requests.submit.latency.p95") > 0.95);
    expect_cleaned_up();
}

TEST(errors_are_grouped_and_a_200_is_not_taken_on_trust)
{
    json_t *summary = stress_with_fault(FAULT_PRETENDS, 1, "");

    const json_t *trouble = first_trouble(summary);
    assert_near(json_number_at(trouble, "count"), 4, 0);
    assert_contains(json_text(trouble, "cause"), "HTTP 200, but");
    assert_string_equal(json_text(trouble, "sample"), "<html> <p>Please log in</html>");
}

TEST(a_refusal_is_no_finding_and_is_quoted_safely)
{
    json_t *summary = stress_with_fault(FAULT_REFUSES, 1, "");

    assert_string_equal(findings_of(summary), "");
    assert_near(json_number_at(summary, "jobs.rejected"), 4, 0);
    assert_contains(json_text(first_trouble(summary), "sample"), "=Error: [31m? no");
}

TEST(a_goal_can_allow_a_fault)
{
    stress_with_fault(FAULT_REFUSES, 0, "--goal 'requests.submit.errors<=4'");
    stress_with_fault(FAULT_REFUSES, 1, "--goal 'requests.submit.errors<4'");
}

TEST(a_goal_allows_only_the_fault_that_it_names)
{
    stress_with_fault(FAULT_LOSES, 1, "--goal 'audit.failed<=9'");
}

TEST(a_goal_on_what_was_not_measured_is_missed)
{
    stress_with_fault(FAULT_NONE, 1, "--goal 'requests.logs.latency.p99<1h'");
}

TEST(the_load_goes_on_through_a_freeze)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_FREEZES});

    json_t *summary = stress(0, "%s --target %s", brief_load(60), url);

    // Fifty are planned within the first half of the frozen second.
    assert_true(json_number_at(summary, "requests.submit.latency.p50") > 0.45);
    assert_true(json_number_at(summary, "peak.in_flight") > 10);
}

TEST(a_generator_that_is_held_back_says_so)
{
    const char *url = fake_start((struct fake_config){.fault = FAULT_FREEZES});

    // The goal cannot be met, but a void run outranks a missed goal.
    struct said said =
        shell(3, "headroom stress %s --target %s --max-in-flight 2 --goal 'audit.lost<0'",
              brief_load(60), url);

    assert_contains(said.out, "This run is void");
    assert_contains(said.err, "raise --max-in-flight");
    expect_cleaned_up();
}

TEST(a_job_is_ours_by_its_tag_whatever_its_id)
{
    json_t *summary = stress_with_fault(FAULT_RENAMES, 0, "");

    assert_string_equal(findings_of(summary), "");
    assert_contains(read_file("out/jobs.csv"), ",2 of/ours\n");
    expect_cleaned_up();
}

TEST(without_lists_jobs_are_followed_and_removed_one_by_one)
{
    json_t *summary = stress_with_fault(FAULT_CUTS_LISTS, 1, "--poll-rate 200/s");

    assert_string_equal(findings_of(summary), "");
    assert_near(json_number_at(summary, "jobs.completed"), 20, 0);
    assert_near(json_number_at(summary, "requests.list.errors"),
                json_number_at(summary, "requests.list.count"), 0);
    expect_cleaned_up();
}

TEST(polling_by_status_keeps_to_its_budget)
{
    json_t *summary = stress_with_fault(FAULT_LOSES, 1, "--follow status --poll-rate 40/s --keep");

    assert_string_equal(findings_of(summary), "lost:4");
    assert_int_equal(fake_facts().lists, 1);
    assert_true(json_number_at(summary, "requests.status.count") <=
                40 * json_number_at(summary, "duration") + 1);
}

TEST(what_cannot_be_stopped_is_left_behind)
{
    json_t *summary = stress_with_fault(FAULT_UNSTOPPABLE, 1, "--patience 500ms --timeout 1s");

    assert_string_equal(findings_of(summary), "stuck:4 left_behind:4");
    assert_int_equal(fake_facts().jobs, 4);
    assert_contains(read_file("out/warnings.txt"), "--clean headroom-");
    assert_contains(journals(), ".jobs");
}

TEST(a_job_is_not_deleted_while_its_supervisor_may_write)
{
    stress_with_fault(FAULT_REVIVES, 0, "--timeout 2s");
    assert_int_equal(fake_facts().revived, 0);
    expect_cleaned_up();
}

TEST(calls_are_mixed_in_and_owners_cancel)
{
    const char *url = fake_start((struct fake_config){0});
    const char *load = steady_load(10, "runtime: 1m, cancel: 1s");
    const char *mix = "--mix logs=20/s,list=10/s --mix stop=3/s";

    json_t *summary = stress(0, "%s --target %s --poll 50ms %s", load, url, mix);

    assert_near(json_number_at(summary, "jobs.cancelled"), 10, 0);
    assert_near(json_number_at(summary, "requests.stop.count"), 10, 0);
    assert_true(json_number_at(summary, "requests.logs.count") >= 10);
    assert_true(json_number_at(summary, "requests.list.count") >=
                json_number_at(summary, "polling.whole_lists") + 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FAKED(a_sound_head_passes),
        FAKED(each_fault_is_found),
        FAKED(a_submit_on_a_dying_connection_is_not_sent_again),
        FAKED(a_timeout_stays_in_the_percentiles_and_its_job_is_found_later),
        FAKED(errors_are_grouped_and_a_200_is_not_taken_on_trust),
        FAKED(a_refusal_is_no_finding_and_is_quoted_safely),
        FAKED(a_goal_can_allow_a_fault),
        FAKED(a_goal_allows_only_the_fault_that_it_names),
        FAKED(a_goal_on_what_was_not_measured_is_missed),
        FAKED(the_load_goes_on_through_a_freeze),
        FAKED(a_generator_that_is_held_back_says_so),
        FAKED(a_job_is_ours_by_its_tag_whatever_its_id),
        FAKED(without_lists_jobs_are_followed_and_removed_one_by_one),
        FAKED(polling_by_status_keeps_to_its_budget),
        FAKED(what_cannot_be_stopped_is_left_behind),
        FAKED(a_job_is_not_deleted_while_its_supervisor_may_write),
        FAKED(calls_are_mixed_in_and_owners_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
