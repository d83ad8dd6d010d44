// A YAML document as a tree in which every node knows where it was written, so that an error can
// name the line. Scalars stay text; whoever reads a key decides what its value means.
//
// Trees are never changed, so aliases and edited copies can share their nodes. They live in an
// arena.
#pragma once

#include "base/util/arena.h"
#include "base/util/names.h"

enum doc_kind { DOC_TEXT, DOC_LIST, DOC_MAP };

// An item of a list, or a key and its value in a map.
struct doc_item {
    const char *key;      // NULL in a list
    struct origin origin; // of the key, if there is one
    const struct doc *value;
};

struct doc {
    enum doc_kind kind;
    struct origin origin;
    const char *text;                 // of a DOC_TEXT
    const struct doc_item *items;     // of a list or a map, in the order written
    size_t count;                     // of the items
    const struct doc_item *null_item; // of a map: the first that was left out for being null
};

// Returns the value under `key`. Returns NULL if there is none, or if `map` is NULL or no map.
const struct doc *doc_get(const struct doc *map, const char *key);

// Returns what a path such as "spec.containers.0.env" leads to, or NULL. Of a list, only item 0 can
// be named. `doc` may be NULL.
const struct doc *doc_at(const struct doc *doc, const char *path);

// Returns the text that a path leads to, or an empty text if there is none.
const char *doc_text_at(const struct doc *doc, const char *path);

// Returns the number of items in `doc` if it is of this kind, and else 0. `doc` may be NULL.
size_t doc_count(const struct doc *doc, enum doc_kind kind);

// Fails unless `doc` is of this kind, and is not an empty text. The error calls the value `name`,
// and gives `example` as one that would be right.
bool doc_expect(const struct doc *doc, enum doc_kind kind, const char *name, const char *example,
                struct error *error);

// Fails at the first key that is not one of `keys`. The error calls it a `kind`, such as "pool
// key".
bool doc_check_keys(const struct doc *map, struct names keys, const char *kind,
                    struct error *error);

// Returns the row of `names` that the text in `doc` names, or NO_INDEX with an error.
uint32_t doc_choose(const struct doc *doc, struct names names, const char *kind,
                    struct error *error);

// Resolves a path that the user wrote. In a file, it is relative to that file; in an option, to the
// working folder. The result lives in `arena` or in the tree.
const char *doc_path(const struct doc *text, struct arena *arena);

// Whether the value is the word `none`, which switches a key off. It may be NULL.
bool doc_is_none(const struct doc *value);

// Returns a hash of the tree's contents, which does not depend on where they were written.
uint64_t doc_digest(const struct doc *doc);

// Returns a new text node, which borrows `text`.
const struct doc *doc_text(struct arena *arena, const char *text, struct origin origin);

// Returns a copy of `map` in which `key` has `value`, or is removed if `value` is NULL. A NULL map
// counts as empty. The copy borrows the key, the value and the map's other items.
const struct doc *doc_with(struct arena *arena, const struct doc *map, const char *key,
                           const struct doc *value);

// Returns a new list or map with a copy of the items, which borrows their keys and values.
const struct doc *doc_of_items(struct arena *arena, enum doc_kind kind,
                               const struct doc_item *items, size_t count, struct origin origin);

// Returns a copy of a whole tree, which borrows only the sources of its origins.
const struct doc *doc_copy(struct arena *arena, const struct doc *doc);

// Returns `over` laid over `base`. Where both are maps they are merged, key by key and at any
// depth; elsewhere `over` takes the place of `base`. Either may be NULL. The result borrows from
// both.
const struct doc *doc_merge(struct arena *arena, const struct doc *base, const struct doc *over);
