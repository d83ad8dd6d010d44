#include "workloads/streams/stream_builder.h"

#include <math.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "workloads/streams/period.h"

int64_t stream_builder_draw_once(struct stream_builder *builder,
                                 const struct distribution *distribution, const char *key)
{
    struct sampler sampler = sampler_of(distribution, &builder->rngs, key);
    return sampler_draw(&sampler).number;
}

void stream_builder_init(struct stream_builder *builder, struct workload *workload,
                         const struct stream *stream, struct rng_streams rngs, double growth)
{
    bool is_generated = !stream->trace && !stream->jobs;
    const struct pattern *pattern = &stream->pattern;
    *builder = (struct stream_builder){
        .workload = workload,
        .stream = stream,
        .rngs = rngs,
        .extra_compression = is_generated ? 1 : growth,
        .resource_samplers = memory_zeroed(pattern->resource_count, sizeof(struct sampler)),
        .drawn_resources = memory_zeroed(pattern->resource_count + 1, sizeof(struct resource)),
        .stream_index = (uint16_t)intern_name(&workload->streams, stream->name),
        .default_user = intern_name(&workload->users, stream->name),
        .first_job = workload->jobs.count,
        .first_id = intern_count(&workload->ids),
        .earliest = NEVER,
        .latest = INT64_MIN,
    };
    for (size_t field = 0; field < FIELD_COUNT; field++)
        builder->samplers[field] =
            sampler_of(&pattern->fields[field], &builder->rngs, FIELDS[field].name);
    for (size_t index = 0; index < pattern->resource_count; index++) {
        const struct distribution *amount = &pattern->resources[index];
        builder->drawn_resources[index].name = amount->type.name;
        builder->resource_samplers[index] =
            sampler_of(amount, &builder->rngs, phrase_of("resources.%s", amount->type.name).text);
    }
    if (stream->arrivals.kind != ARRIVE_AT_ONCE)
        builder->offset = sampler_draw(&builder->samplers[FIELD_SUBMIT]).number;
    arrival_clock_init(
        &builder->clock, &stream->arrivals, &builder->rngs,
        stream->has_count ? stream_builder_draw_once(builder, &stream->count, "count") : NEVER,
        stream->has_period ? stream_builder_draw_once(builder, &stream->period, "for") : NEVER,
        is_generated ? growth : 1);
}

void stream_builder_free(struct stream_builder *builder)
{
    arrival_clock_free(&builder->clock);
    rng_streams_free(&builder->rngs);
    free(builder->resource_samplers);
    free(builder->drawn_resources);
    array_free(&builder->id_lines);
    request_builder_free(&builder->request_builder);
}

static bool keep_id(struct stream_builder *builder, const struct job_spec *spec, struct job *job,
                    struct error *error)
{
    if (!(spec->given & field_bit(FIELD_ID)) || spec->numeric_id) {
        size_t ordinal = builder->workload->jobs.count - builder->first_job;
        job->id_kind = spec->numeric_id ? ID_NUMBER : ID_GENERATED;
        job->id = (uint32_t)job_spec_number(spec, FIELD_ID, (int64_t)ordinal);
        return true;
    }
    const char *id = spec->values[FIELD_ID].text;
    job->id_kind = ID_TEXT;
    job->id = intern_name(&builder->workload->ids, id);
    // An id that an earlier stream has too is told apart when it is written out.
    if (job->id < builder->first_id)
        return true;
    if (job->id - builder->first_id == builder->id_lines.count) {
        array_push(&builder->id_lines, spec->origin.line);
        return true;
    }
    if (spec->is_foreign)
        return true;
    size_t line = builder->id_lines.items[job->id - builder->first_id];
    return fail_at(error, spec->origin,
                   "the id '%.80s' is already used%s; give each job its own, or leave ids out", id,
                   line != spec->origin.line ? phrase_of(" on line %zu", line).text : "");
}

static bool keep_owner(struct stream_builder *builder, const struct job_spec *spec, struct job *job,
                       struct error *error)
{
    struct workload *workload = builder->workload;
    bool names_user = spec->given & field_bit(FIELD_USER);
    const char *user = names_user ? spec->values[FIELD_USER].text : spec->stream;
    workload->names_users |= names_user;
    job->user = user ? intern_name(&workload->users, user) : builder->default_user;
    job->stream = builder->stream_index;
    if (!spec->stream)
        return true;
    job->stream = (uint16_t)intern_name(&workload->streams, spec->stream);
    return job->stream < WORKLOAD_MAX_STREAMS ||
           fail_at(error, spec->origin, "more than 10,000 streams; name fewer");
}

bool stream_builder_too_many(struct origin origin, struct error *error)
{
    return fail_at(error, origin, "a run may have at most %s; simulate a shorter time",
                   human_count(WORKLOAD_MAX_JOBS, "job").text);
}

static bool too_late(struct origin origin, struct error *error)
{
    return fail_at(error, origin, "jobs would arrive after 1,000 years; have them arrive faster");
}

static bool bursts_spent(const struct stream_builder *builder, struct error *error)
{
    return fail_at(error, builder->stream->arrivals.origin,
                   "there are more jobs than the burst's `size`; add `every`, such as 6h, for "
                   "more bursts");
}

// Where the next job is made. Copying one that has just been written would stall the processor.
static struct job *next_job(struct workload *workload)
{
    array_reserve(&workload->jobs, workload->jobs.count + 1);
    return &workload->jobs.items[workload->jobs.count];
}

static inline bool keep_job(struct stream_builder *builder, const struct job_spec *spec,
                            struct job *job, struct error *error)
{
    if (builder->workload->jobs.count == WORKLOAD_MAX_JOBS)
        return stream_builder_too_many(spec->origin, error);
    if (!keep_id(builder, spec, job, error))
        return false;
    builder->workload->jobs.count++;
    return true;
}

static bool keep_array(struct stream_builder *builder, struct job_spec *spec, struct job job,
                       const struct built_request *built, struct error *error)
{
    struct arena *arena = &builder->request_builder.scratch;
    const char *id = spec->given & field_bit(FIELD_ID) && !spec->numeric_id
                         ? spec->values[FIELD_ID].text
                         : arena_format(arena, "%s-%zu", builder->stream->name,
                                        builder->workload->jobs.count - builder->first_job);
    spec->numeric_id = false;
    for (size_t index = 0; index < built->index_count; index++) {
        job_spec_set_text(spec, FIELD_ID,
                          arena_format(arena, "%s_%lld", id, (long long)built->indices[index]));
        struct job *copy = next_job(builder->workload);
        *copy = job;
        if (!keep_job(builder, spec, copy, error))
            return false;
    }
    return true;
}

// Returns the number of the job's request, or NO_INDEX after an error. `made` gets the rest.
static uint32_t keep_request(struct stream_builder *builder, const struct job_spec *spec,
                             field_set own, struct built_request *built, struct error *error)
{
    struct recent_request *recent = builder->request_builder.submit_context.tells_users_apart
                                        ? NULL
                                        : recent_request_like(&builder->recent, spec);
    if (recent && recent->number != NO_INDEX) {
        built->limit = job_spec_limit(spec);
        built->indices = NULL;
        return recent->number;
    }
    if (!request_builder_build(&builder->request_builder, spec, own, built, error))
        return NO_INDEX;
    uint32_t number =
        intern_add(&builder->workload->requests, &built->request, sizeof built->request);
    if (recent)
        recent->number = number;
    return number;
}

bool stream_builder_add(struct stream_builder *builder, struct job_spec *spec, struct error *error)
{
    if (builder->parsed_trace)
        parsed_trace_add(builder->parsed_trace, spec);
    request_builder_next_job(&builder->request_builder);
    field_set own;
    if (!stream_builder_fill(builder, spec, &own, error))
        return false;
    builder->specs++;
    builder->earliest = min_i64(builder->earliest, spec->values[FIELD_SUBMIT].number);

    uint32_t recorded = own & ~builder->stream->pattern.overriding;
    enum period_standing standing = period_standing(builder, spec, recorded);
    if (standing == STANDING_OUTSIDE) {
        builder->outside++;
        return true;
    }
    if (standing == STANDING_RUNNING)
        job_spec_set_number(spec, FIELD_ALREADY_RUNNING, true);

    struct built_request built;
    uint32_t request = keep_request(builder, spec, own, &built, error);
    if (request == NO_INDEX)
        return false;
    int64_t recorded_wait = job_spec_number(spec, FIELD_RECORDED_WAIT, NEVER);
    struct job *job = next_job(builder->workload);
    *job = (struct job){
        .submit = spec->values[FIELD_SUBMIT].number,
        .runtime = spec->values[FIELD_RUNTIME].number,
        .limit = built.limit,
        .cancel = job_spec_number(spec, FIELD_CANCEL, NEVER),
        .recorded_wait = recorded_wait,
        .request = request,
        .own_cancel = recorded & field_bit(FIELD_CANCEL),
        .already_running = job_spec_number(spec, FIELD_ALREADY_RUNNING, 0) > 0,
    };
    if (standing != STANDING_WITHIN)
        period_carry_over(builder, job);
    builder->has_recorded_waits |= recorded_wait != NEVER;
    builder->latest = max_i64(builder->latest, job->submit);
    builder->has_cancels |= job->cancel != NEVER;
    if (job->submit > DURATION_MAX)
        return job->submit == NEVER ? bursts_spent(builder, error) : too_late(spec->origin, error);
    return keep_owner(builder, spec, job, error) &&
           (built.indices ? keep_array(builder, spec, *job, &built, error)
                          : keep_job(builder, spec, job, error));
}

bool stream_builder_generate(struct stream_builder *builder, struct error *error)
{
    const struct stream *stream = builder->stream;
    struct workload *workload = builder->workload;
    int64_t count = builder->clock.jobs_left;
    double expected = (double)count;
    if (!stream_builder_supplies(builder, FIELD_RUNTIME))
        return fail_at(error, stream->origin, "stream '%s' needs a `runtime`, such as 10m",
                       stream->name);
    if (stream->has_period || !stream->has_count)
        expected = fmin(expected, arrivals_expected(&stream->arrivals, builder->clock.period));
    if (expected + (double)workload->jobs.count > WORKLOAD_MAX_JOBS)
        return stream_builder_too_many(stream->has_count ? stream->count.origin : stream->origin,
                                       error);
    stream_builder_expect(builder, (size_t)expected);

    struct job_spec spec = {.origin = stream->origin};
    for (int64_t submit; (submit = stream_builder_next_arrival(builder)) != NEVER; count--) {
        spec.given = 0;
        job_spec_set_number(&spec, FIELD_SUBMIT, submit);
        if (!stream_builder_add(builder, &spec, error))
            return false;
    }
    // Only a period may end a stream before its count.
    return !stream->has_count || count == 0 || stream->arrivals.repeats ||
           bursts_spent(builder, error);
}
