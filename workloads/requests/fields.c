#include "workloads/requests/fields.h"

#include <stdlib.h>
#include <string.h>

#include "base/io/doc_write.h"
#include "workloads/requests/bundles.h"

#include "base/util/numbers.h"

static const struct keyword LIMIT_WORDS[] = {
    {"exact", -MILLION}, {"none", NEVER}, {"unlimited", NEVER}, {0}};
static const struct keyword CANCEL_WORDS[] = {{"none", NEVER}, {0}};
static const struct keyword NONE[] = {{"none", 0}, {0}};
static const struct keyword TRUTHS[] = {{"true", 1}, {"false", 0}, {0}};
static const struct keyword ANY[] = {{"any", 0}, {0}};

const struct value_type FIELDS[FIELD_COUNT] = {
    [FIELD_ID] = {"id", "big", .is_text = true},
    [FIELD_USER] = {"user", "vision", .is_text = true},
    [FIELD_SUBMIT] = {"submit", "1h", .quantity = QUANTITY_DURATION},
    [FIELD_RUNTIME] = {"runtime", "10m", .quantity = QUANTITY_DURATION},
    [FIELD_LIMIT] = {"limit", "4h", QUANTITY_DURATION, .positive = true, .keywords = LIMIT_WORDS},
    [FIELD_CANCEL] = {"cancel", "2h", QUANTITY_DURATION, .keywords = CANCEL_WORDS},
    [FIELD_RECORDED_WAIT] = {"recorded_wait", "10m", .quantity = QUANTITY_DURATION},
    [FIELD_ALREADY_RUNNING] = {"already_running", "true", QUANTITY_COUNT, .keywords = TRUTHS},
    [FIELD_PRIORITY] = {"priority", "5", QUANTITY_COUNT, .is_signed = true},
    [FIELD_CHECKPOINT] = {"checkpoint", "{every: 30m, cost: 1m}", QUANTITY_DURATION,
                          .positive = true, .keywords = NONE},
    [FIELD_CHECKPOINT_COST] = {"checkpoint_cost", "1m", .quantity = QUANTITY_DURATION},
    [FIELD_TASKS] = {"tasks", "1", QUANTITY_COUNT, .positive = true},
    [FIELD_CPUS] = {"cpus", "4", .quantity = QUANTITY_AMOUNT},
    [FIELD_MEMORY] = {"memory", "16GiB", .quantity = QUANTITY_MEMORY},
    [FIELD_GPUS] = {"gpus", "1", .quantity = QUANTITY_GPUS},
    [FIELD_NODES] = {"nodes", "2", QUANTITY_COUNT, .positive = true, .keywords = ANY},
    [FIELD_MAX_PER_NODE] = {"max_per_node", "8", QUANTITY_COUNT, .positive = true, .keywords = ANY},
    [FIELD_GPU_BUSY] = {"gpu_busy", "0.4", .quantity = QUANTITY_SHARE},
    [FIELD_SHARDS] = {"shards", "2", .quantity = QUANTITY_COUNT},
    [FIELD_MPS] = {"mps", "50", .quantity = QUANTITY_COUNT},
    [FIELD_GPU_MEMORY] = {"gpu_memory", "20GiB", .quantity = QUANTITY_MEMORY},
    [FIELD_GPU_MODEL] = {"gpu_model", "a100|h100", .is_text = true},
    [FIELD_RESOURCES] = {"resources", .example = "{licence: 1}"},
    [FIELD_LABELS] = {"labels", .example = "{zone: east}"},
    [FIELD_PARTITION] = {"partition", "gpu", .is_text = true},
    [FIELD_CONSTRAINT] = {"constraint", "ib&(a100|h100)", .is_text = true},
    [FIELD_RECORDED_NODES] = {"recorded_nodes", "gpu[01-04]", .is_text = true},
    [FIELD_THROTTLE] = {"throttle", "trials%4", .is_text = true},
    [FIELD_SBATCH] = {"sbatch", "--nodes=2 --gres=gpu:8", .is_text = true},
    [FIELD_BUNDLES] = {"bundles", "[{CPU: 1, GPU: 0.5}, {CPU: 1}]", .is_text = true},
    [FIELD_STRATEGY] = {"strategy", "PACK", .is_text = true},
};

static const struct value_type FACTOR = {"factor", "2", QUANTITY_FACTOR, .positive = true};

// The fields that this one stands in place of.
static uint32_t replaced_by(enum field field)
{
    uint32_t size = SIZE_FIELDS | field_bit(FIELD_SHARDS) | field_bit(FIELD_MPS);
    switch (field) {
    case FIELD_SBATCH:
        return size | field_bit(FIELD_GPU_MODEL) | field_bit(FIELD_PARTITION) |
               field_bit(FIELD_CONSTRAINT) | field_bit(FIELD_BUNDLES);
    case FIELD_BUNDLES:
        return size | field_bit(FIELD_RESOURCES);
    default:
        return 0;
    }
}

field_set fields_clashing(field_set given)
{
    field_set clashing = 0;
    for (enum field field = FIELD_SBATCH; field <= FIELD_BUNDLES; field++)
        if (given & field_bit(field))
            clashing |= replaced_by(field);
    return clashing;
}

bool fields_agree(field_set given, struct origin origin, struct error *error)
{
    for (enum field field = FIELD_SBATCH; field <= FIELD_BUNDLES; field++)
        if (given & field_bit(field) && given & replaced_by(field))
            return fail_at(error, origin, "`%s` stands in place of `%s`; remove one",
                           FIELDS[field].name,
                           FIELDS[__builtin_ctz(given & replaced_by(field))].name);
    return true;
}

struct request job_spec_request(const struct job_spec *spec)
{
    const union value *values = spec->values;
    struct request request = {
        .tasks = job_spec_number(spec, FIELD_TASKS, 1),
        .nodes = job_spec_number(spec, FIELD_NODES, 0),
        .max_per_node = job_spec_number(spec, FIELD_MAX_PER_NODE, 0),
        .cpus = job_spec_number(spec, FIELD_CPUS, WHOLE),
        .memory = job_spec_number(spec, FIELD_MEMORY, 0),
        .gpus = job_spec_number(spec, FIELD_GPUS, 0),
        .gpu_model = job_spec_wanted(spec, FIELD_GPU_MODEL),
        .resources =
            spec->given & field_bit(FIELD_RESOURCES) ? values[FIELD_RESOURCES].resources : NULL,
        .labels = spec->given & field_bit(FIELD_LABELS) ? values[FIELD_LABELS].labels : NULL,
    };
    job_spec_fill_devices(spec, &request);
    return request;
}

int64_t job_spec_limit(const struct job_spec *spec)
{
    int64_t limit = job_spec_number(spec, FIELD_LIMIT, NEVER);
    if (limit > 0)
        return limit;
    wide_int scaled = (wide_int)length_with_checkpoints(job_spec_checkpoint(spec),
                                                        spec->values[FIELD_RUNTIME].number) *
                      -limit / MILLION;
    return scaled > DURATION_MAX ? DURATION_MAX : max_i64((int64_t)scaled, 1);
}

// Finds the N of `limit: {factor: N}`; `factor` is NULL for any other form.
static bool find_factor(enum field field, const struct doc *doc, const struct doc **factor,
                        struct error *error)
{
    *factor = field == FIELD_LIMIT ? doc_get(doc, FACTOR.name) : NULL;
    return !*factor || doc_check_keys(doc, NAMES_OF(&FACTOR, 1), "key beside `factor`,", error);
}

// For `checkpoint: {every: ..., cost: ...}`, which stands for two fields.
static bool split_checkpoint(const struct doc *map, const struct doc *parts[2], struct error *error)
{
    static const char *const KEYS[] = {"every", "cost"};
    parts[0] = doc_get(map, KEYS[0]);
    parts[1] = doc_get(map, KEYS[1]);
    return doc_check_keys(map, NAMES(KEYS), "checkpoint key", error) &&
           (parts[0] || fail_at(error, map->origin, "a checkpoint needs `every`, such as 30m"));
}

static bool read_bundles(const struct doc *doc, struct arena *arena, const char **text,
                         struct error *error)
{
    if (!bundles_check(doc, error))
        return false;
    char *yaml = doc_yaml(doc, 0, error);
    *text = yaml ? arena_text(arena, yaml) : NULL;
    free(yaml);
    return *text;
}

bool job_spec_read_field(struct job_spec *spec, enum field field, const struct doc *doc,
                         struct arena *arena, struct error *error)
{
    union value *value = &spec->values[field];
    spec->given |= field_bit(field);
    if (field == FIELD_RESOURCES)
        return resources_read(doc, arena, &value->resources, error);
    if (field == FIELD_LABELS)
        return labels_read(doc, arena, &value->labels, error);
    if (field == FIELD_BUNDLES)
        return read_bundles(doc, arena, &value->text, error);
    const struct doc *parts[2];
    if (field == FIELD_CHECKPOINT && doc->kind == DOC_MAP) {
        job_spec_set_number(spec, FIELD_CHECKPOINT_COST, 0);
        return split_checkpoint(doc, parts, error) &&
               value_read(&FIELDS[field], parts[0], value, error) &&
               (!parts[1] ||
                job_spec_read_field(spec, FIELD_CHECKPOINT_COST, parts[1], arena, error));
    }
    const struct doc *factor = NULL;
    if (!find_factor(field, doc, &factor, error) ||
        !value_read(factor ? &FACTOR : &FIELDS[field], factor ? factor : doc, value, error))
        return false;
    if (factor)
        value->number = -value->number;
    return true;
}

bool job_spec_read(struct job_spec *spec, const struct doc *map, struct arena *arena,
                   struct error *error)
{
    *spec = (struct job_spec){.origin = map->origin};
    if (!doc_expect(map, DOC_MAP, "a job", "{runtime: 1h, gpus: 1}", error) ||
        !doc_check_keys(map, NAMES(FIELDS), "job field", error))
        return false;
    for (const struct doc_item *item = map->items; item < map->items + map->count; item++)
        if (!job_spec_read_field(spec, names_find(NAMES(FIELDS), item->key), item->value, arena,
                                 error))
            return false;
    return fields_agree(spec->given, map->origin, error);
}

static bool read_resources(struct pattern *pattern, const struct doc *map, struct arena *arena,
                           struct error *error)
{
    if (!doc_expect(map, DOC_MAP, "resources", FIELDS[FIELD_RESOURCES].example, error))
        return false;
    pattern->resources = arena_zeroed(arena, map->count, sizeof *pattern->resources);
    pattern->resource_count = map->count;
    for (size_t index = 0; index < map->count; index++) {
        struct value_type type = {map->items[index].key, "1", .quantity = QUANTITY_AMOUNT};
        if (!distribution_read(&pattern->resources[index], &type, map->items[index].value, arena,
                               error))
            return false;
    }
    return true;
}

static bool read_pattern_field(struct pattern *pattern, enum field field, const struct doc *doc,
                               struct arena *arena, struct error *error)
{
    struct distribution *distribution = &pattern->fields[field];
    pattern->given |= field_bit(field);
    if (field == FIELD_RESOURCES)
        return read_resources(pattern, doc, arena, error);
    if (field == FIELD_LABELS)
        return labels_read(doc, arena, &distribution->constant.labels, error);
    if (field == FIELD_BUNDLES)
        return read_bundles(doc, arena, &distribution->constant.text, error);
    const struct doc *parts[2];
    if (field == FIELD_CHECKPOINT && doc->kind == DOC_MAP)
        return split_checkpoint(doc, parts, error) &&
               distribution_read(distribution, &FIELDS[field], parts[0], arena, error) &&
               (!parts[1] ||
                read_pattern_field(pattern, FIELD_CHECKPOINT_COST, parts[1], arena, error));
    const struct doc *factor = NULL;
    if (!find_factor(field, doc, &factor, error))
        return false;
    if (field == FIELD_LIMIT)
        pattern->limit_is_factor = factor != NULL;
    return distribution_read(distribution, factor ? &FACTOR : &FIELDS[field], factor ? factor : doc,
                             arena, error);
}

static bool read_pattern_fields(struct pattern *pattern, const struct doc *map, struct arena *arena,
                                struct error *error)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        const struct doc *doc = doc_get(map, FIELDS[field].name);
        if (doc && !read_pattern_field(pattern, field, doc, arena, error))
            return false;
    }
    return fields_agree(pattern->given, map->origin, error);
}

bool pattern_read(struct pattern *pattern, const struct doc *map, struct arena *arena,
                  struct error *error)
{
    *pattern = (struct pattern){0};
    if (!read_pattern_fields(pattern, map, arena, error))
        return false;
    const struct doc *override = doc_get(map, "override");
    if (!override)
        return true;

    uint32_t filling = pattern->given;
    pattern->given = 0;
    if (!doc_expect(override, DOC_MAP, "override", "{limit: exact}", error) ||
        !doc_check_keys(override, NAMES(FIELDS), "job field", error) ||
        !read_pattern_fields(pattern, override, arena, error))
        return false;
    pattern->overriding = pattern->given;
    pattern->given |= filling & ~fields_clashing(pattern->overriding);
    return fields_agree(pattern->given, override->origin, error);
}
