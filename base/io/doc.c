#include "base/io/doc.h"

#include <string.h>

#include "base/util/numbers.h"

const struct doc *doc_get(const struct doc *map, const char *key)
{
    for (size_t index = 0; map && map->kind == DOC_MAP && index < map->count; index++)
        if (strcmp(map->items[index].key, key) == 0)
            return map->items[index].value;
    return NULL;
}

bool doc_expect(const struct doc *doc, enum doc_kind kind, const char *name, const char *example,
                struct error *error)
{
    static const char *const KINDS[] = {"a single value", "a list", "a map"};
    if (doc->kind == DOC_TEXT && !*doc->text)
        return fail_at(error, doc->origin, "%s has no value; give one such as %s", name, example);
    if (doc->kind == kind)
        return true;
    if (doc->kind == DOC_TEXT)
        return fail_at(error, doc->origin, "%s must be %s such as %s, not '%.80s'", name,
                       KINDS[kind], example, doc->text);
    return fail_at(error, doc->origin, "%s must be %s such as %s, not %s", name, KINDS[kind],
                   example, KINDS[doc->kind]);
}

bool doc_check_keys(const struct doc *map, struct names keys, const char *kind, struct error *error)
{
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++) {
        if (names_find(keys, item->key) != NO_INDEX)
            continue;
        if (strchr(item->key, ':'))
            return fail_at(error, item->origin, "'%.80s' needs a space after its colon", item->key);
        names_choose(keys, item->key, kind, error);
        return failed_at(error, item->origin);
    }
    return true;
}

uint32_t doc_choose(const struct doc *doc, struct names names, const char *kind,
                    struct error *error)
{
    if (!doc_expect(doc, DOC_TEXT, kind, names_at(names, 0), error))
        return NO_INDEX;
    uint32_t index = names_choose(names, doc->text, kind, error);
    if (index == NO_INDEX)
        error_place(error, doc->origin);
    return index;
}

const char *doc_path(const struct doc *text, struct arena *arena)
{
    const char *home = getenv("HOME");
    if (strncmp(text->text, "~/", 2) == 0 && home)
        return arena_format(arena, "%s%s", home, text->text + 1);
    const char *source = text->origin.source;
    const char *slash = text->origin.line ? strrchr(source, '/') : NULL;
    if (!slash || text->text[0] == '/')
        return text->text;
    return arena_format(arena, "%.*s/%s", (int)(slash - source), source, text->text);
}

uint64_t doc_digest(const struct doc *doc)
{
    uint64_t digest = mix64_text(doc->kind, doc->kind == DOC_TEXT ? doc->text : "");
    for (size_t index = 0; index < doc->count; index++) {
        const struct doc_item *item = &doc->items[index];
        digest = mix64(mix64_text(digest, item->key ? item->key : "") + doc_digest(item->value));
    }
    return digest;
}

const struct doc *doc_text(struct arena *arena, const char *text, struct origin origin)
{
    struct doc doc = {.kind = DOC_TEXT, .origin = origin, .text = text};
    return arena_copy(arena, &doc, sizeof doc);
}

const struct doc *doc_with(struct arena *arena, const struct doc *map, const char *key,
                           const struct doc *value)
{
    if (!map && !value)
        return NULL;
    size_t count = map ? map->count : 0;
    struct doc_item *items = arena_zeroed(arena, count + 1, sizeof *items);
    struct doc copy = {
        .kind = DOC_MAP, .origin = map ? map->origin : value->origin, .items = items};
    bool found = false;
    for (size_t index = 0; index < count; index++) {
        struct doc_item item = map->items[index];
        if (strcmp(item.key, key) == 0) {
            item.value = value;
            found = true;
        }
        if (item.value)
            items[copy.count++] = item;
    }
    if (!found && value)
        items[copy.count++] = (struct doc_item){key, value->origin, value};
    return arena_copy(arena, &copy, sizeof copy);
}
