#include "workloads/streams/stream_builder.h"

#include <math.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "workloads/streams/period.h"

int64_t builder_draw_once(struct builder *builder, const struct distribution *distribution,
                          const char *key)
{
    struct sampler sampler = sampler_of(distribution, &builder->dice, key);
    return sampler_draw(&sampler).number;
}

void builder_init(struct builder *builder, struct workload *workload, const struct stream *stream,
                  struct dice dice, double growth)
{
    bool is_generated = !stream->trace && !stream->jobs;
    const struct pattern *pattern = &stream->pattern;
    *builder = (struct builder){
        .workload = workload,
        .stream = stream,
        .dice = dice,
        .haste = is_generated ? 1 : growth,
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
            sampler_of(&pattern->fields[field], &builder->dice, FIELDS[field].name);
    for (size_t index = 0; index < pattern->resource_count; index++) {
        const struct distribution *amount = &pattern->resources[index];
        builder->drawn_resources[index].name = amount->type.name;
        builder->resource_samplers[index] =
            sampler_of(amount, &builder->dice, phrase_of("resources.%s", amount->type.name).text);
    }
    if (stream->arrivals.kind != ARRIVE_AT_ONCE)
        builder->offset = sampler_draw(&builder->samplers[FIELD_SUBMIT]).number;
    arrival_clock_init(
        &builder->clock, &stream->arrivals, &builder->dice,
        stream->has_count ? builder_draw_once(builder, &stream->count, "count") : NEVER,
        stream->has_period ? builder_draw_once(builder, &stream->period, "for") : NEVER,
        is_generated ? growth : 1);
}

void builder_free(struct builder *builder)
{
    arrival_clock_free(&builder->clock);
    dice_free(&builder->dice);
    free(builder->resource_samplers);
    free(builder->drawn_resources);
    array_free(&builder->id_lines);
    maker_free(&builder->maker);
}

static bool keep_id(struct builder *builder, const struct draft *draft, struct job *job,
                    struct error *error)
{
    if (!(draft->given & field_bit(FIELD_ID)) || draft->numeric_id) {
        size_t ordinal = builder->workload->jobs.count - builder->first_job;
        job->id_kind = draft->numeric_id ? ID_NUMBER : ID_GENERATED;
        job->id = (uint32_t)draft_number(draft, FIELD_ID, (int64_t)ordinal);
        return true;
    }
    const char *id = draft->values[FIELD_ID].text;
    job->id_kind = ID_TEXT;
    job->id = intern_name(&builder->workload->ids, id);
    // An id that an earlier stream has too is told apart when it is written out.
    if (job->id < builder->first_id)
        return true;
    if (job->id - builder->first_id == builder->id_lines.count) {
        array_push(&builder->id_lines, draft->origin.line);
        return true;
    }
    if (draft->is_foreign)
        return true;
    size_t line = builder->id_lines.items[job->id - builder->first_id];
    return fail_at(error, draft->origin,
                   "the id '%.80s' is already used%s; give each job its own, or leave ids out", id,
                   line != draft->origin.line ? phrase_of(" on line %zu", line).text : "");
}

static bool keep_owner(struct builder *builder, const struct draft *draft, struct job *job,
                       struct error *error)
{
    struct workload *workload = builder->workload;
    bool names_user = draft->given & field_bit(FIELD_USER);
    const char *user = names_user ? draft->values[FIELD_USER].text : draft->stream;
    workload->names_users |= names_user;
    job->user = user ? intern_name(&workload->users, user) : builder->default_user;
    job->stream = builder->stream_index;
    if (!draft->stream)
        return true;
    job->stream = (uint16_t)intern_name(&workload->streams, draft->stream);
    return job->stream < WORKLOAD_MAX_STREAMS ||
           fail_at(error, draft->origin, "more than 10,000 streams; name fewer");
}

bool builder_too_many(struct origin origin, struct error *error)
{
    return fail_at(error, origin, "a run may have at most %s; simulate a shorter time",
                   human_count(WORKLOAD_MAX_JOBS, "job").text);
}

static bool too_late(struct origin origin, struct error *error)
{
    return fail_at(error, origin, "jobs would arrive after 1,000 years; have them arrive faster");
}

static bool bursts_spent(const struct builder *builder, struct error *error)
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

static inline bool keep_job(struct builder *builder, const struct draft *draft, struct job *job,
                            struct error *error)
{
    if (builder->workload->jobs.count == WORKLOAD_MAX_JOBS)
        return builder_too_many(draft->origin, error);
    if (!keep_id(builder, draft, job, error))
        return false;
    builder->workload->jobs.count++;
    return true;
}

static bool keep_array(struct builder *builder, struct draft *draft, struct job job,
                       const struct made *made, struct error *error)
{
    struct arena *arena = &builder->maker.scratch;
    const char *id = draft->given & field_bit(FIELD_ID) && !draft->numeric_id
                         ? draft->values[FIELD_ID].text
                         : arena_format(arena, "%s-%zu", builder->stream->name,
                                        builder->workload->jobs.count - builder->first_job);
    draft->numeric_id = false;
    for (size_t index = 0; index < made->index_count; index++) {
        draft_set_text(draft, FIELD_ID,
                       arena_format(arena, "%s_%lld", id, (long long)made->indices[index]));
        struct job *copy = next_job(builder->workload);
        *copy = job;
        if (!keep_job(builder, draft, copy, error))
            return false;
    }
    return true;
}

// Returns the number of the job's request, or NO_INDEX after an error. `made` gets the rest.
static uint32_t keep_request(struct builder *builder, const struct draft *draft, uint32_t own,
                             struct made *made, struct error *error)
{
    struct recent_request *recent = builder->maker.venue.tells_users_apart
                                        ? NULL
                                        : recent_request_like(&builder->recent, draft);
    if (recent && recent->number != NO_INDEX) {
        made->limit = draft_limit(draft);
        made->indices = NULL;
        return recent->number;
    }
    if (!maker_make(&builder->maker, draft, own, made, error))
        return NO_INDEX;
    uint32_t number =
        intern_add(&builder->workload->requests, &made->request, sizeof made->request);
    if (recent)
        recent->number = number;
    return number;
}

bool builder_add(struct builder *builder, struct draft *draft, struct error *error)
{
    if (builder->recording)
        recording_add(builder->recording, draft);
    maker_next_job(&builder->maker);
    uint32_t own;
    if (!builder_fill(builder, draft, &own, error))
        return false;
    builder->drafts++;
    builder->earliest = least(builder->earliest, draft->values[FIELD_SUBMIT].number);

    uint32_t recorded = own & ~builder->stream->pattern.overriding;
    enum period_standing standing = period_standing(builder, draft, recorded);
    if (standing == STANDING_OUTSIDE) {
        builder->outside++;
        return true;
    }
    if (standing == STANDING_RUNNING)
        draft_set_number(draft, FIELD_ALREADY_RUNNING, true);

    struct made made;
    uint32_t request = keep_request(builder, draft, own, &made, error);
    if (request == NO_INDEX)
        return false;
    int64_t recorded_wait = draft_number(draft, FIELD_RECORDED_WAIT, NEVER);
    struct job *job = next_job(builder->workload);
    *job = (struct job){
        .submit = draft->values[FIELD_SUBMIT].number,
        .runtime = draft->values[FIELD_RUNTIME].number,
        .limit = made.limit,
        .cancel = draft_number(draft, FIELD_CANCEL, NEVER),
        .recorded_wait = recorded_wait,
        .request = request,
        .own_cancel = recorded & field_bit(FIELD_CANCEL),
        .already_running = draft_number(draft, FIELD_ALREADY_RUNNING, 0) > 0,
    };
    if (standing != STANDING_WITHIN)
        period_carry_over(builder, job);
    builder->has_recorded_waits |= recorded_wait != NEVER;
    builder->latest = most(builder->latest, job->submit);
    builder->has_cancels |= job->cancel != NEVER;
    if (job->submit > DURATION_MAX)
        return job->submit == NEVER ? bursts_spent(builder, error) : too_late(draft->origin, error);
    return keep_owner(builder, draft, job, error) &&
           (made.indices ? keep_array(builder, draft, *job, &made, error)
                         : keep_job(builder, draft, job, error));
}

bool builder_generate(struct builder *builder, struct error *error)
{
    const struct stream *stream = builder->stream;
    struct workload *workload = builder->workload;
    int64_t count = builder->clock.jobs_left;
    double expected = (double)count;
    if (!builder_supplies(builder, FIELD_RUNTIME))
        return fail_at(error, stream->origin, "stream '%s' needs a `runtime`, such as 10m",
                       stream->name);
    if (stream->has_period || !stream->has_count)
        expected = fmin(expected, arrivals_expected(&stream->arrivals, builder->clock.period));
    if (expected + (double)workload->jobs.count > WORKLOAD_MAX_JOBS)
        return builder_too_many(stream->has_count ? stream->count.origin : stream->origin, error);
    builder_expect(builder, (size_t)expected);

    struct draft draft = {.origin = stream->origin};
    for (int64_t submit; (submit = builder_next_arrival(builder)) != NEVER; count--) {
        draft.given = 0;
        draft_set_number(&draft, FIELD_SUBMIT, submit);
        if (!builder_add(builder, &draft, error))
            return false;
    }
    // Only a period may end a stream before its count.
    return !stream->has_count || count == 0 || stream->arrivals.repeats ||
           bursts_spent(builder, error);
}
