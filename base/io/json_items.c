// Only the outer object's and the list's punctuation is read here. jansson parses each key and
// value between, and says where it ends.
#include "base/io/json_items.h"

#include <string.h>

#include "base/io/json_members.h"
#include "base/util/format.h"

struct json_scanner {
    const struct text *text;
    const char *next; // the first unread byte
    size_t line;      // on which `next` is
    const char *list_key;
    struct json_visitor visitor;
    struct error *error;
};

static void advance(struct json_scanner *scanner, size_t length)
{
    const char *end = scanner->next + length;
    const char *line_end = memchr(scanner->next, '\n', length);
    while (line_end) {
        scanner->line++;
        line_end = memchr(line_end + 1, '\n', (size_t)(end - line_end - 1));
    }
    scanner->next = end;
}

static void skip_blanks(struct json_scanner *scanner)
{
    advance(scanner, strspn(scanner->next, " \t\n"));
}

// Moves past the mark if it comes next, and returns whether it did.
static bool accept_mark(struct json_scanner *scanner, char mark)
{
    skip_blanks(scanner);
    if (*scanner->next != mark)
        return false;
    scanner->next++;
    return true;
}

static bool fail_syntax(const struct json_scanner *scanner, size_t line, const char *problem)
{
    struct origin origin = {.source = scanner->text->path, .line = line};
    return fail_at(scanner->error, origin, "the JSON is broken: %s; is the file whole?", problem);
}

static bool expect_mark(struct json_scanner *scanner, char mark)
{
    if (accept_mark(scanner, mark))
        return true;
    return fail_syntax(scanner, scanner->line, phrase_of("'%c' expected", mark).text);
}

// Returns the next value, which the caller releases, or NULL with an error.
static json_t *read_value(struct json_scanner *scanner)
{
    skip_blanks(scanner);
    size_t unread_size = scanner->text->size - (size_t)(scanner->next - scanner->text->bytes);
    size_t flags = JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL;

    json_error_t outcome;
    json_t *value = json_loadb(scanner->next, unread_size, flags, &outcome);
    if (!value) {
        // jansson counts lines from the start of the value.
        size_t line = scanner->line;
        if (outcome.line > 1)
            line += (size_t)outcome.line - 1;
        fail_syntax(scanner, line, outcome.text);
        return NULL;
    }

    advance(scanner, (size_t)outcome.position);
    return value;
}

static bool skip_value(struct json_scanner *scanner)
{
    json_t *value = read_value(scanner);
    if (!value)
        return false;
    json_decref(value);
    return true;
}

// As read_value. jansson also gets to say what is wrong with an item that is broken.
static json_t *read_item(struct json_scanner *scanner)
{
    const struct intern *wanted = scanner->visitor.wanted;
    size_t unread_size = scanner->text->size - (size_t)(scanner->next - scanner->text->bytes);
    size_t length;
    json_t *item = wanted ? json_load_members(scanner->next, unread_size, wanted, &length) : NULL;
    if (!item)
        return read_value(scanner);

    advance(scanner, length);
    return item;
}

static bool visit_item(struct json_scanner *scanner)
{
    skip_blanks(scanner);
    size_t line = scanner->line;
    json_t *item = read_item(scanner);
    if (!item)
        return false;

    bool is_accepted = scanner->visitor.visit(scanner->visitor.context, item, line, scanner->error);
    json_decref(item);
    return is_accepted;
}

// Reads the elements of a list or an object whose opening bracket has been read, and its closing
// bracket.
static bool read_elements(struct json_scanner *scanner, bool (*read_element)(struct json_scanner *),
                          char closing_bracket)
{
    if (accept_mark(scanner, closing_bracket))
        return true;

    do {
        if (!read_element(scanner))
            return false;
    } while (accept_mark(scanner, ','));
    return expect_mark(scanner, closing_bracket);
}

static bool read_member(struct json_scanner *scanner)
{
    json_t *key = read_value(scanner);
    if (!key)
        return false;
    bool is_wanted = json_is_string(key) && strcmp(json_string_value(key), scanner->list_key) == 0;
    json_decref(key);

    if (!expect_mark(scanner, ':'))
        return false;
    if (!is_wanted || !accept_mark(scanner, '['))
        return skip_value(scanner);

    if (scanner->visitor.begin_list)
        scanner->visitor.begin_list(scanner->visitor.context);
    return read_elements(scanner, visit_item, ']');
}

bool json_visit_items(const struct text *text, const char *key, struct json_visitor visitor,
                      struct error *error)
{
    struct json_scanner scanner = {
        .text = text,
        .next = text->bytes,
        .line = 1,
        .list_key = key,
        .visitor = visitor,
        .error = error,
    };

    skip_blanks(&scanner);
    while (*scanner.next) {
        if (!expect_mark(&scanner, '{'))
            return false;
        if (!read_elements(&scanner, read_member, '}'))
            return false;
        skip_blanks(&scanner);
    }
    return true;
}
