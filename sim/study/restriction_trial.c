#include "sim/study/restriction_trial.h"

#include "sim/study/loss_limit.h"

static bool meets(const struct goal *goal, const json_t *summary)
{
    return goal_allows(goal, goal_value(goal, summary));
}

static bool falls_short(const json_t *summary)
{
    return !json_is_true(json_object_get(summary, "meets")) || loses_work(summary);
}

// In how many respects `changed` is good enough where `original` is not.
static size_t count_mended(struct goals goals, const json_t *original, const json_t *changed)
{
    size_t mended = 0;
    for (size_t index = 0; index < goals.count; index++) {
        if (!meets(&goals.items[index], original) && meets(&goals.items[index], changed))
            mended++;
    }
    if (loses_work(original) && !loses_work(changed))
        mended++;
    return mended;
}

static const json_t *summary_without(struct point_cache *cache, struct point_key key,
                                     restriction_set lifted)
{
    key.lifted = lifted;
    return point_cache_get(cache, key);
}

// The restrictions that must go for the point to do as well as it does without any. Each is put
// back in turn, and stays if that does no harm.
static restriction_set find_those_to_blame(struct point_cache *cache, struct point_key key,
                                           restriction_set present)
{
    struct goals goals = cache->study->goals;
    const json_t *original = summary_without(cache, key, 0);
    size_t most_mended = count_mended(goals, original, summary_without(cache, key, present));
    if (most_mended == 0)
        return 0;

    restriction_set to_blame = present;
    for (enum restriction restriction = 0; restriction < RESTRICTIONS; restriction++) {
        restriction_set others = to_blame & ~restriction_bit(restriction);
        if (count_mended(goals, original, summary_without(cache, key, others)) >= most_mended)
            to_blame = others;
    }
    return to_blame;
}

json_t *restriction_names(restriction_set set)
{
    json_t *names = json_array();
    for (enum restriction restriction = 0; restriction < RESTRICTIONS; restriction++) {
        if (set & restriction_bit(restriction))
            json_array_append_new(names, json_string(RESTRICTION_NAMES[restriction]));
    }
    return names;
}

static json_t *describe_outcome(const json_t *summary)
{
    json_t *outcome = json_object();
    json_put(outcome, "goals", json_deep_copy(json_object_get(summary, "goals")));
    json_put(outcome, "loses_work", json_boolean(loses_work(summary)));
    return outcome;
}

json_t *try_without_restrictions(struct point_cache *cache, struct point_key key)
{
    restriction_set present = study_restrictions_at(cache->study, key.point);
    if (present == 0 || !falls_short(summary_without(cache, key, 0)))
        return json_null();

    restriction_set to_blame = find_those_to_blame(cache, key, present);
    restriction_set lifted = to_blame ? to_blame : present;
    const json_t *original = summary_without(cache, key, 0);

    json_t *result = json_object();
    json_put(result, "set", json_deep_copy(json_object_get(original, "set")));
    json_put(result, "lifted", restriction_names(lifted));
    json_put(result, "are_to_blame", json_boolean(to_blame != 0));
    json_put(result, "with", describe_outcome(original));
    json_put(result, "without", describe_outcome(summary_without(cache, key, lifted)));
    return result;
}
