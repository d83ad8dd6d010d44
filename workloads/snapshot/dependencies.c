// A dependency may name a job that has ended, or one that has started, and may use any of the job's
// ids. A job that the snapshot lacks is left in it: that counts as met, and the run warns of it.
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "workloads/sbatch/dependency.h"
#include "workloads/sbatch/slurm_syntax.h"
#include "workloads/snapshot/snapshot_job.h"

// The job, or all tasks of the array, that one id stands for.
struct named_jobs {
    const char *id; // as the workload will have it
    bool has_unended;
    bool has_waiting;
    bool has_failure;
    int64_t last_start;
};

struct job_index {
    struct intern ids;
    ARRAY(struct named_jobs) named; // numbered as `ids`
    int64_t moment;
};

enum outcome { OUTCOME_OPEN, OUTCOME_MET, OUTCOME_IMPOSSIBLE, OUTCOMES };

// One dependency, as far as it has been gone through.
struct settled {
    const char *joint;
    byte_array open_conditions;
    size_t counts[OUTCOMES];
};

static void index_job(struct job_index *index, const char *key, const char *id,
                      const struct snapshot_job *job)
{
    uint32_t number = intern_add_text(&index->ids, key);
    if (number == index->named.count)
        array_push(&index->named, (struct named_jobs){.id = id});

    struct named_jobs *named = &index->named.items[number];
    named->has_unended |= !snapshot_job_has_ended(job);
    named->has_waiting |= job->state == SNAPSHOT_WAITING;
    named->has_failure |= job->state == SNAPSHOT_FAILED;
    if (job->started != NEVER)
        named->last_start = max_i64(named->last_start, job->started);
}

// The last task of an array to start has the array's own id as its alias.
static void index_jobs(struct job_index *index, const struct snapshot *snapshot)
{
    for (size_t number = 0; number < snapshot->jobs.count; number++) {
        const struct snapshot_job *job = &snapshot->jobs.items[number];
        const char *id = job_spec_text(&job->spec, FIELD_ID);
        index_job(index, id, id, job);
        if (job->array_id)
            index_job(index, job->array_id, job->array_id, job);
        if (job->alias && (!job->array_id || strcmp(job->alias, job->array_id) != 0))
            index_job(index, job->alias, id, job);
    }
}

static enum outcome outcome_of_end(const char *type, const struct named_jobs *named)
{
    if (strcmp(type, "afterok") == 0 && named->has_failure)
        return OUTCOME_IMPOSSIBLE;
    if (named->has_unended)
        return OUTCOME_OPEN;
    if (strcmp(type, "afternotok") == 0 && !named->has_failure)
        return OUTCOME_IMPOSSIBLE;
    return OUTCOME_MET;
}

static void keep_open(struct settled *settled, const char *type, const char *id)
{
    if (settled->counts[OUTCOME_OPEN] > 0)
        bytes_put(&settled->open_conditions, settled->joint);
    settled->counts[OUTCOME_OPEN]++;

    bytes_put(&settled->open_conditions, type);
    if (id) {
        bytes_put(&settled->open_conditions, ":");
        bytes_put(&settled->open_conditions, id);
    }
}

// `id` may end with the minutes that are to pass after the start. A job that runs starts anew as
// the simulation does, so only the minutes that are left are kept.
static void settle_after_start(const struct job_index *index, struct settled *settled, char *id)
{
    int64_t minutes = 0;
    char *plus = strrchr(id, '+');
    if (plus && slurm_count(plus + 1, &minutes))
        *plus = '\0';

    uint32_t number = intern_find(&index->ids, id, strlen(id));
    const struct named_jobs *named = number == NO_INDEX ? NULL : &index->named.items[number];
    if (named && !named->has_waiting) {
        minutes -= max_i64(index->moment - named->last_start, 0) / MINUTE;
        if (minutes <= 0 || !named->has_unended) {
            settled->counts[OUTCOME_MET]++;
            return;
        }
    }

    const char *known_id = named ? named->id : id;
    if (minutes == 0 && !strchr(known_id, '+'))
        keep_open(settled, "after", known_id);
    else
        keep_open(settled, "after", phrase_of("%.70s+%lld", known_id, (long long)minutes).text);
}

static void settle_after_end(const struct job_index *index, struct settled *settled,
                             const char *type, const char *id)
{
    uint32_t number = intern_find(&index->ids, id, strlen(id));
    if (number == NO_INDEX) {
        keep_open(settled, type, id);
        return;
    }

    const struct named_jobs *named = &index->named.items[number];
    enum outcome outcome = outcome_of_end(type, named);
    if (outcome == OUTCOME_OPEN)
        keep_open(settled, type, named->id);
    else
        settled->counts[outcome]++;
}

// The dependency is in its normal form, and is cut up in place.
static void settle_conditions(const struct job_index *index, struct settled *settled, char *rest)
{
    while (rest) {
        char *ids = strsep(&rest, settled->joint);
        const char *type = strsep(&ids, ":");
        if (!ids)
            keep_open(settled, type, NULL);

        while (ids) {
            char *id = strsep(&ids, ":");
            if (strcmp(type, "after") == 0)
                settle_after_start(index, settled, id);
            else
                settle_after_end(index, settled, type, id);
        }
    }
}

static enum outcome outcome_of_all(const struct settled *settled)
{
    bool needs_all = strcmp(settled->joint, ",") == 0;
    enum outcome decisive = needs_all ? OUTCOME_IMPOSSIBLE : OUTCOME_MET;
    if (settled->counts[decisive] > 0)
        return decisive;
    if (settled->counts[OUTCOME_OPEN] > 0)
        return OUTCOME_OPEN;
    return needs_all ? OUTCOME_MET : OUTCOME_IMPOSSIBLE;
}

static bool settle_job(const struct job_index *index, struct job_spec *spec, struct arena *arena,
                       struct error *error)
{
    const char *text =
        dependency_normalise(spec->values[FIELD_AFTER].text, "afterany", arena, error);
    if (!text)
        return failed_in(error, spec->origin, "the job's dependency");

    struct settled settled = {.joint = strchr(text, '?') ? "?" : ","};
    settle_conditions(index, &settled, arena_text(arena, text));

    enum outcome outcome = outcome_of_all(&settled);
    job_spec_unset(spec, FIELD_AFTER);
    if (outcome == OUTCOME_OPEN)
        job_spec_set_text(spec, FIELD_AFTER, arena_text(arena, settled.open_conditions.items));
    if (outcome == OUTCOME_IMPOSSIBLE) {
        job_spec_set_number(spec, FIELD_HOLD, true);
        job_spec_set_text(spec, FIELD_RECORDED_REASON, NEVER_SATISFIED_REASON);
    }
    array_free(&settled.open_conditions);
    return true;
}

bool snapshot_settle_dependencies(struct snapshot *snapshot, int64_t moment, struct error *error)
{
    struct job_index index = {.moment = moment};
    index_jobs(&index, snapshot);

    bool ok = true;
    for (size_t number = 0; ok && number < snapshot->jobs.count; number++) {
        struct job_spec *spec = &snapshot->jobs.items[number].spec;
        if (job_spec_has(spec, FIELD_AFTER))
            ok = settle_job(&index, spec, &snapshot->arena, error);
    }
    intern_free(&index.ids);
    array_free(&index.named);
    return ok;
}
