// A recursive descent over libyaml's events. Each read_* function starts at the first event of what
// it reads, and stops at the last. libyaml's own tree builder is not used, because it neither
// merges maps, nor finds repeated keys, nor bounds what aliases expand to.
#include "base/io/doc_read.h"

#include "base/io/doc_visit.h"
#include "base/io/yaml_errors.h"
#include "base/util/intern.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"

enum {
    MAX_DEPTH = 32,

    // Aliases of aliases make a tiny file stand for billions of nodes, which readers would walk.
    MAX_ALIASED_NODES = 2000000,
    ALIASED_NODES_PER_VISIT = 1000, // are allowed beyond that

    INITIAL_STACK_SIZE = 64,
};

// A value that is named with &name, to be repeated with *name.
struct yaml_anchor {
    bool is_defined;
    const struct doc *value; // NULL for null
    size_t node_count;       // with its own aliases expanded
};

struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event; // the current one
    const char *text;
    struct origin start;
    struct arena *arena;
    struct error *error;

    // The items of all open lists and maps, with those of the innermost on top.
    ARRAY(struct doc_item) stack;

    // These find a repeated key in constant time. Maps are numbered from 1 as they are closed.
    size_t map_number;
    struct intern keys;
    ARRAY(size_t) last_map_with_key; // in the order of `keys`

    struct intern anchor_names;
    ARRAY(struct yaml_anchor) anchors; // in the order of `anchor_names`
    size_t node_count;                 // read so far, with aliases expanded
    size_t aliased_node_count;         // how many of those came from aliases

    // With a visitor, each tree is freed once it has been visited, unless it has an anchor.
    const struct doc_visitor *visitor;
    size_t anchors_defined;
    ARRAY(struct arena) anchored_arenas;
};

static bool read_value(struct yaml_reader *reader, size_t depth, const struct doc **value);

bool doc_is_null_word(const char *text)
{
    static const char *const WORDS[] = {"~", "null", "Null", "NULL"};
    return names_find(NAMES(WORDS), text) != NO_INDEX;
}

static struct origin event_origin(const struct yaml_reader *reader)
{
    return yaml_origin(reader->start, reader->event.start_mark.line);
}

static bool next_event(struct yaml_reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return yaml_fail_syntax(&reader->parser, reader->text, reader->start, reader->error);
    return true;
}

// Returns the place of this name in `anchors`, and adds an undefined anchor if it is new.
static uint32_t anchor_index(struct yaml_reader *reader, const yaml_char_t *name)
{
    uint32_t index = intern_add_text(&reader->anchor_names, (const char *)name);
    if (index == reader->anchors.count)
        array_push(&reader->anchors, (struct yaml_anchor){0});
    return index;
}

static bool read_alias(struct yaml_reader *reader, const struct doc **value)
{
    const yaml_char_t *name = reader->event.data.alias.anchor;
    uint32_t index = anchor_index(reader, name);
    const struct yaml_anchor *anchor = &reader->anchors.items[index];
    if (!anchor->is_defined)
        return fail_at(reader->error, event_origin(reader),
                       "*%.80s refers to nothing; define &%.80s above it, or quote the value", name,
                       name);

    reader->node_count += anchor->node_count;
    reader->aliased_node_count += anchor->node_count;
    if (reader->aliased_node_count > MAX_ALIASED_NODES)
        return fail_at(reader->error, event_origin(reader),
                       "the aliases stand for more than two million values; use fewer");

    *value = anchor->value;
    return true;
}

static bool read_scalar(struct yaml_reader *reader, const struct doc **value)
{
    struct origin origin = event_origin(reader);
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length)
        return fail_at(reader->error, origin, "a value holds a zero byte; remove it");

    // To YAML, the label selector !a is a tag on an empty value.
    const char *tag = (const char *)reader->event.data.scalar.tag;
    if (tag && tag[0] == '!') {
        if (*text)
            return fail_at(reader->error, origin, "put quotes around a value that starts with !");
        text = tag;
    }

    bool is_unquoted = reader->event.data.scalar.plain_implicit;
    if (is_unquoted && doc_is_null_word(text))
        *value = NULL;
    else
        *value = doc_text(reader->arena, arena_text(reader->arena, text), origin);
    return true;
}

// Notes that the map being closed has this key. Returns false if it had it already.
static bool add_key(struct yaml_reader *reader, const char *key)
{
    uint32_t index = intern_add_text(&reader->keys, key);
    if (index == reader->last_map_with_key.count)
        array_push(&reader->last_map_with_key, 0);

    size_t *last_map = &reader->last_map_with_key.items[index];
    if (*last_map == reader->map_number)
        return false;
    *last_map = reader->map_number;
    return true;
}

// Gives the map being closed those items of `source` whose keys it lacks.
static bool merge_map(struct yaml_reader *reader, const struct doc *source)
{
    if (!doc_expect(source, DOC_MAP, "<<", "*name", reader->error))
        return false;

    for (size_t index = 0; index < source->count; index++) {
        bool is_new = add_key(reader, source->items[index].key);
        if (is_new)
            array_push(&reader->stack, source->items[index]);
    }
    return true;
}

// Applies `<<: *other`, or `<<: [*first, *second]`, in which the earlier map wins.
static bool merge(struct yaml_reader *reader, const struct doc *source)
{
    if (source->kind != DOC_LIST)
        return merge_map(reader, source);

    for (size_t index = 0; index < source->count; index++)
        if (!merge_map(reader, source->items[index].value))
            return false;
    return true;
}

// Finishes the map whose items are on the stack from `first` on: refuses repeated keys, drops null
// values, and merges. A key with a null value still counts as given, so it is not merged in.
static bool close_map(struct yaml_reader *reader, struct doc *map, size_t first)
{
    reader->map_number++;
    const struct doc *merge_source = NULL;
    size_t kept_end = first;

    for (size_t index = first; index < reader->stack.count; index++) {
        struct doc_item item = reader->stack.items[index];
        if (!add_key(reader, item.key))
            return fail_at(reader->error, item.origin, "'%.80s' is given twice; keep one",
                           item.key);

        if (strcmp(item.key, "<<") == 0) {
            merge_source = item.value;
        } else if (item.value) {
            reader->stack.items[kept_end] = item;
            kept_end++;
        } else if (!map->null_item) {
            map->null_item = arena_copy(reader->arena, &item, sizeof item);
        }
    }
    reader->stack.count = kept_end;

    if (merge_source)
        return merge(reader, merge_source);
    return true;
}

static bool read_list_item(struct yaml_reader *reader, size_t depth)
{
    struct doc_item item = {.origin = event_origin(reader)};
    if (!read_value(reader, depth, &item.value))
        return false;

    if (item.value)
        array_push(&reader->stack, item);
    return true;
}

static bool is_empty(const struct doc *doc)
{
    return !doc || (doc->kind == DOC_TEXT && !*doc->text);
}

// Reads a document or an item of its list, and hands it to the visitor.
static bool visit_value(struct yaml_reader *reader, size_t depth)
{
    struct arena *outer_arena = reader->arena;
    struct arena arena = {0};
    size_t anchors_before = reader->anchors_defined;
    const struct doc *value = NULL;

    reader->arena = &arena;
    bool ok = read_value(reader, depth, &value);
    reader->arena = outer_arena;

    if (ok && !is_empty(value))
        ok = reader->visitor->visit(reader->visitor->context, value, reader->error);

    if (reader->anchors_defined > anchors_before)
        array_push(&reader->anchored_arenas, arena);
    else
        arena_free(&arena);
    reader->aliased_node_count -=
        (size_t)min_i64((int64_t)reader->aliased_node_count, ALIASED_NODES_PER_VISIT);
    return ok;
}

// `key` is that of the list, and is NULL for a document.
static bool is_visited_list(const struct yaml_reader *reader, const char *key, size_t depth)
{
    if (!reader->visitor || reader->event.type != YAML_SEQUENCE_START_EVENT)
        return false;
    return !key || (depth == 1 && strcmp(key, reader->visitor->list_key) == 0);
}

static bool visit_items(struct yaml_reader *reader, size_t depth)
{
    while (next_event(reader)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!visit_value(reader, depth + 1))
            return false;
    }
    return false;
}

static bool is_unwanted(const struct yaml_reader *reader, const struct doc_item *item)
{
    return reader->visitor && item->value && item->value->kind != DOC_TEXT &&
           names_find(reader->visitor->unwanted, item->key) != NO_INDEX;
}

static bool read_map_item(struct yaml_reader *reader, size_t depth)
{
    struct doc_item item = {.origin = event_origin(reader)};
    const struct doc *key = NULL;
    if (!read_value(reader, depth, &key))
        return false;
    if (!next_event(reader))
        return false;
    if (!key || key->kind != DOC_TEXT || !*key->text)
        return fail_at(reader->error, item.origin, "a key must be a name; put quotes around it");
    item.key = key->text;

    if (is_visited_list(reader, item.key, depth)) {
        item.value = doc_of_items(reader->arena, DOC_LIST, NULL, 0, item.origin);
        if (!visit_items(reader, depth))
            return false;
    } else if (!read_value(reader, depth, &item.value)) {
        return false;
    }

    if (!is_unwanted(reader, &item))
        array_push(&reader->stack, item);
    return true;
}

// Pushes the items of a list or a map on the stack.
static bool read_items(struct yaml_reader *reader, enum doc_kind kind, size_t depth)
{
    while (next_event(reader)) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT)
            return true;

        if (kind == DOC_MAP && !read_map_item(reader, depth))
            return false;
        if (kind == DOC_LIST && !read_list_item(reader, depth))
            return false;
    }
    return false;
}

static bool read_collection(struct yaml_reader *reader, enum doc_kind kind, size_t depth,
                            const struct doc **value)
{
    struct doc doc = {.kind = kind, .origin = event_origin(reader)};
    if (depth > MAX_DEPTH)
        return fail_at(reader->error, doc.origin, "nested more than %d deep; flatten it",
                       MAX_DEPTH);

    size_t first = reader->stack.count;
    if (!read_items(reader, kind, depth))
        return false;
    if (kind == DOC_MAP && !close_map(reader, &doc, first))
        return false;

    // Move the items from the stack to the arena.
    doc.count = reader->stack.count - first;
    doc.items =
        arena_copy(reader->arena, reader->stack.items + first, doc.count * sizeof *doc.items);
    reader->stack.count = first;

    *value = arena_copy(reader->arena, &doc, sizeof doc);
    return true;
}

// Reads a value that is written out, as opposed to an alias.
static bool read_node(struct yaml_reader *reader, size_t depth, const struct doc **value)
{
    reader->node_count++;
    if (reader->event.type == YAML_SCALAR_EVENT)
        return read_scalar(reader, value);

    enum doc_kind kind = reader->event.type == YAML_MAPPING_START_EVENT ? DOC_MAP : DOC_LIST;
    return read_collection(reader, kind, depth + 1, value);
}

// Returns the name that &name gives the node that starts with this event, or NULL.
static const yaml_char_t *anchor_name(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return event->data.scalar.anchor;
    if (event->type == YAML_MAPPING_START_EVENT)
        return event->data.mapping_start.anchor;
    return event->data.sequence_start.anchor;
}

static bool read_value(struct yaml_reader *reader, size_t depth, const struct doc **value)
{
    if (reader->event.type == YAML_ALIAS_EVENT)
        return read_alias(reader, value);

    const yaml_char_t *name = anchor_name(&reader->event);
    if (!name)
        return read_node(reader, depth, value);

    // The name lasts only until the next event, so it is looked up before the node is read.
    uint32_t anchor = anchor_index(reader, name);
    size_t count_before = reader->node_count;
    if (!read_node(reader, depth, value))
        return false;

    reader->anchors.items[anchor] = (struct yaml_anchor){
        .is_defined = true, .value = *value, .node_count = reader->node_count - count_before};
    reader->anchors_defined++;
    return true;
}

// Reads one document into `root`. An empty one, as after a last "---", is ignored.
static bool read_document(struct yaml_reader *reader, const struct doc **root)
{
    const struct doc *doc = NULL;
    if (!next_event(reader))
        return false;
    if (is_visited_list(reader, NULL, 0))
        return visit_items(reader, 0);
    if (reader->visitor)
        return visit_value(reader, 0);
    if (!read_value(reader, 0, &doc))
        return false;

    if (is_empty(doc))
        return true;
    if (*root)
        return fail_at(reader->error, doc->origin,
                       "a second YAML document starts here; keep one to a file");
    *root = doc;
    return true;
}

static bool read_documents(struct yaml_reader *reader, const struct doc **root)
{
    *root = NULL;
    while (next_event(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (reader->event.type == YAML_DOCUMENT_START_EVENT && !read_document(reader, root))
            return false;
    }
    return false;
}

static bool read_text(struct yaml_reader *reader, size_t size, const struct doc **root)
{
    if (!yaml_parser_initialize(&reader->parser))
        memory_exhausted();
    const unsigned char *bytes = (const unsigned char *)reader->text;
    yaml_parser_set_input_string(&reader->parser, bytes, size);
    array_reserve(&reader->stack, INITIAL_STACK_SIZE);

    bool is_read = read_documents(reader, root);

    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
    array_free(&reader->stack);
    intern_free(&reader->keys);
    array_free(&reader->last_map_with_key);
    intern_free(&reader->anchor_names);
    array_free(&reader->anchors);
    for (size_t index = 0; index < reader->anchored_arenas.count; index++)
        arena_free(&reader->anchored_arenas.items[index]);
    array_free(&reader->anchored_arenas);
    return is_read;
}

bool doc_read(const char *text, struct origin start, struct arena *arena, const struct doc **root,
              struct error *error)
{
    struct yaml_reader reader = {.text = text, .start = start, .arena = arena, .error = error};
    return read_text(&reader, strlen(text), root);
}

bool doc_visit_yaml(const char *text, size_t size, struct origin start,
                    const struct doc_visitor *visitor, struct error *error)
{
    struct yaml_reader reader = {.text = text, .start = start, .visitor = visitor, .error = error};
    const struct doc *no_root;
    return read_text(&reader, size, &no_root);
}
