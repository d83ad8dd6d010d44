// The view of `explain --job`.
#include "cli/summary/parts.h"

#include <math.h>
#include <string.h>

#include "base/util/units.h"
#include "cli/summary/causes.h"

enum { BLOCKERS_SHOWN = 5 };

static const char *shape_words(struct sheet *sheet, const json_t *request, const json_t *example,
                               const char *noun)
{
    double each = json_figure(request, json_figure(request, "gpus") > 0 ? "gpus" : "cpus");
    double best = json_figure(example, "most_on_a_node");
    const char *place = each < 1 && json_figure(request, "gpus") > 0 ? "device" : "node";
    if (best < each)
        return say(sheet, "at most %s on a %s, and it needs %s on one", human_number(best).text,
                   place, human_number(each).text);
    return say(sheet, "but not as %s of %s%s",
               human_count(json_figure(request, "tasks"), "task").text,
               human_count(each, noun).text,
               json_figure(request, "nodes") + json_figure(request, "max_per_node") > 0
                   ? " on nodes as it asks"
                   : "");
}

// How things stood in the longest stretch with this cause.
static const char *example_words(struct sheet *sheet, const json_t *summary, const char *cause)
{
    const json_t *request = json_find(summary, "outline.request");
    const json_t *example = json_object_get(json_object_get(summary, "examples"), cause);
    const char *noun = json_figure(request, "gpus") > 0 ? "GPU" : "CPU";
    double free = json_figure(example, "free");
    const char *were_free = say(sheet, "%s that it can use %s free", human_count(free, noun).text,
                                free == 1 ? "was" : "were");
    if (strcmp(cause, "full") == 0)
        return say(sheet, "%s, and it needs %s", were_free, figure_phrase(example, "needed").text);
    if (strcmp(cause, "fragmented") == 0)
        return say(sheet, "%s, %s", were_free, shape_words(sheet, request, example, noun));
    if (strcmp(cause, "cpu") == 0 && json_figure(example, "cpus") < json_figure(request, "cpus"))
        return say(sheet, "its GPUs were free, with at most %s beside them, and a task needs %s",
                   human_count(json_figure(example, "cpus"), "CPU").text,
                   figure_phrase(request, "cpus").text);
    if (strcmp(cause, "memory") == 0 &&
        json_figure(example, "memory_mib") < json_figure(request, "memory_mib"))
        return say(sheet, "its %ss were free, with at most %s beside them, and a task needs %s",
                   noun, human_memory(json_figure(example, "memory_mib") * MIB).text,
                   human_memory(json_figure(request, "memory_mib") * MIB).text);
    if (strcmp(cause, "quota") == 0)
        return say(sheet, "its owner's running jobs filled the quota%s",
                   *json_text(request, "sbatch") ? ", or its array's throttle" : "");
    if (strcmp(cause, "down") == 0)
        return "it would have fitted had every node been up";
    if (strcmp(cause, "queue") == 0)
        return strcmp(json_text(summary, "policy.cycle"), "slurm") == 0
                   ? "it fitted, but a job ahead or Slurm's timers held it back"
                   : "it fitted, but the policy kept the room for a job ahead";
    if (strcmp(cause, "head") == 0)
        return "the head had yet to take or start it";
    return say(sheet, "its %ss were free, but %s", noun,
               cause_words_at(names_find(cause_names(), cause))->meaning);
}

// Adds a line for each, and returns the one that took longest, or NULL.
static const char *facts_of_causes(struct sheet *sheet, const json_t *summary)
{
    const json_t *causes = json_object_get(summary, "causes");
    const char *worst = NULL;
    sheet_gap(sheet);
    for (size_t index = 0; index < cause_names().count; index++) {
        const char *name = cause_words_at(index)->name;
        double time = json_figure(causes, name);
        if (!(time > 0))
            continue;
        sheet_fact(sheet, name,
                   say(sheet, "%s; at %s, for one, %s", human_duration(time).text,
                       human_duration(
                           json_figure(json_object_get(json_object_get(summary, "examples"), name),
                                       "time"))
                           .text,
                       example_words(sheet, summary, name)));
        worst = !worst || time > json_figure(causes, worst) ? name : worst;
    }
    return worst;
}

static void table_of_blockers(struct sheet *sheet, const json_t *blockers)
{
    static const char *const TITLES[] = {"In the way", "user", "request", "submit", "start", "end"};
    if (json_array_size(blockers) == 0)
        return;
    sheet_table(sheet, 3);
    for (size_t column = 0; column < LENGTH(TITLES); column++)
        sheet_cell(sheet, TITLES[column]);
    for (size_t index = 0; index < json_array_size(blockers) && index < BLOCKERS_SHOWN; index++) {
        const json_t *job = json_array_get(blockers, index);
        sheet_row(sheet, false);
        sheet_cell(sheet, json_text(job, "id"));
        sheet_cell(sheet, json_text(job, "user"));
        sheet_cell(sheet, request_words(sheet, json_object_get(job, "request")));
        for (size_t column = 3; column < LENGTH(TITLES); column++)
            sheet_cell(sheet, human_figure(FIGURE_SECONDS, json_figure(job, TITLES[column])).text);
    }
}

void view_wait(struct sheet *sheet, const json_t *summary)
{
    const json_t *job = json_object_get(summary, "outline");
    const json_t *advice = json_object_get(summary, "advice");
    const char *id = json_text(summary, "job");
    double wait = json_figure(summary, "wait");
    sheet_fact(sheet, "Job",
               say(sheet, "%s of %s: %s; submitted at %s, %s", id, json_text(job, "user"),
                   request_words(sheet, json_object_get(job, "request")),
                   human_duration(json_figure(job, "submit")).text, json_text(job, "state")));
    const char *worst = facts_of_causes(sheet, summary);
    if (json_figure(summary, "interruptions") > 0)
        sheet_fact(sheet, "Interrupted",
                   say(sheet,
                       "%s, with later waits of %s in all; the causes here are of its first wait",
                       human_times(json_figure(summary, "interruptions")).text,
                       human_duration(json_figure(summary, "later_waits")).text));
    table_of_blockers(sheet, json_object_get(summary, "blocker_jobs"));
    sheet_gap(sheet);
    for (size_t index = 0; index < json_array_size(advice); index++)
        sheet_fact(sheet, index ? "" : "Simulated",
                   value_words(&sheet->arena, json_array_get(advice, index)));
    const char *help =
        json_array_size(advice) > 0
            ? say(sheet, "; %s.", value_words(&sheet->arena, json_array_get(advice, 0)))
            : ". No one change to its request that was tried would have helped much.";
    if (*json_text(summary, "rejection"))
        sheet->answer =
            say(sheet, "%s can never run: %s%s", id, json_text(summary, "rejection"), help);
    else if (!worst)
        sheet->answer =
            say(sheet, "%s %s%s%s.", id,
                strcmp(json_text(job, "state"), "pending") == 0
                    ? "had only just come when the clock stopped"
                : json_figure(summary, "interruptions") > 0
                    ? "started at once, and was interrupted later"
                    : "did not wait",
                *json_text(job, "failure") ? ", but failed: " : "", json_text(job, "failure"));
    else
        sheet->answer =
            say(sheet, "%s waited %s%s, %s of it `%s`: %s%s", id, human_duration(wait).text,
                isnan(json_figure(job, "start")) ? " without starting" : "",
                json_figure(json_object_get(summary, "causes"), worst) == wait
                    ? "all"
                    : human_duration(json_figure(json_object_get(summary, "causes"), worst)).text,
                worst, example_words(sheet, summary, worst), help);
}
