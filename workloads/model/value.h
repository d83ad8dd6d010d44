// The values that job fields and other keys take, and how each is read from text.
#pragma once

#include "base/io/doc.h"
#include "base/util/quantity.h"
#include "scheduler/request.h"

union value {
    int64_t number; // in the units of base/util/units.h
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
    const char *name;    // of the key
    const char *example; // for messages
    enum quantity quantity;
    bool positive;                  // 0 is refused
    bool is_text;                   // it is kept as written, and is no number at all
    bool is_signed;                 // it may be negative
    const struct keyword *keywords; // or NULL
};

// A text value borrows `text`. The error names neither the key nor the place.
bool value_parse(const struct value_type *type, const char *text, union value *value,
                 struct error *error);

// As value_parse, for a part of a tree. The error names the key and the place.
bool value_read(const struct value_type *type, const struct doc *doc, union value *value,
                struct error *error);

// Reads the number under the type's name in `map`, and leaves `number` alone if there is none.
bool value_read_key(const struct value_type *type, const struct doc *map, int64_t *number,
                    struct error *error);

// Reads a plain number that is 0 or more, or with `positive` above 0.
bool number_read(const struct doc *doc, const char *name, bool positive, double *number,
                 struct error *error);

// Each reads a map into a list, which lives in `arena` and borrows from the tree. An empty map
// gives NULL.
bool resources_read(const struct doc *map, struct arena *arena, const struct resource **resources,
                    struct error *error);
bool labels_read(const struct doc *map, struct arena *arena, const struct label **labels,
                 struct error *error);

// The type of the amount of the custom resource with this name, which it borrows.
struct value_type resource_value_type(const char *name);

// The length of a list, which may be NULL.
size_t resources_count(const struct resource *resources);
size_t labels_count(const struct label *labels);

// Returns a copy of the list and its names in one block, which the caller frees; NULL for NULL.
struct resource *resources_copy(const struct resource *resources);
