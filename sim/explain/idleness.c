#include "sim/explain/explain.h"

#include <math.h>

#include "base/io/json.h"
#include "sim/explain/shortages.h"

void explain_idleness(const struct replication *run, json_t *figures)
{
    json_t *hours = json_object_get(figures, "gpu_hours");
    json_t *idle = json_put(hours, "idle", json_object());
    double left = json_figure(hours, "capacity") - json_figure(hours, "allocated");
    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++) {
        // A job that the head will reject may hold the clock past the last end.
        double part = fmin(run->schedule.usage.idle[cause] / (WHOLE * HOUR), fmax(left, 0));
        json_put_number(idle, CAUSE_NAMES[cause], part);
        left -= part;
    }
    json_put_number(idle, CAUSE_NAMES[CAUSE_NO_DEMAND],
                    left > 1e-9 * json_figure(hours, "capacity") ? left : 0);
    shortages_add(figures, run);
}
