// Where a command's result goes: into the folder of --out, if there is one, and onto the screen.
#pragma once

#include "base/io/folder.h"
#include "base/io/json.h"
#include "cli/inputs.h"

// Zeroed at first. The command adds its own files to the folder, and then sets the summary.
struct output {
    struct folder *folder; // NULL without --out
    char *scenario;        // as YAML
    json_t *summary;
};

// Call it after the inputs are read and before the long work, so that a bad folder costs no time.
// Without `inputs` and `scenario`, the caller sets the YAML.
bool output_open(struct output *output, struct call *call, const struct inputs *inputs,
                 const struct scenario *scenario);

// Puts the files in place, draws the report and prints the summary. `name` is the scenario's, or
// NULL.
bool output_finish(struct output *output, struct call *call, const char *name);
void output_free(struct output *output);
