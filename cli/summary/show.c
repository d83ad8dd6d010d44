#include "cli/summary/parts.h"

#include <string.h>

#include "base/util/units.h"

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

static const char *memory_words(struct sheet *sheet, const json_t *pool)
{
    if (!json_is_number(json_object_get(pool, "memory_mib")))
        return "-";
    struct phrase lowest = human_memory(json_figure(pool, "memory_mib") * MIB);
    struct phrase highest = human_memory(json_figure(pool, "most_memory_mib") * MIB);
    if (strcmp(lowest.text, highest.text) == 0)
        return say(sheet, "%s", lowest.text);
    return say(sheet, "%s to %s", lowest.text, highest.text);
}

static const char *joined(struct sheet *sheet, const char *list, const char *item)
{
    return say(sheet, "%s%s%s", list, *list && *item ? ", " : "", item);
}

static const char *model_words(struct sheet *sheet, const json_t *pool)
{
    if (*json_text(pool, "gpu_model"))
        return json_text(pool, "gpu_model");
    const char *text = "";
    const char *type;
    const json_t *count;
    json_object_foreach (json_object_get(pool, "devices_by_type"), type, count)
        if (*type)
            text = joined(sheet, text, say(sheet, "%g %s", json_number_value(count), type));
    return *text ? text : "-";
}

// What only some of the pool's nodes have is given with their number.
static const char *name_words(struct sheet *sheet, const json_t *pool, const char *name,
                              const json_t *nodes)
{
    if (json_number_value(nodes) >= json_figure(pool, "nodes"))
        return name;
    return say(sheet, "%s (%s)", name, human_number(json_number_value(nodes)).text);
}

static const char *partitions_words(struct sheet *sheet, const json_t *pool)
{
    if (!json_is_string(json_object_get(pool, "partitions")))
        return "the default";
    const char *text = "";
    const char *name;
    const json_t *nodes;
    json_object_foreach (json_object_get(pool, "nodes_by_partition"), name, nodes)
        text = joined(sheet, text, name_words(sheet, pool, name, nodes));
    return text;
}

static bool look_alike(const json_t *one, const json_t *other)
{
    return json_figure(one, "cpus") == json_figure(other, "cpus") &&
           json_figure(one, "gpus") == json_figure(other, "gpus") &&
           strcmp(json_text(one, "gpu_model"), json_text(other, "gpu_model")) == 0;
}

// Those of the pool's features or resources that some pool which looks like it lacks.
static const char *names_apart(struct sheet *sheet, const json_t *pools, const json_t *pool,
                               const char *counts_key)
{
    const char *text = "";
    const char *name;
    const json_t *nodes;
    json_object_foreach (json_object_get(pool, counts_key), name, nodes) {
        bool is_lacked = false;
        for (size_t index = 0; !is_lacked && index < json_array_size(pools); index++) {
            const json_t *other = json_array_get(pools, index);
            is_lacked = look_alike(pool, other) &&
                        !json_object_get(json_object_get(other, counts_key), name);
        }
        if (is_lacked)
            text = joined(sheet, text, name_words(sheet, pool, name, nodes));
    }
    return text;
}

// What tells the pool from others with the same CPUs and GPUs, and has no column of its own.
static const char *differences(struct sheet *sheet, const json_t *pools, const json_t *pool)
{
    const char *text = joined(sheet, names_apart(sheet, pools, pool, "nodes_by_feature"),
                              names_apart(sheet, pools, pool, "nodes_by_resource"));
    double threads = json_figure(pool, "threads");
    for (size_t index = 0; index < json_array_size(pools); index++) {
        const json_t *other = json_array_get(pools, index);
        if (look_alike(pool, other) && json_figure(other, "threads") != threads)
            return joined(sheet, text,
                          say(sheet, "%s a core", human_count(threads, "thread").text));
    }
    return text;
}

static void table_of_pools(struct sheet *sheet, const json_t *pools)
{
    static const char *const TITLES[] = {"Pool", "nodes", "CPUs each", "memory",
                                         "GPUs", "model", "price/h"};
    const char *apart[ROWS_SHOWN];
    size_t rows = 0;
    bool has_differences = false;
    for (; rows < json_array_size(pools) && rows < ROWS_SHOWN; rows++) {
        apart[rows] = differences(sheet, pools, json_array_get(pools, rows));
        has_differences |= *apart[rows] != '\0';
    }
    start_table(sheet, TITLES, LENGTH(TITLES));
    bool has_partitions = json_is_string(json_object_get(json_array_get(pools, 0), "partitions"));
    if (has_partitions)
        sheet_cell(sheet, "partitions");
    if (has_differences)
        sheet_cell(sheet, "differs by");
    for (size_t index = 0; index < rows; index++) {
        const json_t *pool = json_array_get(pools, index);
        sheet_row(sheet, false);
        sheet_cell(sheet, json_text(pool, "name"));
        sheet_cell(sheet, figure_phrase(pool, "nodes").text);
        sheet_cell(sheet, figure_phrase(pool, "cpus").text);
        sheet_cell(sheet, memory_words(sheet, pool));
        sheet_cell(sheet, devices_words(sheet, pool));
        sheet_cell(sheet, model_words(sheet, pool));
        sheet_cell(sheet, json_figure(pool, "price_per_hour") > 0
                              ? figure_phrase(pool, "price_per_hour").text
                              : "-");
        if (has_partitions)
            sheet_cell(sheet, partitions_words(sheet, pool));
        if (has_differences)
            sheet_cell(sheet, *apart[index] ? apart[index] : "-");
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
