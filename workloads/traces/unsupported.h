// Names the files that users often have at hand, and that are not read.
#pragma once

#include "base/io/text.h"

// Fails, with what the file is and what to give instead, if it is one of those.
bool unread_check(const struct text *text, struct error *error);
