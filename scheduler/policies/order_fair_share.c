// Fair share: the jobs of the user with the lowest score come first. The score is the user's use
// now, plus their past use, divided by their share. Each start raises it.
//
// An account has a score too. Two jobs are compared by the scores of their accounts at the top of
// the tree, then by those one level down, and so on to their users. No one number says all that, so
// the users who have waiting jobs are sorted, and a user's bias is their place.
#include <math.h>

#include "base/util/memory.h"
#include "scheduler/policies/builtin_rules.h"
#include "scheduler/queue/queue.h"

// A leaf of the share tree, and where its scores are: its own first, and that of the top last.
struct waiting_user {
    uint32_t leaf;
    size_t first_score;
    size_t depth;
};

struct fair_share_order {
    ARRAY(int64_t) places; // by node; NO_PLACE for all but the waiting users
    ARRAY(struct waiting_user) waiting;
    ARRAY(int64_t) scores;

    // The places hold until one of these moves.
    int64_t now;
    uint64_t use_changes;
    uint64_t submissions;
};

enum { NO_PLACE = -1 };

static int64_t score_of(struct share_tree *tree, uint32_t number, int64_t now)
{
    const struct share_node *node = &tree->nodes.items[number];
    if (node->shares == SHARES_OF_PARENT)
        return 0;
    if (node->shares == 0)
        return (int64_t)RANK_MAX;

    share_tree_catch_up(tree, number, now);
    double score = (node->past_use + (double)node->use) / node->shares;
    return llround(fmin(score, RANK_MAX));
}

static void add_waiting_users(const struct order_context *context, const class_list *classes)
{
    struct fair_share_order *order = context->state;
    struct share_tree *tree = &context->users->shares;
    for (size_t index = 0; index < classes->count; index++) {
        uint32_t number = classes->items[index].number;
        uint32_t leaf = context->queue->classes.items[number].shape->share_node;
        if (order->places.items[leaf] != NO_PLACE)
            continue;

        struct waiting_user user = {.leaf = leaf, .first_score = order->scores.count};
        for (uint32_t node = leaf; node != SHARE_ROOT; node = tree->nodes.items[node].parent) {
            int64_t score = score_of(tree, node, context->now);
            array_push(&order->scores, score);
            user.depth++;
        }
        array_push(&order->waiting, user);
        order->places.items[leaf] = 0;
    }
}

// Level 0 is the top of the tree. Below the user's own level, the score is 0.
static int64_t score_at(const struct fair_share_order *order, const struct waiting_user *user,
                        size_t level)
{
    if (level >= user->depth)
        return 0;
    return order->scores.items[user->first_score + user->depth - 1 - level];
}

static int by_scores(const void *left, const void *right, void *order)
{
    const struct waiting_user *a = left;
    const struct waiting_user *b = right;
    for (size_t level = 0; level < a->depth || level < b->depth; level++) {
        int difference = compare_i64(score_at(order, a, level), score_at(order, b, level));
        if (difference != 0)
            return difference;
    }
    return 0;
}

static void sort_waiting_users(const struct order_context *context)
{
    struct fair_share_order *order = context->state;
    for (size_t index = 0; index < order->waiting.count; index++)
        order->places.items[order->waiting.items[index].leaf] = NO_PLACE;
    order->waiting.count = 0;
    order->scores.count = 0;

    add_waiting_users(context, &context->queue->active);
    add_waiting_users(context, &context->queue->held);
    if (order->waiting.count == 0)
        return;

    struct waiting_user *users = order->waiting.items;
    qsort_r(users, order->waiting.count, sizeof *users, by_scores, order);

    // Users with equal scores share a place, so that their jobs go in order of submission.
    int64_t place = 0;
    for (size_t index = 1; index < order->waiting.count; index++) {
        if (by_scores(&users[index - 1], &users[index], order) != 0)
            place++;
        order->places.items[users[index].leaf] = place;
    }
}

static int64_t bias_by_score(const struct order_context *context, const struct shape *shape)
{
    struct share_tree *tree = &context->users->shares;
    if (context->policy->accounts.association_count == 0)
        return score_of(tree, shape->share_node, context->now);

    struct fair_share_order *order = context->state;
    while (order->places.count < tree->nodes.count)
        array_push(&order->places, NO_PLACE);

    if (order->now != context->now || order->use_changes != tree->changes ||
        order->submissions != context->queue->submissions) {
        sort_waiting_users(context);
        order->now = context->now;
        order->use_changes = tree->changes;
        order->submissions = context->queue->submissions;
    }
    return order->places.items[shape->share_node];
}

static bool uses_past_use(const struct policy *policy)
{
    (void)policy;
    return true;
}

static void *create(void)
{
    return memory_zeroed(1, sizeof(struct fair_share_order));
}

static void destroy(void *state)
{
    struct fair_share_order *order = state;
    array_free(&order->places);
    array_free(&order->waiting);
    array_free(&order->scores);
    free(order);
}

const struct order_rule ORDER_FAIR_SHARE = {
    .bias = bias_by_score,
    .moves_classes = true,
    .create = create,
    .destroy = destroy,
    .uses_past_use = uses_past_use,
    .guaranteed_order = QUEUE_ORDER_FAIR_SHARE,
    .keys = {"half_life", "shares"},
};
