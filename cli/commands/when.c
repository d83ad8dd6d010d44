// `headroom when` says when the jobs in a site's queue will start, what one of them waits for
// (--job), or when a new one would start and how else to ask for it (--request). The answers come
// from sim/when/.
#include <time.h>

#include "cli/commands/request_fields.h"
#include "cli/commands/when_request.h"
#include "cli/output.h"
#include "sim/results/figures.h"
#include "sim/scenario/site_snapshot.h"
#include "sim/when/summary_values.h"
#include "sim/when/when.h"

// The queue of a busy site has changed a good deal after this long.
#define OLD_SNAPSHOT (15 * MINUTE)

struct when_call {
    struct call *call;
    struct inputs inputs;
    struct scenario scenario;
    struct replication run;
    struct output output;

    struct when_question question;
    const char *script;           // that --request names; or NULL
    struct request_fields fields; // that --request gives in place of options
};

static bool read_options(struct when_call *state)
{
    struct call *call = state->call;
    struct when_question *question = &state->question;
    const char *request = option_value(&call->options, OPTION_REQUEST);
    question->job = option_value(&call->options, OPTION_JOB);
    if (question->job && request)
        return fail(&call->error, "--request does not go with --job");

    const char *user = option_value(&call->options, OPTION_USER);
    if (user && !*user)
        return fail(&call->error, "--user: give the name of a user of the site");

    question->processes = call->options.threads;
    if (!request)
        return true;

    if (request_fields_are_in(request, &state->inputs.file_cache)) {
        question->request = request;
        question->request_fields = &state->fields.spec;
        return request_fields_read(&state->fields, request, &state->inputs.file_cache,
                                   &call->warnings, &call->error);
    }
    question->request =
        when_read_request(request, &state->script, &state->inputs.arena, &call->error);
    return question->request != NULL;
}

static bool prepare(struct when_call *state)
{
    struct call *call = state->call;
    struct error *error = &call->error;
    struct inputs *inputs = &state->inputs;
    struct scenario *scenario = &state->scenario;
    if (!inputs_load(inputs, call, false) || !read_options(state))
        return false;
    if (!site_snapshot_choose(&inputs->root, inputs->name, &inputs->arena, error))
        return false;
    if (!scenario_read(scenario, inputs->root, &inputs->file_cache, error))
        return false;
    if (!scenario_check_complete(scenario, inputs->name, error))
        return false;

    scenario->replications = 1;
    return replication_prepare(&state->run, scenario, 0, 1, &inputs->file_cache, &call->warnings,
                               error);
}

// A snapshot that names no zone is taken to be in this machine's.
static int64_t age_of(const struct workload *snapshot)
{
    time_t now = time(NULL);
    struct tm local = {0};
    if (!snapshot->zone)
        localtime_r(&now, &local);
    return (now + local.tm_gmtoff) * SECOND - snapshot->epoch;
}

static void warn_if_old(struct call *call, const struct workload *snapshot)
{
    int64_t age = age_of(snapshot);
    if (age > OLD_SNAPSHOT && snapshot->epoch != 0)
        warn(&call->warnings,
             "the snapshot is %s old, and \"now\" means its moment; jobs have since ended, started "
             "and been submitted, so run `headroom capture` again",
             human_duration(in_seconds(age)).text);
}

static bool answer(struct when_call *state)
{
    struct call *call = state->call;
    struct asker asker = when_find_asker(call, &state->scenario, &state->run.workload);
    const char *own_user = job_spec_text(&state->fields.spec, FIELD_USER);
    if (own_user && !option_value(&call->options, OPTION_USER))
        asker = (struct asker){.user = own_user, .source = "request"};
    state->question.user = asker.user;
    state->question.groups = when_groups_of(asker.user, &state->inputs.arena);

    json_t *summary = summary_heading("when", &state->scenario);
    state->output.summary = summary;
    json_put(summary, "user", when_text_of(asker.user));
    json_put(summary, "user_from", when_text_of(asker.source));

    const struct site_folder *folder = state->scenario.cluster_config.folder;
    json_put(summary, "queue_is_hidden", json_boolean(folder && folder->note.hidden[HIDDEN_QUEUE]));
    if (!when_answer(&state->question, summary, &call->warnings, &call->error))
        return false;
    if (!scenario_check_scripts(&state->scenario, &call->error))
        return false;

    if (state->question.request)
        json_put(json_object_get(summary, "request"), "script", when_text_of(state->script));
    warn_if_old(call, &state->run.workload);
    return output_finish(&state->output, call, state->inputs.name);
}

static bool perform(struct call *call)
{
    struct when_call state = {.call = call};
    state.question = (struct when_question){
        .scenario = &state.scenario, .files = &state.inputs.file_cache, .run = &state.run};
    bool succeeded = prepare(&state) && answer(&state);

    output_free(&state.output);
    request_fields_free(&state.fields);
    replication_free(&state.run);
    scenario_free(&state.scenario);
    inputs_free(&state.inputs);
    return succeeded;
}

const struct command WHEN_COMMAND = {
    .name = "when",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .options = TAKES(SET) | TAKES(POLICY) | TAKES(SEED) | TAKES(UNTIL) | TAKES(JOB) |
               TAKES(REQUEST) | TAKES(USER) | TAKES(THREADS) | TAKES(JSON),
    .summary = "Say when waiting jobs will start, and how else to ask for a new one",
    .details =
        "DIR is a site's folder with a snapshot of the queue, as `headroom capture` saves it.\n"
        "The queue is played forward with every job running to its time limit. With a history\n"
        "in the folder, each start also gets a likely range.\n",
    .examples = "  headroom when site\n"
                "  headroom when site --job 4711\n"
                "  headroom when site --request '-N2 --gres=gpu:8 -t 12:00:00'\n"
                "  headroom when site --request train.sh --user alice\n"
                "  headroom when site --request job.yaml\n",
    .perform = perform,
};
