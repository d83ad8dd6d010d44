// A slurm.conf can give one named pool several parts, whose nodes differ in memory, partitions or
// features. Each part is a `struct pool` of its own, and the inventory joins them again by name.
#include "sim/results/inventory.h"

#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/util/memory.h"

// Adds `amount` to pool[counts_key][name], which starts from 0.
static void add_to_count(json_t *pool, const char *counts_key, const char *name, double amount)
{
    json_t *counts = json_object_get(pool, counts_key);
    if (!counts)
        counts = json_put(pool, counts_key, json_object());

    double so_far = json_number_value(json_object_get(counts, name));
    json_put_number(counts, name, so_far + amount);
}

// A new object with what all parts of the pool have in common, and as yet without any node.
static json_t *describe_pool(const struct pool *part)
{
    json_t *pool = json_object();
    json_put(pool, "name", json_string(part->name));
    json_put(pool, "gpu_model", json_string(part->gpu_model));

    // These stay null unless a part has them.
    json_put(pool, "partitions", json_null());
    json_put(pool, "features", json_null());
    json_put(pool, "memory_mib", json_null());
    json_put(pool, "most_memory_mib", json_null());

    json_put_number(pool, "nodes", 0);
    json_put_number(pool, "cpus", in_wholes(part->cpus));
    json_put_number(pool, "threads", (double)max_i64(part->threads, 1));
    json_put_number(pool, "gpus", part->gpus);
    json_put_number(pool, "devices", pool_devices(part));
    json_put_number(pool, "oversubscribe", in_wholes(pool_bookable_each(part)));
    json_put_number(pool, "price_per_hour", pool_hourly_price(part));
    if (part->kinds) {
        for (int32_t device = 0; device < part->device_count; device++)
            add_to_count(pool, "devices_by_type", pool_kind(part, device)->name, 1);
    }
    return pool;
}

static void append_name(json_t *pool, const char *key, const char *name)
{
    const char *so_far = json_text(pool, key);
    const char *separator = *so_far ? "|" : "";
    json_put(pool, key, json_sprintf("%s%s%s", so_far, separator, name));
}

// `list` has a part's partitions or features, with | between them. Those that are new to the pool
// join its own list under `key`, and each has its nodes counted under `counts_key`.
static void add_names(json_t *pool, const char *key, const char *counts_key, const char *list,
                      uint32_t nodes)
{
    if (!list)
        return;
    if (!json_is_string(json_object_get(pool, key)))
        json_put(pool, key, json_string(""));

    char *names = memory_text(list);
    char *rest = names;
    while (rest) {
        const char *name = strsep(&rest, "|");
        if (*name == '\0')
            break;

        bool is_new = !json_object_get(json_object_get(pool, counts_key), name);
        if (is_new)
            append_name(pool, key, name);
        add_to_count(pool, counts_key, name, nodes);
    }
    free(names);
}

static void add_part(json_t *pool, const struct pool *part)
{
    json_put_number(pool, "nodes", figure_in(pool, "pools[]", "nodes") + part->nodes);

    // Before the first part the range of memory is NAN, which fmin and fmax pass over.
    if (part->memory != MEMORY_UNLIMITED) {
        double memory = (double)part->memory / MIB;
        double lowest = fmin(figure_in(pool, "pools[]", "memory_mib"), memory);
        double highest = fmax(figure_in(pool, "pools[]", "most_memory_mib"), memory);
        json_put_number(pool, "memory_mib", lowest);
        json_put_number(pool, "most_memory_mib", highest);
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
        uint32_t number = intern_add_text(&names, part->name);
        if (number == json_array_size(pools))
            json_array_append_new(pools, describe_pool(part));
        add_part(json_array_get(pools, number), part);
    }
    intern_free(&names);
    return pools;
}

struct stream_totals {
    double jobs;
    double run_seconds;
    double cpu_seconds;
    double gpu_seconds;
    int64_t first_submit;
    int64_t last_submit;
};

// The caller frees the array.
static struct stream_totals *totals_by_stream(const struct workload *workload)
{
    struct stream_totals *all = memory_zeroed(intern_count(&workload->streams), sizeof *all);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        const struct job *job = &workload->jobs.items[index];
        struct stream_totals *totals = &all[job->stream];
        if (totals->jobs == 0)
            totals->first_submit = job->submit;
        totals->last_submit = job->submit;

        double seconds = in_seconds(job->runtime);
        struct request_totals size = request_total(workload_request(workload, job->request));
        totals->jobs++;
        totals->run_seconds += seconds;
        totals->cpu_seconds += seconds * (size.cpus / WHOLE);
        totals->gpu_seconds += seconds * (size.gpus / WHOLE);
    }
    return all;
}

json_t *inventory_of_streams(const struct workload *workload)
{
    struct stream_totals *all = totals_by_stream(workload);
    json_t *streams = json_object();
    for (size_t index = 0; index < intern_count(&workload->streams); index++) {
        const struct stream_totals *totals = &all[index];
        if (totals->jobs == 0)
            continue;

        json_t *stream = json_put(streams, intern_at(&workload->streams, index), json_object());
        json_put_number(stream, "jobs", totals->jobs);
        json_put_number(stream, "first_submit", in_seconds(totals->first_submit));
        json_put_number(stream, "last_submit", in_seconds(totals->last_submit));
        json_put_number(stream, "mean_runtime", totals->run_seconds / totals->jobs);
        json_put_number(stream, "cpu_seconds", totals->cpu_seconds);
        json_put_number(stream, "gpu_seconds", totals->gpu_seconds);
    }
    free(all);
    return streams;
}
