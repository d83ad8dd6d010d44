// Writes the pieces of a report as HTML. Every text is escaped, so users' names stay text.
#pragma once

#include "cli/report/plot.h"
#include "cli/summary/sheet.h"

// Writes the text between two pieces of markup.
void html_text(FILE *file, const char *before, const char *text, const char *after);

// As html_text, for sentences: what they have between backquotes is set as code.
void html_sentences(FILE *file, const char *before, const char *text, const char *after);

void html_table(FILE *file, const struct sheet_part *table);

// The plot must have been drawn.
void html_plot(FILE *file, const struct plot *plot);
