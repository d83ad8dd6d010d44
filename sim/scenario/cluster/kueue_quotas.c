// Reads the `resourceGroups` of a ClusterQueue or a Cohort. The groups themselves need no key,
// since the flavors that cover the same resources make one.
#include "base/util/units.h"
#include "sim/scenario/cluster/kueue_reader.h"
#include "workloads/kubernetes/fields.h"
#include "workloads/kubernetes/quantities.h"

// Kueue's own limits are no higher.
enum { MAX_FLAVORS = 256, MAX_RESOURCES = 64 };

static const struct {
    const char *field;
    const char *key;
} AMOUNTS[] = {
    {"nominalQuota", "nominal"},
    {"borrowingLimit", "max_borrowed"},
    {"lendingLimit", "max_lent"},
};

static const char *key_of_resource(struct kueue_reader *reader, const struct doc *name)
{
    if (strcmp(name->text, "cpu") == 0)
        return "cpus";
    if (strcmp(name->text, "memory") == 0)
        return "memory";
    if (!kube_resource_is_gpu(name->text))
        return arena_format(reader->arena, "resource:%s", name->text);

    if (!reader->gpu_name)
        reader->gpu_name = name->text;
    if (strcmp(reader->gpu_name, name->text) != 0)
        kueue_not_modelled(reader, name, "difference between the GPUs of several makers");
    return "gpus";
}

// A quota that is meant as no limit is often written as a vast number.
static const char *read_amount(const struct kueue_reader *reader, const char *resource,
                               const struct doc *quantity)
{
    int64_t amount = 0;
    if (!kube_read_resource(resource, quantity, &amount, reader->error))
        return kube_read_count(quantity, INT64_MAX, &amount, reader->error) ? "none" : NULL;

    if (strcmp(resource, "memory") == 0)
        return arena_format(reader->arena, "%lldB", (long long)amount);
    return arena_format(reader->arena, "%lld.%04lld", (long long)(amount / WHOLE),
                        (long long)(amount % WHOLE));
}

static bool read_resource(struct kueue_reader *reader, const struct doc *resource,
                          const struct doc **flavor)
{
    static const char *const KEYS[] = {"name", "nominalQuota", "borrowingLimit", "lendingLimit"};

    const char *name = doc_text_at(resource, "name");
    if (!kueue_check_keys(reader, resource, NAMES(KEYS)))
        return false;
    if (!*name || !kube_has(resource, "nominalQuota"))
        return fail_at(reader->error, resource->origin,
                       "a flavor's resource needs a `name` and a `nominalQuota`");

    // A flavor for one maker's GPUs lists those of the others with a quota of 0.
    const char *key = key_of_resource(reader, doc_get(resource, "name"));
    if (doc_get(doc_get(*flavor, "nominal"), key) && kube_text_is(resource, "nominalQuota", "0"))
        return true;

    for (size_t index = 0; index < LENGTH(AMOUNTS); index++) {
        const struct doc *quantity = doc_get(resource, AMOUNTS[index].field);
        const char *amount = quantity ? read_amount(reader, name, quantity) : "none";
        if (!amount)
            return false;

        const struct doc *amounts = doc_get(*flavor, AMOUNTS[index].key);
        if (!amounts)
            amounts = kueue_empty_map(reader, resource);
        kueue_put(reader, &amounts, key, amount, quantity ? quantity : resource);
        *flavor = doc_with(reader->arena, *flavor, AMOUNTS[index].key, amounts);
    }
    return true;
}

static bool lists_resource(const struct doc *resources, const char *name)
{
    for (size_t index = 0; index < resources->count; index++) {
        if (kube_text_is(resources->items[index].value, "name", name))
            return true;
    }
    return false;
}

static bool check_coverage(const struct kueue_reader *reader, const struct doc *group,
                           const struct doc *flavor, const struct doc *resources)
{
    const struct doc *covered = doc_get(group, "coveredResources");
    size_t count = doc_count(covered, DOC_LIST);
    bool agrees = count > 0 && count <= MAX_RESOURCES && count == resources->count;
    for (size_t index = 0; agrees && index < count; index++) {
        const struct doc *name = covered->items[index].value;
        agrees = name->kind == DOC_TEXT && lists_resource(resources, name->text);
    }

    return agrees || fail_at(reader->error, flavor->origin,
                             "the flavor %.80s must list just the resources that its group has in "
                             "`coveredResources`, which are from 1 to %d",
                             doc_text_at(flavor, "name"), MAX_RESOURCES);
}

static bool read_flavor(struct kueue_reader *reader, const struct doc *group,
                        const struct doc *flavor, const struct doc **flavors)
{
    static const char *const KEYS[] = {"name", "resources"};

    const char *name = doc_text_at(flavor, "name");
    const struct doc *resources;
    if (!kueue_check_keys(reader, flavor, NAMES(KEYS)) ||
        !kube_list_of_maps_at(flavor, "resources", &resources, reader->error))
        return false;
    if (!*name)
        return fail_at(reader->error, flavor->origin, "this flavor needs a `name`");
    if (doc_get(*flavors, name))
        return fail_at(reader->error, flavor->origin,
                       "the flavor %.80s is listed twice; keep only one of them", name);
    if ((*flavors)->count == MAX_FLAVORS)
        return fail_at(reader->error, flavor->origin, "a queue may have at most %d flavors",
                       MAX_FLAVORS);
    if (!check_coverage(reader, group, flavor, resources))
        return false;

    const struct doc *read = kueue_empty_map(reader, flavor);
    for (size_t index = 0; index < resources->count; index++) {
        if (!read_resource(reader, resources->items[index].value, &read))
            return false;
    }
    *flavors = doc_with(reader->arena, *flavors, name, read);
    return true;
}

// Kueue takes a queue whose flavor does not exist. But if none does, the user has left them out.
static bool check_flavor_exists(struct kueue_reader *reader, const struct doc *name,
                                const struct doc **missing)
{
    if (reader->flavors.items.count == 0)
        return fail_at(reader->error, name->origin,
                       "there is no ResourceFlavor %.80s; add what `kubectl get resourceflavors -o "
                       "yaml` prints",
                       name->text);

    if (!kueue_map_find(&reader->flavors, name->text))
        *missing = name;
    return true;
}

static bool read_group(struct kueue_reader *reader, const struct doc *group,
                       const struct doc **flavors, const struct doc **missing)
{
    static const char *const KEYS[] = {"coveredResources", "flavors"};

    const struct doc *list;
    if (!kueue_check_keys(reader, group, NAMES(KEYS)) ||
        !kube_list_of_maps_at(group, "flavors", &list, reader->error))
        return false;
    if (list->count == 0)
        return fail_at(reader->error, group->origin, "a resource group needs `flavors`");

    for (size_t index = 0; index < list->count; index++) {
        const struct doc *flavor = list->items[index].value;
        if (!read_flavor(reader, group, flavor, flavors) ||
            !check_flavor_exists(reader, doc_get(flavor, "name"), missing))
            return false;

        const char *name = doc_text_at(flavor, "name");
        if (!kueue_map_find(&reader->flavors, name))
            *flavors = doc_with(reader->arena, *flavors, name, NULL);
    }
    return true;
}

bool kueue_read_quotas(struct kueue_reader *reader, const struct doc *spec,
                       const struct doc **account, const struct doc **missing)
{
    const struct doc *groups;
    if (!kube_list_of_maps_at(spec, "resourceGroups", &groups, reader->error))
        return false;

    const struct doc *flavors = kueue_empty_map(reader, *account);
    for (size_t index = 0; index < groups->count; index++) {
        if (!read_group(reader, groups->items[index].value, &flavors, missing))
            return false;
    }

    *account = doc_with(reader->arena, *account, "flavors", flavors);
    return true;
}
