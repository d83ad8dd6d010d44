// Puts the names and values of a summary into words. Texts live in the arena or in the summary.
#pragma once

#include "base/metrics/figure.h"
#include "base/metrics/summary.h"
#include "base/util/arena.h"

// "95th-percentile wait of training", for streams.training.wait.p95.
const char *figure_words(struct arena *arena, const char *name);

// "the mean wait under 30m and the GPU use above 60%", for the goals of a summary.
const char *goals_words(struct arena *arena, const json_t *summary);

// "2-4 GPUs", for a class of size.
struct phrase size_words(const json_t *summary, const char *size_class);

// "a100 nodes" for cluster.a100.nodes, and "backfill" for policy.backfill.
const char *key_words(struct arena *arena, const char *key);
const char *value_words(struct arena *arena, const json_t *value);

// "8 a100 nodes, backfill none", for a point's `set` without the key `except`, which may be NULL.
const char *set_words(struct arena *arena, const json_t *set, const char *except);

// The figure under `name`, and half the width of its interval, in their unit; "-" if there is none.
struct phrase figure_phrase(const json_t *summary, const char *name);
struct phrase half_width_phrase(const json_t *summary, const char *name);

// "gpu" where a summary's jobs want GPUs, and else "cpu".
const char *main_resource(const json_t *summary);
