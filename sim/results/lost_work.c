#include "sim/results/lost_work.h"

#include <math.h>

enum loss { LOSS_REJECTED, LOSS_FAILED, LOSS_SLOWED, LOSS_NONE };

static const char *const LOSS_NAMES[LOSS_NONE] = {"rejected", "failed", "slowed"};

// Microseconds of run time: as they are, and times the CPUs and the GPUs.
struct work {
    double time, cpus, gpus;
};

static enum loss loss_of(const struct replication *run, size_t index)
{
    enum job_state state = schedule_prospect(&run->schedule, index);
    if (state == JOB_REJECTED)
        return LOSS_REJECTED;
    if (state == JOB_FAILED)
        return LOSS_FAILED;
    if (state != JOB_TIMEOUT)
        return LOSS_NONE;

    // A job that would have hit its limit at full speed too is not the cluster's fault.
    const struct job *job = &run->workload.jobs.items[index];
    const struct request_ext *ext = request_ext(workload_request(&run->workload, job->request));
    if (length_with_checkpoints(ext->queue.checkpoint, job->runtime) > job->limit)
        return LOSS_NONE;
    return LOSS_SLOWED;
}

static bool is_unfinished(enum job_state state)
{
    return state == JOB_PENDING || state == JOB_RUNNING;
}

// Spares the many runs that lose nothing a pass over their jobs.
static bool may_lose_work(const struct replication *run)
{
    const struct schedule *schedule = &run->schedule;
    return run->load.never_fitting > 0 || schedule->failures || schedule->added ||
           schedule->cut_off;
}

static void add_work(struct work *sum, struct work part)
{
    sum->time += part.time;
    sum->cpus += part.cpus;
    sum->gpus += part.gpus;
}

static struct work work_of(const struct workload *workload, const struct job *job)
{
    struct request_totals size = request_total(workload_request(workload, job->request));
    double time = (double)max_i64(min_i64(job_duration(job), job->cancel - job->submit), 0);
    return (struct work){.time = time, .cpus = size.cpus * time, .gpus = size.gpus * time};
}

// The greater share counts, so that neither the GPU jobs nor the CPU jobs can be lost unseen.
static double share_of(struct work part, struct work all)
{
    // Jobs may ask for nothing but memory or custom resources.
    if (all.cpus == 0 && all.gpus == 0)
        return ratio(part.time, all.time);
    return fmax(ratio(part.cpus, all.cpus), ratio(part.gpus, all.gpus));
}

void lost_work_add(json_t *figures, const struct replication *run, size_t first)
{
    struct work all = {0};
    struct work by_loss[LOSS_NONE + 1] = {0};
    struct work foreseen = {0};
    size_t end = may_lose_work(run) ? run->schedule.submitted : first;
    for (size_t index = first; index < end; index++) {
        struct work work = work_of(&run->workload, &run->workload.jobs.items[index]);
        enum loss loss = loss_of(run, index);
        add_work(&all, work);
        add_work(&by_loss[loss], work);
        if (loss != LOSS_NONE && is_unfinished(run->schedule.states[index]))
            add_work(&foreseen, work);
    }

    json_t *shares = json_put(figures, "lost_work", json_object());
    struct work lost = {0};
    for (enum loss loss = 0; loss < LOSS_NONE; loss++) {
        json_put_number(shares, LOSS_NAMES[loss], share_of(by_loss[loss], all));
        add_work(&lost, by_loss[loss]);
    }
    json_put_number(shares, "total", share_of(lost, all));
    json_put_number(shares, "foreseen", share_of(foreseen, all));
}
