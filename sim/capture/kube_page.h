// Turns one page of a list from the Kubernetes API into the objects that a capture saves.
#pragma once

#include <stdio.h>

#include "base/util/bytes.h"
#include "sim/capture/kube_pseudonyms.h"

// One file's list, as it is being written.
struct kube_list {
    const char *api_version;
    const char *kind;
    const struct kube_member *fields;
    struct kube_pseudonyms *pseudonyms; // or NULL to keep the names
    FILE *file;
    size_t count; // of the objects so far
};

void kube_list_begin(struct kube_list *list);
void kube_list_end(struct kube_list *list);

// Writes what is kept of each of the page's objects, on a line of its own. `next` gets the token
// for the next page, which is empty after the last. Returns false unless the page is a whole list.
bool kube_list_add_page(struct kube_list *list, const char *page, byte_array *next);
