#include "base/io/skim.h"

#include <jansson.h>
#include <string.h>

#include "base/io/skim_parser.h"
#include "base/util/ascii.h"

enum { MAX_NUMBER_DIGITS = 15 };

static size_t span_size(struct span span)
{
    return (size_t)(span.end - span.start);
}

static bool opens_with(struct span value, char mark)
{
    return value.start != value.end && *value.start == mark;
}

// Finds values directly inside one object or array, that is, at depth 1.
struct value_search {
    yajl_handle parser;
    const char *text;
    int depth; // the number of open objects and arrays

    struct names wanted_keys;
    struct span *values; // by wanted key
    bool stops_at_first;
    struct span *items_end; // if it collects an array's items: the end of the room for them

    struct span *destination; // for the value that is being read; NULL if it is not wanted
    const char *before_value; // the end of the key or bracket that precedes that value
};

static const char *search_position(const struct value_search *search)
{
    return search->text + yajl_get_bytes_consumed(search->parser);
}

static int search_on_value_end(void *context)
{
    struct value_search *search = context;
    if (search->depth != 1 || !search->destination)
        return KEEP_PARSING;

    *search->destination = value_between(search->before_value, search_position(search));
    if (search->items_end) {
        search->before_value = search_position(search);
        search->destination++;
        return search->destination == search->items_end ? STOP_PARSING : KEEP_PARSING;
    }
    return search->stops_at_first ? STOP_PARSING : KEEP_PARSING;
}

static int search_on_boolean(void *context, int value)
{
    (void)value;
    return search_on_value_end(context);
}

static int search_on_number(void *context, const char *text, size_t size)
{
    (void)text;
    (void)size;
    return search_on_value_end(context);
}

static int search_on_string(void *context, const unsigned char *text, size_t size)
{
    (void)text;
    (void)size;
    return search_on_value_end(context);
}

static int search_on_open(void *context)
{
    struct value_search *search = context;
    search->depth++;
    if (search->depth == 1)
        search->before_value = search_position(search);
    return KEEP_PARSING;
}

static int search_on_close(void *context)
{
    struct value_search *search = context;
    search->depth--;
    return search_on_value_end(search);
}

static int search_on_key(void *context, const unsigned char *key, size_t size)
{
    struct value_search *search = context;
    if (search->depth != 1)
        return KEEP_PARSING;

    search->before_value = search_position(search);
    uint32_t index = find_key(search->wanted_keys, key, size);
    search->destination = index == NO_INDEX ? NULL : &search->values[index];
    return KEEP_PARSING;
}

static void search_run(struct value_search *search, struct span container)
{
    static const yajl_callbacks CALLBACKS = {
        .yajl_null = search_on_value_end,
        .yajl_boolean = search_on_boolean,
        .yajl_number = search_on_number,
        .yajl_string = search_on_string,
        .yajl_start_map = search_on_open,
        .yajl_map_key = search_on_key,
        .yajl_end_map = search_on_close,
        .yajl_start_array = search_on_open,
        .yajl_end_array = search_on_close,
    };
    search->text = container.start;
    search->parser = parser_create(&CALLBACKS, search);
    yajl_parse(search->parser, (const unsigned char *)container.start, span_size(container));
    yajl_free(search->parser);
}

static void search_object(struct value_search *search, struct span object)
{
    while (object.start != object.end && is_blank(*object.start))
        object.start++;
    if (opens_with(object, '{'))
        search_run(search, object);
}

void skim_members(struct span object, struct names wanted, struct span *values)
{
    memset(values, 0, wanted.count * sizeof *values);
    struct value_search search = {.wanted_keys = wanted, .values = values};
    search_object(&search, object);
}

struct span skim_member(struct span object, const char *key)
{
    struct span value = {0};
    struct value_search search = {
        .wanted_keys = NAMES_OF(&key, 1), .values = &value, .stops_at_first = true};
    search_object(&search, object);
    return value;
}

struct span skim_first(struct span value)
{
    if (!opens_with(value, '['))
        return value;

    struct span first = {0};
    struct value_search search = {.destination = &first, .stops_at_first = true};
    search_run(&search, value);
    return first;
}

size_t skim_items(struct span array, struct span *items, size_t capacity)
{
    if (!opens_with(array, '[') || capacity == 0)
        return 0;

    struct value_search search = {.destination = items, .items_end = items + capacity};
    search_run(&search, array);
    return (size_t)(search.destination - items);
}

bool skim_is(struct span value, const char *written)
{
    size_t size = strlen(written);
    return value.start && span_size(value) == size && memcmp(value.start, written, size) == 0;
}

int64_t skim_number(struct span value, int64_t otherwise)
{
    size_t size = span_size(value);
    size_t digits = 0;
    int64_t number = 0;
    while (digits < size && digits < MAX_NUMBER_DIGITS && is_digit(value.start[digits])) {
        number = 10 * number + (value.start[digits] - '0');
        digits++;
    }

    if (digits == 0)
        return otherwise;
    if (digits < size && value.start[digits] != '.')
        return otherwise;
    return number;
}

// Appends the text of a string, without its quotes and with its escapes resolved.
static void append_unquoted(byte_array *buffer, struct span string)
{
    size_t size = span_size(string);
    if (!memchr(string.start, '\\', size)) {
        bytes_append(buffer, string.start + 1, size - 2);
        return;
    }

    json_t *decoded = json_loadb(string.start, size, JSON_DECODE_ANY, NULL);
    bytes_append(buffer, json_string_value(decoded), json_string_length(decoded));
    json_decref(decoded);
}

const char *skim_text(struct span value, byte_array *buffer)
{
    buffer->count = 0;
    bytes_put(buffer, "");

    size_t size = span_size(value);
    if (size >= 2 && *value.start == '"')
        append_unquoted(buffer, value);
    else if (size > 0 && is_digit(*value.start))
        bytes_append(buffer, value.start, size);
    return buffer->items;
}
