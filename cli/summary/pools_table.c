#include "cli/summary/pools_table.h"

#include <math.h>

#include "base/util/numbers.h"
#include "base/util/sort.h"
#include "cli/summary/facts.h"
#include "cli/summary/words.h"

enum { MAX_POOLS_SHOWN = 12 };

// Of all waiting. If the bottleneck caused less, more nodes there would do little.
#define MIN_MAJOR_SHARE 0.25

struct pool_row {
    const char *name;
    const json_t *figures;
    size_t position; // among the summary's pools
};

typedef ARRAY(struct pool_row) pool_rows;

static double pool_figure(const json_t *pool, const char *name)
{
    return figure_in(pool, "pools.*", name);
}

// The caller frees the list.
static pool_rows pools_with_nodes(const json_t *summary)
{
    pool_rows rows = {0};
    struct pool_row row = {0};
    json_object_foreach (json_object_get(summary, "pools"), row.name, row.figures) {
        if (pool_figure(row.figures, "peak_nodes") > 0)
            array_push(&rows, row);
        row.position++;
    }
    return rows;
}

// `wait_caused` is an estimate, and also counts the waits after an eviction. So the share is
// given in whole percent.
static double share_of_waiting(const json_t *summary, const json_t *pool)
{
    double share = ratio(pool_figure(pool, "wait_caused"), figure_get(summary, "wait.mean"));
    return fmin(round(100 * share) / 100, 1);
}

void add_bottleneck_fact(struct sheet *sheet, const json_t *summary)
{
    pool_rows rows = pools_with_nodes(summary);
    size_t pool_count = rows.count;
    array_free(&rows);

    const char *name = json_text(summary, "bottleneck");
    const json_t *pool = json_object_get(json_object_get(summary, "pools"), name);
    if (!pool || pool_count < 2 || !(figure_get(summary, "wait.mean") > 0))
        return;

    double share = share_of_waiting(summary, pool);
    bool is_minor = share < MIN_MAJOR_SHARE;
    const char *text =
        sheet_format(sheet, "pool %s; %s %s of all waiting was for room there", name,
                     is_minor ? "but only about" : "about", human_percent(share).text);
    if (is_minor)
        text = sheet_format(sheet, "%s. `headroom explain` gives the other causes", text);
    sheet_fact(sheet, "Bottleneck", text);
}

static int compare_by_waiting(const void *left, const void *right)
{
    const struct pool_row *one = left;
    const struct pool_row *other = right;
    double difference =
        pool_figure(other->figures, "wait_caused") - pool_figure(one->figures, "wait_caused");
    if (difference < 0 || difference > 0)
        return difference < 0 ? -1 : 1;
    return one->position < other->position ? -1 : 1;
}

// The columns that only some clusters have.
struct pool_columns {
    bool peaks; // the nodes are then called so
    bool gpus;
    bool cost;
    bool waiting;
};

static void add_titles(struct sheet *sheet, struct pool_columns columns)
{
    sheet_table(sheet, 1);
    sheet_cell(sheet, "pool");
    sheet_cell(sheet, columns.peaks ? "peak nodes" : "nodes");
    sheet_cell(sheet, "CPU use");
    if (columns.gpus) {
        sheet_cell(sheet, "GPU use");
        sheet_cell(sheet, "GPU-hours");
    }
    if (columns.cost)
        sheet_cell(sheet, "cost");
    if (columns.waiting)
        sheet_cell(sheet, "waiting caused");
}

static void add_row(struct sheet *sheet, const json_t *summary, struct pool_row row,
                    struct pool_columns columns)
{
    const json_t *pool = row.figures;
    sheet_row(sheet, text_is(summary, "bottleneck", row.name));
    sheet_cell(sheet, row.name);
    sheet_cell(sheet, human_number(pool_figure(pool, "peak_nodes")).text);
    sheet_cell(sheet, human_percent(pool_figure(pool, "utilization.cpu")).text);

    if (columns.gpus && pool_figure(pool, "gpu_hours.capacity") > 0) {
        sheet_cell(sheet, human_percent(pool_figure(pool, "utilization.gpu")).text);
        sheet_cell(sheet, human_number(pool_figure(pool, "gpu_hours.allocated")).text);
    } else if (columns.gpus) {
        sheet_cell(sheet, "-");
        sheet_cell(sheet, "-");
    }

    if (columns.cost)
        sheet_cell(sheet, money_text(sheet, pool_figure(pool, "cost")));
    if (columns.waiting)
        sheet_cell(sheet, human_percent(share_of_waiting(summary, pool)).text);
}

static void add_rows(struct sheet *sheet, const json_t *summary, pool_rows rows)
{
    struct pool_columns columns = {
        .peaks = summary_scales(summary),
        .gpus = figure_get(summary, "cluster.gpus") > 0,
        .cost = figure_get(summary, "cost") > 0,
        .waiting = figure_get(summary, "wait.mean") > 0,
    };
    if (rows.count > MAX_POOLS_SHOWN)
        array_sort(&rows, compare_by_waiting);

    add_titles(sheet, columns);
    for (size_t index = 0; index < rows.count && index < MAX_POOLS_SHOWN; index++)
        add_row(sheet, summary, rows.items[index], columns);

    if (rows.count > MAX_POOLS_SHOWN)
        sheet_note(sheet,
                   sheet_format(sheet, "These are the %d of %zu pools that caused most waiting.",
                                MAX_POOLS_SHOWN, rows.count));
}

void add_pools_table(struct sheet *sheet, const json_t *summary)
{
    pool_rows rows = pools_with_nodes(summary);
    if (rows.count > 1)
        add_rows(sheet, summary, rows);
    array_free(&rows);
}
