#include "sim/engine/peers.h"

#include "base/util/memory.h"
#include "sim/engine/active_jobs.h"
#include "sim/engine/engine_state.h"
#include "workloads/model/peer_groups.h"

// Its running jobs are paused exactly if some job is absent: it neither runs nor has ended.
struct peer_group {
    ARRAY(struct active_job *) running;
    uint32_t ended;
};

struct peers {
    struct peer_groups members;
    struct peer_group *groups;
    int64_t *paused_since; // by job
};

struct peers *peers_create(const struct workload *workload)
{
    struct peer_groups members = peer_groups_find(workload);
    if (!members.of_job)
        return NULL;

    struct peers *peers = memory_zeroed(1, sizeof *peers);
    peers->members = members;
    peers->groups = memory_zeroed(members.sizes.count + 1, sizeof *peers->groups);
    peers->paused_since = memory_zeroed(workload->jobs.count + 1, sizeof *peers->paused_since);
    return peers;
}

void peers_destroy(struct peers *peers)
{
    if (!peers)
        return;

    for (size_t group = 0; group < peers->members.sizes.count; group++)
        array_free(&peers->groups[group].running);
    free(peers->groups);
    free(peers->paused_since);
    peer_groups_free(&peers->members);
    free(peers);
}

// NULL for a job without peers.
static struct peer_group *group_of(const struct engine *engine, const struct lifecycle_job *life)
{
    uint32_t group = engine->peers->members.of_job[((const struct active_job *)life)->index];
    return group == NO_INDEX ? NULL : &engine->peers->groups[group];
}

static uint32_t count_absent(const struct peers *peers, const struct peer_group *group)
{
    uint32_t size = peers->members.sizes.items[group - peers->groups];
    return size - (uint32_t)group->running.count - group->ended;
}

static void record_pause(struct engine *engine, const struct active_job *job)
{
    int64_t since = engine->peers->paused_since[job->index];
    int64_t span = sim_config_measured_time(engine->config, since, engine->now.time);
    engine->schedule->peer_waits.gpu_time += (double)job->gpus * (double)span;
}

static void set_paused(struct engine *engine, struct active_job *job, bool is_paused)
{
    const struct attempt_pace *pace = &job->life.pace;
    if (pace->is_paused == is_paused || pace->is_failing)
        return;

    if (is_paused) {
        // This records what the job has lost to its slowdown so far.
        active_job_set_slowdown(engine, job->life.ticket, pace->gpu_slowdown);
        engine->peers->paused_since[job->index] = engine->now.time;
    } else {
        record_pause(engine, job);
    }
    lifecycle_set_paused(&engine->lifecycle, &job->life, is_paused, engine->now.time);
}

static void set_all_paused(struct engine *engine, const struct peer_group *group, bool is_paused)
{
    for (size_t index = 0; index < group->running.count; index++)
        set_paused(engine, group->running.items[index], is_paused);
}

static void on_started(void *context, struct lifecycle_job *life, const struct start *start)
{
    struct engine *engine = context;
    ACTIVE_JOB_HOOKS.started(context, life, start);
    struct peer_group *group = group_of(engine, life);
    if (!group)
        return;

    array_push(&group->running, (struct active_job *)life);
    if (count_absent(engine->peers, group) == 0)
        set_all_paused(engine, group, false);
    else
        set_paused(engine, (struct active_job *)life, true);
}

static void on_stopping(void *context, struct lifecycle_job *life, struct stop stop)
{
    struct engine *engine = context;
    ACTIVE_JOB_HOOKS.stopping(context, life, stop);
    struct peer_group *group = group_of(engine, life);
    if (!group)
        return;

    if (life->pace.is_paused)
        record_pause(engine, (struct active_job *)life);

    size_t place = 0;
    while (&group->running.items[place]->life != life)
        place++;
    group->running.items[place] = array_last(&group->running);
    group->running.count--;
}

static void on_evicted(void *context, struct lifecycle_job *life)
{
    struct engine *engine = context;
    struct peer_group *group = group_of(engine, life);
    if (group && count_absent(engine->peers, group) == 1)
        set_all_paused(engine, group, true);
    ACTIVE_JOB_HOOKS.evicted(context, life);
}

static void on_ended(void *context, struct lifecycle_job *life, enum job_state previous)
{
    struct engine *engine = context;
    struct peer_group *group = group_of(engine, life);

    // A rejected job never enters the cluster, so its peers wait for it for ever.
    if (group && life->state != JOB_REJECTED) {
        group->ended++;
        if (life->state == JOB_TIMEOUT && life->pace.is_paused)
            engine->schedule->peer_waits.timed_out++;
        if (previous == JOB_PENDING && count_absent(engine->peers, group) == 0)
            set_all_paused(engine, group, false);
    }
    ACTIVE_JOB_HOOKS.ended(context, life, previous);
}

static void on_hold_changed(void *context, struct lifecycle_job *life, enum hold_change change)
{
    ACTIVE_JOB_HOOKS.hold_changed(context, life, change);
}

const struct lifecycle_hooks PEER_HOOKS = {
    .started = on_started,
    .stopping = on_stopping,
    .evicted = on_evicted,
    .ended = on_ended,
    .hold_changed = on_hold_changed,
};

size_t peers_count_paused(const struct engine *engine)
{
    const struct peers *peers = engine->peers;
    size_t count = 0;
    for (size_t number = 0; peers && number < peers->members.sizes.count; number++) {
        if (count_absent(peers, &peers->groups[number]) > 0)
            count += peers->groups[number].running.count;
    }
    return count;
}

static void record_deadlocked(struct engine *engine, const struct active_job *job)
{
    struct peer_waits *waits = &engine->schedule->peer_waits;
    if (waits->deadlocked == 0 || job->index < waits->first)
        waits->first = job->index;
    waits->deadlocked++;
    waits->gpus_blocked += job->gpus;
}

// What a queued job lacks, unless a limit or a lost node holds it back, is held by those jobs.
static void blame_deadlock(struct engine *engine)
{
    for (uint32_t ticket = 0; ticket < engine->lifecycle.by_ticket.count; ticket++) {
        const struct active_job *job = engine_find_job(engine, ticket);
        struct error words;
        if (job && job->life.state == JOB_PENDING && !stall_job_lacks_nodes(engine, ticket) &&
            !query_job_obstacle(engine->shapes.scheduler, ticket, &words))
            engine_record_reason(engine, job->index, "room that deadlocked jobs hold");
    }
}

void peers_finish(struct engine *engine)
{
    const struct peers *peers = engine->peers;
    bool is_for_ever = !engine->schedule->cut_off;
    for (size_t number = 0; number < peers->members.sizes.count; number++) {
        const struct peer_group *group = &peers->groups[number];
        for (size_t index = 0; index < group->running.count; index++) {
            const struct active_job *job = group->running.items[index];
            if (!job->life.pace.is_paused)
                continue;

            record_pause(engine, job);
            engine_record_reason(engine, job->index,
                                 is_for_ever
                                     ? "deadlocked: it waits for ever for its peers to start"
                                     : "it waits for its peers to start");
            if (is_for_ever)
                record_deadlocked(engine, job);
        }
    }

    if (engine->schedule->peer_waits.deadlocked > 0)
        blame_deadlock(engine);
}
