// What each node had in use, at evenly spaced instants. Means over time or over nodes would show a
// node that is full half the time as half full, which is just what fragmentation looks like.
#include <math.h>

#include "base/io/csv_write.h"
#include "base/util/intern.h"
#include "cli/report/results.h"
#include "cli/report/scale.h"
#include "cli/summary/words.h"

enum { MAX_ROWS = 48, INSTANTS = 200, SHADES = 8, MAX_NAMED = 16 };

struct map {
    bool by_gpus;
    double span;
    struct intern nodes; // those that have the resource
    ARRAY(double) capacities;
    uint32_t *rows; // by node; NO_INDEX where it is not shown
    size_t row_count;
    size_t shown[MAX_ROWS];
    double changes[MAX_ROWS][INSTANTS + 1];
};

static void take_node(void *context, const char *const *cells)
{
    struct map *map = context;
    double capacity = cell_number(cells[map->by_gpus ? 1 : 2], 0);
    if (capacity > 0 && intern_name(&map->nodes, cells[0]) == map->capacities.count)
        array_push(&map->capacities, capacity);
}

static size_t first_instant_from(const struct map *map, double time)
{
    return (size_t)fmin(fmax(ceil(time / map->span * INSTANTS - 0.5), 0), INSTANTS);
}

static void take_allocation(void *context, const char *const *cells)
{
    struct map *map = context;
    uint32_t node = intern_find(&map->nodes, cells[0], strlen(cells[0]));
    if (node == NO_INDEX || map->rows[node] == NO_INDEX)
        return;
    double amount = map->by_gpus ? 0 : cell_number(cells[3], 0);
    for (const char *colon = cells[4]; map->by_gpus && (colon = strchr(colon, ':')); colon++)
        amount += cell_number(colon + 1, 0);
    double *changes = map->changes[map->rows[node]];
    changes[first_instant_from(map, cell_number(cells[1], 0))] +=
        amount / map->capacities.items[node];
    changes[first_instant_from(map, cell_number(cells[2], INFINITY))] -=
        amount / map->capacities.items[node];
}

static void choose_rows(struct map *map, struct arena *arena)
{
    size_t count = map->capacities.count;
    map->rows = arena_zeroed(arena, count, sizeof *map->rows);
    for (size_t node = 0; node < count; node++)
        map->rows[node] = NO_INDEX;
    map->row_count = count < MAX_ROWS ? count : MAX_ROWS;
    for (uint32_t row = 0; row < map->row_count; row++) {
        map->shown[row] = row * count / map->row_count;
        map->rows[map->shown[row]] = row;
    }
}

// Only an idle node is 0, and only a full one is 1.
static double shade_of(double share)
{
    if (share < 1e-7 || share > 1 - 1e-7)
        return share > 0.5;
    return fmin(fmax(round(share * SHADES), 1), SHADES - 1) / SHADES;
}

static void add_row(struct plot *plot, const struct map *map, size_t row)
{
    double share = map->changes[row][0];
    size_t from = 0;
    for (size_t to = 1; to <= INSTANTS; to++) {
        double next = share + map->changes[row][to];
        if (to == INSTANTS || shade_of(next) != shade_of(share)) {
            fprintf(plot->data, "%zu %.7g %.7g %g\n", row, map->span * (double)from / INSTANTS,
                    map->span * (double)to / INSTANTS, shade_of(share));
            from = to;
        }
        share = next;
    }
    if (row % ((map->row_count + MAX_NAMED - 1) / MAX_NAMED) == 0)
        plot_tick(plot, 'y', csv_unguard(intern_at(&map->nodes, map->shown[row])), (double)row);
}

static void add_plot(struct gallery *gallery, const struct map *map)
{
    const char *noun = map->by_gpus ? "GPU" : "CPU";
    struct plot *plot = plot_add(gallery, "nodes", "node_map",
                                 arena_format(&gallery->arena, "%ss in use on each node", noun),
                                 "row, from second, to second, share in use");
    for (size_t row = 0; row < map->row_count; row++)
        add_row(plot, map, row);
    plot_number(plot, "rows", (double)map->row_count);
    scale_set(plot, 'x', (struct scale){FIGURE_SECONDS, .high = map->span}, "Time");
    struct phrase sample = phrase_of(", on %zu of the %.30s nodes", map->row_count,
                                     human_number((double)map->capacities.count).text);
    const char *reading = map->row_count == 1
                              ? ""
                              : arena_format(&gallery->arena,
                                             "Orange nodes are partly used: their idle %ss are of "
                                             "no use to a job that needs a whole node. "
                                             "Much orange while jobs wait is fragmentation. ",
                                             noun);
    plot->caption =
        arena_format(&gallery->arena, "%sThe map shows %d instants%s.", reading, INSTANTS,
                     map->row_count < map->capacities.count ? sample.text : "");
}

bool plot_node_map(struct gallery *gallery, double span, struct error *error)
{
    static const char *const NODES[] = {"node", "bookable", "cpus"};
    static const char *const ALLOCATIONS[] = {"node", "start", "end", "cpus", "devices"};
    struct map *map = arena_zeroed(&gallery->arena, 1, sizeof *map);
    map->by_gpus = strcmp(main_resource(gallery->summary), "gpu") == 0;
    map->span = span;
    bool read = results_read(gallery->folder, "nodes.csv", NAMES(NODES), take_node, map, error);
    choose_rows(map, &gallery->arena);
    read = read && results_read(gallery->folder, "allocations.csv", NAMES(ALLOCATIONS),
                                take_allocation, map, error);
    if (read && map->row_count > 0)
        add_plot(gallery, map);
    intern_free(&map->nodes);
    array_free(&map->capacities);
    return read;
}
