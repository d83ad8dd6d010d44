#include "loadgen/tracking/verdict.h"

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/metrics/summary.h"
#include "loadgen/tracking/lag.h"
#include "loadgen/tracking/pile_up.h"
#include "loadgen/tracking/tally.h"

// With a larger fraction of its jobs rejected, a step is lighter than its level says.
#define MAX_REJECTED_IN_STEP 0.01

bool verdict_parse_goals(struct goals *goals, const char *const *texts, size_t count,
                         bool has_starts, struct arena *arena, struct error *error)
{
    // The figures of a tally show which names there are. It has stages once a job was in one.
    struct tally *empty = tally_create();
    histogram_add(&empty->timings[TIMING_STAGES], 0);
    json_t *known = json_object();
    tally_put_figures(empty, known);
    if (has_starts)
        json_put(known, "starts", pile_up_goal_figures());

    bool ok = goals_parse(goals, texts, count, known, arena, error);
    json_decref(known);
    tally_destroy(empty);
    return ok;
}

static bool has_goal_on(struct goals goals, const char *name)
{
    for (size_t index = 0; index < goals.count; index++)
        if (strcmp(goals.items[index].name, name) == 0)
            return true;
    return false;
}

static bool has_faults(const json_t *figures)
{
    return json_array_size(json_object_get(figures, "faults")) > 0;
}

// Lists the figure among the faults if it is above 0, unless a goal says what it may be.
static void expect_zero(struct goals goals, json_t *figures, const char *name)
{
    if (!has_goal_on(goals, name) && figure_get(figures, name) > 0)
        json_array_append_new(json_object_get(figures, "faults"), json_string(name));
}

static void find_faults(struct goals goals, json_t *figures)
{
    json_put(figures, "faults", json_array());

    for (size_t finding = 0; finding < JOB_FINDINGS; finding++)
        expect_zero(goals, figures, phrase_of("audit.%s", JOB_FINDING_NAMES[finding]).text);
    for (size_t kind = 0; kind < MEASURED_CALLS; kind++) {
        expect_zero(goals, figures, phrase_of("requests.%s.errors", CALL_NAMES[kind]).text);
        expect_zero(goals, figures, phrase_of("requests.%s.timeouts", CALL_NAMES[kind]).text);
        expect_zero(goals, figures, phrase_of("requests.%s.throttled", CALL_NAMES[kind]).text);
    }
    expect_zero(goals, figures, "starts.piled_up");

    // A test in which no job could run says nothing of the head, so it must not pass.
    double kept_out = figure_get(figures, "jobs.rejected") + figure_get(figures, "jobs.blocked");
    if (kept_out == figure_get(figures, "jobs.submitted") && !has_faults(figures)) {
        expect_zero(goals, figures, "jobs.rejected");
        expect_zero(goals, figures, "jobs.blocked");
    }
}

bool verdict_judge(struct goals goals, json_t *figures)
{
    // Goals are judged over a list of replications, of which a stress test has one.
    json_t *runs = json_pack("[O]", figures);
    bool are_goals_met = goals_judge(goals, figures, runs);
    json_decref(runs);

    find_faults(goals, figures);
    lag_judge(goals, figures);

    bool held = are_goals_met && !has_faults(figures);
    json_put(figures, "held", json_boolean(held));
    return held;
}

// The names of the step's faults, and of the figures that missed their goals.
static json_t *shortfalls_of(const json_t *step, bool has_reached_level)
{
    json_t *names = json_deep_copy(json_object_get(step, "faults"));

    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(step, "goals"), index, goal) {
        if (!json_is_true(json_object_get(goal, "met")))
            json_array_append(names, json_object_get(goal, "figure"));
    }

    if (!has_reached_level)
        json_array_append_new(names, json_string("reached"));
    return names;
}

void verdict_judge_step(struct goals goals, json_t *step)
{
    bool has_reached_level = figure_get(step, "reached") >= figure_get(step, "level");
    bool held = verdict_judge(goals, step);
    if (!has_reached_level)
        held = false;

    double max_rejected = MAX_REJECTED_IN_STEP * figure_get(step, "jobs.submitted");
    if (held && figure_get(step, "jobs.rejected") > max_rejected) {
        expect_zero(goals, step, "jobs.rejected");
        lag_judge(goals, step);
        held = !has_faults(step);
    }

    // A failing head may leave so many calls unanswered that the cap on calls in flight holds the
    // generator back. The lag is then the head's doing, so the step has failed and is not void.
    bool is_lag_due_to_head = !held && figure_get(step, "generator.held_back") > 0;
    bool is_void = summary_is_void(step) && !is_lag_due_to_head;

    json_put(step, "gave_way", shortfalls_of(step, has_reached_level));
    json_put(step, "void", json_boolean(is_void));
    json_put(step, "held", json_boolean(held && !is_void));
}
