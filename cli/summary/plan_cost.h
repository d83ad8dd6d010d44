// What the sheet of a plan says where nodes are rented, and the answer is the cheapest value.
// `best` is the point of the plan that is its answer.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Whether the answer was chosen as the cheapest good value, and not as the lowest.
bool plan_is_least_cost(const json_t *plan);

// Whether that value is the number of owned nodes.
bool plan_is_on_ownership(const json_t *plan);

// The rest are for a plan whose answer is the least cost.
void set_least_cost_answer(struct sheet *sheet, const json_t *plan, const json_t *best);

// Adds what it would cost to rent all nodes, and to own all, as key figures.
void add_ownership_key_figures(struct sheet *sheet, const json_t *plan, const json_t *best);

// Adds how flat the valley is, what would change the answer, and reasons to doubt it.
void add_least_cost_facts(struct sheet *sheet, const json_t *plan);
