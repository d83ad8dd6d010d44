#include "explain/explain.h"

#include <math.h>

#include "files/json.h"

static void add_shortages(const struct trial *trial, json_t *figures)
{
    const struct cluster *cluster = trial->setup.cluster;
    json_t *shortages = json_put(figures, "shortages", json_object());
    for (size_t index = 0; index < cluster->pools.count; index++) {
        const struct pool *pool = &cluster->pools.items[index];
        if (pool->gpus == 0 || pool->nodes == 0)
            continue;

        // The parts of a pool share its name.
        double hours = trial->schedule.usage.shortages[index] / (WHOLE * HOUR);
        const json_t *earlier = json_object_get(shortages, pool->name);
        if (earlier)
            hours += json_figure(earlier, "gpu_hours");
        json_t *shortage =
            json_put(shortages, pool->name, json_pack("{ss?}", "gpu_model", pool->gpu_model));
        json_put_number(shortage, "gpu_hours", hours);
    }
}

void explain_idleness(const struct trial *trial, json_t *figures)
{
    json_t *hours = json_object_get(figures, "gpu_hours");
    json_t *idle = json_put(hours, "idle", json_object());
    double left = json_figure(hours, "capacity") - json_figure(hours, "allocated");
    for (size_t cause = 0; cause < CAUSE_NO_DEMAND; cause++) {
        // A job that the head will reject may hold the clock past the last end.
        double part = fmin(trial->schedule.usage.idle[cause] / (WHOLE * HOUR), fmax(left, 0));
        json_put_number(idle, CAUSE_NAMES[cause], part);
        left -= part;
    }
    json_put_number(idle, CAUSE_NAMES[CAUSE_NO_DEMAND],
                    left > 1e-9 * json_figure(hours, "capacity") ? left : 0);
    add_shortages(trial, figures);
}
