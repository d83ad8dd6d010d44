// A YAML document as a tree in which every part knows where it was written.
// Trees are never changed, so aliases and edited copies can share their parts.
#pragma once

#include "base/util/arena.h"
#include "base/util/names.h"

enum doc_kind { DOC_TEXT, DOC_LIST, DOC_MAP };

struct doc_item {
    const char *key; // NULL in a list
    struct origin origin;
    const struct doc *value;
};

struct doc {
    enum doc_kind kind;
    struct origin origin;
    const char *text;
    const struct doc_item *items;
    size_t count;
};

// The value under `key`; NULL if there is none, or if `map` is NULL or not a map.
const struct doc *doc_get(const struct doc *map, const char *key);

// Fails unless `doc` is of this kind. `example` shows the user what would be right.
bool doc_expect(const struct doc *doc, enum doc_kind kind, const char *name, const char *example,
                struct error *error);

// Fails at the first key that is not one of `keys`. `kind` is like "pool key".
bool doc_check_keys(const struct doc *map, struct names keys, const char *kind,
                    struct error *error);

// The row of `names` that the text in `doc` names, or NO_INDEX with an error.
uint32_t doc_choose(const struct doc *doc, struct names names, const char *kind,
                    struct error *error);

// A path is relative to the file in which it is written; in an option, to the working folder.
const char *doc_path(const struct doc *text, struct arena *arena);

// Equal for equal trees, wherever they were written.
uint64_t doc_digest(const struct doc *doc);

// These borrow their arguments.
const struct doc *doc_text(struct arena *arena, const char *text, struct origin origin);

// A copy of `map` (which may be NULL) with `key` set to `value`, or without `key` if that is NULL.
const struct doc *doc_with(struct arena *arena, const struct doc *map, const char *key,
                           const struct doc *value);
