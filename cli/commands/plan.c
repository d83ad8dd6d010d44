#include "sim/study/plan.h"
#include "cli/commands/studies.h"

static bool plan_and_present(struct inquiry *inquiry, struct points *tried, struct call *call)
{
    struct output *output = &inquiry->output;
    if (!inquiry_read(inquiry, call) || !plan_check(&inquiry->study, &call->error) ||
        !inquiry_start(inquiry, call, "Searching"))
        return false;
    output->summary = plan_perform(&inquiry->study, tried, &call->error);
    inquiry_stop(inquiry);
    call->unmet = json_is_null(json_object_get(output->summary, "best"));
    return output->summary && study_finish(output, call, tried, inquiry->inputs.name);
}

static bool perform(struct call *call)
{
    struct inquiry inquiry = {0};
    struct points tried = {0};
    bool done = plan_and_present(&inquiry, &tried, call);
    points_free(&tried);
    inquiry_free(&inquiry);
    return done;
}

const struct command PLAN_COMMAND = {
    .name = "plan",
    .operands = "SCENARIO --vary KEY=A..B --goal GOAL",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES_RUNS | TAKES(VARY) | TAKES_OUTPUTS,
    .summary = "Find the smallest value that meets the goals",
    .details = "It searches the range, and confirms its answer on fresh seeds. With several keys, "
               "it finds\n"
               "the cheapest combination. The exit status is 1 if no value meets the goals.\n",
    .examples =
        "  headroom plan capacity --vary cluster.h100.nodes=4..32 --goal 'wait.p95<30m' --out "
        "plan\n"
        "  headroom plan burst --vary cluster.a100.nodes=1..64 --goal 'makespan<2h' --replications "
        "20\n"
        "  headroom plan log.swf --vary cluster.machine.cpus=100..400 --goal 'wait.mean<10m'\n",
    .perform = perform,
};
