// Lets a caller carry fair share over a restart: it reads each user's past use, and puts it back.
#include "scheduler/core/state.h"

const char *scheduler_user_of(const struct scheduler *scheduler, uint32_t shape)
{
    uint32_t user = scheduler_shape_at(scheduler, shape)->user;
    if (user == NO_INDEX)
        return NULL;
    return users_name(&scheduler->users, user);
}

const char *scheduler_use_unit(const struct scheduler *scheduler)
{
    if (!policy_tells_users_apart(&scheduler->policy))
        return "none";
    if (scheduler->users.measure.counts_cpus)
        return "cpus";
    return "weight";
}

bool scheduler_past_use(const struct scheduler *scheduler, const char *user, int64_t now,
                        double *mean)
{
    const struct users *users = &scheduler->users;
    uint32_t number = users_find(users, user);
    if (number == NO_INDEX)
        return false;

    *mean = user_past_use(users, &users->list.items[number], now);
    return true;
}

void scheduler_set_past_use(struct scheduler *scheduler, const char *user, int64_t as_of,
                            double mean)
{
    uint32_t number = users_add(&scheduler->users, user);
    scheduler->users.list.items[number].past_use = mean;
    scheduler->users.list.items[number].as_of = as_of;
}

void scheduler_charge_past_job(struct scheduler *scheduler, uint32_t shape, int64_t started,
                               int64_t ended)
{
    users_note_start(&scheduler->users, scheduler_shape_at(scheduler, shape), started);
    users_note_stop(&scheduler->users, scheduler_shape_at(scheduler, shape), ended);
}
