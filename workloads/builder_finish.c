// Puts the jobs of a finished stream on the clock of the run.
#include "workloads/builder.h"

#include <math.h>

#include "base/format.h"

static int64_t compressed(int64_t time, int64_t factor)
{
    if (factor == MILLION)
        return time;
    wide_int scaled = ((wide_int)time * MILLION + factor / 2) / factor;
    return scaled > DURATION_MAX ? DURATION_MAX + 1 : (int64_t)scaled;
}

static void warn_of_caps(const struct builder *builder, struct warnings *warnings)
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

static int64_t clock_start(const struct builder *builder, struct warnings *warnings)
{
    const char *trace = builder->stream->trace;
    int64_t first = trace ? builder->earliest : NEVER;
    if (first == NEVER || builder->notes.dated)
        return first == NEVER ? 0 : first;
    if (first < UNIX_TIME_FROM)
        return 0;
    warn(warnings, "%s: the submit times look like Unix time, so they count from the first", trace);
    return first;
}

// `epoch` is the date that time 0 stands for in this stream.
static void warn_of_overlay(const struct builder *builder, int64_t epoch, bool is_dated,
                            struct warnings *warnings)
{
    struct workload *workload = builder->workload;
    if (is_dated && !workload->epoch)
        workload->epoch = epoch;
    if (is_dated && epoch != workload->epoch && !builder->stream->delay.origin.source)
        warn(warnings,
             "stream '%s' starts %s %s an earlier stream's trace, but each trace's first job comes "
             "at time 0; "
             "to keep them apart, give the later stream a `delay`",
             builder->stream->name, human_duration(fabs(in_seconds(epoch - workload->epoch))).text,
             epoch > workload->epoch ? "after" : "before");
}

bool builder_finish(struct builder *builder, struct warnings *warnings, struct error *error)
{
    struct workload *workload = builder->workload;
    int64_t start = clock_start(builder, warnings);
    int64_t factor =
        llround((double)builder_draw_once(builder, &builder->stream->compress, "compress") *
                builder->haste);
    int64_t delay = builder_draw_once(builder, &builder->stream->delay, "delay");
    int64_t end = delay + compressed(builder->offset + builder->clock.covered, factor);
    warn_of_overlay(builder, start - delay, start != 0, warnings);
    if (workload->jobs.count > builder->first_job) {
        int64_t last = delay + compressed(builder->latest - start, factor);
        if (last > DURATION_MAX)
            return fail_at(error, builder->stream->origin,
                           "`compress` or `delay` moves jobs beyond 1,000 years");
        workload->arrivals_end = most(workload->arrivals_end, most(end, last));
    }
    size_t early_cancels = 0;
    bool changes_jobs = delay != start || factor != MILLION || builder->has_cancels;
    for (size_t index = builder->first_job; changes_jobs && index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        int64_t submit = delay + compressed(job->submit - start, factor);
        if (job->cancel != NEVER) {
            job->cancel += job->own_cancel ? submit - job->submit : 0;
            early_cancels += job->cancel < submit;
            job->cancel = least(most(job->cancel, submit), DURATION_MAX);
        }
        job->submit = submit;
    }
    if (early_cancels)
        warn(warnings,
             "stream '%s': `cancel` comes before `submit` in %s, cancelled on arrival; it counts "
             "from the start of the run",
             builder->stream->name, human_count((double)early_cancels, "job").text);
    warn_of_caps(builder, warnings);
    workload->skipped += builder->notes.skipped;
    return true;
}
