#include "head/submission.h"

#include <string.h>
#include <sys/random.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "files/json.h"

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

static bool read_fields(json_t *fields, const char *source, struct draft *draft,
                        struct arena *arena, struct error *error)
{
    return draft_read(draft, doc_of(fields, (struct origin){source, 0}, arena), arena, error);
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
        struct draft unused;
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
    json_object_del(fields, "checkpoint"); // an evicted job starts again, so none saves it any work
    json_object_del(fields, "checkpoint_cost");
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

static bool set_durations(struct live_job *job, struct draft *draft, const char *entrypoint,
                          struct pace pace, struct error *error)
{
    if (!(draft->given & field_bit(FIELD_RUNTIME)))
        draft_set_number(draft, FIELD_RUNTIME, sleep_of(entrypoint, pace.default_runtime));
    struct intern parts = {0};
    struct maker maker = {pace.venue, &parts, .name = ANONYMOUS};
    struct made made;
    bool is_made =
        maker_make(&maker, draft, draft->given, &made, error) &&
        (!made.indices || fail(error, "sbatch: one submit is one job; leave out --array"));
    maker_free(&maker);
    intern_free(&parts);
    int64_t cancel = draft_number(draft, FIELD_CANCEL, NEVER);
    job->runtime = hastened(draft->values[FIELD_RUNTIME].number, pace.speed);
    job->limit = most(hastened(made.limit, pace.speed), 1);
    job->cancel = cancel == NEVER ? NEVER
                                  : hastened(most(cancel - draft_number(draft, FIELD_SUBMIT, 0), 0),
                                             pace.speed);
    return is_made;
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

// Jobs with the same text share a shape in the scheduler.
static char *request_of(json_t *fields)
{
    for (enum field field = 0; field < FIELD_TASKS; field++)
        if (field != FIELD_USER)
            json_object_del(fields, FIELDS[field].name);
    return memory_checked(
        json_dumps(fields, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15)));
}

static bool read_job(struct live_job *job, json_t *body, struct pace pace, char **request,
                     struct error *error)
{
    struct arena arena = {0};
    struct draft draft;
    json_t *fields = json_object();
    bool read = check_body(body, error) && read_id(job, body, error) &&
                add_ray_fields(fields, body, &arena, error) &&
                add_own_fields(fields, body, error) &&
                read_fields(fields, "metadata[\"" JOB_KEY "\"]", &draft, &arena, error) &&
                set_durations(job, &draft, json_text(body, "entrypoint"), pace, error);
    if (read) {
        job->echo = echo_of(job, body);
        *request = request_of(fields);
        read = strlen(*request) <= LONGEST_REQUEST ||
               fail(error, "the job fields take over %d bytes; ask for fewer", LONGEST_REQUEST);
    }
    json_decref(fields);
    arena_free(&arena);
    return read;
}

struct live_job *submission_read(const char *body, size_t size, struct pace pace, char **request,
                                 struct error *error)
{
    json_error_t flaw;
    json_t *tree = json_loadb(size ? body : "", size, 0, &flaw);
    struct live_job *job = memory_zeroed(1, sizeof *job);
    *request = NULL;
    bool read =
        json_is_object(tree)
            ? read_job(job, tree, pace, request, error)
            : fail(error,
                   "the body must be a JSON object, such as {\"entrypoint\": \"sleep 60\"}%s%s",
                   tree ? "" : "; ", tree ? "" : flaw.text);
    json_decref(tree);
    if (read)
        return job;
    live_job_destroy(job);
    free(*request);
    return NULL;
}

bool submission_request(const char *json, struct maker *maker, struct request *request,
                        struct error *error)
{
    json_t *fields = json_loads(json, 0, NULL);
    struct arena arena = {0};
    struct draft draft;
    struct made made = {0};
    bool read = read_fields(fields, "a stored request", &draft, &arena, error);
    draft_set_number(&draft, FIELD_RUNTIME, 0);
    maker->name = ANONYMOUS;
    read = read && maker_make(maker, &draft, draft.given, &made, error);
    *request = made.request;
    json_decref(fields);
    arena_free(&arena);
    return read;
}
