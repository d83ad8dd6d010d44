// The time axis of a result that has a calendar. Its ticks fall on whole hours, days, Mondays,
// months or years, on the clock that the result's start is written in.
#include "cli/report/scale.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "base/util/date.h"
#include "base/util/units.h"
#include "cli/summary/words.h"

enum {
    MAX_DATE_STEPS = 9,
    DAY_LENGTH = 86400,
    WEEK_LENGTH = 7 * DAY_LENGTH,
    MEAN_MONTH_LENGTH = 2629800,
    FIRST_MONDAY = 4 * DAY_LENGTH, // of 1970
    CLOCK_TEXT_LENGTH = sizeof "2026-03-31T14:05:00" - 1,
};

// In seconds. A shorter span is shown as durations, and a longer one comes from a damaged summary.
#define MIN_DATED_SPAN 300
#define MAX_DATED_SPAN (800 * 365 * DAY_SECONDS)

// In seconds, from a minute to two weeks.
static const int FIXED_STEPS[] = {60,    120,   300,   600,   900,    1800,   3600,   7200,
                                  10800, 21600, 43200, 86400, 172800, 604800, 1209600};
static const int MONTH_STEPS[] = {1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200};

static struct tm fields_of(time_t time)
{
    struct tm fields;
    gmtime_r(&time, &fields);
    return fields;
}

static struct phrase month_phrase(struct tm date)
{
    struct phrase month;
    strftime(month.text, sizeof month.text, "%b", &date);
    return month;
}

static struct phrase fixed_tick_label(time_t time)
{
    struct tm date = fields_of(time);
    if (date.tm_hour == 0 && date.tm_min == 0)
        return phrase_of("%d %.8s", date.tm_mday, month_phrase(date).text);
    return phrase_of("%02d:%02d", date.tm_hour, date.tm_min);
}

static void add_fixed_ticks(struct plot *plot, time_t start, time_t end, int step)
{
    time_t phase = step >= WEEK_LENGTH ? FIRST_MONDAY : 0;
    time_t first = phase + (time_t)ceil((double)(start - phase) / step) * step;
    for (time_t time = first; time <= end; time += step)
        plot_add_tick(plot, 'x', fixed_tick_label(time).text, (double)(time - start));
}

static void add_month_ticks(struct plot *plot, time_t start, time_t end, int step)
{
    // Months are counted from the year 0, so that steps of several years fall on round ones.
    int month = (fields_of(start).tm_year + 1900) * 12 / step * step;
    for (;; month += step) {
        struct tm date = {.tm_year = month / 12 - 1900, .tm_mon = month % 12, .tm_mday = 1};
        time_t time = timegm(&date);
        if (time > end)
            return;
        if (time < start)
            continue;

        struct phrase label = phrase_of("%d", month / 12);
        if (step < 12)
            label = phrase_of("%.8s %d", month_phrase(date).text, month / 12);
        plot_add_tick(plot, 'x', label.text, (double)(time - start));
    }
}

static void add_date_ticks(struct plot *plot, time_t start, time_t end)
{
    time_t min_step = (end - start) / (plot->is_half ? MAX_DATE_STEPS / 2 : MAX_DATE_STEPS);
    for (size_t index = 0; index < LENGTH(FIXED_STEPS); index++) {
        if (FIXED_STEPS[index] >= min_step) {
            add_fixed_ticks(plot, start, end, FIXED_STEPS[index]);
            return;
        }
    }

    size_t index = 0;
    while (index + 1 < LENGTH(MONTH_STEPS) &&
           (time_t)MONTH_STEPS[index] * MEAN_MONTH_LENGTH < min_step)
        index++;
    add_month_ticks(plot, start, end, MONTH_STEPS[index]);
}

// "1 Mar 2026 to 31 Mar 2026", which gives the year to ticks that have none.
static struct phrase axis_label(time_t start, time_t end)
{
    struct phrase first = day_phrase(start);
    struct phrase last = day_phrase(end);
    if (strcmp(first.text, last.text) == 0)
        return first;
    return phrase_of("%.30s to %.30s", first.text, last.text);
}

bool scale_set_dates(struct plot *plot, const char *start, double span)
{
    // Without its offset from UTC, the date reads as the site's own clock showed it.
    struct phrase clock = phrase_of("%.*s", (int)CLOCK_TEXT_LENGTH, start);
    int64_t microseconds;
    if (date_parse(clock.text, DATE_ORDER_UNKNOWN, &microseconds) != DATE_READ)
        return false;
    bool span_suits = span >= MIN_DATED_SPAN && span <= MAX_DATED_SPAN;
    if (!span_suits)
        return false;

    time_t first = microseconds / SECOND;
    time_t last = first + (time_t)span;
    add_date_ticks(plot, first, last);
    fprintf(plot->settings, "set xrange [0:%.10g]\n", span);
    plot_set_axis_label(plot, 'x', axis_label(first, last).text);
    return true;
}

void scale_set_time(struct plot *plot, const json_t *summary, double span)
{
    if (!scale_set_dates(plot, json_text(summary, "start"), span))
        scale_set(plot, 'x', scale_of_seconds(span), "Time");
}
