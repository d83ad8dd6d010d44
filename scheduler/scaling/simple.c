// The default rule. At once, it launches the cheapest nodes that let waiting jobs start, and it
// removes a node that has been idle for its pool's timeout.
//
// It goes through the jobs that have no nomination, in queue order, and finds each some room. A job
// gets all its nodes or none, so nothing is paid for a job that would go on waiting. For the same
// reason it launches nothing that backfill would keep for an earlier job.
#include "base/util/memory.h"
#include "scheduler/nodes/eligible_pools.h"
#include "scheduler/planner/easy_reservation.h"
#include "scheduler/queue/queue_walk.h"
#include "scheduler/scaling/demand.h"
#include "scheduler/scaling/idle_nodes.h"
#include "scheduler/scaling/room_search.h"

// A job behind one that finds no room may be shorter or ask for less memory. In each round, so many
// such jobs of a class are tried.
enum { MAX_FAILURES_IN_CLASS = 16 };

struct simple {
    struct autoscaler *autoscaler;
    struct nominations nominations;
    struct room_search search;
    struct policy_guarantees guarantees;
    struct easy_reservation reservation; // zeroed unless the policy looks ahead

    // The round that is under way.
    struct queue_walk walk;
    ARRAY(uint32_t) failures;     // by class
    bool has_counted_nominations; // towards their quotas and limits
    uint32_t ticket;              // the job that room is sought for

    // The first job that finds no room, if it blocks others; else NULL.
    struct shape *blocker;
    bool *blocker_may_use; // by pool
};

static void init(struct simple *simple, struct autoscaler *autoscaler)
{
    struct scheduler *scheduler = autoscaler->scheduler;
    *simple = (struct simple){
        .autoscaler = autoscaler,
        .guarantees = policy_guarantees(&scheduler->policy),
        .blocker_may_use = memory_zeroed(autoscaler->cluster->pools.count, sizeof(bool)),
    };
    nominations_init(&simple->nominations, autoscaler);
    room_search_init(&simple->search, &simple->nominations);
    if (scheduler->nodes.releases)
        easy_reservation_init(&simple->reservation, &scheduler->fitter);
}

static void free_parts(struct simple *simple)
{
    if (simple->reservation.nodes)
        easy_reservation_free(&simple->reservation);
    room_search_free(&simple->search);
    nominations_free(&simple->nominations);
    queue_walk_free(&simple->walk);
    array_free(&simple->failures);
    free(simple->blocker_may_use);
}

// What backfill keeps for the blocker.

static bool reservation_keeps(struct simple *simple, uint32_t node)
{
    struct scheduler *scheduler = simple->autoscaler->scheduler;
    struct easy_reservation *reservation = &simple->reservation;
    if (!easy_reservation_is_current(reservation, simple->blocker))
        easy_reservation_update(reservation, simple->blocker, simple->autoscaler->now);

    int64_t end = simple->autoscaler->now + queue_limit_of(&scheduler->queue, simple->ticket);
    if (simple->autoscaler->phases[node] != PHASE_UP)
        end += cluster_pool_of(simple->autoscaler->cluster, node)->autoscale.boot;

    bool is_reserved = view_node(&reservation->spare, node) != &scheduler->nodes.avail[node];
    return is_reserved && end > reservation->shadow_time;
}

static bool is_kept_for_blocker(void *context, uint32_t node)
{
    struct simple *simple = context;
    if (!simple->blocker)
        return false;
    if (!simple->blocker_may_use[simple->autoscaler->cluster->nodes.items[node].pool])
        return false;
    return !simple->reservation.nodes || reservation_keeps(simple, node);
}

// Launching.

// `jobs` is as for demand_count.
static void count_nominations(struct simple *simple, int64_t jobs)
{
    const struct nominations *nominations = &simple->nominations;
    for (size_t index = 0; index < nominations->nominated.count; index++) {
        uint32_t ticket = nominations->nominated.items[index];
        demand_count(simple->autoscaler->scheduler, ticket,
                     nominations->by_ticket.items[ticket].part, simple->autoscaler->now, jobs);
    }
    simple->has_counted_nominations = jobs > 0;
}

static void nominate_for_room_found(struct simple *simple, uint32_t ticket,
                                    const struct shape *part)
{
    struct autoscaler *autoscaler = simple->autoscaler;
    const struct allocation *found = &simple->search.found;
    for (size_t index = 0; index < found->nodes.count; index++) {
        uint32_t node = found->nodes.items[index].node;
        if (autoscaler->phases[node] == PHASE_ABSENT) {
            autoscaler_launch(autoscaler, node);
            nominations_update_node(&simple->nominations, node);
        }
    }

    // A launch may list further nodes, and none of those has a nomination.
    nominations_catch_up(&simple->nominations);
    nominations_add(&simple->nominations, ticket, part, found);
    if (simple->has_counted_nominations)
        demand_count(autoscaler->scheduler, ticket, part, autoscaler->now, 1);
}

enum planning { JOB_IS_NOMINATED, JOB_LACKS_ROOM, JOB_IS_HELD };

static enum planning plan_job(struct simple *simple, uint32_t ticket)
{
    struct scheduler *scheduler = simple->autoscaler->scheduler;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (!simple->has_counted_nominations && demand_is_limited(scheduler, shape))
        count_nominations(simple, 1);

    simple->ticket = ticket;
    struct node_veto veto = {.applies = is_kept_for_blocker, .context = simple};
    enum planning outcome = JOB_IS_HELD;
    for (const struct shape *part = shape; part; part = part->alternative) {
        if (!demand_may_start(scheduler, shape, part, simple->autoscaler->now))
            continue;

        if (room_search_run(&simple->search, ticket, part, veto)) {
            nominate_for_room_found(simple, ticket, part);
            return JOB_IS_NOMINATED;
        }
        outcome = JOB_LACKS_ROOM;
    }
    return outcome;
}

static void begin_walk(struct simple *simple)
{
    struct nominations *nominations = &simple->nominations;
    queue_walk_begin_empty(&simple->walk, &simple->autoscaler->scheduler->queue);
    while (simple->failures.count < nominations->by_class.count)
        array_push(&simple->failures, 0);

    for (size_t index = 0; index < nominations->classes_to_nominate.count; index++) {
        uint32_t number = nominations->classes_to_nominate.items[index];
        queue_walk_add(&simple->walk, nominations_first_to_nominate(nominations, number));
        simple->failures.items[number] = 0;
    }
}

// Whether a later job of this job's class might find room although this one has not.
static bool later_job_may_fit(struct simple *simple, uint32_t ticket)
{
    const struct shape *shape = queue_shape_of(&simple->autoscaler->scheduler->queue, ticket);
    uint32_t failures = ++simple->failures.items[shape->job_class->number];
    bool may_be_shorter = simple->blocker && simple->blocker != shape && simple->reservation.nodes;
    return failures < MAX_FAILURES_IN_CLASS &&
           (may_be_shorter || shape != shape->job_class->smallest);
}

// Whether the job has got no nomination, and the scheduler makes later jobs wait for it.
static bool blocks_others(struct simple *simple, uint32_t ticket, enum planning outcome)
{
    struct scheduler *scheduler = simple->autoscaler->scheduler;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (outcome == JOB_IS_NOMINATED || simple->guarantees.starts_all_that_fit || shape->charges)
        return false;
    if (outcome == JOB_LACKS_ROOM)
        return scheduler_fits_up_nodes(scheduler, shape);

    // If the scheduler does not hold it, then it is the nominations of others that fill its limit.
    const struct class_queue *class_queue = queue_class_of(&scheduler->queue, ticket);
    return !class_queue->is_held && class_queue->first == ticket;
}

// Later jobs may be nominated for the very room or licences that such a job lacks, and could not
// start before it. Returns whether any has lost its nomination.
static bool take_nominations_of_later_jobs(struct simple *simple, uint32_t ticket)
{
    if (simple->has_counted_nominations)
        count_nominations(simple, -1);

    size_t count_before = simple->nominations.nominated.count;
    nominations_drop_behind(&simple->nominations, ticket);
    return simple->nominations.nominated.count < count_before;
}

// A job that fits now lacks only a pass, so there is nothing to keep for it.
static void set_blocker(struct simple *simple, struct shape *shape)
{
    struct scheduler *scheduler = simple->autoscaler->scheduler;
    if (pass_fits_now(&scheduler->pass, shape))
        return;

    simple->blocker = shape;
    shape_find_eligible_pools(&scheduler->nodes, shape, simple->blocker_may_use);
}

static void nominate_jobs(struct simple *simple)
{
    const struct queue *queue = &simple->autoscaler->scheduler->queue;
    bool blocker_stops_all =
        simple->guarantees.never_backfills && simple->guarantees.passes_at_each_event;
    bool has_taken_nominations = false;

    simple->blocker = NULL;
    begin_walk(simple);
    while (!queue_walk_is_done(&simple->walk) && !(simple->blocker && blocker_stops_all)) {
        uint32_t ticket = queue_walk_next(&simple->walk);
        uint32_t next = simple->nominations.by_ticket.items[ticket].next;
        enum planning outcome = plan_job(simple, ticket);

        if (!simple->blocker && blocks_others(simple, ticket, outcome)) {
            if (!has_taken_nominations && take_nominations_of_later_jobs(simple, ticket)) {
                has_taken_nominations = true;
                begin_walk(simple);
                continue;
            }
            if (outcome == JOB_LACKS_ROOM)
                set_blocker(simple, queue_shape_of(queue, ticket));
        }

        if (outcome == JOB_IS_NOMINATED ||
            (outcome == JOB_LACKS_ROOM && later_job_may_fit(simple, ticket)))
            queue_walk_add(&simple->walk, next);
    }

    if (simple->has_counted_nominations)
        count_nominations(simple, -1);
}

// The rule.

// While every pool is at its maximum and no node is due to go, nominations would decide nothing.
static bool may_launch_or_remove(const struct autoscaler *autoscaler)
{
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        const struct scaling_pool *pool = &autoscaler->pools.items[index];
        if (autoscaler_room(autoscaler, pool) > 0 ||
            idle_nodes_next_removal(pool) <= autoscaler->now)
            return true;
    }
    return false;
}

static void make_round(struct autoscaler *autoscaler, void *state)
{
    struct simple *simple = state;
    struct nominations *nominations = &simple->nominations;

    // So far the round has launched only what the pools' minimums need.
    for (size_t index = 0; index < autoscaler->decisions.launches.count; index++)
        nominations_update_node(nominations, autoscaler->decisions.launches.items[index]);
    if (nominations->nominated.count > 0)
        nominations_catch_up(nominations);
    idle_nodes_take_back_released(nominations);

    if (nominations->classes_to_nominate.count > 0 && may_launch_or_remove(autoscaler)) {
        nominations_catch_up(nominations);
        nominate_jobs(simple);
        idle_nodes_take_back_released(nominations);
    }
    for (size_t index = 0; index < autoscaler->pools.count; index++)
        idle_nodes_remove(autoscaler, nominations, &autoscaler->pools.items[index]);
}

static void note_job(struct autoscaler *autoscaler, void *state, uint32_t ticket, bool has_joined)
{
    (void)autoscaler;
    struct simple *simple = state;
    nominations_note_job(&simple->nominations, ticket, has_joined);
}

static void *create(struct autoscaler *autoscaler)
{
    struct simple *simple = memory_zeroed(1, sizeof *simple);
    init(simple, autoscaler);
    return simple;
}

static void destroy(void *state)
{
    free_parts(state);
    free(state);
}

static void change_scheduler(struct autoscaler *autoscaler, void *state)
{
    struct simple *simple = state;
    free_parts(simple);
    idle_nodes_take_back_all(autoscaler);
    init(simple, autoscaler);
}

const struct autoscaler_rule AUTOSCALER_SIMPLE = {
    .round = make_round,
    .create = create,
    .destroy = destroy,
    .note_job = note_job,
    .change_scheduler = change_scheduler,
    .idle_timeout = 5 * MINUTE,
};
