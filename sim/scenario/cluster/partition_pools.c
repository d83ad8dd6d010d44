#include "sim/scenario/cluster/partition_pools.h"

#include <string.h>

// A pool that the scenario adds without `partitions` joins the default partition.
static bool is_member(const struct slurm_config *slurm, const struct partition *partition,
                      const struct pool *pool)
{
    if (!pool->partitions)
        return partition == slurm->default_partition;
    return list_has(pool->partitions, partition->name);
}

static void mark_members(struct slurm_config *slurm, const struct cluster *cluster,
                         struct arena *arena)
{
    for (size_t index = 0; index < slurm->partition_count; index++) {
        struct partition *partition = &slurm->partitions[index];
        uint8_t *members = arena_zeroed(arena, cluster->pools.count, sizeof *members);
        for (size_t pool = 0; pool < cluster->pools.count; pool++)
            members[pool] = is_member(slurm, partition, &cluster->pools.items[pool]);
        partition->attrs.pools = members;
    }
}

// How many partitions have one pool. Each count is a subset of the one before it.
struct partition_counts {
    size_t all;
    size_t open;           // those that take any job
    size_t open_exclusive; // those that also give each job whole nodes
};

static struct partition_counts count_partitions_of(const struct slurm_config *slurm, size_t pool)
{
    struct partition_counts counts = {0};
    for (size_t index = 0; index < slurm->partition_count; index++) {
        const struct partition *partition = &slurm->partitions[index];
        if (!partition->attrs.pools[pool])
            continue;
        counts.all++;

        if (!partition_takes_any_job(partition))
            continue;
        counts.open++;

        if (partition->is_exclusive)
            counts.open_exclusive++;
    }
    return counts;
}

// Returns the marks, or NULL if none of them is set.
static const uint8_t *marks_if_any(const uint8_t *marks, size_t count)
{
    bool has_any = memchr(marks, true, count) != NULL;
    return has_any ? marks : NULL;
}

// A job that names no partition is kept out of a pool whose partitions are all closed to it. It
// takes whole nodes in a pool where every partition that is open to it would make it do so.
static void mark_for_jobs_without_partition(struct slurm_config *slurm,
                                            const struct cluster *cluster, struct arena *arena,
                                            struct warnings *warnings)
{
    size_t pool_count = cluster->pools.count;
    uint8_t *restricted = arena_zeroed(arena, pool_count, sizeof *restricted);
    uint8_t *exclusive = arena_zeroed(arena, pool_count, sizeof *exclusive);

    for (size_t pool = 0; pool < pool_count; pool++) {
        struct partition_counts counts = count_partitions_of(slurm, pool);
        if (counts.all > 0 && counts.open == 0) {
            restricted[pool] = true;
            warn(warnings,
                 "the pool %.80s has nodes that are only for root or for reservations; a job runs "
                 "there only if it names their partition",
                 cluster->pools.items[pool].name);
        } else {
            bool all_are_exclusive = counts.open > 0 && counts.open_exclusive == counts.open;
            exclusive[pool] = slurm->takes_whole_nodes || all_are_exclusive;
        }
    }

    slurm->restricted_pools = marks_if_any(restricted, pool_count);
    slurm->exclusive_pools = marks_if_any(exclusive, pool_count);
}

void partition_pools_mark(struct slurm_config *slurm, const struct cluster *cluster,
                          struct arena *arena, struct warnings *warnings)
{
    mark_members(slurm, cluster, arena);

    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (!pool->partitions && slurm->partition_count > 1)
            warn(warnings,
                 "the new pool %.80s joins only the default partition; to name others, "
                 "give it `partitions`",
                 pool->name);
    }

    mark_for_jobs_without_partition(slurm, cluster, arena, warnings);
}
