// `headroom plan`: searches for the smallest value that meets the goals. The search itself is in
// sim/study/plan.h.
#include "sim/study/plan.h"
#include "cli/commands/study_command.h"

static json_t *find_answer(struct study *study, void *context, struct points *tried,
                           struct error *error)
{
    (void)context;
    return plan_find_answer(study, tried, error);
}

static bool plan(struct study_command *command, struct points *tried, struct call *call)
{
    if (!study_command_read(command, call))
        return false;
    if (!plan_check(&command->study, &call->error))
        return false;
    if (!study_command_start(command, call, "Searching"))
        return false;

    json_t *summary = study_command_answer(command, find_answer, NULL, tried, &call->error);
    study_command_stop(command);
    if (!summary)
        return false;

    command->output.summary = summary;
    call->unmet = json_is_null(json_object_get(summary, "best"));
    return study_output_finish(&command->output, call, tried, command->inputs.name);
}

static bool perform(struct call *call)
{
    struct study_command command = {0};
    struct points tried = {0};
    bool succeeded = plan(&command, &tried, call);

    points_free(&tried);
    study_command_free(&command);
    return succeeded;
}

const struct command PLAN_COMMAND = {
    .name = "plan",
    .operands = "SCENARIO --vary KEY=A..B [--goal GOAL]",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES_RUNS | TAKES(VARY) | TAKES_OUTPUTS | TAKES(JUNIT),
    .summary = "Find the smallest value that meets the goals",
    .details = "It searches the range, and confirms its answer on fresh seeds. With several keys,\n"
               "it finds the cheapest combination. Where a pool scales, it finds the value with\n"
               "the least total cost, and needs no goal.\n"
               "The exit status is 1 if no value meets the goals.\n",
    .examples =
        "  headroom plan capacity --vary cluster.h100.nodes=4..32 --goal 'wait.p95<30m'"
        " --out plan\n"
        "  headroom plan burst --vary cluster.a100.nodes=1..64 --goal 'makespan<2h'"
        " --replications 20\n"
        "  headroom plan own-or-rent --vary cluster.owned.nodes=0..32 --out decision\n"
        "  headroom plan log.swf --vary cluster.machine.cpus=100..400 --goal 'wait.mean<10m'\n",
    .perform = perform,
};
