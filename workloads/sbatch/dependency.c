#include "workloads/sbatch/dependency.h"

#include "base/util/bytes.h"
#include "base/util/names.h"
#include "base/util/strings.h"
#include "workloads/sbatch/slurm_syntax.h"

static const char SINGLETON[] = "singleton";

static const struct {
    const char *name;
    const char *normal_name;
} TYPES[] = {
    {"after", "after"},           {"afterany", "afterany"},   {"afterok", "afterok"},
    {"afternotok", "afternotok"}, {"aftercorr", "aftercorr"}, {"afterburstbuffer", "afterany"},
};

// NULL if there is no such type.
static const char *normal_type(const char *name)
{
    uint32_t type = names_find_any_case(NAMES(TYPES), name);
    if (type == NO_INDEX)
        return NULL;
    return TYPES[type].normal_name;
}

// The text is cut short in place.
static char *without_spaces(char *text)
{
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == ' ')
        length--;
    text[length] = '\0';
    return text;
}

// `ids` are joined by ':', and are cut up in place.
static bool append_ids(byte_array *normal, const char *type, char *ids, struct error *error)
{
    bytes_put(normal, type);
    while (ids) {
        const char *id = without_spaces(strsep(&ids, ":"));
        if (!*id)
            return fail(error, "an id is missing; write it as in afterok:a:b");

        int64_t minutes;
        const char *plus = strrchr(id, '+');
        if (plus && strcmp(type, "after") == 0 && !slurm_count(plus + 1, &minutes))
            return fail(error, "'%.80s' needs whole minutes after its +, as in after:a+10", id);
        bytes_put(normal, ":");
        bytes_put(normal, id);
    }
    return true;
}

// The condition is cut up in place.
static bool append_condition(byte_array *normal, char *condition, const char *plain_type,
                             struct error *error)
{
    if (strcasecmp(condition, SINGLETON) == 0) {
        bytes_put(normal, SINGLETON);
        return true;
    }
    if (!strchr(condition, ':'))
        return append_ids(normal, plain_type, condition, error);

    const char *name = strsep(&condition, ":");
    const char *type = normal_type(name);
    if (!type)
        return fail(error, "'%.80s' is none of after, afterany, afterok, afternotok and aftercorr",
                    name);
    return append_ids(normal, type, condition, error);
}

static bool append_conditions(byte_array *normal, char *rest, const char *plain_type,
                              struct error *error)
{
    if (strchr(rest, ',') && strchr(rest, '?'))
        return fail(error, "join the conditions either all by ',' (and) or all by '?' (or)");

    const char *joint = strchr(rest, '?') ? "?" : ",";
    while (rest) {
        char *condition = without_spaces(strsep(&rest, joint));
        if (!append_condition(normal, condition, plain_type, error))
            return false;
        if (rest)
            bytes_put(normal, joint);
    }
    return true;
}

const char *dependency_normalise(const char *text, const char *plain_type, struct arena *arena,
                                 struct error *error)
{
    byte_array normal = {0};
    const char *kept = NULL;
    if (append_conditions(&normal, arena_text(arena, text), plain_type, error))
        kept = arena_text(arena, normal.items);
    array_free(&normal);
    return kept;
}

bool dependency_is_singleton(const char *dependency)
{
    const char *condition = dependency;
    while (condition) {
        size_t length = strcspn(condition, ",?");
        if (substring_is(condition, length, SINGLETON))
            return true;
        condition = condition[length] ? condition + length + 1 : NULL;
    }
    return false;
}
