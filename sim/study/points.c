#include "sim/study/points.h"

#include <math.h>

#include "base/metrics/average.h"
#include "base/metrics/interval.h"
#include "base/util/memory.h"
#include "sim/study/loss_limit.h"

static const char *const ALWAYS_COMPARED[] = {"wait.mean",        "wait.p95", "turnaround.mean",
                                              "gpu_hours.wasted", "makespan", "cost"};

struct point *points_add(struct points *points, json_t *heading)
{
    array_push(&points->list,
               (struct point){heading, memory_zeroed(points->replications, sizeof(char *)),
                              points->list.count});
    return &array_last(&points->list);
}

void points_free(struct points *points)
{
    while (points->list.count > 0) {
        struct point point = array_pop(&points->list);
        for (size_t run = 0; run < points->replications; run++)
            free(point.runs[run]);
        free(point.runs);
        json_decref(point.heading);
    }
    array_free(&points->list);
}

// A list of the runs that are there, as trees.
static json_t *trees_of(const struct point *point, size_t replications)
{
    json_t *trees = json_array();
    for (size_t run = 0; run < replications; run++)
        if (point->runs[run])
            json_array_append_new(trees, memory_checked(json_loads(point->runs[run], 0, NULL)));
    return trees;
}

static json_t *summary_of(const struct point *point, const json_t *trees, struct goals goals)
{
    if (json_array_size(trees) == 0)
        return NULL;
    json_t *summary = json_deep_copy(point->heading);
    json_put_number(summary, "replications", (double)json_array_size(trees));
    average_into(summary, trees);
    if (goals.count > 0)
        json_put(summary, "meets", json_boolean(goals_judge(goals, summary, trees)));
    json_put(summary, "loses_work", json_boolean(exceeds_loss_limit(summary, goals)));
    return summary;
}

json_t *point_summary(const struct point *point, size_t replications, struct goals goals)
{
    json_t *trees = trees_of(point, replications);
    json_t *summary = summary_of(point, trees, goals);
    json_decref(trees);
    return summary;
}

// The compared figures of each run, under their names; null where one was not measured.
static json_t *samples_of(const json_t *trees, struct goals goals)
{
    json_t *samples = json_object();
    for (size_t index = 0; index < goals.count + LENGTH(ALWAYS_COMPARED); index++) {
        const char *name =
            index < goals.count ? goals.items[index].name : ALWAYS_COMPARED[index - goals.count];
        json_t *values = json_put(samples, name, json_array());
        for (size_t run = 0; run < json_array_size(trees); run++) {
            json_t *value = json_find(json_array_get(trees, run), name);
            json_array_append(values, json_is_number(value) ? value : json_null());
        }
    }
    return samples;
}

// Both points met the same jobs in each replication, so most of the noise cancels.
static json_t *difference_of(const json_t *values, const json_t *baseline, bool is_random)
{
    double *differences = memory_resize(NULL, json_array_size(values), sizeof *differences);
    size_t count = 0;
    for (size_t run = 0; run < json_array_size(values); run++) {
        const json_t *own = json_array_get(values, run);
        const json_t *other = json_array_get(baseline, run);
        if (json_is_number(own) && json_is_number(other))
            differences[count++] = json_number_value(own) - json_number_value(other);
    }
    struct interval interval = interval_of(differences, count);
    free(differences);
    if (count == 0)
        return json_null();
    json_t *difference = json_object();
    json_put_number(difference, "mean", interval.mean);
    if (count > 1)
        json_put(difference, "ci95",
                 json_pack("[oo]", json_of_number(interval.mean - interval.half_width),
                           json_of_number(interval.mean + interval.half_width)));
    json_put(difference, "within_noise",
             count == 1 && is_random ? json_null()
                                     : json_boolean(fabs(interval.mean) <= interval.half_width));
    return difference;
}

static json_t *versus(const struct points *points, size_t index, const json_t *samples)
{
    const struct point *point = &points->list.items[index];
    const json_t *baseline = points->list.items[point->baseline].heading;
    bool is_random = json_is_true(json_object_get(point->heading, "random")) ||
                     json_is_true(json_object_get(baseline, "random"));
    json_t *differences = json_object();
    const char *name;
    const json_t *values;
    json_object_foreach (json_array_get(samples, index), name, values)
        json_put(differences, name,
                 difference_of(values,
                               json_object_get(json_array_get(samples, point->baseline), name),
                               is_random));
    return json_pack("{so so}", "set", json_deep_copy(json_object_get(baseline, "set")),
                     "differences", differences);
}

json_t *points_summary(const struct points *points, struct goals goals, bool compares)
{
    json_t *summaries = json_array();
    json_t *samples = json_array();
    for (size_t index = 0; index < points->list.count; index++) {
        const struct point *point = &points->list.items[index];
        json_t *trees = trees_of(point, points->replications);
        json_t *summary = summary_of(point, trees, goals);
        json_array_append_new(samples, samples_of(trees, goals));
        json_decref(trees);
        if (compares && point->baseline < index)
            json_put(summary, "versus", versus(points, index, samples));
        if (summary)
            json_array_append_new(summaries, summary);
    }
    json_decref(samples);
    return summaries;
}
