#include "sim/prediction/bounded_run.h"

#include <math.h>

#include "sim/prediction/later_arrivals.h"
#include "sim/prediction/run_times.h"
#include "workloads/synthetic/rng_streams.h"

// What a step of the simulation costs, as measured on 1, 100 and 1,000 nodes. An instant costs the
// root of the number of nodes. So does setting up a job, up to MAX_WORK_OF_JOB.
enum {
    MAX_WORK_OF_JOB = 10,
    WAITING_JOBS_PER_STEP = 3000, // add as much again to an instant, if each instant has a pass
};

// In a replication, Slurm's backfill runs less often the longer the queue is. That saves most of
// the work, and moves starts by far less than the draws do.
#define BACKFILL_INTERVAL_PER_JOB SECOND
#define MAX_BACKFILL_INTERVAL (30 * MINUTE)
enum { MAIN_PASSES_PER_BACKFILL = 6 };

// The clock moves on by this part of its time between two looks at the work, but at least a minute.
enum { STEP_DIVISOR = 8 };

struct work_meter {
    struct observer observer; // first, so that the meter can be found from it
    int64_t work;
    int64_t work_of_instant;
};

static void count_instant(struct observer *observer, const struct engine *engine)
{
    (void)engine;
    struct work_meter *meter = (struct work_meter *)observer;
    meter->work += meter->work_of_instant;
}

static int64_t count_waiting(const struct queue_state *state)
{
    int64_t count = 0;
    for (size_t index = 0; index < state->jobs.count; index++)
        count += state->jobs.items[index].is_waiting;
    return count;
}

static struct work_meter start_meter(const struct queue_state *state)
{
    int64_t step = llround(sqrt((double)state->cluster.nodes.count));
    struct work_meter meter = {
        .observer = {.after_instant = count_instant},
        .work = (int64_t)state->workload.jobs.count * min_i64(step, MAX_WORK_OF_JOB),
        .work_of_instant = step,
    };
    if (!policy_models_slurm(state->config.policy))
        meter.work_of_instant += step * count_waiting(state) / WAITING_JOBS_PER_STEP;
    return meter;
}

static bool has_left_queue(const struct schedule *schedule, size_t job)
{
    if (job >= schedule->submitted)
        return false;
    return schedule->outcomes[job].start != NEVER || schedule->states[job] != JOB_PENDING;
}

static int64_t start_in(const struct schedule *schedule, size_t job)
{
    if (has_left_queue(schedule, job))
        return schedule->outcomes[job].start;
    return schedule->cut_off ? UNREACHED : NEVER;
}

static void play(struct bounded_run *run, const struct queue_state *state,
                 const struct policy *policy, int64_t max_work)
{
    struct work_meter meter = start_meter(state);
    struct sim_config config = state->config;
    config.policy = policy;
    config.observer = &meter.observer;

    struct schedule schedule;
    struct engine *engine = engine_open(&config, &schedule);
    size_t done = 0;
    for (int64_t time = 0;; time += max_i64(time / STEP_DIVISOR, MINUTE)) {
        engine_play_until(engine, time);
        while (done < run->job_count && has_left_queue(&schedule, run->jobs[done]))
            done++;
        if (done == run->job_count || !schedule.cut_off || time > DURATION_MAX)
            break;
        if (meter.work >= max_work)
            break;
    }

    for (size_t index = 0; index < run->job_count; index++)
        run->starts[index] = start_in(&schedule, run->jobs[index]);
    run->work += meter.work;
    engine_close(engine);
    schedule_free(&schedule);
}

void bounded_run_play(struct bounded_run *run, const struct queue_state *state, int64_t max_work)
{
    play(run, state, state->config.policy, max_work);
}

static struct policy with_fewer_passes(const struct queue_state *state)
{
    int64_t interval = count_waiting(state) * BACKFILL_INTERVAL_PER_JOB;
    interval = min_i64(interval, MAX_BACKFILL_INTERVAL);

    struct policy policy = *state->config.policy;
    struct slurm_tuning *slurm = &policy.slurm;
    slurm->backfill_interval = max_i64(slurm->backfill_interval, interval);
    slurm->calc_period = max_i64(slurm->calc_period, interval);
    slurm->delay = max_i64(slurm->delay, interval / MAIN_PASSES_PER_BACKFILL);
    return policy;
}

int64_t bounded_run_lateness(const struct queue_state *state)
{
    const struct policy *policy = state->config.policy;
    if (!policy_models_slurm(policy))
        return 0;

    struct slurm_tuning coarse = with_fewer_passes(state).slurm;
    return max_i64(coarse.backfill_interval - policy->slurm.backfill_interval,
                   coarse.delay - policy->slurm.delay);
}

void bounded_run_replicate(struct bounded_run *run, struct queue_state *state, uint32_t replication,
                           int64_t max_work)
{
    struct rng_streams rngs = rng_streams_init(state->config.seed, replication, "prediction");
    gsl_rng *rng = rng_streams_open(&rngs, "runtime");
    for (size_t index = 0; index < state->jobs.count; index++) {
        const struct present_job *job = &state->jobs.items[index];
        state->workload.jobs.items[index].runtime =
            run_time_draw(state->past, state->moment, &job->traits, job->elapsed, rng);
    }
    later_arrivals_draw(state, replication, rng);
    rng_streams_free(&rngs);

    struct policy policy = with_fewer_passes(state);
    play(run, state, &policy, max_work);
}
