#include "sim/study/trust.h"

#include "base/metrics/average.h"
#include "base/util/memory.h"
#include "sim/results/figures.h"
#include "sim/results/recorded_agreement.h"

// The exports that tell of something that holds jobs back, with the likeliest first.
static const enum export_kind TELLING_EXPORTS[] = {
    EXPORT_ASSOCIATIONS, EXPORT_QOS, EXPORT_EVENTS, EXPORT_PAST_RESERVATIONS, EXPORT_SHARES,
};

static void add_missing_export(json_t *list, enum export_kind kind, const char *meaning)
{
    const struct export_type *type = &EXPORT_TYPES[kind];
    json_array_append_new(list, json_pack("{ss ss ss}", "name", type->name, "meaning", meaning,
                                          "command", type->command));
}

static json_t *missing_exports(const struct site_folder *folder, const struct workload *workload)
{
    json_t *list = json_array();
    if (workload->lacks_eligible_times)
        add_missing_export(list, EXPORT_HISTORY, "a history with the column Eligible");
    else if (site_folder_find(folder, EXPORT_HISTORY) && workload->recorded_places.count == 0)
        add_missing_export(list, EXPORT_HISTORY, "a history with the column NodeList");

    for (size_t index = 0; index < LENGTH(TELLING_EXPORTS); index++) {
        enum export_kind kind = TELLING_EXPORTS[index];
        if (!site_folder_find(folder, kind))
            add_missing_export(list, kind, EXPORT_TYPES[kind].meaning);
    }
    return list;
}

static void find_holds(struct trust *trust, const struct workload *workload,
                       struct recorded_room room)
{
    for (size_t job = 0; job < workload->jobs.count; job++) {
        if (room.times[job] > 0)
            job_holds_add(&trust->holds, workload, &workload->jobs.items[job], room.times[job]);
        trust->holds_digest = mix64(trust->holds_digest + (uint64_t)room.times[job]);
    }
    trust->has_range = trust->holds.times.count > 0;
}

void trust_judge(struct trust *trust, const struct scenario *scenario,
                 const struct replication *replay, const json_t *figures, bool wants_range)
{
    bool has_recorded_jobs = figure_get(figures, "recorded.jobs") > 0;
    if (!has_recorded_jobs)
        return;

    struct recorded_room room = recorded_room_find(replay->config.cluster, &replay->workload);
    json_t *recorded = recorded_agreement_of(replay, figures, room);
    trust->recorded = recorded;

    const struct site_folder *folder = scenario->cluster_config.folder;
    json_put(recorded, "has_site_folder", json_boolean(folder != NULL));
    json_put(recorded, "missing_exports", missing_exports(folder, &replay->workload));
    json_put(recorded, "replayed_without", json_array());

    // Many CPU jobs that agree must not hide GPU jobs that do not.
    bool is_poor = recorded_agreement_is_poor(recorded) ||
                   recorded_agreement_is_poor(json_object_get(recorded, "gpu_jobs"));
    if (is_poor && wants_range)
        find_holds(trust, &replay->workload, room);
    free(room.times);
}

static bool replay_site(struct trust *trust, const struct scenario *scenario,
                        struct file_cache *file_cache, struct error *error)
{
    struct arena arena = {0};
    struct scenario site = site_with_recorded_jobs(scenario, &arena);
    struct replication replay;
    bool succeeded = replication_prepare(&replay, &site, 0, 1, file_cache, NULL, error) &&
                     replication_run(&replay, error);
    if (succeeded) {
        json_t *figures = figures_of(&replay);
        trust_judge(trust, &site, &replay, figures, true);
        json_decref(figures);
    }

    replication_free(&replay);
    arena_free(&arena);
    return succeeded;
}

static void list_changes(json_t *recorded, const struct site_source *source)
{
    json_t *list = json_object_get(recorded, "replayed_without");
    for (size_t index = 0; index < source->override_count; index++) {
        const struct override *override = &source->overrides[index];
        if (site_override_is_change(source->loaded_root, override->key))
            json_array_append_new(list, json_of_text(override->key));
    }
}

// False if the site cannot be replayed without the changes, or has no recorded waits then.
static bool replay_without_changes(struct trust *trust, const struct site_source *source)
{
    struct arena arena = {0};
    struct scenario scenario = {0};
    struct error ignored;
    const struct doc *root = site_root_as_it_is(source, &arena);
    bool is_valid = root && scenario_read(&scenario, root, source->file_cache, &ignored) &&
                    scenario_check_complete(&scenario, "", &ignored);
    if (is_valid && replay_site(trust, &scenario, source->file_cache, &ignored) && trust->recorded)
        list_changes(trust->recorded, source);

    scenario_free(&scenario);
    arena_free(&arena);
    return trust->recorded != NULL;
}

bool trust_replay(struct trust *trust, const struct site_source *source,
                  const struct scenario *scenario, struct error *error)
{
    if (replay_without_changes(trust, source))
        return true;
    return replay_site(trust, scenario, source->file_cache, error);
}

void trust_free(struct trust *trust)
{
    json_decref(trust->recorded);
    job_holds_free(&trust->holds);
}

void trust_add_outline(json_t *figures, const struct replication *run)
{
    json_t *recorded = json_object_get(figures, "recorded");
    if (recorded)
        recorded_agreement_outline(recorded, run);
}

void trust_add_verdict(const struct trust *trust, json_t *figures)
{
    if (!trust->recorded)
        return;

    json_t *own = json_object_get(figures, "recorded");
    if (!own)
        own = json_put(figures, "recorded", json_object());
    json_t *verdict = json_deep_copy(trust->recorded);
    json_object_update_missing(own, verdict);

    // The run may have had other jobs than the replay, as it does under `resample`.
    json_t *site = json_pack("{sO sO}", "jobs", json_object_get(verdict, "jobs"), "wait",
                             json_object_get(verdict, "wait"));
    json_put(own, "site", site);
    json_decref(verdict);
}

struct scenario trust_keep_waits(const struct trust *trust, const struct scenario *scenario)
{
    struct scenario kept = *scenario;
    kept.mix.holds = &trust->holds;
    return kept;
}

// A new object with as much of a summary as it takes to give the other end of a range.
static json_t *gist_of(const json_t *summary)
{
    static const char *const MEMBERS[] = {
        "wait", "turnaround", "gpu_jobs", "goals", "meets", "lasts", "best", "answer",
    };

    json_t *gist = json_object();
    for (size_t index = 0; index < LENGTH(MEMBERS); index++) {
        const json_t *member = json_object_get(summary, MEMBERS[index]);
        if (member)
            json_put(gist, MEMBERS[index], json_deep_copy(member));
    }
    return gist;
}

json_t *trust_summarise_kept(const json_t *runs, struct goals goals)
{
    json_t *summary = json_object();
    average_into(summary, runs);

    // The verdict on the replay is the same whatever is kept, so goals on it are left out.
    struct goal *judged = memory_zeroed(goals.count, sizeof *judged);
    struct goals on_runs = {.items = judged};
    for (size_t index = 0; index < goals.count; index++) {
        if (!override_key_is_under(goals.items[index].name, "recorded")) {
            judged[on_runs.count] = goals.items[index];
            on_runs.count++;
        }
    }
    if (on_runs.count > 0)
        json_put(summary, "meets", json_boolean(goals_judge(on_runs, summary, runs)));

    json_t *gist = gist_of(summary);
    json_decref(summary);
    free(judged);
    return gist;
}

void trust_move_kept_runs(json_t *runs, struct goals goals, json_t *summary)
{
    if (!json_object_get(json_array_get(runs, 0), TRUST_KEPT))
        return;

    json_t *kept_runs = json_array();
    size_t index;
    json_t *run;
    json_array_foreach (runs, index, run) {
        json_array_append(kept_runs, json_object_get(run, TRUST_KEPT));
        json_object_del(run, TRUST_KEPT);
    }
    json_put(summary, TRUST_KEPT, trust_summarise_kept(kept_runs, goals));
    json_decref(kept_runs);
}

void trust_put_kept(json_t *summary, const json_t *kept)
{
    json_t *gist = json_put(summary, TRUST_KEPT, gist_of(kept));
    json_object_del(gist, "goals"); // a study's are only their texts

    const char *name;
    json_t *option;
    json_object_foreach (json_object_get(summary, "options"), name, option) {
        const json_t *other = json_object_get(json_object_get(kept, "options"), name);
        json_put(option, TRUST_KEPT, gist_of(other));
    }
}
