#include "workloads/streams/columns.h"

#include <ctype.h>
#include <string.h>

#include "base/util/quantity.h"
#include "base/util/units.h"

static const char *const NAMES_OF_COLUMNS[COLUMN_KINDS] = {
    "id",   "user",  "gpu_model", "partition", "submit", "start", "end",   "runtime",
    "wait", "limit", "memory",    "cpus",      "gpus",   "tasks", "nodes", "priority"};

// As base/io/table.h compares titles.
static const char *plain_title(const char *title, struct arena *arena)
{
    char *plain = arena_text(arena, title + (*title == '#'));
    char *end = plain;
    for (const char *letter = plain; *letter; letter++)
        if (!strchr(" _-", *letter))
            *end++ = (char)tolower((unsigned char)*letter);
    *end = '\0';
    return plain;
}

static bool read_unit(enum column column, const struct doc *doc, int64_t *unit, struct arena *arena,
                      struct error *error)
{
    static const char *const PARTS[] = {"milli", "percent"};
    if (!doc_expect(doc, DOC_TEXT, "unit", "ms", error))
        return false;
    if (column == COLUMN_CPUS || column == COLUMN_GPUS) {
        uint32_t part = doc_choose(doc, NAMES(PARTS), "unit", error);
        *unit = part == 0 ? WHOLE / 1000 : WHOLE / 100;
        return part != NO_INDEX;
    }
    if (column < COLUMN_SUBMIT || column > COLUMN_MEMORY)
        return fail_at(error, doc->origin, "`%s` takes no unit", NAMES_OF_COLUMNS[column]);
    bool is_memory = column == COLUMN_MEMORY;
    return (isalpha((unsigned char)*doc->text) &&
            quantity_parse(is_memory ? QUANTITY_MEMORY : QUANTITY_DURATION,
                           arena_format(arena, "1%s", doc->text), unit, error)) ||
           fail_at(error, doc->origin, "unit: '%.80s' is none of %s", doc->text,
                   is_memory ? "B, KiB, MiB, GiB or TiB" : "us, ms, s, m, h or d");
}

const struct column_map *column_map_read(const struct doc *map, struct arena *arena,
                                         struct error *error)
{
    static const char *const KEYS[] = {"column", "unit"};
    if (!doc_expect(map, DOC_MAP, "columns", "{runtime: {column: took, unit: ms}, gpus: cards}",
                    error) ||
        !doc_check_keys(map, NAMES(NAMES_OF_COLUMNS), "key of `columns`", error))
        return NULL;
    struct column_map *columns = arena_zeroed(arena, 1, sizeof *columns);
    columns->digest = doc_digest(map);
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++) {
        enum column column = names_find(NAMES(NAMES_OF_COLUMNS), item->key);
        const struct doc *title = doc_get(item->value, KEYS[0]);
        const struct doc *unit = doc_get(item->value, KEYS[1]);
        if ((item->value->kind == DOC_MAP &&
             !doc_check_keys(item->value, NAMES(KEYS), "column key", error)) ||
            !doc_expect(title ? title : item->value, DOC_TEXT, item->key,
                        "a column's title, or {column: TITLE, unit: ms}", error) ||
            (unit && !read_unit(column, unit, &columns->units[column], arena, error)))
            return NULL;
        columns->titles[column] = plain_title((title ? title : item->value)->text, arena);
    }
    return columns;
}
