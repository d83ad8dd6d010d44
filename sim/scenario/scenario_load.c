#include "sim/scenario/scenario_load.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/doc_read.h"
#include "base/util/strings.h"
#include "sim/scenario/builtin.h"
#include "sim/scenario/cluster/cluster_file.h"
#include "sim/scenario/site/folder.h"
#include "sim/scenario/site_kubernetes.h"
#include "workloads/kubernetes/contents.h"
#include "workloads/traces/trace.h"
#include "workloads/traces/unsupported.h"

// How far into a file to look for the keys that mark it as a scenario.
enum { MAX_LINES_SEARCHED = 1000 };

enum file_role { FILE_IS_SCENARIO, FILE_IS_CLUSTER, FILE_IS_TRACE };

static bool has_extension(const struct text *text, const char *extension)
{
    const char *dot = strrchr(text->path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static bool has_scenario_key(const struct text *text)
{
    const char *line = text->bytes;
    for (int count = 0; count < MAX_LINES_SEARCHED && *line; count++) {
        if (starts_with(line, "cluster:") || starts_with(line, "workload:"))
            return true;
        line = strchr(line, '\n') + 1;
    }
    return false;
}

static bool looks_like_yaml(const struct text *text)
{
    return has_extension(text, ".yaml") || has_extension(text, ".yml") ||
           has_extension(text, ".json") || text->bytes[0] == '{';
}

static bool is_job_script(const struct text *text)
{
    return starts_with(text->bytes, "#!") && strstr(text->bytes, "\n#SBATCH");
}

// Decides what a file is that has none of a scenario's own keys.
static enum file_role guess_role(const struct text *text)
{
    if (snapshot_recognise(text) || sacct_json_recognise(text) || philly_recognise(text) ||
        ray_jobs_recognise(text))
        return FILE_IS_TRACE;
    if (cluster_file_recognise_yaml(text))
        return FILE_IS_CLUSTER;

    // Other YAML is not tried as a table: a comment or an inline job could pass for a CSV's header.
    if (looks_like_yaml(text))
        return FILE_IS_SCENARIO;

    if (cluster_file_recognise(text))
        return FILE_IS_CLUSTER;
    if (has_extension(text, ".csv") || has_extension(text, ".tsv") || trace_is_recognised(text))
        return FILE_IS_TRACE;
    return FILE_IS_SCENARIO;
}

// Most files are long traces, so only so much is searched for the marks of a site's export.
enum { EXPORT_START_SIZE = 4096 };

static bool choose_role(const struct text *text, enum file_role *role, struct error *error)
{
    char bytes[EXPORT_START_SIZE + 1 + TEXT_PADDING] = {0};
    size_t size = text->size < EXPORT_START_SIZE ? text->size : EXPORT_START_SIZE;
    memcpy(bytes, text->bytes, size);
    bytes[size] = '\n';
    struct text start = {.path = text->path, .bytes = bytes, .size = size + 1};

    enum export_kind kind = export_recognise_unless_history(&start);
    if (kind == EXPORT_NODES || kind == EXPORT_PARTITIONS || kind == EXPORT_SETTINGS) {
        *role = FILE_IS_CLUSTER;
        return true;
    }

    // With other separators than Slurm's, it could be a table of jobs that has the same titles.
    const char *header = export_table_header(&start);
    if (header && header[strcspn(header, "|\n")] == '|' && !has_extension(text, ".csv"))
        return fail_at(error, ((struct origin){.source = text->path, .line = 1}),
                       "this has only %s of a site; put it in a folder with slurm.conf, and name "
                       "the folder",
                       EXPORT_TYPES[kind].meaning);

    *role = guess_role(text);
    return unsupported_format_check(text, error);
}

static bool read_scenario_yaml(const char *yaml, const char *name, struct arena *arena,
                               const struct doc **root, struct error *error)
{
    struct origin first_line = {.source = name, .line = 1};
    if (!doc_read(yaml, first_line, arena, root, error))
        return false;

    if (!*root)
        return fail_at(error, first_line,
                       "the file is empty; `headroom scenarios burst` prints one to start from");
    if ((*root)->kind != DOC_MAP)
        return fail_at(error, first_line,
                       "this is neither a scenario (YAML with `cluster:` and `workload:`) nor a "
                       "trace or cluster in a known format");
    return true;
}

// One file may have both the nodes and the pods.
static bool load_kubernetes_file(const char *path, struct file_cache *files, struct arena *arena,
                                 const struct doc **root, struct error *error)
{
    struct file_facts facts;
    if (!file_cache_facts(files, path, NULL, &facts, error))
        return false;

    const struct doc *itself = doc_text(arena, path, (struct origin){.source = path});
    *root = NULL;
    if (facts.kube_contents & KUBE_HAS_NODES)
        *root = doc_with(arena, *root, "cluster", itself);
    if (facts.kube_contents & KUBE_HAS_WORK || !*root)
        *root = doc_with(arena, *root, "workload", itself);
    return true;
}

static bool load_file(const char *path, struct file_cache *files, struct arena *arena,
                      const struct doc **root, struct error *error)
{
    const struct text *text = file_cache_peek(files, path, error);
    if (!text)
        return false;
    if (is_job_script(text))
        return fail(error,
                    "%s is a job script, which is one job's request; try: headroom explain "
                    "slurm.conf --request '{sbatch: %s}', or name it as `sbatch` in a stream",
                    path, path);

    if (!has_scenario_key(text) && kube_text_recognise(text) && !KUBERAY_FORMAT.recognise(text))
        return load_kubernetes_file(path, files, arena, root, error);

    enum file_role role = FILE_IS_SCENARIO;
    if (!has_scenario_key(text) && !choose_role(text, &role, error))
        return false;
    if (role == FILE_IS_SCENARIO) {
        text = file_cache_text(files, path, NULL, error);
        if (!text)
            return false;
        return read_scenario_yaml(text->bytes, path, arena, root, error);
    }

    const char *key = role == FILE_IS_CLUSTER ? "cluster" : "workload";
    *root = doc_with(arena, NULL, key, doc_text(arena, path, (struct origin){.source = path}));
    return true;
}

static bool has_any_export(const struct site_folder *folder)
{
    for (size_t index = 0; index < folder->count; index++) {
        enum export_kind kind = folder->files[index].kind;
        if (kind != EXPORT_NONE && kind != EXPORT_MOMENT && kind != EXPORT_CAPTURE_NOTE)
            return true;
    }
    return false;
}

// A site's folder is its own cluster, and its own workload if it has a history or a queue.
static bool load_folder(const char *path, struct file_cache *files, struct arena *arena,
                        const struct doc **root, struct error *error)
{
    struct site_folder folder = {0};
    bool is_result = access(arena_format(arena, "%s/summary.json", path), F_OK) == 0;
    if (!is_result && !site_folder_read(&folder, path, arena, error))
        return false;
    if (!has_any_export(&folder))
        return fail(error,
                    "%s is a folder; name a file, such as the scenario.yaml of a result, or a "
                    "folder of a Slurm or Kubernetes site's exports",
                    path);

    struct origin origin = {.source = path};
    const struct doc *itself = doc_text(arena, folder.path, origin);
    *root = doc_with(arena, NULL, "cluster", itself);
    const char *preset = site_folder_is_kubernetes(&folder) ? "kubernetes" : "slurm";
    *root = doc_with(arena, *root, "policy", doc_text(arena, preset, origin));

    bool has_pods;
    if (!site_kubernetes_has_work(&folder, files, &has_pods, error))
        return false;
    bool has_queue = site_folder_find(&folder, EXPORT_QUEUE) && !folder.queue_is_empty;
    if (site_folder_find(&folder, EXPORT_HISTORY) || has_queue || has_pods)
        *root = doc_with(arena, *root, "workload", itself);
    return true;
}

static bool fail_not_found(const char *name, struct error *error)
{
    const char *nearest = NULL;
    bool looks_like_path = strpbrk(name, "./") != NULL;
    if (!looks_like_path)
        nearest = names_nearest(builtin_scenarios(), name);

    error_write(error, false, "%s: there is no such file or built-in scenario; ", name);
    if (nearest)
        error_append(error, "did you mean '%s'?", nearest);
    else
        error_append(error, "`headroom scenarios` lists the built-in ones");
    return false;
}

bool scenario_load(const char *name, struct file_cache *files, struct arena *arena,
                   const struct doc **root, struct error *error)
{
    struct stat status;
    bool is_found = stat(name, &status) == 0;
    bool is_absent = !is_found && errno == ENOENT;
    bool is_folder = is_found && S_ISDIR(status.st_mode);

    // A file hides the built-in scenario of its name, but a folder does not. So the name `burst`
    // still works after `run burst --out burst`.
    uint32_t builtin = names_find(builtin_scenarios(), name);
    if (builtin != NO_INDEX && (!is_found || is_folder))
        return read_scenario_yaml(BUILTIN_SCENARIOS[builtin].text, name, arena, root, error);

    if (is_absent)
        return fail_not_found(name, error);
    if (is_folder)
        return load_folder(name, files, arena, root, error);
    return load_file(name, files, arena, root, error);
}
