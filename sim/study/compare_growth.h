// For how long an option meets the goals while the workload grows by the scenario's `growth`.
//
// The search goes a year at a time until a goal is missed, and then bisects that year. So it finds
// the first miss, and never simulates a cluster that is more than a year past it.
#pragma once

#include "sim/study/compare_state.h"

enum { TENTHS_PER_YEAR = 10 };

struct lifespan {
    int64_t tenths;      // of a year: the goals are still met then
    bool is_lower_bound; // they were still met at the most growth that is tried
};

static inline double lifespan_years(struct lifespan lifespan)
{
    return (double)lifespan.tenths / TENTHS_PER_YEAR;
}

// Sets `lasts` and `lasts_is_at_least`.
void lifespan_put(json_t *object, struct lifespan lifespan);

// Whether there is a growth, and a goal that it could outrun.
bool comparison_has_growth(const struct comparison *comparison);

// The same point, with the workload as it is after so many tenths of a year.
struct point_key key_after_growth(const struct study *study, struct point_key key, int64_t tenths);

// For an option that meets the goals with the workload as it is. It simulates what it needs.
struct lifespan growth_search(struct comparison *comparison, struct point_key key);

// Does the simulations that growth_search needs for all these options, side by side.
void growth_search_together(struct comparison *comparison, const struct point_key *keys,
                            size_t count);

// A new list of the moments that were simulated for an option, in order. Each has its `years`, the
// factor on the `load`, the verdicts on the `goals`, and whether the cluster is `overloaded`.
json_t *growth_curve(const struct comparison *comparison, size_t option);
