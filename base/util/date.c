#include "base/util/date.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/util/array.h"
#include "base/util/decimal.h"
#include "base/util/units.h"

enum { FIRST_YEAR = 1970, LAST_YEAR = 2900 };

// A spreadsheet's numbers for the first days of 1970, 2000 and 2051.
enum { DAY_NUMBER_1970 = 25569, DAY_NUMBER_2000 = 36526, DAY_NUMBER_2051 = 55154 };

// Layouts for strptime; the first that matches wins. `order` is what a layout assumes.
static const struct {
    const char *format;
    enum date_order order;
} LAYOUTS[] = {
    {"%Y-%m-%d", DATE_ORDER_UNKNOWN},  {"%Y/%m/%d", DATE_ORDER_UNKNOWN},
    {"%Y.%m.%d", DATE_ORDER_UNKNOWN},  {"%d.%m.%Y", DATE_ORDER_UNKNOWN},
    {"%d %b %Y", DATE_ORDER_UNKNOWN},  {"%d-%b-%Y", DATE_ORDER_UNKNOWN},
    {"%b %d, %Y", DATE_ORDER_UNKNOWN}, {"%b %d %Y", DATE_ORDER_UNKNOWN},
    {"%d/%m/%Y", DATE_DAY_FIRST},      {"%m/%d/%Y", DATE_MONTH_FIRST},
    {"%d-%m-%Y", DATE_DAY_FIRST},      {"%m-%d-%Y", DATE_MONTH_FIRST},
    {"%d.%m.%y", DATE_ORDER_UNKNOWN},  {"%d-%b-%y", DATE_ORDER_UNKNOWN},
    {"%d/%m/%y", DATE_DAY_FIRST},      {"%m/%d/%y", DATE_MONTH_FIRST},
};

// What follows the calendar day, or NULL.
static const char *scan_day(const char *text, const char *format, struct tm *day)
{
    *day = (struct tm){0};
    const char *rest = strptime(text, format, day);
    int year = day->tm_year + 1900;
    return rest && strchr(" T,", *rest) && year >= FIRST_YEAR && year <= LAST_YEAR ? rest : NULL;
}

static const char *scan_time_of_day(const char *text, int64_t *time)
{
    struct tm clock = {0};
    if (!(text = strptime(text, "%H:%M", &clock)))
        return NULL;
    struct decimal seconds = {0};
    if (*text == ':' && !(is_digit(*++text) && decimal_scan(&text, &seconds)))
        return NULL;
    text += strspn(text, " ");
    bool afternoon = strncasecmp(text, "pm", 2) == 0;
    if (afternoon || strncasecmp(text, "am", 2) == 0) {
        if (clock.tm_hour > 12)
            return NULL;
        clock.tm_hour = clock.tm_hour % 12 + 12 * afternoon;
        text += 2;
    }
    int64_t in_minute = decimal_scale(seconds, SECOND, ROUND_NEAREST);
    if (in_minute > MINUTE)
        return NULL;
    *time = clock.tm_hour * HOUR + clock.tm_min * MINUTE + in_minute;
    return text + strspn(text, " ");
}

static bool scan_offset(const char *text, int64_t *offset)
{
    if (strncasecmp(text, "UTC", 3) == 0 || strncasecmp(text, "GMT", 3) == 0)
        text += 3;
    struct tm zone = {0};
    if (*text)
        text = strptime(text, "%z", &zone);
    *offset = zone.tm_gmtoff * SECOND;
    return text && !*text;
}

static enum date_result finish(struct tm day, const char *rest, const struct time_zone *zone,
                               int64_t *time)
{
    int day_of_month = day.tm_mday;
    int64_t midnight = timegm(&day) * SECOND;
    int64_t time_of_day = 0;
    int64_t offset = 0;
    rest += strspn(rest, " T,");
    if (day.tm_mday != day_of_month || (*rest && !(rest = scan_time_of_day(rest, &time_of_day))) ||
        !scan_offset(rest, &offset))
        return DATE_INVALID;
    bool has_offset = *rest;
    int64_t reading = midnight + time_of_day;
    *time = has_offset ? reading - offset : time_zone_to_utc(zone, reading);
    return DATE_READ;
}

enum date_result date_parse_in(const char *text, enum date_order order,
                               const struct time_zone *zone, int64_t *time)
{
    enum date_result result = DATE_NOT_ONE;
    for (size_t layout = 0; layout < LENGTH(LAYOUTS); layout++) {
        struct tm day;
        const char *rest = scan_day(text, LAYOUTS[layout].format, &day);
        if (!rest)
            continue;
        if (LAYOUTS[layout].order == DATE_ORDER_UNKNOWN || LAYOUTS[layout].order == order)
            return finish(day, rest, zone, time);
        result = order == DATE_ORDER_UNKNOWN ? DATE_NEEDS_ORDER : DATE_INVALID;
    }
    return result;
}

static bool date_of_day_number(const char *text, const struct time_zone *zone, int64_t *time)
{
    struct decimal days;
    if (!decimal_scan(&text, &days) || *text)
        return false;
    // Spreadsheets keep too few digits for anything finer than a second.
    int64_t seconds = decimal_scale(days, DAY / SECOND, ROUND_NEAREST);
    int64_t day = seconds / (DAY / SECOND);
    if (day < DAY_NUMBER_2000 || day >= DAY_NUMBER_2051)
        return false;
    *time = time_zone_to_utc(zone, seconds * SECOND - DAY_NUMBER_1970 * DAY);
    return true;
}

bool date_of_number(const char *text, const struct time_zone *zone, int64_t *time)
{
    size_t digits = strspn(text, "0123456789");
    if (digits == strlen("46112"))
        return date_of_day_number(text, zone, time);
    bool has_whole_parts = digits == strlen("20260331") || digits == strlen("202603311405") ||
                           digits == strlen("20260331140500");
    if (text[digits] || !has_whole_parts || strncmp(text, "1990", 4) < 0 ||
        strncmp(text, "2100", 4) >= 0)
        return false;
    char padded[] = "00000000000000";
    memcpy(padded, text, digits); // NOLINT(bugprone-not-null-terminated-result): zeros follow
    struct phrase spelt = phrase_of("%.4s-%.2s-%.2s %.2s:%.2s:%.2s", padded, padded + 4, padded + 6,
                                    padded + 8, padded + 10, padded + 12);
    return date_parse_in(spelt.text, DATE_ORDER_UNKNOWN, zone, time) == DATE_READ;
}

struct phrase date_phrase(int64_t time, const struct time_zone *zone)
{
    int64_t offset = time_zone_offset(zone, time);
    time_t seconds = (time + offset) / SECOND;
    struct tm clock = {0};
    struct phrase date;
    gmtime_r(&seconds, &clock);
    strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%S", &clock);
    if (!zone)
        return date;
    long long minutes = llabs(offset / MINUTE);
    return phrase_of("%.40s%c%02lld:%02lld", date.text, offset < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}
