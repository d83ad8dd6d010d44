#include "sim/study/study.h"

#include <math.h>

#include "base/util/version.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/scenario/saved.h"
#include "sim/scenario/settings.h"
#include "sim/study/workers.h"

size_t study_stride(const struct study *study, size_t axis)
{
    size_t stride = 1;
    while (++axis < study->axis_count)
        stride *= study->axes[axis].count;
    return stride;
}

// Varying `policy` must not undo --set policy.placement, so what was set under it is set again.
static bool apply_axis(const struct study *study, size_t point, size_t index,
                       const struct doc **root, struct arena *arena, struct error *error)
{
    const struct axis *axis = &study->axes[index];
    const char *value = axis_value(axis, study_index(study, point, index), arena);
    if (!setting_apply(root, axis->key, value, axis->origin, arena, error))
        return false;
    for (size_t each = 0; each < study->override_count; each++) {
        const struct override *override = &study->overrides[each];
        if (setting_is_under(override->key, axis->key) &&
            !setting_apply(root, override->key, override->value,
                           (struct origin){override->option, 0}, arena, error))
            return false;
    }
    return true;
}

static size_t varied_parents(const struct study *study, size_t axis)
{
    size_t count = 0;
    for (size_t other = 0; other < study->axis_count; other++)
        count += setting_is_under(study->axes[axis].key, study->axes[other].key);
    return count;
}

static bool apply_axes(const struct study *study, size_t point, const struct doc **root,
                       struct arena *arena, struct error *error)
{
    for (size_t depth = 0; depth < study->axis_count; depth++)
        for (size_t axis = 0; axis < study->axis_count; axis++)
            if (varied_parents(study, axis) == depth &&
                !apply_axis(study, point, axis, root, arena, error))
                return false;
    return true;
}

// The scenario borrows from `arena`, and must be freed even after a failure.
static bool read_point(const struct study *study, size_t point, struct scenario *scenario,
                       struct arena *arena, struct error *error)
{
    const struct doc *root = study->root;
    *scenario = (struct scenario){0};
    return apply_axes(study, point, &root, arena, error) &&
           scenario_read(scenario, root, study->file_cache, error) &&
           scenario_check_whole(scenario, study->name, error);
}

// The cluster's GPUs at a point, but with so many nodes on one axis; NAN if that is no cluster.
static double gpus_with_nodes(const struct study *study, size_t point, const struct axis *axis,
                              int64_t nodes)
{
    struct arena arena = {0};
    struct scenario scenario = {0};
    struct error ignored;
    const struct doc *root = study->root;
    const char *value = arena_text(&arena, exact_count(nodes).text);
    double gpus = NAN;
    if (apply_axes(study, point, &root, &arena, &ignored) &&
        setting_apply(&root, axis->key, value, axis->origin, &arena, &ignored) &&
        scenario_read(&scenario, root, study->file_cache, &ignored))
        gpus = in_wholes(cluster_capacity(&scenario.cluster_config.cluster).gpus);
    scenario_free(&scenario);
    arena_free(&arena);
    return gpus;
}

// The nodes of one key can lie in several pools, as when partitions cut across them. So this goes
// by what one more node adds, and not by the name of a pool.
double study_gpus_of_nodes(const struct study *study, size_t point, size_t axis)
{
    const struct axis *varied = &study->axes[axis];
    json_t *value = axis_json(varied, study_index(study, point, axis));
    bool is_count = json_is_number(value);
    int64_t nodes = llround(json_number_value(value));
    json_decref(value);
    if (!is_count)
        return NAN;

    double each = gpus_with_nodes(study, point, varied, nodes + 1) -
                  gpus_with_nodes(study, point, varied, nodes);
    return each * (double)nodes;
}

static bool add_axis(struct study *study, const char *text, struct error *error)
{
    if (study->axis_count == MAX_AXES)
        return fail(error, "--vary: at most %d keys", MAX_AXES);
    struct axis *axis = &study->axes[study->axis_count];
    if (!axis_parse(axis, text, &study->arena, error))
        return false;
    for (const struct axis *other = study->axes; other < axis; other++)
        if (strcmp(other->key, axis->key) == 0)
            return fail_at(error, axis->origin, "this key is varied twice; join the values");
    if (__builtin_mul_overflow(study->point_count, axis->count, &study->point_count))
        return fail_at(error, axis->origin, "too many combinations; give fewer values");
    const struct axis *along = &study->axes[study->along];
    if (axis->is_ordered && (!along->is_ordered || axis->count > along->count))
        study->along = study->axis_count;
    study->axis_count++;
    return true;
}

static bool try_first_point(struct study *study, struct texts goals, struct warnings *warnings,
                            struct error *error)
{
    struct replication trial;
    bool sound =
        replication_prepare(&trial, &study->first, 0, 1, study->file_cache, warnings, error);
    if (sound) {
        replication_screen(&trial);
        caveats_of_workload(&trial, warnings);
        study->first_jobs = trial.workload.jobs.count;
        json_t *outline = figures_of(&trial);
        sound = goals_parse(&study->goals, goals.items, goals.count, outline, &study->arena, error);
        json_decref(outline);
    }
    replication_free(&trial);
    return sound;
}

bool study_open(struct study *study, struct texts varies, struct texts goals,
                struct warnings *warnings, struct error *error)
{
    if (varies.count == 0)
        return fail(error, "nothing is varied; add such as --vary cluster.POOL.nodes=4..64");
    study->point_count = 1;
    for (size_t index = 0; index < varies.count; index++)
        if (!add_axis(study, varies.items[index], error))
            return false;
    return read_point(study, 0, &study->first, &study->arena, error) &&
           try_first_point(study, goals, warnings, error);
}

void study_free(struct study *study)
{
    journal_close(&study->journal);
    scenario_free(&study->first);
    arena_free(&study->arena);
}

json_t *study_heading(const struct study *study, const char *command)
{
    json_t *heading = summary_heading(command, &study->first);
    json_object_del(heading, "policy"); // each point has its own
    json_t *vary = json_put(heading, "vary", json_array());
    for (const struct axis *axis = study->axes; axis < study->axes + study->axis_count; axis++)
        json_array_append_new(vary,
                              json_pack("{ss sb}", "key", axis->key, "ordered", axis->is_ordered));
    json_put(heading, "along", json_string(study->axes[study->along].key));
    json_t *goals = json_put(heading, "goals", json_array());
    for (size_t index = 0; index < study->goals.count; index++)
        json_array_append_new(goals, json_string(study->goals.items[index].text));
    return heading;
}

json_t *study_point_heading(const struct study *study, size_t point, uint64_t *digest,
                            struct error *error)
{
    struct arena arena = {0};
    struct scenario scenario;
    json_t *heading = NULL;
    if (read_point(study, point, &scenario, &arena, error) &&
        (!digest || scenario_digest(&scenario, study->file_cache, digest, error))) {
        heading = json_object();
        json_t *set = json_put(heading, "set", json_object());
        for (size_t axis = 0; axis < study->axis_count; axis++)
            json_put(set, study->axes[axis].key,
                     axis_json(&study->axes[axis], study_index(study, point, axis)));
        json_object_update_new(heading, summary_heading("run", &scenario));
    }
    scenario_free(&scenario);
    arena_free(&arena);
    return heading;
}

static bool simulate(struct study *study, const struct scenario *scenario,
                     const struct errand *errand, struct error *error)
{
    struct replication trial;
    bool done = replication_prepare(&trial, scenario, errand->replication, errand->growth,
                                    study->file_cache, NULL, error);
    trial.config.progress = study->progress;
    if ((done = done && replication_run(&trial, error))) {
        json_t *figures = figures_of(&trial);
        *errand->figures = json_exact(figures);
        json_decref(figures);
    }
    replication_free(&trial);
    return done;
}

static bool recall_or_simulate(struct study *study, const struct scenario *scenario,
                               const struct errand *errand, struct error *error)
{
    uint64_t key = 0;
    if (study->journal.file && !scenario_digest(scenario, study->file_cache, &key, error))
        return false;
    key = mix64_text(
        key, phrase_of(HEADROOM_VERSION " %u %a", errand->replication, errand->growth).text);
    if (!(*errand->figures = journal_find(&study->journal, key)))
        return simulate(study, scenario, errand, error) &&
               journal_add(&study->journal, key, *errand->figures, error);
    progress_skip_run(study->progress);
    return true;
}

struct round {
    struct study *study;
    const struct errand *errands;
};

static bool perform_one(void *context, size_t task, struct error *error)
{
    const struct round *round = context;
    const struct errand *errand = &round->errands[task];
    struct arena arena = {0};
    struct scenario scenario;
    bool done = read_point(round->study, errand->point, &scenario, &arena, error) &&
                recall_or_simulate(round->study, &scenario, errand, error);
    scenario_free(&scenario);
    arena_free(&arena);
    return done;
}

bool study_perform(struct study *study, const struct errand *errands, size_t count,
                   struct error *error)
{
    return workers_run(study->threads, count, perform_one, &(struct round){study, errands}, error);
}
