#include "cli/inputs.h"
#include "cli/token.h"
#include "head/http/server.h"

struct serve {
    struct inputs inputs;
    struct scenario scenario;
    struct server_setup setup;
};

static bool read_numbers(struct server_setup *setup, struct call *call)
{
    const struct number_option numbers[] = {
        {OPTION_SPEED, QUANTITY_FACTOR, false, &setup->pace.speed, MILLION, "60"},
        {OPTION_RUNTIME, QUANTITY_DURATION, true, &setup->pace.default_runtime, SECOND, "10m"},
        {OPTION_RETAIN, QUANTITY_DURATION, false, &setup->head.retention, NEVER, "1h"},
        {OPTION_MAX_JOBS, QUANTITY_COUNT, false, &setup->limits.jobs, MILLION, "1000"},
        {OPTION_MAX_CONNECTIONS, QUANTITY_COUNT, false, &setup->limits.connections, 4096, "100"},
        {OPTION_MAX_BODY, QUANTITY_MEMORY, false, &setup->limits.body, MIB, "1MiB"},
        {OPTION_IDLE, QUANTITY_DURATION, false, &setup->limits.idle, MINUTE, "60s"},
    };
    if (!options_read_numbers(&call->options, numbers, LENGTH(numbers), &call->error))
        return false;
    return setup->limits.body <= 100 * MIB || fail(&call->error, "--max-body: at most 100MiB");
}

// Of what a simulation adds around the scheduler.
static void warn_of_differences(const struct scenario *scenario, struct warnings *warnings)
{
    const struct cluster *cluster = &scenario->cluster_config.cluster;
    if (policy_has_foresight(&scenario->policy))
        warn(warnings,
             "placement %s learns the mix of jobs as they are submitted; `run` "
             "does the same with policy.learning=as-it-goes",
             policy_rule_name(&scenario->policy, POLICY_PLACEMENT));
    if (cluster_has_sharing(cluster))
        warn(warnings, "the head books shared GPUs as `run` does, but slows no job");
    if (cluster_has_failures(cluster))
        warn(warnings, "the head's nodes never go down; `failures` and `outages` are for `run`");
    if (doc_get(scenario->root, "head"))
        warn(warnings, "the head holds up no submit and no start; the key `head` is for `run`");
}

static bool prepare(struct serve *serve, struct call *call)
{
    struct inputs *inputs = &serve->inputs;
    struct scenario *scenario = &serve->scenario;
    const char *address = option_value(&call->options, OPTION_LISTEN);
    serve->setup.address = address ? address : "127.0.0.1:8265";
    if (!read_numbers(&serve->setup, call) || !token_read(call, NULL, &serve->setup.token) ||
        !inputs_load(inputs, call, false) ||
        !scenario_read(scenario, inputs->root, &inputs->file_cache, &call->error) ||
        !scenario_check_cluster(scenario, inputs->name, &call->error))
        return false;
    warn_of_differences(scenario, &call->warnings);

    struct head_setup *head = &serve->setup.head;
    head->submit_context = serve->setup.pace.submit_context = scenario_submit_context(scenario);
    head->policy = &scenario->policy;
    head->seed = scenario_scheduler_seed(scenario, 0);
    head->state_folder = option_value(&call->options, OPTION_STATE);
    return true;
}

static bool perform(struct call *call)
{
    struct serve serve = {0};
    struct server *server =
        prepare(&serve, call) ? server_create(&serve.setup, &call->error) : NULL;
    bool served = server;
    if (server) {
        call_print_warnings(call);
        printf("listening on %s\n", server_url(server));
        fflush(stdout);
        server_run(server);
    }
    server_destroy(server);
    scenario_free(&serve.scenario);
    inputs_free(&serve.inputs);
    return served;
}

const struct command SERVE_COMMAND = {
    .name = "serve",
    .operands = "SCENARIO",
    .min_operands = 1,
    .max_operands = 1,
    .options = (TAKES_INPUTS & ~TAKES(WORKLOAD)) | TAKES(LISTEN) | TAKES(STATE) | TAKES(SPEED) |
               TAKES(RUNTIME) | TAKES(RETAIN) | TAKES(TOKEN_FILE) | TAKES(MAX_JOBS) |
               TAKES(MAX_CONNECTIONS) | TAKES(MAX_BODY) | TAKES(IDLE),
    .summary = "Be a live head node: the same scheduler behind Ray's Jobs API",
    .details =
        "It books the scenario's cluster for each job's stated run time, and runs no command.\n"
        "With HEADROOM_TOKEN or --token-file, every request needs that bearer token.\n",
    .examples =
        "  headroom serve burst\n"
        "  ray job submit --address http://127.0.0.1:8265 --entrypoint-num-gpus 8 -- sleep 5\n"
        "  headroom serve mine.yaml --state head --speed 60 --retain 1h\n",
    .perform = perform,
};
