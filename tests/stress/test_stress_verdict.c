// How a step of a ramp is judged, from figures that are made up, so that no clock is involved.
#include "tests/support/sandbox.h"

#include "loadgen/tracking/tally.h"
#include "loadgen/tracking/verdict.h"

// A step at level 10, which submits 1,000 jobs.
struct step_facts {
    int64_t lag; // of every submit
    int64_t errors;
    int64_t rejected;
    int64_t held_back;
    int64_t shortages;
    bool misses_level;
};

static json_t *figures_of(struct step_facts facts)
{
    struct tally *tally = tally_create();
    histogram_add(&tally->timings[TIMING_LAG], facts.lag);
    tally->counts[COUNT_SUBMITTED] = 1000;
    tally->counts[COUNT_ERRORS + CALL_SUBMIT] = facts.errors;
    tally->counts[COUNT_JOBS_REJECTED] = facts.rejected;
    tally->counts[COUNT_HELD_BACK] = facts.held_back;
    tally->counts[COUNT_SHORTAGES] = facts.shortages;

    json_t *step = json_pack("{si si}", "level", 10, "reached", facts.misses_level ? 9 : 10);
    tally_put_figures(tally, step);
    tally_destroy(tally);
    return step;
}

// "held", "void" or "failed", and then the figures that gave way.
static const char *verdict_on(struct step_facts facts)
{
    json_t *step = figures_of(facts);
    verdict_judge_step((struct goals){0}, step);

    const char *verdict = "failed";
    if (json_is_true(json_object_get(step, "void")))
        verdict = "void";
    if (json_is_true(json_object_get(step, "held")))
        verdict = "held";

    size_t index;
    const json_t *name;
    json_array_foreach (json_object_get(step, "gave_way"), index, name)
        verdict = text_of("%s %s", verdict, json_string_value(name));
    json_decref(step);
    return verdict;
}

#define assert_verdict(expected, ...)                                                              \
    assert_string_equal(verdict_on((struct step_facts){__VA_ARGS__}), expected)

TEST(only_the_generators_own_limits_void_a_step)
{
    assert_verdict("held", .lag = 0);
    assert_verdict("held", .lag = SECOND / 11);
    assert_verdict("void", .lag = SECOND / 9);
    assert_verdict("void", .shortages = 1);
    assert_verdict("failed requests.submit.errors", .errors = 1);
    assert_verdict("void requests.submit.errors", .errors = 1, .lag = SECOND);
}

TEST(lag_that_a_failing_head_causes_does_not_void_a_step)
{
    assert_verdict("failed requests.submit.errors", .errors = 1, .lag = SECOND, .held_back = 1);
    assert_verdict("void", .lag = SECOND, .held_back = 1);
}

TEST(a_step_that_is_lighter_than_its_level_fails)
{
    assert_verdict("held", .rejected = 10);
    assert_verdict("failed jobs.rejected", .rejected = 11);
    assert_verdict("failed reached", .misses_level = true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(only_the_generators_own_limits_void_a_step),
        SANDBOXED(lag_that_a_failing_head_causes_does_not_void_a_step),
        SANDBOXED(a_step_that_is_lighter_than_its_level_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
