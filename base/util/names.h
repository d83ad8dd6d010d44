// Looks a word up among the names of a table's rows, and suggests a name when it is mistyped.
#pragma once

#include "base/util/array.h"
#include "base/util/error.h"

// A borrowed view of the names in an array of strings, or of structs that start with a string.
struct names {
    const void *rows;
    size_t count;
    size_t stride; // the size of a row, in bytes
};

// The names of a whole fixed array.
#define NAMES(table) NAMES_OF(table, LENGTH(table))

// The names of the first `row_count` rows.
#define NAMES_OF(table, row_count)                                                                 \
    ((struct names){.rows = (table), .count = (row_count), .stride = sizeof *(table)})

// Returns the name of a row.
const char *names_at(struct names names, size_t index);

// Returns the first row that has this name, or NO_INDEX.
uint32_t names_find(struct names names, const char *word);
uint32_t names_find_any_case(struct names names, const char *word);

// Returns the name that `word` was most likely meant to be, or NULL if none is close.
const char *names_nearest(struct names names, const char *word);

// Returns the row that has this name. If there is none, it returns NO_INDEX with an error such as
// "unknown KIND 'word'; did you mean ...".
uint32_t names_choose(struct names names, const char *word, const char *kind, struct error *error);

// Appends the names to the error's message, as "a, b or c".
void names_list(struct names names, struct error *error);
