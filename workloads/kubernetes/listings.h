// Finds the objects of one kind that were deleted between two dumps. Two lists are taken for dumps
// of the same thing at different times only if they have an object in common, since a folder may
// also have a list for each namespace, for each phase or for each page.
#pragma once

#include "base/util/array.h"
#include "workloads/kubernetes/objects.h"

// One object in one list.
struct listing {
    uint32_t object;
    uint32_t list;
    int64_t list_date; // filled in at the end
};

struct object_list {
    int64_t date;          // the latest in any of its objects
    const char *namespace; // of all its objects; NULL if they have several
    bool has_objects;
};

// A zeroed one is empty.
struct listings {
    ARRAY(struct listing) all;
    ARRAY(struct object_list) lists;
    ARRAY(const char *) namespaces; // by object
};

// The caller numbers the objects from 0, as it first meets them. Namespaces are compared as
// pointers. `date` is the latest in the object, or 0.
void listings_add(struct listings *listings, const struct kube_object *object, uint32_t number,
                  const char *namespace, int64_t date);

// Returns, for each object that a later dump lacks, the date of the last dump that has it; and
// NEVER for each other. The caller frees that.
int64_t *listings_find_deleted(struct listings *listings);

void listings_free(struct listings *listings);
