#include "workloads/model/value.h"

#include <string.h>

#include "base/util/decimal.h"

bool value_parse(const struct value_type *type, const char *text, union value *value,
                 struct error *error)
{
    if (type->is_text) {
        value->text = text;
        return true;
    }
    const struct keyword *keyword = is_digit(*text) ? NULL : type->keywords;
    for (; keyword && keyword->word; keyword++) {
        if (strcasecmp(text, keyword->word) == 0) {
            value->number = keyword->number;
            return true;
        }
    }
    bool is_negative = type->is_signed && *text == '-';
    if (quantity_parse(type->quantity, text + is_negative, &value->number, error)) {
        value->number *= is_negative ? -1 : 1;
        if (value->number > 0 || !type->positive)
            return true;
        error_write(error, false, "must be more than 0, such as %s", type->example);
    }
    for (keyword = type->keywords; keyword && keyword->word; keyword++)
        error_append(error, ", or `%s`", keyword->word);
    return false;
}

bool value_read(const struct value_type *type, const struct doc *doc, union value *value,
                struct error *error)
{
    return doc_expect(doc, DOC_TEXT, type->name, type->example, error) &&
           (value_parse(type, doc->text, value, error) ||
            failed_in(error, doc->origin, type->name));
}

bool value_read_key(const struct value_type *type, const struct doc *map, int64_t *number,
                    struct error *error)
{
    const struct doc *doc = doc_get(map, type->name);
    union value value = {*number};
    if (doc && !value_read(type, doc, &value, error))
        return false;
    *number = value.number;
    return true;
}

bool number_read(const struct doc *doc, const char *name, bool positive, double *number,
                 struct error *error)
{
    if (!doc_expect(doc, DOC_TEXT, name, "2", error))
        return false;
    if (!number_parse(doc->text, number, error))
        return failed_in(error, doc->origin, name);
    if (*number < 0 || *number > 1e15 || (positive && *number == 0))
        return fail_at(error, doc->origin, "%s: %.80s is out of range; it must be %s, up to 1e15",
                       name, doc->text, positive ? "more than 0" : "0 or more");
    return true;
}

bool resources_read(const struct doc *map, struct arena *arena, const struct resource **resources,
                    struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "resources", "{licence: 1}", error))
        return false;
    struct resource *list = arena_zeroed(arena, map->count + 1, sizeof *list);
    for (size_t index = 0; index < map->count; index++) {
        struct value_type type = {map->items[index].key, "1", .quantity = QUANTITY_AMOUNT};
        union value amount;
        if (!value_read(&type, map->items[index].value, &amount, error))
            return false;
        list[index] = (struct resource){type.name, amount.number};
    }
    *resources = map->count ? list : NULL;
    return true;
}

bool labels_read(const struct doc *map, struct arena *arena, const struct label **labels,
                 struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "labels", "{zone: east}", error))
        return false;
    struct label *list = arena_zeroed(arena, map->count + 1, sizeof *list);
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (!doc_expect(item->value, DOC_TEXT, item->key, "east or \"in(east,west)\"", error))
            return false;
        const char *value = item->value->text;
        if (strncmp(value + (*value == '!'), "in(", 3) == 0 && value[strlen(value) - 1] != ')')
            return fail_at(error, item->origin,
                           "'%.80s' is not closed; put quotes around all of it: \"in(a,b)\"",
                           value);
        list[index] = (struct label){item->key, value};
    }
    *labels = map->count ? list : NULL;
    return true;
}
