#include "workloads/recording.h"

enum {
    NUMERIC_ID = 1 << FIELD_COUNT,
    HAS_STREAM = 2 << FIELD_COUNT,
    IS_FOREIGN = 4 << FIELD_COUNT,
    LINE_SHIFT = FIELD_COUNT + 3
};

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
    int64_t head = (int64_t)draft->origin.line << LINE_SHIFT | draft->given |
                   (draft->numeric_id ? NUMERIC_ID : 0) | (draft->stream ? HAS_STREAM : 0) |
                   (draft->is_foreign ? IS_FOREIGN : 0);
    array_push(&recording->words, (union value){head});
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
    int64_t head = word++->number;
    draft->given = (uint32_t)(head & (NUMERIC_ID - 1));
    draft->numeric_id = head & NUMERIC_ID;
    draft->is_foreign = head & IS_FOREIGN;
    draft->origin.line = (size_t)(head >> LINE_SHIFT);
    draft->stream = head & HAS_STREAM ? word++->text : NULL;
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
