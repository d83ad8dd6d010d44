// Writes numbers for people and for files. Each result is a short string that is returned by
// value, so there is nothing to free. Its text lasts until the end of the expression, unless the
// struct is kept: printf("%s", human_duration(wait).text).
#pragma once

#include <stddef.h>
#include <stdint.h>

// A short string, which is always valid UTF-8.
struct phrase {
    char text[96];
};

// Formats as printf would. What does not fit is cut off.
struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

// These round, for people to read.
struct phrase human_duration(double seconds);              // 450ms, 12s, 3m20s, 1h05m, 2d03h, 412d
struct phrase human_number(double number);                 // 0.25, 12.5, 28,481
struct phrase human_memory(double bytes);                  // 512 MiB, 1.5 TiB
struct phrase human_percent(double fraction);              // 0.4%, 87%, 99.9%
struct phrase human_count(double count, const char *noun); // 1 job, 28,481 jobs
struct phrase human_times(double count);                   // once, 8 times

// These are exact, for files: base/util/quantity.h reads them back as the same value. They take the
// units of base/util/units.h. A negative value is written with its sign, but is not read back.
struct phrase exact_seconds(int64_t time);
struct phrase exact_amount(int64_t amount);
struct phrase exact_mebibytes(int64_t bytes);
struct phrase exact_count(int64_t count);
