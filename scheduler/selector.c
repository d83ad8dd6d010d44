// One parser both checks a selector and matches it, so the two cannot disagree.
#include "scheduler/selector.h"

#include <stdlib.h>
#include <string.h>

#include "scheduler/text_span.h"

#define NAME_FIELD "metadata.name"
#define HOSTNAME_LABEL "kubernetes.io/hostname"

enum { MAX_WEIGHT = 100, MAX_DIGITS = 18 };

struct parser {
    const char *cursor;
    struct selectable subject;
    bool has_failed;

    struct names known_keys;      // for selector_check_keys
    struct text_span unknown_key; // the last that is not among them
};

// What the subject has under a key.
struct found_value {
    const char *text; // NULL if it lacks the key
    bool is_unknown;  // the key is a node's name, and no node was given
};

static struct found_value find_value(struct selectable subject, struct text_span key)
{
    for (const struct label *label = subject.labels; label && label->name; label++) {
        if (span_is(key, label->name))
            return (struct found_value){.text = label->value};
    }

    if (span_is(key, NAME_FIELD) || span_is(key, HOSTNAME_LABEL))
        return (struct found_value){.text = subject.node_name, .is_unknown = !subject.node_name};
    return (struct found_value){0};
}

static void expect(struct parser *parser, const char *symbol)
{
    if (!span_skip(&parser->cursor, symbol))
        parser->has_failed = true;
}

static bool parse_integer(struct text_span text, int64_t *number)
{
    char *end;
    *number = strtoll(text.start, &end, 10);
    return text.length > 0 && text.length <= MAX_DIGITS && end == text.start + text.length;
}

// Each of these reads a part of the selector, and returns whether it holds.

static bool read_value(struct parser *parser, const char *value)
{
    struct text_span wanted = span_take_name(&parser->cursor);
    return value && span_is(wanted, value);
}

static bool read_value_list(struct parser *parser, const char *value)
{
    bool is_listed = false;
    expect(parser, "(");
    do {
        if (read_value(parser, value))
            is_listed = true;
    } while (span_skip(&parser->cursor, ","));

    expect(parser, ")");
    return is_listed;
}

// `sign` is 1 if the value must be greater than the bound, and -1 if it must be less.
static bool read_bound(struct parser *parser, const char *value, int sign)
{
    int64_t bound;
    if (!parse_integer(span_take_name(&parser->cursor), &bound))
        parser->has_failed = true;

    int64_t number;
    if (!value || !parse_integer((struct text_span){value, strlen(value)}, &number))
        return false;
    return sign > 0 ? number > bound : number < bound;
}

static bool read_condition(struct parser *parser, const char *value)
{
    const char **cursor = &parser->cursor;
    if (span_skip(cursor, "==") || span_skip(cursor, "="))
        return read_value(parser, value);
    if (span_skip(cursor, "!="))
        return !read_value(parser, value);
    if (span_skip(cursor, "in"))
        return read_value_list(parser, value);
    if (span_skip(cursor, "notin"))
        return !read_value_list(parser, value);
    if (span_skip(cursor, ">"))
        return read_bound(parser, value, 1);
    if (span_skip(cursor, "<"))
        return read_bound(parser, value, -1);
    return value != NULL;
}

static void note_key(struct parser *parser, struct text_span key)
{
    for (size_t index = 0; index < parser->known_keys.count; index++) {
        if (span_is(key, names_at(parser->known_keys, index)))
            return;
    }
    parser->unknown_key = key;
}

static bool read_expression(struct parser *parser)
{
    bool wants_absent = span_skip(&parser->cursor, "!");
    struct text_span key = span_take_name(&parser->cursor);
    if (key.length == 0)
        parser->has_failed = true;
    note_key(parser, key);

    struct found_value value = find_value(parser->subject, key);
    bool holds = wants_absent ? !value.text : read_condition(parser, value.text);
    return holds || value.is_unknown;
}

static bool read_term(struct parser *parser)
{
    bool holds = true;
    do {
        if (!read_expression(parser))
            holds = false;
    } while (!parser->has_failed && span_skip(&parser->cursor, ","));
    return holds;
}

static int64_t read_weight(struct parser *parser)
{
    int64_t weight;
    bool is_number = parse_integer(span_take_name(&parser->cursor), &weight);
    expect(parser, ":");
    if (is_number && weight >= 1 && weight <= MAX_WEIGHT)
        return weight;

    parser->has_failed = true;
    return 0;
}

// The sum of the weights of the terms that hold. Where they have none, each counts as 1.
static int64_t read_terms(struct parser *parser, bool has_weights)
{
    int64_t sum = 0;
    do {
        int64_t weight = has_weights ? read_weight(parser) : 1;
        if (read_term(parser))
            sum += weight;
    } while (!parser->has_failed && span_skip(&parser->cursor, "|"));

    if (!span_is_at_end(parser->cursor))
        parser->has_failed = true;
    return sum;
}

bool selector_check(const char *selector, struct error *error)
{
    struct parser parser = {.cursor = selector};
    read_terms(&parser, false);
    if (!parser.has_failed)
        return true;
    return fail(error,
                "'%.120s' is no selector; write it as in \"model in (a100,h100), !spot | zone=a\"",
                selector);
}

bool preferences_check(const char *preferences, struct error *error)
{
    struct parser parser = {.cursor = preferences};
    read_terms(&parser, true);
    if (!parser.has_failed)
        return true;
    return fail(error,
                "'%.120s' is no list of preferences; give each a weight from 1 to 100, as in "
                "\"80: zone=a | 20: !spot\"",
                preferences);
}

bool selector_check_keys(const char *selector, struct names keys, struct error *error)
{
    struct parser parser = {.cursor = selector, .known_keys = keys};
    read_terms(&parser, false);
    if (parser.unknown_key.length == 0)
        return true;

    int length = (int)min_i64((int64_t)parser.unknown_key.length, 80);
    error_write(error, false, "unknown key '%.*s'; use ", length, parser.unknown_key.start);
    names_list(keys, error);
    return false;
}

bool selector_holds(const char *selector, struct selectable subject)
{
    struct parser parser = {.cursor = selector, .subject = subject};
    return !selector || read_terms(&parser, false) > 0;
}

int64_t preferences_weight(const char *preferences, struct selectable subject)
{
    struct parser parser = {.cursor = preferences, .subject = subject};
    if (!preferences)
        return 0;
    return read_terms(&parser, true);
}

bool selector_names_nodes(const char *selector)
{
    return selector && (strstr(selector, NAME_FIELD) || strstr(selector, HOSTNAME_LABEL));
}
