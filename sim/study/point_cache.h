// Simulates the points that a plan or a comparison asks about, and remembers their summaries, so
// that none runs twice. They ask about few points, so a look-up is a linear search.
//
// After a failure nothing more is run, and each new point has the summary NULL. A search over such
// points still ends, so it need only check `failed` when it is over.
#pragma once

#include "sim/study/points.h"
#include "sim/study/study.h"

// Which replications to run, in a study with N replications.
enum seed_set {
    SEARCH_SEEDS, // 0 to N-1, which guide the search
    FRESH_SEEDS,  // N to 2N-1, which confirm its result
};

struct point_key {
    size_t point;
    enum seed_set seeds;
    double growth; // as in struct mix_options: 1 for the workload as it is
    restriction_set lifted;
    struct speed_error speed_error;
    const struct point_changes *changes; // or NULL; they are told apart by their address
};

bool point_keys_are_same(struct point_key key, struct point_key other);

struct cached_point {
    struct point_key key;
    size_t runs_index; // where its runs are in the cache's `runs`
    json_t *summary;
};

struct point_cache {
    struct study *study;
    struct error *error; // gets the first failure
    bool failed;
    struct points runs;
    ARRAY(struct cached_point) entries;
};

// Borrows the study and the error.
struct point_cache point_cache_init(struct study *study, struct error *error);
void point_cache_free(struct point_cache *cache);

// Simulates those of these different points that are not known. They share the study's threads,
// which matters where there are few replications.
void point_cache_fetch(struct point_cache *cache, const struct point_key *keys, size_t count);

// The summary of a point, which is simulated unless it is known; NULL after a failure. The cache
// owns it.
const json_t *point_cache_get(struct point_cache *cache, struct point_key key);

// The summary of a point if it is known, or else NULL. The cache owns it.
const json_t *point_cache_find(const struct point_cache *cache, struct point_key key);

// Where a point that is known has its runs in the cache's `runs`.
size_t point_cache_runs_index(const struct point_cache *cache, struct point_key key);

// As points_differences; NULL unless both points are known.
json_t *point_cache_differences(const struct point_cache *cache, struct point_key key,
                                struct point_key other);
