// Hands each object to its reader, and reads flavors, priority classes and the configuration.
#include "sim/scenario/cluster/kueue.h"

#include "sim/scenario/cluster/kueue_reader.h"
#include "workloads/kubernetes/fields.h"

struct doc_item *kueue_map_find(const struct kueue_map *map, const char *key)
{
    uint32_t number = intern_find(&map->keys, key, strlen(key));
    return number == NO_INDEX ? NULL : &map->items.items[number];
}

bool kueue_map_add(struct kueue_reader *reader, struct kueue_map *map, const char *kind,
                   struct doc_item item)
{
    const struct doc_item *earlier = kueue_map_find(map, item.key);
    if (earlier)
        return fail_at(reader->error, item.origin,
                       "the %s %.80s is also at %s:%zu; keep only one of them", kind, item.key,
                       earlier->origin.source, earlier->origin.line);

    intern_add_text(&map->keys, item.key);
    array_push(&map->items, item);
    return true;
}

void kueue_put(const struct kueue_reader *reader, const struct doc **map, const char *key,
               const char *text, const struct doc *source)
{
    *map = doc_with(reader->arena, *map, key, doc_text(reader->arena, text, source->origin));
}

const struct doc *kueue_empty_map(const struct kueue_reader *reader, const struct doc *source)
{
    return doc_of_items(reader->arena, DOC_MAP, NULL, 0, source->origin);
}

void kueue_not_modelled(struct kueue_reader *reader, const struct doc *source, const char *what)
{
    size_t count_before = intern_count(&reader->noted);
    if (source && intern_add_text(&reader->noted, what) == count_before)
        warn(reader->warnings, "%s:%zu: Kueue's %s is not modelled", source->origin.source,
             source->origin.line, what);
}

// What a key stands for, where its name does not say so.
static const char *describe_setting(const struct kueue_reader *reader, const char *key)
{
    static const struct {
        const char *key;
        const char *feature;
    } FEATURES[] = {
        {"fairSharing", "fair sharing"},
        {"admissionFairSharing", "fair sharing at admission"},
        {"admissionScope", "fair sharing at admission"},
        {"admissionChecks", "wait for admission checks"},
        {"admissionChecksStrategy", "wait for admission checks"},
        {"topologyName", "topology-aware scheduling"},
    };
    uint32_t row = names_find(NAMES(FEATURES), key);
    return arena_format(reader->arena, "%s (`%.80s`)",
                        row == NO_INDEX ? "setting" : FEATURES[row].feature, key);
}

bool kueue_check_keys(struct kueue_reader *reader, const struct doc *map, struct names known)
{
    if (!kube_check_spelling(map, known, reader->error))
        return false;

    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (names_find(known, item->key) == NO_INDEX && kube_has(map, item->key))
            kueue_not_modelled(reader, item->value, describe_setting(reader, item->key));
    }
    return true;
}

// Flavors.

// Writes a taint, or a toleration, as kubectl does.
static const char *taint_text(const struct kueue_reader *reader, const struct doc *taint,
                              bool is_toleration)
{
    const char *key = doc_text_at(taint, "key");
    const char *value = doc_text_at(taint, "value");
    const char *effect = doc_text_at(taint, "effect");
    bool has_value = is_toleration ? !kube_text_is(taint, "operator", "Exists") : *value != '\0';
    return arena_format(reader->arena, "%s%s%s%s%s", is_toleration && !*key ? "*" : key,
                        has_value ? "=" : "", value, *effect ? ":" : "", effect);
}

static bool read_taints(struct kueue_reader *reader, const struct doc *spec, bool are_tolerations,
                        const struct doc **flavor)
{
    static const char *const KEYS[] = {"key",    "value",     "operator",
                                       "effect", "timeAdded", "tolerationSeconds"};
    enum { MAX_TAINTS = 64 };

    const struct doc *list;
    if (!kube_list_of_maps_at(spec, are_tolerations ? "tolerations" : "nodeTaints", &list,
                              reader->error))
        return false;
    if (list->count > MAX_TAINTS)
        return fail_at(reader->error, list->origin, "a flavor may have at most %d of these",
                       MAX_TAINTS);

    const char *joined = NULL;
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *taint = list->items[index].value;
        if (!doc_check_keys(taint, NAMES(KEYS), "key of a taint or a toleration", reader->error))
            return false;

        const char *text = taint_text(reader, taint, are_tolerations);
        joined = joined ? arena_format(reader->arena, "%s, %s", joined, text) : text;
    }

    if (joined)
        kueue_put(reader, flavor, are_tolerations ? "tolerations" : "taints", joined, list);
    return true;
}

static bool read_flavor(struct kueue_reader *reader, const struct kube_object *object,
                        const struct doc *spec)
{
    static const char *const KEYS[] = {"nodeLabels", "nodeTaints", "tolerations"};

    const struct doc *labels;
    if (!kueue_check_keys(reader, spec, NAMES(KEYS)) ||
        !kube_map_of_texts_at(spec, "nodeLabels", &labels, reader->error))
        return false;

    const struct doc *flavor = kueue_empty_map(reader, object->doc);
    if (labels->count > 0)
        flavor = doc_with(reader->arena, flavor, "labels", labels);
    return read_taints(reader, spec, false, &flavor) && read_taints(reader, spec, true, &flavor) &&
           kueue_map_add(reader, &reader->flavors, object->kind,
                         (struct doc_item){object->name, object->doc->origin, flavor});
}

// Other objects.

static bool read_class(struct kueue_reader *reader, const struct kube_object *object,
                       const struct doc *spec)
{
    (void)spec;
    int64_t value = 0;
    if (!kube_has(object->doc, "value"))
        return fail_at(reader->error, object->doc->origin,
                       "a WorkloadPriorityClass needs a `value`, beside its `metadata`");
    if (!kube_signed_at(object->doc, "value", &value, reader->error))
        return false;

    const struct doc *qos = doc_with(reader->arena, kueue_empty_map(reader, object->doc),
                                     "quota_priority", doc_get(object->doc, "value"));
    return kueue_map_add(reader, &reader->classes, object->kind,
                         (struct doc_item){object->name, object->doc->origin, qos});
}

static bool read_configuration(struct kueue_reader *reader, const struct kube_object *object,
                               const struct doc *spec)
{
    static const char *const UNMODELLED[] = {
        "fairSharing",
        "admissionFairSharing",
        "waitForPodsReady",
        "manageJobsWithoutQueueName",
        "resources.transformations",
        "resources.deviceClassMappings",
        "featureGates",
    };
    (void)spec;

    for (size_t index = 0; index < LENGTH(UNMODELLED); index++) {
        const struct doc *value = doc_at(object->doc, UNMODELLED[index]);
        bool is_off = kube_text_is(object->doc, UNMODELLED[index], "false") ||
                      kube_text_is(value, "enable", "false");
        if (!is_off)
            kueue_not_modelled(reader, value, describe_setting(reader, UNMODELLED[index]));
    }

    reader->allows_unlisted =
        kube_has(object->doc, "resources.excludeResourcePrefixes") ||
        kube_text_is(object->doc, "resources.quotaCheckStrategy", "IgnoreUndeclared");
    return true;
}

static bool list_queue(struct kueue_reader *reader, const struct kube_object *object,
                       const struct doc *spec)
{
    return kueue_map_add(reader, &reader->queues, object->kind,
                         (struct doc_item){object->name, object->doc->origin, spec});
}

// Each step goes through all the objects, and may use what the earlier ones have read.
static const struct step {
    const char *kind;
    bool (*read)(struct kueue_reader *reader, const struct kube_object *object,
                 const struct doc *spec);
} STEPS[] = {
    {"Configuration", read_configuration},      {"ResourceFlavor", read_flavor},
    {"WorkloadPriorityClass", read_class},      {"ClusterQueue", list_queue},
    {"ClusterQueue", kueue_read_cluster_queue}, {"Cohort", kueue_read_cohort},
    {"LocalQueue", kueue_read_local_queue},
};

bool kueue_reads(const struct kube_object *object)
{
    return kube_object_is_of_group(object, "kueue.x-k8s.io") ||
           kube_object_is_of_group(object, "config.kueue.x-k8s.io");
}

static bool take_step(struct kueue_reader *reader, const struct step *step,
                      const struct kube_object *object)
{
    if (!kueue_reads(object) || !kube_object_is(object, step->kind))
        return true;
    if (!*object->name && step->read != read_configuration)
        return fail_at(reader->error, object->doc->origin, "this %s needs a metadata.name",
                       step->kind);

    const struct doc *spec;
    return kube_map_at(object->doc, "spec", &spec, reader->error) &&
           step->read(reader, object, spec);
}

static bool read_objects(struct kueue_reader *reader, struct kube_objects objects)
{
    for (size_t step = 0; step < LENGTH(STEPS); step++) {
        for (size_t index = 0; index < objects.count; index++) {
            if (!take_step(reader, &STEPS[step], &objects.items[index]))
                return false;
        }
    }
    kueue_name_local_queues(reader);
    kueue_add_implied_cohorts(reader);

    // A Workload only repeats its Job.
    for (size_t index = 0; index < objects.count; index++) {
        const struct kube_object *object = &objects.items[index];
        if (kueue_reads(object) && names_find(NAMES(STEPS), object->kind) == NO_INDEX &&
            !kube_object_is(object, "Workload"))
            kueue_not_modelled(reader, object->doc, object->kind);
    }
    return true;
}

// Frees the map. If it has any items, it first becomes the value of the key, which may be NULL.
static void finish_map(struct arena *arena, struct kueue_map *map, const char *key,
                       const struct doc **keys)
{
    const struct doc_item *items = map->items.items;
    if (key && map->items.count > 0)
        *keys = doc_with(arena, *keys, key,
                         doc_of_items(arena, DOC_MAP, items, map->items.count, items->origin));

    intern_free(&map->keys);
    array_free(&map->items);
}

bool kueue_read(const struct doc **keys, struct kube_objects objects, struct arena *arena,
                struct warnings *warnings, struct error *error)
{
    struct kueue_reader reader = {.arena = arena, .warnings = warnings, .error = error};
    bool ok = read_objects(&reader, objects);

    finish_map(arena, &reader.flavors, "flavors", keys);
    finish_map(arena, &reader.classes, "qos", keys);
    finish_map(arena, &reader.accounts, "accounts", keys);
    finish_map(arena, &reader.queues, NULL, keys);
    finish_map(arena, &reader.local_queues, NULL, keys);
    intern_free(&reader.noted);
    return ok;
}
