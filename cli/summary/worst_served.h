// Names the group of jobs that a figure of all jobs hides.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// "the 95th-percentile wait of partition gpu is 4h (120 jobs)", for the summary of a run or a point
// and the dotted name of a goal's figure. It is "" if no group fares worse than that figure says.
const char *worst_served_words(struct sheet *sheet, const json_t *summary, const char *figure);
