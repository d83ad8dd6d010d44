#include "sim/scenario/cluster/partition_pools.h"

#include <string.h>

static bool has_gpus_that_are_accepted(const struct pool *old, const struct pool *added)
{
    if (old->gpu_model && pool_accepts(added, NULL, old->gpu_model))
        return true;
    for (int32_t kind = 0; kind < old->kind_count; kind++)
        if (old->kinds[kind].name && pool_accepts(added, NULL, old->kinds[kind].name))
            return true;
    return false;
}

// The partitions of the pools whose jobs this one accepts, joined by '|'; NULL if there are none.
static const char *partitions_of_accepted_jobs(const struct slurm_config *slurm,
                                               const struct cluster *cluster,
                                               const struct pool *added, struct arena *arena)
{
    const char *names = NULL;
    for (size_t index = 0; index < slurm->partition_count; index++) {
        const char *name = slurm->partitions[index].name;
        for (size_t number = 0; number < cluster->pools.count; number++) {
            const struct pool *old = &cluster->pools.items[number];
            if (!list_has(old->partitions, name) || !has_gpus_that_are_accepted(old, added))
                continue;
            names = names ? arena_format(arena, "%s|%s", names, name) : name;
            break;
        }
    }
    return names;
}

// A pool that accepts the jobs of another model can get them only in their partitions. So it joins
// those, unless the scenario gives it others.
static void follow_accepted_jobs(const struct slurm_config *slurm, struct cluster *cluster,
                                 struct arena *arena)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *pool = &cluster->pools.items[index];
        if (!pool->partitions && pool->accepts)
            pool->partitions = partitions_of_accepted_jobs(slurm, cluster, pool, arena);
    }
}

// Any other pool that the scenario adds without `partitions` joins the default partition.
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

void partition_pools_mark(struct slurm_config *slurm, struct cluster *cluster, struct arena *arena,
                          struct warnings *warnings)
{
    follow_accepted_jobs(slurm, cluster, arena);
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
