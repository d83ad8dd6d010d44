// The options of every command, and the parser of a command line.
//
// To add an option, give it a name in `enum option` and a row in option_table.c, and add
// TAKES(NAME) to the `options` of each command that accepts it. Parsing and --help follow.
#pragma once

#include <limits.h>

#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/error.h"
#include "base/util/quantity.h"
#include "sim/scenario/override.h"

// --help lists a command's options in this order.
enum option {
    // The scenario, and how to run it.
    OPTION_VARY,
    OPTION_SET,
    OPTION_CLUSTER,
    OPTION_WORKLOAD,
    OPTION_POLICY,
    OPTION_SEED,
    OPTION_REPLICATIONS,
    OPTION_UNTIL,
    OPTION_WARMUP,
    OPTION_GOAL,
    OPTION_AUDIT,

    // `compare`.
    OPTION_BUDGET,
    OPTION_TOLERANCE,
    OPTION_LATEST,

    // `backtest`.
    OPTION_BACKTEST_SINCE,
    OPTION_MOMENTS,

    // `capture`.
    OPTION_SINCE,
    OPTION_ANONYMIZE,
    OPTION_COMMAND_TIMEOUT,

    // `explain` and `pack`.
    OPTION_JOB,
    OPTION_REQUEST,
    OPTION_PACK_TO,

    // `stress`.
    OPTION_TARGET,
    OPTION_API,
    OPTION_API_VERSION,
    OPTION_KUBECONFIG,
    OPTION_CONTEXT,
    OPTION_NAMESPACE,
    OPTION_IMAGE,
    OPTION_USER,
    OPTION_TOKEN_FILE,
    OPTION_HEADER,
    OPTION_CA_FILE,
    OPTION_CERT,
    OPTION_FIELD,
    OPTION_TIMEOUT,
    OPTION_POLL,
    OPTION_FOLLOW,
    OPTION_POLL_RATE,
    OPTION_PATIENCE,
    OPTION_MIX,
    OPTION_RAMP,
    OPTION_FROM,
    OPTION_TO,
    OPTION_HOLD,
    OPTION_JOB_CAP,
    OPTION_MAX_TIME,
    OPTION_MAX_IN_FLIGHT,
    OPTION_KEEP,
    OPTION_DRY_RUN,
    OPTION_CLEAN,
    OPTION_START_AT,

    // Spreading the work over machines.
    OPTION_SHARD,
    OPTION_SLURM,

    // `serve`.
    OPTION_LISTEN,
    OPTION_STATE,
    OPTION_SPEED,
    OPTION_RUNTIME,
    OPTION_RETAIN,
    OPTION_MAX_JOBS,
    OPTION_MAX_CONNECTIONS,
    OPTION_MAX_BODY,
    OPTION_IDLE,

    // Most commands.
    OPTION_THREADS,
    OPTION_JSON,
    OPTION_OUT,
    OPTION_NO_REPORT,
    OPTION_JUNIT,
    OPTION_HELP,

    OPTION_COUNT,
};

struct option_type {
    const char *name;  // with its dashes; two options may share one if no command takes both
    const char *value; // what --help calls the option's value; NULL if it takes none
    const char *help;
    bool is_key; // `--NAME VALUE` is short for `--set NAME=VALUE`
};

extern const struct option_type OPTIONS[OPTION_COUNT];

// A set of options, with a bit for each. Sets are joined with | and reduced with & ~.
__extension__ typedef unsigned __int128 option_set;
_Static_assert(OPTION_COUNT <= sizeof(option_set) * CHAR_BIT,
               "option_set needs a bit for each option");

// The set of one option, as in TAKES(SEED).
#define TAKES(option) ((option_set)1 << OPTION_##option)

// The sets that several commands share.
#define TAKES_INPUTS (TAKES(SET) | TAKES(CLUSTER) | TAKES(WORKLOAD) | TAKES(POLICY) | TAKES(SEED))
#define TAKES_RUNS                                                                                 \
    (TAKES(REPLICATIONS) | TAKES(UNTIL) | TAKES(WARMUP) | TAKES(GOAL) | TAKES(THREADS))
#define TAKES_OUTPUTS (TAKES(JSON) | TAKES(OUT) | TAKES(NO_REPORT))

static inline bool option_set_has(option_set set, enum option option)
{
    return (set >> option & 1) != 0;
}

typedef ARRAY(const char *) word_array;

// A parsed command line. Its texts are borrowed from the program's arguments or from `arena`.
struct options {
    word_array operands;
    word_array values[OPTION_COUNT];  // one for each time the option was given; NULL for a flag
    ARRAY(struct override) overrides; // from --set and its short forms, in the order given
    size_t threads;                   // from --threads, or else the number of cores
    struct arena arena;               // lasts to the end of the command, which may use it too
};

// Parses `words`, the NULL-terminated arguments after the name of `command`. --help is accepted
// besides the options in `accepted`. The caller frees the options, even after a failure.
bool options_parse(struct options *options, const char *command, option_set accepted, char **words,
                   struct error *error);
void options_free(struct options *options);

static inline bool option_given(const struct options *options, enum option option)
{
    return options->values[option].count > 0;
}

// The last value given, or NULL.
static inline const char *option_value(const struct options *options, enum option option)
{
    if (!option_given(options, option))
        return NULL;
    return array_last(&options->values[option]);
}

// How to read an option whose value is a quantity.
struct number_option {
    enum option option;
    enum quantity quantity;
    bool may_be_zero;
    int64_t *number;       // receives the value
    int64_t default_value; // the value if the option is not given
    const char *example;   // a valid value, for the error message
};

// Reads each of the `count` options into its `number`.
bool options_read_numbers(const struct options *options, const struct number_option *numbers,
                          size_t count, struct error *error);

// Fails if any option in `refused` was given. The message is the option's name, followed by `why`.
bool options_refuse(const struct options *options, option_set refused, const char *why,
                    struct error *error);
