// Works out what a running job holds of each of its nodes. `scontrol -d` and the JSON say so, and
// for a job on one node its totals do.
#include "workloads/snapshot/slurm_job.h"

static bool expand_nodes(struct slurm_queue *queue, const char *list, name_array *names,
                         struct error *error)
{
    if (!hostlist_expand(list, names, &queue->snapshot->arena, error))
        return failed_at(error, queue->job.origin);
    return true;
}

static const char *allocated_tres(const struct slurm_job *job)
{
    return job->values[KEY_ALLOCATED_TRES] ? job->values[KEY_ALLOCATED_TRES]
                                           : job->values[KEY_TRES];
}

// Holdings have no place for shards or other generic resources, nor for keeping other jobs off a
// node. The job's own request says all that.
static bool needs_own_request(struct slurm_queue *queue)
{
    return gpu_list_read(queue->job.values[KEY_TRES_PER_NODE], &queue->scratch).has_others ||
           slurm_job_is(&queue->job, KEY_OVERSUBSCRIBE, "NO") ||
           slurm_job_is(&queue->job, KEY_OVERSUBSCRIBE, "YES");
}

// Slurm lists GPUs among the TRES only if it accounts for them.
static bool total_gpus(struct slurm_queue *queue, struct gpu_list *gpus, struct error *error)
{
    static const enum slurm_key KEYS[] = {KEY_TRES_PER_NODE, KEY_TRES_PER_JOB, KEY_TRES_PER_SOCKET};

    const struct slurm_job *job = &queue->job;
    *gpus = gpu_list_read(allocated_tres(job), &queue->scratch);
    for (size_t index = 0; gpus->count == 0 && index < LENGTH(KEYS); index++)
        *gpus = gpu_list_read(job->values[KEYS[index]], &queue->scratch);
    if (gpus->count > 0)
        return true;

    int64_t tasks = 1;
    if (!slurm_job_count(job, KEY_TASKS, &tasks, error))
        return false;
    *gpus = gpu_list_read(job->values[KEY_TRES_PER_TASK], &queue->scratch);
    gpus->count *= min_i64(tasks, COUNT_MAX);
    return true;
}

static int64_t amount_of(int64_t count)
{
    return min_i64(count, AMOUNT_MAX / WHOLE) * WHOLE;
}

static bool hold_totals(struct slurm_queue *queue, struct snapshot_job *job, int64_t cpus,
                        struct error *error)
{
    struct gpu_list gpus;
    if (!total_gpus(queue, &gpus, error))
        return false;

    struct node_holding *holding = &job->holdings[0];
    *holding = (struct node_holding){
        .node = job->nodes, .cpus = amount_of(cpus), .gpus = amount_of(gpus.count)};
    const char *memory = tres_list_find(allocated_tres(&queue->job), "mem");
    const char *end;
    if (memory && !slurm_memory(memory, &end, &holding->memory))
        holding->memory = 0;

    job->holding_count = 1;
    if (gpus.type)
        job->gpu_model = arena_text(&queue->snapshot->arena, gpus.type);
    return true;
}

// The details may count cores or threads, where the job's total counts what Slurm calls CPUs.
static void scale_cpus(struct snapshot_job *job, int64_t total)
{
    int64_t counted = 0;
    for (size_t index = 0; index < job->holding_count; index++)
        counted += job->holdings[index].cpus;

    for (size_t index = 0; counted > 0 && index < job->holding_count; index++) {
        int64_t *cpus = &job->holdings[index].cpus;
        *cpus = amount_of((int64_t)((wide_int)*cpus * total / counted));
    }
}

// The job keeps its model of GPU only if all its nodes have the same.
static void note_gpu_model(struct slurm_queue *queue, struct snapshot_job *job, const char *type)
{
    if (job->holding_count == 0 && type)
        job->gpu_model = arena_text(&queue->snapshot->arena, type);
    else if (job->gpu_model && (!type || strcmp(type, job->gpu_model) != 0))
        job->gpu_model = NULL;
}

// `names` is an array to work in.
static bool hold_details(struct slurm_queue *queue, struct snapshot_job *job, size_t node_count,
                         name_array *names, struct error *error)
{
    for (size_t index = 0; index < queue->job.details.count; index++) {
        const struct slurm_node_detail *detail = &queue->job.details.items[index];
        names->count = 0;
        if (!expand_nodes(queue, detail->nodes, names, error))
            return false;
        if (job->holding_count + names->count > node_count)
            return slurm_job_fail(&queue->job, KEY_NODE_LIST, "the job's details of its nodes",
                                  error);

        struct gpu_list gpus = gpu_list_read(detail->gres, &queue->scratch);
        note_gpu_model(queue, job, gpus.type);
        for (size_t name = 0; name < names->count; name++) {
            job->holdings[job->holding_count] = (struct node_holding){
                .node = names->items[name],
                .cpus = min_i64(detail->cpus, COUNT_MAX),
                .memory = detail->memory,
                .gpus = amount_of(gpus.count),
            };
            job->holding_count++;
        }
    }

    if (job->holding_count < node_count)
        job->holding_count = 0;
    return true;
}

static bool read_holdings(struct slurm_queue *queue, struct snapshot_job *job, name_array *names,
                          struct error *error)
{
    int64_t cpus = 1;
    if (!slurm_job_count(&queue->job, KEY_CPUS, &cpus, error))
        return false;

    size_t node_count = names->count;
    job->holdings = arena_zeroed(&queue->snapshot->arena, node_count, sizeof *job->holdings);
    if (queue->job.details.count == 0)
        return node_count > 1 || hold_totals(queue, job, cpus, error);

    if (!hold_details(queue, job, node_count, names, error))
        return false;
    scale_cpus(job, cpus);
    return true;
}

bool slurm_job_read_nodes(struct slurm_queue *queue, struct snapshot_job *job, size_t *node_count,
                          struct error *error)
{
    const char *list = queue->job.values[KEY_NODE_LIST];
    name_array names = {0};
    bool ok = !list || expand_nodes(queue, list, &names, error);
    *node_count = names.count;
    if (ok && names.count == 0)
        ok = fail_at(error, queue->job.origin,
                     "this job runs, but has no NodeList. Save the jobs again "
                     "with: " SCONTROL_JOBS_COMMAND);

    if (ok)
        job->nodes = arena_text(&queue->snapshot->arena, list);
    if (ok && !needs_own_request(queue))
        ok = read_holdings(queue, job, &names, error);
    array_free(&names);
    return ok;
}
