#include "sim/engine/recorded_priorities.h"

#include <math.h>

#include "base/util/memory.h"
#include "scheduler/query_priority.h"
#include "sim/engine/priority_offsets.h"
#include "sim/scenario/shorthand.h"

#define SITE_PRESET "slurm"

// The keys of a stream that say what its snapshot is, and not what is to become of its jobs.
static const char *const SNAPSHOT_KEYS[] = {"trace",   "format",   "encoding", "dates",
                                            "decimal", "timezone", "from"};

// The scenario of the snapshot alone, on the site as it is.
static const struct doc *root_of_site(const struct doc *root, const struct doc_item *snapshot,
                                      struct arena *arena)
{
    const struct doc *stream = NULL;
    for (size_t index = 0; index < LENGTH(SNAPSHOT_KEYS); index++) {
        const char *key = SNAPSHOT_KEYS[index];
        stream = doc_with(arena, stream, key, doc_get(snapshot->value, key));
    }

    const struct doc *cluster = doc_get(root, "site");
    if (!cluster || cluster->kind != DOC_TEXT)
        cluster = doc_get(root, "cluster");

    const struct doc *site = doc_with(arena, NULL, "cluster", cluster);
    site = doc_with(arena, site, "policy", doc_text(arena, SITE_PRESET, snapshot->origin));
    return doc_with(arena, site, "workload", doc_with(arena, NULL, snapshot->key, stream));
}

// Whether the scenario says nothing beyond that of the site. It may be false although it means the
// same, which costs only the time to read the site again.
static bool is_only_site(const struct doc *root, const struct doc *site, const char *stream)
{
    const struct doc *streams = doc_get(root, "workload");
    return root->count == site->count && doc_get(root, "cluster") == doc_get(site, "cluster") &&
           strcmp(doc_text_at(root, "policy"), SITE_PRESET) == 0 && streams->count == 1 &&
           doc_get(streams, stream)->count == doc_get(doc_get(site, "workload"), stream)->count;
}

// What a user's jobs have in common is taken to come from fair share, and follows its weight.
static int64_t weighed_again(int64_t offset, const struct policy *site, const struct policy *policy)
{
    if (site->slurm.share_weight == 0)
        return offset;
    return llround((double)offset * (double)policy->slurm.share_weight /
                   (double)site->slurm.share_weight);
}

static uint32_t find_text(const struct intern *texts, const char *text)
{
    return intern_find(texts, text, strlen(text));
}

static void take_users_offsets(struct replication *run, const struct sim_config *site,
                               const struct priority_offsets *offsets)
{
    struct workload *workload = &run->workload;
    for (size_t user = 0; user < intern_count(&workload->users); user++) {
        uint32_t at_site = find_text(&site->workload->users, intern_at(&workload->users, user));
        int64_t offset = at_site == NO_INDEX ? 0 : offsets->of_users[at_site];
        array_push(&workload->priority_offsets,
                   weighed_again(offset, site->policy, run->config.policy));
    }
}

// By the number of a job's id: how far its offset is from its user's. The caller frees it.
static int64_t *own_offsets_by_id(const struct workload *site,
                                  const struct priority_offsets *offsets)
{
    int64_t *own = memory_zeroed(intern_count(&site->ids) + 1, sizeof *own);
    for (size_t index = 0; index < site->jobs.count; index++) {
        const struct job *job = &site->jobs.items[index];
        if (request_source(workload_request(site, job->request))->recorded_priority != 0)
            own[job->id] = offsets->of_jobs[index] - offsets->of_users[job->user];
    }
    return own;
}

// `site` may be the run's own config.
static void take_offsets(struct replication *run, const struct sim_config *site)
{
    struct priority_offsets offsets;
    priority_offsets_find(&offsets, site);
    if (!offsets.of_jobs)
        return;

    struct workload *workload = &run->workload;
    take_users_offsets(run, site, &offsets);
    int64_t *own = own_offsets_by_id(site->workload, &offsets);
    for (size_t index = 0; index < workload->jobs.count; index++) {
        struct job *job = &workload->jobs.items[index];
        int64_t offset = workload->priority_offsets.items[job->user];
        uint32_t id = NO_INDEX;
        if (job->id_kind == ID_TEXT &&
            request_source(workload_request(workload, job->request))->recorded_priority != 0)
            id = find_text(&site->workload->ids, intern_at(&workload->ids, job->id));
        if (id != NO_INDEX)
            offset += own[id];
        job->request = workload_raise_priority(workload, job->request, offset);
    }

    workload_drop_unused_requests(workload);
    free(own);
    priority_offsets_free(&offsets);
}

// A site that cannot be read without the scenario's changes gives no offsets.
static void take_offsets_of_site(struct replication *run, const struct doc *root,
                                 struct file_cache *files)
{
    struct scenario scenario;
    struct replication site = {0};
    struct error ignored;
    if (scenario_read(&scenario, root, files, &ignored) && scenario.cluster_config.slurm_config &&
        replication_draw(&site, &scenario, 0, 1, files, NULL, &ignored))
        take_offsets(run, &site.config);

    replication_free(&site);
    scenario_free(&scenario);
}

// Under preemption by `priority`, an offset would let one job evict another.
static bool takes_offsets(const struct policy *policy)
{
    bool preempts_by_priority =
        policy_preempts(policy) && policy->preemption.basis == PREEMPT_BY_PRIORITY;
    return query_has_priorities(policy) && !policy->slurm.is_basic && !preempts_by_priority;
}

static void add_offsets(struct replication *run, const struct scenario *scenario,
                        const struct doc_item *snapshot, struct file_cache *files)
{
    struct arena arena = {0};
    const struct doc *site = root_of_site(scenario->root, snapshot, &arena);
    if (!is_only_site(scenario->root, site, snapshot->key))
        take_offsets_of_site(run, site, files);
    else if (scenario->cluster_config.slurm_config)
        take_offsets(run, &run->config);
    arena_free(&arena);
}

static void forget_priority(void *context, struct queue_attrs *attrs, struct request_source *source)
{
    (void)context;
    (void)attrs;
    source->recorded_priority = 0;
}

void recorded_priorities_apply(struct replication *run, const struct scenario *scenario,
                               struct file_cache *files)
{
    const struct doc_item *snapshot = shorthand_find_snapshot(doc_get(scenario->root, "workload"));
    if (!snapshot)
        return;
    if (scenario->has_cluster && takes_offsets(&scenario->policy))
        add_offsets(run, scenario, snapshot, files);

    // They have done their work, and may be too large for a workload.csv.
    workload_edit_requests(&run->workload, (struct request_editor){.edit = forget_priority});
}
