#include "scheduler/accounts.h"

#include <string.h>

const char *const LIMIT_SCOPE_NAMES[LIMIT_SCOPES] = {
    [LIMIT_GROUP] = "max",
    [LIMIT_GROUP_MINUTES] = "max_minutes",
    [LIMIT_JOB_MINUTES] = "max_minutes_per_job",
    [LIMIT_PER_JOB] = "max_per_job",
    [LIMIT_PER_NODE] = "max_per_node",
    [LIMIT_MINIMUM] = "min_per_job",
    [LIMIT_PER_ACCOUNT] = "max_per_account",
    [LIMIT_PER_USER] = "max_per_user",
    [LIMIT_ACCOUNT_MINUTES] = "max_minutes_per_account",
    [LIMIT_USER_MINUTES] = "max_minutes_per_user",
    [LIMIT_GUARANTEE] = "guarantee",
};

const struct limit *limits_find(struct limits limits, enum limit_scope scope, struct tres tres)
{
    for (size_t index = 0; index < limits.count; index++) {
        const struct limit *limit = &limits.items[index];
        if (limit->scope == scope && tres_equal(limit->tres, tres))
            return limit;
    }
    return NULL;
}

static int compare_names(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_associations(const struct association *a, const struct association *b)
{
    int order = compare_names(a->account, b->account);
    if (order == 0)
        order = compare_names(a->user, b->user);
    if (order == 0)
        order = compare_names(a->partition, b->partition);
    return order;
}

static int by_names(const void *left, const void *right, void *context)
{
    const struct accounts *accounts = context;
    return compare_associations(&accounts->associations[*(const uint32_t *)left],
                                &accounts->associations[*(const uint32_t *)right]);
}

void accounts_index(struct accounts *accounts, struct arena *arena)
{
    uint32_t *numbers = arena_zeroed(arena, accounts->association_count, sizeof *numbers);
    for (uint32_t number = 0; number < accounts->association_count; number++) {
        const struct cohort_terms *cohort = &accounts->associations[number].cohort;
        accounts->has_nominal_quotas |= cohort->quota_count > 0;
        accounts->has_local_queues |= cohort->local_queues != NULL;
        numbers[number] = number;
    }

    qsort_r(numbers, accounts->association_count, sizeof *numbers, by_names, accounts);
    accounts->by_name = numbers;
}

uint32_t accounts_common_ancestor(const struct accounts *accounts, uint32_t a, uint32_t b)
{
    // A parent comes earlier than its children.
    while (a != b) {
        if (a > b)
            a = accounts->associations[a].parent;
        else
            b = accounts->associations[b].parent;
    }
    return a;
}

uint32_t accounts_quota_holder(const struct accounts *accounts, uint32_t association)
{
    if (!accounts_use_nominal_quotas(accounts))
        return NO_INDEX;

    while (association != NO_INDEX && accounts->associations[association].cohort.quota_count == 0)
        association = accounts->associations[association].parent;
    return association;
}

uint32_t accounts_cohort_of(const struct accounts *accounts, uint32_t account)
{
    uint32_t parent = accounts->associations[account].parent;
    return parent == 0 ? NO_INDEX : parent;
}

uint32_t accounts_find(const struct accounts *accounts, const char *account, const char *user,
                       const char *partition)
{
    struct association wanted = {.account = account, .user = user, .partition = partition};
    size_t low = 0;
    size_t high = accounts->association_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        uint32_t number = accounts->by_name[middle];
        int order = compare_associations(&accounts->associations[number], &wanted);
        if (order == 0)
            return number;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NO_INDEX;
}

uint32_t accounts_association_for(const struct accounts *accounts, const char *account,
                                  const char *user, const char *partition)
{
    if (accounts->association_count == 0)
        return NO_INDEX;
    if (!account)
        account = accounts->associations[0].account;

    uint32_t number = accounts_find(accounts, account, user, partition);
    if (number == NO_INDEX)
        number = accounts_find(accounts, account, user, NULL);
    if (number == NO_INDEX)
        number = accounts_find(accounts, account, NULL, NULL);
    if (number == NO_INDEX)
        return 0;
    return number;
}

const struct qos *accounts_qos(const struct accounts *accounts, const char *name)
{
    for (size_t index = 0; name && index < accounts->qos_count; index++) {
        if (strcmp(accounts->qos[index].name, name) == 0)
            return &accounts->qos[index];
    }
    return NULL;
}

const struct partition_terms *accounts_partition(const struct accounts *accounts, const char *name)
{
    for (size_t index = 0; name && index < accounts->partition_count; index++) {
        if (strcmp(accounts->partitions[index].name, name) == 0)
            return &accounts->partitions[index];
    }
    return NULL;
}

const struct flavor *accounts_flavor(const struct accounts *accounts, const char *name)
{
    for (size_t index = 0; name && index < accounts->flavor_count; index++) {
        if (strcmp(accounts->flavors[index].name, name) == 0)
            return &accounts->flavors[index];
    }
    return NULL;
}

struct job_accounting accounts_of_request(const struct accounts *accounts,
                                          const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    const char *const *names = ext->queue.names;
    struct job_accounting job = {
        .association = accounts_association_for(accounts, names[QUEUE_NAME_ACCOUNT],
                                                names[QUEUE_NAME_USER], ext->partition.name),
        .qos = accounts_qos(accounts, names[QUEUE_NAME_QOS]),
        .partition = accounts_partition(accounts, ext->partition.name),
    };
    if (job.partition)
        job.partition_qos = accounts_qos(accounts, job.partition->qos);
    return job;
}

struct qos_pair accounts_qos_in_order(const struct job_accounting *job)
{
    if (job->qos == job->partition_qos)
        return (struct qos_pair){.first = job->qos};
    if (job->qos && job->qos->overrides_partition)
        return (struct qos_pair){.first = job->qos, .second = job->partition_qos};
    return (struct qos_pair){.first = job->partition_qos, .second = job->qos};
}

static const struct limit *find_max_time(struct limits limits)
{
    return limits_find(limits, LIMIT_PER_JOB, (struct tres){.kind = TRES_TIME});
}

int64_t accounts_max_time(const struct accounts *accounts, const struct job_accounting *job)
{
    if (accounts->ignores_limits)
        return NEVER;

    const struct limit *limit = NULL;
    struct qos_pair qos = accounts_qos_in_order(job);
    if (qos.first)
        limit = find_max_time(qos.first->limits);
    if (qos.second && !limit)
        limit = find_max_time(qos.second->limits);

    uint32_t number = job->association;
    for (; !limit && number != NO_INDEX; number = accounts->associations[number].parent)
        limit = find_max_time(accounts->associations[number].limits);

    if (!limit)
        return NEVER;
    return limit->amount;
}
