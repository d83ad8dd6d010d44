#include "head/state/submission.h"

#include <string.h>
#include <sys/random.h>

#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"

#define JOB_KEY "headroom.job"
#define ANONYMOUS "anonymous"
#define GENERATED_PREFIX "raysubmit_"

enum { LONGEST_ID = 256, GENERATED_LETTERS = 16, LONGEST_REQUEST = 4096 };
enum kind { TEXT, NUMBER, INTEGER, OBJECT, TEXTS, NUMBERS };

static const char *const KIND_WORDS[] = {"a string",
                                         "a number",
                                         "a whole number",
                                         "an object",
                                         "an object of strings",
                                         "an object of numbers"};

static const struct key {
    const char *name;
    enum kind kind;
    const char *field; // the job field that it stands for, if any
} KEYS[] = {
    {"entrypoint", TEXT, NULL},
    {"submission_id", TEXT, NULL},
    {"job_id", TEXT, NULL},
    {"runtime_env", OBJECT, NULL},
    {"metadata", TEXTS, NULL},
    {"entrypoint_num_cpus", NUMBER, "cpus"},
    {"entrypoint_num_gpus", NUMBER, "gpus"},
    {"entrypoint_memory", INTEGER, "memory"},
    {"entrypoint_resources", NUMBERS, "resources"},
    {"entrypoint_label_selector", TEXTS, "labels"},
};

static bool is_of_kind(json_t *value, enum kind kind)
{
    if (kind < OBJECT)
        return kind == TEXT     ? json_is_string(value)
               : kind == NUMBER ? json_is_number(value)
                                : json_is_integer(value);
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        if (kind != OBJECT && !is_of_kind(member, kind == TEXTS ? TEXT : NUMBER))
            return false;
    return json_is_object(value);
}

// As in Ray, a key whose value is null is not there.
static bool check_body(json_t *body, struct error *error)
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
        if (!is_of_kind(value, KEYS[key].kind))
            return fail(error, "%s must be %s", name, KIND_WORDS[KEYS[key].kind]);
    }
    json_t *variables = json_find(body, "runtime_env.env_vars");
    if (variables && !json_is_null(variables) && !is_of_kind(variables, TEXTS))
        return fail(error, "runtime_env.env_vars must be %s", KIND_WORDS[TEXTS]);
    if (json_find(body, "entrypoint_resources.CPU") || json_find(body, "entrypoint_resources.GPU"))
        return fail(error, "entrypoint_resources is for custom resources; use entrypoint_num_cpus "
                           "and entrypoint_num_gpus");
    return json_object_get(body, "entrypoint") ||
           fail(error, "entrypoint is missing; give one such as \"sleep 60\"");
}

static const struct doc *doc_of(json_t *value, struct origin origin, struct arena *arena)
{
    if (json_is_string(value))
        return doc_text(arena, arena_text(arena, json_string_value(value)), origin);
    if (json_is_number(value))
        return doc_text(arena, arena_format(arena, "%.15g", json_number_value(value)), origin);
    if (json_is_boolean(value))
        return doc_text(arena, json_is_true(value) ? "true" : "false", origin);
    struct doc_item *items =
        arena_zeroed(arena, json_object_size(value) + json_array_size(value), sizeof *items);
    struct doc doc = {
        .kind = json_is_object(value) ? DOC_MAP : DOC_LIST, .origin = origin, .items = items};
    for (; doc.count < json_array_size(value); doc.count++)
        items[doc.count] = (struct doc_item){
            NULL, origin, doc_of(json_array_get(value, doc.count), origin, arena)};
    const char *key;
    json_t *member;
    json_object_foreach (value, key, member)
        if (!json_is_null(member))
            items[doc.count++] =
                (struct doc_item){arena_text(arena, key), origin, doc_of(member, origin, arena)};
    return arena_copy(arena, &doc, sizeof doc);
}

static bool read_fields(json_t *fields, const char *source, struct job_spec *spec,
                        struct arena *arena, struct error *error)
{
    return job_spec_read(spec, doc_of(fields, (struct origin){source, 0}, arena), arena, error);
}

// Each is checked by itself, so that an error names the key that the client wrote.
static bool add_ray_fields(json_t *fields, const json_t *body, struct arena *arena,
                           struct error *error)
{
    for (const struct key *key = KEYS; key < KEYS + LENGTH(KEYS); key++) {
        json_t *value = json_object_get(body, key->name);
        if (!key->field || !value)
            continue;
        value = key->kind == INTEGER ? json_sprintf("%lldB", json_integer_value(value))
                                     : json_incref(value);
        json_t *alone = json_pack("{sO}", key->field, json_put(fields, key->field, value));
        struct job_spec unused;
        bool is_sound = read_fields(alone, key->name, &unused, arena, error);
        json_decref(alone);
        if (!is_sound)
            return false;
    }
    return true;
}

static bool add_own_fields(json_t *fields, const json_t *body, struct error *error)
{
    const char *text =
        json_string_value(json_object_get(json_object_get(body, "metadata"), JOB_KEY));
    if (!text) {
        // A Ray job that asks for no CPU holds none, where the job field would default to 1.
        if (!json_object_get(fields, "cpus"))
            json_put_number(fields, "cpus", 0);
        return true;
    }
    json_error_t flaw;
    json_t *own = json_loads(text, JSON_REJECT_DUPLICATES, &flaw);
    bool is_object =
        json_is_object(own) ||
        fail(error,
             "metadata[\"" JOB_KEY "\"] must be a JSON object of job fields, in a string, such as "
             "{\"tasks\": 4, \"gpus\": 1}%s%s",
             own ? "" : "; ", own ? "" : flaw.text);
    if (json_object_get(own, "sbatch") || json_object_get(own, "bundles"))
        json_object_clear(fields);
    const char *key;
    json_t *value;
    json_object_foreach (own, key, value)
        if (!json_is_null(value))
            json_put(fields, key, json_incref(value));
    json_decref(own);
    return is_object;
}

static int64_t sleep_of(const char *entrypoint, int64_t otherwise)
{
    char word[8], length[32], more;
    int64_t duration;
    struct error not_one;
    if (sscanf(entrypoint, "%7s %31s %c", word, length, &more) != 2 || strcmp(word, "sleep") != 0)
        return otherwise;
    if (strcmp(length, "inf") == 0 || strcmp(length, "infinity") == 0)
        return DURATION_MAX;
    if (quantity_parse(QUANTITY_DURATION, length, &duration, &not_one))
        return duration;
    return length[strspn(length, "0123456789")] ? otherwise : DURATION_MAX; // too long to count
}

// The scheduler chooses victims by the time since their last checkpoint, on the wall clock.
static void scale_checkpoint_times(struct job_spec *spec, int64_t speed)
{
    struct checkpoint checkpoint = job_spec_checkpoint(spec);
    if (checkpoint.every == 0)
        return;

    job_spec_set_number(spec, FIELD_CHECKPOINT, max_i64(scale_time(checkpoint.every, speed), 1));
    job_spec_set_number(spec, FIELD_CHECKPOINT_COST, scale_time(checkpoint.cost, speed));
}

// `limit` gets the job's limit, which may be its partition's, on the scenario's clock.
static bool make_request(struct job_spec spec, struct pace pace, struct job_request *request,
                         int64_t *limit, struct error *error)
{
    // A limit that is a factor depends on the checkpoints as they were given.
    if (spec.given & field_bit(FIELD_LIMIT))
        job_spec_set_number(&spec, FIELD_LIMIT, job_spec_limit(&spec));
    scale_checkpoint_times(&spec, pace.speed);

    struct request_builder request_builder = {
        .submit_context = pace.submit_context, .parts = &request->parts, .name = ANONYMOUS};
    struct built_request built;
    bool is_made = request_builder_build(&request_builder, &spec, spec.given, &built, error);
    request_builder_free(&request_builder);
    if (!is_made)
        return false;
    if (built.indices)
        return fail(error, "sbatch: one submit is one job; leave out --array");

    request->request = built.request;
    *limit = built.limit;
    return true;
}

static void set_durations(struct live_job *job, const struct job_spec *spec, int64_t limit,
                          int64_t speed)
{
    struct checkpoint checkpoint = job_spec_checkpoint(spec);
    job->runtime =
        scale_time(length_with_checkpoints(checkpoint, spec->values[FIELD_RUNTIME].number), speed);
    job->checkpoint_period = scale_time(checkpoint.every + checkpoint.cost, speed);
    job->limit = max_i64(scale_time(limit, speed), 1);

    job->cancel = job_spec_number(spec, FIELD_CANCEL, NEVER);
    if (job->cancel != NEVER) {
        int64_t after_submit = job->cancel - job_spec_number(spec, FIELD_SUBMIT, 0);
        job->cancel = scale_time(max_i64(after_submit, 0), speed);
    }
}

static char *generated_id(void)
{
    static const char LETTERS[] = "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnpqrstuvwxyz123456789";
    unsigned char dice[GENERATED_LETTERS];
    INVARIANT(getrandom(dice, sizeof dice, 0) == sizeof dice);
    for (size_t index = 0; index < sizeof dice; index++)
        dice[index] = (unsigned char)LETTERS[dice[index] % strlen(LETTERS)];
    return memory_format(GENERATED_PREFIX "%.*s", GENERATED_LETTERS, (const char *)dice);
}

static bool read_id(struct live_job *job, const json_t *body, struct error *error)
{
    const char *id =
        json_text(body, *json_text(body, "submission_id") ? "submission_id" : "job_id");
    bool is_plain = strlen(id) <= LONGEST_ID && !strchr(id, '/') && strcmp(id, ".") != 0 &&
                    strcmp(id, "..") != 0;
    for (const char *letter = id; *letter; letter++)
        is_plain &= (unsigned char)*letter >= ' ';
    job->id = *id ? memory_text(id) : generated_id();
    return is_plain || fail(error,
                            "submission_id must fit in a URL's path: at most %d bytes, with no "
                            "slash or control character",
                            LONGEST_ID);
}

static char *echo_of(const struct live_job *job, const json_t *body)
{
    json_t *echo = json_pack("{ss sO sO? sO?}", "submission_id", job->id, "entrypoint",
                             json_object_get(body, "entrypoint"), "metadata",
                             json_object_get(body, "metadata"), "runtime_env",
                             json_object_get(body, "runtime_env"));
    char *text = memory_checked(json_dumps(echo, JSON_COMPACT | JSON_EMBED));
    json_decref(echo);
    return text;
}

// Leaves out the job's own id and times, so that a restart reads most requests only once.
static char *request_json(json_t *fields, const struct job_spec *spec)
{
    for (enum field field = 0; field < FIELD_TASKS; field++)
        if (field != FIELD_USER)
            json_object_del(fields, FIELDS[field].name);

    // The limit decides which partitions take a job that has `sbatch`.
    if (spec->given & field_bit(FIELD_SBATCH) && spec->given & field_bit(FIELD_LIMIT)) {
        int64_t limit = job_spec_limit(spec);
        struct phrase text = limit == NEVER ? phrase_of("none") : exact_seconds(limit);
        json_put(fields, FIELDS[FIELD_LIMIT].name, json_string(text.text));
    }
    return memory_checked(json_dumps(fields, JSON_COMPACT | JSON_REAL_PRECISION(15)));
}

static bool read_job(struct live_job *job, json_t *body, json_t *fields, struct pace pace,
                     struct job_request *request, struct arena *arena, struct error *error)
{
    struct job_spec spec;
    if (!check_body(body, error) || !read_id(job, body, error) ||
        !add_ray_fields(fields, body, arena, error) || !add_own_fields(fields, body, error) ||
        !read_fields(fields, "metadata[\"" JOB_KEY "\"]", &spec, arena, error))
        return false;
    if (job_spec_number(&spec, FIELD_ALREADY_RUNNING, 0) > 0)
        return fail(error, "already_running: a submit cannot pass the queue; leave it out");
    if (!(spec.given & field_bit(FIELD_RUNTIME))) {
        int64_t runtime = sleep_of(json_text(body, "entrypoint"), pace.default_runtime);
        job_spec_set_number(&spec, FIELD_RUNTIME, runtime);
    }

    int64_t limit = NEVER;
    if (!make_request(spec, pace, request, &limit, error))
        return false;
    set_durations(job, &spec, limit, pace.speed);

    job->echo = echo_of(job, body);
    request->json = request_json(fields, &spec);
    job->request_bytes = strlen(request->json);
    if (job->request_bytes > LONGEST_REQUEST)
        return fail(error, "the job fields take over %d bytes; ask for fewer", LONGEST_REQUEST);
    return true;
}

struct live_job *submission_read(const char *body, size_t size, struct pace pace,
                                 struct job_request *request, struct error *error)
{
    *request = (struct job_request){0};
    json_error_t flaw;
    json_t *tree = json_loadb(size ? body : "", size, 0, &flaw);
    if (!json_is_object(tree)) {
        error_write(error, false,
                    "the body must be a JSON object, such as {\"entrypoint\": \"sleep 60\"}");
        if (!tree)
            error_append(error, "; %s", flaw.text);
        json_decref(tree);
        return NULL;
    }

    struct live_job *job = memory_zeroed(1, sizeof *job);
    struct arena arena = {0};
    json_t *fields = json_object();
    bool is_read = read_job(job, tree, fields, pace, request, &arena, error);
    json_decref(fields);
    json_decref(tree);
    arena_free(&arena);

    if (is_read)
        return job;
    live_job_destroy(job);
    return NULL;
}

bool job_request_read(struct job_request *request, const char *json, struct pace pace,
                      struct error *error)
{
    *request = (struct job_request){0};
    json_t *fields = json_loads(json, 0, NULL);
    struct arena arena = {0};
    struct job_spec spec;
    bool is_read = read_fields(fields, "a stored request", &spec, &arena, error);
    if (is_read) {
        int64_t limit = NEVER;
        job_spec_set_number(&spec, FIELD_RUNTIME, 0);
        is_read = make_request(spec, pace, request, &limit, error);
    }

    json_decref(fields);
    arena_free(&arena);
    return is_read;
}

void job_request_free(struct job_request *request)
{
    free(request->json);
    intern_free(&request->parts);
}
