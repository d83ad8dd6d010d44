#include "scheduler/scheduler.h"

#include "base/util/memory.h"
#include "scheduler/core/state.h"
#include "scheduler/nodes/rejection.h"
#include "scheduler/placement/score_cache.h"

struct scheduler *scheduler_create(const struct cluster *cluster, const struct policy *policy,
                                   uint64_t seed)
{
    struct scheduler *scheduler = memory_zeroed(1, sizeof *scheduler);
    scheduler->policy = *policy;
    scheduler->rules = rules_of(policy);
    scheduler->seed = mix64(seed);
    scheduler->lowest_priority = INT64_MAX;
    scheduler->is_changeable = policy_tells_users_apart(policy) || scheduler->rules.order->prepare;
    scheduler->slurm_timers =
        (struct slurm_timers){false, NEVER, NEVER, .last_main = -DURATION_MAX};
    catalog_init(&scheduler->catalog, cluster, policy_respects_gpu_memory(policy));
    scheduler->requests = (struct request_set){
        .cluster = cluster, .counts_gpu_memory = policy_respects_gpu_memory(policy)};
    accounts_init(&scheduler->accounts, &scheduler->policy, cluster);
    scheduler->empty_rooms =
        arena_zeroed(&scheduler->arena, cluster->pools.count, sizeof(struct node_avail));
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++)
        scheduler->empty_rooms[pool] = avail_of_pool(&scheduler->catalog, pool, &scheduler->arena);

    bool plans = scheduler->rules.backfill->uses_limits;
    nodes_init(&scheduler->nodes, &scheduler->catalog, plans);
    fitter_init(&scheduler->fitter, &scheduler->nodes);
    scheduler->search.nodes = &scheduler->nodes;
    scheduler->search.cluster = cluster;
    if (scheduler->rules.placement->scorer)
        scheduler->search.score_cache = score_cache_create(scheduler->rules.placement->scorer,
                                                           &scheduler->nodes, &scheduler->catalog);
    if (plans) {
        forecasts_init(&scheduler->forecasts, &scheduler->nodes);
        plan_init(&scheduler->plan, &scheduler->forecasts, &scheduler->fitter);
        reservation_init(&scheduler->reservation, &scheduler->plan);
    }
    return scheduler;
}

static void free_allocations(allocation_list *list)
{
    for (size_t index = 0; index < list->count; index++) {
        if (list->items[index])
            allocation_free(list->items[index]);
        free(list->items[index]);
    }
    array_free(list);
}

void scheduler_destroy(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    free_allocations(&scheduler->running);
    free_allocations(&scheduler->spare_allocations);
    free_allocations(&scheduler->evicted_allocations);
    for (size_t shape = 0; shape < scheduler->queue.shapes.count; shape++)
        shape_forget(scheduler->queue.shapes.items[shape]);
    score_cache_destroy(scheduler->search.score_cache);
    array_free(&scheduler->runners);
    array_free(&scheduler->down);
    array_free(&scheduler->listed);
    array_free(&scheduler->spare_tickets);
    array_free(&scheduler->decisions.starts);
    array_free(&scheduler->decisions.evictions);
    array_free(&scheduler->search.gang.members);
    array_free(&scheduler->search.listed);
    heap_free(&scheduler->search.ranking);
    heap_free(&scheduler->walk);
    overlay_free(&scheduler->overlay);
    overlay_free(&scheduler->openings);
    reservation_free(&scheduler->reservation);
    plan_free(&scheduler->plan);
    forecasts_free(&scheduler->forecasts);
    fitter_free(&scheduler->fitter);
    accounts_free(&scheduler->accounts);
    queue_free(&scheduler->queue);
    job_classes_free(&scheduler->job_classes);
    nodes_free(&scheduler->nodes);
    request_set_free(&scheduler->requests);
    catalog_free(&scheduler->catalog);
    arena_free(&scheduler->arena);
    free(scheduler);
}

// Pools tell whether it can run, but for a job that names nodes or has bundles.
static bool can_run(struct scheduler *scheduler, const struct shape *shape,
                    const struct request *request, struct error *why_not)
{
    const char *refusal = request_ext(request)->refusal;
    if (refusal)
        return fail(why_not, "%s", refusal);
    struct shape anywhere = shape_afresh(shape);
    struct constraints constraints;
    bool names_nodes = shape->constraints && shape->constraints->suits_node;
    if (names_nodes) {
        constraints = *shape->constraints;
        constraints.suits_node = NULL;
        anywhere.constraints = &constraints;
    }
    if (!shape_can_run(&anywhere, request, scheduler->catalog.cluster, scheduler->empty_rooms,
                       why_not))
        return false;
    anywhere.constraints = shape->constraints;
    return !names_nodes || fitter_scan(&scheduler->fitter, &anywhere, scheduler_blank(scheduler)) ||
           fail(why_not, request_ext(request)->filter.hosts
                             ? "the nodes that it names are too small, or not in its partition"
                             : "it does not fit without the nodes that it excludes");
}

// The request's parts as a chain. Alternatives that can never run are left out, unless all are so.
static struct shape *chain_of(struct scheduler *scheduler, const struct request *request,
                              uint32_t part)
{
    const struct request_ext *ext = request_ext(request);
    struct shape *shape = arena_zeroed(&scheduler->arena, 1, sizeof *shape);
    *shape = shape_of(&scheduler->catalog, request);
    shape->number = (uint32_t)scheduler->queue.shapes.count;
    shape->part = part;
    shape->attrs = shape_attrs_of(&scheduler->accounts, request);
    if (ext->partition.pools)
        shape->attrs.partition.pools = intern_copy(&scheduler->catalog.lists, ext->partition.pools,
                                                   scheduler->catalog.cluster->pools.count);
    struct error why;
    if (!can_run(scheduler, shape, request, &why))
        shape->rejection = intern_text(&scheduler->catalog.lists, why.text);
    struct shape *next = request_next_part(request)
                             ? chain_of(scheduler, request_next_part(request), part + 1)
                             : NULL;
    if (next && shape->strategy && !shape->rejection)
        shape->rejection = next->rejection;
    if (next && !shape->strategy && shape->rejection && !next->rejection)
        return next;
    shape->next = next && !next->rejection ? next : NULL;
    shape_total(shape);
    return shape;
}

static uint32_t scheduler_add_shape(struct scheduler *scheduler, const struct request *request)
{
    struct shape *shape = chain_of(scheduler, request, 0);
    struct error why;
    if (!shape->rejection && shape->is_bundled &&
        !fitter_scan(&scheduler->fitter, shape, scheduler_blank(scheduler)))
        shape->rejection = "its bundles do not fit the empty cluster together, under its strategy";
    if (!shape->rejection && !accounts_admit(&scheduler->accounts, &shape->attrs, &why))
        shape->rejection = intern_text(&scheduler->catalog.lists, why.text);
    scheduler->lowest_priority = min_i64(scheduler->lowest_priority, shape->attrs.priority);
    scheduler->is_changeable |= shape->attrs.max_running != INT64_MAX;
    const struct order *order = scheduler->rules.order;
    job_classes_enrol(&scheduler->job_classes, shape, scheduler->empty_rooms,
                      scheduler->catalog.cluster->pools.count, &scheduler->arena);
    queue_add_shape(&scheduler->queue, shape, order->bias ? order->bias(scheduler, shape) : 0);
    return shape->number;
}

uint32_t scheduler_shape_for(struct scheduler *scheduler, const struct request *request)
{
    size_t known = scheduler->queue.shapes.count;
    INVARIANT(intern_count(&scheduler->requests.requests) == known);

    uint32_t number = request_set_add(&scheduler->requests, request);
    if (number == known)
        scheduler_add_shape(scheduler, request_set_at(&scheduler->requests, number));
    return number;
}

uint32_t scheduler_shape_of(const struct scheduler *scheduler, uint32_t ticket)
{
    return scheduler->queue.entries.items[ticket].shape;
}

const char *scheduler_rejection(const struct scheduler *scheduler, uint32_t shape)
{
    return scheduler->queue.shapes.items[shape]->rejection;
}

void scheduler_expect_jobs(struct scheduler *scheduler, uint32_t shape, int64_t jobs)
{
    scheduler_learn(scheduler, shape, jobs);
    scheduler->is_forewarned = true;
}

bool scheduler_has_waiting(const struct scheduler *scheduler)
{
    return scheduler->queue.busy.count + scheduler->queue.held.count > 0;
}

uint32_t scheduler_submit(struct scheduler *scheduler, const struct submission *job)
{
    INVARIANT(!scheduler_rejection(scheduler, job->shape));
    struct slurm_timers *slurm_timers = &scheduler->slurm_timers;
    // Nobody had to pass while nothing waited, so what was due then has lapsed.
    if (!scheduler_has_waiting(scheduler))
        slurm_timers->main_at = slurm_timers->backfill_at = NEVER;
    slurm_timers->is_dirty = true;
    uint32_t ticket = scheduler_enrol(scheduler, job);
    queue_insert(&scheduler->queue, ticket);
    return ticket;
}

void scheduler_remove(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    if (scheduler->running.items[ticket])
        array_push(&scheduler->spare_allocations, scheduler_release(scheduler, ticket, now));
    else
        queue_remove(&scheduler->queue, ticket);
    array_push(&scheduler->spare_tickets, ticket);
    scheduler->slurm_timers.is_dirty = true;
}

static void begin_deciding(struct scheduler *scheduler, int64_t now)
{
    scheduler->now = now;
    scheduler->decisions.starts.count = scheduler->decisions.evictions.count = 0;
    scheduler->decisions.wake = NEVER;
    while (scheduler->evicted_allocations.count > 0)
        array_push(&scheduler->spare_allocations, array_pop(&scheduler->evicted_allocations));
}

const struct decisions *scheduler_pass(struct scheduler *scheduler, int64_t now, size_t max_starts)
{
    begin_deciding(scheduler, now);
    scheduler->max_starts = max_starts;
    scheduler->rules.cycle->run(scheduler);
    return &scheduler->decisions;
}

const struct start *scheduler_start_now(struct scheduler *scheduler, uint32_t ticket, int64_t now)
{
    begin_deciding(scheduler, now);
    struct shape *shape = queue_shape_of(&scheduler->queue, ticket);
    if (!accounts_allow(&scheduler->accounts, &shape->attrs) ||
        !shape_fits(&scheduler->fitter, shape, &scheduler->nodes.free))
        return NULL;
    scheduler_start(scheduler, ticket, &scheduler->nodes.free);
    return &array_last(&scheduler->decisions.starts);
}

static bool is_on(const struct allocation *allocation, uint32_t node)
{
    for (size_t index = 0; index < allocation->node_allocs.count; index++)
        if (allocation->node_allocs.items[index].node == node)
            return true;
    return false;
}

const struct decisions *scheduler_set_node_state(struct scheduler *scheduler, uint32_t node,
                                                 enum node_state state, int64_t now)
{
    begin_deciding(scheduler, now);
    bool is_down = state != NODE_UP;
    // Backwards, for one that leaves is replaced by the last.
    for (size_t place = is_down ? scheduler->runners.count : 0; place-- > 0;)
        if (is_on(scheduler->runners.items[place], node))
            scheduler_evict(scheduler, scheduler->runners.items[place]->ticket);
    scheduler_note_down(scheduler, node, is_down);
    scheduler->slurm_timers.is_dirty = true;
    return &scheduler->decisions;
}
