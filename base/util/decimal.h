// Reads decimal numbers exactly, whatever the locale: 0.57 is 57 hundredths, not the nearest
// double.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/util/ascii.h"

// The magnitude is `digits` times ten to the power of `exponent`.
struct decimal {
    uint64_t digits; // the first 18 that are significant
    int exponent;
    bool negative;
};

enum rounding { ROUND_DOWN, ROUND_NEAREST };

// Reads a number such as 12, -0.5, .5, 1e3 or 1_000, and moves `cursor` past it. Returns false,
// without moving the cursor, if no number starts there.
bool decimal_scan(const char **cursor, struct decimal *number);

// Returns the number's magnitude times `unit`, or INT64_MAX if that is too large.
int64_t decimal_scale(struct decimal number, int64_t unit, enum rounding rounding);
