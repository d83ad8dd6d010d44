// The other end of an answer's range: what holds if the waits that the replay cannot explain stay
// as they were. A summary, each point of a sweep and each option has that under `unexplained_kept`.
#include "cli/summary/trust.h"

#include "cli/summary/delays_table.h"
#include "cli/summary/words.h"

static const char KEPT[] = "unexplained_kept";

static const char OPENING[] = "That assumes that the site's unexplained waits go. If they stay,";

// A larger sweep has its table only on the page.
enum { MAX_ROWS_IN_TERMINAL = 24 };

static const json_t *kept_of(const json_t *summary)
{
    return json_object_get(summary, KEPT);
}

static const char *wait_figure(struct sheet *sheet, const json_t *summary, const char *statistic)
{
    return sheet_format(sheet, "%swait.%s", has_gpu_and_cpu_jobs(summary) ? "gpu_jobs." : "",
                        statistic);
}

static const char *jobs_noun(const json_t *summary)
{
    return has_gpu_and_cpu_jobs(summary) ? "GPU jobs" : "jobs";
}

static const char *run_words(struct sheet *sheet, const json_t *summary)
{
    const json_t *kept = kept_of(summary);
    const char *mean = wait_figure(sheet, summary, "mean");
    const char *p95 = wait_figure(sheet, summary, "p95");
    const char *text = sheet_format(
        sheet,
        "%s wait %s on average if the site's unexplained waits go, and %s if they stay (95th "
        "percentile: %s and %s)",
        jobs_noun(summary), figure_text(sheet, summary, mean), figure_text(sheet, kept, mean),
        figure_text(sheet, summary, p95), figure_text(sheet, kept, p95));
    if (!json_object_get(kept, "meets"))
        return text;
    return sheet_format(sheet, "%s. If they stay, %s", text,
                        flag_is_set(kept, "meets") ? "the goals are met" : "a goal is missed");
}

static const char *plan_words(struct sheet *sheet, const json_t *plan)
{
    const json_t *best = json_object_get(kept_of(plan), "best");
    if (json_equal(best, json_object_get(plan, "best")))
        return "the answer is the same";
    if (!json_is_object(best))
        return "no value in the range meets the goals";
    return sheet_format(sheet, "it takes %s", set_words(&sheet->arena, best, NULL));
}

static const char *choice_words(struct sheet *sheet, const json_t *comparison)
{
    const json_t *best = json_object_get(kept_of(comparison), "best");
    if (json_equal(best, json_object_get(comparison, "best")))
        return "the answer is the same";
    if (!json_is_string(best))
        return "no option is good enough";
    return sheet_format(sheet, "the choice is \"%s\"", json_string_value(best));
}

static const char *sweep_words(struct sheet *sheet, const json_t *points)
{
    const json_t *first = json_array_get(points, 0);
    const char *figure = wait_figure(sheet, first, "mean");
    const json_t *least = first;
    size_t meeting = 0;

    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point) {
        if (figure_get(kept_of(point), figure) < figure_get(kept_of(least), figure))
            least = point;
        if (flag_is_set(kept_of(point), "meets"))
            meeting++;
    }

    const char *text = sheet_format(sheet, "%s wait at least %s on average, with %s",
                                    jobs_noun(first), figure_text(sheet, kept_of(least), figure),
                                    set_words(&sheet->arena, json_object_get(least, "set"), NULL));
    if (!json_object_get(kept_of(first), "meets"))
        return text;
    return sheet_format(sheet, "%s, and the goals are met at %zu of %s", text, meeting,
                        human_count((double)json_array_size(points), "point").text);
}

// `example` is any row's summary.
static void start_table(struct sheet *sheet, const json_t *example)
{
    static const char *const TITLES[] = {"mean, gone", "kept", "p95, gone", "kept"};

    sheet_gap(sheet);
    sheet_table(sheet, 1);
    sheet_cell(sheet, sheet_format(sheet, "Wait of %s", jobs_noun(example)));
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    if (json_array_size(json_object_get(kept_of(example), "goals")) > 0)
        sheet_cell(sheet, "goals, kept");
}

static void add_row(struct sheet *sheet, const char *name, const json_t *summary)
{
    static const char *const STATISTICS[] = {"mean", "p95"};

    const json_t *kept = kept_of(summary);
    sheet_row(sheet, false);
    sheet_cell(sheet, name);
    for (size_t index = 0; index < LENGTH(STATISTICS); index++) {
        const char *figure = wait_figure(sheet, summary, STATISTICS[index]);
        sheet_cell(sheet, figure_text(sheet, summary, figure));
        sheet_cell(sheet, figure_text(sheet, kept, figure));
    }
    if (json_array_size(json_object_get(kept, "goals")) > 0)
        sheet_cell(sheet, flag_is_set(kept, "meets") ? "met" : "missed");
}

static void end_table(struct sheet *sheet)
{
    sheet_note(sheet, "\"gone\" is without the site's unexplained waits. In \"kept\", each job is "
                      "first held for as long as it really waited while it had room.");
}

static void add_sweep_table(struct sheet *sheet, const json_t *points)
{
    if (json_array_size(points) > MAX_ROWS_IN_TERMINAL)
        sheet_section(sheet, SECTION_APPENDIX);
    start_table(sheet, json_array_get(points, 0));

    size_t index;
    const json_t *point;
    json_array_foreach (points, index, point)
        add_row(sheet, set_words(&sheet->arena, json_object_get(point, "set"), NULL), point);
    end_table(sheet);
}

static void add_options_table(struct sheet *sheet, json_t *options)
{
    start_table(sheet, json_object_iter_value(json_object_iter(options)));

    const char *name;
    const json_t *option;
    json_object_foreach (options, name, option)
        add_row(sheet, name, option);
    end_table(sheet);
}

// It goes first, directly after the headline that it qualifies.
static void explain_kept(struct sheet *sheet, const char *words)
{
    if (!sheet->answer)
        return;

    const char *rest = sheet->explanation;
    sheet->explanation = sheet_format(sheet, "%s %s.", OPENING, words);
    if (rest)
        sheet_explain(sheet, rest);
}

bool sheet_add_range(struct sheet *sheet, const json_t *summary)
{
    const json_t *points = json_object_get(summary, "points");
    if (kept_of(json_array_get(points, 0))) {
        explain_kept(sheet, sweep_words(sheet, points));
        return true;
    }
    if (!kept_of(summary))
        return false;

    if (json_object_get(summary, "options"))
        explain_kept(sheet, choice_words(sheet, summary));
    else if (points)
        explain_kept(sheet, plan_words(sheet, summary));
    else
        sheet_fact(sheet, "Range", run_words(sheet, summary));
    return true;
}

void sheet_add_range_table(struct sheet *sheet, const json_t *summary)
{
    const json_t *points = json_object_get(summary, "points");
    json_t *options = json_object_get(summary, "options");
    if (kept_of(json_array_get(points, 0)))
        add_sweep_table(sheet, points);
    else if (kept_of(summary) && options)
        add_options_table(sheet, options);
}
