#include "cli/summary/parts.h"

// Rules differ by tenths of a point.
static const char *percent_words(struct sheet *sheet, const json_t *summary, const char *name)
{
    const json_t *high = json_array_get(json_find(json_object_get(summary, "ci95"), name), 1);
    double percent = 100 * json_figure(summary, name);
    return high ? say(sheet, "%.2f%% +/- %.2f", percent, 100 * json_number_value(high) - percent)
                : say(sheet, "%.2f%%", percent);
}

void view_pack(struct sheet *sheet, const json_t *summary)
{
    double bookable = json_figure(summary, "cluster.bookable_gpus");
    double never = json_figure(summary, "jobs.never_fitting");
    sheet->answer =
        say(sheet, "Placement %s allocated %.1f%% of the GPUs, when asked for %s.",
            json_text(summary, "policy.placement"), 100 * json_figure(summary, "allocated"),
            figure_phrase(summary, "offered").text);
    sheet_fact(sheet, "Cluster", cluster_words(sheet, summary));
    sheet_fact(sheet, "Placement", placement_words(sheet, summary));
    sheet_fact(
        sheet, "Jobs",
        say(sheet, "%s offered, asking for %s of the GPUs; %s placed%s",
            figure_phrase(summary, "jobs.offered").text, figure_phrase(summary, "offered").text,
            figure_phrase(summary, "jobs.placed").text,
            never > 0
                ? say(sheet, "; %s would not fit even the empty cluster", human_number(never).text)
                : ""));
    sheet_fact(sheet, "Use", shares_words(sheet, summary, "utilization"));
    sheet_gap(sheet);
    sheet_fact(
        sheet, "Allocated",
        say(sheet, "%s, which leaves %s", percent_words(sheet, summary, "allocated"),
            human_count(bookable * (1 - json_figure(summary, "allocated")), booking_noun(summary))
                .text));
    sheet_fact(sheet, "Fragmented",
               say(sheet, "%s is free, but of no use to a typical job",
                   percent_words(sheet, summary, "fragmented")));
    facts_of_verdicts(sheet, summary);
}
