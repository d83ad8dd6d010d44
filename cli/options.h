// The options of every command, in one table that both parsing and --help read.
#pragma once

#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/error.h"
#include "base/util/quantity.h"
#include "sim/scenario/settings.h"

enum option {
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
    OPTION_JOB,
    OPTION_REQUEST,
    OPTION_PACK_TO,
    OPTION_TARGET,
    OPTION_API,
    OPTION_API_VERSION,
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
    OPTION_SHARD,
    OPTION_SLURM,
    OPTION_LISTEN,
    OPTION_STATE,
    OPTION_SPEED,
    OPTION_RUNTIME,
    OPTION_RETAIN,
    OPTION_MAX_JOBS,
    OPTION_MAX_CONNECTIONS,
    OPTION_MAX_BODY,
    OPTION_IDLE,
    OPTION_THREADS,
    OPTION_JSON,
    OPTION_OUT,
    OPTION_NO_REPORT,
    OPTION_HELP,
    OPTION_COUNT,
};

#define TAKES(option) (UINT64_C(1) << OPTION_##option)
#define TAKES_INPUTS (TAKES(SET) | TAKES(CLUSTER) | TAKES(WORKLOAD) | TAKES(POLICY) | TAKES(SEED))
#define TAKES_RUNS                                                                                 \
    (TAKES(REPLICATIONS) | TAKES(UNTIL) | TAKES(WARMUP) | TAKES(GOAL) | TAKES(THREADS))
#define TAKES_OUTPUTS (TAKES(JSON) | TAKES(OUT) | TAKES(NO_REPORT))

// Two may have one name, if no command takes both.
struct option_type {
    const char *name;  // with its dashes
    const char *value; // what help calls its value; NULL if it takes none
    const char *help;
    bool is_key; // it is short for --set with a key of the same name
};

extern const struct option_type OPTIONS[OPTION_COUNT];

typedef ARRAY(const char *) word_array;

struct options {
    word_array operands;
    word_array values[OPTION_COUNT];  // each time the option was given
    ARRAY(struct override) overrides; // in the order given
    size_t threads;
    struct arena arena;
};

// `taken` has a bit for each option of the command. The caller frees, even after a failure.
bool options_parse(struct options *options, const char *command, uint64_t taken, char **words,
                   struct error *error);
void options_free(struct options *options);

static inline bool option_given(const struct options *options, enum option option)
{
    return options->values[option].count > 0;
}

// The last value given, or NULL.
static inline const char *option_value(const struct options *options, enum option option)
{
    return option_given(options, option) ? array_last(&options->values[option]) : NULL;
}

struct number_option {
    enum option option;
    enum quantity quantity;
    bool may_be_zero;
    int64_t *number, usual;
    const char *example;
};

bool options_read_numbers(const struct options *options, const struct number_option *numbers,
                          size_t count, struct error *error);

// Fails if any of these was given. `why` follows the option's name.
bool options_refuse(const struct options *options, uint64_t refused, const char *why,
                    struct error *error);
