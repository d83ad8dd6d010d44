// `headroom run`: simulates each replication of a scenario, averages their figures, and judges the
// goals. The result files and most warnings describe the first replication only. Where a trace has
// recorded waits, it also says how far to trust the result.
#include <sys/stat.h>

#include "base/metrics/average.h"
#include "base/metrics/goal.h"
#include "base/util/memory.h"
#include "cli/commands/replications.h"
#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/audit/audit.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/results/run_files.h"
#include "sim/study/trust.h"
#include "workloads/model/job_ids.h"

struct run_state {
    struct call *call;
    struct inputs inputs;
    struct scenario scenario;
    struct goals goals;
    struct output output;
    struct status_line status;
    struct replication first; // kept for the files and the warnings; the others are freed at once
    json_t *figures;          // a list, by replication
    json_t *kept_figures;     // the same with the unexplained waits kept; or NULL

    bool is_site_as_it_is; // the first replication is then the replay that is to be judged
    struct trust trust;

    // What --audit found. Each replication has its own warnings, so that their order does not
    // depend on the threads. Only a replication's first few faults get a warning.
    struct warnings *audit_warnings;
    _Atomic size_t fault_count;
    _Atomic size_t unjudged_instants;
    _Atomic bool has_unchecked_order;
};

static bool read_goals(struct run_state *state)
{
    const word_array *texts = &state->call->options.values[OPTION_GOAL];
    if (texts->count == 0)
        return true;

    // A replication that has not run has the names of its figures already, so a mistyped goal is
    // refused before the long work.
    json_t *outline = figures_of(&state->first);
    trust_add_outline(outline, &state->first);
    bool parsed = goals_parse(&state->goals, texts->items, texts->count, outline,
                              &state->inputs.arena, &state->call->error);
    json_decref(outline);
    return parsed;
}

// A replay of the site as it is needs no range, since the site's real waits are known. But it does
// for the verdicts on goals.
static bool wants_range(const struct run_state *state)
{
    return !state->is_site_as_it_is || option_given(&state->call->options, OPTION_GOAL);
}

// Unlike a pipe, a plain file can be read twice.
static bool traces_are_plain_files(const struct mix *mix)
{
    for (size_t index = 0; index < mix->count; index++) {
        const char *path = mix->streams[index].trace;
        struct stat status;
        if (path && (stat(path, &status) != 0 || !S_ISREG(status.st_mode)))
            return false;
    }
    return true;
}

static bool prepare(struct run_state *state)
{
    struct call *call = state->call;
    struct inputs *inputs = &state->inputs;
    struct scenario *scenario = &state->scenario;
    if (!inputs_load(inputs, call, false))
        return false;
    if (!scenario_read(scenario, inputs->root, &inputs->file_cache, &call->error))
        return false;
    if (!scenario_check_complete(scenario, inputs->name, &call->error))
        return false;

    struct site_source source = inputs_site_source(inputs, call);
    state->is_site_as_it_is = site_is_as_it_is(&source, scenario);

    // A parsed trace is worth keeping only if another replication will use it. The replay of a
    // site can read a file again, should it turn out to have recorded waits.
    bool may_need_again = wants_range(state) && !traces_are_plain_files(&scenario->mix);
    inputs->file_cache.records = scenario->replications > 1 || may_need_again;
    if (!replication_prepare(&state->first, scenario, 0, 1, &inputs->file_cache, &call->warnings,
                             &call->error))
        return false;

    if (!read_goals(state))
        return false;
    return output_open(&state->output, call, inputs, scenario);
}

// What a finding is about, such as "job 17".
static const char *subject_of(struct finding finding, const struct replication *run,
                              const struct job_ids *ids, struct arena *arena)
{
    if (finding.job != NO_INDEX)
        return arena_format(arena, "job %s", job_id(ids, finding.job));
    if (finding.node != NO_INDEX)
        return arena_format(arena, "node %s", run->config.cluster->nodes.items[finding.node].name);
    return "the run";
}

static void audit_replication(struct run_state *state, const struct replication *run,
                              const json_t *figures, size_t index)
{
    struct findings findings = audit_with_figures(&run->config, &run->schedule, figures);
    state->unjudged_instants += findings.unjudged_instants;
    if (!findings.order_is_checked)
        state->has_unchecked_order = true;
    if (findings.count == 0)
        return;
    state->fault_count += findings.count;

    struct arena texts = {0};
    struct job_ids ids;
    job_ids_init(&ids, &run->workload, NULL);
    for (size_t kept = 0; kept < findings.count && kept < FINDINGS_KEPT; kept++) {
        struct finding finding = findings.first[kept];
        struct phrase when = {0};
        if (finding.time != NEVER)
            when = phrase_of(", at %s s", exact_seconds(finding.time).text);
        warn(&state->audit_warnings[index], "audit of replication %zu: %s %s%s", index,
             subject_of(finding, run, &ids, &texts), finding.fault, when.text);
    }
    job_ids_free(&ids);
    arena_free(&texts);
}

// Runs a prepared replication, and returns its figures.
static json_t *simulate(struct run_state *state, struct replication *run, size_t index,
                        struct error *error)
{
    bool audits = option_given(&state->call->options, OPTION_AUDIT);
    bool writes_files = index == 0 && state->output.folder;
    run->config.keeps_history = audits || writes_files;
    run->config.explains = writes_files;
    run->config.progress = &state->status.progress;
    if (!replication_run(run, error))
        return NULL;

    json_t *figures = figures_of(run);
    if (audits)
        audit_replication(state, run, figures, index);
    return figures;
}

static json_t *replicate(void *context, size_t index, struct error *error)
{
    struct run_state *state = context;
    if (index == 0)
        return simulate(state, &state->first, index, error);

    struct replication run;
    json_t *figures = NULL;
    if (replication_prepare(&run, &state->scenario, (uint32_t)index, 1, &state->inputs.file_cache,
                            NULL, error))
        figures = simulate(state, &run, index, error);
    replication_free(&run);
    return figures;
}

static json_t *replicate_with_waits_kept(void *context, size_t index, struct error *error)
{
    struct run_state *state = context;
    struct scenario kept = trust_keep_waits(&state->trust, &state->scenario);
    struct replication run;
    json_t *figures = NULL;
    if (replication_prepare(&run, &kept, (uint32_t)index, 1, &state->inputs.file_cache, NULL,
                            error)) {
        run.config.progress = &state->status.progress;
        if (replication_run(&run, error))
            figures = figures_of(&run);
    }
    replication_free(&run);
    return figures;
}

// Returns a new list with the figures of each replication, or NULL with an error.
static json_t *simulate_all(struct run_state *state, const char *activity,
                            replicate_function *function)
{
    size_t count = state->scenario.replications;
    status_line_start(&state->status, activity, (int64_t)count);
    json_t *figures = replications_collect(state->call, count, function, state);
    status_line_stop(&state->status);
    return figures;
}

static bool find_trust(struct run_state *state)
{
    if (!state->first.workload.has_recorded_waits)
        return true;

    state->inputs.file_cache.records = true;
    if (state->is_site_as_it_is) {
        trust_judge(&state->trust, &state->scenario, &state->first,
                    json_array_get(state->figures, 0), wants_range(state));
        return true;
    }

    struct site_source source = inputs_site_source(&state->inputs, state->call);
    return trust_replay(&state->trust, &source, &state->scenario, &state->call->error);
}

static bool simulate_scenario(struct run_state *state)
{
    state->audit_warnings =
        memory_zeroed(state->scenario.replications, sizeof *state->audit_warnings);
    state->figures = simulate_all(state, "Simulating", replicate);
    if (!state->figures)
        return false;

    if (!find_trust(state))
        return false;
    if (!state->trust.has_range)
        return true;

    state->kept_figures =
        simulate_all(state, "Keeping unexplained waits", replicate_with_waits_kept);
    return state->kept_figures != NULL;
}

static void summarise(struct run_state *state)
{
    json_t *summary = summary_heading("run", &state->scenario);
    state->output.summary = summary;
    average_into(summary, state->figures);
    trust_add_verdict(&state->trust, summary);
    if (state->kept_figures)
        json_put(summary, TRUST_KEPT, trust_summarise_kept(state->kept_figures, state->goals));

    bool meets_goals = goals_judge(state->goals, summary, state->figures);
    state->call->unmet = !meets_goals || state->fault_count > 0;

    if (option_given(&state->call->options, OPTION_AUDIT)) {
        json_t *audit_summary = json_put(summary, "audit", json_object());
        json_put_number(audit_summary, "faults", (double)state->fault_count);
        json_put(audit_summary, "order_checked", json_boolean(!state->has_unchecked_order));
        json_put_number(audit_summary, "unjudged_instants", (double)state->unjudged_instants);
    }
}

static void add_warnings(struct run_state *state)
{
    struct warnings *warnings = &state->call->warnings;
    caveats_of_inputs(&state->first, warnings);
    caveats_of_schedule(&state->first, warnings);
    caveats_of_scaling(state->output.summary, warnings);
    caveats_of_replications(state->output.summary, warnings);
    for (size_t index = 0; index < state->scenario.replications; index++)
        warnings_add(warnings, &state->audit_warnings[index]);
}

static bool run_scenario(struct run_state *state)
{
    if (!prepare(state))
        return false;
    if (!simulate_scenario(state))
        return false;

    summarise(state);
    add_warnings(state);

    struct call *call = state->call;
    struct folder *folder = state->output.folder;
    if (folder && !run_files_write(&state->first, folder, &call->warnings, &call->error))
        return false;
    return output_finish(&state->output, call, state->inputs.name);
}

static bool perform(struct call *call)
{
    struct run_state state = {.call = call};
    bool succeeded = run_scenario(&state);

    if (state.audit_warnings) {
        for (size_t index = 0; index < state.scenario.replications; index++)
            warnings_free(&state.audit_warnings[index]);
        free(state.audit_warnings);
    }
    json_decref(state.figures);
    json_decref(state.kept_figures);
    trust_free(&state.trust);
    output_free(&state.output);
    replication_free(&state.first);
    scenario_free(&state.scenario);
    inputs_free(&state.inputs);
    return succeeded;
}

const struct command RUN_COMMAND = {
    .name = "run",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES_INPUTS | TAKES_RUNS | TAKES(AUDIT) | TAKES(JUNIT) | TAKES_OUTPUTS,
    .summary = "Simulate a workload on a cluster under a policy",
    .details =
        "SCENARIO is a YAML file, a built-in name, a folder of a Slurm site's exports, or a\n"
        "trace by itself.\n"
        "The exit status is 1 if a goal is missed or the audit fails.\n",
    .examples = "  headroom run burst\n"
                "  headroom run burst --set cluster.a100.nodes=8 --goal 'wait.p95<2h'\n"
                "  headroom run mine.yaml --replications 20 --out results\n"
                "  headroom run jobs.csv --cluster '{gpu: {nodes: 4, cpus: 64, gpus: 8}}'\n"
                "  headroom run site/\n"
                "  headroom run log.swf.gz --policy fcfs --json\n",
    .perform = perform,
};
