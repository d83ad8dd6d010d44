// `headroom serve`: reads a scenario and the options, and runs a live head until it is signalled.
#include "base/util/clock.h"
#include "cli/inputs.h"
#include "cli/token.h"
#include "head/http/server.h"

// The port is that of Ray's dashboard.
#define DEFAULT_ADDRESS "127.0.0.1:8265"

enum { DEFAULT_MAX_CONNECTIONS = 4096, MAX_BODY_MIB = 100 };

// The setup points into the scenario, and the scenario into the inputs.
struct serve {
    struct inputs inputs;
    struct scenario scenario;
    struct server_config config;
};

static bool read_numbers(struct server_config *config, struct call *call)
{
    const struct number_option numbers[] = {
        {OPTION_SPEED, .quantity = QUANTITY_FACTOR, .number = &config->submit.speed,
         .default_value = MILLION, .example = "60"},
        {OPTION_RUNTIME, .quantity = QUANTITY_DURATION, .may_be_zero = true,
         .number = &config->submit.default_runtime, .default_value = SECOND, .example = "10m"},
        {OPTION_RETAIN, .quantity = QUANTITY_DURATION, .number = &config->head.retention,
         .default_value = NEVER, .example = "1h"},
        {OPTION_MAX_JOBS, .quantity = QUANTITY_COUNT, .number = &config->limits.jobs,
         .default_value = MILLION, .example = "1000"},
        {OPTION_MAX_CONNECTIONS, .quantity = QUANTITY_COUNT, .number = &config->limits.connections,
         .default_value = DEFAULT_MAX_CONNECTIONS, .example = "100"},
        {OPTION_MAX_BODY, .quantity = QUANTITY_MEMORY, .number = &config->limits.body,
         .default_value = MIB, .example = "1MiB"},
        {OPTION_IDLE, .quantity = QUANTITY_DURATION, .number = &config->limits.idle,
         .default_value = MINUTE, .example = "60s"},
    };
    if (!options_read_numbers(&call->options, numbers, LENGTH(numbers), &call->error))
        return false;

    if (config->limits.body > MAX_BODY_MIB * MIB)
        return fail(&call->error, "--max-body: at most %dMiB", MAX_BODY_MIB);
    return true;
}

static bool read_options(struct server_config *config, struct call *call)
{
    const char *address = option_value(&call->options, OPTION_LISTEN);
    config->address = address ? address : DEFAULT_ADDRESS;
    config->head.state_folder = option_value(&call->options, OPTION_STATE);

    if (!read_numbers(config, call))
        return false;
    return token_read(call, NULL, &config->token);
}

static bool read_scenario(struct serve *serve, struct call *call)
{
    struct inputs *inputs = &serve->inputs;
    struct scenario *scenario = &serve->scenario;
    if (!inputs_load(inputs, call, false))
        return false;

    struct server_config *config = &serve->config;
    config->head.origin = head_origin(config->head.state_folder, clock_now(CLOCK_REALTIME));
    inputs_start_at(inputs, (time_t)(config->head.origin / SECOND));
    if (!scenario_read(scenario, inputs->root, &inputs->file_cache, &call->error))
        return false;
    if (!scenario_check_cluster(scenario, inputs->name, &call->error))
        return false;

    config->submit.submit_context = scenario_submit_context(scenario);
    config->head.submit_context = config->submit.submit_context;
    config->head.policy = &scenario->policy;
    config->head.seed = scenario_scheduler_seed(scenario, 0);
    return true;
}

// Warns of the parts of the scenario that a simulation obeys and a live head does not.
static void warn_of_differences(const struct scenario *scenario, struct warnings *warnings)
{
    const struct cluster *cluster = &scenario->cluster_config.cluster;
    if (policy_learns_in_advance(&scenario->policy))
        warn(warnings,
             "placement %s learns the mix of jobs as they are submitted; `run` "
             "does the same with policy.learning=as-it-goes",
             policy_rule_name(&scenario->policy, POLICY_PLACEMENT));
    if (cluster_has_sharing(cluster))
        warn(warnings, "the head books shared GPUs as `run` does, but slows no job");
    if (cluster_has_failures(cluster))
        warn(warnings, "the head's nodes never fail; `failures` and `outages` are for `run`");
    if (cluster->node_event_count > 0)
        warn(warnings, "the head's nodes are never down or drained; node events are for `run`");
    if (doc_get(scenario->root, "head"))
        warn(warnings, "`serve` ignores the key `head`, which only `run` uses: it delays no submit "
                       "and no start");
}

static bool run_server(struct serve *serve, struct call *call)
{
    if (!read_options(&serve->config, call))
        return false;
    if (!read_scenario(serve, call))
        return false;
    warn_of_differences(&serve->scenario, &call->warnings);

    struct server *server = server_create(&serve->config, &call->error);
    if (!server)
        return false;

    // A script that started the server waits for this line, so it must not stay in a buffer.
    call_print_warnings(call);
    printf("listening on %s\n", server_url(server));
    fflush(stdout);

    bool has_served = server_run(server, &call->error);
    server_destroy(server);
    return has_served;
}

static bool perform(struct call *call)
{
    struct serve serve = {0};
    bool has_served = run_server(&serve, call);
    scenario_free(&serve.scenario);
    inputs_free(&serve.inputs);
    return has_served;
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
