// How Kubernetes' cluster-autoscaler removes nodes. A node is unneeded if its use is at or below
// the threshold, and all its pods may be evicted and fit on other nodes. It goes once it has been
// so without a break for more than its pool's idle timeout, but not soon after any pool has grown.
#include "scheduler/pod.h"
#include "scheduler/scaling/kubernetes_state.h"

// Each removal is taken to be over before the next scan.
enum { MAX_REMOVALS_PER_SCAN = 10, MAX_DRAINS_PER_SCAN = 1 };

// The job must run on the node.
static const struct node_alloc *alloc_on(const struct running_job *job, uint32_t node)
{
    const struct node_alloc *alloc = job->allocation.nodes.items;
    while (alloc->node != node)
        alloc++;
    return alloc;
}

// The nodes that are used little.

struct amounts {
    int64_t cpus;
    int64_t memory;
    int64_t gpus;
};

// Expendable pods do not count.
static struct amounts requested_on(const struct cluster_autoscaler *state, uint32_t node)
{
    const struct scheduler *scheduler = state->autoscaler->scheduler;
    const struct node_avail *avail = &scheduler->nodes.avail[node];
    struct amounts requested = {.cpus = avail->spec->cpus - avail->cpus,
                                .memory = avail->spec->memory - avail->memory,
                                .gpus = pool_bookable(avail->spec) - avail_free_gpus(avail)};

    const number_list *jobs = &state->autoscaler->uses[node].jobs;
    for (size_t index = 0; state->has_expendable_pods && index < jobs->count; index++) {
        if (!shape_is_expendable(queue_shape_of(&scheduler->queue, jobs->items[index])))
            continue;

        const struct node_alloc *alloc =
            alloc_on(scheduler->running_by_ticket.items[jobs->items[index]], node);
        requested.cpus -= alloc->cpus;
        requested.memory -= alloc->memory;
        for (uint32_t device = 0; device < alloc->device_count; device++)
            requested.gpus -= alloc->devices[device].amount;
    }
    return requested;
}

static bool is_within_threshold(const struct cluster_autoscaler *state, int64_t used, int64_t total)
{
    return (wide_int)used * WHOLE <= (wide_int)total * state->tuning->utilization_threshold;
}

// On a node with GPUs, only those count.
static bool is_used_little(const struct cluster_autoscaler *state, uint32_t node)
{
    const struct pool *pool = cluster_pool_of(state->autoscaler->cluster, node);
    struct amounts requested = requested_on(state, node);
    if (pool->gpus > 0)
        return is_within_threshold(state, requested.gpus, pool_bookable(pool));
    return is_within_threshold(state, requested.cpus, pool->cpus) &&
           (pool->memory == MEMORY_UNLIMITED ||
            is_within_threshold(state, requested.memory, pool->memory));
}

static bool may_shrink(const struct scaling_pool *pool)
{
    return pool && pool->launched > pool->spec->autoscale.min && pool->idle_timeout != NEVER;
}

static bool is_candidate(const struct cluster_autoscaler *state, uint32_t node)
{
    const struct autoscaler *autoscaler = state->autoscaler;
    return may_shrink(autoscaler_pool_of(autoscaler, node)) &&
           autoscaler->phases[node] != PHASE_BOOTING && is_used_little(state, node);
}

static bool is_empty(const struct cluster_autoscaler *state, uint32_t node)
{
    return state->autoscaler->uses[node].jobs.count == 0;
}

static bool was_unneeded(const struct cluster_autoscaler *state, uint32_t node)
{
    uint64_t last = state->memories[node].unneeded_in;
    return last > 0 && last + 1 == state->scan;
}

// The candidates are looked at in this order, so that a node's clock is not stopped by the pods of
// one that has only just become a candidate.
enum turn { TURN_EMPTY, TURN_WAS_UNNEEDED, TURN_OTHER, TURNS };

static enum turn turn_of(const struct cluster_autoscaler *state, uint32_t node)
{
    if (is_empty(state, node))
        return TURN_EMPTY;
    return was_unneeded(state, node) ? TURN_WAS_UNNEEDED : TURN_OTHER;
}

// Pods are moved to the nodes that are no candidates first, and to the first candidates last.
static void list_candidates_and_destinations(struct cluster_autoscaler *state)
{
    number_list *present = &state->present;
    size_t found = 0;
    state->destinations.count = 0;
    state->last_destination = 0;
    for (size_t index = 0; index < present->count; index++) {
        uint32_t node = present->items[index];
        if (is_candidate(state, node))
            present->items[found++] = node;
        else if (state->autoscaler->phases[node] == PHASE_UP)
            array_push(&state->destinations, node);
    }
    present->count = found;

    state->candidates.count = 0;
    for (enum turn turn = 0; turn < TURNS; turn++) {
        for (size_t index = 0; index < found; index++) {
            if (turn_of(state, present->items[index]) == turn)
                array_push(&state->candidates, present->items[index]);
        }
    }
    for (size_t index = found; index > 0; index--)
        array_push(&state->destinations, state->candidates.items[index - 1]);
}

// Whether a node's pods fit elsewhere.

// A job stays if nothing would start it again. It also stays if its pods must keep some distance
// from one another, since they are moved here one by one.
static bool may_be_evicted(const struct running_job *job, const struct shape *part)
{
    if (request_pod(part->request)->is_bare || part->attrs.no_requeue || job->awaits_room)
        return false;
    if (part->fit_method == FIT_BUNDLES || part->next_group)
        return false;
    return job->allocation.nodes.count == 1 ||
           (shape_fits_by_sum(part) && part->max_per_node >= part->tasks);
}

// The search goes on from where the last pod went, so that it does not pass the full nodes again.
static bool move_pods(struct cluster_autoscaler *state, struct pods *job, uint32_t from)
{
    size_t count = state->destinations.count;
    size_t position = state->last_destination;
    for (size_t step = 0; step < count && job->tasks > 0; step++, position++) {
        if (position >= count)
            position = 0;
        uint32_t node = state->destinations.items[position];
        if (node == from)
            continue;

        int64_t tasks = kubernetes_pods_fitting(job, view_node(&state->planned.view, node));
        if (tasks > 0) {
            kubernetes_put_pods(state, job, tasks, overlay_edit(&state->planned, node));
            state->last_destination = position;
        }
    }
    return job->tasks == 0;
}

static bool move_job(struct cluster_autoscaler *state, uint32_t ticket, uint32_t from)
{
    const struct scheduler *scheduler = state->autoscaler->scheduler;
    const struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (shape_is_expendable(shape))
        return true;

    const struct running_job *job = scheduler->running_by_ticket.items[ticket];
    const struct node_alloc *alloc = alloc_on(job, from);
    struct pods pods = {.part = shape_part(shape, alloc->part), .jobs = 1, .tasks = alloc->tasks};
    return pods.part && may_be_evicted(job, pods.part) && move_pods(state, &pods, from);
}

// Plans the move of all the node's pods, or of none.
static bool move_all_jobs(struct cluster_autoscaler *state, uint32_t from)
{
    const number_list *jobs = &state->autoscaler->uses[from].jobs;
    size_t destination_before = state->last_destination;
    state->move_count = 0;

    bool have_all_moved = true;
    for (size_t index = 0; have_all_moved && index < jobs->count; index++)
        have_all_moved = move_job(state, jobs->items[index], from);

    for (size_t index = 0; index < state->move_count; index++) {
        const struct node_alloc *alloc = state->moves.items[index].nodes.items;
        if (have_all_moved)
            state->memories[alloc->node].wanted_in = state->scan;
        else
            avail_release(overlay_edit(&state->planned, alloc->node), alloc);
    }
    if (!have_all_moved)
        state->last_destination = destination_before;
    return have_all_moved;
}

static bool is_unneeded(struct cluster_autoscaler *state, uint32_t node)
{
    struct autoscaler *autoscaler = state->autoscaler;
    struct node_memory *memory = &state->memories[node];
    if (memory->wanted_in == state->scan)
        return false;
    if (is_empty(state, node))
        return true;

    // Unless some node has changed, the check would only fail again, and needs no scan.
    uint64_t as_of = autoscaler->scheduler->nodes.log_end;
    if (autoscaler->now < memory->recheck_at) {
        if (memory->failed_as_of != as_of)
            autoscaler_ask_for_round(autoscaler, memory->recheck_at);
        return false;
    }

    if (move_all_jobs(state, node))
        return true;
    memory->recheck_at = autoscaler->now + state->tuning->recheck_timeout;
    memory->failed_as_of = as_of;
    return false;
}

static void find_unneeded_nodes(struct cluster_autoscaler *state)
{
    // The candidates are the last destinations, backwards. One that is unneeded takes no pods.
    number_list *destinations = &state->destinations;
    size_t position = destinations->count;
    for (size_t index = 0; index < state->candidates.count; index++) {
        uint32_t node = state->candidates.items[index];
        position--;
        if (!is_unneeded(state, node))
            continue;

        destinations->items[position] = array_last(destinations);
        destinations->count--;
        if (!was_unneeded(state, node))
            state->memories[node].unneeded_since = state->autoscaler->now;
        state->memories[node].unneeded_in = state->scan;
    }
}

// Removing.

static void remove_nodes_that_are_due(struct cluster_autoscaler *state)
{
    struct autoscaler *autoscaler = state->autoscaler;
    int removals = 0;
    int drains = 0;
    for (size_t index = 0; index < state->candidates.count; index++) {
        uint32_t node = state->candidates.items[index];
        struct node_memory *memory = &state->memories[node];
        const struct scaling_pool *pool = autoscaler_pool_of(autoscaler, node);
        if (memory->unneeded_in != state->scan || !may_shrink(pool))
            continue;

        int64_t due = memory->unneeded_since + pool->idle_timeout + 1;
        due = max_i64(due, state->no_removal_until);
        bool needs_drain = !is_empty(state, node);
        if (due > autoscaler->now || removals == MAX_REMOVALS_PER_SCAN ||
            (needs_drain && drains == MAX_DRAINS_PER_SCAN)) {
            autoscaler_ask_for_round(autoscaler, due);
            continue;
        }

        autoscaler_remove(autoscaler, node);
        *memory = (struct node_memory){0};
        removals++;
        drains += needs_drain;
    }
}

void kubernetes_shrink(struct cluster_autoscaler *state)
{
    list_candidates_and_destinations(state);
    find_unneeded_nodes(state);
    remove_nodes_that_are_due(state);
}
