// The objects in a file of Kubernetes: what `kubectl get` prints as JSON or YAML, an answer of the
// API, or manifests. A file may have several documents, each of them an object or a list of
// objects.
#pragma once

#include "base/io/doc.h"
#include "base/io/text.h"

// What is put between two files to make one text of them.
#define KUBE_SEPARATOR "---\n"

// Each text is empty if the object does not give it.
struct kube_object {
    const char *kind;        // an item of a PodList is a Pod, even if it does not say so
    const char *api_version; // such as "batch/v1"
    const char *name;
    const char *namespace;
    const struct doc *doc; // a map; its origin is where the object starts
    uint32_t list;         // how many lists end before it in its text
};

// Objects of any kinds, in the order of their files.
struct kube_objects {
    const struct kube_object *items;
    size_t count;
};

// The object lasts only for the call. Returning false stops the reading.
typedef bool kube_visit(void *context, const struct kube_object *object, struct error *error);

// Visits each object in turn. Only one is in memory at a time. It lacks what is long and has no
// bearing on scheduling, such as `managedFields` and `env`.
bool kube_objects_visit(const struct text *text, kube_visit *visit, void *context,
                        struct error *error);

// Returns a copy that lives in `arena`, and borrows only the path of its file.
struct kube_object kube_object_copy(const struct kube_object *object, struct arena *arena);

bool kube_object_is(const struct kube_object *object, const char *kind);

// Whether the object's API group is this one, such as "kueue.x-k8s.io".
bool kube_object_is_of_group(const struct kube_object *object, const char *group);
