// What slurm.conf says of the whole cluster: how resources are counted, and how the scheduler runs.
#include "sim/scenario/cluster/slurm.h"

void slurm_warn_of(const struct slurm_reader *reader, struct conf_line line, struct names keys)
{
    static const char *const IDLE[] = {"",
                                       "0",
                                       "ALL",
                                       "NO",
                                       "OFF",
                                       "NONE",
                                       "preempt/none",
                                       "topology/none",
                                       "topology/default",
                                       "topology/flat",
                                       "job_submit/none"};
    for (size_t key = 0; key < keys.count; key++) {
        const char *value = conf_text(line, names_at(keys, key), "");
        bool is_idle = false;
        for (size_t index = 0; index < LENGTH(IDLE); index++)
            is_idle |= strcasecmp(value, IDLE[index]) == 0;
        if (!is_idle)
            warn(reader->warnings, "%s: %s is not modelled", reader->source->path,
                 names_at(keys, key));
    }
}

// The items of a list such as bf_window=60,bf_continue. One without a value has 1.
static struct conf_line items_of(const struct slurm_reader *reader, const char *key)
{
    const struct conf_word *list = conf_find(reader->settings, key);
    char *rest = list ? arena_text(reader->source->arena, list->value) : NULL;
    struct conf_word *words =
        arena_zeroed(reader->source->arena, rest ? strlen(rest) + 1 : 0, sizeof *words);
    size_t count = 0;
    for (char *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");
        words[count++] = (struct conf_word){name, value ? value : "1", list->origin};
    }
    return (struct conf_line){words, count};
}

static void read_selection(const struct slurm_reader *reader)
{
    static const char *const UNMODELLED[] = {"CR_Socket",
                                             "CR_Socket_Memory",
                                             "CR_ONE_TASK_PER_CORE",
                                             "CR_Pack_Nodes",
                                             "ENFORCE_BINDING_GRES",
                                             "LL_SHARED_GRES",
                                             "MULTIPLE_SHARING_GRES_PJ"};
    struct slurm_config *slurm_config = reader->source->cluster_config->slurm_config;
    const char *plugin = conf_text(reader->settings, "SelectType", NULL);
    slurm_config->takes_whole_nodes = plugin && strcasestr(plugin, "linear");
    const char *unit = conf_text(reader->settings, "SelectTypeParameters",
                                 slurm_config->takes_whole_nodes ? "" : "CR_Core_Memory");
    slurm_config->counts_memory = strcasestr(unit, "Memory");
    slurm_config->bills_threads = strcasestr(unit, "CR_CPU");
    if (!plugin)
        warn(reader->warnings,
             "%s: there is no SelectType, so jobs share nodes as under select/cons_tres; an older "
             "Slurm would give each job whole nodes",
             reader->source->path);
    slurm_warn_of(reader, items_of(reader, "SelectTypeParameters"), NAMES(UNMODELLED));
}

// A typed entry alone, such as gres/gpu:a100, leaves out the jobs that asked for no type.
static bool accounts_gpus(const struct slurm_reader *reader)
{
    return conf_find(items_of(reader, "AccountingStorageTRES"), "gres/gpu");
}

static bool read_time(struct conf_line line, const char *key, int64_t unit, int64_t shortest,
                      int64_t *time, struct error *error)
{
    int64_t count = *time / unit;
    bool is_off = strcmp(conf_text(line, key, ""), "-1") == 0;
    bool read = is_off || conf_count(line, key, &count, error);
    *time = is_off ? YEAR : max_i64(min_i64(count, YEAR / unit) * unit, shortest);
    return read;
}

static bool read_timing(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {"bf_max_job_user",      "bf_max_job_part",
                                             "bf_max_job_user_part", "bf_max_job_assoc",
                                             "bf_max_job_start",     "bf_min_age_reserve",
                                             "bf_min_prio_reserve",  "bf_job_part_count_reserve",
                                             "bf_busy_nodes",        "bf_one_resv_per_job",
                                             "bf_window_linear",     "partition_job_depth",
                                             "sched_max_job_start",  "defer",
                                             "defer_batch",          "pack_serial_at_end",
                                             "assoc_limit_stop",     "max_array_tasks",
                                             "sched_min_interval",   "bf_max_time"};
    struct cluster_config *cluster_config = reader->source->cluster_config;
    struct slurm_tuning *tuning = &cluster_config->tuning;
    struct conf_line line = items_of(reader, "SchedulerParameters");
    cluster_config->lacks_backfill =
        strcasestr(conf_text(reader->settings, "SchedulerType", ""), "builtin") ||
        strcmp(conf_text(line, "bf_interval", ""), "-1") == 0;
    slurm_warn_of(reader, line, NAMES(UNMODELLED));
    bool read = read_time(line, "batch_sched_delay", SECOND, 0, &tuning->delay, error) &&
                read_time(line, "sched_interval", SECOND, SECOND, &tuning->interval, error) &&
                read_time(line, "bf_interval", SECOND, SECOND, &tuning->backfill_interval, error) &&
                read_time(line, "bf_window", MINUTE, MINUTE, &tuning->window, error) &&
                read_time(line, "bf_resolution", SECOND, SECOND, &tuning->resolution, error) &&
                conf_count(line, "default_queue_depth", &tuning->queue_depth, error) &&
                conf_count(line, "bf_max_job_test", &tuning->backfill_depth, error);
    tuning->queue_depth = max_i64(tuning->queue_depth, 1);
    return read;
}

// Slurm computes age and fair share only with slurmdbd.
static void heed_accounting(const struct slurm_reader *reader, struct slurm_tuning *tuning)
{
    const char *storage = conf_text(reader->settings, "AccountingStorageType", "");
    if (strcasestr(storage, "slurmdbd") || tuning->age_weight + tuning->share_weight == 0)
        return;
    warn(
        reader->warnings,
        "%s: without AccountingStorageType=accounting_storage/slurmdbd, Slurm takes the weights of "
        "age and fair share as 0, and so does Headroom",
        reader->source->path);
    tuning->age_weight = tuning->share_weight = 0;
}

static bool read_priorities(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {
        "PriorityWeightQOS", "PriorityWeightAssoc",      "PriorityWeightTRES",
        "PriorityFlags",     "PriorityUsageResetPeriod", "PrioritySiteFactorPlugin"};
    struct slurm_tuning *tuning = &reader->source->cluster_config->tuning;
    struct conf_line line = reader->settings;
    tuning->is_basic = strcasestr(conf_text(line, "PriorityType", ""), "basic");
    if (tuning->is_basic)
        return true;
    slurm_warn_of(reader, line, NAMES(UNMODELLED));
    tuning->favours_small = conf_says_yes(line, "PriorityFavorSmall");
    bool read = conf_count(line, "PriorityWeightAge", &tuning->age_weight, error) &&
                conf_count(line, "PriorityWeightFairshare", &tuning->share_weight, error) &&
                conf_count(line, "PriorityWeightJobSize", &tuning->size_weight, error) &&
                conf_count(line, "PriorityWeightPartition", &tuning->partition_weight, error) &&
                conf_limit(line, "PriorityMaxAge", &tuning->max_age, error) &&
                conf_limit(line, "PriorityCalcPeriod", &tuning->calc_period, error) &&
                conf_limit(line, "PriorityDecayHalfLife", &tuning->half_life, error);
    tuning->max_age = min_i64(tuning->max_age, DURATION_MAX);
    tuning->calc_period = min_i64(tuning->calc_period, DURATION_MAX);
    heed_accounting(reader, tuning);
    if (!conf_find(line, "PriorityType") &&
        tuning->age_weight + tuning->share_weight + tuning->size_weight + tuning->partition_weight)
        warn(reader->warnings,
             "%s: there is no PriorityType, so the weights count as under priority/multifactor; "
             "before 23.11, Slurm would ignore them",
             reader->source->path);
    if (tuning->share_weight)
        warn(reader->warnings,
             "%s: fair share is among users, without Slurm's tree of accounts; policy.shares gives "
             "their weights, and policy.users their number if the site has idle ones",
             reader->source->path);
    return read;
}

bool slurm_read_settings(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {"PreemptType",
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
                                             "PreemptMode"};
    struct cluster_config *cluster_config = reader->source->cluster_config;
    cluster_config->tuning = policy_preset(0).slurm;
    cluster_config->slurm_config->array_size = USUAL_ARRAY_SIZE;
    cluster_config->slurm_config->accounts_gpus = accounts_gpus(reader);
    read_selection(reader);
    slurm_warn_of(reader, reader->settings, NAMES(UNMODELLED));
    return conf_count(reader->settings, "MaxArraySize", &cluster_config->slurm_config->array_size,
                      error) &&
           read_timing(reader, error) && read_priorities(reader, error);
}
