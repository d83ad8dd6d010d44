// Runs `headroom stress` for a test, and reads its summary.
#pragma once

#include "tests/support/sandbox.h"

// The arguments for so many jobs, 10 ms apart. `keys` are further keys of their stream.
const char *steady_load(int count, const char *keys);

// The same for jobs of 100 ms, which are polled every 50 ms.
const char *brief_load(int count);

// Runs `headroom stress` with these arguments, checks its exit status, and returns its summary.
//
// On a busy machine the generator may fall behind, which is no fault of the program's. The run is
// then void and must exit 3, whatever `status` is; and it may exit 3 only if its figures say so.
json_t *stress(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

// The audit's findings with their counts, as in "lost:2 stuck:1".
const char *findings_of(const json_t *summary);

// The first of the summary's groups of errors.
const json_t *first_trouble(const json_t *summary);

// The names of the journals that runs have left, one to a line.
const char *journals(void);
