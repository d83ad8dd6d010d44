// Tries a job without its bound on switches, and without the binding of its cores to its GPUs.
#pragma once

#include "sim/explain/advice_search.h"

void advice_try_looser_topology(const struct advice_search *search);
