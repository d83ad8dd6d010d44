// Ray's placement groups, as a job field.
#pragma once

#include "base/io/doc.h"

enum { BUNDLES_MAX = 10000 };

// Whether this is a list of bundles.
bool bundles_check(const struct doc *list, struct error *error);

// By enum strategy.
extern const char *const STRATEGY_NAMES[5];
