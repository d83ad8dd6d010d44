#include "sim/study/points.h"

#include <math.h>
#include <string.h>

#include "base/metrics/average.h"
#include "base/metrics/interval.h"
#include "base/metrics/summary.h"
#include "base/util/memory.h"
#include "sim/study/loss_limit.h"
#include "sim/study/spending.h"
#include "sim/study/trust.h"

struct point *points_add(struct points *points, json_t *heading)
{
    struct point point = {
        .heading = heading,
        .runs = memory_zeroed(points->replications, sizeof(char *)),
        .baseline = points->list.count,
    };
    array_push(&points->list, point);
    return &array_last(&points->list);
}

void points_add_copy(struct points *points, const struct points *other, size_t index)
{
    points->has_rent = other->has_rent;
    points->burst_period = other->burst_period;

    const struct point *point = &other->list.items[index];
    struct point *copy = points_add(points, json_incref(point->heading));
    for (size_t run = 0; run < points->replications; run++)
        copy->runs[run] = memory_text(point->runs[run]);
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

json_t *points_read_run(const struct points *points, const char *text)
{
    json_t *figures = memory_checked(json_loads(text, 0, NULL));
    spending_add_yearly_costs(figures, points->burst_period);
    json_t *kept_figures = json_object_get(figures, TRUST_KEPT);
    if (kept_figures)
        spending_add_yearly_costs(kept_figures, points->burst_period);
    return figures;
}

// A new list with a tree of figures for each run that the point has.
static json_t *parse_runs(const struct points *points, size_t index)
{
    const struct point *point = &points->list.items[index];
    json_t *runs = json_array();
    for (size_t run = 0; run < points->replications; run++)
        if (point->runs[run])
            json_array_append_new(runs, points_read_run(points, point->runs[run]));
    return runs;
}

// This spares a study of fixed clusters the time that it takes to parse all its runs once more.
static bool may_have_rent(const struct points *points)
{
    for (size_t index = 0; index < points->list.count; index++) {
        const struct point *point = &points->list.items[index];
        for (size_t run = 0; run < points->replications; run++)
            if (point->runs[run] && strstr(point->runs[run], "\"spending\""))
                return true;
    }
    return false;
}

void points_settle_costs(struct points *points)
{
    if (points->has_rent || !may_have_rent(points))
        return;

    struct burst_test test = {0};
    for (size_t index = 0; index < points->list.count && !test.some_run_keeps_up; index++) {
        json_t *runs = parse_runs(points, index);
        for (size_t run = 0; run < json_array_size(runs); run++)
            burst_test_add(&test, json_array_get(runs, run));
        json_decref(runs);
    }
    points->has_rent = test.has_rent;
    points->burst_period = burst_test_period(&test);
}

static json_t *summarise(const struct point *point, json_t *runs, struct goals goals)
{
    if (json_array_size(runs) == 0)
        return NULL;

    json_t *summary = json_deep_copy(point->heading);
    json_put_number(summary, "replications", (double)json_array_size(runs));
    trust_move_kept_runs(runs, goals, summary);
    average_into(summary, runs);
    if (goals.count > 0) {
        bool meets = goals_judge(goals, summary, runs);
        json_put(summary, "meets", json_boolean(meets));
    }
    json_put(summary, "loses_work", json_boolean(exceeds_loss_limit(summary, goals)));
    return summary;
}

json_t *point_summary(const struct points *points, size_t index, struct goals goals)
{
    json_t *runs = parse_runs(points, index);
    json_t *summary = summarise(&points->list.items[index], runs, goals);
    json_decref(runs);
    return summary;
}

// Puts a list under `name` with that figure of each run, and null for a run that did not measure
// it.
static void add_sample(json_t *samples, const json_t *runs, const char *name)
{
    json_t *values = json_put(samples, name, json_array());
    for (size_t run = 0; run < json_array_size(runs); run++) {
        double value = summary_figure(json_array_get(runs, run), name);
        json_array_append_new(values, isnan(value) ? json_null() : json_of_number(value));
    }
}

// A new object with the sample of each figure that points are compared by. Only this much of a
// point's runs is kept for the comparison.
static json_t *samples_of(const json_t *runs, struct goals goals)
{
    json_t *samples = json_object();
    for (size_t index = 0; index < goals.count; index++)
        add_sample(samples, runs, goals.items[index].name);

    struct names always = figures_always_compared();
    for (size_t index = 0; index < always.count; index++)
        add_sample(samples, runs, names_at(always, index));
    add_sample(samples, runs, YEARLY_COST_FIGURE);
    return samples;
}

static json_t *describe_differences(const double *differences, size_t count, bool is_random)
{
    if (count == 0)
        return json_null();

    struct interval interval = interval_of(differences, count);
    json_t *description = json_object();
    json_put_number(description, "mean", interval.mean);
    if (count > 1) {
        json_t *low = json_of_number(interval.mean - interval.half_width);
        json_t *high = json_of_number(interval.mean + interval.half_width);
        json_put(description, "ci95", json_pack("[oo]", low, high));
    }

    // A single draw of a random workload says nothing about the noise.
    if (count == 1 && is_random)
        json_put(description, "within_noise", json_null());
    else
        json_put(description, "within_noise",
                 json_boolean(fabs(interval.mean) <= interval.half_width));
    return description;
}

// Compares two samples replication by replication. In each replication both points had the same
// jobs, so most of the noise cancels out.
static json_t *paired_difference(const json_t *sample, const json_t *baseline, bool is_random)
{
    double *differences = memory_resize(NULL, json_array_size(sample), sizeof *differences);
    size_t count = 0;
    for (size_t run = 0; run < json_array_size(sample); run++) {
        const json_t *own = json_array_get(sample, run);
        const json_t *other = json_array_get(baseline, run);
        if (json_is_number(own) && json_is_number(other)) {
            differences[count] = json_number_value(own) - json_number_value(other);
            count++;
        }
    }

    json_t *description = describe_differences(differences, count, is_random);
    free(differences);
    return description;
}

static bool is_random_point(const struct point *point)
{
    return json_is_true(json_object_get(point->heading, "random"));
}

static json_t *differences_of(json_t *samples, const json_t *baseline_samples, bool is_random)
{
    json_t *differences = json_object();
    const char *name;
    const json_t *sample;
    json_object_foreach (samples, name, sample) {
        const json_t *baseline_sample = json_object_get(baseline_samples, name);
        json_put(differences, name, paired_difference(sample, baseline_sample, is_random));
    }
    return differences;
}

// The `versus` of point number `index`. `samples` has those of every point up to it.
static json_t *compare_with_baseline(const struct points *points, size_t index,
                                     const json_t *samples)
{
    const struct point *point = &points->list.items[index];
    const struct point *baseline = &points->list.items[point->baseline];
    const json_t *baseline_samples = json_array_get(samples, point->baseline);
    bool is_random = is_random_point(point) || is_random_point(baseline);

    json_t *versus = json_object();
    json_put(versus, "set", json_deep_copy(json_object_get(baseline->heading, "set")));
    json_put(versus, "differences",
             differences_of(json_array_get(samples, index), baseline_samples, is_random));
    return versus;
}

static json_t *samples_of_point(const struct points *points, size_t index, struct goals goals)
{
    json_t *runs = parse_runs(points, index);
    json_t *samples = samples_of(runs, goals);
    json_decref(runs);
    return samples;
}

json_t *points_differences(const struct points *points, size_t index, size_t other,
                           struct goals goals)
{
    json_t *samples = samples_of_point(points, index, goals);
    json_t *other_samples = samples_of_point(points, other, goals);
    bool is_random =
        is_random_point(&points->list.items[index]) || is_random_point(&points->list.items[other]);

    json_t *differences = differences_of(samples, other_samples, is_random);
    json_decref(samples);
    json_decref(other_samples);
    return differences;
}

json_t *points_weighted_difference(const struct points *points, const char *figure,
                                   const struct weighted_point *terms, size_t count)
{
    double *sums = memory_zeroed(points->replications, sizeof *sums);
    bool is_random = false;
    for (size_t term = 0; term < count; term++) {
        json_t *runs = parse_runs(points, terms[term].index);
        for (size_t run = 0; run < json_array_size(runs); run++)
            sums[run] += terms[term].weight * summary_figure(json_array_get(runs, run), figure);
        json_decref(runs);
        is_random |= is_random_point(&points->list.items[terms[term].index]);
    }

    json_t *difference = describe_differences(sums, points->replications, is_random);
    free(sums);
    return difference;
}

json_t *points_summary(const struct points *points, struct goals goals, bool compares)
{
    json_t *summaries = json_array();
    json_t *samples = json_array();
    for (size_t index = 0; index < points->list.count; index++) {
        const struct point *point = &points->list.items[index];
        json_t *runs = parse_runs(points, index);
        json_t *summary = summarise(point, runs, goals);
        json_array_append_new(samples, samples_of(runs, goals));
        json_decref(runs);
        if (!summary)
            continue;

        if (compares && point->baseline < index)
            json_put(summary, "versus", compare_with_baseline(points, index, samples));
        json_array_append_new(summaries, summary);
    }
    json_decref(samples);
    return summaries;
}
