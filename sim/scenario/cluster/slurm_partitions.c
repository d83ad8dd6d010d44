// Reads the PartitionName lines, and the NodeSet lines by which they may name their nodes.
#include <math.h>

#include "base/util/memory.h"
#include "base/util/strings.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

enum {
    MAX_PARTITIONS = 1000,
    DEFAULT_JOBS_PER_CPU = 4, // under OverSubscribe=YES or FORCE without a count
    MAX_JOBS_PER_CPU = 100,
};

static bool has_feature(const struct slurm_reader *reader, const struct slurm_node *node,
                        const char *feature)
{
    const char *next = slurm_line_features(reader->node_lines.items[node->line]);
    if (!next)
        return false;

    while (*next) {
        size_t length = strcspn(next, ",");
        if (substring_is(next, length, feature))
            return true;

        next += length;
        if (*next == ',')
            next++;
    }
    return false;
}

static const struct conf_line *find_node_set(const struct slurm_reader *reader, const char *name)
{
    for (size_t index = 0; index < reader->conf.lines.count; index++) {
        const struct conf_line *line = &reader->conf.lines.items[index];
        if (conf_starts_with(*line, "NodeSet") && strcmp(line->pairs[0].value, name) == 0)
            return line;
    }
    return NULL;
}

// A partition's list may name node sets, but a node set's own list may not. Some settings may
// even name nodes that do not exist.
enum list_kind { LIST_OF_NODES, LIST_OF_NODES_AND_SETS, LIST_OF_ANY_NAMES };

static bool mark_list(const struct slurm_reader *reader, const struct conf_pair *list,
                      enum list_kind kind, bool *marks, struct error *error);

// A node set has the nodes with its Feature, and those in its Nodes.
static bool mark_node_set(const struct slurm_reader *reader, struct conf_line set, bool *marks,
                          struct error *error)
{
    const char *feature = conf_text(set, "Feature", NULL);
    if (feature) {
        for (size_t node = 0; node < reader->nodes.count; node++)
            if (has_feature(reader, &reader->nodes.items[node], feature))
                marks[node] = true;
    }
    return mark_list(reader, conf_find(set, "Nodes"), LIST_OF_NODES, marks, error);
}

// Marks the node or the node set that one name of `list` stands for.
static bool mark_name(const struct slurm_reader *reader, const char *name,
                      const struct conf_pair *list, enum list_kind kind, bool *marks,
                      struct error *error)
{
    name += strspn(name, " ");
    uint32_t node = intern_find(&reader->node_names, name, strlen(name));
    if (node != NO_INDEX) {
        marks[node] = true;
        return true;
    }
    if (!*name)
        return true;

    if (kind != LIST_OF_NODES) {
        const struct conf_line *set = find_node_set(reader, name);
        if (set)
            return mark_node_set(reader, *set, marks, error);
    }

    if (kind == LIST_OF_ANY_NAMES) {
        warn(reader->warnings, "%s:%zu: passed over the names in %s that are no known node's",
             list->origin.source, list->origin.line, list->key);
        return true;
    }

    // scontrol hides some nodes, such as future ones.
    if (reader->has_printed_nodes) {
        warn(reader->warnings,
             "%s:%zu: left out the nodes that this names and the list of nodes lacks; `scontrol -a "
             "-o show node` lists the hidden ones too",
             list->origin.source, list->origin.line);
        return true;
    }
    return fail_at(error, list->origin,
                   "%s names %.80s, which no NodeName or NodeSet line defines; "
                   "add one, or put the included file that has it beside slurm.conf",
                   list->key, name);
}

static bool mark_list(const struct slurm_reader *reader, const struct conf_pair *list,
                      enum list_kind kind, bool *marks, struct error *error)
{
    if (!list)
        return true;
    if (strcasecmp(list->value, "ALL") == 0) {
        for (size_t node = 0; node < reader->nodes.count; node++)
            marks[node] = true;
        return true;
    }

    name_array names = {0};
    struct arena arena = {0};
    bool ok = hostlist_expand(list->value, &names, &arena, error);
    if (!ok)
        error_add_origin(error, list->origin);
    for (size_t index = 0; ok && index < names.count; index++)
        ok = mark_name(reader, names.items[index], list, kind, marks, error);

    array_free(&names);
    arena_free(&arena);
    return ok;
}

bool slurm_mark_nodes(const struct slurm_reader *reader, const struct conf_pair *list, bool *marks,
                      struct error *error)
{
    return mark_list(reader, list, LIST_OF_NODES_AND_SETS, marks, error);
}

bool slurm_mark_known_nodes(const struct slurm_reader *reader, const struct conf_pair *list,
                            bool *marks, struct error *error)
{
    return mark_list(reader, list, LIST_OF_ANY_NAMES, marks, error);
}

// Returns the interned list of partitions that has `name` after those of `list`.
static const char *append_partition(struct slurm_reader *reader, const char *list, const char *name)
{
    const char *separator = *list ? "|" : "";
    char *joined = memory_format("%s%s%s", list, separator, name);
    const char *interned = intern_text(&reader->texts, joined);
    free(joined);
    return interned;
}

// Adds the partition to the `partitions` of each marked node.
static void add_members(struct slurm_reader *reader, const struct partition *partition,
                        const bool *marks)
{
    // A list may name a thousand partitions, and neighbouring nodes mostly have the same list. So
    // the new list is made only once for each run of such nodes.
    const char *old_list = NULL;
    const char *new_list = NULL;
    for (size_t index = 0; index < reader->nodes.count; index++) {
        struct slurm_node *node = &reader->nodes.items[index];
        if (!marks[index])
            continue;

        if (node->partitions != old_list) {
            old_list = node->partitions;
            new_list = append_partition(reader, old_list, partition->name);
        }
        node->partitions = new_list;
        if (!partition->is_closed)
            node->is_in_open_partition = true;
    }
}

static bool read_members(struct slurm_reader *reader, struct conf_line line,
                         const struct partition *partition, struct error *error)
{
    bool *marks = memory_zeroed(reader->nodes.count, sizeof *marks);
    bool ok = slurm_mark_nodes(reader, conf_find(line, "Nodes"), marks, error);
    if (ok)
        add_members(reader, partition, marks);
    free(marks);
    return ok;
}

// Reads a memory size that may be given for each CPU or for each node. If the partition has either
// key, it replaces both of the cluster's.
static bool read_memory_pair(const struct slurm_reader *reader, struct conf_line line,
                             const char *cpu_key, int64_t *per_cpu, const char *node_key,
                             int64_t *per_node, struct error *error)
{
    if (!conf_find(line, cpu_key) && !conf_find(line, node_key))
        line = reader->settings;

    if (!conf_memory(line, cpu_key, per_cpu, error))
        return false;
    return conf_memory(line, node_key, per_node, error);
}

static bool read_job_defaults(const struct slurm_reader *reader, struct conf_line line,
                              struct job_defaults *defaults, struct error *error)
{
    if (!read_memory_pair(reader, line, "DefMemPerCPU", &defaults->memory_per_cpu, "DefMemPerNode",
                          &defaults->memory_per_node, error))
        return false;

    struct conf_line merged = conf_merge(reader->settings, line, reader->source->arena);
    if (!conf_memory(merged, "DefMemPerGPU", &defaults->memory_per_gpu, error))
        return false;
    if (!conf_count(merged, "DefCpuPerGPU", &defaults->cpus_per_gpu, error))
        return false;

    return read_memory_pair(reader, line, "MaxMemPerCPU", &defaults->max_memory_per_cpu,
                            "MaxMemPerNode", &defaults->max_memory_per_node, error);
}

static bool read_limits(struct conf_line line, struct partition *partition, struct error *error)
{
    partition->max_time = NEVER;
    partition->default_time = NEVER;
    const struct conf_target targets[] = {
        {"MaxTime", .read = conf_limit, .number = &partition->max_time},
        {"DefaultTime", .read = conf_limit, .number = &partition->default_time},
        {"MaxNodes", .read = conf_count, .number = &partition->max_nodes},
        {"MinNodes", .read = conf_count, .number = &partition->defaults.min_nodes},
    };
    if (!conf_read_targets(line, targets, LENGTH(targets), error))
        return false;

    partition->has_default_time = strcasecmp(conf_text(line, "DefaultTime", "NONE"), "NONE") != 0;
    partition->default_time = min_i64(partition->default_time, partition->max_time);
    return true;
}

// The factor is left as it is written. It is scaled once all partitions are known.
static bool read_priority(struct conf_line line, struct partition_attrs *attrs, struct error *error)
{
    int64_t tier = 1;
    int64_t factor = 1;
    const struct conf_target targets[] = {
        // The older key Priority sets both.
        {"Priority", .read = conf_count, .number = &tier},
        {"Priority", .read = conf_count, .number = &factor},
        {"PriorityTier", .read = conf_count, .number = &tier},
        {"PriorityJobFactor", .read = conf_count, .number = &factor},
    };
    if (!conf_read_targets(line, targets, LENGTH(targets), error))
        return false;

    attrs->tier = (int32_t)min_i64(tier, UINT16_MAX);
    attrs->factor = (double)factor;
    return true;
}

// Returns the value of OverSubscribe, which older files call Shared.
static const char *oversubscribe_mode(struct conf_line line)
{
    return conf_text(line, "OverSubscribe", conf_text(line, "Shared", "NO"));
}

// Reads whether each job takes whole nodes.
static void read_exclusive(const struct slurm_reader *reader, struct conf_line line,
                           struct partition *partition)
{
    const char *scope = conf_text(line, "Exclusive", "NO");
    bool by_node = strcasecmp(scope, "NODE") == 0;
    bool by_topology = strcasecmp(scope, "TOPO") == 0 || conf_is_yes(line, "ExclusiveTopo");
    bool by_mode = strcasecmp(oversubscribe_mode(line), "EXCLUSIVE") == 0;
    partition->is_exclusive = by_node || by_topology || by_mode;

    if (strcasecmp(scope, "NO") != 0 && !by_node)
        warn(reader->warnings, "%s: Exclusive=%.80s is not modelled", reader->source->path, scope);
}

// Reads how many jobs may share a CPU, from YES[:COUNT] or FORCE[:COUNT].
static void read_oversubscribe(const struct slurm_reader *reader, struct conf_line line,
                               struct partition *partition)
{
    const char *mode = oversubscribe_mode(line);
    partition->forces_sharing = starts_with_any_case(mode, "FORCE");
    bool allows_sharing = starts_with_any_case(mode, "YES");
    if (!partition->forces_sharing && !allows_sharing)
        return;

    const char *colon = strchr(mode, ':');
    int64_t jobs_per_cpu = 0;
    if (!colon || !slurm_count(colon + 1, &jobs_per_cpu))
        jobs_per_cpu = DEFAULT_JOBS_PER_CPU;
    if (jobs_per_cpu <= 1)
        return;

    partition->jobs_per_cpu = min_i64(jobs_per_cpu, MAX_JOBS_PER_CPU);
    warn(reader->warnings,
         "%s: under OverSubscribe, jobs that share a CPU do not slow each other here",
         reader->source->path);
}

static bool read_partition(const struct slurm_reader *reader, struct conf_line line,
                           struct partition *partition, struct error *error)
{
    static const char *const UNMODELLED[] = {
        "AllowGroups",      "ExclusiveUser", "ExclusiveTopo",        "MaxCPUsPerNode",
        "MaxCPUsPerSocket", "OverTimeLimit", "SelectTypeParameters", "Alternate",
    };
    *partition = (struct partition){.name = conf_text(line, "PartitionName", "")};
    if (!read_limits(line, partition, error))
        return false;
    if (!read_priority(line, &partition->attrs, error))
        return false;
    if (!read_job_defaults(reader, line, &partition->defaults, error))
        return false;

    // LLN, for "least loaded nodes", may be set for the partition or for the whole cluster.
    const char *selection = conf_text(reader->settings, "SelectTypeParameters", "");
    partition->attrs.prefers_idle = conf_is_yes(line, "LLN") || strcasestr(selection, "CR_LLN");
    partition->is_closed = strcasecmp(conf_text(line, "State", "UP"), "UP") != 0;
    partition->is_restricted = conf_is_yes(line, "RootOnly") || conf_is_yes(line, "ReqResv");

    slurm_read_access(line, partition, reader->source->arena);
    read_exclusive(reader, line, partition);
    read_oversubscribe(reader, line, partition);
    slurm_warn_unmodelled(reader, line, NAMES(UNMODELLED));
    return true;
}

// A second line for a partition replaces the settings of the first, and adds to its nodes.
static struct partition *find_or_add_partition(struct slurm_config *slurm, const char *name)
{
    size_t index = names_find(NAMES_OF(slurm->partitions, slurm->partition_count), name);
    if (index == NO_INDEX) {
        index = slurm->partition_count;
        slurm->partition_count++;
    }
    return &slurm->partitions[index];
}

// Slurm scales the priority factors so that the highest is 1.
static void scale_factors(struct slurm_config *slurm)
{
    double max_factor = 0;
    for (size_t index = 0; index < slurm->partition_count; index++)
        max_factor = fmax(max_factor, slurm->partitions[index].attrs.factor);

    for (size_t index = 0; index < slurm->partition_count; index++) {
        struct partition_attrs *attrs = &slurm->partitions[index].attrs;
        attrs->factor = ratio(attrs->factor, max_factor);
    }
}

bool slurm_read_partitions(struct slurm_reader *reader, struct error *error)
{
    struct slurm_config *slurm = reader->slurm;
    struct arena *arena = reader->source->arena;
    size_t capacity = (size_t)min_i64((int64_t)reader->conf.lines.count, MAX_PARTITIONS);
    slurm->partitions = arena_zeroed(arena, capacity, sizeof *slurm->partitions);
    struct partition_terms *terms = arena_zeroed(arena, capacity, sizeof *terms);

    struct conf_line defaults = {0};
    for (size_t index = 0; index < reader->conf.lines.count; index++) {
        struct conf_line written = reader->conf.lines.items[index];
        if (!conf_starts_with(written, "PartitionName"))
            continue;
        struct conf_line line = conf_merge(defaults, written, arena);
        if (slurm_is_default_record(written)) {
            defaults = line;
            continue;
        }

        const struct conf_pair *name = &written.pairs[0];
        if (slurm->partition_count == MAX_PARTITIONS)
            return fail_at(error, name->origin, "a cluster may have at most 1,000 partitions");
        struct partition *partition = find_or_add_partition(slurm, name->value);
        if (!read_partition(reader, line, partition, error))
            return false;
        if (!slurm_read_partition_terms(reader, line, &terms[partition - slurm->partitions], error))
            return false;
        if (!read_members(reader, line, partition, error))
            return false;

        array_push(&reader->partition_lines, line);
        if (conf_is_yes(line, "Default"))
            slurm->default_partition = partition;
    }

    struct accounts *accounts = &reader->source->config->accounts;
    accounts->partitions = terms;
    accounts->partition_count = slurm->partition_count;

    if (!slurm_factor_is_raw(reader, "NO_NORMAL_PART"))
        scale_factors(slurm);
    return true;
}
