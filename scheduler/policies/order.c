// The orders of the queue, but for Slurm's.
#include <math.h>

#include "scheduler/core/state.h"

int64_t key_by_limit(const struct policy *policy, const struct submission *job)
{
    (void)policy;
    return job->limit;
}

// All waiting jobs age alike, so their order is fixed once they are submitted.
int64_t key_by_age(const struct policy *policy, const struct submission *job)
{
    return policy->ageing ? job->time : 0;
}

int64_t bias_by_priority(struct scheduler *scheduler, const struct shape *shape)
{
    return bounded_rank((wide_int)-shape->attrs.priority * max_i64(scheduler->policy.ageing, 1));
}

int64_t bias_by_use(struct scheduler *scheduler, const struct shape *shape)
{
    struct account *account = &scheduler->accounts.list.items[shape->attrs.account];
    account_catch_up(&scheduler->accounts, account, scheduler->now);
    return llround(fmin((account->mean_use + (double)account->use) / account->share, RANK_MAX));
}
