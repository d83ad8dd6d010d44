#include "sim/scenario/site/records.h"

#include <ctype.h>
#include <string.h>

#include "base/util/strings.h"
#include "sim/scenario/site/node_json.h"
#include "sim/scenario/site/site_reader.h"

// The length of the key with which a word begins, or 0 if it has none.
static size_t key_length(const char *word)
{
    if (!isupper((unsigned char)*word))
        return 0;

    size_t length = 0;
    while (isalnum((unsigned char)word[length]) || word[length] == '_')
        length++;
    return word[length] == '=' ? length : 0;
}

// A value ends with the last word before the next key, or before the end of the line.
static const char *end_of_value(const char *value)
{
    const char *end = value + strcspn(value, " \t\n");
    for (;;) {
        const char *word = end + strspn(end, " \t");
        if (*word == '\n' || key_length(word) > 0)
            return end;
        end = word + strcspn(word, " \t\n");
    }
}

static bool is_empty_value(const char *value)
{
    return !*value || strcmp(value, "(null)") == 0 || strcmp(value, "N/A") == 0;
}

static void add_pairs(item_array *pairs, const char *line, struct origin origin,
                      struct arena *arena)
{
    const char *word = line;
    for (size_t length = key_length(word); length > 0; length = key_length(word)) {
        const char *start = word + length + 1;
        const char *end = end_of_value(start);
        const char *key = arena_copy(arena, word, length);
        const char *value = arena_copy(arena, start, (size_t)(end - start));
        word = end + strspn(end, " \t");

        struct doc so_far = {.kind = DOC_MAP, .items = pairs->items, .count = pairs->count};
        if (is_empty_value(value) || doc_get(&so_far, key))
            continue;
        struct doc_item pair = {
            .key = key, .origin = origin, .value = doc_text(arena, value, origin)};
        array_push(pairs, pair);
    }
}

// Moves the pairs, if there are any, into a new record.
static void finish_record(item_array *records, item_array *pairs, struct arena *arena)
{
    if (pairs->count == 0)
        return;

    struct origin origin = pairs->items[0].origin;
    const struct doc *map = doc_of_items(arena, DOC_MAP, pairs->items, pairs->count, origin);
    array_push(records, (struct doc_item){.origin = origin, .value = map});
    pairs->count = 0;
}

const struct doc *scontrol_records(const struct text *text, const char *first_key,
                                   struct arena *arena)
{
    item_array records = {0};
    item_array pairs = {0};
    struct origin origin = {.source = text->path};
    bool is_in_record = false;

    for (const char *line = text->bytes; *line; line = strchr(line, '\n') + 1) {
        origin.line++;
        const char *word = line + strspn(line, " \t");
        size_t length = key_length(word);
        if (substring_is(word, length, first_key)) {
            finish_record(&records, &pairs, arena);
            is_in_record = true;
        }
        if (is_in_record)
            add_pairs(&pairs, word, origin, arena);
    }
    finish_record(&records, &pairs, arena);

    origin.line = 1;
    const struct doc *list = doc_of_items(arena, DOC_LIST, records.items, records.count, origin);
    array_free(&records);
    array_free(&pairs);
    return list;
}

const struct doc *node_records(const struct text *text, struct arena *arena, struct error *error)
{
    if (node_json_recognise(text))
        return node_json_records(text, arena, error);
    return scontrol_records(text, "NodeName", arena);
}

// A node that is being rebooted comes back by itself. One that saves power is woken for a job, and
// until then does not respond. A star also means that it does not.
const char *node_state_event(const char *state)
{
    if (strcasestr(state, "REBOOT"))
        return NULL;
    if (starts_with_any_case(state, "DOWN"))
        return "down";
    if (strcasestr(state, "DRAIN") || strcasestr(state, "FAIL") || strcasestr(state, "INVALID_REG"))
        return "draining";

    bool is_silent = strcasestr(state, "NOT_RESPONDING") || strchr(state, '*');
    return is_silent && !strcasestr(state, "POWER") ? "draining" : NULL;
}
