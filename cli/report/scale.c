#include "cli/report/scale.h"

#include <math.h>
#include <string.h>

#include "cli/summary/words.h"

// A value that is this close to a multiple of the step counts as one, despite rounding errors.
#define STEP_TOLERANCE 1e-9

// Seconds. A logarithmic scale of durations does not resolve anything shorter.
#define MIN_DURATION 1e-4

enum {
    // A linear axis is divided into at most about this many steps.
    X_STEPS = 10,
    X_STEPS_OF_MONEY = 7,
    Y_STEPS = 6,

    // A logarithmic axis of plain numbers may have ticks at these powers of ten.
    MIN_TICK_EXPONENT = -6,
    MAX_TICK_EXPONENT = 23,

    // Durations need a logarithmic scale if the longest is more than so many times the shortest.
    MAX_LINEAR_RATIO = 40,

    // A figure's axis is logarithmic if its top is more than so many times the goal, or without a
    // goal
    // so many times the lowest value. In that case it resolves a range of at most MAX_RANGE to 1.
    MAX_LINEAR_RATIO_TO_GOAL = 8,
    MAX_LINEAR_RATIO_TO_LOWEST = 50,
    MAX_RANGE = 10000,
};

// In seconds, from a second to a week.
static const double LINEAR_TIME_STEPS[] = {1,     2,     5,     10,    15,     30,    60,
                                           120,   300,   600,   900,   1800,   3600,  7200,
                                           10800, 21600, 43200, 86400, 172800, 604800};

// In seconds, from a tenth of a millisecond to a year.
static const double LOGARITHMIC_TIME_TICKS[] = {
    1e-4, 1e-3, 1e-2, 0.1, 1, 10, 60, 600, 3600, 21600, 86400, 604800, 2592000, 31536000};

// The smallest of 1, 2 or 5 times a power of ten that is at least `min_step`.
static double round_step(double min_step)
{
    static const double MULTIPLES[] = {1, 2, 5};
    double power = pow(10, floor(log10(min_step)));
    for (size_t index = 0; index < LENGTH(MULTIPLES); index++)
        if (MULTIPLES[index] * power >= min_step)
            return MULTIPLES[index] * power;
    return 10 * power;
}

static double round_time_step(double min_step)
{
    for (size_t index = 0; index < LENGTH(LINEAR_TIME_STEPS); index++)
        if (LINEAR_TIME_STEPS[index] >= min_step)
            return LINEAR_TIME_STEPS[index];
    return round_step(min_step / DAY_SECONDS) * DAY_SECONDS;
}

static double choose_step(struct scale scale, int max_steps)
{
    double min_step = (scale.high - scale.low) / max_steps;
    if (scale.unit == FIGURE_SECONDS && min_step >= 1)
        return round_time_step(min_step);
    if (scale.is_whole)
        return fmax(round_step(min_step), 1);
    return round_step(min_step);
}

static struct phrase tick_label(enum figure_unit unit, double value)
{
    // Ticks that lie close together need more digits than a figure is usually given.
    if (unit == FIGURE_NUMBER && value != round(value))
        return phrase_of("%.8g", value);

    if (unit == FIGURE_SECONDS && value == 0)
        return phrase_of("0");
    if (unit == FIGURE_SECONDS && fmod(value, DAY_SECONDS) == 0)
        return phrase_of("%.80sd", human_number(value / DAY_SECONDS).text);
    return human_figure(unit, value);
}

// "€1.5M" or "€200k", which leave more of the width to the plot.
static struct phrase money_tick_label(const char *currency, double amount)
{
    if (amount < 1e4)
        return money_phrase(currency, amount);

    // The sign of the currency is what its phrase for 0 has before that digit.
    struct phrase zero = money_phrase(currency, 0);
    int sign_length = (int)strlen(zero.text) - 1;
    if (amount < 1e6)
        return phrase_of("%.*s%.6gk", sign_length, zero.text, amount / 1e3);
    return phrase_of("%.*s%.6gM", sign_length, zero.text, amount / 1e6);
}

static void add_tick(struct plot *plot, char axis, struct scale scale, double value)
{
    const char *suffix = scale.suffix ? scale.suffix : "";
    struct phrase number = tick_label(scale.unit, value);
    if (scale.currency)
        number = money_tick_label(scale.currency, value);

    struct phrase label = phrase_of("%.40s%.40s", number.text, suffix);
    plot_add_tick(plot, axis, label.text, value);
}

static int max_x_steps(const struct plot *plot, struct scale scale)
{
    int steps = scale.currency ? X_STEPS_OF_MONEY : X_STEPS;
    return plot->is_half ? steps / 2 + 1 : steps;
}

// Returns the top of the range, which `rounds_up` may have raised.
static double add_linear_ticks(struct plot *plot, char axis, struct scale scale)
{
    // The first and the last tick are counted in steps from 0.
    double step = choose_step(scale, axis == 'x' ? max_x_steps(plot, scale) : Y_STEPS);
    double first = ceil(scale.low / step - STEP_TOLERANCE);
    double last = floor(scale.high / step + STEP_TOLERANCE);
    if (scale.rounds_up)
        last = ceil(scale.high / step - STEP_TOLERANCE);

    // fabs() keeps a tick from being labelled "-0".
    for (int tick = 0; tick <= (int)(last - first); tick++)
        add_tick(plot, axis, scale, fabs(first + tick) * step);
    return fmax(scale.high, last * step);
}

static void add_tick_if_in_range(struct plot *plot, char axis, struct scale scale, double value)
{
    if (value >= scale.linear_below && value <= scale.high)
        add_tick(plot, axis, scale, value);
}

static void add_logarithmic_ticks(struct plot *plot, char axis, struct scale scale)
{
    add_tick(plot, axis, scale, 0);
    if (scale.unit == FIGURE_SECONDS) {
        for (size_t index = 0; index < LENGTH(LOGARITHMIC_TIME_TICKS); index++)
            add_tick_if_in_range(plot, axis, scale, LOGARITHMIC_TIME_TICKS[index]);
    } else {
        for (int exponent = MIN_TICK_EXPONENT; exponent <= MAX_TICK_EXPONENT; exponent++)
            add_tick_if_in_range(plot, axis, scale, pow(10, exponent));
    }
}

void scale_set(struct plot *plot, char axis, struct scale scale, const char *label)
{
    // gnuplot refuses an empty range. This also catches a bound that is NAN.
    bool has_range = scale.high > scale.low;
    if (!has_range)
        scale.high = scale.low + 1;

    // The script's function x() or y() says where a value goes on the axis.
    if (scale_is_logarithmic(scale)) {
        fprintf(plot->settings, "%c(value) = asinh(value / %.6e)\n", axis, scale.linear_below);
        add_logarithmic_ticks(plot, axis, scale);
    } else {
        scale.high = add_linear_ticks(plot, axis, scale);
    }

    fprintf(plot->settings, "set %crange [%c(%.10g):%c(%.10g)]\n", axis, axis, scale.low, axis,
            scale.high);
    plot_set_axis_label(plot, axis, label);
}

struct scale scale_of_seconds(double high)
{
    return (struct scale){.unit = FIGURE_SECONDS, .high = high};
}

struct scale scale_of_waits(double longest)
{
    return scale_of_seconds(longest > 0 ? longest * 1.1 : 60);
}

bool durations_lie_far_apart(double shortest, double longest)
{
    return longest > MAX_LINEAR_RATIO * shortest;
}

struct scale scale_of_durations(double shortest, double longest)
{
    shortest = fmax(shortest, MIN_DURATION);
    if (!durations_lie_far_apart(shortest, longest))
        return scale_of_seconds(longest > 0 ? longest * 1.05 : 1);

    // The same margin on the page takes a greater factor on a logarithmic axis.
    return (struct scale){
        .unit = FIGURE_SECONDS, .high = longest * 1.5, .linear_below = shortest / 2};
}

// Waits explode as a cluster fills, and on a linear scale would flatten all the values that matter.
// Returns the scale's `linear_below`, which is 0 if a linear scale will do.
static double logarithmic_threshold(double top, double goal, double min_positive)
{
    if (goal > 0)
        return top > MAX_LINEAR_RATIO_TO_GOAL * goal ? goal / MAX_LINEAR_RATIO_TO_GOAL : 0;

    double lowest = fmax(min_positive, top / MAX_RANGE);
    return top > MAX_LINEAR_RATIO_TO_LOWEST * lowest ? lowest : 0;
}

struct scale scale_of_figure(enum figure_unit unit, double min_positive, double max, double goal)
{
    if (unit == FIGURE_RATIO)
        return (struct scale){.unit = unit, .high = fmax(max, SHARE_AXIS_TOP)};

    double top = 1.05 * fmax(max, goal);
    struct scale scale = {
        .unit = unit,
        .high = top,
        .rounds_up = unit == FIGURE_NUMBER,
        .linear_below = logarithmic_threshold(top, goal, min_positive),
    };

    // The same margin on the page takes a greater factor on a logarithmic axis.
    if (scale_is_logarithmic(scale))
        scale.high *= 1.3;
    return scale;
}

struct scale scale_of_counts(double highest)
{
    return (struct scale){
        .unit = FIGURE_NUMBER, .high = highest, .is_whole = true, .rounds_up = true};
}

struct scale scale_of_shares(void)
{
    return (struct scale){.unit = FIGURE_RATIO, .high = SHARE_AXIS_TOP};
}
