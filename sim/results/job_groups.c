#include "sim/results/job_groups.h"

#include "base/util/memory.h"
#include "sim/engine/sizes.h"

static const char *resource_of(const struct request *request)
{
    return request_total(request).gpus > 0 ? "gpu_jobs" : "cpu_jobs";
}

// Of unequal bundles, it is the first with a GPU that counts.
static const char *gpu_model_of(const struct request *request)
{
    if (request_total(request).gpus == 0)
        return NULL;

    while (request->gpus == 0 && request_ext(request)->next_group)
        request = request_ext(request)->next_group;
    return request->gpu_model ? request->gpu_model : "any";
}

// Where the cluster has no partitions, a job's own is only a name that its trace gave it.
static const char *partition_of(const struct request *request, uint32_t part)
{
    const char *name = request_ext(request_part(request, part))->partition.name;
    if (name)
        return name;
    return request_source(request)->partition_name;
}

const char *job_partition_name(const struct replication *run, size_t job)
{
    uint32_t request = run->workload.jobs.items[job].request;
    return partition_of(workload_request(&run->workload, request),
                        schedule_part(&run->schedule, job));
}

static uint32_t add_name(struct job_groups *groups, const char *name)
{
    if (!name || *name == '\0')
        return NO_INDEX;
    return intern_add_text(&groups->own_names, name);
}

// Adds all the partitions that the request could run in, and returns the first.
static uint32_t add_partitions(struct job_groups *groups, const struct request *request)
{
    uint32_t first = add_name(groups, partition_of(request, 0));
    for (const struct request *part = request; part; part = request_next_part(part))
        add_name(groups, request_ext(part)->partition.name);
    return first;
}

static uint32_t add_group_of(struct job_groups *groups, const struct request *request, bool by_gpus)
{
    switch (groups->by) {
    case BY_SIZE:
        return size_class_of(request, by_gpus);
    case BY_RESOURCE:
        return add_name(groups, resource_of(request));
    case BY_GPU_MODEL:
        return add_name(groups, gpu_model_of(request));
    case BY_PARTITION:
        return add_partitions(groups, request);
    default:
        return add_name(groups, request_ext(request)->queue.names[QUEUE_NAME_ACCOUNT]);
    }
}

void job_groups_open(struct job_groups *groups, const struct replication *run, enum group_by by)
{
    const struct workload *workload = &run->workload;
    *groups = (struct job_groups){.run = run, .by = by};
    if (by == BY_STREAM || by == BY_USER) {
        groups->names = by == BY_STREAM ? &workload->streams : &workload->users;
        return;
    }

    groups->names = &groups->own_names;
    groups->depends_on_part = by == BY_PARTITION && run->schedule.parts;
    for (size_t size_class = 0; by == BY_SIZE && size_class < SIZE_CLASSES; size_class++)
        add_name(groups, size_class_name(size_class));

    size_t count = intern_count(&workload->requests);
    bool by_gpus = by == BY_SIZE && sizes_count_gpus(workload);
    groups->by_request = memory_resize(NULL, count, sizeof *groups->by_request);
    for (size_t index = 0; index < count; index++)
        groups->by_request[index] =
            add_group_of(groups, workload_request(workload, index), by_gpus);
}

void job_groups_close(struct job_groups *groups)
{
    intern_free(&groups->own_names);
    free(groups->by_request);
}

uint32_t job_groups_find_by_part(const struct job_groups *groups, size_t index)
{
    const char *name = job_partition_name(groups->run, index);
    if (!name)
        return NO_INDEX;
    return intern_find(groups->names, name, strlen(name));
}
