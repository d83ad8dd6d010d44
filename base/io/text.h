// Loads a file as UTF-8 text. The file may be gzipped, and may have any kind of line end.
//
// Its encoding is the one that is declared: by a byte order mark, or else by the caller, or else
// UTF-8. Bytes that are not valid in that encoding are an error; nothing is guessed or repaired.
#pragma once

#include <stdint.h>

#include "base/util/error.h"
#include "base/util/warnings.h"

// Readers may look this far past the end of a text; all of it is zero.
enum { TEXT_PADDING = 64 };

// Once decoded, it is UTF-8 without zero bytes, and every line, the last too, ends with '\n'.
struct text {
    const char *path; // borrowed
    char *bytes;
    size_t size;
    bool had_byte_order_mark; // so it was decoded as it was read
    bool is_plain;            // it is known to be ASCII without zero bytes or carriage returns
};

// Reads and decodes a file for which the user has declared no encoding. `named_at` is where the
// user named the file, to be blamed if it cannot be opened; it may be NULL. After a success, the
// caller frees the text.
bool text_load(struct text *text, const char *path, const struct origin *named_at,
               struct error *error);
void text_free(struct text *text);

// The first half of text_load, for a file whose encoding may be declared later. Unless it has zero
// bytes, its lines already end with '\n', so that its ASCII words can be looked at. Zero bytes are
// an error unless `allows_zeros`, which UTF-16 without a byte order mark needs.
bool text_read(struct text *text, const char *path, const struct origin *named_at,
               bool allows_zeros, struct error *error);

// Reads about the first quarter of a MiB of a file, as text_read would. That is enough to tell what
// kind of file it is. Its last line may be cut short.
bool text_read_start(struct text *text, const char *path, struct error *error);

// The second half. `encoding` is NULL for UTF-8. After a failure the text is still to be freed, and
// the error ends with the advice to save the file as UTF-8, to which the caller may add.
bool text_decode(struct text *text, const char *encoding, struct error *error);

// Whether text_decode takes this name. `iconv -l` lists those that it does.
bool text_knows_encoding(const char *encoding);

bool text_has_zeros(const struct text *text);
bool text_is_ascii(const char *bytes, size_t size);

// Tells one text from another. It is not proof against forgery.
uint64_t text_checksum(const struct text *text);
