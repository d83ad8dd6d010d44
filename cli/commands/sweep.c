// `headroom sweep`: runs every combination of the varied keys. It does all the runs here, or one
// shard of them (--shard), or hands the shards to a Slurm job array (--slurm).
#include "cli/commands/job_array.h"
#include "cli/commands/study_command.h"
#include "sim/study/shards.h"

static bool check_slurm_option(const struct options *options, struct error *error)
{
    if (!option_given(options, OPTION_SLURM))
        return true;
    if (option_given(options, OPTION_SHARD))
        return fail(error, "--slurm makes its own shards; leave out --shard");
    if (!option_given(options, OPTION_OUT))
        return fail(error, "--slurm needs --out, on a file system that the compute nodes share");
    return true;
}

// Without --shard, the whole sweep is shard 0 of 1.
static bool read_shard(const struct options *options, struct shard *shard, struct error *error)
{
    const char *text = option_value(options, OPTION_SHARD);
    if (text)
        return shard_parse(text, shard, error);
    *shard = (struct shard){.index = 0, .count = 1};
    return true;
}

static bool do_runs(struct study_command *command, struct sweep *sweep, struct shard shard,
                    struct call *call)
{
    if (!study_command_start(command, call, "Sweeping"))
        return false;

    bool succeeded;
    if (option_given(&call->options, OPTION_SLURM))
        succeeded = job_array_run_sweep(sweep, command, call);
    else
        succeeded = sweep_simulate(sweep, &command->study, shard, &call->error);
    study_command_stop(command);
    return succeeded;
}

// A shard has only some of the runs, so whether the goals are met is left to `merge`.
static bool finish_shard(struct study_command *command, struct sweep *sweep, struct shard shard,
                         struct call *call)
{
    struct output *output = &command->output;
    output->summary = sweep_summary(sweep, &shard);
    if (output->folder) {
        FILE *file = folder_add(output->folder, SHARD_FILE, &call->error);
        if (!file)
            return false;
        shard_write(sweep, shard, file);
    }
    return study_output_finish(output, call, &sweep->points, command->inputs.name);
}

static bool run_sweep(struct study_command *command, struct sweep *sweep, struct call *call)
{
    struct shard shard;
    if (!check_slurm_option(&call->options, &call->error))
        return false;
    if (!read_shard(&call->options, &shard, &call->error))
        return false;
    if (!study_command_read(command, call))
        return false;
    if (!sweep_init(sweep, &command->study, &call->error))
        return false;

    if (!do_runs(command, sweep, shard, call))
        return false;

    if (option_given(&call->options, OPTION_SHARD))
        return finish_shard(command, sweep, shard, call);
    return sweep_output_finish(&command->output, call, sweep, command->inputs.name);
}

static bool perform(struct call *call)
{
    struct study_command command = {0};
    struct sweep sweep = {0};
    bool succeeded = run_sweep(&command, &sweep, call);

    sweep_free(&sweep);
    study_command_free(&command);
    return succeeded;
}

const struct command SWEEP_COMMAND = {
    .name = "sweep",
    .operands = "SCENARIO --vary KEY=VALUES",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES_RUNS | TAKES(VARY) | TAKES(SHARD) | TAKES(SLURM) |
               TAKES_OUTPUTS | TAKES(JUNIT),
    .summary = "See how the results change with some settings",
    .details =
        "Every combination of the values is run on the same jobs. With --out, an interrupted\n"
        "sweep resumes when you run the same command again.\n"
        "The exit status is 1 if there are goals and no combination meets them.\n",
    .examples = "  headroom sweep burst --vary cluster.a100.nodes=2..16:2 --out sizes\n"
                "  headroom sweep capacity --vary policy=fcfs,easy,greedy\n"
                "  headroom sweep log.swf --vary workload.trace.load=1..1.5:0.1\n"
                "  headroom sweep mine.yaml --vary cluster.a100.nodes=4..64 --replications 100 \\\n"
                "      --slurm '--partition=cpu --time=30' --out big\n",
    .perform = perform,
};
