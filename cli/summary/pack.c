// The sheet of `pack`: how full a placement rule gets the cluster.
#include "cli/summary/command_sheets.h"

#include <math.h>

#include "cli/summary/facts.h"
#include "cli/summary/words.h"

// Placement rules differ by tenths of a percentage point, so this shows two decimals.
static const char *precise_percent(struct sheet *sheet, const json_t *summary, const char *name)
{
    double percent = 100 * json_number_at(summary, name);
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
        text = sheet_format(sheet, "%s; %s could not run even on the empty cluster", text,
                            figure_text(sheet, summary, "jobs.never_fitting"));
    sheet_fact(sheet, "Jobs", text);
}

// "3 jobs by a limit, 1 job by a quota"; empty if only a lack of room kept jobs out.
static const char *kept_out_words(struct sheet *sheet, const json_t *summary)
{
    static const struct wording CAUSES[] = {
        {"jobs.kept_out.quota", .words = "a quota"},
        {"jobs.kept_out.limit", .words = "a limit of an account or QOS"},
        {"jobs.kept_out.licence", .words = "a lack of licences"},
    };

    const char *text = "";
    for (size_t index = 0; index < LENGTH(CAUSES); index++) {
        const struct wording *cause = &CAUSES[index];
        if (figure_get(summary, cause->name) > 0) {
            const char *jobs = count_text(sheet, summary, cause->name, "job");
            text = words_join(&sheet->arena, text, " and ",
                              sheet_format(sheet, "%s by %s", jobs, cause->words));
        }
    }
    return text;
}

static void add_kept_out_fact(struct sheet *sheet, const json_t *summary)
{
    const char *kept_out = kept_out_words(sheet, summary);
    if (*kept_out)
        sheet_fact(sheet, "Kept out", sheet_format(sheet, "%s, although there was room", kept_out));
}

static void add_packing_facts(struct sheet *sheet, const json_t *summary)
{
    double left =
        figure_get(summary, "cluster.bookable_gpus") * (1 - figure_get(summary, "allocated"));
    const char *allocated =
        sheet_format(sheet, "%s, which leaves %s", precise_percent(sheet, summary, "allocated"),
                     human_count(left, booking_noun(summary)).text);
    if (summary_scales(summary))
        allocated = sheet_format(sheet, "%s, with the cluster at its largest", allocated);
    sheet_fact(sheet, "Allocated", allocated);

    const char *fragmented = sheet_format(sheet, "%s is free, but of no use to a typical job",
                                          precise_percent(sheet, summary, "fragmented"));
    sheet_fact(sheet, "Fragmented", fragmented);
}

static const char *ranked_name(struct sheet *sheet, const json_t *ranked)
{
    return plain_value_words(&sheet->arena, json_object_get(ranked, "value"));
}

static void add_ranking_table(struct sheet *sheet, const json_t *summary)
{
    static const char *const FIGURES[] = {"allocated", "behind", "fragmented"};
    const json_t *values = json_find(summary, "ranking.values");
    enum sheet_section before = sheet_section(sheet, SECTION_ANSWER);

    sheet_table(sheet, 1);
    sheet_cell(sheet, key_words(&sheet->arena, json_text(summary, "ranking.key")));
    sheet_cells(sheet, FIGURES, LENGTH(FIGURES));
    for (size_t rank = 0; rank < json_array_size(values); rank++) {
        const json_t *ranked = json_array_get(values, rank);
        sheet_row(sheet, rank == 0);
        sheet_cell(sheet, ranked_name(sheet, ranked));
        sheet_cell(sheet, precise_percent(sheet, ranked, "allocated"));
        sheet_cell(sheet, rank == 0 ? "-" : precise_percent(sheet, ranked, "behind"));
        sheet_cell(sheet, precise_percent(sheet, ranked, "fragmented"));
    }

    sheet_gap(sheet);
    sheet_section(sheet, before);
}

static void answer_by_ranking(struct sheet *sheet, const json_t *summary)
{
    const json_t *values = json_find(summary, "ranking.values");
    const json_t *second = json_array_get(values, 1);
    const char *key = key_words(&sheet->arena, json_text(summary, "ranking.key"));
    const char *best_name = ranked_name(sheet, json_array_get(values, 0));
    const char *second_name = ranked_name(sheet, second);
    double percent = 100 * figure_get(summary, "allocated");
    double lead = json_number_at(second, "behind");
    double half_width = half_width_of(second, "behind");

    sheet->answer_label = "Result";
    if (lead == 0 || lead <= half_width)
        sheet->answer = sheet_format(
            sheet,
            "With %s %s or %s, %.1f%% of the GPUs are allocated; the two cannot be told apart.",
            key, best_name, second_name, percent);
    else
        sheet->answer = sheet_format(
            sheet, "With %s %s, %.1f%% of the GPUs are allocated: %.2f points more than with %s.",
            key, best_name, percent, 100 * lead, second_name);

    if (isnan(half_width))
        sheet_explain(
            sheet,
            "One order of the jobs cannot show whether that is chance; add --replications 10.");
}

void sheet_add_pack(struct sheet *sheet, const json_t *summary)
{
    if (json_array_size(json_find(summary, "ranking.values")) > 1) {
        answer_by_ranking(sheet, summary);
        add_ranking_table(sheet, summary);
    } else {
        sheet->answer = sheet_format(
            sheet, "Placement %s allocated %.1f%% of the GPUs, when jobs asked for %s of them.",
            json_text(summary, "policy.placement"), 100 * figure_get(summary, "allocated"),
            figure_text(sheet, summary, "offered"));
    }

    sheet_fact(sheet, "Cluster", cluster_words(sheet, summary));
    sheet_fact(sheet, "Placement", placement_words(sheet, summary));
    add_jobs_fact(sheet, summary);
    add_kept_out_fact(sheet, summary);
    sheet_fact(sheet, "Use", by_resource_words(sheet, summary, "utilization"));

    sheet_gap(sheet);
    add_packing_facts(sheet, summary);
    add_goal_facts(sheet, summary);
}
