// Reads Slurm's power saving, by which it powers idle nodes down, and powers them up again for a
// job. That is also how it rents cloud nodes. The nodes that it does this to form pools that scale.
#include "base/util/memory.h"
#include "sim/scenario/cluster/pool_scaling.h"
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

// A time that no line has given. It is below all others, so the longest of several is their max.
#define TIME_UNSET (-1)

// Slurm's default.
#define DEFAULT_RESUME_TIMEOUT MINUTE

struct power_times {
    int64_t suspend; // SuspendTime; NEVER if the nodes stay up
    int64_t resume;  // ResumeTimeout
};

static bool is_any_of(const char *value, struct names words)
{
    for (size_t index = 0; index < words.count; index++)
        if (strcasecmp(value, names_at(words, index)) == 0)
            return true;
    return false;
}

// scontrol prints GLOBAL for a partition that has no time of its own.
static bool read_seconds(struct conf_line line, const char *key, int64_t *time, struct error *error)
{
    static const char *const ENDLESS[] = {"INFINITE", "UNLIMITED", "NONE", "-1"};
    const char *value = conf_text(line, key, "GLOBAL");
    if (strcasecmp(value, "GLOBAL") == 0)
        return true;
    if (is_any_of(value, NAMES(ENDLESS))) {
        *time = NEVER;
        return true;
    }

    int64_t seconds = 0;
    if (!conf_count(line, key, &seconds, error))
        return false;
    *time = seconds * SECOND;
    return true;
}

static bool read_times(struct conf_line line, struct power_times *times, struct error *error)
{
    *times = (struct power_times){.suspend = TIME_UNSET, .resume = TIME_UNSET};
    const struct conf_target targets[] = {
        {"SuspendTime", .read = read_seconds, .number = &times->suspend},
        {"ResumeTimeout", .read = read_seconds, .number = &times->resume},
    };
    if (!conf_read_targets(line, targets, LENGTH(targets), error))
        return false;

    if (conf_is_yes(line, "PowerDownOnIdle"))
        times->suspend = 0;
    return true;
}

// What the partitions and the settings say of each node. Both arrays are by node.
struct power_reader {
    const struct slurm_reader *slurm;
    struct power_times *times; // the longest of its partitions'
    bool *is_excluded;         // by SuspendExcNodes or SuspendExcParts
};

static bool excludes_partition(const struct slurm_reader *slurm, struct conf_line partition)
{
    struct conf_line names = conf_list(slurm->settings, "SuspendExcParts", slurm->source->arena);
    for (size_t index = 0; index < names.count; index++)
        if (strcmp(names.pairs[index].key, conf_text(partition, "PartitionName", "")) == 0)
            return true;
    return false;
}

// Slurm, too, only logs such a name.
static void warn_of_unknown_partitions(const struct slurm_reader *slurm)
{
    struct conf_line names = conf_list(slurm->settings, "SuspendExcParts", slurm->source->arena);
    struct names known = NAMES_OF(slurm->slurm->partitions, slurm->slurm->partition_count);
    for (size_t index = 0; index < names.count; index++) {
        const struct conf_pair *name = &names.pairs[index];
        if (names_find(known, name->key) == NO_INDEX)
            warn(slurm->warnings, "%s:%zu: SuspendExcParts names %.80s, which is no partition",
                 name->origin.source, name->origin.line, name->key);
    }
}

static bool read_partition(const struct power_reader *reader, struct conf_line line,
                           struct error *error)
{
    struct power_times own;
    if (!read_times(line, &own, error))
        return false;
    bool is_excluded = excludes_partition(reader->slurm, line);
    if (own.suspend == TIME_UNSET && own.resume == TIME_UNSET && !is_excluded)
        return true;

    size_t nodes = reader->slurm->nodes.count;
    bool *is_member = memory_zeroed(nodes, sizeof *is_member);
    bool ok = slurm_mark_nodes(reader->slurm, conf_find(line, "Nodes"), is_member, error);
    for (size_t node = 0; node < nodes; node++) {
        if (!is_member[node])
            continue;

        struct power_times *times = &reader->times[node];
        times->suspend = max_i64(times->suspend, own.suspend);
        times->resume = max_i64(times->resume, own.resume);
        if (is_excluded)
            reader->is_excluded[node] = true;
    }
    free(is_member);
    return ok;
}

// Excludes the first `count` of the nodes in a list.
static bool exclude_some(const struct power_reader *reader, const struct conf_pair *list,
                         int64_t count, struct error *error)
{
    size_t nodes = reader->slurm->nodes.count;
    bool *is_listed = memory_zeroed(nodes, sizeof *is_listed);
    bool ok = slurm_mark_known_nodes(reader->slurm, list, is_listed, error);
    for (size_t node = 0; node < nodes && count > 0; node++) {
        if (is_listed[node]) {
            reader->is_excluded[node] = true;
            count--;
        }
    }
    free(is_listed);
    return ok;
}

// Reads one item of SuspendExcNodes, such as n[1-9] or n[1-9]:4.
static bool exclude_item(const struct power_reader *reader, char *item, struct origin origin,
                         struct error *error)
{
    struct conf_pair list = {"SuspendExcNodes", .value = strsep(&item, ":"), .origin = origin};
    int64_t count = 0;
    if (item && !slurm_count(item, &count))
        return fail_at(error, origin,
                       "SuspendExcNodes: '%.80s' is no number of nodes; write it as in n[1-9]:4",
                       item);
    if (count == 0)
        return slurm_mark_known_nodes(reader->slurm, &list, reader->is_excluded, error);

    warn(reader->slurm->warnings,
         "%s:%zu: Slurm keeps %lld of %.80s up that are idle, besides the busy ones; here the "
         "first %lld stay up, idle or busy",
         origin.source, origin.line, (long long)count, list.value, (long long)count);
    return exclude_some(reader, &list, count, error);
}

// Returns the length of the first item of a list, whose brackets may hold commas too.
static size_t item_length(const char *list)
{
    size_t length = strcspn(list, ",[");
    while (list[length] == '[') {
        length += strcspn(list + length, "]");
        length += strcspn(list + length, ",[");
    }
    return length;
}

static bool read_excluded_nodes(const struct power_reader *reader, struct error *error)
{
    const struct conf_pair *pair = conf_find(reader->slurm->settings, "SuspendExcNodes");
    const char *rest = pair ? pair->value : "";
    while (*rest) {
        size_t length = item_length(rest);
        char *item = arena_copy(reader->slurm->source->arena, rest, length);
        if (!exclude_item(reader, item, pair->origin, error))
            return false;

        rest += length;
        rest += strspn(rest, ",");
    }
    return true;
}

static int64_t first_set(int64_t time, int64_t otherwise)
{
    return time == TIME_UNSET ? otherwise : time;
}

static bool has_program(const struct slurm_reader *slurm, const char *key)
{
    return *conf_text(slurm->settings, key, "") != '\0';
}

// Reads the times for a node to which neither its own line nor a partition gives any.
static bool read_cluster_times(const struct slurm_reader *slurm, struct power_times *times,
                               struct error *error)
{
    if (!read_times(slurm->settings, times, error))
        return false;

    // Other files than slurm.conf are silent only about what they do not know.
    if (slurm->has_slurm_conf) {
        times->suspend = first_set(times->suspend, NEVER);
        times->resume = first_set(times->resume, DEFAULT_RESUME_TIMEOUT);
    } else if (times->suspend == TIME_UNSET && has_program(slurm, "SuspendProgram")) {
        warn(slurm->warnings,
             "%s: the site saves power, but its settings lack SuspendTime, so all but cloud nodes "
             "stay up; capture it again",
             slurm->source->path);
    }
    return true;
}

// A node that has not booted within ResumeTimeout has failed, so that is only an upper bound.
static struct node_power power_of(struct power_times times)
{
    return (struct node_power){
        .scales = 1,
        .idle = first_set(times.suspend, IDLE_BY_RULE),
        .boot = min_i64(first_set(times.resume, NEVER), ASSUMED_BOOT),
    };
}

static bool set_power(struct slurm_reader *slurm, const struct power_reader *reader,
                      struct error *error)
{
    struct power_times usual;
    if (!read_cluster_times(slurm, &usual, error))
        return false;
    bool has_programs = has_program(slurm, "SuspendProgram") && has_program(slurm, "ResumeProgram");

    for (size_t index = 0; index < slurm->nodes.count; index++) {
        struct slurm_node *node = &slurm->nodes.items[index];
        struct conf_line line = slurm->node_lines.items[node->line];
        struct power_times times = {
            .suspend = first_set(reader->times[index].suspend, usual.suspend),
            .resume = first_set(reader->times[index].resume, usual.resume),
        };
        if (!read_seconds(line, "SuspendTime", &times.suspend, error))
            return false;
        if (reader->is_excluded[index])
            continue;

        // A cloud node begins powered down, even if it is never suspended.
        bool is_cloud = strcasestr(conf_text(line, "State", ""), "CLOUD") != NULL;
        bool is_suspended = times.suspend != TIME_UNSET && times.suspend != NEVER;
        if (is_cloud || (is_suspended && has_programs))
            node->power = power_of(times);
        else if (is_suspended)
            warn(slurm->warnings,
                 "%s: SuspendTime powers no node down without SuspendProgram and ResumeProgram, so "
                 "all but cloud nodes stay up",
                 slurm->source->path);
    }
    return true;
}

bool slurm_read_power_saving(struct slurm_reader *slurm, struct error *error)
{
    struct power_reader reader = {
        .slurm = slurm,
        .times = memory_zeroed(slurm->nodes.count, sizeof *reader.times),
        .is_excluded = memory_zeroed(slurm->nodes.count, sizeof *reader.is_excluded),
    };
    for (size_t node = 0; node < slurm->nodes.count; node++)
        reader.times[node] = (struct power_times){.suspend = TIME_UNSET, .resume = TIME_UNSET};

    warn_of_unknown_partitions(slurm);
    bool ok = read_excluded_nodes(&reader, error);
    for (size_t index = 0; ok && index < slurm->partition_lines.count; index++)
        ok = read_partition(&reader, slurm->partition_lines.items[index], error);
    if (ok)
        ok = set_power(slurm, &reader, error);

    free(reader.times);
    free(reader.is_excluded);
    return ok;
}
