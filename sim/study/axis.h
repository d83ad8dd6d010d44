// One --vary: a scenario key, and the values that it takes.
#pragma once

#include "base/io/json.h"
#include "base/util/arena.h"
#include "base/util/error.h"

struct axis {
    const char *key;
    struct origin origin;
    size_t count;
    bool is_ordered; // the values are rising numbers, all with the same unit or none

    const char *const *listed; // NULL for a range
    int64_t first, step;       // of a range, in millionths
    const char *unit;
};

// Reads KEY=a,b,c or KEY=4..64[:4]. The axis lives in `arena`.
bool axis_parse(struct axis *axis, const char *text, struct arena *arena, struct error *error);

// A value as YAML, which lives in `arena`.
const char *axis_value(const struct axis *axis, size_t index, struct arena *arena);

// A value for a summary: a number if it is a plain one, else its text.
json_t *axis_json(const struct axis *axis, size_t index);
