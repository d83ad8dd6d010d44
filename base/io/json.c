#include "base/io/json.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"

// A double holds any decimal of 15 digits, so rounding to these writes 0.1 as 0.1.
#define ROUNDED_NUMBERS JSON_REAL_PRECISION(15)
#define MAX_PLAIN_INTEGER 1e15

json_t *json_of_text(const char *text)
{
    char *copy = memory_text(text);
    utf8_repair(copy);
    json_t *string = memory_checked(json_string_nocheck(copy));
    free(copy);
    return string;
}

json_t *json_of_number(double number)
{
    INVARIANT(isfinite(number));
    if (fabs(number) < MAX_PLAIN_INTEGER && number == trunc(number))
        return memory_checked(json_integer((json_int_t)number));
    return memory_checked(json_real(number));
}

json_t *json_put(json_t *object, const char *key, json_t *value)
{
    if (!value)
        value = json_null();

    // A key from the user was checked for UTF-8 where it was read.
    if (json_object_set_new_nocheck(object, key, value) != 0)
        memory_exhausted();
    return value;
}

void json_put_number(json_t *object, const char *key, double number)
{
    json_put(object, key, json_of_number(number));
}

json_t *json_find(const json_t *tree, const char *path)
{
    json_t *found = json_object_get(tree, path);
    if (found)
        return found;

    // Any dot may be the one that ends the first key, so try each in turn.
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.')) {
        char *key = memory_checked(strndup(path, (size_t)(dot - path)));
        const json_t *child = json_object_get(tree, key);
        free(key);
        if (!child)
            continue;
        found = json_find(child, dot + 1);
        if (found)
            return found;
    }
    return NULL;
}

double json_number_at(const json_t *tree, const char *path)
{
    const json_t *found = json_find(tree, path);
    if (!json_is_number(found))
        return NAN;
    return json_number_value(found);
}

const char *json_text(const json_t *tree, const char *path)
{
    const char *text = json_string_value(json_find(tree, path));
    return text ? text : "";
}

char *json_dump_exact(const json_t *tree)
{
    return memory_checked(json_dumps(tree, JSON_COMPACT));
}

void json_write(const json_t *tree, FILE *file)
{
    json_dumpf(tree, file, JSON_INDENT(2) | ROUNDED_NUMBERS);
    fputc('\n', file);
}

static bool is_control(char byte)
{
    return (unsigned char)byte < ' ';
}

static bool needs_escape(char byte)
{
    return is_control(byte) || byte == '"' || byte == '\\';
}

static void append_escaped(byte_array *json, char byte)
{
    if (is_control(byte)) {
        bytes_put(json, phrase_of("\\u%04x", (unsigned)byte).text);
    } else {
        bytes_put(json, "\\");
        bytes_append(json, &byte, 1);
    }
}

void json_append_string(byte_array *json, const char *text)
{
    bytes_put(json, "\"");
    while (*text) {
        size_t plain_length = 0;
        while (!needs_escape(text[plain_length]))
            plain_length++;
        bytes_append(json, text, plain_length);
        text += plain_length;

        if (*text) {
            append_escaped(json, *text);
            text++;
        }
    }
    bytes_put(json, "\"");
}

static int append_piece(const char *piece, size_t size, void *json)
{
    bytes_append(json, piece, size);
    return 0;
}

void json_append_key(byte_array *json, const char *key)
{
    if (array_last(json) != '{')
        bytes_put(json, ",");
    json_append_string(json, key);
    bytes_put(json, ":");
}

void json_append_tree(byte_array *json, const json_t *tree)
{
    json_dump_callback(tree, append_piece, json, JSON_COMPACT | JSON_ENCODE_ANY | ROUNDED_NUMBERS);
}
