// Amounts of money, as people write them.
#pragma once

#include <stdbool.h>

// Reads 500000, 500,000, 499.95, 500k or 1.2M. Thousands may also be set off by spaces or
// underscores. Returns false for any other text.
bool money_parse(const char *text, double *amount);

// Whether the text is like 500.000, which in much of the world is half a million.
bool money_is_ambiguous(const char *text);
