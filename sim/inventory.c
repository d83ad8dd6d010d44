#include "sim/inventory.h"

#include "base/memory.h"

struct stream_totals {
    double jobs, seconds, cpu_seconds, gpu_seconds;
    int64_t first, last;
};

json_t *inventory_of_pools(const struct cluster *cluster)
{
    json_t *pools = json_array();
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        json_t *object =
            json_pack("{ss ss? ss? ss?}", "name", pool->name, "gpu_model", pool->gpu_model,
                      "partitions", pool->partitions, "features", pool->features);
        json_put_number(object, "nodes", pool->nodes);
        json_put_number(object, "cpus", in_wholes(pool->cpus));
        json_put(object, "memory_mib",
                 pool->memory == MEMORY_UNLIMITED ? json_null()
                                                  : json_of_number((double)pool->memory / MIB));
        json_put_number(object, "gpus", pool->gpus);
        json_put_number(object, "devices", pool_devices(pool));
        json_put_number(object, "oversubscribe", in_wholes(pool_bookable_each(pool)));
        json_put_number(object, "price_per_hour", pool->price_per_hour);
        json_array_append_new(pools, object);
    }
    return pools;
}

static struct stream_totals *totals_by_stream(const struct workload *workload)
{
    struct stream_totals *all = memory_zeroed(intern_count(&workload->streams), sizeof *all);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        struct total total = request_total(workload_request(workload, job->request));
        struct stream_totals *totals = &all[job->stream];
        if (totals->jobs++ == 0)
            totals->first = job->submit;
        totals->last = job->submit;
        totals->seconds += in_seconds(job->runtime);
        totals->cpu_seconds += in_seconds(job->runtime) * (total.cpus / WHOLE);
        totals->gpu_seconds += in_seconds(job->runtime) * (total.gpus / WHOLE);
    }
    return all;
}

json_t *inventory_of_streams(const struct workload *workload)
{
    struct stream_totals *all = totals_by_stream(workload);
    json_t *streams = json_object();
    for (size_t stream = 0; stream < intern_count(&workload->streams); stream++) {
        const struct stream_totals *totals = &all[stream];
        if (totals->jobs == 0)
            continue;
        json_t *object = json_put(streams, intern_at(&workload->streams, stream), json_object());
        json_put_number(object, "jobs", totals->jobs);
        json_put_number(object, "first_submit", in_seconds(totals->first));
        json_put_number(object, "last_submit", in_seconds(totals->last));
        json_put_number(object, "mean_runtime", totals->seconds / totals->jobs);
        json_put_number(object, "cpu_seconds", totals->cpu_seconds);
        json_put_number(object, "gpu_seconds", totals->gpu_seconds);
    }
    free(all);
    return streams;
}
