// sbatch can count a job's CPUs, GPUs and memory by task, by node, by GPU or in all, while a
// request is a number of identical tasks. This file translates, following what Slurm 22.05 was seen
// to do rather than its manual. It works on a copy of the job, in four steps:
//
//   1. Refuse options that contradict each other.
//   2. Complete the job: apply the partition's defaults, and derive the counts that follow from
//      others, until at most one of `gpus`, `gpus_per_node` and `gpus_per_task` is left.
//   3. Choose the unit that the request is made of. It is a GPU if the job gives a total of GPUs, a
//      node if all its nodes get the same, and otherwise one of Slurm's tasks. So a task of the
//      request is not always a task of Slurm's.
//   4. Put the memory on that unit, or on each node.
//
// Throughout, a count of 0 means that it was not given. Products are capped, so that an absurd job
// comes out as too large instead of overflowing.
#include "workloads/sbatch/sbatch_size.h"

static int64_t divide_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static int64_t capped_product(int64_t left, int64_t right, int64_t max)
{
    if ((wide_int)left * right > max)
        return max;
    return left * right;
}

static int64_t count_product(int64_t left, int64_t right)
{
    return capped_product(left, right, COUNT_MAX);
}

// A number of whole CPUs or GPUs, in the ten-thousandths that requests use.
static int64_t amount_of(int64_t count)
{
    return capped_product(count, WHOLE, AMOUNT_MAX);
}

static int64_t at_least_one(int64_t count)
{
    return max_i64(count, 1);
}

static bool has_gpu_count(const struct sbatch *job)
{
    return job->gpus || job->gpus_per_node || job->gpus_per_task;
}

static bool has_gpu_fraction(const struct sbatch *job)
{
    return job->part.count > 0;
}

// Step 1: contradictions.

// Returns why options are refused for being given together, or without another; or NULL.
static const char *check_combination(const struct sbatch *job)
{
    if (job->cpus_per_gpu && job->cpus_per_task)
        return "--cpus-per-gpu and --cpus-per-task exclude each other";
    if (has_gpu_fraction(job) && has_gpu_count(job))
        return "a job cannot have both whole GPUs and parts of one";
    if (job->gpus_per_task && !job->tasks && !job->gpus && !job->min_nodes)
        return "--gpus-per-task needs --ntasks, --gpus or --nodes";

    bool has_gpus = has_gpu_count(job) || has_gpu_fraction(job) || job->tasks_per_gpu;
    bool needs_gpus = job->memory_kind == MEMORY_PER_GPU || job->cpus_per_gpu;
    if (needs_gpus && !has_gpus)
        return "--mem-per-gpu and --cpus-per-gpu need GPUs";
    return NULL;
}

static bool total_gpus_agree_with_tasks(const struct sbatch *job)
{
    if (!job->gpus || !job->gpus_per_task)
        return true;
    if (job->tasks)
        return job->gpus == job->tasks * job->gpus_per_task;
    return job->gpus % job->gpus_per_task == 0;
}

static bool node_gpus_agree_with_tasks(const struct sbatch *job)
{
    if (!job->gpus_per_node || !job->gpus_per_task)
        return true;

    int64_t implied_tasks_per_node = job->gpus_per_node / job->gpus_per_task;
    if (job->tasks_per_node)
        return job->tasks_per_node == implied_tasks_per_node;
    if (job->tasks)
        return job->tasks >= implied_tasks_per_node * at_least_one(job->min_nodes);
    return true;
}

// Returns why the job's counts cannot all be true; or NULL.
static const char *check_counts(const struct sbatch *job)
{
    if (job->gpus && job->gpus < job->min_nodes)
        return "it asks for fewer GPUs than nodes";
    if (!total_gpus_agree_with_tasks(job))
        return "--gpus does not agree with --gpus-per-task";
    if (job->gpus && job->gpus_per_node && job->gpus % job->gpus_per_node != 0)
        return "--gpus is no multiple of the GPUs for each node";
    if (job->gpus_per_task && job->tasks && job->tasks < job->tasks_per_node)
        return "--ntasks-per-node would take more GPUs than its tasks have";

    int64_t max_tasks = job->tasks_per_node * job->max_nodes;
    if (max_tasks && job->tasks > max_tasks)
        return "its tasks are more than --nodes times --ntasks-per-node";
    if (!node_gpus_agree_with_tasks(job))
        return "its GPUs for each node and --gpus-per-task do not agree with its tasks";

    int64_t total_cpus = job->gpus * job->cpus_per_gpu;
    if (total_cpus && job->tasks > total_cpus)
        return "--cpus-per-gpu gives it fewer CPUs than tasks";
    return NULL;
}

// Step 2: completing the job.

// A job without --nodes is spread over at least the partition's MinNodes.
static void apply_min_nodes(struct sbatch *job, int64_t partition_min_nodes)
{
    if (job->min_nodes || partition_min_nodes <= 1)
        return;

    job->min_nodes = partition_min_nodes;
    if (job->tasks)
        job->tasks = max_i64(job->tasks, job->min_nodes);

    int64_t usable_nodes = max_i64(job->tasks, job->gpus);
    if (job->tasks_per_node)
        usable_nodes = divide_up(job->tasks, job->tasks_per_node);
    job->max_nodes = max_i64(usable_nodes, job->min_nodes);
}

// Two ways of counting GPUs imply a number of nodes or of tasks. This derives that number, and
// keeps only one count of GPUs: that for each node, or else that for each task, or else the total.
static void keep_one_gpu_count(struct sbatch *job)
{
    if (has_gpu_fraction(job))
        job->gpus_per_node = 1;

    if (job->gpus && job->gpus_per_node) {
        job->min_nodes = job->gpus / job->gpus_per_node;
        job->max_nodes = job->min_nodes;
    }
    if (job->gpus && job->gpus_per_task)
        job->tasks = job->gpus / job->gpus_per_task;
    if (job->gpus_per_node && job->gpus_per_task && !job->tasks_per_node)
        job->tasks_per_node = at_least_one(job->gpus_per_node / job->gpus_per_task);

    if (job->gpus_per_node || job->gpus_per_task)
        job->gpus = 0;
    if (job->gpus_per_node)
        job->gpus_per_task = 0;
}

// --ntasks-per-gpu gives the tasks if the GPUs are known, and otherwise the GPUs.
static void apply_tasks_per_gpu(struct sbatch *job, int64_t node_gpus)
{
    if (!job->tasks_per_gpu || job->gpus_per_task)
        return;
    if (job->gpus_per_node) {
        job->tasks_per_node = count_product(job->tasks_per_gpu, job->gpus_per_node);
        return;
    }

    if (!job->gpus)
        job->gpus = divide_up(job->tasks, job->tasks_per_gpu);
    job->tasks = count_product(job->gpus, job->tasks_per_gpu);

    // Such a job takes no more nodes than its GPUs need.
    if (!job->max_nodes)
        job->max_nodes = divide_up(job->gpus, at_least_one(node_gpus));
}

static bool has_whole_gpus(const struct sbatch *job)
{
    return has_gpu_count(job) && !has_gpu_fraction(job);
}

// Afterwards `cpus_per_task` is at least 1. Where `cpus_per_gpu` is set too, that one counts.
static void apply_default_cpus(struct sbatch *job, const struct job_defaults *defaults)
{
    // Slurm was seen to give --mincpus only to a job that does not count its tasks.
    if (!job->tasks && !job->tasks_per_node && !job->cpus_per_gpu)
        job->cpus_per_task = max_i64(job->cpus_per_task, job->min_cpus);

    if (!has_whole_gpus(job))
        job->cpus_per_gpu = 0;
    else if (!job->cpus_per_gpu && !job->cpus_per_task)
        job->cpus_per_gpu = defaults->cpus_per_gpu;

    job->cpus_per_task = at_least_one(job->cpus_per_task);
}

static void apply_default_memory(struct sbatch *job, const struct job_defaults *defaults)
{
    // --mem-per-gpu says nothing about a job that has only a GPU fraction.
    bool is_void = job->memory_kind == MEMORY_PER_GPU && !has_whole_gpus(job);
    if (job->memory_kind != MEMORY_UNSET && !is_void)
        return;

    if (has_whole_gpus(job) && defaults->memory_per_gpu) {
        job->memory_kind = MEMORY_PER_GPU;
        job->memory = defaults->memory_per_gpu;
    } else if (defaults->memory_per_cpu) {
        job->memory_kind = MEMORY_PER_CPU;
        job->memory = defaults->memory_per_cpu;
    } else if (defaults->memory_per_node) {
        job->memory_kind = MEMORY_PER_NODE;
        job->memory = defaults->memory_per_node;
    } else {
        // Without a default, the job gets the maximum. If there is none, 0 takes all of a node's
        // memory, as --mem=0 does.
        job->memory_kind = MEMORY_PER_NODE;
        job->memory = defaults->max_memory_per_node;
    }
}

// Slurm does not refuse a job for exceeding MaxMemPerCPU. It adds CPUs until the job is within it.
static void apply_max_memory_per_cpu(struct sbatch *job, int64_t max_memory_per_cpu)
{
    if (!max_memory_per_cpu)
        return;

    int64_t cpus_needed = divide_up(job->memory, max_memory_per_cpu);
    if (job->memory_kind == MEMORY_PER_CPU && cpus_needed > 1) {
        job->cpus_per_task = count_product(job->cpus_per_task, cpus_needed);
        job->memory = divide_up(job->memory / MIB, cpus_needed) * MIB;
    } else if (job->memory_kind == MEMORY_PER_NODE) {
        int64_t tasks_per_node = job->tasks_per_node;
        if (!tasks_per_node)
            tasks_per_node = at_least_one(job->tasks / at_least_one(job->max_nodes));
        job->cpus_per_task = max_i64(job->cpus_per_task, divide_up(cpus_needed, tasks_per_node));
    }
}

// Every node runs at least one task, so a number of tasks bounds the number of nodes.
static void bound_nodes_by_tasks(struct sbatch *job)
{
    if (!job->tasks)
        return;

    job->min_nodes = min_i64(job->min_nodes, job->tasks);
    job->max_nodes = min_i64(job->max_nodes, job->tasks);
    if (!job->gpus)
        return;

    // A total of GPUs is placed GPU by GPU, so only these bounds keep it to its tasks' nodes.
    if (job->tasks_per_node) {
        job->min_nodes = max_i64(job->min_nodes, divide_up(job->tasks, job->tasks_per_node));
        job->max_nodes = job->min_nodes;
    } else if (!job->max_nodes) {
        job->max_nodes = job->tasks;
    }
}

static void complete_job(struct sbatch *job, const struct job_defaults *defaults, int64_t node_gpus)
{
    apply_min_nodes(job, defaults->min_nodes);
    keep_one_gpu_count(job);
    apply_tasks_per_gpu(job, node_gpus);
    apply_default_cpus(job, defaults);
    apply_default_memory(job, defaults);
    apply_max_memory_per_cpu(job, defaults->max_memory_per_cpu);
    bound_nodes_by_tasks(job);
}

// Step 3: the unit of the request.

// The CPUs on a node that has so many of the job's tasks and GPUs. Each task needs at least one.
static int64_t cpus_on_node(const struct sbatch *job, int64_t tasks, int64_t gpus)
{
    if (job->cpus_per_gpu)
        return amount_of(max_i64(count_product(job->cpus_per_gpu, gpus), tasks));
    return amount_of(count_product(job->cpus_per_task, tasks));
}

static bool has_equal_nodes(const struct sbatch *job)
{
    bool has_one_task_per_node = job->tasks <= at_least_one(job->min_nodes);
    return job->tasks_per_node || has_one_task_per_node;
}

// Every node gets the same, so the request has a task for each node.
static void size_by_nodes(const struct sbatch *job, struct request *request, struct layout *layout)
{
    int64_t tasks_per_node = at_least_one(job->tasks_per_node);
    int64_t nodes = at_least_one(max_i64(divide_up(job->tasks, tasks_per_node), job->min_nodes));
    int64_t gpus_per_node = job->gpus_per_node;
    if (job->gpus_per_task)
        gpus_per_node = count_product(job->gpus_per_task, tasks_per_node);

    request->tasks = nodes;
    request->max_per_node = 1;
    request->gpus = amount_of(gpus_per_node);
    request->cpus = cpus_on_node(job, tasks_per_node, request->gpus / WHOLE);

    // With a range of nodes and no number of tasks, the job grows with the nodes that it gets.
    if (!job->tasks && job->max_nodes > nodes) {
        request->nodes = nodes;
        layout->max_nodes = job->max_nodes;
        layout->node_range = NODE_RANGE_ELASTIC;
    }
}

// The tasks may be split over nodes in any way, so the request has Slurm's own tasks.
static void size_by_tasks(const struct sbatch *job, struct request *request, struct layout *layout)
{
    request->tasks = job->tasks;
    layout->gpus_are_per_node = job->gpus_per_node > 0;
    if (layout->gpus_are_per_node)
        request->gpus = amount_of(job->gpus_per_node);
    else
        request->gpus = amount_of(job->gpus_per_task);

    if (!job->cpus_per_gpu) {
        request->cpus = amount_of(job->cpus_per_task);
    } else if (!layout->gpus_are_per_node) {
        request->cpus = amount_of(count_product(job->cpus_per_gpu, job->gpus_per_task));
    } else {
        // The CPUs come with each node's GPUs, and the node holds at most one task for each CPU.
        request->cpus = 0;
        layout->cpus = amount_of(count_product(job->cpus_per_gpu, job->gpus_per_node));
        request->max_per_node = layout->cpus / WHOLE;
    }
}

// A total of GPUs may be split over nodes in any way, so the request has a task for each GPU.
static void size_by_gpus(const struct sbatch *job, struct request *request, struct layout *layout)
{
    int64_t tasks = job->tasks;
    if (!tasks)
        tasks = at_least_one(job->tasks_per_node);

    // On a single node there is nothing to split, and the request stays one task.
    if (job->gpus == 1 || job->max_nodes == 1) {
        request->gpus = amount_of(job->gpus);
        request->cpus = cpus_on_node(job, tasks, job->gpus);
        return;
    }

    request->tasks = job->gpus;
    request->gpus = WHOLE;

    int64_t task_cpus = amount_of(count_product(job->cpus_per_task, tasks));
    if (job->cpus_per_gpu)
        request->cpus = amount_of(job->cpus_per_gpu);
    else if (job->tasks)
        request->cpus = task_cpus / job->gpus; // the job's CPUs are spread evenly over its GPUs
    else
        layout->cpus = task_cpus; // each node that the job gets runs that many tasks
}

// Bounds the nodes of a request whose tasks may be split over them in any way.
static void set_node_range(const struct sbatch *job, bool asked_for_range, struct request *request,
                           struct layout *layout)
{
    int64_t min_nodes = min_i64(job->min_nodes, request->tasks);
    int64_t max_nodes = min_i64(job->max_nodes, request->tasks);
    request->nodes = min_nodes;
    layout->max_nodes = max_nodes > min_nodes ? max_nodes : 0;

    // Slurm gives a job as many nodes of its range as it can, unless it has --gpus-per-task.
    if (asked_for_range && layout->max_nodes && !job->gpus_per_task)
        layout->node_range = NODE_RANGE_WIDEST;
}

static enum sizing choose_sizing(const struct sbatch *job)
{
    if (job->gpus)
        return SIZING_BY_ALL_GPUS;
    if (job->gpus_per_task)
        return SIZING_BY_GPUS;
    if (job->tasks_per_node && job->gpus_per_node)
        return SIZING_BY_COUNT;
    return SIZING_BY_CPUS;
}

// Step 4: memory.

static void set_memory(const struct sbatch *job, struct request *request, struct layout *layout)
{
    layout->takes_memory = job->memory == 0;

    if (job->memory_kind == MEMORY_PER_CPU) {
        layout->memory_per_cpu = job->memory;
    } else if (job->memory_kind == MEMORY_PER_GPU) {
        int64_t memory = capped_product(job->memory, request->gpus / WHOLE, MEMORY_MAX);
        if (layout->gpus_are_per_node)
            layout->memory = memory;
        else
            request->memory = memory;
    } else if (request->max_per_node == 1 || request->tasks == 1) {
        // With one task on each node, the memory of a node is simply that of a task.
        request->memory = job->memory;
    } else {
        layout->memory = job->memory;
    }
}

// The memory that the job takes of a node that holds just one of the request's tasks.
static double min_memory_on_node(const struct request *request, const struct layout *layout)
{
    double cpus = in_wholes(request->cpus + layout->cpus);
    return (double)(request->memory + layout->memory) + (double)layout->memory_per_cpu * cpus;
}

const char *sbatch_size(struct sbatch job, const struct job_defaults *defaults, int64_t node_gpus,
                        struct request *request, struct layout *layout)
{
    const char *refusal = check_combination(&job);
    if (!refusal)
        refusal = check_counts(&job);
    if (refusal)
        return refusal;

    // Completing the job blurs what the user asked for, so these two are noted first.
    bool asked_for_range = job.max_nodes > job.min_nodes;
    bool asked_for_all_memory = job.memory_kind == MEMORY_PER_NODE && job.memory == 0;
    complete_job(&job, defaults, node_gpus);

    if (job.gpus) {
        size_by_gpus(&job, request, layout);
        set_node_range(&job, asked_for_range, request, layout);
    } else if (has_equal_nodes(&job)) {
        size_by_nodes(&job, request, layout);
    } else {
        size_by_tasks(&job, request, layout);
        set_node_range(&job, asked_for_range, request, layout);
    }
    layout->sizing = (uint8_t)choose_sizing(&job);
    layout->skips_threads = job.skips_threads;
    set_memory(&job, request, layout);

    if (!defaults->max_memory_per_node)
        return NULL;
    if (asked_for_all_memory ||
        min_memory_on_node(request, layout) > (double)defaults->max_memory_per_node)
        return "it asks for more memory than MaxMemPerNode";
    return NULL;
}
