// A temporary working folder for each test, and the program run inside it. The sandbox owns all
// text and JSON that these functions return, and frees them when the test ends. A function that
// cannot do its work fails the test.
#pragma once

#include "base/io/json.h"
#include "tests/support/check.h"

// cmocka's set-up: moves into a new, empty folder, and hides the user's tokens and saved state.
int sandbox_enter(void **state);

// cmocka's tear-down: removes the folder and all that it holds.
int sandbox_leave(void **state);

#define SANDBOXED(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

// Formats as printf does.
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Returns the text with every `old` replaced by `new`. There must be at least one.
const char *replaced(const char *text, const char *old, const char *new);

// Counts the places where `part` occurs, without overlaps.
size_t occurrences(const char *text, const char *part);

// These create the file, or replace what it holds.
void write_bytes(const char *path, const void *bytes, size_t size);
void write_file(const char *path, const char *text);

// Returns all of the file, followed by a zero byte.
const char *read_file(const char *path);

// A folder counts as a file.
bool file_exists(const char *path);

// What a command printed.
struct said {
    const char *out; // its standard output
    const char *err; // its standard error
};

// Runs a shell command line, in which `headroom` is the program under test. Fails the test unless
// it exits with `status` and without a sanitizer's report. Its standard input is empty.
struct said shell(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Returns the tree of a text that must be JSON.
json_t *parsed(const char *json);
