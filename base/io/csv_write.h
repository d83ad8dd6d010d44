// Writes CSV cells. The caller checks the file for errors once, at the end.
#pragma once

#include <stdio.h>

// Each writes a cell and then `after`: ',' or '\n'.

// For text that needs no care: numbers, and words of the program's own.
static inline void csv_put_plain(FILE *file, const char *text, char after)
{
    while (*text)
        putc_unlocked(*text++, file);
    putc_unlocked(after, file);
}

// For users' text. What a spreadsheet would take for a formula gets an apostrophe before it.
void csv_put_text(FILE *file, const char *text, char after);

// The text without that apostrophe.
const char *csv_unguard(const char *cell);
