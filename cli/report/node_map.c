// The plot of how full each node was, with a row for each node. It samples evenly spaced instants,
// and of a large cluster evenly spaced nodes. Means would mislead: a node that is full half the
// time would appear half full, which is just what fragmentation looks like.
#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "base/util/intern.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

enum { MAX_ROWS = 48, MAX_NAMED_ROWS = 16, INSTANTS = 200, SHADES = 8 };

// A sum of fractions that comes this close to 0 or 1 is taken to be exactly that.
#define ROUNDING_ERROR 1e-7

enum { NODE_NAME, NODE_GPUS, NODE_CPUS };

static const char *const NODE_COLUMNS[] = {
    [NODE_NAME] = "node",
    [NODE_GPUS] = "bookable",
    [NODE_CPUS] = "cpus",
};

enum { ALLOCATION_NODE, ALLOCATION_START, ALLOCATION_END, ALLOCATION_CPUS, ALLOCATION_DEVICES };

static const char *const ALLOCATION_COLUMNS[] = {
    [ALLOCATION_NODE] = "node", [ALLOCATION_START] = "start",     [ALLOCATION_END] = "end",
    [ALLOCATION_CPUS] = "cpus", [ALLOCATION_DEVICES] = "devices",
};

struct node_map {
    bool counts_gpus; // or else CPUs
    double span;      // in seconds

    struct intern nodes;      // the names of those that have the resource
    ARRAY(double) capacities; // by node
    uint32_t *row_of_node;    // NO_INDEX for a node that is not shown

    size_t row_count;
    size_t node_of_row[MAX_ROWS];

    // By how much the fraction in use differs from that at the instant before. An allocation thus
    // costs two updates, however long it lasts.
    double changes[MAX_ROWS][INSTANTS + 1];
};

static void on_node(void *context, const char *const *cells)
{
    struct node_map *map = context;
    double capacity = cell_number(cells[map->counts_gpus ? NODE_GPUS : NODE_CPUS], 0);
    if (capacity <= 0)
        return;

    size_t node = intern_add_text(&map->nodes, cells[NODE_NAME]);
    bool is_new = node == map->capacities.count;
    if (is_new)
        array_push(&map->capacities, capacity);
}

static void choose_rows(struct node_map *map, struct arena *arena)
{
    size_t node_count = map->capacities.count;
    map->row_of_node = arena_zeroed(arena, node_count, sizeof *map->row_of_node);
    for (size_t node = 0; node < node_count; node++)
        map->row_of_node[node] = NO_INDEX;

    map->row_count = node_count < MAX_ROWS ? node_count : MAX_ROWS;
    for (uint32_t row = 0; row < map->row_count; row++) {
        size_t node = row * node_count / map->row_count;
        map->node_of_row[row] = node;
        map->row_of_node[node] = row;
    }
}

// The first instant at or after the time, or INSTANTS if there is none. The span is divided into
// INSTANTS intervals, and each instant is in the middle of its interval.
static size_t first_instant_from(const struct node_map *map, double time)
{
    double instant = ceil(time / map->span * INSTANTS - 0.5);
    return (size_t)fmin(fmax(instant, 0), INSTANTS);
}

// The cell lists devices, each with a colon and the fraction of it that is allocated.
static double sum_gpu_fractions(const char *devices)
{
    double gpus = 0;
    for (const char *colon = strchr(devices, ':'); colon; colon = strchr(colon + 1, ':'))
        gpus += cell_number(colon + 1, 0);
    return gpus;
}

static double amount_allocated(const struct node_map *map, const char *const *cells)
{
    if (map->counts_gpus)
        return sum_gpu_fractions(cells[ALLOCATION_DEVICES]);
    return cell_number(cells[ALLOCATION_CPUS], 0);
}

static void on_allocation(void *context, const char *const *cells)
{
    struct node_map *map = context;
    const char *name = cells[ALLOCATION_NODE];
    uint32_t node = intern_find(&map->nodes, name, strlen(name));
    if (node == NO_INDEX || map->row_of_node[node] == NO_INDEX)
        return;

    // An allocation that outlasts the run has no end.
    size_t start = first_instant_from(map, cell_number(cells[ALLOCATION_START], 0));
    size_t end = first_instant_from(map, cell_number(cells[ALLOCATION_END], INFINITY));
    double fraction = amount_allocated(map, cells) / map->capacities.items[node];

    double *changes = map->changes[map->row_of_node[node]];
    changes[start] += fraction;
    changes[end] -= fraction;
}

// Rounds the fraction in use to a few shades. Only an idle node is 0, and only a full one is 1.
static double shade_of(double fraction)
{
    if (fraction < ROUNDING_ERROR)
        return 0;
    if (fraction > 1 - ROUNDING_ERROR)
        return 1;

    double nearest = round(fraction * SHADES);
    return fmin(fmax(nearest, 1), SHADES - 1) / SHADES;
}

static double interval_start(const struct node_map *map, size_t instant)
{
    return map->span * (double)instant / INSTANTS;
}

// Consecutive instants of the same shade become one rectangle.
static void add_row(struct plot *plot, const struct node_map *map, size_t row)
{
    double fraction = map->changes[row][0];
    size_t from = 0;
    for (size_t to = 1; to <= INSTANTS; to++) {
        double shade = shade_of(fraction);
        fraction += map->changes[row][to];
        if (to < INSTANTS && shade_of(fraction) == shade)
            continue;

        fprintf(plot->data, "%zu %.7g %.7g %g\n", row, interval_start(map, from),
                interval_start(map, to), shade);
        from = to;
    }
}

static void name_rows(struct plot *plot, const struct node_map *map)
{
    size_t rows_per_name = (map->row_count + MAX_NAMED_ROWS - 1) / MAX_NAMED_ROWS;
    for (size_t row = 0; row < map->row_count; row += rows_per_name) {
        const char *name = csv_unguard(intern_at(&map->nodes, map->node_of_row[row]));
        plot_add_tick(plot, 'y', name, (double)row);
    }
}

static const char *caption_of(struct arena *arena, const struct node_map *map, const char *resource)
{
    const char *how_to_read = "";
    if (map->row_count > 1)
        how_to_read = arena_format(arena,
                                   "Orange nodes are partly used: their idle %s are of no use to a "
                                   "job that needs a whole node. "
                                   "Much orange while jobs wait is fragmentation. ",
                                   resource);

    struct phrase which_nodes = {0};
    if (map->row_count < map->capacities.count)
        which_nodes = phrase_of(", on %zu of the %.30s nodes", map->row_count,
                                human_number((double)map->capacities.count).text);

    return arena_format(arena, "%sThe map shows %d instants%s.", how_to_read, INSTANTS,
                        which_nodes.text);
}

static void add_plot(struct gallery *gallery, const struct node_map *map)
{
    const char *resource = map->counts_gpus ? "GPUs" : "CPUs";
    const char *title = arena_format(&gallery->arena, "%s in use on each node", resource);
    struct plot *plot =
        plot_add(gallery, "nodes", "node_map", title, "row, from second, to second, share in use");
    plot->caption = caption_of(&gallery->arena, map, resource);

    for (size_t row = 0; row < map->row_count; row++)
        add_row(plot, map, row);

    name_rows(plot, map);
    plot_set_number(plot, "rows", (double)map->row_count);
    scale_set(plot, 'x', scale_of_seconds(map->span), "Time");
}

static bool read_map(struct gallery *gallery, struct node_map *map, struct error *error)
{
    if (!result_csv_read(gallery->folder, "nodes.csv", NAMES(NODE_COLUMNS), on_node, map, error))
        return false;
    choose_rows(map, &gallery->arena);
    return result_csv_read(gallery->folder, "allocations.csv", NAMES(ALLOCATION_COLUMNS),
                           on_allocation, map, error);
}

bool plot_node_map(struct gallery *gallery, double span, struct error *error)
{
    struct node_map *map = arena_zeroed(&gallery->arena, 1, sizeof *map);
    map->counts_gpus = strcmp(main_resource(gallery->summary), "gpu") == 0;
    map->span = span;

    bool succeeded = read_map(gallery, map, error);
    if (succeeded && map->row_count > 0)
        add_plot(gallery, map);

    intern_free(&map->nodes);
    array_free(&map->capacities);
    return succeeded;
}
