// The scenarios of examples/, compiled in.
#pragma once

#include "base/util/embedded.h"

extern const struct embedded BUILTIN_SCENARIOS[];
extern const size_t BUILTIN_SCENARIOS_COUNT;

static inline struct names builtin_scenarios(void)
{
    return NAMES_OF(BUILTIN_SCENARIOS, BUILTIN_SCENARIOS_COUNT);
}
