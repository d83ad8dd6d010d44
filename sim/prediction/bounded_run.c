#include "sim/prediction/bounded_run.h"

#include "sim/prediction/later_arrivals.h"
#include "sim/prediction/run_times.h"
#include "workloads/synthetic/rng_streams.h"

// The work of a run is one for each of its jobs and nodes, and one for each instant. Backfill that
// plans for many jobs adds one at each instant for so many of those.
enum { PLANNED_JOBS_PER_WORK = 4 };

// The clock moves on by this part of its time between two looks at the work, but at least a minute.
enum { STEP_DIVISOR = 8 };

struct work_meter {
    struct observer observer; // first, so that the meter can be found from it
    const struct schedule *schedule;
    int64_t instants;
};

static void count_instant(struct observer *observer, const struct engine *engine)
{
    (void)engine;
    ((struct work_meter *)observer)->instants++;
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

void bounded_run_play(struct bounded_run *run, const struct queue_state *state, int64_t max_work)
{
    struct work_meter meter = {.observer = {.after_instant = count_instant}};
    struct sim_config config = state->config;
    config.observer = &meter.observer;

    struct schedule schedule;
    struct engine *engine = engine_open(&config, &schedule);
    int64_t set_up = (int64_t)(state->workload.jobs.count + state->cluster.nodes.count);
    size_t done = 0;
    for (int64_t time = 0;; time += max_i64(time / STEP_DIVISOR, MINUTE)) {
        engine_play_until(engine, time);
        while (done < run->job_count && has_left_queue(&schedule, run->jobs[done]))
            done++;
        if (done == run->job_count || !schedule.cut_off || time > DURATION_MAX)
            break;
        if (set_up + meter.instants >= max_work)
            break;
    }

    for (size_t index = 0; index < run->job_count; index++)
        run->starts[index] = start_in(&schedule, run->jobs[index]);
    run->work += set_up + meter.instants;
    engine_close(engine);
    schedule_free(&schedule);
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

    bounded_run_play(run, state, max_work);
}
