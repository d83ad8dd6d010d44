// The sheet of `backtest`: how far predicted starts were from the recorded ones.
#include "cli/summary/command_sheets.h"

#include <math.h>

#include "base/util/format.h"

// A range that holds so much less than it claims is called too narrow.
#define COVERAGE_TOLERANCE 0.05

static const char *const GROUPS[] = {"submitted", "waiting"};

static const struct backtest_row {
    const char *label;
    const char *name; // within a group
    struct phrase (*write)(double value);
} ROWS[] = {
    {"Mean error of the likely start", "error.likely", human_duration},
    {"  if jobs ran to their limits", "error.limits", human_duration},
    {"  of the recent median wait", "error.recent_median", human_duration},
    {"  of always answering \"now\"", "error.no_wait", human_duration},
    {"Started within the range", "coverage", human_percent},
    {"  before it", "before_range", human_percent},
    {"  after it", "after_range", human_percent},
    {"Mean width of the range", "range_width", human_duration},
    {"Had no likely start", "unpredicted", human_percent},
    {"Moments", "moments", human_number},
};

static void add_row(struct sheet *sheet, const json_t *summary, const struct backtest_row *row)
{
    sheet_row(sheet, false);
    sheet_cell(sheet, row->label);
    for (size_t group = 0; group < LENGTH(GROUPS); group++) {
        double value = json_number_at(json_object_get(summary, GROUPS[group]), row->name);
        sheet_cell(sheet, isnan(value) ? "-" : row->write(value).text);
    }
}

static void add_answer(struct sheet *sheet, const json_t *summary)
{
    double coverage = json_number_at(summary, "submitted.coverage");
    if (isnan(coverage)) {
        sheet->answer = "No job had a likely start at any of these moments.";
        sheet_explain(sheet, "A longer history, or a longer --since, may give some.");
        return;
    }

    sheet->answer = sheet_format(
        sheet,
        "At its submit, a job's likely start was off by %s on average, and %s started in range.",
        human_duration(json_number_at(summary, "submitted.error.likely")).text,
        human_percent(coverage).text);

    double claimed = json_number_at(summary, "claimed_coverage");
    if (coverage < claimed - COVERAGE_TOLERANCE)
        sheet_explain(sheet,
                      sheet_format(sheet, "The ranges claim %s, so here they are too narrow.",
                                   human_percent(claimed).text));
}

void sheet_add_backtest(struct sheet *sheet, const json_t *summary)
{
    add_answer(sheet, summary);
    sheet_fact(sheet, "Moments",
               sheet_format(sheet, "%s, each knowing up to %s of the history before it",
                            human_number(json_number_at(summary, "moments")).text,
                            human_duration(json_number_at(summary, "since")).text));
    sheet_gap(sheet);

    static const char *const TITLES[] = {"Jobs", "just submitted", "waiting already"};
    sheet_table(sheet, 1);
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    for (size_t row = 0; row < LENGTH(ROWS); row++)
        add_row(sheet, summary, &ROWS[row]);
}
