#include "cli/report/report.h"

#include <string.h>

#include "base/io/child.h"
#include "base/io/text.h"
#include "base/util/names.h"
#include "base/util/version.h"
#include "cli/report/page.h"
#include "cli/summary/view.h"

static const struct {
    const char *command;
    bool (*add_plots)(struct gallery *gallery, struct error *error);
} COMMANDS[] = {{"run", plots_of_run},         {"show", plots_of_show},
                {"sweep", plots_of_study},     {"plan", plots_of_study},
                {"explain", plots_of_explain}, {"pack", plots_of_pack},
                {"stress", plots_of_stress}};

static bool read_summary(struct gallery *gallery, struct error *error)
{
    const char *path = arena_format(&gallery->arena, "%s/summary.json", gallery->folder);
    json_error_t flaw;
    gallery->summary = json_load_file(path, 0, &flaw);
    if (!gallery->summary && json_error_code(&flaw) == json_error_cannot_open_file)
        return fail(
            error,
            "%s has no summary.json to read; name the --out folder of a command that finished",
            gallery->folder);
    if (json_figure(gallery->summary, "format") > RESULT_FORMAT)
        return fail(error, "%s is a result of a newer Headroom; use that one", gallery->folder);
    return names_find(NAMES(COMMANDS), json_text(gallery->summary, "command")) != NO_INDEX ||
           fail(error, "%s is damaged, or not Headroom's; run the scenario again", path);
}

bool report_check(const char *path, struct error *error)
{
    struct gallery gallery = {.folder = path};
    bool sound = read_summary(&gallery, error);
    gallery_free(&gallery);
    return sound;
}

static bool is_of_report(const char *name)
{
    return strcmp(name, "report.html") == 0 || strncmp(name, "plots/", strlen("plots/")) == 0;
}

static bool add_file(struct folder *folder, const struct plot *plot, const char *ending,
                     const char *text, struct error *error)
{
    return folder_add_text(folder, phrase_of("plots/%s.%s", plot->name, ending).text, text, error);
}

static bool write_sources(struct gallery *gallery, struct folder *folder, struct error *error)
{
    folder_amend(folder, is_of_report);
    bool written = folder_check(folder, error);
    for (size_t index = 0; written && index < gallery->plots.count; index++) {
        struct plot *plot = gallery->plots.items[index];
        written = add_file(folder, plot, "gp", plot_finish(gallery, plot), error) &&
                  add_file(folder, plot, "dat", plot->data_text, error);
    }
    return written;
}

static bool draw(struct gallery *gallery, struct plot *plot, const char *preview,
                 struct warnings *warnings)
{
    struct phrase script = phrase_of("%s.gp", plot->name);
    struct child gnuplot =
        child_run((const char *[]){"gnuplot", "--default-settings", script.text, NULL},
                  arena_format(&gallery->arena, "%s/plots", preview));
    if (gnuplot.succeeded) {
        plot->svg = gnuplot.out;
        gnuplot.out = NULL;
    } else if (gnuplot.started) {
        warn(warnings, "gnuplot could not draw plots/%s (it must be 5.4 or later): %s", script.text,
             gnuplot.err + strspn(gnuplot.err, " \n"));
    } else {
        warn(warnings,
             "no plots without gnuplot: install it (Debian's gnuplot-nox), then run `headroom "
             "report %s`",
             gallery->folder);
    }
    child_free(&gnuplot);
    return plot->svg;
}

// Empty if the file is missing or unreadable: the page can do without.
static const char *text_of(struct gallery *gallery, const char *name)
{
    struct text text;
    struct error ignored;
    if (!text_load(&text, arena_format(&gallery->arena, "%s/%s", gallery->folder, name), NULL, NULL,
                   &ignored))
        return "";
    const char *copy = arena_text(&gallery->arena, text.bytes);
    text_free(&text);
    return copy;
}

static bool write_pictures(struct gallery *gallery, struct folder *folder,
                           struct warnings *warnings, struct error *error)
{
    const char *preview = folder_preview(folder, error);
    if (!preview)
        return false;
    for (size_t index = 0; index < gallery->plots.count &&
                           draw(gallery, gallery->plots.items[index], preview, warnings);
         index++)
        if (!add_file(folder, gallery->plots.items[index], "svg", gallery->plots.items[index]->svg,
                      error))
            return false;
    FILE *file = folder_add(folder, "report.html", error);
    if (!file)
        return false;
    struct sheet sheet = {0};
    const char *scenario = text_of(gallery, "scenario.yaml");
    const char *name = NULL;
    if (strncmp(scenario, REPORT_SOURCE_MARK, strlen(REPORT_SOURCE_MARK)) == 0) {
        name = scenario + strlen(REPORT_SOURCE_MARK);
        name = arena_copy(&gallery->arena, name, strcspn(name, "\n"));
    }
    view_summary(&sheet, gallery->summary, name);
    page_write(&sheet, gallery, text_of(gallery, "warnings.txt"), scenario, file);
    sheet_free(&sheet);
    return folder_commit(folder, error);
}

bool report_write(struct folder *folder, struct warnings *warnings, struct error *error)
{
    struct gallery gallery = {.folder = folder_path(folder)};
    bool written =
        read_summary(&gallery, error) &&
        COMMANDS[names_find(NAMES(COMMANDS), json_text(gallery.summary, "command"))].add_plots(
            &gallery, error) &&
        write_sources(&gallery, folder, error) && write_pictures(&gallery, folder, warnings, error);
    gallery_free(&gallery);
    return written;
}
