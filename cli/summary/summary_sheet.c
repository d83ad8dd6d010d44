#include "cli/summary/summary_sheet.h"

#include <math.h>

#include "base/util/names.h"
#include "cli/summary/command_sheets.h"
#include "cli/summary/compare.h"
#include "cli/summary/regressions.h"
#include "cli/summary/trust.h"
#include "cli/summary/when.h"
#include "cli/summary/words.h"

static const struct command_sheet {
    const char *command;
    void (*add)(struct sheet *sheet, const json_t *summary);
    const char *subject;
    const char *answer_label;
    bool is_one_page;
    enum sheet_section opening; // of the facts that name the scenario and its period
} COMMAND_SHEETS[] = {
    {"run", .add = sheet_add_run, .subject = "Simulation"},
    {"show", .add = sheet_add_show, .subject = "Scenario"},
    {"sweep", .add = sheet_add_sweep, .subject = "Sweep", .is_one_page = true,
     .opening = SECTION_ASSUMPTIONS, .answer_label = "Answer"},
    {"plan", .add = sheet_add_plan, .subject = "Capacity plan", .is_one_page = true,
     .opening = SECTION_ASSUMPTIONS, .answer_label = "Answer"},
    {"compare-results", .add = sheet_add_regressions, .subject = "Comparison of results",
     .is_one_page = true, .answer_label = "Verdict"},
    {"compare", .add = sheet_add_compare, .subject = "Comparison of options", .is_one_page = true,
     .opening = SECTION_ASSUMPTIONS, .answer_label = "Answer"},
    {"explain", .add = sheet_add_explain, .subject = "Explanation", .answer_label = "Answer"},
    {"when", .add = sheet_add_when, .subject = "Start times", .opening = SECTION_APPENDIX,
     .answer_label = "Answer"},
    {"backtest", .add = sheet_add_backtest, .subject = "Backtest", .answer_label = "Answer"},
    {"pack", .add = sheet_add_pack, .subject = "Packing experiment"},
    {"stress", .add = sheet_add_stress, .subject = "Stress test", .opening = SECTION_ANSWER,
     .answer_label = "Verdict"},
};

static void add_scenario_fact(struct sheet *sheet, const json_t *summary, const char *name)
{
    const char *text = sheet_format(sheet, "seed %.0f", figure_get(summary, "seed"));
    if (name)
        text = sheet_format(sheet, "%s, %s", name, text);

    double replications = figure_get(summary, "replications");
    if (replications > 1)
        text = sheet_format(sheet, "%s, the mean of %s", text,
                            human_count(replications, "replication").text);

    double warmup = figure_get(summary, "warmup");
    if (warmup > 0)
        text = sheet_format(sheet, "%s, without the first %s", text, human_duration(warmup).text);

    double speed = figure_get(summary, "speed");
    if (!isnan(speed) && speed != 1)
        text = sheet_format(sheet, "%s, at %s times its speed", text, human_number(speed).text);

    sheet_fact(sheet, "Scenario", text);
}

// `figures` is the part of the summary that has the period.
static const char *period_words(struct sheet *sheet, const json_t *summary, const json_t *figures)
{
    double length = figure_get(figures, "period.length");
    const char *text = sheet_format(sheet, "%s", human_duration(length).text);
    const char *start = json_text(figures, "start");
    if (*start)
        text = sheet_format(sheet, "%s to %s (%s)", start, json_text(figures, "period.end"), text);

    text = sheet_format(sheet, "%s; use and cost cover this period", text);
    if (figure_get(summary, "warmup") > 0)
        text = sheet_format(sheet, "%s, after the warm-up", text);
    if (figure_get(summary, "until") < length)
        text = sheet_format(sheet, "%s, until the clock stopped", text);

    double running = figure_get(figures, "period.already_running");
    if (running > 0)
        text = sheet_format(sheet, "%s. It begins with %s running", text,
                            human_count(running, "job").text);
    return text;
}

static void add_calendar_fact(struct sheet *sheet, const json_t *summary)
{
    // A study has its dates in each of its points, and a comparison in each of its options.
    const json_t *figures = json_array_get(json_object_get(summary, "points"), 0);
    if (!figures)
        figures = json_object_get(json_object_get(summary, "options"), "as is");
    if (!figures)
        figures = summary;

    const char *start = json_text(figures, "start");
    if (json_object_get(figures, "period"))
        sheet_fact(sheet, "Period", period_words(sheet, summary, figures));
    else if (*start)
        sheet_fact(sheet, "Start", start);
}

bool sheet_fill(struct sheet *sheet, const json_t *summary, const char *name)
{
    uint32_t row = names_find(NAMES(COMMAND_SHEETS), json_text(summary, "command"));
    if (row == NO_INDEX)
        return false;

    sheet->answer_label = COMMAND_SHEETS[row].answer_label;
    sheet->subject = COMMAND_SHEETS[row].subject;
    sheet->is_one_page = COMMAND_SHEETS[row].is_one_page;
    if (*json_text(summary, "title"))
        sheet->title = json_text(summary, "title");
    sheet->currency = json_text(summary, "currency");

    sheet_section(sheet, COMMAND_SHEETS[row].opening);
    if (json_object_get(summary, "seed"))
        add_scenario_fact(sheet, summary, name);
    add_calendar_fact(sheet, summary);
    sheet_section(sheet, SECTION_BODY);
    COMMAND_SHEETS[row].add(sheet, summary);
    sheet_add_agreement(sheet, summary);
    return true;
}
