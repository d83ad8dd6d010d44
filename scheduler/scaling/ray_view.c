#include "scheduler/scaling/ray_view.h"

#include "scheduler/scaling/survey.h"

struct viewing {
    struct ray_view *view;
    const struct autoscaler *autoscaler;
    struct ray_type *types;

    // No request fits a node that has less than this free.
    int64_t least_cpus;
    int64_t least_gpus;
};

static int64_t *new_vector(struct ray_view *view)
{
    return arena_zeroed(&view->arena, view->round.resource_count, sizeof(int64_t));
}

// Ray has no limit on the pods of a node.
static void leave_out_pod_slots(const struct viewing *viewing, int64_t *vector)
{
    uint32_t pod_slots = viewing->autoscaler->scheduler->catalog.pod_slots;
    if (pod_slots != NO_INDEX)
        vector[RAY_FIRST_CUSTOM + pod_slots] = 0;
}

// Requests.

static int64_t count_selectors(const struct request *request)
{
    int64_t count = request->gpu_model != NULL;
    for (const struct label *label = request->labels; label && label->name; label++)
        count++;
    return count;
}

// `count` bundles, each with so many tasks of the part.
static struct ray_request request_of(struct viewing *viewing, const struct shape *part,
                                     int64_t tasks, int64_t count)
{
    struct ray_view *view = viewing->view;
    int64_t *amounts = new_vector(view);
    amounts[RAY_CPUS] = tasks * part->cpus;
    amounts[RAY_GPUS] = tasks * part->gpus;
    amounts[RAY_MEMORY] = tasks * part->memory;
    if (shape_layout(part)->gpus_are_per_node)
        amounts[RAY_GPUS] = part->gpus;
    for (size_t custom = RAY_FIRST_CUSTOM; part->resources && custom < view->round.resource_count;
         custom++)
        amounts[custom] = tasks * part->resources[custom - RAY_FIRST_CUSTOM];
    leave_out_pod_slots(viewing, amounts);

    uint8_t *suits = arena_zeroed(&view->arena, view->round.type_count, sizeof *suits);
    for (uint32_t pool = 0; pool < view->round.type_count; pool++)
        suits[pool] = survey_pool_takes(viewing->autoscaler, pool, part);

    viewing->least_cpus = min_i64(viewing->least_cpus, part->cpus);
    viewing->least_gpus = min_i64(viewing->least_gpus, part->gpus);
    return (struct ray_request){.amounts = amounts,
                                .count = count,
                                .suits = suits,
                                .selectors = count_selectors(part->request)};
}

// A job that is to have so many nodes has a bundle for each, with its tasks divided evenly.
static struct ray_group group_by_nodes(struct viewing *viewing, const struct shape *part)
{
    int64_t each = part->tasks / part->min_nodes;
    int64_t with_one_more = part->tasks % part->min_nodes;

    struct ray_request *bundles = arena_zeroed(&viewing->view->arena, 2, sizeof *bundles);
    bundles[0] = request_of(viewing, part, each, part->min_nodes - with_one_more);
    bundles[1] = request_of(viewing, part, each + 1, with_one_more);
    return (struct ray_group){.bundles = {.items = bundles, .count = 2}, .max_per_node = 1};
}

static struct ray_group group_by_tasks(struct viewing *viewing, const struct shape *first)
{
    size_t count = 0;
    for (const struct shape *part = first; part; part = part->next_group)
        count++;

    struct ray_request *bundles = arena_zeroed(&viewing->view->arena, count, sizeof *bundles);
    struct ray_group group = {.bundles.items = bundles};
    for (const struct shape *part = first; part; part = part->next_group)
        bundles[group.bundles.count++] = request_of(viewing, part, 1, part->tasks);

    group.is_on_one_node = first->strategy == STRATEGY_STRICT_PACK || first->max_nodes == 1;
    if (first->strategy == STRATEGY_STRICT_SPREAD)
        group.max_per_node = 1;
    else if (!first->next_group && first->max_per_node < first->tasks)
        group.max_per_node = first->max_per_node;
    return group;
}

static bool ray_has_terms_for(const struct shape *first)
{
    if (first->alternative)
        return false;

    for (const struct shape *part = first; part; part = part->next_group) {
        bool counts_nodes =
            part->max_nodes > 1 || (part->max_per_node > 1 && part->max_per_node < part->tasks);
        if (counts_nodes || part->constraints || part->network || part->gpu_memory > 0)
            return false;
    }
    return true;
}

static void add_demand(struct viewing *viewing, struct demand demand)
{
    struct ray_view *view = viewing->view;
    const struct shape *part = survey_alternative(viewing->autoscaler, demand.shape);
    view->is_complete &= ray_has_terms_for(demand.shape);
    if (part->tasks == 1 && !part->next_group && part->strategy == STRATEGY_NONE) {
        struct ray_request task = request_of(viewing, part, 1, demand.jobs);
        array_push(&view->tasks, task);
        return;
    }

    bool states_nodes = part->min_nodes > 1 && part->min_nodes == part->max_nodes;
    struct ray_group group =
        states_nodes ? group_by_nodes(viewing, part) : group_by_tasks(viewing, part);
    group.count = demand.jobs;
    array_push(&view->groups, group);
}

// Nodes.

static int64_t *free_of(struct viewing *viewing, const struct node_avail *avail)
{
    int64_t *free = new_vector(viewing->view);
    free[RAY_CPUS] = avail->cpus;
    free[RAY_GPUS] = avail_free_gpus(avail);
    free[RAY_MEMORY] = avail->memory;
    for (size_t custom = 0; custom < avail->resource_count; custom++)
        free[RAY_FIRST_CUSTOM + custom] = avail->resources[custom];
    leave_out_pod_slots(viewing, free);
    return free;
}

// The minimums were launched before the rule's round began, so far as they could be.
static struct ray_type type_of(struct viewing *viewing, uint32_t number)
{
    const struct autoscaler *autoscaler = viewing->autoscaler;
    const struct scaling_pool *pool = autoscaler->by_pool[number];
    const struct node_avail *empty = &autoscaler->scheduler->nodes.empty_by_pool[number];
    viewing->view->is_complete &= empty->is_plain && empty->spec->pods == 0;

    struct ray_type type = {
        .total = free_of(viewing, empty),
        .max = autoscaler->cluster->pools.items[number].nodes,
        .idle_timeout = NEVER,
    };
    if (pool) {
        type.min = min_i64(pool->spec->autoscale.min, pool->launched);
        type.idle_timeout = pool->idle_timeout;
    }
    return type;
}

// An outage keeps an absent node from being launched, and so lowers its type's maximum.
static void leave_out_unavailable_nodes(struct viewing *viewing)
{
    const struct autoscaler *autoscaler = viewing->autoscaler;
    const struct nodes *nodes = &autoscaler->scheduler->nodes;
    for (size_t index = 0; index < nodes->not_up.count; index++) {
        uint32_t node = nodes->not_up.items[index];
        if (autoscaler->phases[node] == PHASE_ABSENT)
            viewing->types[nodes->avail[node].pool].max--;
    }
}

static bool may_have_room(const struct viewing *viewing, const struct node_avail *avail)
{
    return !avail->is_closed && avail->cpus >= viewing->least_cpus &&
           (viewing->least_gpus == 0 || avail->max_task_gpus > 0);
}

static void add_running_node(struct viewing *viewing, uint32_t node)
{
    struct ray_view *view = viewing->view;
    const struct autoscaler *autoscaler = viewing->autoscaler;
    const struct node_avail *avail = &autoscaler->scheduler->nodes.avail[node];
    struct ray_type *type = &viewing->types[avail->pool];

    struct ray_node listed = {.type = avail->pool, .used = type->total};
    if (autoscaler_idle_since(autoscaler, node) != NEVER)
        listed.idle_for = autoscaler->now - autoscaler_idle_since(autoscaler, node);

    if (may_have_room(viewing, avail)) {
        int64_t *used = free_of(viewing, avail);
        for (size_t resource = 0; resource < view->round.resource_count; resource++)
            used[resource] = type->total[resource] - used[resource];
        listed.used = used;
    } else if (listed.idle_for <= type->idle_timeout) {
        type->unlisted++;
        return;
    }

    array_push(&view->nodes, listed);
    array_push(&view->running, node);
}

static void add_starting_nodes(struct viewing *viewing, const int64_t *queued)
{
    const struct autoscaler *autoscaler = viewing->autoscaler;
    for (size_t index = 0; index < autoscaler->pools.count; index++) {
        const struct scaling_pool *pool = &autoscaler->pools.items[index];
        struct ray_node node = {.type = pool->spec->number, .is_starting = true};
        for (int64_t left = pool->booting + queued[node.type]; left > 0; left--)
            array_push(&viewing->view->nodes, node);
    }
}

static void add_nodes(struct viewing *viewing, const int64_t *queued)
{
    struct ray_view *view = viewing->view;
    const struct autoscaler *autoscaler = viewing->autoscaler;
    survey_nodes(autoscaler, &view->present);
    for (size_t index = 0; index < view->present.count; index++) {
        if (autoscaler->phases[view->present.items[index]] != PHASE_BOOTING)
            add_running_node(viewing, view->present.items[index]);
    }
    add_starting_nodes(viewing, queued);

    // The nodes of fixed pools do not count towards the cluster's maximum. Those that an outage
    // keeps from a pool's minimum do.
    int64_t fixed_nodes = (int64_t)view->present.count - autoscaler->launched;
    int64_t most = autoscaler->cluster->max_scaled_nodes;
    if (most > 0)
        view->round.max_nodes = most - autoscaler->lacking + fixed_nodes;
}

void ray_view_update(struct ray_view *view, const struct autoscaler *autoscaler,
                     const demand_list *demands, const int64_t *queued)
{
    arena_free(&view->arena);
    view->running.count = 0;
    view->nodes.count = 0;
    view->tasks.count = 0;
    view->groups.count = 0;
    view->is_complete = policy_guarantees(&autoscaler->scheduler->policy).starts_all_that_fit;

    struct ray_round *round = &view->round;
    *round = (struct ray_round){
        .resource_count = RAY_FIRST_CUSTOM + autoscaler->scheduler->nodes.avail->resource_count,
        .type_count = autoscaler->cluster->pools.count,
        .max_nodes = INT64_MAX,
    };
    struct viewing viewing = {
        .view = view,
        .autoscaler = autoscaler,
        .types = arena_zeroed(&view->arena, round->type_count, sizeof *viewing.types),
        .least_cpus = INT64_MAX,
        .least_gpus = INT64_MAX,
    };

    for (uint32_t pool = 0; pool < round->type_count; pool++)
        viewing.types[pool] = type_of(&viewing, pool);
    leave_out_unavailable_nodes(&viewing);
    for (size_t index = 0; index < demands->count; index++)
        add_demand(&viewing, demands->items[index]);
    add_nodes(&viewing, queued);

    round->types = viewing.types;
    round->nodes = view->nodes.items;
    round->node_count = view->nodes.count;
    round->groups = view->groups.items;
    round->group_count = view->groups.count;
    round->tasks = (struct ray_requests){.items = view->tasks.items, .count = view->tasks.count};
}

void ray_view_free(struct ray_view *view)
{
    array_free(&view->running);
    array_free(&view->nodes);
    array_free(&view->tasks);
    array_free(&view->groups);
    array_free(&view->present);
    arena_free(&view->arena);
}
