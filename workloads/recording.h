// The drafts of a trace, packed, so that many runs can build their jobs from one reading.
// A zeroed recording is empty.
#pragma once

#include "base/intern.h"
#include "workloads/fields.h"

// What a reader learns of a trace beside its jobs.
struct trace_notes {
    bool dated; // its times are dates, counted from 1970
    size_t skipped;
};

struct recording {
    ARRAY(union value) words; // for each draft: flags and line, its stream if any, its fields
    size_t count;
    struct intern texts;
    struct arena lists;
    struct trace_notes notes;
};

void recording_add(struct recording *recording, const struct draft *draft);

// Unpacks the draft at `cursor`, which starts at 0. It leaves `origin.source` alone.
void recording_next(const struct recording *recording, size_t *cursor, struct draft *draft);
void recording_free(struct recording *recording);
