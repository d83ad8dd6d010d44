// When the load generator's lag voids a test. The rule is tried on a generator that is simulated,
// so that no clock is involved, and then on the program while it is stopped by a signal.
#include "tests/support/fake_head.h"
#include "tests/support/stress.h"

#include "loadgen/tracking/lag.h"
#include "loadgen/tracking/tally.h"
#include "loadgen/tracking/verdict.h"

#define MILLISECOND (SECOND / 1000)

// It plans a submit for every 10 ms of ten seconds.
enum { SUBMITS = 1000, GAP = 10 * MILLISECOND };

struct rehearsal {
    int64_t send_time;   // that the generator needs for each submit
    int64_t stall;       // for how long it stands still, before the tenth submit
    int stall_every;     // so many submits, if it does so again and again
    int burst;           // so many of the last submits are planned for one instant
    int64_t answer_time; // that the head needs
    int64_t errors;
    const char *goals[2];
};

static bool stalls_before(struct rehearsal rehearsal, int submit)
{
    return submit == 10 || (rehearsal.stall_every > 0 && submit % rehearsal.stall_every == 0);
}

static struct tally *play(struct rehearsal rehearsal)
{
    struct tally *tally = tally_create();
    struct stall_watch watch = {0};
    int64_t now = 0;
    for (int submit = 0; submit < SUBMITS; submit++) {
        int64_t planned = min_i64(submit, SUBMITS - rehearsal.burst) * GAP;
        stall_watch_sleep(&watch, planned);
        now = max_i64(now, planned);
        if (stalls_before(rehearsal, submit))
            now += rehearsal.stall;
        stall_watch_wake(&watch, now);

        tally_count_if(tally, COUNT_STALLED_CALLS, stall_watch_send(&watch, planned, now));
        histogram_add(&tally->timings[TIMING_LAG], now - planned);
        histogram_add(&tally->timings[TIMING_LATENCY + CALL_SUBMIT],
                      now - planned + rehearsal.answer_time);
        now += rehearsal.send_time;
    }

    tally->counts[COUNT_SUBMITTED] = SUBMITS;
    tally->counts[COUNT_ERRORS + CALL_SUBMIT] = rehearsal.errors;
    return tally;
}

// The generator's pace, and then "held", "failed" or "void". A step of a ramp is judged as a whole
// test is, so it serves for both.
static const char *verdict_on(struct rehearsal rehearsal)
{
    struct tally *tally = play(rehearsal);
    json_t *step = parsed("{\"level\": 100, \"reached\": 100}");
    tally_put_figures(tally, step);
    tally_destroy(tally);

    size_t count = 0;
    while (count < LENGTH(rehearsal.goals) && rehearsal.goals[count])
        count++;
    struct arena arena = {0};
    struct goals goals;
    struct error error;
    assert_true(verdict_parse_goals(&goals, rehearsal.goals, count, false, &arena, &error));
    verdict_judge_step(goals, step);
    arena_free(&arena);

    const char *verdict = "failed";
    if (json_is_true(json_object_get(step, "void")))
        verdict = "void";
    if (json_is_true(json_object_get(step, "held")))
        verdict = "held";
    return text_of("%s %s", json_text(step, "generator.pace"), verdict);
}

#define assert_verdict(expected, ...)                                                              \
    assert_string_equal(verdict_on((struct rehearsal){__VA_ARGS__}), expected)

#define P99_UNDER_1S "requests.submit.latency.p99<1s"

TEST(a_head_that_holds_through_a_stall_has_held)
{
    assert_verdict("on_time held", .stall = 0);
    assert_verdict("stalled held", .stall = 3 * SECOND);
    assert_verdict("stalled held", .stall = SECOND / 2, .goals = {P99_UNDER_1S});
    assert_verdict("stalled held", .stall = SECOND, .send_time = GAP / 2);
}

TEST(a_generator_that_cannot_keep_up_is_void)
{
    assert_verdict("on_time held", .send_time = GAP);
    assert_verdict("behind void", .send_time = GAP * 102 / 100);
    assert_verdict("behind void", .send_time = MILLISECOND, .burst = 200);

    // A stall excuses only the lag that it caused.
    assert_verdict("behind void", .send_time = MILLISECOND, .burst = 200, .stall = SECOND);
    assert_verdict("behind void", .send_time = GAP, .stall = SECOND / 5);
}

TEST(stalls_that_take_much_of_a_test_void_it)
{
    assert_verdict("behind void", .stall = 4 * SECOND);
    assert_verdict("behind void", .stall = SECOND / 2, .stall_every = 100);
}

TEST(a_stall_that_may_have_decided_the_verdict_voids_it)
{
    assert_verdict("in_doubt void", .stall = 2 * SECOND, .goals = {P99_UNDER_1S});
    assert_verdict("in_doubt void", .stall = SECOND, .errors = 1);
    assert_verdict("in_doubt void", .stall = SECOND, .errors = 9,
                   .goals = {"requests.submit.errors<5"});
    assert_verdict("in_doubt void", .stall = SECOND, .goals = {"requests.submit.latency.p99>0.5s"});

    // Too few calls are late to move the 99th percentile, but one is enough for the maximum.
    assert_verdict("in_doubt void", .stall = 150 * MILLISECOND,
                   .goals = {"requests.submit.latency.max<120ms"});
}

TEST(a_failure_that_the_stall_cannot_explain_stands)
{
    assert_verdict("stalled failed", .stall = SECOND, .answer_time = 2 * SECOND,
                   .goals = {P99_UNDER_1S});
    assert_verdict("stalled failed", .stall = SECOND, .answer_time = 2 * SECOND,
                   .goals = {P99_UNDER_1S, "requests.submit.latency.max<2.5s"});
    assert_verdict("stalled failed", .stall = SECOND, .goals = {"generator.lag.max<100ms"});
    assert_verdict("on_time failed", .stall = 150 * MILLISECOND, .errors = 1,
                   .goals = {"requests.submit.latency.max<120ms"});
}

// Sends 400 jobs in four seconds, and stops the program for so many seconds once it has begun.
// Returns the summary.
static json_t *stress_with_stall(const char *seconds, const char *options)
{
    const char *url = fake_start((struct fake_config){0});
    struct said said = shell(0,
                             "headroom stress %s --target %s %s --json >summary & "
                             "until grep -qs . state/headroom/*; do sleep 0.01; done; sleep 0.3; "
                             "kill -STOP $!; sleep %s; kill -CONT $!; wait $!; echo $? >status",
                             brief_load(400), url, options, seconds);
    json_t *summary = parsed(read_file("summary"));

    bool is_void = json_is_true(json_find(summary, "generator.saturated"));
    require(strcmp(read_file("status"), is_void ? "3\n" : "0\n") == 0, "wrong status: %s",
            said.err);
    return summary;
}

// A busy machine may add stalls of its own, but not in each of so many tries.
static void expect_pace_after_short_stall(const char *options, const char *pace)
{
    enum { MAX_TRIES = 8 };

    for (int tries = 0; tries < MAX_TRIES; tries++) {
        json_t *summary = stress_with_stall("0.4", options);
        if (strcmp(json_text(summary, "generator.pace"), pace) == 0) {
            assert_true(json_number_at(summary, "generator.lag.p99") > 0.1);
            assert_true(json_number_at(summary, "generator.stalled_calls") > 0);
            return;
        }
    }
    require(false, "the pace was not %s in any of %d tries", pace, MAX_TRIES);
}

TEST(a_process_that_is_stopped_briefly_is_void_only_if_a_goal_depends_on_it)
{
    expect_pace_after_short_stall("", "stalled");
    expect_pace_after_short_stall("--goal 'requests.submit.latency.p99<250ms'", "in_doubt");
}

TEST(a_process_that_is_stopped_for_half_of_its_test_is_void)
{
    assert_string_equal(json_text(stress_with_stall("2", ""), "generator.pace"), "behind");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(a_head_that_holds_through_a_stall_has_held),
        SANDBOXED(a_generator_that_cannot_keep_up_is_void),
        SANDBOXED(stalls_that_take_much_of_a_test_void_it),
        SANDBOXED(a_stall_that_may_have_decided_the_verdict_voids_it),
        SANDBOXED(a_failure_that_the_stall_cannot_explain_stands),
        FAKED(a_process_that_is_stopped_briefly_is_void_only_if_a_goal_depends_on_it),
        FAKED(a_process_that_is_stopped_for_half_of_its_test_is_void),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
