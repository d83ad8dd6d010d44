// A job is advised in the form in which it was written, so that the advice can be followed to the
// letter. Each function tries the changes that its form allows, starting with those that leave the
// job all its resources.
#pragma once

#include "sim/explain/advice_search.h"

void advice_try_fields(const struct advice_search *search);
void advice_try_sbatch(const struct advice_search *search);
void advice_try_bundles(const struct advice_search *search);
