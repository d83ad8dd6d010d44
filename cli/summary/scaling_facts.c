#include "cli/summary/scaling_facts.h"

#include "base/util/numbers.h"
#include "cli/summary/facts.h"
#include "cli/summary/words.h"

enum { MAX_JOBS_NAMED = 3, MAX_POOLS_SHOWN = 12 };

// Of the paid hours. Nearly empty nodes that took less are not worth a line.
#define MIN_TELLING_NEARLY_EMPTY 0.01

// `nodes` is the summary's `scaling`, or one of its pools.
static double nodes_figure(const json_t *nodes, const char *name)
{
    return figure_in(nodes, "scaling", name);
}

static struct phrase share_of_hours(const json_t *nodes, const char *name)
{
    return human_percent(ratio(nodes_figure(nodes, name), nodes_figure(nodes, "node_hours")));
}

static const char *growth_words(struct sheet *sheet, const json_t *summary)
{
    const json_t *nodes = json_object_get(summary, "scaling");
    double fixed = figure_get(summary, "cluster.min_nodes") - nodes_figure(nodes, "min_nodes");
    struct phrase beside = {0};
    if (fixed > 0)
        beside = phrase_of(", beside %.40s", human_count(fixed, "fixed node").text);

    double launches = nodes_figure(nodes, "launches");
    const char *text =
        sheet_format(sheet, "%s on average and %s at the peak%s; %s %s",
                     human_count(nodes_figure(nodes, "mean_nodes"), "node").text,
                     human_number(nodes_figure(nodes, "peak_nodes")).text, beside.text,
                     human_number(launches).text, launches == 1 ? "launch" : "launches");
    if (nodes_figure(nodes, "spot_losses") > 0)
        return sheet_format(sheet, "%s; %s taken away", text,
                            human_count(nodes_figure(nodes, "spot_losses"), "spot node").text);
    return text;
}

static const char *paid_hours_words(struct sheet *sheet, const json_t *nodes)
{
    const char *text =
        sheet_format(sheet, "%s: %s busy, %s booting, %s idle",
                     human_count(nodes_figure(nodes, "node_hours"), "node-hour").text,
                     share_of_hours(nodes, "paid_hours.busy").text,
                     share_of_hours(nodes, "paid_hours.booting").text,
                     share_of_hours(nodes, "paid_hours.idle").text);
    if (nodes_figure(nodes, "idle_cost") > 0)
        return sheet_format(sheet, "%s; the idle hours cost %s", text,
                            money_text(sheet, nodes_figure(nodes, "idle_cost")));
    return text;
}

static const char *kept_alive_words(struct sheet *sheet, const json_t *job)
{
    const char *place = "scaling.nearly_empty.jobs[]";
    double cost = figure_in(job, place, "cost");
    double hours = figure_in(job, place, "node_hours");
    if (cost > 0)
        return sheet_format(sheet, "%s (%s)", json_text(job, "id"), money_text(sheet, cost));
    return sheet_format(sheet, "%s (%s)", json_text(job, "id"),
                        human_count(hours, "node-hour").text);
}

static const char *nearly_empty_words(struct sheet *sheet, const json_t *summary)
{
    const char *text =
        sheet_format(sheet, "jobs kept nodes alive at a quarter full or less for %s",
                     count_text(sheet, summary, "scaling.nearly_empty.node_hours", "node-hour"));
    if (figure_get(summary, "scaling.nearly_empty.cost") > 0)
        text = sheet_format(sheet, "%s, which cost %s", text,
                            figure_text(sheet, summary, "scaling.nearly_empty.cost"));

    const json_t *nearly_empty =
        json_object_get(json_object_get(summary, "scaling"), "nearly_empty");
    const json_t *jobs = json_object_get(nearly_empty, "jobs");
    const char *names = "";
    for (size_t index = 0; index < json_array_size(jobs) && index < MAX_JOBS_NAMED; index++)
        names = words_join(&sheet->arena, names, ", ",
                           kept_alive_words(sheet, json_array_get(jobs, index)));
    if (!*names)
        return text;

    const char *which = figure_get(summary, "replications") > 1 ? " in the first replication" : "";
    return sheet_format(sheet, "%s; above all%s: %s", text, which, names);
}

void add_scaling_facts(struct sheet *sheet, const json_t *summary)
{
    if (!summary_scales(summary))
        return;

    const json_t *nodes = json_object_get(summary, "scaling");
    double hours = nodes_figure(nodes, "node_hours");
    if (hours == 0) {
        sheet_fact(sheet, "Scaling", "the pools that scale had no node in the measured time");
        return;
    }

    sheet_fact(sheet, "Scaling", growth_words(sheet, summary));
    sheet_fact(sheet, "Their hours", paid_hours_words(sheet, nodes));
    if (nodes_figure(nodes, "nearly_empty.node_hours") >= MIN_TELLING_NEARLY_EMPTY * hours)
        sheet_fact(sheet, "Nearly empty", nearly_empty_words(sheet, summary));
}

// A spot pool may have a fixed size, and then shows itself by its launches.
static bool nodes_come_and_go(const json_t *pool)
{
    return nodes_figure(pool, "min_nodes") < nodes_figure(pool, "max_nodes") ||
           nodes_figure(pool, "launches") > 0;
}

static void add_row(struct sheet *sheet, const char *name, const json_t *pool, bool shows_losses)
{
    static const char *const COUNTS[] = {"mean_nodes", "launches", "node_hours"};
    static const char *const SHARES[] = {"paid_hours.busy", "paid_hours.booting",
                                         "paid_hours.idle"};

    sheet_row(sheet, false);
    sheet_cell(sheet, name);
    sheet_cell(sheet,
               sheet_format(sheet, "%s to %s", human_number(nodes_figure(pool, "min_nodes")).text,
                            human_number(nodes_figure(pool, "max_nodes")).text));
    for (size_t index = 0; index < LENGTH(COUNTS); index++)
        sheet_cell(sheet, human_number(nodes_figure(pool, COUNTS[index])).text);

    bool had_nodes = nodes_figure(pool, "node_hours") > 0;
    for (size_t index = 0; index < LENGTH(SHARES); index++)
        sheet_cell(sheet, had_nodes ? share_of_hours(pool, SHARES[index]).text : "-");
    if (shows_losses)
        sheet_cell(sheet, human_number(nodes_figure(pool, "spot_losses")).text);
}

void add_scaling_table(struct sheet *sheet, const json_t *summary)
{
    static const char *const TITLES[] = {"pool",       "range", "mean nodes", "launches",
                                         "node-hours", "busy",  "booting",    "idle"};
    json_t *pools = json_object_get(summary, "pools");
    const char *name;
    const json_t *pool;

    // Of a single pool, the facts have said it all.
    size_t count = 0;
    json_object_foreach (pools, name, pool)
        count += nodes_come_and_go(pool);
    if (count < 2)
        return;

    bool shows_losses = figure_get(summary, "scaling.spot_losses") > 0;
    sheet_table(sheet, 1);
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    if (shows_losses)
        sheet_cell(sheet, "spot losses");

    size_t shown = 0;
    json_object_foreach (pools, name, pool) {
        bool is_left_out = count > MAX_POOLS_SHOWN && nodes_figure(pool, "node_hours") == 0;
        if (!nodes_come_and_go(pool) || is_left_out || shown == MAX_POOLS_SHOWN)
            continue;
        add_row(sheet, name, pool, shows_losses);
        shown++;
    }
    if (shown < count)
        sheet_note(sheet,
                   sheet_format(sheet,
                                "These are %zu of the %zu pools that scale; --json has them all.",
                                shown, count));
}
