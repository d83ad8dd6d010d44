#include "sim/study/loss_limit.h"

#include <math.h>
#include <string.h>

#include "base/util/array.h"

// One way to lose work, and the figures through which a goal can bound it.
struct loss_kind {
    const char *work_figure;      // the fraction of all work that is lost in this way
    const char *count_figures[2]; // numbers of jobs; an unused entry is NULL
};

static const struct loss_kind REJECTED = {
    .work_figure = "lost_work.rejected",
    .count_figures = {"jobs.rejected"},
};

static const struct loss_kind FAILED = {
    .work_figure = "lost_work.failed",
    .count_figures = {"jobs.failed", "sharing.cut_short"},
};

static const struct loss_kind SLOWED = {
    .work_figure = "lost_work.slowed",
    .count_figures = {"jobs.timeout", "sharing.cut_short"},
};

static bool has_ceiling_on(struct goals goals, const char *name)
{
    const struct figure *figure = figure_declared(name);
    for (size_t index = 0; index < goals.count; index++) {
        const struct goal *goal = &goals.items[index];
        if (goal->is_ceiling && strcmp(goal->name, figure->name) == 0)
            return true;
    }
    return false;
}

static bool goals_bound_work(struct goals goals, const struct loss_kind *kind)
{
    return has_ceiling_on(goals, kind->work_figure) || has_ceiling_on(goals, "lost_work.total");
}

static bool goals_bound_count(struct goals goals, const struct loss_kind *kind)
{
    for (size_t index = 0; index < LENGTH(kind->count_figures); index++) {
        const char *name = kind->count_figures[index];
        if (name && has_ceiling_on(goals, name))
            return true;
    }
    return false;
}

bool goals_allow_rejections(struct goals goals)
{
    return goals_bound_work(goals, &REJECTED) || goals_bound_count(goals, &REJECTED);
}

// The fraction of all work that is lost in this way, and that no goal bounds.
static double unbounded_loss(const json_t *summary, struct goals goals,
                             const struct loss_kind *kind)
{
    if (goals_bound_work(goals, kind))
        return 0;

    // A count of jobs leaves out those that had yet to be lost when the clock stopped.
    double lost = figure_get(summary, kind->work_figure);
    if (goals_bound_count(goals, kind))
        return fmin(lost, figure_get(summary, "lost_work.foreseen"));
    return lost;
}

bool exceeds_loss_limit(const json_t *summary, struct goals goals)
{
    double unbounded = unbounded_loss(summary, goals, &REJECTED) +
                       unbounded_loss(summary, goals, &FAILED) +
                       unbounded_loss(summary, goals, &SLOWED);

    // One fraction may be of the CPU time and another of the GPU time, so their sum can overstate.
    return unbounded > MAX_WORK_LOST && figure_get(summary, "lost_work.total") > MAX_WORK_LOST;
}
