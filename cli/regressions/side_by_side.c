#include "cli/regressions/side_by_side.h"

#include <math.h>

#include "base/util/memory.h"
#include "base/util/version.h"
#include "cli/regressions/figure_noise.h"
#include "cli/summary/words.h"

// The chance that a comparison of like results finds any regression, even without a tolerance. It
// is divided among all the figures and results that are judged.
#define FALSE_ALARM_RATE 0.01

// Where nobody has vouched for the other results as baselines, their spread counts only if there
// are so many that one which is truly worse stands out.
enum { MIN_UNVOUCHED_PEERS = 4 };

struct comparison {
    struct saved_results results;
    struct judging judging;
    double probability; // of a false alarm, for one figure of one result
    json_t *regressions;
    struct warnings *warnings;
};

static json_t *number_or_null(double number)
{
    return isfinite(number) ? json_of_number(number) : json_null();
}

// By how much the value is worse than the baseline; negative if it is better.
static double worsening(struct compared_figure figure, double baseline, double value)
{
    return figure.better == BETTER_HIGHER ? baseline - value : value - baseline;
}

static bool is_void(const struct comparison *comparison, size_t index)
{
    return summary_is_void(comparison->results.items[index].summary);
}

static bool has_sound_baseline(const struct comparison *comparison)
{
    for (size_t index = 0; index < comparison->judging.baseline_count; index++)
        if (!is_void(comparison, index))
            return true;
    return false;
}

// A void test has not measured the head. So it cannot pass, and nothing can pass against it.
static bool rests_on_void_test(const struct comparison *comparison)
{
    size_t first_judged = comparison->judging.baseline_count;
    for (size_t index = first_judged; index < comparison->results.count; index++)
        if (is_void(comparison, index))
            return true;
    return !has_sound_baseline(comparison);
}

// The baseline with the median value, or the worse of the two in the middle; NULL if none has the
// figure. Void tests are left out, if there is any other.
static const struct saved_result *median_baseline(const struct comparison *comparison,
                                                  struct compared_figure figure)
{
    size_t count = comparison->judging.baseline_count;
    double *values = memory_zeroed(count, sizeof *values);
    bool skips_void = has_sound_baseline(comparison);
    for (size_t index = 0; index < count; index++) {
        values[index] = saved_result_figure(&comparison->results.items[index], figure.name);
        if (skips_void && is_void(comparison, index))
            values[index] = NAN;
    }

    const struct saved_result *median = NULL;
    for (size_t index = 0; index < count && !median; index++) {
        size_t known = 0;
        size_t better = 0;
        size_t equal = 0;
        for (size_t other = 0; other < count; other++) {
            if (!isnan(values[other]))
                known++;
            if (worsening(figure, values[index], values[other]) < 0)
                better++;
            if (values[other] == values[index])
                equal++;
        }
        if (better <= known / 2 && known / 2 < better + equal)
            median = &comparison->results.items[index];
    }
    free(values);
    return median;
}

// Simulations that differ are mostly meant to, so only baselines are their peers.
static size_t find_peers(const struct comparison *comparison, const struct saved_result *judged,
                         const struct saved_result **peers)
{
    size_t count = 0;
    for (size_t index = 0; index < comparison->results.count; index++) {
        const struct saved_result *other = &comparison->results.items[index];
        if (other != judged) {
            peers[count] = other;
            count++;
        }
    }

    if (judged->kind == RESULT_OF_RUN || count < MIN_UNVOUCHED_PEERS)
        return comparison->judging.baseline_count;
    return count;
}

static struct noise find_noise(const struct comparison *comparison, struct contrast contrast)
{
    const struct saved_result **peers =
        (const struct saved_result **)memory_zeroed(comparison->results.count, sizeof *peers);
    contrast.peers = peers;
    contrast.peer_count = find_peers(comparison, contrast.result, peers);
    contrast.baseline_count = comparison->judging.baseline_count;
    contrast.probability = comparison->probability;

    struct noise noise = figure_noise_of(&contrast, comparison->warnings);
    free((void *)peers);
    return noise;
}

static const char *verdict_of(double worse_by, double tolerated, double noise)
{
    if (worse_by <= tolerated)
        return "fine";
    if (isnan(noise))
        return "unjudged";
    return worse_by > noise ? "regression" : "noise";
}

static void list_regression(const struct comparison *comparison, struct contrast contrast,
                            json_t *entry)
{
    json_t *regression = json_object();
    json_put(regression, "result", json_of_text(contrast.result->name));
    json_put(regression, "figure", json_of_text(contrast.figure.name));
    json_put_number(regression, "baseline",
                    saved_result_figure(contrast.baseline, contrast.figure.name));
    json_object_update(regression, entry);
    json_object_del(regression, "verdict");
    json_array_append_new(comparison->regressions, regression);
}

// Adds the change to the result's entry, and the verdict unless the figure is only shown.
static void judge(const struct comparison *comparison, struct contrast contrast, json_t *entry)
{
    struct compared_figure figure = contrast.figure;
    double baseline = saved_result_figure(contrast.baseline, figure.name);
    double value = saved_result_figure(contrast.result, figure.name);
    json_put(entry, "change",
             number_or_null(value == baseline ? 0 : (value - baseline) / fabs(baseline)));
    if (figure.better == BETTER_NEITHER)
        return;
    if (isnan(value)) {
        json_put(entry, "verdict", json_string("unjudged"));
        return;
    }

    struct noise noise = find_noise(comparison, contrast);
    double tolerated = comparison->judging.tolerance * fabs(baseline);
    double margin = isnan(noise.size) ? NAN : fmax(tolerated, noise.size);
    double limit = figure.better == BETTER_HIGHER ? baseline - margin : baseline + margin;
    json_put(entry, "noise", number_or_null(noise.size));
    json_put(entry, "noise_from", json_string(noise.source));
    json_put(entry, "limit", number_or_null(limit));

    const char *verdict = verdict_of(worsening(figure, baseline, value), tolerated, noise.size);
    json_put(entry, "verdict", json_string(verdict));
    if (text_is(entry, "verdict", "regression"))
        list_regression(comparison, contrast, entry);
}

static json_t *describe_figure(const struct comparison *comparison, struct compared_figure figure)
{
    static const char *const BETTER_NAMES[] = {
        [BETTER_NEITHER] = "neither", [BETTER_LOWER] = "lower", [BETTER_HIGHER] = "higher"};

    const struct saved_result *baseline = median_baseline(comparison, figure);
    json_t *described = json_object();
    json_put(described, "figure", json_of_text(figure.name));
    json_put(described, "better", json_string(BETTER_NAMES[figure.better]));
    json_put(described, "baseline",
             baseline ? json_of_number(saved_result_figure(baseline, figure.name)) : NULL);

    json_t *values = json_put(described, "values", json_array());
    for (size_t index = 0; index < comparison->results.count; index++) {
        const struct saved_result *result = &comparison->results.items[index];
        json_t *entry = json_object();
        json_array_append_new(values, entry);
        json_put(entry, "value", number_or_null(saved_result_figure(result, figure.name)));

        struct contrast contrast = {.figure = figure, .baseline = baseline, .result = result};
        if (baseline && index >= comparison->judging.baseline_count)
            judge(comparison, contrast, entry);
    }
    return described;
}

static void copy_members(json_t *to, const json_t *from, struct names keys)
{
    for (size_t index = 0; index < keys.count; index++) {
        json_t *value = json_object_get(from, names_at(keys, index));
        if (json_is_string(value) || json_is_number(value) || json_is_boolean(value))
            json_object_set(to, names_at(keys, index), value);
    }
}

// Returns whether the judged results are whole, and meet the goals. The first part of a test is
// mostly its easiest, so one that was interrupted cannot pass.
static bool describe_results(const struct comparison *comparison, json_t *list)
{
    static const char *const COPIED[] = {"version",    "seed", "replications",
                                         "started_at", "held", "ending"};

    bool may_pass = true;
    struct goals goals = comparison->judging.goals;
    for (size_t index = 0; index < comparison->results.count; index++) {
        const struct saved_result *result = &comparison->results.items[index];
        bool is_baseline = index < comparison->judging.baseline_count;
        json_t *described = json_object();
        json_array_append_new(list, described);
        json_put(described, "name", json_of_text(result->name));
        json_put(described, "path", json_of_text(result->path));
        json_put(described, "is_baseline", json_boolean(is_baseline));
        copy_members(described, result->summary, NAMES(COPIED));
        if (result->kind != RESULT_OF_RUN)
            json_put(described, "is_void", json_boolean(summary_is_void(result->summary)));
        if (!is_baseline && text_is(described, "ending", "interrupted"))
            may_pass = false;
        if (is_baseline || goals.count == 0)
            continue;

        // A saved result no longer has the figures of its single replications.
        if (!goals_judge(goals, result->summary, NULL))
            may_pass = false;
        json_object_set(described, "goals", json_object_get(result->summary, "goals"));
    }
    return may_pass;
}

static json_t *make_heading(const struct comparison *comparison)
{
    static const char *const COPIED[] = {"title", "currency"};

    const struct saved_result *last = &comparison->results.items[comparison->results.count - 1];
    json_t *summary = json_object();
    json_put(summary, "version", json_string(HEADROOM_VERSION));
    json_put_number(summary, "format", RESULT_FORMAT);
    json_put(summary, "command", json_string("compare-results"));
    copy_members(summary, last->summary, NAMES(COPIED));
    json_put(summary, "kind", json_string(RESULT_KIND_NAMES[last->kind]));
    if (last->kind == RESULT_OF_RAMP)
        json_put(summary, "axis", json_string(json_text(last->summary, "ramp.axis")));
    json_put_number(summary, "tolerance", comparison->judging.tolerance);
    return summary;
}

static size_t count_judged_figures(compared_figure_list figures)
{
    size_t count = 0;
    for (size_t index = 0; index < figures.count; index++)
        if (figures.items[index].better != BETTER_NEITHER)
            count++;
    return count;
}

json_t *side_by_side_summary(struct saved_results results, struct judging judging,
                             struct warnings *warnings)
{
    struct arena arena = {0};
    compared_figure_list figures = compared_figures_of(results, judging.goals, &arena);
    size_t test_count = count_judged_figures(figures) * (results.count - judging.baseline_count);
    struct comparison comparison = {
        .results = results,
        .judging = judging,
        .probability = FALSE_ALARM_RATE / (double)test_count,
        .regressions = json_array(),
        .warnings = warnings,
    };

    json_t *summary = make_heading(&comparison);
    json_t *described_results = json_put(summary, "results", json_array());
    json_t *described_figures = json_put(summary, "figures", json_array());
    for (size_t index = 0; index < figures.count; index++)
        json_array_append_new(described_figures,
                              describe_figure(&comparison, figures.items[index]));

    bool may_pass = describe_results(&comparison, described_results);
    json_put(summary, "regressions", comparison.regressions);

    // A regression that shows even through a generator's lag is a verdict all the same.
    bool has_regression = json_array_size(comparison.regressions) > 0;
    bool has_no_verdict = rests_on_void_test(&comparison) && !has_regression;
    json_put(summary, "void", json_boolean(has_no_verdict));
    json_put(summary, "passed", json_boolean(may_pass && !has_regression && !has_no_verdict));

    array_free(&figures);
    arena_free(&arena);
    return summary;
}
