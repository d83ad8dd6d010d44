// Slurm's order: by the partition's tier, and then by the multifactor priority, highest first.
//
// A rank is minus the priority. The age factor is the job's key: an earlier submit is a lower key,
// and the floor stops it counting beyond PriorityMaxAge. All other factors are the same for a whole
// class, and make up its bias.
#include <math.h>

#include "base/util/memory.h"
#include "scheduler/policies/builtin_rules.h"

// What a point of priority is worth in rank.
#define RANK_PER_POINT 256.0

// What a tier is worth: more than any sum of 32-bit weights.
#define RANK_PER_TIER (INT64_C(1) << 44)

// Turns a user's use over their share into an integer, finely enough to keep users apart.
#define USE_SCALE 1e6

struct slurm_order {
    int64_t next_ranking;        // of the users; Slurm's PriorityCalcPeriod
    ARRAY(double) share_factors; // by user; it lacks those who have come since the last ranking
    struct heap users_by_use;    // scratch

    uint64_t version;
    bool has_ageing_ceiling; // given out in this version, which therefore ends when time moves
    int64_t prepared_at;
};

static int64_t key_at(const struct slurm_tuning *tuning, int64_t submit_time)
{
    double points = (double)tuning->age_weight * (double)submit_time / (double)tuning->max_age;
    return llround(fmax(fmin(RANK_PER_POINT * points, RANK_MAX), 0));
}

static int64_t key_by_age(const struct policy *policy, const struct submission *job)
{
    return key_at(&policy->slurm, job->time);
}

static int64_t key_at_max_age(const struct order_context *context)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    return key_at(tuning, context->now - tuning->max_age);
}

// A user who has come since the last ranking had no use then.
static double share_factor(const struct slurm_order *order, uint32_t user)
{
    if (user >= order->share_factors.count)
        return 1;
    return order->share_factors.items[user];
}

// Fair Tree, with all users as siblings. A user without any use has the factor 1. For each other,
// it is the number of users who have used at least as much, over the number of all users. Those
// include root, and the site's idle users.
static void rank_users(const struct order_context *context)
{
    struct slurm_order *order = context->state;
    struct users *users = context->users;
    struct heap *by_use = &order->users_by_use;
    for (uint32_t number = 0; number < users->list.count; number++) {
        struct user *user = &users->list.items[number];
        user_catch_up(users, user, context->now);
        int64_t use = llround(fmin(USE_SCALE * user->past_use / user->share, RANK_MAX));
        heap_set(by_use, number, use, number);
    }

    array_reserve(&order->share_factors, users->list.count);
    order->share_factors.count = users->list.count;
    int64_t all_users = max_i64((int64_t)users->list.count + 1, context->policy->slurm.users);

    double factor = 1;
    int64_t previous_use = 0;
    for (size_t users_left = users->list.count; users_left > 0; users_left--) {
        struct heap_entry next = heap_pop(by_use);
        if (next.key != previous_use)
            factor = (double)users_left / (double)all_users;
        previous_use = next.key;
        order->share_factors.items[next.item] = factor;
    }
}

static bool uses_past_use(const struct policy *policy)
{
    return policy->slurm.share_weight > 0;
}

static void prepare(const struct order_context *context)
{
    struct slurm_order *order = context->state;
    if (order->has_ageing_ceiling && context->now != order->prepared_at) {
        order->version++;
        order->has_ageing_ceiling = false;
    }
    order->prepared_at = context->now;

    if (!uses_past_use(context->policy) || context->now < order->next_ranking)
        return;

    int64_t period = context->policy->slurm.calc_period;
    rank_users(context);
    order->next_ranking = (context->now / period + 1) * period;
    order->version++;
}

static uint64_t version(const struct order_context *context)
{
    const struct slurm_order *order = context->state;
    return order->version;
}

// The mean of the job's parts of the cluster's nodes and of its CPUs.
static double size_factor(const struct order_context *context, const struct shape *shape)
{
    double of_nodes = ratio((double)max_i64(shape->min_nodes, 1), context->node_count);
    double of_cpus = ratio((double)shape->total.cpus, (double)context->users->capacity.cpus);
    double size = fmin((of_nodes + of_cpus) / 2, 1);

    if (context->policy->slurm.favours_small)
        return 1 - size;
    return size;
}

static int64_t rank_of_points(const struct shape *shape, double points)
{
    return -RANK_PER_TIER * shape->partition.tier - llround(RANK_PER_POINT * points);
}

static int64_t bias_by_factors(const struct order_context *context, const struct shape *shape)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    double points = (double)shape->attrs.priority +
                    (double)tuning->size_weight * size_factor(context, shape) +
                    (double)tuning->partition_weight * shape->partition.factor;
    if (shape->user != NO_INDEX)
        points += (double)tuning->share_weight * share_factor(context->state, shape->user);
    return rank_of_points(shape, points);
}

// Slurm lets no priority fall below 1, whatever the job's --nice. The job field `priority` is not
// Slurm's, and counts on top of that.
static int64_t rank_of_lowest_priority(const struct order_context *context,
                                       const struct shape *shape)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    if (tuning->is_basic)
        return INT64_MAX;

    double points = (double)(1 + shape->attrs.priority + shape->attrs.nice);
    int64_t lowest = rank_of_points(shape, points);
    if (bias_by_factors(context, shape) <= lowest)
        return INT64_MAX;

    struct slurm_order *order = context->state;
    if (tuning->age_weight > 0)
        order->has_ageing_ceiling = true;
    return key_at(tuning, context->now) + lowest;
}

static struct use_measure use_measure(const struct policy *policy)
{
    return (struct use_measure){.counts_cpus = true, .half_life = policy->slurm.half_life};
}

static void *create(void)
{
    return memory_zeroed(1, sizeof(struct slurm_order));
}

static void destroy(void *state)
{
    struct slurm_order *order = state;
    array_free(&order->share_factors);
    heap_free(&order->users_by_use);
    free(order);
}

static void carry_over(const struct order_context *to, const struct order_context *from)
{
    struct slurm_order *order = to->state;
    const struct slurm_order *old = from->state;
    order->next_ranking = old->next_ranking;

    for (uint32_t number = 0; number < to->users->list.count; number++) {
        uint32_t old_number = users_find(from->users, users_name(to->users, number));
        array_push(&order->share_factors, share_factor(old, old_number));
    }
}

const struct order_rule ORDER_SLURM = {
    .key = key_by_age,
    .bias = bias_by_factors,
    .ceiling = rank_of_lowest_priority,
    .floor = key_at_max_age,
    .moves_classes = true,
    .version = version,
    .prepare = prepare,
    .create = create,
    .destroy = destroy,
    .carry_over = carry_over,
    .uses_past_use = uses_past_use,
    .use_measure = use_measure,
    .uses_priorities = true,
    .keys = {"preempt", "shares", "users"},
};
