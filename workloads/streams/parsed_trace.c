#include "workloads/streams/parsed_trace.h"

// The first word of each draft.
struct heading {
    field_set given;
    uint32_t line : 28;
    uint32_t numeric_id : 1, has_stream : 1, is_foreign : 1, never_started : 1;
};

_Static_assert(sizeof(struct heading) == sizeof(union value), "a heading is one word");

static const struct resource *keep_resources(struct parsed_trace *parsed_trace,
                                             const struct resource *given)
{
    size_t count = 0;
    while (given && given[count].name)
        count++;
    struct resource *kept = arena_zeroed(&parsed_trace->lists, count + 1, sizeof *kept);
    while (count-- > 0)
        kept[count] = (struct resource){intern_text(&parsed_trace->texts, given[count].name),
                                        given[count].amount};
    return kept;
}

static const struct label *keep_labels(struct parsed_trace *parsed_trace, const struct label *given)
{
    if (!given)
        return NULL;
    size_t count = 0;
    while (given[count].name)
        count++;
    struct label *kept = arena_zeroed(&parsed_trace->lists, count + 1, sizeof *kept);
    while (count-- > 0)
        kept[count] = (struct label){intern_text(&parsed_trace->texts, given[count].name),
                                     intern_text(&parsed_trace->texts, given[count].value)};
    return kept;
}

static union value keep(struct parsed_trace *parsed_trace, const struct job_spec *spec,
                        enum field field)
{
    union value value = spec->values[field];
    if (field == FIELD_RESOURCES)
        value.resources = keep_resources(parsed_trace, value.resources);
    else if (field == FIELD_LABELS)
        value.labels = keep_labels(parsed_trace, value.labels);
    else if (FIELDS[field].is_text && !(field == FIELD_ID && spec->numeric_id))
        value.text = intern_text(&parsed_trace->texts, value.text);
    return value;
}

void parsed_trace_add(struct parsed_trace *parsed_trace, const struct job_spec *spec)
{
    struct heading heading = {
        .given = spec->given,
        .line = spec->origin.line & 0xfffffff,
        .numeric_id = spec->numeric_id,
        .has_stream = spec->stream != NULL,
        .is_foreign = spec->is_foreign,
        .never_started = spec->never_started,
    };
    union value word;
    memcpy(&word, &heading, sizeof word);
    array_push(&parsed_trace->words, word);
    if (spec->stream)
        array_push(&parsed_trace->words,
                   (union value){.text = intern_text(&parsed_trace->texts, spec->stream)});
    for (uint32_t left = spec->given; left; left &= left - 1)
        array_push(&parsed_trace->words, keep(parsed_trace, spec, (enum field)__builtin_ctz(left)));
    parsed_trace->count++;
}

void parsed_trace_next(const struct parsed_trace *parsed_trace, size_t *cursor,
                       struct job_spec *spec)
{
    const union value *word = parsed_trace->words.items + *cursor;
    struct heading heading;
    memcpy(&heading, word++, sizeof heading);
    spec->given = heading.given;
    spec->numeric_id = heading.numeric_id;
    spec->is_foreign = heading.is_foreign;
    spec->never_started = heading.never_started;
    spec->origin.line = heading.line;
    spec->stream = heading.has_stream ? word++->text : NULL;
    for (uint32_t left = spec->given; left; left &= left - 1)
        spec->values[__builtin_ctz(left)] = *word++;
    *cursor = (size_t)(word - parsed_trace->words.items);
}

void parsed_trace_free(struct parsed_trace *parsed_trace)
{
    array_free(&parsed_trace->words);
    intern_free(&parsed_trace->texts);
    arena_free(&parsed_trace->lists);
}
