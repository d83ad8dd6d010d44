#include "base/io/json_members.h"

#include <stdbool.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "base/util/bytes.h"
#include "base/util/memory.h"

enum { MAX_DEPTH = 32 };

// What a callback returns to yajl.
enum { STOP_PARSING = 0, KEEP_PARSING = 1 };

struct tree_builder {
    const struct intern *wanted;
    json_t *open[MAX_DEPTH]; // the objects and lists that are open, unless they are skipped
    int depth;
    bool is_skipping; // the present member of the outermost object
    bool is_whole;
    byte_array key; // of the value that comes next
};

// Takes over the value. A NULL one, such as a text that is not UTF-8, stops the parsing.
static int add_value(struct tree_builder *builder, json_t *value)
{
    json_t *parent = builder->open[builder->depth - 1];
    int status = json_is_array(parent)
                     ? json_array_append_new(parent, value)
                     : json_object_set_new_nocheck(parent, builder->key.items, value);
    return status == 0 ? KEEP_PARSING : STOP_PARSING;
}

static int on_null(void *context)
{
    struct tree_builder *builder = context;
    return builder->is_skipping ? KEEP_PARSING : add_value(builder, json_null());
}

static int on_boolean(void *context, int value)
{
    struct tree_builder *builder = context;
    return builder->is_skipping ? KEEP_PARSING : add_value(builder, json_boolean(value));
}

// A mark always follows a number within an object, so strtod stays within the text.
static int on_number(void *context, const char *text, size_t size)
{
    (void)size;
    struct tree_builder *builder = context;
    return builder->is_skipping ? KEEP_PARSING : add_value(builder, json_real(strtod(text, NULL)));
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    struct tree_builder *builder = context;
    if (builder->is_skipping)
        return KEEP_PARSING;
    return add_value(builder, json_stringn((const char *)text, size));
}

static int on_key(void *context, const unsigned char *key, size_t size)
{
    struct tree_builder *builder = context;
    if (builder->depth == 1)
        builder->is_skipping = intern_find(builder->wanted, key, size) == NO_INDEX;

    builder->key.count = 0;
    if (!builder->is_skipping)
        bytes_append(&builder->key, (const char *)key, size);
    return KEEP_PARSING;
}

static int open_value(struct tree_builder *builder, json_t *(*create)(void))
{
    if (builder->depth == MAX_DEPTH)
        return STOP_PARSING;

    if (!builder->is_skipping) {
        json_t *value = memory_checked(create());
        if (builder->depth > 0 && add_value(builder, value) == STOP_PARSING)
            return STOP_PARSING;
        builder->open[builder->depth] = value;
    }
    builder->depth++;
    return KEEP_PARSING;
}

static int on_object(void *context)
{
    return open_value(context, json_object);
}

static int on_list(void *context)
{
    return open_value(context, json_array);
}

static int on_close(void *context)
{
    struct tree_builder *builder = context;
    builder->depth--;
    builder->is_whole = builder->depth == 0;
    return builder->is_whole ? STOP_PARSING : KEEP_PARSING;
}

json_t *json_load_members(const char *bytes, size_t size, const struct intern *wanted,
                          size_t *length)
{
    static const yajl_callbacks CALLBACKS = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_map_key = on_key,
        .yajl_start_map = on_object,
        .yajl_end_map = on_close,
        .yajl_start_array = on_list,
        .yajl_end_array = on_close,
    };
    if (size == 0 || *bytes != '{')
        return NULL;

    struct tree_builder builder = {.wanted = wanted};
    yajl_handle parser = memory_checked(yajl_alloc(&CALLBACKS, NULL, &builder));
    yajl_config(parser, yajl_dont_validate_strings, 1);
    yajl_parse(parser, (const unsigned char *)bytes, size);
    *length = yajl_get_bytes_consumed(parser);
    yajl_free(parser);
    array_free(&builder.key);

    if (builder.is_whole)
        return builder.open[0];
    json_decref(builder.open[0]);
    return NULL;
}
