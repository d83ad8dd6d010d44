// Reads the weights and the flags of Slurm's multifactor priority.
#include "sim/scenario/cluster/slurm_reader.h"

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
    int64_t total = tuning->age_weight + tuning->share_weight + tuning->size_weight +
                    tuning->partition_weight + tuning->qos_weight + tuning->account_weight;
    bool has_weights = total > 0 || tuning->tres_weights.count > 0;
    if (has_weights && !conf_find(reader->settings, "PriorityType"))
        warn(reader->warnings,
             "%s: there is no PriorityType, so the weights count as under priority/multifactor; "
             "before 23.11, Slurm would ignore them",
             reader->source->path);
}

bool slurm_has_priority_flag(const struct slurm_reader *reader, const char *flag)
{
    struct conf_line flags = conf_list(reader->settings, "PriorityFlags", reader->source->arena);
    return conf_find(flags, flag) != NULL;
}

bool slurm_factor_is_raw(const struct slurm_reader *reader, const char *flag)
{
    return slurm_has_priority_flag(reader, flag) ||
           slurm_has_priority_flag(reader, "NO_NORMAL_ALL");
}

static void read_flags(const struct slurm_reader *reader, struct slurm_tuning *tuning)
{
    static const char *const UNMODELLED[] = {"DEPTH_OBLIVIOUS", "INCR_ONLY", "MAX_TRES_GRES"};
    struct conf_line flags = conf_list(reader->settings, "PriorityFlags", reader->source->arena);
    slurm_warn_unmodelled(reader, flags, NAMES(UNMODELLED));

    tuning->size_is_relative_to_time = conf_find(flags, "SMALL_RELATIVE_TO_TIME") != NULL;
    tuning->lacks_fair_tree =
        conf_find(flags, "NO_FAIR_TREE") || conf_find(flags, "DEPTH_OBLIVIOUS");
    tuning->ages_while_held = conf_find(flags, "ACCRUE_ALWAYS") != NULL;
    tuning->qos_is_raw = slurm_factor_is_raw(reader, "NO_NORMAL_QOS");
    tuning->account_is_raw = slurm_factor_is_raw(reader, "NO_NORMAL_ASSOC");
    tuning->tres_is_raw = slurm_factor_is_raw(reader, "NO_NORMAL_TRES");

    const char *dampening = conf_text(reader->settings, "FairShareDampeningFactor", "1");
    if (tuning->lacks_fair_tree && strcmp(dampening, "1") != 0)
        warn(reader->warnings, "%s: FairShareDampeningFactor is not modelled",
             reader->source->path);
}

bool slurm_read_priorities(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {"PriorityUsageResetPeriod",
                                             "PrioritySiteFactorPlugin"};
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
        {"PriorityWeightQOS", .read = conf_count, .number = &tuning->qos_weight},
        {"PriorityWeightAssoc", .read = conf_count, .number = &tuning->account_weight},
        {"PriorityMaxAge", .read = conf_limit, .number = &tuning->max_age},
        {"PriorityCalcPeriod", .read = conf_limit, .number = &tuning->calc_period},
        {"PriorityDecayHalfLife", .read = conf_limit, .number = &tuning->half_life},
    };
    if (!conf_read_targets(settings, targets, LENGTH(targets), error))
        return false;
    if (!slurm_read_tres_weights(reader, settings, "PriorityWeightTRES", &tuning->tres_weights,
                                 error))
        return false;

    tuning->max_age = min_i64(tuning->max_age, DURATION_MAX);
    tuning->calc_period = min_i64(tuning->calc_period, DURATION_MAX);
    tuning->favours_small = conf_is_yes(settings, "PriorityFavorSmall");
    read_flags(reader, tuning);
    reader->slurm->weighs_partitions = tuning->partition_weight > 0;

    drop_weights_without_slurmdbd(reader, tuning);
    warn_of_weights(reader, tuning);
    return true;
}
