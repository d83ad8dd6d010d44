// Slurm's choice of nodes, without a topology: from runs of neighbours that have room, the lightest
// and then the smallest that is enough. docs/slurm.md gives the rule.
#include "scheduler/placement/ranking.h"
#include "scheduler/rules.h"

// Of the nodes in search->listed.
struct run {
    size_t first, end;
    int64_t weight, slots, cpus;
    bool is_enough;
};

static int64_t weight_of(const struct search *search, uint32_t node)
{
    return cluster_pool_of(search->cluster, node)->weight;
}

// As Slurm sizes a node up.
static int64_t cpus_of(const struct search *search, struct member member)
{
    const struct layout *layout = shape_layout(search->shape);
    const struct node_avail *room = view_room(search->view, member.node);
    if (layout->sizing == SIZING_BY_COUNT)
        return member.tasks;
    return layout->memory_per_cpu
               ? min_i64(room->cpus / WHOLE, room->memory / layout->memory_per_cpu) * WHOLE
               : room->cpus;
}

static struct run run_from(const struct search *search, size_t first)
{
    const struct member *listed = search->listed.items;
    const struct gang *gang = &search->gang;
    struct run run = {first, first, .weight = weight_of(search, listed[first].node)};
    do {
        run.slots += listed[run.end].tasks;
        run.cpus += cpus_of(search, listed[run.end++]);
    } while (run.end < search->listed.count && listed[run.end].tasks > 0 &&
             listed[run.end].node == listed[run.end - 1].node + 1 &&
             weight_of(search, listed[run.end].node) == run.weight);
    run.is_enough = gang->slots + run.slots >= gang->tasks &&
                    gang->members.count + run.end - run.first >= (size_t)gang->nodes;
    return run;
}

static bool is_better(struct run run, struct run other)
{
    if (run.weight != other.weight)
        return run.weight < other.weight;
    if (run.is_enough != other.is_enough)
        return run.is_enough;
    return run.is_enough ? run.cpus < other.cpus : run.cpus > other.cpus;
}

static struct run best_run(const struct search *search)
{
    struct run best = {0};
    for (size_t first = 0; first < search->listed.count; first++) {
        if (search->listed.items[first].tasks == 0)
            continue;
        struct run run = run_from(search, first);
        best = best.end == 0 || is_better(run, best) ? run : best;
        first = run.end - 1;
    }
    return best;
}

// The tightest node of the run that completes the job by itself; NO_INDEX if there is none.
static uint32_t last_node(const struct search *search, struct run run)
{
    const struct gang *gang = &search->gang;
    const struct member *best = NULL;
    if (gang->nodes > (int64_t)gang->members.count + 1 ||
        (gang->max_nodes && (int64_t)gang->members.count == gang->max_nodes))
        return NO_INDEX;
    for (const struct member *member = search->listed.items + run.first;
         member < search->listed.items + run.end; member++)
        if (gang->slots + member->tasks >= gang->tasks &&
            (!best || cpus_of(search, *member) < cpus_of(search, *best)))
            best = member;
    return best ? best->node : NO_INDEX;
}

static void place_on_idlest(struct search *search)
{
    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        double idle = ratio((double)search->nodes->rooms[node].cpus,
                            (double)cluster_pool_of(search->cluster, node)->cpus);
        ranking_add(&ranking, node,
                    weight_of(search, node) * 2 * MILLION - (int64_t)(idle * MILLION));
    }
    ranking_offer(&ranking);
}

static void place_by_gpus(struct search *search, bool fills_lightest_first)
{
    int64_t wanted = min_i64(search->shape->attrs.total.gpus / WHOLE, CLUSTER_MAX_GPUS_PER_NODE);
    struct ranking ranking = ranking_begin(search);
    for (size_t index = 0; index < search->listed.count; index++) {
        uint32_t node = search->listed.items[index].node;
        int64_t free = min_i64(avail_free_gpus(view_room(search->view, node)) / WHOLE, wanted);
        ranking_add(&ranking, node, weight_of(search, node) * 2 * CLUSTER_MAX_GPUS_PER_NODE - free);
    }
    ranking_offer(&ranking);
    struct member *members = search->gang.members.items;
    heap_clear(&search->ranking);
    for (size_t index = 0; index < search->gang.members.count; index++)
        heap_set(&search->ranking, members[index].node,
                 fills_lightest_first ? weight_of(search, members[index].node) : 0,
                 members[index].node);
    for (; !heap_is_empty(&search->ranking); members++) {
        members->node = heap_pop(&search->ranking).item;
        members->tasks = search_slots(search, members->node);
    }
}

void placement_slurm(struct search *search)
{
    search_list_roomy(search, true);
    if (search->shape->attrs.partition.prefers_idle) {
        place_on_idlest(search);
        return;
    }
    enum sizing sizing = shape_layout(search->shape)->sizing;
    if (sizing >= SIZING_BY_GPUS) {
        place_by_gpus(search, sizing == SIZING_BY_GPUS);
        return;
    }
    for (;;) {
        struct run run = best_run(search);
        uint32_t last = last_node(search, run);
        if (last != NO_INDEX && search_offer(search, last))
            return;
        for (struct member *member = search->listed.items + run.first;
             member < search->listed.items + run.end; member++) {
            if (gang_offer(&search->gang, member->node, member->tasks))
                return;
            member->tasks = 0;
        }
    }
}
