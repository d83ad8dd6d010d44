#include "workloads/kubernetes/objects.h"

#include <ctype.h>
#include <string.h>

#include "base/io/doc_visit.h"
#include "base/util/format.h"

// A text is recognised by this many bytes at its start.
enum { MAX_BYTES_SEARCHED = 1 << 16 };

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

    // The API leaves out the kind of a list's items. With sorted keys the list's own comes after
    // them, so it is looked for in the text.
    const char *unsearched;
    const char *end;
    struct phrase item_kind; // of the current list; empty until it is needed
};

// Returns the value after the next `key` of a map in YAML or JSON, or NULL if there is none.
static const char *find_value(const char *start, const char *end, const char *key)
{
    size_t length = strlen(key);
    const char *match = memmem(start, (size_t)(end - start), key, length);
    while (match) {
        const char *after = match + length;
        const char *colon = after + strspn(after, "\"' ");
        if ((match == start || strchr(" \n\"'{,", match[-1])) && *colon == ':')
            return colon + 1 + strspn(colon + 1, "\"' ");
        match = memmem(after, (size_t)(end - after), key, length);
    }
    return NULL;
}

static size_t word_length(const char *word)
{
    size_t length = 0;
    while (isalnum((unsigned char)word[length]))
        length++;
    return length;
}

// The length of "Pod" in "PodList". It is 0 for "List", and for any other kind.
static size_t item_kind_length(const char *kind)
{
    size_t length = word_length(kind);
    size_t suffix = strlen("List");
    if (length <= suffix || strncmp(kind + length - suffix, "List", suffix) != 0)
        return 0;
    return length - suffix;
}

static void find_item_kind(struct object_reader *reader)
{
    while (!*reader->item_kind.text && reader->unsearched) {
        const char *kind = find_value(reader->unsearched, reader->end, "kind");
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
    };

    // A list comes after its items. The search for kinds moves past this one's.
    if (item_kind_length(object.kind) > 0) {
        find_item_kind(reader);
        reader->item_kind = (struct phrase){0};
        return true;
    }
    if (doc_get(doc, "items") || kube_object_is(&object, "List"))
        return true;

    if (!*object.kind) {
        find_item_kind(reader);
        object.kind = reader->item_kind.text;
    }
    if (!*object.kind)
        return fail_at(error, doc->origin, "this object has no `kind`; add one, such as Pod");
    return reader->visit(reader->context, &object, error);
}

bool kube_text_recognise(const struct text *text)
{
    size_t size = text->size < MAX_BYTES_SEARCHED ? text->size : MAX_BYTES_SEARCHED;
    const char *end = text->bytes + size;
    if (!find_value(text->bytes, end, "apiVersion"))
        return false;
    return find_value(text->bytes, end, "kind") || find_value(text->bytes, end, "items");
}

// YAML's flow style may start with a bracket too, but seldom puts quotes around its keys.
static bool is_json(const char *text)
{
    const char *first = text + strspn(text, " \t\n");
    return (*first == '{' || *first == '[') && first[strspn(first, "[{ \t\n")] == '"';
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

    struct origin start = {.source = text->path, .line = 1};
    if (is_json(text->bytes))
        return doc_visit_json(text->bytes, start, &visitor, error);
    return doc_visit_yaml(text->bytes, start, &visitor, error);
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
