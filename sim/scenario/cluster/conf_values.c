// Finds the pairs of a line of Slurm's configuration, and reads their values.
#include "sim/scenario/cluster/conf_parser.h"

#include <stdlib.h>

#include "workloads/sbatch/slurm_syntax.h"

const struct conf_pair *conf_find(struct conf_line line, const char *key)
{
    for (size_t left = line.count; left > 0; left--) {
        const struct conf_pair *pair = &line.pairs[left - 1];
        if (conf_key_is(pair, key))
            return pair;
    }
    return NULL;
}

struct conf_line conf_merge(struct conf_line defaults, struct conf_line line, struct arena *arena)
{
    struct conf_pair *pairs = arena_zeroed(arena, defaults.count + line.count, sizeof *pairs);
    size_t kept = 0;
    for (size_t index = 0; index < defaults.count; index++) {
        if (conf_find(line, defaults.pairs[index].key))
            continue;
        pairs[kept] = defaults.pairs[index];
        kept++;
    }

    for (size_t index = 0; index < line.count; index++)
        pairs[kept + index] = line.pairs[index];
    return (struct conf_line){.pairs = pairs, .count = kept + line.count};
}

const char *conf_text(struct conf_line line, const char *key, const char *otherwise)
{
    const struct conf_pair *pair = conf_find(line, key);
    return pair ? pair->value : otherwise;
}

struct conf_line conf_list(struct conf_line line, const char *key, struct arena *arena)
{
    const struct conf_pair *list = conf_find(line, key);
    if (!list)
        return (struct conf_line){0};

    char *rest = arena_text(arena, list->value);
    struct conf_pair *pairs = arena_zeroed(arena, strlen(rest) + 1, sizeof *pairs);
    size_t count = 0;
    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = strsep(&value, "=");
        name += strspn(name, " \t");
        if (!*name)
            continue;

        pairs[count] = (struct conf_pair){.key = name, .value = "1", .origin = list->origin};
        if (value)
            pairs[count].value = value;
        count++;
    }
    return (struct conf_line){.pairs = pairs, .count = count};
}

bool conf_is_yes(struct conf_line line, const char *key)
{
    const char *text = conf_text(line, key, "");
    return strcasecmp(text, "yes") == 0 || strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
}

bool conf_count(struct conf_line line, const char *key, int64_t *count, struct error *error)
{
    const struct conf_pair *pair = conf_find(line, key);
    if (!pair)
        return true;

    const char *value = pair->value;
    if (slurm_count(value, count))
        return true;

    // Weights go up to 32 bits, which is more than slurm_count takes.
    bool is_all_digits = value[0] != '\0' && value[strspn(value, "0123456789")] == '\0';
    if (is_all_digits) {
        *count = min_i64(strtoll(value, NULL, 10), UINT32_MAX);
        return true;
    }

    if (strcasecmp(value, "UNLIMITED") == 0 || strcasecmp(value, "INFINITE") == 0) {
        *count = 0;
        return true;
    }

    bool is_memory = strcasestr(key, "mem") != NULL;
    const char *unit = is_memory ? ", of MiB, such as 65536" : "";
    return fail_at(error, pair->origin, "%s=%.80s: Slurm takes a plain number here%s", pair->key,
                   value, unit);
}

bool conf_memory(struct conf_line line, const char *key, int64_t *bytes, struct error *error)
{
    int64_t mebibytes = *bytes / MIB;
    if (!conf_count(line, key, &mebibytes, error))
        return false;

    *bytes = min_i64(mebibytes * MIB, MEMORY_MAX);
    return true;
}

bool conf_limit(struct conf_line line, const char *key, int64_t *limit, struct error *error)
{
    const struct conf_pair *pair = conf_find(line, key);
    if (!pair || strcasecmp(pair->value, "NONE") == 0)
        return true;

    if (!slurm_limit(pair->value, limit))
        return fail_at(error, pair->origin, "%s=%.80s is no time; write minutes, or D-HH:MM:SS",
                       pair->key, pair->value);
    return true;
}

bool conf_read_targets(struct conf_line line, const struct conf_target *targets, size_t count,
                       struct error *error)
{
    for (size_t index = 0; index < count; index++) {
        const struct conf_target *target = &targets[index];
        if (!target->read(line, target->key, target->number, error))
            return false;
    }
    return true;
}
