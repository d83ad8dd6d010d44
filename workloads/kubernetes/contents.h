// Tells what a text is, and what it holds, without parsing it. Parsing takes many times as long.
#pragma once

#include "base/io/text.h"

enum kube_content {
    KUBE_HAS_NODES = 1 << 0,
    KUBE_HAS_PODS = 1 << 1,
    KUBE_HAS_JOBS = 1 << 2,
    KUBE_HAS_OTHERS = 1 << 3,

    KUBE_HAS_WORK = KUBE_HAS_PODS | KUBE_HAS_JOBS,
};

// Whether the text starts like a file of Kubernetes. It need not be whole.
bool kube_text_recognise(const struct text *text);

// Returns a set of `enum kube_content`. It never misses a kind, but may take one that an object
// only mentions for its own. It is empty for a text that is not recognised.
unsigned kube_text_contents(const struct text *text);

// Returns where the value of the next `key` of a map starts, in YAML or JSON; or NULL.
const char *kube_find_value(const char *start, const char *end, const char *key);

// The length of the name of a kind that a text starts with.
size_t kube_kind_length(const char *text);
