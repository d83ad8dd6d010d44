#include "workloads/kubernetes/fields.h"

#include <stdlib.h>
#include <string.h>

#include "base/util/date.h"
#include "base/util/numbers.h"
#include "base/util/strings.h"
#include "base/util/units.h"

// A key that is longer or shorter by more letters than this is another word.
enum { MAX_SLIP = 2 };

// NULL if the field is missing or empty.
static const struct doc *value_at(const struct doc *doc, const char *path)
{
    const struct doc *value = doc_at(doc, path);
    return value && value->kind == DOC_TEXT && !*value->text ? NULL : value;
}

bool kube_map_at(const struct doc *doc, const char *path, const struct doc **map,
                 struct error *error)
{
    static const struct doc EMPTY = {.kind = DOC_MAP};
    const struct doc *value = value_at(doc, path);
    *map = value ? value : &EMPTY;
    return doc_expect(*map, DOC_MAP, path, "{key: value}", error);
}

bool kube_map_of_texts_at(const struct doc *doc, const char *path, const struct doc **map,
                          struct error *error)
{
    if (!kube_map_at(doc, path, map, error))
        return false;

    for (size_t index = 0; index < (*map)->count; index++) {
        const struct doc_item *item = &(*map)->items[index];
        if (item->value->kind != DOC_TEXT)
            return fail_at(error, item->origin, "%.80s must have a single value; check the indents",
                           item->key);
    }
    return true;
}

bool kube_list_of_maps_at(const struct doc *doc, const char *path, const struct doc **list,
                          struct error *error)
{
    static const struct doc EMPTY = {.kind = DOC_LIST};
    const struct doc *value = value_at(doc, path);
    *list = value ? value : &EMPTY;
    if (!doc_expect(*list, DOC_LIST, path, "[{key: value}]", error))
        return false;

    for (size_t index = 0; index < (*list)->count; index++) {
        const struct doc_item *item = &(*list)->items[index];
        if (item->value->kind != DOC_MAP)
            return fail_at(error, item->origin,
                           "each item of %s must be a map such as {key: value}", path);
    }
    return true;
}

static bool read_number(const struct doc *doc, const char *path, int64_t min, int64_t max,
                        int64_t *number, struct error *error)
{
    const struct doc *value = value_at(doc, path);
    if (!value)
        return true;
    if (!doc_expect(value, DOC_TEXT, path, "4", error))
        return false;

    char *end;
    *number = strtoll(value->text, &end, 10);
    if (*end || *number < min || *number > max)
        return fail_at(error, value->origin,
                       "%s: '%.80s' is not a whole number within range; write one like 4", path,
                       value->text);
    return true;
}

bool kube_count_at(const struct doc *doc, const char *path, int64_t *count, struct error *error)
{
    return read_number(doc, path, 0, INT32_MAX, count, error);
}

bool kube_signed_at(const struct doc *doc, const char *path, int64_t *number, struct error *error)
{
    return read_number(doc, path, INT32_MIN, INT32_MAX, number, error);
}

bool kube_seconds_at(const struct doc *doc, const char *path, int64_t *duration,
                     struct error *error)
{
    int64_t seconds = 0;
    if (!read_number(doc, path, 0, INT64_MAX, &seconds, error))
        return false;

    if (seconds > 0)
        *duration = min_i64(seconds, DURATION_MAX / SECOND) * SECOND;
    return true;
}

bool kube_date_at(const struct doc *doc, const char *path, int64_t *date, struct error *error)
{
    static const char EXAMPLE[] = "2026-03-01T10:00:00Z";
    const struct doc *value = value_at(doc, path);
    if (!value)
        return true;
    if (!doc_expect(value, DOC_TEXT, path, EXAMPLE, error))
        return false;

    // A container that never started shows the time 0, of Unix or of Go.
    if (starts_with(value->text, "1970-") || starts_with(value->text, "0001-"))
        return true;
    if (date_parse(value->text, DATE_ORDER_UNKNOWN, date) != DATE_READ)
        return fail_at(error, value->origin, "%s: '%.80s' is no date; write one like %s", path,
                       value->text, EXAMPLE);
    return true;
}

bool kube_text_is(const struct doc *doc, const char *path, const char *text)
{
    return strcmp(doc_text_at(doc, path), text) == 0;
}

bool kube_is_true(const struct doc *doc, const char *path)
{
    const char *text = doc_text_at(doc, path);
    return strcasecmp(text, "true") == 0 || strcasecmp(text, "yes") == 0;
}

bool kube_has(const struct doc *doc, const char *path)
{
    const struct doc *value = value_at(doc, path);
    return value && (value->kind == DOC_TEXT || value->count > 0);
}

const char *kube_label(const struct doc *object, const char *key)
{
    return doc_text_at(doc_get(doc_at(object, "metadata.labels"), key), "");
}

const struct doc *kube_condition(const struct doc *object, const char *type)
{
    const struct doc *conditions = doc_at(object, "status.conditions");
    for (size_t index = 0; index < doc_count(conditions, DOC_LIST); index++)
        if (kube_text_is(conditions->items[index].value, "type", type))
            return conditions->items[index].value;
    return NULL;
}

bool kube_is_label_text(const char *text)
{
    static const char ALLOWED[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";
    return text[strspn(text, ALLOWED)] == '\0';
}

bool kube_check_spelling(const struct doc *map, struct names keys, struct error *error)
{
    for (size_t index = 0; index < doc_count(map, DOC_MAP); index++) {
        const struct doc_item *item = &map->items[index];
        if (names_find(keys, item->key) != NO_INDEX)
            continue;

        const char *meant = names_nearest(keys, item->key);
        if (meant && llabs((int64_t)strlen(meant) - (int64_t)strlen(item->key)) <= MAX_SLIP)
            return fail_at(error, item->origin, "unknown field '%.80s'; did you mean '%s'?",
                           item->key, meant);
    }
    return true;
}
