#include "workloads/requests/partitions.h"

#include <string.h>

static const struct partition ANYWHERE = {"", .default_time = NEVER, .max_time = NEVER};

const uint8_t *request_builder_keep_pools(struct request_builder *builder, const uint8_t *pools)
{
    return pools ? intern_copy(builder->parts, pools, builder->submit_context.cluster->pools.count)
                 : NULL;
}

const char *partitions_find(struct request_builder *builder, const char *names,
                            partition_list *found)
{
    const struct slurm_config *slurm_config = builder->submit_context.slurm_config;
    if (!slurm_config || slurm_config->partition_count == 0) {
        array_push(found, &ANYWHERE);
        return NULL;
    }
    if (!names && !slurm_config->usual)
        return "it names no partition, and none is the default";
    if (!names && slurm_config->usual->is_restricted)
        return "it names no partition, and the default is only for root or for reservations";
    char *rest = arena_text(&builder->scratch, names ? names : slurm_config->usual->name);
    for (const char *name; (name = strsep(&rest, ",")) && found->count < MAX_ALTERNATIVES;) {
        uint32_t row =
            names_find(NAMES_OF(slurm_config->partitions, slurm_config->partition_count), name);
        if (row == NO_INDEX)
            return arena_format(&builder->scratch, "there is no partition '%.80s'", name);
        size_t place = found->count;
        array_push(found, NULL);
        for (; place > 0 &&
               found->items[place - 1]->attrs.tier < slurm_config->partitions[row].attrs.tier;
             place--)
            found->items[place] = found->items[place - 1];
        found->items[place] = &slurm_config->partitions[row];
    }
    return NULL;
}

void partition_enter(struct request_builder *builder, struct link *link,
                     const struct partition *partition)
{
    link->ext.partition = partition->attrs;
    link->ext.filter.pools = link->ext.partition.pools =
        request_builder_keep_pools(builder, partition->attrs.pools);
    struct layout *layout = &link->ext.layout;
    layout->takes_node =
        partition->is_exclusive || (builder->submit_context.slurm_config &&
                                    builder->submit_context.slurm_config->takes_whole_nodes);
    layout->cpu_sharers =
        !layout->takes_node && partition->forces_sharing ? partition->cpu_sharers : 0;
}

void chain_add_refusal(struct request_builder *builder, struct link link, const char *why)
{
    link.ext.refusal = intern_text(builder->parts, why);
    array_push(&builder->chain, link);
}

static void add_partition(struct request_builder *builder, struct link link,
                          const struct partition *partition)
{
    partition_enter(builder, &link, partition);
    if (partition->is_closed)
        chain_add_refusal(
            builder, link,
            arena_format(&builder->scratch, "the partition %s is not up", partition->name));
    else
        array_push(&builder->chain, link);
}

bool chain_of_partitions(struct request_builder *builder, const struct job_spec *spec,
                         struct built_request *built, struct error *error)
{
    const char *names = spec->values[FIELD_PARTITION].text;
    partition_list found = {0};
    const char *flaw = partitions_find(builder, names, &found);
    bool is_named = !flaw && found.count > 0 && found.items[0] != &ANYWHERE;
    if (!is_named && strcmp(names, "any") == 0) {
        array_free(&found);
        chain_of_any_partition(builder);
        return true;
    }
    if (flaw) {
        array_free(&found);
        // A single job is refused, as by Slurm. In a workload, that would hide part of the demand.
        if (!builder->makes_workload) {
            chain_add_refusal(builder, array_pop(&builder->chain), flaw);
            return true;
        }
        return fail_at(error, spec->origin,
                       "%s in the cluster; give the site's slurm.conf that has it, or put "
                       "`override: {partition: NAME}` in the stream, where NAME may be `any`",
                       flaw);
    }
    if (!is_named && builder->submit_context.cluster->pools.count > 1)
        warn(builder->warnings,
             "the jobs name partitions and the cluster has none, so each may run in "
             "any pool; a slurm.conf as the cluster keeps them apart");
    struct link link = array_pop(&builder->chain);
    link.source.partition_name = intern_text(builder->parts, names);
    for (size_t index = 0; index < found.count; index++)
        add_partition(builder, link, found.items[index]);
    // sacct writes Partition_Limit for this. A job that ran longer had an exception.
    if (is_named && spec->is_foreign && built->limit == NEVER)
        built->limit = max_i64(found.items[0]->max_time, spec->values[FIELD_RUNTIME].number);
    array_free(&found);
    return true;
}

void chain_avoid_restricted_pools(struct request_builder *builder)
{
    const struct slurm_config *slurm_config = builder->submit_context.slurm_config;
    if (!slurm_config || !slurm_config->restricted_pools)
        return;
    size_t count = builder->submit_context.cluster->pools.count;
    uint8_t *open = arena_zeroed(&builder->scratch, count, 1);
    for (size_t pool = 0; pool < count; pool++)
        open[pool] = !slurm_config->restricted_pools[pool];
    struct link link = array_pop(&builder->chain);
    link.ext.filter.pools = request_builder_keep_pools(builder, open);
    if (memchr(open, 1, count))
        array_push(&builder->chain, link);
    else
        chain_add_refusal(builder, link,
                          "it names no partition, and all are only for root or for reservations");
}

void chain_of_any_partition(struct request_builder *builder)
{
    chain_avoid_restricted_pools(builder);
    const uint8_t *exclusive = builder->submit_context.slurm_config
                                   ? builder->submit_context.slurm_config->exclusive_pools
                                   : NULL;
    if (!exclusive)
        return;
    size_t count = builder->submit_context.cluster->pools.count;
    uint8_t *shared = arena_zeroed(&builder->scratch, count, 1);
    for (size_t pool = 0; pool < count; pool++)
        shared[pool] =
            !exclusive[pool] && !submit_context_restricts_pool(&builder->submit_context, pool);
    struct link link = array_pop(&builder->chain);
    if (memchr(shared, 1, count)) {
        link.ext.filter.pools = request_builder_keep_pools(builder, shared);
        array_push(&builder->chain, link);
    }
    link.ext.filter.pools = request_builder_keep_pools(builder, exclusive);
    link.ext.layout.takes_node = true;
    array_push(&builder->chain, link);
}
