#include "workloads/synthetic/rng_streams.h"

#include "base/util/memory.h"
#include "base/util/numbers.h"

struct rng_streams rng_streams_init(uint64_t seed, uint32_t replication, const char *stream)
{
    return (struct rng_streams){.seed = mix64_text(mix64(mix64(seed) + replication), stream)};
}

gsl_rng *rng_streams_open(struct rng_streams *rngs, const char *field)
{
    gsl_rng *generator = memory_checked(gsl_rng_alloc(gsl_rng_mt19937));
    gsl_rng_set(generator, (unsigned long)(mix64_text(rngs->seed, field) >> 32));
    array_push(&rngs->generators, generator);
    return generator;
}

void rng_streams_free(struct rng_streams *rngs)
{
    while (rngs->generators.count > 0)
        gsl_rng_free(array_pop(&rngs->generators));
    array_free(&rngs->generators);
}
