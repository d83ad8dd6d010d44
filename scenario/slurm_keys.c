// The keys that Slurm knows, where a slip would change the schedule. Slurm itself would not start.
#include <string.h>

#include "scenario/slurm.h"

static const char *const NODE_KEYS[] = {
    "NodeName",      "NodeHostname",    "NodeAddr",   "BcastAddr",      "Boards",
    "CoreSpecCount", "CoresPerSocket",  "CpuBind",    "CPUs",           "CpuSpecList",
    "Feature",       "Features",        "Gres",       "MemSpecLimit",   "Parameters",
    "Port",          "Procs",           "RealMemory", "Reason",         "RestrictedCoresPerGPU",
    "Sockets",       "SocketsPerBoard", "State",      "ThreadsPerCore", "TmpDisk",
    "Topology",      "TRESWeights",     "Weight"};

static const char *const PARTITION_KEYS[] = {"PartitionName",
                                             "AllocNodes",
                                             "AllowAccounts",
                                             "AllowGroups",
                                             "AllowQos",
                                             "Alternate",
                                             "CpuBind",
                                             "Default",
                                             "DefaultTime",
                                             "DefCpuPerGPU",
                                             "DefMemPerCPU",
                                             "DefMemPerGPU",
                                             "DefMemPerNode",
                                             "DenyAccounts",
                                             "DenyQos",
                                             "DisableRootJobs",
                                             "ExclusiveTopo",
                                             "ExclusiveUser",
                                             "GraceTime",
                                             "Hidden",
                                             "LLN",
                                             "MaxCPUsPerNode",
                                             "MaxCPUsPerSocket",
                                             "MaxMemPerCPU",
                                             "MaxMemPerNode",
                                             "MaxNodes",
                                             "MaxTime",
                                             "MinNodes",
                                             "Nodes",
                                             "OverSubscribe",
                                             "OverTimeLimit",
                                             "PowerDownOnIdle",
                                             "PreemptMode",
                                             "Priority",
                                             "PriorityJobFactor",
                                             "PriorityTier",
                                             "QOS",
                                             "ReqResv",
                                             "ResumeTimeout",
                                             "RootOnly",
                                             "SelectTypeParameters",
                                             "Shared",
                                             "State",
                                             "SuspendTime",
                                             "SuspendTimeout",
                                             "Topology",
                                             "TRESBillingWeights"};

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

static void check(const struct slurm_reader *reader, const struct conf_word *word,
                  struct names known)
{
    for (size_t key = 0; key < known.count; key++)
        if (conf_is(word, names_at(known, key)))
            return;
    const char *nearest = names_nearest(known, word->key);
    warn(reader->warnings, "%s:%zu: ignored %.80s, which Slurm does not know there%s%s",
         word->origin.source, word->origin.line, word->key, nearest ? "; is it meant to be " : "",
         nearest ? nearest : "");
}

void slurm_warn_of_slips(const struct slurm_reader *reader, struct conf_line line)
{
    for (const struct conf_word *word = line.words; word < line.words + line.count; word++) {
        if (conf_is(line.words, "NodeName"))
            check(reader, word, NAMES(NODE_KEYS));
        else if (conf_is(line.words, "PartitionName"))
            check(reader, word, NAMES(PARTITION_KEYS));
        else
            for (size_t family = 0; family < LENGTH(FAMILIES); family++)
                if (strncasecmp(word->key, FAMILIES[family], strlen(FAMILIES[family])) == 0)
                    check(reader, word, NAMES(FAMILY_KEYS));
    }
}
