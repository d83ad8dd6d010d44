// The plot of how full each node was, with a row for each node.
#include <math.h>
#include <string.h>

#include "base/io/csv_write.h"
#include "cli/report/node_samples.h"
#include "cli/report/plots.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

enum { MAX_NAMED_ROWS = 16, SHADES = 8 };

// A sum of fractions that comes this close to 0 or 1 is taken to be exactly that.
#define ROUNDING_ERROR 1e-7

// How a node is painted at one instant.
struct cell {
    double shade;
    enum closure closure;
};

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

// A reserved node that is in use shows that use. What a draining node has free is lost to all jobs,
// and must not look like fragmentation.
static struct cell cell_of(double fraction, const bool is_closed[CLOSURES])
{
    struct cell cell = {.shade = shade_of(fraction)};
    if (is_closed[CLOSURE_ABSENT])
        cell.closure = CLOSURE_ABSENT;
    else if (is_closed[CLOSURE_BOOTING])
        cell.closure = CLOSURE_BOOTING;
    else if (is_closed[CLOSURE_DOWN])
        cell.closure = CLOSURE_DOWN;
    else if (is_closed[CLOSURE_DRAINING] && cell.shade < 1)
        cell.closure = CLOSURE_DRAINING;
    else if (is_closed[CLOSURE_RESERVED] && cell.shade == 0)
        cell.closure = CLOSURE_RESERVED;
    return cell;
}

// Consecutive instants that look the same become one rectangle. Notes the closures that it shows.
static void add_row(struct plot *plot, const struct node_map *map, size_t row,
                    bool is_shown[CLOSURES])
{
    struct cell cells[INSTANTS];
    double fraction = 0;
    for (size_t instant = 0; instant < INSTANTS; instant++) {
        fraction += map->changes[row][instant];
        cells[instant] = cell_of(fraction, map->is_closed[row][instant]);
    }

    size_t from = 0;
    for (size_t to = 1; to <= INSTANTS; to++) {
        struct cell cell = cells[from];
        if (to < INSTANTS && cells[to].shade == cell.shade && cells[to].closure == cell.closure)
            continue;

        fprintf(plot->data, "%zu %.7g %.7g %g %d\n", row, interval_start(map, from),
                interval_start(map, to), cell.shade, (int)cell.closure);
        is_shown[cell.closure] = true;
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

    const char *absent = "";
    if (map->scales)
        absent =
            " A row is white while its node was not there. Nodes that never were are left out.";
    return arena_format(arena, "%sThe map shows %d instants%s.%s", how_to_read, INSTANTS,
                        which_nodes.text, absent);
}

static void add_plot(struct gallery *gallery, const struct node_map *map)
{
    const char *resource = map->counts_gpus ? "GPUs" : "CPUs";
    const char *title = arena_format(&gallery->arena, "%s in use on each node", resource);
    struct plot *plot = plot_add(
        gallery, "nodes", "node_map", title,
        "row, from second, to second, share in use, 1 if reserved or 2 if draining or 3 if down "
        "or 4 if booting or 5 if not there");
    plot->caption = caption_of(&gallery->arena, map, resource);

    bool is_shown[CLOSURES] = {0};
    for (size_t row = 0; row < map->row_count; row++)
        add_row(plot, map, row, is_shown);
    plot_set_number(plot, "shows_reserved", is_shown[CLOSURE_RESERVED]);
    plot_set_number(plot, "shows_draining", is_shown[CLOSURE_DRAINING]);
    plot_set_number(plot, "shows_down", is_shown[CLOSURE_DOWN]);
    plot_set_number(plot, "shows_booting", is_shown[CLOSURE_BOOTING]);
    if (is_shown[CLOSURE_ABSENT])
        plot_set_number(plot, "shows_absent", 1);

    name_rows(plot, map);
    plot_set_number(plot, "rows", (double)map->row_count);
    scale_set_time(plot, gallery->summary, map->span);
}

bool plot_node_map(struct gallery *gallery, double span, struct error *error)
{
    struct node_map *map = arena_zeroed(&gallery->arena, 1, sizeof *map);
    map->counts_gpus = strcmp(main_resource(gallery->summary), "gpu") == 0;
    map->span = span;

    bool succeeded = node_samples_read(gallery, map, error);
    if (succeeded && map->row_count > 0)
        add_plot(gallery, map);

    node_samples_free(map);
    return succeeded;
}
