// What a sheet says of how far to trust its answer, where a trace has recorded waits.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Adds how well the replay of the site agrees, and the range of the answer if there is one. It is
// for after the command's own parts, and adds nothing to a summary without `recorded.agreement`.
void sheet_add_agreement(struct sheet *sheet, const json_t *summary);

// Adds the answer that holds if the unexplained waits stay; nothing if the summary has none.
// Returns whether it has.
bool sheet_add_range(struct sheet *sheet, const json_t *summary);

// For a sweep or a comparison that has a range: both ends of it, for each point or option.
void sheet_add_range_table(struct sheet *sheet, const json_t *summary);
