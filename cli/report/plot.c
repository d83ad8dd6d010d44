#include "cli/report/plot.h"

#include <ctype.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/util/embedded.h"
#include "base/util/memory.h"

#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

enum {
    MAX_LABEL_BYTES = 100,
    MAX_NAME_TICK_BYTES = 30,
    MAX_Y_LABEL_BYTES = 36,
    MAX_TITLE_BYTES = 88,

    // In characters: the whole legend, and the sample of a line that goes with each entry.
    LEGEND_WIDTH = 78,
    LEGEND_SAMPLE_WIDTH = 7,
    SMALL_LEGEND_SAMPLE_WIDTH = 4,

    // In pixels. The height is that of a plot without its legend.
    PLOT_WIDTH = 900,
    PLOT_HEIGHT = 380,
    HALF_PLOT_HEIGHT = 330,
    LEGEND_ROW_HEIGHT = 21,
    Y_AXIS_WIDTH = 90,
    CHARACTER_WIDTH = 9,

    // In points. A long title is set smaller.
    TITLE_SIZE = 17,

    TITLE_ROWS = 3,
    NO_COLOUR = PALETTE_SIZE,
};

extern const struct embedded PLOT_SCRIPTS[];
extern const size_t PLOT_SCRIPTS_COUNT;

size_t shown_length(const char *text, size_t length, size_t limit)
{
    if (length <= limit)
        return length;

    // In UTF-8, the bytes that continue a character are 10xxxxxx.
    size_t shown = limit;
    while (shown < length && (text[shown] & 0xc0) == 0x80)
        shown++;
    return shown;
}

static int width_of(const struct plot *plot)
{
    return plot->is_half ? PLOT_WIDTH / 2 : PLOT_WIDTH;
}

// The text in about so many bytes, which must fit a phrase. A longer one loses its middle, since
// names that are alike mostly differ at one end.
static struct phrase abridged(const char *text, size_t max_bytes)
{
    size_t length = strlen(text);
    if (length <= max_bytes)
        return phrase_of("%s", text);

    size_t kept = (max_bytes - strlen("...")) / 2;
    size_t tail = shown_length(text, length, length - kept);
    return phrase_of("%.*s...%s", (int)shown_length(text, length, kept), text, text + tail);
}

// How many characters fit beside the labels of the y axis.
static size_t characters_across(const struct plot *plot)
{
    return (size_t)(width_of(plot) - Y_AXIS_WIDTH) / CHARACTER_WIDTH;
}

// gnuplot runs whatever is in backquotes as a command, even within a string. It reads octal escapes
// only after that, so all but the harmless characters are written as those.
static void put_escaped(FILE *file, unsigned char byte)
{
    if (iscntrl(byte)) {
        fputc('?', file);
    } else if (!isascii(byte) || isalnum(byte) || strchr(" %()*+,-./:<=?_", byte)) {
        fputc(byte, file);
    } else {
        // The space ends the escape. It also breaks up "&#x" and "]]>", which gnuplot would copy
        // into the SVG as they are.
        fprintf(file, "\\%03o" ZERO_WIDTH_SPACE, byte);
    }
}

// With `is_format`, gnuplot will use the string as a printf format, as it does a tick's label.
static void put_string(FILE *file, const char *text, bool is_format)
{
    size_t length = strlen(text);
    size_t shown = shown_length(text, length, MAX_LABEL_BYTES);

    fputc('"', file);
    for (size_t index = 0; index < shown; index++) {
        if (is_format && text[index] == '%')
            fputs("%%", file);
        else
            put_escaped(file, (unsigned char)text[index]);
    }
    if (shown < length)
        fputs("...", file);
    fputc('"', file);
}

// Writes a line of settings that ends in a string.
static void put_setting(struct plot *plot, const char *command, const char *text)
{
    fprintf(plot->settings, "%s ", command);
    put_string(plot->settings, text, false);
    fputc('\n', plot->settings);
}

void plot_set_number(struct plot *plot, const char *variable, double value)
{
    fprintf(plot->settings, "%s = %.10g\n", variable, value);
}

void plot_set_text(struct plot *plot, const char *variable, const char *text)
{
    put_setting(plot, phrase_of("%s =", variable).text, text);
}

void plot_set_axis_label(struct plot *plot, char axis, const char *label)
{
    size_t room = axis == 'x' ? characters_across(plot) : MAX_Y_LABEL_BYTES;
    put_setting(plot, phrase_of("set %clabel", axis).text, abridged(label, room).text);
}

void plot_add_tick(struct plot *plot, char axis, const char *label, double position)
{
    // The script's functions x() and y() say where a value goes on each axis.
    fprintf(plot->settings, "set %ctics add (", axis);
    put_string(plot->settings, label, true);
    fprintf(plot->settings, " %c(%.10g))\n", axis, position);
}

void plot_add_name_ticks(struct plot *plot, const char *const *names, size_t count)
{
    size_t longest = 0;
    for (size_t index = 0; index < count; index++) {
        struct phrase label = abridged(names[index], MAX_NAME_TICK_BYTES);
        plot_add_tick(plot, 'x', label.text, (double)index);
        if (strlen(label.text) > longest)
            longest = strlen(label.text);
    }

    if ((longest + 1) * count > characters_across(plot))
        fputs("set xtics rotate by 25 right offset 0,0 font \",12\"\n", plot->settings);
}

struct plot *plot_add(struct gallery *gallery, const char *name, const char *kind,
                      const char *title, const char *columns)
{
    struct plot *plot = arena_zeroed(&gallery->arena, 1, sizeof *plot);
    *plot = (struct plot){
        .name = name, .kind = kind, .title = title, .caption = "", .is_half = gallery->adds_halves};
    plot->data = memory_checked(open_memstream(&plot->data_text, &plot->data_size));
    plot->settings = memory_checked(open_memstream(&plot->settings_text, &plot->settings_size));
    array_push(&gallery->plots, plot);

    fprintf(plot->data, "# %s\n", columns);
    fprintf(plot->settings, "data = \"%s.dat\"\n", name);
    return plot;
}

void plot_reserve_legend_entry(struct plot *plot, const char *title)
{
    size_t length = strnlen(title, MAX_LABEL_BYTES);
    if (length > 0)
        plot->legend_entries++;
    if (length > plot->max_legend_length)
        plot->max_legend_length = length;
}

void plot_start_series(struct plot *plot, const char *title)
{
    INVARIANT(plot->series_count < PALETTE_SIZE);
    struct phrase entry = abridged(title, characters_across(plot) - LEGEND_SAMPLE_WIDTH);
    plot_reserve_legend_entry(plot, entry.text);

    // To gnuplot, two blank lines end a block of data, and arrays count from 1.
    if (plot->series_count > 0)
        fputs("\n\n", plot->data);
    plot->series_count++;
    fprintf(plot->data, "# series %zu\n", plot->series_count);
    plot_set_text(plot, phrase_of("names[%zu]", plot->series_count).text, entry.text);
}

void plot_start_owned_series(struct plot *plot, const char *owner)
{
    plot_start_series(plot, owner);
    plot->owners[plot->series_count - 1] = owner;
}

void plot_count_step(struct plot *plot, double from, double to, double count)
{
    fprintf(plot->data, "%.8g %.0f\n", from, count);
    fprintf(plot->data, "%.8g %.0f\n", to, count);
}

// The colour that the owner had in an earlier plot, unless this plot has taken it; or NO_COLOUR.
static size_t earlier_colour(const struct gallery *gallery, const bool *is_taken, const char *owner)
{
    for (size_t colour = 0; colour < PALETTE_SIZE; colour++) {
        const char *earlier_owner = gallery->colour_owners[colour];
        if (!is_taken[colour] && earlier_owner && strcmp(earlier_owner, owner) == 0)
            return colour;
    }
    return NO_COLOUR;
}

// Of the colours that this plot has not taken, the first that has no owner, or else the last.
static size_t spare_colour(const struct gallery *gallery, const bool *is_taken)
{
    size_t last = NO_COLOUR;
    for (size_t colour = 0; colour < PALETTE_SIZE; colour++) {
        if (is_taken[colour])
            continue;
        if (!gallery->colour_owners[colour])
            return colour;
        last = colour;
    }
    return last;
}

static void colour_by_owner(struct gallery *gallery, struct plot *plot)
{
    // Owners that have a colour are served first, so that no newcomer takes it from them.
    bool is_taken[PALETTE_SIZE] = {false};
    size_t colours[PALETTE_SIZE];
    for (size_t series = 0; series < plot->series_count; series++) {
        colours[series] = earlier_colour(gallery, is_taken, plot->owners[series]);
        if (colours[series] != NO_COLOUR)
            is_taken[colours[series]] = true;
    }

    for (size_t series = 0; series < plot->series_count; series++) {
        size_t colour = colours[series];
        if (colour == NO_COLOUR)
            colour = spare_colour(gallery, is_taken);
        INVARIANT(colour < PALETTE_SIZE);

        is_taken[colour] = true;
        gallery->colour_owners[colour] = plot->owners[series];
        size_t style = colour + 1;
        fprintf(plot->settings,
                "set linetype %zu linecolor rgb colours[%zu] dashtype %zu pointtype shapes[%zu]\n",
                series + 1, style, style, style);
    }
}

// style.gp leaves space for a legend of one row. A longer legend makes the plot taller.
static void make_space_for_legend(struct plot *plot)
{
    // gnuplot gives every entry the width of the longest.
    size_t columns = LEGEND_WIDTH / (plot->max_legend_length + LEGEND_SAMPLE_WIDTH);
    if (plot->is_half) {
        fputs("set key font \",12\" samplen 1.8 width -1\n", plot->settings);
        columns = LEGEND_WIDTH / 2 / (plot->max_legend_length + SMALL_LEGEND_SAMPLE_WIDTH);
    }
    if (columns == 0)
        columns = 1;
    size_t rows = (plot->legend_entries + columns - 1) / columns;
    if (rows <= 1 && !plot->is_half)
        return;

    // Two plots that stand side by side are equally high, whether or not both have a legend.
    if (rows == 0)
        rows = 1;

    size_t height = plot->is_half ? HALF_PLOT_HEIGHT : PLOT_HEIGHT;
    fprintf(plot->settings, "set terminal svg size %d,%zu @look\n", width_of(plot),
            height + LEGEND_ROW_HEIGHT * rows);
    fprintf(plot->settings, "set tmargin %zu\n", TITLE_ROWS + rows);
}

static void put_title(struct plot *plot)
{
    // A bold letter is about two thirds as wide as it is high.
    size_t room = (size_t)width_of(plot) * 3 / 2;
    size_t max_bytes = plot->is_half ? MAX_TITLE_BYTES * 2 / 3 : MAX_TITLE_BYTES;
    struct phrase title = abridged(plot->title, max_bytes);
    put_setting(plot, "set label 1", title.text);

    size_t size = room / (strlen(title.text) + 1);
    if (size < TITLE_SIZE)
        fprintf(plot->settings, "set label 1 font \"Arial Bold,%zu\"\n", size);
}

static void close_streams(struct plot *plot)
{
    if (!plot->data)
        return;

    fclose(plot->data);
    fclose(plot->settings);
    plot->data = NULL;
    plot->settings = NULL;
}

static const char *script_named(const char *name)
{
    uint32_t index = names_find(NAMES_OF(PLOT_SCRIPTS, PLOT_SCRIPTS_COUNT), name);
    INVARIANT(index != NO_INDEX);
    return PLOT_SCRIPTS[index].text;
}

const char *plot_finish(struct gallery *gallery, struct plot *plot)
{
    if (plot->owners[0])
        colour_by_owner(gallery, plot);
    if (plot->series_count > 0)
        plot_set_number(plot, "series", (double)plot->series_count);
    make_space_for_legend(plot);
    put_title(plot);
    close_streams(plot);

    return arena_format(&gallery->arena,
                        "# To draw it again: gnuplot %s.gp > %s.svg\n\n"
                        "%s\n"
                        "# This plot's own settings.\n"
                        "%s\n"
                        "%s",
                        plot->name, plot->name, script_named("style"), plot->settings_text,
                        script_named(plot->kind));
}

bool gallery_has_replications(const struct gallery *gallery)
{
    return figure_get(gallery->summary, "replications") > 1;
}

void gallery_free(struct gallery *gallery)
{
    for (size_t index = 0; index < gallery->plots.count; index++) {
        struct plot *plot = gallery->plots.items[index];
        close_streams(plot);
        free(plot->data_text);
        free(plot->settings_text);
        free(plot->svg);
    }
    array_free(&gallery->plots);
    json_decref(gallery->summary);
    arena_free(&gallery->arena);
}
