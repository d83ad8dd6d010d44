#include "sim/results/sharing_effect.h"

struct sharing_sums {
    size_t slowed;         // jobs that ran longer than their run time
    size_t cut_short;      // jobs that fail or time out only with sharing
    size_t compared;       // jobs that count in the two sums
    double wait_saved;     // microseconds
    double run_time_added; // microseconds
};

static bool ends_early(const struct schedule *schedule, size_t job)
{
    if (schedule_ending(schedule, job) == ENDING_OWN_FAILURE)
        return false;

    enum job_state state = schedule_prospect(schedule, job);
    return state == JOB_FAILED || state == JOB_TIMEOUT;
}

static void add_job(struct sharing_sums *sums, const struct replication *run, size_t job)
{
    // Jobs can also be slowed without `sharing`, by a slow GPU slice. Then there is no second
    // schedule: all of the slowing counts as added, and no wait counts as saved.
    const struct schedule *shared = &run->schedule;
    bool has_unshared = run->unshared.outcomes != NULL;
    const struct schedule *unshared = has_unshared ? &run->unshared : shared;

    if (schedule_slowed_by_gpus(shared, job) > 0)
        sums->slowed++;

    // A job that dies early would pass for a gain, so it is kept out of the means.
    if (ends_early(shared, job) && !ends_early(unshared, job)) {
        sums->cut_short++;
        return;
    }
    if (shared->states[job] == JOB_REJECTED || unshared->states[job] == JOB_REJECTED)
        return;

    double added = schedule_slowed_by_gpus(shared, job);
    if (has_unshared)
        added -= schedule_slowed_by_gpus(unshared, job);

    sums->compared++;
    sums->wait_saved += (double)(schedule_wait_end(unshared, job) - schedule_wait_end(shared, job));
    sums->run_time_added += added;
}

void sharing_effect_add(json_t *figures, const struct replication *run, size_t first)
{
    struct sharing_sums sums = {0};
    bool jobs_can_be_slowed = run->schedule.added != NULL;
    if (jobs_can_be_slowed) {
        for (size_t job = first; job < run->schedule.submitted; job++)
            add_job(&sums, run, job);
    }

    double jobs = (double)sums.compared;
    double net_saved = sums.wait_saved - sums.run_time_added;
    json_t *sharing = json_put(figures, "sharing", json_object());
    json_put_number(sharing, "wait_saved", ratio(sums.wait_saved, jobs) / SECOND);
    json_put_number(sharing, "run_time_added", ratio(sums.run_time_added, jobs) / SECOND);
    json_put_number(sharing, "net_saved", ratio(net_saved, jobs) / SECOND);
    json_put_number(sharing, "slowed", (double)sums.slowed);
    json_put_number(sharing, "cut_short", (double)sums.cut_short);
}
