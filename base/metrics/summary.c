#include "base/metrics/summary.h"

#include <math.h>
#include <string.h>

#include "base/metrics/figure.h"
#include "base/util/memory.h"
#include "base/util/strings.h"

bool summary_has_jobs(const json_t *summary)
{
    return figure_get(summary, "jobs.submitted") != figure_get(summary, "jobs.rejected");
}

bool summary_group_is_empty(const json_t *group)
{
    const json_t *jobs = json_object_get(group, "jobs");
    return json_is_number(jobs) && json_number_value(jobs) == 0;
}

bool summary_is_void(const json_t *summary)
{
    if (json_object_get(summary, "ramp"))
        return strcmp(json_text(summary, "ramp.bound_by"), "generator") == 0;
    return json_is_true(json_find(summary, "generator.saturated")) ||
           figure_get(summary, "generator.shortages") > 0;
}

// Whether `name` is a statistic, such as the mean, of a distribution without any value.
static bool is_statistic_of_nothing(const json_t *summary, const char *name)
{
    const char *last_dot = strrchr(name, '.');
    if (!last_dot || strcmp(last_dot, ".count") == 0)
        return false;

    char *parent_name = memory_checked(strndup(name, (size_t)(last_dot - name)));
    const json_t *parent = json_find(summary, parent_name);
    free(parent_name);
    bool is_distribution = json_object_get(parent, "p95") != NULL;
    if (!is_distribution)
        return false;

    // The distributions of a stress test count their own values.
    const json_t *count = json_object_get(parent, "count");
    if (count)
        return json_number_value(count) == 0;

    // Of a run's distributions, only those of all jobs can be empty: an empty group is left out.
    bool is_of_all_jobs = strchr(name, '.') == last_dot;
    return is_of_all_jobs && !summary_has_jobs(summary);
}

double summary_figure(const json_t *summary, const char *name)
{
    if (is_statistic_of_nothing(summary, name))
        return NAN;
    return json_number_at(summary, name);
}

const json_t *summary_interval(const json_t *summary, const char *name)
{
    return json_find(json_object_get(summary, "ci95"), name);
}

bool key_keeps_jobs(const char *key)
{
    bool is_of_workload = starts_with(key, "workload");
    return !is_of_workload && strcmp(key, "seed") != 0;
}

bool key_is_ordered(const json_t *study, const char *key)
{
    size_t index;
    const json_t *axis;
    json_array_foreach (json_object_get(study, "vary"), index, axis)
        if (strcmp(json_text(axis, "key"), key) == 0)
            return json_is_true(json_object_get(axis, "ordered"));
    return false;
}
