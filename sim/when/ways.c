#include "sim/when/ways.h"

#include "base/util/format.h"
#include "sim/when/unix_groups.h"
#include "workloads/sbatch/sbatch_edit.h"
#include "workloads/sbatch/sbatch_gpus.h"

struct way_lister {
    struct new_job *job;
    struct arena *arena;
    const char *options; // as asked
    struct admitted_job asked;
    way_array ways;
    name_array *for_other_groups;
};

struct phrase limit_words(int64_t limit)
{
    return phrase_of("a limit of %.40s", human_duration(in_seconds(limit)).text);
}

static bool takes_limit(struct way_lister *lister, const char *options, int64_t minutes)
{
    const char *limited = sbatch_with_limit(options, minutes * MINUTE, lister->arena);
    return !new_job_admit(lister->job, limited).refusal;
}

// Gives a way that is refused the longest limit with which it is not, if there is one.
static void shorten_until_taken(struct way_lister *lister, struct way *way)
{
    int64_t taken = 1;
    int64_t refused = min_i64(way->admitted.submission.limit, PLANNED_WITHOUT_LIMIT) / MINUTE;
    if (!takes_limit(lister, way->options, taken))
        return;

    while (refused - taken > 1) {
        int64_t middle = (taken + refused) / 2;
        if (takes_limit(lister, way->options, middle))
            taken = middle;
        else
            refused = middle;
    }

    way->options = sbatch_with_limit(way->options, taken * MINUTE, lister->arena);
    way->change = arena_format(lister->arena, "%s%s%s", way->change, *way->change ? " and " : "",
                               limit_words(taken * MINUTE).text);
    way->admitted = new_job_admit(lister->job, way->options);
}

// `options` may be NULL, for a change that does not apply.
static void add_way(struct way_lister *lister, const char *options, const char *change)
{
    if (!options)
        return;

    struct way way = {.options = options,
                      .change = change,
                      .keeps_resources = !*change,
                      .admitted = new_job_admit(lister->job, options)};
    if (way.admitted.refusal) {
        shorten_until_taken(lister, &way);
    } else if (way.admitted.submission.limit != lister->asked.submission.limit) {
        // The job names no limit, and this partition has another default.
        int64_t limit = way.admitted.submission.limit;
        way.change = arena_format(lister->arena, "%s, with %s", change,
                                  limit == NEVER ? "no limit" : limit_words(limit).text);
    }

    if (!way.admitted.refusal)
        array_push(&lister->ways, way);
}

static bool is_asked_type(const struct way_lister *lister, const char *type)
{
    return list_has(lister->asked.request.gpu_model, type);
}

// The types of GPU in these pools, each once. `pools` is NULL for all. The caller frees the array.
static name_array gpu_types_in(const struct cluster *cluster, const uint8_t *pools)
{
    name_array types = {0};
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const char *type = cluster->pools.items[index].gpu_model;
        if (!type || (pools && !pools[index]))
            continue;
        if (names_find(NAMES_OF(types.items, types.count), type) == NO_INDEX)
            array_push(&types, type);
    }
    return types;
}

// `place` is empty, or the words for a partition with a blank before them.
static void add_other_types(struct way_lister *lister, const char *options, const uint8_t *pools,
                            const char *place)
{
    if (!lister->asked.request.gpu_model)
        return;

    name_array types = gpu_types_in(lister->job->run->config.cluster, pools);
    for (size_t index = 0; index < types.count; index++) {
        const char *type = types.items[index];
        if (!is_asked_type(lister, type))
            add_way(lister, sbatch_with_gpu_type(options, type, lister->arena),
                    arena_format(lister->arena, "%s GPUs%s", type, place));
    }
    array_free(&types);
}

// "the partition old", and which GPUs that has if the job would take any.
static const char *partition_words(const struct way_lister *lister,
                                   const struct partition *partition)
{
    const char *words = arena_format(lister->arena, "the partition %s", partition->name);
    const struct request *asked = &lister->asked.request;
    name_array types = gpu_types_in(lister->job->run->config.cluster, partition->attrs.pools);
    if (asked->gpus > 0 && !asked->gpu_model && types.count == 1)
        words = arena_format(lister->arena, "%s (%s GPUs)", words, types.items[0]);
    array_free(&types);
    return words;
}

static void add_partitions(struct way_lister *lister, const struct slurm_config *config)
{
    const char *asked = sbatch_value_of(lister->options, "partition", lister->arena);
    if (!asked)
        asked = config->default_partition ? config->default_partition->name : "";

    char *asked_list = arena_text(lister->arena, asked);
    for (char *comma = strchr(asked_list, ','); comma; comma = strchr(comma, ','))
        *comma = '|';

    for (size_t index = 0; index < config->partition_count; index++) {
        const struct partition *partition = &config->partitions[index];
        if (!partition_takes_any_job(partition) || list_has(asked_list, partition->name))
            continue;

        // A job of no known account cannot be told to be among those that are allowed.
        const struct queue_attrs *attrs = &request_ext(&lister->asked.request)->queue;
        if (partition->allowed_accounts && !attrs->names[QUEUE_NAME_ACCOUNT])
            continue;
        if (!unix_groups_allow(lister->job, asked_list, partition)) {
            array_push(lister->for_other_groups, partition->name);
            continue;
        }

        const char *options =
            sbatch_with(lister->options, "partition", partition->name, lister->arena);
        add_way(lister, options, partition_words(lister, partition));
        add_other_types(lister, options, partition->attrs.pools,
                        arena_format(lister->arena, " in the partition %s", partition->name));
    }
}

way_array ways_list(struct new_job *job, const char *options, struct arena *arena,
                    name_array *for_other_groups)
{
    struct way_lister lister = {.job = job,
                                .arena = arena,
                                .options = options,
                                .asked = new_job_admit(job, options),
                                .for_other_groups = for_other_groups};
    struct way asked = {.options = options,
                        .change = "",
                        .keeps_resources = !job->fields,
                        .admitted = lister.asked};
    array_push(&lister.ways, asked);

    // The other ways are all written as options of sbatch.
    if (job->fields)
        return lister.ways;
    if (lister.asked.refusal)
        add_way(&lister, options, "");

    add_way(&lister, sbatch_with_gpus_anywhere(options, &lister.asked.request, arena),
            "the same GPUs on any nodes");
    add_other_types(&lister, options, NULL, "");

    const struct slurm_config *config = job->builder.submit_context.slurm_config;
    if (config)
        add_partitions(&lister, config);
    return lister.ways;
}
