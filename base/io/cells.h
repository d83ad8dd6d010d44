// Reads numbers and dates from a table's cells. What one cell leaves open (1,234 or 01/02/2026) is
// settled by the other cells of the file; if they cannot settle it, the user is asked.
#pragma once

#include "base/io/table.h"
#include "base/util/date.h"
#include "base/util/quantity.h"

// What a plain number such as 46112.375 or 20260331 is, where a date could stand.
enum plain_times { PLAIN_TIMES_UNSAID, PLAIN_TIMES_ARE_DATES, PLAIN_TIMES_ARE_SECONDS };

// What the user said of the file; zeroed where nothing.
struct notation {
    char decimal_mark;
    enum date_order dates;
    enum plain_times plain_times;
    const struct time_zone *zone;
};

static inline bool notation_equals(struct notation a, struct notation b)
{
    return a.decimal_mark == b.decimal_mark && a.dates == b.dates &&
           a.plain_times == b.plain_times && a.zone == b.zone;
}

struct cells {
    struct table *table;
    uint64_t numeric; // a bit for each known name whose column holds numbers or dates
    struct notation notation;
    bool plain;    // no cell can hold a comma, so a point is always decimal
    bool surveyed; // `notation` now has all that the file can tell
    bool marks_conflict;

    // Of the cells that cells_date was asked about and that are no dates.
    size_t other_times, date_like_times;
};

struct cells cells_of(struct table *table, uint64_t numeric, struct notation notation);

// Whether the cell is empty, or says that it is: NA, null and the like.
bool cell_is_missing(const char *cell);

// The same for a cell that should hold a number, a duration or a date. There, programs also write
// the largest integer that they can store, or a date of zeros.
bool cell_has_no_value(const char *cell);

// The cell under `name`, rewritten with a decimal point and no grouping; NULL with an error.
const char *cells_number(struct cells *cells, size_t name, struct error *error);

// Here and above, errors name the line and the column.
bool cells_quantity(struct cells *cells, size_t name, enum quantity quantity, int64_t *value,
                    struct error *error);

// Sets `is_date` to false, without failing, if the cell does not look like a date.
bool cells_date(struct cells *cells, size_t name, bool *is_date, int64_t *time,
                struct error *error);

// Whether the file has the day or the month first, as far as the user said or its cells tell.
enum date_order cells_date_order(struct cells *cells);

// For after the last row. Fails if every time was a plain number that could as well be a date.
bool cells_check_times(const struct cells *cells, struct error *error);

// Places an error at the cell under `name`. Always false.
bool cells_blame(const struct cells *cells, size_t name, struct error *error);
