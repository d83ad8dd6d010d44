// What the readers of KubeRay's manifests and of the files of Ray's cluster launcher share.
#pragma once

#include "sim/scenario/cluster/cluster_file.h"
#include "sim/scenario/cluster/pools.h"
#include "workloads/kubernetes/quantities.h"

// Whether the start of the text has this key, at any depth and outside comments. The text is not
// parsed, so this is cheap and never fails.
bool ray_text_has_key(const struct text *text, const char *key);

// Reads Ray's own map of resources, in which CPU, GPU and memory stand among the custom ones. `map`
// may be NULL.
bool ray_read_resources(const struct doc *map, struct pool *pool, struct arena *arena,
                        struct error *error);

// Returns a pool with a new name like `name`, unknown CPUs, no GPUs and unlimited memory.
struct pool ray_new_pool(const struct cluster_source *source, const char *name);

// Lets a pool have from `min` to `max` nodes, under Ray's autoscaler. If they are equal, its size
// is fixed. The caller gives it `max` nodes.
void ray_set_range(const struct cluster_source *source, struct pool *pool, int64_t min, int64_t max,
                   int64_t idle);

// Reads a timeout that is a number of these units, such as MINUTE. If the map lacks the key, it
// leaves the result alone.
bool ray_read_timeout(const struct doc *map, const char *key, int64_t unit, int64_t *timeout,
                      struct error *error);

// Reads the resources and labels of the nodes of a KubeRay group, the head's or a worker group.
// This is in ray_kuberay_pod.c.
bool kuberay_read_pod(const struct cluster_source *source, const struct doc *group,
                      struct pool *pool, struct error *error);
