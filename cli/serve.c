#include <string.h>

#include "base/memory.h"
#include "cli/inputs.h"
#include "head/server.h"

struct serve {
    struct inputs inputs;
    struct scenario scenario;
    struct server_setup setup;
    char *token;
};

// Leaves `number` alone if the option is not given.
static bool read_number(const struct call *call, enum option option, struct value_type type,
                        int64_t *number, struct error *error)
{
    const char *text = option_value(&call->options, option);
    union value value = {*number};
    if (text && !value_parse(&type, text, &value, error))
        return failed_at(error, ((struct origin){OPTIONS[option].name, 0}));
    *number = value.number;
    return true;
}

static bool read_numbers(struct server_setup *setup, struct call *call)
{
    const struct {
        enum option option;
        enum quantity quantity;
        bool may_be_zero;
        int64_t *number, usual;
        const char *example;
    } numbers[] = {
        {OPTION_SPEED, QUANTITY_FACTOR, false, &setup->pace.speed, MILLION, "60"},
        {OPTION_RUNTIME, QUANTITY_DURATION, true, &setup->pace.default_runtime, SECOND, "10m"},
        {OPTION_RETAIN, QUANTITY_DURATION, false, &setup->head.retention, NEVER, "1h"},
        {OPTION_MAX_JOBS, QUANTITY_COUNT, false, &setup->limits.jobs, MILLION, "1000"},
        {OPTION_MAX_CONNECTIONS, QUANTITY_COUNT, false, &setup->limits.connections, 4096, "100"},
        {OPTION_MAX_BODY, QUANTITY_MEMORY, false, &setup->limits.body, MIB, "1MiB"},
        {OPTION_IDLE, QUANTITY_DURATION, false, &setup->limits.idle, MINUTE, "60s"},
    };
    for (size_t index = 0; index < LENGTH(numbers); index++) {
        struct value_type type = {.example = numbers[index].example,
                                  .quantity = numbers[index].quantity,
                                  .positive = !numbers[index].may_be_zero};
        *numbers[index].number = numbers[index].usual;
        if (!read_number(call, numbers[index].option, type, numbers[index].number, &call->error))
            return false;
    }
    return setup->limits.body <= 100 * MIB || fail(&call->error, "--max-body: at most 100MiB");
}

// No message may show the token.
static bool read_token(struct serve *serve, struct call *call)
{
    const char *path = option_value(&call->options, OPTION_TOKEN_FILE);
    const char *source = path ? path : "HEADROOM_TOKEN";
    struct text text = {0};
    if (path && !text_load(&text, path, NULL, NULL, &call->error))
        return false;
    const char *given = path ? text.bytes : getenv(source);
    if (!given)
        return true;
    given += strspn(given, " \t\r\n");
    size_t length = strcspn(given, " \t\r\n");
    bool is_one_word = length > 0 && !given[length + strspn(given + length, " \t\r\n")];
    serve->setup.token = serve->token = memory_checked(strndup(given, length));
    text_free(&text);
    return is_one_word ||
           fail(&call->error, "%s must hold the token as one word, and is empty or has several",
                source);
}

static bool prepare(struct serve *serve, struct call *call)
{
    struct inputs *inputs = &serve->inputs;
    struct scenario *scenario = &serve->scenario;
    const char *address = option_value(&call->options, OPTION_LISTEN);
    serve->setup.address = address ? address : "127.0.0.1:8265";
    if (!read_numbers(&serve->setup, call) || !read_token(serve, call) ||
        !inputs_load(inputs, call, false) ||
        !scenario_read(scenario, inputs->root, &inputs->shelf, &call->error) ||
        !scenario_check_cluster(scenario, inputs->name, &call->error))
        return false;
    struct head_setup *head = &serve->setup.head;
    head->cluster = &scenario->cluster;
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
    free(serve.token);
    scenario_free(&serve.scenario);
    inputs_free(&serve.inputs);
    return served;
}

const struct command SERVE_COMMAND = {
    .name = "serve",
    .operands = "SCENARIO",
    .least_operands = 1,
    .most_operands = 1,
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
