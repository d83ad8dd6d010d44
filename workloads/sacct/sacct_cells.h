// Reads single cells of sacct's text, as sacct writes them or as a spreadsheet has rewritten them.
// A cell may be NULL, which stands for a column that the file lacks.
#pragma once

#include "workloads/sacct/sacct_columns.h"

// Whether the cell has no value: it is NULL or empty, or a word such as Unknown or UNLIMITED.
bool sacct_cell_is_unknown(const char *cell);

// Whether sacct has cut the cell to its column's width, which it marks with a plus sign.
bool sacct_cell_is_truncated(const char *cell);

// Whether the cell could stand in a column of this type. An unknown cell could stand in any.
bool sacct_cell_fits(enum sacct_cell_type type, const char *cell, const struct notation *notation);

// Each of these five returns SACCT_UNKNOWN if the cell is unknown, or is of another type.
int64_t sacct_cell_count(const char *cell);
int64_t sacct_cell_bare_number(const char *cell); // a number without a unit, in millionths
int64_t sacct_cell_duration(const char *cell);
int64_t sacct_cell_date(const char *cell, const struct notation *notation);
int64_t sacct_cell_memory(const char *cell,
                          const struct sacct_tres *tres); // ReqMem, for the whole job

// Reads a list such as cpu=4,mem=16G,gres/gpu=1. The result's texts live as long as `sacct`.
struct sacct_tres sacct_cell_tres(struct sacct *sacct, const char *cell);
