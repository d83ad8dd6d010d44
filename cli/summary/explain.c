// The views of `explain` for a cluster and for a request.
#include "cli/summary/parts.h"

#include <math.h>
#include <string.h>

#include "base/util/units.h"
#include "cli/summary/causes.h"
#include "cli/summary/shortages.h"

static void add_hours(struct sheet *sheet, const json_t *summary, const char *label,
                      const char *meaning, const char *figure)
{
    double hours = json_figure(summary, figure);
    sheet_row(sheet, false);
    sheet_cell(sheet, label);
    sheet_cell(sheet, meaning);
    sheet_cell(sheet, human_number(hours).text);
    if (json_object_get(summary, "ci95"))
        sheet_cell(sheet, half_width_phrase(summary, figure).text);
    sheet_cell(sheet, human_percent(ratio(hours, json_figure(summary, "gpu_hours.capacity"))).text);
}

// `wanted` is the idle GPU-hours that waiting jobs could have used; `worst` has most, or is NULL.
static const char *idleness_words(struct sheet *sheet, const json_t *summary,
                                  const struct cause_words *worst, double wanted)
{
    const char *more_gpus = shortage_words(sheet, summary);
    if (!worst)
        return say(sheet, "No GPU was idle while a job that could use it waited.%s", more_gpus);

    double hours = json_figure(json_find(summary, "gpu_hours.idle"), worst->name);
    return say(sheet,
               "%s of the GPU time was idle while waiting jobs could have used it; in %s of that, "
               "%s. %s%s",
               human_percent(wanted / json_figure(summary, "gpu_hours.capacity")).text,
               hours == wanted ? "all" : human_percent(hours / wanted).text, worst->meaning,
               worst->remedy, strcmp(worst->name, "full") == 0 ? more_gpus : "");
}

static void view_idleness(struct sheet *sheet, const json_t *summary)
{
    double capacity = json_figure(summary, "gpu_hours.capacity");
    if (!(capacity > 0)) {
        sheet->answer = "There are no GPU-hours to explain: the cluster has no GPUs, or no job "
                        "ran. --job explains a wait.";
        return;
    }
    sheet_table(sheet, 2);
    sheet_cell(sheet, "");
    sheet_cell(sheet, "");
    sheet_cell(sheet, "GPU-hours");
    if (json_object_get(summary, "ci95"))
        sheet_cell(sheet, "+/-");
    sheet_cell(sheet, "share");
    add_hours(sheet, summary, "allocated", "", "gpu_hours.allocated");
    const struct cause_words *worst = NULL;
    double wanted = 0, most_hours = 0;
    for (size_t index = 0; index < cause_names().count; index++) {
        const struct cause_words *cause = cause_words_at(index);
        const char *figure = say(sheet, "gpu_hours.idle.%s", cause->name);
        double hours = json_figure(summary, figure);
        if (hours > 0)
            add_hours(sheet, summary, cause->name, say(sheet, "idle: %s", cause->meaning), figure);
        wanted += *cause->remedy ? hours : 0;
        if (*cause->remedy && hours > most_hours) {
            worst = cause;
            most_hours = hours;
        }
    }
    add_hours(sheet, summary, "capacity", "", "gpu_hours.capacity");
    if (json_figure(summary, "gpu_hours.down") > 0)
        sheet_note(
            sheet,
            say(sheet,
                "Of the idle GPU-hours, whatever their cause, %s were on nodes that were down.",
                human_number(json_figure(summary, "gpu_hours.down")).text));
    facts_of_shortages(sheet, summary);
    sheet->answer = idleness_words(sheet, summary, worst, wanted);
}

const char *request_words(struct sheet *sheet, const json_t *request)
{
    if (*json_text(request, "sbatch") || *json_text(request, "bundles"))
        return json_text(request, *json_text(request, "sbatch") ? "sbatch" : "bundles");
    const char *text = say(sheet, "%s", human_count(json_figure(request, "cpus"), "CPU").text);
    if (json_figure(request, "gpus") > 0)
        text = say(sheet, "%s, %s", human_count(json_figure(request, "gpus"), "GPU").text, text);
    if (json_figure(request, "memory_mib") > 0)
        text =
            say(sheet, "%s, %s", text, human_memory(json_figure(request, "memory_mib") * MIB).text);
    if (json_figure(request, "gpu_memory_mib") > 0)
        text = say(sheet, "%s, %s on each GPU", text,
                   human_memory(json_figure(request, "gpu_memory_mib") * MIB).text);
    const char *name;
    const json_t *value;
    json_object_foreach (json_object_get(request, "resources"), name, value)
        text = say(sheet, "%s, %s of %s", text, value_words(&sheet->arena, value), name);
    json_object_foreach (json_object_get(request, "labels"), name, value)
        text = say(sheet, "%s, %s=%s", text, name, value_words(&sheet->arena, value));
    if (json_figure(request, "tasks") > 1)
        text =
            say(sheet, "%s of %s", human_count(json_figure(request, "tasks"), "task").text, text);
    if (json_figure(request, "nodes") > 0)
        text =
            say(sheet, "%s, on %s", text, human_count(json_figure(request, "nodes"), "node").text);
    if (json_figure(request, "max_per_node") > 0)
        text = say(sheet, "%s, at most %s to a node", text,
                   figure_phrase(request, "max_per_node").text);
    return *json_text(request, "gpu_model")
               ? say(sheet, "%s, on %s", text, json_text(request, "gpu_model"))
               : text;
}

static void view_copies(struct sheet *sheet, const json_t *summary)
{
    static const char *const LIMITS[][2] = {{"gpu", "GPUs"},
                                            {"cpu", "CPUs"},
                                            {"gpu_memory", "GPU memory"},
                                            {"down", "that nodes are down"},
                                            {"quota", "its user's quota"}};
    const char *limit = json_text(summary, "limited_by");
    uint32_t known = names_find(NAMES(LIMITS), limit);
    double copies = json_figure(summary, "copies");
    double until = json_figure(summary, "until");
    const char *where =
        isnan(until) ? "the empty cluster"
                     : say(sheet, "beside the jobs that run at %s", human_duration(until).text);
    const char *count = say(sheet, "%s %s %s", copies == 0 ? "No" : human_number(copies).text,
                            copies > 1 ? "copies fit" : "copy fits", where);
    sheet_fact(sheet, "Request", request_words(sheet, json_object_get(summary, "request")));
    if (!*limit) {
        sheet->answer = say(sheet, "At least %s; the count stopped there.", count);
        return;
    }
    double memory = json_figure(summary, "left.memory_mib");
    sheet_fact(sheet, "Left over",
               say(sheet, "%s, %s%s",
                   human_count(json_figure(summary, "left.gpus"), booking_noun(summary)).text,
                   human_count(json_figure(summary, "left.cpus"), "CPU").text,
                   json_figure(summary, "cluster.memory_mib") > 0
                       ? say(sheet, ", %s", human_memory(memory * MIB).text)
                       : ""));
    sheet->answer = *json_text(summary, "rejection")
                        ? say(sheet, "It can never fit: %s.", json_text(summary, "rejection"))
                        : say(sheet, "%s. The limit is %s%s.", count,
                              known == NO_INDEX ? limit : LIMITS[known][1],
                              json_is_true(json_object_get(summary, "fragmented"))
                                  ? ": enough is left for another, but not together"
                                  : "");
}

void view_explain(struct sheet *sheet, const json_t *summary)
{
    sheet_fact(sheet, "Cluster", cluster_words(sheet, summary));
    if (json_object_get(summary, "copies")) {
        view_copies(sheet, summary);
        return;
    }
    fact_policy(sheet, summary);
    (json_object_get(summary, "job") ? view_wait : view_idleness)(sheet, summary);
}
