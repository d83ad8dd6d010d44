// The jobs that a job waits for, as sbatch's --dependency and the field `after` give them.
//
// The normal form is Slurm's own, in lower case and with every type spelled out. It has one or more
// conditions. Either all are joined by ',' (and) or all by '?' (or). A condition is `singleton`, or
// one of after, afterany, afterok, afternotok and aftercorr, followed by ids that each come after a
// ':'. The id of an `after` may end in +MINUTES. An example is "afterok:a:b,after:c+10".
#pragma once

#include "base/util/arena.h"
#include "base/util/error.h"

// The characters that an id cannot have if other jobs are to wait for it.
#define DEPENDENCY_SEPARATORS ":,?"

// Returns the normal form, which lives in `arena`, or NULL with an error. An id without a type gets
// `plain_type`.
const char *dependency_normalise(const char *text, const char *plain_type, struct arena *arena,
                                 struct error *error);

// Whether a dependency in the normal form, or NULL, has the condition `singleton`.
bool dependency_is_singleton(const char *dependency);
