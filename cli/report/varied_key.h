// A key that a sweep or a plan varies, with its values, for use as the axis of a plot.
#pragma once

#include "cli/report/plot.h"

struct varied_key {
    const char *name; // dotted, and borrowed
    bool is_ordered;  // its values are numbers, perhaps with a unit, and not names
    json_t *values;   // a list of the distinct values of the points, rising if they are ordered
};

// Collects the values that the key has in the summary's points. The caller frees the result.
struct varied_key varied_key_of(const json_t *summary, const char *name);
void varied_key_free(struct varied_key *key);

size_t varied_key_count(const struct varied_key *key);

// The key's value at a point of the study. It is borrowed from the point.
const json_t *varied_key_value(const struct varied_key *key, const json_t *point);

// Where the point's value is in `values`. If it is not there, the result is the number of values.
size_t varied_key_index(const struct varied_key *key, const json_t *point);

// Where the point lies on the key's axis: at its number, or else at its index.
double varied_key_position(const struct varied_key *key, const json_t *point);

// Makes the key the x axis of a plot of the kind `curve`.
void varied_key_set_axis(struct plot *plot, const struct varied_key *key, struct arena *arena);

// The name of the first varied key that is not the main one, `along`.
const char *other_varied_key(const json_t *summary);

// These split a value of an ordered key, such as "30m", into 30 and "m". The unit may be empty, and
// is borrowed from the value.
double varied_value_number(const json_t *value);
const char *varied_value_unit(const json_t *value);
