// The sheet of `show`: what a scenario's cluster and workload consist of, without simulating.
#include "cli/summary/command_sheets.h"

#include <math.h>
#include <string.h>

#include "base/util/units.h"
#include "cli/summary/facts.h"
#include "cli/summary/show_site.h"
#include "cli/summary/words.h"

enum { MAX_ROWS = 20 };

static void note_omitted_rows(struct sheet *sheet, size_t rows)
{
    if (rows > MAX_ROWS)
        sheet_note(sheet,
                   sheet_format(sheet, "--json lists all %s.", human_number((double)rows).text));
}

static void add_cell_or_dash(struct sheet *sheet, const char *text)
{
    sheet_cell(sheet, *text ? text : "-");
}

static double pool_figure(const json_t *pool, const char *name)
{
    return figure_in(pool, "pools[]", name);
}

// "8", or "8 in 56 slices, x2" for GPUs that are sliced and oversubscribed.
static const char *devices_words(struct sheet *sheet, const json_t *pool)
{
    double gpus = pool_figure(pool, "gpus");
    double devices = pool_figure(pool, "devices");
    double oversubscribe = pool_figure(pool, "oversubscribe");

    const char *text = sheet_format(sheet, "%s", human_number(gpus).text);
    if (devices != gpus)
        text = sheet_format(sheet, "%s in %s slices", text, human_number(devices).text);
    if (oversubscribe > 1)
        text = sheet_format(sheet, "%s, x%s", text, human_number(oversubscribe).text);
    return text;
}

// "512 GiB", or a range; empty if the nodes do not state their memory.
static const char *memory_words(struct sheet *sheet, const json_t *pool)
{
    if (isnan(pool_figure(pool, "memory_mib")))
        return "";

    struct phrase lowest = human_memory(pool_figure(pool, "memory_mib") * MIB);
    struct phrase highest = human_memory(pool_figure(pool, "most_memory_mib") * MIB);
    if (strcmp(lowest.text, highest.text) == 0)
        return sheet_format(sheet, "%s", lowest.text);
    return sheet_format(sheet, "%s to %s", lowest.text, highest.text);
}

// "a100", or "4 a100, 4 v100" for nodes with several types; empty if the GPUs have no name.
static const char *model_words(struct sheet *sheet, const json_t *pool)
{
    const char *model = json_text(pool, "gpu_model");
    if (*model)
        return model;

    const char *text = "";
    const char *type;
    const json_t *count;
    json_object_foreach (json_object_get(pool, "devices_by_type"), type, count)
        if (*type)
            text = words_join(&sheet->arena, text, ", ",
                              sheet_format(sheet, "%g %s", json_number_value(count), type));
    return text;
}

// Adds a partition, feature or resource to a list. If only some of the pool's nodes have it, their
// number follows in brackets.
static const char *append_name(struct sheet *sheet, const char *list, const json_t *pool,
                               const char *name, const json_t *node_count)
{
    double nodes = json_number_value(node_count);
    if (nodes < pool_figure(pool, "nodes"))
        name = sheet_format(sheet, "%s (%s)", name, human_number(nodes).text);
    return words_join(&sheet->arena, list, ", ", name);
}

static bool lists_partitions(const json_t *pool)
{
    return json_is_string(json_object_get(pool, "partitions"));
}

static const char *partitions_words(struct sheet *sheet, const json_t *pool)
{
    if (!lists_partitions(pool))
        return "the default";

    const char *text = "";
    const char *name;
    const json_t *node_count;
    json_object_foreach (json_object_get(pool, "nodes_by_partition"), name, node_count)
        text = append_name(sheet, text, pool, name, node_count);
    return text;
}

// Whether a reader of the table could take the two pools for the same hardware.
static bool look_alike(const json_t *pool, const json_t *other)
{
    return pool_figure(pool, "cpus") == pool_figure(other, "cpus") &&
           pool_figure(pool, "gpus") == pool_figure(other, "gpus") &&
           text_is(pool, "gpu_model", json_text(other, "gpu_model"));
}

// A new list of the pools that look like this one.
static json_t *look_alikes_of(const json_t *pools, const json_t *pool)
{
    json_t *look_alikes = json_array();
    size_t index;
    json_t *other;
    json_array_foreach (pools, index, other)
        if (look_alike(pool, other))
            json_array_append(look_alikes, other);
    return look_alikes;
}

static bool any_pool_lacks(const json_t *pools, const char *counts_key, const char *name)
{
    size_t index;
    const json_t *pool;
    json_array_foreach (pools, index, pool)
        if (!json_object_get(json_object_get(pool, counts_key), name))
            return true;
    return false;
}

static bool any_pool_has_other_threads(const json_t *pools, double threads)
{
    size_t index;
    const json_t *pool;
    json_array_foreach (pools, index, pool)
        if (pool_figure(pool, "threads") != threads)
            return true;
    return false;
}

// What tells the pool from those that look like it, and has no column of its own; or empty.
static const char *differences_words(struct sheet *sheet, const json_t *pools, const json_t *pool)
{
    static const char *const COUNTS_KEYS[] = {"nodes_by_feature", "nodes_by_resource"};
    json_t *look_alikes = look_alikes_of(pools, pool);

    const char *text = "";
    for (size_t index = 0; index < LENGTH(COUNTS_KEYS); index++) {
        const char *name;
        const json_t *node_count;
        json_object_foreach (json_object_get(pool, COUNTS_KEYS[index]), name, node_count)
            if (any_pool_lacks(look_alikes, COUNTS_KEYS[index], name))
                text = append_name(sheet, text, pool, name, node_count);
    }

    double threads = pool_figure(pool, "threads");
    if (any_pool_has_other_threads(look_alikes, threads)) {
        const char *item = sheet_format(sheet, "%s a core", human_count(threads, "thread").text);
        text = words_join(&sheet->arena, text, ", ", item);
    }

    json_decref(look_alikes);
    return text;
}

// Starts the pool's row, with the columns that every table of pools has.
static void add_pool_row(struct sheet *sheet, const json_t *pool)
{
    sheet_row(sheet, false);
    sheet_cell(sheet, json_text(pool, "name"));
    sheet_cell(sheet, human_number(pool_figure(pool, "nodes")).text);
    sheet_cell(sheet, human_number(pool_figure(pool, "cpus")).text);
    add_cell_or_dash(sheet, memory_words(sheet, pool));
    sheet_cell(sheet, devices_words(sheet, pool));
    add_cell_or_dash(sheet, model_words(sheet, pool));

    double price = pool_figure(pool, "price_per_hour");
    if (price > 0)
        sheet_cell(sheet, human_number(price).text);
    else
        sheet_cell(sheet, "-");
}

static void add_pools_table(struct sheet *sheet, const json_t *pools)
{
    static const char *const TITLES[] = {"Pool", "nodes", "CPUs each", "memory",
                                         "GPUs", "model", "price/h"};
    size_t rows = json_array_size(pools);
    if (rows > MAX_ROWS)
        rows = MAX_ROWS;

    const char *differences[MAX_ROWS];
    bool has_differences = false;
    for (size_t row = 0; row < rows; row++) {
        differences[row] = differences_words(sheet, pools, json_array_get(pools, row));
        if (*differences[row])
            has_differences = true;
    }
    bool has_partitions = lists_partitions(json_array_get(pools, 0));

    sheet_table(sheet, 1);
    sheet_cells(sheet, TITLES, LENGTH(TITLES));
    if (has_partitions)
        sheet_cell(sheet, "partitions");
    if (has_differences)
        sheet_cell(sheet, "differs by");

    for (size_t row = 0; row < rows; row++) {
        const json_t *pool = json_array_get(pools, row);
        add_pool_row(sheet, pool);
        if (has_partitions)
            sheet_cell(sheet, partitions_words(sheet, pool));
        if (has_differences)
            add_cell_or_dash(sheet, differences[row]);
    }
    note_omitted_rows(sheet, json_array_size(pools));
}

// The time under this key, which may be a word such as "never".
static const char *time_words(struct sheet *sheet, const json_t *map, const char *key)
{
    const json_t *value = json_object_get(map, key);
    if (json_is_number(value))
        return sheet_format(sheet, "%s", human_duration(json_number_value(value)).text);
    return value ? json_string_value(value) : "-";
}

static void add_scaling_row(struct sheet *sheet, const json_t *pool)
{
    const json_t *autoscale = json_object_get(pool, "autoscale");
    const json_t *spot = json_object_get(pool, "spot");
    const char *boot = time_words(sheet, autoscale, "boot");
    if (flag_is_set(autoscale, "boot_is_random"))
        boot = sheet_format(sheet, "about %s", boot);

    sheet_row(sheet, false);
    sheet_cell(sheet, json_text(pool, "name"));
    sheet_cell(sheet, human_number(json_number_at(autoscale, "min")).text);
    sheet_cell(sheet, human_number(json_number_at(autoscale, "max")).text);
    sheet_cell(sheet, boot);
    sheet_cell(sheet, time_words(sheet, autoscale, "idle"));
    sheet_cell(sheet, time_words(sheet, spot, "mean_lifetime"));
    sheet_cell(sheet, time_words(sheet, spot, "notice"));
}

// It has those pools of the first table that scale.
static void add_scaling_table(struct sheet *sheet, const json_t *summary)
{
    static const char *const TITLES[] = {"Scales",       "min",           "max",   "boot",
                                         "idle timeout", "spot lifetime", "notice"};
    const json_t *pools = json_object_get(summary, "pools");
    bool has_titles = false;
    for (size_t row = 0; row < json_array_size(pools) && row < MAX_ROWS; row++) {
        if (!json_object_get(json_array_get(pools, row), "autoscale"))
            continue;

        if (!has_titles) {
            sheet_table(sheet, 1);
            sheet_cells(sheet, TITLES, LENGTH(TITLES));
            has_titles = true;
        }
        add_scaling_row(sheet, json_array_get(pools, row));
    }

    if (json_find(summary, "autoscale.max"))
        sheet_note(sheet, sheet_format(
                              sheet, "Together they may have at most %s.",
                              human_count(json_number_at(summary, "autoscale.max"), "node").text));
}

static double stream_figure(const json_t *stream, const char *name)
{
    return figure_in(stream, "streams.*", name);
}

static void add_stream_row(struct sheet *sheet, const char *name, const json_t *stream)
{
    sheet_row(sheet, false);
    sheet_cell(sheet, name);
    sheet_cell(sheet, human_number(stream_figure(stream, "jobs")).text);
    sheet_cell(sheet, human_duration(stream_figure(stream, "first_submit")).text);
    sheet_cell(sheet, human_duration(stream_figure(stream, "last_submit")).text);
    sheet_cell(sheet, human_duration(stream_figure(stream, "mean_runtime")).text);
    sheet_cell(sheet, human_number(stream_figure(stream, "cpu_seconds") / in_seconds(HOUR)).text);
    sheet_cell(sheet, human_number(stream_figure(stream, "gpu_seconds") / in_seconds(HOUR)).text);
}

static void add_streams_table(struct sheet *sheet, json_t *streams)
{
    static const char *const TITLES[] = {"Stream",   "jobs",      "first at", "last at",
                                         "mean run", "CPU-hours", "GPU-hours"};
    sheet_table(sheet, 1);
    sheet_cells(sheet, TITLES, LENGTH(TITLES));

    size_t rows = 0;
    const char *name;
    const json_t *stream;
    json_object_foreach (streams, name, stream) {
        if (rows == MAX_ROWS)
            break;
        add_stream_row(sheet, name, stream);
        rows++;
    }
    note_omitted_rows(sheet, json_object_size(streams));
}

void sheet_add_show(struct sheet *sheet, const json_t *summary)
{
    const json_t *pools = json_object_get(summary, "pools");
    json_t *streams = json_object_get(summary, "streams");
    bool has_cluster = json_array_size(pools) > 0;
    bool has_jobs = json_object_size(streams) > 0;

    const char *cluster = cluster_words(sheet, summary);
    const char *jobs = count_text(sheet, summary, "workload.jobs", "job");
    sheet->answer = sheet_format(sheet, "The scenario has %s, and %s.", jobs,
                                 has_cluster ? cluster : "no cluster");

    sheet_fact(sheet, "Cluster", has_cluster ? cluster : "none");
    if (figure_get(summary, "workload.skipped") > 0)
        jobs = sheet_format(sheet, "%s; %s skipped", jobs,
                            count_text(sheet, summary, "workload.skipped", "row"));
    sheet_fact(sheet, "Workload", jobs);
    if (has_cluster && has_jobs) {
        add_policy_fact(sheet, summary);
        add_load_fact(sheet, summary);
    }
    show_add_rule_facts(sheet, summary);

    if (has_cluster) {
        add_pools_table(sheet, pools);
        add_scaling_table(sheet, summary);
    }
    if (has_jobs)
        add_streams_table(sheet, streams);
    show_add_site_tables(sheet, summary);
}
