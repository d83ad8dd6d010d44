// Saves a shard of a sweep, and merges saved shards.
//
// A shard's file has one JSON value on each line. The first is a header that describes the whole
// sweep, so a merge needs no scenario. The figures of the shard's runs follow, in order.
#pragma once

#include "sim/study/sweep.h"

#define SHARD_FILE "shard.jsonl"

enum { MAX_SHARDS = 100000 };

// Reads I/N.
bool shard_parse(const char *text, struct shard *shard, struct error *error);

// The sweep must have all the runs of the shard. The caller checks the file for errors.
void shard_write(const struct sweep *sweep, struct shard shard, FILE *file);

// Whether `folder` holds this shard of this very sweep.
bool shard_is_done(const struct sweep *sweep, struct shard shard, const char *folder);

// Fills a zeroed sweep, whose goals live in `arena`. Fails unless the folders hold every shard of
// one sweep, once each. The caller frees the sweep, even after a failure.
bool shards_merge(struct sweep *sweep, struct texts folders, struct arena *arena,
                  struct error *error);
