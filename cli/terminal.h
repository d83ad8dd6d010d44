// Prints text that may come from users' files, so that no escape sequence in it reaches the
// terminal. It also wraps paragraphs, and redraws a status line.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Prints the text, with '?' in place of each control character.
void terminal_put(FILE *file, const char *text);

// As terminal_put(), but in bold if the file is a terminal and NO_COLOR is not set.
void terminal_put_bold(FILE *file, const char *text);

// The number of columns that the UTF-8 text takes up.
size_t terminal_width(const char *text);

// Prints `label` in bold, the text, and a line end. On a terminal the text is wrapped, and its
// further lines are indented by the label's width.
void terminal_paragraph(FILE *file, const char *label, const char *text);

// Whether the file is a terminal that can redraw a line.
bool terminal_is_live(FILE *file);

// Replaces the line that the cursor is on with as much of this ASCII text as fits.
void terminal_redraw(FILE *file, const char *text);
