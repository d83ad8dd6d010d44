#include "scheduler/queue/users.h"

#include <math.h>

#include "base/util/format.h"
#include "base/util/memory.h"

// A job may ask for absurdly much. Its totals stop here, which still fits in 64 bits.
#define TOTAL_MAX 1e18

// The same for its use, of which that of many jobs is added up.
#define USE_MAX 1e13

void users_init(struct users *users, const struct policy *policy, const struct cluster *cluster,
                struct use_measure measure)
{
    struct capacity capacity = cluster_capacity(cluster);
    *users = (struct users){.policy = policy,
                            .measure = measure,
                            .capacity = {.cpus = capacity.cpus, .gpus = capacity.bookable}};
    share_tree_init(&users->shares, policy, measure.half_life, measure.counts_billing);
}

void users_free(struct users *users)
{
    intern_free(&users->names);
    array_free(&users->list);
    share_tree_free(&users->shares);
}

uint32_t users_add(struct users *users, const char *name)
{
    uint32_t number = intern_add_text(&users->names, name);
    if (number == users->list.count) {
        struct user added = {.quota = policy_quota(users->policy, name)};
        array_push(&users->list, added);
    }
    return number;
}

static int64_t use_of(const struct users *users, const struct shape *shape,
                      const struct request *request)
{
    if (!users->measure.counts_billing)
        return shape->dominant_share;

    struct billing billing = shape_billing(shape);
    double use = request_billing(request, &billing);
    if (shape->accounting.qos)
        use *= shape->accounting.qos->usage_factor;
    return llround(fmin(use, USE_MAX));
}

void users_adopt_shape(struct users *users, struct shape *shape, const struct request *request)
{
    struct request_totals total = request_total(request);
    shape->total.cpus = llround(fmin(total.cpus, TOTAL_MAX));
    shape->total.gpus = llround(fmin(total.gpus, TOTAL_MAX));

    double share = fmax(ratio(total.cpus, (double)users->capacity.cpus),
                        ratio(total.gpus, (double)users->capacity.gpus));
    shape->dominant_share = max_i64(llround(fmin(share, 1) * SHARE_OF_ALL), 1);

    shape->user = NO_INDEX;
    shape->share_node = NO_INDEX;
    if (!policy_tells_users_apart(users->policy))
        return;

    const char *name = shape->attrs.names[QUEUE_NAME_USER];
    if (!name)
        name = "";
    shape->user = users_add(users, name);
    shape->share_node = share_tree_leaf(&users->shares, shape->accounting.association, name);
    shape->use = use_of(users, shape, request);
}

bool users_can_ever_run(const struct users *users, const struct shape *shape, struct error *why_not)
{
    if (shape->user == NO_INDEX)
        return true;

    struct quota quota = users->list.items[shape->user].quota;
    const char *name = users_name(users, shape->user);
    if (quota.jobs == 0)
        return fail(why_not, "the quota of %.80s allows no jobs", name);
    if (shape->total.gpus > quota.gpus)
        return fail(why_not, "it needs %s and the quota of %.80s is %s",
                    human_count(in_wholes(shape->total.gpus), "GPU").text, name,
                    exact_amount(quota.gpus).text);
    if (shape->total.cpus > quota.cpus)
        return fail(why_not, "it needs %s and the quota of %.80s is %s",
                    human_count(in_wholes(shape->total.cpus), "CPU").text, name,
                    exact_amount(quota.cpus).text);
    return true;
}

bool users_may_start(const struct users *users, const struct shape *shape)
{
    if (shape->attrs.max_running > 0 && shape->running_jobs >= shape->attrs.max_running)
        return false;
    if (shape->user == NO_INDEX)
        return true;

    const struct user *user = &users->list.items[shape->user];
    return user->held.jobs < user->quota.jobs &&
           shape->total.cpus <= user->quota.cpus - user->held.cpus &&
           shape->total.gpus <= user->quota.gpus - user->held.gpus;
}

void users_count_held(struct users *users, struct shape *shape, int64_t jobs)
{
    shape->running_jobs += jobs;
    INVARIANT(shape->running_jobs >= 0);
    if (shape->user == NO_INDEX)
        return;

    struct user *user = &users->list.items[shape->user];
    user->held.cpus += jobs * shape->total.cpus;
    user->held.gpus += jobs * shape->total.gpus;
    user->held.jobs += jobs;
}

// `jobs` is 1 for a start, and -1 for a stop.
static void add_running_jobs(struct users *users, struct shape *shape, int64_t jobs, int64_t time)
{
    users_count_held(users, shape, jobs);
    if (shape->user != NO_INDEX)
        share_tree_add_use(&users->shares, shape->share_node, jobs * shape->use, time);
}

void users_note_start(struct users *users, struct shape *shape, int64_t time)
{
    add_running_jobs(users, shape, 1, time);
}

void users_note_stop(struct users *users, struct shape *shape, int64_t time)
{
    add_running_jobs(users, shape, -1, time);
}

void users_note_part(struct users *users, const struct shape *shape, const struct shape *part,
                     int64_t jobs, int64_t time)
{
    if (shape->user != NO_INDEX && part->use != shape->use)
        share_tree_add_use(&users->shares, shape->share_node, jobs * (part->use - shape->use),
                           time);
}
