// The twin: the passing of time, and a pass over the queue.
#include "tests/support/twin_state.h"

static bool start_one(struct twin *twin)
{
    int queue[TWIN_JOBS];
    int count = queue_of(twin, queue);
    struct view now = free_at(twin, NOW);
    struct view spare = now;
    int64_t reserved = NEVER;
    for (int place = 0; place < count; place++) {
        if (place == 1 && follows(twin, POLICY_BACKFILL, "conservative"))
            return walk_conservatively(twin, queue, count);
        if (place == 1 && follows(twin, POLICY_BACKFILL, "easy"))
            reserved = reserve(twin, queue[0], &spare);
        else if (place == 1 && !follows(twin, POLICY_BACKFILL, "greedy"))
            return false;
        const struct view *view =
            twin->now + planned(twin, queue[place]) <= reserved ? &now : &spare;
        if (fits(twin, view, queue[place])) {
            start(twin, queue[place], view);
            return true;
        }
        if (twin->config->policy->min_runtime != NEVER && reserved == NEVER &&
            queue[place] != twin->blocked && preempt_for(twin, queue[place])) {
            twin->blocked = -1;
            return true;
        }
        twin->blocked = place == 0 ? queue[0] : twin->blocked;
    }
    return false;
}

static int64_t length_of(const struct twin *twin, int job)
{
    struct checkpoint checkpoint = terms_of(twin, job)->queue.checkpoint;
    int64_t work = given(twin, job)->runtime - twin->jobs[job].saved;
    int64_t length = work;
    for (int64_t done = checkpoint.every; checkpoint.every && done < work; done += checkpoint.every)
        length += checkpoint.cost;
    return length;
}

static int64_t natural_end(const struct twin *twin, int job)
{
    return is_in(twin, job, JOB_RUNNING)
               ? twin->jobs[job].last_start + min_i64(length_of(twin, job), given(twin, job)->limit)
               : NEVER;
}

static int64_t end_of(const struct twin *twin, int job)
{
    bool is_live = is_in(twin, job, JOB_PENDING) || is_in(twin, job, JOB_RUNNING);
    return is_live ? min_i64(natural_end(twin, job), given(twin, job)->cancel) : NEVER;
}

static void end_jobs(struct twin *twin)
{
    for (int job = 0; job < twin->job_count; job++) {
        if (end_of(twin, job) != twin->now)
            continue;
        twin->jobs[job].end = twin->now;
        twin->jobs[job].state = natural_end(twin, job) != twin->now              ? JOB_CANCELLED
                                : length_of(twin, job) > given(twin, job)->limit ? JOB_TIMEOUT
                                                                                 : JOB_COMPLETED;
    }
}

static void lose_node(struct twin *twin, int node)
{
    for (int job = 0; job < twin->job_count; job++) {
        struct twin_job *own = &twin->jobs[job];
        if (!is_in(twin, job, JOB_RUNNING) || own->parts[node].tasks == 0)
            continue;
        own->fruitless++;
        interrupt(twin, job);
        if (own->fruitless >= twin->config->max_attempts) {
            own->state = JOB_FAILED;
            own->end = twin->now;
        }
    }
}

// Returns when the next outage begins or ends.
static int64_t follow_outages(struct twin *twin)
{
    int64_t next = NEVER;
    uint32_t places[TWIN_NODES] = {0};
    for (int node = 0; node < twin->node_count; node++) {
        const struct pool *pool = cluster_pool_of(twin->config->cluster, node);
        uint32_t place = places[pool->number]++;
        twin->is_down[node] = false;
        for (size_t index = 0; index < pool->outage_count; index++) {
            struct outage outage = pool->outages[index];
            if (outage.node != place || outage.to <= twin->now)
                continue;
            twin->is_down[node] |= outage.from <= twin->now;
            next = min_i64(next, outage.from > twin->now ? outage.from : outage.to);
        }
        if (twin->is_down[node])
            lose_node(twin, node);
    }
    return next;
}

// Returns when the next job arrives.
static int64_t take_arrivals(struct twin *twin)
{
    struct view empty = free_at(twin, NEVER);
    for (int node = 0; node < twin->node_count; node++)
        empty.nodes[node].is_down = false;
    for (int job = 0; job < twin->job_count; job++) {
        struct twin_job *own = &twin->jobs[job];
        if (given(twin, job)->submit > twin->now)
            return given(twin, job)->submit;
        if (own->submitted)
            continue;
        own->submitted = true;
        own->state = fits(twin, &empty, job) && is_within_quota(twin, job, true) ? JOB_PENDING
                                                                                 : JOB_REJECTED;
        if (own->state == JOB_PENDING && given(twin, job)->cancel > twin->now)
            twin->sequences[job] = twin->submissions++;
    }
    return NEVER;
}

bool twin_run(const struct sim_config *config, struct twin_job jobs[TWIN_JOBS])
{
    struct twin twin = {.config = config,
                        .jobs = jobs,
                        .job_count = (int)config->workload->jobs.count,
                        .node_count = (int)config->cluster->nodes.count};
    for (int job = 0; job < twin.job_count; job++)
        jobs[job] = (struct twin_job){.start = NEVER, .end = NEVER};
    while (!twin.gave_up) {
        end_jobs(&twin);
        int64_t next = follow_outages(&twin);
        next = min_i64(next, take_arrivals(&twin));
        end_jobs(&twin); // those cancelled as they arrive
        twin.wake = NEVER;
        twin.blocked = -1;
        while (start_one(&twin))
            continue;
        next = min_i64(next, twin.wake);
        for (int job = 0; job < twin.job_count; job++)
            next = min_i64(next, end_of(&twin, job));
        if (next == NEVER || next > config->until)
            break;
        remember_use(&twin, next);
        twin.now = next;
    }
    return !twin.gave_up;
}
