// `headroom compare`: chooses among the options of a scenario (sim/study/compare.h), or sets saved
// results side by side (compare_results.h).
#include "sim/study/compare.h"

#include <math.h>

#include "base/util/money.h"
#include "cli/commands/compare_results.h"
#include "cli/commands/study_command.h"

static bool read_budget(const struct options *options, double *budget, struct error *error)
{
    const char *text = option_value(options, OPTION_BUDGET);
    *budget = INFINITY;
    if (text && !money_parse(text, budget))
        return fail(error,
                    "--budget: '%.80s' is not an amount; write it like 500000, 500k or 1.2M, "
                    "without its currency",
                    text);
    return true;
}

static json_t *find_answer(struct study *study, void *context, struct points *played,
                           struct error *error)
{
    const struct demands *demands = context;
    return compare_options(study, *demands, played, error);
}

static bool compare_scenario(struct study_command *command, struct points *played,
                             struct call *call)
{
    struct error *error = &call->error;
    if (!options_refuse(&call->options, TAKES(TOLERANCE) | TAKES(LATEST),
                        "is for saved results; name two or more result folders", error))
        return false;

    struct demands demands = {0};
    if (!read_budget(&call->options, &demands.budget, error))
        return false;
    if (!study_command_load(command, call))
        return false;
    struct texts goals = option_texts(&call->options, OPTION_GOAL);
    if (!compare_open(&command->study, goals, &demands, &call->warnings, error))
        return false;
    if (!study_command_start(command, call, "Comparing"))
        return false;

    json_t *summary = study_command_answer(command, find_answer, &demands, played, error);
    study_command_stop(command);
    if (!summary)
        return false;

    command->output.summary = summary;
    call->unmet = json_is_null(json_object_get(summary, "best"));
    return study_output_finish(&command->output, call, played, command->inputs.name);
}

static bool perform(struct call *call)
{
    if (operands_are_results(call))
        return compare_results(call);

    struct study_command command = {0};
    struct points played = {0};
    bool succeeded = compare_scenario(&command, &played, call);

    points_free(&played);
    study_command_free(&command);
    return succeeded;
}

const struct command COMPARE_COMMAND = {
    .name = "compare",
    .operands = "SCENARIO | DIR DIR...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = TAKES_INPUTS | TAKES_RUNS | TAKES(BUDGET) | TAKES(TOLERANCE) | TAKES(LATEST) |
               TAKES_OUTPUTS | TAKES(JUNIT),
    .summary = "Choose among a scenario's options, or compare saved results",
    .details =
        "It plays each of the scenario's `options`, and the scenario as it is, on the same jobs.\n"
        "The best is the cheapest that meets the goals within the budget, or with no goal the one\n"
        "with the least mean turnaround. The exit status is 1 if none is good enough.\n"
        "\n"
        "Given the --out folders of `run` or `stress`, it compares them with the first. The exit\n"
        "status is then 1 if one is worse by more than the tolerance and the noise.\n",
    .examples = "  headroom compare which-gpus --goal 'wait.p95<1h' --budget 1M --out decision\n"
                "  headroom compare which-gpus --goal 'wait.p95<1h' --goal 'lasts>=2'\n"
                "  headroom compare last-week tonight --tolerance 20%\n"
                "  headroom compare nightly/* --latest --junit junit.xml\n",
    .perform = perform,
};
