// The plots of the pools that scale: their nodes over time, and what the paid hours went into.
#include <math.h>

#include "base/io/csv_write.h"
#include "base/util/intern.h"
#include "cli/report/bands.h"
#include "cli/report/plots.h"
#include "cli/report/result_csv.h"
#include "cli/report/scale.h"

// If more pools than this had nodes, one plot over time shows them together.
enum { MAX_PLOTTED_POOLS = 4, MAX_POOLS_WITH_BARS = 8 };

// The axis reaches a pool's `max` only if that is at most so many times its peak.
#define MAX_ROOM_FOR_RANGE 2

enum { BUSY, BOOTING, IDLE, STATES };
enum { COLUMN_TIME = STATES, COLUMN_POOL };

static const char *const COLUMNS[] = {
    [BUSY] = "busy",        [BOOTING] = "booting",  [IDLE] = "idle",
    [COLUMN_TIME] = "time", [COLUMN_POOL] = "pool",
};

static const struct {
    const char *title;
    const char *figure;
    size_t fill;        // in bands.gp
    const char *colour; // that of the fill
} STATE_LOOKS[STATES] = {
    [BUSY] = {"Busy", .figure = "paid_hours.busy", .fill = 1, .colour = "#B8D8EB"},
    [BOOTING] = {"Booting", .figure = "paid_hours.booting", .fill = 2, .colour = "#332288"},
    [IDLE] = {"Idle", .figure = "paid_hours.idle", .fill = 9, .colour = "#B86E00"},
};

struct node_counts {
    double by_state[STATES];
};

// The pools are numbered as scaling.csv first names them.
struct node_history {
    struct intern pools;
    ARRAY(struct node_counts) counts; // by pool, after the last row read
    struct bands by_pool[MAX_PLOTTED_POOLS];
    struct bands all;
};

static void on_row(void *context, const char *const *cells)
{
    struct node_history *history = context;
    uint32_t pool = intern_add_text(&history->pools, csv_unguard(cells[COLUMN_POOL]));
    if (pool == history->counts.count)
        array_push(&history->counts, (struct node_counts){0});

    double time = cell_number(cells[COLUMN_TIME], 0);
    bands_advance(&history->all, time);
    if (pool < MAX_PLOTTED_POOLS)
        bands_advance(&history->by_pool[pool], time);

    for (size_t state = 0; state < STATES; state++) {
        double nodes = cell_number(cells[state], 0);
        history->all.amounts[state] += nodes - history->counts.items[pool].by_state[state];
        history->counts.items[pool].by_state[state] = nodes;
        if (pool < MAX_PLOTTED_POOLS)
            history->by_pool[pool].amounts[state] = nodes;
    }
}

// Sets the axis and the lines of the range. Returns what the caption must say of it.
static const char *show_range(struct gallery *gallery, struct plot *plot, const struct bands *bands,
                              const json_t *figures)
{
    double peak = 1;
    for (size_t bin = 0; bin < BAND_BINS; bin++)
        peak = fmax(peak, bands->peaks[bin]);

    double min = figure_in(figures, "scaling", "min_nodes");
    double max = figure_in(figures, "scaling", "max_nodes");
    bool shows_max = max <= MAX_ROOM_FOR_RANGE * peak;
    scale_set(plot, 'y', scale_of_counts(shows_max ? fmax(max, peak) : peak), "Nodes");
    if (min > 0 && min < max)
        plot_set_number(plot, "min_nodes", min);
    if (shows_max) {
        plot_set_number(plot, "max_nodes", max);
        return "";
    }
    return arena_format(&gallery->arena, " The max of %s nodes lies above the plot.",
                        human_number(max).text);
}

static void add_plot_over_time(struct gallery *gallery, struct bands *bands, size_t number,
                               const char *whom, const json_t *figures)
{
    struct arena *arena = &gallery->arena;
    struct plot *plot = plot_add(gallery, arena_format(arena, "scaling-%zu", number), "bands",
                                 arena_format(arena, "Nodes of %s over time", whom),
                                 "seconds, nodes; around the outline of each band");
    bands_advance(bands, bands->span);
    for (size_t state = 0; state < STATES; state++)
        bands_stack(plot, bands, state, STATE_LOOKS[state].title, STATE_LOOKS[state].fill);
    bands_add_line(plot, bands, bands->peaks, "Peak");
    scale_set_time(plot, gallery->summary, bands->span);

    const char *range = show_range(gallery, plot, bands, figures);
    const char *which = gallery_has_replications(gallery) ? " This is the first replication." : "";
    plot->caption = arena_format(
        arena,
        "All of these nodes are paid for. Each step is the mean over %s, and the line is the "
        "most at once in that time.%s%s",
        human_duration(bands->span / BAND_BINS).text, range, which);
}

static void add_plots_over_time(struct gallery *gallery, struct node_history *history)
{
    const json_t *scaling = json_object_get(gallery->summary, "scaling");
    if (history->counts.count > MAX_PLOTTED_POOLS) {
        add_plot_over_time(gallery, &history->all, 1, "the pools that scale", scaling);
        return;
    }

    for (size_t pool = 0; pool < history->counts.count; pool++) {
        const char *name = intern_at(&history->pools, pool);
        const json_t *figures = json_object_get(json_object_get(gallery->summary, "pools"), name);
        const char *whom = arena_format(&gallery->arena, "pool %s", name);
        if (figures)
            add_plot_over_time(gallery, &history->by_pool[pool], pool + 1, whom, figures);
    }
}

bool plot_nodes_over_time(struct gallery *gallery, double span, struct error *error)
{
    if (!result_csv_has_column(gallery->folder, "scaling.csv", "pool"))
        return true;

    struct node_history *history = arena_zeroed(&gallery->arena, 1, sizeof *history);
    history->all.span = span;
    for (size_t pool = 0; pool < MAX_PLOTTED_POOLS; pool++)
        history->by_pool[pool].span = span;

    bool is_read =
        result_csv_read(gallery->folder, "scaling.csv", NAMES(COLUMNS), on_row, history, error);
    if (is_read)
        add_plots_over_time(gallery, history);
    intern_free(&history->pools);
    array_free(&history->counts);
    return is_read;
}

// The pools that each get a group of bars.
struct bar_groups {
    const char *names[MAX_POOLS_WITH_BARS];
    const json_t *figures[MAX_POOLS_WITH_BARS];
    size_t count;
};

static struct bar_groups choose_groups(const json_t *summary)
{
    struct bar_groups groups = {0};
    const char *name;
    const json_t *pool;
    json_object_foreach (json_object_get(summary, "pools"), name, pool) {
        if (!(figure_in(pool, "pools.*", "node_hours") > 0))
            continue;
        if (groups.count == MAX_POOLS_WITH_BARS)
            return (struct bar_groups){.names = {"The pools that scale"},
                                       .figures = {json_object_get(summary, "scaling")},
                                       .count = 1};
        groups.names[groups.count] = name;
        groups.figures[groups.count] = pool;
        groups.count++;
    }
    return groups;
}

// Adds the state's bar to each group, and returns the highest.
static double add_bars(struct plot *plot, const struct bar_groups *groups, size_t state)
{
    plot_start_series(plot, STATE_LOOKS[state].title);
    fprintf(plot->settings, "colours[%zu] = \"%s\"\nset linetype %zu linecolor rgb colours[%zu]\n",
            state + 1, STATE_LOOKS[state].colour, state + 1, state + 1);

    double highest = 0;
    for (size_t group = 0; group < groups->count; group++) {
        const json_t *figures = groups->figures[group];
        double hours = fmax(figure_in(figures, "scaling", STATE_LOOKS[state].figure), 0);
        double share = hours / figure_in(figures, "scaling", "node_hours");
        fprintf(plot->data, "%zu %.6g %s\n", group, hours, human_percent(share).text);
        highest = fmax(highest, hours);
    }
    return highest;
}

void plot_paid_hours(struct gallery *gallery)
{
    struct bar_groups groups = choose_groups(gallery->summary);
    if (!(figure_get(gallery->summary, "scaling.node_hours") > 0) || groups.count == 0)
        return;

    struct plot *plot = plot_add(gallery, "paid-hours", "bars", "What the paid hours went into",
                                 "pool, node-hours, label");
    double highest = 0;
    for (size_t state = 0; state < STATES; state++)
        highest = fmax(highest, add_bars(plot, &groups, state));

    plot_add_name_ticks(plot, groups.names, groups.count);
    plot_set_number(plot, "groups", (double)groups.count);
    struct scale hours = {.unit = FIGURE_NUMBER, .high = 1.1 * highest, .rounds_up = true};
    scale_set(plot, 'y', hours, "Node-hours");
    plot->caption =
        "A node is busy while it has any job. The labels are shares of each pool's hours.";
}
