// The sheet of `explain`: why GPUs were idle, or how many copies of a request fit. The wait of one
// job is in wait.c.
#include "cli/summary/command_sheets.h"

#include <math.h>
#include <string.h>

#include "base/util/units.h"
#include "cli/summary/causes.h"
#include "cli/summary/facts.h"
#include "cli/summary/shortages.h"
#include "cli/summary/words.h"

static void add_hours_row(struct sheet *sheet, const json_t *summary, const char *label,
                          const char *meaning, const char *figure)
{
    double hours = figure_get(summary, figure);
    double capacity = figure_get(summary, "gpu_hours.capacity");

    sheet_row(sheet, false);
    sheet_cell(sheet, label);
    sheet_cell(sheet, meaning);
    sheet_cell(sheet, human_number(hours).text);
    if (json_object_get(summary, "ci95"))
        sheet_cell(sheet, half_width_phrase(summary, figure).text);
    sheet_cell(sheet, human_percent(ratio(hours, capacity)).text);
}

static const char *idle_figure_name(struct sheet *sheet, const struct cause_words *cause)
{
    return sheet_format(sheet, "gpu_hours.idle.%s", cause->name);
}

// The GPU-hours that were allocated and those idle for each cause, which add up to the capacity.
static void add_hours_table(struct sheet *sheet, const json_t *summary)
{
    sheet_table(sheet, 2);
    sheet_cell(sheet, "");
    sheet_cell(sheet, "");
    sheet_cell(sheet, "GPU-hours");
    if (json_object_get(summary, "ci95"))
        sheet_cell(sheet, "+/-");
    sheet_cell(sheet, "share");

    add_hours_row(sheet, summary, "allocated", "", "gpu_hours.allocated");
    for (size_t index = 0; index < cause_names().count; index++) {
        const struct cause_words *cause = cause_words_at(index);
        const char *figure = idle_figure_name(sheet, cause);
        if (figure_get(summary, figure) > 0)
            add_hours_row(sheet, summary, cause->name,
                          sheet_format(sheet, "idle: %s", cause->meaning), figure);
    }
    add_hours_row(sheet, summary, "capacity", "", "gpu_hours.capacity");

    if (figure_get(summary, "gpu_hours.down") > 0) {
        const char *note =
            sheet_format(sheet, "The idle GPU-hours above include %s on nodes that were down.",
                         figure_text(sheet, summary, "gpu_hours.down"));
        sheet_note(sheet, note);
    }
}

// The idle GPU-hours that waiting jobs could have used.
struct wanted_hours {
    double total;
    const struct cause_words *main_cause; // NULL if there were no such hours
    double of_main_cause;
};

static struct wanted_hours wanted_hours_of(struct sheet *sheet, const json_t *summary)
{
    struct wanted_hours wanted = {0};
    for (size_t index = 0; index < cause_names().count; index++) {
        const struct cause_words *cause = cause_words_at(index);
        if (!cause->remedy)
            continue;

        double hours = figure_get(summary, idle_figure_name(sheet, cause));
        wanted.total += hours;
        if (hours > wanted.of_main_cause) {
            wanted.main_cause = cause;
            wanted.of_main_cause = hours;
        }
    }
    return wanted;
}

static const char *idleness_answer(struct sheet *sheet, const json_t *summary)
{
    const char *more_gpus = shortage_words(sheet, summary);
    struct wanted_hours wanted = wanted_hours_of(sheet, summary);
    const struct cause_words *cause = wanted.main_cause;
    if (!cause)
        return words_join(&sheet->arena, "No GPU was idle while a job that could use it waited.",
                          " ", more_gpus);

    const char *extent = "The only cause";
    if (wanted.of_main_cause != wanted.total)
        extent = sheet_format(sheet, "The main cause, for %s of that time,",
                              human_percent(wanted.of_main_cause / wanted.total).text);

    double capacity = figure_get(summary, "gpu_hours.capacity");
    const char *answer = sheet_format(
        sheet,
        "%s of the GPU time was idle while waiting jobs could have used it. %s is that %s. %s",
        human_percent(wanted.total / capacity).text, extent, cause->meaning, cause->remedy);
    if (strcmp(cause->name, "full") == 0)
        return words_join(&sheet->arena, answer, " ", more_gpus);
    return answer;
}

static void add_idleness(struct sheet *sheet, const json_t *summary)
{
    bool has_gpu_hours = figure_get(summary, "gpu_hours.capacity") > 0;
    if (!has_gpu_hours) {
        sheet->answer = "There are no GPU-hours to explain: the cluster has no GPUs, or no job "
                        "ran. --job explains a wait.";
        return;
    }

    add_hours_table(sheet, summary);
    add_shortage_facts(sheet, summary);
    sheet->answer = idleness_answer(sheet, summary);
}

// "3 copies fit the empty cluster".
static const char *copies_words(struct sheet *sheet, const json_t *summary)
{
    double until = figure_get(summary, "until");
    const char *where = "the empty cluster";
    if (!isnan(until))
        where = sheet_format(sheet, "beside the jobs that run at %s", human_duration(until).text);

    double copies = figure_get(summary, "copies");
    if (copies == 0)
        return sheet_format(sheet, "No copy fits %s", where);
    const char *fit = copies > 1 ? "copies fit" : "copy fits";
    const char *text = sheet_format(sheet, "%s %s %s", human_number(copies).text, fit, where);

    double without_boot = json_number_at(summary, "copies_without_boot");
    if (!json_object_get(summary, "copies_without_boot") || without_boot == copies)
        return text;
    if (without_boot == 0)
        return sheet_format(sheet, "%s, once new nodes have booted", text);
    return sheet_format(sheet, "%s: %s at once, and the rest once new nodes have booted", text,
                        human_number(without_boot).text);
}

static const char *leftover_words(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(sheet, "%s, %s",
                                    count_text(sheet, summary, "left.gpus", booking_noun(summary)),
                                    count_text(sheet, summary, "left.cpus", "CPU"));

    bool nodes_state_memory = figure_get(summary, "cluster.memory_mib") > 0;
    if (!nodes_state_memory)
        return text;
    return sheet_format(sheet, "%s, %s", text,
                        human_memory(figure_get(summary, "left.memory_mib") * MIB).text);
}

// Why no further copy fits.
static const char *limit_words(struct sheet *sheet, const json_t *summary)
{
    static const struct wording LIMITS[] = {
        {"gpu", .words = "GPUs"},
        {"cpu", .words = "CPUs"},
        {"gpu_memory", .words = "GPU memory"},
        {"down", .words = "that nodes are down or draining"},
        {"quota", .words = "its user's quota"},
        {"limit", .words = "that of its account or its QOS"},
        {"licence", .words = "licences"},
    };

    // Any other limit, such as `memory` or a custom resource, reads well under its own name.
    const char *limit = json_text(summary, "limited_by");
    const char *words = wording_find(NAMES(LIMITS), limit);
    if (!words)
        words = limit;

    if (flag_is_set(summary, "fragmented"))
        return sheet_format(sheet, "%s: enough is left for another, but not together", words);
    return words;
}

static const char *next_copy_sentence(struct sheet *sheet, const json_t *summary)
{
    const char *obstacle = json_text(summary, "obstacle");
    if (!*obstacle)
        return sheet_format(sheet, "The limit is %s.", limit_words(sheet, summary));

    const char *copy = figure_get(summary, "copies") > 0 ? "Another" : "One";
    if (flag_is_set(summary, "fragmented"))
        return sheet_format(sheet, "Enough is left in sum. %s would have to wait for %s.", copy,
                            obstacle);
    return sheet_format(sheet, "%s would exceed %s.", copy, obstacle);
}

static void add_copies(struct sheet *sheet, const json_t *summary)
{
    sheet_fact(sheet, "Request", request_words(sheet, json_object_get(summary, "request")));

    sheet_fact(
        sheet, "Queue",
        "ignored: waiting jobs and reservations do not count here. For when such a job would "
        "start, use `headroom when SITE --request`");

    const char *copies = copies_words(sheet, summary);
    if (!*json_text(summary, "limited_by")) {
        sheet->answer = sheet_format(sheet, "At least %s; the count stopped there.", copies);
        return;
    }

    sheet_fact(sheet, "Left over", leftover_words(sheet, summary));
    const char *rejection = json_text(summary, "rejection");
    if (*rejection)
        sheet->answer = sheet_format(sheet, "It can never fit: %s.", rejection);
    else
        sheet->answer = sheet_format(sheet, "%s. %s", copies, next_copy_sentence(sheet, summary));
}

void sheet_add_explain(struct sheet *sheet, const json_t *summary)
{
    sheet_fact(sheet, "Cluster", cluster_words(sheet, summary));
    if (json_object_get(summary, "copies")) {
        add_copies(sheet, summary);
        return;
    }

    add_policy_fact(sheet, summary);
    if (json_object_get(summary, "job"))
        sheet_add_wait(sheet, summary);
    else
        add_idleness(sheet, summary);
}
