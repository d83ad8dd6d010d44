// Sentences about a stress test, for before it, during it and after it.
#include "cli/summary/stress_words.h"

#include <math.h>
#include <string.h>

#include "base/util/strings.h"
#include "cli/summary/stress_stages.h"
#include "cli/summary/summary_sheet.h"
#include "cli/summary/words.h"

// The counts of jobs that make a test fail, with what happened to one such job and to several.
static const struct job_fault {
    const char *figure;
    const char *singular;
    const char *plural;
} JOB_FAULTS[] = {
    {"audit.lost", .singular = "was lost", .plural = "were lost"},
    {"audit.duplicated", .singular = "was duplicated", .plural = "were duplicated"},
    {"audit.unacknowledged", .singular = "exists although its submit failed",
     .plural = "exist although their submits failed"},
    {"jobs.rejected", .singular = "was rejected", .plural = "were rejected"},
    {"jobs.blocked", .singular = "was kept from making pods",
     .plural = "were kept from making pods"},
    {"audit.failed", .singular = "failed", .plural = "failed"},
    {"audit.stuck", .singular = "was stuck", .plural = "were stuck"},
    {"audit.left_behind", .singular = "could not be stopped", .plural = "could not be stopped"},
};

static const char *pile_up_words(struct arena *arena, const json_t *step)
{
    static const struct wording CAUSES[] = {
        {"head", .words = "the head fell behind"},
        {"cluster", .words = "the cluster was full"},
        {"limit", .words = "a limit held them back"},
    };
    const char *words = arena_format(arena, "%s of %s started in time, and %s piled up",
                                     human_number(figure_get(step, "starts.started")).text,
                                     human_count(figure_get(step, "starts.jobs"), "job").text,
                                     human_number(figure_get(step, "starts.piled_up")).text);

    const char *cause = wording_find(NAMES(CAUSES), json_text(step, "starts.cause"));
    const char *backlog = stage_backlog_words(json_text(step, "starts.stage"));
    if (backlog)
        cause = backlog;
    if (cause)
        words = arena_format(arena, "%s because %s", words, cause);
    if (text_is(step, "starts.cause", "limit"))
        words = arena_format(arena, "%s (\"%s\")", words, json_text(step, "starts.limit"));
    return words;
}

// The words for a figure that says what happened to some jobs; NULL for any other figure.
static const char *job_fault_words(struct arena *arena, const json_t *figures, const char *name)
{
    if (starts_with(name, "starts."))
        return pile_up_words(arena, figures);

    uint32_t row = names_find(NAMES(JOB_FAULTS), name);
    if (row == NO_INDEX)
        return NULL;

    const struct job_fault *fault = &JOB_FAULTS[row];
    double count = figure_get(figures, fault->figure);
    const char *verb = count == 1 ? fault->singular : fault->plural;
    return arena_format(arena, "%s %s", human_count(count, "job").text, verb);
}

// "3 submit calls failed", for requests.KIND.errors, .timeouts or .throttled.
static const char *call_fault_words(struct arena *arena, const json_t *figures, const char *name)
{
    const char *first_dot = strchr(name, '.');
    const char *kind = first_dot ? first_dot + 1 : name;
    const char *noun = arena_format(arena, "%.*s call", (int)strcspn(kind, "."), kind);

    double count = summary_figure(figures, name);
    const char *verb = "failed";
    if (strstr(name, ".timeouts"))
        verb = "timed out";
    else if (strstr(name, ".throttled"))
        verb = count == 1 ? "was throttled" : "were throttled";
    return arena_format(arena, "%s %s", human_count(count, noun).text, verb);
}

// `name` is an item of the summary's `faults`: a figure that should have been 0.
static const char *fault_words(struct arena *arena, const json_t *figures, const char *name)
{
    const char *words = job_fault_words(arena, figures, name);
    if (words)
        return words;
    return call_fault_words(arena, figures, name);
}

static const char *missed_goal_words(struct arena *arena, const json_t *figures,
                                     const json_t *verdict)
{
    const char *name = json_text(verdict, "figure");
    const char *words = job_fault_words(arena, figures, name);
    if (words)
        return words;

    const char *label = figure_label(arena, name);
    double value = figure_in(verdict, "goals[]", "value");
    if (isnan(value))
        return arena_format(arena, "the %s was not measured", label);
    return arena_format(arena, "the %s was %s", label,
                        human_figure(figure_unit_of(name), value).text);
}

const char *shortfalls_words(struct arena *arena, const json_t *figures)
{
    const char *words = "";
    size_t index;
    const json_t *name;
    json_array_foreach (json_object_get(figures, "faults"), index, name)
        words =
            words_join(arena, words, "; ", fault_words(arena, figures, value_words(arena, name)));

    const json_t *verdict;
    json_array_foreach (json_object_get(figures, "goals"), index, verdict)
        if (!flag_is_set(verdict, "met"))
            words = words_join(arena, words, "; ", missed_goal_words(arena, figures, verdict));

    double reached = figure_get(figures, "reached");
    if (reached < figure_get(figures, "level")) {
        const char *clause =
            arena_format(arena, "the head kept only %s", human_count(reached, "job").text);
        words = words_join(arena, words, "; ", clause);
    }
    return words;
}

struct phrase level_words(const json_t *ramp, double level)
{
    if (text_is(ramp, "axis", "rate"))
        return phrase_of("%.40s a second", human_count(level, "submit").text);

    struct phrase noun = phrase_of("%.20s job", json_text(ramp, "axis"));
    return human_count(level, noun.text);
}

bool step_is_repeat(const json_t *step)
{
    return text_is(step, "phase", "again");
}

static const char *step_outcome_words(struct arena *arena, const json_t *step)
{
    if (flag_is_set(step, "held"))
        return "held";
    if (flag_is_set(step, "void"))
        return "the load generator fell behind";
    return shortfalls_words(arena, step);
}

const char *ramp_step_words(struct arena *arena, const json_t *ramp, const json_t *step)
{
    struct phrase level = level_words(ramp, figure_get(step, "level"));
    const char *again = step_is_repeat(step) ? ", again" : "";
    return arena_format(arena, "%s%s: %s", level.text, again, step_outcome_words(arena, step));
}

static const char *ramp_intent(struct arena *arena, const json_t *summary, const char *target)
{
    struct phrase first =
        level_words(json_object_get(summary, "ramp"), figure_get(summary, "ramp.from"));
    double top = figure_get(summary, "ramp.to");
    const char *end = "until the head gives way";
    if (!isnan(top))
        end = arena_format(arena, "up to %s", human_number(top).text);

    return arena_format(
        arena,
        "a ramp to %s. It starts at %s and doubles %s, holding each level for %s. It "
        "sends at most %s, and stops after %s.",
        target, first.text, end, human_duration(figure_get(summary, "ramp.hold")).text,
        human_count(figure_get(summary, "max_jobs"), "job").text,
        human_duration(figure_get(summary, "max_time")).text);
}

static const char *replay_intent(struct arena *arena, const json_t *summary, const char *target)
{
    double span = figure_get(summary, "plan.last_submit");
    const char *pace = "all at once";
    if (span > 0)
        pace =
            arena_format(arena, "over %s, with at most %s in any second", human_duration(span).text,
                         human_number(figure_get(summary, "plan.most_in_a_second")).text);
    const char *words =
        arena_format(arena, "%s to %s, %s.",
                     human_count(figure_get(summary, "plan.jobs"), "job").text, target, pace);

    double gpu_hours = figure_get(summary, "plan.gpu_hours");
    double cpu_hours = figure_get(summary, "plan.cpu_hours");
    if (gpu_hours > 0)
        words = arena_format(arena, "%s They hold %s in all.", words,
                             human_count(gpu_hours, "GPU-hour").text);
    else if (cpu_hours > 0)
        words = arena_format(arena, "%s They hold %s in all.", words,
                             human_count(cpu_hours, "CPU-hour").text);

    return arena_format(arena, "%s If no job waits, the last ends after %s.", words,
                        human_duration(figure_get(summary, "plan.last_end")).text);
}

const char *stress_intent_words(struct arena *arena, const json_t *summary)
{
    // The target has a name only once it has been contacted.
    const char *target = words_join(arena, json_text(summary, "target.name"), " at ",
                                    json_text(summary, "target.url"));
    target = words_join(arena, target, ", namespace ", json_text(summary, "target.namespace"));
    if (json_object_get(summary, "plan"))
        return replay_intent(arena, summary, target);
    return ramp_intent(arena, summary, target);
}
