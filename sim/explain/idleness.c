// Divides a run's idle GPU-hours among their causes. With the allocated hours they add up to the
// capacity, because what no waiting job accounts for goes to `no_demand`.
#include "sim/explain/explain.h"

#include <math.h>

#include "base/metrics/figure.h"
#include "sim/explain/shortages.h"

// A remainder below this fraction of the capacity is only the error of rounding.
#define ROUNDING_TOLERANCE 1e-9

void explain_idleness(const struct replication *run, json_t *figures)
{
    double capacity = figure_get(figures, "gpu_hours.capacity");
    double remaining = capacity - figure_get(figures, "gpu_hours.allocated");
    json_t *idle = json_put(json_object_get(figures, "gpu_hours"), "idle", json_object());

    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++) {
        // A job that the head will reject may keep the clock going after the last job has ended.
        // That time is not part of the capacity, so a cause gets no more than what remains.
        double measured = run->schedule.usage.idle[cause] / (WHOLE * HOUR);
        double hours = fmin(measured, fmax(remaining, 0));
        json_put_number(idle, CAUSE_NAMES[cause], hours);
        remaining -= hours;
    }

    double no_demand = remaining > ROUNDING_TOLERANCE * capacity ? remaining : 0;
    json_put_number(idle, CAUSE_NAMES[CAUSE_NO_DEMAND], no_demand);
    shortages_add(figures, run);
}
