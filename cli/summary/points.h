// What the sheets of `sweep` and `plan` share. Both are studies, and their summaries list `points`.
#pragma once

#include "base/metrics/figure.h"
#include "cli/summary/sheet.h"

// A study without goals that varies only how GPUs are shared, or only checkpoints, is about that.
// Any other is about the waits.
enum study_topic study_topic_of(const json_t *study);

// Whether a declared figure is not the same in all of these points.
bool points_differ_in(const json_t *points, const char *figure);

// "8 a100 nodes, policy easy": the point's values of the varied keys. It lives in the sheet.
const char *point_words(struct sheet *sheet, const json_t *point);

// "12% of the work is rejected, and 3% fails". It lives in the sheet.
const char *lost_work_words(struct sheet *sheet, const json_t *point);

// Adds a table with a row for each point, and the notes that explain its columns.
void add_points_table(struct sheet *sheet, const json_t *study);
