// Every plot that a report can have. Each function adds its plots to the gallery, from the summary
// and the result's CSV files. It adds nothing if there is nothing to show, and fails only if a file
// cannot be read. `span` is the length of the run in seconds, and must be above 0.
//
// report.c says which command's report has which plots.
#pragma once

#include "cli/report/plot.h"

// A simulation. Its use of the cluster and its queue over time are in timeline.h.
bool plot_idleness(struct gallery *gallery, double span, struct error *error);
bool plot_nodes_over_time(struct gallery *gallery, double span, struct error *error);
void plot_paid_hours(struct gallery *gallery);
bool plot_waits(struct gallery *gallery, struct error *error);
void plot_waits_by_size(struct gallery *gallery);
bool plot_users(struct gallery *gallery, struct error *error);
bool plot_outages(struct gallery *gallery, double span, struct error *error);
bool plot_node_map(struct gallery *gallery, double span, struct error *error);

// A workload.
bool plot_arrivals(struct gallery *gallery, struct error *error);

// A packing experiment.
bool plot_packing(struct gallery *gallery, struct error *error);

// A sweep or a plan. plot_study() adds all its plots, the other two among them.
bool plot_study(struct gallery *gallery, struct error *error);
void plot_heat_map(struct gallery *gallery, const char *figure);
bool plot_frontier(struct gallery *gallery); // returns whether there is one

// A stress test. plot_stress_test() adds all its plots, the others among them.
bool plot_stress_test(struct gallery *gallery, struct error *error);
void plot_ramp(struct gallery *gallery);
bool plot_stages(struct gallery *gallery, struct error *error);
bool plot_time_to_running(struct gallery *gallery, struct error *error);
