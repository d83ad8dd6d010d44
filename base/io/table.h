// Reads a CSV file as people save it: with any usual separator, a title above the header, blank
// rows, comments, a row of totals, and column names in any case or spacing. See base/io/cells.h for
// numbers and dates.
//
// The caller gives the column names that it knows, and then asks for cells by `name`, an index into
// those names, wherever the file has that column.
#pragma once

#include <csv.h>

#include "base/io/text.h"
#include "base/util/bytes.h"
#include "base/util/names.h"

// Splits a text into rows of cells, and holds the current row.
struct row_reader {
    struct csv_parser parser;
    const char *next;     // the first unread line
    size_t next_line;     // its number
    struct origin origin; // where the current row starts
    byte_array bytes;     // an empty string, and then each cell as a string
    ARRAY(size_t) cells;  // by column: the cell's offset in `bytes`
    bool is_row_complete; // a quoted cell may go on over several lines
};

struct table {
    const struct text *text; // borrowed
    struct names known;      // borrowed
    struct row_reader rows;

    char separator;
    struct origin header;       // where the header is
    const char *body;           // the text after the header
    ARRAY(const char *) titles; // by column: the header's cell as it is written
    uint32_t *columns;          // by known name: its column, or NO_INDEX if the file lacks it
    size_t min_row_width;       // a row needs cells up to the last known column

    size_t totals_line; // of the first row of totals that was skipped, or 0
    struct arena arena;
};

enum row_result { ROW_READ, ROW_END, ROW_BAD };

// Finds the header, which is the line before the rows that has the most `known` names. Opening
// cannot fail: if no line has any, the table has no titles and no rows.
void table_open(struct table *table, const struct text *text, struct names known);
void table_close(struct table *table);

// Fails if two columns have the same known name.
bool table_check_header(const struct table *table, struct error *error);

// Whether the column's title is one of the known names.
bool table_knows(const struct table *table, size_t column);

// Moves to the next row of data. ROW_BAD comes with an error.
enum row_result table_next(struct table *table, struct error *error);

// Whether the file has a column for this known name.
static inline bool table_has(const struct table *table, size_t name)
{
    return table->columns[name] != NO_INDEX;
}

// Returns the current row's cell under a known name, or an empty one if the file lacks that column.
// The cell may be edited in place, and lasts until the next row.
static inline char *table_cell(struct table *table, size_t name)
{
    char *bytes = table->rows.bytes.items;
    if (!table_has(table, name))
        return bytes;
    return bytes + table->rows.cells.items[table->columns[name]];
}
