// Merges the results of a stress test that was spread over several hosts with --shard.
//
// Percentiles cannot be merged from summaries. So beside its other files, each shard writes
// TEST_SHARD_FILE with its whole tally, and the merged percentiles are those of all requests.
#pragma once

#include "base/io/folder.h"
#include "loadgen/tracking/tally.h"

#define TEST_SHARD_FILE "shard.json"

// Writes TEST_SHARD_FILE. Shards belong to one test if they have the same fingerprint.
void test_shard_write(const struct tally *tally, uint64_t fingerprint, size_t shard,
                      size_t shard_count, FILE *file);

// Returns the summary of the whole test, which the caller owns. It fails, and returns NULL, unless
// the folders hold each shard of one test exactly once.
json_t *shard_merge_summary(const char *const *folders, size_t count, struct warnings *warnings,
                            struct error *error);

// Adds requests.csv and jobs.csv to a folder, each with the rows of one shard after another.
bool shard_merge_rows(const char *const *folders, size_t count, struct folder *into,
                      struct error *error);
