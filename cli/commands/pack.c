// `headroom pack`: offers jobs to the cluster until it is full, to see how much a placement rule
// leaves unusable. The experiment itself is in sim/study/packing.h.
#include <string.h>

#include "base/metrics/average.h"
#include "base/metrics/goal.h"
#include "cli/commands/replications.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/results/figures.h"
#include "sim/study/packing.h"

// The offered load is what the offered jobs ask for, as a multiple of the cluster's GPUs.
#define DEFAULT_OFFERED_LOAD 1.3
#define MAX_OFFERED_LOAD 10.0

struct pack_state {
    struct call *call;
    struct inputs inputs;
    struct scenario scenario;
    struct packing packing;
    struct output output;
    struct status_line status;
    json_t *figures; // a list, by replication
    packing_curve first_curve;

    // The first replication's warnings are kept apart from the call's while the workers run,
    // because the file cache may add to those from another thread.
    struct warnings first_warnings;
};

// Reads --to, which is a percentage or a plain number.
static bool read_offered_load(struct call *call, double *load)
{
    const char *text = option_value(&call->options, OPTION_PACK_TO);
    if (!text) {
        *load = DEFAULT_OFFERED_LOAD;
        return true;
    }

    size_t length = strlen(text);
    bool is_percent = length > 0 && text[length - 1] == '%';
    if (is_percent)
        text = arena_copy(&call->options.arena, text, length - 1);

    bool is_number = number_parse(text, load, &call->error);
    if (is_percent)
        *load /= 100;

    bool is_valid = is_number && *load > 0 && *load <= MAX_OFFERED_LOAD;
    if (!is_valid)
        return fail(&call->error, "--to: give the share of the GPUs that the jobs should ask for, "
                                  "such as 130%% or 1.3, and at most 1000%%");
    return true;
}

static bool prepare(struct pack_state *state)
{
    struct call *call = state->call;
    struct inputs *inputs = &state->inputs;
    struct scenario *scenario = &state->scenario;
    state->packing = (struct packing){.scenario = scenario, .file_cache = &inputs->file_cache};

    if (!inputs_load(inputs, call, true))
        return false;
    if (!read_offered_load(call, &state->packing.to))
        return false;
    if (!scenario_read(scenario, inputs->root, &inputs->file_cache, &call->error))
        return false;
    if (!scenario_check_complete(scenario, inputs->name, &call->error))
        return false;
    return output_open(&state->output, call, inputs, scenario);
}

static json_t *replicate(void *context, size_t index, struct error *error)
{
    struct pack_state *state = context;
    bool is_first = index == 0;
    packing_curve *curve = is_first && state->output.folder ? &state->first_curve : NULL;
    struct warnings *warnings = is_first ? &state->first_warnings : NULL;

    json_t *figures =
        packing_run_replication(&state->packing, (uint32_t)index, curve, warnings, error);
    progress_add(&state->status.progress, STEPS_PER_RUN);
    return figures;
}

static bool pack_all(struct pack_state *state)
{
    size_t count = state->scenario.replications;
    status_line_start(&state->status, "Packing", (int64_t)count);
    state->figures = replications_collect(state->call, count, replicate, state);
    status_line_stop(&state->status);
    return state->figures != NULL;
}

static bool summarise(struct pack_state *state)
{
    struct call *call = state->call;
    const word_array *texts = &call->options.values[OPTION_GOAL];
    struct goals goals;
    if (!goals_parse(&goals, texts->items, texts->count, json_array_get(state->figures, 0),
                     &state->inputs.arena, &call->error))
        return false;

    // Even a trace's jobs are offered in random order, and no time passes that could be a warm-up.
    json_t *summary = summary_heading("pack", &state->scenario);
    state->output.summary = summary;
    json_put(summary, "random", json_true());
    json_put_number(summary, "warmup", 0);

    average_into(summary, state->figures);
    call->unmet = !goals_judge(goals, summary, state->figures);
    return true;
}

static bool write_curve(const packing_curve *curve, struct folder *folder, struct error *error)
{
    FILE *file = folder_add(folder, "packing.csv", error);
    if (!file)
        return false;

    fputs("offered,allocated,fragmented\n", file);
    for (size_t index = 0; index < curve->count; index++) {
        struct packing_point point = curve->items[index];
        fprintf(file, "%.6f,%.6f,%.6f\n", point.offered, point.allocated, point.fragmented);
    }
    return true;
}

static bool pack(struct pack_state *state)
{
    if (!prepare(state))
        return false;
    if (!pack_all(state))
        return false;
    if (!summarise(state))
        return false;

    struct call *call = state->call;
    struct folder *folder = state->output.folder;
    warnings_add(&call->warnings, &state->first_warnings);
    if (folder && !write_curve(&state->first_curve, folder, &call->error))
        return false;
    return output_finish(&state->output, call, state->inputs.name);
}

static bool perform(struct call *call)
{
    struct pack_state state = {.call = call};
    bool succeeded = pack(&state);

    json_decref(state.figures);
    array_free(&state.first_curve);
    warnings_free(&state.first_warnings);
    output_free(&state.output);
    scenario_free(&state.scenario);
    inputs_free(&state.inputs);
    return succeeded;
}

const struct command PACK_COMMAND = {
    .name = "pack",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES(PACK_TO) | TAKES(REPLICATIONS) | TAKES(GOAL) | TAKES(THREADS) |
               TAKES_OUTPUTS,
    .summary = "See how full a placement rule can get the cluster",
    .details = "The workload's jobs are offered in random order, and drawn again as needed.\n"
               "No job waits or ends, and a job that fits nowhere is dropped.\n",
    .examples = "  headroom pack fragmentation --replications 10\n"
                "  headroom pack pods.csv --cluster nodes.csv --set policy.placement=least-waste"
                " --out packed\n",
    .perform = perform,
};
