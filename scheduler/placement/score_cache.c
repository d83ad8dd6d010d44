#include "scheduler/placement/score_cache.h"

#include "base/util/memory.h"
#include "scheduler/nodes/devices.h"
#include "scheduler/placement/ranking.h"
#include "scheduler/rules.h"

#define NO_ROOM INT64_MAX

enum { MOST_SHEETS = 1024, MOST_RANKS = 4 << 20 };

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

struct appraiser {
    const struct gauge *gauge;
    const struct nodes *nodes;
    const struct catalogue *catalogue;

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

    struct room *trials; // scratch, by pool
    struct share *shares;
    struct arena arena;
};

struct appraiser *appraiser_create(const struct gauge *gauge, const struct nodes *nodes,
                                   const struct catalogue *catalogue)
{
    const struct cluster *cluster = catalogue->cluster;
    struct appraiser *appraiser = memory_zeroed(1, sizeof *appraiser);
    *appraiser = (struct appraiser){
        gauge, nodes, catalogue,
        .sheet_count = (size_t)least(MOST_RANKS / most(nodes->count, 1), MOST_SHEETS)};
    struct arena *arena = &appraiser->arena;
    appraiser->sheets = arena_zeroed(arena, appraiser->sheet_count, sizeof *appraiser->sheets);
    appraiser->wastes = arena_zeroed(arena, nodes->count, sizeof *appraiser->wastes);
    appraiser->valued_in = arena_zeroed(arena, nodes->count, sizeof *appraiser->valued_in);
    appraiser->shares = arena_zeroed(arena, (size_t)cluster_most_devices_per_node(cluster),
                                     sizeof *appraiser->shares);
    appraiser->trials = arena_zeroed(arena, cluster->pools.count, sizeof *appraiser->trials);
    for (uint32_t pool = 0; pool < cluster->pools.count; pool++)
        appraiser->trials[pool] = room_of_pool(catalogue, pool, arena);
    return appraiser;
}

void appraiser_destroy(struct appraiser *appraiser)
{
    if (!appraiser)
        return;
    array_free(&appraiser->kinds);
    array_free(&appraiser->kind_of_shape);
    arena_free(&appraiser->lesson_arena);
    arena_free(&appraiser->arena);
    free(appraiser);
}

void appraiser_note(struct appraiser *appraiser, const struct shape *shape, int64_t jobs)
{
    while (appraiser->kind_of_shape.count <= shape->number)
        array_push(&appraiser->kind_of_shape, NO_INDEX);
    uint32_t *kind = &appraiser->kind_of_shape.items[shape->number];
    if (*kind == NO_INDEX) {
        *kind = (uint32_t)appraiser->kinds.count;
        array_push(&appraiser->kinds, (struct kind){shape, 0});
    }
    appraiser->kinds.items[*kind].jobs += jobs;
    appraiser->jobs += jobs;
}

static void learn_if_due(struct appraiser *appraiser)
{
    if (appraiser->lesson && appraiser->jobs <= appraiser->jobs_learnt + appraiser->jobs_learnt / 4)
        return;
    arena_free(&appraiser->lesson_arena);
    appraiser->lesson =
        appraiser->gauge->learn(&appraiser->kinds, appraiser->catalogue, &appraiser->lesson_arena);
    appraiser->jobs_learnt = appraiser->jobs;
    appraiser->wastes_as_of = 0;
    for (size_t sheet = 0; sheet < appraiser->sheet_count; sheet++)
        appraiser->sheets[sheet].as_of = 0;
}

// Calls `value` once for each node that has changed since `as_of`, and moves that up.
static void catch_up(struct appraiser *appraiser, uint64_t *as_of, const struct search *search,
                     void (*value)(struct appraiser *appraiser, const struct search *search,
                                   uint32_t node))
{
    const struct nodes *nodes = appraiser->nodes;
    bool has_log = nodes_can_catch_up(nodes, *as_of);
    appraiser->round++;
    for (uint64_t next = has_log ? *as_of : 0; next < (has_log ? nodes->changes : nodes->count);
         next++) {
        uint32_t node = has_log ? nodes_changed_at(nodes, next) : (uint32_t)next;
        if (appraiser->valued_in[node] != appraiser->round)
            value(appraiser, search, node);
        appraiser->valued_in[node] = appraiser->round;
    }
    *as_of = nodes->changes;
}

static int64_t rank_with(struct appraiser *appraiser, const struct holding *holding)
{
    const struct room *now = &appraiser->nodes->rooms[holding->node];
    struct room *trial = &appraiser->trials[now->pool];
    room_copy(trial, now);
    trial->node = now->node;
    room_take(trial, holding);
    double added =
        appraiser->gauge->waste(appraiser->lesson, trial) - appraiser->wastes[holding->node];
    return appraiser->gauge->rank(added / (double)holding->tasks);
}

// Whether an earlier device that the job may use has just as much free.
static bool has_twin(const struct room *now, const struct room *allowed, int32_t device,
                     int32_t piece)
{
    for (int32_t other = 0; other < device; other++)
        if (now->shares[other] == now->shares[device] && allowed->shares[other] >= piece)
            return true;
    return false;
}

// The best that the node has for as many of the job's tasks as it would take.
static struct offer offer_of(struct appraiser *appraiser, const struct search *search,
                             uint32_t node, const struct room *allowed)
{
    const struct shape *shape = search->shape;
    const struct room *now = &appraiser->nodes->rooms[node];
    int64_t tasks = least(room_slots(allowed, shape), shape->tasks);
    struct offer best = {NO_ROOM, -1};
    if (tasks == 0)
        return best;
    struct holding holding = holding_of(shape, tasks, allowed, now, appraiser->shares);
    if (!search_has_lone_fraction(search, node))
        return (struct offer){rank_with(appraiser, &holding), -1};
    for (int32_t device = 0; device < now->gpu_count; device++) {
        if (allowed->shares[device] < holding.piece ||
            has_twin(now, allowed, device, holding.piece))
            continue;
        appraiser->shares->device = device;
        int64_t rank = rank_with(appraiser, &holding);
        best = rank < best.rank ? (struct offer){rank, device} : best;
    }
    return best;
}

static struct sheet *sheet_of(const struct appraiser *appraiser, const struct shape *shape)
{
    return &appraiser->sheets[shape->number % appraiser->sheet_count];
}

static void value_waste(struct appraiser *appraiser, const struct search *search, uint32_t node)
{
    appraiser->wastes[node] =
        appraiser->gauge->waste(appraiser->lesson, &search->nodes->rooms[node]);
}

static void value_rank(struct appraiser *appraiser, const struct search *search, uint32_t node)
{
    sheet_of(appraiser, search->shape)->ranks[node] =
        offer_of(appraiser, search, node, &search->nodes->rooms[node]).rank;
}

static const int64_t *ranks_for(struct appraiser *appraiser, const struct search *search)
{
    learn_if_due(appraiser);
    struct sheet *sheet = sheet_of(appraiser, search->shape);
    if (!sheet->ranks)
        sheet->ranks = arena_zeroed(&appraiser->arena, search->nodes->count, sizeof *sheet->ranks);
    sheet->as_of = sheet->shape == search->shape ? sheet->as_of : 0;
    sheet->shape = search->shape;
    catch_up(appraiser, &appraiser->wastes_as_of, search, value_waste);
    catch_up(appraiser, &sheet->as_of, search, value_rank);
    return sheet->ranks;
}

void placement_by_waste(struct search *search)
{
    struct appraiser *appraiser = search->appraiser;
    const int64_t *ranks = ranks_for(appraiser, search);
    const struct room *const *reduced = search->view->reduced;
    struct ranking ranking = ranking_begin(search);
    for (uint32_t node = 0; node < search->nodes->count; node++) {
        int64_t rank = reduced && reduced[node]
                           ? offer_of(appraiser, search, node, reduced[node]).rank
                           : ranks[node];
        if (rank != NO_ROOM)
            ranking_add(&ranking, node, rank);
    }
    uint32_t first = ranking_offer(&ranking);
    if (search_has_lone_fraction(search, first))
        search->device = offer_of(appraiser, search, first, view_room(search->view, first)).device;
}
