// The twin: the passing of time, and the steps of "One instant".
#include "tests/support/twin_state.h"
#include "workloads/model/request_source.h"

// The reservations of a case repeat themselves well within this time. A job that they keep out for
// so long is kept out for ever.
#define RESERVATION_HORIZON (400 * SECOND)

// How long the current attempt needs: the work that is left, and the checkpoints on the way.
static int64_t attempt_duration(const struct twin *twin, int job)
{
    struct checkpoint checkpoint = job_ext(twin, job)->queue.checkpoint;
    int64_t work = job_input(twin, job)->runtime - twin->jobs[job].saved;
    if (!checkpoint.every)
        return work;

    int64_t duration = work;
    for (int64_t done = checkpoint.every; done < work; done += checkpoint.every)
        duration += checkpoint.cost;
    return duration;
}

// When the job completes or is killed at its limit or its deadline. NEVER unless it is running.
static int64_t attempt_end(const struct twin *twin, int job)
{
    if (!job_is(twin, job, JOB_RUNNING))
        return NEVER;

    int64_t limit = job_input(twin, job)->limit;
    int64_t end = twin->jobs[job].last_start + min_i64(attempt_duration(twin, job), limit);
    return min_i64(end, twin->deadline[job]);
}

// When the job ends in any way, if nothing else happens to it first.
static int64_t expected_end(const struct twin *twin, int job)
{
    if (!job_is(twin, job, JOB_PENDING) && !job_is(twin, job, JOB_RUNNING))
        return NEVER;
    return min_i64(attempt_end(twin, job), job_input(twin, job)->cancel);
}

// The state of a job that ends now. One that finishes as it is cancelled or killed has completed.
static enum job_state final_state(const struct twin *twin, int job)
{
    if (attempt_end(twin, job) != twin->now)
        return JOB_CANCELLED;
    if (attempt_duration(twin, job) > twin->now - twin->jobs[job].last_start)
        return JOB_TIMEOUT;
    return request_source(job_request(twin, job))->fails ? JOB_FAILED : JOB_COMPLETED;
}

static void end_jobs(struct twin *twin)
{
    for (int job = 0; job < twin->job_count; job++) {
        if (expected_end(twin, job) != twin->now)
            continue;
        twin->jobs[job].end = twin->now;
        twin->jobs[job].state = final_state(twin, job);
    }
}

// Each job with a task on the node returns to the queue, or fails if it has had too many attempts.
static void interrupt_jobs_on(struct twin *twin, int node)
{
    for (int job = 0; job < twin->job_count; job++) {
        struct twin_job *record = &twin->jobs[job];
        if (!job_is(twin, job, JOB_RUNNING) || record->parts[node].tasks == 0)
            continue;

        // This is counted first, because a checkpoint in the attempt clears the count.
        record->fruitless++;
        twin_requeue(twin, job, PREEMPT_MODE_RESUME);
        if (record->fruitless >= twin->config->max_attempts) {
            record->state = JOB_FAILED;
            record->end = twin->now;
        }
    }
}

// An outage names its node by the node's index within its pool.
static uint32_t index_in_pool(const struct twin *twin, int node)
{
    uint32_t index = 0;
    for (int earlier = 0; earlier < node; earlier++) {
        if (node_pool(twin, earlier)->number == node_pool(twin, node)->number)
            index++;
    }
    return index;
}

// Whether the time from `from` to `to` is on. `next` is lowered to when that changes.
static bool is_now(const struct twin *twin, int64_t from, int64_t to, int64_t *next)
{
    if (to <= twin->now)
        return false;
    *next = min_i64(*next, from > twin->now ? from : to);
    return from <= twin->now;
}

// Takes nodes down, drains them and brings them back. Returns when any of that next happens.
static int64_t apply_outages(struct twin *twin)
{
    const struct cluster *cluster = twin->config->cluster;
    int64_t next = NEVER;
    for (int node = 0; node < twin->node_count; node++) {
        const struct pool *pool = node_pool(twin, node);
        enum node_state state = NODE_UP;
        for (size_t index = 0; index < pool->outage_count; index++) {
            struct outage outage = pool->outages[index];
            if (outage.node == index_in_pool(twin, node) &&
                is_now(twin, outage.from, outage.to, &next))
                state = NODE_DOWN;
        }
        for (size_t index = 0; index < cluster->node_event_count; index++) {
            struct node_event event = cluster->node_events[index];
            bool is_of_node = strcmp(event.node, cluster->nodes.items[node].name) == 0;
            if (is_of_node && is_now(twin, event.from, event.to, &next) && state != NODE_DOWN)
                state = event.state;
        }

        twin->is_down[node] = state != NODE_UP;
        if (state == NODE_DOWN)
            interrupt_jobs_on(twin, node);
    }
    return next;
}

static bool could_fit_now(const struct twin *twin, int job)
{
    struct twin_view empty = twin_empty_cluster(twin);
    return twin_fits(twin, &empty, job) && twin_licences_allow(twin, job, MAY_SUBMIT);
}

// Whether the job could run on the empty cluster, now or after some change of the reservations.
static bool could_ever_fit(const struct twin *twin, int job)
{
    struct twin later = *twin;
    while (later.now < twin->now + RESERVATION_HORIZON) {
        if (could_fit_now(&later, job))
            return true;
        later.now = twin_next_reservation_change(&later, job);
    }
    return false;
}

static void release_if_due(struct twin *twin, int job)
{
    if (!job_is(twin, job, JOB_PENDING) || !twin->is_held[job] ||
        twin_release_time(twin, job) > twin->now)
        return;

    twin->is_held[job] = false;
    twin->joined_at[job] = twin->now;
    twin->sequence[job] = twin->next_sequence;
    twin->next_sequence++;
}

static void submit_job(struct twin *twin, int job)
{
    struct twin_job *record = &twin->jobs[job];
    record->submitted = true;

    bool is_allowed = twin_quota_admits(twin, job) && twin_limits_allow(twin, job, MAY_SUBMIT) &&
                      twin_reservation_admits(twin, job);
    if (!is_allowed || !could_ever_fit(twin, job)) {
        record->state = JOB_REJECTED;
    } else if (job_input(twin, job)->cancel <= twin->now) {
        record->state = JOB_CANCELLED;
        record->end = twin->now;
    } else {
        record->state = JOB_PENDING;
        twin->is_held[job] = true;
        release_if_due(twin, job);
    }
}

// Returns when the next job arrives. The workload is in order of submit time.
static int64_t submit_due_jobs(struct twin *twin)
{
    for (int job = 0; job < twin->job_count; job++) {
        if (job_input(twin, job)->submit > twin->now)
            return job_input(twin, job)->submit;
        if (!twin->jobs[job].submitted)
            submit_job(twin, job);
    }
    return NEVER;
}

// Starts the job if it fits now, or if it can evict others so that it does.
static bool try_start(struct twin *twin, int job)
{
    struct twin_view now = twin_free_now(twin);
    if (twin_fits(twin, &now, job)) {
        twin_start(twin, job, &now);
        return true;
    }

    // A first job that failed to evict does not try again just because others were backfilled.
    bool policy_preempts = twin->config->policy->min_runtime != NEVER;
    if (!policy_preempts || job == twin->blocked_job)
        return false;
    return twin_preempt_for(twin, job);
}

static bool backfill_greedy(struct twin *twin, const struct twin_list *queue)
{
    for (int place = 1; place < queue->count; place++) {
        if (try_start(twin, queue->jobs[place]))
            return true;
    }
    return false;
}

// Under a script's order, a job that could preempt the first one goes ahead of it.
static bool serve_preemptor(struct twin *twin, const struct twin_list *queue)
{
    const struct policy *policy = twin->config->policy;
    if (!policy->own.order || !policy_preempts(policy))
        return false;

    int64_t first_priority = twin_priority(twin, queue->jobs[0]);
    for (int place = 1; place < queue->count; place++) {
        int job = queue->jobs[place];
        if (twin_priority(twin, job) > first_priority && try_start(twin, job))
            return true;
    }
    return false;
}

// Sorts the queue afresh and starts the first job, or else backfills. False ends the pass.
static bool continue_pass(struct twin *twin)
{
    struct twin_list queue = twin_queue(twin);
    if (queue.count == 0)
        return false;
    if (twin_serve_claim(twin, &queue) || serve_preemptor(twin, &queue) ||
        try_start(twin, queue.jobs[0]))
        return true;

    twin->blocked_job = queue.jobs[0];
    if (queue.count == 1)
        return false;
    if (has_rule(twin, POLICY_BACKFILL, "greedy"))
        return backfill_greedy(twin, &queue);
    if (has_rule(twin, POLICY_BACKFILL, "easy"))
        return twin_backfill_easy(twin, &queue);
    if (has_rule(twin, POLICY_BACKFILL, "conservative"))
        return twin_backfill_conservative(twin, &queue);
    return false;
}

static void run_pass(struct twin *twin)
{
    twin->next_evictable = NEVER;
    twin->blocked_job = NO_JOB;
    while (continue_pass(twin))
        continue;
}

// A job that reservations keep out calls for a pass only once they let it in. No other pass may be
// made, since a script's order can change with the clock alone.
static int64_t next_pass_for_reservations(const struct twin *twin, int job)
{
    bool is_kept_out = !could_fit_now(twin, job);
    struct twin later = *twin;
    while (true) {
        later.now = twin_next_reservation_change(&later, job);
        if (later.now > twin->now + RESERVATION_HORIZON)
            return NEVER;
        if (is_kept_out ? could_fit_now(&later, job) : twin_reservations_differ(twin, &later, job))
            return later.now;
    }
}

// When a held job is released, or reservations next mean something else to a queued one.
static int64_t next_change_for(const struct twin *twin, int job)
{
    if (!job_is(twin, job, JOB_PENDING))
        return NEVER;
    if (twin->is_held[job])
        return max_i64(twin_release_time(twin, job), twin->now);
    if (twin->now > twin->joined_at[job] + 4 * RESERVATION_HORIZON)
        return NEVER;
    return next_pass_for_reservations(twin, job);
}

// Returns when something next happens. That is now again if a job of no length has started, or a
// start has released another job.
static int64_t run_instant(struct twin *twin)
{
    end_jobs(twin);
    int64_t next_outage = apply_outages(twin);
    for (int job = 0; job < twin->job_count; job++)
        release_if_due(twin, job);
    int64_t next_arrival = submit_due_jobs(twin);
    run_pass(twin);

    int64_t next = min_i64(next_outage, next_arrival);
    next = min_i64(next, twin->next_evictable);
    for (int job = 0; job < twin->job_count; job++)
        next = min_i64(next, min_i64(expected_end(twin, job), next_change_for(twin, job)));
    return next;
}

bool twin_run(const struct sim_config *config, struct twin_job jobs[TWIN_JOBS])
{
    struct twin twin = {
        .config = config,
        .jobs = jobs,
        .job_count = (int)config->workload->jobs.count,
        .node_count = (int)config->cluster->nodes.count,
    };
    for (int job = 0; job < twin.job_count; job++)
        jobs[job] = (struct twin_job){.start = NEVER, .end = NEVER};

    while (!twin.gave_up) {
        int64_t next = run_instant(&twin);
        if (next == NEVER || next > config->until)
            break;
        twin_record_use(&twin, next);
        twin.now = next;
    }
    return !twin.gave_up;
}
