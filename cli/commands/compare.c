// `headroom compare`: chooses among the options of a scenario (sim/study/compare.h), or sets saved
// results side by side (compare_results.h).
#include "sim/study/compare.h"

#include <math.h>
#include <regex.h>
#include <string.h>

#include "base/util/memory.h"
#include "cli/commands/compare_results.h"
#include "cli/commands/study_command.h"

// 500000, 500,000, 500k or 1.2M. Thousands may also be set off by spaces or underscores. A point
// before exactly three digits is refused, because in much of the world 500.000 is half a million.
static bool is_amount(const char *text)
{
    static const char PATTERN[] = "^([0-9]+|[0-9]{1,3}([, _][0-9]{3})+)"
                                  "((\\.[0-9]{1,2})?|(\\.[0-9]+)?[kKmM])$";
    regex_t amount;
    int status = regcomp(&amount, PATTERN, REG_EXTENDED | REG_NOSUB);
    INVARIANT(status == 0);
    bool matches = regexec(&amount, text, 0, NULL, 0) == 0;
    regfree(&amount);
    return matches;
}

static double value_of_amount(const char *text, struct arena *arena)
{
    char *digits = arena_text(arena, text);
    size_t length = 0;
    for (const char *letter = text; *letter; letter++)
        if (!strchr(", _", *letter))
            digits[length++] = *letter;
    digits[length] = '\0';

    char *suffix;
    double amount = strtod(digits, &suffix);
    if (strcasecmp(suffix, "k") == 0)
        return amount * 1e3;
    if (strcasecmp(suffix, "m") == 0)
        return amount * 1e6;
    return amount;
}

static bool read_budget(struct options *options, double *budget, struct error *error)
{
    const char *text = option_value(options, OPTION_BUDGET);
    *budget = INFINITY;
    if (!text)
        return true;

    if (is_amount(text))
        *budget = value_of_amount(text, &options->arena);
    if (!isfinite(*budget))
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
