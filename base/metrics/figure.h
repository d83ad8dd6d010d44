// A figure is a number in a summary, known by its dotted name, such as `wait.p95`. Each is declared
// once, in figure_table.c, and its unit, range and label follow from there.
//
// A name that is written in the source must be declared, and the process ends if it is not. So a
// misspelt name fails in the tests, and cannot silently drop a line of output. A name that comes
// from a user or from a file may be anything; figure_find, figure_unit_of and figure_label take it.
#pragma once

#include "base/io/json.h"
#include "base/util/arena.h"
#include "base/util/format.h"
#include "base/util/names.h"

enum figure_unit {
    FIGURE_NUMBER, // a count, or an amount whose unit is in its name
    FIGURE_SECONDS,
    FIGURE_RATIO, // a part of a whole, shown as a percentage
};

// The values that a figure can take.
enum figure_range {
    FIGURE_NON_NEGATIVE,
    FIGURE_ZERO_TO_ONE,
    FIGURE_SIGNED,
};

struct figure {
    const char *name; // may have placeholders, as in "streams.<stream>.wait.<stat>"
    enum figure_unit unit;
    enum figure_range range;
    const char *label;    // reads well after "the", and may use the placeholders of the name
    bool has_short_title; // as the title of a column, the name drops its first part
};

// The number under a declared name; NAN if this summary does not have it. A point of a study and a
// step of a ramp count as summaries.
double figure_get(const json_t *summary, const char *name);

// As figure_get, for an object inside a summary. `place` is the object's own dotted name, with []
// for an item of a list: figure_in(pool, "pools[]", "cpus").
double figure_in(const json_t *object, const char *place, const char *name);

// The declaration of a name that must have one.
const struct figure *figure_declared(const char *name);

// The declaration of any name, or NULL.
const struct figure *figure_find(const char *name);

// An undeclared name counts as a plain number.
enum figure_unit figure_unit_of(const char *name);

// "95th-percentile wait of training", for streams.training.wait.p95. An undeclared name is its own
// label. The text lives in the arena.
const char *figure_label(struct arena *arena, const char *name);

// The value in the unit that people use, such as "1h05m" or "87%"; "-" for NAN.
struct phrase human_figure(enum figure_unit unit, double value);

// What a study without goals is about. That decides which figures it shows.
enum study_topic { TOPIC_WAITS, TOPIC_SHARING, TOPIC_CHECKPOINTS, STUDY_TOPICS };

// The figures that such a study shows, with the most important one first.
struct names figures_shown_for(enum study_topic topic);

// The figures that a sweep compares between its points, besides those of its goals.
struct names figures_always_compared(void);
