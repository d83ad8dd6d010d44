// The twin: "Limits" in docs/policy/accounts.md, and licences. Whatever a limit counts is added up
// afresh from all jobs. It knows jobs, submits, CPUs, GPUs and a job's time.
#include "tests/support/twin_state.h"

// Who has set a limit: a QOS, or else an association.
struct owner {
    const struct qos *qos;
    uint32_t association;
};

static const struct accounts *accounts_of(const struct twin *twin)
{
    return &twin->config->policy->accounts;
}

struct job_accounting twin_accounting(const struct twin *twin, int job)
{
    return accounts_of_request(accounts_of(twin), job_request(twin, job));
}

bool twin_is_in_account(const struct twin *twin, int job, uint32_t account)
{
    uint32_t level = twin_accounting(twin, job).association;
    while (level != NO_INDEX && level != account)
        level = accounts_of(twin)->associations[level].parent;
    return level != NO_INDEX;
}

int64_t twin_amount(const struct twin *twin, int job, enum tres_kind kind)
{
    const struct request *request = job_request(twin, job);
    if (kind == TRES_CPUS)
        return request->tasks * request->cpus;
    if (kind == TRES_GPUS)
        return request->tasks * request->gpus;
    if (kind == TRES_TIME)
        return planned_duration(twin, job);
    return WHOLE;
}

static bool count_together(const struct twin *twin, struct owner owner, enum limit_scope scope,
                           int job, int other)
{
    struct job_accounting own = twin_accounting(twin, job);
    struct job_accounting others = twin_accounting(twin, other);
    if (owner.qos && others.qos != owner.qos)
        return false;

    if (scope == LIMIT_GROUP)
        return owner.qos || twin_is_in_account(twin, other, owner.association);
    if (scope == LIMIT_PER_ACCOUNT)
        return job_ext(twin, job)->queue.names[QUEUE_NAME_ACCOUNT] ==
               job_ext(twin, other)->queue.names[QUEUE_NAME_ACCOUNT];

    bool is_same_user = job_input(twin, job)->user == job_input(twin, other)->user;
    return scope == LIMIT_PER_USER && is_same_user &&
           (owner.qos || own.association == others.association);
}

static bool is_kept(const struct twin *twin, struct owner owner, const struct limit *limit, int job,
                    enum twin_question question)
{
    enum tres_kind kind = limit->tres.kind;
    int64_t amount = twin_amount(twin, job, kind);
    if (limit->scope == LIMIT_MINIMUM)
        return amount >= limit->amount;
    if (limit->scope == LIMIT_GUARANTEE || amount == 0)
        return true;

    for (int other = 0; other < twin->job_count; other++) {
        bool runs = job_is(twin, other, JOB_RUNNING);
        bool counts = question == MAY_START && runs;
        if (kind == TRES_SUBMITTED)
            counts = question == MAY_SUBMIT && (runs || job_is(twin, other, JOB_PENDING));
        if (counts && other != job && count_together(twin, owner, limit->scope, job, other))
            amount += twin_amount(twin, other, kind);
    }
    return amount <= limit->amount;
}

// Whether the job's QOS, or an association between the job's and this one, sets the same limit.
static bool is_hidden(const struct twin *twin, int job, uint32_t association,
                      const struct limit *limit)
{
    struct job_accounting own = twin_accounting(twin, job);
    if (own.qos && limits_find(own.qos->limits, limit->scope, limit->tres))
        return true;

    bool is_max_jobs = limit->scope == LIMIT_PER_USER && limit->tres.kind <= TRES_SUBMITTED;
    if (own.qos && is_max_jobs && limits_find(own.qos->limits, LIMIT_PER_ACCOUNT, limit->tres))
        return true;

    const struct association *all = accounts_of(twin)->associations;
    for (uint32_t level = own.association; level != association; level = all[level].parent) {
        if (limit->scope != LIMIT_GROUP &&
            limits_find(all[level].limits, limit->scope, limit->tres))
            return true;
    }
    return false;
}

static bool keeps_all(const struct twin *twin, struct owner owner, struct limits limits, int job,
                      enum twin_question question)
{
    for (size_t index = 0; index < limits.count; index++) {
        const struct limit *limit = &limits.items[index];
        bool decides = owner.qos || !is_hidden(twin, job, owner.association, limit);
        if (decides && !is_kept(twin, owner, limit, job, question))
            return false;
    }
    return true;
}

bool twin_limits_allow(const struct twin *twin, int job, enum twin_question question)
{
    struct job_accounting own = twin_accounting(twin, job);
    if (own.qos && !keeps_all(twin, (struct owner){.qos = own.qos}, own.qos->limits, job, question))
        return false;

    const struct association *all = accounts_of(twin)->associations;
    for (uint32_t level = own.association; level != NO_INDEX; level = all[level].parent) {
        if (!keeps_all(twin, (struct owner){.association = level}, all[level].limits, job,
                       question))
            return false;
    }
    return true;
}

static int64_t licences_of(const struct twin *twin, int job)
{
    return resource_amount(job_ext(twin, job)->queue.licences, TWIN_LICENCE);
}

// The reservation whose licences the job draws on; NULL if it draws on those that are not reserved.
static const struct reservation *supplier_of(const struct twin *twin, int job)
{
    const struct reservation *own = twin_own_reservation(twin, job);
    return own && resource_amount(own->licences, TWIN_LICENCE) > 0 ? own : NULL;
}

bool twin_licences_allow(const struct twin *twin, int job, enum twin_question question)
{
    int64_t wanted = licences_of(twin, job);
    if (wanted == 0)
        return true;

    const struct reservation *supplier = supplier_of(twin, job);
    int64_t in_all = resource_amount(twin->config->cluster->licences, TWIN_LICENCE);
    int64_t in_supply = in_all - twin_licences_withheld(twin, job);
    if (supplier)
        in_supply = resource_amount(supplier->licences, TWIN_LICENCE);

    for (int other = 0; question == MAY_START && other < twin->job_count; other++) {
        if (!job_is(twin, other, JOB_RUNNING))
            continue;
        in_all -= licences_of(twin, other);
        if (supplier_of(twin, other) == supplier)
            in_supply -= licences_of(twin, other);
    }
    return wanted <= in_all && wanted <= in_supply;
}

int64_t twin_priority(const struct twin *twin, int job)
{
    struct job_accounting own = twin_accounting(twin, job);
    const struct association *all = accounts_of(twin)->associations;

    int64_t of_account = 0;
    for (uint32_t level = own.association; level != NO_INDEX && of_account == 0;
         level = all[level].parent)
        of_account = all[level].priority;
    return job_ext(twin, job)->queue.priority + of_account + (own.qos ? own.qos->priority : 0);
}
