#include "sim/results/hot_spots.h"

#include <math.h>

#include "base/util/format.h"
#include "base/util/memory.h"

// A bit for each pool; those past the last bit share it.
typedef uint64_t pool_set;

enum { MAX_SETS = 256, MIN_JOBS = 50, MIN_TURNOVERS = 5 };

// Of some jobs: CPUs and GPUs times seconds, and when they arrive.
struct demand {
    double cpus, gpus, seconds, jobs;
    int64_t first, last;
};

static pool_set bit_of(size_t pool)
{
    return UINT64_C(1) << min_i64((int64_t)pool, 63);
}

static pool_set homes_of(const struct cluster *cluster, const struct request *request)
{
    pool_set homes = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->nodes && pool_suits(pool, request) && request->cpus <= pool->cpus &&
            request->memory <= pool->memory && request->gpus <= pool_devices(pool) * WHOLE)
            homes |= bit_of(index);
    }
    const struct request *next = request_next_part(request);
    return next ? homes | homes_of(cluster, next) : homes;
}

static double load_on(const struct cluster *cluster, pool_set pools, struct demand demand,
                      double seconds)
{
    double cpus = 0;
    double gpus = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        cpus += pools & bit_of(index) ? pool->nodes * in_wholes(pool->cpus) : 0;
        gpus += pools & bit_of(index) ? pool->nodes * in_wholes(pool_bookable(pool)) : 0;
    }
    // A few jobs, or a burst, make a queue that drains by itself.
    bool lasts = demand.jobs >= MIN_JOBS && seconds >= MIN_TURNOVERS * demand.seconds / demand.jobs;
    return lasts ? fmax(ratio(demand.cpus, cpus * seconds), ratio(demand.gpus, gpus * seconds)) : 0;
}

static void add_job(struct demand *demand, const struct job *job, const struct request *request)
{
    double seconds = in_seconds(min_i64(job_duration(job), job->cancel - job->submit));
    demand->cpus += seconds * request_total(request).cpus / WHOLE;
    demand->gpus += seconds * request_total(request).gpus / WHOLE;
    demand->seconds += seconds;
    demand->first = demand->jobs++ == 0 ? job->submit : demand->first;
    demand->last = job->submit;
}

static struct phrase pools_words(const struct cluster *cluster, pool_set pools)
{
    const char *first = cluster->pools.items[__builtin_ctzll(pools)].name;
    struct intern names = {0};
    bool is_whole = true;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        if (pools & bit_of(index))
            intern_name(&names, cluster->pools.items[index].name);
        else if (strcmp(cluster->pools.items[index].name, first) == 0)
            is_whole = false;
    }
    size_t others = intern_count(&names) - 1;
    intern_free(&names);
    const char *part = is_whole ? "" : "a part of ";
    return others ? phrase_of("%sthe pool '%s' and %zu more", part, first, others)
                  : phrase_of("%sthe pool '%s'", part, first);
}

static void warn_of_pools(const struct replication *run, const struct intern *sets,
                          const struct demand *demands, struct warnings *warnings)
{
    const struct cluster *cluster = run->config.cluster;
    for (size_t set = 0; set < intern_count(sets) && set < MAX_SETS; set++) {
        pool_set pools = *(const pool_set *)intern_at(sets, set);
        struct demand within = {0};
        for (size_t other = 0; other < intern_count(sets); other++)
            if ((*(const pool_set *)intern_at(sets, other) & ~pools) == 0)
                within = (struct demand){.cpus = within.cpus + demands[other].cpus,
                                         .gpus = within.gpus + demands[other].gpus,
                                         .seconds = within.seconds + demands[other].seconds,
                                         .jobs = within.jobs + demands[other].jobs};
        double load = load_on(cluster, pools, within, run->load.period);
        if (load >= 1)
            warn(warnings, "overloaded: the jobs that can run only on %s offer it a load of %s",
                 pools_words(cluster, pools).text, human_percent(load).text);
    }
}

static void warn_of_streams(const struct replication *run, const struct demand *demands,
                            struct warnings *warnings)
{
    for (size_t stream = 0; stream < intern_count(&run->workload.streams); stream++) {
        double seconds = in_seconds(demands[stream].last - demands[stream].first);
        double load = load_on(run->config.cluster, ~(pool_set)0, demands[stream], seconds);
        if (load >= 1 && seconds < run->load.period / 2)
            warn(warnings,
                 "overloaded for a time: the stream '%s' alone offers a load of %s for the %s that "
                 "it lasts",
                 (const char *)intern_at(&run->workload.streams, stream), human_percent(load).text,
                 human_duration(seconds).text);
    }
}

void warn_of_hot_spots(const struct replication *run, struct warnings *warnings)
{
    const struct workload *workload = &run->workload;
    size_t requests = intern_count(&workload->requests);
    size_t streams = intern_count(&workload->streams);
    if (streams < 2 && run->config.cluster->pools.count < 2)
        return;
    struct intern sets = {0};
    uint32_t *set_of = memory_zeroed(requests, sizeof *set_of);
    for (size_t request = 0; request < requests; request++) {
        pool_set homes = homes_of(run->config.cluster, workload_request(workload, request));
        set_of[request] = intern_add(&sets, &homes, sizeof homes);
    }
    struct demand *demands = memory_zeroed(streams + intern_count(&sets), sizeof *demands);
    for (const struct job *job = workload->jobs.items;
         job < workload->jobs.items + workload->jobs.count; job++) {
        if (run->schedule.rejections[job->request])
            continue;
        add_job(&demands[job->stream], job, workload_request(workload, job->request));
        add_job(&demands[streams + set_of[job->request]], job,
                workload_request(workload, job->request));
    }
    warn_of_pools(run, &sets, demands + streams, warnings);
    warn_of_streams(run, demands, warnings);
    free(demands);
    free(set_of);
    intern_free(&sets);
}
