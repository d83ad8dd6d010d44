// Finds misspelt and misplaced keys in Slurm's files. Slurm itself would refuse to start
// on those, and ignoring one here would silently change the schedule. A key that is like no known
// one only gets a warning, because it may belong to a newer Slurm.
#include <stdlib.h>

#include "base/util/strings.h"
#include "sim/scenario/cluster/slurm_reader.h"

// A setting is taken for a misspelling of a known key only if their lengths are this near.
enum { MAX_LENGTH_DIFFERENCE = 2 };

static const char *const NODE_KEYS[] = {
    "NodeName",      "NodeHostname",    "NodeAddr",   "BcastAddr",      "Boards",
    "CoreSpecCount", "CoresPerSocket",  "CpuBind",    "CPUs",           "CpuSpecList",
    "Feature",       "Features",        "Gres",       "MemSpecLimit",   "Parameters",
    "Port",          "Procs",           "RealMemory", "Reason",         "RestrictedCoresPerGPU",
    "Sockets",       "SocketsPerBoard", "State",      "ThreadsPerCore", "TmpDisk",
    "Topology",      "TRESWeights",     "Weight",     "GresConf",       "SuspendTime"};

static const char *const PARTITION_KEYS[] = {"PartitionName",   "AllocNodes",
                                             "AllowAccounts",   "AllowGroups",
                                             "AllowQos",        "Alternate",
                                             "CpuBind",         "Default",
                                             "DefaultTime",     "DefCpuPerGPU",
                                             "DefMemPerCPU",    "DefMemPerGPU",
                                             "DefMemPerNode",   "DenyAccounts",
                                             "DenyQos",         "DisableRootJobs",
                                             "Exclusive",       "ExclusiveTopo",
                                             "ExclusiveUser",   "GraceTime",
                                             "Hidden",          "LLN",
                                             "MaxCPUsPerNode",  "MaxCPUsPerSocket",
                                             "MaxMemPerCPU",    "MaxMemPerNode",
                                             "MaxNodes",        "MaxTime",
                                             "MinNodes",        "Nodes",
                                             "OverSubscribe",   "OverTimeLimit",
                                             "PowerDownOnIdle", "PreemptMode",
                                             "Priority",        "PriorityJobFactor",
                                             "PriorityTier",    "QOS",
                                             "ReqResv",         "ResumeTimeout",
                                             "RootOnly",        "SelectTypeParameters",
                                             "Shared",          "State",
                                             "SuspendTime",     "SuspendTimeout",
                                             "Topology",        "TRESBillingWeights"};

// Slurm has hundreds of settings of the whole cluster, and most have no bearing on the schedule.
// Those that begin with these prefixes do, so each must be one of SCHEDULING_KEYS.
static const char *const SCHEDULING_PREFIXES[] = {"Priority", "Sched",  "Select",
                                                  "DefMem",   "MaxMem", "bf_"};

static const char *const SCHEDULING_KEYS[] = {"PriorityCalcPeriod",
                                              "PriorityDecayHalfLife",
                                              "PriorityFavorSmall",
                                              "PriorityFlags",
                                              "PriorityMaxAge",
                                              "PriorityParameters",
                                              "PrioritySiteFactorParameters",
                                              "PrioritySiteFactorPlugin",
                                              "PriorityType",
                                              "PriorityUsageResetPeriod",
                                              "PriorityWeightAge",
                                              "PriorityWeightAssoc",
                                              "PriorityWeightFairshare",
                                              "PriorityWeightJobSize",
                                              "PriorityWeightPartition",
                                              "PriorityWeightQOS",
                                              "PriorityWeightTRES",
                                              "SchedulerAuth",
                                              "SchedulerParameters",
                                              "SchedulerPort",
                                              "SchedulerRootFilter",
                                              "SchedulerTimeSlice",
                                              "SchedulerType",
                                              "SelectType",
                                              "SelectTypeParameters",
                                              "DefMemPerCPU",
                                              "DefMemPerGPU",
                                              "DefMemPerNode",
                                              "MaxMemPerCPU",
                                              "MaxMemPerNode"};

// The other settings that bear on the schedule.
static const char *const OTHER_KEYS[] = {"AccountingStorageEnforce",
                                         "AccountingStorageTRES",
                                         "AccountingStorageType",
                                         "ClusterName",
                                         "DependencyParameters",
                                         "GresTypes",
                                         "JobRequeue",
                                         "JobSubmitPlugins",
                                         "Licenses",
                                         "MaxArraySize",
                                         "MaxJobCount",
                                         "PreemptExemptTime",
                                         "PreemptParameters",
                                         "PreemptType",
                                         "TopologyPlugin"};

// The keys of nodes or partitions that can also be settings of the whole cluster.
static const char *const SHARED_KEYS[] = {"DefCpuPerGPU",  "DisableRootJobs", "OverTimeLimit",
                                          "PreemptMode",   "ResumeTimeout",   "SuspendTime",
                                          "SuspendTimeout"};

static const char *const NODE_SET_KEYS[] = {"NodeSet", "Feature", "Nodes"};
static const char *const DOWN_NODES_KEYS[] = {"DownNodes", "Reason", "State"};
static const char *const GRES_KEYS[] = {"AutoDetect", "Cores",    "Count", "CPUs",  "File",
                                        "Files",      "Flags",    "Link",  "Links", "MultipleFiles",
                                        "Name",       "NodeName", "Type"};

static const char *const TOPOLOGY_KEYS[] = {
    "SwitchName", "Switches",   "Nodes",     "LinkSpeed",  "Level",
    "BlockName",  "BlockIndex", "BlockSize", "BlockSizes", "AggregatedBlock"};

// Wrong keys for which the key with the nearest spelling is not the one that is meant.
static const struct common_mistake {
    const char *written;
    const char *meant;
} COMMON_MISTAKES[] = {
    {"GPU", .meant = "Gres"},
    {"GPUs", .meant = "Gres"},
    {"Core", .meant = "CoresPerSocket"},
    {"Cores", .meant = "CoresPerSocket"},
    {"Mem", .meant = "RealMemory"},
    {"Memory", .meant = "RealMemory"},
    {"Time", .meant = "MaxTime"},
    {"TimeLimit", .meant = "MaxTime"},
    {"MaxWall", .meant = "MaxTime"},
    {"WallTime", .meant = "MaxTime"},
    {"NodeList", .meant = "Nodes"},
};

static const struct record_kind {
    const char *first_key; // with which each such line begins
    const char *const *keys;
    size_t key_count;
} RECORD_KINDS[] = {
    {"NodeName", .keys = NODE_KEYS, .key_count = LENGTH(NODE_KEYS)},
    {"PartitionName", .keys = PARTITION_KEYS, .key_count = LENGTH(PARTITION_KEYS)},
    {"NodeSet", .keys = NODE_SET_KEYS, .key_count = LENGTH(NODE_SET_KEYS)},
    {"DownNodes", .keys = DOWN_NODES_KEYS, .key_count = LENGTH(DOWN_NODES_KEYS)},
};

static struct names keys_of(const struct record_kind *kind)
{
    return NAMES_OF(kind->keys, kind->key_count);
}

// Returns the kind of record that begins with this pair's key, or NULL.
static const struct record_kind *record_begun_by(const struct conf_pair *pair)
{
    for (size_t index = 0; index < LENGTH(RECORD_KINDS); index++)
        if (conf_key_is(pair, RECORD_KINDS[index].first_key))
            return &RECORD_KINDS[index];
    return NULL;
}

static bool key_is_among(const struct conf_pair *pair, struct names keys)
{
    for (size_t index = 0; index < keys.count; index++)
        if (conf_key_is(pair, names_at(keys, index)))
            return true;
    return false;
}

// Returns the known key that this one is most likely a mistake for, or NULL.
static const char *guess_meant_key(const struct conf_pair *pair, struct names known)
{
    for (size_t index = 0; index < LENGTH(COMMON_MISTAKES); index++) {
        const struct common_mistake *mistake = &COMMON_MISTAKES[index];
        if (conf_key_is(pair, mistake->written) && names_find(known, mistake->meant) != NO_INDEX)
            return mistake->meant;
    }
    return names_nearest(known, pair->key);
}

static bool fail_misspelt(const struct conf_pair *pair, const char *meant, struct error *error)
{
    return fail_at(error, pair->origin,
                   "Slurm does not know %.80s there; is it meant to be %s? Correct or remove it",
                   pair->key, meant);
}

static bool check_spelling(const struct slurm_reader *reader, const struct conf_pair *pair,
                           struct names known, struct error *error)
{
    if (key_is_among(pair, known))
        return true;

    const char *meant = guess_meant_key(pair, known);
    if (meant)
        return fail_misspelt(pair, meant, error);

    warn(reader->warnings, "%s:%zu: ignored %.80s, which Headroom does not know there",
         pair->origin.source, pair->origin.line, pair->key);
    return true;
}

static bool check_spelling_of_line(const struct slurm_reader *reader, struct conf_line line,
                                   struct names known, struct error *error)
{
    for (size_t index = 0; index < line.count; index++)
        if (!check_spelling(reader, &line.pairs[index], known, error))
            return false;
    return true;
}

// Returns the known setting that this one is off from by a letter or two, or NULL. Being spelt
// alike is not enough, because many of Slurm's other settings contain the name of a known one.
static const char *guess_meant_setting(const struct conf_pair *pair)
{
    const struct names lists[] = {NAMES(RECORD_KINDS), NAMES(SCHEDULING_KEYS), NAMES(SHARED_KEYS),
                                  NAMES(OTHER_KEYS)};
    for (size_t list = 0; list < LENGTH(lists); list++) {
        const char *nearest = names_nearest(lists[list], pair->key);
        if (!nearest)
            continue;

        long long difference = (long long)strlen(nearest) - (long long)strlen(pair->key);
        if (llabs(difference) <= MAX_LENGTH_DIFFERENCE)
            return nearest;
    }
    return NULL;
}

static bool is_known_setting(const struct conf_pair *pair)
{
    return key_is_among(pair, NAMES(SCHEDULING_KEYS)) || key_is_among(pair, NAMES(SHARED_KEYS)) ||
           key_is_among(pair, NAMES(OTHER_KEYS));
}

static bool has_scheduling_prefix(const struct conf_pair *pair)
{
    for (size_t index = 0; index < LENGTH(SCHEDULING_PREFIXES); index++) {
        const char *prefix = SCHEDULING_PREFIXES[index];
        if (starts_with_any_case(pair->key, prefix))
            return true;
    }
    return false;
}

// Refuses a key of a record that stands on a line of settings. Either the line's first key is
// misspelt, or the pair has come apart from its record.
static bool fail_outside_record(struct conf_line line, const struct conf_pair *pair,
                                const struct record_kind *kind, struct error *error)
{
    const struct conf_pair *first = &line.pairs[0];
    if (pair != first && !is_known_setting(first))
        return fail_at(error, first->origin,
                       "this line begins with %.80s, but has %s as a line of %s does; correct its "
                       "first key",
                       first->key, pair->key, kind->first_key);

    return fail_at(error, pair->origin,
                   "%s is no setting of the whole cluster; put it on the line of its nodes "
                   "or its partition, or end the line before it with a backslash",
                   pair->key);
}

// Checks one pair of a line of settings.
static bool check_setting(const struct slurm_reader *reader, struct conf_line line,
                          const struct conf_pair *pair, struct error *error)
{
    if (is_known_setting(pair))
        return true;

    for (size_t index = 0; index < LENGTH(RECORD_KINDS); index++)
        if (key_is_among(pair, keys_of(&RECORD_KINDS[index])))
            return fail_outside_record(line, pair, &RECORD_KINDS[index], error);

    if (has_scheduling_prefix(pair))
        return check_spelling(reader, pair, NAMES(SCHEDULING_KEYS), error);

    const char *meant = guess_meant_setting(pair);
    if (meant)
        return fail_misspelt(pair, meant, error);
    return true;
}

bool slurm_is_record(struct conf_line line)
{
    return record_begun_by(&line.pairs[0]) || conf_starts_with(line, "FrontendName");
}

bool slurm_check_keys(const struct slurm_reader *reader, struct conf_line line, struct error *error)
{
    for (size_t index = 1; index < line.count; index++) {
        const struct conf_pair *pair = &line.pairs[index];
        if (record_begun_by(pair))
            return fail_at(error, pair->origin,
                           "%s must begin a line; is there a backslash too many before it?",
                           pair->key);
    }

    const struct record_kind *kind = record_begun_by(&line.pairs[0]);
    if (kind)
        return check_spelling_of_line(reader, line, keys_of(kind), error);

    // The remaining kind of record, FrontendName, has no bearing on the schedule.
    if (slurm_is_record(line))
        return true;

    for (size_t index = 0; index < line.count; index++)
        if (!check_setting(reader, line, &line.pairs[index], error))
            return false;
    return true;
}

// A first value that has swallowed the other pairs would make the line one that says nothing.
static bool check_line_of_other_file(const struct slurm_reader *reader, struct conf_line line,
                                     struct names known, struct error *error)
{
    const struct conf_pair *first = &line.pairs[0];
    if (strchr(first->value, '='))
        return fail_at(error, first->origin,
                       "'%.80s' is no name; part the settings with plain blanks, and without "
                       "quotes around them",
                       first->value);
    return check_spelling_of_line(reader, line, known, error);
}

bool slurm_check_gres_keys(const struct slurm_reader *reader, struct conf_line line,
                           struct error *error)
{
    return check_line_of_other_file(reader, line, NAMES(GRES_KEYS), error);
}

bool slurm_check_topology_keys(const struct slurm_reader *reader, struct conf_line line,
                               struct error *error)
{
    return check_line_of_other_file(reader, line, NAMES(TOPOLOGY_KEYS), error);
}
