#include "cli/summary/view.h"

#include "base/util/names.h"
#include "cli/summary/parts.h"

static const struct {
    const char *command;
    void (*view)(struct sheet *sheet, const json_t *summary);
    const char *answer_label;
} VIEWS[] = {{"run", view_run, NULL},
             {"show", view_show, NULL},
             {"sweep", view_sweep, "Answer"},
             {"plan", view_plan, "Answer"},
             {"explain", view_explain, "Answer"},
             {"pack", view_pack, NULL},
             {"stress", view_stress, "Verdict"}};

static void fact_scenario(struct sheet *sheet, const json_t *summary, const char *name)
{
    const char *text = say(sheet, "%s%sseed %.0f", name ? name : "", name ? ", " : "",
                           json_figure(summary, "seed"));
    double replications = json_figure(summary, "replications");
    if (replications > 1)
        text =
            say(sheet, "%s, the mean of %s", text, human_count(replications, "replication").text);
    if (json_figure(summary, "warmup") > 0)
        text = say(sheet, "%s, without the first %s", text,
                   human_duration(json_figure(summary, "warmup")).text);
    if (json_object_get(summary, "speed") && json_figure(summary, "speed") != 1)
        text = say(sheet, "%s, at %s times its speed", text,
                   human_number(json_figure(summary, "speed")).text);
    sheet_fact(sheet, "Scenario", text);
}

// A study has the figures in each of its points.
static void fact_period(struct sheet *sheet, const json_t *summary)
{
    const json_t *first_point = json_array_get(json_object_get(summary, "points"), 0);
    const json_t *figures = first_point ? first_point : summary;
    const char *start = json_text(figures, "start");
    if (!json_object_get(figures, "period")) {
        if (*start)
            sheet_fact(sheet, "Start", start);
        return;
    }
    const char *text = say(sheet, "%s", human_duration(json_figure(figures, "period.length")).text);
    if (*start)
        text = say(sheet, "%s to %s (%s)", start, json_text(figures, "period.end"), text);
    text = say(sheet, "%s; use and cost are of this time", text);
    if (json_figure(summary, "warmup") > 0)
        text = say(sheet, "%s after the warm-up", text);
    if (json_figure(summary, "until") < json_figure(figures, "period.length"))
        text = say(sheet, "%s until the clock stopped", text);
    double running = json_figure(figures, "period.already_running");
    if (running > 0)
        text = say(sheet, "%s. It begins with %s running", text, human_count(running, "job").text);
    sheet_fact(sheet, "Period", text);
}

bool view_summary(struct sheet *sheet, const json_t *summary, const char *name)
{
    uint32_t view = names_find(NAMES(VIEWS), json_text(summary, "command"));
    if (view == NO_INDEX)
        return false;
    sheet->answer_label = VIEWS[view].answer_label;
    fact_scenario(sheet, summary, name);
    fact_period(sheet, summary);
    VIEWS[view].view(sheet, summary);
    return true;
}
