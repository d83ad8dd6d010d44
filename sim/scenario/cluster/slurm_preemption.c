// Reads who may preempt whom, and what becomes of the victims, for the cluster and for a partition.
#include "sim/scenario/cluster/slurm_reader.h"
#include "workloads/sbatch/slurm_syntax.h"

// The default of AuthInfo's cred_expire, in seconds.
enum { DEFAULT_CREDENTIAL_LIFETIME = 120 };

// The words of PreemptMode. Those without a mode go with one of the others.
static const struct mode_word {
    const char *word;
    enum preempt_mode mode;
    const char *difference; // what Headroom does instead; or NULL
} MODE_WORDS[] = {
    {"OFF", .mode = PREEMPT_MODE_OFF},
    {"CANCEL", .mode = PREEMPT_MODE_CANCEL},
    {"REQUEUE", .mode = PREEMPT_MODE_REQUEUE},
    {"SUSPEND", .mode = PREEMPT_MODE_RESUME,
     .difference =
         "a victim gives up its nodes, keeps its place in the queue, and goes on from its "
         "last checkpoint"},
    {"ON", .mode = PREEMPT_MODE_RESUME, .difference = "it is taken as SUSPEND, its newer name"},
    {"CHECKPOINT", .mode = PREEMPT_MODE_REQUEUE, .difference = "it is taken as REQUEUE"},
    {"GANG", .difference = "jobs do not take turns on their CPUs"},
    {"WITHIN", .difference = "a job preempts none of its own QOS"},
    {"PRIORITY", .difference = "a victim need not have a lower priority"},
    {"CLUSTER", .mode = PREEMPT_MODE_UNSET},
};

static const struct mode_word *find_mode_word(const struct conf_pair *item)
{
    for (size_t index = 0; index < LENGTH(MODE_WORDS); index++)
        if (conf_key_is(item, MODE_WORDS[index].word))
            return &MODE_WORDS[index];
    return NULL;
}

// Leaves `mode` alone if the line's PreemptMode names none.
static bool read_mode(const struct slurm_reader *reader, struct conf_line line,
                      enum preempt_mode *mode, struct error *error)
{
    struct conf_line items = conf_list(line, "PreemptMode", reader->source->arena);
    for (size_t index = 0; index < items.count; index++) {
        const struct conf_pair *item = &items.pairs[index];
        const struct mode_word *word = find_mode_word(item);
        if (!word)
            return fail_at(error, item->origin,
                           "PreemptMode has '%.80s'; write OFF, CANCEL, REQUEUE or SUSPEND,GANG",
                           item->key);

        if (word->difference)
            warn(reader->warnings, "%s: PreemptMode=%s is not modelled; %s", reader->source->path,
                 word->word, word->difference);
        if (word->mode != PREEMPT_MODE_UNSET)
            *mode = word->mode;
    }
    return true;
}

static bool read_exempt_time(const struct slurm_reader *reader, int64_t *time, struct error *error)
{
    const struct conf_pair *pair = conf_find(reader->settings, "PreemptExemptTime");
    if (!pair || strcasecmp(pair->value, "NONE") == 0)
        return true;
    if (!slurm_duration(pair->value, time))
        return fail_at(error, pair->origin, "%s=%.80s is no time; write minutes, or D-HH:MM:SS",
                       pair->key, pair->value);

    // To Slurm, -1 turns the exemption off.
    if (*time == NEVER)
        *time = 0;
    return true;
}

// Slurm holds a requeued job back until the credential of its last start has expired.
static bool read_requeue_delay(const struct slurm_reader *reader, int64_t *delay,
                               struct error *error)
{
    struct arena *arena = reader->source->arena;
    int64_t lifetime = DEFAULT_CREDENTIAL_LIFETIME;
    if (!conf_count(conf_list(reader->settings, "AuthInfo", arena), "cred_expire", &lifetime,
                    error))
        return false;

    int64_t seconds = lifetime + 1;
    struct conf_line parameters = conf_list(reader->settings, "SchedulerParameters", arena);
    if (!conf_count(parameters, "requeue_delay", &seconds, error))
        return false;

    *delay = min_i64(seconds, YEAR / SECOND) * SECOND;
    return true;
}

static bool read_type(const struct slurm_reader *reader, struct error *error)
{
    struct cluster_config *config = reader->source->config;
    const struct conf_pair *type = conf_find(reader->settings, "PreemptType");
    if (!type || !*type->value || strcasestr(type->value, "none"))
        return true;

    if (strcasestr(type->value, "partition_prio")) {
        config->preemption.basis = PREEMPT_BY_TIER;
    } else if (strcasestr(type->value, "qos")) {
        config->preemption.basis = PREEMPT_BY_QOS;
    } else if (strcasestr(type->value, "job_prio")) {
        warn(reader->warnings, "%s: preempt/job_prio is not modelled; no job is preempted",
             reader->source->path);
        return true;
    } else {
        return fail_at(
            error, type->origin,
            "PreemptType=%.80s: write preempt/none, preempt/partition_prio or preempt/qos",
            type->value);
    }

    // Under GANG alone, only a partition or a QOS with a mode of its own has victims.
    const char *mode = conf_text(reader->settings, "PreemptMode", "OFF");
    config->preempts = strcasecmp(mode, "OFF") != 0;
    if (!config->preempts)
        warn(reader->warnings, "%s: PreemptMode is OFF, so PreemptType has no effect",
             reader->source->path);
    return true;
}

bool slurm_read_preemption(const struct slurm_reader *reader, struct error *error)
{
    static const char *const UNMODELLED[] = {"PreemptParameters"};
    struct cluster_config *config = reader->source->config;
    slurm_warn_unmodelled(reader, reader->settings, NAMES(UNMODELLED));

    int64_t requeues = 1;
    if (!conf_count(reader->settings, "JobRequeue", &requeues, error))
        return false;
    reader->slurm->lacks_requeue = requeues == 0;

    config->preemption.mode = PREEMPT_MODE_OFF;
    if (!read_mode(reader, reader->settings, &config->preemption.mode, error))
        return false;
    if (!read_type(reader, error))
        return false;
    if (!read_exempt_time(reader, &config->min_runtime, error))
        return false;
    return read_requeue_delay(reader, &config->preemption.requeue_delay, error);
}

bool slurm_read_victim_terms(const struct slurm_reader *reader, struct conf_line line,
                             struct victim_terms *terms, struct error *error)
{
    if (!read_mode(reader, line, &terms->mode, error))
        return false;

    int64_t seconds = 0;
    if (!conf_count(line, "GraceTime", &seconds, error))
        return false;
    terms->grace = min_i64(seconds, YEAR / SECOND) * SECOND;
    return true;
}
