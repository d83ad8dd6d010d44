#include "workloads/sbatch/sbatch_values.h"

#include "base/util/sort.h"
#include "base/util/strings.h"
#include "base/util/units.h"
#include "scheduler/request.h"

enum {
    MAX_LIST_LENGTH = 4000001, // Slurm's own bound on MaxArraySize
    DEFAULT_NICE = 100,        // what --nice means without a value
};

static const char SEVERAL_GPU_TYPES[] = "Headroom does not model several types of GPU in one job";

static bool is_gpu_fraction(struct gres gres)
{
    return strcmp(gres.name, "shard") == 0 || strcmp(gres.name, "mps") == 0;
}

bool sbatch_read_count(struct sbatch_value value)
{
    int64_t *count = value.member;
    if (!slurm_count(value.text, count))
        return false;
    return *count > 0;
}

bool sbatch_read_text(struct sbatch_value value)
{
    const char **text = value.member;
    *text = value.text;
    return value.text[0] != '\0';
}

bool sbatch_read_name(struct sbatch_value value)
{
    const char **text = value.member;
    *text = value.text[0] ? value.text : NULL;
    return true;
}

bool sbatch_read_flag(struct sbatch_value value)
{
    bool *flag = value.member;
    *flag = true;
    return value.text == NULL;
}

bool sbatch_read_gpus(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    const char *rest = arena_format(value.context->arena, "gpu:%s", value.text);
    struct gres gres;
    if (!gres_next(&rest, &gres, value.context->arena))
        return false;

    int64_t *count = value.member;
    *count = gres.count;
    if (gres.type)
        job->gpu_type = gres.type;
    if (*rest)
        job->refusal = SEVERAL_GPU_TYPES;
    return true;
}

// Sockets are not modelled, so the job gets the GPUs of one socket on each node, which is the least
// that Slurm could give it.
bool sbatch_read_gpus_per_socket(struct sbatch_value value)
{
    warn(value.context->warnings, "sbatch: --gpus-per-socket beyond one socket is not modelled");
    return sbatch_read_gpus(value);
}

// Whether a range with a step, such as 2-8:2, may include its last number.
enum stepped_end { STEPPED_END_INCLUDED, STEPPED_END_EXCLUDED };

// Adds the numbers of FIRST[-LAST][:STEP]. The text is cut up in place.
static bool add_range(char *text, enum stepped_end stepped_end, number_array *numbers)
{
    char *bounds = strsep(&text, ":");
    const char *step_text = text;
    const char *first_text = strsep(&bounds, "-");
    const char *last_text = bounds ? bounds : first_text;

    int64_t first;
    int64_t last;
    int64_t step = 1;
    if (!slurm_count(first_text, &first) || !slurm_count(last_text, &last))
        return false;
    if (step_text && !slurm_count(step_text, &step))
        return false;
    if (step == 0 || last < first)
        return false;
    if ((int64_t)numbers->count + (last - first) / step >= MAX_LIST_LENGTH)
        return false;

    if (step_text && stepped_end == STEPPED_END_EXCLUDED && last > first)
        last--;
    for (int64_t number = first; number <= last; number += step)
        array_push(numbers, number);
    return true;
}

// Replaces `numbers` with those of a list such as 0-15:4,20. The list is cut up in place.
static bool read_ranges(char *list, enum stepped_end stepped_end, number_array *numbers)
{
    numbers->count = 0;
    while (list) {
        char *range = strsep(&list, ",");
        if (!add_range(range, stepped_end, numbers))
            return false;
    }
    return true;
}

// A list such as 1,2,4 or 2-9:2. Here Slurm stops short of the end of a range with a step, whatever
// its manual says.
static bool read_node_counts(struct sbatch *job, char *list)
{
    number_array *counts = &job->node_counts;
    if (!read_ranges(list, STEPPED_END_EXCLUDED, counts))
        return false;

    sort_i64(counts->items, counts->count);
    job->min_nodes = counts->items[0];
    job->max_nodes = array_last(counts);
    return job->min_nodes > 0;
}

// MIN[-MAX]. The text is cut up in place.
static bool read_node_range(struct sbatch *job, char *text)
{
    const char *min_text = strsep(&text, "-");
    const char *max_text = text ? text : min_text;

    job->node_counts.count = 0;
    if (!slurm_count(min_text, &job->min_nodes) || !slurm_count(max_text, &job->max_nodes))
        return false;
    return job->min_nodes > 0 && job->max_nodes >= job->min_nodes;
}

bool sbatch_read_nodes(struct sbatch_value value)
{
    char *text = arena_text(value.context->arena, value.text);
    if (strpbrk(text, ",:"))
        return read_node_counts(value.context->job, text);
    return read_node_range(value.context->job, text);
}

// A list such as gpu:a100:2,nvme:1. Each --gres replaces the one before it.
bool sbatch_read_gres(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    job->gres_gpus = (struct gres){0};
    job->part = (struct gres){0};
    job->others.count = 0;

    const char *rest = value.text;
    while (*rest && strcasecmp(rest, "none") != 0) {
        struct gres gres;
        if (!gres_next(&rest, &gres, value.context->arena))
            return false;

        if (strcmp(gres.name, "gpu") == 0) {
            if (job->gres_gpus.name)
                job->refusal = SEVERAL_GPU_TYPES;
            job->gres_gpus = gres;
        } else if (is_gpu_fraction(gres)) {
            job->part = gres;
        } else {
            array_push(&job->others, gres);
        }
    }
    return true;
}

static bool read_memory(struct sbatch_value value, enum memory_kind kind)
{
    struct sbatch *job = value.context->job;
    if (job->memory_kind != MEMORY_UNSET && job->memory_kind != kind)
        job->refusal = "--mem, --mem-per-cpu and --mem-per-gpu exclude each other";
    job->memory_kind = kind;

    // sbatch takes no fractions, and rounds up to whole MiB.
    const char *end;
    if (strchr(value.text, '.'))
        return false;
    if (!slurm_memory(value.text, &end, &job->memory))
        return false;
    job->memory = (job->memory + MIB - 1) / MIB * MIB;
    return *end == '\0';
}

bool sbatch_read_memory_per_node(struct sbatch_value value)
{
    return read_memory(value, MEMORY_PER_NODE);
}

bool sbatch_read_memory_per_cpu(struct sbatch_value value)
{
    return read_memory(value, MEMORY_PER_CPU);
}

bool sbatch_read_memory_per_gpu(struct sbatch_value value)
{
    return read_memory(value, MEMORY_PER_GPU);
}

bool sbatch_read_limit(struct sbatch_value value)
{
    return slurm_limit(value.text, &value.context->job->limit);
}

bool sbatch_read_exclusive(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    if (!value.text) {
        job->is_exclusive = true;
        return true;
    }

    // With --exclusive=user or =mcs, the job still shares its nodes with some other jobs.
    job->is_exclusive = strcasecmp(value.text, "topo") == 0;
    warn(value.context->warnings, "sbatch: --exclusive with a value is not modelled");
    return true;
}

// For both --hint and --threads-per-core.
bool sbatch_read_threads(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    job->skips_threads = list_has("1|nomultithread|compute_bound|memory_bound", value.text);
    if (job->skips_threads || strcmp(value.text, "multithread") == 0)
        return true;

    int64_t threads;
    return slurm_count(value.text, &threads);
}

// A list of indices, which a throttle may follow, as in 0-15:4,20%2.
bool sbatch_read_array(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    char *rest = arena_text(value.context->arena, value.text);
    char *list = strsep(&rest, "%");
    const char *throttle = rest;

    job->max_running = 0;
    if (!read_ranges(list, STEPPED_END_INCLUDED, &job->indices))
        return false;
    if (!throttle || !*throttle)
        return true;
    return slurm_count(throttle, &job->max_running);
}

bool sbatch_read_nice(struct sbatch_value value)
{
    struct sbatch *job = value.context->job;
    if (!value.text) {
        job->nice = DEFAULT_NICE;
        return true;
    }

    bool is_negative = value.text[0] == '-';
    const char *digits = is_negative ? value.text + 1 : value.text;
    bool is_count = slurm_count(digits, &job->nice);
    if (is_negative)
        job->nice = -job->nice;
    return is_count;
}

// Merges an item of --tres-per-task that is no generic resource. Returns a refusal, or NULL.
static const char *merge_task_cpus(struct sbatch *job, struct gres item)
{
    if (strcmp(item.name, "cpu") != 0)
        return "--tres-per-task takes cpu=N and gres/NAME=N";
    if (job->cpus_per_task)
        return "--tres-per-task=cpu and --cpus-per-task exclude each other";

    job->cpus_per_task = min_i64(item.count, COUNT_MAX);
    return NULL;
}

// Merges a generic resource of --tres-per-task. Returns a refusal, or NULL.
static const char *merge_task_gres(struct sbatch *job, struct gres item)
{
    if (strcmp(item.name, "gpu") == 0) {
        if (job->gpus_per_task)
            return "it gives the GPUs of a task twice";
        job->gpus_per_task = item.count;
        if (item.type)
            job->gpu_type = item.type;
        return NULL;
    }

    // The other resources are counted for each node, which is the same only if there is one task.
    if (job->tasks != 1)
        return "with several tasks, Headroom models only CPUs and whole GPUs in --tres-per-task";
    if (is_gpu_fraction(item))
        job->part = item;
    else
        array_push(&job->others, item);
    return NULL;
}

static void merge_tres_per_task(const struct sbatch_context *context)
{
    struct sbatch *job = context->job;
    const char *rest = job->tres_per_task;
    while (*rest && !job->refusal) {
        bool is_gres = starts_with(rest, "gres");
        struct gres item;
        if (!gres_next(&rest, &item, context->arena))
            job->refusal = arena_format(context->arena, "Slurm does not take --tres-per-task=%.80s",
                                        job->tres_per_task);
        else if (starts_with(item.name, "license/"))
            warn(context->warnings, "sbatch: a licence in --tres-per-task is not modelled");
        else if (is_gres)
            job->refusal = merge_task_gres(job, item);
        else
            job->refusal = merge_task_cpus(job, item);
    }
}

void sbatch_merge_gres(const struct sbatch_context *context)
{
    struct sbatch *job = context->job;
    if (job->tres_per_task)
        merge_tres_per_task(context);

    if (job->gres_gpus.name)
        job->gpus_per_node = job->gres_gpus.count;
    if (job->gres_gpus.type)
        job->gpu_type = job->gres_gpus.type;
    if (job->part.type)
        job->gpu_type = job->part.type;
}
