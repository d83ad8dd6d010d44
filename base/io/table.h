// Reads a CSV file as people save it: any usual separator, a title above the header, blank and
// comment rows, and column names in any case or spacing. See base/io/cells.h for numbers and dates.
#pragma once

#include <csv.h>

#include "base/io/text.h"
#include "base/util/names.h"

// Splits a text into rows of cells.
struct rows {
    const char *next; // the first unread line
    size_t next_line;
    struct origin origin; // of the current row
    struct csv_parser parser;
    ARRAY(char) bytes;
    ARRAY(size_t) cells; // offsets into `bytes`
    bool ended;
};

struct table {
    const struct text *text;
    struct names known;
    struct rows rows;
    struct origin header;
    const char *body;
    ARRAY(const char *) titles; // as written
    uint32_t *columns;          // by known name; NO_INDEX where the file lacks it
    size_t cells_needed;
    size_t totals_line; // of the first row of sums at the end, which are passed over; else 0
    struct arena arena;
};

enum row_result { ROW_READ, ROW_END, ROW_BAD };

// The header is the line before the rows that has most of the `known` names. Opening cannot fail:
// without any such line, the table has no titles and no rows.
void table_open(struct table *table, const struct text *text, struct names known);
void table_close(struct table *table);

// Fails if a known name heads two columns.
bool table_check_header(const struct table *table, struct error *error);

// Whether the title is that of one of the known names.
bool table_knows(const struct table *table, size_t column);

enum row_result table_next(struct table *table, struct error *error);

static inline bool table_has(const struct table *table, size_t name)
{
    return table->columns[name] != NO_INDEX;
}

// The current row's cell under a known name; empty if the file has no such column.
// It may be edited in place, and lasts until the next row.
static inline char *table_cell(struct table *table, size_t name)
{
    // Offset 0 holds an empty string.
    size_t offset = table_has(table, name) ? table->rows.cells.items[table->columns[name]] : 0;
    return table->rows.bytes.items + offset;
}
