// Refuses a stream that was read without fault, but could only give a misleading answer.
#include "base/util/format.h"
#include "base/util/strings.h"
#include "scheduler/accounts.h"
#include "workloads/streams/stream_builder.h"

// A long weekend. A longer time without any job suggests that an export is missing.
#define MAX_IDLE_GAP (3 * DAY)

// A value from --set or --vary has its option as its origin.
static bool is_from_option(const struct doc *doc)
{
    return starts_with(doc->origin.source, "--set") || starts_with(doc->origin.source, "--vary");
}

// Says that the stream's `key` gave `field` to only `changed` of the jobs. If the user set it on
// the command line and it changed none, that is an error.
static bool report_little_effect(const struct stream_builder *builder, const char *key,
                                 enum field field, size_t changed, struct warnings *warnings,
                                 struct error *error)
{
    const struct stream *stream = builder->stream;
    const char *name = FIELDS[field].name;
    struct error remedy;
    if (strcmp(key, name) == 0)
        error_write(&remedy, false, "to replace theirs, set workload.%s.override.%s", stream->name,
                    name);
    else
        error_write(&remedy, false, "to replace theirs, add `override: {%s: 0}`", name);

    const struct doc *doc = doc_get(stream->keys, key);
    if (changed == 0 && is_from_option(doc))
        return fail_at(error, doc->origin,
                       "this changes nothing, as every job of stream '%s' has its own `%s`; %s",
                       stream->name, name, remedy.text);

    struct phrase how_many = phrase_of("none");
    if (changed > 0)
        how_many = human_number((double)changed);
    warn(warnings, "stream '%s': `%s` changes %s of %s, as the rest have their own `%s`; %s",
         stream->name, key, how_many.text, human_count((double)builder->specs, "job").text, name,
         remedy.text);
    return true;
}

// A stream's `key` gives `field` only to the jobs that lack it, which the user may not expect.
static bool check_effect(const struct stream_builder *builder, const char *key, enum field field,
                         struct warnings *warnings, struct error *error)
{
    const struct stream *stream = builder->stream;
    const struct doc *doc = doc_get(stream->keys, key);
    if (!doc)
        return true;

    // An override of the same field hides the key. But that of `submit` only makes way for it.
    size_t changed = builder->filled[field];
    if (stream_fields_override(&stream->fields, field) && field != FIELD_SUBMIT)
        changed = 0;

    // In a file, a default for just some of the jobs is what the key is for.
    bool is_as_meant = changed == builder->specs || (changed > 0 && !is_from_option(doc));
    if (is_as_meant)
        return true;
    return report_little_effect(builder, key, field, changed, warnings, error);
}

static bool check_effects(const struct stream_builder *builder, struct warnings *warnings,
                          struct error *error)
{
    if (!check_effect(builder, "arrivals", FIELD_SUBMIT, warnings, error))
        return false;

    bool has_arrivals = doc_get(builder->stream->keys, "arrivals") != NULL;
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        // Beside `arrivals`, `submit` only says when those start.
        if (field == FIELD_SUBMIT && has_arrivals)
            continue;
        if (!check_effect(builder, FIELDS[field].name, field, warnings, error))
            return false;
    }
    return true;
}

// Slurm records GPUs only where it is told to, so a history without them may not mean idle GPUs.
static bool check_gpus_are_known(const struct stream_builder *builder, struct error *error)
{
    if (!builder->notes.shows_no_gpus || !builder->reaches_gpus)
        return true;

    const struct stream *stream = builder->stream;
    const struct slurm_config *config = builder->request_builder.submit_context.slurm_config;
    bool would_show_gpus = config && config->accounts_gpus && builder->notes.has_tres_columns;
    bool stream_gives_gpus =
        stream_builder_supplies(builder, FIELD_GPUS) || stream_fields_replace_size(&stream->fields);
    if (would_show_gpus || stream_gives_gpus)
        return true;

    struct origin file = {.source = stream->trace};
    return fail_at(error, file,
                   "its jobs could use nodes with GPUs, yet none shows a GPU, so nothing can be "
                   "said of those. Slurm records GPUs only if slurm.conf has "
                   "AccountingStorageTRES=gres/gpu, and sacct prints them only under AllocTRES. "
                   "Export a period that has them; or say how many a job had on each node, as in "
                   "--set workload.%s.gpus=1, with 0 if they really had none",
                   stream->name);
}

// The cluster may have stood idle between two joined outputs, or one may be missing.
static bool check_gap(const struct stream_builder *builder, struct error *error)
{
    const struct stream *stream = builder->stream;
    struct period gap = builder->notes.gap;
    if (gap.to - gap.from <= MAX_IDLE_GAP || stream->from.is_given || stream->to.is_given)
        return true;

    // The gap matters only to the use of a cluster over time.
    if (builder->request_builder.submit_context.cluster->pools.count == 0 || builder->is_timeless)
        return true;

    struct origin file = {.source = stream->trace};
    return fail_at(error, file,
                   "the joined outputs have no job in the %s before %s, which would count as idle. "
                   "Add the output that is missing; or put `from` and `to` beside `trace`, to "
                   "choose one side or to confirm the whole",
                   human_duration(in_seconds(gap.to - gap.from)).text,
                   date_phrase(gap.to, stream->notation.zone).text);
}

static void warn_of_missing_queues(const struct stream_builder *builder, struct warnings *warnings)
{
    const struct accounts *accounts = builder->request_builder.submit_context.accounts;
    if (builder->notes.kueue_jobs > 0 && accounts && !accounts->has_nominal_quotas)
        warn(warnings,
             "%s: work for a queue of Kueue has no quota, as the cluster's files have no "
             "ClusterQueue (%s)",
             builder->stream->trace, human_count((double)builder->notes.kueue_jobs, "job").text);
}

bool stream_builder_check(const struct stream_builder *builder, struct warnings *warnings,
                          struct error *error)
{
    if (stream_is_generated(builder->stream))
        return true;

    warn_of_missing_queues(builder, warnings);
    if (!check_effects(builder, warnings, error))
        return false;
    if (!check_gpus_are_known(builder, error))
        return false;
    return check_gap(builder, error);
}
