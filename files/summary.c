#include "files/summary.h"

#include <math.h>
#include <string.h>

bool summary_has_jobs(const json_t *summary)
{
    return json_figure(summary, "jobs.submitted") != json_figure(summary, "jobs.rejected");
}

double summary_figure(const json_t *summary, const char *name)
{
    bool is_statistic = json_object_get(json_object_getn(summary, name, strcspn(name, ".")), "p95");
    return is_statistic && !summary_has_jobs(summary) ? NAN : json_figure(summary, name);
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
