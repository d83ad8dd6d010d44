#include "loadgen/run/ramp.h"

#include <math.h>
#include <string.h>

#include "base/io/json.h"
#include "base/util/clock.h"
#include "loadgen/run/step.h"
#include "loadgen/tracking/verdict.h"

// The search ends when the levels that held and failed are this close.
#define CLOSE_ENOUGH 0.1

enum { TRIES_AT_RECOVERY = 3 };

const char *const RAMP_AXIS_NAMES[RAMP_AXES] = {"rate", "live", "stored"};

struct search {
    const struct ramp *ramp;
    struct stepper stepper;
    json_t *outline;
    double lightest, highest; // of the levels that held; 0 while none has
    const json_t *failure;    // the lowest step that did not
};

struct goals ramp_usual_goals(enum ramp_axis axis, struct arena *arena)
{
    static const char *const TEXTS[] = {"requests.submit.latency.p99<1s",
                                        "requests.status.latency.p99<1s",
                                        "requests.list.latency.p99<1s"};
    struct goals goals;
    struct error none;
    // A list grows with the jobs that a step has sent, not with their rate.
    verdict_parse_goals(&goals, TEXTS, LENGTH(TEXTS) - (axis == RAMP_RATE), false, arena, &none);
    return goals;
}

json_t *ramp_outline(const struct ramp *ramp, struct goals goals)
{
    json_t *texts = json_array();
    for (size_t index = 0; index < goals.count; index++)
        json_array_append_new(texts, json_pack("{ss ss}", "goal", goals.items[index].text, "figure",
                                               goals.items[index].name));
    return json_pack("{ss so so so so}", "axis", RAMP_AXIS_NAMES[ramp->axis], "from",
                     json_of_number(ramp->from), "to",
                     isinf(ramp->to) ? json_null() : json_of_number(ramp->to), "hold",
                     json_of_number(in_seconds(ramp->hold)), "goals", texts);
}

bool ramp_check(const struct ramp *ramp, const struct conduct *conduct, struct error *error)
{
    // The probes of the first step are kept in reserve once more, for the last.
    double jobs = 2 * (double)step_max_jobs(ramp, conduct, ramp->from) +
                  (ramp->axis == RAMP_RATE ? 0 : ramp->from);
    if (ramp->axis == RAMP_RATE && ramp->from * in_seconds(ramp->hold) < 1)
        return fail(error,
                    "a step at that rate would send less than one job; raise --from or --hold");
    if (jobs > (double)conduct->max_jobs)
        return fail(error,
                    "the ramp needs at least %s; raise --max-jobs, or lower --from or --hold",
                    human_count(jobs, "job").text);
    return ramp->hold < conduct->max_time ||
           fail(error, "--max-time leaves no room for one --hold");
}

int64_t ramp_length(const struct ramp *ramp)
{
    double doublings = isinf(ramp->to) ? 0 : ceil(log2(ramp->to / ramp->from));
    return llround(fmin((doublings + 1) * (double)ramp->hold, DURATION_MAX));
}

// A step that the generator spoilt has not held. NULL if the search must end.
static const json_t *take_step(struct search *search, double level, const char *phase, bool *held)
{
    json_t *step = step_perform(&search->stepper, level);
    if (!step)
        return NULL;
    json_put(step, "phase", json_string(phase));
    json_array_append_new(json_object_get(search->outline, "steps"), step);
    if (search->ramp->stepped)
        search->ramp->stepped(search->outline, step);
    *held = json_is_true(json_object_get(step, "held"));
    return step;
}

static bool try_level(struct search *search, double level, const char *phase)
{
    bool held = false;
    const json_t *step = take_step(search, level, phase, &held);
    if (held) {
        search->highest = level;
        search->lightest = search->lightest > 0 ? search->lightest : level;
    } else if (step) {
        search->failure = step;
    }
    return step;
}

// 0 once there is none worth trying.
static double level_between(const struct search *search)
{
    double low = search->highest;
    double high = json_figure(search->failure, "level");
    double middle = (low + high) / 2;
    double unit = pow(10, floor(log10(middle)) - 1);
    double min_level = search->ramp->axis == RAMP_RATE ? 1 / in_seconds(search->ramp->hold) : 1;
    unit = search->ramp->axis == RAMP_RATE ? unit : fmax(unit, 1);
    middle = round(middle / unit) * unit;
    return high - low > CLOSE_ENOUGH * high && middle > low && middle < high && middle >= min_level
               ? middle
               : 0;
}

// Null if it could not be tried.
static json_t *recovery_of(struct search *search)
{
    bool held = false;
    int tries = 0;
    search->stepper.reserve = 0;
    while (tries < TRIES_AT_RECOVERY && !held &&
           take_step(search, search->lightest, "again", &held))
        tries++;
    return tries > 0 ? json_boolean(held) : json_null();
}

static bool is_about_starts(const char *figure)
{
    return strstr(figure, "starts.") == figure || strstr(figure, "time_to_running.") == figure;
}

static const char *bound_of(const struct search *search)
{
    if (!search->failure)
        return search->stepper.halt ? search->stepper.halt : "to";
    if (json_is_true(json_object_get(search->failure, "void")))
        return "generator";
    const json_t *gave_way = json_object_get(search->failure, "gave_way");
    const char *first = json_string_value(json_array_get(gave_way, 0));
    if (json_array_size(gave_way) == 1 && strcmp(first, "jobs.rejected") == 0)
        return "rejections";
    bool is_only_starts = json_array_size(gave_way) > 0;
    size_t index;
    const json_t *name;
    json_array_foreach (gave_way, index, name)
        is_only_starts &= is_about_starts(json_string_value(name));
    const char *cause = json_text(search->failure, "starts.cause");
    return is_only_starts && *cause ? cause : "head";
}

bool ramp_perform(const struct ramp *ramp, struct campaign *campaign, json_t *outline,
                  struct error *error)
{
    struct search search = {ramp, .stepper = {.ramp = ramp, .campaign = campaign, .error = error},
                            .outline = outline};
    json_put(outline, "steps", json_array());
    campaign->start_at = clock_of(CLOCK_REALTIME) - driver_now(campaign->driver);
    search.stepper.reserve = step_max_jobs(ramp, &campaign->conduct, ramp->from);
    double level = ramp->from;
    while (try_level(&search, level, "up") && !search.failure && level < ramp->to)
        level = fmin(2 * level, ramp->to);
    // Finished jobs that cannot be deleted allow no way down.
    bool can_go_down =
        ramp->axis != RAMP_STORED || campaign->target.api->routes[CALL_DELETE].method;
    while (can_go_down && search.failure && (level = level_between(&search)) > 0)
        if (!try_level(&search, level, "narrow"))
            break;
    json_put(outline, "limit", search.highest > 0 ? json_of_number(search.highest) : NULL);
    json_put(outline, "failed_at", json_incref(json_object_get(search.failure, "level")));
    json_put(outline, "bound_by", json_string(bound_of(&search)));
    json_put(outline, "gave_way", json_deep_copy(json_object_get(search.failure, "gave_way")));
    json_put(outline, "halted_by", search.stepper.halt ? json_string(search.stepper.halt) : NULL);
    json_put(outline, "recovered",
             remains_block_ramp(ramp, campaign->remains)            ? json_false()
             : can_go_down && search.failure && search.lightest > 0 ? recovery_of(&search)
                                                                    : NULL);
    campaign->ending =
        driver_is_interrupted(campaign->driver) ? ENDING_INTERRUPTED : ENDING_REACHED;
    return !search.stepper.has_failed;
}
