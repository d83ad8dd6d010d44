// Fair share: the jobs of the user with the lowest score come first. The score is the user's use
// now, plus their past use, divided by their share. Each start raises it.
#include <math.h>

#include "scheduler/policies/builtin_rules.h"

static int64_t bias_by_score(const struct order_context *context, const struct shape *shape)
{
    struct user *user = &context->users->list.items[shape->user];
    user_catch_up(context->users, user, context->now);

    double score = (user->past_use + (double)user->use) / user->share;
    return llround(fmin(score, RANK_MAX));
}

static bool uses_past_use(const struct policy *policy)
{
    (void)policy;
    return true;
}

const struct order_rule ORDER_FAIR_SHARE = {
    .bias = bias_by_score,
    .moves_classes = true,
    .uses_past_use = uses_past_use,
    .guaranteed_order = QUEUE_ORDER_FAIR_SHARE,
    .keys = {"half_life", "shares"},
};
