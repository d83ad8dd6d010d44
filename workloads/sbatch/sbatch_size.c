#include "workloads/sbatch/sbatch_size.h"

static int64_t parts_of(int64_t whole, int64_t part)
{
    return (whole + part - 1) / part;
}

static int64_t times(int64_t a, int64_t b, int64_t limit)
{
    return (wide_int)a * b > limit ? limit : a * b;
}

static int64_t wholes(int64_t a, int64_t b)
{
    return times(times(a, b, COUNT_MAX), WHOLE, AMOUNT_MAX);
}

static const char *clash_of(const struct sbatch *job)
{
    bool has_gpus = job->gpus || job->gpus_per_node || job->gpus_per_task;
    if (job->cpus_per_gpu && job->cpus_per_task)
        return "--cpus-per-gpu and --cpus-per-task exclude each other";
    if (job->part.count && has_gpus)
        return "a job cannot have both whole GPUs and parts of one";
    if (job->gpus_per_task && !job->tasks && !job->gpus && !job->min_nodes)
        return "--gpus-per-task needs --ntasks, --gpus or --nodes";
    bool implies_gpus = has_gpus || job->part.count || job->tasks_per_gpu;
    if (!implies_gpus && (job->memory_kind == MEMORY_PER_GPU || job->cpus_per_gpu))
        return "--mem-per-gpu and --cpus-per-gpu need GPUs";
    if (job->gpus && job->gpus < job->min_nodes)
        return "it asks for fewer GPUs than nodes";
    if (job->gpus && job->gpus_per_task &&
        (job->tasks ? job->gpus != job->tasks * job->gpus_per_task
                    : job->gpus % job->gpus_per_task != 0))
        return "--gpus does not agree with --gpus-per-task";
    if (job->gpus && job->gpus_per_node && job->gpus % job->gpus_per_node != 0)
        return "--gpus is no multiple of the GPUs for each node";
    if (job->gpus_per_task && job->tasks && job->tasks < job->tasks_per_node)
        return "--ntasks-per-node would take more GPUs than its tasks have";
    if (job->tasks_per_node && job->max_nodes && job->tasks > job->tasks_per_node * job->max_nodes)
        return "its tasks are more than --nodes times --ntasks-per-node";
    int64_t each = job->gpus_per_task ? job->gpus_per_node / job->gpus_per_task : 0;
    if (job->gpus_per_node && job->gpus_per_task &&
        (job->tasks_per_node ? job->tasks_per_node != each
                             : job->tasks && job->tasks < each * max_i64(job->min_nodes, 1)))
        return "its GPUs for each node and --gpus-per-task do not agree with its tasks";
    if (job->gpus && job->cpus_per_gpu && job->tasks > job->gpus * job->cpus_per_gpu)
        return "--cpus-per-gpu gives it fewer CPUs than tasks";
    return NULL;
}

// Leaves at most one way of counting its GPUs.
static void settle_gpus(struct sbatch *job, int64_t node_gpus)
{
    job->gpus_per_node = job->part.count ? 1 : job->gpus_per_node;
    if (job->gpus && job->gpus_per_node)
        job->min_nodes = job->max_nodes = job->gpus / job->gpus_per_node;
    if (job->gpus && job->gpus_per_task)
        job->tasks = job->gpus / job->gpus_per_task;
    if (job->gpus_per_node || job->gpus_per_task)
        job->gpus = 0;
    if (job->gpus_per_node && job->gpus_per_task && !job->tasks_per_node)
        job->tasks_per_node = max_i64(job->gpus_per_node / job->gpus_per_task, 1);
    job->gpus_per_task = job->gpus_per_node ? 0 : job->gpus_per_task;
    if (!job->tasks_per_gpu || job->gpus_per_task)
        return;
    if (job->gpus_per_node) {
        job->tasks_per_node = times(job->tasks_per_gpu, job->gpus_per_node, COUNT_MAX);
        return;
    }
    job->gpus = job->gpus ? job->gpus : parts_of(job->tasks, job->tasks_per_gpu);
    job->tasks = times(job->gpus, job->tasks_per_gpu, COUNT_MAX);
    job->max_nodes = job->max_nodes ? job->max_nodes : parts_of(job->gpus, max_i64(node_gpus, 1));
}

static void apply_defaults(struct sbatch *job, const struct job_defaults *defaults)
{
    bool has_gpus = !job->part.count && (job->gpus || job->gpus_per_node || job->gpus_per_task);
    // Slurm was seen to give --mincpus only to a job that does not count its tasks.
    if (!job->tasks && !job->tasks_per_node && !job->cpus_per_gpu)
        job->cpus_per_task = max_i64(job->cpus_per_task, job->min_cpus);
    job->cpus_per_gpu = !has_gpus                                 ? 0
                        : job->cpus_per_gpu || job->cpus_per_task ? job->cpus_per_gpu
                                                                  : defaults->cpus_per_gpu;
    job->cpus_per_task = max_i64(job->cpus_per_task, 1);
    if (job->memory_kind == MEMORY_UNSAID || (job->memory_kind == MEMORY_PER_GPU && !has_gpus)) {
        job->memory_kind = has_gpus && defaults->memory_per_gpu ? MEMORY_PER_GPU
                           : defaults->memory_per_cpu           ? MEMORY_PER_CPU
                                                                : MEMORY_PER_NODE;
        job->memory = job->memory_kind == MEMORY_PER_GPU   ? defaults->memory_per_gpu
                      : job->memory_kind == MEMORY_PER_CPU ? defaults->memory_per_cpu
                      : defaults->memory_per_node          ? defaults->memory_per_node
                                                           : defaults->max_memory_per_node;
    }
    int64_t cpus =
        defaults->max_memory_per_cpu ? parts_of(job->memory, defaults->max_memory_per_cpu) : 1;
    if (job->memory_kind == MEMORY_PER_CPU && cpus > 1) {
        job->cpus_per_task = times(job->cpus_per_task, cpus, COUNT_MAX);
        job->memory = parts_of(job->memory / MIB, cpus) * MIB;
    } else if (job->memory_kind == MEMORY_PER_NODE) {
        int64_t tasks = job->tasks_per_node ? job->tasks_per_node
                                            : max_i64(job->tasks / max_i64(job->max_nodes, 1), 1);
        job->cpus_per_task = max_i64(job->cpus_per_task, parts_of(cpus, tasks));
    }
}

// Every node has the same, so each is one task.
static void size_by_nodes(const struct sbatch *job, struct request *request, struct layout *layout)
{
    int64_t each = max_i64(job->tasks_per_node, 1);
    request->tasks = max_i64(max_i64(parts_of(job->tasks, each), job->min_nodes), 1);
    request->max_per_node = 1;
    request->gpus =
        job->gpus_per_task ? wholes(job->gpus_per_task, each) : wholes(job->gpus_per_node, 1);
    request->cpus = job->cpus_per_gpu
                        ? max_i64(wholes(job->cpus_per_gpu, request->gpus / WHOLE), wholes(each, 1))
                        : wholes(job->cpus_per_task, each);
    if (!job->tasks && job->max_nodes > request->tasks) {
        request->nodes = request->tasks;
        layout->max_nodes = job->max_nodes;
        layout->node_range = NODE_RANGE_ELASTIC;
    }
}

static void size_by_tasks(const struct sbatch *job, struct request *request, struct layout *layout)
{
    request->tasks = job->tasks;
    request->gpus = wholes(job->gpus_per_task + job->gpus_per_node, 1);
    request->cpus = job->cpus_per_gpu ? wholes(job->cpus_per_gpu, job->gpus_per_task)
                                      : wholes(job->cpus_per_task, 1);
    layout->gpus_are_per_node = job->gpus_per_node > 0;
    if (job->cpus_per_gpu && job->gpus_per_node) {
        layout->cpus = wholes(job->cpus_per_gpu, job->gpus_per_node);
        request->max_per_node = layout->cpus / WHOLE;
    }
}

// A total of GPUs may be split over nodes in any way, so each is one task.
static void size_by_gpus(const struct sbatch *job, struct request *request, struct layout *layout)
{
    int64_t tasks = job->tasks ? job->tasks : max_i64(job->tasks_per_node, 1);
    if (job->gpus == 1 || job->max_nodes == 1) {
        request->gpus = wholes(job->gpus, 1);
        request->cpus = job->cpus_per_gpu
                            ? max_i64(wholes(job->cpus_per_gpu, job->gpus), wholes(tasks, 1))
                            : wholes(job->cpus_per_task, tasks);
        return;
    }
    request->tasks = job->gpus;
    request->gpus = WHOLE;
    if (job->cpus_per_gpu)
        request->cpus = wholes(job->cpus_per_gpu, 1);
    else if (job->tasks)
        request->cpus = wholes(job->cpus_per_task, tasks) / job->gpus;
    else
        layout->cpus = wholes(job->cpus_per_task, tasks);
}

static void set_range(const struct sbatch *job, bool has_range, struct request *request,
                      struct layout *layout)
{
    request->nodes = min_i64(job->min_nodes, request->tasks);
    int64_t max_nodes = min_i64(job->max_nodes, request->tasks);
    layout->max_nodes = max_nodes > request->nodes ? max_nodes : 0;
    if (has_range && layout->max_nodes && !job->gpus_per_task)
        layout->node_range = NODE_RANGE_WIDEST;
}

static void set_memory(const struct sbatch *job, struct request *request, struct layout *layout)
{
    bool is_one_a_node = request->max_per_node == 1 || request->tasks == 1;
    if (job->memory_kind == MEMORY_PER_CPU)
        layout->memory_per_cpu = job->memory;
    else if (job->memory_kind == MEMORY_PER_GPU)
        *(layout->gpus_are_per_node ? &layout->memory : &request->memory) =
            times(job->memory, request->gpus / WHOLE, MEMORY_MAX);
    else
        *(is_one_a_node ? &request->memory : &layout->memory) = job->memory;
    layout->takes_memory = job->memory == 0;
}

const char *sbatch_size(struct sbatch job, const struct job_defaults *defaults, int64_t node_gpus,
                        struct request *request, struct layout *layout)
{
    const char *clash = clash_of(&job);
    if (clash)
        return clash;
    bool has_range = job.max_nodes > job.min_nodes;
    bool wants_all_memory = job.memory_kind == MEMORY_PER_NODE && job.memory == 0;
    if (!job.min_nodes && defaults->min_nodes > 1) {
        job.min_nodes = defaults->min_nodes;
        job.tasks = job.tasks ? max_i64(job.tasks, job.min_nodes) : 0;
        job.max_nodes = max_i64(max_i64(job.tasks, job.gpus), job.min_nodes);
        job.max_nodes = job.tasks_per_node
                            ? max_i64(parts_of(job.tasks, job.tasks_per_node), job.min_nodes)
                            : job.max_nodes;
    }
    settle_gpus(&job, node_gpus);
    apply_defaults(&job, defaults);
    if (job.tasks) {
        job.min_nodes = min_i64(job.min_nodes, job.tasks);
        job.max_nodes = job.max_nodes || job.gpus
                            ? min_i64(job.max_nodes ? job.max_nodes : job.tasks, job.tasks)
                            : 0;
    }
    if (job.gpus && job.tasks && job.tasks_per_node)
        job.min_nodes = job.max_nodes =
            max_i64(job.min_nodes, parts_of(job.tasks, job.tasks_per_node));
    bool is_by_nodes = !job.gpus && (job.tasks_per_node || job.tasks <= max_i64(job.min_nodes, 1));
    (job.gpus ? size_by_gpus : is_by_nodes ? size_by_nodes : size_by_tasks)(&job, request, layout);
    if (!is_by_nodes)
        set_range(&job, has_range, request, layout);
    set_memory(&job, request, layout);
    layout->sizing = job.gpus                                  ? SIZING_BY_ALL_GPUS
                     : job.gpus_per_task                       ? SIZING_BY_GPUS
                     : job.tasks_per_node && job.gpus_per_node ? SIZING_BY_COUNT
                                                               : SIZING_BY_CPUS;
    layout->skips_threads = job.skips_threads;
    double on_a_node = (double)(request->memory + layout->memory) +
                       (double)layout->memory_per_cpu * in_wholes(request->cpus + layout->cpus);
    bool is_too_much = defaults->max_memory_per_node &&
                       (wants_all_memory || on_a_node > (double)defaults->max_memory_per_node);
    return is_too_much ? "it asks for more memory than MaxMemPerNode" : NULL;
}
