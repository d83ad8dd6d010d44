#include "cli/summary/regressions.h"

#include <math.h>

#include "cli/summary/facts.h"
#include "cli/summary/words.h"

enum {
    MAX_JUDGED_COLUMNS = 3, // the latest results; the trend plots have them all
    MAX_FIGURE_ROWS = 16,   // not counting regressions, which are all shown
    MAX_REGRESSIONS_NAMED = 5,
};

// Where the noise of a figure was taken from.
static const struct wording NOISE_SOURCES[] = {
    {"exact", "none between runs of just the same jobs"},
    {"replications", "the spread of the replications"},
    {"requests", "the spread of the requests over the test"},
    {"jobs", "the spread of the jobs' waits over the run"},
    {"percentiles", "the percentiles of the requests"},
    {"burst", "a wide allowance for a burst, which a longer test or more baselines would narrow"},
    {"results", "the spread from one result to the next"},
    {"counts", "the chance of a few more errors"},
    {"steps", "the gap between a ramp's steps"},
    {"floor", "the least change in a time that counts"},
};

static const json_t *item_of(const json_t *object, const char *list, size_t index)
{
    return json_array_get(json_object_get(object, list), index);
}

static size_t size_of(const json_t *object, const char *list)
{
    return json_array_size(json_object_get(object, list));
}

static const char *result_name(const json_t *summary, size_t result)
{
    return json_text(item_of(summary, "results", result), "name");
}

static size_t count_baselines(const json_t *summary)
{
    size_t count = 0;
    while (flag_is_set(item_of(summary, "results", count), "is_baseline"))
        count++;
    return count;
}

static double entry_number(const json_t *entry, const char *name)
{
    return figure_in(entry, "figures[].values[]", name);
}

static double baseline_of(const json_t *figure)
{
    return figure_in(figure, "figures[]", "baseline");
}

static const char *value_text(struct sheet *sheet, const json_t *figure, double value)
{
    struct phrase shown = figure_value_phrase(sheet->currency, json_text(figure, "figure"), value);
    return arena_text(&sheet->arena, shown.text);
}

// "+150%"; "" where the baseline is 0.
static struct phrase change_phrase(const json_t *entry)
{
    double change = entry_number(entry, "change");
    if (isnan(change))
        return phrase_of("%s", "");
    if (change >= 9)
        return phrase_of("x%s", human_number(round(1 + change)).text);
    if (fabs(change) < 0.005)
        return phrase_of("0%%");
    return phrase_of("%+.0f%%", 100 * change);
}

// "the mean wait went from 10m to 25m".
static const char *movement_words(struct sheet *sheet, const json_t *figure, const json_t *entry)
{
    const char *label = figure_label(&sheet->arena, json_text(figure, "figure"));
    double value = entry_number(entry, "value");
    if (isnan(value))
        return sheet_format(sheet, "the %s was not measured", label);
    return sheet_format(sheet, "the %s went from %s to %s", label,
                        value_text(sheet, figure, baseline_of(figure)),
                        value_text(sheet, figure, value));
}

const char *change_words(struct sheet *sheet, const json_t *figure, const json_t *entry)
{
    const char *text = movement_words(sheet, figure, entry);
    double limit = entry_number(entry, "limit");
    if (!isnan(limit))
        return sheet_format(sheet, "%s; the tolerance and the noise allow %s", text,
                            value_text(sheet, figure, fmax(limit, 0)));
    if (isnan(entry_number(entry, "value")))
        return text;
    return sheet_format(sheet, "%s; its noise is not known", text);
}

// One figure of one result.
struct finding {
    const json_t *figure;
    const json_t *entry;
    size_t result;
};

typedef ARRAY(struct finding) finding_list;

// Those with this verdict, from the latest result back. The caller frees the list.
static finding_list find_verdicts(const json_t *summary, const char *verdict)
{
    finding_list findings = {0};
    for (size_t result = size_of(summary, "results"); result > 0; result--) {
        size_t index;
        const json_t *figure;
        json_array_foreach (json_object_get(summary, "figures"), index, figure) {
            struct finding finding = {figure, item_of(figure, "values", result - 1), result - 1};
            if (text_is(finding.entry, "verdict", verdict))
                array_push(&findings, finding);
        }
    }
    return findings;
}

static void add_findings(struct sheet *sheet, const json_t *summary, const char *label,
                         finding_list findings)
{
    for (size_t index = 0; index < findings.count && index < MAX_REGRESSIONS_NAMED; index++) {
        struct finding finding = findings.items[index];
        sheet_fact(sheet, index == 0 ? label : "",
                   sheet_format(sheet, "%s: %s", result_name(summary, finding.result),
                                change_words(sheet, finding.figure, finding.entry)));
    }
    if (findings.count > MAX_REGRESSIONS_NAMED)
        sheet_fact(sheet, "",
                   sheet_format(sheet, "and %zu more", findings.count - MAX_REGRESSIONS_NAMED));
}

// Returns the first missed goal in words, or NULL.
static const char *add_goals(struct sheet *sheet, const json_t *summary)
{
    const char *first_miss = NULL;
    for (size_t result = 0; result < size_of(summary, "results"); result++) {
        const json_t *described = item_of(summary, "results", result);
        size_t index;
        const json_t *verdict;
        json_array_foreach (json_object_get(described, "goals"), index, verdict) {
            bool is_met = flag_is_set(verdict, "met");
            sheet_fact(sheet, is_met ? "Goal met" : "Goal MISSED",
                       sheet_format(sheet, "%s: %s", result_name(summary, result),
                                    verdict_words(sheet, described, verdict)));
            if (!is_met && !first_miss)
                first_miss = sheet_format(
                    sheet, "%s misses its goal for the %s", result_name(summary, result),
                    figure_label(&sheet->arena, json_text(verdict, "figure")));
        }
    }
    return first_miss;
}

static const char *verdict_mark(const json_t *entry)
{
    static const struct wording MARKS[] = {
        {"regression", "WORSE"}, {"noise", "noise"}, {"unjudged", "?"}};

    const char *mark = wording_find(NAMES(MARKS), json_text(entry, "verdict"));
    return mark ? mark : "";
}

static bool has_regression(const json_t *figure)
{
    for (size_t result = 0; result < size_of(figure, "values"); result++)
        if (text_is(item_of(figure, "values", result), "verdict", "regression"))
            return true;
    return false;
}

static void add_figure_row(struct sheet *sheet, const json_t *figure, size_t first_shown)
{
    sheet_row(sheet, has_regression(figure));
    sheet_cell(sheet, figure_label(&sheet->arena, json_text(figure, "figure")));
    sheet_cell(sheet, value_text(sheet, figure, baseline_of(figure)));
    for (size_t result = first_shown; result < size_of(figure, "values"); result++) {
        const json_t *entry = item_of(figure, "values", result);
        sheet_cell(sheet, value_text(sheet, figure, entry_number(entry, "value")));
        sheet_cell(sheet, words_join(&sheet->arena, verdict_mark(entry), " ",
                                     arena_text(&sheet->arena, change_phrase(entry).text)));
    }
}

static void add_table(struct sheet *sheet, const json_t *summary)
{
    size_t count = size_of(summary, "results");
    size_t baselines = count_baselines(summary);
    size_t first_shown = baselines;
    if (count - baselines > MAX_JUDGED_COLUMNS)
        first_shown = count - MAX_JUDGED_COLUMNS;

    sheet_table(sheet, 1);
    sheet_cell(sheet, "");
    sheet_cell(sheet, baselines == 1 ? result_name(summary, 0) : "baseline");
    for (size_t result = first_shown; result < count; result++) {
        sheet_cell(sheet, result_name(summary, result));
        sheet_cell(sheet, "change");
    }

    size_t left_out = 0;
    size_t index;
    const json_t *figure;
    json_array_foreach (json_object_get(summary, "figures"), index, figure) {
        if (index < MAX_FIGURE_ROWS || has_regression(figure))
            add_figure_row(sheet, figure, first_shown);
        else
            left_out++;
    }

    if (first_shown > baselines)
        sheet_note(sheet,
                   sheet_format(sheet,
                                "Beside the baseline are the last %d of the %zu judged results.",
                                MAX_JUDGED_COLUMNS, count - baselines));
    if (left_out > 0)
        sheet_note(sheet, sheet_format(sheet, "There is no regression in %s.",
                                       human_count((double)left_out, "further figure").text));
}

static const char *baseline_words(struct sheet *sheet, const json_t *summary)
{
    size_t baselines = count_baselines(summary);
    if (baselines <= 1)
        return result_name(summary, 0);

    const char *text = sheet_format(sheet, "the median of %zu results, from %s to %s", baselines,
                                    result_name(summary, 0), result_name(summary, baselines - 1));
    size_t void_count = 0;
    for (size_t index = 0; index < baselines; index++)
        void_count += flag_is_set(item_of(summary, "results", index), "is_void");
    if (void_count == 0 || void_count == baselines)
        return text;
    return sheet_format(sheet, "%s, without %s", text,
                        human_count((double)void_count, "void test").text);
}

static bool has_noise_from(const json_t *summary, const char *source)
{
    size_t index;
    const json_t *figure;
    json_array_foreach (json_object_get(summary, "figures"), index, figure)
        for (size_t result = 0; result < size_of(figure, "values"); result++)
            if (text_is(item_of(figure, "values", result), "noise_from", source))
                return true;
    return false;
}

static const char *noise_words(struct sheet *sheet, const json_t *summary)
{
    const char *text = "";
    for (size_t index = 0; index < LENGTH(NOISE_SOURCES); index++)
        if (has_noise_from(summary, NOISE_SOURCES[index].name))
            text = words_join(&sheet->arena, text, "; ", NOISE_SOURCES[index].words);

    return *text ? text : "not known";
}

static void add_assumptions(struct sheet *sheet, const json_t *summary)
{
    static const struct wording LEVELS[] = {
        {"rate", "submits a second"}, {"live", "live jobs"}, {"stored", "stored jobs"}};

    sheet_section(sheet, SECTION_ASSUMPTIONS);
    const char *level = wording_find(NAMES(LEVELS), json_text(summary, "axis"));
    if (level)
        sheet_fact(sheet, "Level", level);
    sheet_fact(sheet, "Baseline", baseline_words(sheet, summary));
    sheet_fact(sheet, "Regression",
               sheet_format(sheet,
                            "a figure that is worse by more than %s, and by more than its noise",
                            figure_text(sheet, summary, "tolerance")));
    sheet_fact(sheet, "Noise", noise_words(sheet, summary));
}

// A stress test that failed on its own may still be no worse than its baseline.
static void add_cautions(struct sheet *sheet, const json_t *summary, size_t unjudged)
{
    for (size_t index = count_baselines(summary); index < size_of(summary, "results"); index++) {
        const json_t *result = item_of(summary, "results", index);
        if (json_is_false(json_object_get(result, "held")) && !flag_is_set(result, "is_void"))
            sheet_caution(sheet, sheet_format(sheet, "%s failed as a stress test in its own right.",
                                              result_name(summary, index)));
    }
    if (unjudged == 0)
        return;

    static const struct wording REMEDIES[] = {
        {"run", "Give the runs one `--seed`, or several `--replications`."},
        {"stress", "Send more requests of that kind, or name more results."},
        {"ramp", "Let the ramp go on until the head gives way."},
    };
    const char *remedy = wording_find(NAMES(REMEDIES), json_text(summary, "kind"));
    sheet_caution(sheet,
                  sheet_format(sheet, "%s could not be judged. %s",
                               human_count((double)unjudged, "figure").text, remedy ? remedy : ""));
}

static const char *judged_words(struct sheet *sheet, const json_t *summary)
{
    size_t count = size_of(summary, "results");
    size_t judged = count - count_baselines(summary);
    if (judged == 1)
        return result_name(summary, count - 1);
    return sheet_format(sheet, "the %zu later results", judged);
}

// The name of the latest judged result that was interrupted; or NULL.
static const char *interrupted_result(const json_t *summary)
{
    for (size_t end = size_of(summary, "results"); end > count_baselines(summary); end--)
        if (text_is(item_of(summary, "results", end - 1), "ending", "interrupted"))
            return result_name(summary, end - 1);
    return NULL;
}

// The latest void test is a judged one, if any of those is void.
static void set_void_answer(struct sheet *sheet, const json_t *summary)
{
    const char *name = "a test";
    for (size_t result = 0; result < size_of(summary, "results"); result++)
        if (flag_is_set(item_of(summary, "results", result), "is_void"))
            name = result_name(summary, result);
    sheet->answer = sheet_format(
        sheet,
        "There is no verdict: the load generator did not keep up in %s, so that test is void.",
        name);
}

static void set_passed_answer(struct sheet *sheet, const json_t *summary, size_t noisy,
                              size_t unjudged)
{
    sheet->answer =
        sheet_format(sheet, "No regression was found in %s.", judged_words(sheet, summary));
    const char *tolerance = figure_text(sheet, summary, "tolerance");
    if (noisy > 0)
        sheet_explain(sheet,
                      sheet_format(sheet, "Noise can explain the %s by over %s.",
                                   noisy == 1
                                       ? "one figure that is worse"
                                       : sheet_format(sheet, "%zu figures that are worse", noisy),
                                   tolerance));
    if (unjudged > 0)
        sheet_explain(sheet, sheet_format(sheet, "But %s could not be judged.",
                                          human_count((double)unjudged, "figure").text));
    if (noisy + unjudged == 0)
        sheet_explain(sheet, sheet_format(sheet, "No figure is worse than the baseline by over %s.",
                                          tolerance));
}

static void set_failed_answer(struct sheet *sheet, const json_t *summary, finding_list regressions)
{
    struct finding first = regressions.items[0];
    sheet->answer = sheet_format(sheet, "Regression in %s: %s.", result_name(summary, first.result),
                                 movement_words(sheet, first.figure, first.entry));
    if (regressions.count > 1)
        sheet_explain(sheet,
                      sheet_format(sheet, "There are %zu regressions in all.", regressions.count));
}

// A stress test has the date of the latest measurement.
static void set_date(struct sheet *sheet, const json_t *summary)
{
    const json_t *last = item_of(summary, "results", size_of(summary, "results") - 1);
    double started_at = figure_in(last, "results[]", "started_at");
    if (started_at > 0 && started_at < INT32_MAX * 100.0)
        sheet->date = arena_text(&sheet->arena, day_phrase((time_t)started_at).text);
}

static void set_outcome(struct sheet *sheet, const json_t *summary)
{
    if (flag_is_set(summary, "void")) {
        sheet->outcome_word = "No verdict";
        return;
    }

    bool has_passed = flag_is_set(summary, "passed");
    sheet->outcome = has_passed ? OUTCOME_GOOD : OUTCOME_BAD;
    sheet->outcome_word = has_passed ? "Passed" : "Failed";
}

void sheet_add_regressions(struct sheet *sheet, const json_t *summary)
{
    finding_list regressions = find_verdicts(summary, "regression");
    finding_list noisy = find_verdicts(summary, "noise");
    finding_list unjudged = find_verdicts(summary, "unjudged");

    set_date(sheet, summary);
    add_assumptions(sheet, summary);
    sheet_section(sheet, SECTION_ANSWER);
    add_table(sheet, summary);
    sheet_gap(sheet);
    const char *missed_goal = add_goals(sheet, summary);

    sheet_section(sheet, SECTION_DETAILS);
    add_findings(sheet, summary, "Worse", regressions);
    add_findings(sheet, summary, "Within noise", noisy);
    add_cautions(sheet, summary, unjudged.count);

    const char *interrupted = interrupted_result(summary);
    if (regressions.count > 0)
        set_failed_answer(sheet, summary, regressions);
    else if (flag_is_set(summary, "void"))
        set_void_answer(sheet, summary);
    else if (interrupted)
        sheet->answer = sheet_format(
            sheet, "The test %s was interrupted, so it cannot pass; run it again.", interrupted);
    else if (missed_goal)
        sheet->answer = sheet_format(sheet, "No regression was found, but %s.", missed_goal);
    else
        set_passed_answer(sheet, summary, noisy.count, unjudged.count);

    set_outcome(sheet, summary);

    array_free(&regressions);
    array_free(&noisy);
    array_free(&unjudged);
}
