// Reads single values of a job as Slurm prints it.
#include "base/util/date.h"
#include "workloads/snapshot/slurm_job.h"

// Ids and priorities have 32 bits, and so has Unix time until 2106.
enum { MAX_DIGITS = 10 };

const char *const SLURM_KEY_NAMES[SLURM_KEYS] = {
    [KEY_JOB_ID] = "JobId",
    [KEY_ARRAY_ID] = "ArrayJobId",
    [KEY_ARRAY_TASKS] = "ArrayTaskId",
    [KEY_ARRAY_THROTTLE] = "ArrayTaskThrottle",
    [KEY_HET_ID] = "HetJobId",
    [KEY_HET_OFFSET] = "HetJobOffset",
    [KEY_NAME] = "JobName",
    [KEY_USER] = "UserId",
    [KEY_PRIORITY] = "Priority",
    [KEY_NICE] = "Nice",
    [KEY_ACCOUNT] = "Account",
    [KEY_QOS] = "QOS",
    [KEY_STATE] = "JobState",
    [KEY_REASON] = "Reason",
    [KEY_DEPENDENCY] = "Dependency",
    [KEY_REQUEUE] = "Requeue",
    [KEY_RUN_TIME] = "RunTime",
    [KEY_LIMIT] = "TimeLimit",
    [KEY_MIN_TIME] = "TimeMin",
    [KEY_SUBMIT_TIME] = "SubmitTime",
    [KEY_ELIGIBLE_TIME] = "EligibleTime",
    [KEY_ACCRUE_TIME] = "AccrueTime",
    [KEY_START_TIME] = "StartTime",
    [KEY_END_TIME] = "EndTime",
    [KEY_DEADLINE] = "Deadline",
    [KEY_SUSPEND_TIME] = "SuspendTime",
    [KEY_LAST_EVALUATION] = "LastSchedEval",
    [KEY_PARTITION] = "Partition",
    [KEY_REQUIRED_NODES] = "ReqNodeList",
    [KEY_EXCLUDED_NODES] = "ExcNodeList",
    [KEY_NODE_LIST] = "NodeList",
    [KEY_NODES] = "NumNodes",
    [KEY_CPUS] = "NumCPUs",
    [KEY_TASKS] = "NumTasks",
    [KEY_CPUS_PER_TASK] = "CPUs/Task",
    [KEY_THREADS] = "ReqB:S:C:T",
    [KEY_TRES] = "TRES",
    [KEY_REQUESTED_TRES] = "ReqTRES",
    [KEY_ALLOCATED_TRES] = "AllocTRES",
    [KEY_TASKS_PER_NODE] = "NtasksPerN:B:S:C",
    [KEY_MIN_CPUS] = "MinCPUsNode",
    [KEY_MEMORY_PER_NODE] = "MinMemoryNode",
    [KEY_MEMORY_PER_CPU] = "MinMemoryCPU",
    [KEY_FEATURES] = "Features",
    [KEY_PREFER] = "Prefer",
    [KEY_RESERVATION] = "Reservation",
    [KEY_OVERSUBSCRIBE] = "OverSubscribe",
    [KEY_CONTIGUOUS] = "Contiguous",
    [KEY_LICENCES] = "Licenses",
    [KEY_SWITCHES] = "Switches",
    [KEY_BINDING] = "GresEnforceBind",
    [KEY_KILL_ON_INVALID] = "KillOInInvalidDependent",
    [KEY_CPUS_PER_TRES] = "CpusPerTres",
    [KEY_MEMORY_PER_TRES] = "MemPerTres",
    [KEY_TRES_PER_JOB] = "TresPerJob",
    [KEY_TRES_PER_NODE] = "TresPerNode",
    [KEY_TRES_PER_SOCKET] = "TresPerSocket",
    [KEY_TRES_PER_TASK] = "TresPerTask",
    [KEY_TASKS_PER_TRES] = "NtasksPerTRES",
};

bool slurm_job_fail(const struct slurm_job *job, enum slurm_key key, const char *example,
                    struct error *error)
{
    return fail_at(error, job->origin,
                   "%s: '%.80s' is not like %s. Save the jobs again with: "
                   "SLURM_TIME_FORMAT=standard " SCONTROL_JOBS_COMMAND,
                   SLURM_KEY_NAMES[key], job->values[key], example);
}

// A count may begin a range, as in 2-4, or a list, as in 8:0:*:*.
bool slurm_job_count(const struct slurm_job *job, enum slurm_key key, int64_t *count,
                     struct error *error)
{
    const char *text = job->values[key];
    if (!text)
        return true;

    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS || !strchr("-:", text[digits]))
        return slurm_job_fail(job, key, "4", error);
    *count = strtoll(text, NULL, 10);
    return true;
}

bool slurm_job_date(const struct slurm_job *job, enum slurm_key key, const struct time_zone *zone,
                    int64_t *date, struct error *error)
{
    const char *text = job->values[key];
    if (!text || strcmp(text, "Unknown") == 0 || strcmp(text, "None") == 0)
        return true;

    size_t digits = strspn(text, "0123456789");
    if (digits <= MAX_DIGITS && text[digits] == '\0') {
        *date = strtoll(text, NULL, 10) * SECOND;
        return true;
    }
    if (date_parse_in(text, DATE_ORDER_UNKNOWN, zone, date) != DATE_READ)
        return slurm_job_fail(job, key, "2026-03-01T09:00:00", error);
    return true;
}

bool slurm_job_is(const struct slurm_job *job, enum slurm_key key, const char *value)
{
    return job->values[key] && strcasecmp(job->values[key], value) == 0;
}

const char *tres_list_find(const char *list, const char *name)
{
    size_t length = strlen(name);
    while (list) {
        if (strncmp(list, name, length) == 0 && list[length] == '=')
            return list + length + 1;

        list = strchr(list, ',');
        if (list)
            list++;
    }
    return NULL;
}

// A list of TRES has the GPUs in all, and again by their types.
struct gpu_list gpu_list_read(const char *list, struct arena *arena)
{
    struct gpu_list gpus = {0};
    int64_t of_types = 0;
    size_t type_count = 0;
    while (list && *list) {
        struct gres item;
        if (!gres_next(&list, &item, arena) || strcmp(item.name, "gpu") != 0) {
            gpus.has_others = true;
        } else if (!item.type || strcmp(item.type, "(null)") == 0) {
            gpus.count = item.count;
        } else if (item.count > 0) {
            of_types = min_i64(of_types + item.count, COUNT_MAX);
            gpus.type = item.type;
            type_count++;
        }
    }

    gpus.count = max_i64(gpus.count, of_types);
    if (type_count > 1)
        gpus.type = NULL;
    return gpus;
}
