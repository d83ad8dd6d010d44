#include "sim/scenario/site/node_json.h"

#include <math.h>

#include "base/io/json.h"
#include "base/io/json_items.h"
#include "base/util/bytes.h"
#include "base/util/sort.h"
#include "sim/scenario/site/site_reader.h"

// Where an item has each of scontrol's keys.
static const struct {
    const char *key;
    const char *of_node;
    const char *of_group;
} MEMBERS[] = {
    {"CPUTot", "cpus", "cpus.minimum"},
    {"Sockets", "sockets", "sockets.minimum"},
    {"CoresPerSocket", "cores", "cores.minimum"},
    {"ThreadsPerCore", "threads", "threads.minimum"},
    {"RealMemory", "real_memory", "memory.minimum"},
    {"MemSpecLimit", "specialized_memory", "resource_spec.memory"},
    {"CoreSpecCount", "specialized_cores", "resource_spec.cores"},
    {"Weight", "weight", "weight.minimum"},
    {"AvailableFeatures", "features", "features.total"},
    {"Gres", "gres", "gres.total"},
    {"Partitions", "partitions", "partition.name"},
};

struct node_reader {
    const struct text *text;
    bool has_groups;
    struct arena *arena;
    struct intern names; // numbered as `records`
    item_array records;
};

static bool has_groups(const struct text *text)
{
    return strstr(text->bytes, "\"sinfo\":") != NULL;
}

bool node_json_recognise(const struct text *text)
{
    const char *bytes = text->bytes;
    if (bytes[strspn(bytes, " \t\n")] != '{')
        return false;
    return has_groups(text) || (strstr(bytes, "\"nodes\":") && strstr(bytes, "\"real_memory\":"));
}

int node_json_detail(const struct text *text)
{
    return has_groups(text) ? 0 : NODE_JSON_MAX_DETAIL;
}

// Appends a word, a number above 0, or each item of a list of those.
static void append_value(byte_array *text, const json_t *value, const char *joint)
{
    for (size_t index = 0; index < json_array_size(value); index++)
        append_value(text, json_array_get(value, index), joint);

    struct phrase number = {0};
    if (json_number_value(value) > 0)
        number = phrase_of("%.0f", fmin(json_number_value(value), UINT32_MAX));
    const char *word = json_is_string(value) ? json_string_value(value) : number.text;
    if (!*word)
        return;

    bytes_put(text, text->count > 0 ? joint : "");
    bytes_put(text, word);
}

// The text is left empty.
static void put_text(const struct node_reader *reader, const struct doc **record, const char *key,
                     byte_array *text, struct origin origin)
{
    if (text->count > 0) {
        const char *copy = arena_text(reader->arena, text->items);
        *record = doc_with(reader->arena, *record, key, doc_text(reader->arena, copy, origin));
    }
    text->count = 0;
}

static const struct doc *record_of(const struct node_reader *reader, const json_t *item,
                                   const char *name, struct origin origin)
{
    const struct doc *record = doc_of_items(reader->arena, DOC_MAP, NULL, 0, origin);
    byte_array text = {0};
    bytes_put(&text, name);
    put_text(reader, &record, "NodeName", &text, origin);

    for (size_t index = 0; index < LENGTH(MEMBERS); index++) {
        const char *path = reader->has_groups ? MEMBERS[index].of_group : MEMBERS[index].of_node;
        append_value(&text, json_find(item, path), ",");
        put_text(reader, &record, MEMBERS[index].key, &text, origin);
    }

    append_value(&text, json_find(item, reader->has_groups ? "node.state" : "state"), "+");
    append_value(&text, json_find(item, "state_flags"), "+");
    put_text(reader, &record, "State", &text, origin);
    array_free(&text);
    return record;
}

// A node is in one group for each of its partitions.
static void add_partition(const struct node_reader *reader, struct doc_item *known,
                          const char *partition)
{
    const char *earlier = row_text(known->value, "Partitions");
    if (!earlier || !*partition || list_has_word(earlier, partition))
        return;

    const char *list = arena_format(reader->arena, "%s,%s", earlier, partition);
    known->value = doc_with(reader->arena, known->value, "Partitions",
                            doc_text(reader->arena, list, known->origin));
}

static bool add_node(struct node_reader *reader, const json_t *item, const char *name,
                     struct origin origin, struct error *error)
{
    if (!name || !*name)
        return fail_in_export(error, EXPORT_NODES, origin, "a node here has no name");

    uint32_t number = intern_add_text(&reader->names, name);
    if (number < reader->records.count) {
        add_partition(reader, &reader->records.items[number], json_text(item, "partition.name"));
        return true;
    }

    struct doc_item record = {.origin = origin, .value = record_of(reader, item, name, origin)};
    array_push(&reader->records, record);
    return true;
}

static bool visit_item(void *context, const json_t *item, size_t line, struct error *error)
{
    struct node_reader *reader = context;
    struct origin origin = {.source = reader->text->path, .line = line};
    if (!reader->has_groups)
        return add_node(reader, item, json_text(item, "name"), origin, error);

    const json_t *names = json_find(item, "nodes.nodes");
    for (size_t index = 0; index < json_array_size(names); index++)
        if (!add_node(reader, item, json_string_value(json_array_get(names, index)), origin, error))
            return false;
    return true;
}

// Groups come in no useful order, and Slurm takes nodes in the order of their names.
static int compare_records(const void *first, const void *second)
{
    const struct doc_item *a = first;
    const struct doc_item *b = second;
    return strverscmp(row_text(a->value, "NodeName"), row_text(b->value, "NodeName"));
}

const struct doc *node_json_records(const struct text *text, struct arena *arena,
                                    struct error *error)
{
    struct node_reader reader = {.text = text, .has_groups = has_groups(text), .arena = arena};
    struct json_visitor visitor = {.visit = visit_item, .context = &reader};
    bool ok = json_visit_items(text, reader.has_groups ? "sinfo" : "nodes", visitor, error);

    item_array *records = &reader.records;
    if (reader.has_groups)
        array_sort(records, compare_records);

    struct origin first_line = {.source = text->path, .line = 1};
    const struct doc *list =
        doc_of_items(arena, DOC_LIST, records->items, records->count, first_line);
    array_free(records);
    intern_free(&reader.names);
    return ok ? list : NULL;
}
