#include "base/metrics/summary.h"

#include <math.h>
#include <string.h>

#include "base/util/memory.h"

bool summary_has_jobs(const json_t *summary)
{
    return json_figure(summary, "jobs.submitted") != json_figure(summary, "jobs.rejected");
}

double summary_figure(const json_t *summary, const char *name)
{
    const char *dot = strrchr(name, '.');
    char *parent = memory_checked(strndup(name, dot ? (size_t)(dot - name) : 0));
    const json_t *stats = json_find(summary, parent);
    bool is_overall = !strchr(parent, '.');
    free(parent);
    bool is_empty = json_object_get(stats, "count")
                        ? json_figure(stats, "count") == 0 && dot && strcmp(dot, ".count") != 0
                        : is_overall && !summary_has_jobs(summary);
    return json_object_get(stats, "p95") && is_empty ? NAN : json_figure(summary, name);
}

bool key_keeps_jobs(const char *key)
{
    return strncmp(key, "workload", strlen("workload")) != 0 && strcmp(key, "seed") != 0;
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
