#include "base/io/json_items.h"

#include <string.h>

struct scanner {
    const struct text *text;
    const char *next;
    size_t line;
    struct error *error;
};

static void move_on(struct scanner *scanner, size_t length)
{
    const char *end = scanner->next + length;
    for (const char *at = scanner->next; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        scanner->line++;
    scanner->next = end;
}

static char peek(struct scanner *scanner)
{
    move_on(scanner, strspn(scanner->next, " \t\n"));
    return *scanner->next;
}

static bool take(struct scanner *scanner, char mark)
{
    bool is_next = peek(scanner) == mark;
    scanner->next += is_next;
    return is_next;
}

static bool broken(const struct scanner *scanner, size_t line, const char *how)
{
    return fail_at(scanner->error, ((struct origin){scanner->text->path, line}),
                   "the JSON is broken: %s; is the file whole?", how);
}

static bool expect(struct scanner *scanner, char mark)
{
    char how[] = "'?' expected";
    how[1] = mark;
    return take(scanner, mark) || broken(scanner, scanner->line, how);
}

// NULL with an error.
static json_t *take_value(struct scanner *scanner)
{
    peek(scanner);
    size_t left = scanner->text->size - (size_t)(scanner->next - scanner->text->bytes);
    json_error_t flaw;
    json_t *value =
        json_loadb(scanner->next, left,
                   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &flaw);
    if (value)
        move_on(scanner, (size_t)flaw.position);
    else
        broken(scanner, scanner->line + (size_t)(flaw.line > 1 ? flaw.line - 1 : 0), flaw.text);
    return value;
}

static bool visit_list(struct scanner *scanner, struct json_visitor visitor)
{
    visitor.begin_list(visitor.context);
    if (take(scanner, ']'))
        return true;
    do {
        peek(scanner);
        size_t line = scanner->line;
        json_t *item = take_value(scanner);
        bool visited = item && visitor.visit(visitor.context, item, line, scanner->error);
        json_decref(item);
        if (!visited)
            return false;
    } while (take(scanner, ','));
    return expect(scanner, ']');
}

static bool visit_member(struct scanner *scanner, const char *key, struct json_visitor visitor)
{
    json_t *name = take_value(scanner);
    if (!name)
        return false;
    bool is_wanted = json_is_string(name) && strcmp(json_string_value(name), key) == 0;
    json_decref(name);
    if (!expect(scanner, ':'))
        return false;
    if (is_wanted && take(scanner, '['))
        return visit_list(scanner, visitor);
    json_t *other = take_value(scanner);
    bool is_read = other != NULL;
    json_decref(other);
    return is_read;
}

bool json_visit_items(const struct text *text, const char *key, struct json_visitor visitor,
                      struct error *error)
{
    struct scanner scanner = {.text = text, .next = text->bytes, .line = 1, .error = error};
    while (peek(&scanner)) {
        if (!expect(&scanner, '{'))
            return false;
        if (take(&scanner, '}'))
            continue;
        do {
            if (!visit_member(&scanner, key, visitor))
                return false;
        } while (take(&scanner, ','));
        if (!expect(&scanner, '}'))
            return false;
    }
    return true;
}
