// Remembers what a script's function has returned, by a digest of all that it reads. Many nodes are
// alike, and so are many waiting jobs, so this spares most calls of most scripts.
//
// It holds only for a function that keeps no state. So the first repeats are still put to the
// script, and if one of those gets another answer, the cache is never used.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { CACHED_ANSWERS = 512, CHECKED_REPEATS = 1000 };

struct cached_answer {
    uint64_t digest;
    double number;
};

// A zeroed one is empty.
struct answer_cache {
    struct cached_answer answers[CACHED_ANSWERS];
    uint32_t checked_repeats;
    bool is_off;
};

static inline bool answer_cache_is_trusted(const struct answer_cache *cache)
{
    return !cache->is_off && cache->checked_repeats >= CHECKED_REPEATS;
}

static inline bool answer_cache_find(const struct answer_cache *cache, uint64_t digest,
                                     double *number)
{
    const struct cached_answer *answer = &cache->answers[digest % CACHED_ANSWERS];
    if (!answer_cache_is_trusted(cache) || answer->digest != digest)
        return false;

    *number = answer->number;
    return true;
}

static inline void answer_cache_add(struct answer_cache *cache, uint64_t digest, double number)
{
    struct cached_answer *answer = &cache->answers[digest % CACHED_ANSWERS];
    if (answer->digest == digest && answer->number != number)
        cache->is_off = true;
    else if (answer->digest == digest && !cache->is_off)
        cache->checked_repeats++;
    *answer = (struct cached_answer){.digest = digest, .number = number};
}
