// Recognises files that users often have at hand but that Headroom does not read, such as the
// output of squeue. Naming such a file helps more than some reader's error would.
#pragma once

#include "base/io/text.h"

// Fails if the text is such a file. The error says what the file is, and what to give instead.
bool unsupported_format_check(const struct text *text, struct error *error);
