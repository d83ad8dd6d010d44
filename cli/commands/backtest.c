// `headroom backtest`: measures the likely starts of `when` on a history with recorded waits. The
// measurement itself is in sim/prediction/backtest.h.
#include "sim/prediction/backtest.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/results/figures.h"
#include "sim/study/workers.h"

enum { DEFAULT_MOMENTS = 300 };

// As much as `capture` saves unless it is told otherwise.
#define DEFAULT_SINCE (30 * DAY)

struct backtest_state {
    struct inputs inputs;
    struct scenario scenario;
    struct replication run; // its jobs are the history; it is never simulated as a whole
    struct backtest backtest;
    struct status_line status;
    struct output output;
};

static bool prepare(struct backtest_state *state, struct call *call)
{
    int64_t since;
    int64_t moments;
    const struct number_option numbers[] = {
        {OPTION_BACKTEST_SINCE, QUANTITY_DURATION, .number = &since, .default_value = DEFAULT_SINCE,
         .example = "30d"},
        {OPTION_MOMENTS, QUANTITY_COUNT, .number = &moments, .default_value = DEFAULT_MOMENTS,
         .example = "300"},
    };
    if (!options_read_numbers(&call->options, numbers, LENGTH(numbers), &call->error))
        return false;

    struct inputs *inputs = &state->inputs;
    if (!inputs_load(inputs, call, false))
        return false;
    if (!scenario_read(&state->scenario, inputs->root, &inputs->file_cache, &call->error))
        return false;
    if (!scenario_check_complete(&state->scenario, inputs->name, &call->error))
        return false;
    if (!replication_prepare(&state->run, &state->scenario, 0, 1, &inputs->file_cache,
                             &call->warnings, &call->error))
        return false;

    if (!backtest_init(&state->backtest, &state->run.config, since, (size_t)moments, &call->error))
        return failed_at(&call->error, (struct origin){.source = inputs->name});
    return true;
}

static bool do_moment(void *context, size_t moment, struct error *error)
{
    struct backtest_state *state = context;
    backtest_moment(&state->backtest, moment);
    progress_add(&state->status.progress, STEPS_PER_RUN);
    return scenario_check_scripts(&state->scenario, error);
}

static bool measure(struct backtest_state *state, struct call *call)
{
    if (!prepare(state, call))
        return false;

    size_t moments = state->backtest.moments;
    status_line_start(&state->status, "Predicting", (int64_t)moments);
    bool is_done = workers_run(call->options.threads, moments, do_moment, state, &call->error);
    status_line_stop(&state->status);
    if (!is_done)
        return false;

    // Whatever the scenario says, there is one history, and all of it counts.
    json_t *summary = summary_heading("backtest", &state->scenario);
    json_put_number(summary, "replications", 1);
    json_put_number(summary, "warmup", 0);
    json_object_update_new(summary, backtest_figures(&state->backtest));
    state->output.summary = summary;
    return output_finish(&state->output, call, state->inputs.name);
}

static bool perform(struct call *call)
{
    struct backtest_state state = {0};
    bool succeeded = measure(&state, call);

    output_free(&state.output);
    backtest_free(&state.backtest);
    replication_free(&state.run);
    scenario_free(&state.scenario);
    inputs_free(&state.inputs);
    return succeeded;
}

const struct command BACKTEST_COMMAND = {
    .name = "backtest",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES(BACKTEST_SINCE) | TAKES(MOMENTS) | TAKES(THREADS) | TAKES(JSON),
    .summary = "Measure how well `when` would have predicted a history's starts",
    .details =
        "SCENARIO is a site's folder, or any trace with recorded waits. It is cut at many\n"
        "moments. At each, the starts of the waiting jobs are predicted from what was known\n"
        "then, and compared with the recorded ones.\n",
    .examples = "  headroom backtest site/\n"
                "  headroom backtest log.swf.gz --since 14d --moments 1000 --json\n",
    .perform = perform,
};
