#include "scheduler/placement/score_cache.h"

#include "base/util/memory.h"
#include "scheduler/nodes/devices.h"
#include "scheduler/placement/ranking.h"
#include "scheduler/rules.h"

#define NO_ROOM INT64_MAX

enum { MAX_SHEETS = 1024, MAX_RANKS = 4 << 20 };

struct offer {
    int64_t rank;
    int32_t device; // for a lone fraction; else -1
};

// The ranks of all nodes for one shape.
struct sheet {
    const struct shape *shape;
    uint64_t as_of; // a position in the node log
    int64_t *ranks;
};

struct score_cache {
    const struct scorer *scorer;
    const struct nodes *nodes;
    const struct catalog *catalog;

    kind_array kinds;
    ARRAY(uint32_t) kind_of_shape;
    int64_t jobs, jobs_learnt;
    const void *lesson; // NULL before the first
    struct arena lesson_arena;

    struct sheet *sheets;
    size_t sheet_count;
    double *wastes; // by node, as of this position in the log
    uint64_t wastes_as_of;
    uint64_t *valued_in, round; // by node: the last round that valued it

    struct node_avail *trials; // scratch, by pool
    struct device_alloc *shares;
    struct arena arena;
};

struct score_cache *score_cache_create(const struct scorer *scorer, const struct nodes *nodes,
                                       const struct catalog *catalog)
{
    const struct cluster *cluster = catalog->cluster;
    struct score_cache *score_cache = memory_zeroed(1, sizeof *score_cache);
    *score_cache = (struct score_cache){
        scorer, nodes, catalog,
        .sheet_count = (size_t)min_i64(MAX_RANKS / max_i64(nodes->count, 1), MAX_SHEETS)};
    struct arena *arena = &score_cache->arena;
    score_cache->sheets =
        arena_zeroed(arena, score_cache->sheet_count, sizeof *score_cache->sheets);
    score_cache->wastes = arena_zeroed(arena, nodes->count, sizeof *score_cache->wastes);
    score_cache->valued_in = arena_zeroed(arena, nodes->count, sizeof *score_cache->valued_in);
    score_cache->shares = arena_zeroed(arena, (size_t)cluster_max_devices_per_node(cluster),
                                       sizeof *score_cache->shares);
    score_cache->trials = arena_zeroed(arena, cluster->pools.count, sizeof *score_cache->trials);
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++)
        score_cache->trials[pool] = avail_of_pool(catalog, pool, arena);
    return score_cache;
}

void score_cache_destroy(struct score_cache *score_cache)
{
    if (!score_cache)
        return;
    array_free(&score_cache->kinds);
    array_free(&score_cache->kind_of_shape);
    arena_free(&score_cache->lesson_arena);
    arena_free(&score_cache->arena);
    free(score_cache);
}

void score_cache_note(struct score_cache *score_cache, const struct shape *shape, int64_t jobs)
{
    while (score_cache->kind_of_shape.count <= shape->number)
        array_push(&score_cache->kind_of_shape, NO_INDEX);
    uint32_t *kind = &score_cache->kind_of_shape.items[shape->number];
    if (*kind == NO_INDEX) {
        *kind = (uint32_t)score_cache->kinds.count;
        array_push(&score_cache->kinds, (struct kind){shape, 0});
    }
    score_cache->kinds.items[*kind].jobs += jobs;
    score_cache->jobs += jobs;
}

static void learn_if_due(struct score_cache *score_cache)
{
    if (score_cache->lesson &&
        score_cache->jobs <= score_cache->jobs_learnt + score_cache->jobs_learnt / 4)
        return;
    arena_free(&score_cache->lesson_arena);
    score_cache->lesson = score_cache->scorer->learn(&score_cache->kinds, score_cache->catalog,
                                                     &score_cache->lesson_arena);
    score_cache->jobs_learnt = score_cache->jobs;
    score_cache->wastes_as_of = 0;
    for (size_t sheet = 0; sheet < score_cache->sheet_count; sheet++)
        score_cache->sheets[sheet].as_of = 0;
}

// Calls `value` once for each node that has changed since `as_of`, and moves that up.
static void catch_up(struct score_cache *score_cache, uint64_t *as_of, const struct search *search,
                     void (*value)(struct score_cache *score_cache, const struct search *search,
                                   uint32_t node))
{
    const struct nodes *nodes = score_cache->nodes;
    bool has_log = nodes_can_catch_up(nodes, *as_of);
    score_cache->round++;
    for (uint64_t next = has_log ? *as_of : 0; next < (has_log ? nodes->changes : nodes->count);
         next++) {
        uint32_t node = has_log ? nodes_changed_at(nodes, next) : (uint32_t)next;
        if (score_cache->valued_in[node] != score_cache->round)
            value(score_cache, search, node);
        score_cache->valued_in[node] = score_cache->round;
    }
    *as_of = nodes->changes;
}

static int64_t rank_with(struct score_cache *score_cache, const struct node_alloc *node_alloc)
{
    const struct node_avail *now = &score_cache->nodes->rooms[node_alloc->node];
    struct node_avail *trial = &score_cache->trials[now->pool];
    avail_copy(trial, now);
    trial->node = now->node;
    avail_take(trial, node_alloc);
    double added = score_cache->scorer->waste(score_cache->lesson, trial) -
                   score_cache->wastes[node_alloc->node];
    return score_cache->scorer->rank(added / (double)node_alloc->tasks);
}

// Whether an earlier device that the job may use has just as much free.
static bool has_twin(const struct node_avail *now, const struct node_avail *allowed, int32_t device,
                     int32_t piece)
{
    for (int32_t other = 0; other < device; other++)
        if (now->shares[other] == now->shares[device] && allowed->shares[other] >= piece)
            return true;
    return false;
}

// The best that the node has for as many of the job's tasks as it would take.
static struct offer offer_of(struct score_cache *score_cache, const struct search *search,
                             uint32_t node, const struct node_avail *allowed)
{
    const struct shape *shape = search->shape;
    const struct node_avail *now = &score_cache->nodes->rooms[node];
    int64_t tasks = min_i64(avail_slots(allowed, shape), shape->tasks);
    struct offer best = {NO_ROOM, -1};
    if (tasks == 0)
        return best;
    struct node_alloc node_alloc = node_alloc_of(shape, tasks, allowed, now, score_cache->shares);
    if (!search_has_lone_fraction(search, node))
        return (struct offer){rank_with(score_cache, &node_alloc), -1};
    for (int32_t device = 0; device < now->gpu_count; device++) {
        if (allowed->shares[device] < node_alloc.piece ||
            has_twin(now, allowed, device, node_alloc.piece))
            continue;
        score_cache->shares->device = device;
        int64_t rank = rank_with(score_cache, &node_alloc);
        best = rank < best.rank ? (struct offer){rank, device} : best;
    }
    return best;
}

static struct sheet *sheet_of(const struct score_cache *score_cache, const struct shape *shape)
{
    return &score_cache->sheets[shape->number % score_cache->sheet_count];
}

static void value_waste(struct score_cache *score_cache, const struct search *search, uint32_t node)
{
    score_cache->wastes[node] =
        score_cache->scorer->waste(score_cache->lesson, &search->nodes->rooms[node]);
}

static void value_rank(struct score_cache *score_cache, const struct search *search, uint32_t node)
{
    sheet_of(score_cache, search->shape)->ranks[node] =
        offer_of(score_cache, search, node, &search->nodes->rooms[node]).rank;
}

static const int64_t *ranks_for(struct score_cache *score_cache, const struct search *search)
{
    learn_if_due(score_cache);
    struct sheet *sheet = sheet_of(score_cache, search->shape);
    if (!sheet->ranks)
        sheet->ranks =
            arena_zeroed(&score_cache->arena, search->nodes->count, sizeof *sheet->ranks);
    sheet->as_of = sheet->shape == search->shape ? sheet->as_of : 0;
    sheet->shape = search->shape;
    catch_up(score_cache, &score_cache->wastes_as_of, search, value_waste);
    catch_up(score_cache, &sheet->as_of, search, value_rank);
    return sheet->ranks;
}

void placement_by_waste(struct search *search)
{
    struct score_cache *score_cache = search->score_cache;
    const int64_t *ranks = ranks_for(score_cache, search);
    const struct node_avail *const *reduced = search->view->reduced;
    struct ranking ranking = ranking_begin(search);
    for (uint32_t node = 0; node < search->nodes->count; node++) {
        int64_t rank = reduced && reduced[node]
                           ? offer_of(score_cache, search, node, reduced[node]).rank
                           : ranks[node];
        if (rank != NO_ROOM)
            ranking_add(&ranking, node, rank);
    }
    uint32_t first = ranking_offer(&ranking);
    if (search_has_lone_fraction(search, first))
        search->device =
            offer_of(score_cache, search, first, view_room(search->view, first)).device;
}
