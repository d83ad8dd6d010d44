#include "loadgen/tracking/lag.h"

#include <math.h>
#include <string.h>

#include "base/util/strings.h"
#include "base/util/units.h"

// A call is late if its lag is above this.
#define MAX_LAG (SECOND / 10)

// A shorter pause is part of the generator's ordinary pace.
#define MIN_STALL (SECOND / 20)

// So many of the calls may be late for no known reason, and so many more because of stalls.
#define MAX_LATE_SHARE 0.01
#define MAX_STALLED_SHARE (1.0 / 3)

static const char *const PACE_NAMES[GENERATOR_PACES] = {
    [PACE_ON_TIME] = "on_time",
    [PACE_STALLED] = "stalled",
    [PACE_IN_DOUBT] = "in_doubt",
    [PACE_BEHIND] = "behind",
};

void stall_watch_sleep(struct stall_watch *watch, int64_t until)
{
    watch->due_back = max_i64(watch->due_back, until);
}

void stall_watch_wake(struct stall_watch *watch, int64_t now)
{
    if (now - MIN_STALL > watch->due_back)
        watch->stalled += now - watch->due_back;
    watch->due_back = now;
}

bool stall_watch_send(struct stall_watch *watch, int64_t planned, int64_t sent)
{
    stall_watch_wake(watch, sent);

    int64_t lag = sent - planned;
    bool has_caught_up = lag < MIN_STALL;
    if (has_caught_up)
        watch->stalled = 0;
    return lag > MAX_LAG && lag - watch->stalled <= MAX_LAG;
}

static bool is_late(double lag_seconds)
{
    return lag_seconds > in_seconds(MAX_LAG);
}

enum generator_pace lag_pace(const struct histogram *lag, int64_t stalled_calls)
{
    double on_time_share = 1 - MAX_LATE_SHARE;
    if (!is_late(histogram_quantile(lag, on_time_share)))
        return PACE_ON_TIME;
    if (stalled_calls == 0 || (double)stalled_calls > MAX_STALLED_SHARE * (double)lag->count)
        return PACE_BEHIND;

    // The other calls must pass the same test by themselves. They have the ranks up to this one.
    double last_rank = (double)(lag->count - stalled_calls - 1) / (double)(lag->count - 1);
    if (is_late(histogram_quantile(lag, on_time_share * last_rank)))
        return PACE_BEHIND;
    return PACE_STALLED;
}

void lag_put_pace(enum generator_pace pace, json_t *figures)
{
    json_t *generator = json_object_get(figures, "generator");
    json_put(generator, "pace", json_string(PACE_NAMES[pace]));
    json_put(generator, "saturated", json_boolean(pace == PACE_IN_DOUBT || pace == PACE_BEHIND));
}

static bool has_pace(const json_t *figures, enum generator_pace pace)
{
    return strcmp(json_text(figures, "generator.pace"), PACE_NAMES[pace]) == 0;
}

// Whether the goal's verdict could be another without the stall.
static bool is_goal_in_doubt(const struct goal *goal, const json_t *figures)
{
    // A goal on the generator is about its lag, and one on what was not measured is always missed.
    double value = goal_value(goal, figures);
    if (starts_with(goal->name, "generator.") || isnan(value))
        return false;

    bool is_met = goal_allows(goal, value);
    if (goal->unit != FIGURE_SECONDS)
        return !is_met;

    // Sending later by so much makes no time longer by more, not even in a queue.
    double without_lag = fmax(value - figure_get(figures, "generator.lag.max"), 0);
    return goal_allows(goal, without_lag) != is_met;
}

static bool is_on_maximum(const struct goal *goal)
{
    const char *statistic = strrchr(goal->name, '.');
    return statistic && strcmp(statistic, ".max") == 0;
}

void lag_judge(struct goals goals, json_t *figures)
{
    if (has_pace(figures, PACE_BEHIND))
        return;

    // Any fault may come from the burst that follows a stall.
    bool has_stalled = has_pace(figures, PACE_STALLED);
    bool has_faults = json_array_size(json_object_get(figures, "faults")) > 0;
    bool is_in_doubt = has_stalled && has_faults;

    // A single late call is enough to move a maximum.
    bool has_late_call = is_late(figure_get(figures, "generator.lag.max"));
    bool has_sure_miss = has_faults && !has_stalled;
    for (size_t index = 0; index < goals.count; index++) {
        const struct goal *goal = &goals.items[index];
        bool may_have_moved = has_stalled || (has_late_call && is_on_maximum(goal));
        if (may_have_moved && is_goal_in_doubt(goal, figures))
            is_in_doubt = true;
        else if (!goal_allows(goal, goal_value(goal, figures)))
            has_sure_miss = true;
    }

    // One sure miss settles the verdict, whatever else is in doubt.
    if (is_in_doubt && !has_sure_miss)
        lag_put_pace(PACE_IN_DOUBT, figures);
}
