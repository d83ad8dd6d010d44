// The `head:` model: its rules by example, and the auditor on many cases.
#include "tests/support/play.h"

#include "sim/audit/audit.h"
#include "sim/results/figures.h"
#include "tests/support/cases.h"
#include "tests/support/sandbox.h"

static struct play *play_head(const char *head, const char *jobs)
{
    return play_run("cluster: {n: {cpus: 4}}\n"
                    "head: %s\n"
                    "workload: {all: {runtime: 100, %s}}\n",
                    head, jobs);
}

// "start-end state", where a job that never started has no start.
static const char *describe_job(const struct schedule *schedule, size_t job)
{
    struct outcome outcome = schedule->outcomes[job];
    const char *state = JOB_STATE_NAMES[schedule->states[job]];
    if (outcome.start == NEVER)
        return text_of("-%g %s", in_seconds(outcome.end), state);
    return text_of("%g-%g %s", in_seconds(outcome.start), in_seconds(outcome.end), state);
}

static void expect_jobs(const char *head, const char *jobs, const char *wanted)
{
    struct play *play = play_head(head, jobs);
    const struct schedule *schedule = &play->run.schedule;
    const char *got = "";
    for (size_t job = 0; job < schedule->submitted; job++)
        got = text_of("%s%s%s", got, job ? ", " : "", describe_job(schedule, job));

    assert_string_equal(got, wanted);
    assert_int_equal(audit(&play->run.config, schedule).count, 0);
    play_destroy(play);
}

TEST(submits_are_served_one_at_a_time)
{
    expect_jobs("{submit_time: 2}", "jobs: [{}, {}, {submit: 50}]",
                "2-102 completed, 4-104 completed, 52-152 completed");
}

// The starts keep the head busy until 3. It records the three ends at 5, 7 and 9.
TEST(ends_are_recorded_in_the_time_that_starts_leave_free)
{
    struct play *play = play_head("{starts: 1/s, completions: 0.5/s}",
                                  "jobs: [{runtime: 1}, {runtime: 1}, {runtime: 1}]");
    json_t *figures = figures_of(&play->run);

    assert_near(json_number_at(figures, "makespan"), 3, 0);
    assert_near(json_number_at(figures, "completion.last"), 9, 0);
    assert_near(json_number_at(figures, "completion.mean_delay"), 5, 0);
    assert_near(json_number_at(figures, "completion.max_delay"), 6, 0);
    json_decref(figures);
    play_destroy(play);
}

// The third submit keeps the head busy until 6, although its client gave up at 4.
TEST(a_submit_that_timed_out_still_takes_the_heads_time)
{
    expect_jobs("{submit_time: 2, timeout: 4}", "jobs: [{}, {}, {}, {submit: 5}]",
                "2-102 completed, 4-104 completed, -4 failed, 8-108 completed");
}

TEST(starts_are_spaced_when_cpus_come_free_at_once)
{
    expect_jobs("{starts: 30/m}", "jobs: [{cpus: 4}, {}, {}, {}]",
                "0-100 completed, 100-200 completed, 102-202 completed, 104-204 completed");
}

TEST(a_job_that_finds_no_memory_fails_and_holds_none)
{
    expect_jobs("{memory: 5G, idle_memory: 1G, memory_per_job: 2G}",
                "jobs: [{}, {}, {}, {submit: 100}]",
                "0-100 completed, 0-100 completed, 0-0 failed, 100-200 completed");
}

TEST(the_auditor_agrees_on_many_cases)
{
    static const char *const HEADS[] = {
        "{submit_time: 1}",
        "{submit_time: 2, timeout: 3}",
        "{starts: 1/s}",
        "{memory: 3G, memory_per_job: 1G}",
        "{submit_time: 1, timeout: 4, starts: 30/m, memory: 2G, memory_per_job: 1G}",
    };

    double failed = 0;
    for (uint64_t number = 0; number < 2000; number++) {
        const char *head = HEADS[number % LENGTH(HEADS)];
        char *yaml = random_case(number, 0);
        struct play *play = play_run("head: %s\n%s", head, yaml);

        struct findings findings = audit(&play->run.config, &play->run.schedule);
        require(findings.count == 0, "job %zu %s with %s in:\n%s", findings.first[0].job,
                findings.first[0].fault, head, yaml);
        failed += play_figure(play, "jobs.failed");
        play_destroy(play);
        free(yaml);
    }

    // The cases must reach the head's limits for the agreement to mean anything.
    assert_true(failed > 500);
}

// Runs three jobs with one head, and tells the auditor that they ran with another.
static void expect_fault(const char *head, struct head_model claimed, const char *fault)
{
    struct play *play = play_head(head, "count: 3");
    play->scenario.head = claimed;

    struct findings findings = audit(&play->run.config, &play->run.schedule);

    require(findings.count > 0, "no fault found, where one %s", fault);
    assert_contains(findings.first[0].fault, fault);
    play_destroy(play);
}

TEST(the_auditor_notices_another_head)
{
    struct head_model slow_submits = {.submit_time = SECOND, .timeout = NEVER, .max_running = 9};
    expect_fault("{}", slow_submits, "before it was submitted");

    struct head_model times_out = {.submit_time = 2 * SECOND, .timeout = SECOND, .max_running = 9};
    expect_fault("{submit_time: 2}", times_out, "got past");

    struct head_model slow_starts = {.timeout = NEVER, .start_gap = SECOND, .max_running = 9};
    expect_fault("{}", slow_starts, "sooner than the head allows");
    expect_fault("{starts: 1/s}", PERFECT_HEAD, "waits although it fits");

    struct head_model little_memory = {.timeout = NEVER, .max_running = 2};
    expect_fault("{}", little_memory, "overfills");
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
    const char *again = shell(0, "headroom run a/scenario.yaml --json").out;

    assert_string_equal(again, first);
    assert_contains(read_file("a/jobs.csv"), "failed,the head ran out of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(submits_are_served_one_at_a_time),
        SANDBOXED(ends_are_recorded_in_the_time_that_starts_leave_free),
        SANDBOXED(a_submit_that_timed_out_still_takes_the_heads_time),
        SANDBOXED(starts_are_spaced_when_cpus_come_free_at_once),
        SANDBOXED(a_job_that_finds_no_memory_fails_and_holds_none),
        SANDBOXED(the_auditor_agrees_on_many_cases),
        SANDBOXED(the_auditor_notices_another_head),
        SANDBOXED(mistakes_are_named),
        SANDBOXED(a_saved_scenario_keeps_its_head),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
