#include "cli/summary/stress_stages.h"

#include "cli/summary/words.h"

// Even an idle Job controller takes a second to complete a Job, and a node takes about as long to
// start a pod. A mean above so many seconds is more than that.
#define MAX_USUAL_STAGE_TIME 3.0

#define CONTROLLER_REMEDY "Its usual limit is the option kube-api-qps of kube-controller-manager."

static const char *const STATISTICS[] = {"mean", "p50", "p95", "max"};

static const struct stage_words {
    const char *name; // in the summary
    const char *title;
    const char *awaited;

    // NULL where a job waits for no part of Kubernetes.
    const char *part;
    const char *backlog;
    const char *remedy;
} STAGES[] = {
    {"accepted", .title = "accepted", .awaited = "API server", .part = "The API server",
     .backlog = "the API server fell behind in accepting Jobs"},
    {"blocked", .title = "unblocked", .awaited = "a quota or admission"},
    {"pod_created", .title = "pod created", .awaited = "Job controller",
     .part = "The Job controller", .backlog = "the Job controller fell behind in creating pods",
     .remedy = CONTROLLER_REMEDY},
    {"bound", .title = "bound", .awaited = "scheduler", .part = "The scheduler",
     .backlog = "the scheduler fell behind in binding pods",
     .remedy = "Its usual limit is clientConnection.qps in its configuration."},
    {"unschedulable", .title = "bound later", .awaited = "a node that fits"},
    {"running", .title = "running", .awaited = "kubelet", .part = "The kubelet",
     .backlog = "the nodes fell behind in starting pods",
     .remedy = "That includes pulling the image."},
    {"complete", .title = "complete", .awaited = "Job controller", .part = "The Job controller",
     .backlog = "the Job controller fell behind in completing Jobs", .remedy = CONTROLLER_REMEDY},
};

static const struct stage_words *find_stage(const char *name)
{
    uint32_t row = names_find(NAMES(STAGES), name);
    return row == NO_INDEX ? NULL : &STAGES[row];
}

static const char *figure_of_stage(struct sheet *sheet, const struct stage_words *stage,
                                   const char *figure)
{
    return sheet_format(sheet, "stages.%s.%s", stage->name, figure);
}

static void add_stage_row(struct sheet *sheet, const json_t *summary,
                          const struct stage_words *stage)
{
    const char *count = figure_of_stage(sheet, stage, "time.count");
    bool has_jobs = figure_get(summary, count) > 0;
    if (!has_jobs)
        return;

    sheet_row(sheet, text_is(summary, "slowest_stage", stage->name));
    sheet_cell(sheet, stage->title);
    sheet_cell(sheet, stage->awaited);
    sheet_cell(sheet, figure_text(sheet, summary, count));
    for (size_t index = 0; index < LENGTH(STATISTICS); index++) {
        const char *statistic = sheet_format(sheet, "time.%s", STATISTICS[index]);
        sheet_cell(sheet, figure_text(sheet, summary, figure_of_stage(sheet, stage, statistic)));
    }

    const char *last_end = figure_of_stage(sheet, stage, "last_end");
    bool has_ended = figure_get(summary, last_end) > 0;
    sheet_cell(sheet, has_ended ? figure_text(sheet, summary, last_end) : "never");
}

void add_stages_table(struct sheet *sheet, const json_t *summary)
{
    if (!json_object_get(summary, "stages"))
        return;

    sheet_table(sheet, 2);
    sheet_cell(sheet, "stage");
    sheet_cell(sheet, "waits for");
    sheet_cell(sheet, "jobs");
    sheet_cells(sheet, STATISTICS, LENGTH(STATISTICS));
    sheet_cell(sheet, "last at");

    for (size_t index = 0; index < LENGTH(STAGES); index++)
        add_stage_row(sheet, summary, &STAGES[index]);
    sheet_gap(sheet);
}

void explain_slowest_stage(struct sheet *sheet, const json_t *figures)
{
    const struct stage_words *stage = find_stage(json_text(figures, "slowest_stage"));
    if (!stage)
        return;

    const char *mean = figure_of_stage(sheet, stage, "time.mean");
    bool is_slow = figure_get(figures, mean) > MAX_USUAL_STAGE_TIME;

    // The first stage counts from the planned submit, and so includes the generator's own lag.
    bool has_lagged = flag_is_set(figures, "generator.saturated") ||
                      text_is(figures, "generator.pace", "stalled");
    bool is_own_lag = stage == STAGES && has_lagged;
    if (!is_slow || is_own_lag)
        return;

    const char *jobs =
        count_text(sheet, figures, figure_of_stage(sheet, stage, "time.count"), "job");
    const char *time = figure_text(sheet, figures, mean);
    if (!stage->part) {
        sheet_explain(sheet,
                      sheet_format(sheet,
                                   "The longest wait was for %s, and not for the control plane: "
                                   "%s on average, for %s.",
                                   stage->awaited, time, jobs));
        return;
    }

    sheet_explain(sheet, sheet_format(sheet,
                                      "%s is the part that gives way first: the stage \"%s\" "
                                      "took %s on average.",
                                      stage->part, stage->title, time));
    if (stage->remedy)
        sheet_explain(sheet, stage->remedy);
}

const char *stage_backlog_words(const char *name)
{
    const struct stage_words *stage = find_stage(name);
    return stage ? stage->backlog : NULL;
}
