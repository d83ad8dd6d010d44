// What `stress` shares with `stress --clean`, and with `merge`.
#pragma once

#include "cli/command.h"
#include "loadgen/run/load_test.h"

// Sets the call's outcome from a test's summary. The call is unmet if the head did not hold, and it
// fails if the generator fell behind.
bool stress_conclude(const json_t *summary, struct call *call);

// Does what --clean asks. The options must have been read into `test`.
bool stress_clean(struct load_test *test, struct call *call);
