// Takes the kept fields from what Slurm's commands print. Each reader adds to `records`.
#pragma once

#include "base/util/error.h"
#include "sim/capture/records.h"

// One line of output, without its end.
struct output_line {
    const char *start;
    size_t length;
};

// Takes the next line from the text at `*cursor`. Returns false at the text's end.
bool output_next_line(const char **cursor, struct output_line *line);

bool output_line_begins(struct output_line line, const char *start);

// A Key=Value of scontrol's. Its value may hold blanks.
struct output_pair {
    struct output_line key;
    struct output_line value;
};

// Takes the first pair from a line. Returns false if the line does not begin with one.
bool output_next_pair(struct output_line *line, struct output_pair *pair);

// Whether a pair is text that somebody typed. Such a text lasts to the end of its line, at least.
bool output_pair_is_free_text(struct output_pair pair);

// Reads "Key = value" lines, as one record.
void output_read_settings(struct records *records, const char *output);

// Reads what `scontrol show` prints of anything but jobs.
void output_read_records(struct records *records, const char *output);

// Reads a table. A cell is kept up to its first line end. It fails if the table has no header that
// begins with the first field, or if a row does not have the header's number of cells.
bool output_read_table(struct records *records, const char *output, const char *delimiter,
                       struct error *error);
