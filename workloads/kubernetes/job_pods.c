// Brings Jobs and pods together. Where a dump has a Job's pods, those stand for it, and the Job
// adds only what they do not show. Any other Job is replaced by the pods that it made or would
// make.
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "base/util/numbers.h"
#include "workloads/kubernetes/dump.h"

// A controller makes the pods that are to work together within so long of one another.
#define MAX_CREATION_SPREAD (5 * MINUTE)

// The pods of one controller.
struct owned_pods {
    const struct kube_job *job; // the controller, if it is a Job of the dump; else NULL
    ARRAY(uint32_t) pods;       // places in the dump's list
};

struct owners {
    struct kube_dump *dump;
    struct intern names;            // of pointers to the dump's texts
    ARRAY(struct owned_pods) owned; // by owner
};

static struct owned_pods *owned_by(struct owners *owners, const char *owner)
{
    uint32_t number = intern_add(&owners->names, (const void *)&owner, sizeof owner);
    if (number == owners->owned.count)
        array_push(&owners->owned, (struct owned_pods){0});
    return &owners->owned.items[number];
}

static struct kube_pod *pod_at(const struct kube_dump *dump, const struct owned_pods *owned,
                               size_t index)
{
    return &dump->pods.items[owned->pods.items[index]];
}

// A text such as default/Job/train%4, as the job fields `throttle` and `peers` take it.
static const char *name_with_count(struct kube_dump *dump, const char *owner, int64_t count)
{
    byte_array text = {0};
    bytes_put(&text, owner);
    bytes_put(&text, phrase_of("%%%lld", (long long)count).text);
    const char *kept = intern_text(&dump->texts, text.items);
    array_free(&text);
    return kept;
}

// How many times its pods must run side by side to reach its completions.
static int64_t rounds_of(const struct kube_job *job)
{
    return (job->completions + job->parallelism - 1) / job->parallelism;
}

static int64_t times_rounds(int64_t duration, int64_t rounds)
{
    if (duration == NEVER)
        return NEVER;
    if (duration > DURATION_MAX / rounds)
        return DURATION_MAX;
    return duration * rounds;
}

// The Job takes the nodes and the start of its pods, if it has them all.
static void take_over_pods(struct kube_dump *dump, const struct owned_pods *owned,
                           struct kube_pod *whole)
{
    byte_array nodes = {0};
    int32_t placed = 0;
    for (size_t index = 0; index < owned->pods.count; index++) {
        struct kube_pod *pod = pod_at(dump, owned, index);
        pod->is_dropped = true;
        if (!pod->nodes || pod->state != whole->state)
            continue;

        bytes_put(&nodes, placed > 0 ? "," : "");
        bytes_put(&nodes, pod->nodes);
        placed++;
    }

    if (placed > 0 && placed == whole->tasks)
        whole->nodes = intern_text(&dump->texts, nodes.items);
    array_free(&nodes);
}

static bool has_running_pod(const struct kube_dump *dump, const struct owned_pods *owned)
{
    for (size_t index = 0; index < owned->pods.count; index++)
        if (pod_at(dump, owned, index)->state == KUBE_RUNNING)
            return true;
    return false;
}

// Kueue admits a Job whole, and it keeps its quota until its last pod is done.
static void add_whole_job(struct kube_dump *dump, const struct owned_pods *owned)
{
    const struct kube_job *job = owned->job;
    struct kube_pod whole = job->pod;
    whole.tasks = (int32_t)job->parallelism;
    whole.has_rank = false;
    whole.sleep = times_rounds(whole.sleep, rounds_of(job));
    whole.limit = min_i64(times_rounds(whole.limit, rounds_of(job)), job->deadline);
    if (whole.state == KUBE_WAITING && has_running_pod(dump, owned))
        whole.state = KUBE_RUNNING;

    take_over_pods(dump, owned, &whole);
    array_push(&dump->pods, whole);
}

static bool add_pod(struct kube_dump *dump, struct owned_pods *owned, struct kube_pod pod,
                    int64_t number, struct error *error)
{
    const struct kube_job *job = owned->job;
    if (dump->pods.count + (size_t)(job->completions - number) > KUBE_MAX_PODS) {
        struct origin origin = {.source = dump->path,
                                .line = dump->fields.rows.items[job->pod.fields.row].line};
        return fail_at(error, origin, "with this Job there are more than %s; lower `completions`",
                       human_count(KUBE_MAX_PODS, "pod").text);
    }

    pod.name = job->pod.name;
    if (job->completions > 1) {
        byte_array name = {0};
        bytes_put(&name, job->pod.name);
        bytes_put(&name, phrase_of("_%lld", (long long)number).text);
        pod.name = intern_text(&dump->texts, name.items);
        array_free(&name);
    }

    array_push(&owned->pods, (uint32_t)dump->pods.count);
    array_push(&dump->pods, pod);
    return true;
}

// A Job's status has no times of single pods. So those of a finished one share its time evenly,
// unless it succeeded and its command tells how long they ran.
static bool add_pods_of_ended_job(struct kube_dump *dump, struct owned_pods *owned,
                                  struct error *error)
{
    const struct kube_job *job = owned->job;
    struct kube_pod pod = job->pod;
    bool has_failed = pod.state == KUBE_FAILED;
    int64_t count = has_failed ? job->parallelism : job->completions;
    if (pod.bound == NEVER || pod.ended == NEVER) {
        pod.ended = NEVER;
    } else if (!has_failed && pod.sleep != NEVER) {
        pod.ended = pod.bound + pod.sleep;
    } else {
        int64_t rounds = has_failed ? 1 : rounds_of(job);
        pod.ended = pod.bound + max_i64(pod.ended - pod.bound, 0) / rounds;
        pod.includes_waits = true;
    }

    for (int64_t number = 0; number < count; number++)
        if (!add_pod(dump, owned, pod, number, error))
            return false;
    return true;
}

static bool add_pods_of_open_job(struct kube_dump *dump, struct owned_pods *owned,
                                 struct error *error)
{
    const struct kube_job *job = owned->job;
    for (int64_t number = 0; number < job->completions; number++) {
        struct kube_pod pod = job->pod;
        if (number < job->succeeded) {
            pod.state = KUBE_SUCCEEDED;
        } else if (number >= job->succeeded + job->running) {
            pod.state = KUBE_WAITING;
            pod.bound = NEVER;
        }
        if (!add_pod(dump, owned, pod, number, error))
            return false;
    }
    return true;
}

// A throttle counts the jobs of one request, so these take that of a pod which the Job has made.
static bool add_pods_to_come(struct kube_dump *dump, struct owned_pods *owned, struct error *error)
{
    const struct kube_job *job = owned->job;
    struct kube_pod pod = job->pod;
    pod.state = KUBE_WAITING;
    pod.bound = NEVER;

    int64_t succeeded = 0;
    int64_t active = 0;
    for (size_t index = 0; index < owned->pods.count; index++) {
        const struct kube_pod *made = pod_at(dump, owned, index);
        succeeded += made->state == KUBE_SUCCEEDED && !made->was_deleted;
        active += !kube_pod_has_ended(made);
        pod.fields = made->fields;
    }

    int64_t first = max_i64(succeeded, job->succeeded) + active;
    for (int64_t number = first; number < job->completions; number++)
        if (!add_pod(dump, owned, pod, number, error))
            return false;
    return true;
}

static bool apply_job(struct kube_dump *dump, struct owned_pods *owned, struct error *error)
{
    const struct kube_job *job = owned->job;
    bool has_ended = kube_pod_has_ended(&job->pod);
    bool ok = true;
    if (owned->pods.count == 0 && has_ended)
        ok = add_pods_of_ended_job(dump, owned, error);
    else if (owned->pods.count == 0)
        ok = add_pods_of_open_job(dump, owned, error);
    else if (!has_ended)
        ok = add_pods_to_come(dump, owned, error);

    const char *throttle = NULL;
    if (job->completions > job->parallelism)
        throttle = name_with_count(dump, job->pod.owner, job->parallelism);
    for (size_t index = 0; index < owned->pods.count; index++) {
        struct kube_pod *pod = pod_at(dump, owned, index);
        pod->throttle = throttle;
        pod->never_retries = job->pod.never_retries;
        pod->limit = min_i64(pod->limit, job->deadline);
    }
    return ok;
}

// What those of an owner's pods that have not failed show together.
struct ranks {
    int64_t count;
    int64_t first_created;
    int64_t last_created;
    int64_t last_bound; // NEVER while one waits
    int64_t first_ended;
    bool is_all_ranked;
};

static struct ranks ranks_of(const struct kube_dump *dump, const struct owned_pods *owned)
{
    struct ranks ranks = {.first_created = NEVER, .first_ended = NEVER, .is_all_ranked = true};
    for (size_t index = 0; index < owned->pods.count; index++) {
        const struct kube_pod *pod = pod_at(dump, owned, index);
        if (pod->state == KUBE_FAILED)
            continue;

        ranks.count++;
        ranks.first_created = min_i64(ranks.first_created, pod->created);
        ranks.last_created = max_i64(ranks.last_created, pod->created);
        ranks.last_bound = max_i64(ranks.last_bound, pod->bound);
        if (pod->state == KUBE_SUCCEEDED)
            ranks.first_ended = min_i64(ranks.first_ended, pod->ended == NEVER ? 0 : pod->ended);
        if (!pod->has_rank)
            ranks.is_all_ranked = false;
    }
    return ranks;
}

// Pods with ranks that are all to run at once are taken to work together, unless one was done
// before another had started.
static bool work_together(const struct owned_pods *owned, const struct ranks *ranks)
{
    if (ranks->count < 2 || !ranks->is_all_ranked || ranks->first_ended < ranks->last_bound)
        return false;
    if (owned->job)
        return ranks->count == owned->job->parallelism && rounds_of(owned->job) == 1;
    return ranks->last_created - ranks->first_created <= MAX_CREATION_SPREAD;
}

static void mark_peers(struct kube_dump *dump, const struct owned_pods *owned)
{
    struct ranks ranks = ranks_of(dump, owned);
    if (!work_together(owned, &ranks))
        return;

    const char *peers = name_with_count(dump, pod_at(dump, owned, 0)->owner, ranks.count);
    for (size_t index = 0; index < owned->pods.count; index++) {
        struct kube_pod *pod = pod_at(dump, owned, index);
        if (pod->state == KUBE_FAILED)
            continue;
        pod->peers = peers;
        pod->work_began = ranks.last_bound;
    }
}

static bool ask_alike(const struct kube_dump *dump, const struct kube_pod *first,
                      const struct kube_pod *second)
{
    static const enum field AMOUNTS[] = {FIELD_CPUS, FIELD_MEMORY, FIELD_GPUS};
    struct job_spec a;
    struct job_spec b;
    kube_dump_spec(dump, first, &a);
    kube_dump_spec(dump, second, &b);
    for (size_t index = 0; index < LENGTH(AMOUNTS); index++)
        if (job_spec_number(&a, AMOUNTS[index], 0) != job_spec_number(&b, AMOUNTS[index], 0))
            return false;
    return true;
}

static bool can_be_one_job(const struct kube_dump *dump, const struct owned_pods *owned,
                           const struct ranks *ranks)
{
    const struct kube_pod *first = pod_at(dump, owned, 0);
    for (size_t index = 1; index < owned->pods.count; index++) {
        const struct kube_pod *pod = pod_at(dump, owned, index);
        if (pod->state != first->state || !ask_alike(dump, first, pod))
            return false;
    }
    return work_together(owned, ranks);
}

// For the pods of a PyTorchJob or the like, or of a Job that the files lack. Kueue admitted them
// together, so they cannot deadlock over quota, as peers would.
static void join_admitted_pods(struct kube_dump *dump, const struct owned_pods *owned)
{
    struct ranks ranks = ranks_of(dump, owned);
    if (!can_be_one_job(dump, owned, &ranks)) {
        unmodelled_count(&dump->unmodelled, "pod", owned->pods.count,
                         "pods that Kueue admitted together are admitted one by one, unless they "
                         "are equal ranks or their Job is in the files");
        return;
    }

    struct kube_pod whole = *pod_at(dump, owned, 0);
    whole.name = intern_text(&dump->texts, basename(whole.owner));
    whole.tasks = (int32_t)ranks.count;
    whole.nodes = NULL;
    whole.created = ranks.first_created;
    whole.bound = ranks.last_bound;
    for (size_t index = 1; index < owned->pods.count; index++)
        whole.ended = max_i64(whole.ended, pod_at(dump, owned, index)->ended);

    take_over_pods(dump, owned, &whole);
    array_push(&dump->pods, whole);
}

// Of two Jobs that had one name at different times, the first is taken to own the pods.
static void group_by_owner(struct owners *owners)
{
    struct kube_dump *dump = owners->dump;
    for (size_t index = 0; index < dump->pods.count; index++) {
        const struct kube_pod *pod = &dump->pods.items[index];
        if (pod->owner && !pod->is_service && !pod->is_dropped) {
            struct owned_pods *owned = owned_by(owners, pod->owner);
            array_push(&owned->pods, (uint32_t)index);
        }
    }

    for (size_t index = 0; index < dump->jobs.count; index++) {
        struct kube_job *job = &dump->jobs.items[index];
        if (owned_by(owners, job->pod.owner)->job)
            job->pod.owner = name_with_count(dump, job->pod.owner, (int64_t)index);
        owned_by(owners, job->pod.owner)->job = job;
    }
}

static bool add_work_of_owner(struct kube_dump *dump, struct owned_pods *owned, struct error *error)
{
    const struct kube_job *job = owned->job;
    if (job && job->completions == 0)
        return true;
    if (job && job->pod.is_under_kueue) {
        add_whole_job(dump, owned);
        return true;
    }

    if (!job && owned->pods.count > 1 && pod_at(dump, owned, 0)->is_under_kueue) {
        join_admitted_pods(dump, owned);
        return true;
    }

    if (job && !apply_job(dump, owned, error))
        return false;
    mark_peers(dump, owned);
    return true;
}

bool kube_dump_apply_jobs(struct kube_dump *dump, struct error *error)
{
    struct owners owners = {.dump = dump};
    group_by_owner(&owners);

    bool ok = true;
    for (size_t index = 0; index < owners.owned.count; index++) {
        ok = ok && add_work_of_owner(dump, &owners.owned.items[index], error);
        array_free(&owners.owned.items[index].pods);
    }

    array_free(&owners.owned);
    intern_free(&owners.names);
    return ok;
}
