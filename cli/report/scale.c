#include "cli/report/scale.h"

#include <math.h>

static const double TIME_STEPS[] = {1,     2,     5,     10,    15,     30,    60,
                                    120,   300,   600,   900,   1800,   3600,  7200,
                                    10800, 21600, 43200, 86400, 172800, 604800};
static const double TIME_LANDMARKS[] = {1e-4, 1e-3, 1e-2,  0.1,   1,      10,      60,
                                        600,  3600, 21600, 86400, 604800, 2592000, 31536000};

// The least of 1, 2 or 5 times a power of ten that is at least `wanted`.
static double round_step(double wanted)
{
    double power = pow(10, floor(log10(wanted)));
    return power * (wanted <= power ? 1 : wanted <= 2 * power ? 2 : wanted <= 5 * power ? 5 : 10);
}

static double step_of(struct scale scale, double wanted)
{
    if (scale.unit != FIGURE_SECONDS || wanted < 1)
        return fmax(round_step(wanted), scale.is_whole);
    for (size_t index = 0; index < LENGTH(TIME_STEPS); index++)
        if (TIME_STEPS[index] >= wanted)
            return TIME_STEPS[index];
    return round_step(wanted / DAY_SECONDS) * DAY_SECONDS;
}

static void add_tick(struct plot *plot, char axis, struct scale scale, double value)
{
    struct phrase label = human_figure(scale.unit, value);
    if (scale.unit == FIGURE_NUMBER && value != round(value))
        label = phrase_of("%.8g", value);
    else if (scale.unit == FIGURE_SECONDS && value == 0)
        label = phrase_of("0");
    else if (scale.unit == FIGURE_SECONDS && fmod(value, DAY_SECONDS) == 0)
        label = phrase_of("%.80sd", human_number(value / DAY_SECONDS).text);
    plot_tick(plot, axis,
              phrase_of("%.40s%.40s", label.text, scale.suffix ? scale.suffix : "").text, value);
}

// Returns the top of the range.
static double add_even_ticks(struct plot *plot, char axis, struct scale scale)
{
    double step = step_of(scale, (scale.high - scale.low) / (axis == 'x' ? 10 : 6));
    double first = ceil(scale.low / step - 1e-9);
    double last =
        scale.rounds_up ? ceil(scale.high / step - 1e-9) : floor(scale.high / step + 1e-9);
    for (int tick = 0; tick <= (int)(last - first); tick++)
        add_tick(plot, axis, scale, fabs(first + tick) * step);
    return fmax(scale.high, last * step);
}

static void add_landmarks(struct plot *plot, char axis, struct scale scale)
{
    add_tick(plot, axis, scale, 0);
    for (int index = 0; index < 30; index++) {
        bool is_time = scale.unit == FIGURE_SECONDS;
        double value = !is_time                              ? pow(10, index - 6)
                       : index < (int)LENGTH(TIME_LANDMARKS) ? TIME_LANDMARKS[index]
                                                             : INFINITY;
        if (value >= scale.knee && value <= scale.high)
            add_tick(plot, axis, scale, value);
    }
}

void scale_set(struct plot *plot, char axis, struct scale scale, const char *label)
{
    if (!(scale.high > scale.low))
        scale.high = scale.low + 1;
    if (scale.knee > 0) {
        fprintf(plot->settings, "%c(value) = asinh(value / %.6e)\n", axis, scale.knee);
        add_landmarks(plot, axis, scale);
    } else {
        scale.high = add_even_ticks(plot, axis, scale);
    }
    fprintf(plot->settings, "set %crange [%c(%.10g):%c(%.10g)]\n", axis, axis, scale.low, axis,
            scale.high);
    if (label)
        plot_text(plot, phrase_of("set %clabel", axis).text, label);
}

struct scale scale_of_durations(double shortest, double longest)
{
    shortest = fmax(shortest, 1e-4);
    bool is_wide = longest > 40 * shortest;
    return (struct scale){FIGURE_SECONDS,
                          .high = longest > 0 ? longest * (is_wide ? 1.5 : 1.05) : 1,
                          .knee = is_wide ? shortest / 2 : 0};
}
