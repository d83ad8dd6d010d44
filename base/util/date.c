#include "base/util/date.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/util/array.h"
#include "base/util/decimal.h"
#include "base/util/strings.h"
#include "base/util/units.h"

enum { MIN_YEAR = 1970, MAX_YEAR = 2900, TM_BASE_YEAR = 1900 };

// A spreadsheet's numbers for the first days of these years.
enum { DAY_NUMBER_1970 = 25569, DAY_NUMBER_2000 = 36526, DAY_NUMBER_2051 = 55154 };

// What may stand between a calendar day and its time.
static const char TIME_SEPARATORS[] = " T,";

struct date_layout {
    const char *format;    // for strptime
    enum date_order order; // what the layout assumes; unknown if it can be read in only one way
};

// The first layout that matches is taken.
static const struct date_layout LAYOUTS[] = {
    {"%Y-%m-%d", .order = DATE_ORDER_UNKNOWN},  {"%Y/%m/%d", .order = DATE_ORDER_UNKNOWN},
    {"%Y.%m.%d", .order = DATE_ORDER_UNKNOWN},  {"%d.%m.%Y", .order = DATE_ORDER_UNKNOWN},
    {"%d %b %Y", .order = DATE_ORDER_UNKNOWN},  {"%d-%b-%Y", .order = DATE_ORDER_UNKNOWN},
    {"%b %d, %Y", .order = DATE_ORDER_UNKNOWN}, {"%b %d %Y", .order = DATE_ORDER_UNKNOWN},
    {"%d/%m/%Y", .order = DATE_DAY_FIRST},      {"%m/%d/%Y", .order = DATE_MONTH_FIRST},
    {"%d-%m-%Y", .order = DATE_DAY_FIRST},      {"%m-%d-%Y", .order = DATE_MONTH_FIRST},
    {"%d.%m.%y", .order = DATE_ORDER_UNKNOWN},  {"%d-%b-%y", .order = DATE_ORDER_UNKNOWN},
    {"%d/%m/%y", .order = DATE_DAY_FIRST},      {"%m/%d/%y", .order = DATE_MONTH_FIRST},
};

// Reads a calendar day in one layout. Returns what follows it, or NULL if it does not match.
static const char *scan_day(const char *text, const char *format, struct tm *day)
{
    *day = (struct tm){0};
    const char *rest = strptime(text, format, day);
    if (!rest)
        return NULL;
    if (*rest && !strchr(TIME_SEPARATORS, *rest))
        return NULL;

    int year = TM_BASE_YEAR + day->tm_year;
    if (year < MIN_YEAR || year > MAX_YEAR)
        return NULL;
    return rest;
}

// Reads the optional ":SS.fff" of a time. Returns what follows, or NULL if it is invalid.
static const char *scan_seconds(const char *text, int64_t *duration)
{
    *duration = 0;
    if (*text != ':')
        return text;
    text++;

    struct decimal seconds;
    if (!is_digit(*text) || !decimal_scan(&text, &seconds))
        return NULL;

    // Exactly 60 is allowed, for a leap second.
    *duration = decimal_scale(seconds, SECOND, ROUND_NEAREST);
    if (*duration > MINUTE)
        return NULL;
    return text;
}

// Applies an optional AM or PM to `hour`. Returns what follows, or NULL if the hour is too large.
static const char *scan_am_pm(const char *text, int *hour)
{
    bool is_am = starts_with_any_case(text, "am");
    bool is_pm = starts_with_any_case(text, "pm");
    if (!is_am && !is_pm)
        return text;
    if (*hour > 12)
        return NULL;

    *hour %= 12;
    if (is_pm)
        *hour += 12;
    return text + strlen("am");
}

// Reads a time such as 14:05, 14:05:00.25 or 2:05 PM. Returns what follows, or NULL.
static const char *scan_time_of_day(const char *text, int64_t *time)
{
    struct tm clock = {0};
    text = strptime(text, "%H:%M", &clock);
    if (!text)
        return NULL;

    int64_t into_minute;
    text = scan_seconds(text, &into_minute);
    if (!text)
        return NULL;

    text += strspn(text, " ");
    text = scan_am_pm(text, &clock.tm_hour);
    if (!text)
        return NULL;

    *time = clock.tm_hour * HOUR + clock.tm_min * MINUTE + into_minute;
    return text + strspn(text, " ");
}

// Reads an offset such as Z, +02:00, UTC or GMT-0500, which must be all of the text.
static bool parse_offset(const char *text, int64_t *offset)
{
    if (starts_with_any_case(text, "UTC") || starts_with_any_case(text, "GMT"))
        text += 3;

    struct tm parsed = {0};
    if (*text)
        text = strptime(text, "%z", &parsed);
    *offset = parsed.tm_gmtoff * SECOND;
    return text && !*text;
}

// Combines a calendar day with the optional time of day and offset in `rest`.
static enum date_result time_on_day(struct tm day, const char *rest, const struct time_zone *zone,
                                    int64_t *time)
{
    // timegm moves a day that does not exist, such as 30 February, into the next month.
    int day_of_month = day.tm_mday;
    int64_t midnight = timegm(&day) * SECOND;
    if (day.tm_mday != day_of_month)
        return DATE_INVALID;

    int64_t time_of_day = 0;
    rest += strspn(rest, TIME_SEPARATORS);
    if (*rest)
        rest = scan_time_of_day(rest, &time_of_day);
    if (!rest)
        return DATE_INVALID;

    int64_t local_time = midnight + time_of_day;
    if (!*rest) {
        *time = time_zone_to_utc(zone, local_time);
        return DATE_READ;
    }

    int64_t offset;
    if (!parse_offset(rest, &offset))
        return DATE_INVALID;
    *time = local_time - offset;
    return DATE_READ;
}

// In the pattern, 0 stands for any digit.
static bool matches_pattern(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++) {
        bool matches = *pattern == '0' ? is_digit(*text) : *text == *pattern;
        if (!matches)
            return false;
    }
    return *text == '\0';
}

static int two_digits(const char *text)
{
    return 10 * (text[0] - '0') + (text[1] - '0');
}

static int leap_years_up_to(int year)
{
    return year / 4 - year / 100 + year / 400;
}

// Days from 1970 to the first of a month. Month 13 is the next year's January.
static int64_t days_before_month(int year, int month)
{
    static const int IN_COMMON_YEAR[] = {0,   31,  59,  90,  120, 151, 181,
                                         212, 243, 273, 304, 334, 365};
    int last_past_february = month > 2 ? year : year - 1;
    int leap_days = leap_years_up_to(last_past_february) - leap_years_up_to(MIN_YEAR - 1);
    return 365 * (year - MIN_YEAR) + leap_days + IN_COMMON_YEAR[month - 1];
}

// Reads only the form 2026-03-31T14:05:00, which sacct writes several times in each row. Through
// strptime and timegm, those dates took a tenth of the replay of a history.
static bool parse_sacct_form(const char *text, int64_t *local_time)
{
    if (!matches_pattern(text, "0000-00-00T00:00:00"))
        return false;

    int year = 100 * two_digits(text) + two_digits(text + strlen("20"));
    int month = two_digits(text + strlen("2026-"));
    int day = two_digits(text + strlen("2026-03-"));
    int hour = two_digits(text + strlen("2026-03-31T"));
    int minute = two_digits(text + strlen("2026-03-31T14:"));
    int second = two_digits(text + strlen("2026-03-31T14:05:"));
    if (year < MIN_YEAR || year > MAX_YEAR || month < 1 || month > 12)
        return false;
    if (hour > 23 || minute > 59 || second > 59)
        return false;

    int64_t days = days_before_month(year, month) + day - 1;
    if (day < 1 || days >= days_before_month(year, month + 1))
        return false;
    *local_time = days * DAY + hour * HOUR + minute * MINUTE + second * SECOND;
    return true;
}

enum date_result date_parse_in(const char *text, enum date_order order,
                               const struct time_zone *zone, int64_t *time)
{
    int64_t local_time;
    if (parse_sacct_form(text, &local_time)) {
        *time = time_zone_to_utc(zone, local_time);
        return DATE_READ;
    }

    bool matches_other_order = false;
    for (size_t index = 0; index < LENGTH(LAYOUTS); index++) {
        const struct date_layout *layout = &LAYOUTS[index];
        struct tm day;
        const char *rest = scan_day(text, layout->format, &day);
        if (!rest)
            continue;

        if (layout->order == DATE_ORDER_UNKNOWN || layout->order == order)
            return time_on_day(day, rest, zone, time);
        matches_other_order = true;
    }

    if (!matches_other_order)
        return DATE_UNRECOGNISED;
    if (order == DATE_ORDER_UNKNOWN)
        return DATE_NEEDS_ORDER;
    return DATE_INVALID;
}

// Reads a spreadsheet's count of days, if it falls in the years 2000 to 2050.
static bool parse_day_number(const char *text, const struct time_zone *zone, int64_t *time)
{
    struct decimal days;
    if (!decimal_scan(&text, &days) || *text)
        return false;

    // Spreadsheets keep too few digits for anything finer than a second.
    const int64_t seconds_per_day = DAY / SECOND;
    int64_t seconds = decimal_scale(days, seconds_per_day, ROUND_NEAREST);
    int64_t day_number = seconds / seconds_per_day;
    if (day_number < DAY_NUMBER_2000 || day_number >= DAY_NUMBER_2051)
        return false;

    *time = time_zone_to_utc(zone, seconds * SECOND - DAY_NUMBER_1970 * DAY);
    return true;
}

// Reads YYYYMMDD[hhmm[ss]] from a text that is all digits, if it falls in the years 1990 to 2099.
static bool parse_compact_date(const char *text, const struct time_zone *zone, int64_t *time)
{
    size_t length = strlen(text);
    if (length != strlen("YYYYMMDD") && length != strlen("YYYYMMDDhhmm") &&
        length != strlen("YYYYMMDDhhmmss"))
        return false;
    if (strncmp(text, "1990", 4) < 0 || strncmp(text, "2100", 4) >= 0)
        return false;

    struct phrase padded = phrase_of("%s000000", text);
    const char *digits = padded.text;
    struct phrase date = phrase_of("%.4s-%.2s-%.2s %.2s:%.2s:%.2s", digits, digits + 4, digits + 6,
                                   digits + 8, digits + 10, digits + 12);
    return date_parse_in(date.text, DATE_ORDER_UNKNOWN, zone, time) == DATE_READ;
}

bool date_of_number(const char *text, const struct time_zone *zone, int64_t *time)
{
    size_t digit_count = strspn(text, "0123456789");
    if (digit_count == strlen("46112"))
        return parse_day_number(text, zone, time);
    if (text[digit_count] == '\0')
        return parse_compact_date(text, zone, time);
    return false;
}

struct phrase date_phrase(int64_t time, const struct time_zone *zone)
{
    int64_t offset = time_zone_offset(zone, time);
    time_t local_seconds = (time + offset) / SECOND;
    struct tm parts = {0};
    gmtime_r(&local_seconds, &parts);

    struct phrase date;
    strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%S", &parts);
    if (!zone)
        return date;

    char sign = offset < 0 ? '-' : '+';
    long long minutes = llabs(offset / MINUTE);
    return phrase_of("%s%c%02lld:%02lld", date.text, sign, minutes / 60, minutes % 60);
}
