// Each request has a set of pools that it can run on. For each such set, the jobs that cannot run
// outside it make up a demand that these pools alone must meet. Each stream is likewise a demand on
// the whole cluster, over the time from its first submit to its last.
#include "sim/results/hot_spots.h"

#include <math.h>
#include <string.h>

#include "base/util/format.h"
#include "base/util/memory.h"

// A bit for each pool. All pools from the last bit on share that bit.
typedef uint64_t pool_set;

#define ALL_POOLS (~(pool_set)0)

enum {
    LAST_POOL_BIT = 63,

    // Each set that is checked is compared with every other, so their number needs a bound.
    MAX_SETS_CHECKED = 256,

    // A few jobs, or a burst, make a queue that drains by itself. So a demand counts only if it has
    // this many jobs, and they arrive over this many times their mean run time.
    MIN_JOBS = 50,
    MIN_RUN_TIMES = 5,
};

// The work that some jobs bring.
struct work_demand {
    double jobs;
    double run_seconds;
    double cpu_seconds;
    double gpu_seconds;
    int64_t first_submit;
    int64_t last_submit;
};

static pool_set bit_of(size_t pool)
{
    return UINT64_C(1) << min_i64((int64_t)pool, LAST_POOL_BIT);
}

static bool task_fits(const struct pool *pool, const struct request *request)
{
    return pool_suits(pool, request) && request->cpus <= pool->cpus &&
           request->memory <= pool->memory && request->gpus <= pool_devices(pool) * WHOLE;
}

// The pools that can take a task of any part of the request.
static pool_set usable_pools(const struct cluster *cluster, const struct request *request)
{
    pool_set pools = 0;
    for (const struct request *part = request; part; part = request_next_part(part)) {
        for (size_t index = 0; index < cluster->pools.count; index++) {
            const struct pool *pool = &cluster->pools.items[index];
            if (pool->nodes > 0 && task_fits(pool, part))
                pools |= bit_of(index);
        }
    }
    return pools;
}

// What the jobs of one request have in common.
struct request_demand {
    uint32_t set; // the number of its set of pools
    double time_factor;
    double cpus;
    double gpus;
};

// Jobs must be added in order of submit.
static inline void demand_add_job(struct work_demand *demand, const struct job *job,
                                  const struct request_demand *request, double seconds)
{
    if (demand->jobs == 0)
        demand->first_submit = job->submit;
    demand->last_submit = job->submit;

    demand->jobs++;
    demand->run_seconds += seconds;
    demand->cpu_seconds += seconds * request->cpus;
    demand->gpu_seconds += seconds * request->gpus;
}

// The load on the busier resource of these pools, if the demand arrives over so many seconds. It
// is 0 if the demand is too short-lived to matter.
static double lasting_load(const struct cluster *cluster, pool_set pools,
                           const struct work_demand *demand, double seconds)
{
    if (demand->jobs < MIN_JOBS || seconds < MIN_RUN_TIMES * demand->run_seconds / demand->jobs)
        return 0;

    double cpus = 0;
    double gpus = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pools & bit_of(index)) {
            cpus += pool->nodes * in_wholes(pool->cpus);
            gpus += pool->nodes * in_wholes(pool_bookable(pool));
        }
    }
    return fmax(ratio(demand->cpu_seconds, cpus * seconds),
                ratio(demand->gpu_seconds, gpus * seconds));
}

// "the pool 'a' and 2 more". What a user knows as one pool may be several here, of the same name.
static struct phrase pools_phrase(const struct cluster *cluster, pool_set pools)
{
    const char *first_name = cluster->pools.items[__builtin_ctzll(pools)].name;
    const char *extent = "";
    struct intern names = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const char *name = cluster->pools.items[index].name;
        if (pools & bit_of(index))
            intern_add_text(&names, name);
        else if (strcmp(name, first_name) == 0)
            extent = "a part of ";
    }
    size_t others = intern_count(&names) - 1;
    intern_free(&names);

    if (others == 0)
        return phrase_of("%sthe pool '%s'", extent, first_name);
    return phrase_of("%sthe pool '%s' and %zu more", extent, first_name, others);
}

static pool_set set_at(const struct intern *sets, size_t index)
{
    return *(const pool_set *)intern_at(sets, index);
}

// The work of all jobs that cannot run outside these pools. The submit times are left out.
static struct work_demand demand_confined_to(pool_set pools, const struct intern *sets,
                                             const struct work_demand *by_set)
{
    struct work_demand sum = {0};
    for (size_t set = 0; set < intern_count(sets); set++) {
        bool has_other_pools = (set_at(sets, set) & ~pools) != 0;
        if (has_other_pools)
            continue;

        sum.jobs += by_set[set].jobs;
        sum.run_seconds += by_set[set].run_seconds;
        sum.cpu_seconds += by_set[set].cpu_seconds;
        sum.gpu_seconds += by_set[set].gpu_seconds;
    }
    return sum;
}

static void warn_of_pools(const struct replication *run, const struct intern *sets,
                          const struct work_demand *by_set, struct warnings *warnings)
{
    const struct cluster *cluster = run->config.cluster;
    for (size_t set = 0; set < intern_count(sets) && set < MAX_SETS_CHECKED; set++) {
        pool_set pools = set_at(sets, set);
        struct work_demand demand = demand_confined_to(pools, sets, by_set);
        double load = lasting_load(cluster, pools, &demand, run->load.period);
        if (load >= 1)
            warn(warnings, "overloaded: the jobs that can run only on %s offer it a load of %s",
                 pools_phrase(cluster, pools).text, human_percent(load).text);
    }
}

static void warn_of_streams(const struct replication *run, const struct work_demand *by_stream,
                            struct warnings *warnings)
{
    for (size_t stream = 0; stream < intern_count(&run->workload.streams); stream++) {
        const struct work_demand *demand = &by_stream[stream];
        double seconds = in_seconds(demand->last_submit - demand->first_submit);
        double load = lasting_load(run->config.cluster, ALL_POOLS, demand, seconds);

        // A stream that lasts for most of the run shows in the overall load anyway.
        bool is_short = seconds < run->load.period / 2;
        if (load >= 1 && is_short)
            warn(warnings,
                 "overloaded for a time: the stream '%s' alone offers a load of %s for the %s that "
                 "it lasts",
                 (const char *)intern_at(&run->workload.streams, stream), human_percent(load).text,
                 human_duration(seconds).text);
    }
}

static struct request_demand demand_of_request(const struct cluster *cluster,
                                               const struct request *request, struct intern *sets)
{
    pool_set pools = usable_pools(cluster, request);
    struct request_totals size = request_total(request);
    return (struct request_demand){
        .set = intern_add(sets, &pools, sizeof pools),
        .time_factor = load_time_factor(cluster, request),
        .cpus = size.cpus / WHOLE,
        .gpus = size.gpus / WHOLE,
    };
}

void warn_of_hot_spots(const struct replication *run, struct warnings *warnings)
{
    const struct workload *workload = &run->workload;
    size_t request_count = intern_count(&workload->requests);
    size_t stream_count = intern_count(&workload->streams);
    if (stream_count < 2 && run->config.cluster->pools.count < 2)
        return;

    struct intern sets = {0};
    struct request_demand *by_request = memory_zeroed(request_count, sizeof *by_request);
    for (size_t index = 0; index < request_count; index++)
        by_request[index] =
            demand_of_request(run->config.cluster, workload_request(workload, index), &sets);

    struct work_demand *by_set = memory_zeroed(intern_count(&sets), sizeof *by_set);
    struct work_demand *by_stream = memory_zeroed(stream_count, sizeof *by_stream);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        if (run->schedule.rejections[job->request])
            continue;

        const struct request_demand *request = &by_request[job->request];
        double seconds = request->time_factor *
                         in_seconds(min_i64(job_duration(job), job->cancel - job->submit));
        demand_add_job(&by_set[request->set], job, request, seconds);
        demand_add_job(&by_stream[job->stream], job, request, seconds);
    }

    warn_of_pools(run, &sets, by_set, warnings);
    warn_of_streams(run, by_stream, warnings);

    free(by_stream);
    free(by_set);
    free(by_request);
    intern_free(&sets);
}
