// What `stress` says on standard error while it works.
#pragma once

#include "cli/command.h"
#include "loadgen/run/load_test.h"

// Redraws the status line. Use it only if standard error is a terminal.
void stress_show_progress(const struct load_progress *progress);

// Erases the status line, if there is one.
void stress_clear_progress(void);

// Prints a line for a step of a ramp.
void stress_show_step(const json_t *ramp, const json_t *step);

// The shell command that removes a run's jobs. It lives as long as the call.
const char *stress_clean_command(struct call *call, const struct target *target, const char *run);
