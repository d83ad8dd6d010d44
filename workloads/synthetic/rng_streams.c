#include "workloads/synthetic/rng_streams.h"

#include "base/util/memory.h"
#include "base/util/numbers.h"

struct dice dice_of(uint64_t seed, uint32_t replication, const char *stream)
{
    return (struct dice){.seed = scramble_text(scramble(scramble(seed) + replication), stream)};
}

gsl_rng *dice_for(struct dice *dice, const char *field)
{
    gsl_rng *generator = memory_checked(gsl_rng_alloc(gsl_rng_mt19937));
    gsl_rng_set(generator, (unsigned long)(scramble_text(dice->seed, field) >> 32));
    array_push(&dice->generators, generator);
    return generator;
}

void dice_free(struct dice *dice)
{
    while (dice->generators.count > 0)
        gsl_rng_free(array_pop(&dice->generators));
    array_free(&dice->generators);
}
