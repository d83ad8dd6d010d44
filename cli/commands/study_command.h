// What the commands that work on a study have in common: `sweep`, `plan`, `compare` and `merge`.
#pragma once

#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/study/points.h"
#include "sim/study/study.h"
#include "sim/study/sweep.h"

// The state of `sweep`, `plan` or `compare`. It starts zeroed, and may be freed at any stage.
struct study_command {
    struct inputs inputs;
    struct study study;
    struct output output;
    struct status_line status;
};

// Every value that the option was given, borrowed from the options.
struct texts option_texts(const struct options *options, enum option option);

// Loads the scenario, and leaves the study ready to be opened.
bool study_command_load(struct study_command *command, struct call *call);

// Loads the scenario, and opens the study with the keys to vary and the goals.
bool study_command_read(struct study_command *command, struct call *call);

// Starts the status line, which shows `activity`. With --out, it also opens the folder and the
// journal of finished runs there, from which an interrupted study resumes.
bool study_command_start(struct study_command *command, struct call *call, const char *activity);

// Works out the answer of a study. Returns a new summary, or NULL with an error.
typedef json_t *answer_function(struct study *study, void *context, struct points *points,
                                struct error *error);

// Returns what `answer` does. If the replay of the site agrees poorly, the answer is worked out
// again with the unexplained waits kept, and that is added to the summary.
json_t *study_command_answer(struct study_command *command, answer_function *answer, void *context,
                             struct points *points, struct error *error);

// Erases the status line and closes the journal.
void study_command_stop(struct study_command *command);

void study_command_free(struct study_command *command);

// Adds sweep.csv to an output whose summary is set, and finishes it as output_finish() does.
bool study_output_finish(struct output *output, struct call *call, const struct points *points,
                         const char *scenario_name);

// Summarises a sweep that has all its runs, records in the call whether the goals are met, and
// finishes the output.
bool sweep_output_finish(struct output *output, struct call *call, struct sweep *sweep,
                         const char *scenario_name);
