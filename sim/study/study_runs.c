// Does the runs of a study, on its threads and with its journal.
#include "sim/study/study.h"

#include <string.h>

#include "base/util/version.h"
#include "sim/results/figures.h"
#include "sim/scenario/scenario_save.h"
#include "sim/study/kept_nodes.h"
#include "sim/study/spending.h"
#include "sim/study/workers.h"

static void set_speed_error(struct cluster *cluster, struct speed_error speed_error)
{
    for (size_t index = 0; index < cluster->pools.count; index++) {
        struct pool *pool = &cluster->pools.items[index];
        if (strcmp(pool->name, speed_error.pool) == 0)
            pool->speed_error = speed_error.percent * (MILLION / 100);
    }
}

// A recorded job that ran on the pool took the time that it did, whatever the pool's speed really
// is. So the error also holds for the cluster on which a trace was recorded, unless the pool
// had other hardware then.
static void apply_speed_error(struct scenario *scenario, struct speed_error speed_error)
{
    if (!speed_error.pool)
        return;

    struct arena *arena = &scenario->arena;
    struct submit_context as_is =
        scenario->as_is ? *scenario->as_is : scenario_submit_context(scenario);
    const struct cluster *shared = as_is.recorded_cluster ? as_is.recorded_cluster : as_is.cluster;
    struct cluster *recorded = arena_copy(arena, shared, sizeof *recorded);
    recorded->pools.items =
        arena_copy(arena, shared->pools.items, shared->pools.count * sizeof *shared->pools.items);

    struct whole_pool before = whole_pool_find(recorded, speed_error.pool);
    struct whole_pool after = whole_pool_find(&scenario->cluster_config.cluster, speed_error.pool);
    if (pools_run_alike(before.part, after.part))
        set_speed_error(recorded, speed_error);
    as_is.recorded_cluster = recorded;

    scenario->as_is = arena_copy(arena, &as_is, sizeof as_is);
    set_speed_error(&scenario->cluster_config.cluster, speed_error);
}

// Returns the run's new figures, or NULL with an error.
static json_t *simulate_once(struct study *study, const struct scenario *scenario,
                             const struct study_run *wanted, struct error *error)
{
    struct replication run;
    if (!replication_prepare(&run, scenario, wanted->replication, wanted->growth, study->file_cache,
                             NULL, error)) {
        replication_free(&run);
        return NULL;
    }

    struct arena arena = {0};
    restrictions_lift(&run, wanted->lifted, &arena);

    run.config.progress = study->progress;
    json_t *figures = NULL;
    if (replication_run(&run, error)) {
        figures = figures_of(&run);
        spending_measure(figures, &run);
    }
    replication_free(&run);
    arena_free(&arena);
    return figures;
}

// Returns the run's figures as new JSON text, or NULL with an error.
static char *simulate(struct study *study, const struct scenario *scenario,
                      const struct study_run *wanted, struct error *error)
{
    struct scenario kept = trust_keep_waits(&study->trust, scenario);
    const struct scenario *first = study->unexplained == UNEXPLAINED_KEPT ? &kept : scenario;
    json_t *figures = simulate_once(study, first, wanted, error);
    bool succeeded = figures != NULL;

    if (succeeded && study->unexplained == UNEXPLAINED_BOTH) {
        json_t *kept_figures = simulate_once(study, &kept, wanted, error);
        succeeded = kept_figures != NULL;
        json_put(figures, TRUST_KEPT, kept_figures);
    }

    char *text = succeeded ? json_dump_exact(figures) : NULL;
    json_decref(figures);
    return text;
}

// Hashes all that decides a run's result: the scenario with its files, the program's version, the
// replication, and what the run changes.
static bool make_journal_key(const struct study *study, const struct scenario *scenario,
                             const struct study_run *run, uint64_t *key, struct error *error)
{
    // Without a file the key is never used, and so the digest is not worth its cost.
    uint64_t digest = 0;
    if (study->journal.file && !scenario_digest(scenario, study->file_cache, &digest, error))
        return false;

    // An option's jobs depend on the scenario as it is.
    if (study->journal.file && scenario->as_is) {
        uint64_t as_is_digest;
        if (!scenario_digest(&study->first, study->file_cache, &as_is_digest, error))
            return false;
        digest = mix64(digest) + as_is_digest;
    }
    if (run->speed_error.pool)
        digest = mix64_text(digest + (uint64_t)run->speed_error.percent, run->speed_error.pool);
    if (study->unexplained != UNEXPLAINED_GONE)
        digest = mix64(digest + study->unexplained) + study->trust.holds_digest;

    struct phrase rest =
        phrase_of(HEADROOM_VERSION " %u %a %u", run->replication, run->growth, run->lifted);
    *key = mix64_text(digest, rest.text);
    return true;
}

static bool reuse_or_simulate(struct study *study, const struct scenario *scenario,
                              const struct study_run *run, struct error *error)
{
    uint64_t key;
    if (!make_journal_key(study, scenario, run, &key, error))
        return false;

    *run->figures = resume_journal_find(&study->journal, key);
    if (*run->figures) {
        progress_skip_run(study->progress);
        return true;
    }

    *run->figures = simulate(study, scenario, run, error);
    if (!*run->figures)
        return false;
    return resume_journal_add(&study->journal, key, *run->figures, error);
}

// What the worker threads share.
struct run_batch {
    struct study *study;
    const struct study_run *runs;
};

static bool do_run(void *context, size_t task, struct error *error)
{
    const struct run_batch *batch = context;
    const struct study_run *run = &batch->runs[task];

    struct arena arena = {0};
    struct scenario scenario;
    bool succeeded =
        study_read_changed_point(batch->study, run->point, run->changes, &scenario, &arena, error);
    if (succeeded) {
        apply_speed_error(&scenario, run->speed_error);
        if (run->point > 0 && batch->study->as_is.cluster)
            kept_nodes_keep_prices(batch->study->as_is.cluster, &scenario.cluster_config.cluster);
        succeeded = reuse_or_simulate(batch->study, &scenario, run, error);
    }

    scenario_free(&scenario);
    arena_free(&arena);
    return succeeded;
}

bool study_simulate(struct study *study, const struct study_run *runs, size_t count,
                    struct error *error)
{
    struct run_batch batch = {.study = study, .runs = runs};
    return workers_run(study->threads, count, do_run, &batch, error);
}
