// `headroom pack`: offers jobs to the cluster until it is full, to see how much a placement rule
// leaves unusable. The experiment itself is in sim/study/packing.h.
#include <string.h>

#include "base/metrics/average.h"
#include "base/metrics/goal.h"
#include "base/util/format.h"
#include "cli/commands/replications.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/results/figures.h"
#include "sim/scenario/override.h"
#include "sim/study/packing.h"
#include "sim/study/packing_ranking.h"

// The offered load is what the offered jobs ask for, as a multiple of the cluster's GPUs.
#define DEFAULT_OFFERED_LOAD 1.3
#define MAX_OFFERED_LOAD 10.0

enum { MAX_VALUES = 32 };

struct pack_state {
    struct call *call;
    struct inputs inputs;
    struct output output;
    struct status_line status;
    double offered_load;

    // Without --vary the axis has no key, and the scenario as it is stands for its one value.
    struct axis axis;
    struct scenario scenarios[MAX_VALUES];
    packing_curve first_curves[MAX_VALUES];
    size_t order[MAX_VALUES]; // of the values, the best first
    json_t *runs;             // by value, a list of the figures of its replications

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

static bool read_axis(struct pack_state *state)
{
    struct call *call = state->call;
    const word_array *varies = &call->options.values[OPTION_VARY];
    state->axis.count = 1;
    if (varies->count == 0)
        return true;
    if (varies->count > 1)
        return fail(&call->error, "`pack` takes one --vary");

    if (!axis_parse(&state->axis, varies->items[0], &state->inputs.arena, &call->error))
        return false;
    if (state->axis.count > MAX_VALUES)
        return fail(&call->error, "--vary: `pack` compares at most %d values", MAX_VALUES);
    return true;
}

static bool read_scenario(struct pack_state *state, size_t value)
{
    struct inputs *inputs = &state->inputs;
    struct error *error = &state->call->error;
    const struct axis *axis = &state->axis;
    const struct doc *root = inputs->root;
    if (axis->key && !override_apply(&root, axis->key, axis_value(axis, value, &inputs->arena),
                                     axis->origin, &inputs->arena, error))
        return false;

    struct scenario *scenario = &state->scenarios[value];
    if (!scenario_read(scenario, root, &inputs->file_cache, error))
        return false;
    if (scenario->replications != state->scenarios[0].replications)
        return fail(error, "--vary: every value needs the same number of replications");
    return scenario_check_complete(scenario, inputs->name, error);
}

static bool prepare(struct pack_state *state)
{
    struct call *call = state->call;
    if (!inputs_load(&state->inputs, call, true))
        return false;
    if (!read_offered_load(call, &state->offered_load))
        return false;
    if (!read_axis(state))
        return false;

    for (size_t value = 0; value < state->axis.count; value++)
        if (!read_scenario(state, value))
            return false;
    return output_open(&state->output, call, &state->inputs, &state->scenarios[0]);
}

// The runs are numbered with the replication changing fastest.
static json_t *replicate(void *context, size_t index, struct error *error)
{
    struct pack_state *state = context;
    size_t value = index / state->scenarios[0].replications;
    uint32_t replication = (uint32_t)(index % state->scenarios[0].replications);
    struct packing packing = {.scenario = &state->scenarios[value],
                              .file_cache = &state->inputs.file_cache,
                              .to = state->offered_load};

    bool keeps_curve = replication == 0 && state->output.folder;
    packing_curve *curve = keeps_curve ? &state->first_curves[value] : NULL;
    struct warnings *warnings = index == 0 ? &state->first_warnings : NULL;
    json_t *figures = packing_run_replication(&packing, replication, curve, warnings, error);
    progress_add(&state->status.progress, STEPS_PER_RUN);
    return figures;
}

static bool pack_all(struct pack_state *state)
{
    size_t replications = state->scenarios[0].replications;
    size_t count = state->axis.count * replications;
    status_line_start(&state->status, "Packing", (int64_t)count);
    json_t *figures = replications_collect(state->call, count, replicate, state);
    status_line_stop(&state->status);
    if (!figures)
        return false;

    state->runs = json_array();
    for (size_t index = 0; index < count; index++) {
        if (index % replications == 0)
            json_array_append_new(state->runs, json_array());
        json_array_append(json_array_get(state->runs, index / replications),
                          json_array_get(figures, index));
    }
    json_decref(figures);
    return true;
}

// The summary is that of the best value, with the ranking added.
static bool summarise(struct pack_state *state)
{
    struct call *call = state->call;
    const word_array *texts = &call->options.values[OPTION_GOAL];
    const json_t *any_figures = json_array_get(json_array_get(state->runs, 0), 0);
    struct goals goals;
    if (!goals_parse(&goals, texts->items, texts->count, any_figures, &state->inputs.arena,
                     &call->error))
        return false;

    json_t *ranking = NULL;
    if (state->axis.key)
        ranking = packing_rank(&state->axis, state->runs, state->order);
    size_t best = state->order[0];
    const json_t *runs = json_array_get(state->runs, best);

    // Even a trace's jobs are offered in random order, and no time passes that could be a warm-up.
    json_t *summary = summary_heading("pack", &state->scenarios[best]);
    state->output.summary = summary;
    json_put(summary, "random", json_true());
    json_put_number(summary, "warmup", 0);

    average_into(summary, runs);
    if (ranking)
        json_put(summary, "ranking", ranking);
    call->unmet = !goals_judge(goals, summary, runs);
    return true;
}

static void write_curve(const packing_curve *curve, const char *prefix, FILE *file)
{
    for (size_t index = 0; index < curve->count; index++) {
        struct packing_point point = curve->items[index];
        fprintf(file, "%s%.6f,%.6f,%.6f\n", prefix, point.offered, point.allocated,
                point.fragmented);
    }
}

static bool write_curves(const struct pack_state *state, struct folder *folder, struct error *error)
{
    FILE *file = folder_add(folder, "packing.csv", error);
    if (!file)
        return false;
    fputs("offered,allocated,fragmented\n", file);
    write_curve(&state->first_curves[state->order[0]], "", file);
    if (!state->axis.key)
        return true;

    file = folder_add(folder, "ranking.csv", error);
    if (!file)
        return false;
    fputs("rank,offered,allocated,fragmented\n", file);
    for (size_t rank = 0; rank < state->axis.count; rank++) {
        struct phrase prefix = phrase_of("%zu,", rank + 1);
        write_curve(&state->first_curves[state->order[rank]], prefix.text, file);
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
    if (folder && !write_curves(state, folder, &call->error))
        return false;
    return output_finish(&state->output, call, state->inputs.name);
}

static bool perform(struct call *call)
{
    struct pack_state state = {.call = call};
    bool succeeded = pack(&state);

    json_decref(state.runs);
    warnings_free(&state.first_warnings);
    output_free(&state.output);
    for (size_t value = 0; value < MAX_VALUES; value++) {
        array_free(&state.first_curves[value]);
        scenario_free(&state.scenarios[value]);
    }
    inputs_free(&state.inputs);
    return succeeded;
}

const struct command PACK_COMMAND = {
    .name = "pack",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES(VARY) | TAKES(PACK_TO) | TAKES(REPLICATIONS) | TAKES(GOAL) |
               TAKES(JUNIT) | TAKES(THREADS) | TAKES_OUTPUTS,
    .summary = "See how full a placement rule can get the cluster",
    .details =
        "The workload's jobs are offered in random order, and drawn again as needed.\n"
        "No job waits or ends, and a job that fits nowhere is dropped.\n"
        "With --vary, each value of one key is offered the same jobs, and they are ranked.\n",
    .examples =
        "  headroom pack pai --replications 10 --vary policy.placement=best-fit,fgd,least-waste\n"
        "  headroom pack pods.csv --cluster nodes.csv --set policy.placement=least-waste"
        " --out packed\n",
    .perform = perform,
};
