#include "workloads/synthetic/instance_times.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <string.h>

#include "base/util/memory.h"
#include "workloads/synthetic/distribution.h"

// Those of one pool. They are made at its first launch.
struct pool_generators {
    struct rng_streams rngs;
    struct sampler boot;
    gsl_rng *lifetime;
    gsl_rng *failure;
};

struct instance_sampler {
    const struct cluster *cluster;
    uint64_t seed;
    struct pool_generators *by_pool;
};

struct instance_sampler *instance_sampler_create(const struct cluster *cluster, uint64_t seed)
{
    struct instance_sampler *sampler = memory_zeroed(1, sizeof *sampler);
    sampler->cluster = cluster;
    sampler->seed = seed;
    sampler->by_pool = memory_zeroed(cluster->pools.count, sizeof *sampler->by_pool);
    return sampler;
}

void instance_sampler_destroy(struct instance_sampler *sampler)
{
    if (!sampler)
        return;

    for (size_t pool = 0; pool < sampler->cluster->pools.count; pool++)
        rng_streams_free(&sampler->by_pool[pool].rngs);
    free(sampler->by_pool);
    free(sampler);
}

// The parts of one pool share its name, and must not share their draws.
static uint32_t earlier_namesakes(const struct cluster *cluster, const struct pool *pool)
{
    uint32_t count = 0;
    for (uint32_t number = 0; number < pool->number; number++) {
        if (strcmp(cluster->pools.items[number].name, pool->name) == 0)
            count++;
    }
    return count;
}

static void open_generators(struct instance_sampler *sampler, const struct pool *pool)
{
    struct pool_generators *generators = &sampler->by_pool[pool->number];
    uint32_t part = earlier_namesakes(sampler->cluster, pool);
    generators->rngs = rng_streams_init(sampler->seed, part, pool->name);
    generators->lifetime = rng_streams_open(&generators->rngs, "spot");
    generators->failure = rng_streams_open(&generators->rngs, "failures");
    if (pool->autoscale.boot_draws)
        generators->boot = sampler_init(pool->autoscale.boot_draws, &generators->rngs, "boot");
}

// NEVER for a mean of 0. A node stays up for at least a microsecond.
static int64_t draw_time_up(gsl_rng *generator, int64_t mean)
{
    if (mean == 0)
        return NEVER;
    return 1 + llround(fmin(gsl_ran_exponential(generator, (double)mean), (double)CLOCK_MAX));
}

struct instance_times instance_sampler_draw(struct instance_sampler *sampler,
                                            const struct pool *pool)
{
    struct pool_generators *generators = &sampler->by_pool[pool->number];
    if (!generators->lifetime)
        open_generators(sampler, pool);

    struct instance_times times = {
        .boot = pool->autoscale.boot,
        .lifetime = draw_time_up(generators->lifetime, pool->spot.mean_lifetime),
        .time_to_failure = draw_time_up(generators->failure, pool->time_to_failure),
    };
    if (pool->autoscale.boot_draws)
        times.boot = sampler_draw(&generators->boot).number;
    return times;
}
