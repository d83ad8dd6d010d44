// The sheet of `pack`: how full a placement rule gets the cluster.
#include "cli/summary/command_sheets.h"

#include <math.h>

#include "cli/summary/facts.h"
#include "cli/summary/words.h"

// Placement rules differ by tenths of a percentage point, so this shows two decimals.
static const char *precise_percent(struct sheet *sheet, const json_t *summary, const char *name)
{
    double percent = 100 * figure_get(summary, name);
    double half_width = 100 * half_width_of(summary, name);
    if (isnan(half_width))
        return sheet_format(sheet, "%.2f%%", percent);
    return sheet_format(sheet, "%.2f%% +/- %.2f", percent, half_width);
}

static void add_jobs_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(sheet, "%s offered, asking for %s of the GPUs; %s placed",
                                    figure_text(sheet, summary, "jobs.offered"),
                                    figure_text(sheet, summary, "offered"),
                                    figure_text(sheet, summary, "jobs.placed"));
    if (figure_get(summary, "jobs.never_fitting") > 0)
        text = sheet_format(sheet, "%s; %s would not fit even the empty cluster", text,
                            figure_text(sheet, summary, "jobs.never_fitting"));
    sheet_fact(sheet, "Jobs", text);
}

static void add_packing_facts(struct sheet *sheet, const json_t *summary)
{
    double left =
        figure_get(summary, "cluster.bookable_gpus") * (1 - figure_get(summary, "allocated"));
    const char *allocated =
        sheet_format(sheet, "%s, which leaves %s", precise_percent(sheet, summary, "allocated"),
                     human_count(left, booking_noun(summary)).text);
    sheet_fact(sheet, "Allocated", allocated);

    const char *fragmented = sheet_format(sheet, "%s is free, but of no use to a typical job",
                                          precise_percent(sheet, summary, "fragmented"));
    sheet_fact(sheet, "Fragmented", fragmented);
}

void sheet_add_pack(struct sheet *sheet, const json_t *summary)
{
    sheet->answer = sheet_format(
        sheet, "Placement %s allocated %.1f%% of the GPUs, when jobs asked for %s of them.",
        json_text(summary, "policy.placement"), 100 * figure_get(summary, "allocated"),
        figure_text(sheet, summary, "offered"));

    sheet_fact(sheet, "Cluster", cluster_words(sheet, summary));
    sheet_fact(sheet, "Placement", placement_words(sheet, summary));
    add_jobs_fact(sheet, summary);
    sheet_fact(sheet, "Use", by_resource_words(sheet, summary, "utilization"));

    sheet_gap(sheet);
    add_packing_facts(sheet, summary);
    add_goal_facts(sheet, summary);
}
