// Reads dates as logs and spreadsheets write them. The machine's time zone plays no part:
// a time without an offset is taken as it stands.
#pragma once

#include <stdint.h>

// How to read 01/02/2026.
enum date_order { DATE_ORDER_UNKNOWN, DATE_DAY_FIRST, DATE_MONTH_FIRST };

enum date_result {
    DATE_READ,
    DATE_NOT_ONE,     // it does not look like a date
    DATE_INVALID,     // it does, but there is no such day or time
    DATE_NEEDS_ORDER, // day and month are both numbers before the year, and `order` is unknown
};

// On DATE_READ, `time` is microseconds since 1970.
enum date_result date_parse(const char *text, enum date_order order, int64_t *time);
