// What a plan puts before a budget holder: its key figures, and one short table of choices.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

void add_plan_key_figures(struct sheet *sheet, const json_t *plan, const json_t *best);

// Adds the short table, and folds away that of all the points. `best` is NULL without an answer.
void add_plan_tables(struct sheet *sheet, const json_t *plan, const json_t *best);
