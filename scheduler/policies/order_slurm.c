// Slurm's order. First comes a job that could preempt the other, then one that has a reservation,
// then the higher tier, and then the higher multifactor priority.
//
// A rank is minus the priority, plus a large step for each of the things that come before that. The
// age factor is the job's key: an earlier submit is a lower key, and the floor stops it counting
// beyond PriorityMaxAge. All the rest is the same for a whole class, and makes up its bias.
#include <math.h>

#include "base/util/memory.h"
#include "scheduler/core/preempt_rights.h"
#include "scheduler/policies/builtin_rules.h"
#include "scheduler/policies/fair_tree.h"
#include "scheduler/policies/priority_factors.h"
#include "scheduler/queue/queue.h"

// What a point of priority is worth in rank. A priority has 32 bits, and a tier 16.
#define RANK_PER_POINT 256.0
#define MAX_POINTS 0x1p32
#define RANK_PER_TIER (INT64_C(1) << 42)
#define RANK_PER_RESERVATION (INT64_C(1) << 58)
#define RANK_PER_QOS_LEVEL (INT64_C(1) << 59)

// What a sum of factors may lack of a whole number, by rounding alone.
#define POINTS_TOLERANCE 1e-6

// QOS that are further down a chain of preemption than this are served as if they were this far.
enum { MAX_QOS_LEVEL = 7 };

// The part of a shape's rank that never changes.
struct fixed_rank {
    bool is_known;
    int64_t steps; // for all that comes before the priority
    double points;
};

struct slurm_order {
    struct fair_tree ranking;
    int64_t next_ranking; // Slurm's PriorityCalcPeriod

    bool knows_accounts; // so the next members are set
    struct highest_priorities highest;
    uint32_t *qos_levels;           // by QOS: a higher one is served later; NULL if all are alike
    bool uses_levels;               // a job waits together with one that it could preempt
    bool *has_waiting;              // by QOS; scratch
    ARRAY(struct fixed_rank) fixed; // by shape

    uint64_t version;
    bool has_ageing_ceiling; // given out in this version, which therefore ends when time moves
    int64_t prepared_at;
};

// A job may have waited since before time 0. One that had its full age by then has the key 0.
static int64_t key_at(const struct slurm_tuning *tuning, int64_t submit_time)
{
    double points = (double)tuning->age_weight * (double)submit_time / (double)tuning->max_age;
    double full_age = RANK_PER_POINT * (double)tuning->age_weight;
    return llround(full_age) + llround(fmax(fmin(RANK_PER_POINT * points, RANK_MAX), -full_age));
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

static bool uses_past_use(const struct policy *policy)
{
    return policy->slurm.share_weight > 0;
}

// The levels of QOS.
//
// "Could preempt" does not order all pairs of jobs, and Slurm's sort then gives no order that can
// be stated. Here each QOS has a level, which is below that of every QOS that may preempt it.
// The levels count only while there is such a pair in the queue.

// The most that all factors but that of the QOS can set two jobs apart.
static double weight_of_other_factors(const struct slurm_tuning *tuning)
{
    double weight = (double)(tuning->age_weight + tuning->share_weight + tuning->size_weight +
                             tuning->partition_weight + tuning->account_weight);
    for (size_t index = 0; index < tuning->tres_weights.count; index++)
        weight += fabs(tuning->tres_weights.items[index].weight);
    return weight;
}

// Whether the priority alone puts each job before those that it could preempt.
static bool priority_follows_preemption(const struct policy *policy,
                                        struct highest_priorities highest)
{
    const struct accounts *accounts = &policy->accounts;
    double lead_needed = weight_of_other_factors(&policy->slurm);
    for (size_t first = 0; first < accounts->qos_count; first++) {
        const struct qos *preemptor = &accounts->qos[first];
        for (size_t second = 0; preemptor->preempts && second < accounts->qos_count; second++) {
            const struct qos *victim = &accounts->qos[second];
            double lead = priority_of_qos(&policy->slurm, highest, preemptor) -
                          priority_of_qos(&policy->slurm, highest, victim);
            if (lead <= lead_needed && list_has(preemptor->preempts, victim->name))
                return false;
        }
    }
    return true;
}

// A QOS that neither preempts nor is preempted takes the level of the one that does, and is nearest
// to it in priority. Among those that are equally near, it takes the one that is served first.
static uint32_t level_of_bystander(const struct accounts *accounts, const uint32_t *depths,
                                   const struct qos *bystander)
{
    int64_t least_distance = INT64_MAX;
    uint32_t level = 0;
    for (size_t index = 0; index < accounts->qos_count; index++) {
        const struct qos *other = &accounts->qos[index];
        if (!other->preempts && depths[index] == 0)
            continue;

        int64_t distance = llabs(other->priority - bystander->priority);
        if (distance < least_distance || (distance == least_distance && depths[index] < level)) {
            least_distance = distance;
            level = depths[index];
        }
    }
    return level;
}

static uint32_t *make_qos_levels(const struct accounts *accounts)
{
    uint32_t *depths = qos_depths_create(accounts);
    uint32_t *levels = memory_zeroed(accounts->qos_count, sizeof *levels);
    for (size_t index = 0; index < accounts->qos_count; index++) {
        const struct qos *qos = &accounts->qos[index];
        uint32_t level = depths[index];
        if (level == 0 && !qos->preempts)
            level = level_of_bystander(accounts, depths, qos);
        levels[index] = (uint32_t)min_i64(level, MAX_QOS_LEVEL);
    }

    free(depths);
    return levels;
}

static void learn_accounts(struct slurm_order *order, const struct policy *policy)
{
    order->knows_accounts = true;
    order->highest = highest_priorities_in(&policy->accounts);
    if (preempts_by(policy, PREEMPT_BY_QOS) &&
        !priority_follows_preemption(policy, order->highest)) {
        order->qos_levels = make_qos_levels(&policy->accounts);
        order->has_waiting = memory_zeroed(policy->accounts.qos_count, sizeof *order->has_waiting);
    }
}

static void mark_waiting_qos(const struct order_context *context, const class_list *classes)
{
    struct slurm_order *order = context->state;
    for (size_t index = 0; index < classes->count; index++) {
        const struct shape *shape =
            context->queue->classes.items[classes->items[index].number].shape;
        if (shape->accounting.qos)
            order->has_waiting[shape->accounting.qos - context->policy->accounts.qos] = true;
    }
}

static bool preemptor_waits_with_victim(const struct order_context *context)
{
    const struct accounts *accounts = &context->policy->accounts;
    bool *has_waiting = ((struct slurm_order *)context->state)->has_waiting;
    memset(has_waiting, false, accounts->qos_count * sizeof *has_waiting);
    mark_waiting_qos(context, &context->queue->active);
    mark_waiting_qos(context, &context->queue->held);

    for (size_t first = 0; first < accounts->qos_count; first++) {
        for (size_t second = 0; has_waiting[first] && second < accounts->qos_count; second++) {
            if (has_waiting[second] &&
                list_has(accounts->qos[first].preempts, accounts->qos[second].name))
                return true;
        }
    }
    return false;
}

// Ranks.

static void prepare(const struct order_context *context)
{
    struct slurm_order *order = context->state;
    if (order->has_ageing_ceiling && context->now != order->prepared_at) {
        order->version++;
        order->has_ageing_ceiling = false;
    }
    order->prepared_at = context->now;

    if (order->qos_levels && order->uses_levels != preemptor_waits_with_victim(context)) {
        order->uses_levels = !order->uses_levels;
        order->version++;
    }

    if (!uses_past_use(context->policy) || context->now < order->next_ranking)
        return;

    int64_t period = context->policy->slurm.calc_period;
    fair_tree_rank(&order->ranking, &context->users->shares, context->now);
    order->next_ranking = (context->now / period + 1) * period;
    order->version++;
}

static uint64_t version(const struct order_context *context)
{
    const struct slurm_order *order = context->state;
    return order->version;
}

static int64_t steps_before_priority(const struct order_context *context, const struct shape *part)
{
    int64_t tier = part->partition.tier;
    int64_t reservations = part->attrs.names[QUEUE_NAME_RESERVATION] ? 1 : 0;
    if (preempts_by(context->policy, PREEMPT_BY_TIER))
        return -RANK_PER_TIER * (2 * tier + reservations);

    return -RANK_PER_TIER * tier - RANK_PER_RESERVATION * reservations;
}

// A job has a priority for each of its partitions, and waits at the best of those places.
static struct fixed_rank best_of_parts(const struct order_context *context,
                                       const struct shape *shape)
{
    struct slurm_order *order = context->state;
    if (!order->knows_accounts)
        learn_accounts(order, context->policy);

    struct fixed_rank best = {0};
    for (const struct shape *part = shape; part; part = part->alternative) {
        // Further alternatives within one partition are only other ways to run there.
        if (part != shape && part->partition.name == shape->partition.name)
            continue;

        struct fixed_rank rank = {.is_known = true,
                                  .steps = steps_before_priority(context, part),
                                  .points = priority_of_part(context, order->highest, part)};
        bool is_better =
            rank.steps < best.steps || (rank.steps == best.steps && rank.points > best.points);
        if (!best.is_known || is_better)
            best = rank;
    }
    return best;
}

static struct fixed_rank fixed_rank_of(const struct order_context *context,
                                       const struct shape *shape)
{
    struct slurm_order *order = context->state;
    while (order->fixed.count <= shape->number)
        array_push(&order->fixed, (struct fixed_rank){0});

    struct fixed_rank *fixed = &order->fixed.items[shape->number];
    if (!fixed->is_known)
        *fixed = best_of_parts(context, shape);

    struct fixed_rank rank = *fixed;
    const struct qos *qos = shape->accounting.qos;
    if (order->uses_levels && qos)
        rank.steps += RANK_PER_QOS_LEVEL * order->qos_levels[qos - context->policy->accounts.qos];
    return rank;
}

// The job's priority without its age.
static double points_of(const struct order_context *context, const struct shape *shape,
                        struct fixed_rank fixed)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    const struct slurm_order *order = context->state;
    double points = fixed.points;
    if (tuning->share_weight > 0) {
        const struct share_tree *tree = &context->users->shares;
        double factor = fair_tree_factor(&order->ranking, tree, shape->share_node);
        points += (double)tuning->share_weight * factor;
    }

    // Slurm drops the fraction of the whole sum. Where jobs age, that sum never stands still, and
    // to keep the fraction is the nearest that a fixed order can come.
    if (tuning->age_weight == 0)
        return floor(points + POINTS_TOLERANCE);
    return points;
}

static int64_t rank_of(struct fixed_rank fixed, double points)
{
    if (fabs(points) > MAX_POINTS)
        points = copysign(MAX_POINTS, points);
    return fixed.steps - llround(RANK_PER_POINT * points);
}

static int64_t bias_by_factors(const struct order_context *context, const struct shape *shape)
{
    struct fixed_rank fixed = fixed_rank_of(context, shape);
    return rank_of(fixed, points_of(context, shape, fixed));
}

// Slurm lets no priority fall below 1, whatever the job's --nice. The job field `priority` is not
// Slurm's, and counts on top of that.
static double least_points_of(const struct shape *shape)
{
    return (double)(1 + shape->attrs.priority + shape->attrs.nice);
}

static int64_t rank_of_lowest_priority(const struct order_context *context,
                                       const struct shape *shape)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    struct fixed_rank fixed = fixed_rank_of(context, shape);
    double least_points = least_points_of(shape);
    if (tuning->is_basic || points_of(context, shape, fixed) >= least_points)
        return INT64_MAX;

    struct slurm_order *order = context->state;
    if (tuning->age_weight > 0)
        order->has_ageing_ceiling = true;
    return key_at(tuning, context->now) + rank_of(fixed, least_points);
}

static double priority_in_part(const struct order_context *context, const struct shape *shape,
                               const struct shape *part, const struct submission *job)
{
    const struct slurm_tuning *tuning = &context->policy->slurm;
    struct slurm_order *order = context->state;
    if (!order->knows_accounts)
        learn_accounts(order, context->policy);

    struct shape with_limit = *part;
    with_limit.attrs.limit = min_i64(job->limit, PLANNED_WITHOUT_LIMIT);
    struct fixed_rank fixed = {.points = priority_of_part(context, order->highest, &with_limit)};

    double age = fmin((double)(context->now - job->time) / (double)tuning->max_age, 1);
    double points = points_of(context, shape, fixed) + (double)tuning->age_weight * age;
    return fmax(points, least_points_of(shape));
}

static struct use_measure use_measure(const struct policy *policy)
{
    return (struct use_measure){.counts_billing = true, .half_life = policy->slurm.half_life};
}

static void *create(void)
{
    return memory_zeroed(1, sizeof(struct slurm_order));
}

static void destroy(void *state)
{
    struct slurm_order *order = state;
    fair_tree_free(&order->ranking);
    free(order->qos_levels);
    free(order->has_waiting);
    array_free(&order->fixed);
    free(order);
}

static void carry_over(const struct order_context *to, const struct order_context *from)
{
    struct slurm_order *order = to->state;
    const struct slurm_order *old = from->state;
    order->next_ranking = old->next_ranking;
    order->version++;
    fair_tree_carry_over(&order->ranking, &to->users->shares, &old->ranking, &from->users->shares);
}

const struct order_rule ORDER_SLURM = {
    .key = key_by_age,
    .bias = bias_by_factors,
    .ceiling = rank_of_lowest_priority,
    .floor = key_at_max_age,
    .moves_classes = true,
    .version = version,
    .priority = priority_in_part,
    .prepare = prepare,
    .create = create,
    .destroy = destroy,
    .carry_over = carry_over,
    .uses_past_use = uses_past_use,
    .use_measure = use_measure,
    .uses_priorities = true,
    .serves_preemptors_first = true,
    .keys = {"preempt", "shares", "users", "age_weight", "fair_share_weight", "qos_weight",
             "account_weight", "partition_weight", "size_weight"},
};
