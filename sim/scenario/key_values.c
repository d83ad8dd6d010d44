#include "sim/scenario/key_values.h"

#include <string.h>

#include "base/util/bytes.h"
#include "workloads/model/value.h"

#define MAX_PRIORITY UINT32_MAX // as in Slurm

bool key_read_flag(const struct doc *map, const char *key, bool *flag, struct error *error)
{
    const struct doc *value = doc_get(map, key);
    if (!value)
        return true;
    if (!doc_expect(value, DOC_TEXT, key, "true", error))
        return false;

    *flag = strcasecmp(value->text, "true") == 0;
    if (!*flag && strcasecmp(value->text, "false") != 0)
        return fail_at(error, value->origin, "%s: '%.80s' is neither true nor false", key,
                       value->text);
    return true;
}

bool key_read_duration(const struct doc *map, const char *key, int64_t *duration,
                       struct error *error)
{
    struct value_type type = {key, .example = "10m", .quantity = QUANTITY_DURATION};
    return value_read_key(&type, map, duration, error);
}

bool key_read_number(const struct doc *map, const char *key, double *number, struct error *error)
{
    const struct doc *value = doc_get(map, key);
    return !value || number_read(value, key, false, number, error);
}

bool key_read_signed(const struct doc *map, const char *key, int64_t *number, struct error *error)
{
    struct value_type type = {key, .example = "100", .quantity = QUANTITY_COUNT, .is_signed = true};
    return value_read_key(&type, map, number, error);
}

bool key_read_priority(const struct doc *map, const char *key, int64_t *priority,
                       struct error *error)
{
    double number = (double)*priority;
    if (!key_read_number(map, key, &number, error))
        return false;

    *priority = (int64_t)number;
    if ((double)*priority != number || *priority > MAX_PRIORITY)
        return fail_at(error, doc_get(map, key)->origin,
                       "%s: it must be a whole number below 2^32, such as 100", key);
    return true;
}

bool key_read_name(const struct doc *map, const char *key, const char **name, struct error *error)
{
    const struct doc *value = doc_get(map, key);
    if (!value)
        return true;
    if (!doc_expect(value, DOC_TEXT, key, "a name", error))
        return false;

    *name = value->text;
    return true;
}

bool key_read_preempt_mode(const struct doc *map, const char *key, enum preempt_mode *mode,
                           struct error *error)
{
    static const struct {
        const char *name;
        enum preempt_mode mode;
    } MODES[] = {
        {"requeue", PREEMPT_MODE_REQUEUE},
        {"resume", PREEMPT_MODE_RESUME},
        {"cancel", PREEMPT_MODE_CANCEL},
        {"off", PREEMPT_MODE_OFF},
    };

    const struct doc *value = doc_get(map, key);
    if (!value)
        return true;

    uint32_t row = doc_choose(value, NAMES(MODES), "mode of preemption", error);
    if (row == NO_INDEX)
        return false;
    *mode = MODES[row].mode;
    return true;
}

static void append_names(byte_array *joined, const char *text)
{
    static const char SEPARATORS[] = ",| ";

    for (text += strspn(text, SEPARATORS); *text; text += strspn(text, SEPARATORS)) {
        if (joined->count > 0)
            array_push(joined, '|');

        size_t length = strcspn(text, SEPARATORS);
        bytes_append(joined, text, length);
        text += length;
    }
}

bool key_read_names(const struct doc *map, const char *key, struct arena *arena, const char **names,
                    struct error *error)
{
    const struct doc *value = doc_get(map, key);
    if (!value)
        return true;
    if (value->kind != DOC_TEXT && !doc_expect(value, DOC_LIST, key, "[first, second]", error))
        return false;
    for (size_t index = 0; index < value->count; index++)
        if (!doc_expect(value->items[index].value, DOC_TEXT, key, "a name", error))
            return false;

    byte_array joined = {0};
    if (value->kind == DOC_TEXT)
        append_names(&joined, value->text);
    for (size_t index = 0; index < value->count; index++)
        append_names(&joined, value->items[index].value->text);

    *names = joined.count > 0 ? arena_copy(arena, joined.items, joined.count) : NULL;
    array_free(&joined);
    return true;
}

const char *key_next_name(const char **cursor, struct arena *arena)
{
    const char *start = *cursor;
    if (!start || !*start)
        return NULL;

    size_t length = strcspn(start, "|");
    *cursor = start + length + strspn(start + length, "|");
    return arena_copy(arena, start, length);
}

const char *key_name_hint(struct names known, const char *name, struct arena *arena)
{
    enum { MAX_LISTED = 6 };

    const char *nearest = names_nearest(known, name);
    if (nearest)
        return arena_format(arena, "; did you mean '%.80s'?", nearest);
    if (known.count == 0)
        return "";

    const char *hint = arena_format(arena, "; the known ones are %.80s", names_at(known, 0));
    for (size_t index = 1; index < known.count && index < MAX_LISTED; index++)
        hint = arena_format(arena, "%s, %.80s", hint, names_at(known, index));
    return known.count > MAX_LISTED ? arena_format(arena, "%s and more", hint) : hint;
}
