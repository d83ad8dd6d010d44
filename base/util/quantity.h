// Reads quantities as users write them, such as 1h30m or 64GiB, into the integers of
// base/util/units.h.
#pragma once

#include "base/util/error.h"
#include "base/util/units.h"

enum quantity {
    QUANTITY_DURATION,  // 90, 1h30m or 1-12:00:00, into microseconds
    QUANTITY_MEMORY,    // 64GiB, into bytes; the unit is required
    QUANTITY_MEBIBYTES, // 512 or 64GiB, into bytes; a bare number is MiB
    QUANTITY_AMOUNT,    // 1.5, into ten-thousandths
    QUANTITY_FRACTION,  // 0.4 or 40%, and at most 1, into ten-thousandths
    QUANTITY_GPUS,      // 2 or 0.25, but not 1.5, into ten-thousandths
    QUANTITY_COUNT,     // a whole number
    QUANTITY_FACTOR,    // 1.5, into millionths
    QUANTITY_RATE,      // 30/h, into millionths per day
};

// Reads all of the text as a quantity, which is never negative. An error says what is wrong and
// what would be right; the caller adds where it was written.
bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error);

// Returns the largest value that quantity_parse accepts.
int64_t quantity_max(enum quantity quantity);

// Reads all of the text as a finite number of either sign, without a unit.
bool number_parse(const char *text, double *value, struct error *error);
