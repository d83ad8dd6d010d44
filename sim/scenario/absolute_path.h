// A saved scenario must repeat its run from any folder, so it names its files by absolute paths.
#pragma once

#include "base/io/doc.h"

// Returns a new text in `arena` with the absolute form of a path that the user wrote.
const struct doc *absolute_path_doc(const struct doc *written, struct arena *arena);
