#include "workloads/kubernetes/objects.h"

#include <ctype.h>
#include <string.h>

#include "base/io/doc_visit.h"
#include "base/util/format.h"
#include "workloads/kubernetes/contents.h"

static const char *const UNWANTED_KEYS[] = {
    "managedFields",   "env",
    "envFrom",         "volumeMounts",
    "securityContext", "livenessProbe",
    "readinessProbe",  "startupProbe",
    "images",          "openAPIV3Schema",
};

struct object_reader {
    kube_visit *visit;
    void *context;
    uint32_t lists_ended;

    // The API leaves out the kind of a list's items. With sorted keys the list's own comes after
    // them, so it is looked for in the text.
    const char *unsearched;
    const char *end;
    struct phrase item_kind; // of the current list; empty until it is needed
};

// The length of "Pod" in "PodList". It is 0 for "List", and for any other kind.
static size_t item_kind_length(const char *kind)
{
    size_t length = kube_kind_length(kind);
    size_t suffix = strlen("List");
    if (length <= suffix || strncmp(kind + length - suffix, "List", suffix) != 0)
        return 0;
    return length - suffix;
}

static void find_item_kind(struct object_reader *reader)
{
    while (!*reader->item_kind.text && reader->unsearched) {
        const char *kind = kube_find_value(reader->unsearched, reader->end, "kind");
        reader->unsearched = kind;
        if (kind)
            reader->item_kind = phrase_of("%.*s", (int)item_kind_length(kind), kind);
    }
}

static bool visit_doc(void *context, const struct doc *doc, struct error *error)
{
    struct object_reader *reader = context;
    if (doc->kind != DOC_MAP)
        return fail_at(error, doc->origin,
                       "this is no object of Kubernetes; each must be a map with a `kind`");

    struct kube_object object = {
        .kind = doc_text_at(doc, "kind"),
        .api_version = doc_text_at(doc, "apiVersion"),
        .name = doc_text_at(doc, "metadata.name"),
        .namespace = doc_text_at(doc, "metadata.namespace"),
        .doc = doc,
        .list = reader->lists_ended,
    };

    // A list comes after its items. The search for kinds moves past this one's.
    if (item_kind_length(object.kind) > 0) {
        find_item_kind(reader);
        reader->item_kind = (struct phrase){0};
        reader->lists_ended++;
        return true;
    }
    if (doc_get(doc, "items") || kube_object_is(&object, "List")) {
        reader->lists_ended++;
        return true;
    }

    if (!*object.kind) {
        find_item_kind(reader);
        object.kind = reader->item_kind.text;
    }
    if (!*object.kind)
        return fail_at(error, doc->origin, "this object has no `kind`; add one, such as Pod");
    if (!isupper((unsigned char)*object.kind) || object.kind[kube_kind_length(object.kind)])
        return fail_at(error, doc->origin, "'%.80s' is no kind; write one such as Pod or Job",
                       object.kind);
    return reader->visit(reader->context, &object, error);
}

// YAML's flow style may start with a bracket too, but seldom puts quotes around its keys.
static bool is_json(const char *text)
{
    const char *first = text + strspn(text, " \t\n");
    return (*first == '{' || *first == '[') && first[strspn(first, "[{ \t\n")] == '"';
}

// Returns the end of the documents from `start` on that are all JSON, or all YAML. The files of a
// folder may be of both, and are joined by the line that parts YAML's documents.
static const char *end_of_notation(const char *start, const char *end)
{
    static const char SEPARATOR[] = "\n" KUBE_SEPARATOR;
    const char *next = start;
    for (;;) {
        const char *separator = memmem(next, (size_t)(end - next), SEPARATOR, strlen(SEPARATOR));
        if (!separator)
            return end;

        next = separator + strlen(SEPARATOR);
        if (is_json(start) || is_json(next))
            return separator + 1;
    }
}

static size_t count_lines(const char *start, const char *end)
{
    size_t lines = 0;
    for (const char *line = start; line < end; line = strchr(line, '\n') + 1)
        lines++;
    return lines;
}

static bool visit_documents(const struct text *text, const struct doc_visitor *visitor,
                            struct error *error)
{
    struct origin origin = {.source = text->path, .line = 1};
    const char *start = text->bytes;
    const char *text_end = text->bytes + text->size;
    for (;;) {
        const char *end = end_of_notation(start, text_end);
        size_t size = (size_t)(end - start);
        bool is_read = is_json(start) ? doc_visit_json_part(start, size, origin, visitor, error)
                                      : doc_visit_yaml(start, size, origin, visitor, error);
        if (!is_read || end == text_end)
            return is_read;

        origin.line += count_lines(start, end) + 1;
        start = end + strlen(KUBE_SEPARATOR);
    }
}

bool kube_objects_visit(const struct text *text, kube_visit *visit, void *context,
                        struct error *error)
{
    struct object_reader reader = {
        .visit = visit,
        .context = context,
        .unsearched = text->bytes,
        .end = text->bytes + text->size,
    };
    struct doc_visitor visitor = {
        .visit = visit_doc,
        .context = &reader,
        .list_key = "items",
        .unwanted = NAMES(UNWANTED_KEYS),
    };
    return visit_documents(text, &visitor, error);
}

struct kube_object kube_object_copy(const struct kube_object *object, struct arena *arena)
{
    return (struct kube_object){
        .kind = arena_text(arena, object->kind),
        .api_version = arena_text(arena, object->api_version),
        .name = arena_text(arena, object->name),
        .namespace = arena_text(arena, object->namespace),
        .doc = doc_copy(arena, object->doc),
    };
}

bool kube_object_is(const struct kube_object *object, const char *kind)
{
    return strcmp(object->kind, kind) == 0;
}

bool kube_object_is_of_group(const struct kube_object *object, const char *group)
{
    size_t length = strlen(group);
    return strncmp(object->api_version, group, length) == 0 && object->api_version[length] == '/';
}
