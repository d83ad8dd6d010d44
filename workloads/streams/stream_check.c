// Refuses a stream that was read without fault, but could only give a misleading answer.
#include "base/util/format.h"
#include "workloads/streams/stream_builder.h"

// A weekend.
#define LONGEST_IDLE_GAP (3 * DAY)

// A value from --set or --vary has its option as its origin.
static bool is_from_option(const struct doc *doc)
{
    return strncmp(doc->origin.source, "--set", strlen("--set")) == 0 ||
           strncmp(doc->origin.source, "--vary", strlen("--vary")) == 0;
}

// A stream's `key` gives `field` only to the jobs that lack it.
static bool check_effect(const struct stream_builder *builder, const char *key, enum field field,
                         struct warnings *warnings, struct error *error)
{
    const struct stream *stream = builder->stream;
    const struct doc *doc = doc_get(stream->keys, key);
    if (!doc)
        return true;
    const char *name = FIELDS[field].name;
    bool is_overridden = stream->pattern.overriding & field_bit(field) && strcmp(key, name) == 0 &&
                         field != FIELD_SUBMIT;
    size_t changed = is_overridden ? 0 : builder->filled[field];
    if (changed == builder->specs || (changed > 0 && !is_from_option(doc)))
        return true;

    struct error remedy;
    if (strcmp(key, name) == 0)
        error_write(&remedy, false, "to replace theirs, set workload.%s.override.%s", stream->name,
                    name);
    else
        error_write(&remedy, false, "to replace theirs, add `override: {%s: 0}`", name);
    if (changed == 0 && is_from_option(doc))
        return fail_at(error, doc->origin,
                       "this changes nothing, as every job of stream '%s' has its own `%s`; %s",
                       stream->name, name, remedy.text);
    warn(warnings, "stream '%s': `%s` changes %s of %s, as the rest have their own `%s`; %s",
         stream->name, key, changed ? human_number((double)changed).text : "none",
         human_count((double)builder->specs, "job").text, name, remedy.text);
    return true;
}

// Slurm records GPUs only where it is told to, so a history without them may not mean idle GPUs.
static bool check_gpus_are_known(const struct stream_builder *builder, struct error *error)
{
    const struct slurm_config *slurm_config = builder->request_builder.submit_context.slurm_config;
    bool would_show =
        slurm_config && slurm_config->accounts_gpus && builder->notes.has_tres_columns;
    bool is_supplied =
        stream_builder_supplies(builder, FIELD_GPUS) ||
        builder->stream->pattern.overriding & (field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES));
    if (!builder->notes.shows_no_gpus || would_show || is_supplied || !builder->reaches_gpus)
        return true;
    return fail_at(error, ((struct origin){builder->stream->trace, 0}),
                   "its jobs could use nodes with GPUs, yet none shows a GPU, so nothing can be "
                   "said of those. Slurm records GPUs only if slurm.conf has "
                   "AccountingStorageTRES=gres/gpu, and sacct prints them only under AllocTRES. "
                   "Export a period that has them; or say how many a job had on each node, as in "
                   "--set workload.%s.gpus=1, with 0 if they really had none",
                   builder->stream->name);
}

// The cluster may have stood idle between two joined outputs, or one may be missing.
static bool check_gap(const struct stream_builder *builder, struct error *error)
{
    const struct stream *stream = builder->stream;
    struct period gap = builder->notes.gap;
    bool is_settled = stream->from.origin.source || stream->to.origin.source;
    bool needs_period =
        builder->request_builder.submit_context.cluster->pools.count > 0 && !builder->is_timeless;
    if (gap.to - gap.from <= LONGEST_IDLE_GAP || is_settled || !needs_period)
        return true;
    return fail_at(error, ((struct origin){stream->trace, 0}),
                   "the joined outputs have no job in the %s before %s, which would count as idle. "
                   "Add the output that is missing; or put `from` and `to` beside `trace`, to "
                   "choose one side or to confirm the whole",
                   human_duration(in_seconds(gap.to - gap.from)).text,
                   date_phrase(gap.to, stream->notation.zone).text);
}

bool stream_builder_check(const struct stream_builder *builder, struct warnings *warnings,
                          struct error *error)
{
    const struct stream *stream = builder->stream;
    if (!stream->trace && !stream->jobs)
        return true;
    bool has_arrivals = doc_get(stream->keys, "arrivals");
    if (!check_effect(builder, "arrivals", FIELD_SUBMIT, warnings, error))
        return false;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (!(field == FIELD_SUBMIT && has_arrivals) &&
            !check_effect(builder, FIELDS[field].name, field, warnings, error))
            return false;
    return check_gpus_are_known(builder, error) && check_gap(builder, error);
}
