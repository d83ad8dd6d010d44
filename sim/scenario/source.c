#include "sim/scenario/source.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/io/doc_read.h"
#include "base/util/format.h"
#include "sim/scenario/builtin.h"
#include "sim/scenario/cluster/cluster_config.h"
#include "workloads/traces/trace.h"
#include "workloads/traces/unsupported.h"

static bool read_yaml(const char *text, const char *name, struct arena *arena,
                      const struct doc **root, struct error *error)
{
    struct origin top = {name, 1};
    if (!doc_read(text, top, arena, root, error))
        return false;
    if (!*root)
        return fail_at(error, top,
                       "the file is empty; `headroom scenarios burst` prints one to start from");
    return (*root)->kind == DOC_MAP ||
           fail_at(error, top,
                   "this is neither a scenario (YAML with `cluster:` and `workload:`) nor a trace "
                   "or cluster in a known format");
}

static bool has_ending(const char *name, const char *ending)
{
    const char *found = strrchr(name, '.');
    return found && strcasecmp(found, ending) == 0;
}

static bool has_scenario_key(const struct text *text)
{
    const char *line = text->bytes;
    for (int looked = 0; *line && looked < 1000; looked++, line = strchr(line, '\n') + 1)
        if (strncmp(line, "cluster:", strlen("cluster:")) == 0 ||
            strncmp(line, "workload:", strlen("workload:")) == 0)
            return true;
    return false;
}

// The scenario key under which this file belongs, or NULL if it is a scenario itself.
static const char *part_of_scenario(const struct text *text)
{
    if (has_scenario_key(text))
        return NULL;
    if (sacct_json_recognise(text) || philly_recognise(text))
        return "workload";
    if (kuberay_recognise(text) || launcher_recognise(text))
        return "cluster";
    // A comment or an inline job in a scenario could pass for the header of a CSV.
    if (has_ending(text->path, ".yaml") || has_ending(text->path, ".yml") ||
        has_ending(text->path, ".json") || text->bytes[0] == '{')
        return NULL;
    if (cluster_config_recognise(text))
        return "cluster";
    bool is_table = has_ending(text->path, ".csv") || has_ending(text->path, ".tsv");
    return is_table || trace_is_recognised(text) ? "workload" : NULL;
}

static bool not_found(const char *name, struct error *error)
{
    const char *nearest = strpbrk(name, "./") ? NULL : names_nearest(builtin_scenarios(), name);
    error_write(error, false, "%s: there is no such file or built-in scenario; ", name);
    if (nearest)
        error_append(error, "did you mean '%s'?", nearest);
    else
        error_append(error, "`headroom scenarios` lists the built-in ones");
    return false;
}

bool source_load(const char *name, struct file_cache *file_cache, struct arena *arena,
                 const struct doc **root, struct error *error)
{
    struct stat status;
    bool missing = stat(name, &status) != 0;
    bool is_folder = !missing && S_ISDIR(status.st_mode);
    uint32_t builtin = names_find(builtin_scenarios(), name);
    // After `run burst --out burst`, the name must still mean the built-in one.
    if (builtin != NO_INDEX && (missing || is_folder))
        return read_yaml(BUILTIN_SCENARIOS[builtin].text, name, arena, root, error);
    if (missing && errno == ENOENT)
        return not_found(name, error);
    if (is_folder)
        return fail(error, "%s is a folder; name a file, such as the scenario.yaml of a result",
                    name);
    const struct text *text = file_cache_text(file_cache, name, NULL, error);
    if (!text)
        return false;
    if (strncmp(text->bytes, "#!", 2) == 0 && strstr(text->bytes, "\n#SBATCH"))
        return fail(error,
                    "%s is a job script, which is one job's request; try: headroom explain "
                    "slurm.conf --request '{sbatch: %s}', or name it as `sbatch` in a stream",
                    name, name);
    if (!has_scenario_key(text) && !unread_check(text, error))
        return false;
    const char *key = part_of_scenario(text);
    if (!key)
        return read_yaml(text->bytes, name, arena, root, error);
    *root = doc_with(arena, NULL, key, doc_text(arena, name, (struct origin){name, 0}));
    return true;
}

bool source_is_one_trace(const struct doc *map)
{
    const struct doc *trace = doc_get(map, "trace");
    for (size_t index = 0; trace && index < map->count; index++)
        if (map->items[index].value->kind == DOC_MAP && !stream_has_key(map->items[index].key))
            return false;
    return trace && trace->kind == DOC_TEXT;
}

const struct doc *source_streams(const struct doc *workload, struct arena *arena)
{
    if (workload &&
        ((workload->kind == DOC_TEXT && *workload->text) || source_is_one_trace(workload)))
        workload = doc_with(arena, NULL, "trace", workload);
    for (size_t index = 0; workload && workload->kind == DOC_MAP && index < workload->count;
         index++) {
        struct doc_item item = workload->items[index];
        bool may_be_stream = !stream_has_key(item.key) || strcmp(item.key, "trace") == 0;
        if (item.value->kind == DOC_TEXT && *item.value->text && may_be_stream)
            workload =
                doc_with(arena, workload, item.key, doc_with(arena, NULL, "trace", item.value));
    }
    return workload;
}

bool source_add_machine(const struct doc **root, struct file_cache *file_cache, struct arena *arena,
                        struct error *error)
{
    const struct doc *cluster = doc_get(*root, "cluster");
    const struct doc *machine = doc_get(cluster, "machine");
    if (cluster && (!machine || machine->kind != DOC_MAP || doc_get(machine, "cpus")))
        return true;
    const struct doc *streams = source_streams(doc_get(*root, "workload"), arena);
    for (size_t index = 0; streams && index < streams->count; index++) {
        const struct doc *trace = doc_get(streams->items[index].value, "trace");
        if (!trace || trace->kind != DOC_TEXT || !*trace->text)
            continue;
        struct file_facts facts;
        if (!file_cache_facts(file_cache, doc_path(trace, arena), &trace->origin, &facts, error))
            return false;
        if (facts.machine_cpus == 0)
            continue;
        const char *count = arena_text(arena, exact_amount(facts.machine_cpus).text);
        machine = doc_with(arena, machine, "cpus", doc_text(arena, count, trace->origin));
        *root = doc_with(arena, *root, "cluster", doc_with(arena, cluster, "machine", machine));
        break;
    }
    return true;
}
