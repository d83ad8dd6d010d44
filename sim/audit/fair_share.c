// A user's score is their current use plus its decaying mean, over their share, rounded to a whole
// number. The lowest score goes first, and of equal scores the earlier job.
//
// The scheduler sums the same use in other steps, so its rounding errors differ from those here.
// Each score is therefore kept as a range, and a job counts as first only if no range says
// otherwise.
#include "sim/audit/fair_share.h"

#include <float.h>
#include <math.h>

#include "base/util/memory.h"
#include "sim/audit/reference.h"

// Use and scores are counted in so many parts of the whole cluster.
#define CLUSTER_PARTS 1e10

// How far the scheduler's sum of a user's use may be from the auditor's.
#define ABSOLUTE_ERROR 1e-4
#define RELATIVE_ERROR 1e-11

struct audit_user {
    double share;
    double use;      // of the running jobs
    double mean_use; // as it was at `updated_at`
    int64_t updated_at;

    size_t waiting_count;
    uint32_t search_from; // one of the user's jobs; none of their earlier ones is waiting

    uint32_t first_job; // their earliest waiting job that is not held, or NO_INDEX
    bool first_job_is_known;
};

struct audit_fair_share {
    double cluster_cpus;
    double cluster_gpus; // all that can be booked, so a shared device counts several times

    struct audit_user *users;
    struct heap waiting_users;  // used as a set: the users who have a waiting job
    uint32_t *next_job_of_user; // by job: the same user's next one, or NO_INDEX
    bool *is_waiting;           // by job
    uint64_t event_count;
};

// A user's first job, with the range in which the scheduler's score for it must lie.
struct scored_job {
    uint32_t job;
    double min_score;
    double max_score;
};

static const struct scored_job NO_SCORED_JOB = {
    .job = NO_INDEX,
    .min_score = INFINITY,
    .max_score = INFINITY,
};

static void count_capacity(struct audit_fair_share *fair_share, const struct cluster *cluster)
{
    int64_t cpus = 0;
    int64_t gpus = 0;
    for (size_t node = 0; node < cluster->nodes.count; node++) {
        const struct pool *pool = cluster_pool_of(cluster, node);
        cpus += pool->cpus;
        gpus += pool_devices(pool) * reference_device_capacity(pool);
    }
    fair_share->cluster_cpus = (double)cpus;
    fair_share->cluster_gpus = (double)gpus;
}

struct audit_fair_share *audit_fair_share_create(const struct auditor *auditor)
{
    const struct intern *user_names = &auditor->config->workload->users;
    size_t job_count = auditor->schedule->submitted;

    struct audit_fair_share *fair_share = memory_zeroed(1, sizeof *fair_share);
    fair_share->users = memory_zeroed(intern_count(user_names), sizeof *fair_share->users);
    fair_share->next_job_of_user = memory_zeroed(job_count, sizeof *fair_share->next_job_of_user);
    fair_share->is_waiting = memory_zeroed(job_count, sizeof *fair_share->is_waiting);
    count_capacity(fair_share, auditor->config->cluster);

    for (uint32_t user = 0; user < intern_count(user_names); user++) {
        fair_share->users[user] = (struct audit_user){
            .share = reference_share(auditor->config->policy, intern_at(user_names, user)),
            .search_from = NO_INDEX,
        };
    }

    // Link each user's jobs, from the last back to the first.
    for (size_t left = job_count; left > 0; left--) {
        uint32_t job = (uint32_t)(left - 1);
        struct audit_user *user = &fair_share->users[auditor_job(auditor, job)->user];
        fair_share->next_job_of_user[job] = user->search_from;
        user->search_from = job;
    }
    return fair_share;
}

void audit_fair_share_destroy(struct audit_fair_share *fair_share)
{
    if (!fair_share)
        return;

    heap_free(&fair_share->waiting_users);
    free(fair_share->users);
    free(fair_share->next_job_of_user);
    free(fair_share->is_waiting);
    free(fair_share);
}

// The mean closes half of its distance to the current use in each half-life.
static double mean_use_at(const struct audit_replay *replay, const struct audit_user *user,
                          int64_t now)
{
    int64_t half_life = replay->auditor->config->policy->half_life;
    double half_lives = (double)(now - user->updated_at) / (double)half_life;
    double closed = -expm1(-M_LN2 * half_lives);
    return user->mean_use + (user->use - user->mean_use) * closed;
}

// A job's use is its part of the cluster's CPUs or of its GPUs, whichever is larger.
static double use_of(const struct audit_replay *replay, uint32_t job)
{
    struct request_totals total = reference_total(auditor_request(replay->auditor, job));
    double cpu_part = ratio(total.cpus, replay->fair_share->cluster_cpus);
    double gpu_part = ratio(total.gpus, replay->fair_share->cluster_gpus);
    double part = fmin(fmax(cpu_part, gpu_part), 1);
    return fmax(round(part * CLUSTER_PARTS), 1);
}

static void update_use(const struct audit_replay *replay, struct audit_user *user,
                       const struct replay_event *event)
{
    user->mean_use = mean_use_at(replay, user, event->time);
    user->updated_at = event->time;
    if (event->kind == REPLAY_START)
        user->use += use_of(replay, event->job);
    else
        user->use -= use_of(replay, event->job);
}

static void set_waiting(struct audit_fair_share *fair_share, uint32_t user_number, uint32_t job,
                        bool is_waiting)
{
    if (fair_share->is_waiting[job] == is_waiting)
        return;
    fair_share->is_waiting[job] = is_waiting;

    struct audit_user *user = &fair_share->users[user_number];
    if (is_waiting) {
        user->waiting_count++;
        if (job < user->search_from)
            user->search_from = job;
        heap_set(&fair_share->waiting_users, user_number, 0, user_number);
    } else {
        user->waiting_count--;
        if (user->waiting_count == 0)
            heap_remove(&fair_share->waiting_users, user_number);
    }
}

// `index` is below the count of `waiting_users`.
static struct audit_user *waiting_user(const struct audit_fair_share *fair_share, size_t index)
{
    uint32_t user = fair_share->waiting_users.entries.items[index].item;
    return &fair_share->users[user];
}

void audit_fair_share_apply(struct audit_replay *replay, const struct replay_event *event)
{
    struct audit_fair_share *fair_share = replay->fair_share;
    fair_share->event_count++;
    if (event->kind == REPLAY_START_GAP_OVER)
        return;

    // A node that goes down or comes back can change which jobs are held, for any user.
    if (event->kind == REPLAY_NODE_CHANGE) {
        for (size_t index = 0; index < fair_share->waiting_users.entries.count; index++)
            waiting_user(fair_share, index)->first_job_is_known = false;
        return;
    }

    uint32_t user_number = auditor_job(replay->auditor, event->job)->user;
    struct audit_user *user = &fair_share->users[user_number];
    user->first_job_is_known = false;
    if (event->kind == REPLAY_START || event->kind == REPLAY_END)
        update_use(replay, user, event);
    set_waiting(fair_share, user_number, event->job, event->kind == REPLAY_ENQUEUE);
}

// The user's earliest waiting job that is not held, or NO_INDEX. The user must have a waiting job.
static uint32_t find_first_job(const struct audit_replay *replay, struct audit_user *user)
{
    const struct audit_fair_share *fair_share = replay->fair_share;
    while (!fair_share->is_waiting[user->search_from])
        user->search_from = fair_share->next_job_of_user[user->search_from];

    size_t unseen = user->waiting_count;
    for (uint32_t job = user->search_from; unseen > 0; job = fair_share->next_job_of_user[job]) {
        if (!fair_share->is_waiting[job])
            continue;
        if (!audit_job_is_held(replay, job))
            return job;
        unseen--;
    }
    return NO_INDEX;
}

static struct scored_job score_first_job(const struct audit_replay *replay, struct audit_user *user,
                                         int64_t now)
{
    if (!user->first_job_is_known) {
        user->first_job = find_first_job(replay, user);
        user->first_job_is_known = true;
    }
    if (user->first_job == NO_INDEX)
        return NO_SCORED_JOB;

    // The scheduler's sum may drift a little further with every event.
    double use = mean_use_at(replay, user, now) + user->use;
    double drift = DBL_EPSILON * (double)replay->fair_share->event_count;
    double error = ABSOLUTE_ERROR + use * (RELATIVE_ERROR + drift);
    return (struct scored_job){
        .job = user->first_job,
        .min_score = round((use - error) / user->share),
        .max_score = round((use + error) / user->share),
    };
}

static bool ranks_before(double score, uint32_t job, double other_score, uint32_t other_job)
{
    if (score != other_score)
        return score < other_score;
    return job < other_job;
}

// Whether `a` comes before `b` with some scores within their ranges.
static bool may_precede(struct scored_job a, struct scored_job b)
{
    return ranks_before(a.min_score, a.job, b.max_score, b.job);
}

uint32_t audit_fair_share_first_job(const struct audit_replay *replay, int64_t now)
{
    const struct audit_fair_share *fair_share = replay->fair_share;
    struct scored_job best = NO_SCORED_JOB;
    bool is_certain = true;

    for (size_t index = 0; index < fair_share->waiting_users.entries.count; index++) {
        struct scored_job next = score_first_job(replay, waiting_user(fair_share, index), now);
        if (!may_precede(next, best))
            continue;
        is_certain = !may_precede(best, next);

        // If either may be first, keep the one that is harder to beat: a later job must beat both.
        if (ranks_before(next.min_score, next.job, best.min_score, best.job))
            best = next;
    }
    return is_certain ? best.job : NO_INDEX;
}
