// What slurmrestd says of the fields of a submit. From API v0.0.39 on it takes a job with a field
// that it does not know, and only warns: a misspelt `partition` sends the test to the default one.
#pragma once

#include "loadgen/targets/target.h"

// Fails if the answer to a submit says that a field had no effect. Slurm's other warnings are
// passed on.
bool slurm_check_fields(const struct target *target, struct span answer, struct warnings *warnings,
                        struct error *error);
