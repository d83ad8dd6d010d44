// Looks a word up among the names of a table's rows, and helps when it is mistyped.
#pragma once

#include "base/util/array.h"
#include "base/util/error.h"

// The names in an array of strings, or of structs whose first member is a string.
struct names {
    const void *rows;
    size_t count, stride;
};

#define NAMES(table) NAMES_OF(table, LENGTH(table))
#define NAMES_OF(table, count) ((struct names){table, count, sizeof *(table)})

const char *names_at(struct names names, size_t index);

// The row with this name, or NO_INDEX.
uint32_t names_find(struct names names, const char *word);

// The name that `word` is most likely a slip for, or NULL.
const char *names_nearest(struct names names, const char *word);

// As names_find, but a miss fills in `error`: "unknown KIND 'word'; did you mean ...".
uint32_t names_choose(struct names names, const char *word, const char *kind, struct error *error);

// Appends "a, b or c".
void names_list(struct names names, struct error *error);
