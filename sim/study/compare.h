// Plays each of a scenario's options, and the scenario as it is, on the same jobs, and chooses one.
#pragma once

#include "sim/study/points.h"
#include "sim/study/study.h"

// What is asked of the options, besides the goals of their study.
struct demands {
    double budget;             // the most that an option's purchase may be; INFINITY for any
    struct goals option_goals; // on figures that no single run has, such as `lasts`
};

// Opens the study of the scenario's options, and shares out the texts of --goal between it and the
// demands. The caller frees the study, even after a failure.
bool compare_open(struct study *study, struct texts goals, struct demands *demands,
                  struct warnings *warnings, struct error *error);

// Returns the new summary, or NULL with an error. `played` must be empty, and gets the runs of each
// option with the workload as it is.
json_t *compare_options(struct study *study, struct demands demands, struct points *played,
                        struct error *error);
