// All that a page warns of, in one list: the sheet's cautions, and the warnings of the command.
#pragma once

#include "cli/report/page.h"

struct warning_list {
    ARRAY(const char *) texts; // they live in the gallery's arena and the sheet
    size_t open_count;         // so many are shown, and the rest are folded
};

// The caller frees the array.
struct warning_list gather_warnings(const struct page *page);
