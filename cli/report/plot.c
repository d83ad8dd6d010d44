#include "cli/report/plot.h"

#include <ctype.h>
#include <string.h>

#include "base/util/embedded.h"
#include "base/util/memory.h"

enum { LONGEST_LABEL = 100, KEY_WIDTH = 72, SAMPLE_WIDTH = 6 };

extern const struct embedded PLOT_SCRIPTS[];
extern const size_t PLOT_SCRIPTS_COUNT;

static const char *script_named(const char *name)
{
    uint32_t index = names_find(NAMES_OF(PLOT_SCRIPTS, PLOT_SCRIPTS_COUNT), name);
    INVARIANT(index != NO_INDEX);
    return PLOT_SCRIPTS[index].text;
}

// gnuplot runs what is in backquotes, even within a string. It reads octal escapes only after
// that, so all but harmless letters are written as those.
static void put_quoted(FILE *file, const char *text, bool is_format)
{
    fputc('"', file);
    for (size_t index = 0; text[index]; index++) {
        unsigned char byte = (unsigned char)text[index];
        if (index >= LONGEST_LABEL && (byte & 0xc0) != 0x80) {
            fputs("...", file);
            break;
        }
        if (byte == '%' && is_format)
            fputs("%%", file);
        else if (byte >= 0x80 || isalnum(byte) || strchr(" %()*+,-./:<=?_", byte))
            fputc(byte, file);
        else if (byte < ' ' || byte == 0x7f)
            fputc('?', file);
        else // A space of no width ends the escape, and breaks "&#x" and "]]>", which gnuplot
             // leaves raw in SVG.
            fprintf(file, "\\%03o\xe2\x80\x8b", byte);
    }
    fputc('"', file);
}

struct plot *plot_add(struct gallery *gallery, const char *name, const char *kind,
                      const char *title, const char *columns)
{
    struct plot *plot = arena_zeroed(&gallery->arena, 1, sizeof *plot);
    *plot = (struct plot){.name = name, .kind = kind, .title = title, .caption = ""};
    plot->data = memory_checked(open_memstream(&plot->data_text, &plot->data_size));
    plot->settings = memory_checked(open_memstream(&plot->settings_text, &plot->settings_size));
    array_push(&gallery->plots, plot);
    fprintf(plot->data, "# %s\n", columns);
    fprintf(plot->settings, "data = \"%s.dat\"\n", name);
    fputs("set label 1 ", plot->settings);
    put_quoted(plot->settings, title, false);
    fputc('\n', plot->settings);
    return plot;
}

static void close_streams(struct plot *plot)
{
    if (plot->data) {
        fclose(plot->data);
        fclose(plot->settings);
    }
    plot->data = plot->settings = NULL;
}

void gallery_free(struct gallery *gallery)
{
    while (gallery->plots.count > 0) {
        struct plot *plot = array_pop(&gallery->plots);
        close_streams(plot);
        free(plot->data_text);
        free(plot->settings_text);
        free(plot->svg);
    }
    array_free(&gallery->plots);
    json_decref(gallery->summary);
    arena_free(&gallery->arena);
}

void plot_key_entry(struct plot *plot, const char *title)
{
    plot->key_entries += *title != '\0';
    if (strnlen(title, LONGEST_LABEL) > plot->longest_entry)
        plot->longest_entry = strnlen(title, LONGEST_LABEL);
}

// gnuplot gives every entry the width of the longest.
static void place_key(struct plot *plot)
{
    size_t columns = KEY_WIDTH / (plot->longest_entry + SAMPLE_WIDTH);
    size_t rows = columns > 1 ? (plot->key_entries + columns - 1) / columns : plot->key_entries;
    if (rows > 1)
        fprintf(plot->settings, "set terminal svg size 900,%zu @look\nset tmargin %zu\n",
                380 + 21 * rows, 3 + rows);
}

void plot_series(struct plot *plot, const char *title)
{
    INVARIANT(plot->series < PALETTE_SIZE);
    plot_key_entry(plot, title);
    fprintf(plot->data, "%s# series %zu\n", plot->series ? "\n\n" : "", plot->series + 1);
    plot_text(plot, phrase_of("names[%zu] =", ++plot->series).text, title);
}

void plot_series_of(struct plot *plot, const char *owner)
{
    plot_series(plot, owner);
    plot->owners[plot->series - 1] = owner;
}

// Of the colours that are not taken: the name's own, or else PALETTE_SIZE.
static size_t own_colour(const struct gallery *gallery, const bool *is_taken, const char *name)
{
    for (size_t colour = 0; colour < PALETTE_SIZE; colour++) {
        const char *owner = gallery->colour_owners[colour];
        if (owner && !is_taken[colour] && strcmp(owner, name) == 0)
            return colour;
    }
    return PALETTE_SIZE;
}

// Of the colours that are not taken: one that nobody has, or else the last.
static size_t spare_colour(const struct gallery *gallery, const bool *is_taken)
{
    size_t chosen = PALETTE_SIZE;
    for (size_t colour = 0; colour < PALETTE_SIZE; colour++)
        if (!is_taken[colour] && (chosen == PALETTE_SIZE || gallery->colour_owners[chosen]))
            chosen = colour;
    return chosen;
}

// Those who have a colour come first, so that no newcomer takes it.
static void colour_by_owner(struct gallery *gallery, struct plot *plot)
{
    bool is_taken[PALETTE_SIZE] = {false};
    size_t colours[PALETTE_SIZE];
    for (size_t series = 0; series < plot->series; series++) {
        colours[series] = own_colour(gallery, is_taken, plot->owners[series]);
        if (colours[series] < PALETTE_SIZE)
            is_taken[colours[series]] = true;
    }
    for (size_t series = 0; series < plot->series; series++) {
        size_t colour =
            colours[series] < PALETTE_SIZE ? colours[series] : spare_colour(gallery, is_taken);
        INVARIANT(colour < PALETTE_SIZE);
        is_taken[colour] = true;
        gallery->colour_owners[colour] = plot->owners[series];
        fprintf(plot->settings, "set linetype %zu linecolor rgb colours[%zu]\n", series + 1,
                colour + 1);
    }
}

void plot_number(struct plot *plot, const char *variable, double value)
{
    fprintf(plot->settings, "%s = %.10g\n", variable, value);
}

void plot_text(struct plot *plot, const char *before, const char *text)
{
    fprintf(plot->settings, "%s ", before);
    put_quoted(plot->settings, text, false);
    fputc('\n', plot->settings);
}

void plot_tick(struct plot *plot, char axis, const char *label, double position)
{
    fprintf(plot->settings, "set %ctics add (", axis);
    put_quoted(plot->settings, label, true);
    fprintf(plot->settings, " %c(%.10g))\n", axis, position);
}

const char *plot_finish(struct gallery *gallery, struct plot *plot)
{
    if (plot->owners[0])
        colour_by_owner(gallery, plot);
    if (plot->series)
        plot_number(plot, "series", (double)plot->series);
    place_key(plot);
    close_streams(plot);
    return arena_format(
        &gallery->arena,
        "# To draw it again: gnuplot %s.gp > %s.svg\n\n%s\n# This plot's own settings.\n%s\n%s",
        plot->name, plot->name, script_named("style"), plot->settings_text,
        script_named(plot->kind));
}
