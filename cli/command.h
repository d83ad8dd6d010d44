// A command of the program. Each is one file, and a row in main.c.
#pragma once

#include "base/util/warnings.h"
#include "cli/options.h"

enum status { STATUS_FINE, STATUS_UNMET, STATUS_BAD_INPUT, STATUS_SURROUNDINGS };

// One use of a command.
struct call {
    struct options options;
    struct warnings warnings; // printed at the end
    size_t warnings_printed;
    struct error error;
    int signal; // that interrupted it, and that the process is to end by; or 0
    bool unmet; // a goal or an audit failed
};

// Prints those that have not been printed yet.
void call_print_warnings(struct call *call);

struct command {
    const char *name;
    const char *operands; // for the usage line
    size_t min_operands, max_operands;
    uint64_t options;
    const char *summary; // one line
    const char *details, *examples;
    bool (*perform)(struct call *call);
};

extern const struct command RUN_COMMAND, SHOW_COMMAND, EXPLAIN_COMMAND, SWEEP_COMMAND, PLAN_COMMAND,
    PACK_COMMAND, SERVE_COMMAND, STRESS_COMMAND, REPORT_COMMAND, MERGE_COMMAND, SCENARIOS_COMMAND;
