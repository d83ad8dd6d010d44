// Turns the bundles of a Ray placement group into the parts of a request. Bundles that ask for the
// same become the tasks of one part, called a group. The groups come largest first, which is the
// order in which they are placed.
#pragma once

#include "workloads/requests/request_parts.h"

// Fills `groups`, which must be empty, and which the caller frees. Each takes from `base` all that
// a bundle does not say itself.
bool bundle_groups_make(struct request_builder *builder, const struct job_spec *spec,
                        struct request_part base, request_part_array *groups, struct error *error);
