// Edits the items of a list or a map in place, on a private copy. A tree itself is never changed,
// because YAML aliases and the points of a sweep share its parts.
#pragma once

#include "base/io/doc.h"

// Points `*doc` at a shallow copy of itself in `arena`, and returns the copy's items for editing.
static inline struct doc_item *doc_edit_items(const struct doc **doc, struct arena *arena)
{
    struct doc *copy = arena_copy(arena, *doc, sizeof *copy);
    struct doc_item *items = arena_copy(arena, copy->items, copy->count * sizeof *items);
    copy->items = items;
    *doc = copy;
    return items;
}
