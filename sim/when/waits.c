#include "sim/when/waits.h"

#include <string.h>

#include "base/util/format.h"
#include "scheduler/query.h"
#include "sim/engine/peers.h"

static const struct request_source *source_of(const struct replication *run, size_t job)
{
    return request_source(workload_request(&run->workload, run->workload.jobs.items[job].request));
}

static const char *rejection_of(const struct replication *run, size_t job)
{
    if (run->schedule.states[job] != JOB_REJECTED)
        return NULL;
    return schedule_rejection(&run->schedule, job, run->workload.jobs.items[job].request);
}

void job_wait_now(struct job_wait *wait, const struct replication *run, const struct engine *engine,
                  size_t job)
{
    wait->reason = NULL;
    wait->obstacle.text[0] = '\0';
    const char *rejection = rejection_of(run, job);
    if (rejection) {
        wait->reason = "rejected";
        error_write(&wait->obstacle, false, "%s", rejection);
        return;
    }

    struct wait_status status = engine_wait_status(engine, job);
    if (!status.is_waiting)
        return;

    if (source_of(run, job)->is_held) {
        wait->reason = "held";
        engine_wait_obstacle(engine, job, &wait->obstacle);
        return;
    }

    // Nearly every site has an idle node that is drained, and no job waits for that to come back.
    if (status.cause == CAUSE_DOWN)
        status.cause = (uint8_t)query_cause_on_up_nodes(engine_scheduler(engine), status.shape);

    wait->reason = CAUSE_NAMES[status.cause];
    bool may_have_obstacle = status.cause != CAUSE_FULL && status.cause != CAUSE_QUEUE;
    if (may_have_obstacle && !engine_wait_obstacle(engine, job, &wait->obstacle))
        wait->obstacle.text[0] = '\0';
}

bool jobs_run_without_limit(const struct replication *run)
{
    for (size_t job = 0; job < run->schedule.submitted; job++) {
        if (run->schedule.states[job] == JOB_RUNNING &&
            run->workload.jobs.items[job].limit == NEVER)
            return true;
    }
    return false;
}

static bool waits_for(const struct job_wait *wait, const char *reason)
{
    return strcmp(wait->reason, reason) == 0;
}

// Whether the clock was stopped while something was still to come, other than the ends of jobs that
// have no limit.
static bool was_cut_short(const struct replication *run, bool lacks_limits)
{
    return run->schedule.cut_off && (!lacks_limits || run->config.until < WHEN_HORIZON);
}

bool job_needs_down_nodes(const struct replication *run, const struct engine *engine, size_t job,
                          bool lacks_limits)
{
    struct wait_status status = engine_wait_status(engine, job);
    return status.is_waiting && status.cause == CAUSE_DOWN && !lacks_limits &&
           !was_cut_short(run, lacks_limits);
}

static void describe_wait_for_unlimited(struct error *words, const struct engine *engine)
{
    error_write(words, false, "it waits for jobs that have no time limit to end");
    size_t paused = peers_count_paused(engine);
    if (paused > 0)
        error_append(words,
                     ". This may be a deadlock, with %s half placed and waiting for peers that "
                     "have no room",
                     human_count((double)paused, "running job").text);
}

void job_wait_describe_endless(struct error *words, const struct replication *run,
                               const struct engine *engine, size_t job, bool lacks_limits)
{
    struct job_wait wait;
    job_wait_now(&wait, run, engine, job);
    const char *obstacle = wait.obstacle.text;

    if (!wait.reason)
        error_write(words, false, "it is cancelled first, as its dependency can never be met");
    else if (waits_for(&wait, "rejected"))
        error_write(words, false, "it can never run: %s", obstacle);
    else if (!waits_for(&wait, "held") && was_cut_short(run, lacks_limits))
        error_write(words, false, "it does not start in the %s that were simulated",
                    human_duration(in_seconds(run->config.until)).text);
    else if (waits_for(&wait, "limit") || waits_for(&wait, "licence"))
        error_write(words, false, "it would exceed %s", obstacle);
    else if (*obstacle)
        error_write(words, false, "it waits for %s", obstacle);
    else if (lacks_limits)
        describe_wait_for_unlimited(words, engine);
    else if (job_needs_down_nodes(run, engine, job, lacks_limits))
        error_write(words, false, "it needs nodes that are down or drained");
    else
        error_write(words, false, "it waits behind a job that can never start");
}
