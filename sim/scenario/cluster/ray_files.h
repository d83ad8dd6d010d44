// What the readers of KubeRay's manifests and of the cluster launcher's files share.
#pragma once

#include "sim/scenario/cluster/cluster_config.h"
#include "sim/scenario/cluster/pools.h"

// Whether a key stands in the first part of the text, outside comments.
bool ray_has_key(const struct text *text, const char *key);

// What a path of keys, joined by blanks, leads to; or NULL. The key 0 is a list's first item.
const struct doc *ray_doc_at(const struct doc *doc, const char *path);

// Empty for anything but a text.
const char *ray_text_at(const struct doc *doc, const char *path);

// As Kubernetes writes them: 500m, 200G, 5Gi. The result is in `unit`s, and left alone without
// `doc`.
bool ray_read_quantity(const struct doc *doc, int64_t unit, int64_t max, int64_t *value,
                       struct error *error);

// Ray's own map, in which CPU, GPU and memory stand among the custom resources. It may be NULL.
bool ray_read_resources(const struct doc *map, struct pool *pool, struct arena *arena,
                        struct error *error);

// Its CPUs are unknown, and it has no GPUs and no limit to its memory.
struct pool ray_blank_pool(const struct cluster_source *source, const char *name);
