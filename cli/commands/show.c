// `headroom show`: summarises the cluster and the workload as they were read, without simulating.
#include "cli/output.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/scenario/scaling_summary.h"
#include "sim/scenario/site_summary.h"
#include "workloads/traces/workload_write.h"

struct show_state {
    struct inputs inputs;
    struct scenario scenario;
    struct replication run; // the first replication, whose jobs are drawn but never simulated
    struct output output;
};

static bool prepare(struct show_state *state, struct call *call)
{
    struct inputs *inputs = &state->inputs;
    if (!inputs_load(inputs, call, false))
        return false;
    if (!scenario_read(&state->scenario, inputs->root, &inputs->file_cache, &call->error))
        return false;
    if (!replication_prepare(&state->run, &state->scenario, 0, 1, &inputs->file_cache,
                             &call->warnings, &call->error))
        return false;
    return output_open(&state->output, call, inputs, &state->scenario);
}

static json_t *summarise(const struct show_state *state)
{
    // The figures cover every job of one replication, whatever the scenario says.
    json_t *summary = summary_heading("show", &state->scenario);
    json_put_number(summary, "replications", 1);
    json_put_number(summary, "warmup", 0);
    json_object_update_new(summary, figures_of_inputs(&state->run));
    scaling_summary_put(summary, &state->scenario.cluster_config.cluster);
    site_summary_put(summary, &state->scenario);
    site_summary_put_snapshot(summary, &state->scenario, &state->run.workload);
    return summary;
}

static bool write_workload(const struct show_state *state, struct call *call)
{
    FILE *file = folder_add(state->output.folder, "workload.csv", &call->error);
    if (!file)
        return false;

    struct job_ids ids;
    job_ids_init(&ids, &state->run.workload, &call->warnings);
    workload_write(&state->run.workload, &ids, file);
    job_ids_free(&ids);
    return true;
}

static bool show(struct show_state *state, struct call *call)
{
    if (!prepare(state, call))
        return false;

    replication_find_load(&state->run);
    if (state->scenario.has_cluster)
        caveats_of_inputs(&state->run, &call->warnings);

    state->output.summary = summarise(state);
    if (state->output.folder && !write_workload(state, call))
        return false;
    return output_finish(&state->output, call, state->inputs.name);
}

static bool perform(struct call *call)
{
    struct show_state state = {0};
    bool succeeded = show(&state, call);

    output_free(&state.output);
    replication_free(&state.run);
    scenario_free(&state.scenario);
    inputs_free(&state.inputs);
    return succeeded;
}

const struct command SHOW_COMMAND = {
    .name = "show",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES_OUTPUTS,
    .summary = "Say what was read, without simulating",
    .details =
        "SCENARIO is a YAML file, a built-in name, a folder of a Slurm site's exports, or a\n"
        "trace or node list by itself.\n"
        "With --out, it writes every job to workload.csv. Given as the workload, that file\n"
        "replays to the same result.\n",
    .examples = "  headroom show burst\n"
                "  headroom show jobs.csv\n"
                "  headroom show site/\n"
                "  headroom show pods.csv --cluster nodes.csv\n"
                "  headroom show mine.yaml --seed 7 --out drawn\n",
    .perform = perform,
};
