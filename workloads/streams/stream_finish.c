// Puts the jobs of a finished stream on the clock of the run.
#include "workloads/streams/stream_builder.h"

#include <math.h>

#include "base/util/format.h"
#include "workloads/streams/period.h"

static void warn_of_caps(const struct stream_builder *builder, struct warnings *warnings)
{
    for (size_t field = 0; field < FIELD_COUNT; field++)
        if (builder->samplers[field].capped)
            warn(warnings,
                 "stream '%s': %s of `%s` went beyond the largest possible value and were cut to "
                 "it; check the distribution's tail",
                 builder->stream->name,
                 human_count((double)builder->samplers[field].capped, "draw").text,
                 FIELDS[field].name);
}

static void tell_of_period(const struct stream_builder *builder, struct period period,
                           struct warnings *warnings)
{
    const struct stream *stream = builder->stream;
    if (stream_builder_has_dates(builder) && !builder->notes.dated)
        warn(warnings, "%s: the submit times look like Unix time, so they count from the first",
             stream->trace);
    bool is_inferred =
        builder->notes.has_period && !(stream->from.origin.source && stream->to.origin.source);
    if (is_inferred && builder->earliest < period.from && !stream->from.origin.source)
        warn(warnings,
             "%s: the export is taken to cover %s to %s, and earlier jobs count with what they had "
             "left by then; `from` and `to` beside `trace` set another period",
             stream->trace, date_phrase(period.from, stream->notation.zone).text,
             date_phrase(period.to, stream->notation.zone).text);
}

static bool keep_period(struct stream_builder *builder, struct period *period,
                        struct warnings *warnings, struct error *error)
{
    const struct stream *stream = builder->stream;
    *period = (struct period){.from = 0, .to = NEVER};
    if (!stream->trace || builder->earliest == NEVER)
        return true;
    if (!period_choose(builder, period, error))
        return false;
    tell_of_period(builder, *period, warnings);

    period_begin(builder, period->from);
    size_t outside = builder->outside;
    if (builder->workload->jobs.count == builder->first_job)
        return fail_at(error, stream->origin,
                       "stream '%s': none of its jobs is in its period; check `from`, `to` and "
                       "`start` against the trace's own times",
                       stream->name);
    builder->workload->skipped += outside;
    if (outside > 0)
        warn(warnings, "%s: skipped %s outside the period", stream->trace,
             human_count((double)outside, "job").text);
    return true;
}

static void move_jobs(const struct stream_builder *builder, int64_t from, int64_t factor,
                      int64_t delay, struct warnings *warnings)
{
    struct workload *workload = builder->workload;
    if (delay == from && factor == MILLION && !builder->has_cancels)
        return;
    size_t early_cancels = 0;
    for (size_t index = builder->first_job; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        int64_t submit = delay + time_compressed(job->submit - from, factor);
        if (job->cancel != NEVER) {
            job->cancel += job->own_cancel ? submit - job->submit : 0;
            early_cancels += job->cancel < submit;
            job->cancel = min_i64(max_i64(job->cancel, submit), DURATION_MAX);
        }
        job->submit = submit;
    }
    if (early_cancels)
        warn(warnings,
             "stream '%s': `cancel` comes before `submit` in %s, cancelled on arrival; it counts "
             "from the start of the run",
             builder->stream->name, human_count((double)early_cancels, "job").text);
}

bool stream_builder_finish(struct stream_builder *builder, struct stream_span *span,
                           struct warnings *warnings, struct error *error)
{
    struct workload *workload = builder->workload;
    const struct stream *stream = builder->stream;
    struct period period;
    if (!keep_period(builder, &period, warnings, error))
        return false;
    int64_t factor =
        llround((double)stream_builder_draw_once(builder, &stream->compress, "compress") *
                builder->extra_compression);
    int64_t delay = stream_builder_draw_once(builder, &stream->delay, "delay");
    *span = (struct stream_span){
        .first_job = builder->first_job,
        .job_count = workload->jobs.count - builder->first_job,
        .date = stream_builder_has_dates(builder) ? period.from - delay : 0,
        .follows_calendar = stream_builder_follows_calendar(builder),
        .compression = factor,
    };

    if (span->job_count > 0) {
        int64_t last = delay + time_compressed(builder->latest - period.from, factor);
        int64_t end = delay + time_compressed(builder->offset + builder->clock.covered, factor);
        if (last > DURATION_MAX)
            return fail_at(error, stream->origin,
                           "`compress` or `delay` moves jobs beyond 1,000 years");
        span->arrivals_end = max_i64(end, last);
    }
    if (period.to != NEVER)
        span->period_end = delay + time_compressed(period.to - period.from, factor);

    move_jobs(builder, period.from, factor, delay, warnings);
    warn_of_caps(builder, warnings);
    workload->skipped += builder->notes.skipped;
    workload->has_recorded_waits |= builder->has_recorded_waits;
    return true;
}
