// Builds, reads and writes summaries, which are jansson trees.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/util/bytes.h"

// JSON can hold no other text.
bool json_is_utf8(const char *text);

// For a text that was cut to a length, and may end within a letter.
json_t *json_of_words(const char *text);

// A whole number is written without a point.
json_t *json_of_number(double number);

// Both replace what was under `key`. The object takes over `value`, which is returned;
// NULL stands for null.
json_t *json_put(json_t *object, const char *key, json_t *value);
void json_put_number(json_t *object, const char *key, double number);

// What a dotted name leads to, or NULL. Keys may hold dots themselves.
json_t *json_find(const json_t *tree, const char *name);

// The number under a dotted name; NAN if there is none.
double json_figure(const json_t *tree, const char *name);

// The text under a dotted name; empty if there is none.
const char *json_text(const json_t *tree, const char *name);

// On one line, with every digit that it takes to read the numbers back. The caller frees it.
char *json_exact(const json_t *tree);

// Indented, and rounded to 15 digits. The caller checks the file for errors.
void json_write(const json_t *tree, FILE *file);

// For JSON that is put together as text, where building a tree for each would cost too much.
void json_append_string(byte_array *json, const char *text);
void json_append_tree(byte_array *json, const json_t *tree); // on one line, to 15 digits
