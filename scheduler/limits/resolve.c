// Turns the limits that apply to a shape into its list of checks. A limit on one job's size is
// settled here once and for all, and needs no check.
#include <math.h>

#include "base/util/memory.h"
#include "scheduler/limits/limits.h"
#include "scheduler/limits/precedence.h"
#include "scheduler/limits/whole_nodes.h"

// A job may ask for absurdly much. Its amounts stop here, which is more than any limit.
#define AMOUNT_CAP 4e18

BEGIN_COMPARED_AS_BYTES

// Jobs share a counter if they agree in all of this. Names are interned by the request set.
struct counter_key {
    const struct limit *limit;
    const void *member;  // the user, the account or the reservation that is counted apart; or NULL
    int64_t association; // for a user's limit in an association; else -1
};

END_COMPARED_AS_BYTES

void limit_table_init(struct limit_table *table, const struct accounts *accounts,
                      const struct pod_rules *pod_rules, const struct cluster *cluster)
{
    size_t count = 0;
    while (cluster->licences && cluster->licences[count].name)
        count++;

    *table = (struct limit_table){.accounts = accounts, .pod_rules = pod_rules, .cluster = cluster};
    table->licences = memory_zeroed(count, sizeof *table->licences);
    for (size_t index = 0; index < count; index++) {
        struct resource licence = cluster->licences[index];
        table->licences[index] = (struct limit){
            .scope = LIMIT_GROUP, .tres = {TRES_LICENCE, licence.name}, .amount = licence.amount};
    }
}

void limit_table_free(struct limit_table *table)
{
    for (size_t index = 0; index < table->counters.count; index++)
        free(table->counters.items[index].jobs_on_node);
    array_free(&table->counters);
    array_free(&table->changed);
    intern_free(&table->counter_keys);
    intern_free(&table->lists);
    free(table->licences);
}

static uint32_t find_counter(struct limit_table *table, struct counter_key key)
{
    uint32_t number = intern_add(&table->counter_keys, &key, sizeof key);
    if (number < table->counters.count)
        return number;

    struct counter added = {0};
    if (limit_counts_nodes(key.limit))
        added.jobs_on_node = memory_zeroed(table->cluster->nodes.count, sizeof *added.jobs_on_node);
    array_push(&table->counters, added);
    return number;
}

uint32_t limits_shared_counter(struct limit_table *table, const struct limit *limit)
{
    return find_counter(table, (struct counter_key){.limit = limit, .association = -1});
}

static uint32_t counter_for(struct limit_table *table, const struct limit_check *check,
                            const struct shape *part)
{
    struct counter_key key = {.limit = check->limit, .association = -1};
    enum limit_scope scope = check->limit->scope;
    if (scope == LIMIT_PER_ACCOUNT || scope == LIMIT_ACCOUNT_MINUTES)
        key.member = part->attrs.names[QUEUE_NAME_ACCOUNT];

    if (scope == LIMIT_PER_USER || scope == LIMIT_USER_MINUTES) {
        key.member = part->attrs.names[QUEUE_NAME_USER];
        if (check->association)
            key.association = part->accounting.association;
    }
    return find_counter(table, key);
}

static int64_t capped_amount(double amount)
{
    return llround(fmin(amount, AMOUNT_CAP));
}

static int64_t amount_of(const struct shape *part, struct tres tres)
{
    static const struct billing BY_CPUS = {0};
    const struct partition_terms *partition = part->accounting.partition;

    double amount;
    if (tres.kind == TRES_BILLING)
        amount = request_billing(part->request, partition ? &partition->billing : &BY_CPUS);
    else
        amount = request_tres(part->request, tres);
    return capped_amount(amount);
}

// What one task asks for; 0 if the TRES is not counted by the task.
static int64_t amount_of_task(const struct shape *part, struct tres tres)
{
    if (tres.kind == TRES_CPUS)
        return part->cpus;
    if (tres.kind == TRES_MEMORY)
        return part->memory;
    if (tres.kind == TRES_GPUS && !shape_layout(part)->gpus_are_per_node)
        return part->gpus;
    if (tres.kind == TRES_RESOURCE)
        return resource_amount(part->request->resources, tres.name);
    return 0;
}

// A job that may spread over more nodes is made to.
static bool obey_limit_per_node(const struct limit_check *check, struct shape *part,
                                struct error *why_not)
{
    int64_t on_each_node = check->amount / shape_most_nodes(part);
    if (on_each_node > check->most)
        return limit_fail_for_amount(check, on_each_node, why_not);

    int64_t of_task = amount_of_task(part, check->limit->tres);
    if (check->amount > 0 && of_task > 0)
        part->max_per_node = min_i64(part->max_per_node, max_i64(check->most / of_task, 1));
    return true;
}

// The most that bundles which are placed one by one could come to: the nodes that they are on, or
// what they take of one node.
static double worst_case_of_bundles(const struct limit_check *check, const struct shape *part)
{
    double nodes = 0;
    double largest_bundle = 0;
    for (const struct request *group = part->request; group;
         group = request_ext(group)->next_group) {
        struct request bundle = *group;
        bundle.tasks = 1;
        bundle.ext = NULL;
        nodes += (double)(group->tasks * WHOLE);
        largest_bundle = fmax(largest_bundle, request_tres(&bundle, check->limit->tres));
    }

    if (check->limit->scope == LIMIT_PER_JOB)
        return part->strategy == STRATEGY_STRICT_PACK ? WHOLE : nodes;
    return part->strategy == STRATEGY_STRICT_SPREAD ? largest_bundle : (double)check->amount;
}

// Ray's placement knows no limits, so such a job is taken only if it cannot exceed one.
static bool obey_limit_on_bundles(const struct limit_check *check, const struct shape *part,
                                  struct error *why_not)
{
    if (worst_case_of_bundles(check, part) <= (double)check->most)
        return true;

    error_write(why_not, false, "under their strategy, its bundles could exceed ");
    limit_describe(check, why_not);
    return false;
}

static bool obey_limit_on_size(const struct limit_check *check, struct shape *part,
                               struct error *why_not)
{
    const struct limit *limit = check->limit;
    bool bounds_placement = limit->scope == LIMIT_PER_NODE ||
                            (limit->scope == LIMIT_PER_JOB && limit->tres.kind == TRES_NODES);
    if (bounds_placement && part->fit_method == FIT_BUNDLES)
        return obey_limit_on_bundles(check, part, why_not);
    if (limit->scope == LIMIT_PER_NODE)
        return obey_limit_per_node(check, part, why_not);

    bool is_within = check->amount <= check->most;
    if (limit->scope == LIMIT_MINIMUM)
        is_within = check->amount >= check->most;
    if (!is_within)
        return limit_fail_for_amount(check, check->amount, why_not);

    // A job that may use any number of nodes must now make do with so many.
    if (check->per_node == 0 || check->takes_whole_nodes || limit->scope == LIMIT_MINIMUM)
        return true;
    int64_t max_nodes = max_i64((check->most - check->of_tasks) / check->per_node, 1);
    if (max_nodes < shape_most_nodes(part))
        part->max_nodes = max_nodes;
    return true;
}

static bool is_on_one_job(const struct limit *limit)
{
    return limit->scope == LIMIT_PER_JOB || limit->scope == LIMIT_PER_NODE ||
           limit->scope == LIMIT_MINIMUM || limit->scope == LIMIT_JOB_MINUTES;
}

// Sets what the job holds, as far as that depends on the nodes that it is given.
static void size_by_nodes(const struct cluster *cluster, const struct shape *part,
                          struct limit_check *check)
{
    struct tres tres = check->limit->tres;
    bool takes_whole_nodes = whole_nodes_decide(part, tres);
    struct tres_by_nodes parts = {0};
    if (takes_whole_nodes) {
        struct whole_nodes_range range = whole_nodes_range(part, cluster, tres);
        check->amount = range.least;
        parts.per_node = (double)range.most_per_node;
    } else {
        parts = request_tres_by_nodes(part->request, tres);
    }

    double most = parts.of_tasks + (double)shape_most_nodes(part) * parts.per_node;
    if (parts.per_node == 0 || most <= (double)check->amount)
        return;
    check->of_tasks = capped_amount(parts.of_tasks);
    check->per_node = capped_amount(parts.per_node);
    check->takes_whole_nodes = takes_whole_nodes;
}

static bool add_applied_limit(struct limit_table *table, struct shape *part,
                              const struct applied_limit *applied, check_list *checks,
                              struct error *why_not)
{
    const struct limit *limit = applied->limit;
    struct limit_check check = {.limit = limit,
                                .qos = applied->qos,
                                .association = applied->association,
                                .most = limit->amount,
                                .amount = amount_of(part, limit->tres),
                                .counter = NO_INDEX,
                                .decides = applied->decides,
                                .counts_from_submit = limit->tres.kind == TRES_SUBMITTED};
    size_by_nodes(table->cluster, part, &check);

    bool is_on_time = limit->tres.kind == TRES_TIME || limit->scope == LIMIT_JOB_MINUTES;
    bool is_on_size = !is_on_time && !limit_counts_minutes(limit);
    bool binds_size = check.decides && is_on_size && !part->attrs.is_known_to_run;
    if (binds_size && !obey_limit_on_size(&check, part, why_not))
        return false;

    // GPUs count as they are given, which may be of a model that the job does not name.
    bool may_get_gpus = part->gpus > 0 || shape_is_exclusive(part);
    bool may_count = check.amount > 0 || (limit->tres.kind == TRES_GPUS && may_get_gpus);
    bool narrows_pools = limit->scope == LIMIT_PER_JOB && check.takes_whole_nodes;
    if ((is_on_time || narrows_pools) && check.decides) {
        array_push(checks, check);
    } else if (!is_on_time && !is_on_one_job(limit) && may_count) {
        check.counter = counter_for(table, &check, part);
        array_push(checks, check);
    }
    return true;
}

static bool add_account_limits(struct limit_table *table, struct shape *part, check_list *checks,
                               struct error *why_not)
{
    applied_limit_list applied = {0};
    limits_that_apply(table->accounts, &part->accounting, &applied);

    bool is_within = true;
    for (size_t index = 0; index < applied.count && is_within; index++)
        is_within = add_applied_limit(table, part, &applied.items[index], checks, why_not);
    array_free(&applied);
    return is_within;
}

static const struct limit *find_licence(const struct limit_table *table, const char *name)
{
    const struct resource *licences = table->cluster->licences;
    for (size_t index = 0; licences && licences[index].name; index++) {
        if (strcmp(licences[index].name, name) == 0)
            return &table->licences[index];
    }
    return NULL;
}

// A licence is counted twice: among all jobs, and among those that draw on the same supply as this
// one, which is either its reservation's licences or those that no reservation withholds.
static bool add_licence(struct limit_table *table, const struct shape *part, struct resource wanted,
                        int64_t withheld, check_list *checks, struct error *why_not)
{
    const struct limit *limit = find_licence(table, wanted.name);
    if (!limit)
        return fail(why_not, "the cluster has no licence %.80s", wanted.name);

    struct limit_check of_all = {
        .limit = limit, .most = limit->amount, .amount = wanted.amount, .decides = true};
    of_all.counter = limits_shared_counter(table, limit);
    if (of_all.amount > of_all.most)
        return limit_fail_for_amount(&of_all, of_all.amount, why_not);

    struct limit_check of_supply = of_all;
    of_supply.most = max_i64(limit->amount - withheld, 0);
    const char *name = part->attrs.names[QUEUE_NAME_RESERVATION];
    const struct reservation *own = name ? cluster_reservation(table->cluster, name) : NULL;
    if (own && resource_amount(own->licences, wanted.name) > 0) {
        of_supply.reservation = own;
        of_supply.most = resource_amount(own->licences, wanted.name);
    }
    if (of_supply.amount > of_supply.most)
        return limit_fail_for_amount(&of_supply, of_supply.amount, why_not);
    of_supply.counter =
        find_counter(table, (struct counter_key){.limit = limit, .member = of_supply.reservation});

    array_push(checks, of_all);
    array_push(checks, of_supply);
    return true;
}

static bool add_licences(struct limit_table *table, const struct shape *part,
                         const struct resource *withheld, check_list *checks, struct error *why_not)
{
    for (const struct resource *wanted = part->attrs.licences; wanted && wanted->name; wanted++) {
        int64_t kept_back = resource_amount(withheld, wanted->name);
        if (wanted->amount > 0 && !add_licence(table, part, *wanted, kept_back, checks, why_not))
            return false;
    }
    return true;
}

static const struct shape_limits *intern_checks(struct limit_table *table, const check_list *checks)
{
    size_t size = sizeof(struct shape_limits) + checks->count * sizeof *checks->items;
    struct shape_limits *limits = memory_zeroed(1, size);
    limits->count = (uint32_t)checks->count;
    for (size_t index = 0; index < checks->count; index++) {
        struct limit_check check = checks->items[index];
        limits->checks[index] = check;
        if (!check.decides)
            continue;

        bool caps_nodes_by_time = check.limit->scope == LIMIT_JOB_MINUTES && check.per_node > 0;
        if (limit_counts_minutes(check.limit) || caps_nodes_by_time)
            limits->has_minutes = true;
        if (limit_counts_nodes(check.limit) || check.per_node > 0)
            limits->depends_on_place = true;
    }

    const struct shape_limits *shared = intern_copy(&table->lists, limits, size);
    free(limits);
    return shared;
}

bool limits_resolve(struct limit_table *table, struct shape *part, const struct resource *withheld,
                    struct error *why_not)
{
    check_list checks = {0};
    bool is_within = add_account_limits(table, part, &checks, why_not) &&
                     limits_add_quotas(table, part, &checks, why_not) &&
                     add_licences(table, part, withheld, &checks, why_not);
    if (is_within && checks.count > 0)
        part->limits = intern_checks(table, &checks);

    array_free(&checks);
    return is_within;
}
