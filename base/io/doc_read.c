#include "base/io/doc_read.h"

#include <yaml.h>

#include "base/util/intern.h"
#include "base/util/memory.h"

enum { DEPTH_MAX = 32, ALIASED_PARTS_MAX = 2000000 };

struct anchor {
    const struct doc *doc;
    size_t parts;
    bool defined;
};

struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    const char *text;
    struct origin start;
    struct arena *arena;
    struct error *error;
    size_t parts, aliased_parts; // read so far, with aliases written out

    ARRAY(struct doc_item) stack; // the items of the lists and maps being read
    struct intern keys;
    ARRAY(size_t) key_maps; // by key: the last map that had it
    size_t maps;
    struct intern anchor_names;
    ARRAY(struct anchor) anchors;
};

bool doc_is_null_word(const char *text)
{
    static const char *const WORDS[] = {"~", "null", "Null", "NULL"};
    return names_find(NAMES(WORDS), text) != NO_INDEX;
}

static struct origin origin_of(const struct reader *reader, size_t lines_down)
{
    struct origin origin = reader->start;
    origin.line += origin.line ? lines_down : 0;
    return origin;
}

static struct origin here(const struct reader *reader)
{
    return origin_of(reader, reader->event.start_mark.line);
}

static size_t lines_before(const char *text, size_t offset)
{
    size_t lines = 0;
    for (size_t index = 0; index < offset && text[index]; index++)
        lines += text[index] == '\n';
    return lines;
}

static const char *remedy(const yaml_parser_t *parser, const char *text)
{
    const char *context = parser->context ? parser->context : "";
    for (size_t line = 0; line < parser->problem_mark.line && strchr(text, '\n'); line++)
        text = strchr(text, '\n') + 1;
    if (memchr(text, '\t', strspn(text, " \t")))
        return "indent with spaces, not tabs";
    if (strstr(context, "flow"))
        return "close every [ and {, and put commas between the items";
    if (strstr(context, "quoted"))
        return "close the quotes, and use single ones around a backslash";
    if (strstr(context, "tag") || strstr(context, "token") || strstr(context, "alias"))
        return "put quotes around a value that starts with ! * & % @ or `";
    return "line up keys of the same level, and put a space after each colon";
}

static bool syntax_error(struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    memory_checked((void *)parser->problem);
    if (parser->error == YAML_READER_ERROR)
        return fail_at(reader->error,
                       origin_of(reader, lines_before(reader->text, parser->problem_offset)),
                       "not valid YAML: %s; retype the line", parser->problem);
    // What is left open is noticed lines later, but must be mended where it starts.
    bool left_open = parser->context && !strstr(parser->context, "block");
    size_t line = left_open ? parser->context_mark.line : parser->problem_mark.line;
    return fail_at(reader->error, origin_of(reader, line), "not valid YAML: %s; %s",
                   parser->problem, remedy(parser, reader->text));
}

static bool advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) || syntax_error(reader);
}

static uint32_t anchor_index(struct reader *reader, const yaml_char_t *name)
{
    uint32_t index = intern_name(&reader->anchor_names, (const char *)name);
    if (index == reader->anchors.count)
        array_push(&reader->anchors, (struct anchor){0});
    return index;
}

static bool read_alias(struct reader *reader, const struct doc **doc)
{
    const yaml_char_t *name = reader->event.data.alias.anchor;
    uint32_t index = anchor_index(reader, name);
    struct anchor anchor = reader->anchors.items[index];
    if (!anchor.defined)
        return fail_at(reader->error, here(reader),
                       "*%.80s refers to nothing; define &%.80s above it, or quote the value", name,
                       name);
    reader->parts += anchor.parts;
    reader->aliased_parts += anchor.parts;
    *doc = anchor.doc;
    return reader->aliased_parts <= ALIASED_PARTS_MAX ||
           fail_at(reader->error, here(reader),
                   "the aliases stand for more than two million values; use fewer");
}

static bool read_scalar(struct reader *reader, const struct doc **doc)
{
    const char *text = (const char *)reader->event.data.scalar.value;
    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (strlen(text) != reader->event.data.scalar.length)
        return fail_at(reader->error, here(reader), "a value holds a zero byte; remove it");
    // To YAML the label selector !a is a tag on an empty value.
    if (tag && tag[0] == '!' && *text)
        return fail_at(reader->error, here(reader), "put quotes around a value that starts with !");
    if (tag && tag[0] == '!')
        text = tag;
    bool is_null = reader->event.data.scalar.plain_implicit && doc_is_null_word(text);
    *doc = is_null ? NULL : doc_text(reader->arena, arena_text(reader->arena, text), here(reader));
    return true;
}

// Marks the key as present in the map being closed, and says whether that is news.
static bool claim_key(struct reader *reader, const char *key)
{
    uint32_t index = intern_name(&reader->keys, key);
    if (index == reader->key_maps.count)
        array_push(&reader->key_maps, 0);
    bool is_new = reader->key_maps.items[index] != reader->maps;
    reader->key_maps.items[index] = reader->maps;
    return is_new;
}

// `<<: *other` brings in the keys that the map lacks.
static bool merge(struct reader *reader, const struct doc *source, bool may_be_list)
{
    bool is_list = may_be_list && source->kind == DOC_LIST;
    if (!is_list && !doc_expect(source, DOC_MAP, "<<", "*name", reader->error))
        return false;
    for (size_t index = 0; index < source->count; index++) {
        if (is_list && !merge(reader, source->items[index].value, false))
            return false;
        if (!is_list && claim_key(reader, source->items[index].key))
            array_push(&reader->stack, source->items[index]);
    }
    return true;
}

static bool close_map(struct reader *reader, size_t first)
{
    reader->maps++;
    const struct doc *merged = NULL;
    size_t kept = first;
    for (size_t index = first; index < reader->stack.count; index++) {
        struct doc_item item = reader->stack.items[index];
        if (!claim_key(reader, item.key))
            return fail_at(reader->error, item.origin, "'%.80s' is given twice; keep one",
                           item.key);
        if (strcmp(item.key, "<<") == 0)
            merged = item.value;
        else if (item.value)
            reader->stack.items[kept++] = item;
    }
    reader->stack.count = kept;
    return !merged || merge(reader, merged, true);
}

static bool read_value(struct reader *reader, size_t depth, const struct doc **doc);

static bool read_item(struct reader *reader, enum doc_kind kind, size_t depth)
{
    struct doc_item item = {.origin = here(reader)};
    if (kind == DOC_MAP) {
        const struct doc *key = NULL;
        if (!read_value(reader, depth, &key) || !advance(reader))
            return false;
        if (!key || key->kind != DOC_TEXT || !*key->text)
            return fail_at(reader->error, item.origin,
                           "a key must be a name; put quotes around it");
        item.key = key->text;
    }
    if (!read_value(reader, depth, &item.value))
        return false;
    if (kind == DOC_MAP || item.value)
        array_push(&reader->stack, item);
    return true;
}

static bool read_collection(struct reader *reader, enum doc_kind kind, size_t depth,
                            const struct doc **result)
{
    struct doc doc = {.kind = kind, .origin = here(reader)};
    if (depth > DEPTH_MAX)
        return fail_at(reader->error, doc.origin, "nested more than %d deep; flatten it",
                       DEPTH_MAX);
    yaml_event_type_t end = kind == DOC_MAP ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    size_t first = reader->stack.count;
    for (;;) {
        if (!advance(reader))
            return false;
        if (reader->event.type == end)
            break;
        if (!read_item(reader, kind, depth))
            return false;
    }
    if (kind == DOC_MAP && !close_map(reader, first))
        return false;
    doc.count = reader->stack.count - first;
    doc.items =
        arena_copy(reader->arena, reader->stack.items + first, doc.count * sizeof *doc.items);
    reader->stack.count = first;
    *result = arena_copy(reader->arena, &doc, sizeof doc);
    return true;
}

// Starts at the value's first event and stops at its last.
static bool read_value(struct reader *reader, size_t depth, const struct doc **doc)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(reader, doc);
    bool is_scalar = event->type == YAML_SCALAR_EVENT;
    bool is_map = event->type == YAML_MAPPING_START_EVENT;
    const yaml_char_t *name = is_scalar ? event->data.scalar.anchor
                              : is_map  ? event->data.mapping_start.anchor
                                        : event->data.sequence_start.anchor;
    uint32_t anchor = name ? anchor_index(reader, name) : NO_INDEX;
    size_t parts_before = reader->parts++;
    if (is_scalar ? !read_scalar(reader, doc)
                  : !read_collection(reader, is_map ? DOC_MAP : DOC_LIST, depth + 1, doc))
        return false;
    if (anchor != NO_INDEX)
        reader->anchors.items[anchor] = (struct anchor){*doc, reader->parts - parts_before, true};
    return true;
}

static bool read_stream(struct reader *reader, const struct doc **root)
{
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const struct doc *doc = NULL;
        if (!advance(reader) || !read_value(reader, 0, &doc))
            return false;
        if (!doc || (doc->kind == DOC_TEXT && !*doc->text))
            continue;
        if (*root)
            return fail_at(reader->error, doc->origin,
                           "a second YAML document starts here; keep one to a file");
        *root = doc;
    }
    return false;
}

bool doc_read(const char *text, struct origin start, struct arena *arena, const struct doc **root,
              struct error *error)
{
    struct reader reader = {.text = text, .start = start, .arena = arena, .error = error};
    memory_checked(yaml_parser_initialize(&reader.parser) ? &reader : NULL);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text, strlen(text));
    array_reserve(&reader.stack, 64);
    *root = NULL;
    bool read = read_stream(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    array_free(&reader.stack);
    array_free(&reader.key_maps);
    array_free(&reader.anchors);
    intern_free(&reader.keys);
    intern_free(&reader.anchor_names);
    return read;
}
