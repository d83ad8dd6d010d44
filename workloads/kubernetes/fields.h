// Reads single fields of an object by their paths, and checks their types. A field that is missing
// or empty is no error.
#pragma once

#include "base/io/doc.h"

// Each gives a collection without items for a field that is missing. The items of a list of maps,
// and the values of a map of texts, are checked too.
bool kube_map_at(const struct doc *doc, const char *path, const struct doc **map,
                 struct error *error);
bool kube_map_of_texts_at(const struct doc *doc, const char *path, const struct doc **map,
                          struct error *error);
bool kube_list_of_maps_at(const struct doc *doc, const char *path, const struct doc **list,
                          struct error *error);

// Each leaves the result alone for a field that is missing. A number is one of 32 bits, and only a
// signed one may be negative.
bool kube_count_at(const struct doc *doc, const char *path, int64_t *count, struct error *error);
bool kube_signed_at(const struct doc *doc, const char *path, int64_t *number, struct error *error);
bool kube_seconds_at(const struct doc *doc, const char *path, int64_t *duration,
                     struct error *error);
bool kube_date_at(const struct doc *doc, const char *path, int64_t *date, struct error *error);

bool kube_text_is(const struct doc *doc, const char *path, const char *text);
bool kube_is_true(const struct doc *doc, const char *path);

// Whether the field is there, and is not empty.
bool kube_has(const struct doc *doc, const char *path);

// The value of one of an object's labels, whose key may have dots; empty if it lacks it.
const char *kube_label(const struct doc *object, const char *key);

// The condition of this type in an object's status; or NULL.
const struct doc *kube_condition(const struct doc *object, const char *type);

// Whether the text has only what the key or the value of a label may have.
bool kube_is_label_text(const char *text);

// Fails at a key of the map that looks like a slip for one of `keys`. Any other key may be one that
// a later Kubernetes has.
bool kube_check_spelling(const struct doc *map, struct names keys, struct error *error);
