// Sets saved results side by side, and judges their figures against the baseline.
#pragma once

#include "base/metrics/goal.h"
#include "cli/regressions/saved_result.h"

struct judging {
    double tolerance; // a fraction of the baseline

    // The results at the front that make up the baseline. Each of the others is judged.
    size_t baseline_count;

    struct goals goals; // for each judged result
};

// Returns a new summary, as docs/reference/output.md describes it. Its `passed` says that it has no
// regression and no missed goal. The judged results' own summaries gain the verdicts on the goals.
json_t *side_by_side_summary(struct saved_results results, struct judging judging,
                             struct warnings *warnings);
