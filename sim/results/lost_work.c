#include "sim/results/lost_work.h"

#include <math.h>

enum loss { LOSS_REJECTED, LOSS_FAILED, LOSS_SLOWED, LOSS_NONE };

static const char *const LOSS_NAMES[LOSS_NONE] = {
    [LOSS_REJECTED] = "rejected",
    [LOSS_FAILED] = "failed",
    [LOSS_SLOWED] = "slowed",
};

// The work of some jobs, by three measures. All are in microseconds.
struct work_sum {
    double run_time;
    double cpu_time; // run time times CPUs
    double gpu_time; // run time times GPUs
};

static enum loss loss_of(const struct replication *run, size_t index)
{
    if (run->schedule.lost_dependents && run->schedule.lost_dependents[index])
        return LOSS_REJECTED;

    enum job_state state = schedule_prospect(&run->schedule, index);
    enum ending ending = schedule_ending(&run->schedule, index);
    if (ending == ENDING_OWN_FAILURE || ending == ENDING_DEADLINE)
        return LOSS_NONE;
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

// Most runs cannot lose anything, and need no pass over their jobs.
static bool may_lose_work(const struct replication *run)
{
    const struct schedule *schedule = &run->schedule;
    return run->load.never_fitting > 0 || schedule->failures || schedule_can_slow_jobs(schedule) ||
           schedule->reasons || schedule->cut_off;
}

static void add_work(struct work_sum *sum, struct work_sum part)
{
    sum->run_time += part.run_time;
    sum->cpu_time += part.cpu_time;
    sum->gpu_time += part.gpu_time;
}

// What the job would do if it started at once, up to its limit or its cancel.
static struct work_sum work_of(const struct workload *workload, const struct job *job)
{
    struct request_totals size = request_total(workload_request(workload, job->request));
    int64_t until_cancel = max_i64(job->cancel - job->submit, 0);
    double time = (double)min_i64(job_duration(job), until_cancel);
    return (struct work_sum){
        .run_time = time, .cpu_time = size.cpus * time, .gpu_time = size.gpus * time};
}

// The greater fraction counts, so that neither the GPU jobs nor the CPU jobs can be lost unseen.
static double fraction_of(struct work_sum part, struct work_sum all)
{
    // Jobs may ask for nothing but memory or custom resources.
    if (all.cpu_time == 0 && all.gpu_time == 0)
        return ratio(part.run_time, all.run_time);
    return fmax(ratio(part.cpu_time, all.cpu_time), ratio(part.gpu_time, all.gpu_time));
}

struct loss_sums {
    struct work_sum all;
    struct work_sum by_loss[LOSS_NONE];
    struct work_sum foreseen; // of the lost work, what was yet to be lost when the clock stopped
};

static void add_job(struct loss_sums *sums, const struct replication *run, size_t index)
{
    struct work_sum work = work_of(&run->workload, &run->workload.jobs.items[index]);
    add_work(&sums->all, work);

    enum loss loss = loss_of(run, index);
    if (loss == LOSS_NONE)
        return;

    add_work(&sums->by_loss[loss], work);
    if (!job_state_is_final(run->schedule.states[index]))
        add_work(&sums->foreseen, work);
}

void lost_work_add(json_t *figures, const struct replication *run, size_t first)
{
    struct loss_sums sums = {0};
    if (may_lose_work(run)) {
        for (size_t index = first; index < run->schedule.submitted; index++)
            add_job(&sums, run, index);
    }

    json_t *fractions = json_put(figures, "lost_work", json_object());
    struct work_sum lost = {0};
    for (enum loss loss = 0; loss < LOSS_NONE; loss++) {
        json_put_number(fractions, LOSS_NAMES[loss], fraction_of(sums.by_loss[loss], sums.all));
        add_work(&lost, sums.by_loss[loss]);
    }
    json_put_number(fractions, "total", fraction_of(lost, sums.all));
    json_put_number(fractions, "foreseen", fraction_of(sums.foreseen, sums.all));
}
