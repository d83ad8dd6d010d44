// What a summary says, as sentences and tables that the terminal and the report each set in their
// own way. A zeroed sheet is empty.
#pragma once

#include <stdbool.h>

#include "base/util/arena.h"
#include "base/util/array.h"

enum part_kind { PART_FACT, PART_NOTE, PART_TABLE, PART_GAP };

struct cell {
    const char *text;
    size_t column; // 0 starts a row; the first row holds the titles
    bool is_strong;
};

struct part {
    enum part_kind kind;
    const char *label, *text;
    size_t text_columns; // so many of a table's are set to the left, and the rest to the right
    ARRAY(struct cell) cells;
};

struct sheet {
    const char *answer;       // all of it in a sentence
    const char *answer_label; // if set, a screen repeats the answer after the long tables
    ARRAY(struct part) parts;
    size_t column;
    bool row_is_strong;
    struct arena arena;
};

// Text that lives as long as the sheet. The functions below borrow theirs for as long.
#define say(sheet, ...) arena_format(&(sheet)->arena, __VA_ARGS__)

void sheet_fact(struct sheet *sheet, const char *label, const char *text);
void sheet_note(struct sheet *sheet, const char *text);
void sheet_gap(struct sheet *sheet);

// Starts a table and its row of titles.
void sheet_table(struct sheet *sheet, size_t text_columns);
void sheet_row(struct sheet *sheet, bool is_strong);
void sheet_cell(struct sheet *sheet, const char *text); // copies the text
void sheet_free(struct sheet *sheet);
