// The sheet of `run`: what became of the jobs, how the cluster was used, and how long jobs waited.
#include "cli/summary/command_sheets.h"

#include <math.h>

#include "base/metrics/groups.h"
#include "base/util/numbers.h"
#include "base/util/units.h"
#include "cli/summary/delays_table.h"
#include "cli/summary/facts.h"
#include "cli/summary/pools_table.h"
#include "cli/summary/scaling_facts.h"
#include "cli/summary/words.h"
#include "cli/summary/worst_served.h"

// The answer names a group whose mean wait is more than this many times the mean of all jobs.
#define MAX_UNREMARKABLE_WAIT 3

// In seconds. A smaller difference between two mean waits may be only that of rounding.
#define MIN_HELD_TIME 0.001

static void add_jobs_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text = states_words(sheet, summary);
    double makespan = figure_get(summary, "makespan");
    if (makespan == figure_get(summary, "until"))
        text =
            sheet_format(sheet, "%s; the clock stopped at %s", text, human_duration(makespan).text);
    else if (makespan > 0)
        text = sheet_format(sheet, "%s; the last ended at %s", text, human_duration(makespan).text);
    sheet_fact(sheet, "Jobs", text);
}

static void add_use_fact(struct sheet *sheet, const json_t *summary)
{
    const char *text = by_resource_words(sheet, summary, "utilization");
    if (figure_get(summary, "gpu_hours.capacity") > 0)
        text = sheet_format(sheet, "%s; %s of %s", text,
                            figure_text(sheet, summary, "gpu_hours.allocated"),
                            count_text(sheet, summary, "gpu_hours.capacity", "GPU-hour"));
    sheet_fact(sheet, "Use", text);
}

static const char *cost_words(struct sheet *sheet, const json_t *summary)
{
    double cost = figure_get(summary, "cost");
    double allocated = figure_get(summary, "gpu_hours.allocated");
    if (allocated > 0)
        return sheet_format(sheet, "%s, or %s for each GPU-hour used", money_text(sheet, cost),
                            money_text(sheet, cost / allocated));
    return figure_text(sheet, summary, "cost");
}

static void add_sharing_facts(struct sheet *sheet, const json_t *summary)
{
    double allocated = figure_get(summary, "gpu_hours.allocated");
    double booked = figure_get(summary, "gpu_hours.booked");
    double busy = figure_get(summary, "gpu_hours.busy");
    if (booked != allocated || busy != allocated) {
        double busy_fraction = ratio(busy, figure_get(summary, "gpu_hours.capacity"));
        const char *text = sheet_format(sheet, "%s booked; %s busy, which is %s of the capacity",
                                        human_count(booked, "GPU-hour").text,
                                        human_number(busy).text, human_percent(busy_fraction).text);
        sheet_fact(sheet, "GPU time", text);
    }

    if (flag_is_set(summary, "shares_gpus")) {
        sheet_fact(sheet, "Sharing", sheet_format(sheet, "it %s", sharing_words(sheet, summary)));
    } else if (figure_get(summary, "sharing.slowed") > 0) {
        const char *added = figure_text(sheet, summary, "sharing.run_time_added");
        sheet_fact(sheet, "Slices", sheet_format(sheet, "they add %s to the mean run time", added));
    }
}

static const char *failures_words(struct sheet *sheet, const json_t *summary)
{
    return sheet_format(sheet, "a node went down %s, which interrupted %s and took away %s",
                        human_times(figure_get(summary, "interruptions.nodes_down")).text,
                        count_text(sheet, summary, "interruptions.by_nodes", "attempt"),
                        count_text(sheet, summary, "gpu_hours.down", "GPU-hour"));
}

// Where nodes are also taken away or drained, it is not known how many attempts each cause ended.
static const char *lost_nodes_words(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(
        sheet, "%s lost a node", count_text(sheet, summary, "interruptions.by_nodes", "attempt"));
    double failures = figure_get(summary, "interruptions.nodes_down");
    if (failures > 0)
        return sheet_format(sheet, "%s; a node went down %s", text, human_times(failures).text);
    return text;
}

static const char *evictions_words(struct sheet *sheet, const json_t *summary)
{
    const char *all = figure_text(sheet, summary, "interruptions.evictions");
    if (figure_get(summary, "interruptions.cancelled") > 0)
        return sheet_format(sheet, "%s, of which %s ended the job", all,
                            figure_text(sheet, summary, "interruptions.cancelled"));
    return all;
}

static const char *racks_words(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(sheet, "%s ran on more than one",
                                    count_text(sheet, summary, "racks.spanning_jobs", "job"));
    if (figure_get(summary, "racks.run_time_added") > 0)
        text = sheet_format(sheet, "%s, for %s longer on average", text,
                            figure_text(sheet, summary, "racks.run_time_added"));
    if (figure_get(summary, "racks.gpu_hours_added") > 0)
        text = sheet_format(sheet, "%s, which cost %s", text,
                            count_text(sheet, summary, "racks.gpu_hours_added", "GPU-hour"));
    return text;
}

static const char *holds_words(struct sheet *sheet, const json_t *summary)
{
    return sheet_format(sheet, "without the time for which jobs were held, the mean wait is %s",
                        figure_text(sheet, summary, "eligible_wait.mean"));
}

static const char *waste_words(struct sheet *sheet, const json_t *summary)
{
    const char *text = sheet_format(sheet, "%s lost to interruptions",
                                    count_text(sheet, summary, "gpu_hours.lost", "GPU-hour"));
    if (figure_get(summary, "gpu_hours.checkpoints") > 0)
        text = sheet_format(sheet, "%s, and %s spent on checkpoints", text,
                            figure_text(sheet, summary, "gpu_hours.checkpoints"));

    double wasted =
        ratio(figure_get(summary, "gpu_hours.wasted"), figure_get(summary, "gpu_hours.booked"));
    return sheet_format(sheet, "%s; that is %s of the GPU-hours used", text,
                        human_percent(wasted).text);
}

static void add_interruption_facts(struct sheet *sheet, const json_t *summary)
{
    bool had_failures = figure_get(summary, "interruptions.nodes_down") > 0;
    if (summary_scales(summary) &&
        (had_failures || figure_get(summary, "interruptions.by_nodes") > 0))
        sheet_fact(sheet, "Lost nodes", lost_nodes_words(sheet, summary));
    else if (had_failures)
        sheet_fact(sheet, "Failures", failures_words(sheet, summary));
    if (figure_get(summary, "interruptions.evictions") > 0)
        sheet_fact(sheet, "Evictions", evictions_words(sheet, summary));
    if (figure_get(summary, "gpu_hours.wasted") > 0)
        sheet_fact(sheet, "Wasted", waste_words(sheet, summary));
}

static const char *passed_audit_words(struct sheet *sheet, const json_t *summary)
{
    if (json_is_false(json_object_get(json_object_get(summary, "audit"), "order_checked")))
        return "the schedule agrees with the jobs, the nodes and the limits; whose turn it was "
               "could not be checked under this policy";

    const char *text = "the schedule agrees with the jobs, the nodes and the policy";
    if (figure_get(summary, "audit.unjudged_instants") > 0)
        return sheet_format(sheet, "%s; whose turn it was could not be told at %s", text,
                            count_text(sheet, summary, "audit.unjudged_instants", "instant"));
    return text;
}

static void add_check_facts(struct sheet *sheet, const json_t *summary)
{
    double faults = figure_get(summary, "audit.faults");
    bool was_audited = !isnan(faults);
    if (was_audited || json_object_get(summary, "goals"))
        sheet_gap(sheet);

    add_goal_facts(sheet, summary);
    if (faults == 0)
        sheet_fact(sheet, "Audit passed", passed_audit_words(sheet, summary));
    else if (was_audited)
        sheet_fact(sheet, "Audit FAILED", count_text(sheet, summary, "audit.faults", "fault"));
}

// `jobs` is what to call them, and `wait` is the dotted name of their waits.
static const char *waits_words(struct sheet *sheet, const json_t *summary, const char *jobs,
                               const char *wait)
{
    if (figure_get(summary, sheet_format(sheet, "%s.max", wait)) == 0)
        return sheet_format(sheet, "no %s had to wait", jobs);

    const char *mean = figure_text(sheet, summary, sheet_format(sheet, "%s.mean", wait));
    const char *p95 = sheet_format(sheet, "%s.p95", wait);
    if (figure_get(summary, p95) == 0)
        return sheet_format(sheet, "%ss waited %s on average, and 95%% of them not at all", jobs,
                            mean);
    return sheet_format(sheet, "%ss waited %s on average, and 95%% of them at most %s", jobs, mean,
                        figure_text(sheet, summary, p95));
}

// A mean can hide a group that suffers. `figure` is the mean wait that the answer gives.
static void explain_worst_served(struct sheet *sheet, const json_t *summary, const char *figure)
{
    struct worst_served worst = groups_worst_served(summary, figure, &sheet->arena);
    if (!worst.figure || worst.value <= MAX_UNREMARKABLE_WAIT * figure_get(summary, figure))
        return;
    sheet_explain(sheet,
                  sheet_format(sheet, "But %s.", worst_served_words(sheet, summary, figure)));
}

// "32 GPUs", or "a mean of 20.5 GPUs" where the cluster scales.
static const char *size_used_words(struct sheet *sheet, const json_t *summary)
{
    bool counts_gpus = jobs_want_gpus(summary);
    double hours = figure_get(summary, "measured_time") * SECOND / HOUR;
    if (!summary_scales(summary) || hours == 0)
        return counts_gpus ? count_text(sheet, summary, "cluster.gpus", "GPU")
                           : count_text(sheet, summary, "cluster.cpus", "CPU");
    if (counts_gpus)
        return sheet_format(
            sheet, "a mean of %s",
            human_count(figure_get(summary, "gpu_hours.capacity") / hours, "GPU").text);

    double nodes = 0;
    const char *name;
    const json_t *pool;
    json_object_foreach (json_object_get(summary, "pools"), name, pool)
        nodes += figure_in(pool, "pools.*", "mean_nodes");
    return sheet_format(sheet, "a mean of %s", human_count(nodes, "node").text);
}

// Where there are both, the answer is about the GPU jobs, which CPU jobs may far outnumber.
static void set_answer(struct sheet *sheet, const json_t *summary)
{
    const char *size = size_used_words(sheet, summary);
    const char *use = figure_text(sheet, summary, "utilization.cpu");
    if (jobs_want_gpus(summary))
        use = figure_text(sheet, summary, "utilization.gpu");

    bool has_both = has_gpu_and_cpu_jobs(summary);
    const char *wait = has_both ? "gpu_jobs.wait" : "wait";
    const char *waits = waits_words(sheet, summary, has_both ? "GPU job" : "job", wait);
    sheet->answer = sheet_format(sheet, "On %s that were %s used, %s.", size, use, waits);

    explain_worst_served(sheet, summary, sheet_format(sheet, "%s.mean", wait));
    if (has_both)
        sheet_explain(sheet, sheet_format(sheet, "Beside them, %s.",
                                          waits_words(sheet, summary, "CPU job", "cpu_jobs.wait")));
}

static const char *completion_words(struct sheet *sheet, const json_t *summary)
{
    return sheet_format(sheet, "it records a job's end %s late on average, and the last at %s",
                        figure_text(sheet, summary, "completion.mean_delay"),
                        figure_text(sheet, summary, "completion.last"));
}

void sheet_add_run(struct sheet *sheet, const json_t *summary)
{
    sheet_fact(sheet, "Cluster", cluster_words(sheet, summary));
    add_policy_fact(sheet, summary);
    add_load_fact(sheet, summary);
    add_jobs_fact(sheet, summary);
    add_use_fact(sheet, summary);
    if (figure_get(summary, "cost") > 0)
        sheet_fact(sheet, "Cost", cost_words(sheet, summary));
    add_scaling_facts(sheet, summary);
    add_sharing_facts(sheet, summary);
    add_interruption_facts(sheet, summary);
    if (figure_get(summary, "racks.spanning_jobs") > 0)
        sheet_fact(sheet, "Racks", racks_words(sheet, summary));
    if (figure_get(summary, "wait.mean") - figure_get(summary, "eligible_wait.mean") >
        MIN_HELD_TIME)
        sheet_fact(sheet, "Holds", holds_words(sheet, summary));
    if (json_object_get(summary, "completion"))
        sheet_fact(sheet, "Head", completion_words(sheet, summary));
    add_bottleneck_fact(sheet, summary);

    if (measured_job_count(summary) > 0) {
        set_answer(sheet, summary);
        add_delays_table(sheet, summary);
        add_pools_table(sheet, summary);
        add_scaling_table(sheet, summary);
    } else {
        sheet->answer = NO_JOBS_ANSWER;
    }
    add_check_facts(sheet, summary);
}
