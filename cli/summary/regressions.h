// The sheet of a comparison of saved results.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

void sheet_add_regressions(struct sheet *sheet, const json_t *summary);

// "the mean wait went from 10m to 25m; the tolerance and the noise allow 14m". `figure` is an item
// of the summary's `figures`, and `entry` is an item of its `values`.
const char *change_words(struct sheet *sheet, const json_t *figure, const json_t *entry);
