// Sentences about a stress test, for before it, during it and after it.
#include "cli/summary/parts.h"

#include <math.h>
#include <string.h>

static const char *const FINDINGS[][3] = {
    {"audit.lost", "was lost", "were lost"},
    {"audit.duplicated", "was duplicated", "were duplicated"},
    {"audit.unacknowledged", "exists although its submit failed",
     "exist although their submits failed"},
    {"jobs.rejected", "was rejected", "were rejected"},
    {"audit.failed", "failed", "failed"},
    {"audit.stuck", "was stuck", "were stuck"},
    {"audit.left_behind", "could not be stopped", "could not be stopped"},
};

static const char *pile_up_words(struct arena *arena, const json_t *step)
{
    static const char *const CAUSES[][2] = {{"head", "the head fell behind"},
                                            {"cluster", "the cluster was full"},
                                            {"limit", "a limit held them back"}};
    const char *words = arena_format(arena, "%s of %s started in time, and %s piled up",
                                     figure_phrase(step, "starts.started").text,
                                     human_count(json_figure(step, "starts.jobs"), "job").text,
                                     figure_phrase(step, "starts.piled_up").text);
    uint32_t cause = names_find(NAMES(CAUSES), json_text(step, "starts.cause"));
    if (cause == NO_INDEX)
        return words;
    words = arena_format(arena, "%s because %s", words, CAUSES[cause][1]);
    if (strcmp(CAUSES[cause][0], "limit") == 0)
        words = arena_format(arena, "%s (\"%s\")", words, json_text(step, "starts.limit"));
    return words;
}

static bool is_about_pile_up(const char *name)
{
    return strstr(name, "starts.") == name;
}

static const char *fault_words(struct arena *arena, const json_t *figures, const char *name)
{
    if (is_about_pile_up(name))
        return pile_up_words(arena, figures);
    double count = json_figure(figures, name);
    uint32_t finding = names_find(NAMES(FINDINGS), name);
    if (finding != NO_INDEX)
        return arena_format(arena, "%s %s", human_count(count, "job").text,
                            FINDINGS[finding][count == 1 ? 1 : 2]);
    const char *kind = name + strcspn(name, ".") + (strchr(name, '.') != NULL);
    return arena_format(
        arena, "%s %s",
        human_count(count, phrase_of("%.*s call", (int)strcspn(kind, "."), kind).text).text,
        strstr(name, ".timeouts") ? "timed out" : "failed");
}

static const char *missed_goal_words(struct arena *arena, const json_t *figures, const json_t *goal)
{
    const char *name = json_text(goal, "figure");
    double value = json_figure(goal, "value");
    if (names_find(NAMES(FINDINGS), name) != NO_INDEX || is_about_pile_up(name))
        return fault_words(arena, figures, name);
    return arena_format(arena, "the %s was %s", figure_words(arena, name),
                        isnan(value) ? "not measured"
                                     : human_figure(figure_unit_of(name), value).text);
}

static void add_clause(struct arena *arena, const char **words, const char *clause)
{
    *words = arena_format(arena, "%s%s%s", *words, **words ? "; " : "", clause);
}

const char *shortfalls_words(struct arena *arena, const json_t *figures)
{
    const char *words = "";
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(figures, "faults"), index, item)
        add_clause(arena, &words, fault_words(arena, figures, value_words(arena, item)));
    json_array_foreach (json_object_get(figures, "goals"), index, item)
        if (!json_is_true(json_object_get(item, "met")))
            add_clause(arena, &words, missed_goal_words(arena, figures, item));
    if (json_figure(figures, "reached") < json_figure(figures, "level"))
        add_clause(
            arena, &words,
            arena_format(arena, "the head kept only %s", figure_phrase(figures, "reached").text));
    return words;
}

struct phrase level_words(const json_t *ramp, double level)
{
    const char *axis = json_text(ramp, "axis");
    return strcmp(axis, "rate") == 0
               ? phrase_of("%.40s a second", human_count(level, "submit").text)
               : human_count(level, phrase_of("%.20s job", axis).text);
}

const char *view_step_words(struct arena *arena, const json_t *ramp, const json_t *step)
{
    const char *outcome = json_is_true(json_object_get(step, "held")) ? "held"
                          : json_is_true(json_object_get(step, "void"))
                              ? "the load generator fell behind"
                              : shortfalls_words(arena, step);
    return arena_format(arena, "%s%s: %s", level_words(ramp, json_figure(step, "level")).text,
                        strcmp(json_text(step, "phase"), "again") == 0 ? ", again" : "", outcome);
}

static const char *ramp_intent(struct arena *arena, const json_t *summary, const char *target)
{
    const json_t *ramp = json_object_get(summary, "ramp");
    double top = json_figure(ramp, "to");
    return arena_format(arena,
                        "a ramp to %s: from %s, doubling %s, for %s at each level. It sends at "
                        "most %s, and stops after %s.",
                        target, level_words(ramp, json_figure(ramp, "from")).text,
                        isnan(top) ? "until the head gives way"
                                   : arena_format(arena, "up to %s", human_number(top).text),
                        human_duration(json_figure(ramp, "hold")).text,
                        human_count(json_figure(summary, "max_jobs"), "job").text,
                        figure_phrase(summary, "max_time").text);
}

const char *view_intent_words(struct arena *arena, const json_t *summary)
{
    const char *name = json_text(summary, "target.name");
    const char *target =
        arena_format(arena, "%s%s%s", name, *name ? " at " : "", json_text(summary, "target.url"));
    const json_t *plan = json_object_get(summary, "plan");
    if (!plan)
        return ramp_intent(arena, summary, target);
    double span = json_figure(plan, "last_submit");
    bool has_gpus = json_figure(plan, "gpu_hours") > 0;
    double hours = json_figure(plan, has_gpus ? "gpu_hours" : "cpu_hours");
    return arena_format(
        arena, "%s to %s, %s. %s none waits, the last ends after %s.",
        human_count(json_figure(plan, "jobs"), "job").text, target,
        span > 0
            ? arena_format(arena, "over %s and at most %s in a second", human_duration(span).text,
                           figure_phrase(plan, "most_in_a_second").text)
            : "all at once",
        hours > 0 ? arena_format(arena, "They hold %s in all; if",
                                 human_count(hours, has_gpus ? "GPU-hour" : "CPU-hour").text)
                  : "If",
        human_duration(json_figure(plan, "last_end")).text);
}
