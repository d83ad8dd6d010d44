// The columns of the published GPU traces that are plain CSV files. To add one, give it a row in
// published_layouts.c.
#pragma once

#include "base/io/text.h"
#include "workloads/streams/columns.h"

struct trace_layout {
    const char *marks[2]; // two titles by which a published trace is recognised
    struct column_map map;
    bool needs_gpus;       // rows without GPUs are skipped
    bool runtime_has_wait; // the column for the run time includes the wait
};

// NULL if the text is none of the published traces.
const struct trace_layout *published_layout_find(const struct text *text);
