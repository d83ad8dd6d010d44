#include "workloads/streams/stream_builder.h"

#include <math.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "workloads/model/job_ids.h"
#include "workloads/requests/foreign_names.h"
#include "workloads/streams/period.h"
#include "workloads/streams/stream_fill.h"

// Each field and each resource draws from an RNG stream of its own, which is chosen by its name.
static void init_samplers(struct stream_builder *builder)
{
    const struct stream_fields *fields = &builder->stream->fields;
    for (enum field field = 0; field < FIELD_COUNT; field++)
        builder->samplers[field] =
            sampler_init(&fields->distributions[field], &builder->rngs, FIELDS[field].name);

    builder->resource_samplers = memory_zeroed(fields->resource_count, sizeof(struct sampler));
    builder->drawn_resources = memory_zeroed(fields->resource_count + 1, sizeof(struct resource));
    for (size_t index = 0; index < fields->resource_count; index++) {
        const struct distribution *amount = &fields->resources[index];
        struct phrase key = phrase_of("resources.%s", amount->type.name);
        builder->resource_samplers[index] = sampler_init(amount, &builder->rngs, key.text);
        builder->drawn_resources[index].name = amount->type.name;
    }
}

static void init_arrivals(struct stream_builder *builder, double growth)
{
    const struct stream *stream = builder->stream;
    if (stream->arrivals.kind != ARRIVE_AT_ONCE)
        builder->arrivals_start = sampler_draw(&builder->samplers[FIELD_SUBMIT]).number;

    int64_t count = NEVER;
    if (stream->has_count)
        count = stream_draw_once(builder, &stream->count, "count");
    int64_t period = NEVER;
    if (stream->has_period)
        period = stream_draw_once(builder, &stream->period, "for");

    // Jobs that are given get their load later, from copies.
    double load = stream_is_generated(stream) ? stream_load(stream, growth) : 1;
    arrival_clock_init(&builder->clock, &stream->arrivals, &builder->rngs, count, period, load);
}

void stream_builder_init(struct stream_builder *builder, struct workload *workload,
                         const struct stream *stream, struct rng_streams rngs, double growth)
{
    *builder = (struct stream_builder){
        .workload = workload,
        .stream = stream,
        .rngs = rngs,
        .stream_index = (uint16_t)intern_add_text(&workload->streams, stream->name),
        .default_user = intern_add_text(&workload->users, stream->name),
        .first_job = workload->jobs.count,
        .first_id = intern_count(&workload->ids),
        .earliest = NEVER,
        .latest = INT64_MIN,
    };
    recent_requests_init(&builder->recent);
    init_samplers(builder);
    init_arrivals(builder, growth);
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

bool fail_too_many_jobs(struct origin origin, struct error *error)
{
    return fail_at(error, origin, "a run may have at most %s; simulate a shorter time",
                   human_count(WORKLOAD_MAX_JOBS, "job").text);
}

static bool fail_out_of_arrivals(const struct stream_builder *builder, struct error *error)
{
    return fail_at(error, builder->stream->arrivals.origin,
                   "there are more jobs than the burst's `size`; add `every`, such as 6h, for "
                   "more bursts");
}

// Within one stream, only a foreign trace may repeat an id.
static bool check_id_is_new(struct stream_builder *builder, const struct job_spec *spec,
                            uint32_t id, struct error *error)
{
    // An id that an earlier stream has too gets a suffix when it is written out.
    if (id < builder->first_id)
        return true;

    size_t place = id - builder->first_id;
    if (place == builder->id_lines.count) {
        array_push(&builder->id_lines, spec->origin.line);
        return true;
    }
    if (spec->is_foreign)
        return true;

    size_t first_line = builder->id_lines.items[place];
    struct phrase where = {0};
    if (first_line != spec->origin.line)
        where = phrase_of(" on line %zu", first_line);
    return fail_at(error, spec->origin,
                   "the id '%.80s' is already used%s; give each job its own, or leave ids out",
                   spec->values[FIELD_ID].text, where.text);
}

static bool set_id(struct stream_builder *builder, const struct job_spec *spec, struct job *job,
                   struct error *error)
{
    if (!job_spec_has(spec, FIELD_ID)) {
        job->id_kind = ID_GENERATED;
        job->id = (uint32_t)stream_builder_job_count(builder);
        return true;
    }
    if (spec->numeric_id) {
        job->id_kind = ID_NUMBER;
        job->id = (uint32_t)spec->values[FIELD_ID].number;
        return true;
    }

    job->id_kind = ID_TEXT;
    job->id = intern_add_text(&builder->workload->ids, spec->values[FIELD_ID].text);
    return check_id_is_new(builder, spec, job->id, error);
}

// A job that names no user has its stream as its user.
static bool set_user_and_stream(struct stream_builder *builder, const struct job_spec *spec,
                                struct job *job, struct error *error)
{
    struct workload *workload = builder->workload;
    if (job_spec_has(spec, FIELD_USER)) {
        job->user = intern_add_text(&workload->users, spec->values[FIELD_USER].text);
        workload->names_users = true;
    } else if (spec->stream) {
        job->user = intern_add_text(&workload->users, spec->stream);
    } else {
        job->user = builder->default_user;
    }

    job->stream = builder->stream_index;
    if (!spec->stream)
        return true;
    job->stream = (uint16_t)intern_add_text(&workload->streams, spec->stream);
    if (job->stream >= WORKLOAD_MAX_STREAMS)
        return fail_at(error, spec->origin, "more than 10,000 streams; name fewer");
    return true;
}

static void note_recorded_place(struct workload *workload, const struct job *job, const char *nodes)
{
    struct recorded_place place = {
        .job = job_hash(workload, job),
        .nodes = intern_text(&workload->parts, nodes),
    };
    array_push(&workload->recorded_places, place);
}

// The place after the workload's last job. A job is made there, and counts once it is appended.
static struct job *next_job(struct workload *workload)
{
    array_reserve(&workload->jobs, workload->jobs.count + 1);
    return &workload->jobs.items[workload->jobs.count];
}

// Gives the workload's next_job its id, and appends it.
static inline bool append_job(struct stream_builder *builder, const struct job_spec *spec,
                              const struct built_request *built, struct job *job,
                              struct error *error)
{
    if (builder->workload->jobs.count == WORKLOAD_MAX_JOBS)
        return fail_too_many_jobs(spec->origin, error);
    if (!set_id(builder, spec, job, error))
        return false;
    builder->workload->jobs.count++;
    if (job_spec_has(spec, FIELD_RECORDED_NODES))
        note_recorded_place(builder->workload, job, spec->values[FIELD_RECORDED_NODES].text);
    if (built->name)
        job_names_add(builder->job_names, job, built->name);
    return true;
}

// Appends a copy of the job for each index of its array, with an id such as 14_3, as in Slurm.
static bool append_array(struct stream_builder *builder, struct job_spec *spec, struct job job,
                         const struct built_request *built, struct error *error)
{
    struct arena *arena = &builder->request_builder.scratch;
    const char *array_id;
    if (job_spec_has(spec, FIELD_ID) && !spec->numeric_id)
        array_id = spec->values[FIELD_ID].text;
    else
        array_id =
            arena_format(arena, "%s-%zu", builder->stream->name, stream_builder_job_count(builder));

    spec->numeric_id = false;
    for (size_t index = 0; index < built->index_count; index++) {
        const char *id = arena_format(arena, "%s_%lld", array_id, (long long)built->indices[index]);
        job_spec_set_text(spec, FIELD_ID, id);
        struct job *task = next_job(builder->workload);
        *task = job;
        task->continues_array = index > 0;
        if (!append_job(builder, spec, built, task, error))
            return false;
    }
    return true;
}

static void note_what_is_logged(struct stream_builder *builder, const struct job_spec *spec,
                                field_set own)
{
    // A workload.csv that was made from a log still has the waits that the log recorded.
    int64_t wait = job_spec_number(spec, FIELD_RECORDED_WAIT, NEVER);
    if (!builder->notes.is_log && wait == NEVER)
        return;

    struct submitter *submitter = &builder->request_builder.submitter;
    submitter->logged = own & ~builder->stream->fields.overriding;
    submitter->logged_start = NEVER;

    int64_t submit = spec->values[FIELD_SUBMIT].number;
    bool follows_calendar = builder->start != NEVER && stream_builder_is_date(builder, submit) &&
                            !stream_has_delay(builder->stream);
    if (!follows_calendar || wait == NEVER)
        return;

    int64_t start = submit + wait - builder->start;
    submitter->logged_start = max_i64(start, 0);

    struct run_observer observer = builder->run_observer;
    if (observer.note && job_spec_has(spec, FIELD_RECORDED_NODES)) {
        struct window run = {.from = submitter->logged_start,
                             .to = start + spec->values[FIELD_RUNTIME].number};
        observer.note(observer.context, spec->values[FIELD_RECORDED_NODES].text, run);
    }
}

// Returns the number of the job's request in the workload, or NO_INDEX with an error. `built` gets
// the job's limit and its array's indices.
static uint32_t find_request(struct stream_builder *builder, const struct job_spec *spec,
                             field_set own, struct built_request *built, struct error *error)
{
    struct recent_request *recent = NULL;
    if (!submit_context_minds_users(&builder->request_builder.submit_context))
        recent = recent_requests_find(&builder->recent, spec);
    if (recent && recent->number != NO_INDEX) {
        built->limit = job_spec_limit(spec);
        built->indices = NULL;
        built->name = NULL;
        return recent->number;
    }

    note_what_is_logged(builder, spec, own);
    if (!request_builder_build(&builder->request_builder, spec, own, built, error))
        return NO_INDEX;
    uint32_t number =
        intern_add(&builder->workload->requests, &built->request, sizeof built->request);
    if (recent)
        recent->number = number;
    return number;
}

// Notes what the job shows of the stream, and fails if it has no valid submit time.
static bool note_times(struct stream_builder *builder, const struct job_spec *spec,
                       const struct job *job, struct error *error)
{
    builder->latest = max_i64(builder->latest, job->submit);
    if (job_spec_number(spec, FIELD_RECORDED_WAIT, NEVER) != NEVER)
        builder->has_recorded_waits = true;
    if (job->cancel != NEVER)
        builder->has_cancels = true;

    if (job->submit == NEVER)
        return fail_out_of_arrivals(builder, error);
    if (job->submit > DURATION_MAX)
        return fail_at(error, spec->origin,
                       "jobs would arrive after 1,000 years; have them arrive faster");
    return true;
}

// For a complete spec that is in the period, or reaches into it. `recorded` has the fields of `own`
// that no override replaced.
static bool add_job(struct stream_builder *builder, struct job_spec *spec, field_set own,
                    field_set recorded, enum period_relation relation, struct error *error)
{
    if (relation == JOB_RAN_AT_START)
        job_spec_set_number(spec, FIELD_ALREADY_RUNNING, true);
    struct built_request built;
    uint32_t request = find_request(builder, spec, own, &built, error);
    if (request == NO_INDEX)
        return false;

    struct job *job = next_job(builder->workload);
    *job = (struct job){
        .submit = spec->values[FIELD_SUBMIT].number,
        .runtime = spec->values[FIELD_RUNTIME].number,
        .limit = built.limit,
        .cancel = job_spec_number(spec, FIELD_CANCEL, NEVER),
        .recorded_wait = job_spec_number(spec, FIELD_RECORDED_WAIT, NEVER),
        .request = request,
        .own_cancel = field_set_has(recorded, FIELD_CANCEL),
        .already_running = job_spec_number(spec, FIELD_ALREADY_RUNNING, 0) > 0,
    };
    if (relation != JOB_WITHIN_PERIOD)
        period_carry_over(builder, job);
    if (!note_times(builder, spec, job, error))
        return false;
    if (!set_user_and_stream(builder, spec, job, error))
        return false;

    if (built.indices)
        return append_array(builder, spec, *job, &built, error);
    return append_job(builder, spec, &built, job, error);
}

static bool has_lost_its_node(struct stream_builder *builder, const struct job_spec *spec)
{
    struct request_builder *requests = &builder->request_builder;
    if (requests->submit_context.cluster->nodes.count == 0 ||
        foreign_find_node(requests, spec->values[FIELD_RECORDED_NODES].text) != NO_INDEX)
        return false;

    warn(requests->warnings,
         "stream '%s': the pods of DaemonSets on nodes that the cluster lacks are left out; a "
         "pool's `reserved` can stand for them",
         builder->stream->name);
    return true;
}

bool stream_builder_add(struct stream_builder *builder, struct job_spec *spec, struct error *error)
{
    if (builder->parsed_trace)
        parsed_trace_add(builder->parsed_trace, spec);

    request_builder_next_job(&builder->request_builder);
    field_set own;
    if (!stream_fill_spec(builder, spec, &own, error))
        return false;
    builder->specs++;
    if (spec->is_daemon && has_lost_its_node(builder, spec))
        return true;
    builder->earliest = min_i64(builder->earliest, spec->values[FIELD_SUBMIT].number);

    field_set recorded = own & ~builder->stream->fields.overriding;
    enum period_relation relation = period_relation_of(builder, spec, recorded);
    if (relation == JOB_OUTSIDE_PERIOD) {
        builder->outside_period++;
        return true;
    }
    return add_job(builder, spec, own, recorded, relation, error);
}

// Allocates for the jobs that a generated stream is likely to have, unless they are too many.
static bool expect_generated_jobs(struct stream_builder *builder, struct error *error)
{
    const struct stream *stream = builder->stream;
    double expected = (double)builder->clock.jobs_left;
    if (stream->has_period || !stream->has_count)
        expected = fmin(expected, builder->clock.growth *
                                      arrivals_expected(&stream->arrivals, builder->clock.period));

    if (expected + (double)builder->workload->jobs.count > WORKLOAD_MAX_JOBS) {
        struct origin origin = stream->has_count ? stream->count.origin : stream->origin;
        return fail_too_many_jobs(origin, error);
    }
    stream_builder_expect(builder, (size_t)expected);
    return true;
}

bool stream_builder_generate(struct stream_builder *builder, struct error *error)
{
    const struct stream *stream = builder->stream;
    if (!stream_builder_supplies(builder, FIELD_RUNTIME))
        return fail_at(error, stream->origin, "stream '%s' needs a `runtime`, such as 10m",
                       stream->name);
    if (!expect_generated_jobs(builder, error))
        return false;

    int64_t jobs_left = builder->clock.jobs_left;
    struct job_spec spec = {.origin = stream->origin};
    for (;;) {
        int64_t submit = stream_next_arrival(builder);
        if (submit == NEVER)
            break;

        spec.given = 0;
        job_spec_set_number(&spec, FIELD_SUBMIT, submit);
        if (!stream_builder_add(builder, &spec, error))
            return false;
        jobs_left--;
    }

    // Only `for` may end a stream before its count, and that needs arrivals which repeat.
    if (stream->has_count && jobs_left != 0 && !stream->arrivals.repeats)
        return fail_out_of_arrivals(builder, error);
    return true;
}
