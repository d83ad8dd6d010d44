#include "workloads/requests/job_spec.h"

#include "base/io/doc_read.h"
#include "base/util/bytes.h"
#include "base/util/numbers.h"
#include "workloads/requests/bundles.h"
#include "workloads/sbatch/dependency.h"
#include "workloads/sbatch/licences.h"

enum { MAX_SPEED = 10000 };

const struct value_type LIMIT_FACTOR = {"factor", .example = "2", .quantity = QUANTITY_FACTOR,
                                        .positive = true};

const char *job_spec_wanted(const struct job_spec *spec, enum field field)
{
    const char *text = job_spec_text(spec, field);
    if (!text || strcmp(text, "any") == 0)
        return NULL;
    return text;
}

struct checkpoint job_spec_checkpoint(const struct job_spec *spec)
{
    struct checkpoint checkpoint = {.every = job_spec_number(spec, FIELD_CHECKPOINT, 0)};
    if (checkpoint.every > 0)
        checkpoint.cost = job_spec_number(spec, FIELD_CHECKPOINT_COST, 0);
    return checkpoint;
}

int64_t job_spec_limit(const struct job_spec *spec)
{
    int64_t limit = job_spec_number(spec, FIELD_LIMIT, NEVER);
    if (limit > 0)
        return limit;

    // The limit is a factor on the time that the job takes with its checkpoints.
    int64_t factor = -limit;
    int64_t runtime = spec->values[FIELD_RUNTIME].number;
    int64_t length = length_with_checkpoints(job_spec_checkpoint(spec), runtime);
    wide_int scaled = (wide_int)length * factor / MILLION;
    if (scaled > DURATION_MAX)
        return DURATION_MAX;
    return max_i64((int64_t)scaled, 1);
}

void job_spec_scale_request_times(struct job_spec *spec, int64_t speed)
{
    field_set in_request = spec->given & ~fields_with_home(FIELD_HOME_JOB);
    for (field_set rest = in_request; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        int64_t *duration = &spec->values[field].number;
        if (!field_is_duration(field) || *duration == 0)
            continue;

        *duration = scale_time(*duration, speed);
        if (FIELDS[field].positive)
            *duration = max_i64(*duration, 1);
    }
}

bool limit_find_factor(const struct doc *limit, const struct doc **factor, struct error *error)
{
    *factor = doc_get(limit, LIMIT_FACTOR.name);
    if (!*factor)
        return true;
    return doc_check_keys(limit, NAMES_OF(&LIMIT_FACTOR, 1), "key beside `factor`,", error);
}

bool checkpoint_find_parts(const struct doc *map, const struct doc **every, const struct doc **cost,
                           struct error *error)
{
    static const char *const KEYS[] = {"every", "cost"};
    *every = doc_get(map, "every");
    *cost = doc_get(map, "cost");

    if (!doc_check_keys(map, NAMES(KEYS), "checkpoint key", error))
        return false;
    if (!*every)
        return fail_at(error, map->origin, "a checkpoint needs `every`, such as 30m");
    return true;
}

// `licences` is a map, or Slurm's own text such as matlab:2,ansys.
static bool read_licences(const struct doc *doc, struct arena *arena,
                          const struct resource **licences, struct error *error)
{
    if (doc->kind == DOC_MAP)
        return resources_read(doc, arena, licences, error);

    const struct field_info *info = &FIELDS[FIELD_LICENCES];
    if (!doc_expect(doc, DOC_TEXT, info->name, info->example, error))
        return false;
    *licences = NULL;
    if (strcmp(doc->text, "none") == 0)
        return true;

    *licences = slurm_licences(doc->text, arena);
    if (!*licences)
        return fail_at(error, doc->origin,
                       "licences: '%.80s' is no list of licences; write it as in matlab:2,ansys",
                       doc->text);
    return true;
}

// Turns a list of ids into the text of a dependency.
static bool read_after_list(const struct doc *list, struct arena *arena, const char **text,
                            struct error *error)
{
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *id = list->items[index].value;
        if (!doc_expect(id, DOC_TEXT, "an id in `after`", "prepare", error))
            return false;
        if (strpbrk(id->text, DEPENDENCY_SEPARATORS))
            return fail_at(error, id->origin,
                           "after: '%.80s' is no plain id; write Slurm's conditions as one text, "
                           "such as \"afterany:a,afterok:b\"",
                           id->text);
    }

    byte_array joined = {0};
    bytes_put(&joined, list->count > 0 ? "afterok" : "none");
    for (size_t index = 0; index < list->count; index++) {
        bytes_put(&joined, ":");
        bytes_put(&joined, list->items[index].value->text);
    }
    *text = arena_text(arena, joined.items);
    array_free(&joined);
    return true;
}

static bool read_plain_value(struct job_spec *spec, enum field field, const struct doc *doc,
                             struct error *error)
{
    struct value_type type = field_type(field);
    return value_read(&type, doc, &spec->values[field], error);
}

static bool read_limit(struct job_spec *spec, const struct doc *doc, struct error *error)
{
    const struct doc *factor;
    if (!limit_find_factor(doc, &factor, error))
        return false;
    if (!factor)
        return read_plain_value(spec, FIELD_LIMIT, doc, error);

    union value value;
    if (!value_read(&LIMIT_FACTOR, factor, &value, error))
        return false;
    job_spec_set_number(spec, FIELD_LIMIT, -value.number);
    return true;
}

static bool read_checkpoint_map(struct job_spec *spec, const struct doc *map, struct error *error)
{
    const struct doc *every;
    const struct doc *cost;
    if (!checkpoint_find_parts(map, &every, &cost, error))
        return false;
    if (!read_plain_value(spec, FIELD_CHECKPOINT, every, error))
        return false;

    job_spec_set_number(spec, FIELD_CHECKPOINT_COST, 0);
    if (!cost)
        return true;
    return read_plain_value(spec, FIELD_CHECKPOINT_COST, cost, error);
}

// `speed` is a map of speeds by GPU model.
static bool read_speeds(const struct doc *map, struct arena *arena, const struct resource **speeds,
                        struct error *error)
{
    const struct field_info *info = &FIELDS[FIELD_SPEED];
    if (!doc_expect(map, DOC_MAP, info->name, info->example, error))
        return false;
    if (!resources_read(map, arena, speeds, error))
        return false;

    for (size_t index = 0; index < map->count; index++) {
        const struct resource *speed = &(*speeds)[index];
        if (speed->amount == 0 || speed->amount > MAX_SPEED * WHOLE)
            return fail_at(error, map->items[index].origin,
                           "speed: that of %.80s must be from 0.0001 to 10,000", speed->name);
    }
    return true;
}

bool field_is_compound(enum field field, const struct doc *doc)
{
    if (field == FIELD_AFTER)
        return doc->kind == DOC_LIST;
    if (field == FIELD_BUNDLES)
        return true;
    return FIELDS[field].kind == FIELD_KIND_RESOURCES || FIELDS[field].kind == FIELD_KIND_LABELS;
}

bool field_read_compound(enum field field, const struct doc *doc, struct arena *arena,
                         union value *value, struct error *error)
{
    if (field == FIELD_LICENCES)
        return read_licences(doc, arena, &value->resources, error);
    if (field == FIELD_SPEED)
        return read_speeds(doc, arena, &value->resources, error);
    if (field == FIELD_AFTER)
        return read_after_list(doc, arena, &value->text, error);
    if (field == FIELD_BUNDLES)
        return bundles_read(doc, arena, &value->text, error);
    if (FIELDS[field].kind == FIELD_KIND_LABELS)
        return labels_read(doc, arena, &value->labels, error);
    return resources_read(doc, arena, &value->resources, error);
}

static bool read_field(struct job_spec *spec, enum field field, const struct doc *doc,
                       struct arena *arena, struct error *error)
{
    spec->given |= field_bit(field);

    if (field_is_compound(field, doc))
        return field_read_compound(field, doc, arena, &spec->values[field], error);
    if (field == FIELD_LIMIT)
        return read_limit(spec, doc, error);
    if (field == FIELD_CHECKPOINT && doc->kind == DOC_MAP)
        return read_checkpoint_map(spec, doc, error);
    return read_plain_value(spec, field, doc, error);
}

bool job_spec_read_yaml(struct job_spec *spec, enum field field, const char *yaml,
                        struct arena *arena, struct error *error)
{
    const struct doc *doc = NULL;
    if (!doc_read(yaml, spec->origin, arena, &doc, error))
        return false;
    if (!doc)
        return true;
    return read_field(spec, field, doc, arena, error);
}

bool job_spec_read(struct job_spec *spec, const struct doc *map, struct arena *arena,
                   struct error *error)
{
    *spec = (struct job_spec){.origin = map->origin};
    if (!doc_expect(map, DOC_MAP, "a job", "{runtime: 1h, gpus: 1}", error))
        return false;
    if (!doc_check_keys(map, NAMES(FIELDS), "job field", error))
        return false;

    for (size_t index = 0; index < map->count; index++) {
        const struct doc_item *item = &map->items[index];
        enum field field = names_find(NAMES(FIELDS), item->key);
        if (!read_field(spec, field, item->value, arena, error))
            return false;
    }
    return fields_agree(spec->given, map->origin, error);
}
