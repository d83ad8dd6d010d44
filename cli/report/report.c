// A report is made in four steps: the command's plots are added to a gallery, their scripts and
// data are written, gnuplot draws each script, and the page is written with the pictures in it.
#include "cli/report/report.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/io/child.h"
#include "base/io/text.h"
#include "base/metrics/figure.h"
#include "base/util/names.h"
#include "base/util/strings.h"
#include "base/util/version.h"
#include "cli/report/options.h"
#include "cli/report/page.h"
#include "cli/report/plots.h"
#include "cli/report/recorded_waits.h"
#include "cli/report/timeline.h"
#include "cli/report/trends.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

static bool plot_run(struct gallery *gallery, struct error *error)
{
    // How far to trust the other plots comes before them.
    plot_recorded_waits(gallery);

    struct timeline *timeline = timeline_read(gallery, error);
    if (!timeline)
        return false;

    // A run in which no time passed has no plots over time.
    double span = timeline_span(timeline);
    if (span > 0) {
        if (!plot_nodes_over_time(gallery, span, error))
            return false;
        plot_paid_hours(gallery);
        plot_timeline(gallery, timeline);
        if (!plot_idleness(gallery, span, error))
            return false;
    }

    if (!plot_waits(gallery, error))
        return false;
    plot_waits_by_size(gallery);
    if (span == 0)
        return true;

    if (run_shows_users(gallery->summary) && !plot_users(gallery, error))
        return false;
    if (!plot_outages(gallery, span, error))
        return false;
    return plot_node_map(gallery, span, error);
}

static bool plot_explanation(struct gallery *gallery, struct error *error)
{
    // The explanation of a job or a request has no makespan, and no plots.
    bool is_of_cluster = figure_get(gallery->summary, "makespan") > 0;
    if (!is_of_cluster)
        return true;

    struct timeline *timeline = timeline_read(gallery, error);
    if (!timeline)
        return false;
    double span = timeline_span(timeline);
    if (span == 0)
        return true;

    if (!plot_idleness(gallery, span, error))
        return false;
    return plot_node_map(gallery, span, error);
}

static bool plot_comparison(struct gallery *gallery, struct error *error)
{
    // The options' own plots fill the page.
    struct plot *recorded = plot_recorded_waits(gallery);
    if (recorded)
        recorded->is_folded = true;
    return plot_options(gallery, error);
}

struct report_kind {
    const char *command;
    bool (*add_plots)(struct gallery *gallery, struct error *error);
};

static const struct report_kind REPORT_KINDS[] = {
    {"run", .add_plots = plot_run},
    {"show", .add_plots = plot_arrivals},
    {"sweep", .add_plots = plot_study},
    {"plan", .add_plots = plot_study},
    {"compare-results", .add_plots = plot_trends},
    {"compare", .add_plots = plot_comparison},
    {"explain", .add_plots = plot_explanation},
    {"pack", .add_plots = plot_packing},
    {"stress", .add_plots = plot_stress_test},
};

static const char *path_of(struct gallery *gallery, const char *name)
{
    return arena_format(&gallery->arena, "%s/%s", gallery->folder, name);
}

// Reads summary.json into the gallery, and finds the kind of report that it calls for.
static bool read_summary(struct gallery *gallery, const struct report_kind **kind,
                         struct error *error)
{
    const char *path = path_of(gallery, "summary.json");
    json_error_t json_error;
    gallery->summary = json_load_file(path, 0, &json_error);
    if (!gallery->summary && json_error_code(&json_error) == json_error_cannot_open_file)
        return fail(
            error,
            "%s has no summary.json to read; name the --out folder of a command that finished",
            gallery->folder);
    if (figure_get(gallery->summary, "format") > RESULT_FORMAT)
        return fail(error, "%s is a result of a newer Headroom; use that version to read it",
                    gallery->folder);

    uint32_t index = names_find(NAMES(REPORT_KINDS), json_text(gallery->summary, "command"));
    if (index == NO_INDEX)
        return fail(error, "%s is damaged, or not Headroom's; run the scenario again", path);
    *kind = &REPORT_KINDS[index];
    return true;
}

bool report_check(const char *path, struct error *error)
{
    struct gallery gallery = {.folder = path};
    const struct report_kind *kind;
    bool is_readable = read_summary(&gallery, &kind, error);
    gallery_free(&gallery);
    return is_readable;
}

static bool add_plot_file(struct folder *folder, const struct plot *plot, const char *extension,
                          const char *text, struct error *error)
{
    struct phrase name = phrase_of("plots/%s.%s", plot->name, extension);
    return folder_add_text(folder, name.text, text, error);
}

static bool add_scripts_and_data(struct gallery *gallery, struct folder *folder,
                                 struct error *error)
{
    for (size_t index = 0; index < gallery->plots.count; index++) {
        struct plot *plot = gallery->plots.items[index];
        const char *script = plot_finish(gallery, plot);
        if (!add_plot_file(folder, plot, "gp", script, error))
            return false;
        if (!add_plot_file(folder, plot, "dat", plot->data_text, error))
            return false;
    }
    return true;
}

// Sets the plot's SVG, or else warns.
static void run_gnuplot(const struct gallery *gallery, struct plot *plot, const char *script_folder,
                        struct warnings *warnings)
{
    struct phrase script = phrase_of("%s.gp", plot->name);
    const char *words[] = {"gnuplot", "--default-settings", script.text, NULL};
    struct child gnuplot = child_run(words, script_folder);

    if (gnuplot.succeeded) {
        plot->svg = gnuplot.out;
        gnuplot.out = NULL;
    } else if (gnuplot.started) {
        const char *complaint = gnuplot.err + strspn(gnuplot.err, " \n");
        warn(warnings, "gnuplot could not draw plots/%s (it must be 5.2.7 or later): %s",
             script.text, complaint);
    } else {
        warn(warnings,
             "no plots without gnuplot: install it (Debian's gnuplot-nox), then run "
             "`headroom report %s`; or do so with a copy of the folder, on a machine that has it",
             gallery->folder);
    }
    child_free(&gnuplot);
}

static bool add_pictures(struct gallery *gallery, struct folder *folder, struct warnings *warnings,
                         struct error *error)
{
    // The scripts are not in their final place until the folder is committed.
    const char *preview = folder_preview(folder, error);
    if (!preview)
        return false;
    const char *script_folder = arena_format(&gallery->arena, "%s/plots", preview);

    for (size_t index = 0; index < gallery->plots.count; index++) {
        struct plot *plot = gallery->plots.items[index];
        run_gnuplot(gallery, plot, script_folder, warnings);

        // If one plot cannot be drawn, the rest would most likely fail alike.
        if (!plot->svg)
            break;
        if (!add_plot_file(folder, plot, "svg", plot->svg, error))
            return false;
    }
    return true;
}

// The text is empty if the file is missing or unreadable, because the page can do without it.
static const char *read_optional_file(struct gallery *gallery, const char *name)
{
    struct text text;
    struct error ignored;
    if (!text_load(&text, path_of(gallery, name), NULL, &ignored))
        return "";

    const char *copy = arena_text(&gallery->arena, text.bytes);
    text_free(&text);
    return copy;
}

// The name in the first line of a saved scenario, or NULL.
static const char *scenario_name(struct arena *arena, const char *scenario)
{
    size_t mark_length = strlen(REPORT_SOURCE_MARK);
    if (strncmp(scenario, REPORT_SOURCE_MARK, mark_length) != 0)
        return NULL;

    const char *name = scenario + mark_length;
    return arena_copy(arena, name, strcspn(name, "\n"));
}

// In seconds since 1970. This is the one thing in a result that its inputs do not settle, so it can
// be fixed in the way that reproducible builds do it.
static time_t time_of_drawing(void)
{
    const char *fixed = getenv("SOURCE_DATE_EPOCH");
    if (fixed && *fixed)
        return strtoll(fixed, NULL, 10);
    return time(NULL);
}

static bool add_page(struct gallery *gallery, struct folder *folder, struct error *error)
{
    FILE *file = folder_add(folder, "report.html", error);
    if (!file)
        return false;

    const char *scenario = read_optional_file(gallery, "scenario.yaml");
    const char *warnings = read_optional_file(gallery, "warnings.txt");
    struct sheet sheet = {0};
    sheet_fill(&sheet, gallery->summary, scenario_name(&gallery->arena, scenario));
    struct page page = {
        .sheet = &sheet,
        .gallery = gallery,
        .warnings = warnings,
        .scenario = scenario,
        .date = sheet_format(&sheet, "%s", day_phrase(time_of_drawing()).text),
    };
    page_write(&page, file);
    sheet_free(&sheet);
    return true;
}

static bool is_report_file(const char *name)
{
    return strcmp(name, "report.html") == 0 || starts_with(name, "plots/");
}

static bool make_report(struct gallery *gallery, struct folder *folder, struct warnings *warnings,
                        struct error *error)
{
    const struct report_kind *kind = NULL;
    if (!read_summary(gallery, &kind, error))
        return false;
    if (!kind->add_plots(gallery, error))
        return false;

    folder_amend(folder, is_report_file);
    if (!folder_check(folder, error))
        return false;

    if (!add_scripts_and_data(gallery, folder, error))
        return false;
    if (!add_pictures(gallery, folder, warnings, error))
        return false;
    if (!add_page(gallery, folder, error))
        return false;
    return folder_commit(folder, error);
}

bool report_write(struct folder *folder, struct warnings *warnings, struct error *error)
{
    struct gallery gallery = {.folder = folder_path(folder)};
    bool written = make_report(&gallery, folder, warnings, error);
    gallery_free(&gallery);
    return written;
}
