// A sheet is what a summary says to a person: an answer, labelled facts, notes and tables. It has
// no layout. The terminal and the report each set the same sheet in their own way.
#pragma once

#include <stdbool.h>

#include "base/util/arena.h"
#include "base/util/array.h"

enum part_kind {
    PART_FACT,  // a label and a text
    PART_NOTE,  // a text that explains the table before it
    PART_TABLE, // cells
    PART_GAP,   // space between two other parts
};

struct sheet_table_cell {
    const char *text;
    size_t column; // 0 starts a new row
    bool is_strong;
};

struct sheet_part {
    enum part_kind kind;
    const char *label;
    const char *text;
    size_t text_columns; // so many columns of a table are set to the left, and the rest right
    ARRAY(struct sheet_table_cell) cells; // row after row; the first row has the titles
};

// A zeroed sheet is empty.
struct sheet {
    const char *answer;       // the whole summary in a sentence or two
    const char *answer_label; // if it is set, the terminal prints the answer last, under this label
    ARRAY(struct sheet_part) parts;
    size_t next_column; // of the table that is being filled in
    bool row_is_strong;
    struct arena arena;
};

// Formats a text that lives as long as the sheet.
#define sheet_format(sheet, ...) arena_format(&(sheet)->arena, __VA_ARGS__)

// These two borrow their texts for as long as the sheet lives.
void sheet_fact(struct sheet *sheet, const char *label, const char *text);
void sheet_note(struct sheet *sheet, const char *text);

// Adds space after the last part.
void sheet_gap(struct sheet *sheet);

// Starts a table, and its row of titles.
void sheet_table(struct sheet *sheet, size_t text_columns);

// Starts the next row of the table. A strong row is set in bold.
void sheet_row(struct sheet *sheet, bool is_strong);

// Adds a cell to the current row, with a copy of the text.
void sheet_cell(struct sheet *sheet, const char *text);

// Adds a cell for each of the texts.
void sheet_cells(struct sheet *sheet, const char *const *texts, size_t count);

// Frees the parts, and every text that lives in the sheet.
void sheet_free(struct sheet *sheet);
