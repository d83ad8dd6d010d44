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
};

struct audit_fair_share {
    double cluster_cpus;
    double cluster_gpus; // all that can be booked, so a shared device counts several times

    struct audit_user *users;
    uint64_t event_count;
};

// A user's first job, with the range in which the scheduler's score for it must lie.
struct scored_job {
    struct audit_turn turn;
    double min_score;
    double max_score;
};

static const struct scored_job NO_SCORED_JOB = {
    .turn = {.job = NO_INDEX},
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

    struct audit_fair_share *fair_share = memory_zeroed(1, sizeof *fair_share);
    fair_share->users = memory_zeroed(intern_count(user_names), sizeof *fair_share->users);
    count_capacity(fair_share, auditor->config->cluster);

    for (uint32_t user = 0; user < intern_count(user_names); user++) {
        fair_share->users[user] = (struct audit_user){
            .share = reference_share(auditor->config->policy, intern_at(user_names, user)),
        };
    }
    return fair_share;
}

void audit_fair_share_destroy(struct audit_fair_share *fair_share)
{
    if (!fair_share)
        return;

    free(fair_share->users);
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

void audit_fair_share_apply(struct audit_replay *replay, const struct replay_event *event)
{
    struct audit_fair_share *fair_share = replay->fair_share;
    fair_share->event_count++;
    if (event->kind == REPLAY_START || event->kind == REPLAY_END)
        update_use(replay, &fair_share->users[auditor_job(replay->auditor, event->job)->user],
                   event);
}

// Each user's jobs are in the subqueue of that user's number.
static struct scored_job score_first_job(const struct audit_replay *replay, uint32_t subqueue,
                                         int64_t now)
{
    const struct audit_user *user = &replay->fair_share->users[subqueue];
    struct audit_turn turn = audit_queue_first(replay->queue, subqueue, now);
    if (turn.job == NO_INDEX)
        return NO_SCORED_JOB;

    // The scheduler's sum may drift a little further with every event.
    double use = mean_use_at(replay, user, now) + user->use;
    double drift = DBL_EPSILON * (double)replay->fair_share->event_count;
    double error = ABSOLUTE_ERROR + use * (RELATIVE_ERROR + drift);
    return (struct scored_job){
        .turn = turn,
        .min_score = round((use - error) / user->share),
        .max_score = round((use + error) / user->share),
    };
}

// Whether `a` comes before `b`, if `b` has this score and `a` its lowest.
static bool may_precede(const struct audit_replay *replay, struct scored_job a, struct scored_job b,
                        double score_of_b)
{
    if (a.min_score != score_of_b)
        return a.min_score < score_of_b;
    if (a.turn.job == NO_INDEX)
        return false;
    return b.turn.job == NO_INDEX || audit_queue_precedes(replay->queue, a.turn.job, b.turn.job);
}

struct audit_turn audit_fair_share_first(const struct audit_replay *replay, int64_t now)
{
    struct scored_job best = NO_SCORED_JOB;
    bool is_certain = true;

    for (size_t index = 0; index < audit_queue_subqueue_count(replay->queue); index++) {
        uint32_t subqueue = audit_queue_subqueue_at(replay->queue, index);
        struct scored_job next = score_first_job(replay, subqueue, now);
        if (!may_precede(replay, next, best, best.max_score))
            continue;
        is_certain = !may_precede(replay, best, next, next.max_score);

        // If either may be first, keep the one that is harder to beat: a later job must beat both.
        if (may_precede(replay, next, best, best.min_score))
            best = next;
    }

    best.turn.is_in_doubt |= !is_certain;
    return best.turn;
}
