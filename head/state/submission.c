#include "head/state/submission.h"

#include <string.h>
#include <sys/random.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/numbers.h"
#include "head/state/dependencies.h"
#include "head/state/submit_body.h"

// The user of a job that names none.
#define ANONYMOUS "anonymous"

// An id that the head makes up looks like one of Ray's.
#define GENERATED_PREFIX "raysubmit_"
enum { GENERATED_LETTERS = 16 };

enum { MAX_ID_BYTES = 256, MAX_REQUEST_BYTES = 4096 };

static char *generate_id(void)
{
    static const char LETTERS[] = "ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnpqrstuvwxyz123456789";
    unsigned char bytes[GENERATED_LETTERS];
    ssize_t drawn = getrandom(bytes, sizeof bytes, 0);
    INVARIANT(drawn == sizeof bytes);

    char letters[GENERATED_LETTERS + 1] = "";
    for (size_t index = 0; index < GENERATED_LETTERS; index++)
        letters[index] = LETTERS[bytes[index] % strlen(LETTERS)];
    return memory_format(GENERATED_PREFIX "%s", letters);
}

static bool fits_in_a_path(const char *id)
{
    if (strlen(id) > MAX_ID_BYTES || strcmp(id, ".") == 0 || strcmp(id, "..") == 0)
        return false;

    for (const char *letter = id; *letter; letter++)
        if (*letter == '/' || (unsigned char)*letter < ' ')
            return false;
    return true;
}

static bool read_id(struct live_job *job, const json_t *body, struct error *error)
{
    // `job_id` is Ray's older name for the same key.
    const char *id = json_text(body, "submission_id");
    if (*id == '\0')
        id = json_text(body, "job_id");

    if (!fits_in_a_path(id))
        return fail(error,
                    "submission_id must fit in a URL's path: at most %d bytes, with no slash or "
                    "control character",
                    MAX_ID_BYTES);

    if (*id == '\0')
        job->id = generate_id();
    else
        job->id = memory_text(id);
    return true;
}

// How long an entrypoint such as "sleep 60" would run; `otherwise` for any other command.
static int64_t sleep_duration(const char *entrypoint, int64_t otherwise)
{
    char command[8];
    char argument[32];
    char more;
    int words = sscanf(entrypoint, "%7s %31s %c", command, argument, &more);
    if (words != 2 || strcmp(command, "sleep") != 0)
        return otherwise;
    if (strcmp(argument, "inf") == 0 || strcmp(argument, "infinity") == 0)
        return DURATION_MAX;

    int64_t duration;
    struct error ignored;
    if (quantity_parse(QUANTITY_DURATION, argument, &duration, &ignored))
        return duration;

    // Plain digits fail to parse only if they are too many seconds to count.
    bool is_all_digits = strspn(argument, "0123456789") == strlen(argument);
    return is_all_digits ? DURATION_MAX : otherwise;
}

// `limit` gets the job's limit, which may be its partition's, before it is divided by the speed.
static bool build_request(struct job_spec spec, const struct submit_config *config,
                          struct job_request *request, int64_t *limit, struct error *error)
{
    // A limit that is a factor depends on the checkpoints as they were given, so it comes first.
    if (job_spec_has(&spec, FIELD_LIMIT))
        job_spec_set_number(&spec, FIELD_LIMIT, job_spec_limit(&spec));

    // The scheduler compares the request's durations, such as its checkpoints, with the wall clock.
    job_spec_scale_request_times(&spec, config->speed);

    struct request_builder builder = {.submit_context = config->submit_context,
                                      .parts = &request->parts,
                                      .name = ANONYMOUS,
                                      .speed = config->speed};
    struct built_request built;
    bool is_built = request_builder_build(&builder, &spec, spec.given, &built, error);
    request_builder_free(&builder);
    if (!is_built)
        return false;
    if (built.indices)
        return fail(error, "sbatch: one submit is one job; leave out --array");

    request->request = built.request;
    request->user = ANONYMOUS;
    if (job_spec_has(&spec, FIELD_USER))
        request->user = intern_text(&request->parts, spec.values[FIELD_USER].text);
    *limit = built.limit;
    return true;
}

static void set_durations(struct lifecycle_job *life, const struct job_spec *spec, int64_t limit,
                          int64_t speed)
{
    struct checkpoint checkpoint = job_spec_checkpoint(spec);
    life->runtime = scale_time(job_spec_number(spec, FIELD_RUNTIME, 0), speed);
    if (checkpoint.every > 0) {
        life->checkpoint.every = max_i64(scale_time(checkpoint.every, speed), 1);
        life->checkpoint.cost = scale_time(checkpoint.cost, speed);
    }
    life->limit = max_i64(scale_time(limit, speed), 1);
}

// A job's `cancel` is on the same clock as its `submit`, which is not the head's.
static int64_t time_until_cancel(const struct job_spec *spec, int64_t speed)
{
    int64_t cancel = job_spec_number(spec, FIELD_CANCEL, NEVER);
    if (cancel == NEVER)
        return NEVER;

    int64_t submit = job_spec_number(spec, FIELD_SUBMIT, 0);
    return scale_time(max_i64(cancel - submit, 0), speed);
}

// The parts of the body that the job's record repeats. A missing one is null.
static char *write_echo(const char *id, const json_t *body)
{
    json_t *entrypoint = json_object_get(body, "entrypoint");
    json_t *metadata = json_object_get(body, "metadata");
    json_t *runtime_env = json_object_get(body, "runtime_env");
    json_t *echo = json_pack("{ss sO sO? sO?}", "submission_id", id, "entrypoint", entrypoint,
                             "metadata", metadata, "runtime_env", runtime_env);

    char *text = memory_checked(json_dumps(echo, JSON_COMPACT | JSON_EMBED));
    json_decref(echo);
    return text;
}

// Takes the job's own id and times out of `fields`, so that jobs which ask for the same have the
// same text, and a restart reads it only once.
static char *write_request(json_t *fields, const struct job_spec *spec)
{
    // The user stays, since the scheduler may tell users apart.
    for (enum field field = 0; field < FIELD_COUNT; field++)
        if (FIELDS[field].home == FIELD_HOME_JOB && field != FIELD_USER)
            json_object_del(fields, FIELDS[field].name);

    // The limit decides which partitions take a job that has `sbatch`.
    if (job_spec_has(spec, FIELD_SBATCH) && job_spec_has(spec, FIELD_LIMIT)) {
        int64_t limit = job_spec_limit(spec);
        struct phrase text = phrase_of("none");
        if (limit != NEVER)
            text = exact_seconds(limit);
        json_put(fields, FIELDS[FIELD_LIMIT].name, json_string(text.text));
    }
    return memory_checked(json_dumps(fields, JSON_COMPACT | JSON_REAL_PRECISION(15)));
}

// The fields of a job that was under way before the clock started would let it pass the queue.
static bool check_is_new(const struct job_spec *spec, struct error *error)
{
    field_set of_old_jobs = field_bit(FIELD_PRIOR_WAIT) | field_bit(FIELD_PRIOR_AGE) |
                            field_bit(FIELD_PRIOR_RUNTIME) | field_bit(FIELD_RUNNING_ON);
    if (job_spec_number(spec, FIELD_ALREADY_RUNNING, 0) > 0)
        of_old_jobs |= field_bit(FIELD_ALREADY_RUNNING);

    field_set given = spec->given & of_old_jobs;
    if (given)
        return fail(error, "%s: a submit cannot pass the queue; leave it out",
                    FIELDS[field_set_first(given)].name);
    return true;
}

// `fields` is an empty object, and it and `arena` are for the work.
static bool read_job(struct live_job *job, struct job_request *request, const json_t *body,
                     const struct submit_config *config, json_t *fields, struct arena *arena,
                     struct error *error)
{
    if (!read_id(job, body, error))
        return false;
    job->echo = write_echo(job->id, body);

    struct job_spec spec;
    if (!submit_body_read_fields(body, fields, &spec, arena, error))
        return false;
    if (!check_is_new(&spec, error))
        return false;
    if (!job_spec_has(&spec, FIELD_RUNTIME)) {
        int64_t runtime = sleep_duration(json_text(body, "entrypoint"), config->default_runtime);
        job_spec_set_number(&spec, FIELD_RUNTIME, runtime);
    }

    int64_t limit = NEVER;
    if (!build_request(spec, config, request, &limit, error))
        return false;
    set_durations(&job->life, &spec, limit, config->speed);
    request->cancel_after = time_until_cancel(&spec, config->speed);

    dependencies_set_terms(job, request_source(&request->request), request->user, config->speed,
                           false);
    job->life.terms.no_requeue = request_ext(&request->request)->queue.no_requeue != 0;

    request->json = write_request(fields, &spec);
    job->request_bytes = strlen(request->json);
    if (job->request_bytes > MAX_REQUEST_BYTES)
        return fail(error, "the job fields take over %d bytes; ask for fewer", MAX_REQUEST_BYTES);
    return true;
}

struct live_job *submission_read(const char *body, size_t size, const struct submit_config *config,
                                 struct job_request *request, struct error *error)
{
    *request = (struct job_request){.cancel_after = NEVER};
    json_t *tree = submit_body_parse(body, size, error);
    if (!tree)
        return NULL;

    struct live_job *job = live_job_create();
    json_t *fields = json_object();
    struct arena arena = {0};
    bool is_read = read_job(job, request, tree, config, fields, &arena, error);
    arena_free(&arena);
    json_decref(fields);
    json_decref(tree);

    if (!is_read) {
        live_job_destroy(job);
        return NULL;
    }
    return job;
}

bool job_request_read(struct job_request *request, const char *json,
                      const struct submit_config *config, struct error *error)
{
    *request = (struct job_request){.cancel_after = NEVER};
    json_t *fields = json_loads(json, 0, NULL);
    struct arena arena = {0};
    struct job_spec spec;
    bool is_read = job_spec_read_json(&spec, fields, "a stored request", &arena, error);
    if (is_read) {
        // The builder needs a run time, though the request does not depend on it.
        int64_t unused_limit = NEVER;
        job_spec_set_number(&spec, FIELD_RUNTIME, 0);
        is_read = build_request(spec, config, request, &unused_limit, error);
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
