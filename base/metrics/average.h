// Joins the figures of replications.
#pragma once

#include "base/io/json.h"

// Adds each number's mean over the list of `runs` to `summary`, and with several runs `ci95` too.
// A stream or size counts in the runs where it has jobs; one that never has any is left out.
void average_into(json_t *summary, const json_t *runs);
