// Chooses the size of a report's type on paper.
#pragma once

#include "cli/report/warning_list.h"

// In CSS pixels. A one-page report with much text gets smaller type, down to what can still be
// read.
double print_size(const struct sheet *sheet, const struct warning_list *warnings);
