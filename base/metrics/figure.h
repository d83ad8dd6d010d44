// What the figures of a summary measure, told from their dotted names.
#pragma once

#include "base/util/format.h"

enum figure_unit { FIGURE_NUMBER, FIGURE_SECONDS, FIGURE_SHARE };

enum figure_unit figure_unit_of(const char *name);

// The value in the unit that people use; "-" for NAN.
struct phrase human_figure(enum figure_unit unit, double value);
