// Phrases about a stress test that the sheets of a plain test and of a ramp share.
#pragma once

#include "base/io/json.h"
#include "base/util/arena.h"
#include "base/util/format.h"

// Why a test or a step of a ramp did not hold: "3 submit calls failed; 1 job was lost". It is empty
// if it held, and lives in the arena.
const char *shortfalls_words(struct arena *arena, const json_t *figures);

// A level of this ramp: "16 submits a second", or "64 live jobs".
struct phrase level_words(const json_t *ramp, double level);

// Whether the step repeats an earlier level, to see if the head has recovered.
bool step_is_repeat(const json_t *step);
