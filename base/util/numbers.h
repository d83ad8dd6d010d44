// Small integer helpers.
#pragma once

#include <stdint.h>

// For sums over time: ten-thousandths of 80,000 GPUs overflow 64 bits within hours.
__extension__ typedef __int128 wide_int;

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

// -1, 0 or 1, for comparators.
static inline int compare_i64(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

// Scatters the bits of `value`, one to one and alike on every machine (the SplitMix64 finaliser).
static inline uint64_t mix64(uint64_t value)
{
    value += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

// Folds the text, with its end, into `value`.
static inline uint64_t mix64_text(uint64_t value, const char *text)
{
    do
        value = mix64(value ^ (unsigned char)*text);
    while (*text++);
    return value;
}
