#include "workloads/sbatch/sbatch_gpus.h"

#include "workloads/sbatch/sbatch_edit.h"

static const char *const GPU_OPTIONS[] = {"gres", "gpus", "gpus-per-node", "gpus-per-task",
                                          "gpus-per-socket"};

static bool is_gres(const char *option)
{
    return strcmp(option, "gres") == 0;
}

// Takes the GPUs out of the value of --gres, and returns the other items.
static const char *split_gres(const char *list, struct sbatch_gpus *gpus, struct arena *arena)
{
    const char *others = "";
    while (*list) {
        const char *item = arena_copy(arena, list, strcspn(list, ","));
        struct gres gres;
        if (!gres_next(&list, &gres, arena))
            break;

        if (strcmp(gres.name, "gpu") == 0) {
            gpus->type = gres.type;
            gpus->count = gres.count;
        } else {
            others = arena_format(arena, "%s%s%s", others, *others ? "," : "", item);
        }
    }
    return others;
}

struct sbatch_gpus sbatch_gpus_of(const char *options, const char *option, struct arena *arena)
{
    struct sbatch_gpus gpus = {.option = option};
    const char *value = sbatch_value_of(options, option, arena);
    if (!value)
        return gpus;

    if (!is_gres(option))
        value = arena_format(arena, "gpu:%s", value);
    split_gres(value, &gpus, arena);
    return gpus;
}

// "a100:4", or "4".
static const char *type_and_count(struct sbatch_gpus gpus, struct arena *arena)
{
    if (!gpus.type)
        return arena_format(arena, "%lld", (long long)gpus.count);
    return arena_format(arena, "%s:%lld", gpus.type, (long long)gpus.count);
}

// The value of --gres with these GPUs in the place of its own. It may be empty.
static const char *gres_with(const char *options, struct sbatch_gpus gpus, struct arena *arena)
{
    const char *given = sbatch_value_of(options, "gres", arena);
    struct sbatch_gpus replaced = {0};
    const char *others = split_gres(given ? given : "", &replaced, arena);
    if (gpus.count == 0)
        return others;
    return arena_format(arena, "gpu:%s%s%s", type_and_count(gpus, arena), *others ? "," : "",
                        others);
}

const char *sbatch_with_gpus(const char *options, struct sbatch_gpus gpus, struct arena *arena)
{
    const char *value = "";
    if (is_gres(gpus.option))
        value = gres_with(options, gpus, arena);
    else if (gpus.count > 0)
        value = type_and_count(gpus, arena);

    if (!*value)
        return sbatch_without(options, gpus.option, arena);
    return sbatch_with(options, gpus.option, value, arena);
}

static bool has_gpus_in_tres(const char *options, struct arena *arena)
{
    const char *tres = sbatch_value_of(options, "tres-per-task", arena);
    return tres && strstr(tres, "gpu");
}

const char *sbatch_with_gpu_type(const char *options, const char *type, struct arena *arena)
{
    if (has_gpus_in_tres(options, arena))
        return NULL;

    bool has_gpus = false;
    for (size_t index = 0; index < LENGTH(GPU_OPTIONS); index++) {
        struct sbatch_gpus gpus = sbatch_gpus_of(options, GPU_OPTIONS[index], arena);
        if (gpus.count == 0)
            continue;

        has_gpus = true;
        if (!gpus.type && !type)
            continue;
        gpus.type = type;
        options = sbatch_with_gpus(options, gpus, arena);
    }
    return has_gpus ? options : NULL;
}

// What the options ask for in all, on the fewest nodes that they allow.
struct asked_total {
    int64_t nodes;
    int64_t gpus;
    int64_t cpus;
};

static struct asked_total asked_total_of(const struct request *request)
{
    const struct layout *layout = &request_ext(request)->layout;
    int64_t nodes = request->max_per_node == 1 ? request->tasks : max_i64(request->nodes, 1);
    int64_t gpu_holders = layout->gpus_are_per_node ? nodes : request->tasks;
    wide_int cpus = (wide_int)request->cpus * request->tasks + (wide_int)layout->cpus * nodes;
    return (struct asked_total){
        .nodes = nodes,
        .gpus = request->gpus / WHOLE * gpu_holders,
        .cpus = (int64_t)((cpus + WHOLE - 1) / WHOLE),
    };
}

// Each GPU's part of the amount, rounded up.
static int64_t for_each_gpu(wide_int amount, struct asked_total total)
{
    return (int64_t)((amount + total.gpus - 1) / total.gpus);
}

static const char *spread_gpus(const char *options, const struct sbatch *job,
                               struct asked_total total, struct arena *arena)
{
    static const char LAYOUT_OPTIONS[] =
        "nodes|nodelist|exclusive|ntasks|ntasks-per-node|tasks-per-node|ntasks-per-gpu|"
        "cpus-per-task|mincpus|mem|gpus-per-node|gpus-per-task|gpus-per-socket|tres-per-task";

    options = sbatch_without(options, LAYOUT_OPTIONS, arena);
    options = sbatch_with_gpus(options, (struct sbatch_gpus){.option = "gres"}, arena);

    struct sbatch_gpus gpus = {.option = "gpus", .type = job->gpu_type, .count = total.gpus};
    options = sbatch_with_gpus(options, gpus, arena);

    bool names_cpus = job->cpus_per_task || job->tasks || job->tasks_per_node ||
                      job->tasks_per_gpu || job->min_cpus;
    if (names_cpus && !job->cpus_per_gpu)
        options =
            sbatch_with_count(options, "cpus-per-gpu", for_each_gpu(total.cpus, total), arena);

    if (job->memory_kind == MEMORY_PER_NODE && job->memory > 0) {
        long long mebibytes = for_each_gpu((wide_int)(job->memory / MIB) * total.nodes, total);
        options =
            sbatch_with(options, "mem-per-gpu", arena_format(arena, "%lldM", mebibytes), arena);
    }
    return options;
}

const char *sbatch_with_gpus_anywhere(const char *options, const struct request *request,
                                      struct arena *arena)
{
    struct sbatch job;
    sbatch_read(&job, options, arena, NULL);
    struct asked_total total = asked_total_of(request);

    bool is_anywhere = job.gpus && !job.min_nodes && !job.tasks && !job.gpus_per_node &&
                       !job.gpus_per_task && !job.hosts && !job.is_exclusive;
    const char *spread = NULL;
    if (!job.refusal && !is_anywhere && total.gpus > 1)
        spread = spread_gpus(options, &job, total, arena);

    sbatch_free(&job);
    return spread;
}
