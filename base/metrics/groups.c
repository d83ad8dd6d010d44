#include "base/metrics/groups.h"

#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/metrics/summary.h"
#include "base/util/strings.h"

// To be named as the worst served, a group needs so many jobs, or else this fraction of them all.
#define MIN_GROUP_JOBS 5
#define MIN_GROUP_FRACTION 0.02

// Several groups often hold just the same jobs. The first in this order is then the one named.
static const char *const LONE_GROUPS[] = {"gpu_jobs", "cpu_jobs"};
static const char *const GROUPINGS[] = {"partitions", "gpu_models", "accounts", "streams", "sizes"};

static const char *const DELAYS[] = {"wait.", "turnaround.", "bounded_slowdown."};

static void add_group(job_group_list *groups, struct job_group group, const json_t *figures)
{
    group.jobs = json_number_at(figures, "jobs");
    if (group.jobs > 0)
        array_push(groups, group);
}

job_group_list groups_of(const json_t *summary, struct arena *arena)
{
    job_group_list groups = {0};
    for (size_t index = 0; index < LENGTH(LONE_GROUPS); index++) {
        struct job_group group = {.name = LONE_GROUPS[index], .place = LONE_GROUPS[index]};
        add_group(&groups, group, json_object_get(summary, group.name));
    }

    for (size_t index = 0; index < LENGTH(GROUPINGS); index++) {
        struct job_group group = {.grouping = GROUPINGS[index]};
        const json_t *figures;
        json_object_foreach (json_object_get(summary, group.grouping), group.name, figures) {
            group.place = arena_format(arena, "%s.%s", group.grouping, group.name);
            add_group(&groups, group, figures);
        }
    }
    return groups;
}

// The last two parts of a dotted name, or all of a shorter one.
static const char *last_two_parts(const char *name)
{
    const char *last_dot = strrchr(name, '.');
    if (!last_dot)
        return name;

    const char *dot_before = memrchr(name, '.', (size_t)(last_dot - name));
    return dot_before ? dot_before + 1 : name;
}

const char *groups_delay_of(const char *figure)
{
    const char *delay = last_two_parts(figure);
    for (size_t index = 0; index < LENGTH(DELAYS); index++)
        if (starts_with(delay, DELAYS[index]) && figure_find(delay))
            return delay;
    return NULL;
}

struct worst_served groups_worst_served(const json_t *summary, const char *figure,
                                        struct arena *arena)
{
    const char *delay = groups_delay_of(figure);
    if (!delay) {
        delay = "wait.p95";
        figure = delay;
    }

    double min_jobs =
        fmin(MIN_GROUP_JOBS, MIN_GROUP_FRACTION * figure_get(summary, "jobs.submitted"));
    struct worst_served worst = {
        .value = fmax(summary_figure(summary, figure), summary_figure(summary, delay))};

    job_group_list groups = groups_of(summary, arena);
    for (size_t index = 0; index < groups.count; index++) {
        struct job_group group = groups.items[index];
        const char *name = arena_format(arena, "%s.%s", group.place, delay);
        double value = json_number_at(summary, name);
        if (group.jobs >= min_jobs && value > worst.value)
            worst = (struct worst_served){.group = group, .figure = name, .value = value};
    }
    array_free(&groups);
    return worst;
}
