// Reads several files as one text, as `cat` would, and leads a line of that back to its own file.
#pragma once

#include "base/io/text.h"

struct text_part {
    const char *path;  // borrowed
    size_t first_line; // in the joined text; set by text_join
};

// Loads each part as text_load does. The text is known by `path`, which it borrows. After a
// success, the caller frees it. The separator is put between them; it is empty, or one line.
bool text_join(struct text *text, const char *path, struct text_part *parts, size_t count,
               const char *separator, struct error *error);

// Rewrites a message about the joined text at `path`, so that each "path:LINE" and "line LINE" in
// it names the part and its own line. A message that does not begin with the path is left alone.
void text_join_locate(struct error *message, const char *path, const struct text_part *parts,
                      size_t count);
