// The jobs that `stress` sends, and the waits that a simulation predicts for them.
#pragma once

#include "cli/commands/stress_state.h"

// Reads the scenario, and makes its workload as the head is to get it.
bool stress_make_jobs(struct stress_command *stress);

// Gives the test its predictions, if the scenario has a cluster. A ramp gets none, as it does not
// keep to the workload's times.
bool stress_simulate(struct stress_command *stress);
