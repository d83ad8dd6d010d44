#include "scheduler/placement/by_waste.h"

#include "base/util/memory.h"
#include "scheduler/nodes/devices.h"
#include "scheduler/placement/ranking.h"

// The rank of a node that has no slot.
#define NO_SLOT INT64_MAX

// These bound the cache's memory.
enum { MAX_CACHED_SHAPES = 1024, MAX_CACHED_RANKS = 4 << 20 };

// The ranks of all nodes for one shape.
struct cached_ranks {
    const struct shape *shape;
    uint64_t as_of; // a position in the node log
    int64_t *by_node;
};

struct waste_placer {
    const struct waste_model *model;
    const struct nodes *nodes;

    job_mix mix;
    ARRAY(uint32_t) place_in_mix; // by shape; NO_INDEX for one that is not in it
    int64_t jobs;                 // in the mix
    int64_t jobs_at_last_fit;
    const void *parameters; // NULL before the first fit
    struct arena parameter_arena;

    struct cached_ranks *cache; // a shape's place in it follows from its number
    size_t cache_size;
    double *waste_now; // by node
    uint64_t waste_as_of;

    struct node_avail *scratch_by_pool;
    struct device_alloc *devices; // scratch for one node
    struct arena arena;
};

void *by_waste_create(const struct nodes *nodes, const struct waste_model *model)
{
    const struct cluster *cluster = nodes->catalog->cluster;
    struct waste_placer *placer = memory_zeroed(1, sizeof *placer);
    placer->model = model;
    placer->nodes = nodes;
    placer->cache_size =
        (size_t)min_i64(MAX_CACHED_RANKS / max_i64(nodes->count, 1), MAX_CACHED_SHAPES);

    struct arena *arena = &placer->arena;
    size_t max_devices = (size_t)cluster_max_devices_per_node(cluster) + CLUSTER_MAX_SOCKETS;
    size_t pools = cluster->pools.count;
    placer->cache = arena_zeroed(arena, placer->cache_size, sizeof *placer->cache);
    placer->waste_now = arena_zeroed(arena, nodes->count, sizeof *placer->waste_now);
    placer->devices = arena_zeroed(arena, max_devices, sizeof *placer->devices);
    placer->scratch_by_pool = arena_zeroed(arena, pools, sizeof *placer->scratch_by_pool);
    for (size_t pool = 0; pool < pools; pool++)
        placer->scratch_by_pool[pool] = avail_clone(&nodes->empty_by_pool[pool], arena);
    return placer;
}

void by_waste_destroy(void *state)
{
    struct waste_placer *placer = state;
    array_free(&placer->mix);
    array_free(&placer->place_in_mix);
    arena_free(&placer->parameter_arena);
    arena_free(&placer->arena);
    free(placer);
}

void by_waste_learn(void *state, const struct shape *shape, int64_t jobs)
{
    struct waste_placer *placer = state;
    while (placer->place_in_mix.count <= shape->number)
        array_push(&placer->place_in_mix, NO_INDEX);

    uint32_t *place = &placer->place_in_mix.items[shape->number];
    if (*place == NO_INDEX) {
        *place = (uint32_t)placer->mix.count;
        array_push(&placer->mix, (struct shape_count){.shape = shape});
    }

    placer->mix.items[*place].jobs += jobs;
    placer->jobs += jobs;
}

static void fit_model_if_due(struct waste_placer *placer)
{
    bool has_grown = placer->jobs > placer->jobs_at_last_fit + placer->jobs_at_last_fit / 4;
    if (placer->parameters && !has_grown)
        return;

    arena_free(&placer->parameter_arena);
    placer->parameters =
        placer->model->fit(&placer->mix, placer->nodes->catalog->cluster, &placer->parameter_arena);
    placer->jobs_at_last_fit = placer->jobs;

    // Every cached estimate came from the old parameters.
    placer->waste_as_of = 0;
    for (size_t index = 0; index < placer->cache_size; index++)
        placer->cache[index].as_of = 0;
}

static void update_waste_now(struct waste_placer *placer)
{
    const struct nodes *nodes = placer->nodes;
    struct node_changes changes = nodes_changed_since(nodes, placer->waste_as_of);
    for (uint32_t node; node_changes_next(&changes, &node);)
        placer->waste_now[node] = placer->model->waste(placer->parameters, &nodes->avail[node]);
    placer->waste_as_of = nodes->log_end;
}

static int64_t rank_alloc(struct waste_placer *placer, const struct node_alloc *alloc)
{
    const struct node_avail *now = &placer->nodes->avail[alloc->node];
    struct node_avail *after = &placer->scratch_by_pool[now->pool];
    avail_copy(after, now);
    after->node = now->node;
    avail_take(after, alloc);

    double added = placer->model->waste(placer->parameters, after) - placer->waste_now[alloc->node];
    return placer->model->rank(added / (double)alloc->tasks);
}

// Whether an earlier device that the job may use has just as much free, and so the same rank.
static bool has_earlier_equal(const struct node_avail *now, const struct node_avail *allowed,
                              int32_t device, int32_t amount)
{
    for (int32_t earlier = 0; earlier < device; earlier++) {
        if (now->device_free[earlier] == now->device_free[device] &&
            allowed->device_free[earlier] >= amount)
            return true;
    }
    return false;
}

struct node_rank {
    int64_t rank;
    int32_t device; // that gives this rank, where there is a choice; else NO_DEVICE
};

// Ranks a node for as many of the job's tasks as it would take.
static struct node_rank rank_node(struct waste_placer *placer, const struct node_search *search,
                                  uint32_t node, const struct node_avail *allowed)
{
    const struct shape *shape = search->shape;
    struct node_rank best = {.rank = NO_SLOT, .device = NO_DEVICE};
    int64_t tasks = min_i64(avail_slots(allowed, shape), shape->tasks);
    if (tasks == 0)
        return best;

    const struct node_avail *now = &placer->nodes->avail[node];
    struct node_alloc alloc;
    node_alloc_fill(&alloc, shape, tasks, allowed, now, placer->devices);
    if (!search_is_for_one_fraction(search, node)) {
        best.rank = rank_alloc(placer, &alloc);
        return best;
    }

    for (int32_t device = 0; device < now->device_count; device++) {
        if (allowed->device_free[device] < alloc.gpu_per_device ||
            has_earlier_equal(now, allowed, device, alloc.gpu_per_device))
            continue;

        // The allocation's one device lies in the scratch list.
        placer->devices[0].device = device;
        int64_t rank = rank_alloc(placer, &alloc);
        if (rank < best.rank)
            best = (struct node_rank){.rank = rank, .device = device};
    }
    return best;
}

// By node: its rank for the search's shape, if all that is free on it may be used.
static const int64_t *current_ranks(struct waste_placer *placer, const struct node_search *search)
{
    const struct nodes *nodes = placer->nodes;
    struct cached_ranks *ranks = &placer->cache[search->shape->number % placer->cache_size];
    if (!ranks->by_node)
        ranks->by_node = arena_zeroed(&placer->arena, nodes->count, sizeof *ranks->by_node);
    if (ranks->shape != search->shape) {
        ranks->shape = search->shape;
        ranks->as_of = 0;
    }

    struct node_changes changes = nodes_changed_since(nodes, ranks->as_of);
    for (uint32_t node; node_changes_next(&changes, &node);)
        ranks->by_node[node] = rank_node(placer, search, node, &nodes->avail[node]).rank;
    ranks->as_of = nodes->log_end;
    return ranks->by_node;
}

static void check_ranks(struct waste_placer *placer, const struct node_search *search,
                        const int64_t *ranks)
{
    for (uint32_t node = view_first(search->view); node < placer->nodes->count;
         node = view_next(search->view, node)) {
        const struct node_avail *now = &placer->nodes->avail[node];
        double waste = placer->model->waste(placer->parameters, now);
        int64_t rank = rank_node(placer, search, node, now).rank;
        INVARIANT(placer->waste_now[node] == waste);
        INVARIANT(ranks[node] == rank);
    }
}

void by_waste_offer(struct node_search *search, void *state)
{
    struct waste_placer *placer = state;
    fit_model_if_due(placer);
    update_waste_now(placer);
    const int64_t *ranks = current_ranks(placer, search);
    if (placer->nodes->checks_caches)
        check_ranks(placer, search, ranks);

    // The cache does not hold for a node on which the view holds something back.
    const struct node_avail *const *overrides = search->view->overrides;
    struct ranking ranking = ranking_begin(search);
    for (uint32_t node = view_first(search->view); node < search->nodes->count;
         node = view_next(search->view, node)) {
        int64_t rank = ranks[node];
        if (overrides && overrides[node])
            rank = rank_node(placer, search, node, overrides[node]).rank;
        if (rank != NO_SLOT)
            ranking_add(&ranking, node, rank);
    }
    ranking_offer(&ranking);

    uint32_t best = ranking.best_node;
    if (search_is_for_one_fraction(search, best))
        search->device = rank_node(placer, search, best, view_node(search->view, best)).device;
}
