// A sheet is what a summary says to a person: an answer, labelled facts, notes and tables. It has
// no layout. The terminal and the report each set the same sheet in their own way.
#pragma once

#include <stdbool.h>

#include "base/util/arena.h"
#include "base/util/array.h"

enum part_kind {
    PART_FACT,       // a label and a text
    PART_VERBATIM,   // a fact whose text is to be pasted, and so is never cut or wrapped
    PART_CAUTION,    // a reason to doubt the answer; the page gathers these with the warnings
    PART_KEY_FIGURE, // a number that the page sets large; the terminal leaves it out
    PART_NOTE,       // a text that explains the table before it
    PART_TABLE,      // cells
    PART_GAP,        // space between two other parts
};

// Where the page puts a part. The terminal prints the parts in the order in which they were added.
enum sheet_section {
    SECTION_BODY,        // facts go above the plots, and tables below them
    SECTION_ANSWER,      // directly under the answer: the main table, and how far to trust it
    SECTION_EXCERPT,     // as the answer, but left out by the terminal, which has the whole
    SECTION_ASSUMPTIONS, // in small print, at the foot of the page
    SECTION_DETAILS,     // folded away below the page, and not printed on paper
    SECTION_APPENDIX,    // as the details, but too long for the terminal, which leaves it out
};

// Whether the answer is good news. The page marks its headline with it.
enum sheet_outcome { OUTCOME_NONE, OUTCOME_GOOD, OUTCOME_BAD };

struct sheet_table_cell {
    const char *text;
    const char *words; // what the page shows; mostly the same
    size_t column;     // 0 starts a new row
    bool is_strong;
};

struct sheet_part {
    enum part_kind kind;
    enum sheet_section section;
    const char *label;
    const char *text;
    const char *remark;  // under a key figure
    size_t text_columns; // so many columns of a table are set to the left, and the rest right
    ARRAY(struct sheet_table_cell) cells; // row after row; the first row has the titles
};

// So many characters fit two lines of a printed page.
enum { MAX_HEADLINE_LENGTH = 130 };

// A zeroed sheet is empty.
struct sheet {
    const char *title;   // the scenario's own; or NULL
    const char *subject; // the kind of result, such as "Capacity plan"
    const char *date; // when it was measured; NULL for a simulation, which is the same on any day
    bool is_one_page; // it prints as one page of A4
    const char *currency; // such as EUR; empty or NULL if it is not known

    // The headline: one sentence with no YAML, in at most MAX_HEADLINE_LENGTH characters unless
    // users' names are long. Whatever else the answer needs goes in the explanation.
    const char *answer;
    const char *explanation;  // whole sentences; or NULL
    const char *answer_label; // if it is set, the terminal prints the answer last, under this label
    enum sheet_outcome outcome;
    const char *outcome_word; // such as "Passed"; or NULL for no mark

    ARRAY(struct sheet_part) parts;
    enum sheet_section section; // of the parts that are added next
    size_t next_column;         // of the table that is being filled in
    bool row_is_strong;
    struct arena arena;
};

// Formats a text that lives as long as the sheet.
#define sheet_format(sheet, ...) arena_format(&(sheet)->arena, __VA_ARGS__)

// Adds a sentence to the explanation, unless it is empty.
void sheet_explain(struct sheet *sheet, const char *sentence);

// The answer and its explanation, as one text.
const char *sheet_whole_answer(struct sheet *sheet);

// The parts that are added from now on belong to this section. Returns the section before.
enum sheet_section sheet_section(struct sheet *sheet, enum sheet_section section);

// These borrow their texts for as long as the sheet lives. A key figure's remark may be empty.
void sheet_caution(struct sheet *sheet, const char *text);
void sheet_key_figure(struct sheet *sheet, const char *label, const char *value,
                      const char *remark);
void sheet_fact(struct sheet *sheet, const char *label, const char *text);
void sheet_verbatim(struct sheet *sheet, const char *label, const char *text);
void sheet_note(struct sheet *sheet, const char *text);

// Adds space after the last part.
void sheet_gap(struct sheet *sheet);

// Starts a table, and its row of titles.
void sheet_table(struct sheet *sheet, size_t text_columns);

// Starts the next row of the table. A strong row is set in bold.
void sheet_row(struct sheet *sheet, bool is_strong);

// Adds a cell to the current row, with a copy of the text.
void sheet_cell(struct sheet *sheet, const char *text);

// Adds a cell that the terminal shows as the user would type it, and the page in words, which it
// borrows.
void sheet_cell_in_words(struct sheet *sheet, const char *text, const char *words);

// Adds a cell for each of the texts.
void sheet_cells(struct sheet *sheet, const char *const *texts, size_t count);

// Frees the parts, and every text that lives in the sheet.
void sheet_free(struct sheet *sheet);
