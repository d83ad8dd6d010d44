#include "sim/scenario/pod_rule_keys.h"

#include <string.h>

#include "base/util/strings.h"
#include "scheduler/selector.h"
#include "sim/scenario/key_values.h"
#include "sim/scenario/scoring_keys.h"
#include "workloads/model/value.h"

#define RESOURCE_PREFIX "resource:"

static bool read_class(struct priority_class *read, const struct doc_item *item,
                       struct error *error)
{
    static const char *const KEYS[] = {"value", "preempts", "default"};
    static const struct value_type VALUE = {"value", .example = "1000", .quantity = QUANTITY_COUNT,
                                            .is_signed = true};
    const struct doc *map = item->value;
    if (!doc_expect(map, DOC_MAP, item->key, "{value: 1000}", error))
        return false;
    if (!doc_check_keys(map, NAMES(KEYS), "key of a priority class", error))
        return false;
    if (!doc_get(map, VALUE.name))
        return fail_at(error, item->origin, "the priority class %.80s needs a `value`", item->key);

    bool preempts = true;
    read->name = item->key;
    bool is_read = value_read_key(&VALUE, map, &read->value, error) &&
                   key_read_flag(map, "preempts", &preempts, error) &&
                   key_read_flag(map, "default", &read->is_default, error);
    read->never_preempts = !preempts;
    return is_read;
}

static bool read_classes(struct pod_rules *rules, const struct doc *map, struct arena *arena,
                         struct error *error)
{
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, "priority_classes", "{high: {value: 1000}}", error))
        return false;

    struct priority_class *classes = arena_zeroed(arena, map->count, sizeof *classes);
    for (size_t index = 0; index < map->count; index++) {
        if (!read_class(&classes[index], &map->items[index], error))
            return false;
    }

    rules->classes = classes;
    rules->class_count = map->count;
    return true;
}

static const struct quota_key {
    const char *name;
    struct tres tres;
    enum quota_measure measure;
} QUOTA_KEYS[] = {
    {"cpus", .tres = {.kind = TRES_CPUS}},
    {"memory", .tres = {.kind = TRES_MEMORY}},
    {"gpus", .tres = {.kind = TRES_GPUS}},
    {"pods", .tres = {TRES_RESOURCE, PODS_RESOURCE}, .measure = QUOTA_PODS},
    {"cpu_limits", .tres = {.kind = TRES_CPUS}, .measure = QUOTA_LIMITS},
    {"memory_limits", .tres = {.kind = TRES_MEMORY}, .measure = QUOTA_LIMITS},
    {RESOURCE_PREFIX "NAME", .tres = {.kind = TRES_RESOURCE}},
    {.name = "scope"},
};

static bool read_bound(struct quota_bound *bound, const struct doc_item *item, struct error *error)
{
    struct quota_key key = {.tres.kind = TRES_RESOURCE};
    if (starts_with(item->key, RESOURCE_PREFIX)) {
        key.tres.name = item->key + strlen(RESOURCE_PREFIX);
    } else {
        uint32_t row = names_choose(NAMES(QUOTA_KEYS), item->key, "key of a resource quota", error);
        if (row == NO_INDEX)
            return failed_at(error, item->origin);
        key = QUOTA_KEYS[row];
    }

    struct value_type type = {item->key, .example = "16", .quantity = QUANTITY_AMOUNT};
    if (key.tres.kind == TRES_MEMORY)
        type = (struct value_type){item->key, .example = "512GiB", .quantity = QUANTITY_MEMORY};

    union value amount;
    if (!value_read(&type, item->value, &amount, error))
        return false;
    bound->limit = (struct limit){.scope = LIMIT_GROUP, .tres = key.tres, .amount = amount.number};
    bound->measure = key.measure;
    return true;
}

static bool read_scope(struct resource_quota *quota, const struct doc *value, struct error *error)
{
    static const char *const KEYS[] = {"priority_class", "best_effort", "deadline"};
    if (!doc_expect(value, DOC_TEXT, "scope", "priority_class=high", error))
        return false;
    if (!selector_check(value->text, error) ||
        !selector_check_keys(value->text, NAMES(KEYS), error))
        return failed_in(error, value->origin, "scope");

    quota->scope = value->text;
    return true;
}

static bool read_quota(struct resource_quota *quota, const struct doc_item *item,
                       struct arena *arena, struct error *error)
{
    const struct doc *map = item->value;
    if (map->kind != DOC_MAP)
        return fail_at(error, item->origin,
                       "a resource quota has a name within its namespace, as in "
                       "resource_quotas: {%.80s: {compute: {gpus: 16}}}",
                       quota->user);

    struct quota_bound *bounds = arena_zeroed(arena, map->count, sizeof *bounds);
    quota->name = item->key;
    quota->bounds = bounds;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *entry = &map->items[index];
        if (doc_is_none(entry->value))
            continue;

        if (strcmp(entry->key, "scope") == 0) {
            if (!read_scope(quota, entry->value, error))
                return false;
        } else {
            if (!read_bound(&bounds[quota->bound_count], entry, error))
                return false;
            quota->bound_count++;
        }
    }
    return true;
}

static bool read_quotas_of_namespace(struct pod_rules *rules, struct resource_quota *quotas,
                                     const struct doc_item *item, struct arena *arena,
                                     struct error *error)
{
    if (doc_is_none(item->value))
        return true;
    if (!doc_expect(item->value, DOC_MAP, item->key, "{compute: {gpus: 16}}", error))
        return false;

    for (size_t index = 0; index < item->value->count; index++) {
        const struct doc_item *named = &item->value->items[index];
        if (doc_is_none(named->value))
            continue;

        struct resource_quota *quota = &quotas[rules->quota_count];
        quota->user = item->key;
        if (!read_quota(quota, named, arena, error))
            return false;
        rules->quota_count++;
    }
    return true;
}

static bool read_quotas(struct pod_rules *rules, const struct doc *map, struct arena *arena,
                        struct error *error)
{
    if (!map || doc_is_none(map))
        return true;
    if (!doc_expect(map, DOC_MAP, "resource_quotas", "{vision: {compute: {gpus: 16}}}", error))
        return false;

    size_t count = 0;
    for (size_t index = 0; index < map->count; index++)
        count += key_count(map->items[index].value);

    struct resource_quota *quotas = arena_zeroed(arena, count, sizeof *quotas);
    rules->quotas = quotas;
    for (size_t index = 0; index < map->count; index++) {
        if (!read_quotas_of_namespace(rules, quotas, &map->items[index], arena, error))
            return false;
    }
    return true;
}

bool pod_rule_keys_read(struct pod_rules *rules, const struct doc *site, const struct doc *own,
                        struct arena *arena, struct error *error)
{
    const struct doc *keys = site;
    if (own && own->kind == DOC_MAP)
        keys = doc_merge(arena, site, own);

    return scoring_keys_read(&rules->scoring, doc_get(keys, "scoring"), arena, error) &&
           read_classes(rules, doc_get(keys, "priority_classes"), arena, error) &&
           read_quotas(rules, doc_get(keys, "resource_quotas"), arena, error);
}
