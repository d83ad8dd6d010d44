#include "base/io/json.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/utf8.h"

bool json_is_utf8(const char *text)
{
    return utf8_is_valid(text);
}

json_t *json_of_words(const char *text)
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
    bool is_whole = fabs(number) < 1e15 && number == trunc(number);
    return memory_checked(is_whole ? json_integer((json_int_t)number) : json_real(number));
}

json_t *json_put(json_t *object, const char *key, json_t *value)
{
    value = value ? value : json_null();
    // Every reader has made sure of UTF-8 already.
    return memory_checked(json_object_set_new_nocheck(object, key, value) == 0 ? value : NULL);
}

void json_put_number(json_t *object, const char *key, double number)
{
    json_put(object, key, json_of_number(number));
}

json_t *json_find(const json_t *tree, const char *name)
{
    json_t *found = json_object_get(tree, name);
    for (const char *dot = name; !found && (dot = strchr(dot, '.')); dot++) {
        const json_t *child = json_object_getn(tree, name, (size_t)(dot - name));
        found = child ? json_find(child, dot + 1) : NULL;
    }
    return found;
}

double json_figure(const json_t *tree, const char *name)
{
    const json_t *found = json_find(tree, name);
    return json_is_number(found) ? json_number_value(found) : NAN;
}

const char *json_text(const json_t *tree, const char *name)
{
    const char *text = json_string_value(json_find(tree, name));
    return text ? text : "";
}

char *json_exact(const json_t *tree)
{
    return memory_checked(json_dumps(tree, JSON_COMPACT));
}

void json_write(const json_t *tree, FILE *file)
{
    json_dumpf(tree, file, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', file);
}

void json_append_string(byte_array *json, const char *text)
{
    bytes_put(json, "\"");
    while (*text) {
        size_t plain = 0;
        while ((unsigned char)text[plain] >= ' ' && text[plain] != '"' && text[plain] != '\\')
            plain++;
        bytes_append(json, text, plain);
        text += plain;
        if (*text >= ' ')
            bytes_append(json, (char[]){'\\', *text++}, 2);
        else if (*text)
            bytes_put(json, phrase_of("\\u%04x", (unsigned)*text++).text);
    }
    bytes_put(json, "\"");
}

static int append_piece(const char *piece, size_t size, void *json)
{
    bytes_append(json, piece, size);
    return 0;
}

void json_append_tree(byte_array *json, const json_t *tree)
{
    json_dump_callback(tree, append_piece, json,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}
