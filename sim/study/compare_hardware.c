#include "sim/study/compare_hardware.h"

#include <string.h>

#include "base/metrics/summary.h"
#include "scheduler/speed.h"
#include "sim/scenario/key_values.h"
#include "sim/study/compare_state.h"
#include "sim/study/kept_nodes.h"

static bool partition_has_pool(const struct partition *partition, const struct cluster *cluster,
                               const char *name)
{
    for (size_t index = 0; index < cluster->pools.count; index++)
        if (partition->attrs.pools[index] && strcmp(cluster->pools.items[index].name, name) == 0)
            return true;
    return false;
}

static json_t *partitions_of_pool(const struct cluster_config *config, const char *name)
{
    json_t *names = json_array();
    const struct slurm_config *slurm = config->slurm_config;
    for (size_t index = 0; slurm && index < slurm->partition_count; index++) {
        const struct partition *partition = &slurm->partitions[index];
        if (partition_has_pool(partition, &config->cluster, name))
            json_array_append_new(names, json_of_text(partition->name));
    }
    return names;
}

static json_t *accepted_models(const struct pool *pool)
{
    json_t *models = json_array();
    struct arena arena = {0};
    const char *rest = pool->accepts;
    for (const char *name = key_next_name(&rest, &arena); name; name = key_next_name(&rest, &arena))
        json_array_append_new(models, json_of_text(name));
    arena_free(&arena);
    return models;
}

static void add_node_facts(json_t *item, const struct pool *pool)
{
    json_put_number(item, "gpus", pool->gpus);
    json_put(item, "gpu_model", pool->gpu_model ? json_of_text(pool->gpu_model) : NULL);
    json_put(item, "accepts", accepted_models(pool));
    json_put_number(item, "speed", (double)speed_of_pool(pool) / MILLION);
    json_put_number(item, "purchase_price", pool->purchase_price);
    json_put_number(item, "lifetime",
                    in_seconds(pool->lifetime ? pool->lifetime : DEFAULT_LIFETIME));
    json_put_number(item, "price_per_hour", pool->price_per_hour);
}

// A new object with the speed on the pool of each stream that has one of its own there.
static json_t *stream_speeds(const struct mix *mix, const struct pool *pool)
{
    json_t *speeds = json_object();
    for (size_t index = 0; index < mix->count; index++) {
        const struct stream *stream = &mix->streams[index];
        const struct resource *by_model =
            stream->fields.distributions[FIELD_SPEED].constant.resources;
        int64_t speed = speed_on_gpus(pool, NULL, by_model);
        if (speed != speed_of_pool(pool))
            json_put_number(speeds, stream->name, (double)speed / MILLION);
    }
    return speeds;
}

// Adds the pool to the option's `hardware` and to its `purchase`, unless it is there already.
static void add_pool(json_t *option, const struct scenario *as_is, const struct scenario *scenario,
                     const char *name)
{
    if (hardware_find_pool(option, name))
        return;
    struct whole_pool before = whole_pool_find(&as_is->cluster_config.cluster, name);
    struct whole_pool after = whole_pool_find(&scenario->cluster_config.cluster, name);
    const struct pool *pool = after.part ? after.part : before.part;
    if (!pool || before.nodes + after.nodes == 0)
        return;

    int64_t kept = kept_nodes_count(before, after);
    json_t *item = json_object();
    json_put(item, "pool", json_of_text(name));
    json_put_number(item, "nodes", (double)after.nodes);
    json_put_number(item, "added", (double)(after.nodes - kept));
    json_put_number(item, "removed", (double)(before.nodes - kept));
    if (pool->autoscale.is_on)
        json_put_number(item, "min", (double)after.min_nodes);
    add_node_facts(item, pool);
    json_put(item, "stream_speeds", stream_speeds(&scenario->mix, pool));
    json_put(item, "partitions", partitions_of_pool(&scenario->cluster_config, name));
    json_array_append_new(json_object_get(option, "hardware"), item);

    double price = (double)(after.nodes - kept) * pool->purchase_price;
    json_put_number(option, PURCHASE_FIGURE, figure_get(option, PURCHASE_FIGURE) + price);
}

static void add_pools(json_t *option, const struct scenario *as_is, const struct scenario *scenario)
{
    json_put_number(option, PURCHASE_FIGURE, 0);
    json_put(option, "hardware", json_array());

    const struct cluster *clusters[] = {&as_is->cluster_config.cluster,
                                        &scenario->cluster_config.cluster};
    for (size_t which = 0; which < LENGTH(clusters); which++)
        for (size_t index = 0; index < clusters[which]->pools.count; index++)
            add_pool(option, as_is, scenario, clusters[which]->pools.items[index].name);
}

// `changes` is NULL for the scenario as it is.
static void add_changes(json_t *option, const struct doc *changes)
{
    json_t *keys = json_put(option, "changes", json_object());
    bool keeps_jobs = true;
    for (size_t index = 0; changes && index < changes->count; index++) {
        const char *key = changes->items[index].key;
        const struct doc *value = changes->items[index].value;
        json_put(keys, key, value->kind == DOC_TEXT ? json_of_text(value->text) : NULL);
        if (!key_keeps_jobs(key))
            keeps_jobs = false;
    }
    json_put(option, "keeps_jobs", json_boolean(keeps_jobs));
}

json_t *hardware_of_option(const struct study *study, size_t option, struct error *error)
{
    struct arena arena = {0};
    struct scenario scenario;
    json_t *description = NULL;
    if (study_read_point(study, option, &scenario, &arena, error)) {
        description = json_object();
        add_pools(description, &study->first, &scenario);
        add_changes(description, option > 0 ? study->first.options->items[option - 1].value : NULL);
    }

    scenario_free(&scenario);
    arena_free(&arena);
    return description;
}

json_t *hardware_of_point(const struct study *study, size_t point)
{
    struct error ignored;
    struct arena arena = {0};
    struct scenario scenario;
    json_t *description = json_object();
    if (study_read_point(study, point, &scenario, &arena, &ignored))
        add_pools(description, &scenario, &scenario);

    json_t *hardware = json_incref(json_object_get(description, "hardware"));
    json_decref(description);
    scenario_free(&scenario);
    arena_free(&arena);
    return hardware;
}

const json_t *hardware_find_pool(const json_t *option, const char *pool)
{
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(option, "hardware"), index, item)
        if (strcmp(json_text(item, "pool"), pool) == 0)
            return item;
    return NULL;
}

bool hardware_shares_speed(const json_t *pool, const json_t *other)
{
    return figure_in(pool, "hardware[]", "nodes") > 0 &&
           strcmp(json_text(pool, "pool"), json_text(other, "pool")) == 0 &&
           strcasecmp(json_text(pool, "gpu_model"), json_text(other, "gpu_model")) == 0 &&
           figure_in(pool, "hardware[]", "speed") == figure_in(other, "hardware[]", "speed");
}
