#include "cli/options.h"

#include <string.h>

#include "base/io/json.h"
#include "base/util/names.h"
#include "sim/study/workers.h"
#include "workloads/model/value.h"

const struct option_type OPTIONS[OPTION_COUNT] = {
    [OPTION_VARY] = {"--vary", "KEY=VALUES",
                     .help = "a dotted key, and a,b,c or 4..64 or 4..64:4; repeatable"},
    [OPTION_SET] = {"--set", "KEY=VALUE",
                    .help = "override a dotted scenario key; the value is YAML"},
    [OPTION_CLUSTER] = {"--cluster", "VALUE",
                        .help = "a slurm.conf, a Ray file, a node list, or pools as YAML",
                        .is_key = true},
    [OPTION_WORKLOAD] = {"--workload", "VALUE", .help = "a trace, or streams as YAML",
                         .is_key = true},
    [OPTION_POLICY] = {"--policy", "VALUE",
                       .help = "easy (the default), fcfs, greedy, slurm, ray, or a map",
                       .is_key = true},
    [OPTION_SEED] = {"--seed", "N", .help = "the same seed gives the same result (default 1)",
                     .is_key = true},
    [OPTION_REPLICATIONS] = {"--replications", "N",
                             .help = "repeat on fresh draws, for 95% intervals", .is_key = true},
    [OPTION_UNTIL] = {"--until", "DURATION", .help = "stop the clock, as in --until 7d",
                      .is_key = true},
    [OPTION_WARMUP] = {"--warmup", "DURATION",
                       .help = "leave this first stretch out of the figures", .is_key = true},
    [OPTION_GOAL] = {"--goal", "GOAL",
                     .help = "a bound on a figure, as in 'wait.p95<30m'; repeatable"},
    [OPTION_AUDIT] = {"--audit", NULL, .help = "check the finished schedule against the inputs"},
    [OPTION_JOB] = {"--job", "ID",
                    .help = "why did this job wait? `longest` picks the longest wait"},
    [OPTION_REQUEST] = {"--request", "FIELDS",
                        .help = "how many of these fit? As in '{gpus: 0.5, cpus: 4}'"},
    [OPTION_PACK_TO] = {"--to", "SHARE",
                        .help = "offer jobs until they ask for so much (default 130%)"},
    [OPTION_TARGET] = {"--target", "URL", .help = "the head's address; there is no default"},
    [OPTION_API] = {"--api", "ray|slurm", .help = "default ray, which `headroom serve` speaks too"},
    [OPTION_API_VERSION] = {"--api-version", "V",
                            .help = "slurmrestd's, as v0.0.40 (default: one that it offers)"},
    [OPTION_USER] = {"--user", "NAME", .help = "for slurmrestd"},
    [OPTION_HEADER] = {"--header", "'NAME: V'",
                       .help = "send it with every request; or @FILE; repeatable"},
    [OPTION_CA_FILE] = {"--ca-file", "FILE", .help = "trust this CA, and no other"},
    [OPTION_CERT] = {"--cert", "FILE", .help = "a client certificate with its key, as PEM"},
    [OPTION_FIELD] = {"--field", "KEY=VALUE",
                      .help = "add to every submit, as in partition=debug; repeatable"},
    [OPTION_TIMEOUT] = {"--timeout", "DURATION", .help = "of a request (default 30s)"},
    [OPTION_POLL] = {"--poll", "DURATION", .help = "between two looks at the jobs (default 1s)"},
    [OPTION_FOLLOW] = {"--follow", "list|status",
                       .help = "poll by the list (default), or job by job"},
    [OPTION_POLL_RATE] = {"--poll-rate", "RATE",
                          .help = "the most polls of single jobs (default 20/s)"},
    [OPTION_PATIENCE] = {"--patience", "DURATION",
                         .help = "with jobs that do not move (default 5m)"},
    [OPTION_MIX] = {"--mix", "CALL=RATE,...",
                    .help = "more load: status, list, logs or stop, as in list=2/s"},
    [OPTION_RAMP] = {"--ramp", "rate|live|stored",
                     .help = "find the limit of submits a second, or of jobs"},
    [OPTION_FROM] = {"--from", "LEVEL", .help = "the ramp's first level (default 1/s, or 8 jobs)"},
    [OPTION_TO] = {"--to", "LEVEL", .help = "its highest (default: as far as the caps allow)"},
    [OPTION_HOLD] = {"--hold", "DURATION", .help = "of each level (default 10s)"},
    [OPTION_JOB_CAP] = {"--max-jobs", "N", .help = "to send in all (default 100,000)"},
    [OPTION_MAX_TIME] = {"--max-time", "DURATION", .help = "before clean-up (default 1h)"},
    [OPTION_MAX_IN_FLIGHT] = {"--max-in-flight", "N",
                              .help = "unanswered requests (default 4,096)"},
    [OPTION_KEEP] = {"--keep", NULL, .help = "leave the jobs on the head"},
    [OPTION_DRY_RUN] = {"--dry-run", NULL, .help = "say what would be sent, and contact nothing"},
    [OPTION_CLEAN] = {"--clean", "RUN|all",
                      .help = "only remove an earlier run's jobs; takes no scenario"},
    [OPTION_START_AT] = {"--start-at", "TIME",
                         .help = "a date, or seconds since 1970; the same for all shards"},
    [OPTION_SHARD] = {"--shard", "I/N",
                      .help = "do part I (from 0) of N; `headroom merge` joins them"},
    [OPTION_SLURM] = {"--slurm", "'OPTIONS'",
                      .help = "run as a Slurm job array, with these sbatch options"},
    [OPTION_LISTEN] = {"--listen", "HOST:PORT",
                       .help = "default 127.0.0.1:8265; port 0 picks a free one"},
    [OPTION_STATE] = {"--state", "DIR", .help = "keep the jobs here, so that they outlast a crash"},
    [OPTION_SPEED] = {"--speed", "N", .help = "divide every duration by N"},
    [OPTION_RUNTIME] = {"--runtime", "DURATION", .help = "of a job that states none (default 1s)"},
    [OPTION_RETAIN] = {"--retain", "DURATION",
                       .help = "drop finished jobs after so long (default: never)"},
    [OPTION_TOKEN_FILE] = {"--token-file", "FILE", .help = "read the token from here"},
    [OPTION_MAX_JOBS] = {"--max-jobs", "N", .help = "waiting or running (default 1,000,000)"},
    [OPTION_MAX_CONNECTIONS] = {"--max-connections", "N", .help = "default 4,096"},
    [OPTION_MAX_BODY] = {"--max-body", "SIZE", .help = "of a submit (default 1MiB)"},
    [OPTION_IDLE] = {"--idle", "DURATION",
                     .help = "close a silent connection after so long (default 60s)"},
    [OPTION_THREADS] = {"--threads", "N", .help = "default: every core; never changes a result"},
    [OPTION_JSON] = {"--json", NULL, .help = "print the summary as JSON in place of the table"},
    [OPTION_OUT] = {"--out", "DIR",
                    .help = "write files and a report; DIR is new, empty or an earlier result"},
    [OPTION_NO_REPORT] = {"--no-report", NULL, .help = "with --out: write the data only"},
    [OPTION_HELP] = {"--help", NULL, .help = "print this help"},
};

static enum option find_option(const char *name, const char *command, uint64_t taken,
                               struct error *error)
{
    name = strcmp(name, "-h") == 0 ? "--help" : name;
    const char *own[OPTION_COUNT];
    size_t count = 0;
    for (size_t index = 0; index < OPTION_COUNT; index++) {
        if (!(taken >> index & 1))
            continue;
        if (strcmp(OPTIONS[index].name, name) == 0)
            return (enum option)index;
        own[count++] = OPTIONS[index].name;
    }
    const char *nearest = names_find(NAMES(OPTIONS), name) == NO_INDEX
                              ? names_nearest(NAMES_OF(own, count), name)
                              : NULL;
    error_write(error, false, "`%s` has no option %.80s; ", command, name);
    if (nearest)
        error_append(error, "did you mean %s?", nearest);
    else
        error_append(error, "see `headroom %s --help`", command);
    return OPTION_COUNT;
}

static bool add_override(struct options *options, enum option option, const char *value,
                         struct error *error)
{
    const char *name = OPTIONS[option].name;
    struct override override = {name + strlen("--"), value, name};
    if (option == OPTION_SET) {
        const char *sign = strchr(value, '=');
        if (!sign)
            return fail(error, "--set %.80s: write KEY=VALUE, as in cluster.a100.nodes=8", value);
        override.key = arena_copy(&options->arena, value, (size_t)(sign - value));
        override.value = sign + 1;
        override.option = arena_format(&options->arena, "--set %s", override.key);
    }
    array_push(&options->overrides, override);
    return true;
}

// Reads the option at `*words`, and leaves that at its last word.
static bool read_option(struct options *options, const char *command, uint64_t taken, char ***words,
                        struct error *error)
{
    const char *word = **words;
    size_t length = strcspn(word, "=");
    enum option option =
        find_option(arena_copy(&options->arena, word, length), command, taken, error);
    if (option == OPTION_COUNT)
        return false;
    const struct option_type *type = &OPTIONS[option];
    const char *value = word[length] ? word + length + 1 : NULL;
    if (value && !type->value)
        return fail(error, "%s takes no value", type->name);
    const char *next = (*words)[1];
    if (!value && type->value && next && names_find(NAMES(OPTIONS), next) == NO_INDEX)
        value = *++*words;
    if (!value && type->value)
        return fail(error, "%s needs a value: %s %s", type->name, type->name, type->value);
    if (value && option != OPTION_OUT && !json_is_utf8(value))
        return fail(error, "%s: the value is not UTF-8", type->name);
    array_push(&options->values[option], value);
    return !(type->is_key || option == OPTION_SET) || add_override(options, option, value, error);
}

static bool read_threads(struct options *options, struct error *error)
{
    const char *text = option_value(options, OPTION_THREADS);
    int64_t threads = (int64_t)workers_available();
    if (text && (!quantity_parse(QUANTITY_COUNT, text, &threads, error) || threads < 1 ||
                 threads > MAX_THREADS))
        return fail(error, "--threads: give a number from 1 to %d", MAX_THREADS);
    options->threads = (size_t)threads;
    return true;
}

bool options_parse(struct options *options, const char *command, uint64_t taken, char **words,
                   struct error *error)
{
    *options = (struct options){0};
    for (bool only_operands = false; *words; words++) {
        if (only_operands || **words != '-')
            array_push(&options->operands, *words);
        else if (strcmp(*words, "--") == 0)
            only_operands = true;
        else if (!read_option(options, command, taken | TAKES(HELP), &words, error))
            return false;
    }
    return read_threads(options, error);
}

void options_free(struct options *options)
{
    array_free(&options->operands);
    for (size_t option = 0; option < OPTION_COUNT; option++)
        array_free(&options->values[option]);
    array_free(&options->overrides);
    arena_free(&options->arena);
}

bool options_read_numbers(const struct options *options, const struct number_option *numbers,
                          size_t count, struct error *error)
{
    for (const struct number_option *row = numbers; row < numbers + count; row++) {
        struct value_type type = {
            .example = row->example, .quantity = row->quantity, .positive = !row->may_be_zero};
        const char *text = option_value(options, row->option);
        union value value = {row->usual};
        if (text && !value_parse(&type, text, &value, error))
            return failed_at(error, ((struct origin){OPTIONS[row->option].name, 0}));
        *row->number = value.number;
    }
    return true;
}

bool options_refuse(const struct options *options, uint64_t refused, const char *why,
                    struct error *error)
{
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (refused >> option & 1 && option_given(options, option))
            return fail(error, "%s %s", OPTIONS[option].name, why);
    return true;
}
