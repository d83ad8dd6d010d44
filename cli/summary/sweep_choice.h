// The answer of a sweep that has no goals: which setting to take, going by its main figure.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Sets the sheet's answer. Returns the point that it recommends, or NULL if it recommends none.
const json_t *answer_without_goals(struct sheet *sheet, const json_t *sweep);
