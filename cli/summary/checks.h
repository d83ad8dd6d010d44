// All that a summary passes or fails, as a flat list for a test report: its goals, the faults of a
// stress test, and the figures of a comparison of results.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

enum check_outcome {
    CHECK_PASSED,
    CHECK_FAILED,
    CHECK_SKIPPED, // it could not be judged, or does not count towards the exit status
    CHECK_VOID,    // the measurement itself went wrong
    CHECK_OUTCOMES,
};

struct check {
    const char *subject; // the point, option or result that it is of; "" for the whole summary
    const char *name;
    enum check_outcome outcome;
    const char *message;
};

typedef ARRAY(struct check) check_list;

// `sheet` is the summary's own, and holds the texts. `is_unmet` says that the command's exit status
// is 1, and some check fails exactly if it is set. The list is never empty. The caller frees it.
check_list checks_of(struct sheet *sheet, const json_t *summary, bool is_unmet);
