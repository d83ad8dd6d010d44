// Prints text that may come from users' files, so that it cannot steer the terminal.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Control characters become '?'.
void terminal_put(FILE *file, const char *text);

// The same, in bold where that is wanted: on a terminal, and without NO_COLOR.
void terminal_put_bold(FILE *file, const char *text);

// The columns that the text takes up.
size_t terminal_width(const char *text);

// Prints `lead`, the text and a line end. On a terminal it is wrapped, and indented like the lead.
void terminal_paragraph(FILE *file, const char *lead, const char *text);

// Whether the file is a terminal that can redraw a line.
bool terminal_is_live(FILE *file);

// Replaces the line that the cursor is on, with as much of this ASCII text as fits.
void terminal_redraw(FILE *file, const char *text);
