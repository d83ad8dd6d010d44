// Kubernetes' label selectors, in kubectl's syntax, with `|` between alternatives:
//
//     model in (a100,h100), !spot | zone=a
//
// A selector holds if one of its terms does, and a term if all its expressions do. An expression is
// KEY, !KEY, KEY=VALUE, KEY!=VALUE, KEY in (..), KEY notin (..), KEY>NUMBER or KEY<NUMBER. In a
// list of preferences each term has a weight: `80: zone=a | 20: !spot`.
//
// They are kept as text, since they are matched once for a shape and a pool, and not for each job.
#pragma once

#include "base/util/names.h"
#include "scheduler/request.h"

// What a selector is matched against.
struct selectable {
    const struct label *labels;

    // A node's name is its `metadata.name`, and unless it has such a label also its
    // `kubernetes.io/hostname`. With NULL, every expression on the name holds.
    const char *node_name;
};

// The errors name neither the key nor the place.
bool selector_check(const char *selector, struct error *error);
bool preferences_check(const char *preferences, struct error *error);

// Fails if a selector that passed the check has any other key.
bool selector_check_keys(const char *selector, struct names keys, struct error *error);

// These take only texts that passed the check, or NULL.

// NULL holds for everything.
bool selector_holds(const char *selector, struct selectable subject);

// The sum of the weights of the terms that hold.
int64_t preferences_weight(const char *preferences, struct selectable subject);

// Whether a selector or a list of preferences may tell two nodes of one pool apart.
bool selector_names_nodes(const char *selector);
