#include <string.h>
#include <unistd.h>

#include "base/io/doc_read.h"
#include "base/io/json.h"
#include "base/metrics/average.h"
#include "base/util/memory.h"
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "sim/explain/explain.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/results/run_files.h"
#include "sim/scenario/job_scripts.h"
#include "sim/study/workers.h"

struct question {
    struct call *call;
    struct inputs inputs;
    struct scenario scenario;
    struct replication trial; // the first replication
    struct output output;
    json_t **figures; // by replication
};

static bool replicate(void *context, size_t replication, struct error *error)
{
    struct question *question = context;
    struct replication other;
    struct replication *trial = replication ? &other : &question->trial;
    bool done =
        !replication || replication_prepare(trial, &question->scenario, (uint32_t)replication, 1,
                                            &question->inputs.file_cache, NULL, error);
    trial->config.explains = true;
    trial->config.keeps_history = !replication && question->output.folder;
    if ((done = done && replication_run(trial, error)))
        explain_idleness(trial, question->figures[replication] = figures_of(trial));
    if (replication)
        replication_free(trial);
    return done;
}

static bool ask_of_cluster(struct question *question)
{
    struct call *call = question->call;
    size_t count = question->scenario.replications;
    question->figures = memory_zeroed(count, sizeof(json_t *));
    bool done = workers_run(call->options.threads, count, replicate, question, &call->error);
    json_t *runs = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append_new(runs, question->figures[index]);
    free(question->figures);
    if (done) {
        average_into(question->output.summary, runs);
        caveats_of_inputs(&question->trial, &call->warnings);
        caveats_of_schedule(&question->trial, &call->warnings);
    }
    json_decref(runs);
    return done &&
           (!question->output.folder || run_files_write(&question->trial, question->output.folder,
                                                        &call->warnings, &call->error));
}

static bool find_longest(struct replication *trial, size_t *longest, struct error *error)
{
    if (!engine_run(&trial->config, &trial->schedule, error))
        return false;
    const struct schedule *schedule = &trial->schedule;
    int64_t most_waited = -1;
    for (size_t job = 0; job < schedule->submitted; job++) {
        int64_t submit = trial->workload.jobs.items[job].submit;
        if (schedule->states[job] != JOB_REJECTED && submit >= trial->config.warmup &&
            schedule_wait_end(schedule, job) - submit > most_waited) {
            most_waited = schedule_wait_end(schedule, job) - submit;
            *longest = job;
        }
    }
    return most_waited >= 0 || fail(error, "--job longest: no job has a wait");
}

static bool ask_of_job(struct question *question, const char *wanted)
{
    struct call *call = question->call;
    struct replication *trial = &question->trial;
    struct job_ids ids;
    job_ids_init(&ids, &trial->workload, &call->warnings);
    size_t count = trial->workload.jobs.count;
    size_t job = 0;
    while (job < count && strcmp(job_id(&ids, job), wanted) != 0)
        job++;
    bool done = job < count ||
                (strcmp(wanted, "longest") == 0
                     ? find_longest(trial, &job, &call->error)
                     : fail(&call->error,
                            "--job: there is no job '%.200s'; give an id from the jobs.csv of `run "
                            "--out`%s%.200s, or `longest`",
                            wanted, count ? ", such as " : "", count ? job_id(&ids, 0) : ""));
    done = done && explain_job(trial, &ids, job, question->output.summary, &call->error);
    job_ids_free(&ids);
    return done;
}

static bool ask_of_request(struct question *question, const char *yaml)
{
    struct error *error = &question->call->error;
    struct origin origin = {"--request", 0};
    const struct doc *fields = NULL;
    struct job_spec spec;
    // Options of sbatch, or a script, may stand by themselves.
    if (yaml[strspn(yaml, " ")] == '-' || (!strpbrk(yaml, "{:") && access(yaml, F_OK) == 0))
        fields = doc_with(&question->inputs.arena, NULL, "sbatch",
                          doc_text(&question->inputs.arena, yaml, origin));
    if ((!fields && !doc_read(yaml, origin, &question->inputs.arena, &fields, error)) ||
        !(fields || fail_at(error, origin, "give job fields, as in '{gpus: 0.5, cpus: 4}'")) ||
        !job_scripts_inline(&fields, &question->inputs.arena, error) ||
        !job_spec_read(&spec, fields, &question->inputs.arena, error))
        return false;
    struct warnings *warnings = &question->call->warnings;
    struct request_builder request_builder = {scenario_submit_context(&question->scenario),
                                              &question->trial.workload.parts, warnings,
                                              .name = "request"};
    struct built_request made;
    job_spec_set_number(&spec, FIELD_RUNTIME, job_spec_number(&spec, FIELD_RUNTIME, 0));
    bool is_made = request_builder_build(&request_builder, &spec, spec.given, &made, error);
    request_builder_free(&request_builder);
    if (!is_made)
        return false;
    json_put(question->output.summary, "request", figures_of_request(&made.request));
    return explain_request(&question->trial, &made.request, question->output.summary, error);
}

static bool ask(struct question *question)
{
    struct call *call = question->call;
    struct inputs *inputs = &question->inputs;
    struct scenario *scenario = &question->scenario;
    const char *job = option_value(&call->options, OPTION_JOB);
    const char *request = option_value(&call->options, OPTION_REQUEST);
    if (!inputs_load(inputs, call, true) ||
        (job &&
         !options_refuse(&call->options, TAKES(REQUEST), "does not go with --job", &call->error)) ||
        ((job || request) &&
         !options_refuse(
             &call->options, TAKES(REPLICATIONS),
             "is only for the whole cluster; a job or a request is explained on the first",
             &call->error)) ||
        !scenario_read(scenario, inputs->root, &inputs->file_cache, &call->error) ||
        !(request ? scenario_check_cluster : scenario_check_whole)(scenario, inputs->name,
                                                                   &call->error))
        return false;
    scenario->replications = job || request ? 1 : scenario->replications;
    scenario->mix.count = request && scenario->until == NEVER ? 0 : scenario->mix.count;
    if (!replication_prepare(&question->trial, scenario, 0, 1, &inputs->file_cache, &call->warnings,
                             &call->error) ||
        !output_open(&question->output, call, inputs, scenario))
        return false;
    question->output.summary = summary_heading("explain", scenario);
    if (job || request)
        json_put_number(question->output.summary, "warmup", 0);
    return (job       ? ask_of_job(question, job)
            : request ? ask_of_request(question, request)
                      : ask_of_cluster(question)) &&
           output_finish(&question->output, call, inputs->name);
}

static bool perform(struct call *call)
{
    struct question question = {.call = call};
    bool done = ask(&question);
    output_free(&question.output);
    replication_free(&question.trial);
    scenario_free(&question.scenario);
    inputs_free(&question.inputs);
    return done;
}

const struct command EXPLAIN_COMMAND = {
    .name = "explain",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        TAKES_INPUTS | (TAKES_RUNS & ~TAKES(GOAL)) | TAKES(JOB) | TAKES(REQUEST) | TAKES_OUTPUTS,
    .summary = "Say why GPUs were idle, why a job waited, or how many of a request fit",
    .details =
        "By itself, it gives every idle GPU-hour one cause.\n"
        "--request looks at the empty cluster, or with --until at the cluster at that time.\n",
    .examples = "  headroom explain fragmentation\n"
                "  headroom explain fragmentation --job longest\n"
                "  headroom explain fragmentation --request '{gpus: 8, cpus: 64}' --until 3d\n",
    .perform = perform,
};
