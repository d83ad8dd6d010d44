// yajl calls back for each token, and can say how many bytes it has consumed by then. That is where
// the token ends, which is enough to cut values out of the text as they are written.
#include "base/io/skim.h"

#include <jansson.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/util/ascii.h"
#include "base/util/memory.h"

enum { MAX_BUFFERED_SIZE = 16 << 20, MAX_NUMBER_DIGITS = 15 };

// What a callback returns to yajl.
enum { STOP_PARSING = 0, KEEP_PARSING = 1 };

static yajl_handle parser_create(const yajl_callbacks *callbacks, void *context)
{
    yajl_handle parser = memory_checked(yajl_alloc(callbacks, NULL, context));

    // One job whose name is not UTF-8 must not make a whole list unreadable.
    yajl_config(parser, yajl_dont_validate_strings, 1);
    return parser;
}

static size_t span_size(struct span span)
{
    return (size_t)(span.end - span.start);
}

static bool starts_with(struct span value, char mark)
{
    return value.start != value.end && *value.start == mark;
}

// The value that ends at `end`, and follows the key, bracket or item that ends at `before`.
static struct span value_between(const char *before, const char *end)
{
    while (is_blank(*before) || *before == ':' || *before == ',')
        before++;
    return (struct span){.start = before, .end = end};
}

static bool is_key(const char *name, const unsigned char *key, size_t size)
{
    return strlen(name) == size && memcmp(name, key, size) == 0;
}

// NO_INDEX if the key is none of the names.
static uint32_t find_key(struct names names, const unsigned char *key, size_t size)
{
    for (uint32_t index = 0; index < names.count; index++) {
        // Most keys are not wanted, and differ from a wanted name in their first letter.
        const char *name = names_at(names, index);
        if (size > 0 && name[0] != (char)key[0])
            continue;
        if (is_key(name, key, size))
            return index;
    }
    return NO_INDEX;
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
    if (starts_with(object, '{'))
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
    if (!starts_with(value, '['))
        return value;

    struct span first = {0};
    struct value_search search = {.destination = &first, .stops_at_first = true};
    search_run(&search, value);
    return first;
}

size_t skim_items(struct span array, struct span *items, size_t capacity)
{
    if (!starts_with(array, '[') || capacity == 0)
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

// The depth directly inside the array, between its items.
static int array_depth(const struct splitter *splitter)
{
    return splitter->key ? 2 : 1;
}

static bool is_between_items(const struct splitter *splitter)
{
    return splitter->is_in_array && splitter->depth == array_depth(splitter);
}

// Copies the piece's bytes before `end` to the item or the envelope, whichever they are part of.
static void save_up_to(struct splitter *splitter, size_t end)
{
    byte_array *buffer = splitter->is_in_array ? &splitter->item : &splitter->envelope;
    bytes_append(buffer, splitter->piece + splitter->saved, end - splitter->saved);
    splitter->saved = end;
}

static void save_through_bracket(struct splitter *splitter)
{
    save_up_to(splitter, yajl_get_bytes_consumed(splitter->parser));
}

// Discards the commas and blanks between the last item and the bracket that was just read.
static void discard_up_to_bracket(struct splitter *splitter)
{
    splitter->item.count = 0;
    splitter->saved = yajl_get_bytes_consumed(splitter->parser) - 1;
}

// Whether the parser is directly inside an item, between its members.
static bool is_between_members(const struct splitter *splitter)
{
    return splitter->is_in_array && splitter->depth == array_depth(splitter) + 1;
}

// How much of the current item the parser has read.
static size_t offset_in_item(const struct splitter *splitter)
{
    return splitter->item.count + yajl_get_bytes_consumed(splitter->parser) - splitter->saved;
}

static void note_value_end(struct splitter *splitter)
{
    if (splitter->open_range && is_between_members(splitter))
        splitter->open_range->end = offset_in_item(splitter);
}

static void hand_out_item(struct splitter *splitter)
{
    save_through_bracket(splitter);
    const char *text = splitter->item.items;

    struct span values[SPLITTER_MAX_WANTED] = {0};
    for (size_t index = 0; index < splitter->wanted.count; index++) {
        struct item_range range = splitter->ranges[index];
        if (range.end > 0)
            values[index] = value_between(text + range.after_key, text + range.end);
    }
    splitter->take(splitter->context, values);

    memset(splitter->ranges, 0, sizeof splitter->ranges);
    splitter->open_range = NULL;
}

// The array may hold nothing but objects.
static int splitter_on_scalar(void *context)
{
    note_value_end(context);
    return is_between_items(context) ? STOP_PARSING : KEEP_PARSING;
}

static int splitter_on_boolean(void *context, int value)
{
    (void)value;
    return splitter_on_scalar(context);
}

static int splitter_on_number(void *context, const char *text, size_t size)
{
    (void)text;
    (void)size;
    return splitter_on_scalar(context);
}

static int splitter_on_string(void *context, const unsigned char *text, size_t size)
{
    (void)text;
    (void)size;
    return splitter_on_scalar(context);
}

static uint8_t hash_of_key(const unsigned char *key, size_t size)
{
    if (size == 0)
        return 0;
    return (uint8_t)(key[0] + 7U * key[size / 2] + 31 * size);
}

static void hash_wanted_keys(struct splitter *splitter)
{
    for (size_t index = 0; index < splitter->wanted.count; index++) {
        const char *key = names_at(splitter->wanted, index);
        splitter->hashes[index] = hash_of_key((const unsigned char *)key, strlen(key));
    }
}

// As find_key, but it compares a key only with the name that has its hash, as a rule.
static uint32_t find_wanted_key(const struct splitter *splitter, const unsigned char *key,
                                size_t size)
{
    const uint8_t *found = memchr(splitter->hashes, hash_of_key(key, size), splitter->wanted.count);
    if (!found)
        return NO_INDEX;

    uint32_t index = (uint32_t)(found - splitter->hashes);
    if (is_key(names_at(splitter->wanted, index), key, size))
        return index;
    return find_key(splitter->wanted, key, size);
}

static int splitter_on_key(void *context, const unsigned char *key, size_t size)
{
    struct splitter *splitter = context;
    if (is_between_members(splitter)) {
        uint32_t index = find_wanted_key(splitter, key, size);
        splitter->open_range = index == NO_INDEX ? NULL : &splitter->ranges[index];
        if (splitter->open_range)
            splitter->open_range->after_key = offset_in_item(splitter);
    } else if (splitter->key && splitter->depth == 1) {
        const char *unquoted = splitter->key + 1;
        size_t unquoted_size = strlen(unquoted) - 1;
        splitter->is_at_key = size == unquoted_size && memcmp(key, unquoted, size) == 0;
    }
    return KEEP_PARSING;
}

static int splitter_on_object_start(void *context)
{
    struct splitter *splitter = context;
    if (is_between_items(splitter))
        discard_up_to_bracket(splitter);
    splitter->depth++;
    return KEEP_PARSING;
}

static int splitter_on_object_end(void *context)
{
    struct splitter *splitter = context;
    splitter->depth--;
    note_value_end(splitter);
    if (is_between_items(splitter))
        hand_out_item(splitter);
    return KEEP_PARSING;
}

static int splitter_on_array_start(void *context)
{
    struct splitter *splitter = context;
    if (is_between_items(splitter))
        return STOP_PARSING;

    splitter->depth++;
    bool has_wanted_key = !splitter->key || splitter->is_at_key;
    if (has_wanted_key && splitter->depth == array_depth(splitter)) {
        save_through_bracket(splitter);
        splitter->is_in_array = true;
        splitter->has_found_array = true;
    }
    return KEEP_PARSING;
}

static int splitter_on_array_end(void *context)
{
    struct splitter *splitter = context;
    if (is_between_items(splitter)) {
        discard_up_to_bracket(splitter);
        splitter->is_in_array = false;
    }
    splitter->depth--;
    note_value_end(splitter);
    return KEEP_PARSING;
}

static const yajl_callbacks SPLITTER_CALLBACKS = {
    .yajl_null = splitter_on_scalar,
    .yajl_boolean = splitter_on_boolean,
    .yajl_number = splitter_on_number,
    .yajl_string = splitter_on_string,
    .yajl_start_map = splitter_on_object_start,
    .yajl_map_key = splitter_on_key,
    .yajl_end_map = splitter_on_object_end,
    .yajl_start_array = splitter_on_array_start,
    .yajl_end_array = splitter_on_array_end,
};

static bool is_overfull(const struct splitter *splitter)
{
    return splitter->item.count > MAX_BUFFERED_SIZE || splitter->envelope.count > MAX_BUFFERED_SIZE;
}

void splitter_feed(struct splitter *splitter, const char *bytes, size_t size)
{
    if (size == 0 || is_overfull(splitter))
        return;
    INVARIANT(splitter->wanted.count <= SPLITTER_MAX_WANTED);
    if (!splitter->parser) {
        splitter->parser = parser_create(&SPLITTER_CALLBACKS, splitter);
        hash_wanted_keys(splitter);
    }

    splitter->piece = bytes;
    splitter->saved = 0;
    if (!splitter->has_failed) {
        yajl_status status = yajl_parse(splitter->parser, (const unsigned char *)bytes, size);
        splitter->has_failed = status != yajl_status_ok;
    }

    // The text is saved after a failure too, for it may be an error page that is worth quoting.
    save_up_to(splitter, size);
    if (is_overfull(splitter))
        splitter->has_failed = true;
}

bool splitter_is_whole(const struct splitter *splitter)
{
    return splitter->has_found_array && splitter->depth == 0 && !splitter->has_failed;
}

void splitter_free(struct splitter *splitter)
{
    if (splitter->parser)
        yajl_free(splitter->parser);
    array_free(&splitter->envelope);
    array_free(&splitter->item);
}
