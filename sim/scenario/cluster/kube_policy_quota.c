// Reads a ResourceQuota as an entry of `policy.resource_quotas`.
#include <string.h>

#include "base/util/format.h"
#include "base/util/strings.h"
#include "base/util/units.h"
#include "sim/scenario/cluster/kube_policy_reader.h"
#include "workloads/kubernetes/quantities.h"

#define REQUESTS "requests."

// A name in `spec.hard`.
struct hard_name {
    const char *resource; // that it bounds
    const char *key;      // in the scenario; NULL if it is not modelled
};

static struct hard_name resolve_name(const struct kube_policy_reader *reader, const char *name)
{
    if (strcmp(name, "pods") == 0)
        return (struct hard_name){"pods", "pods"};
    if (strcmp(name, "limits.cpu") == 0)
        return (struct hard_name){"cpu", "cpu_limits"};
    if (strcmp(name, "limits.memory") == 0)
        return (struct hard_name){"memory", "memory_limits"};

    // Only a resource that is built in may be named without the prefix.
    if (starts_with(name, REQUESTS))
        name += strlen(REQUESTS);
    else if (strpbrk(name, "/."))
        return (struct hard_name){0};
    return (struct hard_name){name, kube_policy_resource_key(reader, name)};
}

// `cpu` and `requests.cpu` are one bound, and so are the two for memory. The lower one holds.
static const struct doc *twin_of(const struct doc *hard, const char *name)
{
    if (strcmp(name, "cpu") == 0 || strcmp(name, "memory") == 0)
        return doc_get(hard, phrase_of(REQUESTS "%s", name).text);
    if (strcmp(name, REQUESTS "cpu") == 0 || strcmp(name, REQUESTS "memory") == 0)
        return doc_get(hard, name + strlen(REQUESTS));
    return NULL;
}

static bool read_bound(const struct kube_policy_reader *reader, const struct doc *hard,
                       const struct doc_item *item, const struct doc **quota, struct error *error)
{
    // GPUs of several makers are all counted together, so only one of them can have a bound.
    struct hard_name name = resolve_name(reader, item->key);
    const char *key = name.key;
    if (!key || (strcmp(key, "gpus") == 0 && doc_get(*quota, key))) {
        kube_policy_not_modelled(reader, item->origin,
                                 phrase_of("a quota on %.80s", item->key).text);
        return true;
    }

    int64_t amount = 0;
    int64_t twin = INT64_MAX;
    if (!kube_read_resource(name.resource, item->value, &amount, error) ||
        !kube_read_resource(name.resource, twin_of(hard, item->key), &twin, error))
        return false;

    amount = min_i64(amount, twin);
    struct phrase text = exact_amount(amount);
    if (strcmp(name.resource, "memory") == 0)
        text = phrase_of("%lldB", (long long)amount);
    kube_policy_put(reader, quota, key, text.text, item->value);
    return true;
}

// A selector, as it is put together.
struct scope {
    const char *text; // or NULL
    bool is_modelled;
};

static void add_expression(struct arena *arena, struct scope *scope, const char *expression)
{
    scope->text = scope->text ? arena_format(arena, "%s, %s", scope->text, expression) : expression;
}

static bool add_named_scope(const struct kube_policy_reader *reader, const struct doc *name,
                            struct scope *scope, struct error *error)
{
    static const struct {
        const char *name;
        const char *expression; // NULL if it is not modelled
    } SCOPES[] = {{"Terminating", "deadline"},         {"NotTerminating", "!deadline"},
                  {"BestEffort", "best_effort"},       {"NotBestEffort", "!best_effort"},
                  {"PriorityClass", "priority_class"}, {"CrossNamespacePodAffinity", NULL},
                  {"VolumeAttributesClass", NULL}};

    uint32_t row = doc_choose(name, NAMES(SCOPES), "scope", error);
    if (row == NO_INDEX)
        return false;

    if (SCOPES[row].expression) {
        add_expression(reader->arena, scope, SCOPES[row].expression);
    } else {
        scope->is_modelled = false;
        kube_policy_not_modelled(reader, name->origin,
                                 phrase_of("a quota with the scope %s", name->text).text);
    }
    return true;
}

static bool add_class_list(struct arena *arena, const struct doc *match, const char *operator_name,
                           struct scope *scope, struct error *error)
{
    const struct doc *values;
    if (!kube_policy_list_at(match, "values", &values, error))
        return false;
    if (values->count == 0)
        return fail_at(error, match->origin, "this operator needs `values`, such as [high]");

    const char *names = NULL;
    for (size_t index = 0; index < values->count; index++) {
        const struct doc *name = values->items[index].value;
        if (!doc_expect(name, DOC_TEXT, "a priority class", "high", error))
            return false;
        names = names ? arena_format(arena, "%s,%s", names, name->text) : name->text;
    }

    add_expression(arena, scope,
                   arena_format(arena, "priority_class %s (%s)", operator_name, names));
    return true;
}

static bool add_match(const struct kube_policy_reader *reader, const struct doc *match,
                      struct scope *scope, struct error *error)
{
    enum { IN, NOT_IN, EXISTS, DOES_NOT_EXIST };
    static const char *const OPERATORS[] = {
        [IN] = "In", [NOT_IN] = "NotIn", [EXISTS] = "Exists", [DOES_NOT_EXIST] = "DoesNotExist"};
    const struct doc *name = doc_get(match, "scopeName");
    const struct doc *operator_name = doc_get(match, "operator");
    if (!name || !operator_name)
        return fail_at(error, match->origin,
                       "a scope's expression needs a scopeName and an operator");

    uint32_t chosen = doc_choose(operator_name, NAMES(OPERATORS), "operator", error);
    if (chosen == NO_INDEX)
        return false;
    if (chosen == EXISTS || strcmp(doc_text_at(match, "scopeName"), "PriorityClass") != 0)
        return add_named_scope(reader, name, scope, error);
    if (chosen != DOES_NOT_EXIST)
        return add_class_list(reader->arena, match, chosen == IN ? "in" : "notin", scope, error);

    add_expression(reader->arena, scope, "!priority_class");
    return true;
}

static bool read_scope(const struct kube_policy_reader *reader, const struct doc *object,
                       struct scope *scope, struct error *error)
{
    const struct doc *names;
    const struct doc *matches;
    if (!kube_policy_list_at(object, "spec.scopes", &names, error) ||
        !kube_policy_list_at(object, "spec.scopeSelector.matchExpressions", &matches, error))
        return false;

    for (size_t index = 0; index < names->count; index++) {
        if (!add_named_scope(reader, names->items[index].value, scope, error))
            return false;
    }
    for (size_t index = 0; index < matches->count; index++) {
        if (!add_match(reader, matches->items[index].value, scope, error))
            return false;
    }
    return true;
}

static void store_quota(struct kube_policy_reader *reader, const struct kube_object *object,
                        const struct doc *quota)
{
    const char *user = *object->namespace ? object->namespace : "default";
    const struct doc *all = doc_get(reader->keys, "resource_quotas");
    const struct doc *of_user = doc_with(reader->arena, doc_get(all, user), object->name, quota);
    all = doc_with(reader->arena, all, user, of_user);
    reader->keys = doc_with(reader->arena, reader->keys, "resource_quotas", all);
}

bool kube_policy_read_quota(struct kube_policy_reader *reader, const struct kube_object *object,
                            struct error *error)
{
    const struct doc *hard = doc_at(object->doc, "spec.hard");
    if (!*object->name)
        return fail_at(error, object->doc->origin, "a ResourceQuota needs a metadata.name");
    if (!hard) {
        warn(reader->warnings,
             "%s:%zu: the ResourceQuota %.80s has no spec.hard, and bounds nothing",
             object->doc->origin.source, object->doc->origin.line, object->name);
        return true;
    }
    if (!doc_expect(hard, DOC_MAP, "hard", "{requests.nvidia.com/gpu: 16}", error))
        return false;

    struct scope scope = {.is_modelled = true};
    if (!read_scope(reader, object->doc, &scope, error))
        return false;

    const struct doc *quota = NULL;
    for (size_t index = 0; index < hard->count; index++) {
        if (!read_bound(reader, hard, &hard->items[index], &quota, error))
            return false;
    }
    if (!quota || !scope.is_modelled)
        return true;

    if (scope.text)
        kube_policy_put(reader, &quota, "scope", scope.text, object->doc);
    store_quota(reader, object, quota);
    return true;
}
