// The keys that Slurm knows, where a slip would change the schedule. Slurm itself would not start.
#include <stdlib.h>
#include <string.h>

#include "sim/scenario/cluster/slurm.h"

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

// Slurm has hundreds of settings of the whole cluster. One that begins like this must be known.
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

// The other settings that bear on the schedule.
static const char *const OTHER_KEYS[] = {"AccountingStorageEnforce",
                                         "AccountingStorageTRES",
                                         "AccountingStorageType",
                                         "ClusterName",
                                         "GresTypes",
                                         "JobSubmitPlugins",
                                         "Licenses",
                                         "MaxArraySize",
                                         "MaxJobCount",
                                         "PreemptType",
                                         "TopologyPlugin"};

// Keys of nodes or partitions that are settings of the whole cluster too.
static const char *const SHARED_KEYS[] = {"DefCpuPerGPU",  "DisableRootJobs", "OverTimeLimit",
                                          "PreemptMode",   "ResumeTimeout",   "SuspendTime",
                                          "SuspendTimeout"};

static const char *const NODE_SET_KEYS[] = {"NodeSet", "Feature", "Nodes"};
static const char *const DOWN_NODES_KEYS[] = {"DownNodes", "Reason", "State"};
static const char *const GRES_KEYS[] = {"AutoDetect", "Cores",    "Count", "CPUs",  "File",
                                        "Files",      "Flags",    "Link",  "Links", "MultipleFiles",
                                        "Name",       "NodeName", "Type"};

// Words for which the key that is spelt most like them is not the one that is meant.
static const struct {
    const char *word, *meant;
} WRONG_WORDS[] = {{"GPU", "Gres"},
                   {"GPUs", "Gres"},
                   {"Core", "CoresPerSocket"},
                   {"Cores", "CoresPerSocket"},
                   {"Mem", "RealMemory"},
                   {"Memory", "RealMemory"},
                   {"Time", "MaxTime"},
                   {"TimeLimit", "MaxTime"},
                   {"MaxWall", "MaxTime"},
                   {"WallTime", "MaxTime"},
                   {"NodeList", "Nodes"}};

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

static const char *meant_by(const struct conf_word *word, struct names known)
{
    for (size_t row = 0; row < LENGTH(WRONG_WORDS); row++)
        if (conf_is(word, WRONG_WORDS[row].word) &&
            names_find(known, WRONG_WORDS[row].meant) != NO_INDEX)
            return WRONG_WORDS[row].meant;
    return names_nearest(known, word->key);
}

static bool refuse_misspelt(const struct conf_word *word, const char *meant, struct error *error)
{
    return fail_at(error, word->origin,
                   "Slurm does not know %.80s there; is it meant to be %s? Correct or remove it",
                   word->key, meant);
}

// A key that is like no known one may be that of a newer Slurm.
static bool check_spelling(const struct slurm_reader *reader, const struct conf_word *word,
                           struct names known, struct error *error)
{
    if (is_among(word, known))
        return true;
    const char *meant = meant_by(word, known);
    if (meant)
        return refuse_misspelt(word, meant, error);
    warn(reader->warnings, "%s:%zu: ignored %.80s, which Headroom does not know there",
         word->origin.source, word->origin.line, word->key);
    return true;
}

// Only a key that is off by a letter or two: many of Slurm's other settings contain one of ours.
static const char *setting_meant_by(const struct conf_word *word)
{
    const struct names lists[] = {NAMES(RECORDS), NAMES(FAMILY_KEYS), NAMES(SHARED_KEYS),
                                  NAMES(OTHER_KEYS)};
    for (size_t list = 0; list < LENGTH(lists); list++) {
        const char *nearest = names_nearest(lists[list], word->key);
        if (nearest && llabs((long long)strlen(nearest) - (long long)strlen(word->key)) <= 2)
            return nearest;
    }
    return NULL;
}

static bool is_known_setting(const struct conf_word *word)
{
    return is_among(word, NAMES(FAMILY_KEYS)) || is_among(word, NAMES(SHARED_KEYS)) ||
           is_among(word, NAMES(OTHER_KEYS));
}

static bool refuse_stray(const struct conf_word *first, const struct conf_word *word,
                         const char *record, struct error *error)
{
    if (word != first && !is_known_setting(first))
        return fail_at(error, first->origin,
                       "this line begins with %.80s, but has %s as a line of %s does; correct its "
                       "first key",
                       first->key, word->key, record);
    return fail_at(error, word->origin,
                   "%s is no setting of the whole cluster; put it on the line of its nodes "
                   "or its partition, or end the line before it with a backslash",
                   word->key);
}

static bool check_setting(const struct slurm_reader *reader, const struct conf_word *first,
                          const struct conf_word *word, struct error *error)
{
    if (is_known_setting(word))
        return true;
    for (size_t record = 0; record < LENGTH(RECORDS); record++)
        if (is_among(word, keys_of(record)))
            return refuse_stray(first, word, RECORDS[record].first, error);
    for (size_t family = 0; family < LENGTH(FAMILIES); family++)
        if (strncasecmp(word->key, FAMILIES[family], strlen(FAMILIES[family])) == 0)
            return check_spelling(reader, word, NAMES(FAMILY_KEYS), error);
    const char *meant = setting_meant_by(word);
    return !meant || refuse_misspelt(word, meant, error);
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
            is_sound = check_setting(reader, line.words, word, error);
        for (size_t record = 0; record < LENGTH(RECORDS); record++)
            if (conf_is(line.words, RECORDS[record].first))
                is_sound = check_spelling(reader, word, keys_of(record), error);
    }
    return is_sound;
}

bool slurm_check_gres_keys(const struct slurm_reader *reader, struct conf_line line,
                           struct error *error)
{
    for (const struct conf_word *word = line.words; word < line.words + line.count; word++)
        if (!check_spelling(reader, word, NAMES(GRES_KEYS), error))
            return false;
    return true;
}
