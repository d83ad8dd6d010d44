// Splits the lines of sacct's own output into cells: at its delimiter, or at the columns of the
// line of dashes under its header.
#pragma once

#include "base/util/bytes.h"
#include "base/util/format.h"
#include "workloads/sacct/sacct_row.h"

// Some bytes of the current row, from `start` up to but not including `end`.
struct byte_span {
    size_t start;
    size_t end;
};

// A zeroed splitter is ready for its first header.
struct sacct_splitter {
    // From the latest header.
    struct phrase delimiter;
    const char *dashes;      // the line of dashes, if the columns have fixed widths; else NULL
    ARRAY(uint32_t) columns; // by position: an enum sacct_column, or NO_INDEX for an unknown title

    // Of the current row.
    byte_array bytes;
    ARRAY(struct byte_span) pieces; // what lies between its delimiters; a cell is one or more

    // For the search that matches pieces to columns.
    struct byte_span cells[SACCT_COLUMN_COUNT];
    byte_array candidate; // a copy of the piece that is being tested
    int tries;
};

// Takes the layout of the rows from a header, which must outlive them. In `row` it sets the cells
// of the header's columns to an empty text, and the others to NULL.
void sacct_splitter_set_header(struct sacct_splitter *splitter, const char *header,
                               struct sacct_row *row);

// Begins a row with this line, or continues the row with it. Both split the row into pieces.
void sacct_splitter_begin_row(struct sacct_splitter *splitter, const char *line);
void sacct_splitter_continue_row(struct sacct_splitter *splitter, const char *line);

// Ends the row, and points the cells of `row` at its parts, which last until the next row begins.
// `row` is the one that the header was set with. Returns false if the pieces do not match.
bool sacct_splitter_end_row(struct sacct_splitter *splitter, struct sacct_row *row);

void sacct_splitter_free(struct sacct_splitter *splitter);
