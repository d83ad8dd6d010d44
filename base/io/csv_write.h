// Writes CSV cells. Each function writes one cell and then `after`, which is ',' or '\n'. The
// caller checks the file for errors once, at the end.
#pragma once

#include <stdio.h>

// Writes text that needs no quoting: a number, or a word of the program's own.
static inline void csv_put_plain(FILE *file, const char *text, char after)
{
    for (; *text; text++)
        putc_unlocked(*text, file);
    putc_unlocked(after, file);
}

// Writes a user's text, quoted if need be. Text that a spreadsheet would run as a formula is
// guarded, by an apostrophe before it.
void csv_put_text(FILE *file, const char *text, char after);

// Returns the part of a cell that follows its guard, or all of it if it has none.
const char *csv_unguard(const char *cell);
