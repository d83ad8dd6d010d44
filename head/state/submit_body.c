#include "head/state/submit_body.h"

#include "base/util/names.h"

// The key of `metadata` that holds Headroom's own job fields, and how messages name it.
#define JOB_KEY "headroom.job"
#define JOB_KEY_PATH "metadata[\"" JOB_KEY "\"]"

enum body_type { TYPE_TEXT, TYPE_NUMBER, TYPE_INTEGER, TYPE_OBJECT, TYPE_TEXTS, TYPE_NUMBERS };

static const char *const TYPE_WORDS[] = {
    [TYPE_TEXT] = "a string",
    [TYPE_NUMBER] = "a number",
    [TYPE_INTEGER] = "a whole number",
    [TYPE_OBJECT] = "an object",
    [TYPE_TEXTS] = "an object of strings",
    [TYPE_NUMBERS] = "an object of numbers",
};

struct body_key {
    const char *name;
    enum body_type type;
    const char *field; // the job field that it stands for; or NULL
};

static const struct body_key KEYS[] = {
    {"entrypoint", .type = TYPE_TEXT},
    {"submission_id", .type = TYPE_TEXT},
    {"job_id", .type = TYPE_TEXT},
    {"runtime_env", .type = TYPE_OBJECT},
    {"metadata", .type = TYPE_TEXTS},
    {"entrypoint_num_cpus", .type = TYPE_NUMBER, .field = "cpus"},
    {"entrypoint_num_gpus", .type = TYPE_NUMBER, .field = "gpus"},
    {"entrypoint_memory", .type = TYPE_INTEGER, .field = "memory"},
    {"entrypoint_resources", .type = TYPE_NUMBERS, .field = "resources"},
    {"entrypoint_label_selector", .type = TYPE_TEXTS, .field = "labels"},
};

static bool has_type(json_t *value, enum body_type type);

static bool is_object_of(json_t *value, enum body_type type)
{
    if (!json_is_object(value))
        return false;

    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        if (!has_type(member, type))
            return false;
    return true;
}

static bool has_type(json_t *value, enum body_type type)
{
    switch (type) {
    case TYPE_TEXT:
        return json_is_string(value);
    case TYPE_NUMBER:
        return json_is_number(value);
    case TYPE_INTEGER:
        return json_is_integer(value);
    case TYPE_OBJECT:
        return json_is_object(value);
    case TYPE_TEXTS:
        return is_object_of(value, TYPE_TEXT);
    case TYPE_NUMBERS:
        return is_object_of(value, TYPE_NUMBER);
    }
    return false;
}

static bool check_keys(json_t *body, struct error *error)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe (body, next, name, value) {
        if (json_is_null(value)) {
            json_object_del(body, name);
            continue;
        }

        uint32_t key = names_choose(NAMES(KEYS), name, "field", error);
        if (key == NO_INDEX)
            return false;
        if (!has_type(value, KEYS[key].type))
            return fail(error, "%s must be %s", name, TYPE_WORDS[KEYS[key].type]);
    }
    return true;
}

static bool check_body(json_t *body, struct error *error)
{
    if (!check_keys(body, error))
        return false;

    json_t *variables = json_find(body, "runtime_env.env_vars");
    if (variables && !json_is_null(variables) && !has_type(variables, TYPE_TEXTS))
        return fail(error, "runtime_env.env_vars must be %s", TYPE_WORDS[TYPE_TEXTS]);

    if (json_find(body, "entrypoint_resources.CPU") || json_find(body, "entrypoint_resources.GPU"))
        return fail(error, "entrypoint_resources is for custom resources; use entrypoint_num_cpus "
                           "and entrypoint_num_gpus");
    if (!json_object_get(body, "entrypoint"))
        return fail(error, "entrypoint is missing; give one such as \"sleep 60\"");
    return true;
}

json_t *submit_body_parse(const char *text, size_t size, struct error *error)
{
    // An empty body may have no buffer.
    json_error_t syntax;
    json_t *body = json_loadb(size > 0 ? text : "", size, 0, &syntax);
    if (!json_is_object(body)) {
        error_write(error, false,
                    "the body must be a JSON object, such as {\"entrypoint\": \"sleep 60\"}");
        if (!body)
            error_append(error, "; %s", syntax.text);
        json_decref(body);
        return NULL;
    }

    if (!check_body(body, error)) {
        json_decref(body);
        return NULL;
    }
    return body;
}

static const struct doc *doc_of(json_t *value, struct origin origin, struct arena *arena);

// Members whose value is null are left out.
static const struct doc *doc_of_object(json_t *object, struct origin origin, struct arena *arena)
{
    struct doc_item *items = arena_zeroed(arena, json_object_size(object), sizeof *items);
    struct doc doc = {.kind = DOC_MAP, .origin = origin, .items = items};

    const char *key;
    json_t *member;
    json_object_foreach (object, key, member) {
        if (json_is_null(member))
            continue;
        items[doc.count] = (struct doc_item){.key = arena_text(arena, key),
                                             .origin = origin,
                                             .value = doc_of(member, origin, arena)};
        doc.count++;
    }
    return arena_copy(arena, &doc, sizeof doc);
}

static const struct doc *doc_of_array(json_t *array, struct origin origin, struct arena *arena)
{
    size_t count = json_array_size(array);
    struct doc_item *items = arena_zeroed(arena, count, sizeof *items);
    for (size_t index = 0; index < count; index++) {
        json_t *member = json_array_get(array, index);
        items[index] = (struct doc_item){.origin = origin, .value = doc_of(member, origin, arena)};
    }

    struct doc doc = {.kind = DOC_LIST, .origin = origin, .items = items, .count = count};
    return arena_copy(arena, &doc, sizeof doc);
}

// The same value as a scenario's tree would hold it, so that one reader serves both.
static const struct doc *doc_of(json_t *value, struct origin origin, struct arena *arena)
{
    if (json_is_string(value))
        return doc_text(arena, arena_text(arena, json_string_value(value)), origin);
    if (json_is_number(value))
        return doc_text(arena, arena_format(arena, "%.15g", json_number_value(value)), origin);
    if (json_is_boolean(value))
        return doc_text(arena, json_is_true(value) ? "true" : "false", origin);
    if (json_is_object(value))
        return doc_of_object(value, origin, arena);
    return doc_of_array(value, origin, arena);
}

bool job_spec_read_json(struct job_spec *spec, json_t *fields, const char *source,
                        struct arena *arena, struct error *error)
{
    const struct doc *map = doc_of(fields, (struct origin){.source = source}, arena);
    return job_spec_read(spec, map, arena, error);
}

// The field is checked by itself, so that an error names the key that the client wrote.
static bool add_ray_field(json_t *fields, const struct body_key *key, json_t *value,
                          struct arena *arena, struct error *error)
{
    // Ray's only whole number is its memory, in bytes. The job field needs that unit written out.
    json_t *alone = json_object();
    if (key->type == TYPE_INTEGER)
        json_put(alone, key->field, json_sprintf("%lldB", json_integer_value(value)));
    else
        json_put(alone, key->field, json_incref(value));

    struct job_spec unused;
    bool is_valid = job_spec_read_json(&unused, alone, key->name, arena, error);
    json_object_update(fields, alone);
    json_decref(alone);
    return is_valid;
}

// Headroom's own fields win over Ray's.
static bool add_own_fields(json_t *fields, const char *text, struct error *error)
{
    json_error_t syntax;
    json_t *own = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
    if (!json_is_object(own)) {
        error_write(error, false,
                    JOB_KEY_PATH " must be a JSON object of job fields, in a string, such as "
                                 "{\"tasks\": 4, \"gpus\": 1}");
        if (!own)
            error_append(error, "; %s", syntax.text);
        json_decref(own);
        return false;
    }

    // Each of these two says all that the job asks for, and Ray's fields would clash with it.
    if (json_object_get(own, "sbatch") || json_object_get(own, "bundles"))
        json_object_clear(fields);

    const char *key;
    json_t *value;
    json_object_foreach (own, key, value)
        if (!json_is_null(value))
            json_put(fields, key, json_incref(value));
    json_decref(own);
    return true;
}

bool submit_body_read_fields(const json_t *body, json_t *fields, struct job_spec *spec,
                             struct arena *arena, struct error *error)
{
    for (size_t index = 0; index < LENGTH(KEYS); index++) {
        const struct body_key *key = &KEYS[index];
        json_t *value = json_object_get(body, key->name);
        if (!key->field || !value)
            continue;
        if (!add_ray_field(fields, key, value, arena, error))
            return false;
    }

    const json_t *metadata = json_object_get(body, "metadata");
    const char *own = json_string_value(json_object_get(metadata, JOB_KEY));
    if (own && !add_own_fields(fields, own, error))
        return false;

    // A plain Ray job that asks for no CPU holds none, where the job field would default to 1.
    if (!own && !json_object_get(fields, "cpus"))
        json_put_number(fields, "cpus", 0);
    return job_spec_read_json(spec, fields, JOB_KEY_PATH, arena, error);
}
