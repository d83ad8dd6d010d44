// The shards of a stress test, and their joining. Beside its other files each has PART_FILE, with
// its tally in full, so that the joined percentiles are those of all requests.
#pragma once

#include "base/io/folder.h"
#include "loadgen/tracking/tally.h"

#define PART_FILE "shard.json"

// Shards belong together if their `fingerprint` is the same.
void part_write(const struct tally *tally, uint64_t fingerprint, size_t shard, size_t shards,
                FILE *file);

// The summary of all; NULL unless the folders hold each shard of one test once.
json_t *parts_join(const char *const *folders, size_t count, struct warnings *warnings,
                   struct error *error);

// Adds requests.csv and jobs.csv, each with the rows of one shard after those of another.
bool parts_copy_rows(const char *const *folders, size_t count, struct folder *into,
                     struct error *error);
