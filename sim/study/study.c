#include "sim/study/study.h"

#include <math.h>

#include "scheduler/largest_size.h"
#include "sim/results/caveats.h"
#include "sim/results/figures.h"
#include "sim/scenario/scenario_save.h"
#include "sim/study/spending.h"

size_t study_stride(const struct study *study, size_t axis)
{
    size_t stride = 1;
    for (size_t later = axis + 1; later < study->axis_count; later++)
        stride *= study->axes[later].count;
    return stride;
}

size_t study_value_index(const struct study *study, size_t point, size_t axis)
{
    return point / study_stride(study, axis) % study->axes[axis].count;
}

// Sets one varied key in `root` to its value at the point.
static bool apply_axis(const struct study *study, size_t point, size_t axis,
                       const struct doc **root, struct arena *arena, struct error *error)
{
    const struct axis *varied = &study->axes[axis];
    size_t value_index = study_value_index(study, point, axis);
    if (varied->options) {
        if (value_index == 0)
            return true;
        return override_apply_option(root, varied->options->items[value_index - 1].value, arena,
                                     error);
    }

    const char *value = axis_value(varied, value_index, arena);
    if (!override_apply(root, varied->key, value, varied->origin, arena, error))
        return false;

    // Varying `policy` must not undo --set policy.placement, so overrides under the varied key are
    // applied again.
    for (size_t index = 0; index < study->override_count; index++) {
        const struct override *override = &study->overrides[index];
        if (!override_key_is_under(override->key, varied->key))
            continue;
        struct origin origin = {.source = override->option};
        if (!override_apply(root, override->key, override->value, origin, arena, error))
            return false;
    }
    return true;
}

// How many of the varied keys this axis's key lies under.
static size_t nesting_depth(const struct study *study, size_t axis)
{
    size_t depth = 0;
    for (size_t other = 0; other < study->axis_count; other++) {
        if (override_key_is_under(study->axes[axis].key, study->axes[other].key))
            depth++;
    }
    return depth;
}

// Sets every varied key. Outer keys go first, because setting one replaces all that is under it.
static bool apply_axes(const struct study *study, size_t point, const struct doc **root,
                       struct arena *arena, struct error *error)
{
    for (size_t depth = 0; depth < study->axis_count; depth++) {
        for (size_t axis = 0; axis < study->axis_count; axis++) {
            if (nesting_depth(study, axis) != depth)
                continue;
            if (!apply_axis(study, point, axis, root, arena, error))
                return false;
        }
    }
    return true;
}

// The scenario may yet lack what it takes to run it.
static bool read_scenario(const struct study *study, size_t point,
                          const struct point_changes *changes, struct scenario *scenario,
                          struct arena *arena, struct error *error)
{
    *scenario = (struct scenario){0};
    const struct doc *root = study->root;
    if (!apply_axes(study, point, &root, arena, error))
        return false;

    struct origin origin = study->axes[study->main_axis].origin;
    for (size_t index = 0; changes && index < changes->count; index++) {
        const struct override *change = &changes->items[index];
        if (!override_apply(&root, change->key, change->value, origin, arena, error))
            return false;
    }
    return scenario_read(scenario, root, study->file_cache, error);
}

bool study_read_changed_point(const struct study *study, size_t point,
                              const struct point_changes *changes, struct scenario *scenario,
                              struct arena *arena, struct error *error)
{
    if (!read_scenario(study, point, changes, scenario, arena, error))
        return false;
    if (point > 0 && study->as_is.cluster)
        scenario->as_is = &study->as_is;
    return scenario_check_complete(scenario, study->name, error);
}

bool study_read_point(const struct study *study, size_t point, struct scenario *scenario,
                      struct arena *arena, struct error *error)
{
    return study_read_changed_point(study, point, NULL, scenario, arena, error);
}

bool study_rents_at(const struct study *study, size_t point)
{
    // A point that cannot be read gives its error when it is simulated.
    struct error ignored;
    struct arena arena = {0};
    struct scenario scenario;
    bool rents = false;
    if (study_read_point(study, point, &scenario, &arena, &ignored)) {
        const struct cluster *cluster = &scenario.cluster_config.cluster;
        for (size_t index = 0; index < cluster->pools.count; index++) {
            const struct pool *pool = &cluster->pools.items[index];
            rents |= pool->autoscale.is_on && pool_hourly_price(pool) > 0;
        }
    }

    scenario_free(&scenario);
    arena_free(&arena);
    return rents;
}

// The cluster's GPUs at a point, but with so many nodes on one axis; NAN if that is not valid.
static double gpus_with_nodes(const struct study *study, size_t point, const struct axis *axis,
                              int64_t nodes)
{
    struct phrase count = exact_count(nodes);
    struct override change = {.key = axis->key, .value = count.text};
    struct point_changes changes = {.items = &change, .count = 1};

    struct error ignored;
    struct arena arena = {0};
    struct scenario scenario;
    double gpus = NAN;
    if (read_scenario(study, point, &changes, &scenario, &arena, &ignored))
        gpus = in_wholes(largest_capacity(&scenario.cluster_config.cluster).gpus);

    scenario_free(&scenario);
    arena_free(&arena);
    return gpus;
}

double study_gpus_of_nodes(const struct study *study, size_t point, size_t axis)
{
    const struct axis *varied = &study->axes[axis];
    json_t *value = axis_json(varied, study_value_index(study, point, axis));
    bool is_count = json_is_number(value);
    int64_t nodes = llround(json_number_value(value));
    json_decref(value);
    if (!is_count)
        return NAN;

    // The nodes of one key can lie in several pools, as when partitions cut across them. So this
    // goes by what one more node adds, and not by the name of a pool.
    double gpus_per_node = gpus_with_nodes(study, point, varied, nodes + 1) -
                           gpus_with_nodes(study, point, varied, nodes);
    return gpus_per_node * (double)nodes;
}

static bool add_axis(struct study *study, const char *text, struct error *error)
{
    if (study->axis_count == MAX_AXES)
        return fail(error, "--vary: at most %d keys", MAX_AXES);

    struct axis *axis = &study->axes[study->axis_count];
    if (!axis_parse(axis, text, &study->arena, error))
        return false;
    for (size_t other = 0; other < study->axis_count; other++) {
        if (strcmp(study->axes[other].key, axis->key) == 0)
            return fail_at(error, axis->origin, "this key is varied twice; join the values");
    }

    if (axis->count > SIZE_MAX / study->point_count)
        return fail_at(error, axis->origin, "too many combinations; give fewer values");
    study->point_count *= axis->count;

    const struct axis *main_axis = &study->axes[study->main_axis];
    if (axis->is_ordered && (!main_axis->is_ordered || axis->count > main_axis->count))
        study->main_axis = study->axis_count;
    study->axis_count++;
    return true;
}

// Draws a scenario's jobs, without simulating. That gives the warnings about the workload, and adds
// to `figures` those that a summary will have, so that a misspelt goal fails before any run.
static bool preview(struct study *study, const struct scenario *scenario, json_t *figures,
                    struct warnings *warnings, struct error *error)
{
    struct replication run;
    if (!replication_prepare(&run, scenario, 0, 1, study->file_cache, warnings, error)) {
        replication_free(&run);
        return false;
    }

    replication_find_load(&run);
    caveats_of_workload(&run, warnings);
    if (scenario == &study->first)
        study->first_job_count = run.workload.jobs.count;

    json_t *own_figures = figures_of(&run);
    spending_measure(own_figures, &run);
    spending_add_yearly_costs(own_figures, 0);
    json_object_update_recursive(figures, own_figures);
    json_decref(own_figures);
    replication_free(&run);
    return true;
}

static bool preview_option(struct study *study, size_t point, json_t *figures,
                           struct warnings *warnings, struct error *error)
{
    struct arena arena = {0};
    struct scenario scenario;
    bool is_valid = study_read_point(study, point, &scenario, &arena, error) &&
                    preview(study, &scenario, figures, warnings, error);
    if (!is_valid)
        error_append(error, " (in the option '%s')", study->axes[0].listed[point]);

    scenario_free(&scenario);
    arena_free(&arena);
    return is_valid;
}

static bool replay_site(struct study *study, struct error *error)
{
    struct site_source source = {
        .loaded_root = study->loaded_root,
        .overrides = study->overrides,
        .override_count = study->override_count,
        .file_cache = study->file_cache,
    };
    return trust_replay(&study->trust, &source, &study->first, error);
}

// A goal may be on any figure that the first point has, or that some option has. Once the goals
// are known to be right, the site is replayed if its waits were recorded.
static bool read_goals_and_replay(struct study *study, struct texts goals,
                                  struct warnings *warnings, struct error *error)
{
    json_t *figures = json_object();
    bool succeeded = preview(study, &study->first, figures, warnings, error);

    size_t previewed_points = study->axes[0].options ? study->point_count : 1;
    for (size_t point = 1; succeeded && point < previewed_points; point++)
        succeeded = preview_option(study, point, figures, warnings, error);

    if (succeeded)
        succeeded =
            goals_parse(&study->goals, goals.items, goals.count, figures, &study->arena, error);
    if (succeeded && json_object_get(figures, "recorded"))
        succeeded = replay_site(study, error);
    json_decref(figures);
    return succeeded;
}

bool study_open(struct study *study, struct texts varies, struct texts goals,
                struct warnings *warnings, struct error *error)
{
    if (varies.count == 0)
        return fail(error, "nothing is varied; add such as --vary cluster.POOL.nodes=4..64");

    study->point_count = 1;
    for (size_t index = 0; index < varies.count; index++) {
        if (!add_axis(study, varies.items[index], error))
            return false;
    }

    if (!study_read_point(study, 0, &study->first, &study->arena, error))
        return false;
    return read_goals_and_replay(study, goals, warnings, error);
}

bool study_open_options(struct study *study, struct texts goals, struct warnings *warnings,
                        struct error *error)
{
    if (!study_read_point(study, 0, &study->first, &study->arena, error))
        return false;

    const struct doc *options = study->first.options;
    if (!options || options->count == 0)
        return fail(error,
                    "%s: there are no `options` to compare; add such as "
                    "options: {four h100: {cluster.h100.nodes: 4}}, as in "
                    "`headroom scenarios which-gpus`",
                    study->name);

    study->axes[0] = axis_of_options(options, &study->arena);
    study->axis_count = 1;
    study->point_count = study->axes[0].count;
    study->as_is = scenario_submit_context(&study->first);
    return read_goals_and_replay(study, goals, warnings, error);
}

void study_free(struct study *study)
{
    resume_journal_close(&study->journal);
    trust_free(&study->trust);
    scenario_free(&study->first);
    arena_free(&study->arena);
}

json_t *study_heading(const struct study *study, const char *command)
{
    json_t *heading = summary_heading(command, &study->first);
    json_object_del(heading, "policy"); // each point has its own
    trust_add_verdict(&study->trust, heading);

    json_t *axes = json_put(heading, "vary", json_array());
    for (size_t index = 0; index < study->axis_count; index++) {
        const struct axis *axis = &study->axes[index];
        json_t *item = json_pack("{ss sb}", "key", axis->key, "ordered", axis->is_ordered);
        json_array_append_new(axes, item);
    }
    json_put(heading, "along", json_string(study->axes[study->main_axis].key));

    json_t *goals = json_put(heading, "goals", json_array());
    for (size_t index = 0; index < study->goals.count; index++)
        json_array_append_new(goals, json_string(study->goals.items[index].text));
    return heading;
}

static json_t *make_point_heading(const struct study *study, size_t point,
                                  const struct scenario *scenario)
{
    json_t *heading = json_object();
    json_t *values = json_put(heading, "set", json_object());
    for (size_t axis = 0; axis < study->axis_count; axis++) {
        const struct axis *varied = &study->axes[axis];
        json_put(values, varied->key, axis_json(varied, study_value_index(study, point, axis)));
    }

    json_object_update_new(heading, summary_heading("run", scenario));
    return heading;
}

json_t *study_point_heading(const struct study *study, size_t point, uint64_t *digest,
                            struct error *error)
{
    struct arena arena = {0};
    struct scenario scenario;
    bool is_valid = study_read_point(study, point, &scenario, &arena, error);
    if (is_valid && digest)
        is_valid = scenario_digest(&scenario, study->file_cache, digest, error);

    json_t *heading = NULL;
    if (is_valid)
        heading = make_point_heading(study, point, &scenario);

    scenario_free(&scenario);
    arena_free(&arena);
    return heading;
}

restriction_set study_restrictions_at(const struct study *study, size_t point)
{
    // A point that cannot be read gives its error when it is simulated.
    struct error ignored;
    struct arena arena = {0};
    struct scenario scenario;
    struct replication run = {0};
    restriction_set restrictions = 0;
    if (study_read_point(study, point, &scenario, &arena, &ignored) &&
        replication_prepare(&run, &scenario, 0, 1, study->file_cache, NULL, &ignored))
        restrictions = restrictions_of(&run);

    replication_free(&run);
    scenario_free(&scenario);
    arena_free(&arena);
    return restrictions;
}
