// Runs Slurm's commands for a capture: without a shell, without the variables by which a user
// changes their output, and never for longer than a timeout.
#pragma once

#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/error.h"

// What is set for every command, as a shell would have it.
#define SLURM_RUNNER_SETTINGS "TZ=UTC SLURM_TIME_FORMAT=standard SLURM_BITSTR_LEN=0 LC_ALL=C"

// What is known of one program, such as sacctmgr.
struct slurm_program {
    const char *name;
    bool has_just_answered;
    const char *why_given_up; // NULL while it is still asked
};

struct slurm_runner {
    int64_t timeout;
    ARRAY(const char *) environment;
    ARRAY(struct slurm_program) programs;
    struct arena arena;
};

void slurm_runner_init(struct slurm_runner *runner, int64_t timeout);
void slurm_runner_free(struct slurm_runner *runner);

// Runs a command, whose words have one blank between them. Returns its output, which the caller
// frees; or NULL, with an error that goes on from the program's name, as "is not on the PATH" does.
// A program that is missing, or that hangs without having answered the time before, is not run
// again.
char *slurm_runner_run(struct slurm_runner *runner, const char *command, struct error *error);
