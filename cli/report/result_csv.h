// Reads a CSV file of a result one row at a time, in constant memory, because it can be gigabytes.
// Headroom wrote the file itself, so this is far less forgiving than base/io/table.h.
#pragma once

#include <stdint.h>

#include "base/util/error.h"
#include "base/util/names.h"

enum { MAX_WANTED_COLUMNS = 9 };

// `cells` are in the order of the wanted columns, and are valid until the function returns.
typedef void row_function(void *context, const char *const *cells);

// Calls `on_row` for each row after the titles of the file `name` in `folder`. Fails if a wanted
// column is missing, or if a row has the wrong number of cells.
bool result_csv_read(const char *folder, const char *name, struct names wanted,
                     row_function *on_row, void *context, struct error *error);

// Also false if the file cannot be read.
bool result_csv_has_column(const char *folder, const char *name, const char *column);

// The number at the start of a cell, or `otherwise` if there is none or it is negative.
double cell_number(const char *cell, double otherwise);

// A cell's seconds as microseconds, for a histogram. It is 0 if the cell has no number.
int64_t cell_duration(const char *cell);
