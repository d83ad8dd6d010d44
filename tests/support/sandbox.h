// A temporary working folder, and the program run inside it.
#pragma once

#include "base/io/json.h"
#include "tests/support/check.h"

// cmocka set-up and tear-down. Whatever these functions return lasts until the tear-down.
int sandbox_enter(void **state);
int sandbox_leave(void **state);
#define SANDBOXED(test) cmocka_unit_test_setup_teardown(test, sandbox_enter, sandbox_leave)

const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *replaced(const char *text, const char *old, const char *new);
size_t occurrences(const char *text, const char *part);

void write_bytes(const char *path, const void *bytes, size_t size);
void write_file(const char *path, const char *text);
const char *read_file(const char *path);
bool file_exists(const char *path);

struct said {
    const char *out, *err;
};

// Runs a shell command line, in which `headroom` is the program, and checks its exit status.
struct said shell(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

json_t *parsed(const char *json);
