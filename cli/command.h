// A command of the program, such as `run`. Each is a file in commands/ that defines a
// `struct command`, which is declared here and listed in main.c.
#pragma once

#include "base/util/warnings.h"
#include "cli/options.h"

// The program's exit status.
enum status {
    STATUS_FINE = 0,
    STATUS_UNMET = 1,        // a goal was missed, or an audit failed
    STATUS_BAD_INPUT = 2,    // the arguments or the input files are wrong
    STATUS_SURROUNDINGS = 3, // the machine failed, as when the disk is full
};

// One invocation of a command: its command line, and what main() is to report when it ends.
struct call {
    struct options options;
    struct warnings warnings;
    size_t warnings_printed;
    struct error error; // why the command failed, if it did
    int signal;         // the signal that interrupted the command, for main() to raise again; or 0
    bool unmet;         // a goal was missed, or an audit failed
};

bool call_has_unprinted_warnings(const struct call *call);

// Prints the warnings that have not been printed yet. main() does so at the end; a command that
// runs for long may do so sooner.
void call_print_warnings(struct call *call);

struct command {
    const char *name;
    const char *operands; // as the usage line shows them
    size_t min_operands;
    size_t max_operands;
    option_set options;

    const char *summary;  // one line, without a full stop
    const char *details;  // whole lines for --help
    const char *examples; // whole lines for --help, indented

    // Runs the command. On failure it fills in the call's error. NULL if this build leaves the
    // command out.
    bool (*perform)(struct call *call);
};

extern const struct command RUN_COMMAND;
extern const struct command SHOW_COMMAND;
extern const struct command CAPTURE_COMMAND;
extern const struct command EXPLAIN_COMMAND;
extern const struct command WHEN_COMMAND;
extern const struct command BACKTEST_COMMAND;
extern const struct command SWEEP_COMMAND;
extern const struct command PLAN_COMMAND;
extern const struct command COMPARE_COMMAND;
extern const struct command PACK_COMMAND;
extern const struct command SERVE_COMMAND;
extern const struct command STRESS_COMMAND;
extern const struct command REPORT_COMMAND;
extern const struct command MERGE_COMMAND;
extern const struct command SCENARIOS_COMMAND;
