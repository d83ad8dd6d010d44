// Slurm's order: by the partition's tier, then by its multifactor priority.
#include <math.h>

#include "scheduler/core/state.h"

// A point of priority is worth so many of rank, and a tier more than any sum of 32-bit weights.
#define POINT 256.0
#define TIER (INT64_C(1) << 44)

static int64_t key_at(const struct slurm_tuning *tuning, int64_t time)
{
    double points = (double)tuning->age_weight * (double)time / (double)tuning->max_age;
    return llround(fmax(fmin(POINT * points, RANK_MAX), 0));
}

int64_t slurm_key(const struct policy *policy, const struct submission *job)
{
    return key_at(&policy->slurm, job->time);
}

// Fair Tree, with all users as siblings. Those without use have 1. Each other has the number of
// users from it down, over the number of all, who include root and the site's idle users.
static void rank_users(struct scheduler *scheduler)
{
    struct accounts *accounts = &scheduler->accounts;
    struct heap *by_use = &scheduler->walk;
    heap_clear(by_use);
    for (uint32_t user = 0; user < accounts->list.count; user++) {
        struct account *account = &accounts->list.items[user];
        account_catch_up(accounts, account, scheduler->now);
        heap_set(by_use, user, llround(fmin(1e6 * account->mean_use / account->share, RANK_MAX)),
                 user);
    }
    double users =
        (double)max_i64((int64_t)accounts->list.count + 1, scheduler->policy.slurm.users);
    double factor = 1;
    for (int64_t last = 0; !heap_is_empty(by_use);) {
        if (heap_min_key(by_use) != last)
            factor = (double)by_use->entries.count / users;
        last = heap_min_key(by_use);
        accounts->list.items[heap_pop(by_use).item].factor = factor;
    }
}

void slurm_prepare(struct scheduler *scheduler)
{
    const struct slurm_tuning *tuning = &scheduler->policy.slurm;
    int64_t now = scheduler->now;
    scheduler->queue.floor = key_at(tuning, now - tuning->max_age);
    if (tuning->share_weight > 0 && now >= scheduler->accounts.next_ranking) {
        rank_users(scheduler);
        scheduler->accounts.next_ranking = (now / tuning->calc_period + 1) * tuning->calc_period;
    }
}

// A user who has come since the last ranking had no use then.
static double share_factor(const struct scheduler *scheduler, uint32_t user)
{
    double factor = scheduler->accounts.list.items[user].factor;
    return factor > 0 ? factor : 1;
}

int64_t slurm_bias(struct scheduler *scheduler, const struct shape *shape)
{
    const struct slurm_tuning *tuning = &scheduler->policy.slurm;
    const struct shape_attrs *attrs = &shape->attrs;
    double size =
        fmin((ratio((double)max_i64(shape->nodes, 1), scheduler->nodes.count) +
              ratio((double)attrs->total.cpus, (double)scheduler->accounts.capacity.cpus)) /
                 2,
             1);
    double points = (double)attrs->priority +
                    (double)tuning->size_weight * (tuning->favours_small ? 1 - size : size) +
                    (double)tuning->partition_weight * attrs->partition.factor;
    if (attrs->account != NO_INDEX)
        points += (double)tuning->share_weight * share_factor(scheduler, attrs->account);
    return -TIER * attrs->partition.tier - llround(POINT * points);
}

// Slurm lets no priority fall below 1, whatever the job's --nice. The job field `priority` is not
// Slurm's, and counts on top of that.
int64_t slurm_ceiling(const struct scheduler *scheduler, const struct shape *shape)
{
    const struct slurm_tuning *tuning = &scheduler->policy.slurm;
    const struct shape_attrs *attrs = &shape->attrs;
    if (tuning->is_basic)
        return INT64_MAX;
    double points = (double)(1 + attrs->priority + attrs->nice);
    return key_at(tuning, scheduler->now) - TIER * attrs->partition.tier - llround(POINT * points);
}
