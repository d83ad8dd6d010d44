#include "base/io/doc.h"

#include <string.h>

#include "base/util/numbers.h"
#include "base/util/strings.h"

const struct doc *doc_get(const struct doc *map, const char *key)
{
    if (!map || map->kind != DOC_MAP)
        return NULL;

    for (size_t index = 0; index < map->count; index++)
        if (strcmp(map->items[index].key, key) == 0)
            return map->items[index].value;
    return NULL;
}

size_t doc_count(const struct doc *doc, enum doc_kind kind)
{
    if (!doc || doc->kind != kind)
        return 0;
    return doc->count;
}

// One step of a path, which has `length` bytes.
static const struct doc *doc_step(const struct doc *doc, const char *step, size_t length)
{
    if (length == 1 && *step == '0' && doc_count(doc, DOC_LIST) > 0)
        return doc->items[0].value;

    for (size_t index = 0; index < doc_count(doc, DOC_MAP); index++) {
        const char *key = doc->items[index].key;
        if (strncmp(key, step, length) == 0 && key[length] == '\0')
            return doc->items[index].value;
    }
    return NULL;
}

const struct doc *doc_at(const struct doc *doc, const char *path)
{
    while (doc && *path) {
        size_t length = strcspn(path, ".");
        doc = doc_step(doc, path, length);

        path += length;
        if (*path == '.')
            path++;
    }
    return doc;
}

const char *doc_text_at(const struct doc *doc, const char *path)
{
    const struct doc *found = doc_at(doc, path);
    if (!found || found->kind != DOC_TEXT)
        return "";
    return found->text;
}

bool doc_expect(const struct doc *doc, enum doc_kind kind, const char *name, const char *example,
                struct error *error)
{
    static const char *const KIND_NAMES[] = {
        [DOC_TEXT] = "a single value", [DOC_LIST] = "a list", [DOC_MAP] = "a map"};

    if (doc->kind == DOC_TEXT && !*doc->text)
        return fail_at(error, doc->origin, "%s has no value; give one such as %s", name, example);
    if (doc->kind == kind)
        return true;

    if (doc->kind == DOC_TEXT)
        return fail_at(error, doc->origin, "%s must be %s such as %s, not '%.80s'", name,
                       KIND_NAMES[kind], example, doc->text);
    return fail_at(error, doc->origin, "%s must be %s such as %s, not %s", name, KIND_NAMES[kind],
                   example, KIND_NAMES[doc->kind]);
}

bool doc_check_keys(const struct doc *map, struct names keys, const char *kind, struct error *error)
{
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (names_choose(keys, item->key, kind, error) != NO_INDEX)
            continue;

        // YAML reads {cpus:4} as the key "cpus:4" without a value.
        if (strchr(item->key, ':'))
            return fail_at(error, item->origin, "'%.80s' needs a space after its colon", item->key);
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
        error_add_origin(error, doc->origin);
    return index;
}

const char *doc_path(const struct doc *text, struct arena *arena)
{
    const char *path = text->text;
    const char *home = getenv("HOME");
    if (home && starts_with(path, "~/"))
        return arena_format(arena, "%s%s", home, path + 1);

    bool is_from_file = text->origin.line > 0;
    if (!is_from_file || path[0] == '/')
        return path;

    const char *file = text->origin.source;
    const char *last_slash = strrchr(file, '/');
    if (!last_slash)
        return path;
    return arena_format(arena, "%.*s/%s", (int)(last_slash - file), file, path);
}

uint64_t doc_digest(const struct doc *doc)
{
    const char *text = doc->kind == DOC_TEXT ? doc->text : "";
    uint64_t digest = mix64_text(doc->kind, text);

    for (size_t index = 0; index < doc->count; index++) {
        const struct doc_item *item = &doc->items[index];
        const char *key = item->key ? item->key : "";
        digest = mix64_text(digest, key);
        digest = mix64(digest + doc_digest(item->value));
    }
    return digest;
}

bool doc_is_none(const struct doc *value)
{
    return value && value->kind == DOC_TEXT && strcmp(value->text, "none") == 0;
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
    struct doc original = {0};
    if (map)
        original = *map;
    else
        original.origin = value->origin;

    // A key that is there already keeps its place.
    struct doc_item *items = arena_zeroed(arena, original.count + 1, sizeof *items);
    size_t count = 0;
    bool has_key = false;
    for (size_t index = 0; index < original.count; index++) {
        struct doc_item item = original.items[index];
        if (strcmp(item.key, key) == 0) {
            item.value = value;
            has_key = true;
        }
        if (item.value) {
            items[count] = item;
            count++;
        }
    }

    if (!has_key && value) {
        items[count] = (struct doc_item){.key = key, .origin = value->origin, .value = value};
        count++;
    }

    struct doc copy = {.kind = DOC_MAP, .origin = original.origin, .items = items, .count = count};
    return arena_copy(arena, &copy, sizeof copy);
}

const struct doc *doc_of_items(struct arena *arena, enum doc_kind kind,
                               const struct doc_item *items, size_t count, struct origin origin)
{
    struct doc doc = {.kind = kind, .origin = origin, .count = count};
    if (count > 0)
        doc.items = arena_copy(arena, items, count * sizeof *items);
    return arena_copy(arena, &doc, sizeof doc);
}

const struct doc *doc_merge(struct arena *arena, const struct doc *base, const struct doc *over)
{
    if (!over)
        return base;
    if (!base || base->kind != DOC_MAP || over->kind != DOC_MAP)
        return over;

    struct doc_item *items = arena_zeroed(arena, base->count + over->count, sizeof *items);
    size_t count = 0;
    for (; count < base->count; count++) {
        items[count] = base->items[count];
        items[count].value = doc_merge(arena, items[count].value, doc_get(over, items[count].key));
    }
    for (size_t index = 0; index < over->count; index++) {
        if (doc_get(base, over->items[index].key))
            continue;
        items[count] = over->items[index];
        count++;
    }

    struct doc merged = {.kind = DOC_MAP, .origin = over->origin, .items = items, .count = count};
    return arena_copy(arena, &merged, sizeof merged);
}

const struct doc *doc_copy(struct arena *arena, const struct doc *doc)
{
    if (doc->kind == DOC_TEXT)
        return doc_text(arena, arena_text(arena, doc->text), doc->origin);

    struct doc_item *items = arena_copy(arena, doc->items, doc->count * sizeof *items);
    for (size_t index = 0; index < doc->count; index++) {
        if (items[index].key)
            items[index].key = arena_text(arena, items[index].key);
        items[index].value = doc_copy(arena, items[index].value);
    }

    struct doc copy = {
        .kind = doc->kind, .origin = doc->origin, .items = items, .count = doc->count};
    return arena_copy(arena, &copy, sizeof copy);
}
