// What the readers of KubeRay's manifests and of the files of Ray's cluster launcher share.
#pragma once

#include "sim/scenario/cluster/cluster_file.h"
#include "sim/scenario/cluster/pools.h"

// Whether the start of the text has this key, at any depth and outside comments. The text is not
// parsed, so this is cheap and never fails.
bool ray_text_has_key(const struct text *text, const char *key);

// Returns what a path such as "spec.containers.0.env" leads to, or NULL. Of a list, only item 0 can
// be named. `doc` may be NULL.
const struct doc *ray_doc_at(const struct doc *doc, const char *path);

// Returns the text that a path leads to, or an empty text if there is none.
const char *ray_text_at(const struct doc *doc, const char *path);

// Returns the number of items in `doc` if it is of this kind, and else 0. `doc` may be NULL.
size_t ray_count_items(const struct doc *doc, enum doc_kind kind);

// These read a quantity as Kubernetes writes it, such as 500m, 200G or 5Gi, into the units of
// base/util/units.h. If `doc` is NULL, they leave the result alone.
bool ray_read_count(const struct doc *doc, int64_t max, int64_t *count, struct error *error);
bool ray_read_amount(const struct doc *doc, int64_t *amount, struct error *error);
bool ray_read_memory(const struct doc *doc, int64_t *bytes, struct error *error);
bool ray_read_gpus(const struct doc *doc, int32_t *gpus, struct error *error);

// Reads Ray's own map of resources, in which CPU, GPU and memory stand among the custom ones. `map`
// may be NULL.
bool ray_read_resources(const struct doc *map, struct pool *pool, struct arena *arena,
                        struct error *error);

// Returns a pool with a new name like `name`, unknown CPUs, no GPUs and unlimited memory.
struct pool ray_new_pool(const struct cluster_source *source, const char *name);

// Reads the resources and labels of the nodes of a KubeRay group, the head's or a worker group.
// This is in ray_kuberay_pod.c.
bool kuberay_read_pod(const struct cluster_source *source, const struct doc *group,
                      struct pool *pool, struct error *error);
