// Small helpers for arithmetic and hashing.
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

// Returns -1, 0 or 1, as a comparator for qsort does.
static inline int compare_i64(int64_t a, int64_t b)
{
    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

// Returns part / whole, or 0 if the whole is not positive.
static inline double ratio(double part, double whole)
{
    if (whole > 0)
        return part / whole;
    return 0;
}

// Hashes a number, with the finaliser of SplitMix64. Different numbers give different results, and
// every machine gives the same ones.
static inline uint64_t mix64(uint64_t value)
{
    value += 0x9e3779b97f4a7c15U;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
    value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
    return value ^ (value >> 31);
}

// Mixes a string into a hash. Its end is mixed in too, so "ab" then "c" differs from "a" then "bc".
static inline uint64_t mix64_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = mix64(hash ^ (unsigned char)*text);
    return mix64(hash);
}
