// When the jobs of a ramp's step count as piled up, for heads whose starts are known exactly.
#include "tests/support/sandbox.h"

#include "loadgen/tracking/head_estimate.h"
#include "loadgen/tracking/pile_up.h"

#define HOLD (10 * SECOND)
#define GAP (SECOND / 4)

enum { JOBS = HOLD / GAP };

// When the job with this number starts; or NEVER.
typedef int64_t start_rule(int64_t job);

// All that matters of a head here is how long it may leave a new job for its next pass.
static const struct target_api ANY_API = {.time_resolution = 1};
static const struct target RAY = {.api = &ANY_API};
static const struct target SLURM = {.api = &ANY_API, .pass_interval = 4 * SECOND};

static void add_started_job(struct ledger *ledger, int64_t submit, int64_t start)
{
    static const struct request ONE_CPU = {.tasks = 1, .cpus = WHOLE};
    ledger_add_job(ledger, (struct job_plan){.request = &ONE_CPU, .submit = submit});

    struct tracked_job *job = &array_last(&ledger->jobs);
    job->submit =
        (struct job_submit){.state = SUBMIT_ACKNOWLEDGED, .sent = submit, .answered = submit};
    if (start == NEVER) {
        job->awaiting = AWAITING_START;
        job->observed.start = window_after(submit);
    } else {
        job->observed.start = (struct time_window){.earliest = start, .latest = start};
    }
}

// "started piled_up cause".
static const char *outcome(struct target target, start_rule *start_of, int64_t empty_job_start)
{
    struct ledger ledger;
    ledger_init(&ledger, &target, "run");
    for (int64_t job = 0; job < JOBS; job++)
        add_started_job(&ledger, job * GAP, start_of(job));
    add_started_job(&ledger, HOLD, empty_job_start);

    struct step_jobs step = {.count = JOBS, .hold_end = HOLD, .max_wait = HOLD, .empty_job = JOBS};
    json_t *figures = pile_up_figures(&step, &ledger);
    const char *text = text_of("%.0f %.0f %s", json_number_at(figures, "started"),
                               json_number_at(figures, "piled_up"), json_text(figures, "cause"));
    json_decref(figures);
    ledger_free(&ledger);
    return text;
}

static int64_t after_eight_seconds(int64_t job)
{
    return job * GAP + 8 * SECOND;
}

static int64_t after_a_minute(int64_t job)
{
    return job * GAP + MINUTE;
}

TEST(a_slow_start_is_no_pile_up_within_bounds)
{
    assert_string_equal(outcome(RAY, after_eight_seconds, NEVER), "40 0 ");
    assert_string_equal(outcome(RAY, after_a_minute, NEVER), "0 40 head");
}

static int64_t two_a_second(int64_t job)
{
    return job * SECOND / 2;
}

// The first 14 jobs wait up to 3.25 s, so the deadline is at 14.25 s, when 29 have started.
TEST(starts_that_fall_behind_pile_up_though_all_come_in_the_end)
{
    assert_string_equal(outcome(RAY, two_a_second, 20 * SECOND), "29 11 head");
    assert_string_equal(outcome(RAY, two_a_second, HOLD), "29 11 cluster");
    // To pass a job or two is not to pass the queue.
    assert_string_equal(outcome(RAY, two_a_second, 18 * SECOND), "29 11 head");
}

static int64_t but_every_tenth(int64_t job)
{
    return job % 10 == 9 ? NEVER : job * GAP;
}

TEST(jobs_that_others_pass_pile_up_too)
{
    assert_string_equal(outcome(RAY, but_every_tenth, HOLD), "36 4 cluster");
}

static int64_t last_ones_in_a_pass(int64_t job)
{
    return job < JOBS - 2 ? job * GAP : HOLD + 5 * SECOND / 2;
}

TEST(slurm_may_leave_jobs_for_its_next_pass)
{
    assert_string_equal(outcome(SLURM, last_ones_in_a_pass, NEVER), "40 0 ");
    assert_string_equal(outcome(RAY, last_ones_in_a_pass, NEVER), "38 2 head");
}

static int64_t estimated_start_gap(struct target target, start_rule *start_of)
{
    struct ledger ledger;
    ledger_init(&ledger, &target, "run");
    for (int64_t job = 0; job < JOBS; job++)
        add_started_job(&ledger, job * GAP, start_of(job));
    struct head_estimate estimate = {0};
    head_estimate_update(&estimate, &ledger, 0);
    ledger_free(&ledger);
    return estimate.start_gap;
}

static int64_t every_three_seconds(int64_t job)
{
    return (job * GAP / (3 * SECOND) + 1) * 3 * SECOND;
}

TEST(only_a_queue_tells_a_heads_pace)
{
    assert_near(in_seconds(estimated_start_gap(RAY, two_a_second)), 0.5, 0.03);
    assert_int_equal(estimated_start_gap(RAY, after_eight_seconds), 0);
    assert_int_equal(estimated_start_gap(SLURM, every_three_seconds), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_slow_start_is_no_pile_up_within_bounds),
        SANDBOXED(starts_that_fall_behind_pile_up_though_all_come_in_the_end),
        SANDBOXED(jobs_that_others_pass_pile_up_too),
        SANDBOXED(slurm_may_leave_jobs_for_its_next_pass),
        cmocka_unit_test(only_a_queue_tells_a_heads_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
