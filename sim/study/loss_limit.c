#include "sim/study/loss_limit.h"

#include <math.h>
#include <string.h>

#include "base/util/array.h"

#define MAX_WORK_LOST 0.01

// A kind of loss: its share of the work, and the counts of jobs by which a goal may bound it too.
struct loss {
    const char *share;
    const char *counts[2];
};

static const struct loss REJECTED = {"lost_work.rejected", {"jobs.rejected"}};
static const struct loss FAILED = {"lost_work.failed", {"jobs.failed", "sharing.cut_short"}};
static const struct loss SLOWED = {"lost_work.slowed", {"jobs.timeout", "sharing.cut_short"}};

static bool has_ceiling_on(struct goals goals, const char *figure)
{
    for (size_t index = 0; index < goals.count; index++)
        if (goals.items[index].is_ceiling && strcmp(goals.items[index].name, figure) == 0)
            return true;
    return false;
}

static bool has_ceiling_on_share(const struct loss *loss, struct goals goals)
{
    return has_ceiling_on(goals, loss->share) || has_ceiling_on(goals, "lost_work.total");
}

static bool is_bounded(const struct loss *loss, struct goals goals)
{
    for (size_t index = 0; index < LENGTH(loss->counts); index++)
        if (loss->counts[index] && has_ceiling_on(goals, loss->counts[index]))
            return true;
    return has_ceiling_on_share(loss, goals);
}

bool goals_allow_rejections(struct goals goals)
{
    return is_bounded(&REJECTED, goals);
}

bool exceeds_loss_limit(const json_t *summary, struct goals goals)
{
    const struct loss *const losses[] = {&REJECTED, &FAILED, &SLOWED};
    double unbounded = 0;
    for (size_t index = 0; index < LENGTH(losses); index++) {
        double share = json_figure(summary, losses[index]->share);
        if (!is_bounded(losses[index], goals)) {
            unbounded += share;
        } else if (!has_ceiling_on_share(losses[index], goals)) {
            // A count of jobs leaves out those that had yet to be lost when the clock stopped.
            double foreseen = json_figure(summary, "lost_work.foreseen");
            unbounded += fmin(share, foreseen);
        }
    }

    // One share may be of the CPU time and another of the GPU time, so their sum can overstate.
    return unbounded > MAX_WORK_LOST && json_figure(summary, "lost_work.total") > MAX_WORK_LOST;
}
