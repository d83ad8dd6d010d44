// `headroom stress`. It makes the scenario's jobs and, if there is a cluster, simulates them for
// comparison. It then has the load generator send them, and presents what that measured.
#include "cli/commands/stress.h"

#include <math.h>
#include <string.h>

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/metrics/summary.h"
#include "base/util/clock.h"
#include "cli/commands/stress_jobs.h"
#include "cli/commands/stress_options.h"
#include "cli/commands/stress_screen.h"
#include "cli/summary/stress_verdict.h"
#include "cli/summary/summary_sheet.h"
#include "cli/terminal.h"
#include "loadgen/run/preview.h"
#include "loadgen/run/shard_merge.h"
#include "loadgen/run/token_expiry.h"
#include "loadgen/tracking/verdict.h"
#include "sim/results/figures.h"
#include "sim/scenario/scenario_save.h"

// The options for reaching a head, which are all that --clean takes besides itself.
#define TAKES_ACCESS                                                                               \
    (TAKES(TARGET) | TAKES(API) | TAKES(API_VERSION) | TAKES(USER) | TAKES(TOKEN_FILE) |           \
     TAKES(HEADER) | TAKES(CA_FILE) | TAKES(CERT) | TAKES(TIMEOUT) | TAKES(POLL) |                 \
     TAKES(KUBECONFIG) | TAKES(CONTEXT) | TAKES(NAMESPACE))

// Begins the summary with what the test is going to do. Fails if that goes beyond the caps.
static bool describe_test(struct stress_command *stress)
{
    const struct load_test *test = &stress->test;
    json_t *summary = summary_heading("stress", &stress->scenario);
    stress->output.summary = summary;

    json_put(summary, "runs", json_pack("[s]", test->run.text));
    json_t *target =
        json_put(summary, "target",
                 json_pack("{ss ss}", "url", test->target.http.url, "api", test->target.api->name));
    if (test->target.namespace)
        json_put(target, "namespace", json_string(test->target.namespace));
    json_put_number(summary, "speed", (double)stress->settings.speed / MILLION);
    json_put(summary, "kept", json_boolean(test->keeps_jobs));
    json_put_number(summary, "max_jobs", (double)test->config.max_jobs);
    json_put_number(summary, "max_time", in_seconds(test->config.max_time));
    if (stress_is_sharded(stress))
        json_put(summary, "shard", json_sprintf("%zu/%zu", test->shard, test->shard_count));

    if (stress->settings.has_ramp) {
        json_put(summary, "ramp", ramp_describe(&stress->settings.ramp, test->goals));
        return true;
    }
    const json_t *preview = json_put(summary, "plan", preview_replay(test));
    return preview_check_caps(preview, &test->config, &stress->call->error);
}

// How long the test takes even if the head keeps up.
static int64_t min_duration(const struct stress_command *stress)
{
    if (stress->settings.has_ramp)
        return min_i64(ramp_min_duration(&stress->settings.ramp), stress->test.config.max_time);
    return llround(figure_get(stress->output.summary, "plan.last_end") * SECOND);
}

// Fails if the token would expire too soon, and otherwise makes the test end before it does.
static bool fit_within_token(struct stress_command *stress, struct error *error)
{
    struct load_test *test = &stress->test;
    int64_t start = test->start_at;
    if (start == 0)
        start = clock_now(CLOCK_REALTIME);

    int64_t given_max_time = test->config.max_time;
    if (!token_expiry_limit_test(&test->target, start, min_duration(stress), &test->config, error))
        return false;

    json_t *summary = stress->output.summary;
    json_put_number(summary, "max_time", in_seconds(test->config.max_time));
    json_put(summary, "token_sets_max_time", json_boolean(test->config.max_time < given_max_time));
    return true;
}

// A dry run contacts nothing, so it cannot know whether the target is `headroom serve`. It takes
// the target for the real system, and only warns of what would be refused.
static bool dry_run(struct stress_command *stress)
{
    struct call *call = stress->call;
    struct error refusal;
    if (!load_test_check_jobs(&stress->test, &refusal))
        warn(&call->warnings, "unless the target is `headroom serve`, this will be refused: %s",
             refusal.text);
    if (!fit_within_token(stress, &refusal))
        warn(&call->warnings, "this will be refused: %s", refusal.text);

    json_put(stress->output.summary, "dry_run", json_true());
    json_put(stress->output.summary, "first_submit", preview_first_submit(&stress->test));
    return output_finish(&stress->output, call, stress->inputs.name);
}

// The fingerprint covers all that the shards of one test must agree on.
static bool compute_fingerprint(struct stress_command *stress)
{
    const struct load_test *test = &stress->test;
    uint64_t digest;
    if (!scenario_digest(&stress->scenario, &stress->inputs.file_cache, &digest,
                         &stress->call->error))
        return false;

    digest = mix64(digest ^ (uint64_t)stress->settings.speed);
    digest = mix64(digest ^ (uint64_t)test->start_at);
    for (size_t index = 0; index < test->goals.count; index++)
        digest = mix64_text(digest, test->goals.items[index].text);
    if (test->keeps_jobs)
        digest++;
    stress->fingerprint = mix64_text(digest, test->target.api->name);
    return true;
}

// Sets `requests_csv` if there is a folder for --out.
static bool open_output(struct stress_command *stress, FILE **requests_csv)
{
    struct output *output = &stress->output;
    if (!output_open(output, stress->call, &stress->inputs, &stress->scenario))
        return false;
    if (!output->folder)
        return true;

    *requests_csv = folder_add(output->folder, "requests.csv", &stress->call->error);
    return *requests_csv != NULL;
}

// Does all that can fail before any job is sent.
static bool prepare_test(struct stress_command *stress)
{
    struct load_test *test = &stress->test;
    struct error *error = &stress->call->error;
    if (!stress_simulate(stress))
        return false;
    if (!fit_within_token(stress, error))
        return false;
    if (stress_is_sharded(stress) && !compute_fingerprint(stress))
        return false;

    FILE *requests_csv = NULL;
    if (!open_output(stress, &requests_csv))
        return false;

    if (!load_test_connect(test, error))
        return false;
    if (!load_test_check_jobs(test, error))
        return false;
    json_t *target = json_object_get(stress->output.summary, "target");
    json_put(target, "name", json_string(test->target.name.text));

    return load_test_begin(test, requests_csv, error);
}

// Says what is about to be sent, and how to remove it.
static void announce(struct stress_command *stress)
{
    struct call *call = stress->call;
    const struct load_test *test = &stress->test;

    struct leftover_runs leftovers = run_journal_find_leftovers(&test->target);
    if (leftovers.names.count > 0)
        warn(&call->warnings, "%s may have left jobs on this head; `%s` removes them",
             human_count((double)leftovers.names.count, "earlier run").text,
             stress_clean_command(call, &test->target, "all"));
    array_free(&leftovers.names);
    call_print_warnings(call);

    terminal_paragraph(stderr, "Sending ",
                       stress_intent_words(&call->options.arena, stress->output.summary));
    if (test->keeps_jobs)
        fputs("To remove them later: ", stderr);
    else
        fputs("Ctrl-C cleans up too. After a crash: ", stderr);
    terminal_put(stderr, stress_clean_command(call, &test->target, test->run.text));
    fputs("\n\n", stderr);
}

static bool send_load(struct stress_command *stress)
{
    struct error *error = &stress->call->error;
    if (!stress->settings.has_ramp)
        return load_test_replay(&stress->test, error);

    stress->settings.ramp.on_step = stress_show_step;
    json_t *result = json_object_get(stress->output.summary, "ramp");
    return ramp_run(&stress->settings.ramp, &stress->test, result, error);
}

static void warn_of_leftovers(struct stress_command *stress)
{
    const struct load_test *test = &stress->test;
    if (!cleanup_is_incomplete(&test->cleanup))
        return;

    bool is_certain =
        test->cleanup.live > 0 || test->cleanup.undeleted > 0 || test->cleanup.pods > 0;
    warn(&stress->call->warnings, "jobs of this run %s still on the head; `%s` tries again",
         is_certain ? "are" : "may be",
         stress_clean_command(stress->call, &test->target, test->run.text));
}

static bool run_test(struct stress_command *stress)
{
    announce(stress);

    // The test must be ended, and its jobs removed, even if sending failed.
    bool is_sent = send_load(stress);
    bool is_ended = load_test_end(&stress->test, &stress->call->error);

    stress_clear_progress();
    if (stress->settings.has_ramp)
        fputc('\n', stderr);
    stress->call->signal = stress->test.interruptions.first_signal;
    warn_of_leftovers(stress);
    return is_sent && is_ended;
}

static void complete_summary(const struct stress_command *stress)
{
    const struct load_test *test = &stress->test;
    json_t *summary = stress->output.summary;
    json_put_number(summary, "started_at", in_seconds(test->start_at));
    json_put(summary, "ending", json_string(ENDING_NAMES[test->ending]));
    tally_put_figures(test->total, summary);

    // One shard of several sees only its own part of the head's work, and cannot measure the head.
    if (test->shard_count == 1)
        json_put(summary, "head", head_estimate_to_keys(test->estimate, test->target.http.timeout));

    // Each step of a ramp has had its own verdict.
    if (!stress->settings.has_ramp)
        verdict_judge(test->goals, summary);
}

static bool write_files(struct stress_command *stress, struct error *error)
{
    const struct load_test *test = &stress->test;
    FILE *jobs_csv = folder_add(stress->output.folder, "jobs.csv", error);
    if (!jobs_csv)
        return false;

    // A ramp uses the workload's jobs over and over, so their ids would not be unique.
    struct job_ids ids;
    job_ids_init(&ids, &stress->run.workload, &stress->call->warnings);
    job_audit_write_csv(&test->dispatcher->ledger, test->source,
                        stress->settings.has_ramp ? NULL : &ids, jobs_csv);
    job_ids_free(&ids);
    if (!stress_is_sharded(stress))
        return true;

    FILE *shard_file = folder_add(stress->output.folder, TEST_SHARD_FILE, error);
    if (!shard_file)
        return false;
    test_shard_write(test->total, stress->fingerprint, test->shard, test->shard_count, shard_file);
    return true;
}

static bool present_results(struct stress_command *stress)
{
    struct call *call = stress->call;
    struct output *output = &stress->output;
    complete_summary(stress);

    // A test is costly to repeat, so its figures are printed even if its folder cannot be written.
    struct error folder_error;
    bool are_files_written = true;
    if (output->folder)
        are_files_written = write_files(stress, &folder_error);
    if (!are_files_written) {
        folder_close(output->folder);
        output->folder = NULL;
    }

    bool is_concluded = stress_conclude(output, call, stress->inputs.name);
    if (!are_files_written)
        call->error = folder_error;
    return is_concluded && are_files_written;
}

bool stress_conclude(struct output *output, struct call *call, const char *scenario_name)
{
    const json_t *summary = output->summary;
    call->unmet = !stress_has_passed(summary);
    if (!output_finish(output, call, scenario_name))
        return false;
    if (!summary_is_void(summary))
        return true;

    if (strcmp(json_text(summary, "generator.pace"), "in_doubt") == 0)
        return fail_environment(&call->error, "the load generator stalled; run the test again");

    const char *remedy = "give it a core of its own, or spread it over hosts with --shard";
    if (figure_get(summary, "generator.held_back") > 0)
        remedy = "raise --max-in-flight";
    return fail_environment(&call->error, "the load generator fell behind; %s", remedy);
}

static bool perform_clean(struct stress_command *stress)
{
    struct call *call = stress->call;
    if (!options_refuse(&call->options, ~(TAKES_ACCESS | TAKES(CLEAN)), "does not go with --clean",
                        &call->error))
        return false;
    if (!stress_options_read(&stress->test, &stress->settings, call))
        return false;
    return stress_clean(&stress->test, call);
}

static bool perform_test(struct stress_command *stress)
{
    struct call *call = stress->call;
    if (call->options.operands.count == 0)
        return fail(&call->error, "`stress` needs SCENARIO; see `headroom stress --help`");
    if (!stress_options_read(&stress->test, &stress->settings, call))
        return false;
    if (!stress_make_jobs(stress))
        return false;

    stress->test.run = run_name_generate();
    if (!describe_test(stress))
        return false;
    if (option_given(&call->options, OPTION_DRY_RUN))
        return dry_run(stress);

    if (!prepare_test(stress))
        return false;
    if (!run_test(stress))
        return false;
    return present_results(stress);
}

static bool perform(struct call *call)
{
    struct stress_command stress = {.call = call};
    if (terminal_is_live(stderr))
        stress.test.config.show_progress = stress_show_progress;

    bool ok;
    if (option_given(&call->options, OPTION_CLEAN))
        ok = perform_clean(&stress);
    else
        ok = perform_test(&stress);

    load_test_free(&stress.test);
    output_free(&stress.output);
    replication_free(&stress.run);
    scenario_free(&stress.scenario);
    if (stress.inputs.name)
        inputs_free(&stress.inputs);
    return ok;
}

const struct command STRESS_COMMAND = {
    .name = "stress",
    .operands = "SCENARIO --target URL",
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES(UNTIL) | TAKES(GOAL) | TAKES(JUNIT) | TAKES_ACCESS |
               TAKES(SPEED) | TAKES(FIELD) | TAKES(IMAGE) | TAKES(FOLLOW) | TAKES(POLL_RATE) |
               TAKES(PATIENCE) | TAKES(MIX) | TAKES(RAMP) | TAKES(FROM) | TAKES(TO) | TAKES(HOLD) |
               TAKES(SHARD) | TAKES(START_AT) | TAKES(JOB_CAP) | TAKES(MAX_TIME) |
               TAKES(MAX_IN_FLIGHT) | TAKES(KEEP) | TAKES(DRY_RUN) | TAKES(CLEAN) | TAKES_OUTPUTS,
    .summary = "Send a workload to a live head node, and audit every job",
    .details =
        "Each job only sleeps. At the end, and at Ctrl-C, its own jobs are stopped and deleted.\n"
        "The token comes from HEADROOM_TOKEN, SLURM_JWT or --token-file. "
        "The exit status is 1 for a\n"
        "failed request, an audit finding or a missed goal, and 3 if this machine fell behind.\n",
    .examples = "  headroom stress head-burst --target http://127.0.0.1:8265 --speed 60 --dry-run\n"
                "  headroom stress mine.yaml --target http://127.0.0.1:8265 --speed 60 --out test\n"
                "  headroom stress mine.yaml --target https://head:6820 --api slurm --user $USER "
                "--ramp rate\n"
                "  headroom stress mine.yaml --api kubernetes --kubeconfig lab.conf "
                "--namespace load\n"
                "  headroom stress --clean all --target http://127.0.0.1:8265\n",
    .perform = perform,
};
