// Where a command's result goes: onto the screen, and into the folder of --out if there is one.
//
// A command starts with a zeroed output and calls output_open(). After its work it adds its own
// files to the folder, sets the summary, and calls output_finish().
#pragma once

#include "base/io/folder.h"
#include "base/io/json.h"
#include "cli/inputs.h"

// It owns all three members.
struct output {
    struct folder *folder; // NULL without --out
    char *scenario;        // the text of scenario.yaml, without the last line end
    json_t *summary;
};

// Opens the folder of --out, if that was given. Call it after the inputs are read and before the
// long work, so that a bad folder costs no time. A caller that has no `inputs` and `scenario`
// passes NULL for both, and sets `output->scenario` itself if it has one.
bool output_open(struct output *output, struct call *call, const struct inputs *inputs,
                 const struct scenario *scenario);

// Commits the files, draws the report prints the summary and writes the file of --junit, for
// which the call's `unmet` must be set. `scenario_name` may be NULL.
bool output_finish(struct output *output, struct call *call, const char *scenario_name);

// Files that were not committed are discarded.
void output_free(struct output *output);
