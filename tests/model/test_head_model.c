// The `head:` model: its rules by example, and the auditor on many cases.
#include "tests/support/play.h"

#include "sim/audit/audit.h"
#include "tests/support/cases.h"
#include "tests/support/sandbox.h"

static struct play *played(const char *head, const char *jobs)
{
    return play_run("cluster: {n: {cpus: 4}}\nhead: %s\nworkload: {all: {runtime: 100, %s}}", head,
                    jobs);
}

// "start-end state" for each job.
static void expect_jobs(struct play *play, const char *wanted)
{
    const struct schedule *schedule = &play->trial.schedule;
    const char *got = "";
    for (size_t job = 0; job < schedule->submitted; job++) {
        struct outcome outcome = schedule->outcomes[job];
        got = text_of("%s%s%s-%g %s", got, job ? ", " : "",
                      outcome.start == NEVER ? "" : text_of("%g", in_seconds(outcome.start)),
                      in_seconds(outcome.end), JOB_STATE_NAMES[schedule->states[job]]);
    }
    assert_string_equal(got, wanted);
    assert_int_equal(audit(&play->trial.config, schedule).count, 0);
    play_destroy(play);
}

TEST(submits_are_served_one_at_a_time)
{
    expect_jobs(played("{submit_time: 2}", "jobs: [{}, {}, {submit: 50}]"),
                "2-102 completed, 4-104 completed, 52-152 completed");
}

TEST(a_submit_that_timed_out_still_takes_the_heads_time)
{
    expect_jobs(played("{submit_time: 2, timeout: 4}", "jobs: [{}, {}, {}, {submit: 5}]"),
                "2-102 completed, 4-104 completed, -4 failed, 8-108 completed");
}

TEST(starts_are_spaced_when_room_comes_free_at_once)
{
    expect_jobs(played("{starts: 30/m}", "jobs: [{cpus: 4}, {}, {}, {}]"),
                "0-100 completed, 100-200 completed, 102-202 completed, 104-204 completed");
}

TEST(a_job_that_finds_no_memory_fails_and_holds_none)
{
    expect_jobs(played("{memory: 5G, idle_memory: 1G, memory_per_job: 2G}",
                       "jobs: [{}, {}, {}, {submit: 100}]"),
                "0-100 completed, 0-100 completed, 0-0 failed, 100-200 completed");
}

TEST(the_auditor_agrees_on_many_cases)
{
    static const char *const HEADS[] = {
        "{submit_time: 1}", "{submit_time: 2, timeout: 3}", "{starts: 1/s}",
        "{memory: 3G, memory_per_job: 1G}",
        "{submit_time: 1, timeout: 4, starts: 30/m, memory: 2G, memory_per_job: 1G}"};
    double failed = 0;
    for (uint64_t number = 0; number < 2000; number++) {
        char *yaml = random_case(number, 0);
        struct play *play = play_run("head: %s\n%s", HEADS[number % LENGTH(HEADS)], yaml);
        struct findings findings = audit(&play->trial.config, &play->trial.schedule);
        require(findings.count == 0, "job %zu %s with %s in:\n%s", findings.first[0].job,
                findings.first[0].fault, HEADS[number % LENGTH(HEADS)], yaml);
        failed += play_figure(play, "jobs.failed");
        play_destroy(play);
        free(yaml);
    }
    assert_true(failed > 500);
}

static void expect_fault(const char *head, struct head_model claimed, const char *fault)
{
    struct play *play = played(head, "count: 3");
    play->scenario.head = claimed;
    struct findings findings = audit(&play->trial.config, &play->trial.schedule);
    require(findings.count > 0, "no fault found, where one %s", fault);
    assert_contains(findings.first[0].fault, fault);
    play_destroy(play);
}

TEST(the_auditor_notices_another_head)
{
    expect_fault("{}", (struct head_model){SECOND, NEVER, 0, 9}, "before it was submitted");
    expect_fault("{submit_time: 2}", (struct head_model){2 * SECOND, SECOND, 0, 9}, "got past");
    expect_fault("{}", (struct head_model){0, NEVER, SECOND, 9}, "sooner than the head allows");
    expect_fault("{starts: 1/s}", PERFECT_HEAD, "waits although it fits");
    expect_fault("{}", (struct head_model){0, NEVER, 0, 2}, "overfills");
    expect_fault("{memory: 2G, memory_per_job: 1G}", PERFECT_HEAD, "the head had room");
}

TEST(mistakes_are_named)
{
    assert_contains(shell(2, "headroom run head-burst --set head.strats=1/s").err, "'starts'");
    assert_contains(shell(2, "headroom run head-burst --set head.memory=1GiB").err, "no room");
    assert_contains(shell(2, "headroom run burst --set head.memory=1GiB").err, "memory_per_job");
}

TEST(a_saved_scenario_keeps_its_head)
{
    const char *first = shell(0, "headroom run head-burst --json --out a --no-report").out;
    assert_string_equal(shell(0, "headroom run a/scenario.yaml --json").out, first);
    assert_contains(read_file("a/jobs.csv"), "failed,the head ran out of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(submits_are_served_one_at_a_time),
        SANDBOXED(a_submit_that_timed_out_still_takes_the_heads_time),
        SANDBOXED(starts_are_spaced_when_room_comes_free_at_once),
        SANDBOXED(a_job_that_finds_no_memory_fails_and_holds_none),
        cmocka_unit_test(the_auditor_agrees_on_many_cases),
        cmocka_unit_test(the_auditor_notices_another_head),
        SANDBOXED(mistakes_are_named),
        SANDBOXED(a_saved_scenario_keeps_its_head),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
