// Says why more of what a plan varies would not help, and what to do instead.
#pragma once

#include <jansson.h>

#include "cli/summary/sheet.h"

// Sentences for a plan that has no answer, because of its goals or because of lost work.
const char *missed_goals_advice(struct sheet *sheet, const json_t *plan);
const char *lost_work_advice(struct sheet *sheet, const json_t *plan);

// Adds a fact if it is restrictions that end the answer's room to grow.
void add_growth_restrictions_fact(struct sheet *sheet, const json_t *plan);
