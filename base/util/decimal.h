// Reads decimal numbers exactly, whatever the locale: 0.57 is 57 hundredths, not the nearest
// double.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct decimal {
    uint64_t digits; // the first 18 that are significant
    int exponent;    // of ten
    bool negative;
};

enum rounding { ROUND_DOWN, ROUND_NEAREST };

// Reads a number such as 12, -0.5, .5, 1e3 or 1_000, and moves `cursor` past it.
bool decimal_scan(const char **cursor, struct decimal *number);

// The number's magnitude times `unit`; INT64_MAX if that is too large.
int64_t decimal_scale(struct decimal number, int64_t unit, enum rounding rounding);

static inline bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}
