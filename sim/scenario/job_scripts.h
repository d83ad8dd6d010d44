// Replaces the path of each job script in a tree by the script's #SBATCH options, so that a saved
// scenario does not depend on those files.
#pragma once

#include "base/io/doc.h"

// `*doc` is a workload, a map of job fields, or NULL. If it names a script, it is replaced by a
// copy in `arena`.
bool job_scripts_inline(const struct doc **doc, struct arena *arena, struct error *error);
