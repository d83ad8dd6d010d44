// The plots of `compare` for a scenario's options.
#pragma once

#include "cli/report/plot.h"

bool plot_options(struct gallery *gallery, struct error *error);
