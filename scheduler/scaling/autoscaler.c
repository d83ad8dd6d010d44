#include "scheduler/scaling/autoscaler.h"

#include "base/util/memory.h"
#include "scheduler/core/state.h"
#include "scheduler/scaling/listing.h"

// With no boot and no timeout, a node could otherwise come and go for ever within one instant.
#define SHORTEST_STAY SECOND

// Following the scheduler's jobs.

static void update_idleness(struct autoscaler *autoscaler, uint32_t node, int64_t time)
{
    struct node_use *use = &autoscaler->uses[node];
    struct scaling_pool *pool = autoscaler_pool_of(autoscaler, node);
    uint32_t place = autoscaler->places[node];
    enum node_phase phase = autoscaler->phases[node];

    if (use->jobs.count > 0 || phase == PHASE_ABSENT || phase == PHASE_BOOTING) {
        use->idle_since = NEVER;
        heap_remove(&pool->idle, place);
    } else if (use->idle_since == NEVER) {
        use->idle_since = time;
        if (pool->idle_timeout == 0)
            use->idle_since = max_i64(time, use->launched + SHORTEST_STAY);
        heap_set(&pool->idle, place, use->idle_since, place);
    }
}

// A job with unequal bundles is listed once for each of its allocations on a node.
static void note_allocation(void *context, const struct running_job *job, int32_t sign,
                            int64_t time)
{
    struct autoscaler *autoscaler = context;
    autoscaler->changes++;

    // If it returns to the queue, it waits anew.
    if (job->ticket < autoscaler->dated_jobs.count)
        autoscaler->dated_jobs.items[job->ticket] = 0;

    for (size_t index = 0; index < job->allocation.nodes.count; index++) {
        uint32_t node = job->allocation.nodes.items[index].node;
        if (!autoscaler_pool_of(autoscaler, node))
            continue;

        if (sign > 0)
            array_push(&autoscaler->uses[node].jobs, job->ticket);
        else
            number_list_remove(&autoscaler->uses[node].jobs, job->ticket);
        update_idleness(autoscaler, node, time);
    }
}

static void tell_rule_of_job(struct autoscaler *autoscaler, uint32_t ticket, bool has_joined)
{
    if (autoscaler->rule->note_job)
        autoscaler->rule->note_job(autoscaler, autoscaler->rule_state, ticket, has_joined);
}

static void note_job(void *context, uint32_t ticket, bool has_joined)
{
    struct autoscaler *autoscaler = context;
    if (has_joined) {
        listing_cover_job(autoscaler, queue_shape_of(&autoscaler->scheduler->queue, ticket));
        array_push(&autoscaler->newly_queued, ticket);
    }
    tell_rule_of_job(autoscaler, ticket, has_joined);
}

static void watch_scheduler(struct autoscaler *autoscaler, struct scheduler *scheduler)
{
    autoscaler->scheduler = scheduler;
    scheduler->watcher = (struct allocation_watcher){note_allocation, autoscaler};
    scheduler->queue.watcher = (struct queue_watcher){note_job, autoscaler};
}

// Making one.

static void add_pool(struct autoscaler *autoscaler, const struct pool *spec)
{
    struct scaling_pool pool = {
        .spec = spec,
        .idle_timeout = spec->autoscale.idle,
        .nodes = arena_zeroed(&autoscaler->arena, spec->nodes, sizeof *pool.nodes),
    };
    if (pool.idle_timeout == IDLE_BY_RULE)
        pool.idle_timeout = autoscaler->rule->idle_timeout;

    bitset_init(&pool.absent, spec->nodes);
    bitset_init(&pool.present, spec->nodes);
    array_push(&autoscaler->pools, pool);
    autoscaler->lacking += spec->autoscale.min;
}

static void add_pools(struct autoscaler *autoscaler)
{
    const struct cluster *cluster = autoscaler->cluster;
    for (size_t number = 0; number < cluster->pools.count; number++) {
        if (cluster->pools.items[number].autoscale.is_on)
            add_pool(autoscaler, &cluster->pools.items[number]);
    }

    autoscaler->by_pool = (struct scaling_pool **)arena_zeroed(
        &autoscaler->arena, cluster->pools.count, sizeof(struct scaling_pool *));
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        struct scaling_pool *pool = &autoscaler->pools.items[index];
        autoscaler->by_pool[pool->spec->number] = pool;
    }
}

static void add_nodes(struct autoscaler *autoscaler)
{
    struct arena *arena = &autoscaler->arena;
    size_t count = autoscaler->cluster->nodes.count;
    autoscaler->phases = arena_zeroed(arena, count, sizeof *autoscaler->phases);
    autoscaler->places = arena_zeroed(arena, count, sizeof *autoscaler->places);
    autoscaler->uses = arena_zeroed(arena, count, sizeof *autoscaler->uses);

    uint32_t *seen = arena_zeroed(arena, autoscaler->cluster->pools.count, sizeof *seen);
    for (uint32_t node = 0; node < count; node++) {
        autoscaler->uses[node].idle_since = NEVER;
        struct scaling_pool *pool = autoscaler_pool_of(autoscaler, node);
        if (!pool)
            continue;

        uint32_t place = seen[pool->spec->number]++;
        autoscaler->places[node] = place;
        autoscaler->phases[node] = PHASE_ABSENT;
        pool->nodes[place] = node;
        bitset_add(&pool->absent, place);
    }
}

struct autoscaler *autoscaler_create(struct scheduler *scheduler)
{
    struct autoscaler *autoscaler = memory_zeroed(1, sizeof *autoscaler);
    autoscaler->cluster = scheduler->catalog.cluster;
    autoscaler->rule = scheduler->rules.autoscaler;
    autoscaler->last_round = -1;
    autoscaler->next_round = NEVER;
    watch_scheduler(autoscaler, scheduler);

    add_pools(autoscaler);
    add_nodes(autoscaler);
    listing_begin(autoscaler);
    if (autoscaler->rule->create)
        autoscaler->rule_state = autoscaler->rule->create(autoscaler);
    return autoscaler;
}

void autoscaler_destroy(struct autoscaler *autoscaler)
{
    if (autoscaler->rule->destroy)
        autoscaler->rule->destroy(autoscaler->rule_state);

    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        struct scaling_pool *pool = &autoscaler->pools.items[index];
        for (uint32_t place = 0; place < pool->listed; place++)
            array_free(&autoscaler->uses[pool->nodes[place]].jobs);
        bitset_free(&pool->absent);
        bitset_free(&pool->present);
        heap_free(&pool->idle);
    }
    array_free(&autoscaler->pools);
    array_free(&autoscaler->queued_at);
    array_free(&autoscaler->dated_jobs);
    array_free(&autoscaler->newly_queued);
    array_free(&autoscaler->decisions.launches);
    array_free(&autoscaler->decisions.removals);
    arena_free(&autoscaler->arena);
    free(autoscaler);
}

void autoscaler_change_scheduler(struct autoscaler *autoscaler, struct scheduler *scheduler)
{
    watch_scheduler(autoscaler, scheduler);
    autoscaler->as_of = UINT64_MAX;
    if (autoscaler->rule->change_scheduler)
        autoscaler->rule->change_scheduler(autoscaler, autoscaler->rule_state);
    autoscaler_note_waiting_jobs(autoscaler);
}

void autoscaler_note_waiting_jobs(struct autoscaler *autoscaler)
{
    const struct queue *queue = &autoscaler->scheduler->queue;
    for (size_t number = 0; number < queue->classes.count; number++) {
        uint32_t ticket = queue->classes.items[number].first;
        for (; ticket != NO_INDEX; ticket = queue->entries.items[ticket].next)
            tell_rule_of_job(autoscaler, ticket, true);
    }
}

// The phases of nodes.

static uint32_t lack_of(const struct scaling_pool *pool)
{
    return (uint32_t)max_i64((int64_t)pool->spec->autoscale.min - pool->launched, 0);
}

// `sign` is 1 to count a node of the pool in this phase, and -1 to take that back.
static void count_phase(struct autoscaler *autoscaler, struct scaling_pool *pool,
                        enum node_phase phase, int32_t sign)
{
    if (phase != PHASE_ABSENT) {
        autoscaler->lacking -= lack_of(pool);
        pool->launched += (uint32_t)sign;
        autoscaler->lacking += lack_of(pool);
        autoscaler->launched += (uint32_t)sign;
    }
    if (phase == PHASE_BOOTING)
        pool->booting += (uint32_t)sign;
}

void autoscaler_set_phase(struct autoscaler *autoscaler, uint32_t node, enum node_phase phase,
                          int64_t now)
{
    struct scaling_pool *pool = autoscaler_pool_of(autoscaler, node);
    uint32_t place = autoscaler->places[node];
    count_phase(autoscaler, pool, autoscaler->phases[node], -1);
    autoscaler->phases[node] = (uint8_t)phase;
    count_phase(autoscaler, pool, phase, 1);

    bitset_add(phase == PHASE_ABSENT ? &pool->absent : &pool->present, place);
    bitset_remove(phase == PHASE_ABSENT ? &pool->present : &pool->absent, place);
    update_idleness(autoscaler, node, now);
    autoscaler->changes++;

    listing_cover_node(autoscaler, node);
    scheduler_set_presence(autoscaler->scheduler, node,
                           phase == PHASE_UP ? NODE_PRESENT : NODE_ABSENT);
}

uint32_t autoscaler_room(const struct autoscaler *autoscaler, const struct scaling_pool *pool)
{
    int64_t room = pool->spec->nodes - pool->launched;
    int64_t most = autoscaler->cluster->max_scaled_nodes;
    int64_t taken = autoscaler->launched + autoscaler->lacking - lack_of(pool);
    if (most > 0)
        room = min_i64(room, max_i64(most - taken, 0));
    return (uint32_t)room;
}

uint32_t autoscaler_next_absent(const struct autoscaler *autoscaler,
                                const struct scaling_pool *pool, uint32_t place)
{
    const uint8_t *states = autoscaler->scheduler->nodes.states;
    size_t next = bitset_next(&pool->absent, place);
    for (; next != BITSET_NONE; next = bitset_next(&pool->absent, next + 1)) {
        if (states[pool->nodes[next]] == NODE_UP)
            return pool->nodes[next];
    }
    return NO_INDEX;
}

void autoscaler_launch(struct autoscaler *autoscaler, uint32_t node)
{
    INVARIANT(autoscaler->phases[node] == PHASE_ABSENT);
    INVARIANT(autoscaler_room(autoscaler, autoscaler_pool_of(autoscaler, node)) > 0);
    autoscaler->uses[node].launched = autoscaler->now;
    autoscaler_set_phase(autoscaler, node, PHASE_BOOTING, autoscaler->now);
    array_push(&autoscaler->decisions.launches, node);
}

void autoscaler_remove(struct autoscaler *autoscaler, uint32_t node)
{
    INVARIANT(autoscaler->phases[node] == PHASE_UP || autoscaler->phases[node] == PHASE_LEAVING);
    bool has_jobs = autoscaler->uses[node].jobs.count > 0;
    struct node_removal removal = {node, .cause = has_jobs ? REMOVAL_DRAINED : REMOVAL_IDLE};
    autoscaler_set_phase(autoscaler, node, PHASE_ABSENT, autoscaler->now);
    array_push(&autoscaler->decisions.removals, removal);
}

// Rounds.

void autoscaler_ask_for_round(struct autoscaler *autoscaler, int64_t time)
{
    if (time == NEVER)
        return;

    time = max_i64(time, autoscaler->now);
    if (autoscaler->rule->interval) {
        int64_t interval = autoscaler->rule->interval(&autoscaler->scheduler->policy);
        time = max_i64(time, autoscaler->last_round + 1);
        time = (time + interval - 1) / interval * interval;
    }
    autoscaler->next_round = min_i64(autoscaler->next_round, time);
}

// None of the three counts ever falls, so the sum stays the same only if all do.
static uint64_t count_changes(const struct autoscaler *autoscaler)
{
    const struct scheduler *scheduler = autoscaler->scheduler;
    return autoscaler->changes + scheduler->queue.log_end + scheduler->nodes.log_end;
}

static void launch_up_to_min(struct autoscaler *autoscaler, const struct scaling_pool *pool)
{
    while (pool->launched < pool->spec->autoscale.min && autoscaler_room(autoscaler, pool) > 0) {
        uint32_t node = autoscaler_next_absent(autoscaler, pool, 0);
        if (node == NO_INDEX)
            return;
        autoscaler_launch(autoscaler, node);
    }
}

static void make_round(struct autoscaler *autoscaler)
{
    autoscaler->last_round = autoscaler->now;
    autoscaler->next_round = NEVER;
    for (size_t index = 0; index < autoscaler->pools.count; index++)
        launch_up_to_min(autoscaler, &autoscaler->pools.items[index]);
    autoscaler->rule->round(autoscaler, autoscaler->rule_state);

    // A removal leaves room under a maximum, for another kind of node perhaps.
    if (autoscaler->decisions.removals.count > 0 && scheduler_has_waiting(autoscaler->scheduler))
        autoscaler_ask_for_round(autoscaler, autoscaler->now);
}

// The queue does not know the time, but a job joins it in the instant of the next update. One
// that has only moved to another variant of its shape keeps its time.
static void date_new_jobs(struct autoscaler *autoscaler)
{
    while (autoscaler->newly_queued.count > 0) {
        uint32_t ticket = array_pop(&autoscaler->newly_queued);
        while (autoscaler->queued_at.count <= ticket) {
            array_push(&autoscaler->queued_at, 0);
            array_push(&autoscaler->dated_jobs, 0);
        }

        uint64_t job = queue_sequence_of(&autoscaler->scheduler->queue, ticket) + 1;
        if (autoscaler->dated_jobs.items[ticket] != job)
            autoscaler->queued_at.items[ticket] = autoscaler->now;
        autoscaler->dated_jobs.items[ticket] = job;
    }
}

const struct scaling_decisions *autoscaler_update(struct autoscaler *autoscaler, int64_t now)
{
    autoscaler->now = now;
    autoscaler->decisions.launches.count = 0;
    autoscaler->decisions.removals.count = 0;
    date_new_jobs(autoscaler);

    if (count_changes(autoscaler) != autoscaler->as_of)
        autoscaler_ask_for_round(autoscaler, now);
    if (autoscaler->next_round <= now)
        make_round(autoscaler);
    autoscaler->as_of = count_changes(autoscaler);
    return &autoscaler->decisions;
}
