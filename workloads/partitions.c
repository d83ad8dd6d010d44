#include "workloads/partitions.h"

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

void chain_of_partitions(struct maker *maker, const struct draft *draft, struct made *made)
{
    const char *names = draft->values[FIELD_PARTITION].text;
    bool is_lenient = draft->is_foreign;
    struct link link = array_pop(&maker->chain);
    partition_list found = {0};
    const char *flaw = partitions_find(maker, names, &found);
    if (flaw && is_lenient) {
        warn(maker->warnings, "%s, so the trace's jobs from there may run anywhere", flaw);
        array_push(&maker->chain, link);
    }
    link.terms.partition_name = intern_text(maker->parts, names);
    if (flaw && !is_lenient)
        chain_add_refusal(maker, link, flaw);
    for (size_t index = 0; !flaw && index < found.count; index++) {
        partition_enter(maker, &link, found.items[index]);
        array_push(&maker->chain, link);
    }
    // sacct writes Partition_Limit for this. A job that ran longer had an exception.
    if (!flaw && found.count > 0 && is_lenient && made->limit == NEVER)
        made->limit = most(found.items[0]->max_time, draft->values[FIELD_RUNTIME].number);
    array_free(&found);
}
