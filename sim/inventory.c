#include "sim/inventory.h"

#include "base/memory.h"

struct stream_totals {
    double jobs, seconds, cpu_seconds, gpu_seconds;
    int64_t first, last;
};

static json_t *describe_pool(const struct pool *pool)
{
    json_t *object = json_pack("{ss ss? sn ss?}", "name", pool->name, "gpu_model", pool->gpu_model,
                               "partitions", "features", pool->features);
    json_put_number(object, "nodes", 0);
    json_put_number(object, "cpus", in_wholes(pool->cpus));
    json_put(object, "memory_mib",
             pool->memory == MEMORY_UNLIMITED ? json_null()
                                              : json_of_number((double)pool->memory / MIB));
    json_put_number(object, "gpus", pool->gpus);
    json_put_number(object, "devices", pool_devices(pool));
    json_put_number(object, "oversubscribe", in_wholes(pool_bookable_each(pool)));
    json_put_number(object, "price_per_hour", pool->price_per_hour);
    return object;
}

static void add_to_partition(json_t *pool, const char *partition, uint32_t nodes)
{
    json_t *counts = json_object_get(pool, "nodes_by_partition");
    if (!counts)
        counts = json_put(pool, "nodes_by_partition", json_object());
    const json_t *so_far = json_object_get(counts, partition);
    if (!so_far) {
        const char *names = json_text(pool, "partitions");
        json_put(pool, "partitions", json_sprintf("%s%s%s", names, *names ? "|" : "", partition));
    }
    json_put_number(counts, partition, json_number_value(so_far) + nodes);
}

static void add_part(json_t *pool, const struct pool *part)
{
    json_put_number(pool, "nodes", json_figure(pool, "nodes") + part->nodes);
    if (!part->partitions)
        return;
    if (!json_is_string(json_object_get(pool, "partitions")))
        json_put(pool, "partitions", json_string(""));
    char *names = memory_text(part->partitions);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, "|")) && *name;)
        add_to_partition(pool, name, part->nodes);
    free(names);
}

json_t *inventory_of_pools(const struct cluster *cluster)
{
    json_t *pools = json_array();
    struct intern names = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *part = &cluster->pools.items[index];
        uint32_t number = intern_name(&names, part->name);
        if (number == json_array_size(pools))
            json_array_append_new(pools, describe_pool(part));
        add_part(json_array_get(pools, number), part);
    }
    intern_free(&names);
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
