// The scenarios of examples/, which are compiled into the program so that they run by name.
#pragma once

#include "base/util/embedded.h"

// The build generates both of these.
extern const struct embedded BUILTIN_SCENARIOS[];
extern const size_t BUILTIN_SCENARIOS_COUNT;

// Returns the names of the built-in scenarios, in the order of BUILTIN_SCENARIOS.
static inline struct names builtin_scenarios(void)
{
    return NAMES_OF(BUILTIN_SCENARIOS, BUILTIN_SCENARIOS_COUNT);
}
