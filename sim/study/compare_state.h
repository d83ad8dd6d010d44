// A comparison while it is being worked out. Its options are the points of its study, so option 0
// is the scenario as it is.
#pragma once

#include "sim/study/point_cache.h"
#include "sim/study/spending.h"

#define NO_OPTION SIZE_MAX

// Figures of an option that no single run has. A goal may be on these too, and on its
// YEARLY_COST_FIGURE.
#define PURCHASE_FIGURE "purchase"
#define LASTS_FIGURE "lasts"
#define COST_FIGURE "cost"

#define HORIZON_COST_FIGURE "over_horizon.cost_per_year"

struct comparison {
    struct study *study;
    struct point_cache cache;
    double budget;             // INFINITY for none
    struct goals option_goals; // those on the figures above; the study has the others

    json_t *hardware;   // a list with what hardware_of_option gives for each option
    double cost_period; // in seconds
    int64_t horizon;    // in years; see compare_horizon.h

    // The least of any option within the budget.
    double least_unserved; // jobs that are rejected, or would wait for ever
    double least_lost_work;
};

static inline size_t comparison_option_count(const struct comparison *comparison)
{
    return comparison->study->point_count;
}

static inline const char *comparison_option_name(const struct comparison *comparison, size_t option)
{
    return comparison->study->axes[0].listed[option];
}

static inline const json_t *comparison_hardware(const struct comparison *comparison, size_t option)
{
    return json_array_get(comparison->hardware, option);
}

// The option as the scenario gives it, with the workload as it is.
static inline struct point_key option_key(size_t option)
{
    return (struct point_key){.point = option, .seeds = SEARCH_SEEDS, .growth = 1};
}
