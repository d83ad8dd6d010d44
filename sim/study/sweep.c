#include "sim/study/sweep.h"

// Settings without an order are each compared with the first, and sizes with the one before.
static size_t compared_axis(const struct study *study)
{
    for (size_t axis = study->axis_count; axis-- > 0;)
        if (!study->axes[axis].is_ordered && study->axes[axis].count > 1)
            return axis;
    return study->along;
}

static size_t baseline_of(const struct study *study, size_t point)
{
    size_t axis = compared_axis(study);
    size_t index = study_index(study, point, axis);
    return point -
           (study->axes[axis].is_ordered && index > 0 ? 1 : index) * study_stride(study, axis);
}

static uint64_t fold_tree(uint64_t value, const json_t *tree)
{
    char *text = json_exact(tree);
    value = mix64_text(value, text);
    free(text);
    return value;
}

bool sweep_lay_out(struct sweep *sweep, const struct study *study, struct error *error)
{
    *sweep = (struct sweep){.heading = study_heading(study, "sweep"),
                            .points.replications = study->first.replications,
                            .goals = study->goals};
    if (study->point_count > MAX_SWEEP_RUNS / sweep->points.replications)
        return fail(error,
                    "%s of %s are over the limit of %s; give a step, as in 4..64:4, or use `plan`",
                    human_count((double)study->point_count, "point").text,
                    human_count((double)sweep->points.replications, "replication").text,
                    human_count(MAX_SWEEP_RUNS, "run").text);
    json_put(sweep->heading, "compared", json_string(study->axes[compared_axis(study)].key));
    for (size_t point = 0; point < study->point_count; point++) {
        uint64_t digest = 0;
        json_t *heading = study_point_heading(study, point, &digest, error);
        if (!heading)
            return false;
        if (json_is_true(json_object_get(heading, "random")))
            json_put(sweep->heading, "random", json_true());
        points_add(&sweep->points, heading)->baseline = baseline_of(study, point);
        sweep->fingerprint = mix64(sweep->fingerprint + digest);
    }
    sweep->fingerprint = fold_tree(sweep->fingerprint, sweep->heading);
    return true;
}

void sweep_free(struct sweep *sweep)
{
    json_decref(sweep->heading);
    points_free(&sweep->points);
}

bool sweep_perform(struct sweep *sweep, struct study *study, struct shard shard,
                   struct error *error)
{
    size_t replications = sweep->points.replications;
    ARRAY(struct errand) errands = {0};
    for (size_t run = shard.index; run < sweep_runs(sweep); run += shard.count)
        array_push(&errands, (struct errand){run / replications, (uint32_t)(run % replications), 1,
                                             sweep_run(sweep, run)});
    if (study->progress)
        study->progress->total = (int64_t)errands.count * STEPS_PER_RUN;
    bool done = study_perform(study, errands.items, errands.count, error);
    array_free(&errands);
    return done;
}

json_t *sweep_summary(const struct sweep *sweep, const struct shard *shard)
{
    json_t *summary = json_deep_copy(sweep->heading);
    if (shard)
        json_put(summary, "shard",
                 json_pack("{sI sI}", "index", (json_int_t)shard->index, "count",
                           (json_int_t)shard->count));
    json_put(summary, "points", points_summary(&sweep->points, sweep->goals, !shard));
    return summary;
}
