#include "scheduler/lifecycle/job.h"

#include <math.h>

#include "base/util/numbers.h"

const char *const JOB_ENDING_NAMES[JOB_ENDINGS] = {
    [ENDING_USUAL] = "",
    [ENDING_OWN_FAILURE] = "own_failure",
    [ENDING_NODE_DOWN] = "node_down",
    [ENDING_PREEMPTED] = "preempted",
    [ENDING_UNSATISFIABLE] = "unsatisfiable",
    [ENDING_DEADLINE] = "deadline",
    [ENDING_REFUSED] = "refused",
};

void job_terms_free(struct job_terms *terms)
{
    dependency_destroy(terms->dependency);
    namesake_destroy(terms->namesake);
    terms->dependency = NULL;
    terms->namesake = NULL;
}

int64_t lifecycle_job_waiting_since(const struct lifecycle_job *job)
{
    if (job->evicted != NEVER)
        return max_i64(job->evicted, job->eligible);
    return job->eligible;
}

int64_t lifecycle_job_end_time(const struct lifecycle_job *job)
{
    if (job->state != JOB_RUNNING)
        return job->cancel;

    int64_t duration = min_i64(job->pace.finish - job->started, job->limit);
    return min_i64(job->started + duration, min_i64(job->deadline, job->cancel));
}

// Where several ends fall together, they win in the order in which they are tried here.
struct prospect lifecycle_job_prospect(const struct lifecycle_job *job)
{
    if (job->pace.is_failing)
        return (struct prospect){.state = JOB_FAILED};

    int64_t end = lifecycle_job_end_time(job);
    if (end == job->pace.finish && job->terms.fails)
        return (struct prospect){.state = JOB_FAILED, .ending = ENDING_OWN_FAILURE};
    if (end == job->pace.finish)
        return (struct prospect){.state = JOB_COMPLETED};
    if (end - job->started == job->limit)
        return (struct prospect){.state = JOB_TIMEOUT};
    if (end == job->deadline)
        return (struct prospect){.state = JOB_TIMEOUT, .ending = ENDING_DEADLINE};
    return (struct prospect){.state = JOB_CANCELLED};
}

static double progress_at(const struct attempt_pace *pace, int64_t now)
{
    if (pace->is_paused)
        return pace->progress;
    return pace->progress + (double)(now - pace->since) / pace->slowdown;
}

int64_t lifecycle_job_progress(const struct lifecycle_job *job, int64_t now)
{
    // Without any slowdown, there is no need to round.
    if (job->pace.slowdown == 1 && job->pace.since == job->started && !job->pace.is_paused)
        return now - job->started;
    return llround(progress_at(&job->pace, now));
}

struct saving {
    int64_t checkpoints;
    int64_t work;
};

static struct saving saving_of(const struct lifecycle_job *job, int64_t now)
{
    struct checkpoint checkpoint = job->checkpoint;
    if (checkpoint.every == 0)
        return (struct saving){0};

    int64_t progress = lifecycle_job_progress(job, now);
    int64_t period = checkpoint.every + checkpoint.cost;
    int64_t planned = checkpoints_in(checkpoint, job->runtime - job->saved);
    int64_t regular = min_i64(progress / period, planned);
    struct saving saving = {.checkpoints = regular, .work = regular * checkpoint.every};

    int64_t work_since = progress - regular * period - checkpoint.cost;
    bool has_time = job->pace.notice > 0 &&
                    (double)checkpoint.cost * job->pace.slowdown <= (double)job->pace.notice;
    if (has_time && work_since > 0) {
        saving.checkpoints++;
        saving.work = min_i64(saving.work + work_since, job->runtime - job->saved);
    }
    return saving;
}

int64_t lifecycle_job_checkpoints(const struct lifecycle_job *job, int64_t now)
{
    return saving_of(job, now).checkpoints;
}

int64_t lifecycle_job_saved_work(const struct lifecycle_job *job, int64_t now)
{
    return saving_of(job, now).work;
}

void attempt_pace_set_slowdown(struct attempt_pace *pace, double slowdown, int64_t now)
{
    pace->progress = progress_at(pace, now);
    pace->since = now;
    pace->gpu_slowdown = slowdown;
    pace->slowdown = slowdown * pace->rack_slowdown * pace->hardware_slowdown;

    // A finish beyond the end of the clock need only stay beyond it, and must not overflow.
    double time_left = fmax((double)pace->length - pace->progress, 0) * pace->slowdown;
    pace->finish = now + llround(fmin(time_left, (double)CLOCK_MAX + 1));
    if (pace->is_paused)
        pace->finish = NEVER;
}

void attempt_pace_set_paused(struct attempt_pace *pace, bool is_paused, int64_t now)
{
    pace->progress = progress_at(pace, now);
    pace->since = now;
    pace->is_paused = is_paused;
    attempt_pace_set_slowdown(pace, pace->gpu_slowdown, now);
}
