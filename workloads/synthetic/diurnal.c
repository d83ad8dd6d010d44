// Arrivals are drawn at an even rate, and then each is moved within its day, through the inverse of
// the day's cumulative distribution. That turns a Poisson process into one whose rate follows the
// cycle, and takes no further random numbers: with or without the cycle, the jobs are the same.
#include "workloads/synthetic/diurnal.h"

#include <math.h>

#include "workloads/model/value.h"

#define DEFAULT_PEAK (14 * HOUR)

static bool read_peak(const struct doc *map, int64_t *peak, struct error *error)
{
    static const struct value_type PEAK = {
        .name = "peak",
        .example = "14h",
        .quantity = QUANTITY_DURATION,
    };

    *peak = DEFAULT_PEAK;
    if (!value_read_key(&PEAK, map, peak, error))
        return false;

    // A bare number is seconds, but whoever writes 14 means hours.
    bool lacks_unit = *peak > 0 && *peak <= HOURS_PER_DAY * SECOND;
    if (*peak > DAY || lacks_unit)
        return fail_at(error, map->origin, "peak is a time of day; write it like 14h or 9h30m");
    return true;
}

static bool read_ratio(const struct doc *map, double *peak_ratio, struct error *error)
{
    const struct doc *given = doc_get(map, "ratio");
    if (given && !number_read(given, "ratio", true, peak_ratio, error))
        return false;
    if (!given || *peak_ratio < 1)
        return fail_at(error, map->origin,
                       "daily needs a `ratio` of 1 or more: the rate at the peak over the rate "
                       "twelve hours from it");
    return true;
}

// Reads {peak, ratio}, and gives each hour the value of a cosine at the hour's middle.
static bool read_cosine(double *weights, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"peak", "ratio"};

    if (!doc_expect(map, DOC_MAP, "daily", "{peak: 14h, ratio: 4}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of `daily`,", error))
        return false;

    int64_t peak;
    if (!read_peak(map, &peak, error))
        return false;
    double peak_ratio;
    if (!read_ratio(map, &peak_ratio, error))
        return false;

    // This makes (1 + amplitude) / (1 - amplitude) equal to the ratio.
    double amplitude = (peak_ratio - 1) / (peak_ratio + 1);
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        double hours_from_peak = hour + 0.5 - (double)peak / HOUR;
        weights[hour] = 1 + amplitude * cos(2 * M_PI * hours_from_peak / HOURS_PER_DAY);
    }
    return true;
}

static bool read_weight_list(double *weights, const struct doc *list, struct error *error)
{
    if (list->count != HOURS_PER_DAY)
        return fail_at(error, list->origin, "daily has %zu weights; give 24, from midnight on",
                       list->count);

    for (size_t hour = 0; hour < HOURS_PER_DAY; hour++)
        if (!number_read(list->items[hour].value, "weight", false, &weights[hour], error))
            return false;
    return true;
}

static bool read_weights(double *weights, const struct doc *doc, struct error *error)
{
    if (doc->kind == DOC_LIST)
        return read_weight_list(weights, doc, error);
    return read_cosine(weights, doc, error);
}

bool diurnal_read(struct diurnal_cycle *cycle, const struct doc *doc, struct error *error)
{
    double weights[HOURS_PER_DAY];
    if (!read_weights(weights, doc, error))
        return false;

    cycle->cumulative[0] = 0;
    for (size_t hour = 0; hour < HOURS_PER_DAY; hour++)
        cycle->cumulative[hour + 1] = cycle->cumulative[hour] + weights[hour];

    double total = cycle->cumulative[HOURS_PER_DAY];
    if (total <= 0)
        return fail_at(error, doc->origin, "daily needs at least one hour with a weight above 0");

    for (size_t hour = 1; hour <= HOURS_PER_DAY; hour++)
        cycle->cumulative[hour] /= total;
    return true;
}

// The fraction of a day's arrivals that come before this time of day.
static double fraction_before(const struct diurnal_cycle *cycle, int64_t time_of_day)
{
    int64_t hour = time_of_day / HOUR;
    double before_hour = cycle->cumulative[hour];
    double within_hour = cycle->cumulative[hour + 1] - before_hour;
    return before_hour + within_hour * (double)(time_of_day % HOUR) / HOUR;
}

// The inverse of fraction_before, for a fraction below 1.
static int64_t time_of_fraction(const struct diurnal_cycle *cycle, double fraction)
{
    int64_t hour = 0;
    while (cycle->cumulative[hour + 1] <= fraction)
        hour++;

    double before_hour = cycle->cumulative[hour];
    double within_hour = cycle->cumulative[hour + 1] - before_hour;
    double part_of_hour = (fraction - before_hour) / within_hour;
    return hour * HOUR + llround(part_of_hour * HOUR);
}

int64_t diurnal_apply(const struct diurnal_cycle *cycle, int64_t time_of_day, int64_t time)
{
    // Count from the midnight before time 0, as if the arrivals had been coming since then.
    int64_t even_time = time + llround(fraction_before(cycle, time_of_day) * DAY);

    int64_t midnight = even_time / DAY * DAY;
    double fraction = (double)(even_time % DAY) / DAY;
    int64_t moved_time = midnight + time_of_fraction(cycle, fraction);
    return max_i64(moved_time - time_of_day, 0);
}
