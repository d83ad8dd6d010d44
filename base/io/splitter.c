#include "base/io/splitter.h"

#include <string.h>

#include "base/io/skim_parser.h"

enum { MAX_BUFFERED_SIZE = 16 << 20 };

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
