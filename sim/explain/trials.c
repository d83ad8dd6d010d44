#include "sim/explain/trials.h"

#include "base/io/process_copy.h"

struct trial {
    struct trials *trials;
    const struct changed_job *job;
    int64_t until;
};

// This runs in the copy, so it neither restores nor frees anything.
static void play_trial(void *context, void *answer)
{
    const struct trial *trial = context;
    struct trials *trials = trial->trials;
    struct workload *workload = &trials->run->workload;
    struct job *job = &workload->jobs.items[trials->job];
    job->request = intern_add(&workload->requests, &trial->job->request, sizeof(struct request));
    job->limit = trial->job->limit;

    struct engine *engine = trials->paused;
    if (engine)
        engine_note_request(engine, job->request);
    else
        engine = engine_open(&trials->config, &trials->schedule);
    engine_play_until(engine, trial->until);

    struct trial_result *result = answer;
    result->state = trials->schedule.states[trials->job];
    result->fails_by_itself = schedule_ending(&trials->schedule, trials->job) == ENDING_OWN_FAILURE;
    result->start = trials->schedule.outcomes[trials->job].start;
}

static void play_common_part(struct trials *trials)
{
    // The trials may look beyond the run's own end, to see that a changed job ends well.
    trials->config = sim_config_unobserved(&trials->run->config);
    trials->config.until = NEVER;

    // A rule that is told of all jobs in advance may place even the earlier ones differently.
    if (policy_learns_in_advance(trials->config.policy))
        return;

    trials->paused = engine_open(&trials->config, &trials->schedule);
    engine_play_until(trials->paused, trials->run->workload.jobs.items[trials->job].submit - 1);
}

struct trial_result trials_run(struct trials *trials, const struct changed_job *job, int64_t until)
{
    if (!trials->paused)
        play_common_part(trials);

    struct trial trial = {.trials = trials, .job = job, .until = until};
    struct trial_result result;
    if (!trials->has_failed &&
        process_copy_call(play_trial, &trial, &result, sizeof result, trials->error))
        return result;

    trials->has_failed = true;
    return (struct trial_result){.state = JOB_PENDING, .start = NEVER};
}

void trials_free(struct trials *trials)
{
    if (!trials->paused)
        return;
    engine_close(trials->paused);
    schedule_free(&trials->schedule);
}
