// Reads and writes dates as logs and spreadsheets have them. Times are microseconds since 1970.
// The machine's time zone plays no part.
#pragma once

#include <stdbool.h>

#include "base/util/format.h"
#include "base/util/time_zone.h"

// How to read 01/02/2026.
enum date_order { DATE_ORDER_UNKNOWN, DATE_DAY_FIRST, DATE_MONTH_FIRST };

enum date_result {
    DATE_READ,
    DATE_NOT_ONE,     // it does not look like a date
    DATE_INVALID,     // it does, but there is no such day or time
    DATE_NEEDS_ORDER, // day and month are both numbers before the year, and `order` is unknown
};

// A date without an offset is in `zone`, which may be NULL.
enum date_result date_parse_in(const char *text, enum date_order order,
                               const struct time_zone *zone, int64_t *time);

static inline enum date_result date_parse(const char *text, enum date_order order, int64_t *time)
{
    return date_parse_in(text, order, NULL, time);
}

// Reads a date that is written as one number: a spreadsheet's count of days (46112.375), or
// 20260331, which hours, minutes and seconds may follow. False for any other text.
bool date_of_number(const char *text, const struct time_zone *zone, int64_t *time);

// As in 2026-03-31T14:05:00. With a zone, its offset follows.
struct phrase date_phrase(int64_t time, const struct time_zone *zone);
