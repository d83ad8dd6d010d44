#include "sim/audit/holds.h"

#include "workloads/model/job_ids.h"
#include "workloads/model/request_source.h"

static const struct audit_moment LONG_AGO = {.time = 0};
static const struct audit_moment NO_MOMENT = {.time = NEVER};

// What a dependency can name: a job, an array, or all earlier jobs of one user and name.
struct target {
    struct audit_moment started; // the last of them; one that never ran counts as it ends
    struct audit_moment ended;
    bool has_failure;
};

struct targets {
    const struct auditor *auditor;
    struct job_ids ids;
    struct arena texts;

    struct intern keys; // numbered as `list`
    ARRAY(struct target) list;
    struct intern names; // numbered as `first_streams`
    ARRAY(uint32_t) first_streams;
};

// What is known of one condition, or of several together.
struct verdict {
    struct audit_moment met;
    int64_t impossible_at;
};

static struct audit_moment later(struct audit_moment a, struct audit_moment b)
{
    if (a.time == b.time)
        a.is_late |= b.is_late;
    return a.time >= b.time ? a : b;
}

static struct audit_moment earlier(struct audit_moment a, struct audit_moment b)
{
    if (a.time == b.time)
        a.is_late |= b.is_late;
    return a.time <= b.time ? a : b;
}

// Only a job that has run for some time, and ends of itself, surely ends first in its instant.
static struct target target_of_job(const struct auditor *auditor, size_t job)
{
    if (job >= auditor->schedule->submitted)
        return (struct target){.started = NO_MOMENT, .ended = NO_MOMENT};

    struct outcome outcome = auditor->schedule->outcomes[job];
    enum job_state state = auditor->schedule->states[job];
    if (state == JOB_REJECTED)
        outcome.end = auditor->submit_served_at[job];

    bool ends_of_itself = state == JOB_TIMEOUT || auditor_did_all_work(auditor, job);
    return (struct target){
        .started = {.time = min_i64(outcome.start, outcome.end), .is_late = true},
        .ended = {.time = outcome.end, .is_late = !ends_of_itself || outcome.start == outcome.end},
        .has_failure = state != JOB_COMPLETED,
    };
}

// Returns NULL if no job has been added under this key. The result lasts until the next is added.
static const struct target *find(const struct targets *targets, const char *key)
{
    uint32_t number = intern_find(&targets->keys, key, strlen(key));
    return number == NO_INDEX ? NULL : &targets->list.items[number];
}

static void add_job(struct targets *targets, const char *key, size_t job)
{
    uint32_t number = intern_add_text(&targets->keys, key);
    if (number == targets->list.count)
        array_push(&targets->list, (struct target){0});

    struct target added = target_of_job(targets->auditor, job);
    struct target *target = &targets->list.items[number];
    target->started = later(target->started, added.started);
    target->ended = later(target->ended, added.ended);
    target->has_failure |= added.has_failure;
}

// `kind` is "job" or "array".
static const char *key_of(struct targets *targets, const char *kind, uint32_t stream,
                          const char *id)
{
    return arena_format(&targets->texts, "%s %u %s", kind, stream, id);
}

static const char *given_id(const struct targets *targets, size_t job)
{
    const struct job *input = auditor_job(targets->auditor, job);
    if (input->id_kind == ID_TEXT)
        return intern_at(&targets->auditor->config->workload->ids, input->id);
    return job_id(&targets->ids, job);
}

// The "_3" of an id such as 14_3; NULL if it is not that of a task of an array.
static const char *task_suffix(const char *id)
{
    const char *mark = strrchr(id, '_');
    if (!mark || mark[1] == '\0' || mark[1 + strspn(mark + 1, "0123456789")] != '\0')
        return NULL;
    return mark;
}

static void add_name(struct targets *targets, const char *kind, const char *id, size_t job)
{
    uint32_t stream = auditor_job(targets->auditor, job)->stream;
    if (intern_add_text(&targets->names, id) == targets->first_streams.count)
        array_push(&targets->first_streams, stream);
    add_job(targets, key_of(targets, kind, stream, id), job);
}

static void add_all_ids(struct targets *targets)
{
    for (size_t job = 0; job < targets->auditor->config->workload->jobs.count; job++) {
        const char *id = given_id(targets, job);
        add_name(targets, "job", id, job);

        const char *suffix = task_suffix(id);
        if (suffix)
            add_name(targets, "array", arena_copy(&targets->texts, id, (size_t)(suffix - id)), job);
    }
}

// `suffix` is that of the task which is wanted if the id names an array; or NULL.
static const struct target *find_in_stream(struct targets *targets, uint32_t stream, const char *id,
                                           const char *suffix)
{
    const struct target *target = find(targets, key_of(targets, "job", stream, id));
    if (!target && suffix) {
        const char *task = arena_format(&targets->texts, "%s%s", id, suffix);
        target = find(targets, key_of(targets, "job", stream, task));
    }
    if (!target)
        target = find(targets, key_of(targets, "array", stream, id));
    return target;
}

// An id is looked for in the job's own stream, and then in the first that has it.
static const struct target *resolve(struct targets *targets, size_t job, const char *id,
                                    const char *suffix)
{
    uint32_t name = intern_find(&targets->names, id, strlen(id));
    if (name == NO_INDEX)
        return NULL;

    const struct target *own =
        find_in_stream(targets, auditor_job(targets->auditor, job)->stream, id, suffix);
    return own ? own : find_in_stream(targets, targets->first_streams.items[name], id, suffix);
}

// Cuts "+MINUTES" off the end of an id, and returns that time.
static int64_t cut_delay(char *id)
{
    char *plus = strrchr(id, '+');
    char *end = NULL;
    int64_t minutes = plus ? strtoll(plus + 1, &end, 10) : 0;
    if (!plus || end == plus + 1 || *end != '\0')
        return 0;

    *plus = '\0';
    return min_i64(minutes, DURATION_MAX / MINUTE) * MINUTE;
}

static struct verdict judge_condition(struct targets *targets, size_t job, const char *kind,
                                      char *id)
{
    bool awaits_start = strcmp(kind, "after") == 0;
    int64_t delay = awaits_start ? cut_delay(id) : 0;
    const char *suffix =
        strcmp(kind, "aftercorr") == 0 ? task_suffix(given_id(targets, job)) : NULL;

    const struct target *target = resolve(targets, job, id, suffix);
    struct verdict verdict = {.met = LONG_AGO, .impossible_at = NEVER};
    if (!target)
        return verdict;

    if (awaits_start) {
        verdict.met = target->started;
        if (delay > 0 && verdict.met.time != NEVER)
            verdict.met = (struct audit_moment){.time = verdict.met.time + delay};
        return verdict;
    }

    bool wants_failure = strcmp(kind, "afternotok") == 0;
    if (strcmp(kind, "afterany") != 0 && target->has_failure != wants_failure)
        return (struct verdict){.met = NO_MOMENT, .impossible_at = target->ended.time};
    verdict.met = target->ended;
    return verdict;
}

static void combine(struct verdict *all, struct verdict one, bool needs_all)
{
    if (needs_all) {
        all->met = later(all->met, one.met);
        all->impossible_at = min_i64(all->impossible_at, one.impossible_at);
    } else {
        all->met = earlier(all->met, one.met);
        all->impossible_at = max_i64(all->impossible_at, one.impossible_at);
    }
}

static const char *namesake_key(struct targets *targets, size_t job)
{
    const char *name = request_source(auditor_request(targets->auditor, job))->job_name;
    return key_of(targets, "name", auditor_job(targets->auditor, job)->user, name ? name : "");
}

static struct verdict judge_dependency(struct targets *targets, size_t job, const char *text)
{
    bool needs_all = !strchr(text, '?');
    struct verdict all = {.met = LONG_AGO, .impossible_at = NEVER};
    if (!needs_all)
        all = (struct verdict){.met = NO_MOMENT};

    char *terms = arena_text(&targets->texts, text);
    while (terms) {
        char *ids = strsep(&terms, ",?");
        const char *kind = strsep(&ids, ":");
        if (strcmp(kind, "singleton") == 0) {
            const struct target *namesakes = find(targets, namesake_key(targets, job));
            struct audit_moment turn = namesakes ? namesakes->ended : LONG_AGO;
            combine(&all, (struct verdict){.met = turn, .impossible_at = NEVER}, needs_all);
        }
        while (ids)
            combine(&all, judge_condition(targets, job, kind, strsep(&ids, ":")), needs_all);
    }
    return all;
}

static struct audit_release find_release(struct targets *targets, size_t job)
{
    const struct auditor *auditor = targets->auditor;
    const struct job *input = auditor_job(auditor, job);
    const struct request_source *source = request_source(auditor_request(auditor, job));
    struct audit_moment served = {.time = auditor->submit_served_at[job]};
    struct audit_release release = {.moment = served, .cancel = NEVER};
    if (input->already_running)
        return release;

    struct audit_moment begin = {.time = input->submit + source->begin_after};
    release.moment = later(served, source->is_held ? NO_MOMENT : begin);
    if (!source->after)
        return release;

    struct verdict verdict = judge_dependency(targets, job, source->after);
    release.moment = later(release.moment, verdict.met);

    bool cancels = auditor->config->policy->slurm.cancels_unsatisfiable;
    if (source->kill_on_invalid_dependency != CHOICE_UNSET)
        cancels = source->kill_on_invalid_dependency == CHOICE_YES;
    if (cancels)
        release.cancel = max_i64(verdict.impossible_at, served.time);
    return release;
}

static bool holds_some_job(const struct workload *workload)
{
    for (size_t index = 0; index < intern_count(&workload->requests); index++) {
        const struct request_source *source = request_source(workload_request(workload, index));
        if (source->after || source->is_held || source->begin_after > 0)
            return true;
    }
    return false;
}

const struct audit_release *audit_find_releases(struct auditor *auditor)
{
    if (!holds_some_job(auditor->config->workload))
        return NULL;

    struct targets targets = {.auditor = auditor};
    job_ids_init(&targets.ids, auditor->config->workload, NULL);
    add_all_ids(&targets);

    size_t job_count = auditor->schedule->submitted;
    struct audit_release *releases = arena_zeroed(&auditor->arena, job_count, sizeof *releases);
    size_t namesake_count = 0;
    for (size_t job = 0; job < job_count; job++) {
        // The tasks of one array do not wait for one another.
        for (; !auditor_job(auditor, job)->continues_array && namesake_count < job;
             namesake_count++)
            add_job(&targets, namesake_key(&targets, namesake_count), namesake_count);
        releases[job] = find_release(&targets, job);
    }

    job_ids_free(&targets.ids);
    arena_free(&targets.texts);
    intern_free(&targets.keys);
    array_free(&targets.list);
    intern_free(&targets.names);
    array_free(&targets.first_streams);
    return releases;
}

struct audit_release audit_release_of(const struct auditor *auditor, size_t job)
{
    if (auditor->releases)
        return auditor->releases[job];
    return (struct audit_release){.moment.time = auditor->submit_served_at[job], .cancel = NEVER};
}
