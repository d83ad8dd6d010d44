#include "workloads/builder.h"

#include <math.h>

#include "base/format.h"
#include "base/memory.h"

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

static int64_t next_arrival(struct builder *builder)
{
    int64_t time = arrival_clock_next(&builder->clock);
    if (time == NEVER)
        return NEVER;
    return builder->stream->arrivals.kind == ARRIVE_AT_ONCE
               ? sampler_draw(&builder->samplers[FIELD_SUBMIT]).number
               : builder->offset + time;
}

static void fill_in(struct builder *builder, struct draft *draft, uint32_t fields)
{
    const struct pattern *pattern = &builder->stream->pattern;
    for (uint32_t lacking = fields; lacking; lacking &= lacking - 1) {
        enum field field = (enum field)__builtin_ctz(lacking);
        union value value = sampler_draw(&builder->samplers[field]);
        if (field == FIELD_LIMIT && pattern->limit_is_factor)
            value.number = -value.number;
        if (field == FIELD_RESOURCES) {
            for (size_t index = 0; index < pattern->resource_count; index++)
                builder->drawn_resources[index].amount =
                    sampler_draw(&builder->resource_samplers[index]).number;
            value.resources = builder->drawn_resources;
        }
        draft_set(draft, field, value);
        builder->filled[field]++;
    }
}

// The job is cancelled as long after its new arrival as after its old one.
static void replace_submit(struct builder *builder, struct draft *draft)
{
    int64_t submit = next_arrival(builder);
    int64_t cancel = draft_number(draft, FIELD_CANCEL, NEVER);
    if (cancel != NEVER && submit != NEVER)
        draft_set_number(draft, FIELD_CANCEL,
                         cancel - draft_number(draft, FIELD_SUBMIT, 0) + submit);
    draft_set_number(draft, FIELD_SUBMIT, submit);
    builder->filled[FIELD_SUBMIT]++;
}

// A trace's totals are split for the nodes that the job may use after the overrides. Sizes are
// overridden last, as a stream gives them for each task.
static bool split_and_override(struct builder *builder, struct draft *draft, struct error *error)
{
    uint32_t overriding = builder->stream->pattern.overriding;
    uint32_t sizes = SIZE_FIELDS | field_bit(FIELD_RESOURCES) | field_bit(FIELD_SBATCH) |
                     field_bit(FIELD_BUNDLES);
    if (overriding & field_bit(FIELD_SUBMIT))
        replace_submit(builder, draft);
    if (overriding & field_bit(FIELD_ID))
        draft->numeric_id = false;
    fill_in(builder, draft, overriding & ~sizes & ~field_bit(FIELD_SUBMIT));
    uint32_t from_stream = overriding | (builder->stream->pattern.given & ~draft->given);
    if (draft->is_foreign)
        draft_split(&builder->maker, draft, from_stream & SIZE_FIELDS);
    if (!overriding)
        return true;

    draft->given &= ~fields_clashing(overriding);
    uint32_t ignored = overriding & fields_clashing(draft->given);
    if (ignored)
        return fail_at(error, draft->origin,
                       "`override` cannot change `%s` within this job's `sbatch` or `bundles`; "
                       "override that field as a whole",
                       FIELDS[__builtin_ctz(ignored)].name);
    fill_in(builder, draft, overriding & sizes);
    return true;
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
    if (!split_and_override(builder, draft, error))
        return false;
    uint32_t own = draft->given;
    if (!(own & field_bit(FIELD_SUBMIT))) {
        draft_set_number(draft, FIELD_SUBMIT, next_arrival(builder));
        builder->filled[FIELD_SUBMIT]++;
    }
    fill_in(builder, draft, builder->stream->pattern.given & ~draft->given);
    builder->drafts++;
    if (builder->is_timeless)
        draft_set_number(draft, FIELD_RUNTIME, 0);
    if (!(draft->given & field_bit(FIELD_RUNTIME)))
        return fail_at(error, draft->origin,
                       "this job has no runtime; give it one, or put `runtime` in its stream");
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
        .own_cancel = own & ~builder->stream->pattern.overriding & field_bit(FIELD_CANCEL),
        .already_running = draft_number(draft, FIELD_ALREADY_RUNNING, 0) > 0,
    };
    builder->has_recorded_waits |= recorded_wait != NEVER;
    builder->earliest = least(builder->earliest, job->submit);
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
    for (int64_t submit; (submit = next_arrival(builder)) != NEVER; count--) {
        draft.given = 0;
        draft_set_number(&draft, FIELD_SUBMIT, submit);
        if (!builder_add(builder, &draft, error))
            return false;
    }
    // Only a period may end a stream before its count.
    return !stream->has_count || count == 0 || stream->arrivals.repeats ||
           bursts_spent(builder, error);
}
