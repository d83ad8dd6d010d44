#include "cli/regressions/compared_figures.h"

#include <math.h>
#include <string.h>

#include "base/metrics/groups.h"
#include "cli/summary/words.h"

// The mean wait of fewer jobs is too skewed for an interval to hold.
enum { MIN_GROUP_JOBS = 30 };

// Each further figure widens the noise that is allowed for all. So these lists are short.
static const struct compared_figure OF_RUN[] = {
    {"wait.mean", .better = BETTER_LOWER},
    {"wait.p95", .better = BETTER_LOWER},
    {"turnaround.mean", .better = BETTER_LOWER},
    {"makespan", .better = BETTER_LOWER},
    {"gpu_hours.wasted", .better = BETTER_LOWER},
    {"jobs.rejected", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"jobs.failed", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"jobs.timeout", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"jobs.stranded", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"audit.faults", .better = BETTER_LOWER, .variation = VARIES_NEVER},
    {"utilization.gpu", .better = BETTER_NEITHER},
    {"utilization.cpu", .better = BETTER_NEITHER},
    {"cluster.nodes", .better = BETTER_NEITHER},
    {"cost", .better = BETTER_NEITHER},
};

static const struct compared_figure OF_STRESS[] = {
    {"requests.submit.latency.p50", .better = BETTER_LOWER},
    {"requests.submit.latency.p99", .better = BETTER_LOWER},
    {"time_to_running.p50", .better = BETTER_LOWER},
    {"time_to_running.p95", .better = BETTER_LOWER},
    {"stages.pod_created.time.mean", .better = BETTER_LOWER},
    {"stages.bound.time.mean", .better = BETTER_LOWER},
    {"stages.running.time.mean", .better = BETTER_LOWER},
    {"stages.complete.time.mean", .better = BETTER_LOWER},
    {"requests.status.latency.p50", .better = BETTER_LOWER},
    {"requests.status.latency.p99", .better = BETTER_LOWER},
    {"requests.list.latency.p50", .better = BETTER_LOWER},
    {"requests.list.latency.p99", .better = BETTER_LOWER},
    {"requests.stop.latency.p50", .better = BETTER_LOWER},
    {"requests.logs.latency.p50", .better = BETTER_LOWER},
    {"jobs.rejected", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"jobs.blocked", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"audit.unacknowledged", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"audit.failed", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"audit.stuck", .better = BETTER_LOWER, .variation = VARIES_AS_COUNT},
    {"audit.lost", .better = BETTER_LOWER, .variation = VARIES_NEVER},
    {"audit.duplicated", .better = BETTER_LOWER, .variation = VARIES_NEVER},
    {"audit.left_behind", .better = BETTER_LOWER, .variation = VARIES_NEVER},
    {"cleanup.pods_left", .better = BETTER_LOWER, .variation = VARIES_NEVER},
};

// A ramp's latencies and errors are of whatever levels it came to try, and cannot be compared.
static const struct compared_figure OF_RAMP[] = {
    {"ramp.limit", .better = BETTER_HIGHER, .variation = VARIES_AS_LIMIT},
    {"ramp.failed_at", .better = BETTER_NEITHER},
};

struct chooser {
    struct saved_results results;
    struct arena *arena;
    compared_figure_list list;
};

static bool says_something(struct saved_results results, const char *name)
{
    for (size_t index = 0; index < results.count; index++)
        if (fabs(saved_result_figure(&results.items[index], name)) > 0)
            return true;
    return false;
}

// A figure that is listed already keeps its place, but may now come to be judged.
static void add_figure(struct chooser *chooser, struct compared_figure figure)
{
    compared_figure_list *list = &chooser->list;
    for (size_t index = 0; index < list->count; index++) {
        struct compared_figure *listed = &list->items[index];
        if (strcmp(listed->name, figure.name) != 0)
            continue;
        if (listed->better == BETTER_NEITHER)
            listed->better = figure.better;
        return;
    }

    if (list->count == 0 || says_something(chooser->results, figure.name))
        array_push(list, figure);
}

static void add_figures(struct chooser *chooser, const struct compared_figure *figures,
                        size_t count)
{
    for (size_t index = 0; index < count; index++)
        add_figure(chooser, figures[index]);
}

static void add_failed_calls(struct chooser *chooser)
{
    static const char *const FAILURES[] = {"errors", "timeouts", "throttled"};

    const char *call;
    const json_t *figures;
    json_object_foreach (json_object_get(chooser->results.items[0].summary, "requests"), call,
                         figures) {
        for (size_t index = 0; index < LENGTH(FAILURES); index++) {
            const char *name =
                arena_format(chooser->arena, "requests.%s.%s", call, FAILURES[index]);
            add_figure(chooser, (struct compared_figure){name, .better = BETTER_LOWER,
                                                         .variation = VARIES_AS_COUNT});
        }
    }
}

// Whether a figure that is listed has the same value in every result, as it has if two groups hold
// the same jobs.
static bool repeats_a_figure(const struct chooser *chooser, const char *name)
{
    for (size_t figure = 0; figure < chooser->list.count; figure++) {
        size_t same = 0;
        for (; same < chooser->results.count; same++) {
            const struct saved_result *result = &chooser->results.items[same];
            if (saved_result_figure(result, name) !=
                saved_result_figure(result, chooser->list.items[figure].name))
                break;
        }
        if (same == chooser->results.count)
            return true;
    }
    return false;
}

// Only the groups that all results have can be compared.
static bool is_in_all_results(struct saved_results results, const char *name)
{
    for (size_t index = 0; index < results.count; index++)
        if (isnan(saved_result_figure(&results.items[index], name)))
            return false;
    return true;
}

static void add_groups(struct chooser *chooser)
{
    const json_t *summary = chooser->results.items[0].summary;
    double min_jobs = flag_is_set(summary, "random") ? MIN_GROUP_JOBS : 0;

    job_group_list groups = groups_of(summary, chooser->arena);
    for (size_t index = 0; index < groups.count; index++) {
        const char *name = arena_format(chooser->arena, "%s.wait.mean", groups.items[index].place);
        if (groups.items[index].jobs >= min_jobs && is_in_all_results(chooser->results, name) &&
            !repeats_a_figure(chooser, name))
            add_figure(chooser, (struct compared_figure){.name = name, .better = BETTER_LOWER});
    }
    array_free(&groups);
}

// It gets a row only if some head did not recover.
static void add_recovery(struct chooser *chooser)
{
    struct compared_figure figure = {"ramp.recovered", .better = BETTER_HIGHER,
                                     .variation = VARIES_NEVER};
    for (size_t index = 0; index < chooser->results.count; index++)
        if (saved_result_figure(&chooser->results.items[index], figure.name) == 0)
            add_figure(chooser, figure);
}

static void add_goal(struct chooser *chooser, const struct goal *goal)
{
    struct compared_figure figure = {.name = goal->name,
                                     .better = goal->is_ceiling ? BETTER_LOWER : BETTER_HIGHER};
    bool is_of_stress = chooser->results.items[0].kind != RESULT_OF_RUN;
    if (is_of_stress && goal->is_ceiling && goal->unit == FIGURE_NUMBER)
        figure.variation = VARIES_AS_COUNT;
    add_figure(chooser, figure);
}

static void add_stored_goals(struct chooser *chooser, const json_t *summary)
{
    size_t index;
    const json_t *verdict;
    json_array_foreach (json_object_get(summary, "goals"), index, verdict) {
        const char *text = json_text(verdict, "goal");
        struct goals goals;
        struct error ignored;
        if (goals_parse(&goals, &text, 1, summary, chooser->arena, &ignored))
            add_goal(chooser, &goals.items[0]);
    }
}

compared_figure_list compared_figures_of(struct saved_results results, struct goals goals,
                                         struct arena *arena)
{
    struct chooser chooser = {.results = results, .arena = arena};
    enum result_kind kind = results.items[0].kind;
    if (kind == RESULT_OF_RUN) {
        add_figures(&chooser, OF_RUN, LENGTH(OF_RUN));
        add_groups(&chooser);
    } else if (kind == RESULT_OF_STRESS) {
        add_figures(&chooser, OF_STRESS, LENGTH(OF_STRESS));
        add_failed_calls(&chooser);
    } else {
        add_figures(&chooser, OF_RAMP, LENGTH(OF_RAMP));
        add_recovery(&chooser);
    }

    for (size_t index = 0; index < goals.count; index++)
        add_goal(&chooser, &goals.items[index]);
    for (size_t index = 0; index < results.count; index++)
        add_stored_goals(&chooser, results.items[index].summary);
    return chooser.list;
}
