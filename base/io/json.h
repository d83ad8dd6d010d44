// Helpers for building, reading and writing jansson trees, such as a run's summary. They end the
// process when memory runs out, so no result needs to be checked for that.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/util/bytes.h"
#include "base/util/utf8.h"

// Returns a new string value for any text. Bytes that are not UTF-8 become question marks.
json_t *json_of_text(const char *text);

// Returns a new value for a finite number. A whole number is written without a point.
json_t *json_of_number(double number);

// Sets a member of the object, which takes over `value`. NULL stands for JSON's null. Returns the
// value, borrowed. The key must be valid UTF-8.
json_t *json_put(json_t *object, const char *key, json_t *value);

// Sets a member of the object to a finite number.
void json_put_number(json_t *object, const char *key, double number);

// Follows a dotted path such as "wait.p95", and returns the borrowed value there, or NULL. A key in
// the path may itself contain dots.
json_t *json_find(const json_t *tree, const char *path);

// Returns the number at a dotted path, or NAN if there is none.
double json_number_at(const json_t *tree, const char *path);

// Returns the borrowed text at a dotted path, or an empty one if there is none.
const char *json_text(const json_t *tree, const char *path);

// Writes the tree on one line, with every digit that it takes to read the numbers back. The caller
// frees the text.
char *json_dump_exact(const json_t *tree);

// Writes the tree indented, with numbers rounded to 15 digits. The caller checks the file for
// errors.
void json_write(const json_t *tree, FILE *file);

// The next two are for JSON that is put together as text, where a tree for each message would cost
// too much.

// Appends a string, quoted and escaped.
void json_append_string(byte_array *json, const char *text);

// Starts a member of the object that is open at the end of the text.
void json_append_key(byte_array *json, const char *key);

// Appends a value on one line, with numbers rounded to 15 digits.
void json_append_tree(byte_array *json, const json_t *tree);
