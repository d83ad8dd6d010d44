#include "workloads/requests/bundles.h"

#include <string.h>

#include "base/io/doc_write.h"
#include "workloads/requests/job_fields.h"

const char *const STRATEGY_NAMES[5] = {
    [STRATEGY_NONE] = "",
    [STRATEGY_PACK] = "PACK",
    [STRATEGY_SPREAD] = "SPREAD",
    [STRATEGY_STRICT_PACK] = "STRICT_PACK",
    [STRATEGY_STRICT_SPREAD] = "STRICT_SPREAD",
};

static bool read_amount(const struct doc_item *item, enum quantity quantity, int64_t *amount,
                        struct error *error)
{
    struct value_type type = {.name = item->key, .example = "1", .quantity = quantity};
    union value value;
    if (!value_read(&type, item->value, &value, error))
        return false;
    *amount = value.number;
    return true;
}

// Ray writes memory as a plain number of bytes. A size with a unit is taken too.
static bool read_memory(const struct doc_item *item, int64_t *memory, struct error *error)
{
    double bytes = 0;
    bool is_number =
        item->value->kind == DOC_TEXT && number_parse(item->value->text, &bytes, error);
    if (!is_number || bytes < 0 || bytes > (double)MEMORY_MAX)
        return read_amount(item, QUANTITY_MEMORY, memory, error);

    *memory = (int64_t)bytes;
    return true;
}

// Reads one resource of a bundle into the task, or else into `custom`.
static bool read_resource(const struct doc_item *item, struct request *task,
                          struct resource *custom, struct error *error)
{
    if (strcmp(item->key, "CPU") == 0)
        return read_amount(item, QUANTITY_AMOUNT, &task->cpus, error);
    if (strcmp(item->key, "GPU") == 0)
        return read_amount(item, QUANTITY_GPUS, &task->gpus, error);
    if (strcmp(item->key, "memory") == 0)
        return read_memory(item, &task->memory, error);
    if (strcasecmp(item->key, "cpu") == 0 || strcasecmp(item->key, "gpu") == 0)
        return fail_at(error, item->origin, "in a bundle, Ray writes CPU and GPU in capitals");

    custom->name = item->key;
    return read_amount(item, QUANTITY_AMOUNT, &custom->amount, error);
}

bool bundle_read(const struct doc *map, struct request *task, struct resource *customs,
                 struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "a bundle", "{CPU: 1, GPU: 0.5}", error))
        return false;

    size_t custom_count = 0;
    for (size_t index = 0; index < map->count; index++) {
        struct resource custom = {0};
        if (!read_resource(&map->items[index], task, &custom, error))
            return false;
        if (custom.name && customs) {
            customs[custom_count] = custom;
            custom_count++;
        }
    }
    return true;
}

bool bundles_check(const struct doc *list, struct error *error)
{
    if (!doc_expect(list, DOC_LIST, "bundles", FIELDS[FIELD_BUNDLES].example, error))
        return false;
    if (list->count == 0 || list->count > MAX_BUNDLES)
        return fail_at(error, list->origin, "a placement group has from 1 to 10,000 bundles");

    for (size_t index = 0; index < list->count; index++) {
        struct request unused = {0};
        if (!bundle_read(list->items[index].value, &unused, NULL, error))
            return false;
    }
    return true;
}

bool bundles_read(const struct doc *list, struct arena *arena, const char **yaml,
                  struct error *error)
{
    if (!bundles_check(list, error))
        return false;

    char *text = doc_to_yaml(list, 0, error);
    if (!text)
        return false;
    *yaml = arena_text(arena, text);
    free(text);
    return true;
}
