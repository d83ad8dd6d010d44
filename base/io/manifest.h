// The manifest lists the files that Headroom wrote in a result folder. Its first line gives the
// format's version, and each further line has a file's checksum and name.
//
// `folder` is always the folder's open descriptor, and names are relative to it.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/util/arena.h"
#include "base/util/array.h"

#define MANIFEST ".headroom"

struct manifest_entry {
    const char *name;
    uint64_t checksum; // of the file as it was written
};

typedef ARRAY(struct manifest_entry) manifest_entries;

enum manifest_kind {
    MANIFEST_NONE, // there is no such file, or Headroom did not write it
    MANIFEST_KNOWN,
    MANIFEST_NEWER, // it has a format that this version cannot read
};

// Appends the entries of the folder's manifest, if its format is known. Their names live in
// `arena`. An entry that may not be listed is left out.
enum manifest_kind manifest_read(int folder, manifest_entries *entries, struct arena *arena);

// Writes a manifest of the entries of both arrays. The caller checks the file for errors.
void manifest_write(const manifest_entries *kept, const manifest_entries *added, FILE *file);

// Whether a manifest may have this name. Listed files are deleted by the next result, so a name
// must not be hidden, nor lead out of the folder by its path or through a link.
bool manifest_may_list(int folder, const char *name);

// Computes a file's checksum. Returns false, with errno set, if the file cannot be read.
bool manifest_checksum(int folder, const char *name, uint64_t *checksum);
