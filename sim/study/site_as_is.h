// The site as it is: the scenario under which its trace was recorded. Only a replay of that can be
// held against the recorded waits.
//
// A scenario's file is taken to describe the site. An option on the command line is taken as a
// change to try, unless it says how to read the trace, or supplies a cluster or a policy that the
// scenario lacks. In either case, the jobs are only those of the traces and the lists with recorded
// waits, without `load`, `resample` and `compress`, and the clock runs until they have all ended.
#pragma once

#include "sim/scenario/override.h"
#include "sim/scenario/scenario.h"

// What a command was given.
struct site_source {
    const struct doc *loaded_root;    // the scenario before any override
    const struct override *overrides; // in the order given
    size_t override_count;
    struct file_cache *file_cache;
};

// Whether an override of this key, in a scenario that was loaded as `root`, is a change to try.
bool site_override_is_change(const struct doc *root, const char *key);

// Whether a scenario that was read with all the overrides is the site as it is.
bool site_is_as_it_is(const struct site_source *source, const struct scenario *scenario);

// The scenario's tree with only those overrides that describe the site; NULL if one of them cannot
// be applied without the others. It lives in `arena`.
const struct doc *site_root_as_it_is(const struct site_source *source, struct arena *arena);

// Returns a shallow copy of the scenario that plays only the recorded jobs, as they were recorded.
// It borrows from the scenario and the arena, and must not be freed.
struct scenario site_with_recorded_jobs(const struct scenario *scenario, struct arena *arena);
