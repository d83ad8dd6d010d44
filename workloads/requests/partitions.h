// What plain jobs and those of sbatch share of getting into a partition.
#pragma once

#include "workloads/requests/request_builder.h"

enum { MAX_ALTERNATIVES = 64 };

typedef ARRAY(const struct partition *) partition_list;

// The higher tiers first. Returns why there are none, or NULL.
const char *partitions_find(struct request_builder *builder, const char *names,
                            partition_list *found);
void partition_enter(struct request_builder *builder, struct link *link,
                     const struct partition *partition);

const uint8_t *request_builder_keep_pools(struct request_builder *builder, const uint8_t *pools);
void chain_add_refusal(struct request_builder *builder, struct link link, const char *why);
