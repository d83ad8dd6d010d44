#include "sim/engine/load.h"

#include <math.h>

#include "base/util/memory.h"

struct demand {
    size_t jobs;
    wide_int runtime, duration;
};

static double stated_memory(const struct cluster *cluster)
{
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].nodes &&
            cluster->pools.items[pool].memory == MEMORY_UNLIMITED)
            return 0;
    return cluster_capacity(cluster).memory;
}

static struct demand *demands_by_request(const struct workload *workload, struct load *load)
{
    struct demand *demands = memory_zeroed(intern_count(&workload->requests), sizeof *demands);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        demands[job->request].jobs++;
        demands[job->request].runtime += job->runtime;
        int64_t end = min_i64(job->cancel, workload->period_end ? workload->period_end : NEVER);
        demands[job->request].duration += min_i64(job_duration(job), end - job->submit);
        load->without_limit +=
            job->limit == NEVER && !request_ext(workload_request(workload, job->request))->refusal;
    }
    return demands;
}

struct load load_of(const struct workload *workload, const struct cluster *cluster,
                    const char *const *rejections)
{
    struct load load = {0};
    struct demand *demands = demands_by_request(workload, &load);
    double work[LOAD_RESOURCES] = {0};
    double seconds = 0;
    double busy = 0;
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        const struct request *request = workload_request(workload, index);
        struct request_totals total = request_total(request);
        load.cpu_seconds += (double)demands[index].runtime / SECOND * (total.cpus / WHOLE);
        load.gpu_seconds += (double)demands[index].runtime / SECOND * (total.gpus / WHOLE);
        if (rejections && rejections[index]) {
            load.never_fitting += demands[index].jobs;
            continue;
        }
        double duration = (double)demands[index].duration / SECOND;
        seconds += duration;
        work[LOAD_CPU] += duration * total.cpus;
        work[LOAD_MEMORY] += duration * total.memory;
        work[LOAD_GPU] += duration * total.gpus;
        busy += duration * total.gpus *
                ratio((double)request->gpu_busy, (double)request_piece(request));
    }
    free(demands);
    if (workload->jobs.count == 0)
        return load;

    double span = in_seconds(workload->arrivals_end - workload->jobs.items[0].submit);
    double mean_duration = ratio(seconds, (double)(workload->jobs.count - load.never_fitting));
    load.period =
        workload->period_end ? in_seconds(workload->period_end) : fmax(span, mean_duration);
    struct capacity capacity = cluster_capacity(cluster);
    load.offered[LOAD_CPU] = ratio(work[LOAD_CPU], (double)capacity.cpus * load.period);
    load.offered[LOAD_MEMORY] = ratio(work[LOAD_MEMORY], stated_memory(cluster) * load.period);
    load.offered[LOAD_GPU] = ratio(work[LOAD_GPU], (double)capacity.bookable * load.period);
    // However often a device is booked, it has only so much time.
    if (cluster_has_sharing(cluster))
        load.offered[LOAD_GPU] =
            fmax(load.offered[LOAD_GPU], ratio(busy, (double)capacity.devices * load.period));
    for (enum load_resource resource = 0; resource < LOAD_RESOURCES; resource++)
        load.is_overloaded |= load.offered[resource] >= 1 && span >= mean_duration;
    return load;
}
