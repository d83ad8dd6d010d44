// Lets a caller carry fair share over a restart: it reads each user's past use, and puts it back.
#include "scheduler/core/state.h"

const char *scheduler_user_of(const struct scheduler *scheduler, uint32_t shape)
{
    uint32_t user = scheduler->queue.shapes.items[shape]->attrs.account;
    if (user == NO_INDEX)
        return NULL;
    return intern_at(&scheduler->accounts.users, user);
}

const char *scheduler_use_unit(const struct scheduler *scheduler)
{
    if (!policy_tells_users_apart(&scheduler->policy))
        return "none";
    if (scheduler->accounts.counts_cpus)
        return "cpus";
    return "weight";
}

bool scheduler_past_use(const struct scheduler *scheduler, const char *user, int64_t now,
                        double *mean)
{
    const struct account *account = accounts_find(&scheduler->accounts, user);
    if (!account)
        return false;

    *mean = account_mean_use(&scheduler->accounts, account, now);
    return true;
}

void scheduler_set_past_use(struct scheduler *scheduler, const char *user, int64_t as_of,
                            double mean)
{
    struct account *account = accounts_open(&scheduler->accounts, user);
    account->mean_use = mean;
    account->as_of = as_of;
}

void scheduler_charge_past_job(struct scheduler *scheduler, uint32_t shape, int64_t started,
                               int64_t ended)
{
    struct shape_attrs *attrs = &scheduler->queue.shapes.items[shape]->attrs;
    accounts_charge(&scheduler->accounts, attrs, 1, started);
    accounts_charge(&scheduler->accounts, attrs, -1, ended);
}
