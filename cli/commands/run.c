#include "base/metrics/average.h"
#include "base/metrics/goal.h"
#include "base/util/memory.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/audit/audit.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/results/run_files.h"
#include "sim/study/workers.h"
#include "workloads/model/job_ids.h"

struct run {
    struct call *call;
    struct inputs inputs;
    struct scenario scenario;
    struct goals goals;
    struct output output;
    struct status_line status;
    struct replication first;   // kept for the files and the warnings
    json_t **figures;           // by replication
    struct warnings *faults;    // by replication: the first that the audit found
    _Atomic size_t fault_count; // in all
};

static bool read_goals(struct run *run)
{
    const word_array *texts = &run->call->options.values[OPTION_GOAL];
    if (texts->count == 0)
        return true;
    json_t *outline = figures_of(&run->first);
    bool read = goals_parse(&run->goals, texts->items, texts->count, outline, &run->inputs.arena,
                            &run->call->error);
    json_decref(outline);
    return read;
}

static bool prepare(struct run *run)
{
    struct call *call = run->call;
    struct inputs *inputs = &run->inputs;
    if (!inputs_load(inputs, call, false) ||
        !scenario_read(&run->scenario, inputs->root, &inputs->file_cache, &call->error) ||
        !scenario_check_whole(&run->scenario, inputs->name, &call->error))
        return false;
    inputs->file_cache.records = run->scenario.replications > 1;
    return replication_prepare(&run->first, &run->scenario, 0, 1, &inputs->file_cache,
                               &call->warnings, &call->error) &&
           read_goals(run) && output_open(&run->output, call, inputs, &run->scenario);
}

static void audit_replication(struct run *run, const struct replication *trial, size_t replication)
{
    struct findings findings = audit(&trial->config, &trial->schedule);
    if (findings.count == 0)
        return;
    run->fault_count += findings.count;
    struct job_ids ids;
    job_ids_init(&ids, &trial->workload, NULL);
    for (size_t index = 0; index < findings.count && index < FINDINGS_KEPT; index++) {
        struct finding finding = findings.first[index];
        warn(&run->faults[replication], "audit of replication %zu: job %s %s%s", replication,
             job_id(&ids, finding.job), finding.fault,
             finding.time == NEVER ? ""
                                   : phrase_of(", at %s s", exact_seconds(finding.time).text).text);
    }
    job_ids_free(&ids);
}

static bool replicate(void *context, size_t replication, struct error *error)
{
    struct run *run = context;
    bool audits = option_given(&run->call->options, OPTION_AUDIT);
    struct replication other;
    struct replication *trial = replication ? &other : &run->first;
    bool done =
        trial == &run->first || replication_prepare(trial, &run->scenario, (uint32_t)replication, 1,
                                                    &run->inputs.file_cache, NULL, error);
    trial->config.keeps_history = audits || (run->output.folder && trial == &run->first);
    trial->config.explains = run->output.folder && trial == &run->first;
    trial->config.progress = &run->status.progress;
    done = done && replication_run(trial, error);
    if (done)
        run->figures[replication] = figures_of(trial);
    if (done && audits)
        audit_replication(run, trial, replication);
    if (trial == &other)
        replication_free(trial);
    return done;
}

static bool simulate(struct run *run)
{
    size_t count = run->scenario.replications;
    run->figures = memory_zeroed(count, sizeof(json_t *));
    run->faults = memory_zeroed(count, sizeof *run->faults);
    status_line_start(&run->status, "Simulating", (int64_t)count);
    bool done = workers_run(run->call->options.threads, count, replicate, run, &run->call->error);
    status_line_stop(&run->status);
    return done;
}

static void summarise(struct run *run)
{
    struct call *call = run->call;
    size_t count = run->scenario.replications;
    run->output.summary = summary_heading("run", &run->scenario);
    json_t *runs = json_array();
    for (size_t index = 0; index < count; index++)
        json_array_append(runs, run->figures[index]);
    average_into(run->output.summary, runs);
    call->unmet = !goals_judge(run->goals, run->output.summary, runs) || run->fault_count > 0;
    json_decref(runs);
    if (option_given(&call->options, OPTION_AUDIT))
        json_put_number(json_put(run->output.summary, "audit", json_object()), "faults",
                        (double)run->fault_count);
    caveats_of_inputs(&run->first, &call->warnings);
    caveats_of_schedule(&run->first, &call->warnings);
    caveats_of_replications(run->output.summary, &call->warnings);
    for (const struct warnings *faults = run->faults; faults < run->faults + count; faults++)
        warnings_add(&call->warnings, faults);
}

static bool present(struct run *run)
{
    struct call *call = run->call;
    summarise(run);
    return (!run->output.folder ||
            run_files_write(&run->first, run->output.folder, &call->warnings, &call->error)) &&
           output_finish(&run->output, call, run->inputs.name);
}

static bool perform(struct call *call)
{
    struct run run = {.call = call};
    bool done = prepare(&run) && simulate(&run) && present(&run);
    for (size_t index = 0; run.figures && index < run.scenario.replications; index++) {
        json_decref(run.figures[index]);
        warnings_free(&run.faults[index]);
    }
    free(run.figures);
    free(run.faults);
    output_free(&run.output);
    replication_free(&run.first);
    scenario_free(&run.scenario);
    inputs_free(&run.inputs);
    return done;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES_RUNS | TAKES(AUDIT) | TAKES_OUTPUTS,
    .summary = "Simulate a workload on a cluster under a policy",
    .details = "SCENARIO is a YAML file, a built-in name, or a trace by itself.\n"
               "The exit status is 1 if a goal is missed or the audit fails.\n",
    .examples = "  headroom run burst\n"
                "  headroom run burst --set cluster.a100.nodes=8 --goal 'wait.p95<2h'\n"
                "  headroom run mine.yaml --replications 20 --out results\n"
                "  headroom run jobs.csv --cluster '{gpu: {nodes: 4, cpus: 64, gpus: 8}}'\n"
                "  headroom run log.swf.gz --policy fcfs --json\n",
    .perform = perform,
};
