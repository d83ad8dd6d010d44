#include "workloads/streams/columns.h"

#include <ctype.h>
#include <string.h>

struct value_type column_type(size_t column)
{
    if (column == COLUMN_START)
        return (struct value_type){.name = "start", .quantity = QUANTITY_DURATION};
    if (column == COLUMN_END)
        return (struct value_type){.name = "end", .quantity = QUANTITY_DURATION};

    // Another program's file does not use Headroom's keywords, and may have 0 for any number.
    struct value_type type = field_type((enum field)column);
    type.keywords = NULL;
    type.positive = false;
    if (column == FIELD_RECORDED_WAIT)
        type.name = "wait";
    return type;
}

// The keys that a map may have.
struct column_keys {
    struct column_key {
        const char *name;
        size_t column;
    } items[COLUMN_KINDS];
    size_t count;
};

static struct column_keys list_keys(void)
{
    struct column_keys keys = {0};
    for (size_t column = 0; column < COLUMN_KINDS; column++) {
        if (column < FIELD_COUNT && !field_has_flag((enum field)column, FIELD_IS_MAPPABLE))
            continue;
        keys.items[keys.count].name = column_type(column).name;
        keys.items[keys.count].column = column;
        keys.count++;
    }
    return keys;
}

// The title as base/io/table.h compares it: in lower case, and without what parts its words.
static const char *plain_title(const char *title, struct arena *arena)
{
    if (*title == '#')
        title++;

    char *plain = arena_zeroed(arena, strlen(title) + 1, 1);
    size_t length = 0;
    for (const char *letter = title; *letter; letter++) {
        if (strchr(" _-", *letter))
            continue;
        plain[length] = (char)tolower((unsigned char)*letter);
        length++;
    }
    return plain;
}

// For CPUs and GPUs.
static bool read_fraction_unit(const struct doc *doc, int64_t *unit, struct error *error)
{
    static const struct {
        const char *name;
        int64_t amount;
    } FRACTIONS[] = {{"milli", .amount = WHOLE / 1000}, {"percent", .amount = WHOLE / 100}};

    uint32_t choice = doc_choose(doc, NAMES(FRACTIONS), "unit", error);
    if (choice == NO_INDEX)
        return false;
    *unit = FRACTIONS[choice].amount;
    return true;
}

// For durations and memory, whose unit is whatever may follow a number. `known` lists examples.
static bool read_suffix_unit(const struct doc *doc, enum quantity quantity, const char *known,
                             int64_t *unit, struct arena *arena, struct error *error)
{
    const char *one_unit = arena_format(arena, "1%s", doc->text);
    if (!isalpha((unsigned char)*doc->text) || !quantity_parse(quantity, one_unit, unit, error))
        return fail_at(error, doc->origin, "unit: '%.80s' is none of %s", doc->text, known);
    return true;
}

static bool read_unit(size_t column, const struct doc *doc, int64_t *unit, struct arena *arena,
                      struct error *error)
{
    if (!doc_expect(doc, DOC_TEXT, "unit", "ms", error))
        return false;

    struct value_type type = column_type(column);
    enum quantity quantity = type.quantity;
    if (!type.is_text) {
        if (quantity == QUANTITY_AMOUNT || quantity == QUANTITY_GPUS)
            return read_fraction_unit(doc, unit, error);
        if (quantity == QUANTITY_MEMORY)
            return read_suffix_unit(doc, quantity, "B, KiB, MiB, GiB or TiB", unit, arena, error);
        if (quantity == QUANTITY_DURATION)
            return read_suffix_unit(doc, quantity, "us, ms, s, m, h or d", unit, arena, error);
    }
    return fail_at(error, doc->origin, "`%s` takes no unit", type.name);
}

// Reads one item of the map: a title, or {column: TITLE, unit: UNIT}.
static bool read_column(struct column_map *columns, size_t column, const struct doc_item *item,
                        struct arena *arena, struct error *error)
{
    static const char *const KEYS[] = {"column", "unit"};
    const struct doc *doc = item->value;
    if (doc->kind == DOC_MAP && !doc_check_keys(doc, NAMES(KEYS), "column key", error))
        return false;

    const struct doc *title = doc_get(doc, "column");
    if (!title)
        title = doc;
    if (!doc_expect(title, DOC_TEXT, item->key, "a column's title, or {column: TITLE, unit: ms}",
                    error))
        return false;
    columns->titles[column] = plain_title(title->text, arena);

    const struct doc *unit = doc_get(doc, "unit");
    if (!unit)
        return true;
    return read_unit(column, unit, &columns->units[column], arena, error);
}

const struct column_map *column_map_read(const struct doc *map, struct arena *arena,
                                         struct error *error)
{
    const char *example = "{runtime: {column: took, unit: ms}, gpus: cards}";
    if (!doc_expect(map, DOC_MAP, "columns", example, error))
        return NULL;
    struct column_keys keys = list_keys();
    struct names names = NAMES_OF(keys.items, keys.count);
    if (!doc_check_keys(map, names, "key of `columns`", error))
        return NULL;

    struct column_map *columns = arena_zeroed(arena, 1, sizeof *columns);
    columns->digest = doc_digest(map);
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        size_t column = keys.items[names_find(names, item->key)].column;
        if (!read_column(columns, column, item, arena, error))
            return NULL;
    }
    return columns;
}
