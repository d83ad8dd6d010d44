#include "sim/when/unix_groups.h"

#include <string.h>

// How many of the groups of a list the partition allows, and how many it does not.
struct group_counts {
    size_t allowed;
    size_t others;
};

static struct group_counts count_groups(const char *list, const struct partition *partition)
{
    struct group_counts counts = {0};
    struct arena arena = {0};
    for (char *rest = arena_text(&arena, list); rest;) {
        if (list_has(partition->allowed_groups, strsep(&rest, "|")))
            counts.allowed++;
        else
            counts.others++;
    }
    arena_free(&arena);
    return counts;
}

// Whether all who may use `other` may use `partition`.
static bool allows_users_of(const struct partition *partition, const struct partition *other)
{
    return other->allowed_groups && count_groups(other->allowed_groups, partition).others == 0;
}

// Slurm takes a job that names several partitions if only one of them allows it.
static bool has_job_in(const struct new_job *job, const struct partition *partition)
{
    const struct workload *workload = &job->run->workload;
    uint32_t user = workload->jobs.items[job->index].user;
    for (size_t index = 0; index < job->index; index++) {
        const struct job *other = &workload->jobs.items[index];
        const struct request_ext *ext = request_ext(workload_request(workload, other->request));
        if (other->user == user && !ext->alternative && ext->partition.name &&
            strcmp(ext->partition.name, partition->name) == 0)
            return true;
    }
    return false;
}

bool unix_groups_allow(const struct new_job *job, const char *asked,
                       const struct partition *partition)
{
    if (!partition->allowed_groups)
        return true;
    if (job->groups && count_groups(job->groups, partition).allowed > 0)
        return true;

    const struct slurm_config *config = job->builder.submit_context.slurm_config;
    for (size_t index = 0; index < config->partition_count; index++) {
        const struct partition *other = &config->partitions[index];
        if (allows_users_of(partition, other) &&
            (list_has(asked, other->name) || has_job_in(job, other)))
            return true;
    }
    return false;
}
