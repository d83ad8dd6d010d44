// Saves a shard of a sweep, and joins saved shards. A shard's file is JSON, a value to a line:
// first what the whole sweep is, then the figures of each of the shard's runs in order.
#pragma once

#include "sim/study/sweep.h"

#define SHARD_FILE "shard.jsonl"

enum { MAX_SHARDS = 100000 };

// Reads I/N.
bool shard_parse(const char *text, struct shard *shard, struct error *error);

void shard_write(const struct sweep *sweep, struct shard shard, FILE *file);

// Whether `folder` holds this shard of this very sweep.
bool shard_is_done(const struct sweep *sweep, struct shard shard, const char *folder);

// Fills a zeroed sweep, whose goals live in `arena`. Fails unless the folders hold every shard of
// one sweep, once each. The caller frees the sweep, even after a failure.
bool shards_merge(struct sweep *sweep, struct texts folders, struct arena *arena,
                  struct error *error);
