#include "sim/when/new_job.h"

#include "base/util/memory.h"
#include "sim/engine/job_terms.h"
#include "sim/when/begin_time.h"
#include "workloads/sbatch/sbatch.h"

// The name of its stream and its id, and its user's if it has none.
static const char NAME[] = "request";

static bool begin_spec(struct new_job *job, const char *options, struct job_spec *spec,
                       struct error *error)
{
    if (job->fields) {
        *spec = *job->fields;
        return true;
    }

    options = begin_time_as_delay(options, &job->run->workload, &job->arena, error);
    job_spec_init(spec, (struct origin){.source = "--request"});
    job_spec_set_text(spec, FIELD_SBATCH, options);
    return options != NULL;
}

static bool build(struct new_job *job, const char *options, int64_t age,
                  struct built_request *built, struct error *error)
{
    struct job_spec spec;
    if (!begin_spec(job, options, &spec, error))
        return false;

    job_spec_set_number(&spec, FIELD_RUNTIME, 0);
    job_spec_set_number(&spec, FIELD_PRIOR_AGE, age);
    if (job->user)
        job_spec_set_text(&spec, FIELD_USER, job->user);

    request_builder_next_job(&job->builder);
    if (!request_builder_build(&job->builder, &spec, spec.given, built, error))
        return false;

    const struct intern *users = &job->run->workload.users;
    uint32_t user = job->user ? intern_find(users, job->user, strlen(job->user)) : NO_INDEX;
    built->request = workload_raised_request(&job->run->workload, built->request, user);
    return true;
}

// For options that were made from those that new_job_add has accepted.
static struct built_request build_again(struct new_job *job, const char *options, int64_t age)
{
    struct built_request built;
    struct error error;
    bool is_built = build(job, options, age, &built, &error);
    INVARIANT(is_built);
    return built;
}

static void set_request(struct new_job *job, const struct built_request *built)
{
    struct workload *workload = &job->run->workload;
    struct job *record = &workload->jobs.items[job->index];
    record->request = intern_add(&workload->requests, &built->request, sizeof built->request);
    record->limit = built->limit;
    record->runtime = built->limit == NEVER ? PLANNED_WITHOUT_LIMIT : built->limit;
}

static bool check_syntax(const char *options, struct error *error)
{
    struct arena arena = {0};
    struct sbatch job;
    sbatch_read(&job, options, &arena, NULL);
    bool is_understood = !job.refusal || fail(error, "--request: %s", job.refusal);

    sbatch_free(&job);
    arena_free(&arena);
    return is_understood;
}

// Slurm forgets a job soon after its end, but the id may as well be a slip.
static void warn_of_unknown_dependency(const struct workload *workload, struct warnings *warnings)
{
    struct workload_terms *terms = workload_terms_create(workload);
    const char *id = workload_terms_unknown_id(terms);
    if (id)
        warn(warnings,
             "a dependency names the job %.80s, which neither waits nor runs in the snapshot, so "
             "it counts as met",
             id);
    workload_terms_destroy(terms);
}

bool new_job_add(struct new_job *job, const struct when_question *question,
                 struct warnings *warnings, struct error *error)
{
    struct workload *workload = &question->run->workload;
    *job = (struct new_job){
        .run = question->run,
        .index = workload->jobs.count,
        .user = question->user,
        .groups = question->groups,
        .fields = question->request_fields,
        .builder = {.submit_context = scenario_submit_context(question->scenario),
                    .parts = &workload->parts,
                    .warnings = warnings,
                    .name = NAME,
                    .makes_workload = true},
    };

    // It has an age from the first, as the engine looks for ages only where some job has one.
    struct built_request built;
    if (!job->fields && !check_syntax(question->request, error))
        return false;
    if (!build(job, question->request, 1, &built, error))
        return false;
    job->builder.warnings = NULL;

    struct job record = {
        .submit = NEVER,
        .cancel = NEVER,
        .recorded_wait = NEVER,
        .user = intern_add_text(&workload->users, job->user ? job->user : NAME),
        .id = intern_add_text(&workload->ids, NAME),
        .id_kind = ID_TEXT,
        .stream = (uint16_t)intern_add_text(&workload->streams, NAME),
    };
    array_push(&workload->jobs, record);
    set_request(job, &built);
    if (request_source(&built.request)->after)
        warn_of_unknown_dependency(workload, warnings);
    return true;
}

void new_job_free(struct new_job *job)
{
    request_builder_free(&job->builder);
    arena_free(&job->arena);
}

struct admitted_job new_job_admit(struct new_job *job, const char *options)
{
    struct built_request built = build_again(job, options, 0);
    struct scheduler *scheduler = engine_scheduler(job->engine);
    struct admitted_job admitted = {
        .request = built.request,
        .submission = {.shape = scheduler_shape_for(scheduler, &built.request),
                       .limit = built.limit,
                       .more_jobs = max_i64((int64_t)built.index_count - 1, 0)},
    };

    admitted.refusal = scheduler_rejection(scheduler, admitted.submission.shape);
    if (!admitted.refusal)
        admitted.refusal = scheduler_refusal(scheduler, &admitted.submission);
    return admitted;
}

// Plays the instant of the submit, which comes straight after the present one.
static void submit(struct new_job *job, const char *options)
{
    int64_t time = engine_now(job->engine) + 1;
    struct built_request built = build_again(job, options, time);
    set_request(job, &built);

    struct job *record = &job->run->workload.jobs.items[job->index];
    record->submit = time;
    engine_note_request(job->engine, record->request);
    engine_play_until(job->engine, time);
}

struct trial_result new_job_play(struct new_job *job, const char *options, int64_t deadline)
{
    const struct schedule *schedule = &job->run->schedule;
    struct trial_result trial = {.start = NEVER};
    submit(job, options);
    if (schedule->submitted <= job->index)
        return trial;

    const struct outcome *outcome = &schedule->outcomes[job->index];
    while (outcome->start == NEVER && schedule->states[job->index] == JOB_PENDING &&
           resolution_play_next(job->resolution, job->engine, deadline))
        trial.instants++;

    if (outcome->start <= deadline)
        trial.start = outcome->start;
    return trial;
}

void new_job_first_wait(struct new_job *job, const char *options, struct job_wait *wait)
{
    submit(job, options);
    if (job->run->schedule.submitted > job->index)
        job_wait_now(wait, job->run, job->engine, job->index);
}
