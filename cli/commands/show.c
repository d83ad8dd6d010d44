#include "cli/output.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "workloads/traces/workload_write.h"

struct show {
    struct inputs inputs;
    struct scenario scenario;
    struct replication trial;
    struct output output;
};

static bool write_workload(const struct show *show, struct call *call)
{
    FILE *file = folder_add(show->output.folder, "workload.csv", &call->error);
    if (!file)
        return false;
    struct job_ids ids;
    job_ids_init(&ids, &show->trial.workload, &call->warnings);
    workload_write(&show->trial.workload, &ids, file);
    job_ids_free(&ids);
    return true;
}

static bool read_and_show(struct show *show, struct call *call)
{
    struct inputs *inputs = &show->inputs;
    struct output *output = &show->output;
    if (!inputs_load(inputs, call, false) ||
        !scenario_read(&show->scenario, inputs->root, &inputs->file_cache, &call->error) ||
        !replication_prepare(&show->trial, &show->scenario, 0, 1, &inputs->file_cache,
                             &call->warnings, &call->error) ||
        !output_open(output, call, inputs, &show->scenario))
        return false;
    replication_screen(&show->trial);
    if (show->scenario.has_cluster)
        caveats_of_inputs(&show->trial, &call->warnings);
    output->summary = summary_heading("show", &show->scenario);
    json_put_number(output->summary, "replications", 1); // only the first is drawn
    json_put_number(output->summary, "warmup", 0);
    json_object_update_new(output->summary, figures_of_inputs(&show->trial));
    return (!output->folder || write_workload(show, call)) &&
           output_finish(output, call, inputs->name);
}

static bool perform(struct call *call)
{
    struct show show = {0};
    bool done = read_and_show(&show, call);
    output_free(&show.output);
    replication_free(&show.trial);
    scenario_free(&show.scenario);
    inputs_free(&show.inputs);
    return done;
}

const struct command SHOW_COMMAND = {
    .name = "show",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES_OUTPUTS,
    .summary = "Say what was read, without simulating",
    .details = "SCENARIO is a YAML file, a built-in name, or a trace or node list by itself.\n"
               "With --out, workload.csv holds every job, and replays to the same result.\n",
    .examples = "  headroom show burst\n"
                "  headroom show jobs.csv\n"
                "  headroom show pods.csv --cluster nodes.csv\n"
                "  headroom show mine.yaml --seed 7 --out drawn\n",
    .perform = perform,
};
