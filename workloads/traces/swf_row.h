// Splits a line of an SWF log into its fields, which blanks separate.
#pragma once

#include "base/util/error.h"

enum {
    SWF_FIELD_COUNT = 18,

    // Some logs add a few fields of their own. More than this can only be two rows that have lost
    // the line end between them.
    SWF_MAX_FIELD_COUNT = 2 * SWF_FIELD_COUNT - 2,

    // The fields after the user's are only counted.
    SWF_KEPT_FIELDS = 12,
};

struct swf_row {
    const char *fields[SWF_KEPT_FIELDS]; // a blank ends each
    size_t field_count;                  // of the whole row, so it may exceed SWF_KEPT_FIELDS
    struct origin origin;
};

// Returns the next line. This one must be in a `struct text`, whose padding may be read.
const char *swf_row_split(const char *line, struct swf_row *row);
