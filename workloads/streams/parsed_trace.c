#include "workloads/streams/parsed_trace.h"

// The first word of each draft.
struct heading {
    uint32_t given;
    uint32_t line : 28;
    uint32_t numeric_id : 1, has_stream : 1, is_foreign : 1, never_started : 1;
};

_Static_assert(sizeof(struct heading) == sizeof(union value), "a heading is one word");

static const struct resource *keep_resources(struct recording *recording,
                                             const struct resource *given)
{
    size_t count = 0;
    while (given && given[count].name)
        count++;
    struct resource *kept = arena_zeroed(&recording->lists, count + 1, sizeof *kept);
    while (count-- > 0)
        kept[count] = (struct resource){intern_text(&recording->texts, given[count].name),
                                        given[count].amount};
    return kept;
}

static const struct label *keep_labels(struct recording *recording, const struct label *given)
{
    if (!given)
        return NULL;
    size_t count = 0;
    while (given[count].name)
        count++;
    struct label *kept = arena_zeroed(&recording->lists, count + 1, sizeof *kept);
    while (count-- > 0)
        kept[count] = (struct label){intern_text(&recording->texts, given[count].name),
                                     intern_text(&recording->texts, given[count].value)};
    return kept;
}

static union value keep(struct recording *recording, const struct draft *draft, enum field field)
{
    union value value = draft->values[field];
    if (field == FIELD_RESOURCES)
        value.resources = keep_resources(recording, value.resources);
    else if (field == FIELD_LABELS)
        value.labels = keep_labels(recording, value.labels);
    else if (FIELDS[field].is_text && !(field == FIELD_ID && draft->numeric_id))
        value.text = intern_text(&recording->texts, value.text);
    return value;
}

void recording_add(struct recording *recording, const struct draft *draft)
{
    struct heading heading = {
        .given = draft->given,
        .line = draft->origin.line & 0xfffffff,
        .numeric_id = draft->numeric_id,
        .has_stream = draft->stream != NULL,
        .is_foreign = draft->is_foreign,
        .never_started = draft->never_started,
    };
    union value word;
    memcpy(&word, &heading, sizeof word);
    array_push(&recording->words, word);
    if (draft->stream)
        array_push(&recording->words,
                   (union value){.text = intern_text(&recording->texts, draft->stream)});
    for (uint32_t left = draft->given; left; left &= left - 1)
        array_push(&recording->words, keep(recording, draft, (enum field)__builtin_ctz(left)));
    recording->count++;
}

void recording_next(const struct recording *recording, size_t *cursor, struct draft *draft)
{
    const union value *word = recording->words.items + *cursor;
    struct heading heading;
    memcpy(&heading, word++, sizeof heading);
    draft->given = heading.given;
    draft->numeric_id = heading.numeric_id;
    draft->is_foreign = heading.is_foreign;
    draft->never_started = heading.never_started;
    draft->origin.line = heading.line;
    draft->stream = heading.has_stream ? word++->text : NULL;
    for (uint32_t left = draft->given; left; left &= left - 1)
        draft->values[__builtin_ctz(left)] = *word++;
    *cursor = (size_t)(word - recording->words.items);
}

void recording_free(struct recording *recording)
{
    array_free(&recording->words);
    intern_free(&recording->texts);
    arena_free(&recording->lists);
}
