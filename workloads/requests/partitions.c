#include "workloads/requests/partitions.h"

#include <string.h>

static const struct partition ANYWHERE = {"", .default_time = NEVER, .max_time = NEVER};

const uint8_t *maker_keep_pools(struct maker *maker, const uint8_t *pools)
{
    return pools ? intern_copy(maker->parts, pools, maker->venue.cluster->pools.count) : NULL;
}

const char *partitions_find(struct maker *maker, const char *names, partition_list *found)
{
    const struct site *site = maker->venue.site;
    if (!site || site->partition_count == 0) {
        array_push(found, &ANYWHERE);
        return NULL;
    }
    if (!names && !site->usual)
        return "it names no partition, and none is the default";
    if (!names && site->usual->is_restricted)
        return "it names no partition, and the default is only for root or for reservations";
    char *rest = arena_text(&maker->scratch, names ? names : site->usual->name);
    for (const char *name; (name = strsep(&rest, ",")) && found->count < MOST_ALTERNATIVES;) {
        uint32_t row = names_find(NAMES_OF(site->partitions, site->partition_count), name);
        if (row == NO_INDEX)
            return arena_format(&maker->scratch, "there is no partition '%.80s'", name);
        size_t place = found->count;
        array_push(found, NULL);
        for (; place > 0 && found->items[place - 1]->terms.tier < site->partitions[row].terms.tier;
             place--)
            found->items[place] = found->items[place - 1];
        found->items[place] = &site->partitions[row];
    }
    return NULL;
}

void partition_enter(struct maker *maker, struct link *link, const struct partition *partition)
{
    link->terms.partition = partition->terms;
    link->terms.pools = link->terms.partition.pools =
        maker_keep_pools(maker, partition->terms.pools);
    struct layout *layout = &link->terms.layout;
    layout->takes_node =
        partition->is_exclusive || (maker->venue.site && maker->venue.site->takes_whole_nodes);
    layout->cpu_sharers =
        !layout->takes_node && partition->forces_sharing ? partition->cpu_sharers : 0;
}

void chain_add_refusal(struct maker *maker, struct link link, const char *why)
{
    link.terms.refusal = intern_text(maker->parts, why);
    array_push(&maker->chain, link);
}

static void add_partition(struct maker *maker, struct link link, const struct partition *partition)
{
    partition_enter(maker, &link, partition);
    if (partition->is_closed)
        chain_add_refusal(
            maker, link,
            arena_format(&maker->scratch, "the partition %s is not up", partition->name));
    else
        array_push(&maker->chain, link);
}

bool chain_of_partitions(struct maker *maker, const struct draft *draft, struct made *made,
                         struct error *error)
{
    const char *names = draft->values[FIELD_PARTITION].text;
    partition_list found = {0};
    const char *flaw = partitions_find(maker, names, &found);
    bool is_named = !flaw && found.count > 0 && found.items[0] != &ANYWHERE;
    if (!is_named && strcmp(names, "any") == 0) {
        array_free(&found);
        chain_of_any_partition(maker);
        return true;
    }
    if (flaw) {
        array_free(&found);
        // A single job is refused, as by Slurm. In a workload, that would hide part of the demand.
        if (!maker->makes_workload) {
            chain_add_refusal(maker, array_pop(&maker->chain), flaw);
            return true;
        }
        return fail_at(error, draft->origin,
                       "%s in the cluster; give the site's slurm.conf that has it, or put "
                       "`override: {partition: NAME}` in the stream, where NAME may be `any`",
                       flaw);
    }
    if (!is_named && maker->venue.cluster->pools.count > 1)
        warn(maker->warnings,
             "the jobs name partitions and the cluster has none, so each may run in "
             "any pool; a slurm.conf as the cluster keeps them apart");
    struct link link = array_pop(&maker->chain);
    link.terms.partition_name = intern_text(maker->parts, names);
    for (size_t index = 0; index < found.count; index++)
        add_partition(maker, link, found.items[index]);
    // sacct writes Partition_Limit for this. A job that ran longer had an exception.
    if (is_named && draft->is_foreign && made->limit == NEVER)
        made->limit = most(found.items[0]->max_time, draft->values[FIELD_RUNTIME].number);
    array_free(&found);
    return true;
}

void chain_avoid_restricted_pools(struct maker *maker)
{
    const struct site *site = maker->venue.site;
    if (!site || !site->restricted_pools)
        return;
    size_t count = maker->venue.cluster->pools.count;
    uint8_t *open = arena_zeroed(&maker->scratch, count, 1);
    for (size_t pool = 0; pool < count; pool++)
        open[pool] = !site->restricted_pools[pool];
    struct link link = array_pop(&maker->chain);
    link.terms.pools = maker_keep_pools(maker, open);
    if (memchr(open, 1, count))
        array_push(&maker->chain, link);
    else
        chain_add_refusal(maker, link,
                          "it names no partition, and all are only for root or for reservations");
}

void chain_of_any_partition(struct maker *maker)
{
    chain_avoid_restricted_pools(maker);
    const uint8_t *exclusive = maker->venue.site ? maker->venue.site->exclusive_pools : NULL;
    if (!exclusive)
        return;
    size_t count = maker->venue.cluster->pools.count;
    uint8_t *shared = arena_zeroed(&maker->scratch, count, 1);
    for (size_t pool = 0; pool < count; pool++)
        shared[pool] = !exclusive[pool] && !venue_restricts_pool(&maker->venue, pool);
    struct link link = array_pop(&maker->chain);
    if (memchr(shared, 1, count)) {
        link.terms.pools = maker_keep_pools(maker, shared);
        array_push(&maker->chain, link);
    }
    link.terms.pools = maker_keep_pools(maker, exclusive);
    link.terms.layout.takes_node = true;
    array_push(&maker->chain, link);
}
