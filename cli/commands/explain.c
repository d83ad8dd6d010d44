// `headroom explain` answers one of three questions: why the cluster's GPUs were idle, why one job
// waited (--job), or how many of a request fit (--request). The answers come from sim/explain/.
#include <string.h>
#include <unistd.h>

#include "base/io/doc_read.h"
#include "base/metrics/average.h"
#include "cli/commands/replications.h"
#include "cli/output.h"
#include "sim/explain/explain.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/results/run_files.h"
#include "sim/scenario/job_scripts.h"

struct explain_state {
    struct call *call;
    const char *job;     // the value of --job, or NULL
    const char *request; // the value of --request, or NULL
    struct inputs inputs;
    struct scenario scenario;
    struct replication first; // the replication in which a job or a request is explained
    struct output output;
};

static bool is_about_cluster(const struct explain_state *state)
{
    return !state->job && !state->request;
}

// Runs a prepared replication, and returns its figures with the causes of idleness among them.
static json_t *simulate(struct replication *run, bool keeps_history, struct error *error)
{
    run->config.explains = true;
    run->config.keeps_history = keeps_history;
    if (!replication_run(run, error))
        return NULL;

    json_t *figures = figures_of(run);
    explain_idleness(run, figures);
    return figures;
}

static json_t *replicate(void *context, size_t index, struct error *error)
{
    struct explain_state *state = context;
    if (index == 0) {
        bool writes_files = state->output.folder != NULL;
        return simulate(&state->first, writes_files, error);
    }

    struct replication run;
    json_t *figures = NULL;
    if (replication_prepare(&run, &state->scenario, (uint32_t)index, 1, &state->inputs.file_cache,
                            NULL, error))
        figures = simulate(&run, false, error);
    replication_free(&run);
    return figures;
}

static bool answer_for_cluster(struct explain_state *state)
{
    struct call *call = state->call;
    json_t *runs = replications_collect(call, state->scenario.replications, replicate, state);
    if (!runs)
        return false;
    average_into(state->output.summary, runs);
    json_decref(runs);

    caveats_of_inputs(&state->first, &call->warnings);
    caveats_of_schedule(&state->first, &call->warnings);
    if (!state->output.folder)
        return true;
    return run_files_write(&state->first, state->output.folder, &call->warnings, &call->error);
}

// Simulates the run to find the job that waited longest. Of equal waits, the earliest job's counts.
static bool find_longest_wait(struct replication *run, size_t *found, struct error *error)
{
    if (!engine_run(&run->config, &run->schedule, error))
        return false;

    const struct schedule *schedule = &run->schedule;
    int64_t max_wait = -1;
    for (size_t job = 0; job < schedule->submitted; job++) {
        int64_t submit = run->workload.jobs.items[job].submit;
        if (schedule->states[job] == JOB_REJECTED || submit < run->config.warmup)
            continue;

        int64_t wait = schedule_wait_end(schedule, job) - submit;
        if (wait > max_wait) {
            max_wait = wait;
            *found = job;
        }
    }

    if (max_wait < 0)
        return fail(error, "--job longest: no job has a wait");
    return true;
}

// A job whose id is `longest` takes precedence over the keyword.
static bool find_job(struct explain_state *state, struct job_ids *ids, size_t *found)
{
    size_t count = state->first.workload.jobs.count;
    for (size_t job = 0; job < count; job++) {
        if (strcmp(job_id(ids, job), state->job) == 0) {
            *found = job;
            return true;
        }
    }

    struct error *error = &state->call->error;
    if (strcmp(state->job, "longest") == 0)
        return find_longest_wait(&state->first, found, error);

    error_write(error, false,
                "--job: there is no job '%.200s'; give an id from the jobs.csv of `run --out`",
                state->job);
    if (count > 0)
        error_append(error, ", such as %.200s", job_id(ids, 0));
    error_append(error, ", or `longest`");
    return false;
}

static bool answer_for_job(struct explain_state *state)
{
    struct call *call = state->call;
    struct job_ids ids;
    job_ids_init(&ids, &state->first.workload, &call->warnings);

    size_t job = 0;
    bool succeeded = find_job(state, &ids, &job);
    if (succeeded)
        succeeded = explain_job(&state->first, scenario_submit_context(&state->scenario), &ids, job,
                                state->output.summary, &call->error);
    job_ids_free(&ids);
    return succeeded;
}

// Whether the text is options of sbatch or the path of a job script, and not job fields as YAML.
static bool is_for_sbatch(const char *text)
{
    char first = text[strspn(text, " ")];
    if (first == '-')
        return true;

    bool looks_like_yaml = strpbrk(text, "{:") != NULL;
    return !looks_like_yaml && access(text, F_OK) == 0;
}

static bool read_job_spec(const char *text, struct job_spec *spec, struct arena *arena,
                          struct error *error)
{
    struct origin origin = {.source = "--request"};
    const struct doc *fields = NULL;
    if (is_for_sbatch(text))
        fields = doc_with(arena, NULL, "sbatch", doc_text(arena, text, origin));
    else if (!doc_read(text, origin, arena, &fields, error))
        return false;
    if (!fields)
        return fail_at(error, origin, "give job fields, as in '{gpus: 0.5, cpus: 4}'");

    if (!job_scripts_inline(&fields, arena, error))
        return false;
    if (!job_spec_read(spec, fields, arena, error))
        return false;

    // A job must have a run time, but a request that is only tried for size need not state one.
    int64_t runtime = job_spec_number(spec, FIELD_RUNTIME, 0);
    job_spec_set_number(spec, FIELD_RUNTIME, runtime);
    return true;
}

static bool build_request(struct explain_state *state, struct built_request *built)
{
    struct call *call = state->call;
    struct job_spec spec;
    if (!read_job_spec(state->request, &spec, &state->inputs.arena, &call->error))
        return false;

    struct request_builder builder = {
        .submit_context = scenario_submit_context(&state->scenario),
        .parts = &state->first.workload.parts,
        .warnings = &call->warnings,
        .name = "request",
    };
    bool succeeded = request_builder_build(&builder, &spec, spec.given, built, &call->error);
    request_builder_free(&builder);
    return succeeded;
}

static bool answer_for_request(struct explain_state *state)
{
    struct built_request built;
    if (!build_request(state, &built))
        return false;

    json_t *summary = state->output.summary;
    json_put(summary, "request", figures_of_request(&built.request));
    return explain_request(&state->first, &built.request, summary, &state->call->error);
}

static bool check_options(const struct explain_state *state)
{
    struct call *call = state->call;
    if (state->job && state->request)
        return fail(&call->error, "--request does not go with --job");
    if (!is_about_cluster(state) && option_given(&call->options, OPTION_REPLICATIONS))
        return fail(&call->error, "--replications is only for the whole cluster; a job or a "
                                  "request is explained in the first replication");
    return true;
}

static bool read_scenario(struct explain_state *state)
{
    struct error *error = &state->call->error;
    struct inputs *inputs = &state->inputs;
    struct scenario *scenario = &state->scenario;
    if (!scenario_read(scenario, inputs->root, &inputs->file_cache, error))
        return false;

    if (!is_about_cluster(state))
        scenario->replications = 1;
    if (!state->request)
        return scenario_check_complete(scenario, inputs->name, error);

    // Unless a time is given, a request is tried on the empty cluster, so no jobs are drawn.
    if (scenario->until == NEVER)
        scenario->mix.count = 0;
    return scenario_check_cluster(scenario, inputs->name, error);
}

static bool prepare(struct explain_state *state)
{
    struct call *call = state->call;
    struct inputs *inputs = &state->inputs;
    if (!inputs_load(inputs, call, true))
        return false;
    if (!check_options(state))
        return false;
    if (!read_scenario(state))
        return false;
    if (!replication_prepare(&state->first, &state->scenario, 0, 1, &inputs->file_cache,
                             &call->warnings, &call->error))
        return false;
    return output_open(&state->output, call, inputs, &state->scenario);
}

static bool answer(struct explain_state *state)
{
    state->output.summary = summary_heading("explain", &state->scenario);
    if (is_about_cluster(state))
        return answer_for_cluster(state);

    // Nothing is left out of the answer about a job or a request.
    json_put_number(state->output.summary, "warmup", 0);
    if (state->job)
        return answer_for_job(state);
    return answer_for_request(state);
}

static bool explain(struct explain_state *state)
{
    if (!prepare(state))
        return false;
    if (!answer(state) || !scenario_check_scripts(&state->scenario, &state->call->error))
        return false;
    return output_finish(&state->output, state->call, state->inputs.name);
}

static bool perform(struct call *call)
{
    struct explain_state state = {
        .call = call,
        .job = option_value(&call->options, OPTION_JOB),
        .request = option_value(&call->options, OPTION_REQUEST),
    };
    bool succeeded = explain(&state);

    output_free(&state.output);
    replication_free(&state.first);
    scenario_free(&state.scenario);
    inputs_free(&state.inputs);
    return succeeded;
}

const struct command EXPLAIN_COMMAND = {
    .name = "explain",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        TAKES_INPUTS | (TAKES_RUNS & ~TAKES(GOAL)) | TAKES(JOB) | TAKES(REQUEST) | TAKES_OUTPUTS,
    .summary = "Say why GPUs were idle, why a job waited, or how many of a request fit",
    .details = "Without --job or --request, it assigns a cause to every idle GPU-hour.\n"
               "--request is tried on the empty cluster. With --until, it is tried on the cluster\n"
               "as it is at that time. It ignores the queue: `when` says when a job would start.\n",
    .examples = "  headroom explain fragmentation\n"
                "  headroom explain fragmentation --job longest\n"
                "  headroom explain fragmentation --request '{gpus: 8, cpus: 64}' --until 3d\n",
    .perform = perform,
};
