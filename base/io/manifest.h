// The list of files that Headroom wrote in a folder: a line with the format's version, then a
// checksum and a name on each.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/util/arena.h"
#include "base/util/array.h"

#define MANIFEST ".headroom"

struct entry {
    const char *name;
    uint64_t checksum; // as it was written
};

typedef ARRAY(struct entry) entry_array;

enum manifest_kind { MANIFEST_NONE, MANIFEST_KNOWN, MANIFEST_NEWER };

// In all of these, `folder` is an open descriptor.
enum manifest_kind manifest_read(int folder, entry_array *entries, struct arena *arena);
void manifest_write(const entry_array *first, const entry_array *second, FILE *file);

// Listed files will be deleted, so none may lead out of the folder, by its name or by a link.
bool manifest_may_list(int folder, const char *name);
bool manifest_checksum(int folder, const char *name, uint64_t *checksum);
