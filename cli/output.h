// The steps of --out that every command shares. Without that option, the folder is NULL and these
// do nothing.
#pragma once

#include "cli/inputs.h"
#include "files/folder.h"
#include "files/json.h"

// Call it after the inputs are read and before the long work, so that a bad folder costs no time.
bool output_open(struct call *call, const struct inputs *inputs, struct folder **folder);

// Adds scenario.yaml and summary.json, and puts all the files in place.
bool output_commit(struct call *call, struct folder *folder, const struct scenario *scenario,
                   const json_t *summary);

// The last line of a table: where the files are.
void output_announce(const struct call *call);
