// A table for the terminal. A zeroed grid is empty.
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/array.h"

struct grid_cell {
    const char *text;
    size_t column;
    bool is_heading;
};

struct grid {
    size_t text_columns; // so many are set to the left, and the rest to the right
    ARRAY(struct grid_cell) cells;
    size_t column;
    bool in_heading;
    struct arena arena;
};

// Each starts a row.
void grid_row(struct grid *grid);
void grid_heading(struct grid *grid);

void grid_add(struct grid *grid, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Prints the grid on standard output, and frees it.
void grid_print(struct grid *grid);
