#include "base/io/skim.h"

#include <jansson.h>
#include <string.h>

#include "base/io/words.h"
#include "base/util/decimal.h"

enum { LARGEST_PART = 16 << 20 };

static const char *past_blanks(const char *next, const char *end)
{
    while (next < end && is_blank(*next))
        next++;
    return next;
}

// The quote that closes the string in which `next` lies; else `end`, and `after_backslash` says how
// the next piece starts.
static const char *closing_quote(const char *next, const char *end, bool *after_backslash)
{
    next += *after_backslash && next < end;
    for (const char *from = next;;) {
        const char *quote = memchr(next, '"', (size_t)(end - next));
        const char *before = quote ? quote : end;
        bool is_escaped = false;
        for (; before > from && before[-1] == '\\'; before--)
            is_escaped = !is_escaped;
        *after_backslash = is_escaped && !quote;
        if (!quote)
            return end;
        if (!is_escaped)
            return quote;
        next = quote + 1;
    }
}

static const char *past_value(const char *next, const char *end)
{
    for (int depth = 0; next < end; next++) {
        char letter = *next;
        if (letter == '"' && (next = closing_quote(next + 1, end, &(bool){false})) == end)
            break;
        if (letter == '{' || letter == '[')
            depth++;
        bool closes = letter == '}' || letter == ']';
        if (depth == 0 && (closes || letter == ',' || is_blank(letter)))
            break;
        if ((depth -= closes) == 0 && (closes || letter == '"'))
            return next + 1;
    }
    return next;
}

void skim_members(struct span object, struct names wanted, struct span *values)
{
    memset(values, 0, wanted.count * sizeof *values);
    const char *end = object.end;
    const char *next = past_blanks(object.start, end);
    for (char joint = '{'; next != end && *next == joint; joint = ',') {
        const char *key = past_blanks(next + 1, end);
        const char *key_end = past_value(key, end);
        next = past_blanks(key_end, end);
        if (key_end - key < 2 || next == end || *next != ':')
            return;
        struct span value = {.start = past_blanks(next + 1, end)};
        value.end = past_value(value.start, end);
        size_t length = (size_t)(key_end - key) - 2;
        for (size_t index = 0; index < wanted.count; index++) {
            const char *name = names_at(wanted, index);
            if (*name == key[1] && strlen(name) == length && memcmp(name, key + 1, length) == 0)
                values[index] = value;
        }
        next = past_blanks(value.end, end);
    }
}

struct span skim_member(struct span object, const char *key)
{
    struct span value;
    skim_members(object, NAMES_OF(&key, 1), &value);
    return value;
}

struct span skim_first(struct span value)
{
    if (value.start == value.end || *value.start != '[')
        return value;
    const char *start = past_blanks(value.start + 1, value.end);
    const char *end = past_value(start, value.end);
    return start < end ? (struct span){start, end} : (struct span){0};
}

bool skim_is(struct span value, const char *written)
{
    return value.start && (size_t)(value.end - value.start) == strlen(written) &&
           memcmp(value.start, written, strlen(written)) == 0;
}

int64_t skim_number(struct span value, int64_t otherwise)
{
    int64_t number = 0;
    const char *next = value.start;
    for (; next != value.end && is_digit(*next) && next - value.start < 15; next++)
        number = 10 * number + (*next - '0');
    return next != value.start && (next == value.end || *next == '.') ? number : otherwise;
}

const char *skim_text(struct span value, byte_array *buffer)
{
    size_t size = (size_t)(value.end - value.start);
    buffer->count = 0;
    if (size >= 2 && *value.start == '"' && memchr(value.start, '\\', size)) {
        json_t *string = json_loadb(value.start, size, JSON_DECODE_ANY, NULL);
        bytes_append(buffer, json_string_value(string), json_string_length(string));
        json_decref(string);
    } else if (size >= 2 && *value.start == '"') {
        bytes_append(buffer, value.start + 1, size - 2);
    } else {
        bytes_append(buffer, value.start, size > 0 && is_digit(*value.start) ? size : 0);
    }
    return buffer->items;
}

// Moves past one byte, or as much of a string as there is.
static const char *step(struct splitter *splitter, const char *next, const char *end)
{
    if (splitter->in_string) {
        next = closing_quote(next, end, &splitter->after_backslash);
        splitter->in_string = next == end;
        return next + (next < end);
    }
    splitter->in_string = *next == '"';
    splitter->depth += (*next == '{' || *next == '[') - (*next == '}' || *next == ']');
    return next + 1;
}

static const char *read_item(struct splitter *splitter, const char *start, const char *end)
{
    const char *next = splitter->in_string ? step(splitter, start, end) : start;
    // As `step`, but on local copies: nearly all of a list goes through here.
    int depth = splitter->depth;
    while (next < end) {
        char letter = *next++; // NOLINT(clang-analyzer-core.NullDereference): it is before `end`
        if (letter == '"') {
            splitter->in_string = true;
            next = step(splitter, next, end);
        } else {
            depth += (letter == '{' || letter == '[') - (letter == '}' || letter == ']');
            if (depth == splitter->array_depth)
                break;
        }
    }
    splitter->depth = depth;
    byte_array *item = &splitter->item;
    bool is_over = splitter->depth == splitter->array_depth;
    if (!is_over || item->count > 0)
        bytes_append(item, start, (size_t)(next - start));
    if (is_over) {
        splitter->take(splitter->context,
                       item->count ? (struct span){item->items, item->items + item->count}
                                   : (struct span){start, next});
        item->count = 0;
    }
    return next;
}

// Whether the bracket that ends the envelope opens the wanted array.
static bool opens_array(const struct splitter *splitter)
{
    if (!splitter->key)
        return splitter->depth == 1;
    size_t size = splitter->envelope.count - 1;
    const char *text = splitter->envelope.items;
    while (size > 0 && (is_blank(text[size - 1]) || text[size - 1] == ':'))
        size--;
    size_t length = strlen(splitter->key);
    return splitter->depth == 2 && size >= length &&
           memcmp(text + size - length, splitter->key, length) == 0;
}

static const char *read_envelope(struct splitter *splitter, const char *start, const char *end)
{
    bool is_bracket = !splitter->in_string && *start == '[';
    const char *next = step(splitter, start, end);
    bytes_append(&splitter->envelope, start, (size_t)(next - start));
    splitter->array_depth = is_bracket && opens_array(splitter) ? splitter->depth : 0;
    splitter->found |= splitter->array_depth > 0;
    return next;
}

void splitter_feed(struct splitter *splitter, const char *bytes, size_t size)
{
    for (const char *next = bytes, *end = bytes + size; next < end && !splitter->failed;) {
        bool is_between = splitter->array_depth > 0 && splitter->depth == splitter->array_depth;
        if (splitter->array_depth == 0 || (is_between && *next == ']'))
            next = read_envelope(splitter, next, end);
        else if (!is_between || *next == '{')
            next = read_item(splitter, next, end);
        else if (*next == ',' || is_blank(*next))
            next++;
        else
            splitter->failed = true;
        splitter->failed |=
            splitter->item.count > LARGEST_PART || splitter->envelope.count > LARGEST_PART;
    }
}

bool splitter_is_whole(const struct splitter *splitter)
{
    if (!splitter->found || splitter->failed)
        return false;
    json_t *envelope = json_loadb(splitter->envelope.items, splitter->envelope.count, 0, NULL);
    bool is_json = envelope;
    json_decref(envelope);
    return is_json;
}

void splitter_free(struct splitter *splitter)
{
    array_free(&splitter->envelope);
    array_free(&splitter->item);
}
