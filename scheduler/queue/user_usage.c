#include "scheduler/queue/user_usage.h"

#include <math.h>

#include "base/util/format.h"

void accounts_init(struct accounts *accounts, const struct policy *policy,
                   const struct cluster *cluster)
{
    struct capacity capacity = cluster_capacity(cluster);
    bool is_slurm = policy_guarantees(policy).order == QUEUE_ORDER_UNSTATED;
    int64_t half_life = is_slurm ? policy->slurm.half_life : policy->half_life;
    *accounts = (struct accounts){policy,
                                  {capacity.cpus, capacity.bookable},
                                  is_slurm,
                                  .half_life = min_i64(half_life, DURATION_MAX)};
}

void accounts_free(struct accounts *accounts)
{
    intern_free(&accounts->users);
    array_free(&accounts->list);
}

static uint32_t account_of(struct accounts *accounts, const char *user)
{
    uint32_t number = intern_name(&accounts->users, user);
    if (number == accounts->list.count)
        array_push(&accounts->list,
                   (struct account){.share = policy_share(accounts->policy, user),
                                    .quota = policy_quota(accounts->policy, user)});
    return number;
}

struct account *accounts_open(struct accounts *accounts, const char *user)
{
    uint32_t number = account_of(accounts, user);
    return &accounts->list.items[number];
}

const struct account *accounts_find(const struct accounts *accounts, const char *user)
{
    uint32_t number = intern_find(&accounts->users, user, strlen(user));
    if (number == NO_INDEX)
        return NULL;
    return &accounts->list.items[number];
}

struct shape_attrs shape_attrs_of(struct accounts *accounts, const struct request *request)
{
    const struct request_ext *ext = request_ext(request);
    struct request_totals total = request_total(request);
    double share = fmax(ratio(total.cpus, (double)accounts->capacity.cpus),
                        ratio(total.gpus, (double)accounts->capacity.gpus));
    return (struct shape_attrs){
        .account = policy_tells_users_apart(accounts->policy)
                       ? account_of(accounts, ext->queue.names[QUEUE_NAME_USER]
                                                  ? ext->queue.names[QUEUE_NAME_USER]
                                                  : "")
                       : NO_INDEX,
        .priority = ext->queue.priority,
        .nice = ext->queue.nice,
        .checkpoint_period = ext->queue.checkpoint.every + ext->queue.checkpoint.cost,
        .max_running = ext->queue.max_running ? ext->queue.max_running : INT64_MAX,
        .partition = ext->partition,
        .total = {llround(fmin(total.cpus, 1e18)), llround(fmin(total.gpus, 1e18))},
        .weight = max_i64(llround(fmin(share, 1) * SHARE_OF_ALL), 1),
    };
}

static bool has_room(struct quota quota, struct quota held, struct cpu_gpu_count total)
{
    return held.jobs < quota.jobs && total.cpus <= quota.cpus - held.cpus &&
           total.gpus <= quota.gpus - held.gpus;
}

bool accounts_admit(const struct accounts *accounts, const struct shape_attrs *attrs,
                    struct error *why_not)
{
    struct quota quota =
        attrs->account == NO_INDEX ? NO_QUOTA : accounts->list.items[attrs->account].quota;
    if (has_room(quota, (struct quota){0}, attrs->total))
        return true;
    const char *user = intern_at(&accounts->users, attrs->account);
    if (quota.jobs == 0)
        return fail(why_not, "the quota of %.80s allows no jobs", user);
    bool is_of_gpus = attrs->total.gpus > quota.gpus;
    return fail(why_not, "it needs %s and the quota of %.80s is %s",
                human_count(in_wholes(is_of_gpus ? attrs->total.gpus : attrs->total.cpus),
                            is_of_gpus ? "GPU" : "CPU")
                    .text,
                user, exact_amount(is_of_gpus ? quota.gpus : quota.cpus).text);
}

bool accounts_allow(const struct accounts *accounts, const struct shape_attrs *attrs)
{
    if (attrs->running >= attrs->max_running || attrs->account == NO_INDEX)
        return attrs->running < attrs->max_running;
    const struct account *account = &accounts->list.items[attrs->account];
    return has_room(account->quota, account->held, attrs->total);
}

static double faded_in(const struct accounts *accounts, int64_t time)
{
    return -expm1(-M_LN2 * (double)time / (double)accounts->half_life);
}

double account_mean_use(const struct accounts *accounts, const struct account *account, int64_t now)
{
    if (now <= account->as_of)
        return account->mean_use;

    double recent_part = faded_in(accounts, now - account->as_of);
    return account->mean_use + ((double)account->use - account->mean_use) * recent_part;
}

void account_catch_up(const struct accounts *accounts, struct account *account, int64_t now)
{
    account->mean_use = account_mean_use(accounts, account, now);
    account->as_of = max_i64(account->as_of, now);
}

void accounts_charge(struct accounts *accounts, struct shape_attrs *attrs, int64_t sign,
                     int64_t when)
{
    attrs->running += sign;
    if (attrs->account == NO_INDEX)
        return;
    struct account *account = &accounts->list.items[attrs->account];
    int64_t change = sign * (accounts->counts_cpus ? attrs->total.cpus : attrs->weight);
    if (when < account->as_of)
        account->mean_use += (double)change * faded_in(accounts, account->as_of - when);
    account_catch_up(accounts, account, when);
    account->use += change;
    account->held.cpus += sign * attrs->total.cpus;
    account->held.gpus += sign * attrs->total.gpus;
    account->held.jobs += sign;
}
