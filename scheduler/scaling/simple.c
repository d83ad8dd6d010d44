// The default rule. At once, it launches the cheapest nodes that let waiting jobs start, and it
// removes a node that has been idle for its pool's timeout.
//
// It goes through the jobs that have no claim, in queue order, and finds each some room. A job gets
// all its nodes or none, so nothing is paid for a job that would go on waiting. For the same reason
// it launches nothing that backfill would keep for an earlier job.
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
    struct claims claims;
    struct room_search search;
    struct policy_guarantees guarantees;
    struct easy_reservation reservation; // zeroed unless the policy looks ahead

    // The round that is under way.
    struct queue_walk walk;
    ARRAY(uint32_t) failures; // by class
    bool has_counted_claims;  // towards their quotas and limits
    uint32_t ticket;          // the job that room is sought for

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
    claims_init(&simple->claims, autoscaler);
    room_search_init(&simple->search, &simple->claims);
    if (scheduler->nodes.releases)
        easy_reservation_init(&simple->reservation, &scheduler->fitter);
}

static void free_parts(struct simple *simple)
{
    if (simple->reservation.nodes)
        easy_reservation_free(&simple->reservation);
    room_search_free(&simple->search);
    claims_free(&simple->claims);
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
static void count_claims(struct simple *simple, int64_t jobs)
{
    const struct claims *claims = &simple->claims;
    for (size_t index = 0; index < claims->claimed.count; index++) {
        uint32_t ticket = claims->claimed.items[index];
        demand_count(simple->autoscaler->scheduler, ticket, claims->by_ticket.items[ticket].part,
                     simple->autoscaler->now, jobs);
    }
    simple->has_counted_claims = jobs > 0;
}

static void claim_room_found(struct simple *simple, uint32_t ticket, const struct shape *part)
{
    struct autoscaler *autoscaler = simple->autoscaler;
    const struct allocation *found = &simple->search.found;
    for (size_t index = 0; index < found->nodes.count; index++) {
        uint32_t node = found->nodes.items[index].node;
        if (autoscaler->phases[node] == PHASE_ABSENT) {
            autoscaler_launch(autoscaler, node);
            claims_update_node(&simple->claims, node);
        }
    }

    // A launch may list further nodes, and none of those has a claim.
    claims_catch_up(&simple->claims);
    claims_add(&simple->claims, ticket, part, found);
    if (simple->has_counted_claims)
        demand_count(autoscaler->scheduler, ticket, part, autoscaler->now, 1);
}

enum planning { JOB_HAS_CLAIM, JOB_LACKS_ROOM, JOB_IS_HELD };

static enum planning plan_job(struct simple *simple, uint32_t ticket)
{
    struct scheduler *scheduler = simple->autoscaler->scheduler;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (!simple->has_counted_claims && demand_is_limited(scheduler, shape))
        count_claims(simple, 1);

    simple->ticket = ticket;
    struct node_veto veto = {.applies = is_kept_for_blocker, .context = simple};
    enum planning outcome = JOB_IS_HELD;
    for (const struct shape *part = shape; part; part = part->alternative) {
        if (!demand_may_start(scheduler, shape, part, simple->autoscaler->now))
            continue;

        if (room_search_run(&simple->search, ticket, part, veto)) {
            claim_room_found(simple, ticket, part);
            return JOB_HAS_CLAIM;
        }
        outcome = JOB_LACKS_ROOM;
    }
    return outcome;
}

static void begin_walk(struct simple *simple)
{
    struct claims *claims = &simple->claims;
    queue_walk_begin_empty(&simple->walk, &simple->autoscaler->scheduler->queue);
    while (simple->failures.count < claims->by_class.count)
        array_push(&simple->failures, 0);

    for (size_t index = 0; index < claims->classes_unclaimed.count; index++) {
        uint32_t number = claims->classes_unclaimed.items[index];
        queue_walk_add(&simple->walk, claims_first_unclaimed(claims, number));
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

// Whether the job has got no claim, and the scheduler makes later jobs wait for it.
static bool blocks_others(struct simple *simple, uint32_t ticket, enum planning outcome)
{
    struct scheduler *scheduler = simple->autoscaler->scheduler;
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (outcome == JOB_HAS_CLAIM || simple->guarantees.starts_all_that_fit || shape->charges)
        return false;
    if (outcome == JOB_LACKS_ROOM)
        return scheduler_fits_up_nodes(scheduler, shape);

    // If the scheduler does not hold it, then it is the claims of others that fill its limit.
    const struct class_queue *class_queue = queue_class_of(&scheduler->queue, ticket);
    return !class_queue->is_held && class_queue->first == ticket;
}

// Later jobs may have claimed the very room or licences that such a job lacks, and could not start
// before it. Returns whether any has lost its claim.
static bool take_claims_of_later_jobs(struct simple *simple, uint32_t ticket)
{
    if (simple->has_counted_claims)
        count_claims(simple, -1);

    size_t claims_before = simple->claims.claimed.count;
    claims_drop_behind(&simple->claims, ticket);
    return simple->claims.claimed.count < claims_before;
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

static void plan_unclaimed_jobs(struct simple *simple)
{
    const struct queue *queue = &simple->autoscaler->scheduler->queue;
    bool blocker_stops_all =
        simple->guarantees.never_backfills && simple->guarantees.passes_at_each_event;
    bool has_taken_claims = false;

    simple->blocker = NULL;
    begin_walk(simple);
    while (!queue_walk_is_done(&simple->walk) && !(simple->blocker && blocker_stops_all)) {
        uint32_t ticket = queue_walk_next(&simple->walk);
        uint32_t next = simple->claims.by_ticket.items[ticket].next;
        enum planning outcome = plan_job(simple, ticket);

        if (!simple->blocker && blocks_others(simple, ticket, outcome)) {
            if (!has_taken_claims && take_claims_of_later_jobs(simple, ticket)) {
                has_taken_claims = true;
                begin_walk(simple);
                continue;
            }
            if (outcome == JOB_LACKS_ROOM)
                set_blocker(simple, queue_shape_of(queue, ticket));
        }

        if (outcome == JOB_HAS_CLAIM ||
            (outcome == JOB_LACKS_ROOM && later_job_may_fit(simple, ticket)))
            queue_walk_add(&simple->walk, next);
    }

    if (simple->has_counted_claims)
        count_claims(simple, -1);
}

// The rule.

// While every pool is at its maximum and no node is due to go, claims would decide nothing.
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
    struct claims *claims = &simple->claims;

    // So far the round has launched only what the pools' minimums need.
    for (size_t index = 0; index < autoscaler->decisions.launches.count; index++)
        claims_update_node(claims, autoscaler->decisions.launches.items[index]);
    if (claims->claimed.count > 0)
        claims_catch_up(claims);
    idle_nodes_take_back_released(claims);

    if (claims->classes_unclaimed.count > 0 && may_launch_or_remove(autoscaler)) {
        claims_catch_up(claims);
        plan_unclaimed_jobs(simple);
        idle_nodes_take_back_released(claims);
    }
    for (size_t index = 0; index < autoscaler->pools.count; index++)
        idle_nodes_remove(autoscaler, claims, &autoscaler->pools.items[index]);
}

static void note_job(struct autoscaler *autoscaler, void *state, uint32_t ticket, bool has_joined)
{
    (void)autoscaler;
    struct simple *simple = state;
    claims_note_job(&simple->claims, ticket, has_joined);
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
    for (uint32_t node = 0; node < autoscaler->cluster->nodes.count; node++)
        array_push(&simple->claims.released_nodes, node);
    idle_nodes_take_back_released(&simple->claims);

    free_parts(simple);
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
