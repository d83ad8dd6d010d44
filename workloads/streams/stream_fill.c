#include "workloads/streams/stream_fill.h"

#include "workloads/requests/foreign_names.h"
#include "workloads/requests/split.h"

int64_t stream_draw_once(struct stream_builder *builder, const struct distribution *distribution,
                         const char *key)
{
    struct sampler sampler = sampler_init(distribution, &builder->rngs, key);
    return sampler_draw(&sampler).number;
}

int64_t stream_next_arrival(struct stream_builder *builder)
{
    int64_t time = arrival_clock_next(&builder->clock);
    if (time == NEVER)
        return NEVER;

    // Without an arrival process, each job draws a `submit` of its own.
    if (builder->stream->arrivals.kind == ARRIVE_AT_ONCE)
        return sampler_draw(&builder->samplers[FIELD_SUBMIT]).number;
    return builder->arrivals_start + time;
}

static union value draw_value(struct stream_builder *builder, enum field field)
{
    const struct stream_fields *fields = &builder->stream->fields;
    if (field == FIELD_RESOURCES) {
        for (size_t index = 0; index < fields->resource_count; index++)
            builder->drawn_resources[index].amount =
                sampler_draw(&builder->resource_samplers[index]).number;
        return (union value){.resources = builder->drawn_resources};
    }

    // A job spec holds a factor as a negative limit.
    union value value = sampler_draw(&builder->samplers[field]);
    if (field == FIELD_LIMIT && fields->limit_is_factor)
        value.number = -value.number;
    return value;
}

static void draw_fields(struct stream_builder *builder, struct job_spec *spec, field_set fields)
{
    for (field_set rest = fields; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        job_spec_set(spec, field, draw_value(builder, field));
        builder->filled[field]++;
    }
}

static void draw_submit(struct stream_builder *builder, struct job_spec *spec)
{
    job_spec_set_number(spec, FIELD_SUBMIT, stream_next_arrival(builder));
    builder->filled[FIELD_SUBMIT]++;
}

// The job is cancelled as long after its new arrival as it was after its old one.
static void override_submit(struct stream_builder *builder, struct job_spec *spec)
{
    int64_t old_submit = job_spec_number(spec, FIELD_SUBMIT, 0);
    draw_submit(builder, spec);

    int64_t submit = spec->values[FIELD_SUBMIT].number;
    int64_t cancel = job_spec_number(spec, FIELD_CANCEL, NEVER);
    if (cancel != NEVER && submit != NEVER)
        job_spec_set_number(spec, FIELD_CANCEL, cancel - old_submit + submit);
}

// For a row that gives totals and its number of nodes, the stream's amounts are for each node.
// Draws those among `from_stream`, as totals, and returns which they were.
static field_set draw_totals(struct stream_builder *builder, struct job_spec *spec,
                             field_set from_stream)
{
    if (!job_spec_has(spec, FIELD_NODES) || job_spec_has(spec, FIELD_TASKS))
        return 0;

    field_set amounts = field_bit(FIELD_CPUS) | field_bit(FIELD_MEMORY) | field_bit(FIELD_GPUS);
    field_set drawn = amounts & from_stream;
    draw_fields(builder, spec, drawn);

    for (field_set rest = drawn; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        wide_int total = (wide_int)spec->values[field].number * spec->values[FIELD_NODES].number;
        int64_t max_total = field == FIELD_MEMORY ? MEMORY_MAX : AMOUNT_MAX;
        if (total > max_total)
            total = max_total;
        spec->values[field].number = (int64_t)total;
    }
    return drawn;
}

// For a trace that shows no GPUs. Whatever the other jobs had, one on nodes without GPUs had none.
static void rule_out_gpus(struct stream_builder *builder, struct job_spec *spec)
{
    struct request_builder *request_builder = &builder->request_builder;
    if (job_spec_reaches_gpus(request_builder, spec))
        builder->reaches_gpus = true;
    else if (request_builder->submit_context.cluster->pools.count > 0)
        job_spec_set_number(spec, FIELD_GPUS, 0);
}

// Splits a foreign row's totals into tasks. Returns the fields that it drew from the stream for
// that.
static field_set split_totals(struct stream_builder *builder, struct job_spec *spec)
{
    const struct stream_fields *fields = &builder->stream->fields;
    field_set from_stream = fields->overriding | (fields->given & ~spec->given);
    field_set task_layout =
        field_bit(FIELD_TASKS) | field_bit(FIELD_NODES) | field_bit(FIELD_MAX_PER_NODE);
    bool stream_lays_out_tasks = from_stream & task_layout;

    field_set drawn = 0;
    if (!stream_lays_out_tasks)
        drawn = draw_totals(builder, spec, from_stream);
    if (builder->notes.shows_no_gpus && !stream_fields_override(fields, FIELD_GPUS))
        rule_out_gpus(builder, spec);

    foreign_separate_licences(&builder->request_builder, spec);
    bool needs_tasks = stream_lays_out_tasks || stream_fields_replace_size(fields);
    job_spec_split_totals(&builder->request_builder, spec, needs_tasks);
    return drawn;
}

// Those of the fields that say how much a job asks for, in any way.
static field_set sizes_among(field_set fields)
{
    field_set others =
        field_bit(FIELD_RESOURCES) | field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES);
    return field_set_with_flags(fields, FIELD_IS_SIZE) | (fields & others);
}

static void override_all_but_sizes(struct stream_builder *builder, struct job_spec *spec)
{
    const struct stream_fields *fields = &builder->stream->fields;
    if (stream_fields_override(fields, FIELD_SUBMIT))
        override_submit(builder, spec);
    if (stream_fields_override(fields, FIELD_ID))
        spec->numeric_id = false;

    field_set rest = fields->overriding & ~field_bit(FIELD_SUBMIT);
    draw_fields(builder, spec, rest & ~sizes_among(rest));
}

// `drawn` has the fields that the split of the job's totals has applied already.
static bool override_sizes(struct stream_builder *builder, struct job_spec *spec, field_set drawn,
                           struct error *error)
{
    field_set overriding = builder->stream->fields.overriding;
    spec->given &= ~fields_replaced_by(overriding);

    field_set left = overriding & ~drawn;
    field_set without_effect = left & fields_replaced_by(spec->given);
    if (without_effect)
        return fail_at(error, spec->origin,
                       "`override` cannot change `%s` within this job's `sbatch` or `bundles`; "
                       "override that field as a whole",
                       FIELDS[field_set_first(without_effect)].name);

    draw_fields(builder, spec, sizes_among(left));
    return true;
}

bool stream_fill_spec(struct stream_builder *builder, struct job_spec *spec, field_set *own,
                      struct error *error)
{
    const struct stream_fields *fields = &builder->stream->fields;

    // The split must see the overrides that decide which nodes the job may use. But overrides of
    // the size are for each task, so they follow it.
    if (fields->overriding)
        override_all_but_sizes(builder, spec);
    field_set drawn = 0;
    if (spec->is_foreign)
        drawn = split_totals(builder, spec);
    if (fields->overriding && !override_sizes(builder, spec, drawn, error))
        return false;
    *own = spec->given;

    if (!job_spec_has(spec, FIELD_SUBMIT))
        draw_submit(builder, spec);
    draw_fields(builder, spec, fields->given & ~spec->given & ~drawn);
    if (builder->is_timeless)
        job_spec_set_number(spec, FIELD_RUNTIME, 0);

    if (!job_spec_has(spec, FIELD_RUNTIME))
        return fail_at(error, spec->origin,
                       "this job has no runtime; give it one, or put `runtime` in its stream");
    return true;
}
