// Builds trees from yajl's events. Each callback returns whether yajl is to go on.
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/io/doc_visit.h"
#include "base/util/memory.h"

enum { MAX_DEPTH = 64 };

struct open_collection {
    enum doc_kind kind;
    struct doc_item place; // its key and origin
    size_t first;          // of its items on the stack
    bool is_visited;       // its items go to the visitor, and not on the stack
};

struct json_reader {
    yajl_handle parser;
    const char *text;
    const char *counted; // `origin` is that of this byte
    struct origin origin;
    const struct doc_visitor *visitor;
    struct error *error;

    struct arena document_arena;
    struct arena item_arena;
    struct arena *arena; // one of those two

    struct open_collection open[MAX_DEPTH];
    size_t depth;
    ARRAY(struct doc_item) stack; // the items of all open collections, the innermost's on top
    const char *key;              // of the value that comes next
    size_t unwanted_depth;        // how many collections are open within an unwanted one
};

static struct origin current_origin(struct json_reader *reader)
{
    const char *position = reader->text + yajl_get_bytes_consumed(reader->parser);
    while (reader->counted < position) {
        const char *line_end = memchr(reader->counted, '\n', (size_t)(position - reader->counted));

        // A number is known to have ended only at the byte after it.
        if (!line_end || line_end + 1 == position)
            break;
        reader->origin.line++;
        reader->counted = line_end + 1;
    }

    if (reader->counted < position - 1)
        reader->counted = position - 1;
    return reader->origin;
}

static struct doc_item next_place(struct json_reader *reader)
{
    struct doc_item place = {.key = reader->key, .origin = current_origin(reader)};
    reader->key = NULL;
    return place;
}

// Puts a finished value where it belongs.
static bool add_item(struct json_reader *reader, struct doc_item item)
{
    if (reader->depth > 0 && !reader->open[reader->depth - 1].is_visited) {
        array_push(&reader->stack, item);
        return true;
    }

    bool is_spent_list = reader->depth == 0 && item.value->kind == DOC_LIST;
    const struct doc_visitor *visitor = reader->visitor;
    bool ok = is_spent_list || visitor->visit(visitor->context, item.value, reader->error);
    arena_free(reader->arena);
    return ok;
}

static int on_text(void *context, const char *text, size_t length)
{
    struct json_reader *reader = context;
    if (reader->unwanted_depth > 0)
        return true;

    struct doc_item item = next_place(reader);
    item.value = doc_text(reader->arena, arena_copy(reader->arena, text, length), item.origin);
    return add_item(reader, item);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_text(context, (const char *)text, length);
}

static int on_boolean(void *context, int is_true)
{
    const char *word = is_true ? "true" : "false";
    return on_text(context, word, strlen(word));
}

static int on_null(void *context)
{
    struct json_reader *reader = context;
    reader->key = NULL;
    return true;
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    struct json_reader *reader = context;
    if (reader->unwanted_depth == 0)
        reader->key = arena_copy(reader->arena, key, length);
    return true;
}

static bool is_visited_list(const struct json_reader *reader)
{
    if (reader->depth == 0)
        return true;
    return reader->depth == 1 && reader->key && strcmp(reader->key, reader->visitor->list_key) == 0;
}

static int open_collection(struct json_reader *reader, enum doc_kind kind)
{
    if (reader->unwanted_depth > 0 ||
        (reader->key && names_find(reader->visitor->unwanted, reader->key) != NO_INDEX)) {
        reader->unwanted_depth++;
        reader->key = NULL;
        return true;
    }
    if (reader->depth == MAX_DEPTH)
        return fail_at(reader->error, current_origin(reader),
                       "nested more than %d deep; flatten it", MAX_DEPTH);

    bool is_visited = kind == DOC_LIST && is_visited_list(reader);
    reader->open[reader->depth] = (struct open_collection){
        .kind = kind,
        .place = next_place(reader),
        .first = reader->stack.count,
        .is_visited = is_visited,
    };
    reader->depth++;

    if (is_visited)
        reader->arena = &reader->item_arena;
    return true;
}

static int on_map(void *context)
{
    return open_collection(context, DOC_MAP);
}

static int on_list(void *context)
{
    return open_collection(context, DOC_LIST);
}

static int on_end(void *context)
{
    struct json_reader *reader = context;
    if (reader->unwanted_depth > 0) {
        reader->unwanted_depth--;
        return true;
    }

    reader->depth--;
    const struct open_collection *open = &reader->open[reader->depth];
    if (open->is_visited)
        reader->arena = &reader->document_arena;

    struct doc_item item = open->place;
    item.value = doc_of_items(reader->arena, open->kind, reader->stack.items + open->first,
                              reader->stack.count - open->first, item.origin);
    reader->stack.count = open->first;
    return add_item(reader, item);
}

static bool fail_syntax(struct json_reader *reader, struct origin origin)
{
    unsigned char *message = yajl_get_error(reader->parser, false, NULL, 0);
    const char *problem = (const char *)message;
    if (strstr(problem, ": "))
        problem = strstr(problem, ": ") + strlen(": ");

    error_write(reader->error, false, "the JSON is broken: %.*s; is the file whole?",
                (int)strcspn(problem, ".\n"), problem);
    yajl_free_error(reader->parser, message);
    return failed_at(reader->error, origin);
}

static bool parse(struct json_reader *reader, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)reader->text;
    yajl_status status = yajl_parse(reader->parser, bytes, size);
    if (status == yajl_status_client_canceled)
        return false;

    struct origin end = current_origin(reader);
    if (status != yajl_status_ok)
        return fail_syntax(reader, end);
    if (reader->depth > 0 || reader->unwanted_depth > 0)
        return fail_at(reader->error, end, "the JSON ends too soon; is the file whole?");
    return true;
}

bool doc_visit_json_part(const char *text, size_t size, struct origin start,
                         const struct doc_visitor *visitor, struct error *error)
{
    static const yajl_callbacks CALLBACKS = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_text,
        .yajl_string = on_string,
        .yajl_start_map = on_map,
        .yajl_map_key = on_key,
        .yajl_end_map = on_end,
        .yajl_start_array = on_list,
        .yajl_end_array = on_end,
    };

    struct json_reader reader = {
        .text = text, .counted = text, .origin = start, .visitor = visitor, .error = error};
    reader.arena = &reader.document_arena;
    reader.parser = yajl_alloc(&CALLBACKS, NULL, &reader);
    if (!reader.parser)
        memory_exhausted();
    yajl_config(reader.parser, yajl_allow_multiple_values, 1);
    yajl_config(reader.parser, yajl_dont_validate_strings, 1);
    array_reserve(&reader.stack, MAX_DEPTH);

    bool is_read = parse(&reader, size);

    yajl_free(reader.parser);
    array_free(&reader.stack);
    arena_free(&reader.document_arena);
    arena_free(&reader.item_arena);
    return is_read;
}
