// Reads what slurm.conf says of the whole cluster: how resources are counted, and when the
// scheduler runs. Settings that would change the schedule, but that Headroom does not model, get a
// warning.
#include "base/util/names.h"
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
        "topology/none",
        "topology/default",
        "topology/flat",
        "job_submit/none",
        "site_factor/none",
    };
    return names_find_any_case(NAMES(NEUTRAL_VALUES), value) != NO_INDEX;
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

void slurm_warn_unknown_item(const struct slurm_reader *reader, const struct conf_pair *item,
                             const char *key)
{
    warn(reader->warnings, "%s:%zu: ignored %.80s, which Headroom does not know in %s",
         item->origin.source, item->origin.line, item->key, key);
}

static struct conf_line list_setting(const struct slurm_reader *reader, const char *key)
{
    return conf_list(reader->settings, key, reader->source->arena);
}

// Reads SelectType and its parameters, which say in what units nodes are given to jobs.
static void read_selection(const struct slurm_reader *reader)
{
    static const char *const UNMODELLED[] = {
        "CR_Socket",     "CR_Socket_Memory", "CR_ONE_TASK_PER_CORE",
        "CR_Pack_Nodes", "LL_SHARED_GRES",   "MULTIPLE_SHARING_GRES_PJ",
    };
    struct slurm_config *slurm = reader->slurm;
    const char *plugin = conf_text(reader->settings, "SelectType", NULL);
    if (plugin)
        slurm->takes_whole_nodes = strcasestr(plugin, "linear") != NULL;
    else if (reader->has_settings)
        warn(reader->warnings,
             "%s: there is no SelectType, so jobs share nodes as under select/cons_tres; an older "
             "Slurm would give each job whole nodes",
             reader->source->path);

    const char *default_parameters = slurm->takes_whole_nodes ? "" : "CR_Core_Memory";
    const char *parameters =
        conf_text(reader->settings, "SelectTypeParameters", default_parameters);
    slurm->counts_memory = strcasestr(parameters, "Memory") != NULL;
    slurm->bills_threads = strcasestr(parameters, "CR_CPU") != NULL;
    slurm->binds_sockets = strcasestr(parameters, "ENFORCE_BINDING_GRES") != NULL;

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
        "max_array_tasks",      "preempt_youngest_first",
        "preempt_strict_order", "sched_min_interval",
        "bf_max_time",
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
        {"max_switch_wait", .unit = SECOND, .min = 0, .time = &tuning->max_switch_wait},
    };
    for (size_t index = 0; index < LENGTH(times); index++)
        if (!read_time(parameters, &times[index], error))
            return false;

    // Older releases have kill_invalid_depend among the SchedulerParameters.
    struct conf_line dependencies = list_setting(reader, "DependencyParameters");
    tuning->cancels_unsatisfiable = conf_find(dependencies, "kill_invalid_depend") ||
                                    conf_find(parameters, "kill_invalid_depend");
    tuning->limits_block = conf_find(parameters, "assoc_limit_stop") != NULL;

    if (!conf_count(parameters, "default_queue_depth", &tuning->queue_depth, error))
        return false;
    tuning->queue_depth = max_i64(tuning->queue_depth, 1);
    return conf_count(parameters, "bf_max_job_test", &tuning->backfill_depth, error);
}

bool slurm_read_settings(struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {
        "OverTimeLimit",       "JobSubmitPlugins", "CliFilterPlugins", "BurstBufferType",
        "NodeFeaturesPlugins", "CompleteWait",     "MaxJobCount",      "ResvOverRun",
    };
    struct slurm_config *slurm = reader->slurm;
    read_selection(reader);
    slurm_warn_unmodelled(reader, reader->settings, NAMES(UNMODELLED));

    slurm->array_size = DEFAULT_MAX_ARRAY_SIZE;
    if (!conf_count(reader->settings, "MaxArraySize", &slurm->array_size, error))
        return false;

    // Every preset starts from Slurm's own defaults for these.
    reader->source->config->tuning = policy_preset(0).slurm;
    if (!read_scheduler_parameters(reader, error))
        return false;
    if (!slurm_read_priorities(reader, error))
        return false;
    if (!slurm_read_preemption(reader, error))
        return false;
    return slurm_read_accounting(reader, error);
}
