// Reads a cluster and its rules from one file of Kubernetes, or from all those in a folder. A file
// that has only Pods and Jobs is not parsed here, as it may be very long.
#include "base/io/doc_read.h"
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "sim/scenario/cluster/kube_nodes.h"
#include "sim/scenario/cluster/kube_policy.h"
#include "sim/scenario/cluster/kueue.h"
#include "workloads/kubernetes/contents.h"

#define SCHEDULER_KIND "KubeSchedulerConfiguration"

// The kinds of object that one file has.
struct kind_counts {
    struct intern kinds;
    ARRAY(size_t) counts;
};

struct kube_site {
    const struct cluster_source *source;
    struct kube_nodes nodes;
    ARRAY(struct kube_object) rules; // in the source's arena
    struct unmodelled unmodelled;
    struct kind_counts used; // of the file at hand
    uint32_t first_list;     // the number of its first list, among those of all the files
    bool file_has_work;      // then the reader of the workload names its controllers
    bool has_pods;
};

static kube_visit take_object;

static void count_kind(struct kind_counts *used, const char *kind)
{
    uint32_t number = intern_add_text(&used->kinds, kind);
    if (number == used->counts.count)
        array_push(&used->counts, 0);
    used->counts.items[number]++;
}

// A second scheduler is usually given its configuration as a file in a ConfigMap.
static bool take_config_map(struct kube_site *site, const struct doc *object, struct error *error)
{
    const struct doc *data = doc_get(object, "data");
    for (size_t index = 0; index < doc_count(data, DOC_MAP); index++) {
        const struct doc *value = data->items[index].value;
        if (value->kind != DOC_TEXT || !strstr(value->text, "kind: " SCHEDULER_KIND))
            continue;

        struct kube_object config = {
            .kind = SCHEDULER_KIND, .api_version = "", .name = "", .namespace = ""};
        struct origin start = {.source = value->origin.source, .line = value->origin.line + 1};
        if (!doc_read(value->text, start, site->source->arena, &config.doc, error))
            return false;
        config.api_version = doc_text_at(config.doc, "apiVersion");
        if (doc_count(config.doc, DOC_MAP) > 0 && !take_object(site, &config, error))
            return false;
    }
    return true;
}

static bool take_object(void *context, const struct kube_object *object, struct error *error)
{
    struct kube_site *site = context;
    if (kube_object_is(object, "Node")) {
        count_kind(&site->used, object->kind);
        struct kube_object node = *object;
        node.list += site->first_list;
        return kube_nodes_add(&site->nodes, &node, &site->unmodelled, error);
    }
    if (kube_object_is(object, "ConfigMap"))
        return take_config_map(site, object->doc, error);

    if (kube_policy_reads(object) || kueue_reads(object)) {
        count_kind(&site->used, object->kind);
        array_push(&site->rules, kube_object_copy(object, site->source->arena));
    } else if (!unmodelled_makes_pods(object) || !site->file_has_work) {
        unmodelled_count_object(&site->unmodelled, object);
    }
    return true;
}

static bool read_text(struct kube_site *site, const struct text *text, struct error *error)
{
    struct cluster_config *config = site->source->config;
    config->checksum = mix64(config->checksum) + text_checksum(text);
    site->first_list = (uint32_t)site->nodes.listings.lists.count;
    return kube_objects_visit(text, take_object, site, error);
}

// Returns a text such as "Pods, 6 Nodes"; NULL if the file has nothing of use.
static const char *describe_contents(const struct kube_site *site, unsigned contents)
{
    byte_array words = {0};
    if (contents & KUBE_HAS_PODS)
        bytes_put(&words, ", Pods");
    if (contents & KUBE_HAS_JOBS)
        bytes_put(&words, ", Jobs");
    for (size_t index = 0; index < site->used.counts.count; index++) {
        const char *kind = intern_at(&site->used.kinds, index);
        size_t count = site->used.counts.items[index];
        const char *plural = kind[strlen(kind) - 1] == 's' ? "es" : "s";
        bytes_put(&words, phrase_of(", %s %s%s", human_number((double)count).text, kind,
                                    count == 1 ? "" : plural)
                              .text);
    }

    const char *text = words.items ? arena_text(site->source->arena, words.items + 2) : NULL;
    array_free(&words);
    return text;
}

static bool read_folder_file(struct kube_site *site, struct site_file *file, struct error *error)
{
    struct file_facts facts;
    if (!file_cache_facts(site->source->files, file->path, NULL, &facts, error))
        return false;

    site->file_has_work = (facts.kube_contents & KUBE_HAS_WORK) != 0;
    if (facts.kube_contents & (KUBE_HAS_NODES | KUBE_HAS_OTHERS)) {
        const struct text *text = file_cache_text(site->source->files, file->path, NULL, error);
        if (!text || !read_text(site, text, error))
            return false;
    }

    if (facts.kube_contents & KUBE_HAS_PODS)
        site->has_pods = true;
    file->taken_for = describe_contents(site, facts.kube_contents);
    if (!file->taken_for && facts.kube_contents == 0) {
        file->taken_for = "an empty list";
    } else if (!file->taken_for) {
        file->kind = EXPORT_NONE;
        file->why_passed_over = "it has no kind of object that is read";
    }

    intern_free(&site->used.kinds);
    site->used.counts.count = 0;
    return true;
}

// The config gets a copy of the folder's listing that says what each file was taken for.
static bool read_folder(struct kube_site *site, struct error *error)
{
    struct arena *arena = site->source->arena;
    struct cluster_config *config = site->source->config;
    struct site_folder *folder = arena_copy(arena, config->folder, sizeof *folder);
    struct site_file *files = arena_copy(arena, folder->files, folder->count * sizeof *files);
    folder->files = files;
    config->folder = folder;

    for (size_t index = 0; index < folder->count; index++)
        if (files[index].kind == EXPORT_KUBERNETES && !read_folder_file(site, &files[index], error))
            return false;
    folder->has_pods = site->has_pods;
    return true;
}

static bool read_rules(struct kube_site *site, struct error *error)
{
    const struct cluster_source *source = site->source;
    struct kube_objects objects = {.items = site->rules.items, .count = site->rules.count};
    const struct doc **keys = &source->config->policy_keys;
    return kube_policy_read(keys, objects, source->arena, source->warnings, error) &&
           kueue_read(keys, objects, source->arena, source->warnings, error);
}

static bool read_site(struct kube_site *site, struct error *error)
{
    const struct cluster_source *source = site->source;
    source->config->is_kubernetes = true;
    if (source->config->folder ? !read_folder(site, error) : !read_text(site, source->text, error))
        return false;

    kube_nodes_remove_deleted(&site->nodes, &site->unmodelled);
    if (site->nodes.nodes.count == 0)
        return fail(error,
                    "%s: there is no Node here; save the output of `kubectl get nodes -o json`, "
                    "and name that file or a folder that has it",
                    source->path);
    if (!kube_nodes_make_pools(&site->nodes, source, &site->unmodelled, error))
        return false;

    unmodelled_warn(&site->unmodelled, source->path, source->warnings);
    return read_rules(site, error);
}

static bool read_kubernetes(const struct cluster_source *source, struct error *error)
{
    struct kube_site site = {.source = source, .file_has_work = true};
    bool ok = read_site(&site, error);

    kube_nodes_free(&site.nodes);
    array_free(&site.rules);
    unmodelled_free(&site.unmodelled);
    intern_free(&site.used.kinds);
    array_free(&site.used.counts);
    return ok;
}

const struct cluster_format KUBERNETES_FORMAT = {
    .description = "Kubernetes' Nodes",
    .is_yaml = true,
    .recognise = kube_text_recognise,
    .read = read_kubernetes,
};
