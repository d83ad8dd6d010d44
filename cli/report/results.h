// Reads the CSV files of a result a row at a time, in constant memory: they can be gigabytes.
// They are Headroom's own, so this takes none of the care of base/io/table.h.
#pragma once

#include "base/util/error.h"
#include "base/util/names.h"

enum { MAX_WANTED = 8 };

// `cells` are in the order of the wanted columns, and last until the function returns.
typedef void row_function(void *context, const char *const *cells);

bool results_read(const char *folder, const char *name, struct names wanted, row_function *function,
                  void *context, struct error *error);

// False too if the file cannot be read.
bool results_have_column(const char *folder, const char *name, const char *column);

// The number at the start of a cell; `otherwise` if it has none that could be a time or an amount.
double cell_number(const char *cell, double otherwise);
