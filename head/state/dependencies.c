#include "head/state/dependencies.h"

#include <string.h>

#include "base/util/bytes.h"
#include "base/util/format.h"
#include "base/util/numbers.h"
#include "base/util/strings.h"
#include "workloads/model/request_terms.h"
#include "workloads/model/value.h"

#define OPEN "open"
#define IMPOSSIBLE "never"

static size_t condition_count(const struct live_job *job)
{
    if (!job->life.terms.dependency)
        return 0;
    return job->life.terms.dependency->count;
}

static struct condition *condition_at(const struct live_job *job, size_t index)
{
    return &job->life.terms.dependency->conditions[index];
}

void dependencies_set_terms(struct live_job *job, const struct request_source *source,
                            const char *user, int64_t speed, bool has_been_queued)
{
    struct job_terms *terms = &job->life.terms;
    *terms = request_source_terms(source, has_been_queued);
    job->speeds = resources_copy(source->speeds);
    terms->speeds = job->speeds;
    terms->prerequisites[AS_JOB] = &job->prerequisite;
    terms->namesake = namesake_create(user, source->job_name, 0);

    for (size_t index = 0; index < condition_count(job); index++)
        condition_at(job, index)->delay = scale_time(condition_at(job, index)->delay, speed);
}

void dependencies_restore_progress(struct live_job *job)
{
    // Of a job that was evicted, the first start is not kept. It was before the last eviction.
    const struct lifecycle_job *life = &job->life;
    int64_t start = min_i64(min_i64(life->started, life->evicted), life->ended);
    if (start != NEVER)
        prerequisite_note_start(&job->prerequisite, start);
    if (live_job_is_finished(job))
        prerequisite_note_end(&job->prerequisite, life->state == JOB_COMPLETED);
}

void dependencies_resolve(struct live_job *job, const struct roster *roster)
{
    for (size_t index = 0; index < condition_count(job); index++) {
        struct condition *condition = condition_at(job, index);
        struct live_job *named = condition->id ? roster_find(roster, condition->id) : NULL;
        if (named && named->life.sequence < job->life.sequence)
            condition->prerequisite = &named->prerequisite;
    }
}

char *dependencies_write_verdicts(const struct live_job *job)
{
    byte_array text = {0};
    for (size_t index = 0; index < condition_count(job); index++) {
        const struct condition *condition = condition_at(job, index);
        if (condition_is_open(condition))
            bytes_put(&text, OPEN);
        else if (condition->is_impossible)
            bytes_put(&text, IMPOSSIBLE);
        else
            bytes_put(&text, exact_count(condition->met_at).text);

        bool is_last = index + 1 == condition_count(job);
        array_push(&text, is_last ? '\0' : ' ');
    }
    return text.items;
}

void dependencies_read_verdicts(struct live_job *job, const char *verdicts)
{
    for (size_t index = 0; index < condition_count(job) && *verdicts; index++) {
        struct condition *condition = condition_at(job, index);
        if (starts_with(verdicts, IMPOSSIBLE))
            condition->is_impossible = true;
        else if (!starts_with(verdicts, OPEN))
            condition->met_at = strtoll(verdicts, NULL, 10);

        verdicts += strcspn(verdicts, " ");
        verdicts += strspn(verdicts, " ");
    }
}
