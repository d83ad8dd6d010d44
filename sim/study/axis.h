// An axis of a study is one --vary: a scenario key, and the values that it takes. In a comparison
// it is the scenario's options instead.
#pragma once

#include "base/io/doc.h"
#include "base/io/json.h"
#include "base/util/arena.h"
#include "base/util/error.h"

struct axis {
    const char *key;
    struct origin origin;
    size_t count;    // of its values
    bool is_ordered; // the values are rising numbers, all with the same unit or with none
    bool is_rising;  // they are that, or rising durations in several units

    // The values as the user listed them; NULL for a range.
    const char *const *listed;

    // The scenario's `options`, whose names are listed after `as is`; NULL for a --vary.
    const struct doc *options;

    // A range is not spelt out, because a plan may search through millions of values.
    struct {
        int64_t first; // in millionths
        int64_t step;  // in millionths
        const char *unit;
    } range;
};

// Reads KEY=a,b,c or KEY=4..64[:4]. The axis lives in `arena`.
bool axis_parse(struct axis *axis, const char *text, struct arena *arena, struct error *error);

// The axis of a scenario's options. It lives in `arena`, and borrows from them.
struct axis axis_of_options(const struct doc *options, struct arena *arena);

// A value as YAML text. It is valid while both `arena` and the axis are.
const char *axis_value(const struct axis *axis, size_t index, struct arena *arena);

// A new JSON value for a summary: a number if the value is a plain one, or else its text.
json_t *axis_json(const struct axis *axis, size_t index);
