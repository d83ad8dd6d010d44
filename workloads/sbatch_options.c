#include "workloads/sbatch_options.h"

#include <stddef.h>

#include "base/units.h"
#include "scheduler/request.h"

enum { MOST_INDICES = 4000001 }; // Slurm's own bound on MaxArraySize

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

// With a value, as in --exclusive=user, the job shares its nodes with some others.
READER(read_exclusive)
{
    job->is_exclusive = !value;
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

READER(read_nodes)
{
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

READER(read_gres)
{
    job->others.count = 0;
    job->part = (struct gres){0};
    for (size_t gpu_items = 0; *value && strcmp(value, "none") != 0;) {
        struct gres gres;
        if (!gres_next(&value, &gres, arena))
            return false;
        if (strcmp(gres.name, "gpu") == 0 && gpu_items++ > 0)
            job->refusal = "Headroom does not model several types of GPU in one job";
        bool is_part = strcmp(gres.name, "shard") == 0 || strcmp(gres.name, "mps") == 0;
        if (strcmp(gres.name, "gpu") == 0)
            job->gpus_per_node = gres.count;
        else if (is_part)
            job->part = gres;
        else
            array_push(&job->others, gres);
        if (gres.type && (is_part || strcmp(gres.name, "gpu") == 0))
            job->gpu_type = gres.type;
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
    job->indices.count = 0;
    char *list = arena_text(arena, value);
    char *throttle = strchr(list, '%');
    if (throttle)
        *throttle++ = '\0';
    for (char *range; (range = strsep(&list, ","));) {
        char *step_text = range;
        char *last_text = strsep(&step_text, ":");
        int64_t first, last, step = 1;
        const char *first_text = strsep(&last_text, "-");
        if (!slurm_count(first_text, &first) ||
            !slurm_count(last_text ? last_text : first_text, &last) ||
            (step_text && !slurm_count(step_text, &step)) || step == 0 || last < first ||
            (int64_t)job->indices.count + (last - first) / step >= MOST_INDICES)
            return false;
        for (; first <= last; first += step)
            array_push(&job->indices, first);
    }
    return !throttle || slurm_count(throttle, &job->at_once);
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
    {"gres", 0, BY(read_gres)},
    {"mem", 0, BY(read_node_memory)},
    {"mem-per-cpu", 0, BY(read_cpu_memory)},
    {"mem-per-gpu", 0, BY(read_gpu_memory)},
    {"time", 't', BY(read_time)},
    {"partition", 'p', INTO(read_text, partitions)},
    {"constraint", 'C', INTO(read_text, constraint)},
    {"nodelist", 'w', INTO(read_text, hosts)},
    {"exclude", 'x', INTO(read_text, shunned)},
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
    {"gpus-per-socket", 0, BY(unmodelled)},
    {"tmp", 0, BY(unmodelled)},
    {"time-min", 0, BY(unmodelled)},
    {"mincpus", 0, BY(unmodelled)},
    {"core-spec", 'S', BY(unmodelled)},
    {"clusters", 'M', BY(unmodelled)},
    {"prefer", 0, BY(unmodelled)},
    {"priority", 0, BY(unmodelled)},
    {"extra-node-info", 'B', BY(unmodelled)},
    {"distribution", 'm', BY(unmodelled)},
    {"nodefile", 'F', BY(unmodelled)},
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
