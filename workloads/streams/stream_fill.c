// Completes a draft from its stream: what the stream overrides, and what the draft lacks.
#include "workloads/streams/stream_builder.h"

int64_t stream_builder_next_arrival(struct stream_builder *builder)
{
    int64_t time = arrival_clock_next(&builder->clock);
    if (time == NEVER)
        return NEVER;
    return builder->stream->arrivals.kind == ARRIVE_AT_ONCE
               ? sampler_draw(&builder->samplers[FIELD_SUBMIT]).number
               : builder->offset + time;
}

static void fill_in(struct stream_builder *builder, struct job_spec *spec, field_set fields)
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
        job_spec_set(spec, field, value);
        builder->filled[field]++;
    }
}

// The job is cancelled as long after its new arrival as after its old one.
static void replace_submit(struct stream_builder *builder, struct job_spec *spec)
{
    int64_t submit = stream_builder_next_arrival(builder);
    int64_t cancel = job_spec_number(spec, FIELD_CANCEL, NEVER);
    if (cancel != NEVER && submit != NEVER)
        job_spec_set_number(spec, FIELD_CANCEL,
                            cancel - job_spec_number(spec, FIELD_SUBMIT, 0) + submit);
    job_spec_set_number(spec, FIELD_SUBMIT, submit);
    builder->filled[FIELD_SUBMIT]++;
}

// For a row that gives totals and its nodes, the stream's amounts are those of each node. Returns
// the fields that were set.
static uint32_t fill_in_totals(struct stream_builder *builder, struct job_spec *spec,
                               uint32_t from_stream)
{
    const enum field amounts[] = {FIELD_CPUS, FIELD_MEMORY, FIELD_GPUS};
    if (!(spec->given & field_bit(FIELD_NODES)) || spec->given & field_bit(FIELD_TASKS))
        return 0;
    uint32_t set = 0;
    for (size_t index = 0; index < LENGTH(amounts); index++) {
        enum field field = amounts[index];
        if (!(from_stream & field_bit(field)))
            continue;
        fill_in(builder, spec, field_bit(field));
        wide_int total = (wide_int)spec->values[field].number * spec->values[FIELD_NODES].number;
        int64_t bound = field == FIELD_MEMORY ? MEMORY_MAX : AMOUNT_MAX;
        spec->values[field].number = total > bound ? bound : (int64_t)total;
        set |= field_bit(field);
    }
    return set;
}

// Returns the fields that it took from the stream.
static uint32_t split_totals(struct stream_builder *builder, struct job_spec *spec)
{
    const struct pattern *pattern = &builder->stream->pattern;
    uint32_t from_stream = pattern->overriding | (pattern->given & ~spec->given);
    bool shapes_tasks = from_stream & (field_bit(FIELD_TASKS) | field_bit(FIELD_NODES) |
                                       field_bit(FIELD_MAX_PER_NODE));
    uint32_t taken = shapes_tasks ? 0 : fill_in_totals(builder, spec, from_stream);

    // Whatever the others had, a job on nodes without GPUs had none.
    if (builder->notes.shows_no_gpus && !(pattern->overriding & field_bit(FIELD_GPUS))) {
        bool reaches_gpus = job_spec_reaches_gpus(&builder->request_builder, spec);
        builder->reaches_gpus |= reaches_gpus;
        if (!reaches_gpus && builder->request_builder.submit_context.cluster->pools.count > 0)
            job_spec_set_number(spec, FIELD_GPUS, 0);
    }
    bool is_replaced = pattern->overriding & (field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES));
    job_spec_split(&builder->request_builder, spec, shapes_tasks || is_replaced);
    return taken;
}

// Totals are split for the nodes that the job may use after the overrides.
static bool split_and_override(struct stream_builder *builder, struct job_spec *spec,
                               uint32_t *taken, struct error *error)
{
    field_set overriding = builder->stream->pattern.overriding;
    uint32_t sizes = SIZE_FIELDS | field_bit(FIELD_RESOURCES) | field_bit(FIELD_SBATCH) |
                     field_bit(FIELD_BUNDLES);
    if (overriding & field_bit(FIELD_SUBMIT))
        replace_submit(builder, spec);
    if (overriding & field_bit(FIELD_ID))
        spec->numeric_id = false;
    fill_in(builder, spec, overriding & ~sizes & ~field_bit(FIELD_SUBMIT));
    if (spec->is_foreign)
        *taken = split_totals(builder, spec);
    if (!overriding)
        return true;

    uint32_t left = overriding & ~*taken;
    spec->given &= ~fields_clashing(overriding);
    uint32_t ignored = left & fields_clashing(spec->given);
    if (ignored)
        return fail_at(error, spec->origin,
                       "`override` cannot change `%s` within this job's `sbatch` or `bundles`; "
                       "override that field as a whole",
                       FIELDS[__builtin_ctz(ignored)].name);
    fill_in(builder, spec, left & sizes);
    return true;
}

bool stream_builder_fill(struct stream_builder *builder, struct job_spec *spec, field_set *own,
                         struct error *error)
{
    const struct pattern *pattern = &builder->stream->pattern;
    uint32_t taken = 0;
    if ((spec->is_foreign || pattern->overriding) &&
        !split_and_override(builder, spec, &taken, error))
        return false;
    *own = spec->given;
    if (!(spec->given & field_bit(FIELD_SUBMIT))) {
        job_spec_set_number(spec, FIELD_SUBMIT, stream_builder_next_arrival(builder));
        builder->filled[FIELD_SUBMIT]++;
    }
    fill_in(builder, spec, pattern->given & ~spec->given & ~taken);
    if (builder->is_timeless)
        job_spec_set_number(spec, FIELD_RUNTIME, 0);
    return spec->given & field_bit(FIELD_RUNTIME) ||
           fail_at(error, spec->origin,
                   "this job has no runtime; give it one, or put `runtime` in its stream");
}
