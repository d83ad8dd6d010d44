// Reads and writes dates as logs and spreadsheets have them. Times are microseconds since 1970.
// The machine's own time zone plays no part.
#pragma once

#include <stdbool.h>

#include "base/util/format.h"
#include "base/util/time_zone.h"

// How to read a date such as 01/02/2026.
enum date_order { DATE_ORDER_UNKNOWN, DATE_DAY_FIRST, DATE_MONTH_FIRST };

enum date_result {
    DATE_READ,
    DATE_UNRECOGNISED, // the text does not look like a date
    DATE_INVALID,      // it looks like one, but there is no such day or time
    DATE_NEEDS_ORDER,  // day and month are both numbers before the year, and their order is unknown
};

// Reads a date, which a time of day and an offset from UTC may follow. A date without an offset is
// local to `zone`, which may be NULL for UTC. Sets `time` only if the result is DATE_READ.
enum date_result date_parse_in(const char *text, enum date_order order,
                               const struct time_zone *zone, int64_t *time);

// Reads a date, which is in UTC unless it has an offset.
static inline enum date_result date_parse(const char *text, enum date_order order, int64_t *time)
{
    return date_parse_in(text, order, NULL, time);
}

// Reads a date that is written as one number: a spreadsheet's count of days (46112.375), or
// 20260331, which hours, minutes and seconds may follow. Returns false for any other text.
bool date_of_number(const char *text, const struct time_zone *zone, int64_t *time);

// Writes a time as 2026-03-31T14:05:00. With a zone, it is local time and the offset follows.
struct phrase date_phrase(int64_t time, const struct time_zone *zone);
