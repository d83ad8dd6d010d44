// Finds the header in sacct's text, and tells from it how the rows are laid out.
// A `line` points into a struct text, so it ends with a newline.
#pragma once

#include "base/util/format.h"
#include "workloads/sacct/sacct_columns.h"

// The column with this title, in any case; or NO_INDEX.
uint32_t sacct_column_titled(const char *title, size_t length);

bool sacct_is_header(const char *line);

// Returns the first header near the top of the text and sets its line number, or returns NULL.
const char *sacct_find_header(const struct text *text, size_t *line_number);

// What stands between the header's first two titles, without the spaces around it. If there are
// only spaces, it is one space.
struct phrase sacct_header_delimiter(const char *header);

// Whether the text from this header on is a CSV file that a spreadsheet or a person has saved.
bool sacct_header_begins_csv(const char *header);

// Whether a line has no letter or digit, as is so of a line of dashes.
bool sacct_line_is_empty(const char *line);
