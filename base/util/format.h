// Writes numbers for people and for files. Results come back by value, for use within one
// expression: printf("%s", human_duration(wait).text).
#pragma once

#include <stddef.h>
#include <stdint.h>

struct phrase {
    char text[96];
};

struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct phrase human_duration(double seconds);              // 450ms, 12s, 3m20s, 1h05m, 2d03h, 412d
struct phrase human_number(double number);                 // 0.25, 12.5, 28,481
struct phrase human_memory(double bytes);                  // 512 MiB, 1.5 TiB
struct phrase human_percent(double share);                 // 0.4%, 87%, 99.9%
struct phrase human_count(double count, const char *noun); // 1 job, 28,481 jobs
struct phrase human_times(double count);                   // once, 8 times

// Exact, and read back as the same value by base/util/quantity.h.
struct phrase exact_seconds(int64_t time);
struct phrase exact_amount(int64_t amount);
struct phrase exact_mebibytes(int64_t bytes);
struct phrase exact_count(int64_t count);
