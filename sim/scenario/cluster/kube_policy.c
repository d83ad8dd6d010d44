// Hands each object to its reader, and reads PriorityClasses.
#include <string.h>

#include "sim/scenario/cluster/kube_policy_reader.h"
#include "workloads/kubernetes/quantities.h"

void kube_policy_put(const struct kube_policy_reader *reader, const struct doc **map,
                     const char *key, const char *text, const struct doc *source)
{
    const struct doc *value =
        doc_text(reader->arena, arena_text(reader->arena, text), source->origin);
    *map = doc_with(reader->arena, *map, key, value);
}

void kube_policy_not_modelled(const struct kube_policy_reader *reader, struct origin origin,
                              const char *what)
{
    warn(reader->warnings, "%s:%zu: %s is not modelled", origin.source, origin.line, what);
}

const char *kube_policy_resource_key(const struct kube_policy_reader *reader, const char *name)
{
    if (strcmp(name, "cpu") == 0)
        return "cpus";
    if (strcmp(name, "memory") == 0)
        return "memory";
    if (kube_resource_is_gpu(name))
        return "gpus";
    if (!strchr(name, '/') && !kube_resource_is_in_bytes(name))
        return NULL;
    return arena_format(reader->arena, "resource:%s", name);
}

bool kube_policy_list_at(const struct doc *map, const char *path, const struct doc **list,
                         struct error *error)
{
    static const struct doc EMPTY = {.kind = DOC_LIST};
    *list = doc_at(map, path);
    if (!*list)
        *list = &EMPTY;
    if ((*list)->kind != DOC_LIST)
        return fail_at(error, (*list)->origin, "`%s` must be a list; start each item with a dash",
                       path);
    return true;
}

static bool read_class(struct kube_policy_reader *reader, const struct kube_object *object,
                       struct error *error)
{
    enum { PREEMPTS, NEVER_PREEMPTS };
    static const char *const POLICIES[] = {
        [PREEMPTS] = "PreemptLowerPriority", [NEVER_PREEMPTS] = "Never"};
    const struct doc *value = doc_get(object->doc, "value");
    if (!*object->name || !value)
        return fail_at(error, object->doc->origin,
                       "a PriorityClass needs a metadata.name and a value");

    const struct doc *read = doc_with(reader->arena, NULL, "value", value);
    read = doc_with(reader->arena, read, "default", doc_get(object->doc, "globalDefault"));

    const struct doc *policy = doc_get(object->doc, "preemptionPolicy");
    uint32_t choice =
        policy ? doc_choose(policy, NAMES(POLICIES), "preemptionPolicy", error) : PREEMPTS;
    if (choice == NO_INDEX)
        return false;
    if (choice == NEVER_PREEMPTS)
        kube_policy_put(reader, &read, "preempts", "false", policy);

    const struct doc *classes = doc_get(reader->keys, "priority_classes");
    classes = doc_with(reader->arena, classes, object->name, read);
    reader->keys = doc_with(reader->arena, reader->keys, "priority_classes", classes);
    return true;
}

static const struct {
    const char *kind;
    bool (*read)(struct kube_policy_reader *reader, const struct kube_object *object,
                 struct error *error);
} READERS[] = {
    {"KubeSchedulerConfiguration", kube_policy_read_scheduler},
    {"PriorityClass", read_class},
    {"ResourceQuota", kube_policy_read_quota},
};

bool kube_policy_reads(const struct kube_object *object)
{
    return names_find(NAMES(READERS), object->kind) != NO_INDEX;
}

bool kube_policy_read(const struct doc **keys, struct kube_objects objects, struct arena *arena,
                      struct warnings *warnings, struct error *error)
{
    struct kube_policy_reader reader = {.arena = arena, .warnings = warnings};
    for (size_t index = 0; index < objects.count; index++) {
        const struct kube_object *object = &objects.items[index];
        uint32_t row = names_find(NAMES(READERS), object->kind);
        if (row != NO_INDEX && !READERS[row].read(&reader, object, error))
            return false;
    }

    *keys = reader.keys;
    return true;
}
