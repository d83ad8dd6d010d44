// Searches for the highest level of load at which the goals hold: it doubles the level until they
// fail, halves the gap, and then sees whether the head is still what it was.
#pragma once

#include "loadgen/run/campaign.h"

enum ramp_axis { RAMP_RATE, RAMP_LIVE, RAMP_STORED, RAMP_AXES };

extern const char *const RAMP_AXIS_NAMES[RAMP_AXES];

struct ramp {
    enum ramp_axis axis;
    double from, to; // submits a second, or jobs; `to` may be infinite
    int64_t hold;
    void (*stepped)(const json_t *ramp, const json_t *step); // or NULL
};

// The goals of a ramp that is given none.
struct goals ramp_usual_goals(enum ramp_axis axis, struct arena *arena);

// What will be tried, as a summary has it.
json_t *ramp_outline(const struct ramp *ramp, struct goals goals);

// Fails unless the first step can be taken, and means something.
bool ramp_check(const struct ramp *ramp, const struct conduct *conduct, struct error *error);

// The time that its holds take, if every level up to `to` holds. Without `to`, that of the first.
int64_t ramp_length(const struct ramp *ramp);

// Adds the steps and the answer to the outline. After a failure, the campaign must still be ended.
bool ramp_perform(const struct ramp *ramp, struct campaign *campaign, json_t *outline,
                  struct error *error);
