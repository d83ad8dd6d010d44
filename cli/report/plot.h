// A plot in the making, and the gallery of all the plots of a report.
//
// A plot becomes two files. NAME.dat holds its data, in a block for each series. NAME.gp is a
// gnuplot script in three parts: scripts/plots/style.gp, this plot's own settings, and the script
// in scripts/plots/ for its kind. The settings define the variables that the last part reads.
#pragma once

#include <stdio.h>

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/error.h"

// The number of colours in style.gp, and so the most series that a plot may have.
enum { PALETTE_SIZE = 7 };

struct plot {
    const char *name; // of its files
    const char *kind; // the script in scripts/plots/ that draws it
    const char *title;
    const char *caption; // shown below it on the page
    bool is_folded;      // it goes with the details, below the page
    bool is_half;        // it is half as wide as the page, and stands beside another such plot

    // Callers print to these streams. Each fills the text below it, until plot_finish() closes it.
    FILE *data;
    char *data_text;
    size_t data_size;
    FILE *settings;
    char *settings_text;
    size_t settings_size;

    size_t series_count;
    const char *owners[PALETTE_SIZE]; // by series, for those of plot_start_owned_series()
    size_t legend_entries;
    size_t max_legend_length; // of the longest entry, in bytes

    char *svg; // NULL until gnuplot has drawn it
};

// A result that is being reported, and its plots in the order of the page.
struct gallery {
    const char *folder; // the path of the result
    json_t *summary;
    ARRAY(struct plot *) plots;
    bool adds_halves;                        // the plots that are added next have `is_half` set
    const char *colour_owners[PALETTE_SIZE]; // the stream or user that last had each; or NULL
    struct arena arena;
};

// Frees the plots, the summary and the arena.
void gallery_free(struct gallery *gallery);

// Whether the result has several replications. Its CSV files then describe only the first.
bool gallery_has_replications(const struct gallery *gallery);

// Adds a plot, which the gallery owns and which borrows the texts. `columns` describes its data,
// in a comment at the top of NAME.dat.
struct plot *plot_add(struct gallery *gallery, const char *name, const char *kind,
                      const char *title, const char *columns);

// Starts the next line or band of the plot, and its block of data. A series with an empty title
// has no entry in the legend.
void plot_start_series(struct plot *plot, const char *title);

// Starts the series of a stream or a user, its owner. An owner keeps its colour from plot to plot,
// unless a plot without it has needed that colour. If one series of a plot is started this way, all
// must be. The gallery borrows the name.
void plot_start_owned_series(struct plot *plot, const char *owner);

// Writes two points of data, which make a level step of a count between two times.
void plot_count_step(struct plot *plot, double from, double to, double count);

// Makes space in the legend for an entry that the script adds, and that is not a series.
void plot_reserve_legend_entry(struct plot *plot, const char *title);

// Sets a variable of the script to a number.
void plot_set_number(struct plot *plot, const char *variable, double value);

// Sets a variable of the script to a text, which may come from a user.
void plot_set_text(struct plot *plot, const char *variable, const char *text);

// `axis` is 'x' or 'y'.
void plot_set_axis_label(struct plot *plot, char axis, const char *label);
void plot_add_tick(struct plot *plot, char axis, const char *label, double position);

// Puts names at 0, 1, 2... on the x axis. If they would run into one another, they are slanted.
void plot_add_name_ticks(struct plot *plot, const char *const *names, size_t count);

// Ends the data and the settings, and returns the whole script, which the gallery owns.
const char *plot_finish(struct gallery *gallery, struct plot *plot);

// How many of a text's `length` bytes a report shows: all those of the characters that start within
// the first `limit`.
size_t shown_length(const char *text, size_t length, size_t limit);
