// Narrows a job to certain pools: those with the features that it needs, those that offer its part
// of a GPU, or those that it was running in. What is returned here lasts until the next job.
#pragma once

#include "workloads/requests/request_parts.h"

// For plain fields and for sbatch's options alike.

// How many of the ways to meet the constraint are tried.
size_t constraint_ways_tried(const char *constraint);

// The pools among `candidates` that meet the constraint in this way.
uint8_t *pools_meeting_constraint(struct request_builder *builder, const uint8_t *candidates,
                                  const char *constraint, size_t way);

// The reason to refuse a job whose constraint no pool meets.
const char *constraint_refusal(struct request_builder *builder, const char *constraint);

// Slurm's two ways to count parts of a GPU.
enum gpu_unit { GPU_UNIT_SHARD, GPU_UNIT_MPS };

// The pools in which so many units are the same fraction of a GPU.
struct gpu_fraction {
    int64_t gpus;
    const uint8_t *pools;
};

struct gpu_fractions {
    struct gpu_fraction *items;
    size_t count;
};

// Pools may cut their GPUs into different numbers of units. This groups the `candidates` by that
// number, and leaves out those in which one GPU has fewer than `wanted`.
struct gpu_fractions gpu_fractions_find(struct request_builder *builder, const uint8_t *candidates,
                                        enum gpu_unit unit, int64_t wanted);

// For plain fields. Each replaces the builder's alternatives, if the job has its field.

bool alternatives_meet_constraint(struct request_builder *builder, const struct job_spec *spec,
                                  struct error *error);

// For `shards`, or else `mps`.
bool alternatives_take_shards(struct request_builder *builder, const struct job_spec *spec,
                              struct error *error);

// Puts alternatives in front, so that a job which is running already stays in its pools if it can.
void alternatives_prefer_recorded_pools(struct request_builder *builder,
                                        const struct job_spec *spec);
