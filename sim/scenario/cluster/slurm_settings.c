// Reads what slurm.conf says of the whole cluster: how resources are counted, when the scheduler
// runs, and how it weighs priorities. Settings that would change the schedule, but that Headroom
// does not model, get a warning.
#include "sim/scenario/cluster/slurm_reader.h"

// Whether a value leaves its feature off, or its restriction without effect.
static bool is_neutral_value(const char *value)
{
    static const char *const NEUTRAL_VALUES[] = {
        "",
        "0",
        "ALL",
        "NO",
        "OFF",
        "NONE",
        "preempt/none",
        "topology/none",
        "topology/default",
        "topology/flat",
        "job_submit/none",
    };
    for (size_t index = 0; index < LENGTH(NEUTRAL_VALUES); index++)
        if (strcasecmp(value, NEUTRAL_VALUES[index]) == 0)
            return true;
    return false;
}

void slurm_warn_unmodelled(const struct slurm_reader *reader, struct conf_line line,
                           struct names keys)
{
    for (size_t index = 0; index < keys.count; index++) {
        const char *key = names_at(keys, index);
        if (!is_neutral_value(conf_text(line, key, "")))
            warn(reader->warnings, "%s: %s is not modelled", reader->source->path, key);
    }
}

// Returns the items of a setting that is a list, such as bf_window=60,bf_continue, as a line of
// pairs. An item without a value gets the value 1.
static struct conf_line list_setting(const struct slurm_reader *reader, const char *key)
{
    const struct conf_pair *list = conf_find(reader->settings, key);
    if (!list)
        return (struct conf_line){0};

    struct arena *arena = reader->source->arena;
    char *rest = arena_text(arena, list->value);
    struct conf_pair *pairs = arena_zeroed(arena, strlen(rest) + 1, sizeof *pairs);
    size_t count = 0;
    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        pairs[count] = (struct conf_pair){.key = name, .value = "1", .origin = list->origin};
        if (value)
            pairs[count].value = value;
        count++;
    }
    return (struct conf_line){.pairs = pairs, .count = count};
}

// Reads SelectType and its parameters, which say in what units nodes are given to jobs.
static void read_selection(const struct slurm_reader *reader)
{
    static const char *const UNMODELLED[] = {
        "CR_Socket",
        "CR_Socket_Memory",
        "CR_ONE_TASK_PER_CORE",
        "CR_Pack_Nodes",
        "ENFORCE_BINDING_GRES",
        "LL_SHARED_GRES",
        "MULTIPLE_SHARING_GRES_PJ",
    };
    struct slurm_config *slurm = reader->slurm;
    const char *plugin = conf_text(reader->settings, "SelectType", NULL);
    if (plugin)
        slurm->takes_whole_nodes = strcasestr(plugin, "linear") != NULL;
    else
        warn(reader->warnings,
             "%s: there is no SelectType, so jobs share nodes as under select/cons_tres; an older "
             "Slurm would give each job whole nodes",
             reader->source->path);

    const char *default_parameters = slurm->takes_whole_nodes ? "" : "CR_Core_Memory";
    const char *parameters =
        conf_text(reader->settings, "SelectTypeParameters", default_parameters);
    slurm->counts_memory = strcasestr(parameters, "Memory") != NULL;
    slurm->bills_threads = strcasestr(parameters, "CR_CPU") != NULL;

    slurm_warn_unmodelled(reader, list_setting(reader, "SelectTypeParameters"), NAMES(UNMODELLED));
}

// The value -1 turns one of the scheduler's timers off.
static bool is_turned_off(struct conf_line parameters, const char *key)
{
    return strcmp(conf_text(parameters, key, ""), "-1") == 0;
}

// One of the SchedulerParameters that is a time.
struct time_parameter {
    const char *key;
    int64_t unit; // in which it is written
    int64_t min;
    int64_t *time; // holds the default
};

// No time is longer than a year, which is also what a timer that is turned off is set to.
static bool read_time(struct conf_line parameters, const struct time_parameter *parameter,
                      struct error *error)
{
    if (is_turned_off(parameters, parameter->key)) {
        *parameter->time = YEAR;
        return true;
    }

    int64_t count = *parameter->time / parameter->unit;
    if (!conf_count(parameters, parameter->key, &count, error))
        return false;

    count = min_i64(count, YEAR / parameter->unit);
    *parameter->time = max_i64(count * parameter->unit, parameter->min);
    return true;
}

static bool read_scheduler_parameters(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {
        "bf_max_job_user",      "bf_max_job_part",
        "bf_max_job_user_part", "bf_max_job_assoc",
        "bf_max_job_start",     "bf_min_age_reserve",
        "bf_min_prio_reserve",  "bf_job_part_count_reserve",
        "bf_busy_nodes",        "bf_one_resv_per_job",
        "bf_window_linear",     "partition_job_depth",
        "sched_max_job_start",  "defer",
        "defer_batch",          "pack_serial_at_end",
        "assoc_limit_stop",     "max_array_tasks",
        "sched_min_interval",   "bf_max_time",
    };
    struct cluster_config *config = reader->source->config;
    struct slurm_tuning *tuning = &config->tuning;
    struct conf_line parameters = list_setting(reader, "SchedulerParameters");
    slurm_warn_unmodelled(reader, parameters, NAMES(UNMODELLED));

    const char *plugin = conf_text(reader->settings, "SchedulerType", "");
    config->lacks_backfill =
        strcasestr(plugin, "builtin") || is_turned_off(parameters, "bf_interval");

    const struct time_parameter times[] = {
        {"batch_sched_delay", .unit = SECOND, .min = 0, .time = &tuning->delay},
        {"sched_interval", .unit = SECOND, .min = SECOND, .time = &tuning->interval},
        {"bf_interval", .unit = SECOND, .min = SECOND, .time = &tuning->backfill_interval},
        {"bf_window", .unit = MINUTE, .min = MINUTE, .time = &tuning->window},
        {"bf_resolution", .unit = SECOND, .min = SECOND, .time = &tuning->resolution},
    };
    for (size_t index = 0; index < LENGTH(times); index++)
        if (!read_time(parameters, &times[index], error))
            return false;

    if (!conf_count(parameters, "default_queue_depth", &tuning->queue_depth, error))
        return false;
    tuning->queue_depth = max_i64(tuning->queue_depth, 1);
    return conf_count(parameters, "bf_max_job_test", &tuning->backfill_depth, error);
}

// Slurm computes a job's age and fair share only if it has an accounting database.
static void drop_weights_without_slurmdbd(const struct slurm_reader *reader,
                                          struct slurm_tuning *tuning)
{
    const char *storage = conf_text(reader->settings, "AccountingStorageType", "");
    if (strcasestr(storage, "slurmdbd"))
        return;
    if (tuning->age_weight == 0 && tuning->share_weight == 0)
        return;

    warn(reader->warnings,
         "%s: without AccountingStorageType=accounting_storage/slurmdbd, Slurm takes the weights "
         "of age and fair share as 0, and so does Headroom",
         reader->source->path);
    tuning->age_weight = 0;
    tuning->share_weight = 0;
}

static void warn_of_weights(const struct slurm_reader *reader, const struct slurm_tuning *tuning)
{
    int64_t total =
        tuning->age_weight + tuning->share_weight + tuning->size_weight + tuning->partition_weight;
    if (total > 0 && !conf_find(reader->settings, "PriorityType"))
        warn(reader->warnings,
             "%s: there is no PriorityType, so the weights count as under priority/multifactor; "
             "before 23.11, Slurm would ignore them",
             reader->source->path);

    if (tuning->share_weight > 0)
        warn(reader->warnings,
             "%s: fair share is among users, without Slurm's tree of accounts; policy.shares gives "
             "their weights, and policy.users their number if the site has idle ones",
             reader->source->path);
}

static bool read_priorities(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {
        "PriorityWeightQOS", "PriorityWeightAssoc",      "PriorityWeightTRES",
        "PriorityFlags",     "PriorityUsageResetPeriod", "PrioritySiteFactorPlugin",
    };
    struct slurm_tuning *tuning = &reader->source->config->tuning;
    struct conf_line settings = reader->settings;

    // Under priority/basic, jobs go in the order of their submission, whatever the weights.
    tuning->is_basic = strcasestr(conf_text(settings, "PriorityType", ""), "basic") != NULL;
    if (tuning->is_basic)
        return true;
    slurm_warn_unmodelled(reader, settings, NAMES(UNMODELLED));

    const struct conf_target targets[] = {
        {"PriorityWeightAge", .read = conf_count, .number = &tuning->age_weight},
        {"PriorityWeightFairshare", .read = conf_count, .number = &tuning->share_weight},
        {"PriorityWeightJobSize", .read = conf_count, .number = &tuning->size_weight},
        {"PriorityWeightPartition", .read = conf_count, .number = &tuning->partition_weight},
        {"PriorityMaxAge", .read = conf_limit, .number = &tuning->max_age},
        {"PriorityCalcPeriod", .read = conf_limit, .number = &tuning->calc_period},
        {"PriorityDecayHalfLife", .read = conf_limit, .number = &tuning->half_life},
    };
    if (!conf_read_targets(settings, targets, LENGTH(targets), error))
        return false;
    tuning->max_age = min_i64(tuning->max_age, DURATION_MAX);
    tuning->calc_period = min_i64(tuning->calc_period, DURATION_MAX);
    tuning->favours_small = conf_is_yes(settings, "PriorityFavorSmall");

    drop_weights_without_slurmdbd(reader, tuning);
    warn_of_weights(reader, tuning);
    return true;
}

bool slurm_read_settings(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {
        "PreemptType",
        "TopologyPlugin",
        "AccountingStorageEnforce",
        "Licenses",
        "OverTimeLimit",
        "JobSubmitPlugins",
        "CliFilterPlugins",
        "SuspendProgram",
        "BurstBufferType",
        "NodeFeaturesPlugins",
        "CompleteWait",
        "MaxJobCount",
        "PreemptMode",
    };
    struct slurm_config *slurm = reader->slurm;
    read_selection(reader);
    slurm_warn_unmodelled(reader, reader->settings, NAMES(UNMODELLED));

    // A typed entry such as gres/gpu:a100 is not enough: it misses the jobs that asked for no type.
    struct conf_line accounted = list_setting(reader, "AccountingStorageTRES");
    slurm->accounts_gpus = conf_find(accounted, "gres/gpu") != NULL;

    slurm->array_size = DEFAULT_MAX_ARRAY_SIZE;
    if (!conf_count(reader->settings, "MaxArraySize", &slurm->array_size, error))
        return false;

    // Every preset starts from Slurm's own defaults for these.
    reader->source->config->tuning = policy_preset(0).slurm;
    if (!read_scheduler_parameters(reader, error))
        return false;
    return read_priorities(reader, error);
}
