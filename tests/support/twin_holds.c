// The twin: dependencies, holds and the delay after a requeue. The ids of its jobs are j0, j1 and
// so on, in their order. It knows no arrays.
#include <stdio.h>

#include "tests/support/twin_state.h"
#include "workloads/model/request_source.h"

static bool has_ended(const struct twin *twin, int job)
{
    return twin->jobs[job].submitted && job_state_is_final(twin->jobs[job].state);
}

static const struct request_source *source_of(const struct twin *twin, int job)
{
    return request_source(job_request(twin, job));
}

// Equal names have one address.
static bool has_no_earlier_namesake(const struct twin *twin, int job)
{
    for (int other = 0; other < job; other++) {
        bool is_namesake = job_input(twin, other)->user == job_input(twin, job)->user &&
                           source_of(twin, other)->job_name == source_of(twin, job)->job_name;
        if (is_namesake && !has_ended(twin, other))
            return false;
    }
    return true;
}

static bool is_met(const struct twin *twin, const char *kind, const char *id)
{
    int other = (int)strtol(id + 1, NULL, 10);
    if (other >= twin->job_count)
        return true;
    if (strcmp(kind, "after") == 0)
        return twin->jobs[other].start != NEVER || has_ended(twin, other);
    if (strcmp(kind, "afterok") == 0)
        return job_is(twin, other, JOB_COMPLETED);
    if (strcmp(kind, "afternotok") == 0)
        return has_ended(twin, other) && !job_is(twin, other, JOB_COMPLETED);
    return has_ended(twin, other);
}

static bool dependency_is_met(const struct twin *twin, int job, const char *dependency)
{
    if (strcmp(dependency, "singleton") == 0)
        return has_no_earlier_namesake(twin, job);

    char text[100];
    snprintf(text, sizeof text, "%s", dependency);
    int met = 0;
    int unmet = 0;
    for (char *terms = text; terms;) {
        char *ids = strsep(&terms, ",?");
        const char *kind = strsep(&ids, ":");
        while (ids) {
            if (is_met(twin, kind, strsep(&ids, ":")))
                met++;
            else
                unmet++;
        }
    }
    return strchr(dependency, '?') ? met > 0 : unmet == 0;
}

int64_t twin_release_time(const struct twin *twin, int job)
{
    if (twin->jobs[job].attempts > 0)
        return twin->requeued_at[job] + twin->config->policy->preemption.requeue_delay;

    const struct request_source *source = source_of(twin, job);
    if (source->is_held || (source->after && !dependency_is_met(twin, job, source->after)))
        return NEVER;
    return job_input(twin, job)->submit + source->begin_after;
}
