// What `stress` shares with `stress --clean`, and with `merge`.
#pragma once

#include "cli/output.h"
#include "loadgen/run/load_test.h"

// As output_finish, for a test's summary. The call is unmet if the head did not hold, and it fails
// if the generator fell behind.
bool stress_conclude(struct output *output, struct call *call, const char *scenario_name);

// Does what --clean asks. The options must have been read into `test`.
bool stress_clean(struct load_test *test, struct call *call);
