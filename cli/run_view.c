#include "cli/run_view.h"

#include <math.h>

#include "base/figure.h"
#include "cli/grid.h"
#include "cli/lines.h"

enum { STREAMS_SHOWN = 6 };

static const char *const STATS[] = {"mean", "p50", "p95", "p99", "max"};

static void print_heading(const char *name, const json_t *summary)
{
    double replications = json_figure(summary, "replications");
    double warmup = json_figure(summary, "warmup");
    line_print(
        "Scenario", "%s, seed %.0f%s%s", name, json_figure(summary, "seed"),
        replications > 1
            ? phrase_of(", the mean of %s", human_count(replications, "replication").text).text
            : "",
        warmup > 0 ? phrase_of(", without the first %s", human_duration(warmup).text).text : "");
}

static void print_jobs(const json_t *summary, bool cut_off)
{
    static const char *const WORDS[JOB_STATES] = {"completed", "timed out", "failed", "cancelled",
                                                  "rejected",  "waiting",   "running"};
    const json_t *jobs = json_object_get(summary, "jobs");
    double submitted = json_figure(jobs, "submitted");
    struct error list = {0};
    for (enum job_state state = 0; state < JOB_STATES; state++) {
        double count = json_figure(jobs, JOB_STATE_NAMES[state]);
        if (count > 0)
            error_append(&list, "%s %s %s", *list.text ? "," : ":",
                         count == submitted && count > 1 ? "all" : human_number(count).text,
                         WORDS[state]);
    }
    double makespan = json_figure(summary, "makespan");
    line_print("Jobs", "%s submitted%s%s", human_number(submitted).text, list.text,
               cut_off || makespan > 0
                   ? phrase_of("; %s %s", cut_off ? "the clock stopped at" : "the last ended at",
                               human_duration(makespan).text)
                         .text
                   : "");
}

static void print_use(const json_t *summary)
{
    double capacity = json_figure(summary, "gpu_hours.capacity");
    double allocated = json_figure(summary, "gpu_hours.allocated");
    double cost = json_figure(summary, "cost");
    line_print("Use", "%s%s", shares_phrase(summary, "utilization").text,
               capacity > 0 ? phrase_of("; %s of %s", human_number(allocated).text,
                                        human_count(capacity, "GPU-hour").text)
                                  .text
                            : "");
    if (cost > 0)
        line_print("Cost", "%s%s", human_number(cost).text,
                   allocated > 0 ? phrase_of(", or %s for each GPU-hour used",
                                             human_number(cost / allocated).text)
                                       .text
                                 : "");
}

// `bounds` is the same part of ci95 as `group` is of the summary; NULL without replications.
static void add_stats(struct grid *grid, const json_t *group, const json_t *bounds,
                      const char *measure, bool has_intervals)
{
    for (size_t index = 0; index < LENGTH(STATS); index++) {
        struct phrase name = phrase_of("%s.%s", measure, STATS[index]);
        enum figure_unit unit = figure_unit_of(name.text);
        double value = json_figure(group, name.text);
        const json_t *high = json_array_get(json_find(bounds, name.text), 1);
        grid_add(grid, "%s", human_figure(unit, value).text);
        if (has_intervals && (index == 0 || index == 2))
            grid_add(grid, "%s",
                     human_figure(unit, high ? json_number_value(high) - value : NAN).text);
    }
}

static struct phrase size_label(const char *size, const json_t *summary)
{
    const char *unit = strcmp(json_string_value(json_object_get(summary, "size_unit")), "gpu") == 0
                           ? "GPU"
                           : "CPU";
    if (strcmp(size, "none") == 0)
        return phrase_of("no %s", unit);
    if (strcmp(size, "fraction") == 0)
        return phrase_of("part of a %s", unit);
    return phrase_of("%s %s%s", size, unit, strcmp(size, "1") == 0 ? "" : "s");
}

// Among so many groups, a group is shown if fewer than STREAMS_SHOWN have more jobs.
static double fewest_jobs_shown(json_t *groups)
{
    double largest[STREAMS_SHOWN] = {0};
    const char *name;
    const json_t *group;
    json_object_foreach (groups, name, group) {
        double jobs = json_figure(group, "jobs");
        for (size_t place = 0; place < STREAMS_SHOWN; place++) {
            double lesser = fmin(largest[place], jobs);
            largest[place] = fmax(largest[place], jobs);
            jobs = lesser;
        }
    }
    return largest[STREAMS_SHOWN - 1];
}

static void add_groups(struct grid *grid, const json_t *summary, const char *key)
{
    json_t *groups = json_object_get(summary, key);
    const json_t *bounds = json_object_get(json_object_get(summary, "ci95"), key);
    bool are_sizes = strcmp(key, "sizes") == 0;
    size_t count = json_object_size(groups);
    if (count < 2)
        return;
    double fewest = are_sizes ? 0 : fewest_jobs_shown(groups);
    size_t rows_left = are_sizes ? count : STREAMS_SHOWN;
    grid_row(grid);
    if (count > rows_left)
        grid_add(grid, "by stream (%zu of %s)", rows_left, human_number((double)count).text);
    else
        grid_add(grid, "by %s", are_sizes ? "size" : "stream");
    const char *name;
    const json_t *group;
    json_object_foreach (groups, name, group) {
        if (json_figure(group, "jobs") < fewest || rows_left == 0)
            continue;
        rows_left--;
        grid_row(grid);
        grid_add(grid, "  %s", are_sizes ? size_label(name, summary).text : name);
        grid_add(grid, "%s", human_number(json_figure(group, "jobs")).text);
        add_stats(grid, group, json_object_get(bounds, name), "wait", bounds);
    }
}

static void print_delays(const json_t *summary, double jobs)
{
    const json_t *bounds = json_object_get(summary, "ci95");
    struct grid grid = {.text_columns = 1};
    grid_heading(&grid);
    grid_add(&grid, "%s", "");
    grid_add(&grid, "jobs");
    for (size_t index = 0; index < LENGTH(STATS); index++) {
        grid_add(&grid, "%*s", bounds ? 0 : 7, STATS[index]);
        if (bounds && (index == 0 || index == 2))
            grid_add(&grid, "+/-");
    }
    grid_heading(&grid);
    grid_add(&grid, "Wait");
    grid_add(&grid, "%s", human_number(jobs).text);
    add_stats(&grid, summary, bounds, "wait", bounds);
    add_groups(&grid, summary, "streams");
    add_groups(&grid, summary, "sizes");
    const char *const others[][2] = {{"Turnaround", "turnaround"},
                                     {"Slowdown", "bounded_slowdown"}};
    for (size_t index = 0; index < LENGTH(others); index++) {
        grid_row(&grid);
        grid_add(&grid, "%s", others[index][0]);
        grid_add(&grid, "%s", "");
        add_stats(&grid, summary, bounds, others[index][1], bounds);
    }
    grid_print(&grid);
    if (bounds)
        puts("+/- is the 95% confidence interval of the figure before it.");
}

void run_view(const char *name, const json_t *summary, const struct trial *first)
{
    print_heading(name, summary);
    line_cluster(summary);
    line_policy(summary);
    line_load(summary, &first->load);
    print_jobs(summary, first->schedule.cut_off);
    print_use(summary);
    double jobs = json_figure(summary, "jobs.submitted") - json_figure(summary, "jobs.rejected");
    if (jobs > 0) {
        putchar('\n');
        print_delays(summary, jobs);
    }
    const json_t *faults = json_find(summary, "audit.faults");
    if (faults || json_object_get(summary, "goals"))
        putchar('\n');
    line_goals(summary);
    if (faults && json_number_value(faults) == 0)
        line_print("Audit passed", "the schedule agrees with the jobs, the nodes and the policy");
    else if (faults)
        line_print("Audit FAILED", "%s", human_count(json_number_value(faults), "fault").text);
}
