// Puts the options of each job script that a tree names in place of its path, so that a saved
// scenario stands by itself.
#pragma once

#include "base/io/doc.h"

// `doc` is a workload, or a map of job fields; or NULL. It is replaced by a copy where need be.
bool job_scripts_inline(const struct doc **doc, struct arena *arena, struct error *error);
