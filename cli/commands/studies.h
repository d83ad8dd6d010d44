// What `sweep`, `plan` and `merge` share.
#pragma once

#include "cli/output.h"
#include "cli/status_line.h"
#include "sim/study/points.h"
#include "sim/study/study.h"

// Zeroed at first.
struct inquiry {
    struct inputs inputs;
    struct study study;
    struct output output;
    struct status_line status;
};

// Reads the scenario, the keys to vary and the goals.
bool inquiry_read(struct inquiry *inquiry, struct call *call);

// Opens --out, and the journal in it, and starts the status line.
bool inquiry_start(struct inquiry *inquiry, struct call *call, const char *doing);
void inquiry_stop(struct inquiry *inquiry);
void inquiry_free(struct inquiry *inquiry);

// Adds sweep.csv, and finishes the output.
bool study_finish(struct output *output, struct call *call, const struct points *points,
                  const char *name);

// Whether the summary of a sweep has goals, and no point that meets them without losing work.
bool sweep_is_unmet(const json_t *summary);
