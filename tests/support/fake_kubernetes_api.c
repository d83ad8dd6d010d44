// The API server of the stand-in for Kubernetes.
#include <unistd.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "tests/support/fake_kubernetes_state.h"

#define JOBS_PATH "/apis/batch/v1/namespaces/load/jobs"
#define RUN_SELECTOR "headroom.run="

enum {
    FAULT_PERIOD = 5,
    LINES_IN_SHORT_WATCH = 5,
    PAGE_SIZE = 7, // a server may send fewer than were asked for
    WATCH_REST_MICROSECONDS = 5000,
};

static const char *const PATHS[FAKE_COLLECTIONS] = {
    [FAKE_JOBS] = JOBS_PATH,
    [FAKE_PODS] = "/api/v1/namespaces/load/pods",
    [FAKE_EVENTS] = "/api/v1/namespaces/load/events",
};

// Empty if the query lacks it.
static const char *argument(const struct fake_request *request, const char *key)
{
    const char *value =
        MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, key);
    return value ? value : "";
}

static json_t *status_of(unsigned code, const char *message)
{
    return json_pack("{ss s{} ss si}", "kind", "Status", "metadata", "message", message, "code",
                     code);
}

static struct fake_answer status_answer(const struct fake_head *head, unsigned code,
                                        const char *message)
{
    return fake_json_answer(head, code, status_of(code, message));
}

static struct fake_answer throttled_answer(void)
{
    struct fake_answer answer = fake_text_answer(429, "Too many requests, please try again later.");
    answer.header = "Retry-After";
    answer.value = "1";
    return answer;
}

static bool is_selected(const json_t *tree, const char *selector)
{
    if (!*selector)
        return true;
    const char *run = selector + strlen(RUN_SELECTOR);
    return strcmp(json_text(tree, "metadata.labels.headroom.run"), run) == 0;
}

// Watches

struct fake_watch {
    enum fake_collection collection;
    struct phrase selector;
    size_t version; // of the last change that was looked at
    int lines;
    bool expires;
    ssize_t ending; // what to return once `unsent` is out; 0 to go on
    byte_array unsent;
};

static void write_change(struct fake_watch *watch, json_t *change)
{
    enum kubernetes_fault fault = fake_cluster.config.fault;
    json_append_tree(&watch->unsent, change);
    bytes_put(&watch->unsent, "\n");
    watch->lines++;

    if (fault == KUBERNETES_ENDS_WATCHES && watch->lines == LINES_IN_SHORT_WATCH) {
        watch->ending = MHD_CONTENT_READER_END_OF_STREAM;
    } else if (fault == KUBERNETES_DROPS_WATCHES && watch->lines > LINES_IN_SHORT_WATCH) {
        watch->unsent.count /= 2;
        watch->ending = MHD_CONTENT_READER_END_WITH_ERROR;
    }
}

static void write_next_line(struct fake_watch *watch)
{
    if (watch->expires && watch->lines == LINES_IN_SHORT_WATCH) {
        json_t *error = json_pack("{ss so}", "type", "ERROR", "object", status_of(410, "too old"));
        write_change(watch, error);
        json_decref(error);
        watch->ending = MHD_CONTENT_READER_END_OF_STREAM;
        return;
    }

    fake_cluster_advance();
    while (watch->unsent.count == 0 && watch->version < json_array_size(fake_cluster.changes)) {
        json_t *change = json_array_get(fake_cluster.changes, watch->version);
        watch->version++;
        if (json_number_at(change, "collection") == watch->collection &&
            is_selected(json_object_get(change, "object"), watch->selector.text))
            write_change(watch, change);
    }
}

// libmicrohttpd's MHD_ContentReaderCallback.
static ssize_t read_watch(void *context, uint64_t position, char *buffer, size_t room)
{
    (void)position;
    struct fake_watch *watch = context;
    if (watch->unsent.count == 0 && watch->ending != 0)
        return watch->ending;

    pthread_mutex_lock(fake_lock());
    if (watch->unsent.count == 0)
        write_next_line(watch);
    pthread_mutex_unlock(fake_lock());
    if (watch->unsent.count == 0) {
        usleep(WATCH_REST_MICROSECONDS);
        return 0;
    }

    size_t size = watch->unsent.count < room ? watch->unsent.count : room;
    memcpy(buffer, watch->unsent.items, size);
    watch->unsent.count -= size;
    memmove(watch->unsent.items, watch->unsent.items + size, watch->unsent.count);
    return (ssize_t)size;
}

static void free_watch(void *context)
{
    struct fake_watch *watch = context;
    array_free(&watch->unsent);
    free(watch);
}

static struct fake_answer answer_watch(const struct fake_head *head,
                                       const struct fake_request *request,
                                       enum fake_collection collection)
{
    fake_cluster.facts.watches++;
    if (fake_cluster.config.fault == KUBERNETES_FORBIDS_WATCHES)
        return status_answer(head, 403, "cannot watch");

    struct fake_watch *watch = memory_zeroed(1, sizeof *watch);
    watch->collection = collection;
    watch->selector = phrase_of("%s", argument(request, "labelSelector"));
    watch->version = strtoul(argument(request, "resourceVersion"), NULL, 10);
    if (fake_cluster.config.fault == KUBERNETES_EXPIRES_WATCHES) {
        watch->expires = !fake_cluster.has_expired[collection];
        fake_cluster.has_expired[collection] = true;
    }

    struct MHD_Response *stream =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BUFSIZ, read_watch, watch, free_watch);
    return (struct fake_answer){.status = 200, .stream = stream};
}

// Lists

// A page's token is the list's version and the index of its first object, with a character between
// them that a URL must escape.
static struct fake_answer answer_list(struct fake_head *head, const struct fake_request *request,
                                      enum fake_collection collection)
{
    size_t version = json_array_size(fake_cluster.changes);
    size_t index = 0;
    const char *token = argument(request, "continue");
    if (*token) {
        char *rest;
        version = strtoul(token, &rest, 10);
        index = *rest == '&' ? strtoul(rest + 1, NULL, 10) : SIZE_MAX;
        fake_cluster.facts.later_pages++;
        if (fake_cluster.config.fault == KUBERNETES_EXPIRES_A_PAGE &&
            fake_cluster.facts.later_pages == 1)
            return status_answer(head, 410, "The provided continue parameter is too old");
    }

    json_t *items = json_array();
    const fake_objects *objects = &fake_cluster.objects[collection];
    for (; index < objects->count && json_array_size(items) < PAGE_SIZE; index++) {
        const struct fake_object *object = &objects->items[index];
        if (!object->is_deleted && is_selected(object->tree, argument(request, "labelSelector")))
            json_array_append(items, object->tree);
    }

    json_t *metadata = json_pack("{so}", "resourceVersion", json_sprintf("%zu", version));
    if (index < objects->count)
        json_put(metadata, "continue", json_sprintf("%zu&%zu", version, index));
    return fake_list_answer(head, json_pack("{so so}", "metadata", metadata, "items", items));
}

static struct fake_answer answer_read(struct fake_head *head, const struct fake_request *request,
                                      enum fake_collection collection)
{
    if (collection == FAKE_EVENTS && fake_cluster.config.fault == KUBERNETES_HIDES_EVENTS)
        return status_answer(head, 403, "events is forbidden");
    if (collection != FAKE_EVENTS && !*argument(request, "labelSelector"))
        fake_cluster.facts.unselected_reads++;

    if (*argument(request, "watch"))
        return answer_watch(head, request, collection);
    return answer_list(head, request, collection);
}

// Jobs

// A refusal echoes the request's credential, as a careless proxy might.
static struct fake_answer redirect_answer(const struct fake_request *request)
{
    const char *credential =
        MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, "Authorization");
    struct fake_answer answer = fake_text_answer(307, credential ? credential : "moved");
    answer.header = "Location";
    answer.value = "/elsewhere";
    return answer;
}

static struct fake_answer answer_submit(struct fake_head *head, const struct fake_request *request)
{
    fake_submit_count(head, request->body);
    enum kubernetes_fault fault = KUBERNETES_WELL;
    if (head->facts.submits % FAULT_PERIOD == 0)
        fault = fake_cluster.config.fault;

    if (fault == KUBERNETES_THROTTLES)
        return throttled_answer();
    if (fault == KUBERNETES_REDIRECTS)
        return redirect_answer(request);
    if (strstr(request->body, "paralelism") && *argument(request, "fieldValidation"))
        return status_answer(head, 400, "strict decoding error: unknown field \"spec.paralelism\"");

    json_t *job = fake_cluster_add_job(json_loads(request->body, 0, NULL), fault);
    return fake_json_answer(head, 201, json_incref(job));
}

static struct fake_answer answer_about_job(const struct fake_head *head,
                                           const struct fake_request *request, const char *name)
{
    struct fake_object *job = fake_cluster_find_job(name);
    if (!job)
        return status_answer(head, 404, "jobs.batch not found");
    if (strcmp(request->method, "GET") == 0)
        return fake_json_answer(head, 200, json_incref(job->tree));

    enum kubernetes_fault fault = fake_cluster.config.fault;
    fake_cluster.deletes++;
    if (fault == KUBERNETES_THROTTLES && fake_cluster.deletes % FAULT_PERIOD == 0)
        return throttled_answer();

    bool propagates = strcmp(argument(request, "propagationPolicy"), "Background") == 0;
    fake_cluster_delete_job(job, propagates && fault != KUBERNETES_KEEPS_PODS);
    return fake_json_answer(head, 200, json_pack("{ss ss}", "kind", "Status", "status", "Success"));
}

struct fake_answer fake_kubernetes_answer(struct fake_head *head,
                                          const struct fake_request *request)
{
    const char *path = request->path;
    fake_cluster_advance();

    if (strcmp(path, "/version") == 0)
        return fake_json_answer(head, 200, json_pack("{ss}", "gitVersion", "v1.34.3"));
    if (strstr(path, "/selfsubjectaccessreviews")) {
        bool is_allowed = fake_cluster.config.fault != KUBERNETES_FORBIDS_DELETES;
        return fake_json_answer(head, 201, json_pack("{s{sb}}", "status", "allowed", is_allowed));
    }
    if (strcmp(path, JOBS_PATH) == 0 && strcmp(request->method, "POST") == 0)
        return answer_submit(head, request);
    if (strncmp(path, JOBS_PATH "/", strlen(JOBS_PATH "/")) == 0)
        return answer_about_job(head, request, path + strlen(JOBS_PATH "/"));

    for (enum fake_collection collection = 0; collection < FAKE_COLLECTIONS; collection++)
        if (strcmp(path, PATHS[collection]) == 0 && strcmp(request->method, "GET") == 0)
            return answer_read(head, request, collection);

    if (strcmp(path, "/elsewhere") == 0)
        fake_cluster.facts.followed_redirects++;
    return status_answer(head, 403, "that is forbidden in the namespace");
}
