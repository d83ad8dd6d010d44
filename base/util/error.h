// A failure that the user can act on. Functions that can fail return false or NULL and fill one in.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Where something was written: a line of a file, or with line 0 a whole file or an option.
struct origin {
    const char *source;
    size_t line;
};

struct error {
    bool surroundings; // the machine failed, not the input
    char text[2048];
};

void error_write(struct error *error, bool surroundings, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void error_append(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void error_place(struct error *error, struct origin origin);

static inline bool error_false(void)
{
    return false;
}

// Each of these is false, so that `return fail(...)` ends a function.
#define fail(error, ...) (error_write(error, false, __VA_ARGS__), error_false())
#define fail_surroundings(error, ...) (error_write(error, true, __VA_ARGS__), error_false())
#define fail_at(error, origin, ...)                                                                \
    (error_write(error, false, __VA_ARGS__), failed_at(error, origin))

// These add to an error that a callee has filled in.
#define failed_at(error, origin) (error_place(error, origin), error_false())
#define failed_in(error, origin, name) (error_prefix(error, "%s: ", name), failed_at(error, origin))
