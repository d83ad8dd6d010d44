// Tells the user what a prediction rests on and what was bounded, or why there is none.
#pragma once

#include "sim/prediction/prediction.h"

void basis_write(struct error *basis, const struct prediction *prediction, bool is_kubernetes);
