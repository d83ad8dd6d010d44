// Brings Jobs and pods together. Where a dump has a Job's pods, those stand for it, and the Job
// adds only what they do not show. Any other Job is replaced by the pods that it made or would
// make.
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "base/util/numbers.h"
#include "workloads/kubernetes/dump.h"

// A controller makes the pods that are to work together within so long of one another.
#define MAX_CREATION_SPREAD (5 * MINUTE)

// The pods of one owner, as places in the dump's list.
typedef ARRAY(uint32_t) pod_list;

struct family {
    const struct kube_job *job; // or NULL
    pod_list pods;
};

struct joiner {
    struct kube_dump *dump;
    struct intern owners;          // of pointers to the dump's texts
    ARRAY(struct family) families; // by owner
};

static struct family *family_of(struct joiner *joiner, const char *owner)
{
    uint32_t number = intern_add(&joiner->owners, (const void *)&owner, sizeof owner);
    if (number == joiner->families.count)
        array_push(&joiner->families, (struct family){0});
    return &joiner->families.items[number];
}

static struct kube_pod *member(const struct kube_dump *dump, const struct family *family,
                               size_t index)
{
    return &dump->pods.items[family->pods.items[index]];
}

// A text such as default/Job/train%4, as the job fields `throttle` and `peers` take it.
static const char *counted_name(struct kube_dump *dump, const char *owner, int64_t count)
{
    byte_array text = {0};
    bytes_put(&text, owner);
    bytes_put(&text, phrase_of("%%%lld", (long long)count).text);
    const char *kept = intern_text(&dump->texts, text.items);
    array_free(&text);
    return kept;
}

// How many times over the Job fills its parallelism.
static int64_t rounds_of(const struct kube_job *job)
{
    return (job->completions + job->parallelism - 1) / job->parallelism;
}

static int64_t times_rounds(int64_t duration, int64_t rounds)
{
    if (duration == NEVER)
        return NEVER;
    return duration > DURATION_MAX / rounds ? DURATION_MAX : duration * rounds;
}

// The Job takes the nodes and the start of its pods, if it has them all.
static void take_over_pods(struct kube_dump *dump, const struct family *family,
                           struct kube_pod *whole)
{
    byte_array nodes = {0};
    int32_t placed = 0;
    for (size_t index = 0; index < family->pods.count; index++) {
        struct kube_pod *pod = member(dump, family, index);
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

static bool has_running_pod(const struct kube_dump *dump, const struct family *family)
{
    for (size_t index = 0; index < family->pods.count; index++)
        if (member(dump, family, index)->state == KUBE_RUNNING)
            return true;
    return false;
}

// Kueue admits a Job whole, and it keeps its quota until its last pod is done.
static void add_whole_job(struct kube_dump *dump, const struct family *family)
{
    const struct kube_job *job = family->job;
    struct kube_pod whole = job->pod;
    whole.tasks = (int32_t)job->parallelism;
    whole.has_rank = false;
    whole.sleep = times_rounds(whole.sleep, rounds_of(job));
    whole.limit = min_i64(times_rounds(whole.limit, rounds_of(job)), job->deadline);
    if (whole.state == KUBE_WAITING && has_running_pod(dump, family))
        whole.state = KUBE_RUNNING;

    take_over_pods(dump, family, &whole);
    array_push(&dump->pods, whole);
}

static bool add_pod(struct kube_dump *dump, struct family *family, struct kube_pod pod,
                    int64_t number, struct error *error)
{
    const struct kube_job *job = family->job;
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

    array_push(&family->pods, (uint32_t)dump->pods.count);
    array_push(&dump->pods, pod);
    return true;
}

// A Job's status has no times of single pods. So those of a finished one share its time evenly,
// unless it succeeded and its command tells how long they ran.
static bool add_pods_of_ended_job(struct kube_dump *dump, struct family *family,
                                  struct error *error)
{
    const struct kube_job *job = family->job;
    struct kube_pod pod = job->pod;
    bool has_failed = pod.state == KUBE_FAILED;
    int64_t count = has_failed ? job->parallelism : job->completions;
    if (pod.bound == NEVER || pod.ended == NEVER) {
        pod.ended = NEVER;
    } else if (!has_failed && pod.sleep != NEVER) {
        pod.ended = pod.bound + pod.sleep;
    } else {
        pod.ended =
            pod.bound + max_i64(pod.ended - pod.bound, 0) / (has_failed ? 1 : rounds_of(job));
        pod.includes_waits = true;
    }

    for (int64_t number = 0; number < count; number++)
        if (!add_pod(dump, family, pod, number, error))
            return false;
    return true;
}

static bool add_pods_of_open_job(struct kube_dump *dump, struct family *family, struct error *error)
{
    const struct kube_job *job = family->job;
    for (int64_t number = 0; number < job->completions; number++) {
        struct kube_pod pod = job->pod;
        if (number < job->succeeded) {
            pod.state = KUBE_SUCCEEDED;
        } else if (number >= job->succeeded + job->running) {
            pod.state = KUBE_WAITING;
            pod.bound = NEVER;
        }
        if (!add_pod(dump, family, pod, number, error))
            return false;
    }
    return true;
}

// A throttle counts the jobs of one request, so these take that of a pod which the Job has made.
static bool add_pods_to_come(struct kube_dump *dump, struct family *family, struct error *error)
{
    const struct kube_job *job = family->job;
    struct kube_pod pod = job->pod;
    pod.state = KUBE_WAITING;
    pod.bound = NEVER;

    int64_t succeeded = 0;
    int64_t active = 0;
    for (size_t index = 0; index < family->pods.count; index++) {
        const struct kube_pod *made = member(dump, family, index);
        succeeded += made->state == KUBE_SUCCEEDED && !made->was_deleted;
        active += !kube_pod_has_ended(made);
        pod.fields = made->fields;
    }

    int64_t first = max_i64(succeeded, job->succeeded) + active;
    for (int64_t number = first; number < job->completions; number++)
        if (!add_pod(dump, family, pod, number, error))
            return false;
    return true;
}

static bool apply_job(struct kube_dump *dump, struct family *family, struct error *error)
{
    const struct kube_job *job = family->job;
    bool has_ended = kube_pod_has_ended(&job->pod);
    bool ok = true;
    if (family->pods.count == 0 && has_ended)
        ok = add_pods_of_ended_job(dump, family, error);
    else if (family->pods.count == 0)
        ok = add_pods_of_open_job(dump, family, error);
    else if (!has_ended)
        ok = add_pods_to_come(dump, family, error);

    const char *throttle = NULL;
    if (job->completions > job->parallelism)
        throttle = counted_name(dump, job->pod.owner, job->parallelism);
    for (size_t index = 0; index < family->pods.count; index++) {
        struct kube_pod *pod = member(dump, family, index);
        pod->throttle = throttle;
        pod->never_retries = job->pod.never_retries;
        pod->limit = min_i64(pod->limit, job->deadline);
    }
    return ok;
}

// What the pods of a family that have not failed show together.
struct ranks {
    int64_t count;
    int64_t first_created;
    int64_t last_created;
    int64_t last_bound; // NEVER while one waits
    int64_t first_ended;
    bool is_all_ranked;
};

static struct ranks ranks_of(const struct kube_dump *dump, const struct family *family)
{
    struct ranks ranks = {.first_created = NEVER, .first_ended = NEVER, .is_all_ranked = true};
    for (size_t index = 0; index < family->pods.count; index++) {
        const struct kube_pod *pod = member(dump, family, index);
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
static bool work_together(const struct family *family, const struct ranks *ranks)
{
    if (ranks->count < 2 || !ranks->is_all_ranked || ranks->first_ended < ranks->last_bound)
        return false;
    if (family->job)
        return ranks->count == family->job->parallelism && rounds_of(family->job) == 1;
    return ranks->last_created - ranks->first_created <= MAX_CREATION_SPREAD;
}

static void mark_peers(struct kube_dump *dump, const struct family *family)
{
    struct ranks ranks = ranks_of(dump, family);
    if (!work_together(family, &ranks))
        return;

    const char *peers = counted_name(dump, member(dump, family, 0)->owner, ranks.count);
    for (size_t index = 0; index < family->pods.count; index++) {
        struct kube_pod *pod = member(dump, family, index);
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

static bool can_be_one_job(const struct kube_dump *dump, const struct family *family,
                           const struct ranks *ranks)
{
    const struct kube_pod *first = member(dump, family, 0);
    for (size_t index = 1; index < family->pods.count; index++) {
        const struct kube_pod *pod = member(dump, family, index);
        if (pod->state != first->state || !ask_alike(dump, first, pod))
            return false;
    }
    return work_together(family, ranks);
}

// For the pods of a PyTorchJob or the like, or of a Job that the files lack. Kueue admitted them
// together, so they cannot deadlock over quota, as peers would.
static void join_admitted_pods(struct kube_dump *dump, const struct family *family)
{
    struct ranks ranks = ranks_of(dump, family);
    if (!can_be_one_job(dump, family, &ranks)) {
        unmodelled_count(&dump->unmodelled, "pod", family->pods.count,
                         "pods that Kueue admitted together are admitted one by one, unless they "
                         "are equal ranks or their Job is in the files");
        return;
    }

    struct kube_pod whole = *member(dump, family, 0);
    whole.name = intern_text(&dump->texts, basename(whole.owner));
    whole.tasks = (int32_t)ranks.count;
    whole.nodes = NULL;
    whole.created = ranks.first_created;
    whole.bound = ranks.last_bound;
    for (size_t index = 1; index < family->pods.count; index++)
        whole.ended = max_i64(whole.ended, member(dump, family, index)->ended);

    take_over_pods(dump, family, &whole);
    array_push(&dump->pods, whole);
}

// Of two Jobs that had one name at different times, the first is taken to own the pods.
static void gather_families(struct joiner *joiner)
{
    struct kube_dump *dump = joiner->dump;
    for (size_t index = 0; index < dump->pods.count; index++) {
        const struct kube_pod *pod = &dump->pods.items[index];
        if (pod->owner && !pod->is_service && !pod->is_dropped) {
            struct family *family = family_of(joiner, pod->owner);
            array_push(&family->pods, (uint32_t)index);
        }
    }

    for (size_t index = 0; index < dump->jobs.count; index++) {
        struct kube_job *job = &dump->jobs.items[index];
        if (family_of(joiner, job->pod.owner)->job)
            job->pod.owner = counted_name(dump, job->pod.owner, (int64_t)index);
        family_of(joiner, job->pod.owner)->job = job;
    }
}

static bool join_family(struct kube_dump *dump, struct family *family, struct error *error)
{
    const struct kube_job *job = family->job;
    if (job && job->completions == 0)
        return true;
    if (job && job->pod.is_under_kueue) {
        add_whole_job(dump, family);
        return true;
    }

    if (!job && family->pods.count > 1 && member(dump, family, 0)->is_under_kueue) {
        join_admitted_pods(dump, family);
        return true;
    }

    if (job && !apply_job(dump, family, error))
        return false;
    mark_peers(dump, family);
    return true;
}

bool kube_dump_apply_jobs(struct kube_dump *dump, struct error *error)
{
    struct joiner joiner = {.dump = dump};
    gather_families(&joiner);

    bool ok = true;
    for (size_t index = 0; index < joiner.families.count; index++) {
        ok = ok && join_family(dump, &joiner.families.items[index], error);
        array_free(&joiner.families.items[index].pods);
    }

    array_free(&joiner.families);
    intern_free(&joiner.owners);
    return ok;
}
