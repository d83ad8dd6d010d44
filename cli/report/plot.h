// One plot: its data, and the settings that go before one of the scripts in scripts/plots/.
#pragma once

#include <stdio.h>

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/arena.h"
#include "base/util/array.h"
#include "base/util/error.h"

enum { PALETTE_SIZE = 7 };

struct plot {
    const char *name, *kind; // of its files, and of its script
    const char *title, *caption;
    FILE *data, *settings;
    char *data_text, *settings_text;
    size_t data_size, settings_size;
    size_t series;
    const char *owners[PALETTE_SIZE]; // of the series, if plot_series_of started them
    size_t key_entries, longest_entry;
    char *svg; // NULL until it is drawn
};

// What a report is made from and of.
struct gallery {
    const char *folder;
    json_t *summary;
    ARRAY(struct plot *) plots;
    const char *colour_owners[PALETTE_SIZE]; // streams and users; NULL for none
    struct arena arena;
};

// The gallery owns the plot, which borrows the texts. `columns` names those of its data.
struct plot *plot_add(struct gallery *gallery, const char *name, const char *kind,
                      const char *title, const char *columns);
void gallery_free(struct gallery *gallery);

// Starts the next line or band of the plot, and its block of data.
void plot_series(struct plot *plot, const char *title);

// The same for a stream or a user, which keeps its colour unless a plot without it needed that.
// All of the plot's series must be started so. The gallery borrows the name.
void plot_series_of(struct plot *plot, const char *owner);

// Makes room in the key for an entry that is not a series.
void plot_key_entry(struct plot *plot, const char *title);

// Each writes one line of settings.
void plot_number(struct plot *plot, const char *variable, double value);
void plot_text(struct plot *plot, const char *before, const char *text);
void plot_tick(struct plot *plot, char axis, const char *label, double position);

// Ends the data and the settings, and returns the whole script, which the gallery owns.
const char *plot_finish(struct gallery *gallery, struct plot *plot);

// What each command adds to a gallery.
bool plots_of_run(struct gallery *gallery, struct error *error);
bool plots_of_show(struct gallery *gallery, struct error *error);
bool plots_of_study(struct gallery *gallery, struct error *error);
bool plots_of_explain(struct gallery *gallery, struct error *error);
bool plots_of_pack(struct gallery *gallery, struct error *error);
bool plots_of_stress(struct gallery *gallery, struct error *error);

// And their parts.
void plot_ramp(struct gallery *gallery);
bool plot_starts(struct gallery *gallery, struct error *error);
bool plot_waits(struct gallery *gallery, struct error *error);
bool plot_users(struct gallery *gallery, struct error *error);
bool plot_outages(struct gallery *gallery, double span, struct error *error);
void plot_sizes(struct gallery *gallery);
bool plot_idleness(struct gallery *gallery, double span, struct error *error);
bool plot_node_map(struct gallery *gallery, double span, struct error *error);
void plot_heat_map(struct gallery *gallery, const char *figure);
