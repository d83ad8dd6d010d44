// The sentences of a stress test's verdict.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

// Of a test that is no ramp.
const char *stress_answer(struct sheet *sheet, const json_t *summary);

// Adds to the answer what fails no test, but must not go unseen beside a verdict.
void explain_oddities(struct sheet *sheet, const json_t *summary);
