#include "cli/commands/slurm.h"
#include "cli/commands/studies.h"
#include "sim/study/shards.h"

static bool check_options(const struct options *options, struct shard *shard, struct error *error)
{
    const char *part = option_value(options, OPTION_SHARD);
    if (!option_given(options, OPTION_SLURM))
        return !part || shard_parse(part, shard, error);
    if (part)
        return fail(error, "--slurm makes its own shards; leave out --shard");
    return option_given(options, OPTION_OUT) ||
           fail(error, "--slurm needs --out, on a file system that the compute nodes share");
}

static bool sweep_and_present(struct inquiry *inquiry, struct sweep *sweep, struct call *call)
{
    const struct options *options = &call->options;
    struct output *output = &inquiry->output;
    struct shard shard = {0, 1};
    if (!check_options(options, &shard, &call->error) || !inquiry_read(inquiry, call) ||
        !sweep_lay_out(sweep, &inquiry->study, &call->error) ||
        !inquiry_start(inquiry, call, "Sweeping"))
        return false;
    bool done = option_given(options, OPTION_SLURM)
                    ? slurm_sweep(sweep, inquiry, call)
                    : sweep_perform(sweep, &inquiry->study, shard, &call->error);
    inquiry_stop(inquiry);
    if (!done)
        return false;
    bool is_shard = option_given(options, OPTION_SHARD);
    output->summary = sweep_summary(sweep, is_shard ? &shard : NULL);
    call->unmet = !is_shard && sweep_is_unmet(output->summary);
    if (is_shard && output->folder) {
        FILE *file = folder_add(output->folder, SHARD_FILE, &call->error);
        if (!file)
            return false;
        shard_write(sweep, shard, file);
    }
    return study_finish(output, call, &sweep->points, inquiry->inputs.name);
}

static bool perform(struct call *call)
{
    struct inquiry inquiry = {0};
    struct sweep sweep = {0};
    bool done = sweep_and_present(&inquiry, &sweep, call);
    sweep_free(&sweep);
    inquiry_free(&inquiry);
    return done;
}

const struct command SWEEP_COMMAND = {
    .name = "sweep",
    .operands = "SCENARIO --vary KEY=VALUES",
    .min_operands = 1,
    .max_operands = 1,
    .options =
        TAKES_INPUTS | TAKES_RUNS | TAKES(VARY) | TAKES(SHARD) | TAKES(SLURM) | TAKES_OUTPUTS,
    .summary = "See how the results change with some settings",
    .details = "Every combination of the values is run, on the same jobs. With --out, an "
               "interrupted sweep\n"
               "goes on where it was. The exit status is 1 if there are goals and no setting meets "
               "them.\n",
    .examples = "  headroom sweep burst --vary cluster.a100.nodes=2..16:2 --out sizes\n"
                "  headroom sweep capacity --vary policy=fcfs,easy,greedy\n"
                "  headroom sweep log.swf --vary workload.trace.compress=1..1.5:0.1\n"
                "  headroom sweep mine.yaml --vary cluster.a100.nodes=4..64 --replications 100 \\\n"
                "      --slurm '--partition=cpu --time=30' --out big\n",
    .perform = perform,
};
