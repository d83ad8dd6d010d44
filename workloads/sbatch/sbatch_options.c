// To support another option, add a row to OPTIONS, or change the row that only warns about it. A
// count, a text or a flag needs nothing else but its member in struct sbatch. A value with a syntax
// of its own also needs a reader in sbatch_values.c.
#include "workloads/sbatch/sbatch_options.h"

#include <stddef.h>

#include "base/util/names.h"
#include "base/util/strings.h"

// An unknown name counts as a misspelling only if its length is this close to the known one's.
enum { MAX_LENGTH_DIFFERENCE = 2 };

#define MEMBER(name) offsetof(struct sbatch, name)

// The field alone keeps the value, so that an override of it leaves no trace of the option.
#define AS_FIELD .is_left_out_of_text = true

static const struct sbatch_option OPTIONS[] = {
    // Options that are modelled.
    {"ntasks", .letter = 'n', .read = sbatch_read_count, .member = MEMBER(tasks)},
    {"ntasks-per-node", .read = sbatch_read_count, .member = MEMBER(tasks_per_node)},
    {"tasks-per-node", .read = sbatch_read_count, .member = MEMBER(tasks_per_node)},
    {"ntasks-per-gpu", .read = sbatch_read_count, .member = MEMBER(tasks_per_gpu)},
    {"cpus-per-task", .letter = 'c', .read = sbatch_read_count, .member = MEMBER(cpus_per_task)},
    {"cpus-per-gpu", .read = sbatch_read_count, .member = MEMBER(cpus_per_gpu)},
    {"nodes", .letter = 'N', .read = sbatch_read_nodes},
    {"gpus", .letter = 'G', .read = sbatch_read_gpus, .member = MEMBER(gpus)},
    {"gpus-per-node", .read = sbatch_read_gpus, .member = MEMBER(gpus_per_node)},
    {"gpus-per-task", .read = sbatch_read_gpus, .member = MEMBER(gpus_per_task)},
    {"gpus-per-socket", .read = sbatch_read_gpus_per_socket, .member = MEMBER(gpus_per_node)},
    {"gres", .read = sbatch_read_gres},
    {"tres-per-task", .read = sbatch_read_text, .member = MEMBER(tres_per_task)},
    {"mincpus", .read = sbatch_read_count, .member = MEMBER(min_cpus)},
    {"mem", .read = sbatch_read_memory_per_node},
    {"mem-per-cpu", .read = sbatch_read_memory_per_cpu},
    {"mem-per-gpu", .read = sbatch_read_memory_per_gpu},
    {"time", .letter = 't', .read = sbatch_read_limit},
    {"partition", .letter = 'p', .read = sbatch_read_text, .member = MEMBER(partitions)},
    {"constraint", .letter = 'C', .read = sbatch_read_text, .member = MEMBER(constraint)},
    {"nodelist", .letter = 'w', .read = sbatch_read_text, .member = MEMBER(hosts)},
    {"exclude", .letter = 'x', .read = sbatch_read_text, .member = MEMBER(excluded_hosts)},
    {"exclusive", .is_flag = true, .read = sbatch_read_exclusive},
    {"oversubscribe", .letter = 's', .is_flag = true, .read = sbatch_read_flag,
     .member = MEMBER(oversubscribes)},
    {"hint", .read = sbatch_read_threads},
    {"threads-per-core", .read = sbatch_read_threads},
    {"array", .letter = 'a', .read = sbatch_read_array, .is_left_out_of_text = true},
    {"nice", .is_flag = true, .read = sbatch_read_nice},
    {"gres-flags", .read = sbatch_read_gres_flags},
    {"kill-on-invalid-dep", .read = sbatch_read_yes_or_no,
     .member = MEMBER(kill_on_invalid_dependency)},

    // Options that become job fields.
    {"account", .letter = 'A', .read = sbatch_read_name, .member = MEMBER(account), AS_FIELD},
    {"qos", .letter = 'q', .read = sbatch_read_name, .member = MEMBER(qos), AS_FIELD},
    {"reservation", .read = sbatch_read_name, .member = MEMBER(reservation), AS_FIELD},
    {"licenses", .letter = 'L', .read = sbatch_read_licences, AS_FIELD},
    {"dependency", .letter = 'd', .read = sbatch_read_dependency, AS_FIELD},
    {"job-name", .letter = 'J', .read = sbatch_read_name, .member = MEMBER(name), AS_FIELD},
    {"hold", .letter = 'H', .is_flag = true, .read = sbatch_read_flag, .member = MEMBER(is_held),
     AS_FIELD},
    {"begin", .letter = 'b', .read = sbatch_read_begin, AS_FIELD},
    {"requeue", .is_flag = true, .read = sbatch_read_requeue, AS_FIELD},
    {"no-requeue", .is_flag = true, .read = sbatch_read_no_requeue, AS_FIELD},
    {"switches", .read = sbatch_read_switches, AS_FIELD},

    // Options that bear on scheduling, but are not modelled.
    {"deadline", .is_unmodelled = true},
    {"sockets-per-node", .is_unmodelled = true},
    {"cores-per-socket", .is_unmodelled = true},
    {"ntasks-per-socket", .is_unmodelled = true},
    {"ntasks-per-core", .is_unmodelled = true},
    {"tmp", .is_unmodelled = true},
    {"time-min", .is_unmodelled = true},
    {"core-spec", .letter = 'S', .is_unmodelled = true},
    {"clusters", .letter = 'M', .is_unmodelled = true},
    {"prefer", .is_unmodelled = true},
    {"priority", .is_unmodelled = true},
    {"extra-node-info", .letter = 'B', .is_unmodelled = true},
    {"distribution", .letter = 'm', .is_unmodelled = true},
    {"nodefile", .letter = 'F', .is_unmodelled = true},
    {"segment", .is_unmodelled = true},
    {"resources", .is_unmodelled = true},
    {"thread-spec", .is_unmodelled = true},
    {"extra", .is_unmodelled = true},
    {"batch", .is_unmodelled = true},
    {"bb", .is_unmodelled = true},
    {"bbf", .is_unmodelled = true},
    {"mcs-label", .is_unmodelled = true},
    {"cluster-constraint", .is_unmodelled = true},
    {"spread-segments", .is_flag = true, .is_unmodelled = true},
    {"consolidate-segments", .is_flag = true, .is_unmodelled = true},
    {"reboot", .is_flag = true, .is_unmodelled = true},
    {"contiguous", .is_flag = true, .is_unmodelled = true},
    {"overcommit", .letter = 'O', .is_flag = true, .is_unmodelled = true},
    {"spread-job", .is_flag = true, .is_unmodelled = true},
    {"use-min-nodes", .is_flag = true, .is_unmodelled = true},

    // Options that have no bearing on scheduling.
    {.name = "output", .letter = 'o'},
    {.name = "error", .letter = 'e'},
    {.name = "input", .letter = 'i'},
    {.name = "mail-type"},
    {.name = "mail-user"},
    {.name = "comment"},
    {.name = "chdir", .letter = 'D'},
    {.name = "export"},
    {.name = "wrap"},
    {.name = "open-mode"},
    {.name = "signal"},
    {.name = "wckey"},
    {.name = "gpu-bind"},
    {.name = "mem-bind"},
    {.name = "gpu-freq"},
    {.name = "cpu-freq"},
    {.name = "profile"},
    {.name = "uid"},
    {.name = "gid"},
    {.name = "container"},
    {.name = "wait-all-nodes"},
    {.name = "tres-bind"},
    {.name = "network"},
    {.name = "acctg-freq"},
    {.name = "export-file"},
    {.name = "container-id"},
    {.name = "delay-boot"},
    {.name = "stepmgr", .is_flag = true},
    {.name = "oom-kill-step", .is_flag = true},
    {.name = "ignore-pbs", .is_flag = true},
    {.name = "test-only", .is_flag = true},
    {.name = "no-kill", .letter = 'k', .is_flag = true},
    {.name = "parsable", .is_flag = true},
    {.name = "wait", .letter = 'W', .is_flag = true},
    {.name = "quiet", .letter = 'Q', .is_flag = true},
    {.name = "verbose", .letter = 'v', .is_flag = true},
    {.name = "get-user-env", .is_flag = true},
    {.name = "propagate", .is_flag = true},
};

// `text` is what follows the dash, as in N2.
static struct sbatch_match match_short(const char *text)
{
    struct sbatch_match match = {.value = text[1] ? text + 1 : NULL};
    for (size_t index = 0; index < LENGTH(OPTIONS); index++)
        if (OPTIONS[index].letter == text[0])
            match.option = &OPTIONS[index];
    return match;
}

// `text` is what follows the two dashes, as in nodes=2.
static struct sbatch_match match_long(const char *text)
{
    size_t length = strcspn(text, "=");
    struct sbatch_match match = {.value = text[length] ? text + length + 1 : NULL};
    if (length == 0)
        return match;

    size_t candidates = 0;
    for (size_t index = 0; index < LENGTH(OPTIONS); index++) {
        const struct sbatch_option *option = &OPTIONS[index];
        if (strncmp(option->name, text, length) != 0)
            continue;

        match.option = option;
        bool is_exact = option->name[length] == '\0';
        if (is_exact)
            return match;
        candidates++;
    }

    if (candidates > 1) {
        match.option = NULL;
        match.is_ambiguous = true;
    }
    return match;
}

struct sbatch_match sbatch_option_match(const char *word)
{
    if (word[0] != '-' || word[1] == '\0')
        return (struct sbatch_match){0};
    if (word[1] == '-')
        return match_long(word + 2);
    return match_short(word + 1);
}

void sbatch_option_apply(const struct sbatch_option *option, const char *value,
                         const struct sbatch_context *context)
{
    struct sbatch *job = context->job;
    if (option->is_unmodelled)
        warn(context->warnings, "sbatch: --%s is not modelled", option->name);

    if (!option->is_flag && !value) {
        job->refusal = arena_format(context->arena, "--%s needs a value", option->name);
        return;
    }
    if (!option->read)
        return;

    struct sbatch_value input = {
        .context = context,
        .text = value,
        .member = (char *)job + option->member,
    };
    if (!option->read(input))
        job->refusal =
            arena_format(context->arena, "Slurm does not take --%s=%.80s", option->name, value);
}

const char *sbatch_option_suggest(const char *word, struct arena *arena)
{
    if (!starts_with(word, "--"))
        return NULL;

    const char *name = arena_copy(arena, word + 2, strcspn(word + 2, "="));
    const char *nearest = names_nearest(NAMES(OPTIONS), name);
    if (!nearest)
        return NULL;
    if (llabs((long long)strlen(name) - (long long)strlen(nearest)) > MAX_LENGTH_DIFFERENCE)
        return NULL;

    const struct sbatch_option *option = &OPTIONS[names_find(NAMES(OPTIONS), nearest)];
    bool bears_on_scheduling = option->read || option->is_unmodelled;
    return bears_on_scheduling ? nearest : NULL;
}
