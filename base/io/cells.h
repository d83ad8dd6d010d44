// Reads numbers and dates from a table's cells, in whatever notation the file was saved. One cell
// may be ambiguous, such as 1,234 or 01/02/2026. The other cells of the file then decide; if they
// cannot, the error asks the user to say.
//
// `name` is always an index into the table's known names, and stands for that column's cell in the
// current row. Errors give the line and the column.
#pragma once

#include "base/io/table.h"
#include "base/util/date.h"
#include "base/util/quantity.h"

// What a plain number such as 46112.375 or 20260331 means, in a column that may hold dates.
enum plain_times { PLAIN_TIMES_UNSPECIFIED, PLAIN_TIMES_ARE_DATES, PLAIN_TIMES_ARE_SECONDS };

// How a file writes numbers and dates. A member is zero where that is not known.
struct notation {
    char decimal_mark; // '.' or ','
    enum date_order dates;
    enum plain_times plain_times;
    const struct time_zone *zone; // of dates that have no offset
};

static inline bool notation_equals(struct notation a, struct notation b)
{
    return a.decimal_mark == b.decimal_mark && a.dates == b.dates &&
           a.plain_times == b.plain_times && a.zone == b.zone;
}

// It owns nothing, so it needs no freeing.
struct cells {
    struct table *table;
    uint64_t numeric_columns; // a bit for each known name whose column holds numbers or dates
    struct notation notation; // what the user said, and later also what was inferred

    bool is_comma_free;         // no cell can hold a comma, so a point is always decimal
    bool is_inferred;           // `notation` has all that the file itself can show
    bool has_conflicting_marks; // some cells have a decimal point, and others a decimal comma

    // These count the cells given to cells_date that were not written as dates.
    size_t date_like_times; // numbers that could be dates, such as 20260331
    size_t other_times;     // cells that could not
};

// Starts to read the cells of an open table. `notation` is what the user has said of the file.
struct cells cells_init(struct table *table, uint64_t numeric_columns, struct notation notation);

// Whether the cell is empty, or has a word for that: NA, null and the like.
bool cell_is_missing(const char *cell);

// Whether a cell that should hold a number, a duration or a date has none. Besides leaving it
// missing, programs show that by the largest integer that they can store, or by a date of zeros.
bool cell_has_no_value(const char *cell);

// Rewrites the number at the start of the cell with a decimal point and without grouping. Returns
// the cell, which lasts until the next row, or NULL with an error.
const char *cells_number(struct cells *cells, size_t name, struct error *error);

// Reads the cell as a quantity.
bool cells_quantity(struct cells *cells, size_t name, enum quantity quantity, int64_t *value,
                    struct error *error);

// Reads the cell as a date. If it does not look like one, that is no failure: `is_date` is false.
bool cells_date(struct cells *cells, size_t name, bool *is_date, int64_t *time,
                struct error *error);

// Returns whether the file has the day or the month first, as far as the user or the cells say.
enum date_order cells_date_order(struct cells *cells);

// Call this after the last row. It fails if every time was a plain number that could be either
// seconds or a date.
bool cells_check_times(const struct cells *cells, struct error *error);

// Adds the cell's line and column to an error, and returns false.
bool cells_failed_at(const struct cells *cells, size_t name, struct error *error);
