// Reads quantities as users write them into the integers of base/util/units.h.
#pragma once

#include "base/util/error.h"
#include "base/util/units.h"

enum quantity {
    QUANTITY_DURATION,  // 90, 1h30m, 1-12:00:00
    QUANTITY_MEMORY,    // 64GiB
    QUANTITY_MEBIBYTES, // 512, or with a unit
    QUANTITY_AMOUNT,    // 1.5
    QUANTITY_SHARE,     // 0.4 or 40%, in ten-thousandths
    QUANTITY_GPUS,      // 2 or 0.25, but not 1.5
    QUANTITY_COUNT,     // a whole number
    QUANTITY_FACTOR,    // 1.5
    QUANTITY_RATE,      // 30/h
};

// No quantity is negative. The error says what is wrong and what would be right, but not where.
bool quantity_parse(enum quantity quantity, const char *text, int64_t *value, struct error *error);
int64_t quantity_max(enum quantity quantity);

// A finite number of either sign, without a unit.
bool number_parse(const char *text, double *value, struct error *error);
