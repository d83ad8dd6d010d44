// The sheet of `explain --job`: what one job waited for, which jobs were in its way, and which
// change to its request would have helped.
#include "cli/summary/command_sheets.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/util/strings.h"
#include "base/util/units.h"
#include "cli/summary/causes.h"
#include "cli/summary/facts.h"
#include "cli/summary/words.h"

enum { MAX_BLOCKERS_SHOWN = 5 };

// How things stood during the longest stretch of the wait that had one cause.
struct wait_example {
    const json_t *figures;
    const json_t *request; // of the waiting job
    const char *unit;      // what the request counts, such as "node" or "task"
    double unit_count;
    bool wants_gpus;
    const char *noun; // "GPU"; or "CPU" if the job wants no GPU
};

static double example_figure(const struct wait_example *example, const char *name)
{
    return figure_in(example->figures, "examples.*", name);
}

static double request_figure(const struct wait_example *example, const char *name)
{
    return figure_in(example->request, "outline.request", name);
}

static struct wait_example example_of(const json_t *summary, const struct cause_words *cause)
{
    struct wait_example example = {
        .figures = json_object_get(json_object_get(summary, "examples"), cause->name),
        .request = json_find(summary, "outline.request"),
        .unit = "task",
    };
    example.unit_count = request_figure(&example, "tasks");
    if (json_find(summary, "outline.unit")) {
        example.unit = json_text(summary, "outline.unit.name");
        example.unit_count = json_number_at(summary, "outline.unit.count");
    }

    example.wants_gpus = request_figure(&example, "gpus") > 0;
    example.noun = example.wants_gpus ? "GPU" : "CPU";
    return example;
}

// "12 GPUs that it can use were free".
static const char *free_words(struct sheet *sheet, const struct wait_example *example)
{
    double count = example_figure(example, "free");
    const char *verb = count == 1 ? "was" : "were";
    return sheet_format(sheet, "%s that it can use %s free", human_count(count, example->noun).text,
                        verb);
}

static bool counts(const struct wait_example *example, const char *unit)
{
    return strcmp(example->unit, unit) == 0;
}

// "it needs 8 on each node", or "a task needs 8".
static const char *need_words(struct sheet *sheet, const struct wait_example *example,
                              struct phrase amount)
{
    if (counts(example, "node"))
        return sheet_format(sheet, "it needs %s on %s node", amount.text,
                            example->unit_count > 1 ? "each" : "one");
    if (counts(example, "GPU"))
        return sheet_format(sheet, "it needs %s for each GPU", amount.text);
    return sheet_format(sheet, "a %s needs %s", example->unit, amount.text);
}

// Why the free GPUs did not do, although some node had enough for one unit of the request.
static const char *layout_words(struct sheet *sheet, const struct wait_example *example,
                                double per_unit)
{
    struct phrase units = human_count(example->unit_count, example->unit);
    struct phrase size = human_count(per_unit, example->noun);
    if (counts(example, "node"))
        return sheet_format(sheet, "fewer than %s had %s each", units.text, size.text);
    if (counts(example, "GPU"))
        return "not on the number of nodes that it asks for";
    if (counts(example, "bundle"))
        return sheet_format(sheet, "its %s could not be placed on them", units.text);

    const char *text =
        sheet_format(sheet, "they could not be divided into %s of %s", units.text, size.text);
    bool asks_for_layout =
        request_figure(example, "nodes") > 0 || request_figure(example, "max_per_node") > 0;
    if (asks_for_layout)
        return sheet_format(sheet, "%s, spread over nodes in the way that it asks for", text);
    return text;
}

static const char *fragmented_words(struct sheet *sheet, const struct wait_example *example)
{
    double per_unit = request_figure(example, example->wants_gpus ? "gpus" : "cpus");
    double most_together = example_figure(example, "most_on_a_node");
    if (most_together >= per_unit)
        return sheet_format(sheet, "%s, but %s", free_words(sheet, example),
                            layout_words(sheet, example, per_unit));

    const char *place = example->wants_gpus && per_unit < 1 ? "device" : "node";
    return sheet_format(sheet, "%s, but no %s had more than %s, and %s", free_words(sheet, example),
                        place, human_number(most_together).text,
                        need_words(sheet, example, human_number(per_unit)));
}

// For the causes where the job's GPUs were free, but their nodes lacked something else.
static const char *lacking_words(struct sheet *sheet, const struct wait_example *example,
                                 const struct cause_words *cause)
{
    double free_cpus = example_figure(example, "cpus");
    double unit_cpus = request_figure(example, "cpus");
    if (strcmp(cause->name, "cpu") == 0 && free_cpus < unit_cpus)
        return sheet_format(sheet, "its GPUs were free, with at most %s beside them, and %s",
                            human_count(free_cpus, "CPU").text,
                            need_words(sheet, example, human_number(unit_cpus)));

    double free_memory = example_figure(example, "memory_mib") * MIB;
    double unit_memory = request_figure(example, "memory_mib") * MIB;
    if (strcmp(cause->name, "memory") == 0 && free_memory < unit_memory)
        return sheet_format(sheet, "its %ss were free, with at most %s beside them, and %s",
                            example->noun, human_memory(free_memory).text,
                            need_words(sheet, example, human_memory(unit_memory)));

    return sheet_format(sheet, "its %ss were free, but %s", example->noun, cause->meaning);
}

static const char *obstacle_words(struct sheet *sheet, const struct wait_example *example,
                                  const struct cause_words *cause)
{
    const char *obstacle = json_text(example->figures, "obstacle");
    if (strcmp(cause->name, "fragmented") == 0)
        return sheet_format(sheet, "%s, but it had to wait for %s", free_words(sheet, example),
                            obstacle);
    if (strcmp(cause->name, "limit") == 0 || strcmp(cause->name, "licence") == 0)
        return sheet_format(sheet, "it would have exceeded %s", obstacle);
    if (starts_with(obstacle, "the reservation"))
        return sheet_format(sheet, "by its time limit it would have run into %s", obstacle);
    return sheet_format(sheet, "it had to wait for %s", obstacle);
}

// What kept the job waiting, in the example of this cause.
static const char *example_words(struct sheet *sheet, const json_t *summary,
                                 const struct cause_words *cause)
{
    struct wait_example example = example_of(summary, cause);
    if (*json_text(example.figures, "obstacle"))
        return obstacle_words(sheet, &example, cause);
    if (strcmp(cause->name, "full") == 0)
        return sheet_format(sheet, "%s, and it needs %s", free_words(sheet, &example),
                            human_number(example_figure(&example, "needed")).text);
    if (strcmp(cause->name, "fragmented") == 0)
        return fragmented_words(sheet, &example);
    if (strcmp(cause->name, "down") == 0)
        return "it would have fitted had no node been down or draining";
    if (strcmp(cause->name, "boot") == 0)
        return "it needed new nodes, which had yet to be launched or to boot";
    if (strcmp(cause->name, "head") == 0)
        return "the head had yet to take or start it";

    if (strcmp(cause->name, "quota") == 0) {
        if (*json_text(example.request, "sbatch"))
            return "its owner's running jobs filled the quota, or its array's throttle";
        return "its owner's running jobs filled the quota";
    }
    if (strcmp(cause->name, "queue") == 0) {
        if (text_is(summary, "policy.cycle", "slurm"))
            return "it fitted, but a job ahead or Slurm's timers held it back";
        return "it fitted, but the policy kept the resources for a job ahead of it";
    }
    return lacking_words(sheet, &example, cause);
}

static double time_waited_for(const json_t *summary, const struct cause_words *cause)
{
    return figure_in(json_object_get(summary, "causes"), "causes", cause->name);
}

static void add_cause_facts(struct sheet *sheet, const json_t *summary)
{
    sheet_gap(sheet);
    for (size_t index = 0; index < cause_names().count; index++) {
        const struct cause_words *cause = cause_words_at(index);
        double time = time_waited_for(summary, cause);
        if (time > 0) {
            struct wait_example example = example_of(summary, cause);
            const char *text =
                sheet_format(sheet, "%s. For example, at %s: %s", human_duration(time).text,
                             human_duration(example_figure(&example, "time")).text,
                             example_words(sheet, summary, cause));
            sheet_fact(sheet, cause->name, text);
        }
    }

    double interruptions = figure_get(summary, "interruptions");
    if (interruptions > 0) {
        const char *text = sheet_format(
            sheet,
            "%s, after which it waited %s more. The causes above explain only its first wait",
            human_times(interruptions).text, figure_text(sheet, summary, "later_waits"));
        sheet_fact(sheet, "Interrupted", text);
    }
}

static void add_blockers_table(struct sheet *sheet, const json_t *blockers)
{
    static const char *const TEXTS[] = {"In the way", "user", "request"};
    static const char *const TIMES[] = {"submit", "start", "end"};
    if (json_array_size(blockers) == 0)
        return;

    sheet_table(sheet, LENGTH(TEXTS));
    sheet_cells(sheet, TEXTS, LENGTH(TEXTS));
    sheet_cells(sheet, TIMES, LENGTH(TIMES));

    for (size_t index = 0; index < json_array_size(blockers) && index < MAX_BLOCKERS_SHOWN;
         index++) {
        const json_t *job = json_array_get(blockers, index);
        sheet_row(sheet, false);
        sheet_cell(sheet, json_text(job, "id"));
        sheet_cell(sheet, json_text(job, "user"));
        sheet_cell(sheet, request_words(sheet, json_object_get(job, "request")));
        for (size_t column = 0; column < LENGTH(TIMES); column++) {
            double time = figure_in(job, "blocker_jobs[]", TIMES[column]);
            sheet_cell(sheet, human_figure(FIGURE_SECONDS, time).text);
        }
    }
}

static void add_advice_facts(struct sheet *sheet, const json_t *advice)
{
    sheet_gap(sheet);
    for (size_t index = 0; index < json_array_size(advice); index++) {
        const char *label = index == 0 ? "Simulated" : "";
        sheet_fact(sheet, label, value_words(&sheet->arena, json_array_get(advice, index)));
    }
}

// The best piece of advice, as a sentence.
static const char *advice_sentence(struct sheet *sheet, const json_t *summary)
{
    const json_t *best = json_array_get(json_object_get(summary, "advice"), 0);
    if (!best)
        return "None of the changes to its request that were tried would have helped much.";

    return capitalised(&sheet->arena, sheet_format(sheet, "%s.", value_words(&sheet->arena, best)));
}

// The cause of the longest part of the wait; NULL if the job did not wait.
static const struct cause_words *main_cause_of(const json_t *summary)
{
    const struct cause_words *main_cause = NULL;
    double longest = 0;
    for (size_t index = 0; index < cause_names().count; index++) {
        double time = time_waited_for(summary, cause_words_at(index));
        if (time > longest) {
            main_cause = cause_words_at(index);
            longest = time;
        }
    }
    return main_cause;
}

static const char *no_wait_answer(struct sheet *sheet, const json_t *summary)
{
    const char *course = "did not wait";
    if (text_is(summary, "outline.state", "pending"))
        course = "had only just been submitted when the clock stopped";
    else if (figure_get(summary, "interruptions") > 0)
        course = "started at once, and was interrupted later";

    const char *id = json_text(summary, "job");
    const char *failure = json_text(summary, "outline.failure");
    if (*failure)
        return sheet_format(sheet, "%s %s, but failed: %s.", id, course, failure);
    return sheet_format(sheet, "%s %s.", id, course);
}

static const char *wait_answer(struct sheet *sheet, const json_t *summary)
{
    const char *id = json_text(summary, "job");
    const char *rejection = json_text(summary, "rejection");
    if (*rejection)
        return sheet_format(sheet, "%s can never run: %s. %s", id, rejection,
                            advice_sentence(sheet, summary));

    const char *awaited = json_text(summary, "stranded");
    if (*awaited)
        return sheet_format(sheet, "%s would wait for ever for %s.", id, awaited);

    const struct cause_words *cause = main_cause_of(summary);
    if (!cause)
        return no_wait_answer(sheet, summary);

    double wait = figure_get(summary, "wait");
    const char *waited = sheet_format(sheet, "%s waited %s", id, human_duration(wait).text);
    if (isnan(figure_get(summary, "outline.start")))
        waited = sheet_format(sheet, "%s without starting", waited);

    double part = time_waited_for(summary, cause);
    const char *extent = "The only cause";
    if (part != wait)
        extent =
            sheet_format(sheet, "The main cause, for %s of that time,", human_duration(part).text);

    // A boot is for the cluster's owner to change, if no other request would have avoided it.
    const char *advice = advice_sentence(sheet, summary);
    if (strcmp(cause->name, "boot") == 0 &&
        json_array_size(json_object_get(summary, "advice")) == 0)
        advice = cause->remedy;
    return sheet_format(sheet, "%s. %s is `%s`: %s. %s", waited, extent, cause->name,
                        example_words(sheet, summary, cause), advice);
}

static void add_job_fact(struct sheet *sheet, const json_t *summary)
{
    const char *request = request_words(sheet, json_find(summary, "outline.request"));
    const char *text = sheet_format(sheet, "%s of %s: %s; submitted at %s, %s",
                                    json_text(summary, "job"), json_text(summary, "outline.user"),
                                    request, figure_text(sheet, summary, "outline.submit"),
                                    json_text(summary, "outline.state"));
    sheet_fact(sheet, "Job", text);
}

void sheet_add_wait(struct sheet *sheet, const json_t *summary)
{
    add_job_fact(sheet, summary);
    add_cause_facts(sheet, summary);
    add_blockers_table(sheet, json_object_get(summary, "blocker_jobs"));
    add_advice_facts(sheet, json_object_get(summary, "advice"));
    sheet->answer = wait_answer(sheet, summary);
}
