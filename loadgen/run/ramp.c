#include "loadgen/run/ramp.h"

#include <math.h>

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/clock.h"
#include "base/util/memory.h"
#include "base/util/strings.h"
#include "loadgen/run/ramp_step.h"
#include "loadgen/tracking/verdict.h"

// Bisection ends when the level that held is within this fraction of the one that failed.
#define PRECISION 0.1

enum { MAX_RECOVERY_STEPS = 3 };

const char *const RAMP_AXIS_NAMES[RAMP_AXES] = {
    [RAMP_RATE] = "rate",
    [RAMP_LIVE] = "live",
    [RAMP_STORED] = "stored",
};

struct goals ramp_default_goals(enum ramp_axis axis, struct arena *arena)
{
    static const char *const TEXTS[] = {
        "requests.submit.latency.p99<1s",
        "requests.status.latency.p99<1s",
        "requests.list.latency.p99<1s",
    };

    // A list grows with the number of jobs that a step has sent, and not with their rate. So a ramp
    // of the rate goes without the last goal.
    size_t count = LENGTH(TEXTS);
    if (axis == RAMP_RATE)
        count--;

    struct goals goals;
    struct error error;
    bool is_parsed = verdict_parse_goals(&goals, TEXTS, count, false, arena, &error);
    INVARIANT(is_parsed);
    return goals;
}

json_t *ramp_describe(const struct ramp *ramp, struct goals goals)
{
    json_t *result = json_object();
    json_put(result, "axis", json_string(RAMP_AXIS_NAMES[ramp->axis]));
    json_put_number(result, "from", ramp->from);
    if (isinf(ramp->to))
        json_put(result, "to", json_null());
    else
        json_put_number(result, "to", ramp->to);
    json_put_number(result, "hold", in_seconds(ramp->hold));

    json_t *list = json_put(result, "goals", json_array());
    for (size_t index = 0; index < goals.count; index++) {
        const struct goal *goal = &goals.items[index];
        json_array_append_new(list, json_pack("{ss ss}", "goal", goal->text, "figure", goal->name));
    }
    return result;
}

bool ramp_check(const struct ramp *ramp, const struct load_config *config, struct error *error)
{
    if (ramp->axis == RAMP_RATE && ramp->from * in_seconds(ramp->hold) < 1)
        return fail(error,
                    "a step at that rate would send less than one job; raise --from or --hold");

    // The first step's probes count twice, because as many are set aside for the recovery step.
    double jobs = 2 * (double)ramp_step_max_probes(ramp, config, ramp->from);
    if (ramp->axis != RAMP_RATE)
        jobs += ramp->from;
    if (jobs > (double)config->max_jobs)
        return fail(error,
                    "the ramp needs at least %s; raise --max-jobs, or lower --from or --hold",
                    human_count(jobs, "job").text);

    if (ramp->hold >= config->max_time)
        return fail(error, "--max-time leaves no room for one --hold");
    return true;
}

int64_t ramp_min_duration(const struct ramp *ramp)
{
    double steps = 1;
    if (!isinf(ramp->to))
        steps += ceil(log2(ramp->to / ramp->from));
    return llround(fmin(steps * (double)ramp->hold, DURATION_MAX));
}

struct level_search {
    const struct ramp *ramp;
    struct step_runner runner;
    json_t *result;

    double first_held;         // the first level that held; 0 while none has
    double highest_held;       // 0 while none has
    const json_t *lowest_fail; // the step with the lowest level that did not hold; or NULL
};

enum step_outcome {
    STEP_HELD,
    STEP_FAILED, // or was void
    STEP_HALTED, // it was not done, and the search must end
};

// Runs a step, and adds it to the result. `phase` says which part of the search it belongs to.
static enum step_outcome run_step(struct level_search *search, double level, const char *phase)
{
    json_t *step = ramp_step_run(&search->runner, level);
    if (!step)
        return STEP_HALTED;

    json_put(step, "phase", json_string(phase));
    json_array_append_new(json_object_get(search->result, "steps"), step);
    if (search->ramp->on_step)
        search->ramp->on_step(search->result, step);

    if (json_is_true(json_object_get(step, "held")))
        return STEP_HELD;
    return STEP_FAILED;
}

// Runs a step, and moves the bounds of the search by it.
static enum step_outcome try_level(struct level_search *search, double level, const char *phase)
{
    enum step_outcome outcome = run_step(search, level, phase);
    if (outcome == STEP_HELD) {
        search->highest_held = level;
        if (search->first_held == 0)
            search->first_held = level;
    } else if (outcome == STEP_FAILED) {
        const json_t *steps = json_object_get(search->result, "steps");
        search->lowest_fail = json_array_get(steps, json_array_size(steps) - 1);
    }
    return outcome;
}

static void double_until_failure(struct level_search *search)
{
    double level = search->ramp->from;
    for (;;) {
        enum step_outcome outcome = try_level(search, level, "up");
        if (outcome != STEP_HELD || level >= search->ramp->to)
            return;
        level = fmin(2 * level, search->ramp->to);
    }
}

// The level halfway between the bounds, to two significant digits; 0 if none is worth trying.
static double middle_level(const struct level_search *search)
{
    double low = search->highest_held;
    double high = figure_get(search->lowest_fail, "level");
    if (high - low <= PRECISION * high)
        return 0;

    // A step must have at least one job, and a number of jobs is whole.
    double exact = (low + high) / 2;
    double unit = pow(10, floor(log10(exact)) - 1);
    double min_level = 1 / in_seconds(search->ramp->hold);
    if (search->ramp->axis != RAMP_RATE) {
        unit = fmax(unit, 1);
        min_level = 1;
    }

    double middle = round(exact / unit) * unit;
    if (middle <= low || middle >= high || middle < min_level)
        return 0;
    return middle;
}

static void bisect(struct level_search *search)
{
    for (;;) {
        double level = middle_level(search);
        if (level == 0)
            return;

        enum step_outcome outcome = try_level(search, level, "narrow");
        if (outcome == STEP_HALTED)
            return;
    }
}

// Whether the first level that held does so again, as JSON; null if it could not be tried.
static json_t *try_recovery(struct level_search *search)
{
    search->runner.reserved_jobs = 0;

    json_t *has_recovered = json_null();
    for (int tries = 0; tries < MAX_RECOVERY_STEPS; tries++) {
        enum step_outcome outcome = run_step(search, search->first_held, "again");
        if (outcome == STEP_HELD)
            return json_true();
        if (outcome == STEP_HALTED)
            break;
        has_recovered = json_false();
    }
    return has_recovered;
}

// Whether there are such figures, and all of them are about how soon jobs start.
static bool are_all_about_starts(const json_t *figure_names)
{
    size_t index;
    const json_t *item;
    json_array_foreach (figure_names, index, item) {
        const char *name = json_string_value(item);
        if (!starts_with(name, "starts.") && !starts_with(name, "time_to_running."))
            return false;
    }
    return json_array_size(figure_names) > 0;
}

// What kept the level from going higher, for `bound_by`.
static const char *bound_of(const struct level_search *search)
{
    const json_t *failure = search->lowest_fail;
    if (!failure && search->runner.halt == HALT_NONE)
        return "to";
    if (!failure)
        return RAMP_HALT_NAMES[search->runner.halt];
    if (json_is_true(json_object_get(failure, "void")))
        return "generator";

    const json_t *gave_way = json_object_get(failure, "gave_way");
    const char *first = json_string_value(json_array_get(gave_way, 0));
    if (json_array_size(gave_way) == 1 && strcmp(first, "jobs.rejected") == 0)
        return "rejections";

    // Jobs that start late may be the doing of a full cluster or of a limit, and not of the head.
    const char *cause = json_text(failure, "starts.cause");
    if (*cause && are_all_about_starts(gave_way))
        return cause;
    return "head";
}

// Each of these that has no value is null.
static void put_answer(const struct level_search *search)
{
    json_t *result = search->result;
    if (search->highest_held > 0)
        json_put_number(result, "limit", search->highest_held);
    else
        json_put(result, "limit", json_null());

    json_put(result, "failed_at", json_deep_copy(json_object_get(search->lowest_fail, "level")));
    json_put(result, "bound_by", json_string(bound_of(search)));
    json_put(result, "gave_way", json_deep_copy(json_object_get(search->lowest_fail, "gave_way")));
    json_put(result, "halted_by", json_string(RAMP_HALT_NAMES[search->runner.halt]));
}

bool ramp_run(const struct ramp *ramp, struct load_test *test, json_t *result, struct error *error)
{
    struct level_search search = {
        .ramp = ramp,
        .runner = {.ramp = ramp, .test = test, .error = error},
        .result = result,
    };
    search.runner.reserved_jobs = ramp_step_max_probes(ramp, &test->config, ramp->from);
    json_put(result, "steps", json_array());
    test->start_at = clock_now(CLOCK_REALTIME) - dispatcher_now(test->dispatcher);

    double_until_failure(&search);

    // The number of stored jobs can be lowered only where jobs can be deleted.
    bool can_lower_level = ramp->axis != RAMP_STORED || test->target.api->offers[CALL_DELETE];
    bool goes_down = search.lowest_fail && can_lower_level;
    if (goes_down)
        bisect(&search);
    put_answer(&search);

    json_t *has_recovered = json_null();
    if (ramp_is_blocked_by_leftovers(ramp, &test->cleanup))
        has_recovered = json_false();
    else if (goes_down && search.first_held > 0)
        has_recovered = try_recovery(&search);
    json_put(result, "recovered", has_recovered);

    test->ending = ENDING_FINISHED;
    if (dispatcher_is_interrupted(test->dispatcher))
        test->ending = ENDING_INTERRUPTED;
    return !search.runner.has_failed;
}
