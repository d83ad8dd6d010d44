#include "cli/commands/stress_jobs.h"

static bool load_scenario(struct stress_command *stress)
{
    struct call *call = stress->call;
    struct inputs *inputs = &stress->inputs;
    if (!inputs_load(inputs, call, stress_is_sharded(stress)))
        return false;
    if (!scenario_read(&stress->scenario, inputs->root, &inputs->file_cache, &call->error))
        return false;
    if (!scenario_check_workload(&stress->scenario, inputs->name, &call->error))
        return false;

    stress->scenario.replications = 1;
    stress->scenario.warmup = 0;
    return true;
}

// Makes a request what the head will be sent, so that the simulation has the same jobs.
static void edit_for_head(void *context, struct queue_attrs *attrs, struct request_source *source)
{
    struct stress_command *stress = context;
    int64_t speed = stress->settings.speed;
    source->begin_after = scale_time(source->begin_after, speed);
    if (attrs->switch_wait > 0)
        attrs->switch_wait = max_i64(scale_time(attrs->switch_wait, speed), 1);

    if (source->after)
        warn(&stress->call->warnings,
             "`stress` sends no dependencies, so here no job waits for another");
    source->after = NULL;
    source->job_name = NULL;

    // A job that fails is taken for a fault of the head.
    source->fails = false;
}

bool stress_make_jobs(struct stress_command *stress)
{
    struct call *call = stress->call;
    struct replication *run = &stress->run;
    if (!load_scenario(stress))
        return false;
    if (!replication_prepare(run, &stress->scenario, 0, 1, &stress->inputs.file_cache,
                             &call->warnings, &call->error))
        return false;
    if (run->workload.jobs.count == 0)
        return fail(&call->error, "%s: the workload has no jobs", stress->inputs.name);

    // The simulation sees the jobs at the same speed as the head will, because a head's own delays
    // do not scale with --speed.
    workload_scale_time(&run->workload, stress->settings.speed);
    workload_edit_requests(&run->workload,
                           (struct request_editor){.edit = edit_for_head, .context = stress});
    run->config.until = scale_time(stress->scenario.until, stress->settings.speed);

    stress->test.source.workload = &run->workload;
    stress->test.until = stress->settings.has_ramp ? NEVER : run->config.until;
    return true;
}

static struct job_prediction prediction_of(const struct replication *run, size_t job)
{
    const struct schedule *schedule = &run->schedule;
    if (job >= schedule->submitted || schedule->states[job] == JOB_REJECTED)
        return (struct job_prediction){.wait = NEVER};

    return (struct job_prediction){
        .wait = schedule_wait_end(schedule, job) - run->workload.jobs.items[job].submit,
        .has_failed = schedule->states[job] == JOB_FAILED,
    };
}

bool stress_simulate(struct stress_command *stress)
{
    if (!stress->scenario.has_cluster || stress->settings.has_ramp)
        return true;
    if (!replication_run(&stress->run, &stress->call->error))
        return false;

    size_t count = stress->run.workload.jobs.count;
    struct job_prediction *predictions =
        arena_zeroed(&stress->call->options.arena, count, sizeof *predictions);
    for (size_t job = 0; job < count; job++)
        predictions[job] = prediction_of(&stress->run, job);
    stress->test.source.predictions = predictions;
    return true;
}
