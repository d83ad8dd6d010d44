// The PartitionName and NodeSet lines.
#include <math.h>

#include "base/util/memory.h"
#include "sim/scenario/cluster/slurm.h"
#include "workloads/sbatch/slurm_syntax.h"

enum { USUAL_SHARERS = 4, MAX_PARTITIONS = 1000 };

static bool has_feature(const struct slurm_reader *reader, const struct slurm_node *node,
                        const char *feature)
{
    struct conf_line line = reader->node_lines.items[node->line];
    for (const char *next = slurm_features(line); next && *next;
         next += strcspn(next, ","), next += *next == ',')
        if (strcspn(next, ",") == strlen(feature) && strncmp(next, feature, strlen(feature)) == 0)
            return true;
    return false;
}

static const struct conf_line *node_set(const struct slurm_reader *reader, const char *name)
{
    for (const struct conf_line *line = reader->conf.lines.items;
         line < reader->conf.lines.items + reader->conf.lines.count; line++)
        if (conf_is(line->words, "NodeSet") && strcmp(line->words->value, name) == 0)
            return line;
    return NULL;
}

static bool mark_listed(const struct slurm_reader *reader, const struct conf_word *list,
                        bool takes_sets, bool *marks, struct error *error);

static bool mark_set(const struct slurm_reader *reader, struct conf_line set, bool *marks,
                     struct error *error)
{
    const char *feature = conf_text(set, "Feature", NULL);
    for (size_t node = 0; feature && node < reader->nodes.count; node++)
        marks[node] |= has_feature(reader, &reader->nodes.items[node], feature);
    return mark_listed(reader, conf_find(set, "Nodes"), false, marks, error);
}

static bool mark_listed(const struct slurm_reader *reader, const struct conf_word *list,
                        bool takes_sets, bool *marks, struct error *error)
{
    if (!list)
        return true;
    if (strcasecmp(list->value, "ALL") == 0) {
        memset(marks, true, reader->nodes.count);
        return true;
    }
    name_array names = {0};
    struct arena arena = {0};
    bool read =
        hostlist_expand(list->value, &names, &arena, error) || failed_at(error, list->origin);
    for (size_t index = 0; read && index < names.count; index++) {
        const char *name = names.items[index] + strspn(names.items[index], " ");
        uint32_t node = intern_find(&reader->names, name, strlen(name));
        const struct conf_line *set =
            node == NO_INDEX && takes_sets ? node_set(reader, name) : NULL;
        if (node != NO_INDEX)
            marks[node] = true;
        else if (*name)
            read = set ? mark_set(reader, *set, marks, error)
                       : fail_at(error, list->origin,
                                 "%s names %.80s, which no NodeName or NodeSet line defines; "
                                 "add one, or put the included file that has it beside slurm.conf",
                                 list->key, name);
    }
    array_free(&names);
    arena_free(&arena);
    return read;
}

bool slurm_mark_nodes(const struct slurm_reader *reader, const struct conf_word *list, bool *marks,
                      struct error *error)
{
    return mark_listed(reader, list, true, marks, error);
}

static bool enrol_nodes(struct slurm_reader *reader, struct conf_line line,
                        const struct partition *partition, struct error *error)
{
    const char *name = partition->name;
    bool *marks = memory_zeroed(reader->nodes.count, sizeof *marks);
    bool read = slurm_mark_nodes(reader, conf_find(line, "Nodes"), marks, error);
    const char *before = NULL;
    const char *after = NULL;
    for (struct slurm_node *node = reader->nodes.items;
         node < reader->nodes.items + reader->nodes.count; node++) {
        if (!marks[node - reader->nodes.items])
            continue;
        if (node->partitions != before) {
            char *list =
                memory_format("%s%s%s", node->partitions, *node->partitions ? "|" : "", name);
            before = node->partitions;
            after = intern_text(&reader->texts, list);
            free(list);
        }
        node->partitions = after;
        node->is_in_open_partition |= !partition->is_closed;
    }
    free(marks);
    return read;
}

// A partition's own memory default replaces the cluster's, whichever way each is given.
static bool read_defaults(const struct slurm_reader *reader, struct conf_line own,
                          struct job_defaults *defaults, struct error *error)
{
    struct conf_line both = conf_join(reader->settings, own, reader->source->arena);
    struct conf_line usual =
        conf_find(own, "DefMemPerCPU") || conf_find(own, "DefMemPerNode") ? own : reader->settings;
    struct conf_line limits =
        conf_find(own, "MaxMemPerCPU") || conf_find(own, "MaxMemPerNode") ? own : reader->settings;
    return conf_memory(usual, "DefMemPerCPU", &defaults->memory_per_cpu, error) &&
           conf_memory(usual, "DefMemPerNode", &defaults->memory_per_node, error) &&
           conf_memory(both, "DefMemPerGPU", &defaults->memory_per_gpu, error) &&
           conf_count(both, "DefCpuPerGPU", &defaults->cpus_per_gpu, error) &&
           conf_memory(limits, "MaxMemPerCPU", &defaults->max_memory_per_cpu, error) &&
           conf_memory(limits, "MaxMemPerNode", &defaults->max_memory_per_node, error);
}

static void read_sharing(const struct slurm_reader *reader, struct conf_line line,
                         struct partition *partition)
{
    const char *mode = conf_text(line, "OverSubscribe", conf_text(line, "Shared", "NO"));
    const char *scope = conf_text(line, "Exclusive", "NO");
    partition->is_exclusive = strcasecmp(mode, "EXCLUSIVE") == 0 ||
                              strcasecmp(scope, "NODE") == 0 || strcasecmp(scope, "TOPO") == 0 ||
                              conf_says_yes(line, "ExclusiveTopo");
    if (strcasecmp(scope, "NO") != 0 && strcasecmp(scope, "NODE") != 0)
        warn(reader->warnings, "%s: Exclusive=%.80s is not modelled", reader->source->path, scope);
    partition->forces_sharing = strncasecmp(mode, "FORCE", strlen("FORCE")) == 0;
    if (!partition->forces_sharing && strncasecmp(mode, "YES", strlen("YES")) != 0)
        return;
    if (!strchr(mode, ':') || !slurm_count(strchr(mode, ':') + 1, &partition->cpu_sharers))
        partition->cpu_sharers = USUAL_SHARERS;
    partition->cpu_sharers =
        partition->cpu_sharers > 1 ? min_i64(partition->cpu_sharers, WHOLE / 100) : 0;
    if (partition->cpu_sharers)
        warn(reader->warnings,
             "%s: under OverSubscribe, jobs that share a CPU do not slow each other here",
             reader->source->path);
}

static bool read_partition(const struct slurm_reader *reader, struct conf_line line,
                           struct partition *partition, struct error *error)
{
    static const char *const UNMODELLED[] = {"QOS",
                                             "AllowQos",
                                             "DenyQos",
                                             "AllowGroups",
                                             "AllowAccounts",
                                             "DenyAccounts",
                                             "ExclusiveUser",
                                             "ExclusiveTopo",
                                             "MaxCPUsPerNode",
                                             "MaxCPUsPerSocket",
                                             "OverTimeLimit",
                                             "PreemptMode",
                                             "TRESBillingWeights",
                                             "SelectTypeParameters",
                                             "Alternate"};
    int64_t tier = 1;
    int64_t factor = 1;
    *partition = (struct partition){conf_text(line, "PartitionName", ""), .max_time = NEVER};
    if (!conf_limit(line, "MaxTime", &partition->max_time, error))
        return false;
    partition->default_time = partition->max_time;
    if (!conf_limit(line, "DefaultTime", &partition->default_time, error) ||
        !conf_count(line, "MaxNodes", &partition->max_nodes, error) ||
        !conf_count(line, "MinNodes", &partition->defaults.min_nodes, error) ||
        !conf_count(line, "Priority", &tier, error) ||
        !conf_count(line, "Priority", &factor, error) ||
        !conf_count(line, "PriorityTier", &tier, error) ||
        !conf_count(line, "PriorityJobFactor", &factor, error) ||
        !read_defaults(reader, line, &partition->defaults, error))
        return false;
    partition->default_time = min_i64(partition->default_time, partition->max_time);
    partition->attrs = (struct partition_attrs){
        NULL, (int32_t)min_i64(tier, UINT16_MAX),
        conf_says_yes(line, "LLN") ||
            strcasestr(conf_text(reader->settings, "SelectTypeParameters", ""), "CR_LLN"),
        (double)factor};
    partition->is_closed = strcasecmp(conf_text(line, "State", "UP"), "UP") != 0;
    partition->is_restricted = conf_says_yes(line, "RootOnly") || conf_says_yes(line, "ReqResv");
    read_sharing(reader, line, partition);
    slurm_warn_of(reader, line, NAMES(UNMODELLED));
    return true;
}

bool slurm_read_partitions(struct slurm_reader *reader, struct error *error)
{
    struct slurm_config *slurm_config = reader->source->cluster_config->slurm_config;
    struct conf_line defaults = {0};
    double highest = 0;
    slurm_config->partitions = arena_zeroed(
        reader->source->arena, (size_t)min_i64((int64_t)reader->conf.lines.count, MAX_PARTITIONS),
        sizeof *slurm_config->partitions);
    for (size_t index = 0; index < reader->conf.lines.count; index++) {
        struct conf_line own = reader->conf.lines.items[index];
        if (!conf_is(own.words, "PartitionName"))
            continue;
        struct conf_line line = conf_join(defaults, own, reader->source->arena);
        if (strcasecmp(own.words->value, "DEFAULT") == 0) {
            defaults = line;
            continue;
        }
        if (slurm_config->partition_count == MAX_PARTITIONS)
            return fail_at(error, own.words->origin, "a cluster may have at most 1,000 partitions");
        uint32_t again = names_find(
            NAMES_OF(slurm_config->partitions, slurm_config->partition_count), own.words->value);
        struct partition *partition =
            &slurm_config->partitions[again == NO_INDEX ? slurm_config->partition_count++ : again];
        if (!read_partition(reader, line, partition, error) ||
            !enrol_nodes(reader, line, partition, error))
            return false;
        slurm_config->usual = conf_says_yes(line, "Default") ? partition : slurm_config->usual;
        highest = fmax(highest, partition->attrs.factor);
    }
    for (size_t index = 0; index < slurm_config->partition_count; index++)
        slurm_config->partitions[index].attrs.factor =
            ratio(slurm_config->partitions[index].attrs.factor, highest);
    return true;
}
