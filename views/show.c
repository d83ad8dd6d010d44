#include "views/parts.h"

#include "base/units.h"

enum { ROWS_SHOWN = 20 };

static void start_table(struct sheet *sheet, const char *const *titles, size_t count)
{
    sheet_table(sheet, 1);
    for (size_t index = 0; index < count; index++)
        sheet_cell(sheet, titles[index]);
}

static void note_the_rest(struct sheet *sheet, size_t rows)
{
    if (rows > ROWS_SHOWN)
        sheet_note(sheet, say(sheet, "--json lists all %s.", human_number((double)rows).text));
}

static const char *devices_words(struct sheet *sheet, const json_t *pool)
{
    const char *text = say(sheet, "%s", figure_phrase(pool, "gpus").text);
    if (json_figure(pool, "devices") != json_figure(pool, "gpus"))
        text = say(sheet, "%s in %s slices", text, figure_phrase(pool, "devices").text);
    return json_figure(pool, "oversubscribe") > 1
               ? say(sheet, "%s, x%s", text, figure_phrase(pool, "oversubscribe").text)
               : text;
}

// A partition that has only some of the pool's nodes is given with their number.
static const char *partitions_words(struct sheet *sheet, const json_t *pool)
{
    if (!json_is_string(json_object_get(pool, "partitions")))
        return "the default";
    json_t *counts = json_object_get(pool, "nodes_by_partition");
    const char *text = "";
    const char *name;
    const json_t *count;
    json_object_foreach (counts, name, count) {
        text = say(sheet, "%s%s%s", text, *text ? ", " : "", name);
        if (json_number_value(count) < json_figure(pool, "nodes"))
            text = say(sheet, "%s (%s)", text, human_number(json_number_value(count)).text);
    }
    return *text ? text : json_text(pool, "partitions");
}

static void table_of_pools(struct sheet *sheet, const json_t *pools)
{
    static const char *const TITLES[] = {"Pool", "nodes", "CPUs each", "memory",
                                         "GPUs", "model", "price/h"};
    start_table(sheet, TITLES, LENGTH(TITLES));
    bool has_partitions = json_is_string(json_object_get(json_array_get(pools, 0), "partitions"));
    if (has_partitions)
        sheet_cell(sheet, "partitions");
    for (size_t index = 0; index < json_array_size(pools) && index < ROWS_SHOWN; index++) {
        const json_t *pool = json_array_get(pools, index);
        double memory = json_figure(pool, "memory_mib");
        sheet_row(sheet, false);
        sheet_cell(sheet, json_text(pool, "name"));
        sheet_cell(sheet, figure_phrase(pool, "nodes").text);
        sheet_cell(sheet, figure_phrase(pool, "cpus").text);
        sheet_cell(sheet, memory >= 0 ? human_memory(memory * MIB).text : "-");
        sheet_cell(sheet, devices_words(sheet, pool));
        sheet_cell(sheet, *json_text(pool, "gpu_model") ? json_text(pool, "gpu_model") : "-");
        sheet_cell(sheet, json_figure(pool, "price_per_hour") > 0
                              ? figure_phrase(pool, "price_per_hour").text
                              : "-");
        if (has_partitions)
            sheet_cell(sheet, partitions_words(sheet, pool));
    }
    note_the_rest(sheet, json_array_size(pools));
}

static void table_of_streams(struct sheet *sheet, json_t *streams)
{
    static const char *const TITLES[] = {"Stream",   "jobs",      "first at", "last at",
                                         "mean run", "CPU-hours", "GPU-hours"};
    start_table(sheet, TITLES, LENGTH(TITLES));
    size_t rows = 0;
    const char *name;
    const json_t *stream;
    json_object_foreach (streams, name, stream) {
        if (++rows > ROWS_SHOWN)
            continue;
        sheet_row(sheet, false);
        sheet_cell(sheet, name);
        sheet_cell(sheet, figure_phrase(stream, "jobs").text);
        sheet_cell(sheet, human_duration(json_figure(stream, "first_submit")).text);
        sheet_cell(sheet, human_duration(json_figure(stream, "last_submit")).text);
        sheet_cell(sheet, human_duration(json_figure(stream, "mean_runtime")).text);
        sheet_cell(sheet, human_number(json_figure(stream, "cpu_seconds") / 3600).text);
        sheet_cell(sheet, human_number(json_figure(stream, "gpu_seconds") / 3600).text);
    }
    note_the_rest(sheet, rows);
}

void view_show(struct sheet *sheet, const json_t *summary)
{
    const json_t *pools = json_object_get(summary, "pools");
    json_t *streams = json_object_get(summary, "streams");
    bool has_cluster = json_array_size(pools) > 0;
    double skipped = json_figure(summary, "workload.skipped");
    struct phrase jobs = human_count(json_figure(summary, "workload.jobs"), "job");
    sheet->answer = say(sheet, "The scenario has %s, and %s.", jobs.text,
                        has_cluster ? cluster_words(sheet, summary) : "no cluster");
    sheet_fact(sheet, "Cluster", has_cluster ? cluster_words(sheet, summary) : "none");
    sheet_fact(sheet, "Workload",
               skipped > 0
                   ? say(sheet, "%s; %s skipped", jobs.text, human_count(skipped, "row").text)
                   : say(sheet, "%s", jobs.text));
    if (has_cluster && json_object_size(streams) > 0) {
        fact_policy(sheet, summary);
        fact_load(sheet, summary);
    }
    if (has_cluster)
        table_of_pools(sheet, pools);
    if (json_object_size(streams) > 0)
        table_of_streams(sheet, streams);
}
