// The keys that Slurm knows, where a slip would change the schedule. Slurm itself would not start.
#include <string.h>

#include "scenario/slurm.h"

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

// Of the settings of the whole cluster, only those that begin like this are checked.
static const char *const FAMILIES[] = {"Priority", "Sched", "Select", "DefMem", "MaxMem", "bf_"};

static const char *const FAMILY_KEYS[] = {"PriorityCalcPeriod",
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

// Keys of nodes or partitions that are settings of the whole cluster too.
static const char *const SHARED_KEYS[] = {"DefCpuPerGPU",  "DisableRootJobs", "OverTimeLimit",
                                          "PreemptMode",   "ResumeTimeout",   "SuspendTime",
                                          "SuspendTimeout"};

static const char *const NODE_SET_KEYS[] = {"NodeSet", "Feature", "Nodes"};
static const char *const DOWN_NODES_KEYS[] = {"DownNodes", "Reason", "State"};

// The lines that describe something of their own, each by its first key.
static const struct {
    const char *first;
    const char *const *keys;
    size_t count;
} RECORDS[] = {{"NodeName", NODE_KEYS, LENGTH(NODE_KEYS)},
               {"PartitionName", PARTITION_KEYS, LENGTH(PARTITION_KEYS)},
               {"NodeSet", NODE_SET_KEYS, LENGTH(NODE_SET_KEYS)},
               {"DownNodes", DOWN_NODES_KEYS, LENGTH(DOWN_NODES_KEYS)}};

static struct names keys_of(size_t record)
{
    return NAMES_OF(RECORDS[record].keys, RECORDS[record].count);
}

static bool is_among(const struct conf_word *word, struct names keys)
{
    for (size_t key = 0; key < keys.count; key++)
        if (conf_is(word, names_at(keys, key)))
            return true;
    return false;
}

// A key that is like no known one may be that of a newer Slurm.
static bool check_spelling(const struct slurm_reader *reader, const struct conf_word *word,
                           struct names known, struct error *error)
{
    if (is_among(word, known))
        return true;
    const char *nearest = names_nearest(known, word->key);
    if (nearest)
        return fail_at(
            error, word->origin,
            "Slurm does not know %.80s there; is it meant to be %s? Correct or remove it",
            word->key, nearest);
    warn(reader->warnings, "%s:%zu: ignored %.80s, which Headroom does not know there",
         word->origin.source, word->origin.line, word->key);
    return true;
}

static bool check_setting(const struct slurm_reader *reader, const struct conf_word *word,
                          struct error *error)
{
    if (is_among(word, NAMES(SHARED_KEYS)) || is_among(word, NAMES(FAMILY_KEYS)))
        return true;
    for (size_t record = 0; record < LENGTH(RECORDS); record++)
        if (is_among(word, keys_of(record)))
            return fail_at(error, word->origin,
                           "%s is no setting of the whole cluster; put it on the line of its nodes "
                           "or its partition, or end the line before it with a backslash",
                           word->key);
    for (size_t family = 0; family < LENGTH(FAMILIES); family++)
        if (strncasecmp(word->key, FAMILIES[family], strlen(FAMILIES[family])) == 0)
            return check_spelling(reader, word, NAMES(FAMILY_KEYS), error);
    return true;
}

bool slurm_is_record(struct conf_line line)
{
    return is_among(line.words, NAMES(RECORDS)) || conf_is(line.words, "FrontendName");
}

bool slurm_check_keys(const struct slurm_reader *reader, struct conf_line line, struct error *error)
{
    const struct conf_word *end = line.words + line.count;
    for (const struct conf_word *word = line.words + 1; word < end; word++)
        if (is_among(word, NAMES(RECORDS)))
            return fail_at(error, word->origin,
                           "%s must begin a line; is there a backslash too many before it?",
                           word->key);
    bool is_sound = true;
    for (const struct conf_word *word = line.words; is_sound && word < end; word++) {
        if (!slurm_is_record(line))
            is_sound = check_setting(reader, word, error);
        for (size_t record = 0; record < LENGTH(RECORDS); record++)
            if (conf_is(line.words, RECORDS[record].first))
                is_sound = check_spelling(reader, word, keys_of(record), error);
    }
    return is_sound;
}
