#include "workloads/sbatch/sbatch_options.h"

#include <stddef.h>

#include "base/util/names.h"
#include "base/util/units.h"
#include "scheduler/request.h"

enum { MAX_INDICES = 4000001 }; // Slurm's own bound on MaxArraySize

#define READER(name)                                                                               \
    static bool name(                                                                              \
        struct sbatch *job __attribute__((unused)), void *field __attribute__((unused)),           \
        const char *value __attribute__((unused)), struct arena *arena __attribute__((unused)))

READER(read_count)
{
    return slurm_count(value, field) && *(int64_t *)field > 0;
}

READER(read_text)
{
    *(const char **)field = value;
    return *value;
}

READER(read_flag)
{
    *(bool *)field = true;
    return !value;
}

// With --exclusive=user or =mcs, the job shares its nodes with some others.
READER(read_exclusive)
{
    job->is_exclusive = !value || strcasecmp(value, "topo") == 0;
    job->unmodelled = value ? "exclusive with a value" : job->unmodelled;
    return true;
}

READER(read_time)
{
    return slurm_limit(value, &job->limit);
}

READER(read_nice)
{
    bool is_negative = value && *value == '-';
    bool read = slurm_count(value ? value + is_negative : "100", &job->nice);
    job->nice *= is_negative ? -1 : 1;
    return read;
}

// A list such as 0-15:4,20. It is cut up in place.
static bool read_ranges(char *list, bool steps_reach_end, number_array *numbers)
{
    numbers->count = 0;
    for (char *range; (range = strsep(&list, ","));) {
        char *step_text = range;
        char *last_text = strsep(&step_text, ":");
        int64_t first, last, step = 1;
        const char *first_text = strsep(&last_text, "-");
        if (!slurm_count(first_text, &first) ||
            !slurm_count(last_text ? last_text : first_text, &last) ||
            (step_text && !slurm_count(step_text, &step)) || step == 0 || last < first ||
            (int64_t)numbers->count + (last - first) / step >= MAX_INDICES)
            return false;
        if (step_text && !steps_reach_end && last > first)
            last--;
        for (; first <= last; first += step)
            array_push(numbers, first);
    }
    return true;
}

static int by_value(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left;
    int64_t b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

// 4, 2-8, or a list such as 1,2,4 or 2-9:2. There Slurm stops short of the end of a range with a
// step, whatever its manual says.
READER(read_nodes)
{
    number_array *counts = &job->node_counts;
    counts->count = 0;
    if (strpbrk(value, ",:")) {
        if (!read_ranges(arena_text(arena, value), false, counts))
            return false;
        qsort(counts->items, counts->count, sizeof *counts->items, by_value);
        job->min_nodes = counts->items[0];
        job->max_nodes = array_last(counts);
        return job->min_nodes > 0;
    }
    size_t length = strcspn(value, "-");
    return slurm_count(arena_copy(arena, value, length), &job->min_nodes) &&
           slurm_count(value[length] ? value + length + 1 : value, &job->max_nodes) &&
           job->max_nodes >= job->min_nodes && job->min_nodes > 0;
}

// [type:]count
READER(read_gpus)
{
    const char *text = arena_format(arena, "gpu:%s", value);
    struct gres gres;
    if (!gres_next(&text, &gres, arena))
        return false;
    *(int64_t *)field = gres.count;
    job->gpu_type = gres.type ? gres.type : job->gpu_type;
    if (*text)
        job->refusal = "Headroom does not model several types of GPU in one job";
    return true;
}

// Sockets are not modelled, so this is the least that such a job gets on a node.
READER(read_socket_gpus)
{
    job->unmodelled = "gpus-per-socket beyond one socket";
    return read_gpus(job, field, value, arena);
}

READER(read_gres)
{
    job->others.count = 0;
    job->part = job->gres_gpus = (struct gres){0};
    while (*value && strcasecmp(value, "none") != 0) {
        struct gres gres;
        if (!gres_next(&value, &gres, arena))
            return false;
        if (strcmp(gres.name, "gpu") == 0) {
            if (job->gres_gpus.name)
                job->refusal = "Headroom does not model several types of GPU in one job";
            job->gres_gpus = gres;
        } else if (list_has("shard|mps", gres.name)) {
            job->part = gres;
        } else {
            array_push(&job->others, gres);
        }
    }
    return true;
}

static bool read_memory(struct sbatch *job, const char *value, enum memory_kind kind)
{
    const char *end;
    if (job->memory_kind && job->memory_kind != kind)
        job->refusal = "--mem, --mem-per-cpu and --mem-per-gpu exclude each other";
    job->memory_kind = kind;
    if (strchr(value, '.') || !slurm_memory(value, &end, &job->memory))
        return false;
    job->memory = (job->memory + MIB - 1) / MIB * MIB;
    return !*end;
}

READER(read_node_memory)
{
    return read_memory(job, value, MEMORY_PER_NODE);
}

READER(read_cpu_memory)
{
    return read_memory(job, value, MEMORY_PER_CPU);
}

READER(read_gpu_memory)
{
    return read_memory(job, value, MEMORY_PER_GPU);
}

READER(read_threads)
{
    job->skips_threads = list_has("1|nomultithread|compute_bound|memory_bound", value);
    return job->skips_threads || strcmp(value, "multithread") == 0 ||
           slurm_count(value, &(int64_t){0});
}

// 0-15:4,20%2
READER(read_array)
{
    char *list = arena_text(arena, value);
    char *throttle = strchr(list, '%');
    if (throttle)
        *throttle++ = '\0';
    job->at_once = 0;
    return read_ranges(list, true, &job->indices) &&
           (!throttle || !*throttle || slurm_count(throttle, &job->at_once));
}

// Only its address is used.
READER(unmodelled)
{
    return true;
}

#define INTO(reader, member) true, reader, offsetof(struct sbatch, member)
#define BY(reader) true, reader, 0
#define FLAG(reader) false, reader, 0

static const struct sbatch_option OPTIONS[] = {
    {"ntasks", 'n', INTO(read_count, tasks)},
    {"ntasks-per-node", 0, INTO(read_count, tasks_per_node)},
    {"tasks-per-node", 0, INTO(read_count, tasks_per_node)},
    {"ntasks-per-gpu", 0, INTO(read_count, tasks_per_gpu)},
    {"cpus-per-task", 'c', INTO(read_count, cpus_per_task)},
    {"cpus-per-gpu", 0, INTO(read_count, cpus_per_gpu)},
    {"nodes", 'N', BY(read_nodes)},
    {"gpus", 'G', INTO(read_gpus, gpus)},
    {"gpus-per-node", 0, INTO(read_gpus, gpus_per_node)},
    {"gpus-per-task", 0, INTO(read_gpus, gpus_per_task)},
    {"gpus-per-socket", 0, INTO(read_socket_gpus, gpus_per_node)},
    {"gres", 0, BY(read_gres)},
    {"tres-per-task", 0, INTO(read_text, tres_per_task)},
    {"mincpus", 0, INTO(read_count, min_cpus)},
    {"mem", 0, BY(read_node_memory)},
    {"mem-per-cpu", 0, BY(read_cpu_memory)},
    {"mem-per-gpu", 0, BY(read_gpu_memory)},
    {"time", 't', BY(read_time)},
    {"partition", 'p', INTO(read_text, partitions)},
    {"constraint", 'C', INTO(read_text, constraint)},
    {"nodelist", 'w', INTO(read_text, hosts)},
    {"exclude", 'x', INTO(read_text, excluded_hosts)},
    {"exclusive", 0, FLAG(read_exclusive)},
    {"oversubscribe", 's', false, read_flag, offsetof(struct sbatch, oversubscribes)},
    {"hint", 0, BY(read_threads)},
    {"threads-per-core", 0, BY(read_threads)},
    {"array", 'a', BY(read_array)},
    {"nice", 0, FLAG(read_nice)},

    {"qos", 'q', BY(unmodelled)},
    {"reservation", 0, BY(unmodelled)},
    {"dependency", 'd', BY(unmodelled)},
    {"begin", 'b', BY(unmodelled)},
    {"deadline", 0, BY(unmodelled)},
    {"licenses", 'L', BY(unmodelled)},
    {"switches", 0, BY(unmodelled)},
    {"gres-flags", 0, BY(unmodelled)},
    {"sockets-per-node", 0, BY(unmodelled)},
    {"cores-per-socket", 0, BY(unmodelled)},
    {"ntasks-per-socket", 0, BY(unmodelled)},
    {"ntasks-per-core", 0, BY(unmodelled)},
    {"tmp", 0, BY(unmodelled)},
    {"time-min", 0, BY(unmodelled)},
    {"core-spec", 'S', BY(unmodelled)},
    {"clusters", 'M', BY(unmodelled)},
    {"prefer", 0, BY(unmodelled)},
    {"priority", 0, BY(unmodelled)},
    {"extra-node-info", 'B', BY(unmodelled)},
    {"distribution", 'm', BY(unmodelled)},
    {"nodefile", 'F', BY(unmodelled)},
    {"segment", 0, BY(unmodelled)},
    {"resources", 0, BY(unmodelled)},
    {"thread-spec", 0, BY(unmodelled)},
    {"extra", 0, BY(unmodelled)},
    {"batch", 0, BY(unmodelled)},
    {"bb", 0, BY(unmodelled)},
    {"bbf", 0, BY(unmodelled)},
    {"mcs-label", 0, BY(unmodelled)},
    {"cluster-constraint", 0, BY(unmodelled)},
    {"spread-segments", 0, FLAG(unmodelled)},
    {"consolidate-segments", 0, FLAG(unmodelled)},
    {"reboot", 0, FLAG(unmodelled)},
    {"contiguous", 0, FLAG(unmodelled)},
    {"hold", 'H', FLAG(unmodelled)},
    {"overcommit", 'O', FLAG(unmodelled)},
    {"spread-job", 0, FLAG(unmodelled)},
    {"use-min-nodes", 0, FLAG(unmodelled)},
    {"job-name", 'J', BY(NULL)},
    {"output", 'o', BY(NULL)},
    {"error", 'e', BY(NULL)},
    {"input", 'i', BY(NULL)},
    {"account", 'A', BY(NULL)},
    {"mail-type", 0, BY(NULL)},
    {"mail-user", 0, BY(NULL)},
    {"comment", 0, BY(NULL)},
    {"chdir", 'D', BY(NULL)},
    {"export", 0, BY(NULL)},
    {"wrap", 0, BY(NULL)},
    {"open-mode", 0, BY(NULL)},
    {"signal", 0, BY(NULL)},
    {"wckey", 0, BY(NULL)},
    {"gpu-bind", 0, BY(NULL)},
    {"mem-bind", 0, BY(NULL)},
    {"gpu-freq", 0, BY(NULL)},
    {"cpu-freq", 0, BY(NULL)},
    {"profile", 0, BY(NULL)},
    {"uid", 0, BY(NULL)},
    {"gid", 0, BY(NULL)},
    {"container", 0, BY(NULL)},
    {"kill-on-invalid-dep", 0, BY(NULL)},
    {"wait-all-nodes", 0, BY(NULL)},
    {"tres-bind", 0, BY(NULL)},
    {"network", 0, BY(NULL)},
    {"acctg-freq", 0, BY(NULL)},
    {"export-file", 0, BY(NULL)},
    {"container-id", 0, BY(NULL)},
    {"delay-boot", 0, BY(NULL)},
    {"stepmgr", 0, FLAG(NULL)},
    {"oom-kill-step", 0, FLAG(NULL)},
    {"ignore-pbs", 0, FLAG(NULL)},
    {"test-only", 0, FLAG(NULL)},
    {"requeue", 0, FLAG(NULL)},
    {"no-requeue", 0, FLAG(NULL)},
    {"no-kill", 'k', FLAG(NULL)},
    {"parsable", 0, FLAG(NULL)},
    {"wait", 'W', FLAG(NULL)},
    {"quiet", 'Q', FLAG(NULL)},
    {"verbose", 'v', FLAG(NULL)},
    {"get-user-env", 0, FLAG(NULL)},
    {"propagate", 0, FLAG(NULL)},
};

// As getopt has it, a long name may be cut short while it stays clear.
const struct sbatch_option *sbatch_option_of(const char *word, const char **value,
                                             bool *is_ambiguous)
{
    const struct sbatch_option *found = NULL;
    bool is_long = strncmp(word, "--", 2) == 0;
    size_t length = strcspn(word, "=");
    size_t matches = 0;
    *value = is_long                                ? (word[length] ? word + length + 1 : NULL)
             : word[0] == '-' && word[1] && word[2] ? word + 2
                                                    : NULL;
    for (const struct sbatch_option *option = OPTIONS;
         word[0] == '-' && word[1] && option < OPTIONS + LENGTH(OPTIONS); option++) {
        if (is_long ? strncmp(option->name, word + 2, length - 2) != 0 : option->letter != word[1])
            continue;
        if (!is_long || !option->name[length - 2])
            return option;
        found = option;
        matches++;
    }
    *is_ambiguous = matches > 1 && length > 2;
    return matches == 1 ? found : NULL;
}

// Plugins add options of their own, so only a slip of a letter or two counts.
const char *sbatch_option_meant(const char *word, struct arena *arena)
{
    if (strncmp(word, "--", 2) != 0)
        return NULL;
    const char *name = arena_copy(arena, word + 2, strcspn(word + 2, "="));
    const char *nearest = names_nearest(NAMES(OPTIONS), name);
    if (!nearest || strlen(name) > strlen(nearest) + 2 || strlen(nearest) > strlen(name) + 2)
        return NULL;
    return OPTIONS[names_find(NAMES(OPTIONS), nearest)].read ? nearest : NULL;
}

static const char *take_task_tres(struct sbatch *job, struct gres tres, bool is_gres)
{
    if (!is_gres && strcmp(tres.name, "cpu") == 0) {
        if (job->cpus_per_task)
            return "--tres-per-task=cpu and --cpus-per-task exclude each other";
        job->cpus_per_task = min_i64(tres.count, COUNT_MAX);
    } else if (is_gres && strcmp(tres.name, "gpu") == 0) {
        if (job->gpus_per_task)
            return "it gives the GPUs of a task twice";
        job->gpus_per_task = tres.count;
        job->gpu_type = tres.type ? tres.type : job->gpu_type;
    } else if (!is_gres) {
        return "--tres-per-task takes cpu=N and gres/NAME=N";
    } else if (job->tasks != 1) {
        return "with several tasks, Headroom models only CPUs and whole GPUs in --tres-per-task";
    } else if (list_has("shard|mps", tres.name)) {
        job->part = tres;
    } else {
        array_push(&job->others, tres);
    }
    return NULL;
}

void sbatch_options_settle(struct sbatch *job, struct arena *arena, struct warnings *warnings)
{
    for (const char *next = job->tres_per_task; next && *next && !job->refusal;) {
        bool is_gres = strncmp(next, "gres", strlen("gres")) == 0;
        struct gres tres;
        if (!gres_next(&next, &tres, arena))
            job->refusal = arena_format(arena, "Slurm does not take --tres-per-task=%.80s",
                                        job->tres_per_task);
        else if (strncmp(tres.name, "license/", strlen("license/")) == 0)
            warn(warnings, "sbatch: --licenses is not modelled");
        else
            job->refusal = take_task_tres(job, tres, is_gres);
    }
    if (job->gres_gpus.name)
        job->gpus_per_node = job->gres_gpus.count;
    if (job->gres_gpus.type)
        job->gpu_type = job->gres_gpus.type;
    if (job->part.type)
        job->gpu_type = job->part.type;
}

void sbatch_option_apply(const struct sbatch_option *option, const char *value, struct sbatch *job,
                         struct arena *arena, struct warnings *warnings)
{
    job->unmodelled = option->read == unmodelled ? option->name : NULL;
    if (option->takes_value && !value)
        job->refusal = arena_format(arena, "--%s needs a value", option->name);
    else if (option->read && !option->read(job, (char *)job + option->field, value, arena))
        job->refusal = arena_format(arena, "Slurm does not take --%s=%.80s", option->name, value);
    if (job->unmodelled)
        warn(warnings, "sbatch: --%s is not modelled", job->unmodelled);
}
