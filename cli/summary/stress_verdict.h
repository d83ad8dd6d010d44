// What the page of a stress test opens with: its date, whether it passed, and its key figures.
#pragma once

#include "base/io/json.h"
#include "cli/summary/sheet.h"

void add_stress_verdict(struct sheet *sheet, const json_t *summary);

// Whether a plain test held; or for a ramp, whether some level held, the head recovered, and no job
// was left behind.
bool stress_has_passed(const json_t *summary);
