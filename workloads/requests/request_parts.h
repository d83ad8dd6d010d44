// What the steps of the request builder share.
//
// A request starts as one part in `builder->alternatives`. Each step replaces the alternatives by
// narrower ones: one for each partition, then for each way to meet a constraint, then for each size
// of shard. A step always leaves at least one, if need be a refusal, which says why the job cannot
// run. At the end, the builder interns the parts and links them in order.
//
// A set of pools is an array with a flag for each pool of the cluster. NULL stands for all of them.
#pragma once

#include "workloads/requests/request_builder.h"

enum { MAX_ALTERNATIVES = 64 };

static inline const struct cluster *request_builder_cluster(const struct request_builder *builder)
{
    return builder->submit_context.cluster;
}

static inline size_t request_builder_pool_count(const struct request_builder *builder)
{
    return builder->submit_context.cluster->pools.count;
}

// Each returns an interned copy, or NULL for NULL. Resources with an amount of 0 are left out, and
// the copy is NULL if that leaves none.
const uint8_t *request_builder_intern_pools(struct request_builder *builder, const uint8_t *pools);
const struct label *request_builder_intern_labels(struct request_builder *builder,
                                                  const struct label *labels);
const struct resource *request_builder_intern_resources(struct request_builder *builder,
                                                        const struct resource *resources);

// An empty set, which lasts until the next job.
uint8_t *pool_set_create(struct request_builder *builder);

static inline bool pool_set_has(const uint8_t *pools, size_t pool)
{
    return !pools || pools[pool];
}

// Whether the set, which must not be NULL, has no pool.
bool pool_set_is_empty(const struct request_builder *builder, const uint8_t *pools);

// Adds the part as an alternative that never runs, for this reason.
void alternatives_add_refusal(struct request_builder *builder, struct request_part part,
                              const char *reason);

// Warns, unless the builder has given a warning of this kind before.
void request_builder_warn_once(struct request_builder *builder, enum builder_warning kind,
                               const char *format, ...) __attribute__((format(printf, 3, 4)));

// Makes the request one task that asks for no CPUs, memory or GPUs, and keeps all else.
void request_clear_size(struct request *request);
