// Makes the times and durations of each record agree. In a sound record, Elapsed is End less Start
// less Suspended. That one equation tells the unit of a bare number, shows where the clocks
// changed, and fills in a duration that the file lacks.
#include <time.h>

#include "workloads/sacct/sacct.h"

// Slurm ends a job at its next check after the limit, and then gives it time to exit.
#define USUAL_OVERRUN (5 * MINUTE)

// A job that seems to run this long after its limit has ended, and the database was not told.
#define RUNAWAY_OVERRUN DAY

// Clocks are changed before this time of day.
#define LATEST_CLOCK_CHANGE (4 * HOUR)

enum { DAYS_IN_LEAP_YEAR = 366, SUNDAY = 0 };

// As struct tm numbers them.
enum { MARCH = 2, APRIL = 3, SEPTEMBER = 8, NOVEMBER = 10 };

static bool has_start_and_end(const struct sacct_record *record)
{
    return record->start >= 0 && record->end >= 0;
}

// What Elapsed should be, by the record's other times.
static int64_t implied_elapsed(const struct sacct_record *record)
{
    return record->end - record->start - max_i64(record->suspended, 0);
}

// How far Elapsed may be from what is implied. A spreadsheet may have dropped the dates' seconds.
static int64_t elapsed_tolerance(const struct sacct_record *record)
{
    bool lacks_seconds = record->start % MINUTE == 0 && record->end % MINUTE == 0;
    return lacks_seconds ? MINUTE - 1 : SECOND;
}

// The units of bare numbers.

// The duration that a bare number stands for in this unit, to the nearest second.
static int64_t duration_in_unit(int64_t millionths, int64_t unit)
{
    wide_int seconds = ((wide_int)millionths * (unit / SECOND) + MILLION / 2) / MILLION;
    if (seconds > DURATION_MAX / SECOND)
        return DURATION_MAX;
    return (int64_t)seconds * SECOND;
}

// Whether Start and End confirm this unit for more than half of the bare Elapsed cells.
static bool dates_confirm_unit(const struct sacct *sacct, int64_t unit)
{
    size_t tried = 0;
    size_t confirmed = 0;
    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (!record->bare_elapsed || !has_start_and_end(record))
            continue;

        // A number in a larger unit has been rounded.
        int64_t tolerance = MINUTE;
        if (unit == SECOND)
            tolerance = elapsed_tolerance(record);

        int64_t difference = implied_elapsed(record) - duration_in_unit(record->bare_elapsed, unit);
        tried++;
        if (llabs(difference) <= tolerance)
            confirmed++;
    }
    return 2 * confirmed > tried;
}

static const struct sacct_record *first_with_bare_elapsed(const struct sacct *sacct)
{
    for (size_t index = 0; index < sacct->records.count; index++)
        if (sacct->records.items[index].bare_elapsed)
            return &sacct->records.items[index];
    return NULL;
}

// Sets `unit` to that of the bare Elapsed cells, or to 0 if there are no such cells.
static bool infer_elapsed_unit(const struct sacct *sacct, int64_t *unit, struct error *error)
{
    static const int64_t UNITS[] = {SECOND, MINUTE, HOUR, DAY};

    *unit = 0;
    const struct sacct_record *first = first_with_bare_elapsed(sacct);
    if (!first)
        return true;

    for (size_t index = 0; index < LENGTH(UNITS); index++) {
        if (dates_confirm_unit(sacct, UNITS[index])) {
            *unit = UNITS[index];
            return true;
        }
    }
    return fail_at(error, sacct_origin(sacct, first->line),
                   "Elapsed is a number without a unit, and Start and End do not tell which; "
                   "if it is seconds, name the column ElapsedRaw");
}

// Slurm's own bare limits are minutes. But a program that rewrote Elapsed may have rewritten the
// limits too, so they get the same unit if that gives limits that Slurm could have set and
// enforced.
static int64_t infer_limit_unit(const struct sacct *sacct, int64_t elapsed_unit)
{
    if (!elapsed_unit)
        return MINUTE;

    for (size_t index = 0; index < sacct->records.count; index++) {
        const struct sacct_record *record = &sacct->records.items[index];
        if (!record->bare_limit)
            continue;

        int64_t limit = duration_in_unit(record->bare_limit, elapsed_unit);
        bool is_overrun =
            record->progress == SACCT_ENDED && record->elapsed > limit + USUAL_OVERRUN;
        if (limit % MINUTE != 0 || is_overrun)
            return MINUTE;
    }
    return elapsed_unit;
}

static bool convert_bare_numbers(struct sacct *sacct, struct error *error)
{
    struct sacct_record *records = sacct->records.items;

    int64_t elapsed_unit;
    if (!infer_elapsed_unit(sacct, &elapsed_unit, error))
        return false;
    for (size_t index = 0; index < sacct->records.count; index++)
        if (records[index].bare_elapsed)
            records[index].elapsed = duration_in_unit(records[index].bare_elapsed, elapsed_unit);

    int64_t limit_unit = infer_limit_unit(sacct, elapsed_unit);
    for (size_t index = 0; index < sacct->records.count; index++)
        if (records[index].bare_limit)
            records[index].limit = duration_in_unit(records[index].bare_limit, limit_unit);
    return true;
}

// Changes of the clock.

// When the clock is set back it shows an hour twice, and a date in that hour was read as the
// earlier of the two. This moves a date to the later one where the record's other times require it.
static void resolve_repeated_hour(struct sacct_record *record, const struct time_zone *zone)
{
    if (record->eligible >= 0 && record->eligible < record->submit)
        record->eligible = time_zone_later_occurrence(zone, record->eligible);
    if (record->start >= 0 && record->start < max_i64(record->submit, record->eligible))
        record->start = time_zone_later_occurrence(zone, record->start);
    if (record->end < 0)
        return;

    int64_t duration = max_i64(record->elapsed, 0) + max_i64(record->suspended, 0);
    int64_t earliest_end = max_i64(record->start, record->submit) + duration;
    if (record->end + SECOND < earliest_end)
        record->end = time_zone_later_occurrence(zone, record->end);

    // If its start is too long before its end, the job may have started in the repeated hour.
    if (record->start < 0 || record->elapsed < 0)
        return;
    if (record->end - record->start <= duration + SECOND)
        return;
    int64_t later_start = time_zone_later_occurrence(zone, record->start);
    if (later_start + duration <= record->end + SECOND)
        record->start = later_start;
}

// Nearly all zones with summer time change their clocks on a Sunday in spring or autumn.
static bool may_be_clock_change_day(int64_t midnight)
{
    time_t seconds = midnight / SECOND;
    struct tm date = {0};
    gmtime_r(&seconds, &date);

    bool is_spring = date.tm_mon == MARCH || date.tm_mon == APRIL;
    bool is_autumn = date.tm_mon >= SEPTEMBER && date.tm_mon <= NOVEMBER;
    return date.tm_wday == SUNDAY && (is_spring || is_autumn);
}

static bool may_span_clock_change(int64_t from, int64_t to)
{
    int64_t first_day = from / DAY;
    int64_t last_day = min_i64(to / DAY, first_day + DAYS_IN_LEAP_YEAR);
    for (int64_t day = first_day; day <= last_day; day++) {
        int64_t midnight = day * DAY;
        if (from < midnight + LATEST_CLOCK_CHANGE && may_be_clock_change_day(midnight))
            return true;
    }
    return false;
}

// Whether the record's times contradict each other as they would after a change of the clock.
static bool shows_clock_change(const struct sacct_record *record)
{
    bool starts_before_submit = record->start >= 0 && record->start < record->submit;
    if (starts_before_submit && record->submit - record->start <= HOUR)
        return may_span_clock_change(record->start, record->submit);

    if (!has_start_and_end(record))
        return false;
    if (record->end < record->start)
        return may_span_clock_change(record->end, record->start);

    if (record->elapsed < 0)
        return false;
    int64_t discrepancy = llabs(implied_elapsed(record) - record->elapsed);
    bool is_an_hour_out = llabs(discrepancy - HOUR) <= SECOND;
    return is_an_hour_out && may_span_clock_change(record->start, record->end);
}

// With the site's zone, a change of the clock can be undone. Without it, the user has to be asked.
static bool handle_clock_change(const struct sacct *sacct, struct sacct_record *record,
                                struct error *error)
{
    const struct stream *stream = sacct->trace->builder->stream;
    if (stream->notation.zone) {
        resolve_repeated_hour(record, stream->notation.zone);
        return true;
    }

    if (shows_clock_change(record))
        return fail_at(error, sacct_origin(sacct, record->line),
                       "this job's times are an hour out, as when the clocks change; give the "
                       "site's zone, as in --set workload.%s.timezone=Europe/Berlin",
                       stream->name);
    return true;
}

// Durations.

// Derives Elapsed or Suspended from the dates, if the file lacks it.
static void fill_in_durations(struct sacct_record *record)
{
    if (has_start_and_end(record)) {
        int64_t implied = implied_elapsed(record);
        if (record->elapsed < 0 && implied >= 0)
            record->elapsed = implied;

        int64_t unexplained = implied - record->elapsed;
        if (record->elapsed >= 0 && record->suspended < 0 &&
            unexplained > elapsed_tolerance(record))
            record->suspended = unexplained;
    }
    record->suspended = max_i64(record->suspended, 0);
}

// Decides what it means that a job ran past its limit.
static void resolve_overrun(struct sacct_record *record)
{
    if (record->limit <= 0 || record->elapsed <= record->limit)
        return;

    int64_t overrun = record->elapsed - record->limit;
    if (record->progress == SACCT_RUNNING && overrun > RUNAWAY_OVERRUN) {
        record->elapsed = record->limit;
        record->is_runaway = true;
        return;
    }

    // If the site let the job go on, then so must the replay.
    bool ended_by_itself = record->progress == SACCT_ENDED && !record->may_have_timed_out;
    if (overrun > USUAL_OVERRUN || ended_by_itself)
        record->limit = record->elapsed;
}

bool sacct_reconcile_times(struct sacct *sacct, struct error *error)
{
    if (!convert_bare_numbers(sacct, error))
        return false;

    for (size_t index = 0; index < sacct->records.count; index++) {
        struct sacct_record *record = &sacct->records.items[index];
        if (sacct->has_local_times && !handle_clock_change(sacct, record, error))
            return false;

        if (sacct_has_started(record)) {
            fill_in_durations(record);
            resolve_overrun(record);
        } else {
            record->elapsed = SACCT_UNKNOWN;
        }
    }
    return true;
}
