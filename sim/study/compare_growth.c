#include "sim/study/compare_growth.h"

#include <math.h>

#include "sim/study/loss_limit.h"

#define MAX_LOAD_FACTOR 20.0
#define MAX_SHARE_OF_JOB_LIMIT 0.9 // the number of jobs drawn varies, so some room is left

enum { MAX_YEARS = 10 };

void lifespan_put(json_t *object, struct lifespan lifespan)
{
    json_put_number(object, LASTS_FIGURE, lifespan_years(lifespan));
    json_put(object, "lasts_is_at_least", json_boolean(lifespan.is_lower_bound));
}

bool comparison_has_growth(const struct comparison *comparison)
{
    return comparison->study->first.yearly_growth > 0 && comparison->study->goals.count > 0;
}

struct point_key key_after_growth(const struct study *study, struct point_key key, int64_t tenths)
{
    key.growth = pow(1 + study->first.yearly_growth, (double)tenths / TENTHS_PER_YEAR);
    return key;
}

// The furthest that the search looks. A grown workload must stay under the limit on jobs.
static int64_t max_tenths(const struct study *study)
{
    double jobs = fmax((double)study->first_job_count, 1);
    double max_factor = fmin(MAX_LOAD_FACTOR, MAX_SHARE_OF_JOB_LIMIT * WORKLOAD_MAX_JOBS / jobs);
    double years = fmin(log(max_factor) / log1p(study->first.yearly_growth), MAX_YEARS);
    return max_i64((int64_t)(years * TENTHS_PER_YEAR), 0);
}

static bool still_passes(const json_t *summary)
{
    return json_is_true(json_object_get(summary, "meets")) && !loses_work(summary);
}

// Follows the search as far as the cache has its points. Returns whether it is over; if not,
// `needed` is the point that comes next.
static bool follow_search(const struct comparison *comparison, struct point_key key,
                          struct lifespan *lifespan, struct point_key *needed)
{
    int64_t limit = max_tenths(comparison->study);
    int64_t passing = 0;
    int64_t failing = limit + 1; // beyond the limit until some moment has failed

    while (passing + 1 < failing) {
        int64_t tenths = (passing + failing) / 2;
        if (failing > limit)
            tenths = min_i64(passing + TENTHS_PER_YEAR, limit);

        *needed = key_after_growth(comparison->study, key, tenths);
        const json_t *summary = point_cache_find(&comparison->cache, *needed);
        if (!summary)
            return false;
        if (still_passes(summary))
            passing = tenths;
        else
            failing = tenths;
    }

    *lifespan = (struct lifespan){.tenths = passing, .is_lower_bound = passing == limit};
    return true;
}

void growth_search_together(struct comparison *comparison, const struct point_key *keys,
                            size_t count)
{
    ARRAY(struct point_key) round = {0};
    do {
        round.count = 0;
        for (size_t index = 0; index < count; index++) {
            struct lifespan ignored;
            struct point_key needed;
            if (!follow_search(comparison, keys[index], &ignored, &needed))
                array_push(&round, needed);
        }
        point_cache_fetch(&comparison->cache, round.items, round.count);
    } while (round.count > 0 && !comparison->cache.failed);
    array_free(&round);
}

struct lifespan growth_search(struct comparison *comparison, struct point_key key)
{
    growth_search_together(comparison, &key, 1);

    struct lifespan lifespan = {0};
    struct point_key ignored;
    follow_search(comparison, key, &lifespan, &ignored);
    return lifespan;
}

json_t *growth_curve(const struct comparison *comparison, size_t option)
{
    json_t *curve = json_array();
    for (int64_t tenths = 0; tenths <= max_tenths(comparison->study); tenths++) {
        struct point_key key = key_after_growth(comparison->study, option_key(option), tenths);
        const json_t *summary = point_cache_find(&comparison->cache, key);
        if (!summary)
            continue;

        json_t *moment = json_object();
        json_put_number(moment, "years", (double)tenths / TENTHS_PER_YEAR);
        json_put_number(moment, "load", key.growth);
        json_put_number(moment, "overloaded", figure_get(summary, "overloaded"));
        json_put_number(moment, YEARLY_COST_FIGURE, figure_get(summary, YEARLY_COST_FIGURE));
        json_put(moment, "goals", json_deep_copy(json_object_get(summary, "goals")));
        json_array_append_new(curve, moment);
    }
    return curve;
}
