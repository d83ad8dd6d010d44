// The search goes along one axis. With others, it is made once for each of their combinations
// ("lines"), and the cheapest result wins.
#include "sim/study/plan.h"

#include <fnmatch.h>
#include <math.h>

#include "base/metrics/summary.h"
#include "base/util/memory.h"
#include "sim/study/loss_limit.h"
#include "sim/study/probes.h"

#define NONE SIZE_MAX

enum {
    MAX_LINES = 1000,
    NEIGHBOURS = 2,   // on each side of the answer
    SCOUTS = 8,       // tried evenly over a line whose top fails
    MAX_GROWTH = 400, // per cent
    LOOKS_AT_GROWTH = 8,
};

enum standard {
    GOALS_THAT_THE_TOP_MEETS,
    ALL_GOALS,
    ALL_GOALS_CONFIRMED,
};

struct plan {
    struct study *study;
    struct probes probes;
    size_t values, stride, lines;
};

static size_t point_at(const struct plan *plan, size_t line, size_t value)
{
    return (line / plan->stride * plan->values + value) * plan->stride + line % plan->stride;
}

static json_t *look(struct plan *plan, size_t line, size_t value, enum draws draws)
{
    return probes_look(&plan->probes, point_at(plan, line, value), draws, 1);
}

static bool have_same_jobs(const json_t *summary, const json_t *other)
{
    const char *key;
    const json_t *value;
    json_object_foreach (json_object_get(summary, "set"), key, value)
        if (!key_keeps_jobs(key) &&
            !json_equal(value, json_object_get(json_object_get(other, "set"), key)))
            return false;
    return true;
}

// Even where they are little of the work, jobs that a larger cluster would run must run. So a point
// may reject only as many jobs as the largest cluster does, unless a goal says otherwise.
static bool rejects_too_many(struct plan *plan, const json_t *summary, enum draws draws)
{
    if (goals_allow_rejections(plan->study->goals))
        return false;
    double rejected = json_figure(summary, "jobs.rejected");
    for (size_t line = 0; rejected > 0 && line < plan->lines; line++) {
        const json_t *top = look(plan, line, plan->values - 1, draws);
        if (have_same_jobs(summary, top) && rejected > json_figure(top, "jobs.rejected"))
            return true;
    }
    return false;
}

static bool loses_work(const json_t *summary)
{
    return json_is_true(json_object_get(summary, "loses_work"));
}

static bool meets_without_loss(const json_t *summary)
{
    return json_is_true(json_object_get(summary, "meets")) && !loses_work(summary);
}

static bool meets_on(struct plan *plan, size_t line, size_t value, enum draws draws)
{
    const json_t *summary = look(plan, line, value, draws);
    return meets_without_loss(summary) && !rejects_too_many(plan, summary, draws);
}

static bool meets(struct plan *plan, size_t line, size_t value, enum standard standard)
{
    const json_t *summary = look(plan, line, value, SEARCH_DRAWS);
    if (standard != GOALS_THAT_THE_TOP_MEETS)
        return meets_on(plan, line, value, SEARCH_DRAWS) &&
               (standard == ALL_GOALS || !json_is_true(json_object_get(summary, "random")) ||
                meets_on(plan, line, value, FRESH_DRAWS));
    const json_t *top = look(plan, line, plan->values - 1, SEARCH_DRAWS);
    for (size_t index = 0; index < plan->study->goals.count; index++) {
        const struct goal *goal = &plan->study->goals.items[index];
        if (goal_allows(goal, goal_value(goal, top)) &&
            !goal_allows(goal, goal_value(goal, summary)))
            return false;
    }
    if (loses_work(summary) && !loses_work(top))
        return false;
    return !rejects_too_many(plan, summary, SEARCH_DRAWS);
}

// The first value from `low` to `high` that meets the standard, given that `high` does.
static size_t bisect(struct plan *plan, size_t line, size_t low, size_t high,
                     enum standard standard)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (meets(plan, line, middle, standard))
            high = middle;
        else
            low = middle + 1;
    }
    return high;
}

// Goals such as a least utilization fail at the top, and leave only a stretch in the middle.
static size_t find_any(struct plan *plan, size_t line)
{
    size_t top = plan->values - 1;
    if (meets(plan, line, top, ALL_GOALS))
        return top;
    size_t value = bisect(plan, line, 0, top, GOALS_THAT_THE_TOP_MEETS);
    for (size_t scout = 0; scout < SCOUTS; scout++)
        if (meets(plan, line, value + (top - value) * scout / SCOUTS, ALL_GOALS))
            return value + (top - value) * scout / SCOUTS;
    return NONE;
}

// More nodes can mean more waiting, so a failure does not rule out everything below it.
static size_t find_least(struct plan *plan, size_t line)
{
    size_t value = find_any(plan, line);
    if (value == NONE)
        return NONE;
    value = bisect(plan, line, 0, value, ALL_GOALS);
    for (size_t below = value; below > 0 && value - below < NEIGHBOURS;)
        if (meets(plan, line, --below, ALL_GOALS))
            value = below;
    return value;
}

// The search picks a value that was lucky on its own draws; fresh ones have no such bias.
static size_t confirm(struct plan *plan, size_t line, size_t value)
{
    size_t low = value;
    for (size_t step = 1; !meets(plan, line, value, ALL_GOALS_CONFIRMED); step *= 2) {
        if (value == plan->values - 1)
            return NONE;
        low = value + 1;
        value = value + step < plan->values ? value + step : plan->values - 1;
    }
    return bisect(plan, line, low, value, ALL_GOALS_CONFIRMED);
}

static json_t *set_of(struct plan *plan, size_t line, size_t value)
{
    return json_deep_copy(json_object_get(look(plan, line, value, SEARCH_DRAWS), "set"));
}

static bool bears(struct plan *plan, size_t point, int percent)
{
    const json_t *grown = probes_look(&plan->probes, point, SEARCH_DRAWS, percent / 100.0);
    return meets_without_loss(grown);
}

static void add_growth(struct plan *plan, size_t point, json_t *answer)
{
    int cap = (int)min_i64(MAX_GROWTH, INT64_C(90) * WORKLOAD_MAX_JOBS /
                                           max_i64((int64_t)plan->study->first_jobs, 1));
    int low = 100;
    int high = 100;
    for (int step = 16; high < cap && high == low; step *= 2)
        if (bears(plan, point, high = (int)min_i64(low + step, cap)))
            low = high;
    while (high - low > 1)
        *(bears(plan, point, (low + high) / 2) ? &low : &high) = (low + high) / 2;

    // Listed jobs that all arrive at once cannot arrive any faster.
    const json_t *now = probes_look(&plan->probes, point, SEARCH_DRAWS, 1);
    const json_t *grown = probes_look(&plan->probes, point, SEARCH_DRAWS, high / 100.0);
    bool grew =
        !json_equal(json_object_get(now, "offered_load"), json_object_get(grown, "offered_load")) ||
        !json_equal(json_object_get(now, "jobs"), json_object_get(grown, "jobs"));
    json_put(answer, "growth", grew ? json_of_number((low - 100) / 100.0) : json_null());
    json_put(answer, "growth_is_at_least", json_boolean(grew && low == high));
}

struct candidate {
    size_t line, value;
    size_t unconfirmed; // a lower value that failed only on fresh draws; or NONE
};

// The GPUs of the nodes that the point's `cluster.POOL.nodes` keys count; null if it has none.
static json_t *gpus_of_varied_nodes(struct plan *plan, size_t point)
{
    const struct study *study = plan->study;
    bool varies_nodes = false;
    double gpus = 0;
    for (size_t axis = 0; axis < study->axis_count && !plan->probes.failed; axis++) {
        if (fnmatch("cluster.*.nodes", study->axes[axis].key, 0) != 0)
            continue;
        varies_nodes = true;
        gpus += study_gpus_of_nodes(study, point, axis);
    }
    if (!varies_nodes || isnan(gpus))
        return json_null();
    return json_of_number(gpus);
}

static json_t *answer_of(struct plan *plan, struct candidate best)
{
    const json_t *summary = look(plan, best.line, best.value, SEARCH_DRAWS);
    json_t *answer = json_object();
    json_put(answer, "price_per_hour",
             json_deep_copy(json_find(summary, "cluster.price_per_hour")));
    json_put(answer, "gpus", gpus_of_varied_nodes(plan, point_at(plan, best.line, best.value)));
    json_put(answer, "cost", json_deep_copy(json_object_get(summary, "cost")));
    json_put(answer, "goals", json_deep_copy(json_object_get(summary, "goals")));
    bool is_random = json_is_true(json_object_get(summary, "random"));
    json_put(answer, "fresh_goals",
             is_random ? json_deep_copy(json_object_get(
                             look(plan, best.line, best.value, FRESH_DRAWS), "goals"))
                       : json_null());
    json_put(answer, "unconfirmed",
             best.unconfirmed == NONE ? json_null() : set_of(plan, best.line, best.unconfirmed));
    json_put(answer, "is_lowest_tried", json_boolean(best.value == 0));
    json_t *failing = json_put(answer, "larger_that_fail", json_array());
    for (size_t value = best.value + 1; value <= best.value + NEIGHBOURS && value < plan->values;
         value++)
        if (!meets(plan, best.line, value, ALL_GOALS))
            json_array_append_new(failing, set_of(plan, best.line, value));
    add_growth(plan, point_at(plan, best.line, best.value), answer);
    return answer;
}

static bool is_cheaper(struct plan *plan, struct candidate a, struct candidate b)
{
    static const char *const MEASURES[] = {"cluster.price_per_hour", "cluster.gpus",
                                           "cluster.cpus"};
    for (size_t index = 0; index < LENGTH(MEASURES); index++) {
        double own = json_figure(look(plan, a.line, a.value, SEARCH_DRAWS), MEASURES[index]);
        double other = json_figure(look(plan, b.line, b.value, SEARCH_DRAWS), MEASURES[index]);
        if (own != other)
            return own < other;
    }
    return a.value < b.value;
}

static void search(struct plan *plan, json_t *summary)
{
    struct candidate best = {.value = NONE};
    json_t *candidates = json_array();
    for (size_t line = 0; line < plan->lines && !plan->probes.failed; line++) {
        size_t found = find_least(plan, line);
        size_t value = found == NONE ? NONE : confirm(plan, line, found);
        struct candidate candidate = {line, value, value == found ? NONE : found};
        if (value == NONE)
            continue;
        json_array_append_new(candidates, set_of(plan, line, value));
        if (best.value == NONE || is_cheaper(plan, candidate, best))
            best = candidate;
    }
    json_t *answer = best.value == NONE ? NULL : answer_of(plan, best);
    json_put(summary, "best", answer ? set_of(plan, best.line, best.value) : json_null());
    json_put(summary, "answer", answer ? answer : json_null());
    json_put(summary, "candidates", candidates);
}

static int by_point(const void *a, const void *b)
{
    return compare_i64((int64_t)((const struct probe *)a)->point,
                       (int64_t)((const struct probe *)b)->point);
}

static const char *shortfall_of(struct plan *plan, const struct probe *probe)
{
    if (!json_is_true(json_object_get(probe->summary, "meets")))
        return "goals";
    if (rejects_too_many(plan, probe->summary, SEARCH_DRAWS))
        return "rejections";
    if (loses_work(probe->summary))
        return "lost_work";
    const json_t *fresh = probes_recall(&plan->probes, probe->point, FRESH_DRAWS, 1);
    bool held =
        !fresh || (meets_without_loss(fresh) && !rejects_too_many(plan, fresh, FRESH_DRAWS));
    return held ? NULL : "fresh_seeds";
}

static void list_tried(struct plan *plan, json_t *summary, struct points *tried)
{
    ARRAY(struct probe) own = {0};
    for (size_t index = 0; index < plan->probes.list.count; index++)
        if (plan->probes.list.items[index].draws == SEARCH_DRAWS &&
            plan->probes.list.items[index].growth == 1)
            array_push(&own, plan->probes.list.items[index]);
    if (own.count > 0)
        qsort(own.items, own.count, sizeof *own.items, by_point);
    json_t *points = json_put(summary, "points", json_array());
    for (size_t index = 0; index < own.count; index++) {
        json_t *point = json_deep_copy(own.items[index].summary);
        const char *shortfall = shortfall_of(plan, &own.items[index]);
        json_put(point, "meets", json_boolean(!shortfall));
        json_put(point, "shortfall", shortfall ? json_string(shortfall) : NULL);
        if (json_is_true(json_object_get(point, "random")))
            json_put(summary, "random", json_true());
        json_array_append_new(points, point);
        const struct point *from = &plan->probes.points.list.items[own.items[index].place];
        struct point *to = points_add(tried, json_incref(from->heading));
        for (size_t run = 0; run < tried->replications; run++)
            to->runs[run] = memory_text(from->runs[run]);
    }
    array_free(&own);
}

bool plan_check(const struct study *study, struct error *error)
{
    const struct axis *along = &study->axes[study->along];
    if (study->goals.count == 0)
        return fail(error, "a plan needs something to meet; add such as --goal 'wait.p95<30m'");
    if (!along->is_ordered)
        return fail_at(error, along->origin,
                       "a plan searches through rising numbers in one unit, as "
                       "in 4..64 or 4,8,16; `sweep` compares other values");
    return study->point_count / along->count <= MAX_LINES ||
           fail(error, "the keys beside %s have over 1,000 combinations; give fewer values",
                along->key);
}

json_t *plan_perform(struct study *study, struct points *tried, struct error *error)
{
    size_t replications = tried->replications = study->first.replications;
    size_t values = study->axes[study->along].count;
    struct plan plan = {study,
                        {study, error, .points.replications = replications},
                        values,
                        study_stride(study, study->along),
                        study->point_count / values};
    double looks = (double)plan.lines * (log2((double)values) + 3) + NEIGHBOURS + LOOKS_AT_GROWTH;
    if (study->progress)
        study->progress->total = (int64_t)(looks * (double)replications) * STEPS_PER_RUN;
    json_t *summary = study_heading(study, "plan");
    search(&plan, summary);
    if (!plan.probes.failed)
        list_tried(&plan, summary, tried);
    bool failed = plan.probes.failed;
    probes_free(&plan.probes);
    if (failed)
        json_decref(summary);
    return failed ? NULL : summary;
}
