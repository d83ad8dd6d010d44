#include "sim/results/inventory.h"

#include <math.h>

#include "base/util/memory.h"

struct stream_totals {
    double jobs, seconds, cpu_seconds, gpu_seconds;
    int64_t first, last;
};

static void add_to_count(json_t *pool, const char *counts_key, const char *name, double more)
{
    json_t *counts = json_object_get(pool, counts_key);
    if (!counts)
        counts = json_put(pool, counts_key, json_object());
    json_put_number(counts, name, json_number_value(json_object_get(counts, name)) + more);
}

static json_t *describe_pool(const struct pool *pool)
{
    json_t *object =
        json_pack("{ss ss? sn sn sn sn}", "name", pool->name, "gpu_model", pool->gpu_model,
                  "partitions", "features", "memory_mib", "most_memory_mib");
    json_put_number(object, "nodes", 0);
    json_put_number(object, "cpus", in_wholes(pool->cpus));
    json_put_number(object, "threads", (double)max_i64(pool->threads, 1));
    json_put_number(object, "gpus", pool->gpus);
    json_put_number(object, "devices", pool_devices(pool));
    json_put_number(object, "oversubscribe", in_wholes(pool_bookable_each(pool)));
    json_put_number(object, "price_per_hour", pool->price_per_hour);
    for (int32_t device = 0; pool->kinds && device < pool->device_count; device++)
        add_to_count(object, "devices_by_type", pool_kind(pool, device)->name, 1);
    return object;
}

// Adds the names in a part's `list` to the pool's under `key`, and counts the nodes of each.
static void add_names(json_t *pool, const char *key, const char *counts_key, const char *list,
                      uint32_t nodes)
{
    if (!list)
        return;
    if (!json_is_string(json_object_get(pool, key)))
        json_put(pool, key, json_string(""));
    char *names = memory_text(list);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, "|")) && *name;) {
        const char *so_far = json_text(pool, key);
        if (!json_object_get(json_object_get(pool, counts_key), name))
            json_put(pool, key, json_sprintf("%s%s%s", so_far, *so_far ? "|" : "", name));
        add_to_count(pool, counts_key, name, nodes);
    }
    free(names);
}

static void add_part(json_t *pool, const struct pool *part)
{
    json_put_number(pool, "nodes", json_figure(pool, "nodes") + part->nodes);
    if (part->memory != MEMORY_UNLIMITED) { // fmin and fmax pass over the NAN of a first part
        double memory = (double)part->memory / MIB;
        json_put_number(pool, "memory_mib", fmin(json_figure(pool, "memory_mib"), memory));
        json_put_number(pool, "most_memory_mib",
                        fmax(json_figure(pool, "most_memory_mib"), memory));
    }
    add_names(pool, "partitions", "nodes_by_partition", part->partitions, part->nodes);
    add_names(pool, "features", "nodes_by_feature", part->features, part->nodes);
    for (const struct resource *each = part->resources; each && each->name; each++)
        add_to_count(pool, "nodes_by_resource", each->name, part->nodes);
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
        struct request_totals total = request_total(workload_request(workload, job->request));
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
