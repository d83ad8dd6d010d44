// Puts the output of `scontrol show config` into the form of slurm.conf's settings.
#include "sim/scenario/cluster/slurm_reader.h"

typedef ARRAY(struct conf_pair) pair_array;

// What scontrol prints for a key that slurm.conf leaves out. A NULL key stands for any.
static const struct conf_pair UNSET[] = {
    {.key = NULL, .value = ""},
    {.key = NULL, .value = "(null)"},
    {.key = NULL, .value = "N/A"},
    {.key = "MaxJobCount", .value = "10000"},
    {.key = "DefMemPerNode", .value = "UNLIMITED"},
    {.key = "MaxMemPerNode", .value = "UNLIMITED"},
};

bool scontrol_is_unset(const struct conf_pair *pair)
{
    for (size_t index = 0; index < LENGTH(UNSET); index++) {
        const struct conf_pair *unset = &UNSET[index];
        if ((!unset->key || conf_key_is(pair, unset->key)) &&
            strcmp(pair->value, unset->value) == 0)
            return true;
    }
    return false;
}

struct conf_line scontrol_unpack_job_defaults(struct conf_line line, struct arena *arena)
{
    return conf_merge(line, conf_list(line, "JobDefaults", arena), arena);
}

// A line is "Key = value". Only the first word of the value counts, since a unit may follow it.
static void add_setting(pair_array *pairs, const char *line, struct origin origin,
                        struct arena *arena)
{
    const char *key = line + strspn(line, " \t");
    size_t key_length = strcspn(key, " \t=\n");
    const char *sign = key + key_length + strspn(key + key_length, " \t");
    if (*sign != '=')
        return;

    const char *value = sign + 1 + strspn(sign + 1, " \t");
    struct conf_pair pair = {
        .key = arena_copy(arena, key, key_length),
        .value = arena_copy(arena, value, strcspn(value, " \t\n")),
        .origin = origin,
    };
    if (!scontrol_is_unset(&pair))
        array_push(pairs, pair);
}

bool scontrol_read_settings(struct slurm_reader *reader, const char *path, struct error *error)
{
    const struct text *text = conf_load(&reader->conf, path, NULL, error);
    if (!text)
        return false;

    struct arena *arena = reader->source->arena;
    pair_array pairs = {0};
    struct origin origin = {.source = path};
    for (const char *line = text->bytes; *line; line = strchr(line, '\n') + 1) {
        origin.line++;
        add_setting(&pairs, line, origin, arena);
    }

    struct conf_line settings = {.pairs = pairs.items, .count = pairs.count};
    reader->printed_settings = scontrol_unpack_job_defaults(settings, arena);
    array_free(&pairs);

    // The keys are in alphabetical order, and this is one of the last that bear on the schedule.
    if (!conf_find(reader->printed_settings, "SelectType")) {
        error_write(error, false, "the settings end here, without a SelectType");
        error_add_origin(error, origin);
        return export_advise(EXPORT_SETTINGS, error);
    }
    return true;
}

struct conf_line scontrol_add_release_defaults(const struct slurm_reader *reader,
                                               struct conf_line settings)
{
    static const char *const KEYS[] = {"PriorityType", "SelectType", "SelectTypeParameters"};
    struct conf_pair pairs[LENGTH(KEYS)];
    struct conf_line defaults = {.pairs = pairs};
    for (size_t index = 0; index < LENGTH(KEYS); index++) {
        const struct conf_pair *printed = conf_find(reader->printed_settings, KEYS[index]);
        if (!printed)
            continue;
        pairs[defaults.count] = *printed;
        defaults.count++;
    }
    return conf_merge(defaults, settings, reader->source->arena);
}
