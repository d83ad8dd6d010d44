#include "workloads/requests/recorded_speed.h"

#include <string.h>

#include "scheduler/node_names.h"
#include "scheduler/speed.h"
#include "workloads/sbatch/slurm_syntax.h"

// What is known of one job, and the speeds of the pools that it may have run on.
struct speed_search {
    const struct cluster *cluster;
    const struct resource *by_model; // NULL for a job without GPUs
    bool has_gpus;

    int64_t slowest; // INT64_MAX until some pool matches
    int64_t fastest;
};

static const struct cluster *recorded_cluster(const struct request_builder *builder)
{
    const struct submit_context *context = &builder->submit_context;
    if (context->recorded_cluster)
        return context->recorded_cluster;
    return context->cluster;
}

static void note_speed(struct speed_search *search, int64_t speed)
{
    search->slowest = min_i64(search->slowest, speed);
    search->fastest = max_i64(search->fastest, speed);
}

static bool has_match(const struct speed_search *search)
{
    return search->slowest != INT64_MAX;
}

// `models` are joined by '|'. With NULL, any model is among them.
static bool is_among(const char *models, const char *model)
{
    return !models || lists_meet_in_any_case(models, model);
}

// Notes the job's speed on those of the pool's GPUs that are of these models.
static void note_pool(struct speed_search *search, const struct pool *pool, const char *models)
{
    if (!pool->kinds || !search->has_gpus) {
        if (is_among(models, pool->gpu_model))
            note_speed(search, speed_on_gpus(pool, NULL, search->by_model));
        return;
    }

    for (int32_t kind = 0; kind < pool->kind_count; kind++)
        if (is_among(models, pool->kinds[kind].name))
            note_speed(search, speed_on_gpus(pool, &pool->kinds[kind], search->by_model));
}

static void search_nodes(struct speed_search *search, struct request_builder *builder,
                         const char *list, const char *models)
{
    struct intern *known = &builder->recorded_node_names;
    const struct cluster *cluster = search->cluster;
    node_names_index(known, cluster);

    // An export may have cut the list short, and then it tells nothing.
    name_array names = {0};
    struct error ignored;
    if (!hostlist_expand(list, &names, &builder->scratch, &ignored))
        names.count = 0;

    for (size_t index = 0; index < names.count; index++) {
        uint32_t node = intern_find(known, names.items[index], strlen(names.items[index]));
        if (node == NO_INDEX)
            continue;

        const struct pool *pool = cluster_pool_of(cluster, node);
        note_pool(search, pool, pool->kinds ? models : NULL);
    }
    array_free(&names);
}

// A pool that only accepts a model is not where a job of that model ran.
static void search_pools(struct speed_search *search, const char *models, const char *partition)
{
    for (size_t index = 0; index < search->cluster->pools.count; index++) {
        const struct pool *pool = &search->cluster->pools.items[index];
        bool is_in_partition = list_has(pool->partitions, partition ? partition : "");
        bool is_ruled_out = partition && pool->partitions && !is_in_partition;
        if (is_ruled_out || (search->has_gpus && pool->gpus == 0))
            continue;

        if (models || is_in_partition)
            note_pool(search, pool, models);
    }
}

static int64_t find_speed(struct speed_search *search, struct request_builder *builder,
                          const struct job_spec *spec)
{
    const char *models = job_spec_text(spec, FIELD_RECORDED_GPU_MODEL);
    if (job_spec_has(spec, FIELD_RECORDED_NODES))
        search_nodes(search, builder, spec->values[FIELD_RECORDED_NODES].text, models);
    if (!has_match(search) && models)
        search_pools(search, models, NULL);
    if (has_match(search))
        return search->slowest;

    if (models)
        return MILLION;

    // What a job asks for tells where it ran only as far as a log recorded it.
    field_set logged = builder->submitter.logged;
    const char *partition = NULL;
    if (field_set_has(logged, FIELD_PARTITION))
        partition = job_spec_text(spec, FIELD_PARTITION);
    if (field_set_has(logged, FIELD_GPU_MODEL) && search->has_gpus)
        models = job_spec_wanted(spec, FIELD_GPU_MODEL);

    search_pools(search, models, partition);
    if (!has_match(search))
        return MILLION;
    if (search->slowest == search->fastest)
        return search->slowest;

    if (!spec->never_started)
        warn(builder->warnings,
             "the trace does not say on which pool some jobs ran, so their run times count as "
             "those at speed 1; export NodeList, or give the stream a `recorded_speed`");
    return MILLION;
}

int64_t recorded_speed_find(struct request_builder *builder, const struct job_spec *spec)
{
    if (!job_spec_has(spec, FIELD_SPEED) && !cluster_has_speeds(recorded_cluster(builder)))
        return 0;

    struct speed_search search = {
        .cluster = recorded_cluster(builder),
        .has_gpus = job_spec_number(spec, FIELD_GPUS, 0) > 0 ||
                    job_spec_number(spec, FIELD_SHARDS, 0) > 0 ||
                    job_spec_number(spec, FIELD_MPS, 0) > 0,
        .slowest = INT64_MAX,
    };
    if (search.has_gpus && job_spec_has(spec, FIELD_SPEED))
        search.by_model = spec->values[FIELD_SPEED].resources;

    int64_t speed = find_speed(&search, builder, spec);
    if (speed == MILLION)
        return 0;
    return speed;
}
