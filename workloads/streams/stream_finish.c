// Moves the jobs of a finished stream from their own clock to that of the run.
#include "workloads/streams/stream_builder.h"

#include "base/util/format.h"
#include "workloads/streams/period.h"
#include "workloads/streams/stream_fill.h"

// How a time on the stream's clock becomes one on the run's.
struct clock_change {
    int64_t from;        // the stream's time that comes first
    int64_t compression; // in millionths
    int64_t delay;       // the run's time for `from`
};

static int64_t time_in_run(struct clock_change change, int64_t time)
{
    return change.delay + time_compressed(time - change.from, change.compression);
}

static void warn_of_capped_draws(const struct stream_builder *builder, struct warnings *warnings)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        size_t capped = builder->samplers[field].capped;
        if (capped > 0)
            warn(warnings,
                 "stream '%s': %s of `%s` went beyond the largest possible value and were cut to "
                 "it; check the distribution's tail",
                 builder->stream->name, human_count((double)capped, "draw").text,
                 FIELDS[field].name);
    }
}

// Says what was assumed about a trace's times.
static void warn_of_assumptions(const struct stream_builder *builder, struct period period,
                                struct warnings *warnings)
{
    const struct stream *stream = builder->stream;
    if (stream_builder_has_dates(builder) && !builder->notes.dated)
        warn(warnings, "%s: the submit times look like Unix time, so they count from the first",
             stream->trace);

    bool start_is_inferred = builder->notes.has_period && !stream->from.is_given;
    if (!start_is_inferred || builder->earliest >= period.from)
        return;

    if (period.to == NEVER)
        warn(warnings,
             "%s: the export is taken to begin at %s, and earlier jobs count with what they had "
             "left by then; `from` beside `trace` sets another start",
             stream->trace, date_phrase(period.from, stream->notation.zone).text);
    else
        warn(warnings,
             "%s: the export is taken to cover %s to %s, and earlier jobs count with what they had "
             "left by then; `from` and `to` beside `trace` set another period",
             stream->trace, date_phrase(period.from, stream->notation.zone).text,
             date_phrase(period.to, stream->notation.zone).text);
}

// Chooses a trace's period, and starts it with the jobs that were carried over into it.
static bool apply_period(struct stream_builder *builder, struct period *period,
                         struct warnings *warnings, struct error *error)
{
    const struct stream *stream = builder->stream;
    if (!period_choose(builder, period, error))
        return false;
    warn_of_assumptions(builder, *period, warnings);

    period_submit_carried_jobs(builder, period->from);
    if (builder->notes.is_snapshot)
        builder->carried_count = stream_builder_job_count(builder);
    if (stream_builder_job_count(builder) == 0)
        return fail_at(error, stream->origin,
                       "stream '%s': none of its jobs is in its period; check `from`, `to` and "
                       "`start` against the trace's own times",
                       stream->name);

    builder->workload->skipped += builder->outside_period;
    if (builder->outside_period > 0)
        warn(warnings, "%s: skipped %s outside the period", stream->trace,
             human_count((double)builder->outside_period, "job").text);
    return true;
}

static void move_jobs(const struct stream_builder *builder, struct clock_change change,
                      struct warnings *warnings)
{
    bool clocks_agree = change.delay == change.from && change.compression == MILLION;
    if (clocks_agree && !builder->has_cancels)
        return;

    struct workload *workload = builder->workload;
    size_t early_cancels = 0;
    for (size_t index = builder->first_job; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        int64_t old_submit = job->submit;
        job->submit = time_in_run(change, old_submit);
        if (job->cancel == NEVER)
            continue;

        // A job's own cancel moves with it. The stream's is on the run's clock already.
        if (job->own_cancel)
            job->cancel += job->submit - old_submit;
        if (job->cancel < job->submit) {
            job->cancel = job->submit;
            early_cancels++;
        }
        job->cancel = min_i64(job->cancel, DURATION_MAX);
    }

    if (early_cancels > 0)
        warn(warnings,
             "stream '%s': `cancel` comes before `submit` in %s, cancelled on arrival; it counts "
             "from the start of the run",
             builder->stream->name, human_count((double)early_cancels, "job").text);
}

static bool find_span(const struct stream_builder *builder, struct period period,
                      struct clock_change change, struct stream_span *span, struct error *error)
{
    *span = (struct stream_span){
        .first_job = builder->first_job,
        .job_count = stream_builder_job_count(builder),
        .carried_count = builder->carried_count,
        .start = change.delay,
        .compression = change.compression,
    };
    if (stream_builder_has_dates(builder)) {
        span->date = period.from - change.delay;
        span->follows_calendar = !stream_has_delay(builder->stream);
    } else if (builder->notes.header_date && change.compression == MILLION) {
        span->header_date = max_i64(builder->notes.header_date + period.from - change.delay, 0);
    }
    if (period.to != NEVER)
        span->period_end = time_in_run(change, period.to);
    if (span->job_count == 0)
        return true;

    int64_t last_submit = time_in_run(change, builder->latest);
    if (last_submit > DURATION_MAX)
        return fail_at(error, builder->stream->origin,
                       "`compress` or `delay` moves jobs beyond 1,000 years");

    // An arrival process may go on for a while after its last job.
    int64_t process_length = builder->arrivals_start + builder->clock.covered;
    int64_t process_end = change.delay + time_compressed(process_length, change.compression);
    span->arrivals_end = max_i64(process_end, last_submit);
    return true;
}

bool stream_builder_finish(struct stream_builder *builder, struct stream_span *span,
                           struct warnings *warnings, struct error *error)
{
    const struct stream *stream = builder->stream;
    struct period period = {.from = 0, .to = NEVER};
    bool has_trace_jobs = stream->trace && builder->earliest != NEVER;
    if (has_trace_jobs && !apply_period(builder, &period, warnings, error))
        return false;

    struct clock_change change = {
        .from = period.from,
        .compression = stream_draw_once(builder, &stream->compress, "compress"),
        .delay = stream_draw_once(builder, &stream->delay, "delay"),
    };
    if (!find_span(builder, period, change, span, error))
        return false;
    move_jobs(builder, change, warnings);
    warn_of_capped_draws(builder, warnings);

    builder->workload->skipped += builder->notes.skipped;
    if (builder->notes.lacks_eligible_times)
        builder->workload->lacks_eligible_times = true;
    if (builder->has_recorded_waits)
        builder->workload->has_recorded_waits = true;
    return true;
}
