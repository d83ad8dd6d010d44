// How Kubernetes' cluster-autoscaler adds nodes. Of the pods that fit no node which is up or
// booting, each pool packs as many as it can on fresh nodes. The one pool that would leave least of
// its CPUs and memory unused then grows. GPUs, prices and the number of pods helped do not count.
#include "base/util/memory.h"
#include "scheduler/scaling/kubernetes_state.h"
#include "scheduler/scaling/survey.h"

// Nodes that are filled in order.
struct packing {
    struct cluster_autoscaler *state;
    struct overlay *overlay;
    number_list nodes;

    // If it is set, a node of this pool is added whenever the others have no room.
    const struct scaling_pool *pool;
    double cpus; // that the pods take
    double memory;
};

// Shows a node that has not booted as it will be.
static void open_node(struct overlay *overlay, uint32_t node)
{
    overlay_edit(overlay, node)->is_closed = false;
}

// Adds a fresh node, if the pool has room for one and it would take some of the job's pods.
static bool add_fresh_node(struct packing *packing, const struct pods *job)
{
    const struct autoscaler *autoscaler = packing->state->autoscaler;
    if (!packing->pool || packing->nodes.count >= autoscaler_room(autoscaler, packing->pool))
        return false;

    uint32_t place = 0;
    if (packing->nodes.count > 0)
        place = autoscaler->places[array_last(&packing->nodes)] + 1;
    uint32_t node = autoscaler_next_absent(autoscaler, packing->pool, place);
    if (node == NO_INDEX)
        return false;

    open_node(packing->overlay, node);
    if (kubernetes_pods_fitting(job, view_node(&packing->overlay->view, node)) == 0)
        return false;
    array_push(&packing->nodes, node);
    return true;
}

// Puts as many of one job's pods as fit on the nodes from `*first` on. It moves that past the nodes
// which are of no use to an equal job either.
static void pack_job(struct packing *packing, struct pods *job, size_t *first)
{
    struct cluster_autoscaler *state = packing->state;
    int64_t tasks_at_first = job->tasks;
    for (size_t index = *first; job->tasks > 0; index++) {
        if (index == packing->nodes.count && !add_fresh_node(packing, job))
            return;

        uint32_t node = packing->nodes.items[index];
        int64_t tasks = kubernetes_pods_fitting(job, view_node(&packing->overlay->view, node));
        if (tasks == 0) {
            if (job->tasks == tasks_at_first)
                *first = index + 1;
            continue;
        }

        state->move_count = 0;
        const struct node_alloc *alloc =
            kubernetes_put_pods(state, job, tasks, overlay_edit(packing->overlay, node));
        packing->cpus += (double)alloc->cpus;
        packing->memory += (double)alloc->memory;
        state->memories[node].wanted_in = state->scan;
    }
}

// The nodes that exist.

// When a shape's waiting jobs joined the queue, one after another.
struct queue_times {
    const struct autoscaler *autoscaler;
    struct demand demand;
    uint32_t ticket; // in the shape's class
    int64_t passed;  // how many of the shape's jobs come before that
};

// Each call must be for a later job than the last. They are counted from 0.
static int64_t time_of_job(struct queue_times *times, int64_t job)
{
    const struct queue *queue = &times->autoscaler->scheduler->queue;
    if (job == 0)
        return times->demand.since;

    for (; times->ticket != NO_INDEX; times->ticket = queue->entries.items[times->ticket].next) {
        if (queue_shape_of(queue, times->ticket) != times->demand.shape)
            continue;
        if (times->passed == job)
            return times->autoscaler->queued_at.items[times->ticket];
        times->passed++;
    }
    return times->demand.since;
}

static void place_part(struct packing *packing, struct demand demand, const struct shape *part)
{
    struct cluster_autoscaler *state = packing->state;
    const struct queue *queue = &state->autoscaler->scheduler->queue;
    struct queue_times times = {
        .autoscaler = state->autoscaler,
        .demand = demand,
        .ticket = queue->classes.items[demand.shape->job_class->number].first,
    };

    size_t first = 0;
    for (int64_t job = 0; job < demand.jobs; job++) {
        struct pods pods = {.part = part, .jobs = 1, .tasks = part->tasks};
        pack_job(packing, &pods, &first);
        if (pods.tasks == 0)
            continue;

        pods.since = time_of_job(&times, job);
        bool has_found_nothing = pods.tasks == part->tasks;
        if (has_found_nothing)
            pods.jobs = demand.jobs - job;
        array_push(&state->unplaced, pods);
        if (has_found_nothing)
            return;
    }
}

static void list_demands(struct cluster_autoscaler *state)
{
    demand_list *demands = &state->demands;
    demand_list_all(state->autoscaler, &state->walk, demands);

    size_t kept = 0;
    for (size_t index = 0; index < demands->count; index++) {
        if (!shape_is_expendable(demands->items[index].shape))
            demands->items[kept++] = demands->items[index];
    }
    demands->count = kept;
}

void kubernetes_place_waiting_pods(struct cluster_autoscaler *state)
{
    const struct autoscaler *autoscaler = state->autoscaler;
    state->unplaced.count = 0;
    list_demands(state);
    if (state->demands.count == 0)
        return;

    struct packing packing = {.state = state, .overlay = &state->planned};
    for (size_t index = 0; index < state->present.count; index++) {
        uint32_t node = state->present.items[index];
        if (autoscaler->phases[node] == PHASE_BOOTING &&
            autoscaler->scheduler->nodes.states[node] == NODE_UP)
            open_node(&state->planned, node);
        array_push(&packing.nodes, node);
    }

    for (size_t index = 0; index < state->demands.count; index++) {
        struct demand demand = state->demands.items[index];
        const struct shape *part = survey_alternative(autoscaler, demand.shape);
        for (; part; part = part->next_group)
            place_part(&packing, demand, part);
    }
    array_free(&packing.nodes);
}

int64_t kubernetes_time_to_grow(const struct cluster_autoscaler *state)
{
    int64_t oldest = NEVER;
    int64_t oldest_with_gpus = NEVER;
    for (size_t index = 0; index < state->unplaced.count; index++) {
        const struct pods *pods = &state->unplaced.items[index];
        oldest = min_i64(oldest, pods->since);
        if (pods->part->gpus > 0)
            oldest_with_gpus = min_i64(oldest_with_gpus, pods->since);
    }

    if (oldest == NEVER)
        return NEVER;
    if (oldest_with_gpus == NEVER)
        return oldest + state->tuning->pod_age;
    return max_i64(oldest + state->tuning->pod_age, oldest_with_gpus + state->tuning->gpu_pod_age);
}

// Fresh nodes.

struct sized_pods {
    const struct pods *pods;
    double share; // of a node's CPUs, plus that of its memory
};

static int largest_first(const void *first, const void *second)
{
    const struct sized_pods *a = first;
    const struct sized_pods *b = second;
    if (a->share != b->share)
        return a->share > b->share ? -1 : 1;
    return compare_i64(a->pods - b->pods, 0);
}

// The caller frees the list.
static struct sized_pods *sort_for_pool(const struct cluster_autoscaler *state,
                                        const struct pool *pool)
{
    struct sized_pods *sorted = memory_zeroed(state->unplaced.count, sizeof *sorted);
    for (size_t index = 0; index < state->unplaced.count; index++) {
        const struct pods *pods = &state->unplaced.items[index];
        sorted[index].pods = pods;
        sorted[index].share = ratio((double)pods->part->cpus, (double)pool->cpus) +
                              ratio((double)pods->part->memory, (double)pool->memory);
    }
    qsort(sorted, state->unplaced.count, sizeof *sorted, largest_first);
    return sorted;
}

static void pack_equal_jobs(struct packing *packing, const struct pods *pods)
{
    size_t first = 0;
    for (int64_t left = pods->jobs; left > 0; left--) {
        struct pods job = *pods;
        pack_job(packing, &job, &first);
        if (job.tasks == pods->tasks)
            return;
    }
}

// The caller frees the result's nodes.
static struct packing pack_fresh_nodes(struct cluster_autoscaler *state,
                                       const struct scaling_pool *pool)
{
    struct packing packing = {.state = state, .overlay = &state->fresh, .pool = pool};
    overlay_begin(&state->fresh, &state->autoscaler->scheduler->nodes.free);

    struct sized_pods *sorted = sort_for_pool(state, pool->spec);
    for (size_t index = 0; index < state->unplaced.count; index++) {
        const struct pods *pods = sorted[index].pods;
        if (survey_pool_takes(state->autoscaler, pool->spec->number, pods->part))
            pack_equal_jobs(&packing, pods);
    }
    free(sorted);
    return packing;
}

// The memory of a pool that states none counts as all unused.
static double waste_of(const struct packing *packing)
{
    const struct pool *pool = packing->pool->spec;
    double nodes = (double)packing->nodes.count;
    double waste = 2 - ratio(packing->cpus, nodes * (double)pool->cpus);
    if (pool->memory == MEMORY_UNLIMITED)
        return waste;
    return waste - ratio(packing->memory, nodes * (double)pool->memory);
}

// Kubernetes breaks a tie at random. Here the first pool wins.
bool kubernetes_grow(struct cluster_autoscaler *state)
{
    struct autoscaler *autoscaler = state->autoscaler;
    struct packing best = {0};
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        struct packing packing = pack_fresh_nodes(state, &autoscaler->pools.items[index]);
        if (packing.nodes.count > 0 && (!best.pool || waste_of(&packing) < waste_of(&best))) {
            array_free(&best.nodes);
            best = packing;
        } else {
            array_free(&packing.nodes);
        }
    }

    for (size_t index = 0; index < best.nodes.count; index++)
        autoscaler_launch(autoscaler, best.nodes.items[index]);
    array_free(&best.nodes);
    return best.pool != NULL;
}
