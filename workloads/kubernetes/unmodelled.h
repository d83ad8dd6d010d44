// Counts the settings and objects that bear on scheduling and are not modelled, so that each is
// named once. A zeroed list is empty.
#pragma once

#include "base/util/warnings.h"
#include "workloads/kubernetes/objects.h"

struct unmodelled {
    struct intern notes;  // each is a noun, a zero byte, and what is said of it
    ARRAY(size_t) counts; // by note
};

// Counts so many things, such as of the `noun` "pod". The warning has the text, and then the count.
void unmodelled_count(struct unmodelled *list, const char *noun, size_t count, const char *format,
                      ...) __attribute__((format(printf, 4, 5)));

// Counts the settings of a Pod, or of a Job's template. `noun` says which.
void unmodelled_count_pod(struct unmodelled *list, const char *noun, const struct doc *pod);

// Counts those of a Job that are outside its template.
void unmodelled_count_job(struct unmodelled *list, const struct doc *job);

// Whether the object is a controller of pods, and no reader takes it.
bool unmodelled_makes_pods(const struct kube_object *object);

// Counts an object that no reader takes, if it is of a kind that bears on scheduling.
void unmodelled_count_object(struct unmodelled *list, const struct kube_object *object);

void unmodelled_add(struct unmodelled *list, const struct unmodelled *more);
void unmodelled_warn(const struct unmodelled *list, const char *path, struct warnings *warnings);
void unmodelled_free(struct unmodelled *list);
