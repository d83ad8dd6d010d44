// There is one run of the queue. It gives every job's start, is watched for the job of --job, and
// is what the trials of --request branch off. The likely starts are predicted beside it.
#include "sim/when/when.h"

#include "base/io/json.h"
#include "sim/explain/wait.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/when/job_rows.h"
#include "sim/when/likely.h"
#include "sim/when/request_trials.h"

struct when_state {
    const struct when_question *question;
    struct replication *run;
    json_t *summary;
    struct error *error;

    size_t job_count; // of the snapshot
    struct job_ids ids;
    struct resolution resolution;
    struct observer silent_observer; // the engine says why jobs wait only if the run has one
    struct wait_timeline timeline;   // of --job
    struct new_job new_job;          // of --request
    struct request_trials trials;
};

static void let_jobs_without_limit_run_on(struct replication *run)
{
    run->config.until = min_i64(run->config.until, WHEN_HORIZON);
    for (size_t index = 0; index < run->workload.jobs.count; index++) {
        struct job *job = &run->workload.jobs.items[index];
        if (job->limit == NEVER)
            job->runtime = PLANNED_WITHOUT_LIMIT;
    }
}

static bool watch_job(struct when_state *state)
{
    size_t job = 0;
    if (!job_find_by_id(&state->run->workload, &state->ids, state->job_count, state->question->job,
                        &job, state->error))
        return false;

    state->timeline = wait_timeline_init(job);
    state->timeline.passes_over_down_nodes = true;
    state->run->config.observer = &state->timeline.observer;
    state->run->config.keeps_history = true;
    return true;
}

static bool prepare(struct when_state *state, struct warnings *warnings)
{
    const struct when_question *question = state->question;
    struct replication *run = state->run;
    state->job_count = run->workload.jobs.count;
    job_ids_init(&state->ids, &run->workload, warnings);
    let_jobs_without_limit_run_on(run);
    state->resolution = resolution_for(&run->config);

    run->config.observer = &state->silent_observer;
    if (question->job)
        return watch_job(state);
    if (question->request)
        return new_job_add(&state->new_job, question, warnings, state->error);
    return true;
}

static void play_to_end(const struct when_state *state, struct engine *engine)
{
    while (resolution_play_next(state->resolution, engine, NEVER))
        continue;
}

static bool play_with_request(struct when_state *state, struct engine *engine)
{
    struct request_trials *trials = &state->trials;
    state->new_job.engine = engine;
    state->new_job.resolution = state->resolution;
    request_trials_begin(trials, &state->new_job, state->question, state->error);
    while (resolution_play_next(state->resolution, engine, NEVER))
        request_trials_follow(trials);

    if (!request_trials_finish(trials))
        return false;
    json_put(state->summary, "request", request_trials_describe(trials));
    return true;
}

static void add_watched_job(struct when_state *state)
{
    // A job that never starts waits on to the end of the time that is simulated.
    wait_timeline_end(&state->timeline, state->run->config.until);

    json_t *job = json_put(state->summary, "job", json_object());
    json_put(job, "id", json_of_text(job_id(&state->ids, state->timeline.job)));
    wait_add_causes_and_blockers(job, state->run, &state->ids, &state->timeline);
}

static bool play(struct when_state *state)
{
    struct replication *run = state->run;
    struct engine *engine = engine_open(&run->config, &run->schedule);
    engine_play_until(engine, 0);

    json_t *rows = job_rows_create(run, engine, &state->ids, state->job_count);
    json_put(state->summary, "jobs", rows);

    bool succeeded = true;
    if (state->question->request)
        succeeded = play_with_request(state, engine);
    else
        play_to_end(state, engine);

    job_rows_add_starts(rows, run, engine);
    if (state->question->job)
        add_watched_job(state);
    engine_close(engine);
    return succeeded;
}

// A scenario's own `start`, or a second stream, would add jobs that the snapshot does not have.
static bool check_all_are_present(const struct workload *workload, struct error *error)
{
    if (workload->jobs.count > 0 && array_last(&workload->jobs).submit > 0)
        return fail(error, "`when` needs the snapshot as the whole workload, at time 0; leave out "
                           "`start` and the other streams");
    return true;
}

static bool answer(struct when_state *state, struct warnings *warnings)
{
    if (!check_all_are_present(&state->run->workload, state->error) || !prepare(state, warnings))
        return false;

    const struct workload *workload = &state->run->workload;
    size_t request_job = state->question->request ? state->new_job.index : NO_INDEX;
    struct process_copy prediction = likely_starts_begin(state->question, request_job);

    json_put(state->summary, "now", json_of_date(workload, 0));
    json_put_number(state->summary, "resolution", ratio(1, (double)state->resolution.divisor));
    bool is_played = play(state);
    caveats_of_running_jobs(state->run, warnings);

    bool is_predicted = likely_starts_finish(&prediction, workload,
                                             is_played ? state->summary : NULL, state->error);
    return is_played && is_predicted;
}

bool when_answer(const struct when_question *question, json_t *summary, struct warnings *warnings,
                 struct error *error)
{
    struct when_state state = {
        .question = question, .run = question->run, .summary = summary, .error = error};
    bool succeeded = answer(&state, warnings);

    question->run->config.observer = NULL;
    request_trials_free(&state.trials);
    new_job_free(&state.new_job);
    wait_timeline_free(&state.timeline);
    job_ids_free(&state.ids);
    return succeeded;
}
