// A failure that the user can act on. A function that can fail returns false or NULL, and fills in
// the caller's `struct error`. Callers may add to the message on the way up, such as where in a
// file the fault is. The message is always valid UTF-8, and is cut if it grows too long.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Where the user wrote something.
struct origin {
    const char *source; // a file's path, or an option's name; borrowed
    size_t line;        // counted from 1; 0 for a whole file or an option
};

struct error {
    bool is_environment; // the machine or the network failed, and the user's input is not at fault
    char text[2048];
};

// Starts a new message.
void error_write(struct error *error, bool is_environment, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Adds to the start of the message.
void error_prefix(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Adds to the end of the message.
void error_append(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Puts "source:line: " before the message.
void error_add_origin(struct error *error, struct origin origin);

// The macros below all have the value false, so that `return fail(...)` ends a function. They are
// macros so that the compiler and the static analyser can see that value. They end in a call
// because a bare `false` would draw a warning wherever the value is not used.
static inline bool error_false(void)
{
    return false;
}

// Fails because of the user's input.
#define fail(error, ...) (error_write(error, false, __VA_ARGS__), error_false())

// Fails because of the user's input at `origin`.
#define fail_at(error, origin, ...)                                                                \
    (error_write(error, false, __VA_ARGS__), failed_at(error, origin))

// Fails because of the machine or the network.
#define fail_environment(error, ...) (error_write(error, true, __VA_ARGS__), error_false())

// Passes on a callee's failure, and adds where it happened.
#define failed_at(error, origin) (error_add_origin(error, origin), error_false())

// Passes on a callee's failure, and adds where it happened and the name of the key or column.
#define failed_in(error, origin, name) (error_prefix(error, "%s: ", name), failed_at(error, origin))
