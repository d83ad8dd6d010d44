// Makes the times and durations of each record agree: Elapsed is End less Start less Suspended.
#include <time.h>

#include "workloads/sacct/sacct.h"

// Slurm ends a job at its next check after the limit, and then gives it time to exit.
#define USUAL_OVERRUN (5 * MINUTE)

// A job that seems to run this long after its limit has ended, and the database was not told.
#define RUNAWAY_OVERRUN DAY

static bool has_span(const struct sacct_record *record)
{
    return record->start >= 0 && record->end >= 0;
}

static int64_t span_less_suspended(const struct sacct_record *record)
{
    return record->end - record->start - max_i64(record->suspended, 0);
}

// A spreadsheet may have dropped the seconds of the dates.
static int64_t span_tolerance(const struct sacct_record *record)
{
    return record->start % MINUTE == 0 && record->end % MINUTE == 0 ? MINUTE - 1 : SECOND;
}

static int64_t in_unit(int64_t millionths, int64_t unit)
{
    wide_int seconds = ((wide_int)millionths * (unit / SECOND) + MILLION / 2) / MILLION;
    return seconds > DURATION_MAX / SECOND ? DURATION_MAX : (int64_t)seconds * SECOND;
}

// The unit of bare Elapsed cells that Start and End confirm for most; 0 if there is none.
static int64_t confirmed_unit(const struct sacct *sacct)
{
    const int64_t units[] = {SECOND, MINUTE, HOUR, DAY};
    for (size_t unit = 0; unit < LENGTH(units); unit++) {
        size_t tried = 0;
        size_t confirmed = 0;
        for (size_t index = 0; index < sacct->records.count; index++) {
            const struct sacct_record *record = &sacct->records.items[index];
            if (!record->has_bare_elapsed || !has_span(record))
                continue;
            int64_t difference =
                span_less_suspended(record) - in_unit(record->elapsed, units[unit]);
            tried++;
            confirmed +=
                llabs(difference) <= (units[unit] == SECOND ? span_tolerance(record) : MINUTE);
        }
        if (2 * confirmed > tried)
            return units[unit];
    }
    return 0;
}

// Slurm's own bare limits are minutes. A program that rewrote Elapsed may have rewritten them too.
static int64_t unit_of_limits(const struct sacct *sacct, int64_t elapsed_unit)
{
    if (!elapsed_unit)
        return MINUTE;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (!record->has_bare_limit)
            continue;
        int64_t limit = in_unit(record->limit, elapsed_unit);
        bool is_overrun =
            record->progress == SACCT_ENDED && record->elapsed > limit + USUAL_OVERRUN;
        if (limit % MINUTE != 0 || is_overrun)
            return MINUTE;
    }
    return elapsed_unit;
}

static bool give_units(struct sacct *sacct, struct error *error)
{
    int64_t unit = 0;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (!record->has_bare_elapsed)
            continue;
        unit = confirmed_unit(sacct);
        if (unit)
            break;
        return fail_at(error, sacct_origin(sacct, record->line),
                       "Elapsed is a number without a unit, and Start and End do not tell which; "
                       "if it is seconds, name the column ElapsedRaw");
    }
    for (size_t index = 0; index < sacct->records.count; index++)
        if (sacct->records.items[index].has_bare_elapsed)
            sacct->records.items[index].elapsed =
                in_unit(sacct->records.items[index].elapsed, unit);

    unit = unit_of_limits(sacct, unit);
    for (size_t index = 0; index < sacct->records.count; index++)
        if (sacct->records.items[index].has_bare_limit)
            sacct->records.items[index].limit = in_unit(sacct->records.items[index].limit, unit);
    return true;
}

// When the clock is set back it shows an hour twice. The record's other times tell which is meant.
static void choose_showings(struct sacct_record *record, const struct time_zone *zone)
{
    if (record->eligible >= 0 && record->eligible < record->submit)
        record->eligible = time_zone_last_showing(zone, record->eligible);
    if (record->start >= 0 && record->start < max_i64(record->submit, record->eligible))
        record->start = time_zone_last_showing(zone, record->start);
    if (record->end < 0)
        return;
    int64_t ran = max_i64(record->elapsed, 0) + max_i64(record->suspended, 0);
    if (record->end + SECOND < max_i64(record->start, record->submit) + ran)
        record->end = time_zone_last_showing(zone, record->end);
    if (record->start >= 0 && record->elapsed >= 0 && record->end - record->start > ran + SECOND) {
        int64_t later = time_zone_last_showing(zone, record->start);
        record->start = later + ran <= record->end + SECOND ? later : record->start;
    }
}

// Nearly all zones with summer time change their clocks early on a Sunday, in spring and autumn.
static bool may_span_clock_change(int64_t from, int64_t to)
{
    for (int64_t day = from / DAY; day <= min_i64(to / DAY, from / DAY + 366); day++) {
        time_t midnight = day * (DAY / SECOND);
        struct tm date = {0};
        gmtime_r(&midnight, &date);
        int month = date.tm_mon + 1;
        bool is_season = month == 3 || month == 4 || (month >= 9 && month <= 11);
        if (date.tm_wday == 0 && is_season && from < day * DAY + 4 * HOUR)
            return true;
    }
    return false;
}

static bool shows_clock_change(const struct sacct_record *record)
{
    if (record->start >= 0 && record->start < record->submit &&
        record->submit - record->start <= HOUR)
        return may_span_clock_change(record->start, record->submit);
    if (!has_span(record))
        return false;
    int64_t missing =
        record->elapsed >= 0 ? llabs(span_less_suspended(record) - record->elapsed) : 0;
    bool is_out = record->end < record->start || llabs(missing - HOUR) <= SECOND;
    return is_out && may_span_clock_change(min_i64(record->start, record->end),
                                           max_i64(record->start, record->end));
}

static void settle_durations(struct sacct_record *record)
{
    if (has_span(record) && record->elapsed < 0)
        record->elapsed = span_less_suspended(record) >= 0 ? span_less_suspended(record) : -1;
    if (has_span(record) && record->elapsed >= 0 && record->suspended < 0 &&
        span_less_suspended(record) - record->elapsed > span_tolerance(record))
        record->suspended = span_less_suspended(record) - record->elapsed;
    record->suspended = max_i64(record->suspended, 0);

    int64_t overrun = record->limit > 0 ? record->elapsed - record->limit : 0;
    if (record->progress == SACCT_RUNNING && overrun > RUNAWAY_OVERRUN) {
        record->elapsed = record->limit;
        record->is_runaway = true;
    } else if (overrun > USUAL_OVERRUN ||
               (overrun > 0 && record->progress == SACCT_ENDED && !record->timed_out)) {
        // The site let it go on, and so must the replay.
        record->limit = record->elapsed;
    }
}

bool sacct_settle_times(struct sacct *sacct, struct error *error)
{
    if (!give_units(sacct, error))
        return false;
    const struct stream *stream = sacct->trace->builder->stream;
    for (size_t index = 0; index < sacct->records.count; index++) {
        struct sacct_record *record = &sacct->records.items[index];
        if (sacct->has_clock_times && stream->notation.zone)
            choose_showings(record, stream->notation.zone);
        else if (sacct->has_clock_times && shows_clock_change(record))
            return fail_at(error, sacct_origin(sacct, record->line),
                           "this job's times are an hour out, as when the clocks change; give the "
                           "site's zone, as in --set workload.%s.timezone=Europe/Berlin",
                           stream->name);
        if (sacct_has_started(record))
            settle_durations(record);
        else
            record->elapsed = -1;
    }
    return true;
}
