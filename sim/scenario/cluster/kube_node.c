// Reads one Node: what it has to allocate, its labels and taints, and a name for its pool.

#include "base/util/bytes.h"
#include "base/util/numbers.h"
#include "base/util/strings.h"
#include "sim/scenario/cluster/hardware_names.h"
#include "sim/scenario/cluster/kube_nodes.h"
#include "workloads/kubernetes/fields.h"
#include "workloads/kubernetes/quantities.h"

#define CORDON_TAINT "node.kubernetes.io/unschedulable:NoSchedule"
#define NOT_READY_TAINT "node.kubernetes.io/not-ready:NoSchedule"
#define UNREACHABLE_TAINT "node.kubernetes.io/unreachable:NoSchedule"

// Of each list, the first label that a node has counts.
static const char *const POOL_LABELS[] = {
    "cloud.google.com/gke-nodepool",    "eks.amazonaws.com/nodegroup",
    "alpha.eksctl.io/nodegroup-name",   "karpenter.sh/nodepool",
    "kubernetes.azure.com/agentpool",   "kops.k8s.io/instancegroup",
    "node.kubernetes.io/instance-type",
};
static const char *const GPU_MODEL_LABELS[] = {
    "nvidia.com/gpu.product",
    "amd.com/gpu.product-name",
    "cloud.google.com/gke-accelerator",
    "karpenter.k8s.aws/instance-gpu-name",
    "k8s.amazonaws.com/accelerator",
    "gpu.nvidia.com/model",
    "gpu.intel.com/product",
    "accelerator",
};

// These distributions give their own name as every node's instance type.
static const char *const NO_INSTANCE_TYPES[] = {"k3s", "rke2"};

struct node_reader {
    struct kube_nodes *nodes;
    const struct doc *object;
    struct kube_node node;
    struct unmodelled *unmodelled;
    struct arena scratch;
    struct error *error;
};

// NULL if the node has none of them.
static const char *first_label(const struct doc *object, struct names keys)
{
    for (size_t index = 0; index < keys.count; index++)
        if (*kube_label(object, names_at(keys, index)))
            return kube_label(object, names_at(keys, index));
    return NULL;
}

// For labels and for resources, each of which starts with its name.
static int compare_names(const void *first, const void *second)
{
    return strcmp(*(const char *const *)first, *(const char *const *)second);
}

// Sorts a list that has room for its end, and returns the one copy of it; NULL if it is empty.
static const void *intern_list(struct node_reader *reader, void *items, size_t count, size_t size)
{
    if (count == 0)
        return NULL;
    qsort(items, count, size, compare_names);
    return intern_copy(&reader->nodes->parts, items, (count + 1) * size);
}

static bool add_gpus(struct node_reader *reader, const struct doc_item *item)
{
    int32_t gpus = 0;
    if (!kube_read_gpus(item->value, &gpus, reader->error))
        return false;

    reader->node.pool.gpus += gpus;
    if (gpus > 0 && strcmp(item->key, "nvidia.com/gpu") == 0)
        reader->nodes->has_nvidia_gpus = true;
    else if (gpus > 0)
        reader->nodes->nodes_with_other_gpus++;
    return true;
}

// It leaves `other` alone for a resource that a pool has a member for.
static bool read_resource(struct node_reader *reader, const struct doc_item *item,
                          struct resource *other)
{
    struct pool *pool = &reader->node.pool;
    if (strcmp(item->key, "cpu") == 0)
        return kube_read_resource(item->key, item->value, &pool->cpus, reader->error);
    if (strcmp(item->key, "memory") == 0)
        return kube_read_resource(item->key, item->value, &pool->memory, reader->error);
    if (strcmp(item->key, "pods") == 0)
        return kube_read_count(item->value, COUNT_MAX, &pool->pods, reader->error);
    if (kube_resource_is_gpu(item->key))
        return add_gpus(reader, item);
    if (strstr(item->key, "attachable-volumes-"))
        return true;

    struct resource resource = {.name = intern_text(&reader->nodes->parts, item->key)};
    if (!kube_read_resource(item->key, item->value, &resource.amount, reader->error))
        return false;
    if (resource.amount == 0)
        return true;

    *other = resource;
    if (hardware_resource_may_be_gpu(item->key))
        unmodelled_count(reader->unmodelled, "node", 1,
                         "%.80s is scheduled as a resource of that name, and is in no figure of "
                         "GPUs",
                         item->key);
    return true;
}

static bool read_resources(struct node_reader *reader)
{
    const char *path =
        kube_has(reader->object, "status.allocatable") ? "status.allocatable" : "status.capacity";
    const struct doc *map;
    if (!kube_map_of_texts_at(reader->object, path, &map, reader->error))
        return false;
    if (!doc_get(map, "cpu"))
        return fail_at(reader->error, reader->node.origin,
                       "this Node has no status.allocatable.cpu; add it, or save the output of "
                       "`kubectl get nodes -o json`");

    struct resource *others = arena_zeroed(&reader->scratch, map->count + 1, sizeof *others);
    size_t count = 0;
    for (size_t index = 0; index < map->count; index++) {
        if (!read_resource(reader, &map->items[index], &others[count]))
            return false;
        if (others[count].name)
            count++;
    }
    reader->node.pool.resources = intern_list(reader, others, count, sizeof *others);
    return true;
}

// A selector matches a node's name as its hostname anyway, and nobody selects a timestamp.
static bool is_needless_label(const struct node_reader *reader, const struct doc_item *label)
{
    if (strcmp(label->key, "kubernetes.io/hostname") == 0)
        return strcmp(label->value->text, reader->node.name) == 0;
    return strstr(label->key, "timestamp") != NULL;
}

static bool read_labels(struct node_reader *reader)
{
    const struct doc *map;
    if (!kube_map_of_texts_at(reader->object, "metadata.labels", &map, reader->error))
        return false;

    struct intern *parts = &reader->nodes->parts;
    struct label *labels = arena_zeroed(&reader->scratch, map->count + 1, sizeof *labels);
    size_t count = 0;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (is_needless_label(reader, item))
            continue;
        labels[count] = (struct label){.name = intern_text(parts, item->key),
                                       .value = intern_text(parts, item->value->text)};
        count++;
    }
    reader->node.pool.labels = intern_list(reader, labels, count, sizeof *labels);
    return true;
}

static void read_gpu_labels(struct node_reader *reader)
{
    struct pool *pool = &reader->node.pool;
    const char *model = first_label(reader->object, NAMES(GPU_MODEL_LABELS));
    if (pool->gpus == 0 || !model)
        return;
    pool->gpu_model = intern_text(&reader->nodes->parts, model);

    int64_t mebibytes = strtol(kube_label(reader->object, "nvidia.com/gpu.memory"), NULL, 10);
    if (mebibytes > 0 && mebibytes <= MEMORY_MAX / MIB)
        pool->gpu_memory = mebibytes * MIB;

    bool is_divided = strstr(model, "-MIG-") || strstr(model, "-SHARED") ||
                      strtol(kube_label(reader->object, "nvidia.com/gpu.replicas"), NULL, 10) > 1;
    if (is_divided)
        unmodelled_count(reader->unmodelled, "node", 1,
                         "each slice or share that is offered as a GPU counts as a whole one, and "
                         "slows no other");
}

static bool append_taint(struct node_reader *reader, const struct doc *taint, byte_array *text)
{
    static const char *const EFFECTS[] = {"NoSchedule", "PreferNoSchedule", "NoExecute"};
    const char *key = doc_text_at(taint, "key");
    const char *value = doc_text_at(taint, "value");
    if (!*key || !kube_is_label_text(key) || !kube_is_label_text(value) ||
        !kube_has(taint, "effect"))
        return fail_at(
            reader->error, taint->origin,
            "a taint needs a `key` and an `effect`, as in {key: gpu, effect: NoSchedule}");
    uint32_t effect = doc_choose(doc_get(taint, "effect"), NAMES(EFFECTS), "effect", reader->error);
    if (effect == NO_INDEX)
        return false;

    bytes_put(text, arena_format(&reader->scratch, "%s%s%s%s:%s", text->count > 0 ? ", " : "", key,
                                 *value ? "=" : "", value, EFFECTS[effect]));
    return true;
}

// The control plane gives a node these taints for its state, but a manifest lacks them.
static void add_missing_taint(byte_array *text, const char *taint)
{
    if (strstr(text->items, taint))
        return;
    bytes_put(text, text->count > 0 ? ", " : "");
    bytes_put(text, taint);
}

// Returns what the name of its pool is to end with.
static const char *apply_state(struct node_reader *reader, byte_array *taints)
{
    const struct doc *ready = kube_condition(reader->object, "Ready");
    bool is_cordoned = kube_is_true(reader->object, "spec.unschedulable");
    if (is_cordoned)
        add_missing_taint(taints, CORDON_TAINT);
    if (!ready || kube_is_true(ready, "status"))
        return is_cordoned ? "-cordoned" : "";

    bool is_unreachable = kube_text_is(ready, "status", "Unknown");
    add_missing_taint(taints, is_unreachable ? UNREACHABLE_TAINT : NOT_READY_TAINT);
    return "-not-ready";
}

static bool read_taints(struct node_reader *reader, const char **name_suffix)
{
    const struct doc *list;
    if (!kube_list_of_maps_at(reader->object, "spec.taints", &list, reader->error))
        return false;

    byte_array text = {0};
    bytes_put(&text, "");
    bool ok = true;
    for (size_t index = 0; ok && index < list->count; index++)
        ok = append_taint(reader, list->items[index].value, &text);

    *name_suffix = apply_state(reader, &text);
    if (text.count > 0)
        reader->node.pool.taints = intern_text(&reader->nodes->parts, text.items);
    array_free(&text);
    return ok;
}

// Returns a100 for NVIDIA-A100-SXM4-80GB, and `gpu` for a model that is not known.
static const char *short_model_name(struct node_reader *reader, const char *model)
{
    char *rest = arena_text(&reader->scratch, model ? model : "");
    while (rest) {
        char *word = strsep(&rest, "-_ ");
        if (!hardware_name_has_gpu_model(word))
            continue;

        make_lower_case(word);
        return word;
    }
    return "gpu";
}

static const char *choose_pool_name(struct node_reader *reader)
{
    const char *given = first_label(reader->object, NAMES(POOL_LABELS));
    if (given && names_find(NAMES(NO_INSTANCE_TYPES), given) == NO_INDEX)
        return given;
    if (reader->node.pool.gpus > 0)
        return short_model_name(reader, reader->node.pool.gpu_model);

    const struct doc *labels = doc_at(reader->object, "metadata.labels");
    return doc_get(labels, "node-role.kubernetes.io/control-plane") ? "control-plane" : "cpu";
}

static bool read_node(struct node_reader *reader)
{
    const char *suffix;
    if (!read_resources(reader) || !read_labels(reader) || !read_taints(reader, &suffix))
        return false;
    read_gpu_labels(reader);

    const char *name = arena_format(&reader->scratch, "%s%s", choose_pool_name(reader), suffix);
    reader->node.pool_name = intern_text(&reader->nodes->parts, name);
    if (*suffix)
        unmodelled_count(reader->unmodelled, "node", 1,
                         "the nodes of %.80s take no new pods, yet count in the cluster's totals",
                         name);
    return true;
}

// A kubelet renews the date every few minutes.
static bool read_latest_date(const struct doc *node, int64_t *latest, struct error *error)
{
    int64_t created = 0;
    int64_t heartbeat = 0;
    if (!kube_date_at(node, "metadata.creationTimestamp", &created, error) ||
        !kube_date_at(kube_condition(node, "Ready"), "lastHeartbeatTime", &heartbeat, error))
        return false;

    *latest = max_i64(created, heartbeat);
    return true;
}

bool kube_nodes_add(struct kube_nodes *nodes, const struct kube_object *object,
                    struct unmodelled *unmodelled, struct error *error)
{
    if (!*object->name)
        return fail_at(error, object->doc->origin,
                       "this Node has no metadata.name; add one, or check the indents");
    uint32_t number = intern_add_text(&nodes->names, object->name);
    bool is_repeated = number < nodes->nodes.count;
    if (is_repeated && !kube_has(object->doc, "metadata.creationTimestamp"))
        return fail_at(error, object->doc->origin,
                       "there is already a Node called %.80s; give each its own name",
                       object->name);

    int64_t date;
    if (!read_latest_date(object->doc, &date, error))
        return false;
    listings_add(&nodes->listings, object, number, NULL, date);

    struct unmodelled counted_already = {0};
    struct node_reader reader = {
        .nodes = nodes,
        .object = object->doc,
        .node = {.name = intern_at(&nodes->names, number), .origin = object->doc->origin},
        .unmodelled = is_repeated ? &counted_already : unmodelled,
        .error = error,
    };
    bool ok = read_node(&reader);
    arena_free(&reader.scratch);
    unmodelled_free(&counted_already);

    if (is_repeated)
        nodes->nodes.items[number] = reader.node;
    else
        array_push(&nodes->nodes, reader.node);
    return ok;
}

void kube_nodes_remove_deleted(struct kube_nodes *nodes, struct unmodelled *unmodelled)
{
    int64_t *last_seen = listings_find_deleted(&nodes->listings);
    size_t kept = 0;
    for (size_t index = 0; index < nodes->nodes.count; index++) {
        if (last_seen[index] != NEVER) {
            unmodelled_count(unmodelled, "node", 1, "a Node that a later dump lacks is left out");
            continue;
        }
        nodes->nodes.items[kept] = nodes->nodes.items[index];
        kept++;
    }
    nodes->nodes.count = kept;
    free(last_seen);
}

void kube_nodes_free(struct kube_nodes *nodes)
{
    listings_free(&nodes->listings);
    array_free(&nodes->nodes);
    intern_free(&nodes->names);
    intern_free(&nodes->parts);
}
