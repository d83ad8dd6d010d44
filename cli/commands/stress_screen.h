// What `stress` says on standard error while it works.
#pragma once

#include "cli/command.h"
#include "loadgen/run/campaign.h"

// Redraws the status line. Only for a terminal.
void screen_pulse(const struct pulse *pulse);
void screen_clear(void);

// A line for a step of a ramp.
void screen_step(const json_t *ramp, const json_t *step);

// The command that removes a run's jobs. It lives as long as the call.
const char *clean_command(struct call *call, const struct target *target, const char *run);
