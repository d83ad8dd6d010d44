// The values that fields take, and how each kind is written.
#pragma once

#include "base/io/doc.h"
#include "base/util/quantity.h"
#include "scheduler/request.h"

union value {
    int64_t number;
    const char *text;
    const struct resource *resources;
    const struct label *labels;
};

// A word that stands for a number, such as `none`. Lists of them end with a NULL word.
struct keyword {
    const char *word;
    int64_t number;
};

struct value_type {
    const char *name;
    const char *example;
    enum quantity quantity;
    bool positive; // 0 is refused
    bool is_text;
    bool is_signed;
    const struct keyword *keywords;
};

// A text value borrows `text`. The error names neither the field nor the place.
bool value_parse(const struct value_type *type, const char *text, union value *value,
                 struct error *error);
bool value_read(const struct value_type *type, const struct doc *doc, union value *value,
                struct error *error);

// Reads the number under the type's name in `map`, and leaves `number` alone if there is none.
bool value_read_key(const struct value_type *type, const struct doc *map, int64_t *number,
                    struct error *error);

// A plain number that is 0 or more, or with `positive` above 0.
bool number_read(const struct doc *doc, const char *name, bool positive, double *number,
                 struct error *error);

// Lists live in `arena` and borrow from the tree. An empty map gives NULL.
bool resources_read(const struct doc *map, struct arena *arena, const struct resource **resources,
                    struct error *error);
bool labels_read(const struct doc *map, struct arena *arena, const struct label **labels,
                 struct error *error);
