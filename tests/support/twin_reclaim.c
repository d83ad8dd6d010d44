// The twin: guarantees and reclaiming. It knows guarantees of GPUs alone.
#include "tests/support/twin_state.h"

static const struct association *association_at(const struct twin *twin, uint32_t number)
{
    return &twin->config->policy->accounts.associations[number];
}

// NULL if the account has none, or the job uses no GPU.
static const struct limit *guarantee_for(const struct twin *twin, uint32_t account, int job)
{
    if (twin_amount(twin, job, TRES_GPUS) == 0)
        return NULL;
    return limits_find(association_at(twin, account)->limits, LIMIT_GUARANTEE,
                       (struct tres){.kind = TRES_GPUS});
}

static int64_t gpus_held(const struct twin *twin, uint32_t account)
{
    int64_t gpus = 0;
    for (int job = 0; job < twin->job_count; job++) {
        if (job_is(twin, job, JOB_RUNNING) && twin_is_in_account(twin, job, account))
            gpus += twin_amount(twin, job, TRES_GPUS);
    }
    return gpus;
}

// The nearest account that reclaims, and has room for the job in its guarantee; or NO_INDEX.
static uint32_t claiming_account_of(const struct twin *twin, int job)
{
    uint32_t account = twin_accounting(twin, job).association;
    for (; account != NO_INDEX; account = association_at(twin, account)->parent) {
        const struct limit *guarantee = guarantee_for(twin, account, job);
        int64_t wanted = gpus_held(twin, account) + twin_amount(twin, job, TRES_GPUS);
        if (association_at(twin, account)->reclaims && guarantee && wanted <= guarantee->amount)
            break;
    }
    return account;
}

// Whether the other job is outside the job's claiming account, and each account that has it but not
// the job is over its guarantee by at least `excess`.
static bool borrows(const struct twin *twin, int job, int other, int64_t excess)
{
    if (twin_is_in_account(twin, other, claiming_account_of(twin, job)))
        return false;

    uint32_t account = twin_accounting(twin, other).association;
    for (; !twin_is_in_account(twin, job, account);
         account = association_at(twin, account)->parent) {
        const struct limit *guarantee = guarantee_for(twin, account, other);
        if (guarantee && gpus_held(twin, account) - guarantee->amount < excess)
            return false;
    }
    return true;
}

static bool borrows_wholly(const struct twin *twin, int job, int other)
{
    return borrows(twin, job, other, twin_amount(twin, other, TRES_GPUS));
}

static bool borrows_partly(const struct twin *twin, int job, int other)
{
    return borrows(twin, job, other, 1);
}

bool twin_serve_claim(struct twin *twin, const struct twin_list *queue)
{
    for (int place = 0; place < queue->count; place++) {
        int job = queue->jobs[place];
        if (claiming_account_of(twin, job) == NO_INDEX)
            continue;

        struct twin_view now = twin_free_now(twin);
        if (twin_fits(twin, &now, job)) {
            twin_start(twin, job, &now);
            return true;
        }
        if (twin_evict_for(twin, job, borrows_wholly) || twin_evict_for(twin, job, borrows_partly))
            return true;
    }
    return false;
}
