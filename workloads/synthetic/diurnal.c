#include "workloads/synthetic/diurnal.h"

#include <math.h>

#include "workloads/model/value.h"

static bool read_wave(double *weights, const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"peak", "ratio"};
    static const struct value_type PEAK = {"peak", "14h", .quantity = QUANTITY_DURATION};
    int64_t peak = 14 * HOUR;
    double ratio = 0;
    if (!doc_expect(map, DOC_MAP, "daily", "{peak: 14h, ratio: 4}", error) ||
        !doc_check_keys(map, NAMES(KEYS), "key of `daily`,", error) ||
        !value_read_key(&PEAK, map, &peak, error))
        return false;
    if (peak > DAY || (peak > 0 && peak <= 24 * SECOND))
        return fail_at(error, map->origin, "peak is a time of day; write it like 14h or 9h30m");
    const struct doc *given = doc_get(map, "ratio");
    if (given && !number_read(given, "ratio", true, &ratio, error))
        return false;
    if (ratio < 1)
        return fail_at(error, map->origin,
                       "daily needs a `ratio` of 1 or more: the rate at the peak over the rate "
                       "twelve hours from it");
    double swing = (ratio - 1) / (ratio + 1);
    for (int hour = 0; hour < HOURS_PER_DAY; hour++) {
        double from_peak = hour + 0.5 - (double)peak / HOUR;
        weights[hour] = 1 + swing * cos(2 * M_PI * from_peak / HOURS_PER_DAY);
    }
    return true;
}

static bool read_hours(double *weights, const struct doc *list, struct error *error)
{
    if (list->count != HOURS_PER_DAY)
        return fail_at(error, list->origin, "daily has %zu weights; give 24, from midnight on",
                       list->count);
    for (size_t hour = 0; hour < HOURS_PER_DAY; hour++)
        if (!number_read(list->items[hour].value, "weight", false, &weights[hour], error))
            return false;
    return true;
}

bool rhythm_read(struct rhythm *rhythm, const struct doc *doc, struct error *error)
{
    double weights[HOURS_PER_DAY];
    if (!(doc->kind == DOC_LIST ? read_hours : read_wave)(weights, doc, error))
        return false;
    rhythm->due[0] = 0;
    for (size_t hour = 0; hour < HOURS_PER_DAY; hour++)
        rhythm->due[hour + 1] = rhythm->due[hour] + weights[hour];
    double total = rhythm->due[HOURS_PER_DAY];
    if (total <= 0)
        return fail_at(error, doc->origin, "daily needs at least one hour with a weight above 0");
    for (size_t hour = 1; hour <= HOURS_PER_DAY; hour++)
        rhythm->due[hour] /= total;
    return true;
}

// Both times count from a midnight.
static int64_t uneven_time(const struct rhythm *rhythm, int64_t time)
{
    double due = (double)(time % DAY) / DAY;
    int64_t hour = 0;
    while (rhythm->due[hour + 1] <= due)
        hour++;
    double into_hour = (due - rhythm->due[hour]) / (rhythm->due[hour + 1] - rhythm->due[hour]);
    return time / DAY * DAY + hour * HOUR + llround(into_hour * HOUR);
}

int64_t rhythm_apply(const struct rhythm *rhythm, int64_t time_of_day, int64_t time)
{
    const double *due = &rhythm->due[time_of_day / HOUR];
    double due_by_then = due[0] + (due[1] - due[0]) * (double)(time_of_day % HOUR) / HOUR;
    return max_i64(uneven_time(rhythm, time + llround(due_by_then * DAY)) - time_of_day, 0);
}
