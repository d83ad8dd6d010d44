#include "cli/commands/stress.h"

#include <math.h>
#include <string.h>

#include "base/io/json.h"
#include "base/util/clock.h"
#include "cli/commands/stress_options.h"
#include "cli/commands/stress_screen.h"
#include "cli/inputs.h"
#include "cli/output.h"
#include "cli/summary/view.h"
#include "cli/terminal.h"
#include "loadgen/run/expiry.h"
#include "loadgen/run/outline.h"
#include "loadgen/run/parts.h"
#include "loadgen/tracking/verdict.h"
#include "sim/results/figures.h"
#include "sim/scenario/saved.h"

#define TAKES_ACCESS                                                                               \
    (TAKES(TARGET) | TAKES(API) | TAKES(API_VERSION) | TAKES(USER) | TAKES(TOKEN_FILE) |           \
     TAKES(HEADER) | TAKES(CA_FILE) | TAKES(CERT) | TAKES(TIMEOUT) | TAKES(POLL))

struct stress {
    struct call *call;
    struct stress_settings settings;
    struct inputs inputs;
    struct scenario scenario;
    struct replication trial;
    struct campaign campaign;
    struct output output;
    uint64_t fingerprint;
};

// The simulation sees the jobs at the speed that the head will, for a head's own delays do not
// scale.
static bool load_jobs(struct stress *stress)
{
    struct call *call = stress->call;
    struct inputs *inputs = &stress->inputs;
    struct scenario *scenario = &stress->scenario;
    struct replication *trial = &stress->trial;
    if (!inputs_load(inputs, call, option_given(&call->options, OPTION_SHARD)) ||
        !scenario_read(scenario, inputs->root, &inputs->file_cache, &call->error) ||
        !scenario_check_workload(scenario, inputs->name, &call->error))
        return false;
    scenario->replications = 1;
    scenario->warmup = 0;
    if (!replication_prepare(trial, scenario, 0, 1, &inputs->file_cache, &call->warnings,
                             &call->error))
        return false;
    workload_scale_time(&trial->workload, stress->settings.speed);
    trial->config.until = scale_time(scenario->until, stress->settings.speed);
    stress->campaign.until = stress->settings.has_ramp ? NEVER : trial->config.until;
    stress->campaign.source.workload = &trial->workload;
    return trial->workload.jobs.count > 0 ||
           fail(&call->error, "%s: the workload has no jobs", inputs->name);
}

static bool make_plan(struct stress *stress)
{
    struct campaign *campaign = &stress->campaign;
    json_t *summary = stress->output.summary = summary_heading("stress", &stress->scenario);
    campaign->run = run_name_new();
    json_put(summary, "runs", json_pack("[s]", campaign->run.text));
    json_put(summary, "target",
             json_pack("{ss ss}", "url", campaign->target.access.url, "api",
                       campaign->target.api->name));
    json_put_number(summary, "speed", (double)stress->settings.speed / MILLION);
    json_put(summary, "kept", json_boolean(campaign->keeps));
    json_put_number(summary, "max_jobs", (double)campaign->conduct.max_jobs);
    json_put_number(summary, "max_time", in_seconds(campaign->conduct.max_time));
    if (option_given(&stress->call->options, OPTION_SHARD))
        json_put(summary, "shard", json_sprintf("%zu/%zu", campaign->shard, campaign->shards));
    if (stress->settings.has_ramp)
        return json_put(summary, "ramp", ramp_outline(&stress->settings.ramp, campaign->goals));
    return outline_check(json_put(summary, "plan", outline_of_replay(campaign)), &campaign->conduct,
                         &stress->call->error);
}

static bool fit_to_token(struct stress *stress, struct error *error)
{
    struct campaign *campaign = &stress->campaign;
    json_t *summary = stress->output.summary;
    int64_t allowed = campaign->conduct.max_time;
    int64_t start = campaign->start_at ? campaign->start_at : clock_of(CLOCK_REALTIME);
    int64_t length = stress->settings.has_ramp
                         ? min_i64(ramp_length(&stress->settings.ramp), allowed)
                         : llround(json_figure(summary, "plan.last_end") * SECOND);
    if (!expiry_bound_test(&campaign->target, start, length, &campaign->conduct, error))
        return false;
    json_put_number(summary, "max_time", in_seconds(campaign->conduct.max_time));
    json_put(summary, "token_sets_max_time", json_boolean(campaign->conduct.max_time < allowed));
    return true;
}

// It does not know what answers at the address, and takes it for the real thing.
static bool rehearse(struct stress *stress)
{
    struct error refusal;
    if (!campaign_vet(&stress->campaign, &refusal))
        warn(&stress->call->warnings,
             "unless the target is `headroom serve`, this will be refused: %s", refusal.text);
    if (!fit_to_token(stress, &refusal))
        warn(&stress->call->warnings, "this will be refused: %s", refusal.text);
    json_put(stress->output.summary, "dry_run", json_true());
    json_put(stress->output.summary, "first_submit", outline_first_submit(&stress->campaign));
    return output_finish(&stress->output, stress->call, stress->inputs.name);
}

static bool take_fingerprint(struct stress *stress)
{
    const struct campaign *campaign = &stress->campaign;
    uint64_t digest;
    if (!scenario_digest(&stress->scenario, &stress->inputs.file_cache, &digest,
                         &stress->call->error))
        return false;
    digest = mix64(mix64(digest ^ (uint64_t)stress->settings.speed) ^ (uint64_t)campaign->start_at);
    for (size_t index = 0; index < campaign->goals.count; index++)
        digest = mix64_text(digest, campaign->goals.items[index].text);
    stress->fingerprint = mix64_text(digest + campaign->keeps, campaign->target.api->name);
    return true;
}

static void announce(struct stress *stress)
{
    struct call *call = stress->call;
    const struct target *target = &stress->campaign.target;
    run_array left = run_journals_left(target, &(size_t){0});
    if (left.count > 0)
        warn(&call->warnings, "%s may have left jobs on this head; `%s` removes them",
             human_count((double)left.count, "earlier run").text,
             clean_command(call, target, "all"));
    array_free(&left);
    call_print_warnings(call);
    terminal_paragraph(stderr, "Sending ",
                       view_intent_words(&call->options.arena, stress->output.summary));
    fprintf(stderr, "%s: ",
            stress->campaign.keeps ? "To remove them later"
                                   : "Ctrl-C cleans up too. After a crash");
    terminal_put(stderr, clean_command(call, target, stress->campaign.run.text));
    fputs("\n\n", stderr);
}

static const struct prediction *predictions_of(const struct replication *run, struct arena *arena)
{
    const struct schedule *schedule = &run->schedule;
    size_t count = run->workload.jobs.count;
    struct prediction *predictions = arena_zeroed(arena, count, sizeof *predictions);

    for (size_t job = 0; job < count; job++) {
        if (job >= schedule->submitted || schedule->states[job] == JOB_REJECTED) {
            predictions[job].wait = NEVER;
            continue;
        }
        int64_t submit = run->workload.jobs.items[job].submit;
        predictions[job].wait = schedule_wait_end(schedule, job) - submit;
        predictions[job].has_failed = schedule->states[job] == JOB_FAILED;
    }
    return predictions;
}

static bool get_ready(struct stress *stress)
{
    struct call *call = stress->call;
    struct campaign *campaign = &stress->campaign;
    struct output *output = &stress->output;
    if (stress->scenario.has_cluster && !stress->settings.has_ramp) {
        if (!replication_run(&stress->trial, &call->error))
            return false;
        campaign->source.predictions = predictions_of(&stress->trial, &call->options.arena);
    }
    FILE *rows = NULL;
    if (!fit_to_token(stress, &call->error) ||
        (option_given(&call->options, OPTION_SHARD) && !take_fingerprint(stress)) ||
        !output_open(output, call, &stress->inputs, &stress->scenario) ||
        (output->folder && !(rows = folder_add(output->folder, "requests.csv", &call->error))) ||
        !campaign_connect(campaign, &call->error) || !campaign_vet(campaign, &call->error))
        return false;
    json_put(json_object_get(output->summary, "target"), "name",
             json_string(campaign->target.name.text));
    return campaign_begin(campaign, rows, &call->error);
}

static bool send_load(struct stress *stress)
{
    struct campaign *campaign = &stress->campaign;
    struct error *error = &stress->call->error;
    announce(stress);
    stress->settings.ramp.stepped = screen_step;
    bool sent = stress->settings.has_ramp
                    ? ramp_perform(&stress->settings.ramp, campaign,
                                   json_object_get(stress->output.summary, "ramp"), error)
                    : campaign_replay(campaign, error);
    sent &= campaign_end(campaign, error);
    screen_clear();
    if (stress->settings.has_ramp)
        fputc('\n', stderr);
    stress->call->signal = campaign->interruptions.first_signal;
    if (remains_any(campaign->remains))
        warn(&stress->call->warnings, "jobs of this run %s still on the head; `%s` tries again",
             campaign->remains.live + campaign->remains.ended > 0 ? "are" : "may be",
             clean_command(stress->call, &campaign->target, campaign->run.text));
    return sent;
}

static bool write_files(struct stress *stress)
{
    const struct campaign *campaign = &stress->campaign;
    struct call *call = stress->call;
    FILE *file = folder_add(stress->output.folder, "jobs.csv", &call->error);
    if (!file)
        return false;
    struct job_ids ids;
    job_ids_init(&ids, &stress->trial.workload, &call->warnings);
    audit_write(&campaign->driver->ledger, campaign->source,
                stress->settings.has_ramp ? NULL : &ids, file);
    job_ids_free(&ids);
    if (!option_given(&call->options, OPTION_SHARD))
        return true;
    if ((file = folder_add(stress->output.folder, PART_FILE, &call->error)))
        part_write(campaign->total, stress->fingerprint, campaign->shard, campaign->shards, file);
    return file;
}

static bool present(struct stress *stress)
{
    const struct campaign *campaign = &stress->campaign;
    json_t *summary = stress->output.summary;
    json_put_number(summary, "started_at", in_seconds(campaign->start_at));
    json_put(summary, "ending", json_string(ENDING_NAMES[campaign->ending]));
    tally_put_figures(campaign->total, summary);
    if (campaign->shards == 1) // one shard sees only its own part of the head's work
        json_put(summary, "head",
                 estimate_as_keys(campaign->estimate, campaign->target.access.timeout));
    if (!stress->settings.has_ramp)
        verdict_judge(campaign->goals, summary);
    // A folder that fails must not take the figures with it.
    struct error failure = {0};
    if (stress->output.folder && !write_files(stress)) {
        failure = stress->call->error;
        folder_close(stress->output.folder);
        stress->output.folder = NULL;
    }
    if (!output_finish(&stress->output, stress->call, stress->inputs.name))
        return false;
    stress->call->error = failure;
    return !*failure.text && stress_conclude(summary, stress->call);
}

bool stress_conclude(const json_t *summary, struct call *call)
{
    const json_t *ramp = json_object_get(summary, "ramp");
    call->unmet = ramp ? !json_is_number(json_object_get(ramp, "limit")) ||
                             json_is_false(json_object_get(ramp, "recovered")) ||
                             json_figure(summary, "audit.left_behind") > 0
                       : !json_is_true(json_object_get(summary, "held"));
    bool is_void =
        ramp ? strcmp(json_text(ramp, "bound_by"), "generator") == 0 : verdict_is_void(summary);
    return !is_void || fail_surroundings(
                           &call->error, "the load generator fell behind; %s",
                           json_figure(summary, "generator.held_back") > 0
                               ? "raise --max-in-flight"
                               : "give it a core of its own, or spread it over hosts with --shard");
}

static bool perform(struct call *call)
{
    struct stress stress = {.call = call};
    stress.campaign.conduct.show = terminal_is_live(stderr) ? screen_pulse : NULL;
    bool done = false;
    if (option_given(&call->options, OPTION_CLEAN))
        done = options_refuse(&call->options, ~(TAKES_ACCESS | TAKES(CLEAN)),
                              "does not go with --clean", &call->error) &&
               stress_options_read(&stress.campaign, &stress.settings, call) &&
               stress_clean(&stress.campaign, call);
    else if (call->options.operands.count == 0)
        error_write(&call->error, false, "`stress` needs SCENARIO; see `headroom stress --help`");
    else if (stress_options_read(&stress.campaign, &stress.settings, call) && load_jobs(&stress) &&
             make_plan(&stress))
        done = option_given(&call->options, OPTION_DRY_RUN)
                   ? rehearse(&stress)
                   : get_ready(&stress) && send_load(&stress) && present(&stress);
    campaign_free(&stress.campaign);
    output_free(&stress.output);
    replication_free(&stress.trial);
    scenario_free(&stress.scenario);
    if (stress.inputs.name)
        inputs_free(&stress.inputs);
    return done;
}

const struct command STRESS_COMMAND = {
    .name = "stress",
    .operands = "SCENARIO --target URL",
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES(UNTIL) | TAKES(GOAL) | TAKES_ACCESS | TAKES(SPEED) |
               TAKES(FIELD) | TAKES(FOLLOW) | TAKES(POLL_RATE) | TAKES(PATIENCE) | TAKES(MIX) |
               TAKES(RAMP) | TAKES(FROM) | TAKES(TO) | TAKES(HOLD) | TAKES(SHARD) |
               TAKES(START_AT) | TAKES(JOB_CAP) | TAKES(MAX_TIME) | TAKES(MAX_IN_FLIGHT) |
               TAKES(KEEP) | TAKES(DRY_RUN) | TAKES(CLEAN) | TAKES_OUTPUTS,
    .summary = "Send a workload to a live head node, and audit every job",
    .details =
        "Each job only sleeps. At the end, and at Ctrl-C, its own jobs are stopped and deleted.\n"
        "The token comes from HEADROOM_TOKEN, SLURM_JWT or --token-file. The exit status is 1 for "
        "a\n"
        "failed request, an audit finding or a missed goal, and 3 if this machine fell behind.\n",
    .examples = "  headroom stress head-burst --target http://127.0.0.1:8265 --speed 60 --dry-run\n"
                "  headroom stress mine.yaml --target http://127.0.0.1:8265 --speed 60 --out test\n"
                "  headroom stress mine.yaml --target https://head:6820 --api slurm --user $USER "
                "--ramp rate\n"
                "  headroom stress --clean all --target http://127.0.0.1:8265\n",
    .perform = perform,
};
