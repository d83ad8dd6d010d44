// Reads an order or a placement that is a Lua script: `{script: FILE}`, or `{code: TEXT}`.
//
// Each file's text is first written into the tree, as `{name: NAME, code: TEXT}`. So it is saved
// with a result, and is part of the scenario's digest.
#pragma once

#include "scheduler/policy.h"
#include "workloads/file_cache.h"

// Does that for the scenario's policy, and for those of its options.
bool policy_scripts_inline(const struct doc **root, struct file_cache *files, struct arena *arena,
                           struct error *error);

// Whether this value of a part of the policy is meant as a script.
bool policy_script_is_given(enum policy_part part, const struct doc *value);

// Adds to the error about an unknown rule, if its name looks like that of a script.
void policy_script_suggest(enum policy_part part, const struct doc *name, struct error *error);

// Reads such a value, once it has been inlined. The policy borrows from the tree and the arena.
bool policy_script_read(struct policy *policy, enum policy_part part, const struct doc *value,
                        struct arena *arena, struct warnings *warnings, struct error *error);
