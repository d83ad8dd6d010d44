#include "sim/scenario/scenario.h"

#include "sim/scenario/calendar.h"
#include "sim/scenario/job_scripts.h"
#include "sim/scenario/policy_keys.h"
#include "sim/scenario/source.h"

static const char *const KEYS[] = {"cluster",      "policy", "head",   "workload", "seed",
                                   "replications", "until",  "warmup", "version",  "start"};

static const struct value_type VERSION = {"version", "1", QUANTITY_COUNT, .positive = true};
static const struct value_type REPLICATIONS = {"replications", "10", QUANTITY_COUNT,
                                               .positive = true};
static const struct value_type UNTIL = {"until", "7d", QUANTITY_DURATION,
                                        .keywords = (const struct keyword[]){{"none", NEVER}, {0}}};
static const struct value_type WARMUP = {"warmup", "1d", .quantity = QUANTITY_DURATION};

static bool read_workload(struct scenario *scenario, const struct doc *doc, struct error *error)
{
    const struct doc *map = source_streams(doc, &scenario->arena);
    if (!doc_expect(map, DOC_MAP, "workload", "{training: {count: 100, runtime: 10m}}", error))
        return false;
    struct stream *streams = arena_zeroed(&scenario->arena, map->count, sizeof *streams);
    scenario->mix.streams = streams;
    scenario->mix.count = map->count;
    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        if (item->value->kind != DOC_MAP && stream_has_key(item->key))
            return fail_at(error, item->origin,
                           "`%s` belongs to a stream, and a stream needs a name, as in "
                           "workload: {training: {%s: ...}}",
                           item->key, item->key);
        if (!stream_read(&streams[index], item, &scenario->arena, error))
            return false;
    }
    return true;
}

static bool read_seed(const struct doc *doc, uint64_t *seed, struct error *error)
{
    if (!doc_expect(doc, DOC_TEXT, "seed", "7", error))
        return false;
    // Fifteen digits stay exact in any reader of JSON.
    size_t digits = strspn(doc->text, "0123456789");
    *seed = strtoull(doc->text, NULL, 10);
    return (!doc->text[digits] && digits <= 15) ||
           fail_at(error, doc->origin, "seed: '%.80s' is not a whole number of up to 15 digits",
                   doc->text);
}

static bool read_run(struct scenario *scenario, const struct doc *root, struct error *error)
{
    const struct doc *seed = doc_get(root, "seed");
    int64_t replications = 1;
    if ((seed && !read_seed(seed, &scenario->seed, error)) ||
        !value_read_key(&REPLICATIONS, root, &replications, error) ||
        !value_read_key(&UNTIL, root, &scenario->until, error) ||
        !value_read_key(&WARMUP, root, &scenario->warmup, error))
        return false;
    if (scenario->warmup > 0 && scenario->warmup >= scenario->until)
        return fail_at(error, doc_get(root, WARMUP.name)->origin,
                       "the warm-up lasts as long as `until`, which leaves nothing to measure");
    if (replications > MAX_REPLICATIONS)
        return fail_at(error, doc_get(root, REPLICATIONS.name)->origin,
                       "replications: at most 10,000");
    scenario->replications = (uint32_t)replications;
    return true;
}

static bool check_version(const struct doc *root, struct error *error)
{
    int64_t version = SCENARIO_FORMAT;
    return value_read_key(&VERSION, root, &version, error) &&
           (version <= SCENARIO_FORMAT ||
            fail_at(error, doc_get(root, VERSION.name)->origin,
                    "this scenario has version %lld, and this Headroom reads up to %d; upgrade it",
                    (long long)version, SCENARIO_FORMAT));
}

bool scenario_read(struct scenario *scenario, const struct doc *root, struct file_cache *file_cache,
                   struct error *error)
{
    *scenario = (struct scenario){.seed = 1, .until = NEVER};
    if (!source_add_machine(&root, file_cache, &scenario->arena, error))
        return false;
    const struct doc *workload = doc_get(root, "workload");
    if (!job_scripts_inline(&workload, &scenario->arena, error))
        return false;
    root = workload ? doc_with(&scenario->arena, root, "workload", workload) : root;
    scenario->root = root;
    if (!calendar_resolve(&root, &scenario->mix, file_cache, &scenario->arena, error))
        return false;

    const struct doc *cluster = doc_get(root, "cluster");
    workload = doc_get(root, "workload");
    scenario->has_cluster = cluster;
    scenario->has_workload = workload;
    return check_version(root, error) && doc_check_keys(root, NAMES(KEYS), "scenario key", error) &&
           (!cluster || cluster_config_read(&scenario->cluster_config, cluster, file_cache,
                                            &scenario->arena, error)) &&
           policy_keys_read(&scenario->policy, &scenario->max_attempts, doc_get(root, "policy"),
                            &scenario->cluster_config, &scenario->arena, error) &&
           head_model_read(&scenario->head, doc_get(root, "head"), error) &&
           (!workload || read_workload(scenario, workload, error)) &&
           read_run(scenario, root, error);
}

void scenario_free(struct scenario *scenario)
{
    cluster_free(&scenario->cluster_config.cluster);
    arena_free(&scenario->arena);
}

bool scenario_is_random(const struct scenario *scenario)
{
    const struct cluster *cluster = &scenario->cluster_config.cluster;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        if (cluster->pools.items[pool].time_to_failure)
            return true;
    return mix_is_random(&scenario->mix) ||
           policy_is_random(&scenario->policy, cluster->nodes.count);
}

bool scenario_check_cluster(const struct scenario *scenario, const char *name, struct error *error)
{
    return scenario->has_cluster || fail(error,
                                         "%s: there is no cluster to run on; add one, such as "
                                         "--cluster '{gpu: {nodes: 4, cpus: 64, gpus: 8}}'",
                                         name);
}

bool scenario_check_workload(const struct scenario *scenario, const char *name, struct error *error)
{
    return scenario->has_workload ||
           fail(error, "%s: there are no jobs to run; add some, such as --workload jobs.csv", name);
}

bool scenario_check_whole(const struct scenario *scenario, const char *name, struct error *error)
{
    return scenario_check_cluster(scenario, name, error) &&
           scenario_check_workload(scenario, name, error);
}
