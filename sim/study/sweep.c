#include "sim/study/sweep.h"

#include "sim/study/cost_frontier.h"

// The axis on which points are compared: the last one that offers a choice without an order, such
// as of policies, or else the main axis.
static size_t compared_axis(const struct study *study)
{
    size_t compared = study->main_axis;
    for (size_t axis = 0; axis < study->axis_count; axis++) {
        if (!study->axes[axis].is_ordered && study->axes[axis].count > 1)
            compared = axis;
    }
    return compared;
}

// The point that this one is compared with. A size is compared with the one before it, and a value
// without an order with the first. So the first value is its own baseline.
static size_t baseline_of(const struct study *study, size_t point)
{
    size_t axis = compared_axis(study);
    size_t steps_back = study_value_index(study, point, axis);
    if (study->axes[axis].is_ordered && steps_back > 0)
        steps_back = 1;
    return point - steps_back * study_stride(study, axis);
}

static bool add_point(struct sweep *sweep, const struct study *study, size_t point,
                      struct error *error)
{
    uint64_t digest = 0;
    json_t *heading = study_point_heading(study, point, &digest, error);
    if (!heading)
        return false;

    if (json_is_true(json_object_get(heading, "random")))
        json_put(sweep->heading, "random", json_true());
    struct point *added = points_add(&sweep->points, heading);
    added->baseline = baseline_of(study, point);
    sweep->fingerprint = mix64(sweep->fingerprint + digest);
    return true;
}

bool sweep_init(struct sweep *sweep, const struct study *study, struct error *error)
{
    size_t replications = study->first.replications;
    *sweep = (struct sweep){
        .heading = study_heading(study, "sweep"),
        .points.replications = replications,
        .goals = study->goals,
    };
    if (study->point_count > MAX_SWEEP_RUNS / replications)
        return fail(error,
                    "%s of %s are over the limit of %s; give a step, as in 4..64:4, or use `plan`",
                    human_count((double)study->point_count, "point").text,
                    human_count((double)replications, "replication").text,
                    human_count(MAX_SWEEP_RUNS, "run").text);

    json_put(sweep->heading, "compared", json_string(study->axes[compared_axis(study)].key));
    for (size_t point = 0; point < study->point_count; point++) {
        if (!add_point(sweep, study, point, error))
            return false;
    }

    char *heading_text = json_dump_exact(sweep->heading);
    sweep->fingerprint = mix64_text(sweep->fingerprint, heading_text);
    free(heading_text);
    return true;
}

void sweep_free(struct sweep *sweep)
{
    json_decref(sweep->heading);
    points_free(&sweep->points);
}

bool sweep_simulate(struct sweep *sweep, struct study *study, struct shard shard,
                    struct error *error)
{
    size_t replications = sweep->points.replications;
    ARRAY(struct study_run) runs = {0};
    for (size_t number = shard.index; number < sweep_run_count(sweep); number += shard.count) {
        struct study_run run = {
            .point = number / replications,
            .replication = (uint32_t)(number % replications),
            .growth = 1,
            .figures = sweep_run_figures(sweep, number),
        };
        array_push(&runs, run);
    }

    size_t simulations = runs.count;
    if (study->trust.has_range) {
        study->unexplained = UNEXPLAINED_BOTH;
        simulations *= 2;
    }
    if (study->progress)
        study->progress->total = (int64_t)simulations * STEPS_PER_RUN;
    bool succeeded = study_simulate(study, runs.items, runs.count, error);
    array_free(&runs);
    return succeeded;
}

json_t *sweep_summary(struct sweep *sweep, const struct shard *shard)
{
    points_settle_costs(&sweep->points);
    json_t *summary = json_deep_copy(sweep->heading);
    if (shard) {
        json_t *place = json_put(summary, "shard", json_object());
        json_put_number(place, "index", (double)shard->index);
        json_put_number(place, "count", (double)shard->count);
    }

    bool compares_points = !shard;
    json_put(summary, "points", points_summary(&sweep->points, sweep->goals, compares_points));
    if (compares_points)
        cost_frontier_mark(summary, sweep->goals);
    return summary;
}
