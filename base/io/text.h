// Loads a file as text, however it was saved: gzipped or not, UTF-8, UTF-16 or Windows-1252, with
// any kind of line end.
#pragma once

#include <stdint.h>

#include "base/util/error.h"
#include "base/util/warnings.h"

// Readers may look this far past the end of a text; all of it is zero.
enum { TEXT_PADDING = 64 };

// UTF-8 without zero bytes. Every line, the last too, ends with '\n'.
struct text {
    const char *path; // borrowed
    char *bytes;
    size_t size;
};

// `named_at` is where the user named the file, to be blamed if it cannot be read; it may be NULL.
bool text_load(struct text *text, const char *path, const struct origin *named_at,
               struct warnings *warnings, struct error *error);
void text_free(struct text *text);

bool text_is_ascii(const char *bytes, size_t size);

// Tells one text from another; not proof against forgery.
uint64_t text_checksum(const struct text *text);
