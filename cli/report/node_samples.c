#include "cli/report/node_samples.h"

#include <math.h>
#include <string.h>

#include "cli/report/result_csv.h"

enum { NODE_NAME, NODE_GPUS, NODE_CPUS, NODE_SCALES };

static const char *const NODE_COLUMNS[] = {
    [NODE_NAME] = "node",
    [NODE_GPUS] = "bookable",
    [NODE_CPUS] = "cpus",
    [NODE_SCALES] = "scales", // only where some pool does
};

enum { INSTANCE_NODE, INSTANCE_LAUNCHED, INSTANCE_UP, INSTANCE_REMOVED };

static const char *const INSTANCE_COLUMNS[] = {
    [INSTANCE_NODE] = "node",
    [INSTANCE_LAUNCHED] = "launched",
    [INSTANCE_UP] = "up",
    [INSTANCE_REMOVED] = "removed",
};

enum { ALLOCATION_NODE, ALLOCATION_START, ALLOCATION_END, ALLOCATION_CPUS, ALLOCATION_DEVICES };

static const char *const ALLOCATION_COLUMNS[] = {
    [ALLOCATION_NODE] = "node", [ALLOCATION_START] = "start",     [ALLOCATION_END] = "end",
    [ALLOCATION_CPUS] = "cpus", [ALLOCATION_DEVICES] = "devices",
};

enum { OUTAGE_NODE, OUTAGE_TIME, OUTAGE_STATE };

static const char *const OUTAGE_COLUMNS[] = {
    [OUTAGE_NODE] = "node",
    [OUTAGE_TIME] = "time",
    [OUTAGE_STATE] = "state",
};

enum { PERIOD_NODE, PERIOD_FROM, PERIOD_TO, PERIOD_EVERY };

static const char *const DRAIN_COLUMNS[] = {
    [PERIOD_NODE] = "node",
    [PERIOD_FROM] = "from",
    [PERIOD_TO] = "to",
};

static const char *const RESERVATION_COLUMNS[] = {
    [PERIOD_NODE] = "node",
    [PERIOD_FROM] = "from",
    [PERIOD_TO] = "to",
    [PERIOD_EVERY] = "every",
};

static void note_launch(void *context, const char *const *cells)
{
    struct node_map *map = context;
    intern_add_text(&map->launched, cells[INSTANCE_NODE]);
}

static bool was_launched(const struct node_map *map, const char *name)
{
    return intern_find(&map->launched, name, strlen(name)) != NO_INDEX;
}

static void on_node(void *context, const char *const *cells)
{
    struct node_map *map = context;
    double capacity = cell_number(cells[map->counts_gpus ? NODE_GPUS : NODE_CPUS], 0);
    bool needs_launch = map->scales && cell_number(cells[NODE_SCALES], 0) > 0;
    if (capacity <= 0 || (needs_launch && !was_launched(map, cells[NODE_NAME])))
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

        bool comes_and_goes = was_launched(map, intern_at(&map->nodes, node));
        for (size_t instant = 0; instant < INSTANTS; instant++)
            map->is_closed[row][instant][CLOSURE_ABSENT] = comes_and_goes;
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

// NO_INDEX for a node that is not shown.
static uint32_t row_named(const struct node_map *map, const char *name)
{
    uint32_t node = intern_find(&map->nodes, name, strlen(name));
    if (node == NO_INDEX)
        return NO_INDEX;
    return map->row_of_node[node];
}

static void on_allocation(void *context, const char *const *cells)
{
    struct node_map *map = context;
    uint32_t row = row_named(map, cells[ALLOCATION_NODE]);
    if (row == NO_INDEX)
        return;

    // An allocation that outlasts the run has no end.
    size_t start = first_instant_from(map, cell_number(cells[ALLOCATION_START], 0));
    size_t end = first_instant_from(map, cell_number(cells[ALLOCATION_END], INFINITY));
    double fraction = amount_allocated(map, cells) / map->capacities.items[map->node_of_row[row]];

    double *changes = map->changes[row];
    changes[start] += fraction;
    changes[end] -= fraction;
}

// The rows are in order of time, so each holds until a later one paints over it.
static void on_outage(void *context, const char *const *cells)
{
    struct node_map *map = context;
    uint32_t row = row_named(map, cells[OUTAGE_NODE]);
    if (row == NO_INDEX)
        return;

    bool is_down = strcmp(cells[OUTAGE_STATE], "down") == 0;
    size_t first = first_instant_from(map, cell_number(cells[OUTAGE_TIME], 0));
    for (size_t instant = first; instant < INSTANTS; instant++)
        map->is_closed[row][instant][CLOSURE_DOWN] = is_down;
}

static void on_instance(void *context, const char *const *cells)
{
    struct node_map *map = context;
    uint32_t row = row_named(map, cells[INSTANCE_NODE]);
    if (row == NO_INDEX)
        return;

    size_t launched = first_instant_from(map, cell_number(cells[INSTANCE_LAUNCHED], 0));
    size_t up = first_instant_from(map, cell_number(cells[INSTANCE_UP], INFINITY));
    size_t removed = first_instant_from(map, cell_number(cells[INSTANCE_REMOVED], INFINITY));
    for (size_t instant = launched; instant < removed; instant++) {
        map->is_closed[row][instant][CLOSURE_ABSENT] = false;
        map->is_closed[row][instant][CLOSURE_BOOTING] = instant < up;
    }
}

// `every` is infinite for a period that does not recur.
static void close_for_period(struct node_map *map, const char *const *cells, double every,
                             enum closure closure)
{
    uint32_t row = row_named(map, cells[PERIOD_NODE]);
    if (row == NO_INDEX)
        return;

    double from = cell_number(cells[PERIOD_FROM], 0);
    double length = cell_number(cells[PERIOD_TO], INFINITY) - from;
    for (size_t instant = first_instant_from(map, from); instant < INSTANTS; instant++) {
        double time = map->span * ((double)instant + 0.5) / INSTANTS;
        if (fmod(time - from, every) < length)
            map->is_closed[row][instant][closure] = true;
    }
}

static void on_drain(void *context, const char *const *cells)
{
    close_for_period(context, cells, INFINITY, CLOSURE_DRAINING);
}

static void on_reservation(void *context, const char *const *cells)
{
    close_for_period(context, cells, cell_number(cells[PERIOD_EVERY], INFINITY), CLOSURE_RESERVED);
}

// A result has each of these files only if its cluster needs it.
static bool read_closures(const char *folder, struct node_map *map, struct error *error)
{
    const struct {
        const char *name;
        struct names columns;
        row_function *on_row;
    } files[] = {
        {"outages.csv", .columns = NAMES(OUTAGE_COLUMNS), .on_row = on_outage},
        {"drains.csv", .columns = NAMES(DRAIN_COLUMNS), .on_row = on_drain},
        {"reservations.csv", .columns = NAMES(RESERVATION_COLUMNS), .on_row = on_reservation},
        {"instances.csv", .columns = NAMES(INSTANCE_COLUMNS), .on_row = on_instance},
    };

    for (size_t index = 0; index < LENGTH(files); index++) {
        const char *name = files[index].name;
        if (!result_csv_has_column(folder, name, "node"))
            continue;
        if (!result_csv_read(folder, name, files[index].columns, files[index].on_row, map, error))
            return false;
    }
    return true;
}

bool node_samples_read(struct gallery *gallery, struct node_map *map, struct error *error)
{
    map->scales = result_csv_has_column(gallery->folder, "nodes.csv", "scales");
    if (map->scales && !result_csv_read(gallery->folder, "instances.csv", NAMES(INSTANCE_COLUMNS),
                                        note_launch, map, error))
        return false;

    struct names columns = NAMES_OF(NODE_COLUMNS, map->scales ? NODE_SCALES + 1 : NODE_SCALES);
    if (!result_csv_read(gallery->folder, "nodes.csv", columns, on_node, map, error))
        return false;
    choose_rows(map, &gallery->arena);
    if (!read_closures(gallery->folder, map, error))
        return false;
    return result_csv_read(gallery->folder, "allocations.csv", NAMES(ALLOCATION_COLUMNS),
                           on_allocation, map, error);
}

void node_samples_free(struct node_map *map)
{
    intern_free(&map->launched);
    intern_free(&map->nodes);
    array_free(&map->capacities);
}
