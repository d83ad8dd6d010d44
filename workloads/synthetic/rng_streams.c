#include "workloads/synthetic/rng_streams.h"

#include "base/util/memory.h"
#include "base/util/numbers.h"

struct rng_streams rng_streams_init(uint64_t seed, uint32_t replication, const char *stream)
{
    // The seed is mixed first, or replication 1 of seed 5 would equal replication 0 of seed 6.
    uint64_t replication_seed = mix64(mix64(seed) + replication);
    return (struct rng_streams){.seed = mix64_text(replication_seed, stream)};
}

gsl_rng *rng_streams_open(struct rng_streams *rngs, const char *field)
{
    // GSL's Mersenne Twister takes a seed of 32 bits.
    uint64_t field_seed = mix64_text(rngs->seed, field) >> 32;

    gsl_rng *generator = memory_checked(gsl_rng_alloc(gsl_rng_mt19937));
    gsl_rng_set(generator, (unsigned long)field_seed);
    array_push(&rngs->generators, generator);
    return generator;
}

void rng_streams_free(struct rng_streams *rngs)
{
    for (size_t index = 0; index < rngs->generators.count; index++)
        gsl_rng_free(rngs->generators.items[index]);
    array_free(&rngs->generators);
}
