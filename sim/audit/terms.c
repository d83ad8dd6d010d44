#include "sim/audit/terms.h"

#include <math.h>

#include "base/util/memory.h"
#include "sim/audit/pods.h"
#include "sim/audit/reference.h"

// A job may ask for absurdly much. Its amounts stop here, which is beyond any limit.
#define MAX_AMOUNT 4e18

// The terms of one part, as they are being made.
struct draft {
    const struct auditor *auditor;
    struct audit_terms_table *table;
    const struct request *part;
    struct job_accounting accounting;
    const struct qos *qos[2]; // in their order of precedence; either may be NULL

    int64_t max_time;
    bool is_too_large;
    bool is_narrowed;
    ARRAY(struct audit_charge) charges;
};

BEGIN_COMPARED_AS_BYTES

// Jobs count together if they agree in all of this.
struct counter_key {
    const void *limit;
    const void *member; // such as the user, where each is counted apart; names are interned
    int64_t detail;
};

END_COMPARED_AS_BYTES

static void add_charge(struct draft *draft, struct counter_key key, struct audit_charge charge)
{
    charge.counter = intern_add(&draft->table->counters, &key, sizeof key);
    array_push(&draft->charges, charge);
}

static int64_t as_amount(double amount)
{
    return llround(fmin(amount, MAX_AMOUNT));
}

// Quotas and throttles

static void add_quota(struct draft *draft, struct counter_key key, double asked, int64_t most)
{
    if (most == UNLIMITED)
        return;

    struct audit_charge charge = {
        .amount = as_amount(asked), .most = most, .fault = AUDIT_OVER_QUOTA};
    if (charge.amount > most)
        draft->is_too_large = true;
    add_charge(draft, key, charge);
}

static void add_quotas(struct draft *draft, size_t job)
{
    const struct sim_config *config = draft->auditor->config;
    const char *user = intern_at(&config->workload->users, auditor_job(draft->auditor, job)->user);
    struct quota quota = reference_quota(config->policy, user);
    struct request_totals total = reference_total(auditor_request(draft->auditor, job));

    add_quota(draft, (struct counter_key){.member = user, .detail = TRES_JOBS}, 1, quota.jobs);
    add_quota(draft, (struct counter_key){.member = user, .detail = TRES_CPUS}, total.cpus,
              quota.cpus);
    add_quota(draft, (struct counter_key){.member = user, .detail = TRES_GPUS}, total.gpus,
              quota.gpus);
}

// Returns a copy of the request without what the scheduler does not see, in any of its parts. Equal
// copies have one address. `copies` owns them.
static const struct request *request_as_seen(const struct policy *policy,
                                             const struct request *request, struct intern *copies)
{
    if (!request)
        return NULL;

    struct request_ext ext = *request_ext(request);
    ext.alternative = request_as_seen(policy, ext.alternative, copies);
    ext.next_group = request_as_seen(policy, ext.next_group, copies);

    struct request seen = *request;
    seen.ext = intern_copy(copies, &ext, sizeof ext);
    seen.source = NULL;
    seen.gpu_busy = 0;
    if (!policy_respects_gpu_memory(policy))
        seen.gpu_memory = 0;
    return intern_copy(copies, &seen, sizeof seen);
}

// Jobs share a throttle if their requests differ only in what the scheduler does not see.
static void add_throttle(struct draft *draft, const struct request *request)
{
    int64_t max_running = request_ext(request)->queue.max_running;
    if (max_running == 0)
        return;

    const struct policy *policy = draft->auditor->config->policy;
    const struct request *seen = request_as_seen(policy, request, &draft->table->requests);
    add_quota(draft, (struct counter_key){.limit = seen}, 1, max_running);
}

// Resource quotas

static const uint8_t *quotas_with_bare_pods(const struct draft *draft)
{
    const struct sim_config *config = draft->auditor->config;
    const struct pod_rules *rules = &config->policy->pod_rules;
    if (draft->table->has_bare_pods)
        return draft->table->has_bare_pods;

    uint8_t *has_bare_pods = memory_zeroed(rules->quota_count, sizeof *has_bare_pods);
    for (size_t index = 0; index < intern_count(&config->workload->requests); index++) {
        const struct request *request = workload_request(config->workload, index);
        for (size_t quota = 0; quota < rules->quota_count && reference_is_bare(request); quota++)
            has_bare_pods[quota] |= reference_quota_covers(&rules->quotas[quota], request);
    }

    draft->table->has_bare_pods = has_bare_pods;
    return has_bare_pods;
}

static void add_quota_bound(struct draft *draft, const struct quota_bound *bound)
{
    struct counter_key key = {.limit = bound};
    struct audit_charge charge = {.amount = as_amount(reference_quota_amount(bound, draft->part)),
                                  .most = bound->limit.amount,
                                  .fault = AUDIT_OVER_LIMIT};

    bool is_known_to_run = request_ext(draft->part)->queue.is_known_to_run;
    bool is_admissible =
        reference_quota_is_stated(bound, draft->part) && charge.amount <= charge.most;
    if (!is_admissible && !is_known_to_run)
        draft->is_too_large = true;
    if (charge.amount == 0)
        return;

    // A bare pod is judged at its submit. Once it runs, it only counts against others.
    if (reference_is_bare(draft->part)) {
        struct audit_charge at_submit = charge;
        at_submit.measure = MEASURE_SUBMITTED;
        if (is_known_to_run || request_ext(draft->part)->queue.was_admitted)
            at_submit.most = UNLIMITED;
        add_charge(draft, key, at_submit);
        charge.most = UNLIMITED;
    } else {
        charge.counts_with_submits = true;
    }
    add_charge(draft, key, charge);
}

static void add_resource_quotas(struct draft *draft)
{
    const struct pod_rules *rules = &draft->auditor->config->policy->pod_rules;
    for (size_t index = 0; index < rules->quota_count; index++) {
        const struct resource_quota *quota = &rules->quotas[index];
        if (!reference_quota_covers(quota, draft->part))
            continue;

        for (size_t bound = 0; bound < quota->bound_count; bound++)
            add_quota_bound(draft, &quota->bounds[bound]);

        // The replay counts only what runs, so it cannot tell when waiting pods hold the job.
        if (!reference_is_bare(draft->part) && quotas_with_bare_pods(draft)[index])
            draft->is_narrowed = true;
    }
}

// Licences

static const struct limit *licence_limit(struct draft *draft, const char *name)
{
    // The padding is zeroed too, since the limit is interned.
    struct limit limit;
    memset(&limit, 0, sizeof limit);
    limit.tres.kind = TRES_LICENCE;
    limit.tres.name = intern_text(&draft->table->licences, name);
    limit.amount = reference_amount(draft->auditor->config->cluster->licences, name);
    return intern_copy(&draft->table->licences, &limit, sizeof limit);
}

// A licence counts among all of its name. It also counts among those of the job's reservation, if
// that has any, and otherwise among those that are used outside reservations.
static void add_licence(struct draft *draft, struct resource wanted)
{
    const struct limit *limit = licence_limit(draft, wanted.name);
    struct audit_charge charge = {.limit = limit,
                                  .amount = wanted.amount,
                                  .most = limit->amount,
                                  .fault = AUDIT_OVER_LICENCES};
    add_charge(draft, (struct counter_key){.limit = limit}, charge);

    const char *name = request_ext(draft->part)->queue.names[QUEUE_NAME_RESERVATION];
    const struct reservation *own = reference_reservation(draft->auditor->config->cluster, name);
    if (own && reference_amount(own->licences, wanted.name) > 0) {
        charge.most = min_i64(charge.most, reference_amount(own->licences, wanted.name));
        add_charge(draft, (struct counter_key){.limit = limit, .member = own}, charge);
    } else {
        charge.measure = MEASURE_SUPPLY;
        add_charge(draft, (struct counter_key){.limit = limit, .detail = MEASURE_SUPPLY}, charge);
    }

    if (charge.amount > charge.most)
        draft->is_too_large = true;
}

// Accounts and QOS

static bool sets(struct limits limits, const struct limit *like)
{
    return limits_find(limits, like->scope, like->tres) != NULL;
}

// Whether the QOS sets a limit that takes the place of this one of an association.
static bool replaces(const struct qos *qos, const struct limit *limit)
{
    if (!qos)
        return false;
    if (sets(qos->limits, limit))
        return true;

    bool counts_jobs = limit->tres.kind == TRES_JOBS || limit->tres.kind == TRES_SUBMITTED;
    return counts_jobs && limit->scope == LIMIT_PER_USER &&
           limits_find(qos->limits, LIMIT_PER_ACCOUNT, limit->tres);
}

// For each kind of limit, the first that sets it decides. But a group's limit holds at every level.
static bool association_decides(const struct draft *draft, uint32_t owner,
                                const struct limit *limit)
{
    if (replaces(draft->qos[0], limit) || replaces(draft->qos[1], limit))
        return false;
    if (limit->scope == LIMIT_GROUP || limit->scope == LIMIT_GROUP_MINUTES)
        return true;

    const struct association *all = draft->auditor->config->policy->accounts.associations;
    for (uint32_t below = draft->accounting.association; below != owner; below = all[below].parent)
        if (sets(all[below].limits, limit))
            return false;
    return true;
}

static bool counts_minutes(enum limit_scope scope)
{
    return scope == LIMIT_JOB_MINUTES || scope == LIMIT_GROUP_MINUTES ||
           scope == LIMIT_ACCOUNT_MINUTES || scope == LIMIT_USER_MINUTES;
}

// Notes what a limit that decides says of the job by itself.
static void judge_alone(struct draft *draft, const struct limit *limit, int64_t amount)
{
    if (limit->tres.kind == TRES_TIME) {
        draft->max_time = min_i64(draft->max_time, limit->amount);
    } else if (counts_minutes(limit->scope)) {
        wide_int allowed = (wide_int)limit->amount * MINUTE;
        if ((wide_int)amount * draft->max_time > allowed)
            draft->max_time = (int64_t)(allowed / amount);
    } else if (limit->scope == LIMIT_MINIMUM) {
        draft->is_too_large |= amount < limit->amount;
    } else if (limit->scope == LIMIT_PER_NODE) {
        draft->is_too_large |= amount / reference_max_nodes(draft->part) > limit->amount;
        draft->is_narrowed |= amount > limit->amount;
    } else {
        draft->is_too_large |= amount > limit->amount;
        if (limit->tres.kind == TRES_NODES)
            draft->is_narrowed |= reference_max_nodes(draft->part) > limit->amount / WHOLE;
    }
}

// False if the limit needs no more than judge_alone.
static bool find_measure(const struct limit *limit, enum audit_measure *measure)
{
    enum limit_scope scope = limit->scope;
    if (limit->tres.kind == TRES_TIME || scope == LIMIT_MINIMUM || scope == LIMIT_JOB_MINUTES)
        return false;
    if (scope == LIMIT_PER_JOB && limit->tres.kind != TRES_NODES)
        return false;

    if (scope == LIMIT_PER_JOB)
        *measure = MEASURE_JOB_NODES;
    else if (scope == LIMIT_PER_NODE)
        *measure = MEASURE_PER_NODE;
    else if (counts_minutes(scope))
        *measure = MEASURE_MINUTES;
    else if (limit->tres.kind == TRES_NODES && scope != LIMIT_GUARANTEE)
        *measure = MEASURE_NODES;
    else if (limit->tres.kind == TRES_SUBMITTED)
        *measure = MEASURE_SUBMITTED;
    else
        *measure = MEASURE_SUM;
    return true;
}

// `association` is the job's own if the limit is of an association, and else NO_INDEX.
static void add_limit(struct draft *draft, const struct limit *limit, bool decides,
                      uint32_t association)
{
    // A guarantee is only counted towards.
    if (limit->scope == LIMIT_GUARANTEE)
        decides = false;
    else if (limit->amount == UNLIMITED || draft->auditor->config->policy->accounts.ignores_limits)
        return;

    // A job that the site is known to have taken is not refused for the number of submits.
    if (limit->tres.kind == TRES_SUBMITTED && request_ext(draft->part)->queue.was_admitted)
        decides = false;

    // One that is known to run keeps its size, also after a requeue.
    bool is_on_one_size = limit->tres.kind != TRES_TIME &&
                          (limit->scope == LIMIT_PER_JOB || limit->scope == LIMIT_PER_NODE ||
                           limit->scope == LIMIT_MINIMUM);
    if (is_on_one_size && request_ext(draft->part)->queue.is_known_to_run)
        decides = false;

    int64_t amount =
        as_amount(reference_tres(draft->part, draft->accounting.partition, limit->tres));
    bool is_known =
        limit->scope == LIMIT_GUARANTEE || !reference_takes_all(draft->part, limit->tres);
    if (decides && is_known)
        judge_alone(draft, limit, amount);

    // A limit on a count of nodes is judged more closely than this.
    bool counts_nodes = limit->tres.kind == TRES_NODES && !counts_minutes(limit->scope);
    bool may_grow = !counts_nodes && reference_grows_with_nodes(draft->part, limit->tres);
    if (decides && (!is_known || may_grow))
        draft->is_narrowed = true;

    enum audit_measure measure;
    if (!find_measure(limit, &measure))
        return;

    const char *const *names = request_ext(draft->part)->queue.names;
    struct counter_key key = {.limit = limit};
    if (limit->scope == LIMIT_PER_ACCOUNT || limit->scope == LIMIT_ACCOUNT_MINUTES)
        key.member = names[QUEUE_NAME_ACCOUNT];
    if (limit->scope == LIMIT_PER_USER || limit->scope == LIMIT_USER_MINUTES) {
        key.member = names[QUEUE_NAME_USER];
        key.detail = association;
    }

    struct audit_charge charge = {.limit = limit,
                                  .amount = is_known ? amount : 0,
                                  .most = decides && (amount > 0 || !is_known) ? limit->amount
                                                                               : UNLIMITED,
                                  .measure = (uint16_t)measure,
                                  .fault = AUDIT_OVER_LIMIT};
    add_charge(draft, key, charge);
}

static void add_qos_limits(struct draft *draft, const struct qos *qos, const struct qos *earlier)
{
    for (size_t index = 0; qos && index < qos->limits.count; index++) {
        const struct limit *limit = &qos->limits.items[index];
        add_limit(draft, limit, !earlier || !sets(earlier->limits, limit), NO_INDEX);
    }
}

static void add_account_limits(struct draft *draft)
{
    const struct accounts *accounts = &draft->auditor->config->policy->accounts;
    struct job_accounting job = accounts_of_request(accounts, draft->part);
    draft->accounting = job;

    bool own_is_first = job.qos && job.qos->overrides_partition;
    draft->qos[0] = own_is_first ? job.qos : job.partition_qos;
    if (job.qos != job.partition_qos)
        draft->qos[1] = own_is_first ? job.partition_qos : job.qos;
    add_qos_limits(draft, draft->qos[0], NULL);
    add_qos_limits(draft, draft->qos[1], draft->qos[0]);

    for (uint32_t owner = job.association; owner != NO_INDEX;
         owner = accounts->associations[owner].parent) {
        struct limits limits = accounts->associations[owner].limits;
        for (size_t index = 0; index < limits.count; index++) {
            const struct limit *limit = &limits.items[index];
            add_limit(draft, limit, association_decides(draft, owner, limit), job.association);
        }
    }
}

static const struct audit_terms *finish(const struct draft *draft)
{
    size_t size = sizeof(struct audit_terms) + draft->charges.count * sizeof(struct audit_charge);
    struct audit_terms *terms = memory_zeroed(1, size);
    terms->max_time = draft->max_time;
    terms->is_too_large = draft->is_too_large;
    terms->is_narrowed = draft->is_narrowed;
    terms->charge_count = (uint32_t)draft->charges.count;
    for (size_t index = 0; index < draft->charges.count; index++)
        terms->charges[index] = draft->charges.items[index];

    const struct audit_terms *shared = intern_copy(&draft->table->terms, terms, size);
    free(terms);
    return shared;
}

const struct audit_terms *audit_terms_for(const struct auditor *auditor,
                                          struct audit_terms_table *table, size_t job,
                                          const struct request *part)
{
    struct draft draft = {.auditor = auditor, .table = table, .part = part, .max_time = NEVER};
    add_quotas(&draft, job);
    add_throttle(&draft, auditor_request(auditor, job));
    add_account_limits(&draft);
    add_resource_quotas(&draft);
    for (const struct resource *wanted = request_ext(part)->queue.licences; wanted && wanted->name;
         wanted++) {
        if (wanted->amount > 0)
            add_licence(&draft, *wanted);
    }

    const struct audit_terms *terms = finish(&draft);
    array_free(&draft.charges);
    return terms;
}

uint32_t audit_group_counter(const struct audit_terms_table *table, const struct limit *limit)
{
    struct counter_key key = {.limit = limit};
    return intern_find(&table->counters, &key, sizeof key);
}

void audit_terms_table_free(struct audit_terms_table *table)
{
    intern_free(&table->terms);
    intern_free(&table->counters);
    intern_free(&table->requests);
    intern_free(&table->licences);
    free(table->has_bare_pods);
}
