// A running job's size is what it holds, which may be more than it asked for: one task on each of
// its nodes, or where those differ, one bundle on each.
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "workloads/snapshot/snapshot_job.h"

static int compare_sizes(const struct node_holding *a, const struct node_holding *b)
{
    if (a->gpus != b->gpus)
        return compare_i64(a->gpus, b->gpus);
    if (a->memory != b->memory)
        return compare_i64(a->memory, b->memory);
    return compare_i64(a->cpus, b->cpus);
}

// A request has its bundles in this order, the largest first, and `running_on` must agree.
static int compare_holdings(const void *first, const void *second)
{
    const struct node_holding *a = first;
    const struct node_holding *b = second;
    int order = compare_sizes(b, a);
    return order != 0 ? order : strcmp(a->node, b->node);
}

static const char *list_nodes(const struct snapshot_job *job, struct arena *arena)
{
    byte_array list = {0};
    for (size_t index = 0; index < job->holding_count; index++) {
        bytes_put(&list, index == 0 ? "" : ",");
        bytes_put(&list, job->holdings[index].node);
    }

    const char *text = arena_text(arena, list.items);
    array_free(&list);
    return text;
}

static const char *list_bundles(const struct snapshot_job *job, struct arena *arena)
{
    byte_array list = {0};
    for (size_t index = 0; index < job->holding_count; index++) {
        const struct node_holding *holding = &job->holdings[index];
        bytes_put(&list, index == 0 ? "[{CPU: " : ", {CPU: ");
        bytes_put(&list, exact_amount(holding->cpus).text);
        bytes_put(&list, ", GPU: ");
        bytes_put(&list, exact_amount(holding->gpus).text);
        bytes_put(&list, ", memory: ");
        bytes_put(&list, exact_count(holding->memory).text);
        bytes_put(&list, "}");
    }
    bytes_put(&list, "]");

    const char *text = arena_text(arena, list.items);
    array_free(&list);
    return text;
}

static void set_equal_tasks(struct job_spec *spec, const struct node_holding *each, size_t nodes)
{
    job_spec_set_number(spec, FIELD_CPUS, each->cpus);
    job_spec_set_number(spec, FIELD_MEMORY, each->memory);
    job_spec_set_number(spec, FIELD_GPUS, each->gpus);
    if (nodes > 1)
        job_spec_set_number(spec, FIELD_MAX_PER_NODE, 1);
}

void snapshot_job_apply_holdings(struct snapshot_job *job, struct arena *arena)
{
    struct job_spec *spec = &job->spec;
    size_t count = job->holding_count;
    if (!job->nodes)
        return;

    job_spec_set_text(spec, FIELD_RECORDED_NODES, job->nodes);
    if (count == 0) {
        job_spec_set_text(spec, FIELD_RUNNING_ON, job->nodes);
        job_spec_unset(spec, FIELD_PARTITION);
        return;
    }

    for (size_t index = 0; job->state == SNAPSHOT_SUSPENDED && index < count; index++)
        job->holdings[index].cpus = 0;
    qsort(job->holdings, count, sizeof *job->holdings, compare_holdings);
    job_spec_set_text(spec, FIELD_RUNNING_ON, list_nodes(job, arena));

    // The job may name what the cluster lacks, as one of a log may. But it has its tasks already.
    spec->is_foreign = true;
    job_spec_unset(spec, FIELD_SBATCH);
    job_spec_set_number(spec, FIELD_TASKS, (int64_t)count);
    if (job->gpu_model && job->holdings[count - 1].gpus > 0)
        job_spec_set_text(spec, FIELD_GPU_MODEL, job->gpu_model);

    if (compare_sizes(&job->holdings[0], &job->holdings[count - 1]) == 0) {
        set_equal_tasks(spec, &job->holdings[0], count);
        return;
    }
    job_spec_set_text(spec, FIELD_BUNDLES, list_bundles(job, arena));
    job_spec_set_text(spec, FIELD_STRATEGY, "STRICT_SPREAD");
}
