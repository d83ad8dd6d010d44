// What a run says of the pools that scale. A cluster without any gets neither part.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Adds how far they grew, what the paid hours went into, and who kept nearly empty nodes alive.
void add_scaling_facts(struct sheet *sheet, const json_t *summary);

// Adds a table with the range, the launches and the paid hours of each of them.
void add_scaling_table(struct sheet *sheet, const json_t *summary);
