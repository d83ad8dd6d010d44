#include "sim/engine/load.h"

#include <math.h>

#include "base/util/memory.h"
#include "scheduler/largest_size.h"
#include "scheduler/speed.h"

// Sums over the jobs that have one request.
struct request_sums {
    size_t jobs;
    size_t without_limit;
    wide_int runtime;
    wide_int duration; // each job cut at its limit, its cancel and the end of the period
};

// Sums over the jobs that can run. Amounts are multiplied by seconds.
struct offered_work {
    double seconds;
    double by_resource[LOAD_RESOURCES];
    double busy_gpus;
};

// The caller frees the array.
static struct request_sums *sum_by_request(const struct workload *workload)
{
    struct request_sums *all = memory_zeroed(intern_count(&workload->requests), sizeof *all);
    int64_t period_end = workload->period_end > 0 ? workload->period_end : NEVER;

    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        struct request_sums *sums = &all[job->request];
        int64_t max_duration = min_i64(job->cancel, period_end) - job->submit;

        sums->jobs++;
        sums->runtime += job->runtime;
        sums->duration += min_i64(job_duration(job), max_duration);
        if (job->limit == NEVER)
            sums->without_limit++;
    }
    return all;
}

static void add_whole_work(struct load *load, const struct request *request,
                           const struct request_sums *sums)
{
    struct request_totals total = request_total(request);
    double seconds = (double)sums->runtime / SECOND;
    load->cpu_seconds += seconds * (total.cpus / WHOLE);
    load->gpu_seconds += seconds * (total.gpus / WHOLE);

    // A job that the site refuses never gets its partition's limit.
    if (!request_ext(request)->refusal)
        load->without_limit += sums->without_limit;
}

double load_time_factor(const struct cluster *cluster, const struct request *request)
{
    const struct request_source *source = request_source(request);
    if (!source->speeds && source->recorded_speed == 0 && !cluster_has_speeds(cluster))
        return 1;

    bool has_gpus = request_total(request).gpus > 0;
    double size = 0;
    double size_times_speed = 0;
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (!pool_suits_some_part(pool, request))
            continue;

        double pool_size = pool->nodes * (has_gpus ? pool->gpus : in_wholes(pool->cpus));
        int64_t speed = has_gpus ? speed_on_gpus(pool, NULL, source->speeds) : speed_of_pool(pool);
        size += pool_size;
        size_times_speed += pool_size * (double)speed;
    }

    if (size == 0)
        return 1;
    int64_t recorded_speed = source->recorded_speed > 0 ? source->recorded_speed : MILLION;
    return (double)recorded_speed * size / size_times_speed;
}

static void add_offered_work(struct offered_work *work, const struct cluster *cluster,
                             const struct request *request, const struct request_sums *sums)
{
    struct request_totals total = request_total(request);
    double seconds = (double)sums->duration / SECOND * load_time_factor(cluster, request);
    work->seconds += seconds;
    work->by_resource[LOAD_CPU] += seconds * total.cpus;
    work->by_resource[LOAD_MEMORY] += seconds * total.memory;
    work->by_resource[LOAD_GPU] += seconds * total.gpus;

    double busy_fraction =
        ratio((double)request->gpu_busy, (double)request_gpu_per_device(request));
    work->busy_gpus += seconds * total.gpus * busy_fraction;
}

// The cluster's memory; 0 unless every node states its own.
static double stated_memory(const struct cluster *cluster)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->nodes > 0 && pool->memory == MEMORY_UNLIMITED)
            return 0;
    }
    return largest_capacity(cluster).memory;
}

static void set_offered(struct load *load, const struct offered_work *work,
                        const struct cluster *cluster)
{
    struct capacity capacity = largest_capacity(cluster);
    const double amounts[LOAD_RESOURCES] = {
        [LOAD_CPU] = (double)capacity.cpus,
        [LOAD_MEMORY] = stated_memory(cluster),
        [LOAD_GPU] = (double)capacity.bookable,
    };
    for (enum load_resource resource = 0; resource < LOAD_RESOURCES; resource++)
        load->offered[resource] =
            ratio(work->by_resource[resource], amounts[resource] * load->period);

    // However often a device is booked, it has only so much time.
    if (cluster_has_sharing(cluster)) {
        double busy = ratio(work->busy_gpus, (double)capacity.devices * load->period);
        load->offered[LOAD_GPU] = fmax(load->offered[LOAD_GPU], busy);
    }
}

struct load load_compute(const struct workload *workload, const struct cluster *cluster,
                         const char *const *rejections)
{
    struct load load = {0};
    if (workload->jobs.count == 0)
        return load;

    struct offered_work work = {0};
    struct request_sums *sums = sum_by_request(workload);
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        const struct request *request = workload_request(workload, index);
        add_whole_work(&load, request, &sums[index]);
        if (rejections && rejections[index])
            load.never_fitting += sums[index].jobs;
        else
            add_offered_work(&work, cluster, request, &sums[index]);
    }
    free(sums);

    double arrival_span = in_seconds(workload->arrivals_end - workload->jobs.items[0].submit);
    double mean_duration = ratio(work.seconds, (double)(workload->jobs.count - load.never_fitting));
    if (workload->period_end > 0)
        load.period = in_seconds(workload->period_end);
    else
        load.period = fmax(arrival_span, mean_duration);
    set_offered(&load, &work, cluster);

    for (enum load_resource resource = 0; resource < LOAD_RESOURCES; resource++)
        if (load.offered[resource] >= 1 && arrival_span >= mean_duration)
            load.is_overloaded = true;
    return load;
}
