// Lets a caller carry fair share over a restart: it reads each user's past use, and puts it back.
// Where there are accounts, a "user" here is one user's place in one account, under the name that
// the share tree gives it.
#include "scheduler/core/state.h"

const char *scheduler_user_of(const struct scheduler *scheduler, uint32_t shape)
{
    uint32_t leaf = scheduler_shape_at(scheduler, shape)->share_node;
    if (leaf == NO_INDEX)
        return NULL;
    return scheduler->users.shares.nodes.items[leaf].name;
}

// Whether a job can be charged for anything but its CPUs.
static bool has_billing(const struct accounts *accounts)
{
    for (size_t index = 0; index < accounts->partition_count; index++) {
        if (accounts->partitions[index].billing.weights.count > 0)
            return true;
    }
    for (size_t index = 0; index < accounts->qos_count; index++) {
        if (accounts->qos[index].usage_factor != 1)
            return true;
    }
    return false;
}

const char *scheduler_use_unit(const struct scheduler *scheduler)
{
    if (!policy_tells_users_apart(&scheduler->policy))
        return "none";

    const struct accounts *accounts = &scheduler->policy.accounts;
    bool counts_billing = scheduler->users.measure.counts_billing;
    if (accounts->association_count > 0)
        return counts_billing ? "billing by account" : "weight by account";
    if (!counts_billing)
        return "weight";
    return has_billing(accounts) ? "billing" : "cpus";
}

bool scheduler_past_use(const struct scheduler *scheduler, const char *user, int64_t now,
                        double *mean)
{
    uint32_t leaf = share_tree_find(&scheduler->users.shares, user);
    if (leaf == NO_INDEX)
        return false;

    *mean = share_tree_past_use(&scheduler->users.shares, leaf, now);
    return true;
}

void scheduler_set_past_use(struct scheduler *scheduler, const char *user, int64_t as_of,
                            double mean)
{
    share_tree_set_past_use(&scheduler->users.shares, user, as_of, mean);
}

void scheduler_charge_past_job(struct scheduler *scheduler, uint32_t shape, int64_t started,
                               int64_t ended)
{
    users_note_start(&scheduler->users, scheduler_shape_at(scheduler, shape), started);
    users_note_stop(&scheduler->users, scheduler_shape_at(scheduler, shape), ended);
}
