// A varied key of a sweep or a plan, as the axis of a plot.
#pragma once

#include "base/io/json.h"
#include "base/util/arena.h"

struct varied {
    const char *key;
    bool is_ordered;
    json_t *values; // a list of those that some point has; rising if they are ordered
};

struct varied varied_of(const json_t *summary, const char *key);
void varied_free(struct varied *varied);

const json_t *varied_value(const struct varied *varied, const json_t *point);

// Which of the values the point has; their number if none.
size_t varied_index(const struct varied *varied, const json_t *point);

// The number of an ordered value, and through `unit` what follows it.
double varied_number(const json_t *value, const char **unit);

// The words, starting with a capital. Users' names keep their own case.
const char *capitalised(struct arena *arena, const char *words);
