#include "cli/lines.h"

#include <stdarg.h>

#include "base/figure.h"
#include "cli/terminal.h"

void line_print(const char *label, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    terminal_paragraph(stdout, phrase_of("%-14s", label).text, text);
}

void line_cluster(const json_t *summary)
{
    double gpus = json_figure(summary, "cluster.gpus");
    double memory = json_figure(summary, "cluster.memory_mib");
    line_print(
        "Cluster", "%s with %s%s%s",
        human_count(json_figure(summary, "cluster.nodes"), "node").text,
        gpus > 0
            ? phrase_of("%s%s", human_count(gpus, "GPU").text, memory > 0 ? ", " : " and ").text
            : "",
        human_count(json_figure(summary, "cluster.cpus"), "CPU").text,
        memory > 0 ? phrase_of(" and %s of memory", human_memory(memory * MIB).text).text : "");
}

void line_policy(const json_t *summary)
{
    line_print("Policy", "order %s, backfill %s, placement %s",
               json_string_value(json_find(summary, "policy.order")),
               json_string_value(json_find(summary, "policy.backfill")),
               json_string_value(json_find(summary, "policy.placement")));
}

void line_load(const json_t *summary, const struct load *load)
{
    static const char *const NAMES[LOAD_RESOURCES] = {"CPUs", "memory", "GPUs"};
    const double offered[LOAD_RESOURCES] = {json_figure(summary, "offered_load.cpu"),
                                            json_figure(summary, "offered_load.memory"),
                                            json_figure(summary, "offered_load.gpu")};
    enum load_resource tightest = load_bottleneck(offered);
    if (offered[tightest] == 0)
        line_print("Offered load", "none");
    else if (load->is_burst && offered[tightest] >= 1)
        line_print("Offered load", "one burst, enough to fill all the %s for %s", NAMES[tightest],
                   human_duration(load->offered[tightest] * load->period).text);
    else
        line_print("Offered load", "%s, over %s", shares_phrase(summary, "offered_load").text,
                   human_duration(load->period).text);
}

struct phrase shares_phrase(const json_t *summary, const char *key)
{
    static const struct {
        const char *key, *capacity, *name;
    } RESOURCES[] = {{"gpu", "cluster.gpus", "GPUs"},
                     {"cpu", "cluster.cpus", "CPUs"},
                     {"memory", NULL, "memory"}};
    struct phrase shares = {""};
    for (size_t index = 0; index < LENGTH(RESOURCES); index++) {
        double share = json_figure(json_object_get(summary, key), RESOURCES[index].key);
        const char *capacity = RESOURCES[index].capacity;
        if (share > 0 || (capacity && json_figure(summary, capacity) > 0))
            shares = phrase_of("%s%s%s %s", shares.text, *shares.text ? ", " : "",
                               RESOURCES[index].name, human_percent(share).text);
    }
    return shares;
}

void line_goals(const json_t *summary)
{
    size_t index;
    const json_t *goal;
    json_array_foreach (json_object_get(summary, "goals"), index, goal) {
        enum figure_unit unit = figure_unit_of(json_string_value(json_object_get(goal, "figure")));
        const json_t *value = json_object_get(goal, "value");
        line_print(
            json_is_true(json_object_get(goal, "met")) ? "Goal met" : "Goal MISSED", "%s: %s",
            json_string_value(json_object_get(goal, "goal")),
            json_is_null(value)
                ? "there were no such jobs"
                : phrase_of("it is %s", human_figure(unit, json_number_value(value)).text).text);
    }
}
