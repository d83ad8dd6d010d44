#include "sim/capture/kube_capture.h"

#include "base/io/json.h"
#include "base/util/clock.h"
#include "base/util/date.h"
#include "sim/capture/kube_page.h"

// The server keeps a list for about five minutes, and kubectl may run a credential plugin for each
// page. So pages are four times as large as kubectl's own.
enum { PAGE_SIZE = 2000 };

const struct kube_kind_info KUBE_KIND_INFO[KUBE_KINDS] = {
    [KUBE_NODES] = {"Node", "nodes", .api_version = "v1", .hidden_if_refused = HIDDEN_NODES,
                    .fields = KUBE_NODE_FIELDS},
    [KUBE_PRIORITY_CLASSES] = {"PriorityClass", "priorityclasses",
                               .api_version = "scheduling.k8s.io/v1",
                               .hidden_if_refused = HIDDEN_PRIORITY_CLASSES,
                               .fields = KUBE_PRIORITY_CLASS_FIELDS},
    [KUBE_QUOTAS] = {"ResourceQuota", "resourcequotas", .api_version = "v1", .is_namespaced = true,
                     .hidden_if_refused = HIDDEN_QUOTAS, .fields = KUBE_QUOTA_FIELDS},
    [KUEUE_CLUSTER_QUEUES] = {"ClusterQueue", "clusterqueues", .hidden_if_refused = HIDDEN_KUEUE,
                              .fields = KUEUE_CLUSTER_QUEUE_FIELDS},
    [KUEUE_LOCAL_QUEUES] = {"LocalQueue", "localqueues", .is_namespaced = true,
                            .hidden_if_refused = HIDDEN_KUEUE, .fields = KUEUE_LOCAL_QUEUE_FIELDS},
    [KUEUE_FLAVORS] = {"ResourceFlavor", "resourceflavors", .hidden_if_refused = HIDDEN_KUEUE,
                       .fields = KUEUE_FLAVOR_FIELDS},
    [KUEUE_PRIORITY_CLASSES] = {"WorkloadPriorityClass", "workloadpriorityclasses",
                                .hidden_if_refused = HIDDEN_KUEUE,
                                .fields = KUBE_PRIORITY_CLASS_FIELDS},
    [KUEUE_COHORTS] = {"Cohort", "cohorts", .hidden_if_refused = HIDDEN_KUEUE,
                       .fields = KUEUE_CLUSTER_QUEUE_FIELDS},
    [KUBE_JOBS] = {"Job", "jobs", .api_version = "batch/v1", .is_namespaced = true,
                   .hidden_if_refused = HIDDEN_JOBS, .fields = KUBE_JOB_FIELDS},
    [KUBE_PODS] = {"Pod", "pods", .api_version = "v1", .is_namespaced = true,
                   .hidden_if_refused = HIDDEN_PODS, .fields = KUBE_POD_FIELDS},
};

const char *kube_capture_file(struct kube_capture *capture, enum kube_kind kind)
{
    return arena_format(&capture->arena, "%s.json", KUBE_KIND_INFO[kind].resource);
}

static const char *api_version_of(const struct kube_capture *capture, enum kube_kind kind)
{
    if (KUBE_KIND_INFO[kind].api_version)
        return KUBE_KIND_INFO[kind].api_version;
    return capture->kueue_version ? capture->kueue_version : "kueue.x-k8s.io/VERSION";
}

const char *kube_capture_path(struct kube_capture *capture, enum kube_kind kind)
{
    const struct kube_kind_info *info = &KUBE_KIND_INFO[kind];
    const char *version = api_version_of(capture, kind);
    const char *scope = "";
    if (info->is_namespaced && capture->namespace)
        scope = arena_format(&capture->arena, "namespaces/%s/", capture->namespace);
    return arena_format(&capture->arena, "/%s/%s/%s%s?limit=%d",
                        strchr(version, '/') ? "apis" : "api", version, scope, info->resource,
                        PAGE_SIZE);
}

static bool is_version(const char *text)
{
    return *text && text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789")] == '\0';
}

static enum kubectl_outcome ask_for_kueue(struct kube_capture *capture, struct error *error)
{
    char *answer;
    enum kubectl_outcome outcome = kubectl_get(&capture->kubectl, KUEUE_GROUP_PATH, &answer, error);
    if (outcome != KUBECTL_ANSWERED)
        return outcome;

    json_t *group = json_loads(answer, 0, NULL);
    const char *version = json_text(group, "preferredVersion.version");
    if (is_version(version)) {
        capture->kueue_version = arena_format(&capture->arena, "kueue.x-k8s.io/%s", version);
    } else {
        error_write(error, true, "the answer names no version of Kueue");
        outcome = KUBECTL_FAILED;
    }
    json_decref(group);
    free(answer);
    return outcome;
}

// Makes `path` that of the page which the token stands for.
static void set_page_path(byte_array *path, const char *first_page, const char *token)
{
    path->count = 0;
    bytes_put(path, first_page);
    bytes_put(path, "&continue=");
    for (const char *next = token; *next; next++)
        bytes_put(path, phrase_of("%%%02X", (unsigned char)*next).text);
}

// Takes over the first page.
static bool save_pages(struct kube_capture *capture, struct kube_list *list, const char *first_path,
                       char *page, struct error *error)
{
    struct intern tokens = {0};
    byte_array token = {0};
    byte_array path = {0};
    bool is_whole = false;
    while (page) {
        bool is_list = kube_list_add_page(list, page, &token);
        free(page);
        if (!is_list || intern_find(&tokens, token.items, token.count) != NO_INDEX) {
            error_write(error, true, "the answer is not the next page of a list, in JSON");
            break;
        }

        is_whole = token.count == 0;
        if (is_whole)
            break;

        intern_add_text(&tokens, token.items);
        set_page_path(&path, first_path, token.items);
        enum kubectl_outcome outcome = kubectl_get(&capture->kubectl, path.items, &page, error);
        if (outcome == KUBECTL_FORBIDDEN || outcome == KUBECTL_NOT_FOUND)
            error_write(error, true, "the server refused a later page of the list; try again");
    }

    intern_free(&tokens);
    array_free(&token);
    array_free(&path);
    return is_whole;
}

static enum kubectl_outcome fetch_list(struct kube_capture *capture, enum kube_kind kind,
                                       struct error *error)
{
    const char *path = kube_capture_path(capture, kind);
    char *page;
    enum kubectl_outcome outcome = kubectl_get(&capture->kubectl, path, &page, error);
    if (outcome != KUBECTL_ANSWERED)
        return outcome;

    // Every page shows the list as it was at the first.
    capture->moment = clock_now(CLOCK_REALTIME) / SECOND * SECOND;

    struct kube_list list = {
        .api_version = api_version_of(capture, kind),
        .kind = KUBE_KIND_INFO[kind].kind,
        .fields = KUBE_KIND_INFO[kind].fields,
        .pseudonyms = capture->anonymizes ? &capture->pseudonyms : NULL,
        .file = folder_add(capture->folder, kube_capture_file(capture, kind), error),
    };
    if (!list.file) {
        free(page);
        return KUBECTL_FAILED;
    }

    kube_list_begin(&list);
    if (!save_pages(capture, &list, path, page, error))
        return KUBECTL_FAILED;
    kube_list_end(&list);
    capture->counts[kind] = list.count;
    return KUBECTL_ANSWERED;
}

bool kube_capture_fetch(struct kube_capture *capture, enum kube_kind kind, struct error *error)
{
    const struct kube_kind_info *info = &KUBE_KIND_INFO[kind];
    if (kind == KUEUE_CLUSTER_QUEUES)
        capture->kueue_outcome = ask_for_kueue(capture, error);

    // Without the ClusterQueues, Kueue's other objects would only refer to what is not there.
    bool is_of_kueue = !info->api_version;
    enum kubectl_outcome outcome = is_of_kueue ? capture->kueue_outcome : KUBECTL_ANSWERED;
    if (outcome == KUBECTL_ANSWERED)
        outcome = fetch_list(capture, kind, error);
    if (kind == KUEUE_CLUSTER_QUEUES)
        capture->kueue_outcome = outcome;

    // Every cluster has Kubernetes' own kinds.
    if (outcome == KUBECTL_NOT_FOUND && !is_of_kueue) {
        error_write(error, true, "the server knows none; is it a Kubernetes API server?");
        outcome = KUBECTL_FAILED;
    }

    capture->outcomes[kind] = outcome;
    if (outcome == KUBECTL_FORBIDDEN)
        capture->note.hidden[info->hidden_if_refused] = true;
    if (outcome == KUBECTL_FAILED)
        error_prefix(error, "nothing was saved, since the %s could not be had: ", info->resource);
    return outcome != KUBECTL_FAILED;
}

static bool check_is_worth_saving(struct kube_capture *capture, struct error *error)
{
    static const enum kube_kind MAIN_KINDS[] = {KUBE_NODES, KUBE_JOBS, KUBE_PODS};

    bool has_any = false;
    for (size_t index = 0; index < LENGTH(MAIN_KINDS); index++) {
        enum kube_kind kind = MAIN_KINDS[index];
        if (capture->outcomes[kind] == KUBECTL_ANSWERED)
            has_any = true;
        else if (folder_lists(capture->folder, kube_capture_file(capture, kind)))
            return fail_environment(error,
                                    "you may not list the %s, so the earlier capture in %s is "
                                    "kept; name another folder",
                                    KUBE_KIND_INFO[kind].resource, folder_path(capture->folder));
    }

    if (!has_any)
        return fail_environment(error,
                                "nothing was saved, since you may list neither nodes, Jobs nor "
                                "pods; ask for that right, or name a --namespace in which you "
                                "have it");
    return true;
}

bool kube_capture_finish(struct kube_capture *capture, struct error *error)
{
    if (!check_is_worth_saving(capture, error))
        return false;

    capture->note.is_anonymized = capture->anonymizes;
    capture->note.hidden[HIDDEN_NAMESPACES] = capture->namespace != NULL;
    const char *note = capture_note_write(&capture->note, &capture->arena);
    const char *date =
        arena_format(&capture->arena, "%sZ\n", date_phrase(capture->moment, NULL).text);
    return folder_add_text(capture->folder, CAPTURE_NOTE_FILE, note, error) &&
           folder_add_text(capture->folder, "date.txt", date, error) &&
           folder_commit(capture->folder, error);
}

void kube_capture_free(struct kube_capture *capture)
{
    kube_pseudonyms_free(&capture->pseudonyms);
    arena_free(&capture->arena);
}
