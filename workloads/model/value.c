#include "workloads/model/value.h"

#include <string.h>

#include "base/util/memory.h"

#include "base/util/decimal.h"

#define MAX_PLAIN_NUMBER 1e15

// NULL if the text is none of the type's keywords.
static const struct keyword *find_keyword(const struct value_type *type, const char *text)
{
    if (!type->keywords || is_digit(*text))
        return NULL;

    for (const struct keyword *keyword = type->keywords; keyword->word; keyword++)
        if (strcasecmp(text, keyword->word) == 0)
            return keyword;
    return NULL;
}

// A signed count is a priority. Slurm's and Kubernetes' take 32 bits, beyond any other count.
static bool parse_high_priority(const struct value_type *type, const char *text, int64_t *number)
{
    if (!type->is_signed || type->quantity != QUANTITY_COUNT || !is_digit(*text))
        return false;

    char *end;
    *number = strtoll(text, &end, 10);
    return !*end && *number > COUNT_MAX && *number <= UINT32_MAX;
}

static bool parse_number(const struct value_type *type, const char *text, int64_t *number,
                         struct error *error)
{
    bool is_negative = type->is_signed && *text == '-';
    if (is_negative)
        text++;
    if (!parse_high_priority(type, text, number) &&
        !quantity_parse(type->quantity, text, number, error))
        return false;

    if (is_negative)
        *number = -*number;
    if (type->positive && *number <= 0)
        return fail(error, "must be more than 0, such as %s", type->example);
    return true;
}

bool value_parse(const struct value_type *type, const char *text, union value *value,
                 struct error *error)
{
    if (type->is_text) {
        value->text = text;
        return true;
    }

    const struct keyword *keyword = find_keyword(type, text);
    if (keyword) {
        value->number = keyword->number;
        return true;
    }
    if (parse_number(type, text, &value->number, error))
        return true;

    for (keyword = type->keywords; keyword && keyword->word; keyword++)
        error_append(error, ", or `%s`", keyword->word);
    return false;
}

bool value_read(const struct value_type *type, const struct doc *doc, union value *value,
                struct error *error)
{
    if (!doc_expect(doc, DOC_TEXT, type->name, type->example, error))
        return false;
    if (!value_parse(type, doc->text, value, error))
        return failed_in(error, doc->origin, type->name);
    return true;
}

bool value_read_key(const struct value_type *type, const struct doc *map, int64_t *number,
                    struct error *error)
{
    const struct doc *doc = doc_get(map, type->name);
    if (!doc)
        return true;

    union value value = {0};
    if (!value_read(type, doc, &value, error))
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

    bool is_too_small = *number < 0 || (positive && *number == 0);
    if (is_too_small || *number > MAX_PLAIN_NUMBER)
        return fail_at(error, doc->origin, "%s: %.80s is out of range; it must be %s, up to 1e15",
                       name, doc->text, positive ? "more than 0" : "0 or more");
    return true;
}

struct value_type resource_value_type(const char *name)
{
    return (struct value_type){.name = name, .example = "1", .quantity = QUANTITY_AMOUNT};
}

bool resources_read(const struct doc *map, struct arena *arena, const struct resource **resources,
                    struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "resources", "{licence: 1}", error))
        return false;

    struct resource *list = arena_zeroed(arena, map->count + 1, sizeof *list);
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        struct value_type type = resource_value_type(item->key);
        union value amount;
        if (!value_read(&type, item->value, &amount, error))
            return false;
        list[index] = (struct resource){.name = item->key, .amount = amount.number};
    }

    *resources = map->count > 0 ? list : NULL;
    return true;
}

// Within braces, YAML cuts an unquoted in(a,b) short at its comma.
static bool is_unclosed_selector(const char *value)
{
    if (*value == '!')
        value++;
    return strncmp(value, "in(", strlen("in(")) == 0 && value[strlen(value) - 1] != ')';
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
        if (is_unclosed_selector(value))
            return fail_at(error, item->origin,
                           "'%.80s' is not closed; put quotes around all of it: \"in(a,b)\"",
                           value);
        list[index] = (struct label){.name = item->key, .value = value};
    }

    *labels = map->count > 0 ? list : NULL;
    return true;
}

size_t resources_count(const struct resource *resources)
{
    size_t count = 0;
    while (resources && resources[count].name)
        count++;
    return count;
}

struct resource *resources_copy(const struct resource *resources)
{
    if (!resources)
        return NULL;

    size_t count = resources_count(resources);
    size_t size = (count + 1) * sizeof *resources;
    for (size_t index = 0; index < count; index++)
        size += strlen(resources[index].name) + 1;

    struct resource *copy = memory_zeroed(1, size);
    char *name = (char *)&copy[count + 1];
    for (size_t index = 0; index < count; index++) {
        copy[index] = (struct resource){.name = name, .amount = resources[index].amount};
        name = mempcpy(name, resources[index].name, strlen(resources[index].name) + 1);
    }
    return copy;
}

size_t labels_count(const struct label *labels)
{
    size_t count = 0;
    while (labels && labels[count].name)
        count++;
    return count;
}
