// The two searches of a plan: for the lowest good value on a line, and for how far the workload can
// grow at a point. plan.c opens with the method.
#pragma once

#include "sim/study/plan_criteria.h"

// So many values on each side of a result are checked, because results need not be monotonic.
enum { PLAN_NEIGHBOURS = 2 };

// The result of searching one line. Values are indexes on the searched axis.
struct plan_candidate {
    size_t line;
    size_t value;        // the lowest that passed on fresh seeds too
    size_t search_value; // the lowest that passed on the search seeds; at most `value`
    bool is_least_cost;  // `value` was chosen as the cheapest good one, and not as the lowest
};

// Returns whether any value on the line is good enough, and if so fills in the candidate.
bool plan_search_line(struct plan_grid *grid, size_t line, struct plan_candidate *candidate);

// How much more work a point can take and still meet its goals.
struct growth_margin {
    bool is_measured;    // false for a workload that cannot grow
    bool is_lower_bound; // the point still passed at the most growth that is tried
    double fraction;     // 0.25 for a quarter more work
    double enough;       // the same as a factor
    double too_much;     // the least growth, as a factor, at which the point failed
};

struct growth_margin plan_search_growth(struct plan_grid *grid, size_t point);

// About how many points the searches of a whole plan simulate, for the progress display.
double plan_search_expected_points(const struct plan_grid *grid);
