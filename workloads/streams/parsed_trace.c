#include "workloads/streams/parsed_trace.h"

static const struct resource *copy_resources(struct parsed_trace *trace,
                                             const struct resource *resources)
{
    size_t count = resources_count(resources);
    struct resource *copy = arena_zeroed(&trace->lists, count + 1, sizeof *copy);
    for (size_t index = 0; index < count; index++) {
        copy[index].name = intern_text(&trace->texts, resources[index].name);
        copy[index].amount = resources[index].amount;
    }
    return copy;
}

static const struct label *copy_labels(struct parsed_trace *trace, const struct label *labels)
{
    if (!labels)
        return NULL;

    size_t count = labels_count(labels);
    struct label *copy = arena_zeroed(&trace->lists, count + 1, sizeof *copy);
    for (size_t index = 0; index < count; index++) {
        copy[index].name = intern_text(&trace->texts, labels[index].name);
        copy[index].value = intern_text(&trace->texts, labels[index].value);
    }
    return copy;
}

static union value copy_value(struct parsed_trace *trace, const struct job_spec *spec,
                              enum field field)
{
    union value value = spec->values[field];
    if (field == FIELD_ID && spec->numeric_id)
        return value;

    switch (FIELDS[field].kind) {
    case FIELD_KIND_NUMBER:
        break;
    case FIELD_KIND_TEXT:
        value.text = intern_text(&trace->texts, value.text);
        break;
    case FIELD_KIND_RESOURCES:
        value.resources = copy_resources(trace, value.resources);
        break;
    case FIELD_KIND_LABELS:
        value.labels = copy_labels(trace, value.labels);
        break;
    }
    return value;
}

void parsed_trace_add(struct parsed_trace *trace, const struct job_spec *spec)
{
    struct parsed_row row = {
        .given = spec->given,
        .line = (uint32_t)spec->origin.line, // a text is at most 4 GiB
        .numeric_id = spec->numeric_id,
        .never_started = spec->never_started,
        .is_foreign = spec->is_foreign,
        .is_daemon = spec->is_daemon,
    };
    if (spec->stream)
        row.stream = intern_text(&trace->texts, spec->stream);
    array_push(&trace->rows, row);

    for (field_set rest = spec->given; rest; rest = field_set_rest(rest)) {
        union value value = copy_value(trace, spec, field_set_first(rest));
        array_push(&trace->values, value);
    }
}

bool parsed_trace_next(const struct parsed_trace *trace, struct parsed_trace_cursor *cursor,
                       struct job_spec *spec)
{
    if (cursor->row == trace->rows.count)
        return false;

    const struct parsed_row *row = &trace->rows.items[cursor->row];
    cursor->row++;
    spec->given = row->given;
    spec->stream = row->stream;
    spec->origin.line = row->line;
    spec->numeric_id = row->numeric_id;
    spec->never_started = row->never_started;
    spec->is_foreign = row->is_foreign;
    spec->is_daemon = row->is_daemon;

    for (field_set rest = row->given; rest; rest = field_set_rest(rest)) {
        spec->values[field_set_first(rest)] = trace->values.items[cursor->value];
        cursor->value++;
    }
    return true;
}

void parsed_trace_free(struct parsed_trace *trace)
{
    array_free(&trace->rows);
    array_free(&trace->values);
    intern_free(&trace->texts);
    arena_free(&trace->lists);
}
