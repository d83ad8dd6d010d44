// Slurm's choice of nodes. docs/site/slurm.md gives the rule, and slurm_tree.c has that for
// switches.
//
// Slurm likes consecutive nodes. It splits the nodes that have a slot into runs of neighbours with
// one weight, and takes the best run, again and again, until the job is placed. Jobs that count
// GPUs, and partitions with LLN, have simpler rules of their own.
#include "scheduler/placement/slurm.h"

#include "scheduler/nodes/sockets.h"
#include "scheduler/placement/placement_rule.h"
#include "scheduler/placement/ranking.h"

// Consecutive nodes in the search's `listed`. A node that has been offered has no slots left there.
struct node_run {
    size_t first;
    size_t end;
    int64_t weight;
    int64_t size;   // the sum of node_size
    bool is_enough; // to complete the job
};

// How large Slurm takes a node to be for this job: mostly the CPUs that the job could use there.
static inline int64_t node_size(const struct node_search *search, const struct listed_node *listed)
{
    const struct layout *layout = shape_layout(search->shape);
    if (layout->sizing == SIZING_BY_COUNT)
        return listed->slots;

    const struct node_avail *avail = view_node(search->view, listed->node);
    if (avail->socket_count > 0 && shape_binds_sockets(search->shape))
        return sockets_cpus_near_gpus(avail, search->shape, listed->slots);
    if (layout->memory_per_cpu == 0)
        return avail->cpus;
    return min_i64(avail->cpus / WHOLE, avail->memory / layout->memory_per_cpu) * WHOLE;
}

// Whether the node after the run's last one belongs to it too.
static bool run_continues(const struct node_search *search, const struct node_run *run)
{
    if (run->end == search->listed.count)
        return false;

    const struct listed_node *next = &search->listed.items[run->end];
    const struct listed_node *last = next - 1;
    if (next->node != last->node + 1 || next->slots == 0)
        return false;
    return !search->has_weights || weight_of(search, next->node) == run->weight;
}

static struct node_run run_from(const struct node_search *search, size_t first)
{
    const struct listed_node *listed = search->listed.items;
    struct node_run run = {
        .first = first, .end = first, .weight = weight_of(search, listed[first].node)};

    int64_t slots = 0;
    do {
        slots += listed[run.end].slots;
        run.size += node_size(search, &listed[run.end]);
        run.end++;
    } while (run_continues(search, &run));

    const struct gang *gang = &search->gang;
    size_t nodes = gang->members.count + (run.end - run.first);
    run.is_enough = gang->slots + slots >= gang->tasks && nodes >= (size_t)gang->min_nodes;
    return run;
}

// The lowest weight wins. Then comes the smallest run that is enough, or if none is, the largest.
static bool is_better(const struct node_run *run, const struct node_run *other)
{
    if (run->weight != other->weight)
        return run->weight < other->weight;
    if (run->is_enough != other->is_enough)
        return run->is_enough;
    if (run->is_enough)
        return run->size < other->size;
    return run->size > other->size;
}

static struct node_run best_run(const struct node_search *search)
{
    struct node_run best = {0};
    size_t next = 0;
    while (next < search->listed.count) {
        if (search->listed.items[next].slots == 0) {
            next++;
            continue;
        }

        struct node_run run = run_from(search, next);
        if (best.end == 0 || is_better(&run, &best))
            best = run;
        next = run.end;
    }
    return best;
}

// The smallest node of the run that completes the job by itself; NULL if there is none.
static const struct listed_node *completing_node(const struct node_search *search,
                                                 const struct node_run *run)
{
    const struct gang *gang = &search->gang;
    int64_t members = (int64_t)gang->members.count;
    bool has_all_nodes = gang->max_nodes > 0 && members == gang->max_nodes;
    if (has_all_nodes || members + 1 < gang->min_nodes)
        return NULL;

    const struct listed_node *best = NULL;
    for (size_t index = run->first; index < run->end; index++) {
        const struct listed_node *listed = &search->listed.items[index];
        if (gang->slots + listed->slots < gang->tasks)
            continue;
        if (!best || node_size(search, listed) < node_size(search, best))
            best = listed;
    }
    return best;
}

static void place_on_runs(struct node_search *search)
{
    while (true) {
        struct node_run run = best_run(search);
        const struct listed_node *last = completing_node(search, &run);
        if (last && search_offer(search, last->node))
            return;

        for (size_t index = run.first; index < run.end; index++) {
            if (search_offer_listed(search, &search->listed.items[index]))
                return;
        }
    }
}

// LLN: the lowest weight first, and then the largest idle part of the CPUs.
static void place_on_least_loaded(struct node_search *search)
{
    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        const struct pool *pool = cluster_pool_of(search->cluster, node);
        double idle = ratio((double)search->nodes->avail[node].cpus, (double)pool->cpus);
        ranking_add(&ranking, node, pool->weight * 2 * MILLION - (int64_t)(idle * MILLION));
    }
    ranking_offer(&ranking);
}

// Puts the gang's members in the order in which they are to be filled with tasks.
static void sort_members(struct node_search *search, bool by_weight)
{
    struct gang_member *members = search->gang.members.items;
    size_t count = search->gang.members.count;

    heap_clear(&search->heap);
    for (size_t index = 0; index < count; index++) {
        uint32_t node = members[index].node;
        heap_set(&search->heap, node, by_weight ? weight_of(search, node) : 0, node);
    }

    for (size_t index = 0; index < count; index++) {
        members[index].node = heap_pop(&search->heap).item;
        members[index].slots = search_slots(search, members[index].node);
    }
}

static void place_by_gpus(struct node_search *search)
{
    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        ranking_add(&ranking, node, weight_for_job(search, node));
    }
    ranking_offer(&ranking);

    sort_members(search, shape_layout(search->shape)->sizing == SIZING_BY_GPUS);
}

static void place(struct node_search *search)
{
    search_list_in_cluster_order(search);

    if (search->shape->partition.prefers_idle)
        place_on_least_loaded(search);
    else if (search->network)
        slurm_place_on_switches(search);
    else if (is_sized_by_gpus(search->shape))
        place_by_gpus(search);
    else
        place_on_runs(search);
}

// Slurm first tries every job that has GPUs as if it bound sockets. Returns whether that placed it.
static bool place_near_gpus(struct node_search *search)
{
    const struct shape *shape = search->shape;
    struct node_constraints storage;
    struct shape bound = shape_with_binding(shape, true, &storage);
    if (!search_completes(search, search_begin_trial(search, &bound)))
        return false;

    search->shape = &bound;
    search->gang.shape = &bound;
    place(search);
    search->shape = shape;
    search->gang.shape = shape;
    return true;
}

static void offer_nodes(struct node_search *search, void *state)
{
    (void)state;
    bool prefers_near_cores = search->has_sockets && search->shape->gpus > 0;
    if (!prefers_near_cores || !place_near_gpus(search))
        place(search);
}

const struct placement_rule PLACEMENT_SLURM = {.offer = offer_nodes, .chooses_racks = true};
