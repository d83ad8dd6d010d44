// Completes a draft from its stream: what the stream overrides, and what the draft lacks.
#include "workloads/streams/stream_builder.h"

int64_t builder_next_arrival(struct builder *builder)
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
    int64_t submit = builder_next_arrival(builder);
    int64_t cancel = draft_number(draft, FIELD_CANCEL, NEVER);
    if (cancel != NEVER && submit != NEVER)
        draft_set_number(draft, FIELD_CANCEL,
                         cancel - draft_number(draft, FIELD_SUBMIT, 0) + submit);
    draft_set_number(draft, FIELD_SUBMIT, submit);
    builder->filled[FIELD_SUBMIT]++;
}

// For a row that gives totals and its nodes, the stream's amounts are those of each node. Returns
// the fields that were set.
static uint32_t fill_in_totals(struct builder *builder, struct draft *draft, uint32_t from_stream)
{
    const enum field amounts[] = {FIELD_CPUS, FIELD_MEMORY, FIELD_GPUS};
    if (!(draft->given & field_bit(FIELD_NODES)) || draft->given & field_bit(FIELD_TASKS))
        return 0;
    uint32_t set = 0;
    for (size_t index = 0; index < LENGTH(amounts); index++) {
        enum field field = amounts[index];
        if (!(from_stream & field_bit(field)))
            continue;
        fill_in(builder, draft, field_bit(field));
        wide_int total = (wide_int)draft->values[field].number * draft->values[FIELD_NODES].number;
        int64_t bound = field == FIELD_MEMORY ? MEMORY_MAX : AMOUNT_MAX;
        draft->values[field].number = total > bound ? bound : (int64_t)total;
        set |= field_bit(field);
    }
    return set;
}

// Returns the fields that it took from the stream.
static uint32_t split_totals(struct builder *builder, struct draft *draft)
{
    const struct pattern *pattern = &builder->stream->pattern;
    uint32_t from_stream = pattern->overriding | (pattern->given & ~draft->given);
    bool shapes_tasks = from_stream & (field_bit(FIELD_TASKS) | field_bit(FIELD_NODES) |
                                       field_bit(FIELD_MAX_PER_NODE));
    uint32_t taken = shapes_tasks ? 0 : fill_in_totals(builder, draft, from_stream);

    // Whatever the others had, a job on nodes without GPUs had none.
    if (builder->notes.shows_no_gpus && !(pattern->overriding & field_bit(FIELD_GPUS))) {
        bool reaches_gpus = draft_reaches_gpus(&builder->maker, draft);
        builder->reaches_gpus |= reaches_gpus;
        if (!reaches_gpus && builder->maker.venue.cluster->pools.count > 0)
            draft_set_number(draft, FIELD_GPUS, 0);
    }
    bool is_replaced = pattern->overriding & (field_bit(FIELD_SBATCH) | field_bit(FIELD_BUNDLES));
    draft_split(&builder->maker, draft, shapes_tasks || is_replaced);
    return taken;
}

// Totals are split for the nodes that the job may use after the overrides.
static bool split_and_override(struct builder *builder, struct draft *draft, uint32_t *taken,
                               struct error *error)
{
    uint32_t overriding = builder->stream->pattern.overriding;
    uint32_t sizes = SIZE_FIELDS | field_bit(FIELD_RESOURCES) | field_bit(FIELD_SBATCH) |
                     field_bit(FIELD_BUNDLES);
    if (overriding & field_bit(FIELD_SUBMIT))
        replace_submit(builder, draft);
    if (overriding & field_bit(FIELD_ID))
        draft->numeric_id = false;
    fill_in(builder, draft, overriding & ~sizes & ~field_bit(FIELD_SUBMIT));
    if (draft->is_foreign)
        *taken = split_totals(builder, draft);
    if (!overriding)
        return true;

    uint32_t left = overriding & ~*taken;
    draft->given &= ~fields_clashing(overriding);
    uint32_t ignored = left & fields_clashing(draft->given);
    if (ignored)
        return fail_at(error, draft->origin,
                       "`override` cannot change `%s` within this job's `sbatch` or `bundles`; "
                       "override that field as a whole",
                       FIELDS[__builtin_ctz(ignored)].name);
    fill_in(builder, draft, left & sizes);
    return true;
}

bool builder_fill(struct builder *builder, struct draft *draft, uint32_t *own, struct error *error)
{
    const struct pattern *pattern = &builder->stream->pattern;
    uint32_t taken = 0;
    if ((draft->is_foreign || pattern->overriding) &&
        !split_and_override(builder, draft, &taken, error))
        return false;
    *own = draft->given;
    if (!(draft->given & field_bit(FIELD_SUBMIT))) {
        draft_set_number(draft, FIELD_SUBMIT, builder_next_arrival(builder));
        builder->filled[FIELD_SUBMIT]++;
    }
    fill_in(builder, draft, pattern->given & ~draft->given & ~taken);
    if (builder->is_timeless)
        draft_set_number(draft, FIELD_RUNTIME, 0);
    return draft->given & field_bit(FIELD_RUNTIME) ||
           fail_at(error, draft->origin,
                   "this job has no runtime; give it one, or put `runtime` in its stream");
}
