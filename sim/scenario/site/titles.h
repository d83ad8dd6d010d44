// The titles of sacctmgr's columns. It takes a long form of many in `format=`, and prints the
// short.
#pragma once

#include "base/util/names.h"

// Both are in lower case, without spaces.
struct long_title {
    const char *title;
    const char *short_title;
};

extern const struct long_title LONG_TITLES[];
extern const size_t LONG_TITLE_COUNT;
